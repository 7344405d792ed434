use crate::{ChunkContext, Counters, Error, ExitStatus, Reject, Result, Scope, StepExecution};

/// Is called around a step, its chunks or tasklet calls, its skips and its retries.
///
/// A call that gets a [`ChunkContext`] runs in a transaction that carries a checkpoint. If that rolls
/// back the call is made again, so what it does through the context happens exactly once.
#[expect(unused_variables, reason = "the defaults name their arguments for the documentation")]
pub trait StepListener: Send + 'static {
    /// Each step execution calls this before its components open. To act only once however often
    /// the step is resumed, ask [`Scope::is_first_start`].
    fn before_step(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        Ok(())
    }

    /// The step has completed and published its files, or has stopped or failed. An exit status that
    /// this returns replaces the step's, and its batch status stays.
    fn after_step(
        &mut self,
        step: &StepExecution,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        Ok(None)
    }

    /// Whether it uses a chunk or commit call. While any listener says so, nothing is read ahead.
    fn watches_chunks(&self) -> bool {
        true
    }

    /// A chunk or a tasklet call begins. The last chunk may turn out to be empty.
    fn before_chunk(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        Ok(())
    }

    /// A record of the chunk is skipped. Called just before the commit: for the process skips, then
    /// the write skips, then the read skips.
    fn on_skip(&mut self, reject: &Reject, cx: &mut ChunkContext<'_>) -> Result<()> {
        Ok(())
    }

    /// The chunk, with these counters of its own, is about to commit.
    fn before_commit(&mut self, chunk: &Counters, cx: &mut ChunkContext<'_>) -> Result<()> {
        Ok(())
    }

    /// The chunk is committed.
    fn after_chunk(&mut self, step: &StepExecution, scope: &Scope) -> Result<()> {
        Ok(())
    }

    /// The chunk is rolled back.
    fn on_chunk_error(&mut self, error: &Error, scope: &Scope) -> Result<()> {
        Ok(())
    }

    /// Attempt number `attempt` has failed, and there will be another after the back-off.
    fn on_retry_error(&mut self, error: &Error, attempt: u32, scope: &Scope) -> Result<()> {
        Ok(())
    }

    /// Attempt number `attempt`, which is at least 2, begins.
    fn before_retry(&mut self, attempt: u32, scope: &Scope) -> Result<()> {
        Ok(())
    }

    /// A chunk that was retried is committed, or is given up with `error`.
    fn after_retry(&mut self, error: Option<&Error>, scope: &Scope) -> Result<()> {
        Ok(())
    }
}
