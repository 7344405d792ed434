//! A reader of rows as a reader of the user's own type.

use std::any::type_name;
use std::marker::PhantomData;
use std::path::Path;

use chunkwise_core::listener::StepListener;
use chunkwise_core::protocol::{Dedup, Follower};
use chunkwise_core::{ChunkContext, Error, Masker, Origin, Progress, Reader, Result, Schema};
use serde::de::DeserializeOwned;

use super::from_row::{Binding, RowDeserializer};
use super::probe::{self, Field, Shape};
use crate::Row;
use crate::names::{find_column, unknown};

/// Gives every reader of rows the method [`typed`](Self::typed).
pub trait ReadTyped: Reader<Item = Row> + Sized {
    /// The same reader, with items of the type `T`.
    ///
    /// ```
    /// # use chunkwise_core::{Decimal, Reader};
    /// # use chunkwise_row::{ReadTyped, Row};
    /// #[derive(serde::Deserialize)]
    /// struct Order {
    ///     id: u32,
    ///     total: Decimal,
    ///     shipped: Option<jiff::civil::Date>,
    /// }
    ///
    /// fn orders(rows: impl Reader<Item = Row>) -> impl Reader<Item = Order> {
    ///     rows.typed::<Order>()
    /// }
    /// ```
    fn typed<T: DeserializeOwned + Send + 'static>(self) -> TypedReader<Self, T> {
        TypedReader { rows: self, bindings: Vec::new(), item: PhantomData }
    }
}

impl<R: Reader<Item = Row>> ReadTyped for R {}

/// Reads the rows of `R` as items of the type `T`. See [`ReadTyped::typed`].
///
/// A struct's field takes the column of its name, or else the only one that differs from that just
/// in case. Other columns are passed over. A tuple takes all columns in order, and a map all by name.
///
/// Each value, text included, is converted to the type that its field asks for. NULL is `None`, and
/// so is an empty CSV cell. A struct, a list or a map is read from JSON, and an enum from JSON or a
/// variant's name. A flattened field, an untagged enum and `serde_json::Value` ask for no type, so
/// give their columns `types` on the reader of rows.
///
/// A value that does not fit exactly, such as 300 for a `u8`, NULL for a `String` or a date with a
/// time, is a `data.conversion` error that names its column, and reading can go on behind it.
///
/// A field that has no column must be an `Option` or have a default. Otherwise opening fails with a
/// `config` error. To learn that, the reader deserializes some made-up values. If `T` refuses them,
/// or has a flattened field, the same error comes with the first row instead.
///
/// Restarts, rejects, masks and replays are those of `R`, and so go by its names of the columns.
pub struct TypedReader<R, T> {
    rows: R,
    bindings: Vec<Binding>,
    item: PhantomData<fn() -> T>,
}

chunkwise_core::opaque_debug!(TypedReader<R, T>);

#[warn(clippy::missing_trait_methods, reason = "a default would hide what the rows' reader can do")]
impl<R: Reader<Item = Row>, T: DeserializeOwned + Send + 'static> Reader for TypedReader<R, T> {
    type Item = T;
    type Position = R::Position;

    const VERIFIES_INPUT: bool = R::VERIFIES_INPUT;

    fn open(&mut self, from: Option<R::Position>, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.rows.open(from, cx)?;
        let schema =
            self.rows.schema().ok_or_else(|| Error::config("the reader does not name its columns"));
        self.bindings = schema
            .and_then(|schema| bind::<T>(&schema))
            .map_err(|error| error.about(format_args!("cannot read `{}`", type_name::<T>())))?;
        Ok(())
    }

    fn read(&mut self, cx: &mut ChunkContext<'_>) -> Result<Option<T>> {
        let Some(Row(values)) = self.rows.read(cx)? else { return Ok(None) };
        T::deserialize(RowDeserializer { bindings: &self.bindings, values: &values })
            .map(Some)
            .map_err(|error| error.explained(|| format!("this is no `{}`", type_name::<T>())))
    }

    fn position(&self) -> R::Position {
        self.rows.position()
    }

    fn wait(&mut self, cx: &mut ChunkContext<'_>) -> Result<bool> {
        self.rows.wait(cx)
    }

    fn follower(&mut self) -> Option<&mut dyn Follower> {
        self.rows.follower()
    }

    fn dedup(&self) -> Option<Dedup> {
        self.rows.dedup()
    }

    fn has_effects(&self) -> bool {
        self.rows.has_effects()
    }

    fn schema(&self) -> Option<Schema> {
        None
    }

    fn origin(&self) -> Option<Origin<'_>> {
        self.rows.origin()
    }

    fn remains(&mut self) -> Option<T> {
        let Row(values) = self.rows.remains()?;
        T::deserialize(RowDeserializer { bindings: &self.bindings, values: &values }).ok()
    }

    fn progress(&self) -> Option<Progress> {
        self.rows.progress()
    }

    fn masker(&self, columns: &[String]) -> Result<Box<dyn Masker>> {
        // The step checks the names only for a reader whose items have columns.
        if let Some(schema) = self.rows.schema() {
            for name in columns {
                find_column(&schema, name).map_err(|error| error.about("cannot mask"))?;
            }
        }
        self.rows.masker(columns)
    }

    fn redirect(&mut self, file: &Path) -> Result<()> {
        self.rows.redirect(file)
    }

    /// An item of the user's own type keeps the place that it has in the replay's file.
    fn relocate(&self, _: &mut T, _: &str, _: u64) {}

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        self.rows.listener()
    }
}

