//! What a step is cut into. The plan is the position of its manager's checkpoint.

use std::sync::atomic::{AtomicBool, Ordering};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Checkpoints, Error, ExecutionContext, Result, SavedState, Scope, Value};

const INFIX: &str = ":partition";
/// The key of a partition's number in its context.
const NUMBER: &str = "partition";

/// One part of a step's work.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[must_use]
pub struct Partition {
    #[serde(default, skip_serializing_if = "ExecutionContext::is_empty")]
    context: ExecutionContext,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) share: Option<SavedState>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    withheld: Vec<String>,
    #[serde(skip)]
    pub(crate) has_commits: bool,
}

impl Partition {
    /// A partition that only its number tells from the others.
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts a value into the step context that it begins with. That context also has the manager's
    /// values, and its number as `partition`.
    pub fn with(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.context.put(key, value);
        self
    }

    /// Makes of its manager's `context` the one that it begins with, as the plan's partition `number`.
    #[doc(hidden)]
    pub fn begin(&self, number: usize, context: &mut ExecutionContext) {
        context.put(NUMBER, number as i64);
        self.context.iter().for_each(|(key, value)| context.put(key, value.clone()));
    }

    /// Keeps from it those of the manager's values whose keys begin with `prefix`.
    pub fn without(mut self, prefix: impl Into<String>) -> Self {
        self.withheld.push(prefix.into());
        self
    }

    /// Gives it a part of the input, in terms that the step's reader knows. The partition fails unless
    /// its reader asks for that with [`Scope::share`] as it opens, since it would read everything.
    pub fn sharing(self, share: &impl Serialize) -> Result<Self> {
        Ok(Self { share: Some(SavedState::of(share)?), ..self })
    }

    /// In [`Partitioner::revise`], whether it is known to have committed a chunk.
    pub fn has_commits(&self) -> bool {
        self.has_commits
    }

    /// What [`sharing`](Self::sharing) gave it.
    pub fn share<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        self.share.as_ref().map(SavedState::restore).transpose()
    }
}

/// Cuts a step's work into partitions. A closure from a [`Scope`] to them is one.
pub trait Partitioner: Send + 'static {
    /// Makes the plan. Once that is committed, no restart asks again.
    fn partition(&mut self, scope: &Scope) -> Result<Vec<Partition>>;

    /// Whether it asks a database on a connection of its own. What the manager's before-step listeners
    /// have done in its transaction is then committed first, since it could not see that otherwise.
    fn reads_committed_work(&self) -> bool {
        false
    }

    /// Fits the shares of a saved plan to the input as it is now, before each restart. It fails with
    /// [`class::CHANGED_INPUT`](crate::class::CHANGED_INPUT) if they cannot be found again, or if
    /// one whose partition `is_complete` has changed. Each reader checks what it has committed itself.
    fn revise(
        &mut self,
        partitions: &mut [Partition],
        is_complete: &[bool],
        scope: &Scope,
    ) -> Result<()> {
        let _ = (partitions, is_complete, scope);
        Ok(())
    }
}

impl<F: FnMut(&Scope) -> Result<Vec<Partition>> + Send + 'static> Partitioner for F {
    fn partition(&mut self, scope: &Scope) -> Result<Vec<Partition>> {
        self(scope)
    }
}

impl Partitioner for Box<dyn Partitioner> {
    fn partition(&mut self, scope: &Scope) -> Result<Vec<Partition>> {
        (**self).partition(scope)
    }

    fn reads_committed_work(&self) -> bool {
        (**self).reads_committed_work()
    }

    fn revise(
        &mut self,
        partitions: &mut [Partition],
        is_complete: &[bool],
        scope: &Scope,
    ) -> Result<()> {
        (**self).revise(partitions, is_complete, scope)
    }
}

/// Tells a plan from those of the step's other passes, and from one that was discarded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PlanId {
    /// That of the manager's claim, which orders the plans of one decider.
    pub epoch: u64,
    pub random: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub id: PlanId,
    pub pass: u32,
    /// What the manager's last launch was told, and its workers must know.
    pub checkpoints: Checkpoints,
    pub partitions: Vec<Partition>,
}

impl Plan {
    /// `inherited` is the manager's step context.
    pub fn assign(&self, index: usize, inherited: &ExecutionContext) -> Result<Assignment> {
        let missing = || Error::config(format!("the step's plan has no partition {index}"));
        let partition = self.partitions.get(index).ok_or_else(missing)?;
        let mut context = ExecutionContext::new();
        inherited
            .iter()
            .filter(|(key, _)| !partition.withheld.iter().any(|prefix| key.starts_with(prefix)))
            .for_each(|(key, value)| context.put(key, value.clone()));
        partition.begin(index, &mut context);
        let (plan, count, share) = (self.id, self.partitions.len(), partition.share.clone());
        Ok(Assignment { plan, index, count, context, share, is_taken: false.into() })
    }
}

/// What one execution of a partition is to do.
#[derive(Debug)]
pub(crate) struct Assignment {
    pub plan: PlanId,
    pub index: usize,
    pub count: usize,
    /// The step context of its first start.
    pub context: ExecutionContext,
    pub share: Option<SavedState>,
    is_taken: AtomicBool,
}

impl Assignment {
    pub fn take_share<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let share = self.share.as_ref().map(SavedState::restore).transpose()?;
        self.is_taken.store(true, Ordering::Relaxed);
        Ok(share)
    }

    pub fn require_taken(&self) -> Result<()> {
        if self.share.is_none() || self.is_taken.load(Ordering::Relaxed) {
            return Ok(());
        }
        Err(Error::config(
            "the reader has not asked for its share, and would read all of the input",
        )
        .with_hint("use the partitioner that belongs to this reader"))
    }
}

/// Marks a step execution as a partition's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Membership {
    pub plan: PlanId,
    pub index: usize,
    /// Unless the manager's own process runs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worker: Option<String>,
}

pub(crate) fn name_of(manager: &str, index: usize) -> String {
    format!("{manager}{INFIX}{index}")
}

/// The manager's name and the number in `name`, if it has the form of a partition's.
#[doc(hidden)]
pub fn manager_of(name: &str) -> Option<(&str, usize)> {
    let (manager, number) = name.rsplit_once(INFIX)?;
    Some((manager, number.parse().ok()?))
        .filter(|(manager, index)| name_of(manager, *index) == name)
}
