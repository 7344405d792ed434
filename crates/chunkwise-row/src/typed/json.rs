//! Writes a nested value as JSON, and refuses the floats that `serde_json` would turn into `null`.

use chunkwise_core::{Error, Value};
use serde::ser::{self, Serialize, Serializer};

use super::error::SerdeError;

type Result<T = ()> = std::result::Result<T, SerdeError>;

/// The JSON of `value`, or NULL if that is just `null`.
pub(super) fn to_json<T: Serialize + ?Sized>(value: &T) -> Result<Value> {
    let json = serde_json::to_string(value)?;
    if json.contains("null") {
        value.serialize(FiniteFloats)?;
    }
    Ok(if json == "null" { Value::Null } else { Value::Json(json.into()) })
}

/// Walks a value, and fails at a float that is NaN or infinite.
struct FiniteFloats;

macro_rules! pass {
    ($($method:ident($($argument:ty),*))*) => {$(
        fn $method(self $(, _: $argument)*) -> Result {
            Ok(())
        }
    )*};
}

macro_rules! enter {
    ($($method:ident($($argument:ty),*) -> $parts:ident)*) => {$(
        type $parts = Self;

        fn $method(self $(, _: $argument)*) -> Result<Self> {
            Ok(self)
        }
    )*};
}

macro_rules! unwrap {
    ($($method:ident($($argument:ty),*))*) => {$(
        fn $method<T: Serialize + ?Sized>(self $(, _: $argument)*, inner: &T) -> Result {
            inner.serialize(self)
        }
    )*};
}

impl Serializer for FiniteFloats {
    type Ok = ();
    type Error = SerdeError;

    fn serialize_f32(self, number: f32) -> Result {
        self.serialize_f64(number.into())
    }

    fn serialize_f64(self, number: f64) -> Result {
        match number.is_finite() {
            true => Ok(()),
            false => Err(Error::conversion("JSON has no NaN and no infinity").into()),
        }
    }

    pass! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i128(i128) serialize_u128(u128) serialize_bool(bool) serialize_char(char)
        serialize_str(&str) serialize_bytes(&[u8]) serialize_none() serialize_unit()
        serialize_unit_struct(&str) serialize_unit_variant(&str, u32, &str)
    }

    unwrap! {
        serialize_some() serialize_newtype_struct(&str) serialize_newtype_variant(&str, u32, &str)
    }

    enter! {
        serialize_seq(Option<usize>) -> SerializeSeq
        serialize_tuple(usize) -> SerializeTuple
        serialize_tuple_struct(&str, usize) -> SerializeTupleStruct
        serialize_tuple_variant(&str, u32, &str, usize) -> SerializeTupleVariant
        serialize_map(Option<usize>) -> SerializeMap
        serialize_struct(&str, usize) -> SerializeStruct
        serialize_struct_variant(&str, u32, &str, usize) -> SerializeStructVariant
    }
}

macro_rules! walk {
    ($($parts:ident: $($method:ident($($name:ty)?))+;)*) => {$(
        impl ser::$parts for FiniteFloats {
            type Ok = ();
            type Error = SerdeError;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? part: &T) -> Result {
                part.serialize(Self)
            })+

            fn end(self) -> Result {
                Ok(())
            }
        }
    )*};
}

walk! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key() serialize_value();
    SerializeStruct: serialize_field(&str);
    SerializeStructVariant: serialize_field(&str);
}
