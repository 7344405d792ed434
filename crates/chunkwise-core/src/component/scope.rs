use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::usage::Usage;
use crate::launch::StopSignal;
use crate::partition::Assignment;
use crate::protocol::{LazyTransaction, Transaction};
use crate::{Error, ExecutionContext, FromValue, JobParameters, Result, Value};

/// What a step execution knows: the job's parameters and both contexts. Components are built from it.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    parameters: Arc<JobParameters>,
    pub(crate) job: Arc<str>,
    pub(crate) step: Arc<str>,
    pub(crate) execution: i64,
    pub(crate) is_replay: bool,
    pub(crate) is_first_start: bool,
    pub(crate) handover: Option<Arc<ExecutionContext>>,
    pub(crate) handover_has_work: bool,
    pub(crate) is_handover_accepted: bool,
    pub(crate) spring_names: Vec<String>,
    pub(crate) is_manager: bool,
    pub(crate) keeps_records: bool,
    pub(crate) threads: usize,
    pub(crate) usage: Usage,
    pub(crate) partition: Option<Arc<Assignment>>,
    pub(crate) stop: StopSignal,
    pub(crate) job_scoped: super::JobSlots,
    pub(crate) job_context: ExecutionContext,
    pub(crate) step_context: ExecutionContext,
}

impl Scope {
    /// A scope with these parameters and empty contexts.
    pub fn new(parameters: JobParameters) -> Self {
        Self { parameters: Arc::new(parameters), ..Self::default() }
    }

    /// The job's name.
    pub fn job_name(&self) -> &str {
        &self.job
    }

    /// The step's name, or nothing outside a step.
    pub fn step_name(&self) -> &str {
        &self.step
    }

    /// The id of the job execution.
    pub fn execution_id(&self) -> i64 {
        self.execution
    }

    /// In a [partition](crate::Step::partitioned): its number, from 0, and how many its plan has.
    pub fn partition(&self) -> Option<(usize, usize)> {
        self.partition.as_ref().map(|assignment| (assignment.index, assignment.count))
    }

    /// Whether the step leaves its work to [partitions](crate::Step::partitioned).
    pub fn is_manager(&self) -> bool {
        self.is_manager
    }

    /// The [part of the input](crate::partition::Partition::sharing) that this partition is to read.
    /// A reader that asks must read nothing else.
    pub fn share<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        self.partition.as_ref().map_or(Ok(None), |assignment| assignment.take_share())
    }

    /// Whether the step runs on rejects. A writer of files must then choose a name of its own.
    pub fn is_replay(&self) -> bool {
        self.is_replay
    }

    /// Whether the step starts from its beginning: no earlier execution has committed its opening.
    pub fn is_first_start(&self) -> bool {
        self.is_first_start
    }

    /// The context that Spring Batch saved for this step, if it left the step unfinished and no chunk
    /// has been committed here since. A reader that goes on from it must
    /// [say so](ChunkContext::accept_handover).
    pub fn handover(&self) -> Option<&ExecutionContext> {
        self.handover.as_deref()
    }

    /// Whether there is a [handover](Self::handover), and Spring Batch has committed anything in the step.
    pub fn handover_has_work(&self) -> bool {
        self.handover.is_some() && self.handover_has_work
    }

    /// Whether the step may store a record as a reject, or mask it. If not, a reader that would have to
    /// make up its [raw text](crate::Origin::raw) need not. It is known once components open.
    pub fn keeps_records(&self) -> bool {
        self.keeps_records
    }

    /// How many [threads](crate::ChunkBuilder::threads) the step has, among which the copies of a
    /// processor may want to share a budget. It is known once components open.
    pub fn threads(&self) -> usize {
        self.threads.max(1)
    }

    /// Whether the job is asked to stop. A tasklet that waits or works for long should then return
    /// [`Repeat::Continue`](crate::Repeat::Continue), and is called again by the restart.
    pub fn is_stopping(&self) -> bool {
        self.stop.is_raised()
    }

    /// The job's parameters, secrets included.
    pub fn parameters(&self) -> &JobParameters {
        &self.parameters
    }

    /// The parameter of that name, as a Rust type.
    pub fn param<T: FromValue>(&self, name: &str) -> Result<T> {
        self.parameters.get(name)
    }

    /// The parameter of that name, as a path.
    pub fn path(&self, name: &str) -> Result<PathBuf> {
        self.param(name)
    }

    /// The context that all steps share.
    pub fn job_context(&self) -> &ExecutionContext {
        self.usage.note_read();
        &self.job_context
    }

    /// This step's own context.
    pub fn step_context(&self) -> &ExecutionContext {
        self.usage.note_read();
        &self.step_context
    }

    /// The value of `params.NAME`, `job.NAME` or `step.NAME`, as job files write them.
    #[doc(hidden)]
    pub fn variable(&self, namespace: &str, name: &str) -> Option<&Value> {
        match namespace {
            "params" => self.parameters.value(name),
            "job" => self.job_context().value(name),
            "step" => self.step_context().value(name),
            _ => None,
        }
    }
}

