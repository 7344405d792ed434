//! Serializes an item as a row.

use chunkwise_core::{Column, Error, Type, Value};
use serde::ser::{self, Impossible, Serialize, Serializer};

use super::error::SerdeError;
use super::to_value::to_value;

type Result<T = ()> = std::result::Result<T, SerdeError>;

/// Fills `values`, which begin as a NULL for each of `columns`.
pub(super) struct RowSerializer<'a> {
    columns: &'a [Column],
    values: &'a mut [Value],
    /// The column behind the last one that was named, which is nearly always the next.
    next: usize,
    /// How many fields the item has given or skipped.
    fields: usize,
}

impl<'a> RowSerializer<'a> {
    pub fn new(columns: &'a [Column], values: &'a mut [Value]) -> Self {
        Self { columns, values, next: 0, fields: 0 }
    }

    fn seek(&mut self, name: &str) -> bool {
        let is_next = self.columns.get(self.next).is_some_and(|column| column.name == name);
        is_next
            || (self.columns.iter().position(|column| column.name == name))
                .inspect(|found| self.next = *found)
                .is_some()
    }

    fn require(&mut self, name: &str) -> Result {
        match self.seek(name) {
            true => Ok(()),
            false => Err(mismatch(format!("the item's field `{name}` has no column"))),
        }
    }

    fn put<T: Serialize + ?Sized>(&mut self, field: &T) -> Result {
        let next = self.columns.get(self.next).zip(self.values.get_mut(self.next));
        if let Some((column, value)) = next {
            *value = to_value(field, column.ty).map_err(|error| {
                error.in_column(&column.name, || "the field cannot be written".into())
            })?;
        }
        self.advance();
        Ok(())
    }

    fn advance(&mut self) {
        (self.next, self.fields) = (self.next + 1, self.fields + 1);
    }

    fn require_all(self) -> Result {
        let (fields, columns) = (self.fields, self.columns.len());
        match fields == columns {
            true => Ok(()),
            false => Err(mismatch(format!("the item has {fields} fields for {columns} columns"))),
        }
    }
}

fn mismatch(message: String) -> SerdeError {
    Error::config(message).with_hint("list the columns that it writes with `typed_as`").into()
}

fn not_a_row<T>() -> Result<T> {
    Err(Error::config("the item is a single value, and no row")
        .with_hint("write a struct, or a tuple such as `(i64,)`")
        .into())
}

macro_rules! refuse {
    ($($method:ident($($argument:ty),*))*) => {$(
        fn $method(self $(, _: $argument)*) -> Result {
            not_a_row()
        }
    )*};
}

impl Serializer for RowSerializer<'_> {
    type Ok = ();
    type Error = SerdeError;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeTupleVariant = Impossible<(), SerdeError>;
    type SerializeStructVariant = Impossible<(), SerdeError>;

    fn serialize_struct(self, _: &str, _: usize) -> Result<Self> {
        Ok(self)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self> {
        Ok(self)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self> {
        Ok(self)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self> {
        Ok(self)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Self> {
        Ok(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, inner: &T) -> Result {
        inner.serialize(self)
    }

    refuse! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i128(i128) serialize_u128(u128) serialize_f32(f32) serialize_f64(f64)
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_none() serialize_unit() serialize_unit_struct(&str)
        serialize_unit_variant(&str, u32, &str)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, _: &T) -> Result {
        not_a_row()
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        _: &str,
        _: &T,
    ) -> Result {
        not_a_row()
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        _: &str,
        _: usize,
    ) -> Result<Self::SerializeTupleVariant> {
        not_a_row()
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        _: &str,
        _: usize,
    ) -> Result<Self::SerializeStructVariant> {
        not_a_row()
    }
}

impl ser::SerializeStruct for RowSerializer<'_> {
    type Ok = ();
    type Error = SerdeError;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &str, field: &T) -> Result {
        self.require(name)?;
        self.put(field)
    }

    fn skip_field(&mut self, name: &str) -> Result {
        if self.seek(name) {
            self.advance();
        }
        Ok(())
    }

    fn end(self) -> Result {
        self.require_all()
    }
}

/// A key that is absent leaves its column NULL.
impl ser::SerializeMap for RowSerializer<'_> {
    type Ok = ();
    type Error = SerdeError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result {
        match to_value(key, Type::Text)? {
            Value::Text(name) => self.require(&name),
            _ => Err(mismatch("a key of the item is no name".into())),
        }
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, field: &T) -> Result {
        self.put(field)
    }

    fn end(self) -> Result {
        Ok(())
    }
}

macro_rules! in_order {
    ($($parts:ident::$method:ident)*) => {$(
        impl ser::$parts for RowSerializer<'_> {
            type Ok = ();
            type Error = SerdeError;

            fn $method<T: Serialize + ?Sized>(&mut self, field: &T) -> Result {
                self.put(field)
            }

            fn end(self) -> Result {
                self.require_all()
            }
        }
    )*};
}

in_order! {
    SerializeSeq::serialize_element
    SerializeTuple::serialize_element
    SerializeTupleStruct::serialize_field
}
