//! Steps of one job that would take each other's offsets or dedup keys for their own.

use std::collections::HashMap;

use chunkwise_core::Error;

use super::StepPlan;
use crate::binder::Binder;
use crate::connections::{Connection, Connections};

/// What it has read is kept in its decider, under its name and its queue's.
pub(super) struct Consumer<'p> {
    pub name: String,
    pub queue: String,
    pub source: &'p Connection,
    /// Without them it has dedup keys.
    pub has_offsets: bool,
    pub decider: Option<&'p Connection>,
}

impl Consumer<'_> {
    fn hides_messages_from(
        &self,
        other: &Self,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> bool {
        let shares_decider = match (self.decider, other.decider) {
            (Some(one), Some(other)) => one.is_same(other, binder, connections) == Some(true),
            (one, other) => one.is_none() && other.is_none(),
        };
        // Steps that empty one queue are right to share its keys: a message may come again to either.
        shares_decider
            && self.has_offsets == other.has_offsets
            && (self.has_offsets
                || self.source.is_same(other.source, binder, connections) == Some(false))
    }
}

pub(crate) fn refuse_shared_consumers<'p>(
    job: &str,
    steps: impl Iterator<Item = (&'p str, &'p StepPlan)>,
    binder: &mut Binder<'_>,
    connections: &Connections,
) {
    let mut earlier = HashMap::<_, Vec<(&str, Consumer<'_>)>>::new();
    for (step, plan) in steps {
        let Some(own) = plan.consumer(job, binder, connections) else { continue };
        let namesakes = earlier.entry((own.name.clone(), own.queue.clone())).or_default();
        let rival = namesakes
            .iter()
            .find(|(_, first)| first.hides_messages_from(&own, binder, connections));
        if let Some((first, _)) = rival {
            let kept = if own.has_offsets { "offsets" } else { "dedup keys" };
            let error = Error::config(format!(
                "steps `{first}` and `{step}` would share their {kept}, so each would pass over what the other has read"
            ));
            binder.report(
                own.source.place(),
                error.with_hint("give each reader a `consumer` of its own"),
            );
        }
        namesakes.push((step, own));
    }
}
