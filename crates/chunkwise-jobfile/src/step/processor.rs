//! `[[step.processor]]`: one verb each, or the `type` of a registered one.

use chunkwise_core::{Error, Processor, Schema};
use chunkwise_row::{Expr, Verb};

use super::group::GroupPlan;
use super::lookup::{LookupPlan, Written};
use super::pipeline::Link;
use super::registered::OwnProcessor;
use super::state::SequencePlan;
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
    ("lookup", |node| LookupPlan::read(node).map(Box::new).map(VerbPlan::Lookup)),
    ("group", |node| GroupPlan::read(node).map(VerbPlan::Group)),
    ("sequence", |node| SequencePlan::read(node).map(Box::new).map(VerbPlan::Sequence)),
];

pub(super) struct ProcessorPlan {
    pub place: Place,
    pub verb: VerbPlan,
}

pub(crate) enum VerbPlan {
    Filter(Expr),
    Set(Vec<(String, (Expr, Place))>),
    Validate(Expr, Option<Late<String>>),
    Select(Vec<Late<String>>),
    Rename(Vec<(String, Late<String>)>),
    Lookup(Box<LookupPlan>),
    Group(GroupPlan),
    Sequence(Box<SequencePlan>),
    Registered(Registered<NewProcessor>),
}

impl VerbPlan {
    fn filters(&self) -> bool {
        matches!(self, Self::Filter(_)) || matches!(self, Self::Lookup(lookup) if lookup.filters())
    }
}

impl ProcessorPlan {
    /// The processors up to the first faulty one, behind which the columns are anyone's guess.
    pub fn read_all(node: Node<'_>) -> Vec<Self> {
        let read = node.any_number(|node| Some(node.table("a processor", Self::read)));
        let processors: Vec<_> =
            read.into_iter().flatten().map_while(|processor| processor).collect();
        let (mut has_groups, mut has_numbers) = (false, false);
        for Self { place, verb } in &processors {
            let misplaced = match verb {
                VerbPlan::Group(_) if std::mem::replace(&mut has_groups, true) => {
                    Error::config("a step groups only once")
                }
                VerbPlan::Sequence(_) => {
                    has_numbers = true;
                    continue;
                }
                verb if has_numbers && verb.filters() => {
                    Error::config("a filter behind a `sequence` would leave gaps")
                        .with_hint("filter first")
                }
                _ => continue,
            };
            node.report(place, misplaced);
        }
        processors
    }

    /// The verb that the key of `node` names, where that stands in a writer's table.
    pub fn of_verb(node: Node<'_>) -> Option<Self> {
        let (_, read) = VERBS.iter().find(|(key, _)| *key == node.key())?;
        Some(Self { place: node.place(), verb: read(node)? })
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

    /// A `group` is no link, and is bound apart.
    pub fn bind(
        &self,
        written: &Written<'_>,
        threads: usize,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Link> {
        let note_order = |what: &str, binder: &mut Binder<'_>| {
            if threads > 1 {
                binder.note(format!(
                    "the {what} at {} takes records in order, so `threads` helps only the processors before it",
                    self.place
                ));
            }
        };
        Some(Link::Processor(match &self.verb {
            VerbPlan::Registered(plan) => OwnProcessor::bind(plan, binder, connections),
            VerbPlan::Lookup(plan) => {
                let lookup = plan.bind(written, binder, connections)?;
                if Processor::sees_writes(&lookup) || lookup.needs_order() {
                    note_order("lookup", binder);
                }
                OwnProcessor::copies("lookup", lookup)
            }
            VerbPlan::Sequence(plan) => {
                note_order("sequence", binder);
                OwnProcessor::copies("sequence", plan.bind(binder)?)
            }
            _ => return Some(Link::Verb(self.verb(binder)?, self.place.to_string())),
        }))
    }

    /// The columns behind it, if they can be told.
    pub fn columns(
        &self,
        input: &Schema,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Schema> {
        let output = match &self.verb {
            VerbPlan::Group(plan) => return plan.columns(input, binder),
            VerbPlan::Lookup(plan) => plan.columns(input, binder, connections),
            VerbPlan::Sequence(plan) => plan
                .bind(binder)
                .and_then(|sequence| binder.accept(&self.place, sequence.columns(input))),
            _ => self.verb(binder).and_then(|verb| binder.follow(&self.place, &verb, input)),
        };
        Some(output?.of_groups(input.members().cloned()))
    }

    /// Each column that it makes or changes, with those that it makes it of.
    pub fn derivations(&self, binder: &mut Binder<'_>) -> Vec<(String, Vec<String>)> {
        match &self.verb {
            VerbPlan::Set(columns) => {
                columns.iter().map(|(name, (value, _))| (name.clone(), value.columns())).collect()
            }
            VerbPlan::Group(plan) => plan
                .set
                .named()
                .into_iter()
                .map(|(name, each)| (name, each.argument().columns()))
                .collect(),
            VerbPlan::Rename(columns) => binder
                .entries(columns)
                .into_iter()
                .flatten()
                .map(|(old, new)| (new, vec![old]))
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Only a processor that has no effects, and takes one row at a time, is one.
    pub fn verb(&self, binder: &mut Binder<'_>) -> Option<Verb> {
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
            _ => return None,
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
pub(super) fn by_column<T>(
    node: Node<'_>,
    read: fn(Node<'_>) -> Option<T>,
) -> Option<Vec<(String, T)>> {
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
