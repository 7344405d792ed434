//! `partition.list`: each partition's values, written out.

use std::collections::HashMap;

use chunkwise_core::partition::Partition;
use chunkwise_core::{Error, Type, Value};
use toml::de::DeValue;

use crate::binder::Binder;
use crate::document::{Node, Place, StepValues, quoted};
use crate::late::{Binding, Late, Scalar};
use crate::template::{Namespace, Piece};

/// The key of a member that is no table.
const PLAIN: &str = "value";

pub(super) struct ListPlan(Vec<Member>);

struct Member {
    entries: Vec<Entry>,
    place: Place,
}

struct Entry {
    key: String,
    ty: Type,
    value: Late<Scalar>,
}

impl ListPlan {
    pub fn read(node: Node<'_>) -> Option<Self> {
        let member = |node: Node<'_>| {
            let entries = match node.value() {
                DeValue::Table(_) => node.entries(|node| Entry::read(node.key(), node))?,
                DeValue::Array(_) => return node.must_be("a list of single values or of tables"),
                _ => vec![Entry::read(PLAIN, node)?],
            };
            Some(Member { entries, place: node.place() })
        };
        node.list(member).map(Self)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Those of all its members.
    pub fn keys(&self) -> Vec<String> {
        let entries = self.0.iter().flat_map(|member| &member.entries);
        let mut keys: Vec<_> = entries.map(|entry| entry.key.clone()).collect();
        keys.sort();
        keys.dedup();
        keys
    }

    /// Refuses a member that lacks a value which the others have, and the step `uses`.
    pub fn require_values(&self, uses: &StepValues, binder: &mut Binder<'_>) {
        let is_used = |key: &String| uses.named.iter().any(|(used, _)| used == key);
        for key in self.keys().into_iter().filter(is_used) {
            let lacks = |(member, _): &(&Member, usize)| {
                member.entries.iter().all(|entry| entry.key != key)
            };
            if let Some((member, number)) = self.0.iter().zip(0..).find(lacks) {
                let message =
                    format!("partition {number} has no {}, which the step uses", quoted(&key));
                binder.report(&member.place, Error::config(message));
            }
        }
    }

    /// As much of the first partition as is known by now.
    pub fn first(&self, binder: &mut Binder<'_>) -> Partition {
        let entries = self.0.iter().take(1).flat_map(|member| &member.entries);
        entries.fold(Partition::new(), |first, entry| first.with(&entry.key, entry.bind(binder)))
    }

    /// Unless they `may_be_alike`, two members with the same values would do the same work.
    pub fn bind(&self, may_be_alike: bool, binder: &mut Binder<'_>) -> Option<Vec<Partition>> {
        let (mut seen, mut numbers) = (HashMap::new(), 0..);
        binder.each(&self.0, |binder, Member { entries, place }| {
            let number = numbers.next()?;
            let mut values = binder.each(entries, |binder, entry| Some((entry.key.clone(), entry.bind(binder)?)))?;
            values.sort_by(|(one, _), (other, _)| one.cmp(other));
            let texts: Vec<_> = values.iter().map(|(key, value)| (key.clone(), value.to_string())).collect();
            if let Some(first) = seen.insert(texts, number).filter(|_| !may_be_alike) {
                let message = format!("partitions {first} and {number} have the same values, so their work would be done twice");
                return binder.accept(place, Err(Error::config(message)));
            }
            Some(values.into_iter().fold(Partition::new(), |all, (key, value)| all.with(key, value)))
        })
    }
}

impl Entry {
    fn read(key: &str, node: Node<'_>) -> Option<Self> {
        let ty = match node.value() {
            DeValue::Integer(_) => Type::Integer,
            DeValue::Float(_) => Type::Decimal,
            DeValue::Boolean(_) => Type::Boolean,
            DeValue::Datetime(moment) => match (moment.date, moment.time, moment.offset) {
                (_, None, _) => Type::Date,
                (None, ..) => Type::Time,
                (.., None) => Type::Timestamp,
                _ => Type::Timestamptz,
            },
            _ => Type::Text,
        };
        let value = Late::read(node)?;
        let is_env = |piece: &Piece| matches!(piece, Piece::Variable(named) if named.namespace == Namespace::Env);
        if matches!(&value.binding, Binding::Pending(template) if template.0.iter().any(is_env)) {
            let error =
                Error::config("the plan stores this value, and the environment may hold secrets");
            return node
                .refuse(error.with_hint("write `${env.NAME}` in the setting that needs it"));
        }
        Some(Self { key: key.to_owned(), ty, value })
    }

    fn bind(&self, binder: &mut Binder<'_>) -> Option<Value> {
        let Scalar(text) = binder.stored(&self.value)?;
        binder.accept(&self.value.place, Value::parse(&text, self.ty))
    }
}