/// A component's way to the open chunk: its transaction, and a [`Scope`] whose contexts commit and
/// roll back with it.
pub struct ChunkContext<'a> {
    scope: &'a mut Scope,
    transaction: Option<&'a mut LazyTransaction>,
    had_effects: bool,
}

crate::opaque_debug!(ChunkContext<'a>);

impl<'a> ChunkContext<'a> {
    pub(crate) fn new(scope: &'a mut Scope, transaction: &'a mut LazyTransaction) -> Self {
        Self { scope, transaction: Some(transaction), had_effects: false }
    }

    /// Whether anything was reached through it that a rollback would undo.
    pub(crate) fn has_had_effects(&self) -> bool {
        self.had_effects
    }

    /// Itself, for the processor that has so many links before it.
    pub(crate) fn for_link(&mut self, link: usize) -> &mut Self {
        self.scope.usage.link = link;
        self
    }

    /// A context with no transaction, as components get while they run ahead of the commit.
    pub fn detached(scope: &'a mut Scope) -> Self {
        Self { scope, transaction: None, had_effects: false }
    }

    /// Whether it has a transaction to give. On one of a step's [threads](crate::ChunkBuilder::threads)
    /// it has none, and a processor that asks for one all the same is run in order instead.
    pub fn has_transaction(&self) -> bool {
        self.transaction.is_some()
    }

    /// The transaction that will carry the chunk's checkpoint. It begins when it is first asked for.
    pub fn transaction(&mut self) -> Result<&mut dyn Transaction> {
        self.had_effects = true;
        self.transaction_to_read()
    }

    /// As [`transaction`](Self::transaction), for queries that change nothing, so that skipping the
    /// item undoes nothing. After one fails, call `transaction`, since a failure may need undoing.
    pub fn transaction_to_read(&mut self) -> Result<&mut dyn Transaction> {
        Ok(self.lazy_transaction()?.for_work()?)
    }

    /// The chunk's [branch](crate::Step::branch) on the resource of this name, or else the
    /// [`transaction`](Self::transaction) of its decider.
    pub fn transaction_on(&mut self, resource: &str) -> Result<&mut dyn Transaction> {
        self.had_effects = true;
        self.transaction_to_read_on(resource)
    }

    /// As [`transaction_on`](Self::transaction_on), for [queries](Self::transaction_to_read).
    pub fn transaction_to_read_on(&mut self, resource: &str) -> Result<&mut dyn Transaction> {
        self.lazy_transaction()?.for_work_on(resource)
    }

    fn lazy_transaction(&mut self) -> Result<&mut LazyTransaction> {
        self.transaction.as_deref_mut().ok_or_else(|| {
            self.scope.usage.note_change();
            Error::config("there is no transaction here")
                .with_hint("a reader that needs one must say that it `has_effects`")
        })
    }

    /// For a reader as it opens: it goes on behind what Spring Batch has [committed](Scope::handover).
    /// Without this, a step in which Spring Batch has committed records fails before it changes anything.
    pub fn accept_handover(&mut self) {
        self.scope.is_handover_accepted = true;
    }

    /// For a reader as it opens: Spring Batch would look for its position under `name`. While the step
    /// is unfinished here, a repository that both use makes that fail, since it would read records again.
    pub fn note_spring_name(&mut self, name: &str) {
        if self.scope.spring_names.iter().all(|known| known != name) {
            self.scope.spring_names.push(name.to_owned());
        }
    }

    /// The context that all steps share. Later steps see a change once it is committed.
    pub fn job_context_mut(&mut self) -> &mut ExecutionContext {
        self.had_effects = true;
        self.scope.usage.note_change();
        &mut self.scope.job_context
    }

    /// This step's own context.
    pub fn step_context_mut(&mut self) -> &mut ExecutionContext {
        self.had_effects = true;
        self.scope.usage.note_change();
        &mut self.scope.step_context
    }
}

impl Deref for ChunkContext<'_> {
    type Target = Scope;

    fn deref(&self) -> &Scope {
        self.scope
    }
}
