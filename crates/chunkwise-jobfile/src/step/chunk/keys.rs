//! Reads the keys of a chunk step into its plan.

use chunkwise_core::{Error, Scope};

use super::ChunkPlan;
use crate::binder::{Binder, Stage};
use crate::document::{Node, Table};
use crate::late::Late;
use crate::parameters::Parameters;
use crate::step::classes::Class;
use crate::step::group::Aggregates;
use crate::step::processor::ProcessorPlan;
use crate::step::routing::RoutePlan;
use crate::step::skip::SkipPlan;
use crate::step::{READERS, columns};

/// The keys of a step that has no tasklet.
pub(in crate::step) struct Keys<'a> {
    reader: Option<Node<'a>>,
    processor: Option<Node<'a>>,
    writer: Option<Node<'a>>,
    commit_interval: Option<Node<'a>>,
    max_bytes: Option<Node<'a>>,
    max_time: Option<Node<'a>>,
    threads: Option<Node<'a>>,
    skip: Option<Node<'a>>,
    no_rollback: Option<Node<'a>>,
    keep_outputs: Option<Node<'a>>,
    mask: Option<Node<'a>>,
    totals: Option<Node<'a>>,
    item_listeners: Option<Node<'a>>,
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
            threads: step.get("threads"),
            skip: step.get("skip"),
            no_rollback: step.get("no-rollback"),
            keep_outputs: step.get("keep-outputs"),
            mask: step.get("mask"),
            totals: step.get("totals"),
            item_listeners: step.get("item-listeners"),
        }
    }

    /// `work` is the key that says what the step does instead.
    pub fn refuse_beside(self, work: &str) {
        let parts = [self.reader, self.processor, self.writer, self.totals, self.item_listeners];
        let limits = [self.commit_interval, self.max_bytes, self.max_time, self.threads];
        // A tasklet of a job file starts over when it is called again, so `no-rollback` would
        // commit its first half for ever.
        let faults = [self.skip, self.no_rollback, self.keep_outputs, self.mask];
        for node in parts.into_iter().chain(limits).chain(faults).flatten() {
            let error = Error::config(format!("a step with a `{work}` has no `{}`", node.key()));
            let hint = format!("a step either runs a {work}, or reads and writes rows");
            node.report(&node.key_place(), error.with_hint(hint));
        }
    }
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
        // Behind a faulty processor, a `group` is not read.
        let is_group = |node: Node<'_>| Some(node.entry("group").is_some());
        let has_groups = keys
            .processor
            .and_then(|node| node.any_number(is_group))
            .is_some_and(|found| found.contains(&true));
        let routes = keys.writer.and_then(|node| RoutePlan::read_all(node, has_groups));
        let item_listeners = keys.item_listeners.and_then(|node| match has_groups {
            true => node.refuse(Error::config("a step with a `group` has no `item-listeners`")),
            false => node.one_or_more(|node| {
                node.table("an item listener", |table| {
                    reading.components.item_listeners.read(table)
                })
            }),
        });
        Some(Self {
            item_listeners: item_listeners.unwrap_or_default(),
            commit_interval: keys.commit_interval.and_then(Late::read),
            max_bytes: keys.max_bytes.and_then(Late::read),
            max_time: keys.max_time.and_then(Late::read),
            threads: keys.threads.and_then(Late::read),
            skip: keys.skip.and_then(SkipPlan::read),
            keeps_outputs: keys.keep_outputs.and_then(Node::boolean).unwrap_or(false),
            no_rollback: keys.no_rollback.and_then(Class::read_list).unwrap_or_default(),
            mask: keys.mask.and_then(|node| Some((node.one_or_more(Late::read)?, node.place()))),
            totals: keys.totals.and_then(Aggregates::read).unwrap_or_default(),
            reader: reader?,
            processors,
            routes: routes?,
        })
    }
}
