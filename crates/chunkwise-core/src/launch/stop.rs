//! The ways in which a run is asked to stop.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jiff::Timestamp;

use crate::{BatchStatus, Launcher};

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
    execution: i64,
    /// When it last looked, and whether it has seen a stop.
    seen: Mutex<(Timestamp, bool)>,
}

impl StopWatch {
    pub fn new(launcher: &Launcher, execution: i64) -> Self {
        let seen = Mutex::new((launcher.clock.now(), false));
        Self { launcher: launcher.clone(), execution, seen }
    }

    /// Looks again, unless it did within `patience`.
    pub fn has_seen_stop(&self, patience: Duration) -> bool {
        let Launcher { repository, clock, .. } = &self.launcher;
        let (looked, has_seen) = &mut *self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        if !*has_seen && clock.now().duration_since(*looked).unsigned_abs() >= patience {
            // A repository that stays away ends the run through its lease.
            let status = repository.status(self.execution);
            *has_seen = status.is_ok_and(|status| status != Some(BatchStatus::Started));
            *looked = clock.now();
        }
        *has_seen
    }
}
