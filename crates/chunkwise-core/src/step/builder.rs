//! The typed builders of a chunk step: a reader, any number of processors, then a writer.

use std::sync::Arc;

use super::chain::{self, Chain};
use super::chunk::Limits;
use super::chunk_loop::ChunkWork;
use super::{Factory, Step, copies};
use crate::{Processor, Reader, Result, Scope, Transform, Writer};

/// A chunk step that has no reader yet. See [`Step::chunk`].
#[must_use]
pub struct ChunkBuilder {
    name: String,
    limits: Limits,
}

impl ChunkBuilder {
    pub(super) fn new(name: String, size: usize) -> Self {
        Self { name, limits: Limits::of(size) }
    }

    /// Also closes a chunk once its items take this many bytes, instead of 64 MiB.
    pub fn max_bytes(mut self, bytes: usize) -> Self {
        self.limits.bytes = bytes;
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
            chain: Arc::new(|_| Ok(chain::start())),
        }
    }
}

/// A chunk step whose reader `R` and processors so far give items of type `T`.
#[must_use]
pub struct ItemsBuilder<R: Reader, T> {
    head: ChunkBuilder,
    reader: Factory<R>,
    chain: Factory<Box<dyn Chain<R::Item, T>>>,
}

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
        self.extend(move |before, scope| Ok(chain::transform(before, build(scope)?)))
    }

    /// Passes each item through a copy of `processor`, inside the chunk's transaction.
    pub fn processor<P: Processor<T> + Clone>(self, processor: P) -> ItemsBuilder<R, P::Output> {
        self.processor_with(copies(processor))
    }

    /// Passes each item through the processor that `build` makes for each step execution.
    pub fn processor_with<P: Processor<T>>(
        self,
        build: impl Fn(&Scope) -> Result<P> + Send + Sync + 'static,
    ) -> ItemsBuilder<R, P::Output> {
        self.extend(move |before, scope| Ok(chain::process(before, build(scope)?)))
    }

    /// Writes with a copy of `writer`. If that writes a database, the checkpoint is kept there.
    pub fn writer(self, writer: impl Writer<T> + Clone) -> Step {
        let decider = writer.decider();
        self.writer_with(copies(writer)).deciding_in(decider)
    }

    /// Writes with the writer that `build` makes for each step execution. If that writes a database,
    /// name it with [`Step::connection`].
    pub fn writer_with<W: Writer<T>>(
        self,
        build: impl Fn(&Scope) -> Result<W> + Send + Sync + 'static,
    ) -> Step {
        let Self { head: ChunkBuilder { name, limits }, reader, chain } = self;
        let writer: Factory<Box<dyn Writer<T>>> =
            Arc::new(move |scope| Ok(Box::new(build(scope)?)));
        Step::new(name, ChunkWork { limits, reader, chain, writer })
    }

    fn extend<O>(
        self,
        link: impl Fn(Box<dyn Chain<R::Item, T>>, &Scope) -> Result<Box<dyn Chain<R::Item, O>>>
        + Send
        + Sync
        + 'static,
    ) -> ItemsBuilder<R, O> {
        let Self { head, reader, chain } = self;
        ItemsBuilder { head, reader, chain: Arc::new(move |scope| link(chain(scope)?, scope)) }
    }
}
