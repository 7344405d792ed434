//! The writer that runs the user's statements for each row.

use std::sync::Arc;

use chunkwise_core::protocol::Decider;
use chunkwise_core::{ChunkContext, Error, Result, Schema, Scope, Value, Writer};
use chunkwise_row::{Group, Row};

use super::compile::{Compiler, Entry, Rules, no_groups, no_value};
use super::program::{Item, Program};
use super::{Purpose, Writable, check};
use crate::session::SqlSession;
use crate::{Database, Sql};

/// SQL in the list of a [`SqlWriter`], with settings of its own.
#[derive(Clone, Debug)]
#[must_use]
pub struct RowSql {
    sql: Sql,
    each: bool,
    allow_no_rows: Option<bool>,
}

impl From<Sql> for RowSql {
    fn from(sql: Sql) -> Self {
        Self { sql, each: false, allow_no_rows: None }
    }
}

impl RowSql {
    /// Whether it runs for each member of a [`Group`], and not once for the group. It binds the
    /// member's columns before any other names.
    pub fn each(self, each: bool) -> Self {
        Self { each, ..self }
    }

    /// As [`SqlWriter::allow_no_rows`], which it overrides.
    pub fn allow_no_rows(self, allow: bool) -> Self {
        Self { allow_no_rows: Some(allow), ..self }
    }
}

/// Runs statements for each row or group, with the result of running them all for one item before
/// any for the next. See [`Database::statements`].
///
/// They bind `:column`, `:params.x`, `:job.x`, `:step.x`, and the columns that earlier ones return.
/// `:_1` is the first column.
#[derive(Clone)]
#[must_use]
pub struct SqlWriter {
    database: Database,
    list: Vec<RowSql>,
    allow_no_rows: bool,
    rules: Rules,
    program: Option<Arc<Program>>,
}

chunkwise_core::opaque_debug!(SqlWriter);

impl SqlWriter {
    pub(crate) fn new(database: Database, list: Vec<RowSql>) -> Self {
        Self { database, list, allow_no_rows: false, rules: Rules::default(), program: None }
    }

    /// Whether an `UPDATE` or `DELETE` may find no row, and a statement may return none for later
    /// ones, which then get NULL. Otherwise either is a `data.missing` error.
    pub fn allow_no_rows(self, allow_no_rows: bool) -> Self {
        Self { allow_no_rows, ..self }
    }

    /// Whether an `INSERT` that changes no row is a `data.missing` error too.
    pub fn require_rows(mut self, require: bool) -> Self {
        self.rules.inserts_must_add = require;
        self
    }

    /// Whether a name also finds a column that differs in case and punctuation, as `:customerId`
    /// finds `customer_id`.
    pub fn loose_names(mut self, are_loose: bool) -> Self {
        self.rules.has_loose_names = are_loose;
        self
    }

    /// Whether blank text is NULL where a number, a date or their like is needed.
    pub fn blank_is_null(mut self, is_null: bool) -> Self {
        self.rules.blank_is_null = is_null;
        self
    }

    /// Binds each `:NAME` to its value, also if there is a column of that name.
    pub fn values(mut self, values: impl IntoIterator<Item = (impl Into<String>, Value)>) -> Self {
        self.rules.constants.extend(values.into_iter().map(|(name, value)| (name.into(), value)));
        self
    }

    /// Connects, changes nothing, and returns all that would keep it from writing items with the
    /// columns `schema`. That is `None` if they are not known.
    pub fn check(&self, schema: Option<&Schema>, scope: &Scope) -> Vec<Error> {
        check::on(&self.database, |connection| {
            Ok(self.compile(connection.writable(), schema, scope, Purpose::Check).problems)
        })
    }

    fn compile<'a>(
        &self,
        connection: &'a mut dyn Writable,
        schema: Option<&'a Schema>,
        scope: &'a Scope,
        purpose: Purpose,
    ) -> Compiler<'a> {
        let dialect = self.database.dialect();
        let mut compiler = Compiler::new(connection, dialect, schema, scope, purpose);
        compiler.rules = self.rules.clone();
        let entries = self.list.iter().flat_map(|RowSql { sql, each, allow_no_rows }| {
            let (each, allows_no_rows) = (*each, allow_no_rows.unwrap_or(self.allow_no_rows));
            sql.statements(dialect).into_iter().map(move |statement| Entry {
                statement,
                each,
                allows_no_rows,
            })
        });
        entries.zip(1..).for_each(|(entry, number)| compiler.add(&entry, number));
        if self.list.is_empty() {
            compiler.problems.push(Error::config("the writer has no SQL statement"));
        }
        compiler
    }

    fn prepare(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        let schema =
            schema.ok_or_else(|| Error::config("the rows for SQL must name their columns"))?;
        let (scope, mut program) = (Scope::clone(cx), None);
        let compiled = SqlSession::of(cx, &self.database)?.atomically(|connection| {
            program = Some(
                self.compile(connection.writable(), Some(schema), &scope, Purpose::Run).finish()?,
            );
            Ok(())
        });
        self.program = program.map(Arc::new);
        compiled.map_err(|error| error.at(&self.database))
    }

    fn run(&self, items: &[impl Item], cx: &mut ChunkContext<'_>) -> Result<()> {
        let program =
            self.program.as_ref().ok_or_else(|| Error::internal("the writer is not open"))?;
        if items.is_empty() {
            return Ok(());
        }
        let variables = program.variables.iter().map(|name| {
            let value =
                name.split_once('.').and_then(|(namespace, key)| cx.variable(namespace, key));
            self.rules.constant(name).or(value).cloned().ok_or_else(|| no_value(name))
        });
        let variables = variables.collect::<Result<Vec<_>>>()?;
        SqlSession::of(cx, &self.database)?
            .atomically(|connection| program.run(connection.writable(), items, &variables))
    }
}

impl Writer<Row> for SqlWriter {
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        if self.list.iter().any(|sql| sql.each) {
            return Err(no_groups());
        }
        self.prepare(schema, cx)
    }

    fn write(&mut self, rows: &[Row], cx: &mut ChunkContext<'_>) -> Result<()> {
        self.run(rows, cx)
    }

    fn decider(&self) -> Option<Arc<dyn Decider>> {
        Some(Arc::new(self.database.clone()))
    }
}

impl Writer<Group> for SqlWriter {
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.prepare(schema, cx)
    }

    fn write(&mut self, groups: &[Group], cx: &mut ChunkContext<'_>) -> Result<()> {
        self.run(groups, cx)
    }

    fn decider(&self) -> Option<Arc<dyn Decider>> {
        Some(Arc::new(self.database.clone()))
    }
}
