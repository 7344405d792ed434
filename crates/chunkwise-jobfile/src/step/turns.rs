//! Writers that change one table take turns, so that it meets the records in their order.

use std::sync::Arc;

use chunkwise_core::listener::StepListener;
use chunkwise_core::protocol::{Decider, Participant};
use chunkwise_core::{ChunkContext, Result, Schema, Writer};
use chunkwise_row::Row;

use super::share::Shaped;

/// Hands a chunk on in runs of records that just one of the `rivals` takes.
pub(super) struct InTurns<T> {
    pub writer: Box<dyn Writer<T>>,
    pub rivals: Vec<Shaped>,
}

impl<T: AsRef<Row>> InTurns<T> {
    /// `None` if several take `item`, or if a `when` fails, which its writer then reports.
    fn only_taker(&self, item: &T) -> Option<usize> {
        let mut takers = self
            .rivals
            .iter()
            .enumerate()
            .filter(|(_, rival)| rival.takes(item.as_ref()) != Ok(false));
        let first = takers.next().map_or(self.rivals.len(), |(index, _)| index);
        takers.next().is_none().then_some(first)
    }
}

#[warn(clippy::missing_trait_methods, reason = "a default would hide what the writer can do")]
impl<T: AsRef<Row> + 'static> Writer<T> for InTurns<T> {
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.rivals
            .iter_mut()
            .try_for_each(|rival| rival.prepare(schema.cloned(), cx).map(drop))?;
        self.writer.open(schema, cx)
    }

    fn write(&mut self, items: &[T], cx: &mut ChunkContext<'_>) -> Result<()> {
        let takers: Vec<_> = items.iter().map(|item| self.only_taker(item)).collect();
        let mut start = 0;
        for run in takers.chunk_by(|one, next| one.is_some() && one == next) {
            self.writer.write(&items[start..start + run.len()], cx).map_err(|error| match error
                .item()
            {
                Some(index) => error.for_item(start + index),
                None => error,
            })?;
            start += run.len();
        }
        Ok(())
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
