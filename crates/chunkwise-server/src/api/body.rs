//! The JSON bodies of actions.

use std::fmt;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::{StatusCode, header};
use chunkwise_control::Given;
use serde::de::{self, DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::refusal::{Answer, Refusal};

/// A JSON object. No body at all is an empty one.
pub(super) struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Answer<Self> {
        let kind = request.headers().get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        let kind = kind.and_then(|kind| kind.split(';').next()).unwrap_or_default();
        let is_json = kind.trim().eq_ignore_ascii_case("application/json");
        let bytes = Bytes::from_request(request, state).await;
        let bytes = bytes.map_err(|refused| Refusal::new(refused.status(), refused.body_text()))?;
        // A form on another site cannot declare JSON.
        if !bytes.is_empty() && !is_json {
            let reason = "send the body with `Content-Type: application/json`";
            return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, reason));
        }
        // Windows tools put a byte-order mark first.
        let text = if bytes.is_empty() {
            b"{}"
        } else {
            bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes)
        };
        let whole = serde_json::from_slice::<&RawValue>(text);
        let whole = whole
            .map_err(|error| Refusal::bad_request(format!("the body is not JSON: {error}")))?;
        if !whole.get().starts_with('{') {
            return Err(Refusal::invalid("the body must be a JSON object"));
        }
        serde_json::from_str(whole.get()).map(Self).map_err(|error| {
            // What stands before this word quotes a value, which may be a secret.
            let said = error.to_string();
            let from = said.rfind("expected").filter(|_| said.starts_with("invalid")).unwrap_or(0);
            Refusal::invalid(format!("the body does not fit: {}", &said[from..]))
        })
    }
}

/// Parameters by name. A number keeps its exact digits, and an object or a list is the value of a `json` parameter.
#[derive(Default, ToSchema)]
#[schema(value_type = Object)]
pub(super) struct Parameters(pub Given);

impl<'de> Deserialize<'de> for Parameters {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

/// A map would drop one of two values of a name, where the job refuses both.
impl<'de> Visitor<'de> for Parameters {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of parameters")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        const MAX_PARAMETERS: usize = 1000;
        while let Some((name, value)) = map.next_entry::<String, &RawValue>()? {
            let text = match value.get() {
                "null" => {
                    return Err(de::Error::custom(format_args!(
                        "parameter `{name}` cannot be null"
                    )));
                }
                text if text.starts_with('"') => {
                    serde_json::from_str(text).map_err(de::Error::custom)?
                }
                text => text.to_owned(),
            };
            if name.contains('\0') || text.contains('\0') {
                return Err(de::Error::custom("a parameter cannot hold a NUL character"));
            }
            if self.0.len() == MAX_PARAMETERS {
                return Err(de::Error::custom(format_args!(
                    "a launch has at most {MAX_PARAMETERS} parameters"
                )));
            }
            self.0.push((name, text));
        }
        Ok(self)
    }
}
