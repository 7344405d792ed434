//! The order of a step's commits: participants, then the decision, then the mirror.

use std::sync::Arc;
use std::time::Duration;

use super::mirror::Mirror;
use super::participant::{outputs, senders};
use super::{
    Checkpoint, Dedup, DedupKey, Ownership, Participant, Rejects, StepKey, StoredCheckpoint,
};
use crate::launch::Run;
use crate::reject::paged;
use crate::repository::Durability;
use crate::{
    BatchStatus, ChunkContext, Counters, Error, Event, ExecutionContext, ExitStatus, Point,
    Progress, Reject, Result, SavedState, Scope, StepExecution, TransactionSettings, class,
};

/// What a transaction adds to the checkpoint.
#[derive(Clone, Default)]
pub(crate) struct Advance {
    pub counters: Counters,
    pub position: Option<SavedState>,
    pub complete: bool,
    pub progress: Option<Progress>,
    pub rejects: Vec<Reject>,
}

/// A moment within a transaction to which everything can go back.
pub(crate) struct Savepoint {
    /// `None` if the transaction had not begun.
    level: Option<u8>,
    scope: Scope,
    marks: Vec<SavedState>,
    /// How many messages each sender held.
    held: Vec<usize>,
}

/// Commits and rolls back the transactions of one step execution.
pub(crate) struct Committer<'a> {
    pub run: &'a Run,
    execution: &'a mut StepExecution,
    /// The job context as of the last commit.
    job_context: &'a mut ExecutionContext,
    ownership: Ownership,
    mirror: Mirror,
    committed: Checkpoint,
    /// The contexts as the open transaction has them.
    scope: Scope,
    /// How long a lost decider is waited for.
    patience: Duration,
    /// Whether nobody knows how the last commit ended. Nothing may be cut back or committed then.
    in_doubt: bool,
    /// Whether the last rollback found the connection gone.
    is_cut_off: bool,
    /// Whether the branches of the last decision are still to be committed.
    has_prepared: bool,
}

impl<'a> Committer<'a> {
    /// Takes up `checkpoint`, which `ownership` has claimed.
    pub fn new(
        run: &'a Run,
        execution: &'a mut StepExecution,
        job_context: &'a mut ExecutionContext,
        mut ownership: Ownership,
        checkpoint: Checkpoint,
    ) -> Result<Self> {
        let mut mirror = Mirror::new(run, &mut ownership, execution, checkpoint.rejects)?;
        mirror.copy_rejects(run, &mut ownership)?;
        let committed = checkpoint.resumed_by(execution.id);
        committed.job_changes.apply(job_context);
        execution.context = committed.context.clone();
        execution.details.earlier = committed.earlier;
        let mut scope = run.scope(&execution.name, job_context, &committed.context);
        scope.is_first_start = committed.marks.is_none() && !committed.has_begun;
        scope.handover = committed.handover.clone().map(Arc::new);
        scope.handover_has_work = committed.earlier.commits > 0;
        let (patience, in_doubt) = (Duration::ZERO, false);
        Ok(Self {
            run,
            execution,
            job_context,
            ownership,
            mirror,
            committed,
            scope,
            patience,
            in_doubt,
            is_cut_off: false,
            has_prepared: false,
        })
    }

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

