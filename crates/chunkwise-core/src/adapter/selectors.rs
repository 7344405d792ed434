//! The ways in which a member of a composite writer takes its share of a chunk.

use crate::listener::StepListener;
use crate::{ChunkContext, Processor, Result, Schema};

pub enum Share<'a, O> {
    All(&'a [O]),
    /// Each output, and the index of the item that it stands for.
    Some {
        outputs: Vec<O>,
        indexes: Vec<usize>,
    },
}

impl<'a, O> Share<'a, O> {
    /// A writer needs its items side by side, so they are copied unless all are chosen.
    fn of(items: &'a [O], mut chosen: impl FnMut(usize) -> bool) -> Self
    where
        O: Clone,
    {
        let indexes: Vec<_> = (0..items.len()).filter(|index| chosen(*index)).collect();
        if indexes.len() == items.len() {
            return Self::All(items);
        }
        Self::Some { outputs: indexes.iter().map(|index| items[*index].clone()).collect(), indexes }
    }

    fn made<T, M: IntoIterator<Item = O>>(
        items: &[T],
        mut make: impl FnMut(&T) -> Result<M>,
    ) -> Result<Self> {
        let (mut outputs, mut indexes) = (Vec::new(), Vec::new());
        for (index, item) in items.iter().enumerate() {
            for output in make(item).map_err(|error| error.for_item(index))? {
                outputs.push(output);
                indexes.push(index);
            }
        }
        Ok(Self::Some { outputs, indexes })
    }
}

pub trait Selector<T>: Send + 'static {
    type Output: 'static;

    /// The columns of its outputs.
    fn open(&mut self, input: Option<Schema>, _: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        Ok(input)
    }

    /// `taken` tells for each item whether an earlier member has it.
    fn select<'a>(
        &mut self,
        items: &'a [T],
        taken: &[bool],
        cx: &mut ChunkContext<'_>,
    ) -> Result<Share<'a, Self::Output>>;

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        None
    }
}

#[derive(Clone)]
pub struct All;

impl<T: 'static> Selector<T> for All {
    type Output = T;

    fn select<'a>(
        &mut self,
        items: &'a [T],
        _: &[bool],
        _: &mut ChunkContext<'_>,
    ) -> Result<Share<'a, T>> {
        Ok(Share::All(items))
    }
}

#[derive(Clone)]
pub struct When<F>(pub(super) F);

impl<T: Clone + 'static, F: FnMut(&T) -> bool + Send + 'static> Selector<T> for When<F> {
    type Output = T;

    fn select<'a>(
        &mut self,
        items: &'a [T],
        _: &[bool],
        _: &mut ChunkContext<'_>,
    ) -> Result<Share<'a, T>> {
        Ok(Share::of(items, |index| (self.0)(&items[index])))
    }
}

#[derive(Clone)]
pub struct Otherwise;

impl<T: Clone + 'static> Selector<T> for Otherwise {
    type Output = T;

    fn select<'a>(
        &mut self,
        items: &'a [T],
        taken: &[bool],
        _: &mut ChunkContext<'_>,
    ) -> Result<Share<'a, T>> {
        Ok(Share::of(items, |index| !taken[index]))
    }
}

#[derive(Clone)]
pub struct Mapped<F>(pub(super) F);

impl<T, O: 'static, F: FnMut(&T) -> Option<O> + Send + 'static> Selector<T> for Mapped<F> {
    type Output = O;

    fn open(&mut self, _: Option<Schema>, _: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        Ok(None)
    }

    fn select<'a>(
        &mut self,
        items: &'a [T],
        _: &[bool],
        _: &mut ChunkContext<'_>,
    ) -> Result<Share<'a, O>> {
        Share::made(items, |item| Ok((self.0)(item)))
    }
}

#[derive(Clone)]
pub struct Processed<P>(pub(super) P);

impl<T, P: Processor<T>> Selector<T> for Processed<P> {
    type Output = P::Output;

    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        self.0.open(input, cx)
    }

    fn select<'a>(
        &mut self,
        items: &'a [T],
        _: &[bool],
        cx: &mut ChunkContext<'_>,
    ) -> Result<Share<'a, P::Output>> {
        Share::made(items, |item| self.0.process(item, cx))
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        self.0.listener()
    }
}

#[derive(Clone)]
pub struct Spread<P>(pub(super) P);

impl<T, O: 'static, P: Processor<T, Output = Vec<O>>> Selector<T> for Spread<P> {
    type Output = O;

    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        self.0.open(input, cx)
    }

    fn select<'a>(
        &mut self,
        items: &'a [T],
        _: &[bool],
        cx: &mut ChunkContext<'_>,
    ) -> Result<Share<'a, O>> {
        Share::made(items, |item| self.0.process(item, cx).map(Option::unwrap_or_default))
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        self.0.listener()
    }
}
