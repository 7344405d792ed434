//! The verbs of row processors, and their checks against a schema.

use std::collections::HashSet;

use chunkwise_core::{Column, Error, Result, Schema, Type};

use super::stage::{Assignment, Stage};
use crate::names::find_column;
use crate::{Expr, Variables};

/// What one row processor does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Verb {
    /// Keeps the rows for which the condition is true.
    Filter(Expr),
    /// Computes columns, all from the incoming row. An existing column keeps its place and may
    /// change its type. New ones are added at the end, in this order.
    Set(Vec<(String, Expr)>),
    /// Raises `data.validation` unless the condition is true.
    Validate {
        /// What must be true. NULL is not.
        condition: Expr,
        /// What the error says. By default it quotes the condition.
        message: Option<String>,
    },
    /// Keeps these columns, in this order.
    Select(Vec<String>),
    /// Gives columns new names, from old to new and all at once, so that two can swap.
    Rename(Vec<(String, String)>),
}

/// The work for each row, if there is any, and the columns that come out.
type Plan = (Option<Stage>, Schema);

impl Verb {
    /// The columns that come out when those of `input` go in, or every problem.
    ///
    /// The list of problems is empty if nothing is wrong but the columns cannot be told yet: a
    /// `Set` gives one the type of a [`Variable::Unknown`](crate::Variable::Unknown) that has none.
    pub fn check(&self, input: &Schema, variables: &dyn Variables) -> Result<Schema, Vec<Error>> {
        self.plan(input, variables).map(|(_, output)| output)
    }

    /// The incoming columns that it names.
    #[doc(hidden)]
    pub fn used(&self) -> Vec<String> {
        match self {
            Self::Filter(condition) | Self::Validate { condition, .. } => condition.columns(),
            Self::Set(columns) => columns.iter().flat_map(|(_, value)| value.columns()).collect(),
            Self::Select(columns) => columns.clone(),
            Self::Rename(columns) => columns.iter().map(|(old, _)| old.clone()).collect(),
        }
    }

    /// The columns that it adds or replaces.
    #[doc(hidden)]
    pub fn made(&self) -> Vec<String> {
        match self {
            Self::Set(columns) => columns.iter().map(|(name, _)| name.clone()).collect(),
            Self::Rename(columns) => columns.iter().map(|(_, new)| new.clone()).collect(),
            Self::Filter(_) | Self::Validate { .. } | Self::Select(_) => Vec::new(),
        }
    }

    pub(super) fn plan(
        &self,
        input: &Schema,
        variables: &dyn Variables,
    ) -> Result<Plan, Vec<Error>> {
        let boolean = |condition: &Expr| condition.check(input, variables, Some(Type::Boolean));
        match self {
            Self::Filter(condition) => {
                Ok((Some(Stage::Filter(boolean(condition)?)), input.clone()))
            }
            Self::Validate { condition, message } => {
                let condition = boolean(condition)?;
                let default = || format!("{} is not true", condition.label());
                let message = message.clone().unwrap_or_else(default);
                Ok((Some(Stage::Validate { condition, message }), input.clone()))
            }
            Self::Set(values) => set(values, input, variables),
            Self::Select(names) => select(names, input),
            Self::Rename(pairs) => rename(pairs, input),
        }
    }
}

fn set(
    values: &[(String, Expr)],
    input: &Schema,
    variables: &dyn Variables,
) -> Result<Plan, Vec<Error>> {
    let mut problems = repeated(values.iter().map(|(name, _)| name), "is set twice");
    let (mut columns, mut assignments) = (input.columns().to_vec(), Vec::new());
    for (name, expr) in values {
        let value = match expr.check(input, variables, None) {
            Ok(value) => value,
            Err(found) => {
                problems.extend(found);
                continue;
            }
        };
        let index = input.index_of(name).unwrap_or_else(|| {
            columns.push(Column::new(name, Type::Text));
            columns.len() - 1
        });
        // A bare NULL leaves a column its type.
        columns[index].ty = value.ty().unwrap_or(columns[index].ty);
        assignments.push(Assignment { name: name.clone(), index, value });
    }
    if assignments.iter().any(|assignment| assignment.value.type_is_pending()) {
        return Err(problems);
    }
    let output = schema(columns, problems)?;
    Ok((Some(Stage::Set { assignments, width: output.columns().len() }), output))
}

fn select(names: &[String], input: &Schema) -> Result<Plan, Vec<Error>> {
    let mut problems = repeated(names, "is selected twice");
    if names.is_empty() {
        problems.push(Error::config("`select` names no column"));
    }
    let found = names.iter().map(|name| find_column(input, name));
    let sources: Vec<_> =
        found.filter_map(|found| found.map_err(|problem| problems.push(problem)).ok()).collect();
    let columns = sources.iter().map(|source| input.columns()[*source].clone()).collect();
    let output = schema(columns, problems)?;
    Ok((Some(Stage::select(&sources, input.columns().len())), output))
}

fn rename(pairs: &[(String, String)], input: &Schema) -> Result<Plan, Vec<Error>> {
    let mut problems = repeated(pairs.iter().map(|(old, _)| old), "is renamed twice");
    let mut columns = input.columns().to_vec();
    for (old, new) in pairs {
        match find_column(input, old) {
            Ok(index) => columns[index].name.clone_from(new),
            Err(problem) => problems.push(problem),
        }
    }
    problems.extend(repeated(columns.iter().map(|column| &column.name), "would name two columns"));
    Ok((None, schema(columns, problems)?))
}

fn repeated<'a>(names: impl IntoIterator<Item = &'a String>, complaint: &str) -> Vec<Error> {
    let (mut seen, mut reported) = (HashSet::new(), HashSet::new());
    let again = names.into_iter().filter(|name| !seen.insert(*name) && reported.insert(*name));
    again.map(|name| Error::config(format!("`{name}` {complaint}"))).collect()
}

fn schema(columns: Vec<Column>, problems: Vec<Error>) -> Result<Schema, Vec<Error>> {
    if !problems.is_empty() {
        return Err(problems);
    }
    Schema::new(columns).map_err(|problem| vec![problem])
}
