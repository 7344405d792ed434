//! The values that parameters, contexts, rows and SQL statements share.

mod decimal;
mod key;
mod short_text;
mod text;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};

pub use self::decimal::Decimal;
pub use self::key::Key;
pub use self::short_text::Text;
use crate::{Error, Result};

/// The type of a [`Value`] that is not NULL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Unicode text.
    Text,
    /// A signed 64-bit integer.
    Integer,
    /// An exact decimal number.
    Decimal,
    /// A 64-bit binary floating-point number.
    Float,
    /// True or false.
    Boolean,
    /// A calendar date.
    Date,
    /// A time of day, to the microsecond.
    Time,
    /// A date and a time with no zone.
    Timestamp,
    /// An instant.
    Timestamptz,
    /// A string of bytes.
    Bytes,
    /// A JSON document.
    Json,
}

impl Type {
    /// Every type.
    pub const ALL: &[Type] = &[
        Self::Text,
        Self::Integer,
        Self::Decimal,
        Self::Float,
        Self::Boolean,
        Self::Date,
        Self::Time,
        Self::Timestamp,
        Self::Timestamptz,
        Self::Bytes,
        Self::Json,
    ];

    /// The name that job files use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Integer => "integer",
            Self::Decimal => "decimal",
            Self::Float => "float",
            Self::Boolean => "boolean",
            Self::Date => "date",
            Self::Time => "time",
            Self::Timestamp => "timestamp",
            Self::Timestamptz => "timestamptz",
            Self::Bytes => "bytes",
            Self::Json => "json",
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Type {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().copied().find(|ty| ty.name() == name);
        found.ok_or_else(|| Error::config(format!("`{name}` is not a type")))
    }
}

/// One value of any [`Type`], or NULL.
///
/// It displays as its canonical text, which [`Value::parse`] reads back exactly.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// No value.
    #[default]
    Null,
    /// Unicode text.
    Text(Text),
    /// A signed 64-bit integer.
    Integer(i64),
    /// An exact decimal number.
    Decimal(Decimal),
    /// A binary floating-point number.
    Float(f64),
    /// True or false.
    Boolean(bool),
    /// A calendar date.
    Date(Date),
    /// A time of day.
    Time(Time),
    /// A date and a time with no zone.
    Timestamp(DateTime),
    /// An instant.
    Timestamptz(Timestamp),
    /// A string of bytes.
    Bytes(Box<[u8]>),
    /// A valid JSON document, as it was written.
    Json(Box<str>),
}

impl Value {
    /// The type, or `None` for NULL.
    #[inline]
    pub fn ty(&self) -> Option<Type> {
        Some(match self {
            Self::Null => return None,
            Self::Text(_) => Type::Text,
            Self::Integer(_) => Type::Integer,
            Self::Decimal(_) => Type::Decimal,
            Self::Float(_) => Type::Float,
            Self::Boolean(_) => Type::Boolean,
            Self::Date(_) => Type::Date,
            Self::Time(_) => Type::Time,
            Self::Timestamp(_) => Type::Timestamp,
            Self::Timestamptz(_) => Type::Timestamptz,
            Self::Bytes(_) => Type::Bytes,
            Self::Json(_) => Type::Json,
        })
    }

    /// Whether this is NULL.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The value as a Rust type, converted through its text if it has another type.
    pub fn get<T: FromValue>(&self) -> Result<T> {
        T::from_value(self)
    }

    /// The same value as another type, if its text is a value of that type. NULL stays NULL.
    pub fn convert(&self, ty: Type) -> Result<Value> {
        match self.ty() {
            Some(own) if own != ty => Value::parse(&self.to_string(), ty),
            _ => Ok(self.clone()),
        }
    }
}

/// A Rust type that a [`Value`] can be taken as.
pub trait FromValue: Sized {
    /// Converts exactly, or fails with `data.conversion`.
    fn from_value(value: &Value) -> Result<Self>;
}

macro_rules! rust_types {
    ($($rust:ty => $variant:ident),* $(,)?) => {$(
        impl From<$rust> for Value {
            fn from(value: $rust) -> Self {
                Self::$variant(value.into())
            }
        }

        impl FromValue for $rust {
            fn from_value(value: &Value) -> Result<Self> {
                match value.convert(Type::$variant)? {
                    Value::$variant(inner) => Ok(inner.into()),
                    _ => Err(Error::conversion(format!("expected {}, found NULL", Type::$variant))),
                }
            }
        }
    )*};
}

rust_types! {
    String => Text,
    i64 => Integer,
    Decimal => Decimal,
    f64 => Float,
    bool => Boolean,
    Date => Date,
    Time => Time,
    DateTime => Timestamp,
    Timestamp => Timestamptz,
    Vec<u8> => Bytes,
}

impl From<&str> for Value {
    #[inline]
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::Integer(number.into())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl FromValue for Value {
    fn from_value(value: &Value) -> Result<Self> {
        Ok(value.clone())
    }
}

impl FromValue for PathBuf {
    fn from_value(value: &Value) -> Result<Self> {
        value.get::<String>().map(Self::from)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: &Value) -> Result<Self> {
        if value.is_null() { Ok(None) } else { value.get().map(Some) }
    }
}
