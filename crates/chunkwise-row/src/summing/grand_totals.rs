//! The totals of all of a step's partitions.

use chunkwise_core::partition::Gather;
use chunkwise_core::{ChunkContext, Error, Result, StepExecution, Value};

use super::Aggregate;

/// Puts into a manager's context what the [`Totals`](super::Totals) of its partitions come to together.
/// `first` and `last` go by the order of the plan.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct GrandTotals(Vec<(String, Aggregate)>);

impl GrandTotals {
    /// No total yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gathers the `aggregate` that each partition keeps under `key`.
    pub fn with(mut self, key: impl Into<String>, aggregate: Aggregate) -> Self {
        self.0.push((key.into(), aggregate));
        self
    }
}

impl Gather for GrandTotals {
    /// A partition that has yet to start would inherit the interim totals, and count on from them.
    fn open(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.0.iter().for_each(|(key, _)| cx.step_context_mut().put(key, Value::Null));
        Ok(())
    }

    fn gather(&mut self, partitions: &[StepExecution], cx: &mut ChunkContext<'_>) -> Result<()> {
        for (key, aggregate) in &self.0 {
            let parts = partitions.iter().filter_map(|one| one.context.value(key).cloned());
            let total = aggregate.of_parts(parts).map_err(|error| {
                let blameless = Error::config(format!("total `{key}`: {}", error.message()));
                error.hint().into_iter().fold(blameless, Error::with_hint)
            })?;
            cx.step_context_mut().put(key, total);
        }
        Ok(())
    }

    fn interim(&mut self, partitions: &[StepExecution], cx: &mut ChunkContext<'_>) -> Result<()> {
        self.gather(partitions, cx)
    }
}
