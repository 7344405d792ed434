use std::time::Duration;

/// Closes a chunk before it has all of its records. Asked after each one.
pub trait CompletionPolicy: Send + Sync + 'static {
    /// Whether a chunk that holds `fill` should be written now.
    fn is_complete(&self, fill: Fill) -> bool;
}

impl<F: Fn(Fill) -> bool + Send + Sync + 'static> CompletionPolicy for F {
    fn is_complete(&self, fill: Fill) -> bool {
        self(fill)
    }
}

/// What a chunk holds so far.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Fill {
    /// Its records, those that could not be read included.
    pub records: usize,
    /// Roughly what they take in memory.
    pub bytes: usize,
    /// The time since its reading began.
    pub elapsed: Duration,
}
