//! A job file as text and as TOML, with the place of everything in it. Knows no key's meaning.

mod confidential;
mod node;
mod source;
mod table;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use chunkwise_core::Error;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub(crate) use self::confidential::{holds_credentials, quoted};
pub(crate) use self::node::Node;
pub(crate) use self::source::{Place, Source};
pub(crate) use self::table::{ReadType, Table};
use crate::Problem;

/// What all parts of one file share while it is read.
pub(crate) struct Reading {
    source: Arc<Source>,
    pub problems: RefCell<Vec<Problem>>,
    /// What a check would report later. If the file is refused anyway, these are listed with it.
    pub foreseen: RefCell<Vec<Problem>>,
    /// The names declared so far. Faulty declarations count, so that one slip is one problem.
    pub parameters: RefCell<BTreeSet<String>>,
    pub connections: RefCell<BTreeSet<String>>,
}

/// Parses `source`, and hands its top-level table to `read`.
pub(crate) fn read<T>(
    source: &Arc<Source>,
    read: impl FnOnce(&mut Table<'_>) -> Option<T>,
) -> Result<T, Vec<Problem>> {
    let root = DeTable::parse(source.text()).map_err(|error| vec![syntax_error(source, &error)])?;
    let root = Spanned::new(root.span(), DeValue::Table(root.into_inner()));
    let reading = Reading {
        source: source.clone(),
        problems: RefCell::default(),
        foreseen: RefCell::default(),
        parameters: RefCell::default(),
        connections: RefCell::default(),
    };
    let value = Node::root(&reading, &root).table("a job file", read);
    dismantle(root.into_inner());
    let mut problems = reading.problems.into_inner();
    value.filter(|_| problems.is_empty()).ok_or_else(|| {
        problems.extend(reading.foreseen.into_inner());
        problems
    })
}

/// Only the message is taken: the parser's own rendering would quote the line.
fn syntax_error(source: &Arc<Source>, error: &toml::de::Error) -> Problem {
    let message = match error.message() {
        message if message.contains("recurs") => "tables and lists are nested too deeply",
        message => message,
    };
    let place = Place::new(source, error.span());
    Problem::new(&place, Error::config(format!("this is not valid TOML: {message}")))
}

/// Drops `value` without recursion. The parser limits brackets and dotted keys one by one, so
/// together they can nest deeper than a stack allows.
fn dismantle(value: DeValue<'_>) {
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        match value {
            DeValue::Array(list) => pending.extend(list.into_iter().map(Spanned::into_inner)),
            DeValue::Table(table) => pending.extend(table.into_iter().map(|(_, v)| v.into_inner())),
            _ => {}
        }
    }
}
