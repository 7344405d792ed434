//! Lays a table over the one that it inherits from.

use std::collections::HashSet;

use chunkwise_core::Error;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::document::{Node, Tree, quoted};

/// The keys from a step or a job down to one of its values.
type Path<'p> = [&'p str];

/// `child` over `parent`, without the keys that say so.
pub(super) fn inherit<'a>(child: Node<'a>, parent: Tree<'a>) -> Option<Tree<'a>> {
    let joined = match child.entry("merge") {
        Some(names) => names.any_number(|name| list_named(name, [child.tree(), &parent]))?,
        None => Vec::new(),
    };
    let own = without(child.tree(), &["parent", "merge"]);
    Some(merged(parent, own, &mut Vec::new(), &joined.into_iter().collect()))
}

/// A copy of a table that has no `parent`.
pub(super) fn orphan<'a>(child: Node<'a>) -> Tree<'a> {
    if let Some(merge) = child.entry("merge") {
        merge.report(&merge.key_place(), Error::config("there is no `parent` to merge with"));
    }
    without(child.tree(), &["merge"])
}

pub(super) fn without<'a>(tree: &Tree<'a>, keys: &[&str]) -> Tree<'a> {
    let DeValue::Table(table) = tree.get_ref() else { return tree.clone() };
    let kept = table.iter().filter(|(key, _)| !keys.contains(&&**key.get_ref()));
    let kept = kept.map(|(key, value)| (key.clone(), value.clone()));
    Spanned::new(tree.span(), DeValue::Table(kept.collect()))
}

fn list_named(node: Node<'_>, sides: [&Tree<'_>; 2]) -> Option<Vec<String>> {
    let name = node.string()?;
    let path: Vec<_> = name.split('.').collect();
    let found = sides.map(|side| path.iter().try_fold(side, |tree, key| tree.get_ref().get(*key)));
    let why = match found {
        [None, None] => "neither this table nor its parent has that key",
        _ if found.iter().flatten().all(|tree| is_list(&path, tree)) => {
            return Some(path.into_iter().map(str::to_owned).collect());
        }
        _ => "only lists are named here, since tables are merged anyway",
    };
    node.refuse(Error::config(format!("{} is not a list", quoted(name))).with_hint(why))
}

fn merged<'a>(
    parent: Tree<'a>,
    child: Tree<'a>,
    path: &mut Vec<String>,
    joined: &HashSet<Vec<String>>,
) -> Tree<'a> {
    let span = child.span();
    if joined.contains(path) {
        let members = members(parent).into_iter().chain(members(child));
        return Spanned::new(span, DeValue::Array(members.collect()));
    }
    if replaces(&path.iter().map(String::as_str).collect::<Vec<_>>(), &parent, &child) {
        return child;
    }
    let value = match (parent.into_inner(), child.into_inner()) {
        (DeValue::Table(parent), DeValue::Table(child)) => {
            DeValue::Table(merged_tables(parent, child, path, joined))
        }
        (_, child) => child,
    };
    Spanned::new(span, value)
}

/// The parent's keys come first.
fn merged_tables<'a>(
    parent: DeTable<'a>,
    child: DeTable<'a>,
    path: &mut Vec<String>,
    joined: &HashSet<Vec<String>>,
) -> DeTable<'a> {
    let mut table = DeTable::new();
    for (key, inherited) in parent {
        match child.get_key_value(&**key.get_ref()) {
            Some((key, own)) => {
                path.push(key.get_ref().to_string());
                table.insert(key.clone(), merged(inherited, own.clone(), path, joined));
                path.pop();
            }
            None => drop(table.insert(key, inherited)),
        }
    }
    for (key, own) in child {
        table.entry(key).or_insert(own);
    }
    table
}

/// Whether a table is taken as it is, with nothing of its parent's.
fn replaces(path: &Path<'_>, parent: &Tree<'_>, child: &Tree<'_>) -> bool {
    let [inherited, own] =
        [parent, child].map(|tree| tree.get_ref().get("type")?.get_ref().as_str());
    match within_step(path) {
        // Elsewhere `type` may be a name of the user's own, such as a column's.
        ["reader" | "writer" | "tasklet" | "incrementer"] | ["parameters", _] => {
            inherited.zip(own).is_some_and(|(inherited, own)| inherited != own)
        }
        ["decider"] | ["on", _] => true,
        _ => is_list(path, child),
    }
}

/// A single table stands for a list of one under some keys.
fn is_list(path: &Path<'_>, tree: &Tree<'_>) -> bool {
    let takes_one = matches!(within_step(path), ["processor" | "listeners" | "validators"]);
    tree.get_ref().is_array() || (takes_one && tree.get_ref().is_table())
}

/// A job's template is laid over its parent file's as a step is.
fn within_step<'p>(path: &'p Path<'p>) -> &'p Path<'p> {
    match path {
        ["template", _, rest @ ..] => rest,
        _ => path,
    }
}

fn members(tree: Tree<'_>) -> Vec<Tree<'_>> {
    let span = tree.span();
    match tree.into_inner() {
        DeValue::Array(list) => list.into_iter().collect(),
        one => vec![Spanned::new(span, one)],
    }
}
