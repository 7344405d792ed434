//! Claiming a step's checkpoint, and committing under that claim.

use std::sync::Arc;
use std::time::Duration;

use super::branches::{Branches, Settled};
use super::lineage::Lineage;
use super::{
    Checkpoint, Claim, Decider, Decision, InDoubt, LazyTransaction, Preparer, Rejects, StepKey,
    StoredCheckpoint,
};
use crate::launch::{Checkpoints, Run};
use crate::{CheckpointMirror, Error, Launcher, Result, class};

/// A claim is lost only to an old owner's last try, so a second attempt wins.
const CLAIM_ATTEMPTS: usize = 5;

/// A connection to a step's decider, and the claim that was made on it.
pub(crate) struct Ownership {
    decider: Arc<dyn Decider>,
    key: StepKey,
    pub transaction: LazyTransaction,
    pub epoch: u64,
    pub sequence: u64,
    lineage: Lineage,
}

impl Ownership {
    pub fn connect(
        launcher: &Launcher,
        decider: Arc<dyn Decider>,
        prepared: Vec<Arc<dyn Preparer>>,
        key: StepKey,
    ) -> Result<Self> {
        let branches = Branches::new(key.clone(), prepared);
        let transaction =
            LazyTransaction::new(decider.connect()?, branches, Arc::clone(&launcher.clock));
        Ok(Self { decider, key, transaction, epoch: 0, sequence: 0, lineage: Lineage::default() })
    }

    pub fn decider_name(&self) -> String {
        self.decider.name()
    }

    pub fn peek(&mut self) -> Result<Option<StoredCheckpoint>> {
        self.transaction.session.peek(&self.key)
    }

    /// The checkpoint of another step that has the same decider.
    pub fn peek_at(&mut self, key: &StepKey) -> Result<Option<Checkpoint>> {
        self.transaction.session.peek(key)?.as_ref().map_or(Ok(None), Checkpoint::decode)
    }

    pub fn in_doubt(&mut self) -> Result<Vec<InDoubt>> {
        let stored = self.peek()?;
        self.transaction.branches.in_doubt(stored.as_ref())
    }

    /// Why `stored` cannot be resumed from without the operator's word, if it cannot.
    pub fn doubt(
        &self,
        run: &Run,
        stored: Option<&StoredCheckpoint>,
        mirror: Option<&CheckpointMirror>,
    ) -> Option<Error> {
        let (step, here) = (&self.key.step, self.decider.name());
        let committed = stored.filter(|stored| stored.state.is_some());
        if committed.is_some_and(|stored| stored.repository != run.repository.id()) {
            let message = format!(
                "step `{step}` has a checkpoint in {here} that this repository did not write: \
                 the repository was lost, or the job ran with another one or in another folder"
            );
            return Some(Error::config(message).with_hint(
                "use that repository, or add `--checkpoints adopt` to resume from the checkpoint, \
                 or `--checkpoints discard` to start over and write its records again",
            ));
        }
        let mirror =
            mirror.filter(|m| m.sequence > committed.map_or(0, |stored| stored.sequence))?;
        let message = match mirror.decider == here {
            true => format!(
                "the checkpoint of step `{step}` in {here} is behind the repository's copy: \
                 that database was restored or replaced"
            ),
            false => format!(
                "step `{step}` began with its checkpoint in {}, and would now go on in {here}",
                mirror.decider
            ),
        };
        Some(Error::config(message).with_hint(
            "use the database that the step began in, or add `--checkpoints adopt` to go on from \
             what this one holds, or `--checkpoints discard` to start over in it",
        ))
    }

    /// Why the prepared databases are not this checkpoint's to settle, if they are not. It is asked
    /// before a claim, since claims would raise a restored epoch until it passed.
    pub fn estrangement(&mut self) -> Result<Option<Error>> {
        for (name, fence) in self.transaction.branches.fences() {
            if !Lineage::accounts_for(self.peek()?.as_ref(), &fence)? {
                return Ok(Some(self.transaction.branches.foreign(&name)));
            }
        }
        Ok(None)
    }

    /// Settles the branches, and leaves it to the step's next run whether its databases agree.
    pub fn release(&mut self, run: &Run, mirror: Option<&CheckpointMirror>) -> Result<()> {
        let stored = self.peek()?;
        self.doubt(run, stored.as_ref(), mirror).or(self.estrangement()?).map_or(Ok(()), Err)?;
        let claimed = self.claim(run)?;
        match self.transaction.branches.settle(&claimed, false)? {
            Settled::InStep | Settled::Apart(_) => Ok(()),
            Settled::Ahead(_, error) => Err(error),
        }
    }

