//! A deserializer that makes up a value of whatever type is asked for, and notes the column type
//! that this needs.

use std::cell::Cell;

use chunkwise_core::Type;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, IntoDeserializer, VariantAccess, Visitor,
};
use serde_json::value::RawValue;

use super::error::SerdeError;
use super::{is, type_of_text};

type Result<T> = std::result::Result<T, SerdeError>;

/// A type that holds itself would be sampled for ever.
const MAX_DEPTH: u8 = 16;

/// What a type that parses a string may accept.
pub(super) const TEXTS: &[&str] = &["1", "2000-01-01", "00000000-0000-0000-0000-000000000000"];

#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    /// The first type that was asked for, which is the outermost.
    ty: &'a Cell<Option<Type>>,
    text: &'static str,
    depth: u8,
}

impl<'a> Sample<'a> {
    /// An `Option` is filled while `ty` is unknown. After that it is `None`, which always fits.
    pub fn new(ty: &'a Cell<Option<Type>>, text: &'static str) -> Self {
        Self { ty, text, depth: 0 }
    }

    fn note(self, ty: Type) {
        self.ty.set(self.ty.get().or(Some(ty)));
    }

    fn inner(self) -> Result<Self> {
        match self.depth < MAX_DEPTH {
            true => Ok(Self { depth: self.depth + 1, ..self }),
            false => Err(SerdeError::custom("the type nests too deeply")),
        }
    }

    fn parts<'de, V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value> {
        self.note(Type::Json);
        visitor.visit_seq(SeqDeserializer::new(std::iter::repeat_n(self.inner()?, count)))
    }
}

macro_rules! scalars {
    ($($ty:ident, $visit:ident($($sample:expr)?): $($method:ident)*;)*) => {$(
        scalars!(@each $ty, $visit, ($($sample)?), $($method)*);
    )*};
    (@each $ty:ident, $visit:ident, $arguments:tt, $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.note(Type::$ty);
            visitor.$visit $arguments
        }
    )*};
}

impl<'de> Deserializer<'de> for Sample<'_> {
    type Error = SerdeError;

    scalars! {
        Boolean, visit_bool(true): deserialize_bool;
        Integer, visit_i64(1): deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64;
        Integer, visit_u64(1): deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64;
        Decimal, visit_u64(1): deserialize_i128 deserialize_u128;
        Float, visit_f64(1.0): deserialize_f32 deserialize_f64;
        Text, visit_char('1'): deserialize_char;
        Text, visit_unit(): deserialize_unit deserialize_ignored_any;
        Bytes, visit_bytes(&[]): deserialize_bytes deserialize_byte_buf;
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.note(if is::<V::Value, serde_json::Value>() { Type::Json } else { Type::Text });
        visitor.visit_str(self.text)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let ty = type_of_text::<V::Value>();
        self.note(ty);
        visitor.visit_str(match ty {
            Type::Decimal => "1",
            Type::Date | Type::Timestamp => "2000-01-01",
            Type::Time => "00:00:00",
            Type::Timestamptz => "2000-01-01T00:00:00Z",
            _ => self.text,
        })
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.ty.get() {
            None => visitor.visit_some(self.inner()?),
            Some(_) => visitor.visit_none(),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        if !is::<V::Value, Box<RawValue>>() {
            return visitor.visit_newtype_struct(self.inner()?);
        }
        self.note(Type::Json);
        Ok(serde_json::Deserializer::from_str("1").deserialize_newtype_struct(name, visitor)?)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if is::<V::Value, Vec<u8>>() {
            self.note(Type::Bytes);
        }
        self.parts(0, visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value> {
        self.parts(count, visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        count: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.parts(count, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.note(Type::Json);
        visitor.visit_map(MapDeserializer::new(std::iter::empty::<(Self, Self)>()))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        self.parts(fields.len(), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        self.note(Type::Text);
        visitor.visit_enum(self.inner()?)
    }
}

impl<'de> IntoDeserializer<'de, SerdeError> for Sample<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// The first variant.
impl<'de> EnumAccess<'de> for Sample<'_> {
    type Error = SerdeError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        let first = IntoDeserializer::<SerdeError>::into_deserializer(0_u32);
        Ok((seed.deserialize(first)?, self))
    }
}

impl<'de> VariantAccess<'de> for Sample<'_> {
    type Error = SerdeError;

    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value> {
        self.parts(count, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &[&str], visitor: V) -> Result<V::Value> {
        self.parts(fields.len(), visitor)
    }
}
