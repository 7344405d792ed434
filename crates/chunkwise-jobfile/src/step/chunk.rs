//! A step that reads, processes and writes rows.

use std::num::NonZeroUsize;

use chunkwise_core::{ChunkBuilder, Error, Reader, Scope, Step};
use chunkwise_row::{Row, RowProcessors};

use super::processor::ProcessorPlan;
use super::{NewWriter, READERS, ReaderPlan, Target, WRITERS, Work, WriterPlan, columns};
use crate::Guarantee;
use crate::binder::{Binder, Stage};
use crate::connections::{Connection, Connections};
use crate::document::{Node, Table};
use crate::late::Late;
use crate::parameters::Parameters;

const DEFAULT_COMMIT_INTERVAL: usize = 10_000;

/// The keys of a step that has no tasklet.
pub(super) struct Keys<'a> {
    reader: Option<Node<'a>>,
    processor: Option<Node<'a>>,
    writer: Option<Node<'a>>,
    commit_interval: Option<Node<'a>>,
    max_bytes: Option<Node<'a>>,
}

impl<'a> Keys<'a> {
    pub fn of(step: &mut Table<'a>) -> Self {
        Self {
            reader: step.get("reader"),
            processor: step.get("processor"),
            writer: step.get("writer"),
            commit_interval: step.get("commit-interval"),
            max_bytes: step.get("max-chunk-bytes"),
        }
    }

    pub fn refuse_beside_tasklet(self) {
        let Self { reader, processor, writer, commit_interval, max_bytes } = self;
        for node in [reader, processor, writer, commit_interval, max_bytes].into_iter().flatten() {
            let error = Error::config(format!("a step with a `tasklet` has no `{}`", node.key()));
            let hint = "a step either runs a tasklet, or reads and writes rows";
            node.report(&node.key_place(), error.with_hint(hint));
        }
    }
}

pub(super) struct ChunkPlan {
    reader: Box<dyn ReaderPlan>,
    processors: Vec<ProcessorPlan>,
    writer: Box<dyn WriterPlan>,
    commit_interval: Option<Late<NonZeroUsize>>,
    max_bytes: Option<Late<NonZeroUsize>>,
}

impl ChunkPlan {
    pub fn read(keys: Keys<'_>, step: &mut Table<'_>, declared: &Parameters) -> Option<Self> {
        match (keys.reader, keys.writer) {
            (None, None) => step.needs_one_of(&["reader", "tasklet"]),
            (None, Some(_)) => step.needs_one_of(&["reader"]),
            (Some(_), None) => step.needs_one_of(&["writer"]),
            (Some(_), Some(_)) => Some(()),
        };
        let reading = step.node.reading;
        let problems_before = reading.problems.borrow().len();
        let reader = keys
            .reader
            .and_then(|node| node.table("a reader", |table| table.by_type("reader", READERS)));
        // A misspelt `types` would make every use of its columns look wrong.
        let reader_is_sound = reading.problems.borrow().len() == problems_before;
        let processors = keys.processor.map(ProcessorPlan::read_all).unwrap_or_default();
        if let Some(reader) = reader.as_deref().filter(|_| reader_is_sound) {
            let nothing = Scope::default();
            let mut binder = Binder::new(Stage::Load, &nothing, Some(declared));
            columns::check(reader, &processors, &mut binder, false);
            reading.foreseen.borrow_mut().extend(binder.problems);
        }
        let writer = keys.writer.and_then(read_writer);
        let commit_interval = keys.commit_interval.and_then(Late::read);
        let max_bytes = keys.max_bytes.and_then(Late::read);
        Some(Self { reader: reader?, processors, writer: writer?, commit_interval, max_bytes })
    }
}

fn read_writer(node: Node<'_>) -> Option<Box<dyn WriterPlan>> {
    let mut count = 0;
    let writers = node.one_or_more(|node| {
        count += 1;
        if count == 2 {
            let error = Error::config("a step has only one writer");
            node.report(&node.place(), error.with_hint("give each writer a step of its own"));
        }
        node.table("a writer", |table| table.by_type("writer", WRITERS))
    });
    writers?.pop()
}

impl Target for ChunkPlan {
    fn connection(&self) -> Option<&Connection> {
        self.writer.connection()
    }

    fn delivery(&self) -> (Guarantee, String) {
        self.writer.delivery()
    }
}

impl Work for ChunkPlan {
    fn bind(&self, name: &str, binder: &mut Binder<'_>, connections: &Connections) -> Option<Step> {
        let size = binder.optional(&self.commit_interval);
        let max_bytes = binder.optional(&self.max_bytes);
        let verbs = binder.each(&self.processors, |binder, processor| {
            Some((processor.bind(binder)?, processor.place.to_string()))
        });
        let writer = self.writer.bind(binder, connections);
        let downstream = || {
            let chunk = Step::chunk(name, size?.map_or(DEFAULT_COMMIT_INTERVAL, NonZeroUsize::get));
            let chunk = max_bytes?.iter().fold(chunk, |chunk, bytes| chunk.max_bytes(bytes.get()));
            Some(Downstream { chunk, processors: RowProcessors::new(verbs?), writer: writer? })
        };
        self.reader.bind(binder, downstream())
    }

    fn check(&self, binder: &mut Binder<'_>, is_first_step: bool) {
        columns::check(&*self.reader, &self.processors, binder, is_first_step);
    }
}

/// All of a step but its reader.
pub(super) struct Downstream {
    chunk: ChunkBuilder,
    processors: RowProcessors,
    writer: NewWriter,
}

impl Downstream {
    pub fn behind<R>(self, reader: impl Fn() -> R + Send + Sync + 'static) -> Step
    where
        R: Reader<Item = Row>,
    {
        let Self { chunk, processors, writer } = self;
        chunk.reader(move |_| Ok(reader())).transform(processors).writer_with(move |_| Ok(writer()))
    }
}
