//! How an execution stands, and how it ended.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Where a job or step execution stands. The order is Spring Batch's, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BatchStatus {
    /// It ran to its end.
    Completed,
    /// It is recorded, and has not begun.
    Starting,
    /// It is running.
    Started,
    /// It was asked to stop, and is finishing its chunk.
    Stopping,
    /// It stopped at a commit, and can be resumed.
    Stopped,
    /// It failed or its process died, and it can be resumed.
    Failed,
    /// It was given up, and will not be resumed.
    Abandoned,
    /// What it committed is not known.
    Unknown,
}

impl BatchStatus {
    /// Every status, from best to worst.
    pub const ALL: [Self; 8] = [
        Self::Completed,
        Self::Starting,
        Self::Started,
        Self::Stopping,
        Self::Stopped,
        Self::Failed,
        Self::Abandoned,
        Self::Unknown,
    ];

    /// The name that is stored and printed, such as `COMPLETED`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Completed => "COMPLETED",
            Self::Starting => "STARTING",
            Self::Started => "STARTED",
            Self::Stopping => "STOPPING",
            Self::Stopped => "STOPPED",
            Self::Failed => "FAILED",
            Self::Abandoned => "ABANDONED",
            Self::Unknown => "UNKNOWN",
        }
    }

    /// Whether an instance whose execution has ended so never runs again.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Completed | Self::Abandoned)
    }

    /// Whether no end is recorded yet. The process may be dead all the same.
    pub fn is_running(self) -> bool {
        matches!(self, Self::Starting | Self::Started | Self::Stopping)
    }
}

impl fmt::Display for BatchStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for BatchStatus {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|status| status.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::config(format!("`{name}` is not a batch status")))
    }
}

/// How an execution ended, in words that the job chooses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExitStatus {
    /// A short code, such as `COMPLETED` or `NO INPUT`.
    pub code: String,
    /// More about it, or nothing.
    pub description: String,
}

impl ExitStatus {
    /// An exit status with no description.
    pub fn new(code: impl Into<String>) -> Self {
        Self { code: code.into(), description: String::new() }
    }

    pub(crate) fn failed(error: &Error) -> Self {
        Self::from(BatchStatus::Failed).described(error.to_string())
    }

    /// The more severe of two codes, with both descriptions. Severity rises from codes that begin with
    /// `EXECUTING` over `COMPLETED`, `NOOP`, `STOPPED`, `FAILED` and `UNKNOWN` to any other. Of two
    /// that are equally severe, the later in the alphabet wins.
    pub fn and(self, other: Self) -> Self {
        const KNOWN: [&str; 6] = ["EXECUTING", "COMPLETED", "NOOP", "STOPPED", "FAILED", "UNKNOWN"];
        let severity =
            |code: &str| KNOWN.iter().take_while(|known| !code.starts_with(**known)).count();
        let code =
            std::cmp::max_by(self.code, other.code, |a, b| (severity(a), a).cmp(&(severity(b), b)));
        let mut descriptions = vec![self.description, other.description];
        descriptions.retain(|description| !description.is_empty());
        descriptions.dedup();
        Self { code, description: descriptions.join("; ") }
    }

    /// The same code with this description.
    pub fn described(self, description: impl Into<String>) -> Self {
        Self { description: description.into(), ..self }
    }
}

impl From<BatchStatus> for ExitStatus {
    fn from(status: BatchStatus) -> Self {
        Self::new(status.name())
    }
}
