//! What a check is for, and what it says about each step.

use std::collections::HashSet;
use std::fmt;

/// Why a job file is [checked](crate::JobFile::check).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// To tell its author about it. Parameters and environment variables may be left out, and the
    /// header of each input that is a regular file is read. Columns that do not fit it are a
    /// problem in the first step, and later only a note, since an earlier step may write the input.
    Review,
    /// As `Review`, and also to ask its databases about tables, columns, rights and types.
    Connect,
    /// To run it now. Every parameter and every environment variable that a step uses must be
    /// there, and only the first step's header is read.
    Run,
}

/// How often a record lands in a step's target, however often the job is killed and run again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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

/// A guarantee, why it holds, and what would raise it.
pub(crate) struct Delivery {
    pub reason: String,
    /// `None` if it is exactly once.
    pub remedy: Option<String>,
}

impl Delivery {
    pub fn exactly_once(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), remedy: None }
    }

    pub fn at_least_once(reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { reason: reason.into(), remedy: Some(remedy.into()) }
    }

    /// That of a step with these `parts`: the weakest.
    pub fn of_all(mut parts: Vec<Self>) -> Self {
        let is_weak = parts.iter().any(|part| part.remedy.is_some());
        parts.retain(|part| part.remedy.is_some() == is_weak);
        let mut seen = HashSet::new();
        parts.retain(|part| seen.insert(part.reason.clone()));
        let (reasons, remedies): (Vec<_>, Vec<_>) =
            parts.into_iter().map(|part| (part.reason, part.remedy)).unzip();
        let remedies = remedies.into_iter().collect::<Option<Vec<_>>>().filter(|_| is_weak);
        Self {
            reason: reasons.join("; "),
            remedy: remedies.map(|remedies| remedies.join("; and ")),
        }
    }

    pub fn guarantee(&self) -> Guarantee {
        if self.remedy.is_some() { Guarantee::AtLeastOnce } else { Guarantee::ExactlyOnce }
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
    /// What would make it exactly once, if it is not.
    pub remedy: Option<String>,
    /// What could not be checked, or may go wrong when the step starts.
    pub notes: Vec<String>,
}
