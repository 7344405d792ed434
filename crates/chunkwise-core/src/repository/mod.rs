//! Where executions are recorded, for those who write a repository or read one.

mod memory;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

pub use self::memory::MemoryRepository;
use crate::protocol::{Decider, Session, StepKey};
use crate::spring::{self, Installation};
use crate::{
    BatchStatus, Error, ExecutionContext, JobExecution, JobInstance, JobParameters, Reject,
    RejectGroup, Result, StepExecution, class,
};

/// Records instances and executions, and lets one process at a time run an instance.
///
/// An execution whose end is recorded is final: saving it again fails with
/// [`class::FENCED`], which is how a run learns that it was taken over.
pub trait Repository: Send + Sync + 'static {
    /// A random id that this repository got when it was created. Checkpoints carry it.
    fn id(&self) -> &str;

    /// The Spring Batch whose tables these are, if it created them.
    #[doc(hidden)]
    fn spring(&self) -> Option<&Installation> {
        None
    }

    /// The key of a new instance with these parameters.
    fn job_key(&self, parameters: &JobParameters) -> String {
        self.spring().map_or_else(|| spring::job_key(parameters), |it| it.job_key(parameters))
    }

    /// The repository as the decider of steps that write no database.
    fn decider(&self) -> Arc<dyn Decider>;

    /// Takes the right to run the instance with this job name and key, which need not exist yet.
    /// An owner that is dead, or silent for too long, loses it.
    fn lease(&self, job: &str, key: &str) -> Result<Leasing>;

    /// For each of these keys of `job`, whether a live process has its lease. A repository that cannot
    /// serve several machines fails, also for no key.
    fn are_leased(&self, job: &str, keys: &[String]) -> Result<Vec<bool>>;

    /// The instance with this job name and key.
    fn instance(&self, job: &str, key: &str) -> Result<Option<JobInstance>>;

    /// Each set of identifying parameter names that some instance of `job` has.
    fn identities(&self, job: &str) -> Result<Vec<Vec<String>>>;

    /// The names of the jobs that have an instance, in order.
    fn job_names(&self) -> Result<Vec<String>>;

    /// At most `limit` instances of `job` whose ids are below `before`, newest first.
    fn instances(&self, job: &str, before: Option<i64>, limit: usize) -> Result<Vec<JobInstance>>;

    /// The id of the newest instance of `job` whose first execution named this
    /// [series](crate::JobDetails::series). One of Spring Batch's is in it if that is the
    /// [key](spring::job_key) of its parameters without the `counted` one.
    fn newest_in_series(&self, job: &str, series: &str, counted: &str) -> Result<Option<i64>>;

    /// The executions that `query` selects, with their steps, newest first.
    fn executions(&self, query: &Query) -> Result<Vec<JobExecution>>;

    /// Stores a new execution, and its instance if that is new, and gives them their ids.
    fn create_execution(&self, execution: &mut JobExecution) -> Result<()>;

    /// Saves a running execution's status, times, context and details, but not its steps. One that is
    /// STOPPING stays so until it ends.
    fn save_execution(&self, execution: &JobExecution) -> Result<()>;

    /// Overwrites what [`save_execution`](Repository::save_execution) saves, also after the end.
    fn correct_execution(&self, execution: &JobExecution) -> Result<()>;

    /// The status of the execution with this id. A run asks often, so it must be cheap.
    fn status(&self, id: i64) -> Result<Option<BatchStatus>>;

    /// Makes the execution with this id STOPPING. False if there is no such running one.
    fn request_stop(&self, id: i64, now: Timestamp) -> Result<bool>;

    /// Drops these executions and their steps, in one transaction. Their ids are not used again.
    fn delete_executions(&self, ids: &[i64]) -> Result<()>;

    /// Stores a new step execution of a running job execution, and gives it its id.
    fn create_step(&self, step: &mut StepExecution) -> Result<()>;

    /// Saves a running step execution and, in the same transaction, the job context if one is given.
    fn save_step(
        &self,
        step: &StepExecution,
        job_context: Option<&ExecutionContext>,
        durability: Durability,
    ) -> Result<()>;

    /// Overwrites a step execution that may have ended, when its checkpoint knows better.
    fn correct_step(&self, step: &StepExecution) -> Result<()>;

    /// Whether `session` reaches this repository's own row for `step`, and may change it.
    fn lives_in(&self, session: &mut dyn Session, step: &StepExecution) -> Result<bool>;

    /// Saves a running step execution as part of the open transaction of a session that the
    /// repository [lives in](Repository::lives_in).
    fn save_step_in(&self, session: &mut dyn Session, step: &StepExecution) -> Result<()>;

    /// At most `limit` of a step's rejects whose numbers are above `after`, in order.
    fn rejects(&self, key: &StepKey, after: u64, limit: usize) -> Result<Vec<Reject>>;

    /// As [`rejects`](Repository::rejects), of the open ones with this [cause](Reject::cause), or any.
    fn open_rejects(
        &self,
        key: &StepKey,
        cause: Option<&str>,
        after: u64,
        limit: usize,
    ) -> Result<Vec<Reject>>;

    /// At most `limit` groups of a step's open rejects, in the order of their causes. Counting a group
    /// ends at `enough`, so that the time does not grow with the rejects.
    fn reject_groups(&self, key: &StepKey, limit: usize, enough: u64) -> Result<Vec<RejectGroup>>;

    /// The highest number among a step's rejects, or 0.
    fn last_reject(&self, key: &StepKey) -> Result<u64>;

    /// Stores copies of rejects. One that is already there gives way only to a later round.
    fn save_rejects(&self, key: &StepKey, rejects: &[Reject]) -> Result<()>;

    /// Drops the copies of a step's rejects whose numbers are above `after`.
    fn forget_rejects(&self, key: &StepKey, after: u64) -> Result<()>;

    /// The names and texts of the notes on `topic`, in which a server keeps what it has promised.
    fn notes(&self, topic: &str) -> Result<BTreeMap<String, String>>;

    /// Stores a note durably, or with `None` drops it. A topic and a name have at most 100 characters.
    fn set_note(&self, topic: &str, name: &str, text: Option<&str>) -> Result<()>;

    /// The newest execution of the instance with this id.
    fn last_execution(&self, instance: i64) -> Result<Option<JobExecution>> {
        let query = Query { instance: Some(instance), limit: Some(1), ..Query::default() };
        Ok(self.executions(&query)?.pop())
    }

    /// The execution with this id.
    fn execution(&self, id: i64) -> Result<Option<JobExecution>> {
        Ok(self.executions(&Query { id: Some(id), ..Query::default() })?.pop())
    }
}

