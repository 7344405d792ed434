//! Copies of a chain, or of its first links, for other threads.

use std::sync::Arc;

use super::chain::{Chain, Start};
use super::pool::NewTask;
use super::slot::Slot;
use crate::step::Factory;
use crate::{ChunkContext, Error, Result, Scope};

/// How to build a chain.
pub(in crate::step) struct Links<I, T> {
    pub build: Factory<Box<dyn Chain<I, T>>>,
    pub count: usize,
    /// Whether the first link only borrows the item, which can then be shown after it has run.
    pub keeps_item: bool,
}

impl<I, T> Clone for Links<I, T> {
    fn clone(&self) -> Self {
        Self { build: Arc::clone(&self.build), ..*self }
    }
}

impl<I> Links<I, I> {
    pub fn none() -> Self {
        Self { build: Arc::new(|_| Ok(Box::new(Start))), count: 0, keeps_item: false }
    }
}

impl<I: 'static, T: Send + 'static> Links<I, T> {
    pub fn and<O>(
        self,
        link: impl Fn(Box<dyn Chain<I, T>>, &Scope) -> Result<Box<dyn Chain<I, O>>>
        + Send
        + Sync
        + 'static,
    ) -> Links<I, O> {
        let Self { build, count, keeps_item } = self;
        let build = Arc::new(move |scope: &Scope| link(build(scope)?, scope));
        Links { build, count: count + 1, keeps_item }
    }

    /// The task of running all of them.
    pub(super) fn whole(&self) -> NewTask<I, Option<T>> {
        self.task(|chain, slot, cx| {
            let output = chain.run(slot, cx)?;
            let bytes = output.as_ref().map_or(0, |output| chain.added_bytes(output));
            Ok((output, bytes))
        })
    }

    /// All of them as the front of a chain. `built` is what they make.
    pub fn front(&self, built: &dyn Chain<I, T>) -> Front<I> {
        let links = self.count;
        let task = self.task(move |chain, slot, cx| {
            let outcome = Error::catching(|| chain.run(slot, cx));
            let failure = outcome.as_ref().err().cloned();
            slot.park(links, outcome);
            failure.map_or(Ok(((), 0)), Err)
        });
        Front { links, task, has_effects: built.has_effects(), is_for_members: false }
    }

    fn task<O>(
        &self,
        run: impl Fn(&mut dyn Chain<I, T>, &mut Slot<I>, &mut ChunkContext<'_>) -> Result<(O, usize)>
        + Copy
        + Send
        + Sync
        + 'static,
    ) -> NewTask<I, O> {
        let build = Arc::clone(&self.build);
        Arc::new(move |input, cx| {
            let mut chain = build(cx)?;
            chain.open(input, cx)?;
            Ok(Box::new(move |slot, cx| run(&mut *chain, slot, cx)))
        })
    }
}

/// The first links of a chain. They park their outcome in the slot, where the rest finds it.
pub(in crate::step) struct Front<I> {
    pub(super) links: usize,
    pub(super) task: NewTask<I, ()>,
    has_effects: bool,
    /// Whether it ends before the items become groups.
    is_for_members: bool,
}

impl<I: 'static> Front<I> {
    pub fn for_members(self) -> Self {
        let Self { task: new_task, has_effects, .. } = self;
        let task: NewTask<I, ()> = Arc::new(move |input, cx| {
            let mut task = new_task(input, cx)?;
            Ok(Box::new(move |group, cx| {
                let members = group.members_mut().iter_mut();
                members
                    .filter(|member| is_due(member, has_effects))
                    .try_fold(((), 0), |_, member| task(member, cx))
            }))
        });
        Self { task, is_for_members: true, ..self }
    }

    /// Whether it has anything to do for a record that is yet to be processed.
    pub(super) fn is_due(&self, slot: &Slot<I>) -> bool {
        match self.is_for_members && !slot.is_parked() {
            true => slot.members().iter().any(|member| is_due(member, self.has_effects)),
            false => is_due(slot, self.has_effects),
        }
    }
}

/// Transforms run once, and processors again after a rollback.
fn is_due<I>(slot: &Slot<I>, has_effects: bool) -> bool {
    !slot.is_parked() && (slot.has_input() || (has_effects && slot.can_run_again()))
}
