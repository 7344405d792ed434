//! Headers and trailers that a writer computes, for its file and for each group of rows.

mod counters;
mod format;
mod record;

use chunkwise_core::{Result, Schema, Type, Value};
use chunkwise_row::Expr;

pub use self::format::Controlled;
use crate::Field;
use crate::output::Layout;

/// The records that a writer adds to those of its rows.
///
/// ```
/// # use chunkwise_files::{Controls, Field, Placement};
/// # use chunkwise_row::{Aggregate, Expr};
/// let header = [Field::new("kind", 1).text("H"), Field::new("branch", 4)];
/// let trailer = [
///     Field::new("kind", 1).text("T"),
///     Field::new("total", 12).scale(2).aggregate(Aggregate::parse("sum(amount)")?),
///     Field::new("records", 6).value(Expr::parse("group_record_number")?),
/// ];
/// let controls = Controls::default()
///     .group_by(["branch"])
///     .record(Placement::GroupHeader, header)
///     .record(Placement::GroupTrailer, trailer);
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
///
/// A header sees the columns of its first row, and a group's trailer those of its key. Only a trailer can
/// have aggregates, which cover the rows that were written. Every record sees these integers, which count
/// from 1 up to itself: `record_number`, `row_number`, `group_number` and `block_number` in the file, and
/// `group_record_number` and `group_row_number` in its group.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Controls {
    group_by: Vec<String>,
    pub(crate) records: Vec<Declared>,
    /// The records in a block, whose last one the [`Placement::Filler`] fills up.
    pub(crate) block: Option<u64>,
}

/// Where a record stands in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placement {
    /// At its start.
    FileHeader,
    /// Before a group's first row.
    GroupHeader,
    /// Behind each row's own record.
    Row,
    /// Behind a group's last row.
    GroupTrailer,
    /// Behind the last group.
    FileTrailer,
    #[doc(hidden)]
    Filler,
}

#[derive(Clone, Debug)]
pub(crate) struct Declared {
    pub placement: Placement,
    pub fields: Vec<Field>,
    pub when: Option<Expr>,
}

impl Controls {
    /// A group ends where one of these columns changes. The rows are not sorted.
    pub fn group_by(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { group_by: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Adds a record, behind those that `placement` already has.
    pub fn record(mut self, placement: Placement, fields: impl IntoIterator<Item = Field>) -> Self {
        self.records.push(Declared { placement, fields: fields.into_iter().collect(), when: None });
        self
    }

    /// Adds a record that is written only where `condition` is true.
    pub fn record_when(
        mut self,
        placement: Placement,
        condition: Expr,
        fields: impl IntoIterator<Item = Field>,
    ) -> Self {
        self.records.push(Declared {
            placement,
            fields: fields.into_iter().collect(),
            when: Some(condition),
        });
        self
    }
}

/// Appends one type of record, given a value for each of its fields.
pub type Encoder = Box<dyn FnMut(&[Value], &mut Vec<u8>) -> Result<()> + Send>;

/// A format whose files can have [`Controls`]. It is `pub` only because [`Controlled`] shows it.
pub trait Medium: Clone + Send + 'static {
    /// Those of a row's own record, if it has any.
    fn fields(&self) -> &[Field] {
        &[]
    }

    /// Prepares for rows of `schema`, and adds to `controls` what it writes itself.
    fn begin(&mut self, schema: &Schema, controls: &mut Controls) -> Result<Beginning>;

    /// For records of `fields` with values of `types`. `constants` are NULL for those that vary.
    fn encoder(
        &self,
        fields: &[Field],
        types: &[Option<Type>],
        constants: &[Value],
    ) -> Result<Encoder>;
}

#[derive(Default)]
pub struct Beginning {
    pub(crate) layout: Layout,
    /// What stands between the file's header and its first group.
    pub(crate) names: Vec<u8>,
    /// What writes a row's own record, unless that is among the controls.
    pub(crate) rows: Option<Encoder>,
}
