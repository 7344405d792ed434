//! A transaction that begins on first use, so that a step holds no lock while it has no need of one.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::branches::Branches;
use super::{Decision, Session, Transaction};
use crate::{Clock, Error, Propagation, Result, TransactionSettings, class};

const LOCK_WAIT: Duration = Duration::from_secs(10);

pub(crate) struct LazyTransaction {
    pub session: Box<dyn Session>,
    pub branches: Branches,
    pub settings: TransactionSettings,
    clock: Arc<dyn Clock>,
    began: Option<Timestamp>,
}

impl LazyTransaction {
    pub fn new(session: Box<dyn Session>, branches: Branches, clock: Arc<dyn Clock>) -> Self {
        Self { session, branches, settings: TransactionSettings::default(), clock, began: None }
    }

    pub fn is_open(&self) -> bool {
        self.began.is_some()
    }

    /// The session as the step's components get it.
    pub fn for_work(&mut self) -> Result<&mut dyn Session> {
        match self.settings.propagation {
            Propagation::Required => self.begun(),
            Propagation::NotSupported => Ok(&mut *self.session),
        }
    }

    /// As [`for_work`](Self::for_work), or the branch on `resource` if there is one.
    pub fn for_work_on(&mut self, resource: &str) -> Result<&mut dyn Transaction> {
        let Some(index) = self.branches.index_of(resource) else { return Ok(self.for_work()?) };
        self.begun()?;
        let branch = self.branches.open.get_mut(index);
        Ok(&mut **branch.ok_or_else(|| Error::internal("a branch has no connection"))?)
    }

    pub fn begun(&mut self) -> Result<&mut dyn Session> {
        match (self.began, self.settings.timeout) {
            (None, _) => {
                self.settings.lock_wait =
                    (self.branches.count() > 0).then(|| self.settings.timeout.unwrap_or(LOCK_WAIT));
                self.session.begin(&self.settings)?;
                self.began = Some(self.clock.now());
                self.branches.begin(&self.settings)?;
            }
            (Some(began), Some(limit))
                if self.clock.now().duration_since(began).unsigned_abs() > limit =>
            {
                return Err(Error::new(
                    class::TIMEOUT,
                    format!("the transaction took longer than {limit:?}"),
                ));
            }
            _ => {}
        }
        Ok(&mut *self.session)
    }

    pub fn commit(&mut self, decision: &Decision<'_>) -> Result<()> {
        self.session.commit(decision)?;
        self.began = None;
        Ok(())
    }

    pub fn rollback(&mut self) -> Result<()> {
        let Some(_) = self.began.take() else { return Ok(()) };
        let branches = self.branches.rollback();
        self.session.rollback().and(branches)
    }

    pub fn savepoint(&mut self, level: u8) -> Result<()> {
        self.session.savepoint(level)?;
        self.branches.open.iter_mut().try_for_each(|branch| branch.savepoint(level))
    }

    /// False if any of the databases has already ended its whole transaction.
    pub fn rollback_to(&mut self, level: u8) -> Result<bool> {
        let is_alive = self.session.rollback_to(level)?;
        let mut branches = self.branches.open.iter_mut();
        branches.try_fold(is_alive, |is_alive, branch| Ok(is_alive && branch.rollback_to(level)?))
    }

    pub fn savepoint_budget(&self) -> Option<usize> {
        let of_branches = self.branches.open.iter().filter_map(|branch| branch.savepoint_budget());
        of_branches.chain(self.session.savepoint_budget()).min()
    }
}
