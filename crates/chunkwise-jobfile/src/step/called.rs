//! The names by which a step calls its input's columns, whose header may spell them in another case.

use std::collections::HashSet;

use super::group::Aggregates;
use super::processor::{ProcessorPlan, VerbPlan};
use super::routing::RoutePlan;
use crate::binder::Binder;

#[derive(Default)]
pub(super) struct Called {
    pub names: Vec<String>,
    /// Those that mean a column which the step has added.
    added: HashSet<String>,
}

impl Called {
    pub fn extend(&mut self, names: impl IntoIterator<Item = String>) {
        self.names.extend(names.into_iter().filter(|name| !self.added.contains(name)));
    }

    pub fn by_processors(&mut self, plans: &[ProcessorPlan], binder: &mut Binder<'_>) {
        for plan in plans {
            match (&plan.verb, plan.verb(binder)) {
                (VerbPlan::Lookup(lookup), _) => {
                    self.extend(lookup.reach().placeholders);
                    self.added.extend(lookup.reach().aliases);
                }
                (VerbPlan::Group(group), _) => {
                    self.extend(binder.list(&group.by).unwrap_or_default());
                    self.by_aggregates(&group.set);
                }
                (VerbPlan::Rename(_), Some(verb)) => {
                    self.extend(verb.used());
                    self.added.extend(verb.made());
                }
                // What it sets may be a column that is already there.
                (_, verb) => {
                    self.extend(verb.iter().flat_map(|verb| [verb.used(), verb.made()]).flatten())
                }
            }
        }
    }

    pub fn by_aggregates(&mut self, aggregates: &Aggregates) {
        self.extend(aggregates.0.iter().flat_map(|(_, (each, _))| each.argument().columns()));
    }

    pub fn by_route(&mut self, route: &RoutePlan, binder: &mut Binder<'_>) {
        self.extend(route.when.iter().flat_map(|(when, _)| when.columns()));
        self.by_processors(&route.shape, binder);
        self.by_aggregates(&route.totals);
        self.extend(route.writer.called(binder));
    }
}
