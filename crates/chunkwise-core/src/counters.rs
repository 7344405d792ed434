//! What a step has committed.

use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

/// Committed work, in input records: `read = written + filtered + process_skips + write_skips`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Counters {
    /// Records that were read without an error.
    pub read: u64,
    /// Records that were written.
    pub written: u64,
    /// Records that a processor dropped on purpose.
    pub filtered: u64,
    /// Records that could not be read, and were skipped.
    pub read_skips: u64,
    /// Records that could not be processed, and were skipped.
    pub process_skips: u64,
    /// Records that could not be written, and were skipped.
    pub write_skips: u64,
    /// Chunks and tasklet calls that were committed. An empty chunk is not one.
    pub commits: u64,
    /// Rollbacks, of a whole transaction or to a savepoint.
    pub rollbacks: u64,
    /// Attempts after a failed one.
    pub retries: u64,
}

impl Counters {
    /// The skips of all three phases.
    pub fn skips(&self) -> u64 {
        self.read_skips + self.process_skips + self.write_skips
    }
}

impl Add for Counters {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            read: self.read + other.read,
            written: self.written + other.written,
            filtered: self.filtered + other.filtered,
            read_skips: self.read_skips + other.read_skips,
            process_skips: self.process_skips + other.process_skips,
            write_skips: self.write_skips + other.write_skips,
            commits: self.commits + other.commits,
            rollbacks: self.rollbacks + other.rollbacks,
            retries: self.retries + other.retries,
        }
    }
}

impl AddAssign for Counters {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}
