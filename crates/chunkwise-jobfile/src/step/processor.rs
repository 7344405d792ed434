//! `[[step.processor]]`: one verb each, or the `type` of a registered one.

use chunkwise_core::Error;
use chunkwise_row::{Expr, Verb};

use super::registered::{NewOwnProcessor, OwnProcessor};
use crate::binder::Binder;
use crate::connections::Connections;
use crate::document::{Node, Place, Table};
use crate::facts::expression;
use crate::late::Late;
use crate::registered::{NewProcessor, Registered};
use crate::template;

type ReadVerb = fn(Node<'_>) -> Option<VerbPlan>;

pub(crate) const VERBS: &[(&str, ReadVerb)] = &[
    ("filter", |node| expression(node).map(|(condition, _)| VerbPlan::Filter(condition))),
    ("set", |node| by_column(node, expression).map(VerbPlan::Set)),
    ("validate", |node| expression(node).map(|(condition, _)| VerbPlan::Validate(condition, None))),
    ("select", |node| node.list(Late::read).map(VerbPlan::Select)),
    ("rename", |node| by_column(node, Late::read).map(VerbPlan::Rename)),
];

pub(super) struct ProcessorPlan {
    place: Place,
    verb: VerbPlan,
}

pub(crate) enum VerbPlan {
    Filter(Expr),
    Set(Vec<(String, (Expr, Place))>),
    Validate(Expr, Option<Late<String>>),
    Select(Vec<Late<String>>),
    Rename(Vec<(String, Late<String>)>),
    Registered(Registered<NewProcessor>),
}

/// A processor whose settings are filled in.
pub(super) enum Link {
    /// With its place.
    Verb(Verb, String),
    Registered(NewOwnProcessor),
}

impl ProcessorPlan {
    /// The processors up to the first faulty one, behind which the columns are anyone's guess.
    pub fn read_all(node: Node<'_>) -> Vec<Self> {
        let read = node.any_number(|node| Some(node.table("a processor", Self::read)));
        read.into_iter().flatten().map_while(|processor| processor).collect()
    }

    fn read(table: &mut Table<'_>) -> Option<Self> {
        if table.node.entry("type").is_some() {
            let registered = table.node.reading.components.processors.read(table)?;
            return Some(Self {
                place: table.node.place(),
                verb: VerbPlan::Registered(registered),
            });
        }
        let mut verbs: Vec<_> = VERBS
            .iter()
            .filter_map(|(key, read)| table.get(key).map(|node| (node, read(node))))
            .collect();
        let message = table.get("message");
        verbs.sort_by_key(|(node, _)| node.place().offset());
        if let [(first, _), (second, _), ..] = verbs[..] {
            let (one, other) = (first.key(), second.key());
            let error =
                Error::config(format!("a processor has one verb, not `{one}` and `{other}`"));
            let hint = "give each its own `[[step.processor]]`, in the order that they should run";
            second.report(&second.key_place(), error.with_hint(hint));
            return None;
        }
        let keys = || VERBS.iter().map(|(key, _)| *key).collect::<Vec<_>>();
        let (node, verb) = verbs.pop().or_else(|| table.needs_one_of(&keys()))?;
        let verb = match (verb?, message) {
            (VerbPlan::Validate(condition, _), message) => {
                VerbPlan::Validate(condition, message.and_then(Late::read))
            }
            (_, Some(message)) => {
                return message.refuse(Error::config("only `validate` has a `message`"));
            }
            (verb, None) => verb,
        };
        Some(Self { place: node.place(), verb })
    }

    pub fn bind(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<Link> {
        Some(match &self.verb {
            VerbPlan::Registered(plan) => {
                Link::Registered(OwnProcessor::bind(plan, binder, connections))
            }
            _ => Link::Verb(self.verb(binder)?, self.place.to_string()),
        })
    }

    /// A registered processor has none, and what it does to the columns is not known.
    fn verb(&self, binder: &mut Binder<'_>) -> Option<Verb> {
        Some(match &self.verb {
            VerbPlan::Filter(condition) => Verb::Filter(condition.clone()),
            VerbPlan::Set(columns) => {
                Verb::Set(columns.iter().map(|(name, (e, _))| (name.clone(), e.clone())).collect())
            }
            VerbPlan::Validate(condition, message) => {
                Verb::Validate { condition: condition.clone(), message: binder.optional(message)? }
            }
            VerbPlan::Select(columns) => Verb::Select(binder.list(columns)?),
            VerbPlan::Rename(columns) => Verb::Rename(binder.entries(columns)?),
            VerbPlan::Registered(_) => return None,
        })
    }

    /// The processor as far as it bears on columns, in parts that each have a place of their own.
    pub fn parts(&self, binder: &mut Binder<'_>) -> Option<Vec<(Verb, &Place)>> {
        Some(match &self.verb {
            VerbPlan::Set(columns) => columns
                .iter()
                .map(|(name, (e, place))| (Verb::Set(vec![(name.clone(), e.clone())]), place))
                .collect(),
            VerbPlan::Validate(condition, _) => {
                vec![(Verb::Validate { condition: condition.clone(), message: None }, &self.place)]
            }
            _ => vec![(self.verb(binder)?, &self.place)],
        })
    }
}

/// A table whose keys are the names of columns, and which is not empty.
fn by_column<T>(node: Node<'_>, read: fn(Node<'_>) -> Option<T>) -> Option<Vec<(String, T)>> {
    let columns = node.entries(|node| column_entry(node, read))?;
    if columns.is_empty() { node.refuse_empty() } else { Some(columns) }
}

pub(super) fn column_entry<T>(
    node: Node<'_>,
    read: fn(Node<'_>) -> Option<T>,
) -> Option<(String, T)> {
    let name = match node.key() {
        "" => Err(Error::config("a column's name cannot be empty")),
        name => template::fixed(name),
    };
    let name = name.map_err(|error| node.report(&node.key_place(), error));
    name.ok().zip(read(node))
}
