//! The `lines` reader and writer.

mod layout;
mod reader;
mod writer;

pub(crate) use self::reader::reader;
pub(crate) use self::writer::writer;
use chunkwise_core::Error;

use crate::document::Table;
use crate::late::Late;

/// The names under which Spring Batch may have saved a position.
fn spring_names(table: &mut Table<'_>, key: &'static str) -> Vec<Late<String>> {
    table.optional(key, |node| node.one_or_more(Late::read)).unwrap_or_default()
}

/// Refuses each of `keys` that stands beside an earlier one.
fn at_most_one(table: &Table<'_>, keys: &[&str]) {
    let mut given = keys.iter().filter_map(|key| table.node.entry(key));
    let Some(first) = given.next() else { return };
    for other in given {
        let message = format!("`{}` and `{}` cannot both be set", first.key(), other.key());
        other.report(&other.key_place(), Error::config(message));
    }
}

/// Refuses each of `keys` unless one of `needed` is there too.
fn only_with(table: &Table<'_>, keys: &[&str], needed: &[&str]) {
    let is_met = needed.iter().any(|key| table.node.entry(key).is_some());
    for node in keys.iter().filter_map(|key| table.node.entry(key)).filter(|_| !is_met) {
        let message = format!("`{}` needs `{}`", node.key(), needed.join("` or `"));
        node.report(&node.key_place(), Error::config(message));
    }
}
