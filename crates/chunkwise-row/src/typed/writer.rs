//! A writer of rows as a writer of the user's own type.

use std::any::type_name;
use std::marker::PhantomData;
use std::sync::Arc;

use chunkwise_core::listener::StepListener;
use chunkwise_core::protocol::{Decider, Participant};
use chunkwise_core::{ChunkContext, Column, Error, Result, Schema, Type, Value, Writer};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::probe::{self, Shape};
use super::to_row::RowSerializer;
use crate::Row;
use crate::names::find_column;

/// Gives every writer of rows the methods [`typed`](Self::typed) and [`typed_as`](Self::typed_as).
pub trait WriteTyped: Writer<Row> + Sized {
    /// The same writer, for the struct `T`, with a column for each field.
    ///
    /// A writer needs its columns before the first item, and only `Deserialize` can tell them then.
    ///
    /// ```
    /// # use chunkwise_core::{Decimal, Writer};
    /// # use chunkwise_row::{Row, WriteTyped};
    /// #[derive(serde::Serialize, serde::Deserialize)]
    /// struct Invoice {
    ///     number: u32,
    ///     total: Decimal,
    /// }
    ///
    /// fn invoices(rows: impl Writer<Row>) -> impl Writer<Invoice> {
    ///     rows.typed()
    /// }
    /// ```
    fn typed<T: Serialize + DeserializeOwned>(self) -> TypedWriter<Self, T> {
        TypedWriter::new(self, columns_of::<T>())
    }

    /// The same writer, for items of the type `T` that have these `columns`.
    ///
    /// This is for a type that is not `Deserialize`, or has other fields there; for a tuple, which
    /// fills the columns in order; and for a map or a struct with a flattened field, which leave
    /// NULL in the columns that they have no key for.
    ///
    /// ```
    /// # use chunkwise_core::{Type, Writer};
    /// # use chunkwise_row::{Row, WriteTyped};
    /// fn counts(rows: impl Writer<Row>) -> impl Writer<(String, u32)> {
    ///     rows.typed_as([("word", Type::Text), ("count", Type::Integer)])
    /// }
    /// ```
    fn typed_as<T: Serialize>(
        self,
        columns: impl IntoIterator<Item = (impl Into<String>, Type)>,
    ) -> TypedWriter<Self, T> {
        let columns = columns.into_iter().map(|(name, ty)| Column::new(name, ty));
        TypedWriter::new(self, Schema::new(columns))
    }
}

impl<W: Writer<Row>> WriteTyped for W {}

/// Writes items of the type `T` as the rows of `W`. See [`WriteTyped`].
///
/// | Field | Column |
/// | --- | --- |
/// | `bool` | `boolean` |
/// | An integer of up to 64 bits | `integer` |
/// | `Decimal`, `i128`, `u128` | `decimal` |
/// | `f32`, `f64` | `float` |
/// | jiff's `Date`, `Time`, `DateTime`, `Timestamp` | `date`, `time`, `timestamp`, `timestamptz` |
/// | `Vec<u8>`, and what serde knows as bytes | `bytes` |
/// | A struct, tuple, list or map; `serde_json`'s `Value` and `Box<RawValue>` | `json` |
/// | An enum | `text`: the variant's name, or JSON if it holds data |
/// | An `Option` or a newtype | That of what it holds. `None` is NULL. |
/// | Anything else | `text` |
///
/// A field that does not fit its column exactly is a `data.conversion` error that names the column.
/// That includes a `u64` above `i64::MAX`, a time with nanoseconds, and a NaN inside JSON.
/// Inside JSON a `Decimal` is a string, since a number would pass through a float.
#[must_use]
pub struct TypedWriter<W, T> {
    writer: W,
    /// An error waits here until the step starts.
    schema: Result<Schema>,
    /// Kept, so that each chunk fills the rows of the last.
    rows: Vec<Row>,
    item: PhantomData<fn(&T)>,
}

chunkwise_core::opaque_debug!(TypedWriter<W, T>);

impl<W, T> TypedWriter<W, T> {
    fn new(writer: W, schema: Result<Schema>) -> Self {
        Self { writer, schema, rows: Vec::new(), item: PhantomData }
    }

    /// Gives columns other types than their fields suggest. A name that is no column's is an error
    /// when the step starts.
    ///
    /// ```
    /// # use chunkwise_core::{Type, Writer};
    /// # use chunkwise_row::{Row, WriteTyped};
    /// #[derive(serde::Serialize, serde::Deserialize)]
    /// struct File {
    ///     size: u64,
    ///     digest: [u8; 16],
    /// }
    ///
    /// fn files(rows: impl Writer<Row>) -> impl Writer<File> {
    ///     rows.typed().types([("size", Type::Decimal), ("digest", Type::Bytes)])
    /// }
    /// ```
    pub fn types(self, types: impl IntoIterator<Item = (impl AsRef<str>, Type)>) -> Self {
        let schema = self.schema.and_then(|schema| {
            let mut columns = schema.columns().to_vec();
            for (name, ty) in types {
                columns[find_column(&schema, name.as_ref())?].ty = ty;
            }
            Schema::new(columns)
        });
        Self { schema, ..self }
    }

    fn schema(&self) -> Result<Schema> {
        let about = |error: Error| error.about(format_args!("cannot write `{}`", type_name::<T>()));
        self.schema.clone().map_err(about)
    }
}

impl<W: Clone, T> Clone for TypedWriter<W, T> {
    fn clone(&self) -> Self {
        Self::new(self.writer.clone(), self.schema.clone())
    }
}

#[warn(clippy::missing_trait_methods, reason = "a default would hide what the rows' writer can do")]
impl<W: Writer<Row>, T: Serialize + 'static> Writer<T> for TypedWriter<W, T> {
    fn open(&mut self, _: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.writer.open(Some(&self.schema()?), cx)
    }

    fn write(&mut self, items: &[T], cx: &mut ChunkContext<'_>) -> Result<()> {
        let schema = self.schema()?;
        self.rows.resize_with(items.len(), Row::default);
        for (index, (item, Row(values))) in items.iter().zip(&mut self.rows).enumerate() {
            values.clear();
            values.resize(schema.columns().len(), Value::Null);
            item.serialize(RowSerializer::new(schema.columns(), values)).map_err(|error| {
                error.explained(|| "the item cannot be written".into()).for_item(index)
            })?;
        }
        self.writer.write(&self.rows, cx)
    }

    fn finish(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.writer.finish(cx)
    }

    fn decider(&self) -> Option<Arc<dyn Decider>> {
        self.writer.decider()
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        self.writer.participants()
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        self.writer.listener()
    }
}

fn columns_of<T: DeserializeOwned>() -> Result<Schema> {
    let Shape::Struct(names) = probe::shape::<T>() else {
        return Err(Error::config("it does not name its fields")
            .with_hint("list its columns with `typed_as`"));
    };
    let fields = names.iter().map(|name| probe::field::<T>(name));
    let fields = fields.filter(|field| field.name == field.own_name);
    Schema::new(fields.map(|field| Column::new(field.name, field.ty)))
}
