//! The `queue` reader.

use std::collections::HashSet;
use std::num::NonZeroUsize;

use chunkwise_core::{Column, Error, Result, Schema, Step, Type};
use chunkwise_queue::{Body, BrokerKind, QueueReader};
use jiff::SignedDuration;

use super::Address;
use crate::binder::{Binder, Stage};
use crate::connections::{Connection, Connections};
use crate::document::{Node, Place, Table};
use crate::late::{Late, Retention, TimeLimit, with};
use crate::report::Delivery;
use crate::step::files::spelling::{SpellingPlan, TypePlan};
use crate::step::files::trees::FieldPlan;
use crate::step::{Declared, Downstream, ReaderPlan, Roles, copies};

/// The keys of `message`, and the types of the columns that they name.
const FACTS: [(&str, Type); 3] =
    [("id", Type::Text), ("redelivered", Type::Boolean), ("headers", Type::Json)];

struct QueueReaderPlan {
    address: Address,
    body: Body,
    types: Vec<(String, TypePlan)>,
    fields: Vec<FieldPlan>,
    spelling: SpellingPlan,
    /// For each of [`FACTS`].
    facts: [Option<Late<String>>; 3],
    idle_timeout: Option<Late<TimeLimit>>,
    max_wait: Option<Late<TimeLimit>>,
    transactional: Option<Late<bool>>,
    dedup: Option<DedupPlan>,
    dead_letter: Option<Late<String>>,
    consumer: Option<Late<String>>,
    limits: [Option<Late<NonZeroUsize>>; 2],
}

struct DedupPlan {
    /// Empty for the message id.
    key: Vec<Late<String>>,
    retention: Option<Late<Retention>>,
    place: Place,
}

impl DedupPlan {
    fn kept_for(&self) -> String {
        const DAY: u128 = 86_400_000;
        let kept = match self.retention.as_ref().map(Late::known) {
            Some(Some(Retention(kept))) => *kept,
            Some(None) => return "its `retention`".to_owned(),
            None => QueueReader::DEFAULT_RETENTION,
        };
        match (kept.as_millis(), SignedDuration::try_from(kept)) {
            (millis, Ok(kept)) if millis % DAY != 0 => format!("a retention of {kept:#}"),
            (millis, _) => format!("a retention of {}d", millis / DAY),
        }
    }

    fn read(node: Node<'_>) -> Option<Self> {
        let place = node.place();
        if !node.value().is_table() {
            return node.boolean()?.then(|| Self { key: Vec::new(), retention: None, place });
        }
        node.table("`dedup`", |table| {
            let key =
                table.optional("key", |node| node.one_or_more(Late::read)).unwrap_or_default();
            Some(Self { key, retention: table.optional("retention", Late::read), place })
        })
    }
}

