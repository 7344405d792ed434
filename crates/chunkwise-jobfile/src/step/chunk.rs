//! A step that reads, processes and writes rows.

use std::collections::HashSet;
use std::num::NonZeroUsize;

use chunkwise_core::{Error, Schema, Scope, Step};
use chunkwise_row::Aggregate;
use chunkwise_sql::{Mark, Reach};

use super::called::Called;
use super::classes::Class;
use super::group::{Aggregates, grouping};
use super::lookup::Written;
use super::partition::{Cut, NewGather, NewPartitioner};
use super::pipeline::{Downstream, Grouped, Link};
use super::processor::{ProcessorPlan, VerbPlan};
use super::routing::{RoutePlan, Writers};
use super::skip::SkipPlan;
use super::state::StatePlan;
use super::threads::Threads;
use super::{READERS, ReaderPlan, Target, Use, Work, columns};
use crate::binder::{Binder, Stage};
use crate::connections::{Connection, Connections};
use crate::document::{Node, Place, Table};
use crate::late::{Late, TimeLimit, with};
use crate::parameters::Parameters;
use crate::registered::{NewItemListener, Registered};
use crate::report::Delivery;
use crate::step::Roles;

const DEFAULT_COMMIT_INTERVAL: usize = 10_000;

/// The keys of a step that has no tasklet.
pub(super) struct Keys<'a> {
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

pub(super) struct ChunkPlan {
    reader: Box<dyn ReaderPlan>,
    processors: Vec<ProcessorPlan>,
    routes: Vec<RoutePlan>,
    totals: Aggregates,
    item_listeners: Vec<Registered<NewItemListener>>,
    commit_interval: Option<Late<NonZeroUsize>>,
    max_bytes: Option<Late<NonZeroUsize>>,
    max_time: Option<Late<TimeLimit>>,
    threads: Option<Late<Threads>>,
    skip: Option<SkipPlan>,
    no_rollback: Vec<Late<Class>>,
    keeps_outputs: bool,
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

    /// Tells `binder` how the step calls columns. What is wrong with those settings is reported where they are bound.
    fn name_columns(&self, binder: &mut Binder<'_>) {
        let (problems, mut called) = (binder.problems.len(), Called::default());
        called.extend(self.mask.iter().flat_map(|(columns, _)| binder.list(columns)).flatten());
        called.by_processors(&self.processors, binder);
        called.by_aggregates(&self.totals);
        self.routes.iter().for_each(|route| called.by_route(route, binder));
        binder.problems.truncate(problems);
        binder.called = called.names;
    }

