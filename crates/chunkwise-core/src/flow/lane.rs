//! What the branches of a running split share: the job context, and their fate if one cannot be recorded.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};

use super::graph::Branches;
use super::walk::Fork;
use crate::context::ContextChanges;
use crate::launch::Run;
use crate::repository::{Durability, Lease};
use crate::{BatchStatus, Error, ExecutionContext, Result, StepExecution, class};

/// One branch of a running split.
pub(crate) struct Lane<'a> {
    pub(super) junction: &'a Junction<'a>,
    pub(super) index: usize,
    pub(super) name: &'a str,
    /// One for each split around it, the outermost first.
    pub(super) forks: Vec<Fork>,
}

/// What a step execution stores of the branch that it is in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct LaneRecord {
    name: String,
    pub(super) forks: Vec<Fork>,
    /// The job context as the branch sees it: at the step's start, and then at its end.
    pub context: ExecutionContext,
    /// Whether the step has stopped although nobody asked the job to, as a child job may.
    pub(super) has_stopped_itself: bool,
}

impl LaneRecord {
    /// A failure of the step as the job tells it.
    pub fn blame(&self, error: &Error) -> Error {
        blame(&self.name, error)
    }
}

pub(super) fn blame(branch: &str, error: &Error) -> Error {
    error.clone().about(format_args!("branch `{branch}`"))
}

impl Lane<'_> {
    pub fn record(&self, context: &ExecutionContext) -> LaneRecord {
        let (name, forks, context) = (self.name.to_owned(), self.forks.clone(), context.clone());
        LaneRecord { name, forks, context, has_stopped_itself: false }
    }

    /// Records the end of `step`, which leaves the branch's `context`, with the job context that all
    /// branches have made so far.
    pub fn save(
        &self,
        run: &Run,
        step: &mut StepExecution,
        context: &ExecutionContext,
    ) -> Result<()> {
        let has_stopped_itself = step.status == BatchStatus::Stopped && !run.stop_requested();
        step.details.lane = Some(LaneRecord { has_stopped_itself, ..self.record(context) });
        let fuse = &self.junction.fuse;
        self.publish(context.clone(), &|whole| {
            fuse.require_whole()?;
            // It may be saved all the same, and the next save must not take its changes back.
            let saved = run.repository.save_step(step, Some(whole), Durability::Durable);
            saved.inspect_err(|error| fuse.blow(error.clone()))
        })
    }

    /// The locks are held while it is saved, so that no older job context overwrites a newer one.
    fn publish(
        &self,
        own: ExecutionContext,
        save: &dyn Fn(&ExecutionContext) -> Result<()>,
    ) -> Result<()> {
        let mut views = self.junction.views.lock().unwrap_or_else(PoisonError::into_inner);
        views.of_branches[self.index] = own;
        match self.junction.outer {
            Some(outer) => outer.publish(views.merged(), save),
            None => save(&views.merged()),
        }
    }
}

pub(super) struct Junction<'a> {
    /// The branch that the split is in.
    pub outer: Option<&'a Lane<'a>>,
    pub views: Mutex<Views>,
    pub fuse: Arc<Fuse>,
}

/// The job context as a split began with it, and as each branch has it now.
#[derive(Clone)]
pub(super) struct Views {
    pub base: ExecutionContext,
    pub of_branches: Vec<ExecutionContext>,
}

impl Views {
    pub fn new(base: &ExecutionContext, branches: &Branches) -> Self {
        Self { base: base.clone(), of_branches: vec![base.clone(); branches.graphs.len()] }
    }

    /// As the last visit to a split has left them. `steps` are that split's, newest first, and `depth`
    /// splits are around it.
    pub fn left_by(steps: &[&StepExecution], branches: &Branches, depth: usize) -> Option<Self> {
        let fork = steps.first()?.fork(depth)?;
        let mut dealt = vec![Vec::new(); branches.graphs.len()];
        for step in steps.iter().take_while(|step| step.id > fork.floor) {
            branches.owner(&step.name).into_iter().for_each(|index| dealt[index].push(*step));
        }
        let mut views = Self::new(&fork.context, branches);
        for ((mut own, (_, graph)), view) in
            dealt.into_iter().zip(&branches.graphs).zip(&mut views.of_branches)
        {
            let Some(&last) = own.first() else { continue };
            let Some((fork, record)) = last.fork(depth).zip(last.details.lane.as_ref()) else {
                continue;
            };
            let inner = graph.find(&last.name).and_then(|index| graph.nodes[index].branches());
            let joined = inner.and_then(|inner| {
                own.retain(|step| inner.owner(&step.name).is_some());
                Some(Self::left_by(&own, inner, depth + 1)?.merged())
            });
            changes(&fork.context, joined.as_ref().unwrap_or(&record.context)).apply(view);
        }
        Some(views)
    }

    /// Shows every branch what steps and listeners outside the split have changed since, to make `now`.
    pub fn brought_up_to(mut self, now: &ExecutionContext) -> Self {
        let since = changes(&self.merged(), now);
        self.of_branches.iter_mut().chain([&mut self.base]).for_each(|view| since.apply(view));
        self
    }

    pub fn merged(&self) -> ExecutionContext {
        let mut merged = self.base.clone();
        self.of_branches.iter().for_each(|view| changes(&self.base, view).apply(&mut merged));
        merged
    }
}

fn changes(before: &ExecutionContext, after: &ExecutionContext) -> ContextChanges {
    let mut changes = ContextChanges::default();
    changes.record(before, after);
    changes
}

impl StepExecution {
    /// How its walk came to the split around it that has `depth` further ones around itself.
    pub(super) fn fork(&self, depth: usize) -> Option<&Fork> {
        self.details.lane.as_ref()?.forks.get(depth)
    }
}

/// The run's lease, which all branches lose as soon as one cannot be recorded. So they end as a kill
/// would have ended them, and the next run takes all of them over.
pub(super) struct Fuse {
    lease: Arc<dyn Lease>,
    cause: OnceLock<Error>,
}

impl Fuse {
    pub fn before(lease: &Arc<dyn Lease>) -> Arc<Self> {
        Arc::new(Self { lease: Arc::clone(lease), cause: OnceLock::new() })
    }

    pub fn blow(&self, cause: Error) {
        _ = self.cause.set(cause);
    }

    pub fn cause(&self) -> Option<&Error> {
        self.cause.get()
    }

    fn require_whole(&self) -> Result<()> {
        match self.cause() {
            None => Ok(()),
            Some(cause) => Err(Error::new(class::FENCED, cause.message())),
        }
    }
}

impl Lease for Fuse {
    fn check(&self) -> Result<()> {
        self.require_whole().and_then(|()| self.lease.check())
    }

    fn confirm(&self) -> Result<()> {
        self.require_whole().and_then(|()| self.lease.confirm())
    }
}
