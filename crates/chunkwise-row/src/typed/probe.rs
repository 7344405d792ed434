//! Learns an item's columns before there is an item, by deserializing made-up rows.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use chunkwise_core::Type;
use serde::de::value::StrDeserializer;
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, Error, MapAccess, Visitor};
use serde::forward_to_deserialize_any;

use super::error::{Kind, SerdeError};
use super::sample::{Sample, TEXTS};

type Result<T> = std::result::Result<T, SerdeError>;

/// What an item asks of a row.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// The columns of these names, aliases included.
    Struct(&'static [&'static str]),
    /// So many columns, in order.
    Tuple(usize),
    /// Whichever columns there are: a map, a list, or a struct with a flattened field.
    Open,
    /// A single value, which no row is.
    Single,
}

/// One name that a struct takes.
pub(super) struct Field {
    pub name: &'static str,
    /// The field's own name, of which `name` may be an alias.
    pub own_name: &'static str,
    pub ty: Type,
    /// The text with which a [`Sample`] fits it, if any does.
    pub sample: Option<&'static str>,
}

pub(super) fn shape<T: DeserializeOwned>() -> Shape {
    attempt::<T>(&[], None).shape
}

pub(super) fn field<T: DeserializeOwned>(name: &'static str) -> Field {
    let ty = attempt::<T>(&[(name, TEXTS[0])], None).ty.unwrap_or(Type::Text);
    // A struct that is given a field twice says so by the field's own name.
    let fitting = TEXTS.iter().find_map(|text| {
        let outcome = attempt::<T>(&[(name, *text); 2], Some(ty));
        match outcome.error {
            Some(Kind::DuplicateField(own_name)) => Some((own_name, *text)),
            _ => (outcome.filled > 0).then_some((name, *text)),
        }
    });
    let (own_name, sample) = fitting.unzip();
    Field { name, own_name: own_name.unwrap_or(name), ty, sample }
}

/// The first field that a struct misses if it is given samples of `fields`.
pub(super) fn first_missing<T: DeserializeOwned>(fields: &[&Field]) -> Option<&'static str> {
    let entries = fields.iter().filter_map(|field| Some((field.name, field.sample?)));
    match attempt::<T>(&entries.collect::<Vec<_>>(), Some(Type::Text)).error {
        Some(Kind::MissingField(name)) => Some(name),
        _ => None,
    }
}

/// Whether a struct puts up with a column that is none of its fields.
pub(super) fn ignores<T: DeserializeOwned>(column: &str) -> bool {
    attempt::<T>(&[(column, TEXTS[0])], None).filled > 0
}

struct Outcome {
    shape: Shape,
    /// What the first entry's field asked for.
    ty: Option<Type>,
    /// How many of the entries were accepted.
    filled: usize,
    error: Option<Kind>,
}

/// Offers `T` a row of `entries`, each a name and the text of its sample.
fn attempt<T: DeserializeOwned>(entries: &[(&str, &'static str)], ty: Option<Type>) -> Outcome {
    let mut row = MadeUpRow { entries, filled: 0, shape: Shape::Single, ty: Cell::new(ty) };
    // Code that is right for all real input may still panic over a sample.
    let made = catch_unwind(AssertUnwindSafe(|| T::deserialize(&mut row).map(drop)));
    let error = made.ok().and_then(Result::err).map(|error| error.0);
    Outcome { shape: row.shape, ty: row.ty.get(), filled: row.filled, error }
}

struct MadeUpRow<'a> {
    entries: &'a [(&'a str, &'static str)],
    filled: usize,
    shape: Shape,
    ty: Cell<Option<Type>>,
}

impl MadeUpRow<'_> {
    fn stop<T>(&mut self, shape: Shape) -> Result<T> {
        self.shape = shape;
        Err(SerdeError::custom("the shape is known"))
    }
}

macro_rules! single_values {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value> {
            self.stop(Shape::Single)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut MadeUpRow<'_> {
    type Error = SerdeError;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.shape = Shape::Struct(fields);
        visitor.visit_map(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, count: usize, _: V) -> Result<V::Value> {
        self.stop(Shape::Tuple(count))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        count: usize,
        _: V,
    ) -> Result<V::Value> {
        self.stop(Shape::Tuple(count))
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], _: V) -> Result<V::Value> {
        self.stop(Shape::Single)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value> {
        self.stop(Shape::Open)
    }

    forward_to_deserialize_any!(seq map unit_struct ignored_any);

    single_values! {
        deserialize_bool deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_f32
        deserialize_f64 deserialize_char deserialize_str deserialize_string deserialize_bytes
        deserialize_byte_buf deserialize_option deserialize_unit deserialize_identifier
    }
}

impl<'de> MapAccess<'de> for MadeUpRow<'_> {
    type Error = SerdeError;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let next = self.entries.get(self.filled);
        next.map(|(name, _)| seed.deserialize(StrDeserializer::new(name))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let text = self.entries.get(self.filled).map_or("", |(_, text)| text);
        seed.deserialize(Sample::new(&self.ty, text)).inspect(|_| self.filled += 1)
    }
}