    fn bind_chunks(
        &self,
        name: &str,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Step> {
        let size = binder.optional(&self.commit_interval);
        let size =
            binder.rehearsal.map_or(size, |rehearsal| Some(NonZeroUsize::new(rehearsal.rows)));
        let max_bytes = binder.optional(&self.max_bytes);
        let max_time = binder.optional(&self.max_time);
        let skip = binder.if_any(&self.skip, SkipPlan::bind);
        let no_rollback = binder.list(&self.no_rollback);
        let mask = binder.if_any(&self.mask, |(columns, _), binder| binder.list(columns));

        let routes = binder
            .each(&self.routes, |binder, route| route.bind(&self.routes, binder, connections));
        let routes =
            self.check_writers(binder, connections).and(self.check_totals(binder)).and(routes);
        let threads = binder.optional(&self.threads).map(|said| said.map_or(1, |said| said.0));
        let processors = self.bind_processors(threads.unwrap_or(1), binder, connections);
        self.item_listeners.iter().for_each(|listener| listener.check(binder, connections));
        let listeners = self.item_listeners.iter().filter(|_| binder.rehearsal.is_none());
        let listeners = listeners.map(|it| (it.recipe(connections), it.build.clone())).collect();
        let downstream = || {
            let chunk = Step::chunk(name, size?.map_or(DEFAULT_COMMIT_INTERVAL, NonZeroUsize::get));
            let chunk = with(chunk, max_bytes?, |chunk, bytes| chunk.max_bytes(bytes.get()));
            let chunk =
                with(chunk, max_time?, |chunk, limit| chunk.max_time(limit.0)).threads(threads?);
            let ((links, grouped), writers) =
                (processors?, Writers { routes: routes?, totals: self.totals.named() });
            Some(Downstream { chunk, links, grouped, listeners, writers })
        };
        let step = self.reader.bind(binder, connections, downstream())?;
        let step = if self.has_only_built_in_effects() {
            step.no_rollback("data").keep_outputs()
        } else if self.keeps_outputs {
            step.keep_outputs()
        } else {
            step
        };
        let step = no_rollback?.into_iter().fold(step, |step, class| step.no_rollback(class.0));
        Some(with(with(step, skip?, Step::skip), mask?, Step::mask))
    }

    /// The processors before the `group`, and that with the ones behind it.
    fn bind_processors(
        &self,
        threads: usize,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<(Vec<Link>, Option<Grouped>)> {
        let written = Written {
            connections: self.routes.iter().filter_map(|route| route.writer.connection()).collect(),
            reaches: self.reaches(binder),
        };
        let group = self.processors.iter().enumerate().find_map(|(at, plan)| match &plan.verb {
            VerbPlan::Group(group) => Some((at, group)),
            _ => None,
        });
        let mut bind = |plans: &[ProcessorPlan]| {
            binder.each(plans, |binder, plan| plan.bind(&written, threads, binder, connections))
        };
        let Some((at, group)) = group else { return Some((bind(&self.processors)?, None)) };
        let (before, links) = (bind(&self.processors[..at]), bind(&self.processors[at + 1..]));
        let verbs = before.iter().flatten().filter_map(|link| match link {
            Link::Verb(verb, place) => Some((verb.clone(), place.clone())),
            Link::Processor(_) => None,
        });
        let (by, summary) =
            group.bind(&verbs.collect::<Vec<_>>(), self.reader.key(binder), binder)?;
        Some((before?, Some(Grouped { by, summary, links: links? })))
    }

    /// Refuses a change to the key by which the reader pages.
    fn check_writers(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<()> {
        let (problems, query) = (binder.problems.len(), self.reader.query());
        for route in &self.routes {
            let Some(((source, reads), own)) = query.as_ref().zip(route.writer.connection()) else {
                continue;
            };
            let derivations = self
                .processors
                .iter()
                .chain(&route.shape)
                .flat_map(|plan| plan.derivations(binder));
            let computed: Vec<_> = derivations.map(|(name, _)| name.to_lowercase()).collect();
            let Some(Reach { changed, assigned, .. }) = route.writer.reach(&computed, binder)
            else {
                continue;
            };
            let moved = self
                .reader
                .key(binder)
                .into_iter()
                .find(|column| assigned.contains(&column.to_lowercase()));
            if let Some(column) = moved.filter(|_| reads.names_any(&changed))
                && source.is_same(own, binder, connections)?
            {
                let error = Error::config(format!(
                    "this changes `{column}`, by which the reader pages, so a restart could lose or repeat rows"
                ));
                binder.report(
                    &route.place,
                    error.with_hint("give the reader a `key` that the job leaves alone"),
                );
            }
        }
        (binder.problems.len() == problems).then_some(())
    }

    /// Totals share the step context, which is stored and shown.
    fn check_totals(&self, binder: &mut Binder<'_>) -> Option<()> {
        let (problems, masked, mut names) =
            (binder.problems.len(), self.masked(binder)?, HashSet::new());
        let all = self.routes.iter().map(|route| &route.totals).chain([&self.totals]);
        for (name, (total, place)) in all.flat_map(|totals| &totals.0) {
            if !names.insert(name) {
                binder.report(
                    place,
                    Error::config(format!("the step has another total named `{name}`")),
                );
            } else if total.picks_a_value()
                && total.argument().columns().iter().any(|column| masked.contains(column))
            {
                binder.report(
                    place,
                    Error::config("this total would store a masked value in the step context"),
                );
            }
        }
        (binder.problems.len() == problems).then_some(())
    }

    /// Follows the columns to the writers, as far as they can be told. The first `checked` processors
    /// have had their problems reported.
    fn check_downstream(
        &self,
        mut schema: Option<Schema>,
        checked: usize,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) {
        for (at, plan) in self.processors.iter().enumerate() {
            let problems = binder.problems.len();
            schema = schema.and_then(|input| plan.columns(&input, binder, connections));
            if at < checked {
                binder.problems.truncate(problems);
            }
        }
        schema.iter().for_each(|schema| _ = self.totals.check(schema, binder));
        for route in &self.routes {
            let columns = schema.as_ref().and_then(|input| route.columns(input, binder));
            route.writer.inquire(columns.as_ref(), &route.place, binder, connections);
        }
    }

    /// Whether a record can be skipped without the others being processed again, at no risk.
    fn has_only_built_in_effects(&self) -> bool {
        self.item_listeners.is_empty()
            && self.processors.iter().all(|plan| !matches!(plan.verb, VerbPlan::Registered(_)))
    }
}

impl Target for ChunkPlan {
    fn connection(&self) -> Option<&Connection> {
        self.routes.iter().find_map(|route| route.writer.connection())
    }

    fn uses(&self) -> Vec<(&Connection, Use)> {
        let taken = self.reader.queue().map(|queue| (queue, Use::Takes));
        self.routes.iter().flat_map(|route| route.writer.uses()).chain(taken).collect()
    }

    fn delivery(&self, roles: &Roles<'_>) -> Delivery {
        let is_absorbed = self.routes.iter().all(|route| route.idempotent.is_some());
        let written = self.routes.iter().map(|route| route.delivery(roles));
        Delivery::of_all(written.chain(self.reader.delivery(roles, is_absorbed)).collect())
    }
}

impl Work for ChunkPlan {
    fn bind(&self, name: &str, binder: &mut Binder<'_>, connections: &Connections) -> Option<Step> {
        self.name_columns(binder);
        let step = self.bind_chunks(name, binder, connections);
        self.reader.around(step, binder)
    }

    fn partitioner(
        &self,
        cut: &Cut,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<NewPartitioner> {
        self.name_columns(binder);
        match grouping(&self.processors, &*self.reader, binder)? {
            Some(by) => self.reader.partitioner_of_groups(&by, cut, binder, connections),
            None => self.reader.partitioner(cut, binder, connections),
        }
    }

    fn totals(&self) -> Vec<(String, Aggregate)> {
        let all = self.routes.iter().map(|route| &route.totals).chain([&self.totals]);
        all.flat_map(Aggregates::named).collect()
    }

    fn shared_mark(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Option<Mark>> {
        self.reader.shared_mark(binder, connections)
    }

    fn gatherers(&self, binder: &mut Binder<'_>) -> Option<Vec<NewGather>> {
        let of_writers =
            binder.each(&self.routes, |binder, route| route.writer.gatherer(binder))?;
        Some(of_writers.into_iter().flatten().collect())
    }

    fn around_manager(
        &self,
        manager: Option<Step>,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Step> {
        self.reader.around_manager(manager, binder, connections)
    }

    fn check_roles(&self, roles: &Roles<'_>, binder: &mut Binder<'_>) {
        self.reader.check_roles(roles, binder);
    }

    fn keeps_state(&self, roles: &Roles<'_>) -> bool {
        self.reader.keeps_state(roles) || !self.states().is_empty()
    }

    fn remembers_messages(&self, roles: &Roles<'_>) -> bool {
        self.reader.keeps_state(roles)
    }

    fn subscription(
        &self,
        binder: &mut Binder<'_>,
    ) -> Option<(Option<String>, String, &Connection)> {
        self.reader.subscription(binder)
    }

    fn resumes_midway(&self) -> bool {
        true
    }

    fn check(&self, binder: &mut Binder<'_>, connections: &Connections, is_first_step: bool) {
        self.name_columns(binder);
        let checked = columns::check(&*self.reader, &self.processors, binder, is_first_step);
        if let Some((mask, place)) = &self.mask
            && let Some(mask) = binder.list(mask)
        {
            columns::check_names(&*self.reader, (mask, place), binder, is_first_step);
        }
        let input = columns::known(&*self.reader, binder, connections, is_first_step);
        self.check_downstream(input, checked, binder, connections);
    }

    fn files(&self) -> Vec<(&Late<String>, bool)> {
        let written = self.routes.iter().filter_map(|route| Some((route.writer.path()?, true)));
        self.reader.path().map(|path| (path, false)).into_iter().chain(written).collect()
    }

    fn reaches(&self, binder: &mut Binder<'_>) -> Vec<Reach> {
        self.routes.iter().filter_map(|route| route.writer.reach(&[], binder)).collect()
    }

    fn states(&self) -> Vec<&StatePlan> {
        let sequences = self.processors.iter().filter_map(|plan| match &plan.verb {
            VerbPlan::Sequence(sequence) => Some(&sequence.state),
            _ => None,
        });
        self.reader.mark().into_iter().chain(sequences).collect()
    }

    fn masked(&self, binder: &mut Binder<'_>) -> Option<Vec<String>> {
        let mut masked =
            self.mask.as_ref().and_then(|(columns, _)| binder.list(columns)).unwrap_or_default();
        for plan in self.processors.iter().chain(self.routes.iter().flat_map(|route| &route.shape))
        {
            let mut made = plan.derivations(binder);
            if let VerbPlan::Lookup(lookup) = &plan.verb {
                made.extend(lookup.echoes());
            }
            made.retain(|(_, sources)| sources.iter().any(|source| masked.contains(source)));
            masked.extend(made.into_iter().map(|(name, _)| name));
        }
        Some(masked)
    }
}
