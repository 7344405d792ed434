//! The ways in which a run is asked to stop.

use std::fmt;
use std::sync::Arc;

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
