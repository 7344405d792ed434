//! Decides whether no statement of a list can see what another does for a later row. Each may then
//! run for many rows at once, and nobody waits for one row's returned columns.

use super::Table;
use super::compile::{Written, column_at};
use super::program::{Source, Step};
use crate::statement::shape::Assigned;

pub(super) fn are_independent(steps: &[Step], written: &[Written]) -> bool {
    let Some(tables) = written.iter().map(only_table).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let position = |name: &str| tables.iter().position(|table| table.name == name);
    tables.iter().enumerate().all(|(own, table)| {
        let is_update = written[own].shape.verb == "UPDATE";
        let assigned = |name: &String| {
            let mut assignments = written[own].shape.targets[0].assignments.iter();
            let found =
                assignments.find(|a| column_at(table, &a.column).is_some_and(|c| c.name == *name));
            found.map(|assignment| &assignment.value)
        };
        // A foreign key must not be able to find a row that a later item brings.
        let is_settled = |column: &String, parent: usize| match assigned(column) {
            None => is_update,
            Some(Assigned::Mark(mark)) => steps[own].bindings.get(*mark).is_some_and(
                |binding| matches!(binding.source, Source::Returned { step, .. } if step == parent),
            ),
            Some(_) => false,
        };
        let may_cascade =
            is_update && table.unique_keys.iter().flatten().any(|c| assigned(c).is_some());
        position(&table.name) == Some(own)
            && !may_cascade
            && table.references.iter().all(|(parent, columns)| {
                let parent =
                    position(parent).filter(|parent| written[*parent].shape.verb == "INSERT");
                parent.is_none_or(|parent| {
                    parent == own || columns.iter().all(|c| is_settled(c, parent))
                })
            })
    })
}

fn only_table(Written { shape, tables }: &Written) -> Option<&Table> {
    let is_simple = shape.is_self_contained && matches!(shape.verb.as_str(), "INSERT" | "UPDATE");
    tables.first()?.as_ref().filter(|table| is_simple && table.is_plain)
}
