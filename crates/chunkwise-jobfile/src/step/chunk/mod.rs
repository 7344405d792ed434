//! A step that reads, processes and writes rows.

mod checks;
mod keys;

use std::num::NonZeroUsize;

use chunkwise_core::Step;
use chunkwise_row::Aggregate;
use chunkwise_sql::{Mark, Reach};

pub(super) use self::keys::Keys;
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
use super::{ReaderPlan, Target, Use, Work, columns};
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::Place;
use crate::late::{Late, TimeLimit, with};
use crate::registered::{NewItemListener, Registered};
use crate::report::Delivery;
use crate::step::Roles;

const DEFAULT_COMMIT_INTERVAL: usize = 10_000;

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
