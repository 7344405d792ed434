use crate::{ChunkContext, ExitStatus, JobExecution, Result};

/// Is called around each job execution, outside any transaction.
#[expect(unused_variables, reason = "the defaults name their arguments for the documentation")]
pub trait JobListener: Send + 'static {
    /// The execution is recorded. What this puts into the job context reaches the steps.
    fn before_job(&mut self, job: &JobExecution, cx: &mut ChunkContext<'_>) -> Result<()> {
        Ok(())
    }

    /// The execution has ended, and that is not recorded yet. An exit status that this returns
    /// replaces the job's.
    fn after_job(
        &mut self,
        job: &JobExecution,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        Ok(None)
    }
}
