use std::sync::Arc;

use crate::listener::StepListener;
use crate::protocol::{Decider, Participant};
use crate::{ChunkContext, Result, Schema};

/// Writes a chunk's items. It borrows them, so that it can run again after a rollback.
///
/// A write lands exactly once if it goes through the chunk's transaction or to one of the writer's
/// [`participants`](Writer::participants). Any other effect happens at least once.
pub trait Writer<T>: Send + 'static {
    /// Prepares for items with the columns `schema`. What it does in the transaction commits
    /// before the first chunk. One that has a sender is opened again while a lost server is waited for.
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        let _ = (schema, cx);
        Ok(())
    }

    /// Writes `items`. If one of them is at fault, [`Error::for_item`](crate::Error::for_item)
    /// says which.
    fn write(&mut self, items: &[T], cx: &mut ChunkContext<'_>) -> Result<()>;

    /// Writes what follows the last item, such as a trailer, in the step's last transaction. It is called
    /// again if that rolls back.
    fn finish(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        let _ = cx;
        Ok(())
    }

    /// The database that it writes, which then holds the step's checkpoint.
    fn decider(&self) -> Option<Arc<dyn Decider>> {
        None
    }

    /// The resources outside the transaction that must agree with it, always in the same order.
    /// They are also asked for without [`open`](Writer::open), when only publishing is left.
    fn participants(&mut self) -> Vec<Participant<'_>> {
        Vec::new()
    }

    /// Itself, if it is also a listener. It is then called without being added to the step.
    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        None
    }
}

impl<T: 'static> Writer<T> for Box<dyn Writer<T>> {
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        (**self).open(schema, cx)
    }

    fn write(&mut self, items: &[T], cx: &mut ChunkContext<'_>) -> Result<()> {
        (**self).write(items, cx)
    }

    fn finish(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        (**self).finish(cx)
    }

    fn decider(&self) -> Option<Arc<dyn Decider>> {
        (**self).decider()
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        (**self).participants()
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        (**self).listener()
    }
}
