//! Execution contexts in the forms of Spring Batch's three serializers, read as data.
//!
//! Only plain values are read: texts, numbers, booleans, dates and times, and lists and maps of those,
//! which become JSON. An entry that holds anything else is left out.

mod jackson;
mod java_read;
mod java_stream;
mod java_write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chunkwise_core::{Error, ExecutionContext, Result, Type, Value};
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// The most characters of a stored context.
pub(super) const MAX_SIZE: usize = 8 << 20;
/// Lists and maps that are nested deeper, as one is that holds itself, are not plain.
const MAX_PLAIN_DEPTH: usize = 32;
/// With `text`, the keys of the map that stands for a value of a type that Java lacks.
const TYPE_KEY: &str = "chunkwise.type";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Form {
    /// Java's object serialization in Base64, which is Spring Batch's default.
    #[default]
    Java,
    Jackson2,
    Jackson3,
}

impl Form {
    pub fn of(text: &str) -> Self {
        match text.trim_start().strip_prefix('{') {
            None => Self::Java,
            Some(rest) if rest.trim_start().starts_with("\"@class\"") => Self::Jackson2,
            Some(_) => Self::Jackson3,
        }
    }

    /// `context` in this form. Where it agrees with the stored context that it `inherits` from, the
    /// entries stay as they are there, and so do those that are not plain.
    pub fn write(
        self,
        context: &ExecutionContext,
        inherits: Option<&str>,
        zone: &TimeZone,
    ) -> Result<String> {
        let inherits = inherits.filter(|text| Self::of(text) == self);
        let base = inherits.map(|text| read(text, zone).map(|base| (text, base))).transpose()?;
        let text = match self {
            Self::Java => {
                let base = base.map(|(text, base)| bytes(text).map(|bytes| (bytes, base)));
                STANDARD.encode(java_write::context(context, base.transpose()?)?)
            }
            _ => jackson::write(context, base, self)?,
        };
        require_small(&text).map(|()| text)
    }
}

pub(super) fn read(text: &str, zone: &TimeZone) -> Result<ExecutionContext> {
    require_small(text)?;
    match Form::of(text) {
        Form::Java => java_read::context(&bytes(text)?, zone),
        _ => jackson::read(text, zone),
    }
}

fn require_small(text: &str) -> Result<()> {
    match text.len() > MAX_SIZE {
        true => Err(Error::config(format!("the context is larger than {} MiB", MAX_SIZE >> 20))),
        false => Ok(()),
    }
}

fn bytes(text: &str) -> Result<Vec<u8>> {
    STANDARD.decode(text.trim()).map_err(|_| damaged("it is neither JSON nor Base64"))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::config(format!("the context is damaged: {cause}"))
}

/// Our types end at the microsecond, so what is finer stays text.
fn exactly(text: impl ToString, ty: Type) -> Value {
    let text = text.to_string();
    Value::parse(&text, ty).unwrap_or_else(|_| text.into())
}

/// What `java.util.Date` or one of its subclasses stands for.
fn date(class: &str, instant: Timestamp, zone: &TimeZone) -> Value {
    match class {
        "java.sql.Date" => zone.to_datetime(instant).date().into(),
        "java.sql.Time" => zone.to_datetime(instant).time().into(),
        _ => exactly(instant, Type::Timestamptz),
    }
}

fn list(items: impl IntoIterator<Item = Value>) -> Value {
    let items: Vec<_> = items.into_iter().map(|item| json(&item)).collect();
    Value::Json(format!("[{}]", items.join(",")).into())
}

fn map(entries: Vec<(String, Value)>) -> Option<Value> {
    let text = |key| entries.iter().find(|(name, _)| name == key).map(|(_, it)| it.to_string());
    if let Some(ty) = text(TYPE_KEY) {
        return Value::parse(&text("text")?, ty.parse().ok()?).ok();
    }
    let entry = |(key, value): (String, Value)| format!("{}:{}", json(&key.into()), json(&value));
    let entries: Vec<_> = entries.into_iter().map(entry).collect();
    Some(Value::Json(format!("{{{}}}", entries.join(",")).into()))
}

fn json(value: &Value) -> String {
    let quoted = |text: String| serde_json::Value::from(text).to_string();
    match value {
        Value::Null => "null".to_owned(),
        Value::Integer(_) | Value::Decimal(_) | Value::Boolean(_) | Value::Json(_) => {
            value.to_string()
        }
        Value::Float(number) if number.is_finite() => value.to_string(),
        Value::Timestamp(moment) => quoted(moment.to_string()),
        Value::Timestamptz(instant) => quoted(instant.to_string()),
        _ => quoted(value.to_string()),
    }
}
