//! A transaction that begins on first use, so that a step holds no lock while it has no need of one.

use super::{Decision, Session};
use crate::Result;

pub(crate) struct LazyTransaction {
    session: Box<dyn Session>,
    open: bool,
}

impl LazyTransaction {
    pub fn new(session: Box<dyn Session>) -> Self {
        Self { session, open: false }
    }

    /// The session, for what happens between transactions.
    pub fn session(&mut self) -> &mut dyn Session {
        &mut *self.session
    }

    pub fn begun(&mut self) -> Result<&mut dyn Session> {
        if !self.open {
            self.session.begin()?;
            self.open = true;
        }
        Ok(&mut *self.session)
    }

    pub fn commit(&mut self, decision: &Decision<'_>) -> Result<()> {
        self.begun()?.commit(decision)?;
        self.open = false;
        Ok(())
    }

    pub fn rollback(&mut self) -> Result<()> {
        if std::mem::take(&mut self.open) { self.session.rollback() } else { Ok(()) }
    }
}
