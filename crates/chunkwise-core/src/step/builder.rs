//! The typed builders of a chunk step: a reader, any number of processors, then a writer.

use std::sync::Arc;
use std::time::Duration;

use super::chunk::chain::{self, Chain, Gathered, Processed, Transformed};
use super::chunk::front::Links;
use super::chunk::{ChunkWork, Limits, ListenerFactory};
use super::{Factory, Step, copies};
use crate::listener::ItemListener;
use crate::{
    CompletionPolicy, Fill, Grouping, Processor, Reader, Result, Scope, Transform, Writer,
};

/// A chunk step that has no reader yet. See [`Step::chunk`].
#[must_use]
pub struct ChunkBuilder {
    name: String,
    limits: Limits,
    threads: usize,
}

crate::opaque_debug!(ChunkBuilder);

impl ChunkBuilder {
    /// The most [`threads`](Self::threads) of a step.
    pub const MAX_THREADS: usize = 256;

    pub(super) fn new(name: String, size: usize) -> Self {
        let limits = Limits { records: size, bytes: 64 << 20, policies: Vec::new() };
        Self { name, limits, threads: 1 }
    }

    /// Runs the processors on so many threads. Items keep their order, and a restart stays exact.
    ///
    /// - Each thread has its own copy of the processors, which sees only some of the items. So a
    ///   counter in a processor's field or a closure counts only its thread's.
    /// - A processor that [needs order](Processor::needs_order) runs on the step's own thread, and so
    ///   do all behind it.
    /// - So does one that reads a context which a later processor changes, once that is noticed.
    ///   The step warns, and processes the items under way again. A change between the members
    ///   of a group is noticed only at the next group, and the context is stale until then.
    /// - Items behind the one that fails a step may have been processed too, up to the chunk's end.
    /// - After an error that is retried, items under way may fail too, and each uses up an attempt.
    /// - A chunk that closes by bytes or time also takes the items under way, so the number of
    ///   commits may differ from one thread's.
    ///
    /// ```
    /// # use chunkwise_core::{Step, adapter};
    /// let step = Step::chunk("primes", 1000)
    ///     .threads(4)
    ///     .reader(|_| Ok(adapter::iter(2..100_000_u64)))
    ///     .filter(|number| (2..*number).all(|factor| number % factor != 0))
    ///     .writer(adapter::writer(|primes: &[u64], _| Ok(println!("{primes:?}"))));
    /// ```
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Also closes a chunk once its items take this many bytes, instead of 64 MiB.
    pub fn max_bytes(mut self, bytes: usize) -> Self {
        self.limits.bytes = bytes;
        self
    }

    /// Also closes a chunk with the first record that is read after `limit` has passed.
    pub fn max_time(self, limit: Duration) -> Self {
        self.complete_when(move |fill: Fill| fill.elapsed >= limit)
    }

    /// Also closes a chunk once `policy` says so.
    pub fn complete_when(mut self, policy: impl CompletionPolicy) -> Self {
        self.limits.policies.push(Arc::new(policy));
        self
    }

    /// Reads with the reader that `build` makes for each step execution.
    pub fn reader<R: Reader>(
        self,
        build: impl Fn(&Scope) -> Result<R> + Send + Sync + 'static,
    ) -> ItemsBuilder<R, R::Item> {
        ItemsBuilder {
            head: self,
            reader: Arc::new(build),
            links: Links::none(),
            groupings: Vec::new(),
        }
    }
}

/// A chunk step whose reader `R` and processors so far give items of type `T`.
#[must_use]
pub struct ItemsBuilder<R: Reader, T> {
    head: ChunkBuilder,
    reader: Factory<R>,
    links: Links<R::Item, T>,
    groupings: Vec<Factory<Box<dyn Grouping<R::Item>>>>,
}

crate::opaque_debug!(ItemsBuilder<R: Reader, T>);

