//! Processors that are made of two others.

use super::group::Group;
use crate::listener::StepListener;
use crate::{ChunkContext, Error, Processor, Result, Schema};

/// A processor that gives `second` what `first` makes. An item that `first` filters goes no further.
///
/// A step takes any number of processors by itself. This is for where only one fits.
///
/// ```
/// # use chunkwise_core::{ChunkContext, Processor, Scope, adapter};
/// let mut length = adapter::compose(
///     adapter::processor(|name: &String, _| Ok(Some(name.trim().to_owned()))),
///     adapter::processor(|name: &String, _| Ok(Some(name.len()))),
/// );
/// # let mut scope = Scope::default();
/// # let cx = &mut ChunkContext::detached(&mut scope);
/// assert_eq!(length.process(&" Ada ".to_owned(), cx)?, Some(3));
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
pub fn compose<I, A: Processor<I>, B: Processor<A::Output>>(first: A, second: B) -> Composed<A, B> {
    Composed(Group::new((first, second)))
}

/// The processor that [`compose`] makes.
#[derive(Clone)]
pub struct Composed<A, B>(Group<(A, B)>);

crate::opaque_debug!(Composed<A, B>);

impl<I, A: Processor<I>, B: Processor<A::Output>> Processor<I> for Composed<A, B> {
    type Output = B::Output;

    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        let (first, second) = &mut self.0.members;
        second.open(first.open(input, cx)?, cx)
    }

    fn process(&mut self, item: &I, cx: &mut ChunkContext<'_>) -> Result<Option<B::Output>> {
        let (first, second) = &mut self.0.members;
        first.process(item, cx)?.map_or(Ok(None), |made| second.process(&made, cx))
    }

    fn sees_writes(&self) -> bool {
        self.0.members.0.sees_writes() || self.0.members.1.sees_writes()
    }

    fn needs_order(&self) -> bool {
        self.0.members.0.needs_order() || self.0.members.1.needs_order()
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        self.0.listener(|(a, b)| a.listener().into_iter().chain(b.listener()).collect())
    }
}

/// A processor that gives the items for which `test` is true to `then`, and the rest to `otherwise`.
/// For more than two classes, let `otherwise` classify again.
///
/// ```
/// # use chunkwise_core::{ChunkContext, Processor, Scope, adapter};
/// let mut describe = adapter::classify(
///     |cents: &i64| *cents < 0,
///     adapter::processor(|cents: &i64, _| Ok(Some(format!("refund of {}", -cents)))),
///     adapter::processor(|cents: &i64, _| Ok(Some(format!("sale of {cents}")))),
/// );
/// # let mut scope = Scope::default();
/// # let cx = &mut ChunkContext::detached(&mut scope);
/// assert_eq!(describe.process(&-5, cx)?.as_deref(), Some("refund of 5"));
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
pub fn classify<I, F, A, B>(test: F, then: A, otherwise: B) -> Classified<F, A, B>
where
    F: FnMut(&I) -> bool + Send + 'static,
    A: Processor<I>,
    B: Processor<I, Output = A::Output>,
{
    Classified { test, branches: Group::new((then, otherwise)) }
}

/// The processor that [`classify`] makes.
#[derive(Clone)]
pub struct Classified<F, A, B> {
    test: F,
    branches: Group<(A, B)>,
}

crate::opaque_debug!(Classified<F, A, B>);

impl<I, F, A, B> Processor<I> for Classified<F, A, B>
where
    F: FnMut(&I) -> bool + Send + 'static,
    A: Processor<I>,
    B: Processor<I, Output = A::Output>,
{
    type Output = A::Output;

    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        let (then, otherwise) = &mut self.branches.members;
        match (then.open(input.clone(), cx)?, otherwise.open(input, cx)?) {
            (Some(one), Some(other)) if one != other => {
                Err(Error::config("the branches of a classifying processor make different columns"))
            }
            (one, other) => Ok(one.and(other)),
        }
    }

    fn process(&mut self, item: &I, cx: &mut ChunkContext<'_>) -> Result<Option<A::Output>> {
        let (then, otherwise) = &mut self.branches.members;
        if (self.test)(item) { then.process(item, cx) } else { otherwise.process(item, cx) }
    }

    fn sees_writes(&self) -> bool {
        self.branches.members.0.sees_writes() || self.branches.members.1.sees_writes()
    }

    fn needs_order(&self) -> bool {
        self.branches.members.0.needs_order() || self.branches.members.1.needs_order()
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        self.branches.listener(|(a, b)| a.listener().into_iter().chain(b.listener()).collect())
    }
}
