//! Turns a user's statements into a [`Program`]: finds each name's source, and each value's column.

use std::borrow::Cow;
use std::sync::Arc;

use chunkwise_core::{Error, Result, Schema, Scope, Type, Value, class};

use super::program::{Binding, Program, Source, Step};
use super::{Fit, Prepared, Purpose, Table, TableColumn, Writable, check, order};
use crate::statement::shape::{Assigned, Shape, Slot, words};
use crate::statement::{Marked, refuse_transaction_control};
use crate::table::TableName;
use crate::{Dialect, fit, names};

pub(super) struct Entry {
    pub statement: Marked,
    pub each: bool,
    pub allows_no_rows: bool,
}

/// What a writer says of all its statements.
#[derive(Clone, Default)]
pub(super) struct Rules {
    /// What `:NAME` stands for, before any column.
    pub constants: Vec<(String, Value)>,
    pub has_loose_names: bool,
    pub blank_is_null: bool,
    pub inserts_must_add: bool,
}

impl Rules {
    pub fn constant(&self, name: &str) -> Option<&Value> {
        self.constants.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    fn column(&self, schema: &Schema, name: &str) -> Option<usize> {
        let columns = schema.columns();
        let alike = || columns.iter().position(|column| names::are_alike(&column.name, name));
        let numbered = || name.strip_prefix('_')?.parse::<usize>().ok()?.checked_sub(1);
        (schema.index_of(name))
            .or_else(|| numbered().filter(|at| *at < columns.len()))
            .or_else(|| self.has_loose_names.then(alike)?)
    }
}

/// A statement, and the tables that its targets name, where they exist.
pub(super) struct Written {
    pub shape: Shape,
    pub tables: Vec<Option<Table>>,
}

pub(super) struct Compiler<'a> {
    connection: &'a mut dyn Writable,
    dialect: Dialect,
    /// `None` if the columns are not known.
    schema: Option<&'a Schema>,
    scope: &'a Scope,
    purpose: Purpose,
    program: Program,
    written: Vec<Written>,
    /// Whether a statement has failed that might have returned any name.
    has_gap: bool,
    runs_once: bool,
    pub rules: Rules,
    pub problems: Vec<Error>,
}

/// A column that an assignment gives to, if the table has it.
pub(super) fn column_at<'a>(table: &'a Table, slot: &Slot) -> Option<&'a TableColumn> {
    match slot {
        Slot::Named(name) => table.column(name),
        Slot::Position(at) => table.columns.get(*at),
    }
}

impl<'a> Compiler<'a> {
    pub fn new(
        connection: &'a mut dyn Writable,
        dialect: Dialect,
        schema: Option<&'a Schema>,
        scope: &'a Scope,
        purpose: Purpose,
    ) -> Self {
        let (program, written, has_gap, runs_once, problems) = Default::default();
        Self {
            connection,
            dialect,
            schema,
            scope,
            purpose,
            program,
            written,
            has_gap,
            runs_once,
            rules: Rules::default(),
            problems,
        }
    }

    /// For checking a statement that runs once, and may write a table that does not last.
    pub fn once(connection: &'a mut dyn Writable, dialect: Dialect, scope: &'a Scope) -> Self {
        Self { runs_once: true, ..Self::new(connection, dialect, None, scope, Purpose::Check) }
    }

    /// Adds the statement that errors call by `number`.
    pub fn add(&mut self, entry: &Entry, number: usize) {
        let label = format!("statement {number}");
        let (shape, mut problems) = (Shape::of(&entry.statement.sql, self.dialect), Vec::new());
        if let Err(error) = self.try_add(entry, shape, &label, &mut problems) {
            problems.push(error);
            self.has_gap |= words(&entry.statement.sql, self.dialect)
                .iter()
                .any(|word| ["returning", "select", "values", "call"].contains(&word.as_str()));
        }
        self.problems.extend(problems.into_iter().map(|error| error.about(&label)));
    }

    /// The program, or the first problem.
    pub fn finish(self) -> Result<Program> {
        if let Some(first) = self.problems.into_iter().next() {
            return Err(first);
        }
        let may_reorder = order::are_independent(&self.program.steps, &self.written);
        Ok(Program { may_reorder, ..self.program })
    }

