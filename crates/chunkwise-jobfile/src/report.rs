//! What a check is for, and what it says about each step.

use std::fmt;

/// Why a job file is [checked](crate::JobFile::check).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// To tell its author about it. Parameters and environment variables may be left out, and the
    /// header of each input that is a regular file is read.
    Review,
    /// As `Review`, and also to ask its databases about tables, columns, rights and types.
    Connect,
    /// To run it now. Every parameter and every environment variable that a step uses must be
    /// there, and only the first step's header is read.
    Run,
}

/// How often a record lands in a step's target, however often the job is killed and run again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guarantee {
    /// Once.
    ExactlyOnce,
    /// Once, or more often after a kill.
    AtLeastOnce,
}

impl fmt::Display for Guarantee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::ExactlyOnce => "exactly once",
            Self::AtLeastOnce => "at least once",
        })
    }
}

/// What a check found out about one step.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StepReport {
    /// The step's name.
    pub name: String,
    /// What it promises.
    pub guarantee: Guarantee,
    /// Why, in a line.
    pub reason: String,
    /// What could not be checked, or may go wrong when the step starts.
    pub notes: Vec<String>,
}
