//! Goes through a whole file for its order, its rules and its totals.

use std::sync::Arc;

use chunkwise_core::{Error, Result, Schema, Type, Value};
use chunkwise_row::{Compiled, Expr, Variable, Variables};

use super::item::Items;
use super::plan::Plan;
use super::total::Tally;
use super::walk::Walk;
use super::{Role, Source, bad_file, refusing_the_file};

/// A `validate` that is ready for the fields of one type.
pub(super) struct Rule {
    condition: Compiled,
    fields: Vec<(String, usize)>,
    variables: Vec<(String, Value)>,
    message: String,
}

impl Rule {
    pub fn new(
        rule: &Expr,
        message: &Option<String>,
        fields: &Schema,
        variables: &dyn Variables,
    ) -> Result<Self> {
        let known = |(namespace, name): (String, String)| match variables.get(&namespace, &name)? {
            Variable::Value(value) => Some((format!("{namespace}.{name}"), value)),
            Variable::Unknown(_) => None,
        };
        Ok(Self {
            condition: condition(rule, fields, variables)?,
            fields: rule
                .columns()
                .into_iter()
                .filter_map(|name| fields.index_of(&name).map(|at| (name, at)))
                .collect(),
            variables: rule.variables().into_iter().filter_map(known).collect(),
            message: message.clone().unwrap_or_else(|| format!("{rule:?} is not true")),
        })
    }

    fn check(&self, fields: &[Value], shows_values: bool) -> Result<()> {
        if self.condition.eval(fields)? == Value::Boolean(true) {
            return Ok(());
        }
        let own =
            self.fields.iter().filter(|_| shows_values).map(|(name, at)| (name, &fields[*at]));
        let values = own.chain(self.variables.iter().map(|(name, value)| (name, value)));
        let values: String =
            values.map(|(name, value)| format!("; `{name}` is {}", shown(value))).collect();
        Err(bad_file(format!("{}{values}", self.message)))
    }
}

pub(super) fn condition(
    condition: &Expr,
    schema: &Schema,
    variables: &dyn Variables,
) -> Result<Compiled> {
    let compiled = condition.compile(schema, variables)?;
    match compiled.ty() {
        None | Some(Type::Boolean) => Ok(compiled),
        Some(ty) => {
            Err(Error::config(format!("{condition:?} is of type {ty}, and not true or false")))
        }
    }
}

pub(super) fn shown(value: &Value) -> String {
    if value.is_null() { "NULL".to_owned() } else { value.to_string() }
}

struct Check<'a> {
    plan: &'a Plan,
    name: &'a str,
    walk: Walk,
    items: Items,
    /// The line on which the last item starts.
    item_line: u64,
    totals: Vec<Running<'a>>,
}

struct Running<'a> {
    tally: &'a Tally,
    counted: Value,
    /// With its line.
    declared: Option<(Value, u64)>,
}

/// `name` is the file's, for errors. A replay has only some of a file's items, so it checks no totals.
pub(super) fn check(
    plan: &Arc<Plan>,
    source: &mut dyn Source,
    name: &str,
    is_replay: bool,
) -> Result<()> {
    let tallies = if is_replay { &[] } else { &plan.tallies[..] };
    let mut check = Check {
        plan,
        name,
        walk: Walk::new(plan, is_replay),
        items: Items::new(plan, |column| {
            tallies.iter().any(|tally| tally.columns.contains(&column.name))
        }),
        item_line: 0,
        totals: tallies
            .iter()
            .map(|tally| Running { tally, counted: tally.zero(), declared: None })
            .collect(),
    };
    check.all(source).map_err(|error| refusing_the_file(source.blame(error)))
}

impl Check<'_> {
    fn all(&mut self, source: &mut dyn Source) -> Result<()> {
        let mut last_line = 1;
        while source.advance()? {
            last_line = source.line();
            self.record(source.raw(), last_line)?;
        }
        let closed = self.walk.end().map_err(|error| self.at(error, last_line))?;
        closed.into_iter().try_for_each(|closed| self.close(closed))
    }

    fn record(&mut self, raw: &[u8], line: u64) -> Result<()> {
        let kind = self.walk.choose(raw)?;
        while let Some(left) = self.walk.leave_for(kind) {
            self.close(left)?;
        }
        let closed = self.walk.enter(kind, line);
        for Running { tally, counted, declared } in &mut self.totals {
            if tally.section == kind {
                (*counted, *declared) = (tally.zero(), None);
            }
            tally.add_record(counted, kind);
        }
        self.read(kind, raw, line).map_err(|error| self.plan.about(kind, error))?;
        closed.into_iter().try_for_each(|closed| self.close(closed))
    }

    fn read(&mut self, kind: usize, raw: &[u8], line: u64) -> Result<()> {
        let (role, rules) = (self.plan.nodes[kind].role, &self.plan.kinds[kind].rules);
        if role == Role::Item {
            self.item_line = line;
        }
        self.items.add(kind, raw)?;
        // A bad field in one of these belongs to no single item.
        let is_frame = matches!(role, Role::Header | Role::Trailer);
        let own = || self.totals.iter().filter(|total| total.tally.owner == kind);
        if !is_frame && rules.is_empty() && own().next().is_none() {
            return Ok(());
        }
        let fields = self.plan.fields(kind, raw, |field| {
            is_frame
                || own().any(|total| total.tally.field == field)
                || rules.iter().flat_map(|rule| &rule.fields).any(|(_, used)| *used == field)
        })?;
        for total in self.totals.iter_mut().filter(|total| total.tally.owner == kind) {
            total.declared = Some((fields[total.tally.field].clone(), line));
        }
        // An item's values may be masked ones.
        rules.iter().try_for_each(|rule| rule.check(&fields, is_frame))
    }

    fn close(&mut self, kind: usize) -> Result<()> {
        if self.plan.nodes[kind].role == Role::Item {
            let row = self.items.finish(kind);
            let added = self
                .totals
                .iter_mut()
                .try_for_each(|total| total.tally.add_row(&mut total.counted, row));
            added.map_err(|error| self.at(error, self.item_line))?;
        } else {
            self.items.drop_header(kind);
        }
        for Running { tally, counted, declared } in &self.totals {
            if let Some((declared, line)) = declared.as_ref().filter(|_| tally.section == kind) {
                tally
                    .compare(declared.clone(), counted.clone())
                    .map_err(|error| self.at(error, *line))?;
            }
        }
        Ok(())
    }

    fn at(&self, error: Error, line: u64) -> Error {
        error.at(format_args!("{}:{line}", self.name))
    }
}