impl<R: Reader, T: Send + 'static> ItemsBuilder<R, T> {
    /// Keeps the items for which `keep` is true, and counts the rest as filtered.
    pub fn filter(self, keep: impl FnMut(&T) -> bool + Clone + Send + 'static) -> Self {
        self.transform(chain::Filter(keep))
    }

    /// Turns each item into another.
    pub fn map<O: Send + 'static>(
        self,
        mut map: impl FnMut(T) -> O + Clone + Send + 'static,
    ) -> ItemsBuilder<R, O> {
        self.try_map(move |item| Ok(map(item)))
    }

    /// Turns each item into another, or fails.
    pub fn try_map<O: Send + 'static>(
        self,
        map: impl FnMut(T) -> Result<O> + Clone + Send + 'static,
    ) -> ItemsBuilder<R, O> {
        self.transform(chain::TryMap(map))
    }

    /// Passes each item through a copy of `transform`.
    pub fn transform<P: Transform<T> + Clone>(self, transform: P) -> ItemsBuilder<R, P::Output> {
        let build = copies(transform);
        self.extend(move |before, scope| {
            Ok(Box::new(Transformed { before, transform: build(scope)? }))
        })
    }

    /// Passes each item through a copy of `processor`, inside the chunk's transaction.
    pub fn processor<P: Processor<T> + Clone>(self, processor: P) -> ItemsBuilder<R, P::Output> {
        self.processor_with(copies(processor))
    }

    /// Passes each item through the processor that `build` makes for each step execution, and for
    /// each of its [threads](ChunkBuilder::threads).
    pub fn processor_with<P: Processor<T>>(
        mut self,
        build: impl Fn(&Scope) -> Result<P> + Send + Sync + 'static,
    ) -> ItemsBuilder<R, P::Output> {
        self.links.keeps_item |= self.links.count == 0;
        let links = self.links.clone();
        self.extend(move |before, scope| {
            Ok(Box::new(Processed { before, links: links.clone(), processor: build(scope)? }))
        })
    }

    /// Makes one item of each run of records with one key. `grouping` sees the records as they are
    /// read, and the group holds what the processors so far make of them.
    ///
    /// - Keys must ascend, or the step fails with [`class::UNSORTED`](crate::class::UNSORTED).
    /// - A group is never cut by a commit, and must fit a chunk's [bytes](ChunkBuilder::max_bytes).
    /// - It is skipped as a whole, with a reject for each record. A bad record that does not
    ///   [tell its group](Reader::remains) takes the groups on both sides with it.
    /// - Counters count its records.
    ///
    /// ```
    /// # use chunkwise_core::{Step, adapter};
    /// let step = Step::chunk("sum", 1000)
    ///     .reader(|_| Ok(adapter::iter([("ada", 3), ("ada", 4), ("bob", 5)])))
    ///     .group_by(|(customer, _): &(&'static str, i64)| *customer)
    ///     .map(|lines| lines.iter().map(|(_, cents)| cents).sum::<i64>())
    ///     .writer(adapter::writer(|totals: &[i64], _| Ok(println!("{totals:?}"))));
    /// ```
    pub fn group_by(mut self, grouping: impl Grouping<R::Item> + Clone) -> ItemsBuilder<R, Vec<T>> {
        let build = copies(grouping);
        self.groupings.push(Arc::new(move |scope| Ok(Box::new(build(scope)?))));
        self.extend(|before, _| Ok(Box::new(Gathered(before))))
    }

    /// Ends the processors, and calls a copy of `listener` around each read, process and write.
    pub fn item_listener(
        self,
        listener: impl ItemListener<R::Item, T> + Clone,
    ) -> WriterBuilder<R, T> {
        WriterBuilder::from(self).item_listener(listener)
    }

    /// Writes with a copy of `writer`. If that writes a database, the checkpoint is kept there.
    pub fn writer(self, writer: impl Writer<T> + Clone) -> Step {
        WriterBuilder::from(self).writer(writer)
    }

    /// Writes with the writer that `build` makes for each step execution. If that writes a database,
    /// name it with [`Step::connection`].
    pub fn writer_with<W: Writer<T>>(
        self,
        build: impl Fn(&Scope) -> Result<W> + Send + Sync + 'static,
    ) -> Step {
        WriterBuilder::from(self).writer_with(build)
    }

    fn extend<O>(
        self,
        link: impl Fn(Box<dyn Chain<R::Item, T>>, &Scope) -> Result<Box<dyn Chain<R::Item, O>>>
        + Send
        + Sync
        + 'static,
    ) -> ItemsBuilder<R, O> {
        let Self { head, reader, links, groupings } = self;
        ItemsBuilder { head, reader, groupings, links: links.and(link) }
    }
}

/// A chunk step that has all of its processors, and may get item listeners before its writer.
#[must_use]
pub struct WriterBuilder<R: Reader, T> {
    items: ItemsBuilder<R, T>,
    listeners: Vec<ListenerFactory<R::Item, T>>,
}

crate::opaque_debug!(WriterBuilder<R: Reader, T>);

impl<R: Reader, T> From<ItemsBuilder<R, T>> for WriterBuilder<R, T> {
    fn from(items: ItemsBuilder<R, T>) -> Self {
        Self { items, listeners: Vec::new() }
    }
}

impl<R: Reader, T: Send + 'static> WriterBuilder<R, T> {
    /// As [`ItemsBuilder::item_listener`].
    pub fn item_listener(mut self, listener: impl ItemListener<R::Item, T> + Clone) -> Self {
        let build = copies(listener);
        self.listeners.push(Arc::new(move |scope| Ok(Box::new(build(scope)?))));
        self
    }

    /// Adds the listener that `build` makes for each step execution.
    pub fn item_listener_with(
        mut self,
        build: impl Fn(&Scope) -> Result<Box<dyn ItemListener<R::Item, T>>> + Send + Sync + 'static,
    ) -> Self {
        self.listeners.push(Arc::new(build));
        self
    }

    /// As [`ItemsBuilder::writer`].
    pub fn writer(self, writer: impl Writer<T> + Clone) -> Step {
        let decider = writer.decider();
        self.writer_with(copies(writer)).deciding_in(decider)
    }

    /// As [`ItemsBuilder::writer_with`].
    pub fn writer_with<W: Writer<T>>(
        self,
        build: impl Fn(&Scope) -> Result<W> + Send + Sync + 'static,
    ) -> Step {
        let ItemsBuilder { head: ChunkBuilder { name, limits, threads }, reader, links, groupings } =
            self.items;
        let writer: Factory<Box<dyn Writer<T>>> =
            Arc::new(move |scope| Ok(Box::new(build(scope)?)));
        Step::new(
            name,
            ChunkWork {
                limits,
                threads,
                reader,
                links,
                groupings,
                listeners: self.listeners,
                writer,
            },
        )
    }
}
