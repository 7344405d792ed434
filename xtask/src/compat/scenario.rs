//! A job and its launches, in words that both engines understand.
//!
//! What a component does depends only on the scenario and on how often it was started or asked, never
//! on the engine. A step's starts are numbered from 0, over all launches.

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Scenario {
    pub job: Job,
    pub has_parameters: bool,
    /// How often the same instance is launched, whatever the outcomes.
    pub launches: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Job {
    pub name: String,
    pub restartable: bool,
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Node {
    /// Unique in the scenario.
    pub name: String,
    #[serde(flatten)]
    pub kind: Kind,
    pub transitions: Vec<Transition>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Step(Box<Step>),
    /// Gives these answers in turn, and then the exit code of the last step, or [`NO_STEP`].
    Decider(Vec<&'static str>),
    Flow(Vec<Node>),
}

pub const NO_STEP: &str = "NO STEP";

#[derive(Clone, Debug, Serialize)]
pub struct Transition {
    pub on: String,
    pub then: Then,
    /// The next node, or where a stop restarts.
    pub target: Option<String>,
    pub exit_code: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Then {
    Next,
    End,
    Fail,
    Stop,
}

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub start_limit: Option<u32>,
    pub allow_start_if_complete: bool,
    /// What an after-step listener returns, for each start.
    pub exit_codes: Vec<Option<&'static str>>,
    #[serde(flatten)]
    pub work: Work,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    Tasklet(Tasklet),
    Chunks(Chunks),
    Job(Job),
}

/// Each call writes its own number, from 1, and keeps it in the step's context.
#[derive(Clone, Debug, Serialize)]
pub struct Tasklet {
    pub calls: u32,
    /// For each start, the number from which calls fail.
    pub failing_calls: Vec<Option<u32>>,
}

/// Reads the numbers from 1 to `items`, and writes those that are not filtered.
#[derive(Clone, Debug, Serialize)]
pub struct Chunks {
    pub items: u32,
    pub size: usize,
    pub filtered: Vec<u32>,
    /// At most one for each item.
    pub faults: Vec<Fault>,
    pub skip: Option<Policy>,
    pub retry: Option<Policy>,
    /// Whether chunkwise is told to count skips as Spring Batch does.
    #[serde(skip)]
    pub skips_per_attempt: bool,
    /// Whether chunkwise processes with a closure, and so reads ahead.
    #[serde(skip)]
    pub reads_ahead: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Fault {
    pub item: u32,
    pub phase: Phase,
    pub error_class: &'static str,
    /// It is mended after this many starts.
    pub starts: usize,
    /// How often it strikes in each start, if it passes at all.
    pub times: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Read,
    Process,
    Write,
}

#[derive(Clone, Debug, Serialize)]
pub struct Policy {
    /// Skips, or attempts.
    pub limit: u32,
    pub include: Vec<&'static str>,
    pub exclude: Vec<&'static str>,
}

impl Policy {
    pub fn covers(&self, class: &str) -> bool {
        let nearest = |listed: &[&str]| {
            let above = listed.iter().filter(|listed| class.starts_with(**listed));
            above.map(|listed| listed.len()).max()
        };
        nearest(&self.include) > nearest(&self.exclude)
    }
}

/// The faults that one start of a chunk step meets.
#[derive(Clone)]
pub struct Faults(Vec<Fault>);

impl Faults {
    pub fn new(chunks: &Chunks, start: usize) -> Self {
        Self(chunks.faults.iter().filter(|fault| start < fault.starts).cloned().collect())
    }

    /// The class of the error that `item` fails with this time, if it does.
    pub fn strike(&mut self, phase: Phase, item: u32) -> Option<&'static str> {
        let fault = self.0.iter_mut().find(|fault| (fault.phase, fault.item) == (phase, item))?;
        if let Some(times) = &mut fault.times {
            *times = times.checked_sub(1)?;
        }
        Some(fault.error_class)
    }
}

/// What `script` has for the start of that number.
pub fn pick<T: Copy>(script: &[Option<T>], start: usize) -> Option<T> {
    script.get(start).copied().flatten()
}
