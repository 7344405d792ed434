//! The order in which steps run: how it is defined, checked, drawn and followed.

mod chart;
mod graph;
mod lane;
mod mermaid;
mod patterns;
mod split;
mod walk;
mod ways;

use std::sync::Arc;

pub use self::chart::{Arrow, Chart, ChartNode, Shape, Way};
pub(crate) use self::graph::Graph;
pub(crate) use self::lane::{Lane, LaneRecord};
pub use self::patterns::ExitPatterns;
pub use self::split::Split;
pub(crate) use self::walk::{Place, Walk};
use crate::{BatchStatus, Error, Result, Scope, Step, StepExecution};

type Decide = Arc<dyn Fn(&Scope, Option<&StepExecution>) -> Result<String> + Send + Sync>;

/// Steps, deciders, nested flows and splits, and the ways between them. Clone one to use it again.
///
/// ```
/// # use chunkwise_core::{Flow, Repeat, Step, Then};
/// # let step = |name| Step::from_fn(name, |_| Ok(Repeat::Finished));
/// let flow = Flow::new()
///     .step(step("check"))
///     .on("FAILED", Then::fail().exit_code("EARLY TERMINATION"))
///     .on("REVIEW*", Then::stop().restart_at("publish"))
///     .on("*", Then::next("publish"))
///     .step(step("publish"));
/// assert!(flow.problems().is_empty());
/// ```
///
/// It begins at its first node. A node with no [`on`](Flow::on) leads to the next one, unless it has
/// failed or its exit code is `FAILED`: that fails the flow.
///
/// # Restarts
///
/// After a failure or a stop, a job goes through its flow from the start, and asks deciders again.
///
/// | The step's last execution | The restart |
/// | --- | --- |
/// | COMPLETED | Passes over it, by its stored exit code, unless it may [start if complete](Step::allow_start_if_complete). |
/// | FAILED or STOPPED | Resumes it. |
/// | ABANDONED | Passes over it. |
/// | UNKNOWN | Is refused. |
///
/// A failed step is abandoned once its flow goes on to a step, or its own stop restarts elsewhere.
///
/// In a loop, it passes over only what the last round had done, and later rounds run every step. A
/// completed step then starts from its beginning, and a failed one resumes.
///
/// A decider cannot lead a restart out of a loop before the round that was cut short is finished.
///
/// After a kill, a job goes on where it was, and so takes the way that it would have taken.
#[derive(Clone, Default)]
#[must_use]
pub struct Flow {
    entries: Vec<Entry>,
    has_stray_transition: bool,
    keeps_names: bool,
}

crate::opaque_debug!(Flow);

#[derive(Clone)]
struct Entry {
    name: String,
    part: Part,
    transitions: Vec<(String, Then)>,
}

#[derive(Clone)]
enum Part {
    Step(Step),
    Decider(Decide),
    Flow(Flow),
    Split(Split),
}

impl Flow {
    /// A flow with no node.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a step.
    pub fn step(self, step: Step) -> Self {
        self.add(step.name().to_owned(), Part::Step(step))
    }

    /// Adds a node whose exit code `decide` gives. It gets the step that ran or was passed over last,
    /// and a scope with that step's context. Behind a nested flow there is no such step. Nothing is
    /// recorded, so it should change nothing.
    pub fn decider(
        self,
        name: impl Into<String>,
        decide: impl Fn(&Scope, Option<&StepExecution>) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        self.add(name.into(), Part::Decider(Arc::new(decide)))
    }

    /// Adds `flow` as one node, whose exit code is `COMPLETED` or `FAILED`. Its steps are named
    /// `NAME.STEP`. Ending or failing ends only that flow, though the exit code reaches the job's.
    /// A step that is failed when that flow ends is not abandoned. Stopping stops the job, but fails
    /// it if this node has transitions and none matches `STOPPED`.
    pub fn flow(self, name: impl Into<String>, flow: Flow) -> Self {
        self.add(name.into(), Part::Flow(flow))
    }

    /// Adds `split` as one node, which runs its branches side by side and waits for all of them.
    pub fn split(self, name: impl Into<String>, split: Split) -> Self {
        self.add(name.into(), Part::Split(split))
    }

    /// Says where to go when the exit code of the node that was added last fits `pattern`. The
    /// [most specific](ExitPatterns) one wins, `*` matches `FAILED` too, and no match fails the job.
    ///
    /// As in Spring Batch, and unlike in a job file, a bare `*` may so carry a failed step on, and
    /// a failed step is routed by whatever exit code a listener or a child job gave it.
    pub fn on(mut self, pattern: impl Into<String>, then: Then) -> Self {
        match self.entries.last_mut() {
            Some(entry) => entry.transitions.push((pattern.into(), then)),
            None => self.has_stray_transition = true,
        }
        self
    }

    /// Lets its steps run under their own names also where it is nested or a branch. A job can then have
    /// it only once.
    pub fn keep_names(self) -> Self {
        Self { keeps_names: true, ..self }
    }

    /// Everything that is wrong with its names and its ways, each with the name of its node.
    #[doc(hidden)]
    pub fn problems(&self) -> Vec<(String, Error)> {
        Graph::of(self).err().unwrap_or_default()
    }

    fn add(mut self, name: String, part: Part) -> Self {
        self.entries.push(Entry { name, part, transitions: Vec::new() });
        self
    }
}

/// Where a transition leads. See [`Flow::on`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Then {
    /// `None` to go on.
    end: Option<BatchStatus>,
    /// Where to go on, now or on a restart.
    node: Option<String>,
    exit_code: Option<String>,
    is_restart: bool,
}

impl Then {
    /// Goes on to the node of this name, in the same flow.
    pub fn next(node: impl Into<String>) -> Self {
        Self { end: None, node: Some(node.into()), exit_code: None, is_restart: false }
    }

    /// Completes the flow, also after a failed step.
    pub fn end() -> Self {
        Self::ending(BatchStatus::Completed)
    }

    /// Fails the flow.
    pub fn fail() -> Self {
        Self::ending(BatchStatus::Failed)
    }

    /// Stops the job. A restart that passes over the step before this goes on behind it. So does
    /// any launch that has run no step yet, even the first.
    pub fn stop() -> Self {
        Self::ending(BatchStatus::Stopped)
    }

    /// Gives the job this exit code, if it is [more severe](crate::ExitStatus::and) than the status's.
    pub fn exit_code(self, code: impl Into<String>) -> Self {
        Self { exit_code: Some(code.into()), ..self }
    }

    /// Makes the restart after a stop go on at this node, instead of the next one.
    pub fn restart_at(self, node: impl Into<String>) -> Self {
        Self { node: Some(node.into()), is_restart: true, ..self }
    }

    fn ending(status: BatchStatus) -> Self {
        Self { end: Some(status), node: None, exit_code: None, is_restart: false }
    }
}
