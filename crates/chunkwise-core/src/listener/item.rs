use crate::{ChunkContext, Error, Reject, Result, Scope};

/// Is called around the reading and processing of each item `I`, and each writing of outputs `O`.
/// All of a chunk is read, then all of it is processed, and then it is written.
#[expect(unused_variables, reason = "the defaults name their arguments for the documentation")]
pub trait ItemListener<I, O>: Send + 'static {
    /// Whether it uses a read or process call. While any listener says so, nothing is read ahead.
    fn watches_input(&self) -> bool {
        true
    }

    /// Whether it uses [`before_process`](Self::before_process). The process calls keep their order
    /// under [threads](crate::ChunkBuilder::threads), so that one comes late. If the first processor
    /// takes its item by value, as a closure does, it would be too late, and the step uses one thread.
    fn needs_before_process(&self) -> bool {
        self.watches_input()
    }

    /// The reader is about to be asked, perhaps in vain.
    fn before_read(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        Ok(())
    }

    /// The reader has given `item`.
    fn after_read(&mut self, item: &I, cx: &mut ChunkContext<'_>) -> Result<()> {
        Ok(())
    }

    /// The reader has failed.
    fn on_read_error(&mut self, error: &Error, scope: &Scope) -> Result<()> {
        Ok(())
    }

    /// `item` is about to be processed. The process calls get no transaction, because a rollback
    /// repeats them only for items that are processed again, and still have their type.
    fn before_process(&mut self, item: &I, scope: &Scope) -> Result<()> {
        Ok(())
    }

    /// The item has become `output`, or was filtered.
    fn after_process(&mut self, output: Option<&O>, scope: &Scope) -> Result<()> {
        Ok(())
    }

    /// Processing the item has failed.
    fn on_process_error(&mut self, error: &Error, scope: &Scope) -> Result<()> {
        Ok(())
    }

    /// `items` are about to be written: the chunk's, or a part of them while a refused one is sought.
    fn before_write(&mut self, items: &[O], cx: &mut ChunkContext<'_>) -> Result<()> {
        Ok(())
    }

    /// `items` are written, and not committed yet.
    fn after_write(&mut self, items: &[O], cx: &mut ChunkContext<'_>) -> Result<()> {
        Ok(())
    }

    /// Writing `items` has failed.
    fn on_write_error(&mut self, items: &[O], error: &Error, scope: &Scope) -> Result<()> {
        Ok(())
    }

    /// As [`StepListener::on_skip`](super::StepListener::on_skip), with the item.
    fn on_skipped_item(
        &mut self,
        item: Skipped<'_, I, O>,
        reject: &Reject,
        cx: &mut ChunkContext<'_>,
    ) -> Result<()> {
        Ok(())
    }
}

/// What there is of a skipped item.
#[derive(Debug)]
pub enum Skipped<'a, I, O> {
    /// It could not be read.
    InRead,
    /// It could not be processed. It is gone if a closure took it by value.
    InProcess(Option<&'a I>),
    /// It could not be written.
    InWrite(&'a O),
}
