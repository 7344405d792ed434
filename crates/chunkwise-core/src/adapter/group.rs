//! The members of a composite component, as the one listener that a component can be.

use crate::listener::StepListener;
use crate::{ChunkContext, Counters, Error, ExitStatus, Reject, Result, Scope, StepExecution};

pub(super) type Listeners<'a> = Vec<&'a mut dyn StepListener>;

/// Passes each call on to its members, in the order in which a step would call them.
#[derive(Clone)]
pub(super) struct Group<M> {
    pub members: M,
    listeners: fn(&mut M) -> Listeners<'_>,
    /// Kept, because a step asks through `&self`, which cannot reach a member's listener.
    watches_chunks: bool,
}

impl<M: Send + 'static> Group<M> {
    pub fn new(members: M) -> Self {
        Self { members, listeners: |_| Vec::new(), watches_chunks: false }
    }

    /// The group, if any of its members is among `listeners`.
    pub fn listener(
        &mut self,
        listeners: fn(&mut M) -> Listeners<'_>,
    ) -> Option<&mut dyn StepListener> {
        let found = listeners(&mut self.members);
        if found.is_empty() {
            return None;
        }
        self.watches_chunks = found.iter().any(|listener| listener.watches_chunks());
        self.listeners = listeners;
        Some(self)
    }

    fn in_order(&mut self, call: impl FnMut(&mut dyn StepListener) -> Result<()>) -> Result<()> {
        (self.listeners)(&mut self.members).into_iter().try_for_each(call)
    }

    fn in_reverse(&mut self, call: impl FnMut(&mut dyn StepListener) -> Result<()>) -> Result<()> {
        (self.listeners)(&mut self.members).into_iter().rev().try_for_each(call)
    }
}

#[warn(clippy::missing_trait_methods, reason = "a call that is left out would reach no member")]
impl<M: Send + 'static> StepListener for Group<M> {
    fn before_step(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.in_order(|listener| listener.before_step(cx))
    }

    fn after_step(
        &mut self,
        step: &StepExecution,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        let (mut step, mut replaced) = (step.clone(), false);
        self.in_reverse(|listener| {
            if let Some(exit) = listener.after_step(&step, cx)? {
                (step.exit, replaced) = (exit, true);
            }
            Ok(())
        })?;
        Ok(replaced.then_some(step.exit))
    }

    fn watches_chunks(&self) -> bool {
        self.watches_chunks
    }

    fn before_chunk(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.in_order(|listener| listener.before_chunk(cx))
    }

    fn on_skip(&mut self, reject: &Reject, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.in_order(|listener| listener.on_skip(reject, cx))
    }

    fn before_commit(&mut self, chunk: &Counters, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.in_order(|listener| listener.before_commit(chunk, cx))
    }

    fn after_chunk(&mut self, step: &StepExecution, scope: &Scope) -> Result<()> {
        self.in_reverse(|listener| listener.after_chunk(step, scope))
    }

    fn on_chunk_error(&mut self, error: &Error, scope: &Scope) -> Result<()> {
        self.in_reverse(|listener| listener.on_chunk_error(error, scope))
    }

    fn on_retry_error(&mut self, error: &Error, attempt: u32, scope: &Scope) -> Result<()> {
        self.in_reverse(|listener| listener.on_retry_error(error, attempt, scope))
    }

    fn before_retry(&mut self, attempt: u32, scope: &Scope) -> Result<()> {
        self.in_order(|listener| listener.before_retry(attempt, scope))
    }

    fn after_retry(&mut self, error: Option<&Error>, scope: &Scope) -> Result<()> {
        self.in_reverse(|listener| listener.after_retry(error, scope))
    }
}
