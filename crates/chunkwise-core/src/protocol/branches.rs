//! A step's prepared resources: two phases around each decision, and the recovery after a claim.

use std::sync::Arc;

use super::{Branch, BranchId, Checkpoint, Fence, InDoubt, Preparer, StepKey, StoredCheckpoint};
use crate::launch::Run;
use crate::{Error, Point, Result, TransactionSettings, class};

/// Each waits about a second for the fence.
const SETTLING_ROUNDS: usize = 30;
const WAYS_OUT: &str = "use the databases that the step began with, or add `--checkpoints adopt` to \
                        go on with what these hold, or `--checkpoints discard` to start over in them";

pub(crate) struct Branches {
    key: StepKey,
    resources: Vec<Arc<dyn Preparer>>,
    /// One for each resource, from the claim on.
    pub open: Vec<Box<dyn Branch>>,
    /// What the next branches will be called.
    pub next: BranchId,
}

/// How the resources stand to a claimed checkpoint.
pub(super) enum Settled {
    InStep,
    /// One holds more or less than the checkpoint says.
    Apart(Error),
    /// One has seen a claim of this epoch, which is not this decider's.
    Ahead(u64, Error),
}

impl Branches {
    pub fn new(key: StepKey, resources: Vec<Arc<dyn Preparer>>) -> Self {
        Self { key, resources, open: Vec::new(), next: BranchId { epoch: 0, sequence: 0 } }
    }

    pub fn count(&self) -> usize {
        self.resources.len()
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.resources.iter().position(|resource| resource.name() == name)
    }

    pub fn begin(&mut self, settings: &TransactionSettings) -> Result<()> {
        if self.open.len() < self.count() {
            return Err(Error::new(class::CONNECTION, "a database of the step is not connected"));
        }
        self.open.iter_mut().try_for_each(|branch| branch.begin(&self.key, self.next, settings))
    }

    pub fn prepare(&mut self, run: &Run) -> Result<()> {
        self.open.iter_mut().try_for_each(|branch| {
            branch.prepare()?;
            run.reached(Point::Prepared)
        })
    }

    pub fn commit(&mut self, run: &Run) -> Result<()> {
        self.open.iter_mut().try_for_each(|branch| {
            branch.commit()?;
            run.reached(Point::Finished)
        })
    }

    /// Each is tried, so that one that is lost leaves no other prepared.
    pub fn rollback(&mut self) -> Result<()> {
        let outcomes: Vec<_> = self.open.iter_mut().map(|branch| branch.rollback()).collect();
        outcomes.into_iter().collect()
    }

    /// What is prepared, as far as a look without a claim can tell.
    pub fn in_doubt(&self, stored: Option<&StoredCheckpoint>) -> Result<Vec<InDoubt>> {
        let decided = stored.map(decided).transpose()?.flatten();
        let mut found = Vec::new();
        for resource in &self.resources {
            let mut branch = resource.join()?;
            found.extend(branch.in_doubt(&self.key)?.into_iter().map(|id| InDoubt {
                step: self.key.step.clone(),
                resource: resource.name(),
                label: branch.label(&self.key, id),
                is_decided: Some(id) == decided,
            }));
        }
        Ok(found)
    }

    /// Connects anew, finishes what earlier owners left, and fences them off.
    pub(super) fn settle(&mut self, claimed: &StoredCheckpoint) -> Result<Settled> {
        self.open.clear();
        self.next = BranchId { epoch: claimed.epoch, sequence: claimed.sequence + 1 };
        let checkpoint = Checkpoint::decode(claimed)?.filter(Checkpoint::has_work);
        let mut settled = match &checkpoint {
            Some(checkpoint) if checkpoint.branches != self.count() => self.apart(format!(
                "began with {} prepared databases, and now has {}",
                checkpoint.branches,
                self.count()
            )),
            _ => Settled::InStep,
        };
        let mut failure = None;
        for resource in self.resources.clone() {
            let name = resource.name();
            match self.settle_one(&*resource, claimed) {
                Ok(Fence::Ahead(epoch)) => {
                    let message = format!(
                        "step `{}` has written to {name} under a checkpoint that is not this one: \
                         the deciding database was restored or replaced, or two URLs name {name}",
                        self.key.step
                    );
                    return Ok(Settled::Ahead(epoch, Error::config(message).with_hint(WAYS_OUT)));
                }
                Ok(Fence::Raised { sequence })
                    if checkpoint.is_some()
                        && sequence != claimed.sequence
                        && matches!(settled, Settled::InStep) =>
                {
                    settled = self.apart(format!(
                        "has made {} commits, and {name} holds {sequence} of them: it was restored \
                         or replaced, or a prepared transaction was lost or rolled back by hand",
                        claimed.sequence
                    ));
                }
                Ok(_) => {}
                // The others need not hold their locks until this one is back.
                Err(error) => failure = failure.or(Some(error.at(name))),
            }
        }
        failure.map_or(Ok(settled), Err)
    }

    /// A dead owner's PREPARE may land after a look has found nothing. It then blocks the fence.
    fn settle_one(&mut self, resource: &dyn Preparer, claimed: &StoredCheckpoint) -> Result<Fence> {
        let (mut branch, decided) = (resource.join()?, decided(claimed)?);
        for _ in 0..SETTLING_ROUNDS {
            for id in branch.in_doubt(&self.key)? {
                if id.epoch >= claimed.epoch {
                    return Ok(Fence::Ahead(id.epoch));
                }
                branch.settle(&self.key, id, Some(id) == decided)?;
            }
            match branch.fence(&self.key, claimed.epoch)? {
                Fence::Blocked => {}
                fence => {
                    self.open.push(branch);
                    return Ok(fence);
                }
            }
        }
        Err(Error::new(class::TIMEOUT, "an earlier run's transaction does not end"))
    }

    fn apart(&self, how: String) -> Settled {
        Settled::Apart(Error::config(format!("step `{}` {how}", self.key.step)).with_hint(WAYS_OUT))
    }
}

/// The only branches that may be committed: those of the last decision.
fn decided(stored: &StoredCheckpoint) -> Result<Option<BranchId>> {
    let checkpoint = Checkpoint::decode(stored)?;
    Ok(checkpoint.map(|checkpoint| BranchId { epoch: checkpoint.epoch, sequence: stored.sequence }))
}
