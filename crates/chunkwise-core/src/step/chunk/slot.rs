//! An item on its way through the chain.

use std::any::Any;

use crate::Result;

/// Transforms take the item by value. What the first [`Processor`](crate::Processor) is given stays
/// here, so that the chain can run again from there after a rollback.
pub(in crate::step) struct Slot<I> {
    pub(super) input: Option<I>,
    pub(super) held: Option<Box<dyn Any + Send>>,
    /// If it stands for a group.
    pub(super) members: Option<Box<Members<I>>>,
    parked: Option<Box<Parked<dyn Any + Send>>>,
}

pub(super) struct Members<I> {
    pub slots: Vec<Slot<I>>,
    /// For each, whether the last run passed it on.
    pub kept: Vec<bool>,
}

/// What so many links made of the item on another thread. It waits here for the item's turn.
struct Parked<T: ?Sized> {
    links: usize,
    outcome: T,
}

impl<I> Slot<I> {
    pub fn of(input: Option<I>) -> Self {
        Self { input, held: None, members: None, parked: None }
    }

    pub fn of_group(slots: Vec<Self>) -> Self {
        Self { members: Some(Box::new(Members { slots, kept: Vec::new() })), ..Self::of(None) }
    }

    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::of(None))
    }

    pub fn members(&self) -> &[Self] {
        self.members.as_ref().map_or(&[], |members| &members.slots)
    }

    pub fn members_mut(&mut self) -> &mut [Self] {
        self.members.as_mut().map_or(&mut [], |members| &mut members.slots)
    }

    /// Whether the member at `index` has a part in the group's output. A lone item is its own member.
    pub fn has_kept(&self, index: usize) -> bool {
        self.members.as_ref().is_none_or(|members| members.kept[index])
    }

    pub fn has_input(&self) -> bool {
        self.input.is_some() || self.members().iter().any(Self::has_input)
    }

    pub fn can_run_again(&self) -> bool {
        self.held.is_some() || self.members().iter().any(Self::can_run_again)
    }

    /// The item, unless it has been turned into another type.
    pub fn item(&self) -> Option<&I>
    where
        I: 'static,
    {
        self.input.as_ref().or_else(|| self.held.as_ref()?.downcast_ref())
    }

    pub fn is_parked(&self) -> bool {
        self.parked.is_some()
    }

    pub fn park<T: Send + 'static>(&mut self, links: usize, outcome: Result<Option<T>>) {
        self.parked = Some(Box::new(Parked { links, outcome: Some(outcome) }));
    }

    /// The outcome of just so many links, if it waits here.
    #[inline]
    pub fn unpark<T: 'static>(&mut self, links: usize) -> Option<Result<Option<T>>> {
        let mut parked = self.parked.take_if(|parked| parked.links == links)?;
        parked.outcome.downcast_mut().and_then(Option::take)
    }

    /// Forgets each parked outcome that can be made again. The others are the work of transforms alone.
    pub fn forget_parked(&mut self) {
        if self.can_run_again() {
            self.parked = None;
            self.members_mut().iter_mut().for_each(Self::forget_parked);
        }
    }
}
