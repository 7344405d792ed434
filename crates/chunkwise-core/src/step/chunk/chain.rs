//! A step's processors, linked into one function from what is read to what is written.

use super::front::{Front, Links};
use super::slot::Slot;
use crate::listener::StepListener;
use crate::{ChunkContext, Error, Processor, Result, Schema, Scope, Transform};

pub(in crate::step) trait Chain<I, O>: Send {
    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>>;

    fn run(&mut self, slot: &mut Slot<I>, cx: &mut ChunkContext<'_>) -> Result<Option<O>>;

    fn has_effects(&self) -> bool;

    fn sees_writes(&self) -> bool;

    fn listeners(&mut self) -> Vec<&mut dyn StepListener>;

    /// The links before the first that must run in order, if one must. No processor that has `most`
    /// links or more before it is among them.
    fn front(&mut self, most: usize) -> Option<Front<I>>;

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

    fn front(&mut self, _: usize) -> Option<Front<I>> {
        None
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

    fn front(&mut self, most: usize) -> Option<Front<I>> {
        self.before.front(most)
    }

    fn added_bytes(&self, output: &P::Output) -> usize {
        self.transform.added_bytes(output)
    }
}

pub(in crate::step) struct Processed<I, T, P> {
    pub before: Box<dyn Chain<I, T>>,
    /// What `before` was built from.
    pub links: Links<I, T>,
    pub processor: P,
}

impl<I: 'static, T: Send + 'static, P: Processor<T>> Chain<I, P::Output> for Processed<I, T, P> {
    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        let input = self.before.open(input, cx)?;
        self.processor.open(input, cx.for_link(self.links.count))
    }

    fn run(&mut self, slot: &mut Slot<I>, cx: &mut ChunkContext<'_>) -> Result<Option<P::Output>> {
        let link = self.links.count;
        if self.before.has_effects() {
            let item = slot.unpark(link).unwrap_or_else(|| self.before.run(slot, cx))?;
            return item.map_or(Ok(None), |item| self.processor.process(&item, cx.for_link(link)));
        }
        if slot.held.is_none() {
            let item = slot.unpark(link).unwrap_or_else(|| self.before.run(slot, cx))?;
            slot.held = item.map(|item| Box::new(item) as _);
        }
        let held = slot.held.as_ref().and_then(|held| held.downcast_ref());
        held.map_or(Ok(None), |item| self.processor.process(item, cx.for_link(link)))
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

    fn front(&mut self, most: usize) -> Option<Front<I>> {
        let is_in_order = self.links.count >= most
            || self.processor.needs_order()
            || self.processor.sees_writes()
            || self.processor.listener().is_some();
        self.before.front(most).or_else(|| is_in_order.then(|| self.links.front(&*self.before)))
    }
}

/// Runs the links before it on each member of a group, and passes on what they give.
pub(in crate::step) struct Gathered<I, T>(pub Box<dyn Chain<I, T>>);

impl<I: 'static, T> Chain<I, Vec<T>> for Gathered<I, T> {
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
            let is_left = member.has_input() || member.can_run_again() || member.is_parked();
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

    fn front(&mut self, most: usize) -> Option<Front<I>> {
        self.0.front(most).map(Front::for_members)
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
