//! The one loop of every step: try a transaction, commit it or roll it back, and tell the listeners.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::{Definition, Step};
use crate::launch::Run;
use crate::listener::StepListener;
use crate::policy::is_hopeless;
use crate::protocol::{Advance, Committer, Participant};
use crate::{BatchStatus, Error, Point, Propagation, Reject, Result, RetryPolicy, class};

/// What a step does in each transaction: a chunk, or a call of a tasklet.
pub(super) trait Body {
    /// Its components that are also listeners.
    fn listeners(&mut self) -> Vec<&mut dyn StepListener>;

    fn participants(&mut self) -> Vec<Participant<'_>> {
        Vec::new()
    }

    fn is_transactional(&self) -> bool {
        true
    }

    /// Opens the components, and commits that.
    fn open(&mut self, committer: &mut Committer<'_>, may_read_ahead: bool) -> Result<()>;

    /// Waits, outside any transaction, for what others do for the step. False if a stop came first.
    fn await_others(&mut self, _: &mut Committer<'_>) -> Result<bool> {
        Ok(true)
    }

    /// Does the work of the next transaction, or of the one that was rolled back.
    fn attempt(
        &mut self,
        committer: &mut Committer<'_>,
        attempts: &Attempts,
    ) -> Result<Advance, Fault>;

    /// Tells the listeners that were `added` to the step, and its own, of each skipped record.
    fn tell_skips(
        &mut self,
        _: &[Reject],
        _added: &mut [Box<dyn StepListener>],
        _: &mut Committer<'_>,
    ) -> Result<()> {
        Ok(())
    }

    /// An error of the commit or a listener, with the place of the records and without their secrets.
    fn explain(&self, error: Error) -> Error {
        error
    }

    /// Whether its work is the step's own, so that a failure counts as a rollback.
    fn counts_rollbacks(&self) -> bool {
        true
    }

    fn rolled_back(&mut self) {}

    fn committed(&mut self, _: &Run) -> Result<()> {
        Ok(())
    }
}

/// Why a transaction is rolled back.
pub(super) enum Fault {
    /// The retry policy decides. Attempts are counted for the `record`, or else for the chunk.
    Failed {
        error: Error,
        record: Option<usize>,
    },
    Final(Error),
    /// The database ended the transaction over a refused record, which the next attempt knows of.
    StartOver,
    /// The step ends STOPPED, although nobody has asked the job to stop.
    Stop,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Failed { error, record: None }
    }
}

/// The failures of one chunk.
pub(super) struct Attempts {
    policy: Option<Arc<dyn RetryPolicy>>,
    failures: HashMap<Option<usize>, u32>,
}

impl Attempts {
    pub fn would_retry(&self, error: &Error, record: Option<usize>) -> bool {
        self.pause(error, record).is_some()
    }

    fn pause(&self, error: &Error, record: Option<usize>) -> Option<Duration> {
        let policy = self.policy.as_ref().filter(|_| !is_hopeless(error))?;
        policy.pause(error, self.failures.get(&record).unwrap_or(&0) + 1)
    }
}

pub(super) struct Driver<'c, 'a> {
    committer: &'c mut Committer<'a>,
    body: Box<dyn Body>,
    added: Vec<Box<dyn StepListener>>,
    retry: Option<Arc<dyn RetryPolicy>>,
}

impl<'c, 'a> Driver<'c, 'a> {
    pub fn new(step: &Step, committer: &'c mut Committer<'a>) -> Result<Self> {
        let Definition { work, settings } = step.define(committer.scope())?;
        let lost = Error::new(class::CONNECTION, "");
        let waits = settings.retry.as_ref().filter(|retry| retry.pause(&lost, 1).is_some());
        committer.configure(
            settings.transaction,
            waits.map(|retry| retry.reconnect_patience()).unwrap_or_default(),
        );
        let added = settings
            .listeners
            .iter()
            .map(|build| build(committer.scope()))
            .collect::<Result<_>>()?;
        let body = work.build(step, &settings, committer)?;
        if !body.is_transactional() || settings.transaction.propagation == Propagation::NotSupported
        {
            committer.expect_loose_work();
        }
        Ok(Self { committer, body, added, retry: settings.retry })
    }

