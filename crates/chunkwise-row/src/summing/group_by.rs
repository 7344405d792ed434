//! The key of a row's group.

use std::collections::HashSet;

use chunkwise_core::{Error, Grouping, Key, Result, Schema, Scope, Transform};

use crate::names::find_column;
use crate::{Expr, Row, RowProcessors, Verb};

/// Groups rows by some columns. See [`group_by`](chunkwise_core::ItemsBuilder::group_by).
#[derive(Clone, Debug)]
#[must_use]
pub struct GroupBy {
    columns: Vec<String>,
    /// As much of the processors before the group as leads to those columns.
    derivation: Option<RowProcessors>,
    /// The reader's names for those of `columns` that are not computed.
    unchanged: Vec<String>,
    sorted_by: Vec<String>,
    indexes: Vec<usize>,
}

impl GroupBy {
    /// Groups by these columns of the reader's.
    pub fn columns(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let columns: Vec<_> = columns.into_iter().map(Into::into).collect();
        Self {
            unchanged: columns.clone(),
            columns,
            derivation: None,
            sorted_by: Vec::new(),
            indexes: Vec::new(),
        }
    }

    /// Says that the columns are named as they are behind `verbs`, which may compute or rename them.
    #[doc(hidden)]
    pub fn behind(self, verbs: &[(Verb, String)]) -> Result<Self> {
        let mut needed: HashSet<_> = self.columns.iter().cloned().collect();
        let mut kept = Vec::new();
        for (verb, place) in verbs.iter().rev() {
            let mut assignments = match verb {
                Verb::Set(assignments) => assignments.clone(),
                Verb::Rename(pairs) => pairs
                    .iter()
                    .map(|(old, new)| Ok((new.clone(), column(old)?)))
                    .collect::<Result<_>>()?,
                _ => continue,
            };
            assignments.retain(|(name, _)| needed.remove(name));
            needed.extend(assignments.iter().flat_map(|(_, value)| value.columns()));
            kept.extend((!assignments.is_empty()).then(|| (Verb::Set(assignments), place.clone())));
        }
        kept.reverse();
        let source =
            |name: String| verbs.iter().rev().try_fold(name, |name, (verb, _)| before(verb, name));
        let unchanged = self.unchanged.into_iter().filter_map(source).collect();
        Ok(Self {
            unchanged,
            derivation: (!kept.is_empty()).then(|| RowProcessors::new(kept)),
            ..self
        })
    }

    /// Says that a database sorts the input by these columns. If the groups' are the first of them, its
    /// order holds, whatever its collation.
    pub fn sorted_by(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { sorted_by: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// How many of the first columns that the input is [sorted by](Self::sorted_by) are the same in all
    /// members of a group. A cut between two values of those parts no group.
    #[doc(hidden)]
    pub fn leading_columns(&self) -> usize {
        self.sorted_by.iter().take_while(|name| self.unchanged.contains(name)).count()
    }
}

/// What the column `name` is called before `verb`, unless that computes it.
fn before(verb: &Verb, name: String) -> Option<String> {
    match verb {
        Verb::Set(assignments) if assignments.iter().any(|(set, _)| *set == name) => None,
        Verb::Rename(pairs) => {
            Some(pairs.iter().find(|(_, new)| *new == name).map_or(name, |(old, _)| old.clone()))
        }
        _ => Some(name),
    }
}

fn column(name: &str) -> Result<Expr> {
    Expr::parse(&format!("\"{}\"", name.replace('"', "\"\"")))
}

impl Grouping<Row> for GroupBy {
    fn open(&mut self, input: Option<&Schema>, scope: &Scope) -> Result<()> {
        let schema = match &mut self.derivation {
            Some(derivation) => derivation.open(input.cloned(), scope),
            None => Ok(input.cloned()),
        };
        let indexes = schema.and_then(|schema| {
            let schema =
                schema.ok_or_else(|| Error::config("the reader does not name its columns"))?;
            self.columns.iter().map(|name| find_column(&schema, name)).collect()
        });
        self.indexes = indexes
            .map_err(|error| error.about("a group's key must come from the reader's columns"))?;
        Ok(())
    }

    fn key(&mut self, row: &Row) -> Result<Key> {
        let derived =
            self.derivation.as_mut().map(|derivation| derivation.apply(row.clone())).transpose()?;
        let Row(values) = derived.as_ref().and_then(Option::as_ref).unwrap_or(row);
        Ok(self.indexes.iter().map(|index| values[*index].clone()).collect())
    }

    fn is_presorted(&self) -> bool {
        let leading = self.sorted_by.get(..self.columns.len());
        self.derivation.is_none()
            && leading.is_some_and(|leading| self.columns.iter().all(|name| leading.contains(name)))
    }
}
