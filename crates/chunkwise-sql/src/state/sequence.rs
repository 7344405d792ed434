//! Numbers with no gap and no repeat.

use chunkwise_core::listener::StepListener;
use chunkwise_core::{
    ChunkContext, Column, Counters, Error, Processor, Repeat, Result, Schema, Tasklet, Type,
};
use chunkwise_row::Row;

use super::State;

/// Numbers the rows that pass it, in a new column. As a tasklet it takes one number, and puts it into
/// the job context.
///
/// The last number commits with the rows, so a rollback, a skip or a kill leaves no gap. A row that is
/// filtered later does. Steps that share a sequence take turns, a chunk at a time.
#[derive(Clone, Debug)]
#[must_use]
pub struct Sequence {
    state: State,
    into: String,
    first: i64,
    /// Where the step context holds the last number until the commit. It goes back with any savepoint.
    pending: String,
}

impl Sequence {
    /// Takes its numbers from `state`, for the column or context key `into`.
    pub fn new(state: State, into: impl Into<String>) -> Self {
        let pending = format!("chunkwise.sequence.{}", state.name);
        Self { state, into: into.into(), first: 1, pending }
    }

    /// Gives out no number below this one, instead of 1.
    pub fn start(self, first: i64) -> Self {
        Self { first, ..self }
    }

    /// The columns of its rows, if those of `input` go in.
    pub fn columns(&self, input: &Schema) -> Result<Schema> {
        Schema::new(input.columns().iter().cloned().chain([Column::new(&self.into, Type::Integer)]))
    }

    fn next(&self, cx: &mut ChunkContext<'_>) -> Result<i64> {
        let last = match cx.step_context().get::<i64>(&self.pending)? {
            None => self.state.lock(cx)?.get()?,
            pending => pending,
        };
        let next = last.map_or(Some(self.first), |last| last.checked_add(1));
        let next = next
            .ok_or_else(|| Error::config(format!("{} has no number left", self.state)))?
            .max(self.first);
        cx.step_context_mut().put(&self.pending, next);
        Ok(next)
    }
}

impl Processor<Row> for Sequence {
    type Output = Row;

    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        // What is wrong with it must not befall a chunk.
        self.state.lock(cx)?;
        input.map(|input| self.columns(&input)).transpose()
    }

    fn process(&mut self, Row(values): &Row, cx: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        Ok(Some(values.iter().cloned().chain([self.next(cx)?.into()]).collect()))
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        Some(self)
    }
}

impl Tasklet for Sequence {
    fn call(&mut self, cx: &mut ChunkContext<'_>) -> Result<Repeat> {
        let number = self.next(cx)?;
        cx.job_context_mut().put(&self.into, number);
        Ok(Repeat::Finished)
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        Some(self)
    }
}

impl StepListener for Sequence {
    fn before_commit(&mut self, _: &Counters, cx: &mut ChunkContext<'_>) -> Result<()> {
        let pending =
            cx.step_context().value(&self.pending).filter(|_| self.state.rehearsed_on.is_none());
        let Some(last) = pending.cloned() else { return Ok(()) };
        cx.step_context_mut().put(&self.pending, None::<i64>);
        self.state.store(&last, cx)
    }
}
