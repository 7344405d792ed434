use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use crate::protocol::{LazyTransaction, Transaction};
use crate::{Error, ExecutionContext, FromValue, JobParameters, Result, Value};

/// What a step execution knows: the job's parameters and both contexts. Components are built from it.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    parameters: Arc<JobParameters>,
    pub(crate) job_context: ExecutionContext,
    pub(crate) step_context: ExecutionContext,
}

impl Scope {
    /// A scope with these parameters and empty contexts.
    pub fn new(parameters: JobParameters) -> Self {
        Self { parameters: Arc::new(parameters), ..Self::default() }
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
        &self.job_context
    }

    /// This step's own context.
    pub fn step_context(&self) -> &ExecutionContext {
        &self.step_context
    }

    /// The value of `params.NAME`, `job.NAME` or `step.NAME`, as job files write them.
    pub fn variable(&self, namespace: &str, name: &str) -> Option<&Value> {
        match namespace {
            "params" => self.parameters.value(name),
            "job" => self.job_context.value(name),
            "step" => self.step_context.value(name),
            _ => None,
        }
    }
}

/// A component's way to the open chunk: its transaction, and a [`Scope`] whose contexts commit and
/// roll back with it.
pub struct ChunkContext<'a> {
    scope: &'a mut Scope,
    transaction: Option<&'a mut LazyTransaction>,
}

impl<'a> ChunkContext<'a> {
    pub(crate) fn new(scope: &'a mut Scope, transaction: &'a mut LazyTransaction) -> Self {
        Self { scope, transaction: Some(transaction) }
    }

    /// A context with no transaction, as components get while they run ahead of the commit.
    pub fn detached(scope: &'a mut Scope) -> Self {
        Self { scope, transaction: None }
    }

    /// The transaction that will carry the chunk's checkpoint. It begins when it is first asked for.
    pub fn transaction(&mut self) -> Result<&mut dyn Transaction> {
        match &mut self.transaction {
            Some(transaction) => Ok(transaction.begun()?),
            None => Err(Error::config("a component that has no effects asked for the transaction")
                .with_hint("make its `has_effects` return true")),
        }
    }

    /// The context that all steps share. Later steps see a change once it is committed.
    pub fn job_context_mut(&mut self) -> &mut ExecutionContext {
        &mut self.scope.job_context
    }

    /// This step's own context.
    pub fn step_context_mut(&mut self) -> &mut ExecutionContext {
        &mut self.scope.step_context
    }
}

impl Deref for ChunkContext<'_> {
    type Target = Scope;

    fn deref(&self) -> &Scope {
        self.scope
    }
}
