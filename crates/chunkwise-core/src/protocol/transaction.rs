//! A transaction that begins on first use, so that a step holds no lock while it has no need of one.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Decision, Session};
use crate::{Clock, Error, Propagation, Result, TransactionSettings, class};

pub(crate) struct LazyTransaction {
    pub session: Box<dyn Session>,
    pub settings: TransactionSettings,
    clock: Arc<dyn Clock>,
    began: Option<Timestamp>,
}

impl LazyTransaction {
    pub fn new(session: Box<dyn Session>, clock: Arc<dyn Clock>) -> Self {
        Self { session, settings: TransactionSettings::default(), clock, began: None }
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

    pub fn begun(&mut self) -> Result<&mut dyn Session> {
        match (self.began, self.settings.timeout) {
            (None, _) => {
                self.session.begin(&self.settings)?;
                self.began = Some(self.clock.now());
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
        self.begun()?.commit(decision)?;
        self.began = None;
        Ok(())
    }

    pub fn rollback(&mut self) -> Result<()> {
        self.began.take().map_or(Ok(()), |_| self.session.rollback())
    }
}
