//! What a step's work may see and set between commits. Nothing here commits.

use std::time::Duration;

use super::Committer;
use crate::protocol::{Checkpoint, Dedup, DedupKey, StepKey};
use crate::reject::paged;
use crate::{
    BatchStatus, ChunkContext, Counters, Error, ExitStatus, Reject, Result, SavedState, Scope,
    StepExecution, TransactionSettings, class,
};

impl Committer<'_> {
    pub fn configure(&mut self, settings: TransactionSettings, patience: Duration) {
        (self.ownership.transaction.settings, self.patience) = (settings, patience);
    }

    pub fn keep_records(&mut self, keeps: bool) {
        self.scope.keeps_records = keeps;
    }

    pub fn expect_partitions(&mut self) {
        self.scope.is_manager = true;
    }

    pub fn process_on(&mut self, threads: usize) {
        self.scope.threads = threads;
    }

    /// The opening commit records that no rollback will undo the step's work.
    pub fn expect_loose_work(&mut self) {
        self.execution.details.has_loose_work = !self.committed.complete;
    }

    pub fn execution(&self) -> &StepExecution {
        self.execution
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    pub fn cx(&mut self) -> ChunkContext<'_> {
        ChunkContext::new(&mut self.scope, &mut self.ownership.transaction)
    }

    pub fn position(&self) -> Option<&SavedState> {
        self.committed.position.as_ref()
    }

    pub fn peek(&mut self, key: &StepKey) -> Result<Option<Checkpoint>> {
        self.ownership.peek_at(key)
    }

    pub fn pass(&self) -> u32 {
        self.committed.pass
    }

    pub fn epoch(&self) -> u64 {
        self.ownership.epoch
    }

    /// Makes `counters` those of all the step's attempts, as a manager has them from its partitions.
    pub fn restate(&mut self, earlier: Counters, counters: Counters) {
        (self.execution.details.earlier, self.committed.earlier) = (earlier, earlier);
        (self.execution.counters, self.committed.counters) = (counters, counters);
    }

    /// Records a failure that comes before the one which ends the step.
    pub fn note_failure(&mut self, error: Error) {
        self.execution.details.failures.push(error);
    }

    pub fn is_complete(&self) -> bool {
        self.committed.complete
    }

    /// Whether Spring Batch has committed work, and no reader has said that it goes on behind that.
    pub fn would_repeat_spring(&self) -> bool {
        self.scope.handover_has_work() && !self.scope.is_handover_accepted
    }

    pub fn is_in_doubt(&self) -> bool {
        self.in_doubt
    }

    /// The exit status that the after-step listeners of a completed step have committed.
    pub fn concluded_with(&self) -> Option<ExitStatus> {
        self.committed.exit.clone()
    }

    pub fn rejects_so_far(&self) -> u64 {
        self.committed.rejects
    }

    /// The rejects as the decider holds them, page by page.
    pub fn stored_rejects(&mut self) -> impl Iterator<Item = Result<Vec<Reject>>> {
        paged(0, |after, limit| {
            self.ownership.transaction.session.rejects(&self.mirror.rejects_of, after, limit)
        })
    }

    /// Records `keys` in the open transaction, and returns those that are new.
    pub fn remember(&mut self, dedup: &Dedup, keys: &[DedupKey]) -> Result<Vec<DedupKey>> {
        self.ownership.transaction.begun()?.remember(dedup.scope, keys, self.run.clock.now())
    }

    pub fn expire(&mut self, dedup: &Dedup) -> Result<()> {
        let limit =
            self.run.clock.now().checked_sub(dedup.retention).unwrap_or(jiff::Timestamp::MIN);
        self.ownership.transaction.begun()?.expire(dedup.scope, limit)
    }

    /// Gives the execution its end, unless it was fenced.
    pub fn end(&mut self, outcome: Result<BatchStatus>) -> Result<()> {
        match outcome {
            Ok(status) => self.execution.end(status, status.into(), self.run.clock.now()),
            Err(error) if error.is(class::FENCED) => return Err(error),
            Err(error) => self.execution.fail(error, self.run.clock.now()),
        }
        Ok(())
    }

    pub fn replace_exit(&mut self, exit: ExitStatus) {
        self.execution.exit = exit;
    }
}
