//! The `queue` writer.

use chunkwise_core::Schema;
use chunkwise_queue::{Body, BrokerKind, QueueWriter};
use chunkwise_sql::Reach;

use super::{Address, Envelope, validated};
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Place, Table};
use crate::late::{Late, with};
use crate::report::Delivery;
use crate::step::{NewWriter, Roles, Target, Use, WriterPlan};

struct QueueWriterPlan {
    address: Address,
    body: Body,
    envelope: Envelope,
    fixed_headers: Vec<(String, Late<String>)>,
    exchange: Option<Late<String>>,
    create: Option<Late<bool>>,
}

pub(in crate::step) fn writer(table: &mut Table<'_>) -> Option<Box<dyn WriterPlan>> {
    let address = Address::read(table);
    Some(Box::new(QueueWriterPlan {
        body: super::body(table),
        envelope: Envelope::read(table),
        fixed_headers: table
            .optional("fixed-headers", |node| {
                node.entries(|node| Some((node.key().to_owned(), Late::read(node)?)))
            })
            .unwrap_or_default(),
        exchange: table.optional("exchange", Late::read),
        create: table.optional("create", Late::read),
        address: address?,
    }))
}

impl QueueWriterPlan {
    fn writer(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<QueueWriter> {
        let (exchange, create) = (binder.optional(&self.exchange), binder.optional(&self.create));
        let fixed = binder.entries(&self.fixed_headers);
        let writer = self.address.bind(binder, connections);
        let writer = writer.map(|(broker, queue)| broker.writer(queue).body(self.body));
        let writer = with(self.envelope.bind(writer, binder)?, exchange?, QueueWriter::exchange);
        Some(with(writer.fixed_headers(fixed?), create?, QueueWriter::create))
    }
}

impl Target for QueueWriterPlan {
    fn connection(&self) -> Option<&Connection> {
        None
    }

    fn uses(&self) -> Vec<(&Connection, Use)> {
        vec![(&self.address.connection, Use::Sends)]
    }

    fn delivery(&self, roles: &Roles<'_>) -> Delivery {
        let own = &self.address.connection;
        let (name, kind) = (own.describe(), roles.kind(own));
        if kind == Some(BrokerKind::Table) || roles.decides(own) {
            return Delivery::exactly_once(roles.commit_of("each chunk"));
        }
        let reason = format!(
            "confirms each chunk's messages before the checkpoint commits on {}, so a kill sends them again",
            roles.decider()
        );
        let by_id = "give the messages an `id` or send them through an `outbox`, let their receiver drop the ids that it has seen, and say `idempotent = true` here";
        match kind {
            None => {
                Delivery::at_least_once(format!("{name} may be RabbitMQ, which {reason}"), by_id)
            }
            Some(BrokerKind::RabbitMq) => {
                Delivery::at_least_once(format!("{name} {reason}"), by_id)
            }
            Some(_) => Delivery::at_least_once(
                format!("{name} {reason}"),
                format!(
                    "let the broker decide, with `transaction = {{ connection = ..., coordination = \"xa\" }}`; or {by_id}"
                ),
            ),
        }
    }
}

impl WriterPlan for QueueWriterPlan {
    fn bind(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<NewWriter> {
        validated(self.writer(binder, connections)?, &self.address.place, binder)
    }

    fn only_adds(&self, _: &mut Binder<'_>) -> bool {
        self.envelope.only_adds()
    }

    fn called(&self, binder: &mut Binder<'_>) -> Vec<String> {
        self.envelope.called(binder)
    }

    /// Only a table can be created, and a later step may count on that.
    fn reach(&self, _: &[String], binder: &mut Binder<'_>) -> Option<Reach> {
        binder.optional(&self.create)?.filter(|creates| *creates)?;
        Some(Reach::of_table(&binder.get(&self.address.queue)?, true))
    }

    fn inquire(
        &self,
        columns: Option<&Schema>,
        place: &Place,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) {
        let Some(writer) =
            self.writer(binder, connections).filter(|writer| writer.validate(None).is_ok())
        else {
            return;
        };
        binder.accept(place, writer.validate(columns));
        self.address.inquire(binder, || writer.check());
    }
}
