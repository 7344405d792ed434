//! What can be said of a step before it runs: its problems, and what it promises.

use std::collections::HashSet;

use chunkwise_core::protocol::Preparer;
use chunkwise_core::{Error, Propagation, Repeat, Step};
use chunkwise_sql::{Dialect, Reach};

use super::StepPlan;
use crate::binder::Binder;
use crate::connections::Connections;
use crate::listener::Listening;
use crate::report::Delivery;
use crate::step::Roles;
use crate::{Guarantee, StepReport};

impl StepPlan {
    pub fn check(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
        is_first_step: bool,
    ) -> StepReport {
        match &self.partition {
            None => self.check_work(binder, connections, is_first_step),
            Some(partition) => {
                // A before-step listener may make the table that the partitions come from.
                binder.define(self.listeners.iter().filter_map(Listening::reach).collect());
                let first = partition.review(binder, connections);
                binder.in_partition(&first, |binder| {
                    self.check_work(binder, connections, is_first_step)
                });
                let each = Step::from_fn(&self.name, |_| Ok(Repeat::Finished));
                drop(self.bind_manager(each, binder, connections));
                partition.check(binder, connections);
            }
        }
        self.start.bind(binder);
        let roles = self.roles(binder, connections);
        if !roles.has_decider() && self.work.keeps_state(&roles) {
            binder.note("what it remembers between instances is kept in the repository, so a run must name one".to_owned());
        }
        self.check_branches(&roles, binder, connections);
        if let Some(workers) = self.workers() {
            workers.check_databases(&roles.databases(), binder, connections);
        }
        self.listeners.iter().for_each(|plan| plan.check(binder, connections, &roles.databases()));
        let delivery = self.delivery(binder, connections);
        let (mut notes, mut seen) = (std::mem::take(&mut binder.notes), HashSet::new());
        notes.retain(|note| seen.insert(note.clone()));
        let (guarantee, Delivery { reason, remedy }) = (delivery.guarantee(), delivery);
        StepReport { name: self.name.clone(), guarantee, reason, remedy, notes }
    }

    fn check_work(&self, binder: &mut Binder<'_>, connections: &Connections, is_first_step: bool) {
        // Building a step does no I/O, and meets every setting as a run would.
        drop(self.bind(binder, connections));
        // What a listener or a tasklet makes may be what the step's own work needs.
        binder.define(self.listeners.iter().filter_map(Listening::reach).collect());
        self.work.check(binder, connections, is_first_step);
        let reaches = self.work.reaches(binder);
        binder.define(reaches);
    }

    /// A run finds a server that cannot prepare when it joins it, before the first row.
    fn check_branches(
        &self,
        roles: &Roles<'_>,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) {
        for branch in roles.branches().filter(|_| self.transaction.coordination.is_some()) {
            let Some(database) = branch.bind(binder, connections) else { continue };
            if database.dialect() == Dialect::Sqlite {
                let error =
                    Error::config(format!("{} is SQLite, which cannot prepare", branch.describe()));
                binder.report(branch.place(), error.with_hint("one SQLite database can decide: name it as the `connection` of the step's `transaction`"));
            } else {
                binder.inquire(branch.place(), &Reach::of(&[]), |_| {
                    database.join().map_err(|error| vec![error])
                });
            }
        }
    }

    pub(super) fn check_guarantee(
        &self,
        roles: &Roles<'_>,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<()> {
        let Some((Guarantee::ExactlyOnce, place)) = &self.guarantee else { return Some(()) };
        let Delivery { reason, remedy: Some(remedy) } = self.delivery(binder, connections) else {
            return Some(());
        };
        if !roles.are_known() || self.transaction.propagation(binder).is_none() {
            binder.note("its `guarantee` is checked once its settings are known".to_owned());
            return Some(());
        }
        let error = Error::config(format!("the step delivers only at least once: {reason}"));
        binder.accept(place, Err(error.with_hint(remedy)))
    }

    pub fn delivery(&self, binder: &mut Binder<'_>, connections: &Connections) -> Delivery {
        let roles = self.roles(binder, connections);
        let statements = self.work.statements();
        if let Some(reason) = self
            .work
            .connection()
            .and_then(|own| own.commits_around(statements, binder, connections))
        {
            return Delivery::at_least_once(
                format!("{reason}, so a kill can repeat its SQL"),
                "move the DDL to a step of its own, and write it with IF NOT EXISTS",
            );
        }
        let is_covered = !self.work.uses().is_empty();
        let is = match self.transaction.propagation(binder) {
            Some(Propagation::NotSupported) if is_covered => "is",
            None if is_covered => "may be",
            _ => return self.work.delivery(&roles),
        };
        let reason = format!(
            "its propagation {is} `not-supported`, so its work on {} commits before the checkpoint does",
            roles.decider()
        );
        Delivery::at_least_once(reason, "leave `propagation` out")
    }
}
