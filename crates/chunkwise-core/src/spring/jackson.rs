//! Execution contexts in the form of Spring Batch's Jackson 2 serializer.

use std::collections::BTreeMap;

use serde::ser::{Error as _, SerializeMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::{java_class, stored_text};
use crate::{ExecutionContext, Type, Value};

const CLASS_KEY: &str = "@class";
const MAP_CLASS: &str = "java.util.HashMap";
const INSTANT_CLASS: &str = "java.time.Instant";

/// A value of a type that Spring's allow-list lacks, as a map that it can still load.
#[derive(Serialize, Deserialize)]
struct Foreign {
    #[serde(rename = "@class")]
    class: String,
    #[serde(rename = "chunkwise.type")]
    ty: String,
    text: String,
}

impl Serialize for ExecutionContext {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry(CLASS_KEY, MAP_CLASS)?;
        for (key, value) in self.iter() {
            let Some(ty) = value.ty() else { continue };
            match value {
                _ if key == CLASS_KEY => Err(S::Error::custom("`@class` cannot be a context key")),
                Value::Integer(number) if self.int(key).is_some() => {
                    map.serialize_entry(key, number)
                }
                Value::Text(text) => map.serialize_entry(key, text.as_str()),
                Value::Boolean(truth) => map.serialize_entry(key, truth),
                Value::Float(number) if number.is_finite() => map.serialize_entry(key, number),
                Value::Integer(_) | Value::Decimal(_) => {
                    let digits =
                        RawValue::from_string(value.to_string()).map_err(S::Error::custom)?;
                    map.serialize_entry(key, &(java_class(ty), digits))
                }
                Value::Timestamptz(_) => {
                    map.serialize_entry(key, &(INSTANT_CLASS, stored_text(value)))
                }
                Value::Bytes(_) | Value::Json(_) => {
                    let (class, ty) = (MAP_CLASS.to_owned(), ty.to_string());
                    map.serialize_entry(key, &Foreign { class, ty, text: value.to_string() })
                }
                _ => map.serialize_entry(key, &(java_class(ty), stored_text(value))),
            }?;
        }
        map.end()
    }
}

impl<'de> Deserialize<'de> for ExecutionContext {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut context = Self::new();
        for (key, json) in BTreeMap::<String, Box<RawValue>>::deserialize(deserializer)? {
            if let Ok(number) = json.get().parse() {
                context.put_int(key, number);
            } else if key != CLASS_KEY {
                context
                    .put(key, known(json.get()).unwrap_or_else(|| Value::Json(json.get().into())));
            }
        }
        Ok(context)
    }
}

/// The value that `json` stands for, if it has one of our types.
fn known(json: &str) -> Option<Value> {
    match json.as_bytes().first()? {
        b'n' => Some(Value::Null),
        b't' | b'f' => json.parse::<bool>().ok().map(Value::from),
        b'"' => serde_json::from_str::<String>(json).ok().map(Value::from),
        b'{' => {
            let foreign: Foreign = serde_json::from_str(json).ok()?;
            Value::parse(&foreign.text, foreign.ty.parse().ok()?).ok()
        }
        b'[' => {
            let (class, inner): (&str, &RawValue) = serde_json::from_str(json).ok()?;
            let ty = match class {
                INSTANT_CLASS => Type::Timestamptz,
                _ => *Type::ALL.iter().find(|ty| java_class(**ty) == class)?,
            };
            Value::parse(inner.get().trim_matches('"'), ty).ok()
        }
        _ => Value::parse(json, Type::Integer).or_else(|_| Value::parse(json, Type::Float)).ok(),
    }
}
