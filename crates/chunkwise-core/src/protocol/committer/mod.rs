//! The order of a step's commits: participants, then the decision, then the mirror.

mod access;
mod recovery;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use self::recovery::Savepoint;
use super::mirror::Mirror;
use super::participant::{outputs, senders};
use super::{Checkpoint, Ownership, Participant, Rejects};
use crate::launch::Run;
use crate::repository::Durability;
use crate::{
    Counters, Error, Event, ExecutionContext, ExitStatus, Point, Progress, Reject, Result,
    SavedState, Scope, StepExecution, class,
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
