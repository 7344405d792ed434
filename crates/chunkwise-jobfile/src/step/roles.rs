//! Which connections a step's transaction covers, and which of them decides.

use std::sync::Arc;

use chunkwise_core::Error;
use chunkwise_core::protocol::Decider;
use chunkwise_queue::BrokerKind;
use chunkwise_sql::Database;

use super::transaction::TransactionPlan;
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::Place;
use crate::endpoint::Endpoint;

/// What a step does to a connection.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    /// It runs SQL there.
    Changes,
    /// It writes a queue, which may be a table.
    Sends,
    /// It reads a queue, which may be a table.
    Takes,
}

struct Member<'p> {
    connection: &'p Connection,
    /// `None` for the `connection` of the step's transaction.
    usage: Option<Use>,
    /// What its URL says, if that is known by now.
    endpoint: Option<Endpoint>,
}

impl Member<'_> {
    fn kind(&self) -> Option<BrokerKind> {
        self.endpoint.as_ref().map(Endpoint::kind)
    }

    fn is_database(&self) -> bool {
        self.usage == Some(Use::Changes) || self.kind() == Some(BrokerKind::Table)
    }

    fn is_broker(&self) -> bool {
        self.kind().is_some_and(|kind| kind != BrokerKind::Table)
    }

    /// `None` while their names differ, and a URL is not known.
    fn is_same(&self, other: &Self) -> Option<bool> {
        if self.connection.has_name_of(other.connection) {
            return Some(true);
        }
        Some(self.endpoint.as_ref()?.name() == other.endpoint.as_ref()?.name())
    }
}

pub(crate) struct Roles<'p> {
    members: Vec<Member<'p>>,
    /// Indices of members. Without a decider, the checkpoint is in the repository.
    decider: Option<usize>,
    branches: Vec<usize>,
    transaction: &'p TransactionPlan,
}

