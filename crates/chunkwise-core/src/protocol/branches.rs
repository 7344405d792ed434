//! A step's prepared resources: two phases around each decision, and the recovery after a claim.

use std::sync::Arc;

use super::lineage::Lineage;
use super::{
    Branch, BranchId, Checkpoint, Fence, InDoubt, Preparer, Standing, StepKey, StoredCheckpoint,
};
use crate::launch::Run;
use crate::{Error, Point, Result, TransactionSettings, class};

/// Each waits about a second for the fence.
const SETTLING_ROUNDS: usize = 30;
const WAYS_OUT: &str = "use the databases that the step began with, or add `--checkpoints adopt` to \
                        go on with what these hold, or `--checkpoints discard` to start over in them; \
                        either rolls back a branch that this checkpoint has not decided";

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
    /// One has a fence at this epoch that the checkpoint does not account for.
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
        let lineage = stored.map(Lineage::with_last_decision).transpose()?.unwrap_or_default();
        let mut found = Vec::new();
        for resource in &self.resources {
            let mut branch = resource.join()?;
            let ids = branch.in_doubt(&self.key)?;
            let fence = branch.standing(&self.key)?;
            if !ids.is_empty() && fence.is_some_and(|fence| fence.lineage != lineage.id) {
                return Err(self.foreign(&resource.name()));
            }
            found.extend(ids.into_iter().map(|id| InDoubt {
                step: self.key.step.clone(),
                resource: resource.name(),
                label: branch.label(&self.key, id),
                is_decided: lineage.has_decided(id),
            }));
        }
        Ok(found)
    }

    /// Each resource's name and fence. One that cannot be asked fails the settling.
    pub(super) fn fences(&self) -> Vec<(String, Standing)> {
        let fence = |resource: &Arc<dyn Preparer>| {
            let standing = resource.join().and_then(|mut branch| branch.standing(&self.key));
            Some((resource.name(), standing.ok()??))
        };
        self.resources.iter().filter_map(fence).collect()
    }

    /// Connects anew, finishes what earlier owners left, and fences them off. Only `by_force`
    /// does it touch what another checkpoint has left.
    pub(super) fn settle(&mut self, claimed: &StoredCheckpoint, by_force: bool) -> Result<Settled> {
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
            match self.settle_one(&*resource, claimed, by_force) {
                Ok(Fence::Ahead(epoch)) => return Ok(Settled::Ahead(epoch, self.foreign(&name))),
                Ok(Fence::Raised { sequence })
                    if (checkpoint.is_some() || sequence > claimed.sequence)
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
    fn settle_one(
        &mut self,
        resource: &dyn Preparer,
        claimed: &StoredCheckpoint,
        by_force: bool,
    ) -> Result<Fence> {
        let (mut branch, lineage) = (resource.join()?, Lineage::with_last_decision(claimed)?);
        for _ in 0..SETTLING_ROUNDS {
            let ids = branch.in_doubt(&self.key)?;
            // Read after them, since a fence is raised before its branches begin.
            let fence = branch.standing(&self.key)?;
            if let Some(fence) = &fence
                && (fence.epoch >= claimed.epoch
                    || !(by_force || Lineage::accounts_for(Some(claimed), fence)?))
            {
                return Ok(Fence::Ahead(fence.epoch));
            }
            let is_ours = fence.is_none_or(|fence| fence.lineage == lineage.id);
            for id in ids {
                branch.settle(&self.key, id, is_ours && lineage.has_decided(id))?;
            }
            match branch.fence(&self.key, &lineage.id, claimed.epoch)? {
                Fence::Blocked => {}
                fence => {
                    self.open.push(branch);
                    return Ok(fence);
                }
            }
        }
        Err(Error::new(class::TIMEOUT, "an earlier run's transaction does not end"))
    }

    pub(super) fn foreign(&self, name: &str) -> Error {
        self.out_of_step(format!(
            "has used {name} under a checkpoint that is not this one: the deciding database is \
             another one, or was restored or replaced, or two URLs name {name}"
        ))
    }

    fn apart(&self, how: String) -> Settled {
        Settled::Apart(self.out_of_step(how))
    }

    fn out_of_step(&self, how: String) -> Error {
        Error::new(class::OUT_OF_STEP, format!("step `{}` {how}", self.key.step))
            .with_hint(WAYS_OUT)
    }
}