pub(in crate::step) fn reader(table: &mut Table<'_>) -> Option<Box<dyn ReaderPlan>> {
    let address = Address::read(table);
    let facts = table.optional("message", |node| {
        node.table("`message`", |table| Some(FACTS.map(|(key, _)| table.optional(key, Late::read))))
    });
    let body = super::body(table);
    if body == Body::Json
        && table.node.entry("types").is_none()
        && table.node.entry("fields").is_none()
    {
        let error = Error::config(
            "a `queue` reader needs `types`, which names the columns of its messages",
        );
        table.node.refuse::<()>(
            error.with_hint(r#"write it as `types = { id = "integer", name = "text" }`"#),
        );
    }
    let types = TypePlan::read_all(table);
    Some(Box::new(QueueReaderPlan {
        fields: FieldPlan::read_all(table, &types).map(|(fields, _)| fields).unwrap_or_default(),
        types,
        body,
        spelling: SpellingPlan::of_file(table),
        facts: facts.unwrap_or_default(),
        idle_timeout: table.optional("idle-timeout", Late::read),
        max_wait: table.optional("max-wait", Late::read),
        transactional: table.optional("transactional", Late::read),
        dedup: table.optional("dedup", DedupPlan::read),
        dead_letter: table.optional("dead-letter", Late::read),
        consumer: table.optional("consumer", Late::read),
        limits: ["max-record-bytes", "max-nesting"].map(|key| table.optional(key, Late::read)),
        address: address?,
    }))
}

impl QueueReaderPlan {
    /// The body, and its columns if `types` does not name them. A map has those that the step uses.
    fn implied(&self, binder: &Binder<'_>) -> (Body, Vec<String>) {
        if !self.types.is_empty() || !self.fields.is_empty() {
            return (self.body, Vec::new());
        }
        let mut seen: HashSet<_> = self.facts.iter().flatten().filter_map(Late::known).collect();
        let called = binder.called.iter().filter(|name| !name.contains('.') && seen.insert(name));
        match (self.body, called.cloned().collect::<Vec<_>>()) {
            (Body::Map, called) => (Body::Map, called),
            (Body::Plain, called) if !called.is_empty() => (Body::Map, called),
            _ => (Body::Text, vec!["text".to_owned()]),
        }
    }

    fn reader(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<QueueReader> {
        let spelling = self.spelling.bind(binder);
        let types = TypePlan::bind_all(&self.types, spelling.as_ref(), binder);
        let fields =
            binder.each(&self.fields, |binder, field| field.bind(spelling.as_ref(), binder));
        let [id, redelivered, headers] = self.facts.each_ref().map(|name| binder.optional(name));
        let [idle, wait] = [&self.idle_timeout, &self.max_wait].map(|late| binder.optional(late));
        let [bytes, nesting] = self.limits.each_ref().map(|max| binder.optional(max));
        let (transactional, dead_letter) =
            (binder.optional(&self.transactional), binder.optional(&self.dead_letter));
        let consumer = binder.if_any(&self.consumer, |name, binder| binder.stored(name));
        let dedup = binder.if_any(&self.dedup, |dedup, binder| {
            binder.list(&dedup.key).zip(binder.optional(&dedup.retention))
        });
        let (broker, queue) = self.address.bind(binder, connections)?;

        let mut reader = types?
            .into_iter()
            .fold(broker.reader(queue), |reader, (name, ty, own)| reader.column(name, ty, own));
        let (body, implied) = self.implied(binder);
        reader = reader.body(body).types(implied.into_iter().map(|name| (name, Type::Text)));
        reader = with(reader.fields(fields?), id?, QueueReader::id_column);
        reader = with(reader, redelivered?, QueueReader::redelivered_column);
        reader = with(reader, headers?, QueueReader::headers_column);
        reader = with(reader, idle?, |reader, limit| reader.idle_timeout(limit.0));
        reader = with(reader, wait?, |reader, limit| reader.max_wait(limit.0));
        reader = with(reader, bytes?, |reader, max| reader.max_record_bytes(max.get()));
        reader = with(reader, nesting?, |reader, max| reader.max_nesting(max.get()));
        reader = with(reader, transactional?, QueueReader::transactional);
        reader = with(reader, dead_letter?, QueueReader::dead_letter);
        reader = with(reader, consumer?, QueueReader::consumer);
        Some(with(reader, dedup?, |reader, (key, retention)| {
            with(reader.dedup_by(key), retention, |reader, kept| reader.retention(kept.0))
        }))
    }
}

impl ReaderPlan for QueueReaderPlan {
    fn bind(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
        downstream: Option<Downstream>,
    ) -> Option<Step> {
        let reader = self.reader(binder, connections)?;
        binder.accept(&self.address.place, reader.columns())?;
        Some(downstream?.behind(copies(reader)))
    }

    fn declared(&self, binder: &mut Binder<'_>) -> Option<Declared> {
        let mut columns = binder.each(&self.types, |binder, (name, plan)| {
            Some(Column::new(name, binder.get(&plan.ty)?))
        })?;
        columns.extend(binder.each(&self.fields, |binder, field| field.column(binder))?);
        // While the file is loaded, it is not known yet which columns the step uses.
        if columns.is_empty() && self.body != Body::Text && binder.stage == Stage::Load {
            return None;
        }
        columns
            .extend(self.implied(binder).1.into_iter().map(|name| Column::new(name, Type::Text)));
        for (name, (_, ty)) in self.facts.iter().zip(FACTS) {
            columns.extend(binder.optional(name)?.map(|name| Column::new(name, ty)));
        }
        Schema::new(columns).ok().map(Declared::All)
    }

    fn header(&self, _: &mut Binder<'_>) -> Option<(Result<Schema>, &Place)> {
        None
    }

    fn inquire(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<Schema> {
        let reader = self.reader(binder, connections)?;
        let columns = reader.columns().ok()?;
        self.address.inquire(binder, || reader.check());
        Some(columns)
    }

    fn queue(&self) -> Option<&Connection> {
        Some(&self.address.connection)
    }

    fn subscription(
        &self,
        binder: &mut Binder<'_>,
    ) -> Option<(Option<String>, String, &Connection)> {
        let consumer = binder.if_any(&self.consumer, |name, binder| binder.stored(name));
        Some((consumer?, binder.stored(&self.address.queue)?, &self.address.connection))
    }

    fn keeps_state(&self, roles: &Roles<'_>) -> bool {
        self.dedup.is_some() || roles.kind(&self.address.connection) == Some(BrokerKind::Kafka)
    }

    fn check_roles(&self, roles: &Roles<'_>, binder: &mut Binder<'_>) {
        if roles.kind(&self.address.connection) == Some(BrokerKind::Kafka)
            && roles.decider_kind() == Some(BrokerKind::Amqp10)
        {
            let error = Error::config(format!(
                "a topic's offsets commit in a database or in Kafka, and this step's checkpoint is on {}",
                roles.decider()
            ));
            binder.report(
                &self.address.place,
                error.with_hint("name a database as the `connection` of the step's `transaction`"),
            );
        }
        if let Some(dedup) = self.dedup.as_ref().filter(|_| roles.is_decided_by_a_broker()) {
            let error = Error::config(format!(
                "dedup keys commit in a database, and this step's checkpoint is on {}",
                roles.decider()
            ));
            binder.report(&dedup.place, error.with_hint("leave `dedup` out, or name a database as the `connection` of the step's `transaction`"));
        }
    }

    fn delivery(&self, roles: &Roles<'_>, is_absorbed: bool) -> Option<Delivery> {
        let own = &self.address.connection;
        let (name, kind) = (own.describe(), roles.kind(own));
        let mut remedy = "give the reader a `dedup`, or make every writer safe to repeat and say `idempotent = true` there".to_owned();
        let reason = match kind {
            Some(BrokerKind::Kafka) => "the topic's offsets commit with the checkpoint",
            Some(BrokerKind::Table) => "its messages leave their table in that commit",
            _ if roles.decides(own) => "its messages leave their queue in that commit",
            _ if self.dedup.is_some() => &format!(
                "a message that comes again is known by its dedup key, which commits with the checkpoint and is kept for {}",
                self.dedup.as_ref()?.kept_for()
            ),
            _ if is_absorbed => {
                "a message that comes again is written again, and every writer says that it is idempotent"
            }
            _ => {
                if kind == Some(BrokerKind::Amqp10) {
                    remedy += r#", or let the broker decide, with `transaction = { connection = ..., coordination = "xa" }`"#;
                }
                let which = if kind.is_none() { " may be a broker, which" } else { "" };
                let reason = format!(
                    "{name}{which} is acknowledged after the commit, so a kill between the two delivers a chunk again"
                );
                return Some(Delivery::at_least_once(reason, remedy));
            }
        };
        Some(Delivery::exactly_once(reason))
    }
}