impl<'p> Roles<'p> {
    /// `listened` is a database that a listener changes. It decides if the step changes no other.
    pub(super) fn new(
        transaction: &'p TransactionPlan,
        uses: Vec<(&'p Connection, Use)>,
        listened: Option<&'p Connection>,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Self {
        let mut member = |connection: &'p Connection, usage| Member {
            connection,
            usage,
            endpoint: connection.endpoint(binder, connections),
        };
        let mut members: Vec<_> =
            transaction.connection.iter().map(|named| member(named, None)).collect();
        members.extend(uses.into_iter().map(|(connection, usage)| member(connection, Some(usage))));
        let can_carry = |member: &Member<'_>| {
            member.usage == Some(Use::Sends)
                && matches!(member.kind(), Some(BrokerKind::Amqp10 | BrokerKind::Kafka))
        };
        if !members.iter().any(|member| member.usage.is_none() || member.is_database()) {
            members.extend(listened.map(|connection| member(connection, Some(Use::Changes))));
        }
        let decider =
            members.iter().position(|member| member.usage.is_none() || member.is_database());
        let decider = decider.or_else(|| members.iter().position(can_carry));
        let mut covered: Vec<_> = decider.into_iter().collect();
        for (at, member) in members.iter().enumerate().filter(|(_, member)| member.is_database()) {
            if covered.iter().all(|known| members[*known].is_same(member) != Some(true)) {
                covered.push(at);
            }
        }
        Self { members, decider, branches: covered.into_iter().skip(1).collect(), transaction }
    }

    /// Whether every URL is known, so that what is said of the step is certain.
    pub fn are_known(&self) -> bool {
        self.members.iter().all(|member| member.endpoint.is_some())
    }

    /// Where the step asks for two phases, if it does.
    pub fn coordination(&self) -> Option<&Place> {
        self.transaction.coordination.as_ref()
    }

    /// The connection that holds the checkpoint, unless the repository does.
    pub fn deciding_connection(&self) -> Option<&'p Connection> {
        self.deciding().map(|member| member.connection)
    }

    pub fn has_decider(&self) -> bool {
        self.decider.is_some()
    }

    /// What a report calls the holder of the checkpoint.
    pub fn decider(&self) -> String {
        self.deciding().map_or("the repository".to_owned(), |member| member.connection.describe())
    }

    pub fn is_decided_by_a_broker(&self) -> bool {
        self.deciding().is_some_and(Member::is_broker)
    }

    pub fn decider_kind(&self) -> Option<BrokerKind> {
        self.deciding()?.kind()
    }

    pub fn decides(&self, connection: &Connection) -> bool {
        self.member(connection)
            .zip(self.deciding())
            .is_some_and(|(own, decider)| own.is_same(decider) == Some(true))
    }

    pub fn kind(&self, connection: &Connection) -> Option<BrokerKind> {
        self.member(connection)?.kind()
    }

    /// The databases that commit with each chunk.
    pub fn databases(&self) -> Vec<&'p Connection> {
        let covered = self.decider.iter().chain(&self.branches).map(|at| &self.members[*at]);
        covered.filter(|member| !member.is_broker()).map(|member| member.connection).collect()
    }

    /// How `what` commits.
    pub fn commit_of(&self, what: &str) -> String {
        let decider = self.decider();
        if self.branches.is_empty() || self.transaction.coordination.is_none() {
            return format!("{what} commits with its checkpoint, in one transaction on {decider}");
        }
        let prepared: Vec<_> = self.branches().map(Connection::describe).collect();
        format!(
            "{what} is prepared on {}, and commits there only once its checkpoint has committed on {decider}",
            prepared.join(" and ")
        )
    }

    pub fn bind_decider(&self, binder: &mut Binder<'_>) -> Option<Option<Arc<dyn Decider>>> {
        binder.if_any(&self.deciding(), |member, binder| {
            binder.accept(member.connection.place(), member.endpoint.as_ref()?.decider())
        })
    }

    /// The database that holds the checkpoint, unless the repository does.
    pub fn bind_database(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Option<Database>> {
        binder
            .if_any(&self.deciding(), |member, binder| member.connection.bind(binder, connections))
    }

    pub fn bind_branches(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Vec<Database>> {
        binder.each(&self.branches().collect::<Vec<_>>(), |binder, branch| {
            branch.bind(binder, connections)
        })
    }

    /// Refuses what no transaction can cover.
    pub fn check(&self, binder: &mut Binder<'_>) -> Option<()> {
        let problems = binder.problems.len();
        self.bind_decider(binder);
        if let Some(decider) = self.deciding().filter(|_| self.transaction.coordination.is_none()) {
            let branches = self.branches.iter().map(|at| &self.members[*at]);
            for branch in branches.filter(|branch| branch.is_same(decider).is_some()) {
                refuse_without_xa(branch, decider, binder);
            }
        }
        self.check_use_of_xa(binder);
        (binder.problems.len() == problems).then_some(())
    }

    /// Whoever asks for two phases beside a broker and one database expects them to cover the broker.
    fn check_use_of_xa(&self, binder: &mut Binder<'_>) {
        let Some(place) = &self.transaction.coordination else { return };
        let Some(broker) = self.members.iter().find(|member| member.is_broker()) else { return };
        if !self.branches.is_empty() || self.is_decided_by_a_broker() || !self.are_known() {
            return;
        }
        let error = match broker.endpoint.as_ref().map(Endpoint::decider) {
            Some(Err(refusal)) => refusal,
            _ => Error::config(format!(
                "a broker cannot prepare, so two phases do not cover {}",
                broker.connection.describe()
            ))
            .with_hint(
                "name the broker as the `connection` of this transaction, so that it decides",
            ),
        };
        binder.report(place, error);
    }

    fn deciding(&self) -> Option<&Member<'p>> {
        self.decider.map(|at| &self.members[at])
    }

    pub fn branches(&self) -> impl Iterator<Item = &'p Connection> {
        self.branches.iter().map(|at| self.members[*at].connection)
    }

    fn member(&self, connection: &Connection) -> Option<&Member<'p>> {
        self.members.iter().find(|member| std::ptr::eq(member.connection, connection))
    }
}

fn refuse_without_xa(branch: &Member<'_>, decider: &Member<'_>, binder: &mut Binder<'_>) {
    let (place, message, otherwise) = match decider.usage {
        None => (
            decider.connection.place(),
            format!(
                "the step changes {}, so its transaction cannot be on another database, nor on a broker",
                branch.connection.describe()
            ),
            "leave this `connection` out",
        ),
        Some(_) => (
            branch.connection.place(),
            format!(
                "the step already writes {}, and one transaction covers one database",
                decider.connection.describe()
            ),
            "give each database a step of its own",
        ),
    };
    let hint = format!(
        "{otherwise}, or commit in two phases, with `transaction = {{ coordination = \"xa\" }}`"
    );
    binder.report(place, Error::config(message).with_hint(hint));
}
