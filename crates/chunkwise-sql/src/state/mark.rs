//! High-water marks: each instance takes the rows that have come since the last one.

use std::sync::Arc;
use std::time::Duration;

use chunkwise_core::listener::StepListener;
use chunkwise_core::partition::Partition;
use chunkwise_core::{
    BatchStatus, ChunkContext, Counters, Decimal, Error, ExitStatus, Result, Scope, StepExecution,
    Value,
};

use super::State;
use crate::QueryReader;

/// Keys of the step context: the stored mark at the first start, and the limits that follow from it.
const FOUND: &str = "mark.found";
const ABOVE: &str = "mark.above";
const UP_TO: &str = "mark.up_to";
/// What this instance is called as the holder of the mark.
const HOLDER: &str = "mark.holder";

/// How far behind its mark a step begins, to catch rows that were committed late.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overlap {
    /// For a column of numbers.
    Count(u32),
    /// For a column of dates or timestamps.
    Time(Duration),
}

/// Limits a query to the rows whose `column` is above the mark, and moves the mark once the step has
/// completed. Add it to the step as a listener, and read with its [`reader`](Mark::reader).
///
/// The upper limit is the column's highest value at the step's first start, and holds for its restarts.
/// The mark never moves back, and stays if there are no rows. From its first committed row until it
/// completes, an instance holds the mark, and others fail, since they would take those rows again.
///
/// Add it to a [partitioned](chunkwise_core::Step::partitioned) step's manager. That fixes the limits for
/// all partitions, and holds the mark before the first of them starts.
#[derive(Clone)]
#[must_use]
pub struct Mark {
    state: State,
    query: QueryReader,
    column: String,
    overlap: Option<Overlap>,
    initial: Value,
    partitions: Option<Arc<Planner>>,
}

chunkwise_core::opaque_debug!(Mark);

type Planner = dyn Fn(&Scope) -> Result<Vec<Partition>> + Send + Sync;

impl Mark {
    /// A mark on `column` of the rows of `query`, which is kept in `state`.
    pub fn new(state: State, query: QueryReader, column: impl Into<String>) -> Self {
        Self {
            state,
            query,
            column: column.into(),
            overlap: None,
            initial: Value::Null,
            partitions: None,
        }
    }

    /// Reads the rows within `overlap` of the mark again.
    pub fn overlap(self, overlap: Overlap) -> Self {
        Self { overlap: Some(overlap), ..self }
    }

    /// Stands for the mark until there is one. Otherwise the first instance takes every row.
    pub fn initial(self, initial: impl Into<Value>) -> Self {
        Self { initial: initial.into(), ..self }
    }

    /// For a query that binds values of the step's partitions: the upper limit is the highest value that
    /// it gives for any of these.
    pub fn across(
        self,
        partitions: impl Fn(&Scope) -> Result<Vec<Partition>> + Send + Sync + 'static,
    ) -> Self {
        Self { partitions: Some(Arc::new(partitions)), ..self }
    }

    /// The query, within the limits.
    pub fn reader(&self) -> QueryReader {
        self.query.clone().within(&self.column, ABOVE, UP_TO)
    }

    fn highest(&self, scope: &Scope) -> Result<Value> {
        let Some(plan) = self.partitions.as_ref().filter(|_| !self.query.is_bound_in(scope)) else {
            return self.query.highest(&self.column, scope);
        };
        plan(scope)?.iter().enumerate().try_fold(Value::Null, |highest, (number, partition)| {
            let mut own = scope.clone();
            partition.begin(number, ChunkContext::detached(&mut own).step_context_mut());
            Ok(std::cmp::max_by(highest, self.query.highest(&self.column, &own)?, Value::order))
        })
    }

    fn fix_limits(&self, cx: &mut ChunkContext<'_>) -> Result<()> {
        let (found, highest) = (self.state.lock(cx)?, self.highest(cx)?);
        if let Some(ty) = highest.ty() {
            let mark = if found.is_null() { &self.initial } else { &found }.convert(ty);
            let above = mark.and_then(|mark| {
                self.overlap.map_or(Ok(mark.clone()), |overlap| overlap.before(&mark))
            });
            cx.step_context_mut().put(ABOVE, above.map_err(|error| self.state.about(error))?);
        }
        cx.step_context_mut().put(UP_TO, highest);
        cx.step_context_mut().put(FOUND, found);
        let holder = format!("execution {} of job `{}`", cx.execution_id(), cx.job_name());
        cx.step_context_mut().put(HOLDER, holder);
        Ok(())
    }

