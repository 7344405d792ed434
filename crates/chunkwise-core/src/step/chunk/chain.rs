//! A step's processors, linked into one function from what is read to what is written.

use std::any::Any;

use crate::listener::StepListener;
use crate::{ChunkContext, Error, Processor, Result, Schema, Scope, Transform};

/// An item on its way through the chain. Transforms take it by value. What the first [`Processor`]
/// is given stays here, so that the chain can run again from there after a rollback.
pub(in crate::step) struct Slot<I> {
    input: Option<I>,
    held: Option<Box<dyn Any + Send>>,
    /// If it stands for a group.
    members: Option<Box<Members<I>>>,
}

struct Members<I> {
    slots: Vec<Slot<I>>,
    /// For each, whether the last run passed it on.
    kept: Vec<bool>,
}

impl<I> Slot<I> {
    pub fn of(input: Option<I>) -> Self {
        Self { input, held: None, members: None }
    }

    pub fn of_group(slots: Vec<Self>) -> Self {
        Self { members: Some(Box::new(Members { slots, kept: Vec::new() })), ..Self::of(None) }
    }

    /// Whether the member at `index` has a part in the group's output. A lone item is its own member.
    pub fn has_kept(&self, index: usize) -> bool {
        self.members.as_ref().is_none_or(|members| members.kept[index])
    }

    pub fn can_run_again(&self) -> bool {
        self.held.is_some()
            || self.members.iter().flat_map(|members| &members.slots).any(Self::can_run_again)
    }

    /// The item, unless it has been turned into another type.
    pub fn item(&self) -> Option<&I>
    where
        I: 'static,
    {
        self.input.as_ref().or_else(|| self.held.as_ref()?.downcast_ref())
    }
}

pub(in crate::step) trait Chain<I, O>: Send {
    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>>;

    fn run(&mut self, slot: &mut Slot<I>, cx: &mut ChunkContext<'_>) -> Result<Option<O>>;

    fn has_effects(&self) -> bool;

    fn sees_writes(&self) -> bool;

    fn listeners(&mut self) -> Vec<&mut dyn StepListener>;

    fn added_bytes(&self, _output: &O) -> usize {
        0
    }
}

pub(in crate::step) struct Start;

impl<I> Chain<I, I> for Start {
    fn open(&mut self, input: Option<Schema>, _: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        Ok(input)
    }

    fn run(&mut self, slot: &mut Slot<I>, _: &mut ChunkContext<'_>) -> Result<Option<I>> {
        slot.input.take().map(Some).ok_or_else(|| Error::internal("an item was processed twice"))
    }

    fn has_effects(&self) -> bool {
        false
    }

    fn sees_writes(&self) -> bool {
        false
    }

    fn listeners(&mut self) -> Vec<&mut dyn StepListener> {
        Vec::new()
    }
}

pub(in crate::step) struct Transformed<I, T, P> {
    pub before: Box<dyn Chain<I, T>>,
    pub transform: P,
}

impl<I, T, P: Transform<T>> Chain<I, P::Output> for Transformed<I, T, P> {
    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        let input = self.before.open(input, cx)?;
        self.transform.open(input, cx)
    }

    fn run(&mut self, slot: &mut Slot<I>, cx: &mut ChunkContext<'_>) -> Result<Option<P::Output>> {
        self.before.run(slot, cx)?.map_or(Ok(None), |item| self.transform.apply(item))
    }

    fn has_effects(&self) -> bool {
        self.before.has_effects()
    }

    fn sees_writes(&self) -> bool {
        self.before.sees_writes()
    }

    fn listeners(&mut self) -> Vec<&mut dyn StepListener> {
        self.before.listeners()
    }

    fn added_bytes(&self, output: &P::Output) -> usize {
        self.transform.added_bytes(output)
    }
}

pub(in crate::step) struct Processed<I, T, P> {
    pub before: Box<dyn Chain<I, T>>,
    pub processor: P,
}

impl<I, T: Send + 'static, P: Processor<T>> Chain<I, P::Output> for Processed<I, T, P> {
    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        let input = self.before.open(input, cx)?;
        self.processor.open(input, cx)
    }

    fn run(&mut self, slot: &mut Slot<I>, cx: &mut ChunkContext<'_>) -> Result<Option<P::Output>> {
        if self.before.has_effects() {
            return self
                .before
                .run(slot, cx)?
                .map_or(Ok(None), |item| self.processor.process(&item, cx));
        }
        if slot.held.is_none() {
            slot.held = self.before.run(slot, cx)?.map(|item| Box::new(item) as _);
        }
        let held = slot.held.as_ref().and_then(|held| held.downcast_ref());
        held.map_or(Ok(None), |item| self.processor.process(item, cx))
    }

    fn has_effects(&self) -> bool {
        true
    }

    fn sees_writes(&self) -> bool {
        self.before.sees_writes() || self.processor.sees_writes()
    }

    fn listeners(&mut self) -> Vec<&mut dyn StepListener> {
        let mut listeners = self.before.listeners();
        listeners.extend(self.processor.listener());
        listeners
    }
}

/// Runs the links before it on each member of a group, and passes on what they give.
pub(in crate::step) struct Gathered<I, T>(pub Box<dyn Chain<I, T>>);

impl<I, T> Chain<I, Vec<T>> for Gathered<I, T> {
    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        self.0.open(input, cx)
    }

    fn run(&mut self, slot: &mut Slot<I>, cx: &mut ChunkContext<'_>) -> Result<Option<Vec<T>>> {
        let members =
            slot.members.as_deref_mut().ok_or_else(|| Error::internal("a group has no members"))?;
        let mut outputs = Vec::with_capacity(members.slots.len());
        members.kept.clear();
        for (index, member) in members.slots.iter_mut().enumerate() {
            // One that is used up was filtered by an earlier run.
            let is_left = member.input.is_some() || member.can_run_again();
            match if is_left { self.0.run(member, cx) } else { Ok(None) } {
                Ok(output) => {
                    members.kept.push(output.is_some());
                    outputs.extend(output);
                }
                Err(error) => {
                    if !member.can_run_again() {
                        members.slots.clear();
                    }
                    return Err(error.for_item(index));
                }
            }
        }
        Ok(Some(outputs).filter(|outputs| !outputs.is_empty()))
    }

    fn has_effects(&self) -> bool {
        self.0.has_effects()
    }

    fn sees_writes(&self) -> bool {
        self.0.sees_writes()
    }

    fn listeners(&mut self) -> Vec<&mut dyn StepListener> {
        self.0.listeners()
    }
}

#[derive(Clone)]
pub(in crate::step) struct Filter<F>(pub F);

impl<T: Send + 'static, F: FnMut(&T) -> bool + Send + 'static> Transform<T> for Filter<F> {
    type Output = T;

    fn open(&mut self, input: Option<Schema>, _: &Scope) -> Result<Option<Schema>> {
        Ok(input)
    }

    fn apply(&mut self, item: T) -> Result<Option<T>> {
        Ok((self.0)(&item).then_some(item))
    }
}

#[derive(Clone)]
pub(in crate::step) struct TryMap<F>(pub F);

impl<T, O: Send + 'static, F: FnMut(T) -> Result<O> + Send + 'static> Transform<T> for TryMap<F> {
    type Output = O;

    fn apply(&mut self, item: T) -> Result<Option<O>> {
        (self.0)(item).map(Some)
    }
}
