//! `partition.list`: each partition's values, written out.

use std::sync::Arc;

use chunkwise_core::partition::Partition;
use chunkwise_core::{Scope, Type, Value};
use toml::de::DeValue;

use super::NewPartitioner;
use crate::binder::Binder;
use crate::document::Node;
use crate::late::{Late, Scalar};

pub(super) struct ListPlan(Vec<Vec<Entry>>);

struct Entry {
    key: String,
    ty: Type,
    value: Late<Scalar>,
}

impl ListPlan {
    pub fn read(node: Node<'_>) -> Option<Self> {
        node.list(|partition| partition.entries(Entry::read)).map(Self)
    }

    pub fn bind(&self, binder: &mut Binder<'_>) -> Option<NewPartitioner> {
        let partitions = binder.each(&self.0, |binder, entries| {
            let values = binder
                .each(entries, |binder, entry| Some((entry.key.clone(), entry.bind(binder)?)))?;
            Some(
                values
                    .into_iter()
                    .fold(Partition::new(), |partition, (key, value)| partition.with(key, value)),
            )
        })?;
        let partitioner = move |_: &Scope| Ok(partitions.clone());
        Some(Arc::new(move |_| Ok(Box::new(partitioner.clone()))))
    }
}

impl Entry {
    fn read(node: Node<'_>) -> Option<Self> {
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
        Some(Self { key: node.key().to_owned(), ty, value: Late::read(node)? })
    }

    fn bind(&self, binder: &mut Binder<'_>) -> Option<Value> {
        let Scalar(text) = binder.stored(&self.value)?;
        binder.accept(&self.value.place, Value::parse(&text, self.ty))
    }
}
