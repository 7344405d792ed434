//! The order of a step's commits: participants, then the decision, then the mirror.

use super::{Checkpoint, Ownership, Participant};
use crate::launch::Run;
use crate::repository::Durability;
use crate::{
    ChunkContext, Counters, Error, Event, ExecutionContext, Point, Progress, Result, SavedState,
    Scope, StepExecution, class,
};

/// What a transaction adds to the checkpoint.
#[derive(Clone, Default)]
pub(crate) struct Advance {
    pub counters: Counters,
    pub position: Option<SavedState>,
    pub complete: bool,
    pub progress: Option<Progress>,
}

/// Commits and rolls back the transactions of one step execution.
pub(crate) struct Committer<'a> {
    pub run: &'a Run,
    execution: &'a mut StepExecution,
    /// The job context as of the last commit.
    job_context: &'a mut ExecutionContext,
    ownership: Ownership,
    committed: Checkpoint,
    /// The contexts as the open transaction has them.
    scope: Scope,
    /// Whether the repository lives in the decider, and its rows commit with the chunk.
    shares_repository: bool,
    /// Whether nobody knows how the last commit ended. Nothing may be cut back then.
    in_doubt: bool,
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
        let shares_repository =
            run.repository.lives_in(ownership.transaction.session(), execution)?;
        let committed = checkpoint.resumed_by(execution.id);
        committed.job_changes.apply(job_context);
        execution.context = committed.context.clone();
        execution.details.earlier = committed.earlier;
        let scope = run.scope(job_context, &committed.context);
        let in_doubt = false;
        Ok(Self {
            run,
            execution,
            job_context,
            ownership,
            committed,
            scope,
            shares_repository,
            in_doubt,
        })
    }

    pub fn announce(&self) {
        self.run.emit(Event::StepStarted(self.execution));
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

    pub fn is_complete(&self) -> bool {
        self.committed.complete
    }

    /// Commits what the components did while they opened, and cuts the participants back.
    ///
    /// The commit comes first because it proves ownership, and records the participants as ours.
    pub fn open(&mut self, participants: &mut [Participant<'_>]) -> Result<()> {
        let committed = self.committed_marks(participants)?;
        let mut marks = Vec::new();
        for (index, Participant::Rewindable(output)) in participants.iter_mut().enumerate() {
            marks.push(output.acquire(committed.get(index), self.ownership.epoch)?);
        }
        self.run.reached(Point::Acquired)?;
        self.decide(marks, &Advance::default())?;
        self.run.reached(Point::Opened)?;
        self.rewind(participants)?;
        // Durable, because it is what refuses a restart with another decider.
        self.mirror(Durability::Durable)
    }

    pub fn commit(
        &mut self,
        participants: &mut [Participant<'_>],
        advance: &Advance,
    ) -> Result<()> {
        self.run.reached(Point::Written)?;
        let mut marks = Vec::new();
        for Participant::Rewindable(output) in participants {
            output.sync()?;
            marks.push(output.mark()?);
        }
        self.run.reached(Point::Synced)?;
        self.decide(marks, advance)?;
        self.run.reached(Point::Decided)?;
        self.mirror(Durability::Lazy)?;
        self.run.reached(Point::Mirrored)?;
        self.run.emit(Event::Committed { step: self.execution, progress: advance.progress });
        Ok(())
    }

    /// Goes back to the last commit: the transaction, the contexts and the participants.
    pub fn rollback(&mut self, participants: &mut [Participant<'_>]) -> Result<()> {
        if self.in_doubt {
            return Ok(());
        }
        self.execution.counters.rollbacks += 1;
        self.scope = self.run.scope(self.job_context, &self.committed.context);
        match self.ownership.transaction.rollback() {
            // A server rolls back for a client that it has lost.
            Err(error) if !error.is(class::CONNECTION) => Err(error),
            _ => self.rewind(participants),
        }
    }

    /// Publishes the participants of a step whose last commit is made.
    pub fn publish(&mut self, participants: &mut [Participant<'_>]) -> Result<()> {
        self.run.reached(Point::Complete)?;
        self.run.lease.confirm()?;
        let marks = self.committed_marks(participants)?;
        for (Participant::Rewindable(output), mark) in participants.iter_mut().zip(marks) {
            output.publish(mark)?;
        }
        self.committed.mirror(
            self.execution,
            &self.ownership.decider_name(),
            self.ownership.sequence,
        );
        self.run.reached(Point::Published)
    }

    fn committed_marks(&self, participants: &[Participant<'_>]) -> Result<&[SavedState]> {
        match &self.committed.marks {
            Some(marks) if marks.len() != participants.len() => Err(Error::config(format!(
                "the step began with {} output files, and now has {}",
                marks.len(),
                participants.len()
            ))
            .with_hint("finish this instance with the writers that began it")),
            marks => Ok(marks.as_deref().unwrap_or_default()),
        }
    }

    fn rewind(&self, participants: &mut [Participant<'_>]) -> Result<()> {
        let marks = self.committed_marks(participants)?;
        let mut outputs = participants.iter_mut().zip(marks);
        outputs.try_for_each(|(Participant::Rewindable(output), mark)| output.rewind(mark))
    }

    fn decide(&mut self, marks: Vec<SavedState>, advance: &Advance) -> Result<()> {
        self.run.lease.check()?;
        let mut next = self.committed.clone();
        next.marks = Some(marks);
        next.position = advance.position.clone().or(next.position);
        next.complete = advance.complete;
        next.counters = self.execution.counters + advance.counters;
        next.context = self.scope.step_context.clone();
        next.job_changes.record(self.job_context, &self.scope.job_context);

        let mut execution = self.execution.clone();
        next.mirror(&mut execution, &self.ownership.decider_name(), self.ownership.sequence + 1);
        execution.times.updated = self.run.clock.now();
        let session = self.ownership.transaction.begun()?;
        if self.shares_repository {
            self.run.repository.save_step_in(session, &execution)?;
        }
        if let Err(error) = self.ownership.commit(self.run, &next) {
            self.resolve(error)?;
        }
        self.committed = next;
        *self.execution = execution;
        self.job_context.clone_from(&self.scope.job_context);
        Ok(())
    }

    /// Finds out whether the commit that failed with `error` was made all the same.
    fn resolve(&mut self, error: Error) -> Result<()> {
        if ["data", class::DEADLOCK, class::FENCED].iter().any(|refusal| error.is(refusal)) {
            return Err(error);
        }
        let before = self.ownership.sequence;
        self.in_doubt = true;
        let stored =
            self.ownership.reconnect(self.run).map_err(|again| match again.is(class::FENCED) {
                true => again,
                false => error.clone().with_hint(
                    "whether the last chunk was committed is not known yet; \
                 the next run reads that from the checkpoint",
                ),
            })?;
        let writer = Checkpoint::decode(&stored)?.map(|checkpoint| checkpoint.step_execution);
        match stored.sequence.checked_sub(before) {
            Some(0) => {
                self.in_doubt = false;
                Err(error)
            }
            Some(1) if writer == Some(self.execution.id) => {
                self.in_doubt = false;
                tracing::warn!(
                    "the reply to a commit was lost, and the checkpoint shows that it was made"
                );
                Ok(())
            }
            _ => {
                Err(Error::new(class::FENCED, "the checkpoint was changed behind this run's back"))
            }
        }
    }

    fn mirror(&mut self, durability: Durability) -> Result<()> {
        if self.shares_repository {
            return Ok(());
        }
        match self.run.repository.save_step(self.execution, None, durability) {
            // The copy may lag. If the repository stays away, the lease runs out and ends the run.
            Err(error) if durability == Durability::Lazy && error.is("transient") => {
                tracing::warn!("the repository's counters are behind: {error}");
                Ok(())
            }
            saved => saved,
        }
    }
}
