//! The writer that is made of several.

use std::marker::PhantomData;
use std::sync::Arc;

use super::group::Group;
use super::routes::{Route, Routes, Routing};
use super::selectors::{All, Mapped, Otherwise, Processed, Selector, Spread, When};
use crate::listener::StepListener;
use crate::protocol::{Decider, Participant};
use crate::{ChunkContext, Error, Processor, Result, Schema, Writer, class};

/// Shares a chunk's items out among several writers, which commit together.
///
/// ```
/// # use chunkwise_core::adapter::{self, CompositeWriter};
/// # let table = |_| adapter::writer(|_: &[i64], _| Ok(()));
/// # let log = adapter::writer(|_: &[String], _| Ok(()));
/// let writer = CompositeWriter::new()
///     .when(|cents: &i64| *cents < 0, table("refunds"))
///     .otherwise(table("sales"))
///     .mapped(|cents| (*cents > 10_000).then(|| format!("a large sale of {cents}")), log)
///     .all(table("journal"));
/// ```
///
/// - An item may go to any number of members, and counts as written once. One that goes to none
///   is a `data.unrouted` error.
/// - All items are routed first. Then each member is called once, in the order of adding, with its
///   share in the chunk's order, even if that is empty.
/// - An item that one member refuses and the step skips leaves nothing behind in the others.
/// - The first database that a member writes holds the step's checkpoint. Members that are
///   listeners are called.
///
/// `M` is the list of members. Let it be inferred, or erase it with [`boxed`](Self::boxed).
#[must_use]
pub struct CompositeWriter<T, M = Box<dyn Routes<T>>> {
    routes: Group<M>,
    item: PhantomData<fn(&T)>,
}

crate::opaque_debug!(CompositeWriter<T, M>);

impl<T: 'static> CompositeWriter<T, ()> {
    /// A composite that has no member yet.
    pub fn new() -> Self {
        Self::of(())
    }
}

impl<T: 'static> Default for CompositeWriter<T, ()> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: 'static, M: Routes<T>> CompositeWriter<T, M> {
    /// Adds a writer of every item.
    pub fn all<W: Writer<T>>(self, writer: W) -> CompositeWriter<T, Route<M, All, W>> {
        self.with(All, writer)
    }

    /// Adds a writer of the items for which `test` is true. It gets copies, since they must lie side
    /// by side. For items that are not `Clone` there is [`mapped`](Self::mapped).
    pub fn when<F, W>(self, test: F, writer: W) -> CompositeWriter<T, Route<M, When<F>, W>>
    where
        T: Clone,
        F: FnMut(&T) -> bool + Send + 'static,
        W: Writer<T>,
    {
        self.with(When(test), writer)
    }

    /// Adds a writer of the items that no earlier member takes.
    pub fn otherwise<W: Writer<T>>(self, writer: W) -> CompositeWriter<T, Route<M, Otherwise, W>>
    where
        T: Clone,
    {
        self.with(Otherwise, writer)
    }

    /// Adds a writer of what `map` makes of the items. It does not take those that give `None`.
    pub fn mapped<O, F, W>(self, map: F, writer: W) -> CompositeWriter<T, Route<M, Mapped<F>, W>>
    where
        O: 'static,
        F: FnMut(&T) -> Option<O> + Send + 'static,
        W: Writer<O>,
    {
        self.with(Mapped(map), writer)
    }

    /// Adds a writer of what `processor` makes of the items, with the columns that it states. It does
    /// not take those that are filtered. The processor's errors are errors of writing, and it runs
    /// again whenever an item is written again.
    ///
    /// ```
    /// # use chunkwise_core::adapter::{self, CompositeWriter};
    /// # let ledger = adapter::writer(|_: &[i64], _| Ok(()));
    /// let converted = adapter::processor(|cents: &i64, cx| Ok(Some(cents * cx.param::<i64>("rate")?)));
    /// let writer = CompositeWriter::new().processed(converted, ledger);
    /// ```
    pub fn processed<P: Processor<T>, W: Writer<P::Output>>(
        self,
        processor: P,
        writer: W,
    ) -> CompositeWriter<T, Route<M, Processed<P>, W>> {
        self.with(Processed(processor), writer)
    }

    /// As [`processed`](Self::processed), for a processor that makes any number of outputs of an item,
    /// such as an invoice's lines.
    pub fn spread<O: 'static, P: Processor<T, Output = Vec<O>>, W: Writer<O>>(
        self,
        processor: P,
        writer: W,
    ) -> CompositeWriter<T, Route<M, Spread<P>, W>> {
        self.with(Spread(processor), writer)
    }

    /// The same composite, with a type that does not depend on its members, and is not `Clone`.
    ///
    /// ```
    /// # use chunkwise_core::adapter::{self, CompositeWriter};
    /// # let shard = |_| adapter::writer(|_: &[u64], _| Ok(()));
    /// let mut shards: CompositeWriter<u64> = CompositeWriter::new().boxed();
    /// for number in 0..4 {
    ///     shards = shards.when(move |id| id % 4 == number, shard(number)).boxed();
    /// }
    /// ```
    pub fn boxed(self) -> CompositeWriter<T> {
        CompositeWriter::of(Box::new(self.routes.members) as Box<dyn Routes<T>>)
    }

    fn of(routes: M) -> Self {
        Self { routes: Group::new(routes), item: PhantomData }
    }

    fn with<S: Selector<T>, W: Writer<S::Output>>(
        self,
        selector: S,
        writer: W,
    ) -> CompositeWriter<T, Route<M, S, W>> {
        CompositeWriter::of(Route { before: self.routes.members, selector, writer })
    }
}

impl<T, M: Clone> Clone for CompositeWriter<T, M> {
    fn clone(&self) -> Self {
        Self { routes: self.routes.clone(), item: PhantomData }
    }
}

impl<T: 'static, M: Routes<T>> Writer<T> for CompositeWriter<T, M> {
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.routes.members.open(schema, cx)
    }

    fn write(&mut self, items: &[T], cx: &mut ChunkContext<'_>) -> Result<()> {
        let mut routing = Routing { items, taken: vec![false; items.len()], writes: Vec::new() };
        self.routes.members.route(&mut routing, cx)?;
        if let Some(index) = routing.taken.iter().position(|taken| !taken) {
            return Err(Error::new(class::UNROUTED, "none of the writers takes this record")
                .with_hint("add a writer for it, or filter it")
                .for_item(index));
        }
        routing.writes.into_iter().try_for_each(|write| write(cx))
    }

    fn finish(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.routes.members.finish(cx)
    }

    fn decider(&self) -> Option<Arc<dyn Decider>> {
        self.routes.members.decider()
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        self.routes.members.participants()
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        self.routes.listener(M::listeners)
    }
}
