use crate::listener::StepListener;
use crate::{ChunkContext, Result, Schema, Scope};

/// Turns an item into another, inside the chunk's transaction. It borrows its item, so that it can
/// run again after a rollback.
pub trait Processor<I>: Send + 'static {
    /// What it makes.
    type Output: Send + 'static;

    /// Prepares for items with the columns `input`, and says which columns its output has.
    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        let _ = (input, cx);
        Ok(None)
    }

    /// The output for `item`, or `None` to filter it.
    fn process(&mut self, item: &I, cx: &mut ChunkContext<'_>) -> Result<Option<Self::Output>>;

    /// Whether it looks at what the step writes. Each item is then written before the next is
    /// processed, so that the size of a chunk changes no result. That is much slower.
    fn sees_writes(&self) -> bool {
        false
    }

    /// Whether one copy of it must see every item, in order, however many
    /// [threads](crate::ChunkBuilder::threads) the step has. It is asked once it is open.
    ///
    /// One that sees writes or is a listener need not say so. One that uses the transaction or changes
    /// a context is found out when it first does, and is then called again for the items under way.
    fn needs_order(&self) -> bool {
        false
    }

    /// Itself, if it is also a listener. It is then called without being added to the step.
    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        None
    }
}

/// A processor that has no effects. It takes its item by value, runs once for it, is never retried,
/// and may run ahead of the commit.
pub trait Transform<I>: Send + 'static {
    /// What it makes.
    type Output: Send + 'static;

    /// Prepares for items with the columns `input`, and says which columns its output has.
    fn open(&mut self, input: Option<Schema>, scope: &Scope) -> Result<Option<Schema>> {
        let _ = (input, scope);
        Ok(None)
    }

    /// The output for `item`, or `None` to filter it.
    fn apply(&mut self, item: I) -> Result<Option<Self::Output>>;

    /// Roughly how much memory `output` may have gained, which counts towards its chunk's limit.
    fn added_bytes(&self, output: &Self::Output) -> usize {
        let _ = output;
        0
    }
}