    fn try_add(
        &mut self,
        entry: &Entry,
        shape: Shape,
        label: &str,
        problems: &mut Vec<Error>,
    ) -> Result<()> {
        let Marked { sql, names } = &entry.statement;
        refuse_transaction_control(sql, self.dialect)?;
        if !shape.is_about_rows(self.dialect) {
            let verb = if shape.selects_into { "SELECT INTO" } else { &shape.verb };
            return Err(Error::config(format!("{verb} cannot run for each row"))
                .with_hint("run it in an `sql` tasklet, as a step of its own"));
        }
        if entry.each && self.schema.is_some_and(|schema| schema.members().is_none()) {
            return Err(no_groups());
        }
        let mut bindings = Vec::new();
        for name in names {
            let (source, ty) = self.find(name, entry.each).unwrap_or_else(|error| {
                if !problems.contains(&error) {
                    problems.push(error);
                }
                (Source::Column(0), None)
            });
            bindings.push(Binding { source, ty, subject: format!("`:{name}`"), fit: None });
        }
        let tables = shape
            .targets
            .iter()
            .map(|target| self.connection.describe(&TableName::of(&target.table)));
        let written = Written { tables: tables.collect::<Result<_>>()?, shape };
        if !self.runs_once {
            problems.extend(
                written.tables.iter().flatten().filter_map(|table| table.fragility.clone()),
            );
            aim(&mut bindings, &written);
        }
        let types: Vec<_> = bindings.iter().map(|b| b.ty.filter(|_| b.fit.is_none())).collect();
        let mut statement = self.connection.prepare_for_rows(sql, &types, self.purpose)?;
        adopt_fits(&mut bindings, &mut statement)?;
        for binding in bindings.iter_mut().filter(|_| self.rules.blank_is_null) {
            binding.fit = binding.fit.take().map(|fit| Arc::new(OrNull(fit)) as _);
        }
        if self.purpose == Purpose::Check {
            problems.extend(check::never_fitting(&bindings));
            for (target, table) in written.shape.targets.iter().zip(&written.tables) {
                if let Some((listed, table)) = target.listed.as_ref().zip(table.as_ref()) {
                    problems.extend(check::omitted(table, listed.iter().map(String::as_str)));
                }
            }
        }
        let if_no_row = match written.shape.verb.as_str() {
            "UPDATE" | "DELETE" => Some(no_row("it found no row")),
            "INSERT" | "REPLACE" | "MERGE" if self.rules.inserts_must_add => {
                Some(no_row("it changed no row"))
            }
            _ => None,
        };
        self.program.steps.push(Step {
            label: Some(label.to_owned()),
            statement,
            bindings,
            each: entry.each,
            if_no_row: if_no_row.filter(|_| !entry.allows_no_rows),
            wanted: Vec::new(),
            allows_no_rows: entry.allows_no_rows,
        });
        self.written.push(written);
        Ok(())
    }

    /// The nearest source of `name`: what belongs to the member comes before what belongs to the
    /// group, and of each, what was returned last comes before the columns.
    fn find(&mut self, name: &str, each: bool) -> Result<(Source, Option<Type>)> {
        if let Some(value) = self.rules.constant(name) {
            self.program.variables.push(name.to_owned());
            return Ok((Source::Variable(self.program.variables.len() - 1), value.ty()));
        }
        let column = |schema: Option<&Schema>, source: fn(usize) -> Source| {
            let at = self.rules.column(schema?, name)?;
            Some((source(at), Some(schema?.columns()[at].ty)))
        };
        let (schema, members) =
            (self.schema, self.schema.and_then(Schema::members).filter(|_| each));
        let (in_member, in_row) = (column(members, Source::Member), column(schema, Source::Column));
        let of_member = if each { self.returned(name, true) } else { None };
        let found = of_member.or(in_member).or_else(|| self.returned(name, false)).or(in_row);
        if let Some(found) = found {
            return Ok(found);
        }
        if let Some((namespace @ ("params" | "job" | "step"), key)) = name.split_once('.') {
            let value = self.scope.variable(namespace, key);
            // A check comes before the steps that fill the contexts.
            if value.is_none() && self.purpose == Purpose::Run {
                return Err(no_value(name));
            }
            self.program.variables.push(name.to_owned());
            return Ok((
                Source::Variable(self.program.variables.len() - 1),
                value.and_then(Value::ty),
            ));
        }
        if self.purpose == Purpose::Check && (schema.is_none() || self.has_gap) {
            return Ok((Source::Column(0), None));
        }
        let columns =
            members.into_iter().chain(schema).flat_map(Schema::columns).map(|c| c.name.as_str());
        let steps = self.program.steps.iter().filter(|step| each || !step.each);
        let returned =
            steps.flat_map(|step| &step.statement.returns).map(|(name, _)| name.as_str());
        let known = columns.chain(returned).collect::<Vec<_>>().join(", ");
        Err(Error::config(format!("`:{name}` is no column, and no earlier statement returns it"))
            .with_hint(format!("the names here are: {known}")))
    }

