//! A step that reads, processes and writes rows.

use std::num::NonZeroUsize;

use chunkwise_core::{ChunkBuilder, Error, Reader, Result, Scope, Step};
use chunkwise_row::{Row, RowProcessors};

use super::classes::Class;
use super::processor::{Link, ProcessorPlan};
use super::skip::SkipPlan;
use super::{NewWriter, READERS, ReaderPlan, Target, WRITERS, Work, WriterPlan, columns};
use crate::Guarantee;
use crate::binder::{Binder, Stage};
use crate::connections::{Connection, Connections};
use crate::document::{Node, Place, Table};
use crate::late::{Late, TimeLimit, with};
use crate::parameters::Parameters;

const DEFAULT_COMMIT_INTERVAL: usize = 10_000;

/// The keys of a step that has no tasklet.
pub(super) struct Keys<'a> {
    reader: Option<Node<'a>>,
    processor: Option<Node<'a>>,
    writer: Option<Node<'a>>,
    commit_interval: Option<Node<'a>>,
    max_bytes: Option<Node<'a>>,
    max_time: Option<Node<'a>>,
    skip: Option<Node<'a>>,
    no_rollback: Option<Node<'a>>,
    mask: Option<Node<'a>>,
}

impl<'a> Keys<'a> {
    pub fn of(step: &mut Table<'a>) -> Self {
        Self {
            reader: step.get("reader"),
            processor: step.get("processor"),
            writer: step.get("writer"),
            commit_interval: step.get("commit-interval"),
            max_bytes: step.get("max-chunk-bytes"),
            max_time: step.get("max-chunk-time"),
            skip: step.get("skip"),
            no_rollback: step.get("no-rollback"),
            mask: step.get("mask"),
        }
    }

    /// `work` is the key that says what the step does instead.
    pub fn refuse_beside(self, work: &str) {
        let parts = [self.reader, self.processor, self.writer];
        let limits = [self.commit_interval, self.max_bytes, self.max_time];
        // A tasklet of a job file starts over when it is called again, so `no-rollback` would
        // commit its first half for ever.
        let faults = [self.skip, self.no_rollback, self.mask];
        for node in [parts, limits, faults].into_iter().flatten().flatten() {
            let error = Error::config(format!("a step with a `{work}` has no `{}`", node.key()));
            let hint = format!("a step either runs a {work}, or reads and writes rows");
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
    max_time: Option<Late<TimeLimit>>,
    skip: Option<SkipPlan>,
    no_rollback: Vec<Late<Class>>,
    mask: Option<(Vec<Late<String>>, Place)>,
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
        let reader = keys.reader.and_then(|node| {
            node.table("a reader", |table| {
                reading.components.readers.by_type(table, READERS, |own| Box::new(own))
            })
        });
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
        Some(Self {
            commit_interval: keys.commit_interval.and_then(Late::read),
            max_bytes: keys.max_bytes.and_then(Late::read),
            max_time: keys.max_time.and_then(Late::read),
            skip: keys.skip.and_then(SkipPlan::read),
            no_rollback: keys.no_rollback.and_then(Class::read_list).unwrap_or_default(),
            mask: keys.mask.and_then(|node| Some((node.one_or_more(Late::read)?, node.place()))),
            reader: reader?,
            processors,
            writer: writer?,
        })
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
        let role = &node.reading.components.writers;
        node.table("a writer", |table| role.by_type(table, WRITERS, |own| Box::new(own)))
    });
    writers?.pop()
}

impl Target for ChunkPlan {
    fn connection(&self) -> Option<&Connection> {
        self.writer.connection()
    }

    fn delivery(&self, decider: &str) -> (Guarantee, String) {
        self.writer.delivery(decider)
    }
}

impl Work for ChunkPlan {
    fn bind(&self, name: &str, binder: &mut Binder<'_>, connections: &Connections) -> Option<Step> {
        let size = binder.optional(&self.commit_interval);
        let max_bytes = binder.optional(&self.max_bytes);
        let max_time = binder.optional(&self.max_time);
        let skip = binder.if_any(&self.skip, SkipPlan::bind);
        let no_rollback = binder.list(&self.no_rollback);
        let mask = binder.if_any(&self.mask, |(columns, _), binder| binder.list(columns));
        let links = binder.each(&self.processors, |binder, plan| plan.bind(binder, connections));
        let writer = self.writer.bind(binder, connections);
        let downstream = || {
            let chunk = Step::chunk(name, size?.map_or(DEFAULT_COMMIT_INTERVAL, NonZeroUsize::get));
            let chunk = with(chunk, max_bytes?, |chunk, bytes| chunk.max_bytes(bytes.get()));
            let chunk = with(chunk, max_time?, |chunk, limit| chunk.max_time(limit.0));
            Some(Downstream { chunk, links: links?, writer: writer? })
        };
        let step = self.reader.bind(binder, connections, downstream())?;
        let step = no_rollback?.into_iter().fold(step, |step, class| step.no_rollback(class.0));
        Some(with(with(step, skip?, Step::skip), mask?, Step::mask))
    }

    fn resumes_midway(&self) -> bool {
        true
    }

    fn check(&self, binder: &mut Binder<'_>, is_first_step: bool) {
        columns::check(&*self.reader, &self.processors, binder, is_first_step);
        if let Some((mask, place)) = &self.mask
            && let Some(mask) = binder.list(mask)
        {
            columns::check_names(&*self.reader, (mask, place), binder, is_first_step);
        }
    }
}

/// All of a step but its reader.
pub(crate) struct Downstream {
    chunk: ChunkBuilder,
    links: Vec<Link>,
    writer: NewWriter,
}

impl Downstream {
    pub fn behind<R>(self, reader: impl Fn(&Scope) -> Result<R> + Send + Sync + 'static) -> Step
    where
        R: Reader<Item = Row>,
    {
        let Self { chunk, links, writer } = self;
        let (mut items, mut verbs) = (chunk.reader(reader), Vec::new());
        for link in links {
            match link {
                Link::Verb(verb, place) => verbs.push((verb, place)),
                Link::Registered(build) => {
                    items = items
                        .transform(RowProcessors::new(std::mem::take(&mut verbs)))
                        .processor_with(build);
                }
            }
        }
        items.transform(RowProcessors::new(verbs)).writer_with(writer)
    }
}
