//! `group` and `totals`.

use chunkwise_core::Schema;
use chunkwise_row::{Aggregate, GroupBy, Summary, Verb};

use super::ReaderPlan;
use super::processor::{ProcessorPlan, VerbPlan, by_column};
use crate::binder::Binder;
use crate::document::{Node, Place};
use crate::late::Late;
use crate::template::Language;

pub(super) fn aggregate(node: Node<'_>) -> Option<(Aggregate, Place)> {
    let aggregate = node.accept(Aggregate::parse(&Language::Expression.read(node)?))?;
    for (namespace, name) in aggregate.argument().variables() {
        Language::Expression.check_variable(node, &format!("{namespace}.{name}"));
    }
    Some((aggregate, node.place()))
}

/// Names, each with an aggregate such as `sum(amount)`.
#[derive(Default)]
pub(super) struct Aggregates(pub Vec<(String, (Aggregate, Place))>);

impl Aggregates {
    pub fn read(node: Node<'_>) -> Option<Self> {
        by_column(node, aggregate).map(Self)
    }

    pub fn named(&self) -> Vec<(String, Aggregate)> {
        self.0.iter().map(|(name, (aggregate, _))| (name.clone(), aggregate.clone())).collect()
    }

    /// Whether each is known to suit rows of `schema`.
    pub fn check(&self, schema: &Schema, binder: &mut Binder<'_>) -> bool {
        let types = binder.each(&self.0, |binder, (_, (aggregate, place))| {
            let checked = aggregate.check(schema, binder);
            binder.accept(place, checked)?
        });
        types.is_some()
    }
}

/// How `processors` group the rows of `reader`, if they do.
pub(super) fn grouping(
    processors: &[ProcessorPlan],
    reader: &dyn ReaderPlan,
    binder: &mut Binder<'_>,
) -> Option<Option<GroupBy>> {
    let found = processors.iter().enumerate().find_map(|(at, plan)| match &plan.verb {
        VerbPlan::Group(group) => Some((&processors[..at], group)),
        _ => None,
    });
    binder.if_any(&found, |(before, group), binder| {
        let names_columns =
            |plan: &&ProcessorPlan| matches!(plan.verb, VerbPlan::Set(_) | VerbPlan::Rename(_));
        let before: Vec<_> = before.iter().filter(names_columns).collect();
        let verbs = binder
            .each(&before, |binder, plan| Some((plan.verb(binder)?, plan.place.to_string())))?;
        group.bind(&verbs, reader.key(binder), binder).map(|(by, _)| by)
    })
}

pub(crate) struct GroupPlan {
    pub(super) by: Vec<Late<String>>,
    pub(super) set: Aggregates,
    place: Place,
}

impl GroupPlan {
    pub fn read(node: Node<'_>) -> Option<Self> {
        node.table("`group`", |table| {
            let set = table.optional("set", Aggregates::read).unwrap_or_default();
            Some(Self {
                by: table.required("by", |node| node.one_or_more(Late::read))?,
                set,
                place: node.place(),
            })
        })
    }

    /// `before` are the verbs that lead up to it, and `sorted_by` is the reader's own order.
    pub fn bind(
        &self,
        before: &[(Verb, String)],
        sorted_by: Vec<String>,
        binder: &mut Binder<'_>,
    ) -> Option<(GroupBy, Summary)> {
        let by = GroupBy::columns(binder.list(&self.by)?).sorted_by(sorted_by).behind(before);
        binder.accept(&self.place, by).zip(self.summary(binder))
    }

    pub fn columns(&self, input: &Schema, binder: &mut Binder<'_>) -> Option<Schema> {
        let summary = self.summary(binder).filter(|_| self.set.check(input, binder))?;
        let checked = summary.check(input, binder);
        binder.accept(&self.place, checked)
    }

    fn summary(&self, binder: &mut Binder<'_>) -> Option<Summary> {
        let summary = Summary::of(binder.list(&self.by)?);
        Some(
            self.set
                .named()
                .into_iter()
                .fold(summary, |summary, (name, each)| summary.with(name, each)),
        )
    }
}
