//! Serializes a field as the value of a column.

use std::fmt::{Display, Write};

use chunkwise_core::{Error, Type, Value};
use compact_str::{CompactString, ToCompactString};
use serde::ser::{self, Impossible, Serialize, Serializer};

use super::error::{Kind, SerdeError};
use super::exact_float;
use super::json::to_json;

type Result<T = Value> = std::result::Result<T, SerdeError>;

/// `field` as NULL or a value of `ty`, exactly or not at all.
pub(super) fn to_value<T: Serialize + ?Sized>(field: &T, ty: Type) -> Result {
    if ty == Type::Json {
        return to_json(field);
    }
    match field.serialize(Column(ty)) {
        Err(SerdeError(Kind::Nested)) => Column(ty).fit(to_json(field)?),
        value => value,
    }
}

/// Makes a value of this type.
#[derive(Clone, Copy)]
struct Column(Type);

impl Column {
    fn fit(self, value: Value) -> Result {
        match value.ty() {
            Some(own) if own != self.0 => self.convert(&value),
            _ => Ok(value),
        }
    }

    fn convert(self, value: &Value) -> Result {
        Ok(if self.0 == Type::Float {
            exact_float(value)?.into()
        } else {
            value.convert(self.0)?
        })
    }

    fn integer<N: Copy + Display + TryInto<i64>>(self, number: N) -> Result {
        match number.try_into() {
            Ok(number) => self.fit(Value::Integer(number)),
            Err(_) => self.collect_str(&number),
        }
    }

    fn bytes(self, count: usize) -> Result<Bytes> {
        if self.0 == Type::Bytes { Ok(Bytes(Vec::with_capacity(count))) } else { nested() }
    }
}

fn nested<T>() -> Result<T> {
    Err(SerdeError(Kind::Nested))
}

macro_rules! integers {
    ($($method:ident($number:ty))*) => {$(
        fn $method(self, number: $number) -> Result {
            self.integer(number)
        }
    )*};
}

macro_rules! nested {
    ($($method:ident($($argument:ty),*) -> $parts:ident)*) => {$(
        type $parts = Impossible<Value, SerdeError>;

        fn $method(self $(, _: $argument)*) -> Result<Self::$parts> {
            nested()
        }
    )*};
}

impl Serializer for Column {
    type Ok = Value;
    type Error = SerdeError;
    type SerializeSeq = Bytes;
    type SerializeTuple = Bytes;

    integers! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i128(i128) serialize_u128(u128)
    }

    nested! {
        serialize_tuple_struct(&str, usize) -> SerializeTupleStruct
        serialize_tuple_variant(&str, u32, &str, usize) -> SerializeTupleVariant
        serialize_map(Option<usize>) -> SerializeMap
        serialize_struct(&str, usize) -> SerializeStruct
        serialize_struct_variant(&str, u32, &str, usize) -> SerializeStructVariant
    }

    fn serialize_bool(self, truth: bool) -> Result {
        self.fit(truth.into())
    }

    /// By its text, since widening would make 0.10000000149011612 of 0.1.
    fn serialize_f32(self, number: f32) -> Result {
        self.serialize_f64(number.to_compact_string().parse().unwrap_or(number.into()))
    }

    fn serialize_f64(self, number: f64) -> Result {
        self.fit(number.into())
    }

    fn serialize_char(self, letter: char) -> Result {
        self.collect_str(&letter)
    }

    fn serialize_str(self, text: &str) -> Result {
        match self.0 {
            Type::Float => self.convert(&text.into()),
            ty => Ok(Value::parse(text, ty)?),
        }
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result {
        let mut text = CompactString::default();
        write!(text, "{value}").map_err(<SerdeError as ser::Error>::custom)?;
        self.serialize_str(&text)
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result {
        self.fit(Value::Bytes(bytes.into()))
    }

    fn serialize_none(self) -> Result {
        Ok(Value::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, inner: &T) -> Result {
        inner.serialize(self)
    }

    fn serialize_unit(self) -> Result {
        Ok(Value::Null)
    }

    fn serialize_unit_struct(self, _: &str) -> Result {
        Ok(Value::Null)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, inner: &T) -> Result {
        inner.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        _: &str,
        _: &T,
    ) -> Result {
        nested()
    }

    fn serialize_seq(self, count: Option<usize>) -> Result<Bytes> {
        self.bytes(count.unwrap_or(0))
    }

    fn serialize_tuple(self, count: usize) -> Result<Bytes> {
        self.bytes(count)
    }
}

/// serde gives a `Vec<u8>` or an array as a list of numbers.
struct Bytes(Vec<u8>);

impl ser::SerializeSeq for Bytes {
    type Ok = Value;
    type Error = SerdeError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, element: &T) -> Result<()> {
        match element.serialize(Column(Type::Integer))? {
            Value::Integer(byte @ 0..=255) => self.0.push(byte as u8),
            _ => return Err(Error::conversion("the list holds something else than bytes").into()),
        }
        Ok(())
    }

    fn end(self) -> Result {
        Ok(self.0.into())
    }
}

impl ser::SerializeTuple for Bytes {
    type Ok = Value;
    type Error = SerdeError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, element: &T) -> Result<()> {
        ser::SerializeSeq::serialize_element(self, element)
    }

    fn end(self) -> Result {
        ser::SerializeSeq::end(self)
    }
}
