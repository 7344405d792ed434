//! One row for a group's members.

use std::sync::Arc;

use chunkwise_core::{Column, Error, Result, Schema, Scope, Transform, Type};

use super::Aggregate;
use super::aggregate::Fold;
use crate::names::find_column;
use crate::{Group, Row, Variables};

/// Turns the rows of a group into a [`Group`] with its key's columns and some aggregates.
///
/// ```
/// # use chunkwise_core::{ItemsBuilder, Reader, Result};
/// use chunkwise_row::{Aggregate, Group, GroupBy, Row, Summary};
///
/// fn invoices<R: Reader<Item = Row>>(usage: ItemsBuilder<R, Row>) -> Result<ItemsBuilder<R, Group>> {
///     let summary = Summary::of(["customer"]).with("net", Aggregate::parse("sum(amount)")?);
///     Ok(usage.group_by(GroupBy::columns(["customer"])).transform(summary))
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Summary {
    key: Vec<String>,
    aggregates: Vec<(String, Aggregate)>,
    indexes: Vec<usize>,
    folds: Arc<[Fold]>,
}

impl Summary {
    /// A summary with these columns, which are the same in all members.
    pub fn of(key: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let (aggregates, indexes, folds) = Default::default();
        Self { key: key.into_iter().map(Into::into).collect(), aggregates, indexes, folds }
    }

    /// Adds a column.
    pub fn with(mut self, name: impl Into<String>, aggregate: Aggregate) -> Self {
        self.aggregates.push((name.into(), aggregate));
        self
    }

    /// The columns of the groups whose members have those of `input`.
    pub fn check(&self, input: &Schema, variables: &dyn Variables) -> Result<Schema> {
        self.clone().plan(input, variables)
    }

    fn plan(&mut self, input: &Schema, variables: &dyn Variables) -> Result<Schema> {
        self.indexes =
            self.key.iter().map(|name| find_column(input, name)).collect::<Result<_>>()?;
        self.folds = self
            .aggregates
            .iter()
            .map(|(_, each)| each.compile(input, variables))
            .collect::<Result<_>>()?;
        let key = self.indexes.iter().map(|index| input.columns()[*index].clone());
        let sums = self.aggregates.iter().zip(&*self.folds);
        let sums = sums.map(|((name, _), fold)| Column::new(name, fold.ty.unwrap_or(Type::Text)));
        Ok(Schema::new(key.chain(sums))?.of_groups(Some(input.clone())))
    }
}

impl Transform<Vec<Row>> for Summary {
    type Output = Group;

    fn open(&mut self, input: Option<Schema>, scope: &Scope) -> Result<Option<Schema>> {
        let input =
            input.ok_or_else(|| Error::config("a summary needs rows that name their columns"))?;
        self.plan(&input, scope).map(Some)
    }

    fn apply(&mut self, members: Vec<Row>) -> Result<Option<Group>> {
        let Some(Row(first)) = members.first() else { return Ok(None) };
        let mut values: Vec<_> = self.indexes.iter().map(|index| first[*index].clone()).collect();
        for ((name, _), fold) in self.aggregates.iter().zip(&*self.folds) {
            let mut value = fold.start();
            let added = members.iter().try_for_each(|Row(member)| fold.add(&mut value, member));
            added.map_err(|error| error.about(format_args!("column `{name}`")))?;
            values.push(value);
        }
        Ok(Some(Group { row: Row(values), members: Arc::new(members) }))
    }
}
