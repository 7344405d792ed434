//! The ways in which a run is asked to stop.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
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
}

struct Seen {
    execution: i64,
    at: Timestamp,
    is_stopping: bool,
}

impl StopWatch {
    pub fn new(launcher: &Launcher, execution: i64) -> Self {
        let seen = Mutex::new(Seen { execution, at: launcher.clock.now(), is_stopping: false });
        Self { launcher: launcher.clone(), follows: None, seen }
    }

    pub fn following(self, instance: i64) -> Self {
        Self { follows: Some(instance), ..self }
    }

    /// Looks again, unless it did within `patience`.
    pub fn has_seen_stop(&self, patience: Duration) -> bool {
        let clock = &self.launcher.clock;
        let seen = &mut *self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        if !seen.is_stopping && clock.now().duration_since(seen.at).unsigned_abs() >= patience {
            // A repository that stays away ends the run through its lease.
            seen.is_stopping = self.look(&mut seen.execution).unwrap_or(false);
            seen.at = clock.now();
        }
        seen.is_stopping
    }

    fn look(&self, execution: &mut i64) -> Result<bool> {
        let repository = &self.launcher.repository;
        let is_over = repository.status(*execution)? != Some(BatchStatus::Started);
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
        Ok(newest.status != BatchStatus::Started && !is_between_managers)
    }
}
