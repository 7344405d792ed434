//! A step's processors, linked into one function from what is read to what is written.

use crate::{ChunkContext, Processor, Result, Schema, Scope, Transform};

pub(super) trait Chain<I, O>: Send {
    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>>;

    fn run(&mut self, item: I, cx: &mut ChunkContext<'_>) -> Result<Option<O>>;

    fn has_effects(&self) -> bool;
}

pub(super) fn start<I: 'static>() -> Box<dyn Chain<I, I>> {
    Box::new(Start)
}

pub(super) fn transform<I: 'static, T: 'static, P: Transform<T>>(
    before: Box<dyn Chain<I, T>>,
    transform: P,
) -> Box<dyn Chain<I, P::Output>> {
    Box::new(Transformed { before, transform })
}

pub(super) fn process<I: 'static, T: 'static, P: Processor<T>>(
    before: Box<dyn Chain<I, T>>,
    processor: P,
) -> Box<dyn Chain<I, P::Output>> {
    Box::new(Processed { before, processor })
}

struct Start;

impl<I> Chain<I, I> for Start {
    fn open(&mut self, input: Option<Schema>, _: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        Ok(input)
    }

    fn run(&mut self, item: I, _: &mut ChunkContext<'_>) -> Result<Option<I>> {
        Ok(Some(item))
    }

    fn has_effects(&self) -> bool {
        false
    }
}

struct Transformed<I, T, P> {
    before: Box<dyn Chain<I, T>>,
    transform: P,
}

impl<I, T, P: Transform<T>> Chain<I, P::Output> for Transformed<I, T, P> {
    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        let input = self.before.open(input, cx)?;
        self.transform.open(input, cx)
    }

    fn run(&mut self, item: I, cx: &mut ChunkContext<'_>) -> Result<Option<P::Output>> {
        self.before.run(item, cx)?.map_or(Ok(None), |item| self.transform.apply(item))
    }

    fn has_effects(&self) -> bool {
        self.before.has_effects()
    }
}

struct Processed<I, T, P> {
    before: Box<dyn Chain<I, T>>,
    processor: P,
}

impl<I, T, P: Processor<T>> Chain<I, P::Output> for Processed<I, T, P> {
    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        let input = self.before.open(input, cx)?;
        self.processor.open(input, cx)
    }

    fn run(&mut self, item: I, cx: &mut ChunkContext<'_>) -> Result<Option<P::Output>> {
        self.before.run(item, cx)?.map_or(Ok(None), |item| self.processor.process(&item, cx))
    }

    fn has_effects(&self) -> bool {
        true
    }
}

#[derive(Clone)]
pub(super) struct Filter<F>(pub F);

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
pub(super) struct TryMap<F>(pub F);

impl<T, O: Send + 'static, F: FnMut(T) -> Result<O> + Send + 'static> Transform<T> for TryMap<F> {
    type Output = O;

    fn apply(&mut self, item: T) -> Result<Option<O>> {
        (self.0)(item).map(Some)
    }
}