    /// Fails if another instance holds the mark. Otherwise it holds it itself, if it `has_rows`.
    fn hold(&self, has_rows: bool, cx: &mut ChunkContext<'_>) -> Result<()> {
        let (holder, own) =
            (self.state.holder(), cx.step_context().value(HOLDER).cloned().unwrap_or_default());
        match holder.lock(cx)? {
        Value::Null if has_rows => holder.store(&own, cx),
        other if other.is_null() || other == own => Ok(()),
        other => Err(Error::config(format!("the instance of {other} has taken rows behind {}, and is not finished", self.state))
            .with_hint("finish that one first; or abandon it, and say how far it got with `chunkwise state --set`")),
    }
    }

    /// Another instance that has moved the mark has taken these rows too.
    fn require_unmoved(&self, cx: &mut ChunkContext<'_>) -> Result<Value> {
        let stored = self.state.lock(cx)?;
        if stored.to_string()
            == cx.step_context().value(FOUND).map(Value::to_string).unwrap_or_default()
        {
            return Ok(stored);
        }
        Err(Error::config(format!(
            "{} has moved since this instance began, and another has taken its rows",
            self.state
        ))
        .with_hint("abandon this instance, or set the mark back with `chunkwise state`"))
    }
}

impl StepListener for Mark {
    fn watches_chunks(&self) -> bool {
        false
    }

    fn before_step(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        if cx.is_replay() {
            return Ok(());
        }
        if cx.partition().is_some() {
            // The first partition to complete would move it past the rows of the others.
            let error = Error::config(format!("{} belongs to the step as a whole", self.state));
            let is_managed = cx.step_context().value(HOLDER).is_some();
            return if is_managed {
                Ok(())
            } else {
                Err(error.with_hint("add it after `partitioned`"))
            };
        }
        if cx.is_first_start() {
            self.fix_limits(cx)?;
        }
        self.before_commit(&Counters::default(), cx)
    }

    fn before_commit(&mut self, chunk: &Counters, cx: &mut ChunkContext<'_>) -> Result<()> {
        if cx.is_replay() || cx.partition().is_some() {
            return Ok(());
        }
        self.require_unmoved(cx)?;
        let (above, up_to) = (cx.step_context().value(ABOVE), cx.step_context().value(UP_TO));
        // A manager does not hear of its partitions' commits.
        let expects_rows = cx.is_manager() && up_to.is_some() && up_to != above;
        self.hold(expects_rows || chunk.read + chunk.read_skips > 0, cx)
    }

    /// This comes behind the publishing of the step's files.
    fn after_step(
        &mut self,
        step: &StepExecution,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        let highest = cx
            .step_context()
            .value(UP_TO)
            .filter(|_| step.status == BatchStatus::Completed && cx.partition().is_none())
            .cloned();
        let Some((ty, highest)) = highest.and_then(|highest| Some((highest.ty()?, highest))) else {
            return Ok(None);
        };
        let stored = self.require_unmoved(cx)?;
        self.state.holder().store(&Value::Null, cx)?;
        if highest
            .order(&if stored.is_null() { &self.initial } else { &stored }.convert(ty)?)
            .is_gt()
        {
            self.state.store(&highest, cx)?;
        }
        Ok(None)
    }
}

impl Overlap {
    fn before(self, mark: &Value) -> Result<Value> {
        let too_long = |_| Error::config("its overlap reaches too far back");
        Ok(match (self, mark) {
            (_, Value::Null) => Value::Null,
            (Self::Count(count), Value::Integer(mark)) => mark.saturating_sub(count.into()).into(),
            (Self::Count(count), Value::Decimal(mark)) => {
                mark.checked_sub(&Decimal::from(i64::from(count)))?.into()
            }
            (Self::Time(time), Value::Timestamp(mark)) => {
                mark.checked_sub(time).map_err(too_long)?.into()
            }
            (Self::Time(time), Value::Timestamptz(mark)) => {
                mark.checked_sub(time).map_err(too_long)?.into()
            }
            (Self::Time(time), Value::Date(mark)) => {
                mark.at(0, 0, 0, 0).checked_sub(time).map_err(too_long)?.date().into()
            }
            _ => {
                let ty = mark.ty().map_or("", |ty| ty.name());
                return Err(Error::config(format!("its overlap does not suit a column of type {ty}"))
                    .with_hint("give a number for numbers and a duration for times; `types` gives a column its type"));
            }
        })
    }
}
