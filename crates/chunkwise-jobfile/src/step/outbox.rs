//! The `outbox` writer and the `relay` tasklet.

use std::num::NonZeroUsize;

use chunkwise_core::{Error, Schema, Step};
use chunkwise_queue::{Findings, Outbox, QueueWriter, Relay};
use chunkwise_sql::Reach;

use super::queue::{Envelope, validated};
use super::{NewWriter, Roles, Target, Work, WriterPlan};
use crate::binder::{Binder, no_problems};
use crate::connections::{Connection, Connections};
use crate::document::{Node, Place, Table};
use crate::late::{Late, with};
use crate::report::Delivery;

struct OutboxPlan {
    connection: Connection,
    table: Option<Late<String>>,
    place: Place,
}

impl OutboxPlan {
    fn read(table: &mut Table<'_>) -> Option<Self> {
        let connection = table.required("connection", Connection::read);
        Some(Self {
            table: table.optional("table", Late::read),
            connection: connection?,
            place: table.node.place(),
        })
    }

    fn bind(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<Outbox> {
        let database = self.connection.bind(binder, connections);
        let table = binder.if_any(&self.table, |table, binder| binder.stored(table));
        Some(with(Outbox::new(database?), table?, Outbox::table))
    }

    fn reach(&self, binder: &mut Binder<'_>) -> Option<Reach> {
        let table = binder.optional(&self.table)?;
        Some(Reach::of_table(table.as_deref().unwrap_or(Outbox::DEFAULT_TABLE), true))
    }

    /// Reports what `check` finds, if the servers may be asked.
    fn inquire(&self, binder: &mut Binder<'_>, check: impl FnOnce() -> Findings) {
        let mut notes = Vec::new();
        // It names no table, since a missing outbox is no problem that an earlier step must mend.
        binder.inquire(&self.place, &Reach::default(), |_| {
            let found = check();
            notes = found.notes;
            no_problems(found.problems)
        });
        notes.into_iter().for_each(|note| binder.note(note));
    }
}

struct OutboxWriterPlan {
    outbox: OutboxPlan,
    queue: Late<String>,
    envelope: Envelope,
}

pub(super) fn writer(table: &mut Table<'_>) -> Option<Box<dyn WriterPlan>> {
    let (outbox, queue) = (OutboxPlan::read(table), table.required("queue", Late::read));
    Some(Box::new(OutboxWriterPlan {
        envelope: Envelope::read(table),
        outbox: outbox?,
        queue: queue?,
    }))
}

impl OutboxWriterPlan {
    fn writer(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<QueueWriter> {
        let (outbox, queue) = (self.outbox.bind(binder, connections), binder.stored(&self.queue));
        self.envelope.bind(outbox.zip(queue).map(|(outbox, queue)| outbox.writer(queue)), binder)
    }
}

impl Target for OutboxWriterPlan {
    fn connection(&self) -> Option<&Connection> {
        Some(&self.outbox.connection)
    }

    fn delivery(&self, roles: &Roles<'_>) -> Delivery {
        Delivery::exactly_once(roles.commit_of("each chunk"))
    }
}

impl WriterPlan for OutboxWriterPlan {
    fn bind(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<NewWriter> {
        validated(self.writer(binder, connections)?, &self.outbox.place, binder)
    }

    fn only_adds(&self, _: &mut Binder<'_>) -> bool {
        self.envelope.only_adds()
    }

    fn called(&self, binder: &mut Binder<'_>) -> Vec<String> {
        self.envelope.called(binder)
    }

    fn reach(&self, _: &[String], binder: &mut Binder<'_>) -> Option<Reach> {
        self.outbox.reach(binder)
    }

    fn inquire(
        &self,
        columns: Option<&Schema>,
        place: &Place,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) {
        let writer = self.writer(binder, connections);
        if let Some(writer) = writer.filter(|writer| writer.validate(None).is_ok()) {
            binder.accept(place, writer.validate(columns));
            self.outbox.inquire(binder, || writer.check());
        }
    }
}

struct RelayPlan {
    outbox: OutboxPlan,
    broker: Connection,
    queue: Option<Late<String>>,
    exchange: Option<Late<String>>,
    batch_size: Option<Late<NonZeroUsize>>,
    is_idempotent: bool,
}

pub(super) fn relay(table: &mut Table<'_>) -> Option<Box<dyn Work>> {
    let (outbox, broker) = (OutboxPlan::read(table), table.required("broker", Connection::read));
    Some(Box::new(RelayPlan {
        queue: table.optional("queue", Late::read),
        exchange: table.optional("exchange", Late::read),
        batch_size: table.optional("batch-size", Late::read),
        is_idempotent: table.optional("idempotent", Node::boolean).unwrap_or(false),
        outbox: outbox?,
        broker: broker?,
    }))
}

impl RelayPlan {
    fn relay(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<Relay> {
        let [queue, exchange] = [&self.queue, &self.exchange].map(|late| binder.optional(late));
        let batch_size = binder.optional(&self.batch_size);
        let (outbox, broker) =
            (self.outbox.bind(binder, connections), self.broker.endpoint(binder, connections));
        let relay = with(outbox?.relay(broker?.broker()), queue?, Relay::queue);
        let relay = with(relay, exchange?, Relay::exchange);
        Some(with(relay, batch_size?, |relay, size| relay.batch_size(size.get())))
    }
}

impl Target for RelayPlan {
    fn connection(&self) -> Option<&Connection> {
        Some(&self.outbox.connection)
    }

    fn delivery(&self, roles: &Roles<'_>) -> Delivery {
        if self.broker.has_name_of(&self.outbox.connection) {
            return Delivery::exactly_once(roles.commit_of("each batch"));
        }
        let reason = format!(
            "{} confirms each batch before it leaves the outbox, so a kill sends it again, with the same ids",
            self.broker.describe()
        );
        match self.is_idempotent {
            true => Delivery::exactly_once(format!(
                "{reason}, but the relay says that its receivers drop those"
            )),
            false => Delivery::at_least_once(
                reason,
                "let the receivers drop the ids that they have seen, as a reader does with `dedup = true`, and say `idempotent = true` here",
            ),
        }
    }
}

impl Work for RelayPlan {
    fn bind(&self, name: &str, binder: &mut Binder<'_>, connections: &Connections) -> Option<Step> {
        let relay = self.relay(binder, connections)?;
        binder.accept(&self.outbox.place, relay.validate())?;
        Some(Step::tasklet(name, relay))
    }

    fn check(&self, binder: &mut Binder<'_>, connections: &Connections, _: bool) {
        if let Some(relay) =
            self.relay(binder, connections).filter(|relay| relay.validate().is_ok())
        {
            self.outbox.inquire(binder, || relay.check());
        }
    }

    fn check_roles(&self, roles: &Roles<'_>, binder: &mut Binder<'_>) {
        let is_apart = !self.broker.has_name_of(&self.outbox.connection);
        if let Some(place) = roles.coordination().filter(|_| is_apart) {
            let error = Error::config(format!(
                "a relay sends outside its transaction, so two phases do not cover {}",
                self.broker.describe()
            ));
            binder.report(place, error.with_hint(
                "leave `coordination` out and let the receivers drop known ids, or use a `queue` writer in place of the outbox",
            ));
        }
    }

    fn reaches(&self, binder: &mut Binder<'_>) -> Vec<Reach> {
        self.outbox.reach(binder).into_iter().collect()
    }

    fn resumes_midway(&self) -> bool {
        true
    }
}
