//! Flows that run side by side.

use std::num::NonZeroUsize;
use std::sync::Arc;

use super::Flow;
use crate::step::Factory;
use crate::{Result, Scope};

/// Flows that run side by side, each on a thread, and join. See [`Flow::split`].
///
/// ```
/// # use chunkwise_core::{Flow, Job, Repeat, Split, Step};
/// # let step = |name| Step::from_fn(name, |_| Ok(Repeat::Finished));
/// let both = Split::new()
///     .branch("orders", Flow::new().step(step("load")).step(step("index")))
///     .branch("prices", Flow::new().step(step("load")));
/// let job = Job::builder("nightly").split("import", both).step(step("report")).build()?;
/// assert_eq!(job.steps().next().unwrap().name(), "import.orders.load");
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
///
/// Each branch is like a [nested flow](Flow::flow), and runs to its end whatever the others do. The
/// split's exit code is the worst of theirs: `FAILED`, `STOPPED` or `COMPLETED`. A restart goes through
/// each branch by the rules of a [`Flow`], and a takeover goes on where each of them was.
///
/// # The job context
///
/// A branch sees the job context as it was when the split began, and its own changes. It never sees
/// those of another branch, also not in a restart. Behind the split all changes hold, and where several
/// branches have changed one key, the one that was added last wins.
#[derive(Clone, Default)]
#[must_use]
pub struct Split {
    pub(super) branches: Vec<(String, Flow)>,
    pub(super) threads: Option<Factory<NonZeroUsize>>,
}

crate::opaque_debug!(Split);

impl Split {
    /// A split with no branch.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a branch, whose steps are named `SPLIT.NAME.STEP`.
    pub fn branch(mut self, name: impl Into<String>, flow: Flow) -> Self {
        self.branches.push((name.into(), flow));
        self
    }

    /// Runs at most so many branches at once, instead of all. They begin in the order in which they
    /// were added, so 1 runs one after the other.
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        self.threads_with(move |_| Ok(threads))
    }

    /// As [`threads`](Split::threads), from the job's parameters or context.
    pub fn threads_with(
        self,
        threads: impl Fn(&Scope) -> Result<NonZeroUsize> + Send + Sync + 'static,
    ) -> Self {
        Self { threads: Some(Arc::new(threads)), ..self }
    }
}