    /// Runs the step to its end, which it records in the execution unless it fails as fenced.
    pub fn run(mut self) -> Result<()> {
        let outcome =
            Error::catching(|| self.work()).map_err(|error| self.committer.run.explain(error));
        self.committer.end(outcome)?;
        let is_complete = self.committer.execution().status == BatchStatus::Completed;
        // A kill fell between the listeners' commit and the repository's.
        if let Some(exit) = self.committer.concluded_with().filter(|_| is_complete) {
            self.committer.replace_exit(exit);
        } else if let Err(error) = Error::catching(|| self.conclude()) {
            self.undo(&error);
            self.committer.end(Err(self.committer.run.explain(error)))?;
        }
        Ok(())
    }

    fn work(&mut self) -> Result<BatchStatus> {
        if self.committer.concluded_with().is_none() {
            match Error::catching(|| self.open()).inspect_err(|error| self.undo(error)) {
                Err(error) if self.committer.run.has_stopped_waiting(&error) => {
                    return Ok(BatchStatus::Stopped);
                }
                opened => opened?,
            }
        }
        while !self.committer.is_complete() {
            if !self.body.await_others(self.committer)?
                || self.committer.run.stop_requested()
                || !self.transact()?
            {
                return Ok(BatchStatus::Stopped);
            }
        }
        self.committer.publish(&mut self.body.participants())?;
        Ok(BatchStatus::Completed)
    }

    fn open(&mut self) -> Result<()> {
        self.in_order(|listener, committer| listener.before_step(&mut committer.cx()))?;
        if self.committer.is_complete() {
            return self.committer.commit_aside(None);
        }
        let is_watched =
            all(&mut self.added, &mut *self.body).iter().any(|listener| listener.watches_chunks());
        self.body.open(self.committer, !is_watched)?;
        self.committer
            .scope()
            .partition
            .iter()
            .try_for_each(|assignment| assignment.require_taken())
    }

    fn conclude(&mut self) -> Result<()> {
        if all(&mut self.added, &mut *self.body).is_empty() {
            return Ok(());
        }
        let mut step = self.committer.execution().clone();
        self.in_reverse(|listener, committer| {
            step.exit =
                listener.after_step(&step, &mut committer.cx())?.unwrap_or(step.exit.clone());
            Ok(())
        })?;
        self.committer.commit_aside(
            Some(step.exit.clone()).filter(|_| step.status == BatchStatus::Completed),
        )?;
        self.committer.replace_exit(step.exit);
        Ok(())
    }

    /// Commits the next transaction, in as many attempts as are allowed. False if a stop came first.
    fn transact(&mut self) -> Result<bool> {
        let mut attempts = Attempts { policy: self.retry.clone(), failures: HashMap::new() };
        let outcome = loop {
            let fault = match Error::catching(|| Ok(self.attempt(&attempts))) {
                Ok(Ok(advance)) => break Ok(advance),
                Ok(Err(fault)) => fault,
                Err(panic) => Fault::Final(self.body.explain(panic)),
            };
            match self.recover(fault, &mut attempts) {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(error) => break Err(error),
            }
        };
        if let Ok(advance) = &outcome {
            self.committer.run.reached(Point::Decided)?;
            self.committer.finish_branches()?;
            self.body.committed(self.committer.run)?;
            self.committer.after_commit(advance)?;
        }
        if !attempts.failures.is_empty()
            && !outcome.as_ref().is_err_and(|error| error.is(class::FENCED))
        {
            self.in_reverse(|listener, committer| {
                listener.after_retry(outcome.as_ref().err(), committer.scope())
            })?;
        }
        outcome?;
        self.in_reverse(|listener, committer| {
            listener.after_chunk(committer.execution(), committer.scope())
        })?;
        Ok(true)
    }

