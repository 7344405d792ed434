//! What stands in the way of a job, and where.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

/// A line of an XML file. Displays as `job.xml:12`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spot {
    /// As it was named.
    pub file: Arc<Path>,
    /// Counted from 1, unless it is about the whole file.
    pub line: Option<usize>,
}

impl Spot {
    pub(crate) fn whole(file: &Path) -> Self {
        Self { file: file.into(), line: None }
    }
}

impl fmt::Display for Spot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.display().fmt(f)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// Something that keeps a job from running, or that its author should know. It quotes no value that may be secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    /// Where.
    pub spot: Spot,
    /// What.
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
    /// If it is a bean that has no counterpart, what must be written in its place.
    pub port: Option<Role>,
}

impl Finding {
    pub(crate) fn new(spot: &Spot, message: impl Into<String>) -> Self {
        Self { spot: spot.clone(), message: message.into(), hint: None, port: None }
    }

    pub(crate) fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.spot, self.message)
    }
}

/// What a program can register a component as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Role {
    Reader,
    Processor,
    Writer,
    Tasklet,
    Partitioner,
    StepListener,
    ItemListener,
    JobListener,
    Decider,
}

impl Role {
    /// The Rust trait to implement, and the method of `Components` that registers it.
    pub(crate) fn in_rust(self) -> (&'static str, &'static str) {
        match self {
            Self::Reader => ("Reader", "reader"),
            Self::Processor => ("Processor", "processor"),
            Self::Writer => ("Writer", "writer"),
            Self::Tasklet => ("Tasklet", "tasklet"),
            Self::Partitioner => ("Partitioner", "partitioner"),
            Self::StepListener => ("StepListener", "step_listener"),
            Self::ItemListener => ("ItemListener", "item_listener"),
            Self::JobListener => ("JobListener", "job_listener"),
            Self::Decider => ("Fn", "decider"),
        }
    }
}
