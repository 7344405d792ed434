//! The types of listener, and their settings.

use chunkwise_core::{Error, Type};
use chunkwise_row::Expr;
use chunkwise_sql::Sql;

use super::{Event, shared_facts};
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Node, Place, Table};
use crate::facts::{Facts, expression};
use crate::late::{Late, Name};
use crate::step::Program;

pub(crate) enum Action {
    Log { message: Option<Late<String>>, level: Level },
    Sql { connection: Connection, statements: Vec<Sql> },
    Command(Program),
    Promote { keys: Vec<Late<String>>, allows_missing: bool, set: Vec<(String, (Expr, Place))> },
    ExitCode(Code),
}

#[derive(Clone, Copy)]
pub(crate) enum Level {
    Info,
    Warn,
    Error,
}

pub(crate) enum Code {
    Fixed(Late<Name>),
    Computed((Expr, Place)),
}

pub(super) type ReadAction = fn(&mut Table<'_>, &[Event]) -> Option<Action>;

pub(crate) const TYPES: &[(&str, ReadAction)] = &[
    ("log", log),
    ("sql", sql),
    ("command", |table, _| Program::read(table).map(Action::Command)),
    ("promote", promote),
    ("exit-code", exit_code),
];

impl Action {
    pub fn connection(&self) -> Option<&Connection> {
        match self {
            Self::Sql { connection, .. } => Some(connection),
            _ => None,
        }
    }

    /// Whether it changes anything outside the repository.
    pub fn has_effects(&self) -> bool {
        matches!(self, Self::Sql { .. } | Self::Command(_))
    }

    pub fn check(
        &self,
        facts: &Facts,
        place: &Place,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) {
        match self {
            Self::Log { message, .. } => drop(binder.optional(message)),
            Self::Sql { connection, statements } => {
                connection.try_out(statements, place, binder, connections)
            }
            Self::Command(program) => drop(program.bind(binder)),
            Self::Promote { keys, set, .. } => {
                binder.list(keys);
                set.iter().for_each(|(_, value)| facts.check(value, None, binder));
            }
            Self::ExitCode(Code::Fixed(code)) => drop(binder.stored(code)),
            Self::ExitCode(Code::Computed(code)) => facts.check(code, Some(Type::Text), binder),
        }
    }
}

fn log(table: &mut Table<'_>, _: &[Event]) -> Option<Action> {
    let levels = [("info", Level::Info), ("warn", Level::Warn), ("error", Level::Error)];
    let level = table.optional("level", |node| node.choice("level", &levels));
    let message = table.optional("message", Late::read);
    Some(Action::Log { message, level: level.unwrap_or(Level::Info) })
}

fn sql(table: &mut Table<'_>, events: &[Event]) -> Option<Action> {
    let facts = shared_facts(events);
    let connection = table.required("connection", Connection::read);
    let statements = table.required("sql", |node| node.one_or_more(|node| facts.read_sql(node)));
    Some(Action::Sql { connection: connection?, statements: statements? })
}

fn promote(table: &mut Table<'_>, events: &[Event]) -> Option<Action> {
    let (keys, set) = (table.get("keys"), table.get("set"));
    let allows_missing = table.optional("allow-missing", Node::boolean).unwrap_or(false);
    keys.or(set).or_else(|| table.needs_one_of(&["keys", "set"]))?;
    only_after_a_step(table.node, events)?;
    let entry = |node: Node<'_>| Some((node.key().to_owned(), expression(node)?));
    Some(Action::Promote {
        allows_missing,
        keys: keys.and_then(|node| node.one_or_more(Late::read)).unwrap_or_default(),
        set: set.and_then(|node| node.entries(entry)).unwrap_or_default(),
    })
}

fn exit_code(table: &mut Table<'_>, events: &[Event]) -> Option<Action> {
    let code = match (table.get("code"), table.get("expression")) {
        (Some(code), None) => Late::read(code).map(Code::Fixed),
        (None, Some(computed)) => expression(computed).map(Code::Computed),
        (None, None) => table.needs_one_of(&["code", "expression"]),
        (Some(_), Some(second)) => {
            second.refuse(Error::config("a rule has a `code` or an `expression`, not both"))
        }
    };
    only_after_a_step(table.node, events).and(code).map(Action::ExitCode)
}

fn only_after_a_step(node: Node<'_>, events: &[Event]) -> Option<()> {
    match events {
        [Event::AfterStep] => Some(()),
        _ => node.refuse(Error::config("a listener of this type acts only after a step")),
    }
}