    /// Claims the checkpoint, settles any doubt about it as the launch says, and returns it.
    pub fn take(
        &mut self,
        run: &Run,
        mirror: Option<&CheckpointMirror>,
    ) -> Result<Option<Checkpoint>> {
        let by_force = run.checkpoints != Checkpoints::Refuse;
        let mut estrangement = self.estrangement()?;
        if !by_force {
            // Before the claim too, which would cut off another repository's live run.
            let stored = self.peek()?;
            self.doubt(run, stored.as_ref(), mirror).or(estrangement.take()).map_or(Ok(()), Err)?;
        }
        let mut stored = self.claim(run)?;
        let mut doubt = self.doubt(run, Some(&stored), mirror).or(estrangement);
        if let Some(doubt) = doubt.take_if(|_| !by_force) {
            return Err(doubt);
        }
        // Each resource may be ahead once. One that is named twice would be so for ever.
        for tries_left in (0..=self.transaction.branches.count()).rev() {
            match self.transaction.branches.settle(&stored, by_force)? {
                Settled::InStep => {}
                Settled::Apart(error) => doubt = doubt.or(Some(error)),
                Settled::Ahead(_, error) if !by_force || tries_left == 0 => {
                    return Err(error);
                }
                Settled::Ahead(epoch, error) => {
                    while self.epoch <= epoch {
                        stored = self.claim(run)?;
                    }
                    doubt = Some(error);
                    continue;
                }
            }
            break;
        }
        let last = Checkpoint::decode(&stored)?;
        // Before any work is committed, a step may change its databases without a doubt.
        if doubt.is_some() || last.as_ref().is_some_and(|last| !last.has_work()) {
            self.lineage = Lineage::with_last_decision(&stored)?;
        }
        let Some(doubt) = doubt else { return Ok(last) };
        let kept = match run.checkpoints {
            Checkpoints::Refuse => return Err(doubt),
            Checkpoints::Adopt => last,
            Checkpoints::Discard => None,
        };
        self.restart_from(run, kept).map(Some)
    }

    /// Makes `kept`, or else the step's start, this repository's checkpoint.
    pub fn restart_from(&mut self, run: &Run, kept: Option<Checkpoint>) -> Result<Checkpoint> {
        let rejects = if kept.is_some() { Rejects::Add(&[]) } else { Rejects::Forget };
        let ours = kept.unwrap_or_else(Checkpoint::new).resumed_by(0);
        // Records that are read again are rejected again, and must not be replayed twice.
        run.repository.forget_rejects(&self.key, ours.rejects)?;
        self.prepare(run)?;
        self.commit(run, &ours, rejects)?;
        self.transaction.branches.commit(run)?;
        Ok(ours)
    }

    /// Opens a new connection and claims again, which tells how a doubtful commit ended.
    /// A server that cannot be reached is tried until `patience` is up, or a stop comes.
    pub fn reconnect(&mut self, run: &Run, patience: Duration) -> Result<StoredCheckpoint> {
        // Hanging up leaves what is prepared for the claim to settle.
        self.transaction.branches.open.clear();
        // If the old connection still works, it may hold locks that the new one would wait for.
        if let Err(error) = self.transaction.rollback() {
            tracing::debug!("the old connection cannot roll back: {error}");
        }
        run.patiently(patience, || {
            self.transaction.session = self.decider.connect()?;
            let stored = self.claim(run)?;
            match self.transaction.branches.settle(&stored, false)? {
                Settled::InStep => Ok(stored),
                Settled::Apart(error) | Settled::Ahead(_, error) => Err(error),
            }
        })
    }

    /// The lease is confirmed between reading the epoch and raising it. So an owner that is paused
    /// anywhere in here either finds its lease gone, or names an epoch that its successor has left.
    fn claim(&mut self, run: &Run) -> Result<StoredCheckpoint> {
        for _ in 0..CLAIM_ATTEMPTS {
            let epoch = self.peek()?.map_or(0, |stored| stored.epoch);
            run.lease.confirm()?;
            let claim = Claim { key: &self.key, epoch, repository: &Lineage::draw() };
            if let Some(stored) = self.transaction.session.claim(&claim)? {
                (self.epoch, self.sequence) = (stored.epoch, stored.sequence);
                self.lineage = Lineage::of(&stored)?;
                return Ok(stored);
            }
        }
        Err(Error::new(class::FENCED, "another process keeps claiming this step's checkpoint"))
    }

    /// The first phase. If it fails, nothing is decided.
    pub fn prepare(&mut self, run: &Run) -> Result<()> {
        self.transaction.begun()?;
        self.transaction.branches.prepare(run)
    }

    /// The decision. The branches are still to be committed.
    pub fn commit(
        &mut self,
        run: &Run,
        checkpoint: &Checkpoint,
        rejects: Rejects<'_>,
    ) -> Result<()> {
        let branches = self.transaction.branches.count();
        self.transaction.commit(&Decision {
            key: &self.key,
            epoch: self.epoch,
            sequence: self.sequence,
            repository: run.repository.id(),
            state: &Checkpoint {
                epoch: self.epoch,
                branches,
                lineage: self.lineage.clone(),
                ..checkpoint.clone()
            }
            .encode()?,
            rejects,
        })?;
        self.sequence += 1;
        self.transaction.branches.next.sequence += 1;
        Ok(())
    }
}