    fn returned(&mut self, name: &str, each: bool) -> Option<(Source, Option<Type>)> {
        let steps = self.program.steps.iter_mut().enumerate().rev();
        steps.filter(|(_, step)| step.each == each).find_map(|(number, step)| {
            let returns = &step.statement.returns;
            // PostgreSQL folds a name that has no quotes.
            let at = (returns.iter().position(|(known, _)| known == name)).or_else(|| {
                returns.iter().position(|(known, _)| *known == name.to_ascii_lowercase())
            })?;
            step.wanted.push(at);
            if !step.allows_no_rows {
                step.if_no_row.get_or_insert_with(|| no_row("it returned no row"));
            }
            Some((Source::Returned { step: number, index: step.wanted.len() - 1 }, returns[at].1))
        })
    }
}

/// Has each value that goes into a column fit that column.
fn aim(bindings: &mut [Binding], written: &Written) {
    for (target, table) in written.shape.targets.iter().zip(&written.tables) {
        let Some(table) = table else { continue };
        // PostgreSQL reads text as the type that its place needs. The others would add it as a float.
        let may_round = |ty| {
            matches!(ty, Some(Type::Decimal | Type::Float))
                || (ty == Some(Type::Text) && table.dialect != Dialect::Postgres)
        };
        for assignment in &target.assignments {
            let Some(column) = column_at(table, &assignment.column) else { continue };
            let (marks, fit, is_sum) = match (&assignment.value, column.adds) {
                (Assigned::Mark(mark), _) => {
                    (std::slice::from_ref(mark), column.fit.clone(), false)
                }
                (Assigned::Sum(marks), Some(ty)) => (&marks[..], Arc::new(Term(ty)) as _, true),
                _ => continue,
            };
            for mark in marks {
                if let Some(binding) =
                    bindings.get_mut(*mark).filter(|b| !is_sum || may_round(b.ty))
                {
                    (binding.subject, binding.fit) =
                        (format!("column {}", column.name), Some(fit.clone()));
                }
            }
        }
    }
}

/// A value that goes into no column fits what the database takes it as.
fn adopt_fits(bindings: &mut [Binding], statement: &mut Prepared) -> Result<()> {
    if statement.fits.len() != bindings.len() {
        return Err(
            Error::config("it has a value with no name").with_hint("write each value as `:name`")
        );
    }
    for (binding, fit) in bindings.iter_mut().zip(&mut statement.fits) {
        binding.fit = binding.fit.take().or(fit.take());
    }
    Ok(())
}

/// For what is added to a column. An integer one would round a fraction away.
struct Term(Type);

impl Fit for Term {
    fn fit_value<'a>(&self, value: &'a Value) -> Result<Cow<'a, Value>> {
        fit::exactly(value, self.0).map(Cow::Owned)
    }
}

/// Blank text is NULL in a place that does not take it.
struct OrNull(Arc<dyn Fit>);

impl Fit for OrNull {
    fn fit_value<'a>(&self, value: &'a Value) -> Result<Cow<'a, Value>> {
        self.0.fit_value(value).or_else(|error| match value {
            Value::Text(text) if text.trim_ascii().is_empty() => Ok(Cow::Owned(Value::Null)),
            _ => Err(error),
        })
    }
}

pub(super) fn no_row(message: &str) -> Error {
    Error::new(class::MISSING, message).with_hint("set `allow-no-rows = true` if that is no fault")
}

pub(super) fn no_value(name: &str) -> Error {
    Error::config(format!("the SQL needs `:{name}`, which has no value"))
}

pub(super) fn no_groups() -> Error {
    Error::config("`each` needs groups, and this writer gets rows")
        .with_hint("group the step's rows, or leave `each` out")
}
