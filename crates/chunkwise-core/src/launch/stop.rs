//! The ways in which a run is asked to stop.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, TryLockError};
use std::time::Duration;

use jiff::Timestamp;

use crate::repository::Query;
use crate::{BatchStatus, Launcher, Result};

/// Is raised as soon as one of its sources says so.
#[derive(Clone, Default)]
pub(crate) struct StopSignal(Vec<Arc<dyn Fn() -> bool + Send + Sync>>);

impl StopSignal {
    pub fn or(mut self, source: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        self.0.push(Arc::new(source));
        self
    }

    pub fn is_raised(&self) -> bool {
        self.0.iter().any(|source| source())
    }
}

impl fmt::Debug for StopSignal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("StopSignal")
    }
}

/// Learns from the repository of a stop that another process asks for, or of a takeover.
pub(crate) struct StopWatch {
    launcher: Launcher,
    /// The id of the instance, if a takeover is no reason to stop.
    follows: Option<i64>,
    seen: Mutex<Seen>,
    is_stopping: AtomicBool,
}

struct Seen {
    execution: i64,
    at: Timestamp,
}

impl StopWatch {
    pub fn new(launcher: &Launcher, execution: i64) -> Self {
        let seen = Mutex::new(Seen { execution, at: launcher.clock.now() });
        Self {
            launcher: launcher.clone(),
            follows: None,
            seen,
            is_stopping: AtomicBool::new(false),
        }
    }

    pub fn following(self, instance: i64) -> Self {
        Self { follows: Some(instance), ..self }
    }

    /// Looks again, unless it did within `patience`. With any patience it does not wait for another
    /// thread's look, which may itself be waiting for the caller's open transaction.
    pub fn has_seen_stop(&self, patience: Duration) -> bool {
        let (clock, is_stopping) =
            (&self.launcher.clock, || self.is_stopping.load(Ordering::Relaxed));
        let seen = match self.seen.try_lock() {
            Ok(seen) => Ok(seen),
            Err(TryLockError::Poisoned(poisoned)) => Err(poisoned),
            Err(TryLockError::WouldBlock) if patience.is_zero() => self.seen.lock(),
            Err(TryLockError::WouldBlock) => return is_stopping(),
        };
        let seen = &mut *seen.unwrap_or_else(PoisonError::into_inner);
        if !is_stopping() && clock.now().duration_since(seen.at).unsigned_abs() >= patience {
            // A repository that stays away ends the run through its lease.
            self.is_stopping
                .store(self.look(&mut seen.execution).unwrap_or(false), Ordering::Relaxed);
            seen.at = clock.now();
        }
        is_stopping()
    }

    fn look(&self, execution: &mut i64) -> Result<bool> {
        let repository = &self.launcher.repository;
        let goes_on = |status| matches!(status, BatchStatus::Starting | BatchStatus::Started);
        let is_over = !repository.status(*execution)?.is_some_and(goes_on);
        let Some(instance) = self.follows.filter(|_| is_over) else { return Ok(is_over) };
        let newest = Query {
            instance: Some(instance),
            limit: Some(1),
            step: Some(String::new()),
            ..Query::default()
        };
        let Some(newest) = repository.executions(&newest)?.pop() else { return Ok(true) };
        *execution = newest.id;
        let is_between_managers = newest.status == BatchStatus::Failed && newest.details.killed;
        Ok(!goes_on(newest.status) && !is_between_managers)
    }
}
