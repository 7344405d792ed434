//! Deserializes one value as the type that is asked for.

use std::borrow::Cow;

use chunkwise_core::{Error, Type, Value};
use compact_str::ToCompactString;
use serde::de::value::SeqDeserializer;
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use serde_json::de::StrRead;
use serde_json::value::RawValue;

use super::error::{SerdeError, quoted};
use super::{exact_float, is, type_of_text};

type Result<T> = std::result::Result<T, SerdeError>;

/// A serde `Deserializer` of one [`Value`], which it converts to the type that is asked for, exactly
/// or not at all.
///
/// ```
/// use chunkwise_core::Value;
/// use chunkwise_row::ValueDeserializer;
/// use serde::Deserialize;
///
/// let text = Value::from("300");
/// assert_eq!(u16::deserialize(ValueDeserializer::new(&text))?, 300);
/// assert_eq!(String::deserialize(ValueDeserializer::new(&text))?, "300");
/// assert!(u8::deserialize(ValueDeserializer::new(&text)).is_err());
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
///
/// Text is read as [`Value::parse`] reads it. NULL is `None`. A struct, a list or a map is read from
/// JSON, and an enum from a variant's name or from JSON. A type that takes anything, such as an
/// untagged enum, gets the value as it is: text stays text, and so does a decimal or a date.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct ValueDeserializer<'de>(&'de Value);

impl<'de> ValueDeserializer<'de> {
    /// A deserializer of `value`.
    pub fn new(value: &'de Value) -> Self {
        Self(value)
    }

    fn text(self) -> Result<Cow<'de, str>> {
        Ok(match self.0 {
            Value::Null => return Err(null()),
            Value::Text(text) => Cow::Borrowed(text),
            Value::Json(json) if json.starts_with('"') => Cow::Owned(serde_json::from_str(json)?),
            Value::Json(json) => Cow::Borrowed(json),
            other => Cow::Owned(other.to_string()),
        })
    }

    fn as_type(self, ty: Type) -> Result<Cow<'de, Value>> {
        match self.0.ty() == Some(ty) {
            true => Ok(Cow::Borrowed(self.0)),
            false => Ok(Cow::Owned(Value::parse(&self.text()?, ty)?)),
        }
    }

    fn float(self) -> Result<f64> {
        match self.0 {
            Value::Integer(_) | Value::Decimal(_) => Ok(exact_float(self.0)?),
            _ => match *self.as_type(Type::Float)? {
                Value::Float(number) => Ok(number),
                _ => Err(self.is_not("a floating-point number")),
            },
        }
    }

    fn integer<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if let Value::Integer(number) = self.0 {
            return visitor.visit_i64(*number);
        }
        let text = self.text()?;
        let digits = text.trim_ascii();
        if let Ok(number) = digits.parse() {
            visitor.visit_i64(number)
        } else if let Ok(number) = digits.parse() {
            visitor.visit_u64(number)
        } else if let Ok(number) = digits.parse() {
            visitor.visit_i128(number)
        } else {
            visitor.visit_u128(digits.parse().map_err(|_| self.is_not("a whole number"))?)
        }
    }

    fn bytes(self) -> Result<Vec<u8>> {
        match self.as_type(Type::Bytes)?.into_owned() {
            Value::Bytes(bytes) => Ok(bytes.into()),
            _ => Err(self.is_not("bytes")),
        }
    }

    /// No JSON begins as the text of bytes does.
    fn holds_bytes(self) -> bool {
        match self.0 {
            Value::Text(text) => text.trim_ascii_start().starts_with("\\x"),
            other => other.ty() == Some(Type::Bytes),
        }
    }

    fn list<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.holds_bytes() {
            true => SeqDeserializer::new(self.bytes()?.into_iter()).deserialize_any(visitor),
            false => self.json(|json| json.deserialize_seq(visitor)),
        }
    }

    fn json<T>(
        self,
        read: impl FnOnce(&mut serde_json::Deserializer<StrRead<'de>>) -> serde_json::Result<T>,
    ) -> Result<T> {
        let mut json = serde_json::Deserializer::from_str(match self.0 {
            Value::Null => return Err(null()),
            Value::Text(text) => text,
            Value::Json(text) => text,
            _ => return Err(self.is_not("JSON")),
        });
        let value = read(&mut json)?;
        json.end()?;
        Ok(value)
    }

    fn is_not(self, expected: &str) -> SerdeError {
        Error::conversion(format!("{} is not {expected}", quoted(self.0))).into()
    }
}

fn null() -> SerdeError {
    Error::conversion("expected a value, found NULL")
        .with_hint("fill it in, or make its field an `Option`")
        .into()
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for ValueDeserializer<'de> {
    type Error = SerdeError;

    forward!(integer: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    forward!(integer: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    forward!(deserialize_str: deserialize_char deserialize_string deserialize_identifier);
    forward!(deserialize_byte_buf: deserialize_bytes);
    forward!(list: deserialize_seq);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Integer(number) => visitor.visit_i64(*number),
            Value::Float(number) if !number.is_finite() && is::<V::Value, serde_json::Value>() => {
                Err(self.is_not("a number that JSON has"))
            }
            Value::Float(number) => visitor.visit_f64(*number),
            Value::Boolean(truth) => visitor.visit_bool(*truth),
            Value::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Value::Json(_) => self.json(|json| json.deserialize_any(visitor)),
            _ => self.deserialize_str(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_bool(*self.as_type(Type::Boolean)? == Value::Boolean(true))
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_f64(self.float()?)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let wide = self.float()?;
        let narrow = wide as f32;
        let is_same = f64::from(narrow) == wide || narrow.to_compact_string().parse() == Ok(wide);
        match is_same || wide.is_nan() {
            true => visitor.visit_f32(narrow),
            false => Err(self.is_not("a number that an f32 holds")),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        // jiff's own parsers would drop a time from a date, or an offset from a timestamp.
        let checked = match type_of_text::<V::Value>() {
            Type::Text | Type::Decimal => None,
            ty => Some(self.as_type(ty)?),
        };
        match checked.as_deref() {
            Some(Value::Date(date)) => visitor.visit_str(&date.to_compact_string()),
            Some(Value::Time(time)) => visitor.visit_str(&time.to_compact_string()),
            Some(Value::Timestamp(moment)) => visitor.visit_str(&moment.to_compact_string()),
            Some(Value::Timestamptz(instant)) => visitor.visit_str(&instant.to_compact_string()),
            _ => match self.text()? {
                Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
                Cow::Owned(text) => visitor.visit_string(text),
            },
        }
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_byte_buf(self.bytes()?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Null => visitor.visit_none(),
            Value::Json(json) if &**json == "null" => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.0.is_null() { visitor.visit_unit() } else { Err(self.is_not("NULL")) }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        match is::<V::Value, Box<RawValue>>() {
            true => self.json(|json| json.deserialize_newtype_struct(name, visitor)),
            false => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.list(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.list(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.json(|json| json.deserialize_map(visitor))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.json(|json| json.deserialize_struct(name, fields, visitor))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let text = self.text()?;
        match text.trim_ascii_start().starts_with('{') && !variants.contains(&&*text) {
            true => self.json(|json| json.deserialize_enum(name, variants, visitor)),
            false => visitor.visit_enum(text.into_deserializer()),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }
}

impl<'de> IntoDeserializer<'de, SerdeError> for ValueDeserializer<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
