//! Deserializes a row as an item.

use chunkwise_core::{Error, Value};
use serde::de::value::BorrowedStrDeserializer;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::forward_to_deserialize_any;

use super::error::{SerdeError, quoted};
use super::from_value::ValueDeserializer;

type Result<T> = std::result::Result<T, SerdeError>;

/// A column that the item takes, under the name that the item has for it.
pub(super) struct Binding {
    pub column: usize,
    pub name: String,
}

pub(super) struct RowDeserializer<'de> {
    /// Those that the item has not taken yet.
    pub bindings: &'de [Binding],
    pub values: &'de [Value],
}

impl<'de> Deserializer<'de> for RowDeserializer<'de> {
    type Error = SerdeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(self)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(self)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_seq(self)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct map struct enum identifier ignored_any
    }
}

impl<'de> MapAccess<'de> for RowDeserializer<'de> {
    type Error = SerdeError;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let key = self.bindings.first().map(|next| BorrowedStrDeserializer::new(&next.name));
        key.map(|key| seed.deserialize(key)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let next = self.bindings.split_off_first();
        let (name, value) = next
            .and_then(|next| Some((&next.name, self.values.get(next.column)?)))
            .ok_or_else(|| Error::internal("a row has fewer values than columns"))?;
        seed.deserialize(ValueDeserializer::new(value)).map_err(|error| {
            error.in_column(name, || format!("{} does not fit its field", quoted(value)))
        })
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.bindings.len())
    }
}

impl<'de> SeqAccess<'de> for RowDeserializer<'de> {
    type Error = SerdeError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        (!self.bindings.is_empty()).then(|| self.next_value_seed(seed)).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.bindings.len())
    }
}
