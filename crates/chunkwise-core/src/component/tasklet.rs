use std::sync::Arc;

use crate::listener::StepListener;
use crate::protocol::{Decider, Participant};
use crate::{ChunkContext, Result};

/// Work that has no items. It is called until it is finished, in one transaction a call.
pub trait Tasklet: Send + 'static {
    /// Does one piece of the work. The step context tells a restarted tasklet how far it had come.
    fn call(&mut self, cx: &mut ChunkContext<'_>) -> Result<Repeat>;

    /// The database that it changes, which then holds the step's checkpoint.
    fn decider(&self) -> Option<Arc<dyn Decider>> {
        None
    }

    /// Whether a rollback undoes all that it does. If not, an attempt that is killed uses up one of
    /// the step's starts.
    fn is_transactional(&self) -> bool {
        true
    }

    /// As [`Writer::participants`](crate::Writer::participants).
    fn participants(&mut self) -> Vec<Participant<'_>> {
        Vec::new()
    }

    /// Itself, if it is also a listener. It is then called without being added to the step.
    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        None
    }
}

impl<F> Tasklet for F
where
    F: FnMut(&mut ChunkContext<'_>) -> Result<Repeat> + Send + 'static,
{
    fn call(&mut self, cx: &mut ChunkContext<'_>) -> Result<Repeat> {
        self(cx)
    }
}

/// Whether a [`Tasklet`] has more to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repeat {
    /// Commit, and call again.
    Continue,
    /// Commit, and complete the step.
    Finished,
}