/// Selects job executions. The default selects all of them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Query {
    /// Only the one with this id.
    pub id: Option<i64>,
    /// Only those of the job with this name.
    pub job: Option<String>,
    /// Only those of the instance with this id.
    pub instance: Option<i64>,
    /// Only those of the instances with these ids.
    pub instances: Option<Vec<i64>>,
    /// Only those with this status.
    pub status: Option<BatchStatus>,
    /// Only those with this exit code.
    pub exit_code: Option<String>,
    /// Only those that have each of these parameters, with a value that is
    /// [stored](crate::spring::stored_text) as this text.
    pub parameters: Vec<(String, String)>,
    /// Only those that were recorded at this instant or later.
    pub since: Option<Timestamp>,
    /// Only those that were recorded before this instant.
    pub until: Option<Timestamp>,
    /// Only those with a lower id: the last id of one page gives the next.
    pub before: Option<i64>,
    /// At most so many.
    pub limit: Option<usize>,
    /// Of their steps, only those with this name are loaded.
    pub step: Option<String>,
}

/// Whether a save must survive a power cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// It must.
    Durable,
    /// It need not, because a checkpoint holds the same facts.
    Lazy,
}

/// The answer to a request for a lease.
pub enum Leasing {
    /// The instance is the caller's until this is dropped.
    Granted(Box<dyn Lease>),
    /// A live process has it. The text says which.
    Held(String),
}

crate::opaque_debug!(Leasing);

/// The right to run one instance. It only decides who may try: safety comes from the checkpoint.
pub trait Lease: Send + Sync {
    /// Fails if the lease is known to be lost. It is called for each chunk, so it must be cheap.
    fn check(&self) -> Result<()>;

    /// Fails unless the lease was still held at some moment during the call.
    fn confirm(&self) -> Result<()>;
}

/// The error of a run whose execution, lease or checkpoint another process has taken.
pub fn taken_over() -> Error {
    Error::new(class::FENCED, "another process has taken this run over").with_hint(
        "this process changed nothing after that; `chunkwise history` shows the other run",
    )
}