fn bind<T: DeserializeOwned>(schema: &Schema) -> Result<Vec<Binding>> {
    let columns = schema.columns();
    match probe::shape::<T>() {
        Shape::Struct(names) => bind_fields::<T>(names, schema),
        Shape::Tuple(count) if count != columns.len() => {
            Err(Error::config(format!("it has {count} fields for {} columns", columns.len())))
        }
        Shape::Single => Err(Error::config("it is a single value")
            .with_hint("read a struct, or a tuple such as `(i64,)`")),
        Shape::Tuple(_) | Shape::Open => {
            let names = columns.iter().map(|column| column.name.clone());
            Ok(names.enumerate().map(|(column, name)| Binding { column, name }).collect())
        }
    }
}

fn bind_fields<T: DeserializeOwned>(
    names: &[&'static str],
    schema: &Schema,
) -> Result<Vec<Binding>> {
    let fields: Vec<_> = names.iter().map(|name| probe::field::<T>(name)).collect();
    let mut bound: Vec<(usize, &Field)> = Vec::new();
    for field in &fields {
        let Some(column) = column_for(field.name, names, schema)? else { continue };
        match bound.iter().find(|(_, other)| other.own_name == field.own_name) {
            None => bound.push((column, field)),
            Some((same, _)) if *same == column => {}
            Some((_, other)) => {
                return Err(Error::config(format!(
                    "the columns `{}` and `{}` would fill the same field",
                    other.name, field.name
                )));
            }
        }
    }

    let given: Vec<_> = bound.iter().map(|(_, field)| *field).collect();
    let unbound = || {
        let columns = schema.columns().iter().enumerate();
        let unbound = columns.filter(|(index, _)| bound.iter().all(|(column, _)| column != index));
        unbound.map(|(_, column)| column.name.as_str())
    };
    // A field that no sample fits may have its column under an alias, and hides those behind it.
    let may_be_given = |name: &str| {
        let has_no_sample = |field: &Field| field.sample.is_none();
        given.iter().any(|field| has_no_sample(field))
            && fields.iter().any(|field| field.name == name && has_no_sample(field))
    };
    if let Some(name) = probe::first_missing::<T>(&given).filter(|name| !may_be_given(name)) {
        return Err(unknown("column", name, unbound())
            .with_hint("add that column, or make its field an `Option`"));
    }
    if let Some(name) = unbound().find(|name| !probe::ignores::<T>(name)) {
        return Err(Error::config(format!("it has no field for the column `{name}`")));
    }
    Ok(bound
        .iter()
        .map(|(column, field)| Binding { column: *column, name: field.name.into() })
        .collect())
}

/// The column called `name`, or else the one that differs just in case and is no other field's.
fn column_for(name: &str, names: &[&str], schema: &Schema) -> Result<Option<usize>> {
    if let Some(exact) = schema.index_of(name) {
        return Ok(Some(exact));
    }
    let folded = name.to_lowercase();
    let mut alike = schema
        .columns()
        .iter()
        .map(|column| column.name.as_str())
        .enumerate()
        .filter(|(_, column)| column.to_lowercase() == folded && !names.contains(column));
    match (alike.next(), alike.next()) {
        (Some((_, one)), Some((_, other))) => {
            Err(Error::config(format!("the field `{name}` could mean `{one}` or `{other}`")))
        }
        (only, _) => Ok(only.map(|(index, _)| index)),
    }
}
