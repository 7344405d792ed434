//! A decider whose statements are entries in a list, and whose commits and replies can be lost.

use std::sync::{Arc, Mutex};

use chunkwise::protocol::{
    Claim, Decider, Decision, Session, StepKey, StoredCheckpoint, Transaction,
};
use chunkwise::repository::{MemoryRepository, Repository};
use chunkwise::{Error, Reject, Result, TransactionSettings, Value, class};

use super::Faults;

/// Rolls the whole transaction back, as SQLite does over some refused rows.
pub const END_TRANSACTION: &str = "end";

type Entries = Vec<(String, i64)>;

#[derive(Clone)]
pub struct Ledger {
    faults: Faults,
    checkpoints: Arc<dyn Decider>,
    committed: Arc<Mutex<Entries>>,
}

impl Ledger {
    pub fn new(faults: Faults) -> Self {
        Self { faults, checkpoints: MemoryRepository::new().decider(), committed: Arc::default() }
    }

    /// The ids under which `what` is committed, in order.
    pub fn entries(&self, what: &str) -> Vec<i64> {
        let mut ids = self.as_committed(what);
        ids.sort_unstable();
        ids
    }

    pub fn as_committed(&self, what: &str) -> Vec<i64> {
        let committed = self.committed.lock().unwrap();
        committed.iter().filter(|entry| entry.0 == what).map(|entry| entry.1).collect()
    }
}

impl Decider for Ledger {
    fn name(&self) -> String {
        "the ledger".to_owned()
    }

    fn connect(&self) -> Result<Box<dyn Session>> {
        let checkpoints = self.checkpoints.connect()?;
        Ok(Box::new(Open { ledger: self.clone(), checkpoints, pending: None, savepoints: [0; 2] }))
    }
}

struct Open {
    ledger: Ledger,
    checkpoints: Box<dyn Session>,
    /// `None` outside a transaction, where any statement is a fault of the engine.
    pending: Option<Entries>,
    savepoints: [usize; 2],
}

impl Transaction for Open {
    fn execute(&mut self, what: &str, values: &[Value]) -> Result<u64> {
        self.pending.as_mut().expect("a transaction").push((what.to_owned(), values[0].get()?));
        self.pending.take_if(|_| what == END_TRANSACTION);
        Ok(1)
    }

    fn query(&mut self, _: &str, _: &[Value]) -> Result<Vec<Vec<Value>>> {
        unreachable!("no component asks")
    }
}

impl Session for Open {
    fn peek(&mut self, key: &StepKey) -> Result<Option<StoredCheckpoint>> {
        self.checkpoints.peek(key)
    }

    fn claim(&mut self, claim: &Claim<'_>) -> Result<Option<StoredCheckpoint>> {
        self.ledger.faults.passing()?;
        self.checkpoints.claim(claim)
    }

    fn begin(&mut self, _: &TransactionSettings) -> Result<()> {
        assert!(self.pending.replace(Entries::new()).is_none(), "a transaction is open");
        Ok(())
    }

    fn savepoint(&mut self, level: u8) -> Result<()> {
        self.savepoints[usize::from(level)] = self.pending.as_ref().expect("a transaction").len();
        Ok(())
    }

    fn rollback_to(&mut self, level: u8) -> Result<bool> {
        let kept = self.savepoints[usize::from(level)];
        Ok(self.pending.as_mut().map(|pending| pending.truncate(kept)).is_some())
    }

    fn commit(&mut self, decision: &Decision<'_>) -> Result<()> {
        let Ledger { faults, committed, .. } = &self.ledger;
        let lost =
            || if faults.strikes(2) { Err(Error::new(class::CONNECTION, "lost")) } else { Ok(()) };
        let pending = self.pending.take().expect("a transaction");
        faults.passing().and_then(|()| lost())?;
        self.checkpoints.commit(decision)?;
        committed.lock().unwrap().extend(pending);
        lost()
    }

    fn rollback(&mut self) -> Result<()> {
        self.pending = None;
        Ok(())
    }

    fn rejects(&mut self, key: &StepKey, after: u64, limit: usize) -> Result<Vec<Reject>> {
        self.checkpoints.rejects(key, after, limit)
    }
}