    fn attempt(&mut self, attempts: &Attempts) -> Result<Advance, Fault> {
        self.in_order(|listener, committer| listener.before_chunk(&mut committer.cx()))?;
        let advance = self.body.attempt(self.committer, attempts)?;
        self.commit(&advance).map_err(|error| self.body.explain(error))?;
        Ok(advance)
    }

    fn commit(&mut self, advance: &Advance) -> Result<()> {
        self.body.tell_skips(&advance.rejects, &mut self.added, self.committer)?;
        self.in_order(|listener, committer| {
            listener.before_commit(&advance.counters, &mut committer.cx())
        })?;
        self.committer.commit(&mut self.body.participants(), advance)
    }

    /// Rolls back, and prepares the next attempt if there is to be one. False if a stop came first.
    fn recover(&mut self, fault: Fault, attempts: &mut Attempts) -> Result<bool> {
        let (error, record, pause) = match fault {
            Fault::StartOver => return self.roll_back().map(|()| true),
            Fault::Stop => return self.roll_back().map(|()| false),
            Fault::Final(error) => (error, None, None),
            Fault::Failed { error, record } => {
                let pause = attempts.pause(&error, record);
                (error, record, pause)
            }
        };
        let error = self.committer.run.explain(error);
        if error.is(class::FENCED) || self.committer.is_in_doubt() {
            return Err(error);
        }
        if self.body.counts_rollbacks() {
            self.committer.count_rollback();
        }
        let rolled_back = self.roll_back();
        self.in_reverse(|listener, committer| listener.on_chunk_error(&error, committer.scope()))?;
        let earlier = attempts.failures.get(&record).copied().unwrap_or(0);
        let (Some(pause), Ok(())) = (pause, rolled_back.inspect_err(warn_of_rollback)) else {
            let is_exhausted = earlier > 0 && !is_hopeless(&error);
            return Err(if is_exhausted {
                error.about(format_args!("attempt {} failed too", earlier + 1))
            } else {
                error
            });
        };
        let failures = earlier + 1;
        attempts.failures.insert(record, failures);
        let when = if pause.is_zero() { "at once".to_owned() } else { format!("in {pause:.1?}") };
        tracing::warn!(
            "attempt {failures} failed, and the next follows {when}: {}: {error}",
            error.class()
        );
        self.in_reverse(|listener, committer| {
            listener.on_retry_error(&error, failures, committer.scope())
        })?;
        if !self.committer.run.pause(pause)
            || !self.committer.prepare_retry(&error, &mut self.body.participants())?
        {
            return Ok(false);
        }
        self.in_order(|listener, committer| {
            listener.before_retry(failures + 1, committer.scope())
        })?;
        Ok(true)
    }

    fn roll_back(&mut self) -> Result<()> {
        self.body.rolled_back();
        self.committer.rollback(&mut self.body.participants())
    }

    /// Rolls back a transaction that had no part in any participant.
    fn undo(&mut self, error: &Error) {
        if !error.is(class::FENCED) {
            let _ = self.committer.rollback(&mut []).inspect_err(warn_of_rollback);
        }
    }

    fn in_order(
        &mut self,
        mut call: impl FnMut(&mut dyn StepListener, &mut Committer<'a>) -> Result<()>,
    ) -> Result<()> {
        all(&mut self.added, &mut *self.body)
            .into_iter()
            .try_for_each(|listener| call(listener, self.committer))
    }

    fn in_reverse(
        &mut self,
        mut call: impl FnMut(&mut dyn StepListener, &mut Committer<'a>) -> Result<()>,
    ) -> Result<()> {
        all(&mut self.added, &mut *self.body)
            .into_iter()
            .rev()
            .try_for_each(|listener| call(listener, self.committer))
    }
}

fn all<'l>(
    added: &'l mut [Box<dyn StepListener>],
    body: &'l mut dyn Body,
) -> Vec<&'l mut dyn StepListener> {
    added.iter_mut().map(|listener| &mut **listener).chain(body.listeners()).collect()
}

fn warn_of_rollback(error: &Error) {
    tracing::warn!("the next run will finish the rollback, which failed: {error}");
}
