//! The moments at which a job file's listener can act.

use chunkwise_core::{BatchStatus, Counters, Error, ExitStatus, Phase, Reject, Scope};

use crate::facts::Facts;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Event {
    BeforeJob,
    AfterJob,
    BeforeStep,
    AfterStep,
    BeforeChunk,
    Skip,
    BeforeCommit,
    AfterChunk,
    ChunkError,
    Retry,
}

/// The first of each list is the default.
pub(crate) type Events = &'static [(&'static str, Event)];

pub(crate) const OF_JOBS: Events =
    &[("after-job", Event::AfterJob), ("before-job", Event::BeforeJob)];

pub(crate) const OF_STEPS: Events = &[
    ("after-step", Event::AfterStep),
    ("before-step", Event::BeforeStep),
    ("before-chunk", Event::BeforeChunk),
    ("skip", Event::Skip),
    ("before-commit", Event::BeforeCommit),
    ("after-chunk", Event::AfterChunk),
    ("chunk-error", Event::ChunkError),
    ("retry", Event::Retry),
];

/// Which of a step's events one of its executions tells its listeners of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hearing {
    Everything,
    /// What frames the whole step, such as emptying its table, happens once.
    Manager,
    Partition,
}

impl Hearing {
    pub fn covers(self, event: Event) -> bool {
        self == Self::Everything || event.frames_the_step() == (self == Self::Manager)
    }
}

impl Event {
    pub fn frames_the_step(self) -> bool {
        matches!(self, Self::BeforeStep | Self::AfterStep)
    }

    pub fn name(self) -> &'static str {
        let mut all = OF_JOBS.iter().chain(OF_STEPS);
        all.find(|(_, event)| *event == self).map_or("", |(name, _)| name)
    }

    /// Whether it falls in a transaction that carries the step's checkpoint.
    pub fn has_transaction(self) -> bool {
        self.is_in_chunk() || self.frames_the_step()
    }

    pub fn is_in_chunk(self) -> bool {
        matches!(self, Self::BeforeChunk | Self::Skip | Self::BeforeCommit)
    }

    pub fn stops_read_ahead(self) -> bool {
        matches!(self, Self::BeforeChunk | Self::BeforeCommit | Self::AfterChunk | Self::ChunkError)
    }

    /// The names and types of its facts, with values that mean nothing.
    pub fn blank_facts(self) -> Facts {
        let (facts, error) = (Facts::of(&Scope::default()), Error::config(""));
        let outcome = |facts: Facts| facts.outcome(BatchStatus::Completed, &ExitStatus::new(""));
        match self {
            Self::BeforeJob | Self::BeforeStep | Self::BeforeChunk => facts,
            Self::AfterJob => outcome(facts),
            Self::AfterStep => outcome(facts).counters(Counters::default()),
            Self::BeforeCommit | Self::AfterChunk => facts.counters(Counters::default()),
            Self::Skip => facts.reject(&Reject::new(0, Phase::Read, &error)),
            Self::ChunkError => facts.error(&error),
            Self::Retry => facts.error(&error).count("attempt", 0),
        }
    }
}
