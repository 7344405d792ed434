//! What is wrong with a chunk step only when its parts are seen together.

use std::collections::HashSet;

use chunkwise_core::{Error, Schema};
use chunkwise_sql::Reach;

use super::ChunkPlan;
use crate::binder::Binder;
use crate::connections::Connections;
use crate::step::Work;

impl ChunkPlan {
    /// Refuses a change to the key by which the reader pages.
    pub(super) fn check_writers(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<()> {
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
    pub(super) fn check_totals(&self, binder: &mut Binder<'_>) -> Option<()> {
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
    pub(super) fn check_downstream(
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
}