    /// Commits what the components did while they opened, and cuts the participants back.
    ///
    /// The commit comes first because it proves ownership, and records the participants as ours.
    pub fn open(&mut self, participants: &mut [Participant<'_>]) -> Result<()> {
        self.supersede(participants)?;
        let committed = self.committed_marks(participants)?;
        let mut marks = Vec::new();
        for (index, output) in outputs(participants).enumerate() {
            marks.push(output.acquire(committed.get(index), self.ownership.epoch)?);
        }
        self.run.reached(Point::Acquired)?;
        self.decide(
            Checkpoint { marks: Some(marks), ..self.committed.clone() },
            &Advance::default(),
        )?;
        self.run.reached(Point::Opened)?;
        self.finish_branches()?;
        let marks = self.committed_marks(participants)?;
        rewind(participants, marks)?;
        // Durable, because it is what refuses a restart with another decider.
        self.mirror.update(self.run, &mut self.ownership, self.execution, Durability::Durable)
    }

    /// Commits ahead of the opening what before-step listeners did in the transaction, if anything.
    pub fn commit_beginning(&mut self) -> Result<()> {
        if !self.ownership.transaction.is_open() {
            return Ok(());
        }
        self.decide(Checkpoint { has_begun: true, ..self.committed.clone() }, &Advance::default())?;
        self.run.reached(Point::Decided)?;
        self.finish_branches()
    }

    /// As [`open`](Self::open), with a `plan` that workers may then take from the repository.
    pub fn open_as_manager(
        &mut self,
        plan: SavedState,
        participants: &mut [Participant<'_>],
    ) -> Result<()> {
        let before = self.committed.position.replace(plan);
        self.execution.details.is_managing = true;
        let sequence = self.ownership.sequence;
        self.open(participants).inspect_err(|_| {
            if self.ownership.sequence == sequence {
                self.committed.position = before;
            }
        })
    }

    /// If this fails, the chunk is not committed, or the committer [is in doubt](Self::is_in_doubt).
    pub fn commit(
        &mut self,
        participants: &mut [Participant<'_>],
        advance: &Advance,
    ) -> Result<()> {
        self.run.reached(Point::Written)?;
        outputs(participants).try_for_each(|output| output.sync())?;
        let marks = Some(marks(participants)?);
        self.run.reached(Point::Synced)?;
        for sender in senders(participants).filter(|sender| sender.held() > 0) {
            // An owner that was paused would send what its successor has sent long ago.
            self.run.lease.check()?;
            sender.send()?;
            self.run.reached(Point::Sent)?;
        }
        let next = Checkpoint {
            marks,
            position: advance.position.clone(),
            complete: advance.complete,
            handover: None,
            ..self.committed.clone()
        };
        self.decide(next, advance).map(|()| self.scope.handover = None)
    }

    /// The second phase. A database that was lost since it prepared is reached by a new claim.
    pub fn finish_branches(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.has_prepared) {
            return Ok(());
        }
        let Err(error) = self.ownership.transaction.branches.commit(self.run) else {
            return Ok(());
        };
        self.in_doubt = true;
        if error.is(class::FENCED) {
            return Err(error);
        }
        let before = self.ownership.sequence;
        let unfinished =
            "the last chunk is decided, and the next run or `recover` commits it in every database";
        let stored = self
            .ownership
            .reconnect(self.run, self.patience)
            .map_err(|error| error.about(unfinished))?;
        self.in_doubt = stored.sequence != before;
        if self.in_doubt { Err(moved()) } else { Ok(()) }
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

    /// Calls `connect` for as long as a lost server is waited for.
    pub fn patiently(&mut self, mut connect: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.run.patiently(self.patience, || connect(self))
    }

    pub fn after_commit(&mut self, advance: &Advance) -> Result<()> {
        self.mirror.update(self.run, &mut self.ownership, self.execution, Durability::Lazy)?;
        self.run.reached(Point::Mirrored)?;
        self.run.emit(Event::Committed { step: self.execution, progress: advance.progress });
        Ok(())
    }

    /// Commits what listeners did between chunks, if anything, and a completed step's `exit`.
    pub fn commit_aside(&mut self, exit: Option<ExitStatus>) -> Result<()> {
        let contexts = (&self.scope.step_context, &self.scope.job_context);
        let is_unchanged = contexts == (&self.committed.context, &*self.job_context);
        if exit.is_none() && is_unchanged && !self.ownership.transaction.is_open() {
            return Ok(());
        }
        self.decide(Checkpoint { exit, ..self.committed.clone() }, &Advance::default())?;
        self.run.reached(Point::Decided)?;
        self.finish_branches()
    }

    /// Goes back to the last commit: the transaction, the contexts and the participants.
    pub fn rollback(&mut self, participants: &mut [Participant<'_>]) -> Result<()> {
        self.scope.job_context.clone_from(self.job_context);
        self.scope.step_context.clone_from(&self.committed.context);
        senders(participants).for_each(|sender| sender.keep(0));
        let rolled_back = self.ownership.transaction.rollback();
        self.is_cut_off = rolled_back.is_err();
        match rolled_back {
            // A server rolls back for a client that it has lost.
            Err(error) if !error.is(class::CONNECTION) => Err(error),
            _ => rewind(participants, self.committed.marks.as_deref().unwrap_or_default()),
        }
    }

    pub fn count_rollback(&mut self) {
        self.execution.counters.rollbacks += 1;
    }

    /// Counts a retry after `error`, and replaces a lost connection. False if a stop came first.
    pub fn prepare_retry(
        &mut self,
        error: &Error,
        participants: &mut [Participant<'_>],
    ) -> Result<bool> {
        if error.is(class::CONNECTION) || self.is_cut_off {
            match self.reconnect(participants) {
                Err(error) if self.run.has_stopped_waiting(&error) => {
                    return Ok(false);
                }
                reconnected => reconnected?,
            }
        }
        self.execution.counters.retries += 1;
        Ok(true)
    }

    pub fn reconnect(&mut self, participants: &mut [Participant<'_>]) -> Result<()> {
        let before = self.ownership.sequence;
        if self.ownership.reconnect(self.run, self.patience)?.sequence != before {
            return Err(moved());
        }
        senders(participants)
            .try_for_each(|sender| self.run.patiently(self.patience, || sender.reconnect()))
    }

    /// Sets the savepoint of this `level`, which ends the last one of that level and those within it.
    pub fn savepoint(
        &mut self,
        level: u8,
        participants: &mut [Participant<'_>],
    ) -> Result<Savepoint> {
        let level = self.ownership.transaction.is_open().then_some(level);
        level.map_or(Ok(()), |level| self.ownership.transaction.savepoint(level))?;
        let held = senders(participants).map(|sender| sender.held()).collect();
        Ok(Savepoint { level, scope: self.scope.clone(), marks: marks(participants)?, held })
    }

    /// False if the database has already ended the whole transaction.
    pub fn rollback_to(
        &mut self,
        savepoint: &Savepoint,
        participants: &mut [Participant<'_>],
    ) -> Result<bool> {
        self.count_rollback();
        self.scope.clone_from(&savepoint.scope);
        rewind(participants, &savepoint.marks)?;
        senders(participants).zip(&savepoint.held).for_each(|(sender, held)| sender.keep(*held));
        match savepoint.level {
            Some(level) => self.ownership.transaction.rollback_to(level),
            None => self.ownership.transaction.rollback().map(|()| true),
        }
    }

    pub fn savepoint_budget(&self) -> Option<usize> {
        self.ownership.transaction.savepoint_budget()
    }

    /// Publishes the participants of a step whose last commit is made.
    pub fn publish(&mut self, participants: &mut [Participant<'_>]) -> Result<()> {
        self.run.reached(Point::Complete)?;
        // A step that is recorded as complete is never claimed again, so nothing would copy them later.
        self.mirror.copy_rejects(self.run, &mut self.ownership)?;
        self.run.lease.confirm()?;
        self.supersede(participants)?;
        let marks = self.committed_marks(participants)?;
        for (output, mark) in outputs(participants).zip(marks) {
            output.publish(mark)?;
        }
        self.committed.mirror(
            self.execution,
            &self.ownership.decider_name(),
            self.ownership.sequence,
        );
        self.run.reached(Point::Published)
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

    fn supersede(&self, participants: &mut [Participant<'_>]) -> Result<()> {
        let mut outputs = outputs(participants).zip(&self.committed.former_marks);
        outputs.try_for_each(|(output, former)| output.supersede(former))
    }

    fn committed_marks(&self, participants: &mut [Participant<'_>]) -> Result<&[SavedState]> {
        let count = outputs(participants).count();
        match &self.committed.marks {
            Some(marks) if marks.len() != count => Err(Error::config(format!(
                "the step began with {} output files, and now has {count}",
                marks.len()
            ))
            .with_hint("finish this instance with the writers that began it")),
            marks => Ok(marks.as_deref().unwrap_or_default()),
        }
    }

    /// Commits `next`, with the counters and contexts as they now stand.
    fn decide(&mut self, mut next: Checkpoint, advance: &Advance) -> Result<()> {
        if self.in_doubt {
            return Err(Error::config(
                "nothing more is committed while the last commit is in doubt",
            ));
        }
        self.run.lease.check()?;
        next.counters = self.execution.counters + advance.counters;
        next.context = self.scope.step_context.clone();
        next.job_changes.record(self.job_context, &self.scope.job_context);
        let rejects = match self.run.replay {
            Some(_) => Rejects::Update(&self.mirror.rejects_of, &advance.rejects),
            None => {
                next.rejects += advance.rejects.len() as u64;
                Rejects::Add(&advance.rejects)
            }
        };

        let mut execution = self.execution.clone();
        next.mirror(&mut execution, &self.ownership.decider_name(), self.ownership.sequence + 1);
        execution.times.updated = self.run.clock.now();
        if !self.scope.spring_names.is_empty() {
            execution.details.spring_names.clone_from(&self.scope.spring_names);
        }
        execution.details.progress = advance.progress.or(execution.details.progress);
        let session = self.ownership.transaction.begun()?;
        // An end is recorded together with the job context, and not here.
        if self.mirror.is_in_decider && execution.status.is_running() {
            self.run.repository.save_step_in(session, &execution)?;
        }
        self.ownership.prepare(self.run)?;
        match self.ownership.commit(self.run, &next, rejects) {
            Ok(()) => self.has_prepared = true,
            Err(error) => self.resolve(error)?,
        }
        self.mirror.note(&advance.rejects);
        self.committed = next;
        *self.execution = execution;
        self.job_context.clone_from(&self.scope.job_context);
        Ok(())
    }

    /// Finds out whether the commit that failed with `error` was made all the same.
    fn resolve(&mut self, error: Error) -> Result<()> {
        if ["data", class::DEADLOCK, class::RAISED, class::FENCED]
            .iter()
            .any(|refusal| error.is(refusal))
        {
            return Err(error);
        }
        let before = self.ownership.sequence;
        self.in_doubt = true;
        let stored = match self.ownership.reconnect(self.run, self.patience) {
            Err(again) if !again.is(class::FENCED) => {
                let doubt = "whether the last chunk is committed is not known yet, and the next run finds out";
                return Err(error.about(doubt));
            }
            claimed => claimed?,
        };
        let is_made = self.is_next_commit(&stored, before)?;
        self.in_doubt = false;
        if is_made {
            tracing::warn!(
                "the reply to a commit was lost, and the checkpoint shows that it was made"
            );
        }
        if is_made { Ok(()) } else { Err(error) }
    }

    fn is_next_commit(&self, stored: &StoredCheckpoint, before: u64) -> Result<bool> {
        let writer = Checkpoint::decode(stored)?.map(|checkpoint| checkpoint.step_execution);
        match stored.sequence.checked_sub(before) {
            Some(0) => Ok(false),
            Some(1) if writer == Some(self.execution.id) => Ok(true),
            _ => Err(moved()),
        }
    }
}

fn marks(participants: &mut [Participant<'_>]) -> Result<Vec<SavedState>> {
    outputs(participants).map(|output| output.mark()).collect()
}

fn rewind(participants: &mut [Participant<'_>], marks: &[SavedState]) -> Result<()> {
    outputs(participants).zip(marks).try_for_each(|(output, mark)| output.rewind(mark))
}

fn moved() -> Error {
    Error::new(class::FENCED, "the checkpoint has moved behind this run's back")
        .with_hint("if the database was restored or failed over, the next run says how to go on")
}
