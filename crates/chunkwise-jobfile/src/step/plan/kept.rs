//! What a step remembers between instances, and where.

use chunkwise_queue::BrokerKind;
use chunkwise_sql::{Database, State};

use super::StepPlan;
use crate::binder::Binder;
use crate::connections::Connections;
use crate::step::consumers::Consumer;
use crate::step::state::StatePlan;

impl StepPlan {
    /// Its marks and sequences, each with its database unless that is the repository.
    pub fn states(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Vec<(State, Option<Database>)> {
        let bind = |plan: &StatePlan| {
            plan.bind(binder)
                .zip(self.roles(binder, connections).bind_database(binder, connections))
        };
        self.work.states().into_iter().filter_map(bind).collect()
    }

    /// The offsets of the topic that it reads, and their database, unless a broker keeps them.
    pub fn offsets(
        &self,
        job: &str,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<(State, Option<Database>)> {
        let (consumer, topic, connection) = self.work.subscription(binder)?;
        let roles = self.roles(binder, connections);
        if roles.kind(connection) != Some(BrokerKind::Kafka) || roles.is_decided_by_a_broker() {
            return None;
        }
        let state = State::offsets(consumer.as_deref().unwrap_or(job), &topic);
        Some((state, roles.bind_database(binder, connections)?))
    }

    /// Whose offsets or dedup keys it keeps, if it keeps any.
    pub(in crate::step) fn consumer(
        &self,
        job: &str,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Consumer<'_>> {
        let (name, queue, source) = self.work.subscription(binder)?;
        let roles = self.roles(binder, connections);
        self.work.remembers_messages(&roles).then(|| Consumer {
            name: name.unwrap_or_else(|| job.to_owned()),
            queue,
            source,
            has_offsets: roles.kind(source) == Some(BrokerKind::Kafka),
            decider: roles.deciding_connection(),
        })
    }

    pub fn keeps_state_in_the_repository(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> bool {
        let roles = self.roles(binder, connections);
        (!roles.has_decider() && self.work.keeps_state(&roles))
            || self.work.keeps_state_in_the_repository(binder)
    }
}
