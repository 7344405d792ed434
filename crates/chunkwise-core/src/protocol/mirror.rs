//! The repository's copy of what a step has committed: its counters, its context and its rejects.

use std::ops::RangeInclusive;

use jiff::{SignedDuration, Timestamp};

use super::{Ownership, StepKey};
use crate::launch::Run;
use crate::reject::paged;
use crate::repository::Durability;
use crate::{Reject, Result, StepExecution};

/// A step's first commits are each copied. Behind them, copies are this far apart, since small
/// chunks would otherwise wait for two databases.
const EAGER_COMMITS: u64 = 64;
const COPY_INTERVAL: SignedDuration = SignedDuration::from_millis(100);

pub(super) struct Mirror {
    /// When the counters were last copied.
    copied: Timestamp,
    /// Whether the repository lives in the decider, and the step's rows commit with each chunk.
    pub is_in_decider: bool,
    /// The step whose rejects these are, which in a replay is the one being replayed.
    pub rejects_of: StepKey,
    /// The numbers of the rejects that may have changed since they were last copied.
    stale: Option<RangeInclusive<u64>>,
}

impl Mirror {
    /// `stored` is how many rejects the checkpoint has counted.
    pub fn new(
        run: &Run,
        ownership: &mut Ownership,
        step: &StepExecution,
        stored: u64,
    ) -> Result<Self> {
        let is_in_decider = run.repository.lives_in(&mut *ownership.transaction.session, step)?;
        let rejects_of = StepKey::new(
            run.replay.as_ref().map_or(&run.instance, |replay| &replay.of),
            &step.name,
        );
        let stale = match run.replay {
            Some(_) => Some(1..=u64::MAX),
            None if stored == 0 => None,
            None => Some(run.repository.last_reject(&rejects_of)? + 1..=stored),
        };
        Ok(Self { copied: Timestamp::UNIX_EPOCH, is_in_decider, rejects_of, stale })
    }

    /// Notes rejects that the decider has committed.
    pub fn note(&mut self, rejects: &[Reject]) {
        let known = self.stale.iter().flat_map(|stale| [*stale.start(), *stale.end()]);
        let numbers = rejects.iter().map(|reject| reject.number).chain(known);
        self.stale = numbers.clone().min().zip(numbers.max()).map(|(first, last)| first..=last);
    }

    /// The rejects are read back from the decider, so nothing is copied that was not committed.
    pub fn copy_rejects(&mut self, run: &Run, ownership: &mut Ownership) -> Result<()> {
        let Some(stale) = self.stale.clone() else { return Ok(()) };
        let source = &mut ownership.transaction.session;
        for page in
            paged(stale.start() - 1, |after, limit| source.rejects(&self.rejects_of, after, limit))
        {
            let page = page?;
            run.repository.save_rejects(&self.rejects_of, &page)?;
            if page.last().is_some_and(|last| last.number >= *stale.end()) {
                break;
            }
        }
        self.stale = None;
        Ok(())
    }

    pub fn update(
        &mut self,
        run: &Run,
        ownership: &mut Ownership,
        step: &StepExecution,
        durability: Durability,
    ) -> Result<()> {
        let now = run.clock.now();
        let is_fresh =
            now.duration_since(self.copied).abs() < COPY_INTERVAL && self.stale.is_none();
        if durability == Durability::Lazy && is_fresh && step.counters.commits > EAGER_COMMITS {
            return Ok(());
        }
        self.copied = now;
        let updated = self.copy_rejects(run, ownership).and_then(|()| match self.is_in_decider {
            true => Ok(()),
            false => run.repository.save_step(step, None, durability),
        });
        match updated {
            // The copy may lag. If the repository stays away, the lease runs out and ends the run.
            Err(error) if durability == Durability::Lazy && error.is("transient") => {
                tracing::warn!("the repository's counters are behind: {error}");
                Ok(())
            }
            updated => updated,
        }
    }
}
