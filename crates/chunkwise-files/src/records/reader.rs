//! The reader of several types of record: its settings, and its part in a step.

use std::path::Path;
use std::sync::Arc;

use chunkwise_core::{ChunkContext, Error, Masker, Origin, Progress, Reader, Result, Schema};
use chunkwise_row::{Row, Variables};
use serde::{Deserialize, Serialize};

use super::RecordType;
use super::check::check;
use super::masker::RecordMasker;
use super::pass::{Consumed, Pass};
use super::plan::Plan;
use super::source::Format;
use crate::input::{Input, Passes};
use crate::seal::Seal;

/// Reads a file with several types of record, and gives a [`Row`] for each item.
///
/// ```no_run
/// # use chunkwise_core::Type;
/// # use chunkwise_files::{ControlTotal, Field, Framing, RecordReader, RecordType, Role};
/// # use chunkwise_row::Aggregate;
/// let number = |name, width| Field::new(name, width).start(2).of_type(Type::Integer);
/// let sum = ControlTotal::of_rows(Aggregate::parse("sum(amount)")?);
/// let reader = RecordReader::fixed_width("payments.txt", Framing::default().record_length(80))
///     .record(RecordType::new("batch", Role::Header).prefix(["H"]).fields([number("bank", 4)]))
///     .record(RecordType::new("payment", Role::Item).prefix(["D"]).fields([number("amount", 9)]))
///     .record(RecordType::new("end", Role::Trailer).prefix(["T"]).fields([number("sum", 12)]).total("sum", sum));
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
///
/// Types are declared in the order in which they stand in the file. A row has the fields of all headers,
/// items and parts, with NULL for those that its item lacks.
///
/// # The check
///
/// Unless its records are just free-standing items, the whole file is checked when the reader opens. A record
/// that is broken, unknown or out of place, a wrong total, or a bad field in a header, a trailer or a total is
/// a `config.bad-file` error. Bytes that change after the check are never read.
/// It keeps a hash of each MiB for that. A restart checks the unfinished files again.
///
/// # Rejects
///
/// Any other bad field is a `data` error for its whole item. The text of a reject is the item's records behind
/// those of its headers, so a replay needs no trailers and checks no totals.
/// A mask hides the whole of a record that is unknown, or broken and without a masked field.
#[must_use]
pub struct RecordReader<L> {
    input: Input,
    format: Box<dyn Format<L>>,
    types: Vec<RecordType<L>>,
    type_column: Option<String>,
    is_replay: bool,
    pass: Option<Pass>,
    seal: Option<Seal>,
}

chunkwise_core::opaque_debug!(RecordReader<L>);

/// Where a [`RecordReader`] stands: behind so many records, with a hash of them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RecordPosition {
    #[serde(flatten)]
    consumed: Consumed,
    /// The proof of this process's check, which spares another.
    #[serde(skip)]
    seal: Option<Seal>,
}

impl<L> RecordReader<L> {
    pub(crate) fn new(input: Input, format: impl Format<L> + 'static) -> Self {
        let (types, type_column, is_replay, pass, seal) = Default::default();
        Self { input, format: Box::new(format), types, type_column, is_replay, pass, seal }
    }

    /// Declares the next type of record.
    pub fn record(mut self, record: RecordType<L>) -> Self {
        self.types.push(record);
        self
    }

    /// Adds a first column, with the name of each item's type.
    pub fn type_column(self, name: impl Into<String>) -> Self {
        Self { type_column: Some(name.into()), ..self }
    }

    /// The columns that its rows will have, if all is well declared. This does not touch the file.
    pub fn columns(&self, variables: &dyn Variables) -> Result<Schema> {
        self.plan(variables).map(|plan| plan.schema)
    }

    fn plan(&self, variables: &dyn Variables) -> Result<Plan> {
        Plan::new(&*self.format, &self.types, self.type_column.as_deref(), variables)
    }
}

fn not_open() -> Error {
    Error::internal("a reader of records was used before it was opened")
}

impl<L: Send + 'static> Reader for RecordReader<L> {
    type Item = Row;
    type Position = RecordPosition;

    const VERIFIES_INPUT: bool = true;

    fn open(&mut self, from: Option<RecordPosition>, cx: &mut ChunkContext<'_>) -> Result<()> {
        let (plan, name) = (Arc::new(self.plan(&**cx)?), self.input.name());
        let is_first_pass = from.is_none() && !self.is_replay;
        let RecordPosition { consumed, seal } = from.unwrap_or_default();
        let is_due = plan.needs_check() && seal.is_none() && !consumed.is_all;
        self.seal = if is_due { Some(Seal::default()) } else { seal };
        let input = self.input.clone().sealed(self.seal.clone());
        let passes = if is_first_pass && !is_due { Passes::One } else { Passes::Several };
        let source = || plan.codec.source(&input, passes, self.is_replay);
        let mut pass = Pass::new(&plan, source()?, name.clone(), self.is_replay);
        // If the committed part has changed, that is the cause of whatever the check would find.
        pass.resume(consumed)?;
        if is_due {
            check(&plan, &mut *source()?, &name, self.is_replay)?;
        }
        self.pass = Some(pass);
        Ok(())
    }

    fn read(&mut self, _: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        self.pass.as_mut().ok_or_else(not_open)?.next()
    }

    fn position(&self) -> RecordPosition {
        let consumed = self.pass.as_ref().map(|pass| pass.consumed).unwrap_or_default();
        RecordPosition { consumed, seal: self.seal.clone().filter(|_| !consumed.is_all) }
    }

    fn has_effects(&self) -> bool {
        false
    }

    fn schema(&self) -> Option<Schema> {
        self.pass.as_ref().map(|pass| pass.plan.schema.clone())
    }

    fn origin(&self) -> Option<Origin<'_>> {
        self.pass.as_ref()?.origin()
    }

    fn remains(&mut self) -> Option<Row> {
        self.pass.as_mut()?.remains.take()
    }

    fn progress(&self) -> Option<Progress> {
        self.pass.as_ref()?.source.progress()
    }

    fn masker(&self, columns: &[String]) -> Result<Box<dyn Masker>> {
        let plan = &self.pass.as_ref().ok_or_else(not_open)?.plan;
        Ok(Box::new(RecordMasker::new(plan, columns)?))
    }

    fn redirect(&mut self, file: &Path) -> Result<()> {
        (self.input, self.is_replay, self.pass) = (file.into(), true, None);
        Ok(())
    }
}

impl<L: Send + 'static> crate::Divisible for RecordReader<L> {
    fn obstacle(&self) -> Option<&'static str> {
        Some("its types of record are checked over the whole file")
    }
}
