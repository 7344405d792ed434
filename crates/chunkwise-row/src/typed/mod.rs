//! The one adapter between rows and the user's own serde types.

mod error;
mod from_row;
mod from_value;
mod json;
mod probe;
mod reader;
mod sample;
mod to_row;
mod to_value;
mod writer;

use std::any::type_name;

use chunkwise_core::{Decimal, Error, Result, Type, Value};
use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};

pub use self::error::SerdeError;
pub use self::from_value::ValueDeserializer;
pub use self::reader::{ReadTyped, TypedReader};
pub use self::writer::{TypedWriter, WriteTyped};

/// Whether two types are one. What a visitor makes need not be `'static`, and so has no `TypeId`.
fn is<A, B>() -> bool {
    type_name::<A>() == type_name::<B>()
}

/// The column type of a `T` that serde knows only as a string.
fn type_of_text<T>() -> Type {
    match () {
        () if is::<T, Decimal>() => Type::Decimal,
        () if is::<T, Date>() => Type::Date,
        () if is::<T, Time>() => Type::Time,
        () if is::<T, DateTime>() => Type::Timestamp,
        () if is::<T, Timestamp>() => Type::Timestamptz,
        () => Type::Text,
    }
}

/// The float whose shortest text is the same number as `value`.
fn exact_float(value: &Value) -> Result<f64> {
    let float: f64 = value.get()?;
    match value.get::<Decimal>() {
        Ok(number) if Value::Float(float).get().ok().as_ref() != Some(&number) => {
            Err(Error::conversion(format!("{} would lose digits as a float", error::quoted(value))))
        }
        _ => Ok(float),
    }
}
