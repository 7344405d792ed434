//! What one of a step's writers gets of a row or a group.

use chunkwise_core::{
    ChunkContext, Error, Processor, Result, Schema, Scope, Transform, Value, class,
};
use chunkwise_row::{Compiled, Expr, Group, Row, RowProcessors, Verb};

/// A writer's `when`, `set` and `select`, each verb with its place.
#[derive(Clone, Default)]
pub(super) struct Shape {
    pub when: Option<Expr>,
    pub verbs: Vec<(Verb, String)>,
}

impl Shape {
    pub fn is_plain(&self) -> bool {
        self.when.is_none() && self.verbs.is_empty()
    }

    /// The shape for members that carry their group's columns, which only `set` and `select` hand on.
    pub fn for_members(&self, members: &Schema) -> Self {
        let mut names: Vec<_> =
            members.columns().iter().map(|column| column.name.clone()).collect();
        for (verb, _) in &self.verbs {
            let Verb::Set(columns) = verb else { return self.clone() };
            names.extend(
                columns
                    .iter()
                    .map(|(name, _)| name.clone())
                    .filter(|name| members.index_of(name).is_none()),
            );
        }
        let verbs =
            self.verbs.iter().cloned().chain([(Verb::Select(names), String::new())]).collect();
        Self { when: self.when.clone(), verbs }
    }
}

/// The rows that a [`Shape`] takes, in that shape.
pub(super) struct Shaped {
    shape: Shape,
    when: Option<Compiled>,
    verbs: RowProcessors,
}

impl Shaped {
    pub fn new(shape: Shape) -> Self {
        Self { shape, when: None, verbs: RowProcessors::new(Vec::new()) }
    }

    pub fn prepare(&mut self, input: Option<Schema>, scope: &Scope) -> Result<Option<Schema>> {
        if let Some((when, input)) = self.shape.when.as_ref().zip(input.as_ref()) {
            // As a filter, it must be a condition.
            Verb::Filter(when.clone())
                .check(input, scope)
                .map_err(|mut problems| problems.swap_remove(0))?;
            self.when = Some(when.compile(input, scope)?);
        }
        self.verbs = RowProcessors::new(self.shape.verbs.clone());
        self.verbs.open(input, scope)
    }

    pub fn takes(&self, Row(values): &Row) -> Result<bool> {
        self.when.as_ref().map_or(Ok(true), |when| Ok(when.eval(values)? == Value::Boolean(true)))
    }
}

impl<T: AsRef<Row>> Processor<T> for Shaped {
    type Output = Row;

    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        self.prepare(input, cx)
    }

    fn process(&mut self, item: &T, _: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        if self.takes(item.as_ref())? { self.verbs.apply(item.as_ref().clone()) } else { Ok(None) }
    }
}

/// A member's columns, and behind them those of its group's that have other names.
pub(super) fn with_group(group: &Schema) -> Result<(Schema, Vec<usize>)> {
    let members = group.members().ok_or_else(|| Error::internal("a group has no members"))?;
    let added = group
        .columns()
        .iter()
        .enumerate()
        .filter(|(_, column)| members.index_of(&column.name).is_none());
    let (indexes, added): (Vec<_>, Vec<_>) = added.unzip();
    Ok((Schema::new(members.columns().iter().chain(added).cloned())?, indexes))
}

/// The members of a group that a [`Shape`] takes.
pub(super) struct Members {
    shaped: Shaped,
    keeps_group_columns: bool,
    added: Vec<usize>,
}

impl Members {
    pub fn new(shape: Shape, keeps_group_columns: bool) -> Self {
        Self { shaped: Shaped::new(shape), keeps_group_columns, added: Vec::new() }
    }

    fn widened(&self, Row(member): &Row, group: &Group) -> Row {
        member.iter().chain(self.added.iter().map(|index| &group.row.0[*index])).cloned().collect()
    }
}

impl Processor<Group> for Members {
    type Output = Vec<Row>;

    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        let input = input.ok_or_else(|| Error::internal("a group has no columns"))?;
        let (schema, added) = with_group(&input)?;
        self.added = added;
        if let Some(members) = input.members().filter(|_| !self.keeps_group_columns) {
            self.shaped.shape = self.shaped.shape.for_members(members);
        }
        self.shaped.prepare(Some(schema), cx)
    }

    fn process(&mut self, group: &Group, _: &mut ChunkContext<'_>) -> Result<Option<Vec<Row>>> {
        let mut rows = Vec::with_capacity(group.members.len());
        for member in group.members.iter() {
            let row = self.widened(member, group);
            if self.shaped.takes(&row)? {
                rows.extend(self.shaped.verbs.apply(row)?);
            }
        }
        Ok(Some(rows))
    }
}

/// Refuses a group that no writer takes whole, and that has a member which none takes either.
pub(super) struct AllRouted {
    pub of_groups: Vec<Shaped>,
    pub of_members: Vec<Members>,
}

impl Processor<Group> for AllRouted {
    type Output = ();

    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        self.of_groups
            .iter_mut()
            .try_for_each(|route| route.prepare(input.clone(), cx).map(drop))?;
        self.of_members.iter_mut().try_for_each(|route| route.open(input.clone(), cx).map(drop))?;
        Ok(None)
    }

    fn process(&mut self, group: &Group, _: &mut ChunkContext<'_>) -> Result<Option<()>> {
        if any(self.of_groups.iter().map(|route| route.takes(&group.row)))? {
            return Ok(None);
        }
        for (member, number) in group.members.iter().zip(1..) {
            if !any(self
                .of_members
                .iter()
                .map(|route| route.shaped.takes(&route.widened(member, group))))?
            {
                let error = Error::new(
                    class::UNROUTED,
                    format!("none of the writers takes member {number} of this group"),
                );
                return Err(error.with_hint("add a writer for it, or filter it"));
            }
        }
        Ok(None)
    }
}

fn any(mut answers: impl Iterator<Item = Result<bool>>) -> Result<bool> {
    answers.find(|answer| *answer != Ok(false)).unwrap_or(Ok(false))
}
