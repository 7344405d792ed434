//! Running totals of what a writer has written.

use std::sync::Arc;

use chunkwise_core::listener::StepListener;
use chunkwise_core::protocol::{Decider, Participant};
use chunkwise_core::{ChunkContext, Error, Result, Schema, Writer};

use super::Aggregate;
use super::aggregate::Fold;
use crate::Row;

/// A writer that also keeps aggregates of its rows in the step context. They commit and roll back with
/// those rows, so they hold over all attempts and leave out what is skipped. A sum starts at 0.
#[derive(Clone, Debug)]
#[must_use]
pub struct Totals<W> {
    writer: W,
    aggregates: Vec<(String, Aggregate)>,
    folds: Arc<[Fold]>,
}

impl<W> Totals<W> {
    /// `writer`, with no total yet.
    pub fn of(writer: W) -> Self {
        Self { writer, aggregates: Vec::new(), folds: Arc::default() }
    }

    /// Keeps `aggregate` under `key`.
    pub fn with(mut self, key: impl Into<String>, aggregate: Aggregate) -> Self {
        self.aggregates.push((key.into(), aggregate));
        self
    }
}

#[warn(clippy::missing_trait_methods, reason = "a default would hide what the writer can do")]
impl<T: AsRef<Row>, W: Writer<T>> Writer<T> for Totals<W> {
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        let columns =
            schema.ok_or_else(|| Error::config("totals need rows that name their columns"))?;
        self.folds = self
            .aggregates
            .iter()
            .map(|(_, each)| each.compile(columns, &**cx))
            .collect::<Result<_>>()?;
        for ((key, _), fold) in self.aggregates.iter().zip(&*self.folds) {
            if cx.step_context().value(key).is_none() {
                cx.step_context_mut().put(key, fold.zero());
            }
        }
        self.writer.open(schema, cx)
    }

    fn write(&mut self, items: &[T], cx: &mut ChunkContext<'_>) -> Result<()> {
        for ((key, _), fold) in self.aggregates.iter().zip(&*self.folds) {
            let mut total = cx.step_context().value(key).cloned().unwrap_or_default();
            for (index, item) in items.iter().enumerate() {
                let about =
                    |error: Error| error.about(format_args!("total `{key}`")).for_item(index);
                let value = fold.argument.eval(&item.as_ref().0).map_err(about)?;
                // No record is to blame for an overflow, so none may be skipped for it.
                let blameless = |error: Error| {
                    error.hint().into_iter().fold(Error::config(error.message()), Error::with_hint)
                };
                fold.add_value(&mut total, value).map_err(|error| about(blameless(error)))?;
            }
            cx.step_context_mut().put(key, total);
        }
        self.writer.write(items, cx)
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
