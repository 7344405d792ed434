//! The writer that inserts, upserts or updates the rows of a table.

use std::collections::HashSet;
use std::sync::Arc;

use chunkwise_core::protocol::Decider;
use chunkwise_core::{ChunkContext, Error, Result, Schema, Type, Writer};
use chunkwise_row::Row;
use md5::{Digest, Md5};

use crate::connection::{Connection, Loader};
use crate::session::SqlSession;
use crate::step_tables::StepTables;
use crate::writing::check;
use crate::writing::keyed::{Keyed, key_of, lacks_key};
use crate::{Database, Dialect};

/// What a [`TableWriter`] does with a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Adds it.
    #[default]
    Insert,
    /// Updates the table's row with the same key, or else adds it. The key needs a unique index.
    Upsert,
    /// Updates the table's rows with the same key.
    Update,
}

/// Writes rows into a table, matching columns by name. See [`Database::table`].
///
/// Upserts and updates give the result of writing the rows one by one, so where a key repeats,
/// the last row wins.
#[derive(Clone)]
pub struct TableWriter {
    database: Database,
    table: String,
    create: bool,
    mode: Mode,
    key: Vec<String>,
    allow_no_rows: bool,
    loader: Option<Arc<dyn Loader>>,
}

chunkwise_core::opaque_debug!(TableWriter);

impl TableWriter {
    pub(crate) fn new(database: Database, table: String) -> Self {
        let (create, mode, key, allow_no_rows, loader) = Default::default();
        Self { database, table, create, mode, key, allow_no_rows, loader }
    }

    /// Whether a missing table is created, with a column for each of the rows', and the
    /// [`key`](Self::key) as its primary key.
    pub fn create(self, create: bool) -> Self {
        Self { create, ..self }
    }

    /// Whether it inserts, as it does by default, upserts or updates.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// The columns by which an upsert or an update finds its row. The default is the primary key.
    pub fn key(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { key: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Whether an update may find no row. Otherwise that is a `data.missing` error.
    pub fn allow_no_rows(self, allow_no_rows: bool) -> Self {
        Self { allow_no_rows, ..self }
    }

    /// Connects, changes nothing, and returns all that would keep it from writing rows with the
    /// columns `schema`. That is `None` if they are not known.
    pub fn check(&self, schema: Option<&Schema>) -> Vec<Error> {
        check::on(&self.database, |connection| {
            let problems = self.problems(connection, schema).unwrap_or_else(|error| vec![error]);
            Ok(problems.into_iter().map(|error| self.about(error)).collect())
        })
    }

    fn problems(
        &self,
        connection: &mut dyn Connection,
        schema: Option<&Schema>,
    ) -> Result<Vec<Error>> {
        let (name, dialect, connection) =
            (self.name()?, connection.dialect(), connection.writable());
        let Some(table) = connection.describe(&name)? else {
            if !self.create {
                return Err(no_such_table());
            }
            let defined = schema.map_or(self.require_key_to_create(), |schema| {
                self.definition(schema, dialect).map(drop)
            });
            return Ok([defined, connection.require_create(&name)]
                .into_iter()
                .filter_map(Result::err)
                .collect());
        };
        Ok(check::table(connection, &table, schema, &self.key, self.mode))
    }

    /// The table's name, if the settings make sense.
    fn name(&self) -> Result<TableName> {
        let mut seen = HashSet::new();
        match self.key.iter().find(|name| !seen.insert(*name)) {
            Some(twice) => Err(Error::config(format!("`key` names `{twice}` twice"))),
            None => TableName::parse(&self.table),
        }
    }

    /// The loader, and the table's name as the database spells it.
    fn plan(
        &self,
        connection: &mut dyn Connection,
        schema: &Schema,
        begun: &StepTables,
    ) -> Result<(Box<dyn Loader>, String)> {
        let table = self.name()?;
        begun.require_known(table.locate(connection)?.as_deref())?;
        let mut loader = self.loader(connection, &table, schema)?;
        if loader.is_none() && self.create {
            let dialect = connection.dialect();
            let (name, columns) = (table.quoted_in(dialect), self.definition(schema, dialect)?);
            match dialect {
                // DDL commits there, so it runs apart, and a kill leaves an empty table for the next run.
                Dialect::Mysql => connection.create(&format!(
                    "CREATE TABLE IF NOT EXISTS {name} ({columns}) CHARACTER SET utf8mb4"
                ))?,
                // Partitions open side by side, and without a lock each would find the name free.
                Dialect::Postgres => connection.script(&format!(
                    "SELECT pg_advisory_xact_lock({}); CREATE TABLE IF NOT EXISTS {name} ({columns})",
                    Md5::digest(&name).iter().take(7).fold(0, |key, byte| key << 8 | i64::from(*byte))
                ))?,
                _ => drop(connection.execute(&format!("CREATE TABLE {name} ({columns})"), &[])?),
            }
            loader = self.loader(connection, &table, schema)?;
        }
        loader.zip(table.locate(connection)?).ok_or_else(no_such_table)
    }

    fn loader(
        &self,
        connection: &mut dyn Connection,
        table: &TableName,
        schema: &Schema,
    ) -> Result<Option<Box<dyn Loader>>> {
        if self.mode == Mode::Insert {
            return connection.loader(table, schema);
        }
        let connection = connection.writable();
        let Some(mut table) = connection.describe(table)? else { return Ok(None) };
        table.fragility.take().map_or(Ok(()), Err)?;
        let key = key_of(&table, &self.key, self.mode)?;
        Keyed::new(&table, schema, &key, self.mode)?
            .loader(connection, self.allow_no_rows)
            .map(Some)
    }

    fn require_key_to_create(&self) -> Result<()> {
        if self.key.is_empty() && self.mode != Mode::Insert {
            return Err(Error::config("a table that is to be created has no primary key yet")
                .with_hint("name its columns as `key`"));
        }
        Ok(())
    }

    /// What stands in the parentheses of `CREATE TABLE`.
    fn definition(&self, schema: &Schema, dialect: Dialect) -> Result<String> {
        self.require_key_to_create()?;
        if let Some(name) = self.key.iter().find(|name| schema.index_of(name).is_none()) {
            return Err(lacks_key(name));
        }
        let columns = schema.columns().iter();
        let mut parts: Vec<_> = columns
            .map(|c| {
                format!(
                    "{} {}",
                    dialect.quoted(&c.name),
                    column_type(
                        c.ty,
                        dialect,
                        self.key.contains(&c.name).then_some(self.key.len())
                    )
                )
            })
            .collect();
        let key: Vec<_> = self.key.iter().map(|name| dialect.quoted(name)).collect();
        parts.extend((!key.is_empty()).then(|| format!("PRIMARY KEY ({})", key.join(", "))));
        Ok(parts.join(", "))
    }

    fn about(&self, error: Error) -> Error {
        error.about(format_args!("table {}", self.table))
    }
}

impl Writer<Row> for TableWriter {
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        let schema =
            schema.ok_or_else(|| Error::config("the rows for a table must name their columns"))?;
        let begun = StepTables::load(cx)?;
        let connection = &mut *SqlSession::of(cx, &self.database)?.connection;
        let planned = self.plan(connection, schema, &begun);
        let (loader, name) = planned.map_err(|error| self.about(error).at(&self.database))?;
        self.loader = Some(loader.into());
        begun.note_opened(name, cx)
    }

    fn write(&mut self, rows: &[Row], cx: &mut ChunkContext<'_>) -> Result<()> {
        let loader =
            self.loader.as_ref().ok_or_else(|| Error::internal("the writer is not open"))?;
        if rows.is_empty() {
            return Ok(());
        }
        SqlSession::of(cx, &self.database)?
            .atomically(|connection| loader.insert(connection, rows))
            .map_err(|error| self.about(error))?;
        StepTables::load(cx)?.note_rows(cx)
    }

    fn decider(&self) -> Option<Arc<dyn Decider>> {
        Some(Arc::new(self.database.clone()))
    }
}

fn no_such_table() -> Error {
    Error::config("there is no such table").with_hint("create it, or set `create = true`")
}

pub(crate) fn generated(column: &str) -> Error {
    Error::config(format!("its column `{column}` is generated"))
        .with_hint("leave it out with `select`")
}

pub(crate) fn temporary() -> Error {
    Error::config("a temporary table ends with its connection, and the checkpoint does not")
        .with_hint("write a table in another schema")
}

/// `key_parts` says, for a part of the key, how many there are.
fn column_type(ty: Type, dialect: Dialect, key_parts: Option<usize>) -> String {
    // MySQL's keys have 3072 bytes, and its usual collations take `a`, `A` and `a ` for one.
    match (ty, key_parts.filter(|_| dialect == Dialect::Mysql).map(|parts| (760 / parts).min(255)))
    {
        (Type::Text, Some(length)) => format!(
            "VARCHAR({length}) /*M! COLLATE utf8mb4_nopad_bin */ /*!80017 COLLATE utf8mb4_0900_bin */"
        ),
        (Type::Bytes, Some(length)) => format!("VARBINARY({length})"),
        _ => type_name(ty, dialect).to_owned(),
    }
}

fn type_name(ty: Type, dialect: Dialect) -> &'static str {
    match (ty, dialect) {
        (Type::Integer, _) => "BIGINT",
        (Type::Float, _) => "DOUBLE PRECISION",
        (Type::Bytes, Dialect::Sqlite) => "BLOB",
        // Any other declared type would turn these into floats.
        (Type::Decimal | Type::Json, Dialect::Sqlite) => "TEXT",
        (Type::Bytes, Dialect::Postgres) => "BYTEA",
        (Type::Decimal, Dialect::Postgres) => "NUMERIC",
        (Type::Text, Dialect::Mysql) => "LONGTEXT",
        (Type::Decimal, Dialect::Mysql) => "DECIMAL(65, 30)",
        (Type::Time, Dialect::Mysql) => "TIME(6)",
        // TIMESTAMP ends in 2038.
        (Type::Timestamp | Type::Timestamptz, Dialect::Mysql) => "DATETIME(6)",
        (Type::Bytes, Dialect::Mysql) => "LONGBLOB",
        _ => ty.name(),
    }
}

/// A table's name, after its schema's if it has one. Quotes are needed only around a dot.
pub(crate) struct TableName(Vec<String>);

impl TableName {
    /// The last two of `parts`.
    pub fn of(parts: &[String]) -> Self {
        Self(parts[parts.len().saturating_sub(2)..].to_vec())
    }

    pub fn parse(text: &str) -> Result<Self> {
        let (mut parts, mut part, mut in_quotes) = (Vec::new(), String::new(), false);
        let mut chars = text.chars().peekable();
        while let Some(c) = chars.next() {
            match c {
                '"' if in_quotes && chars.next_if_eq(&'"').is_some() => part.push('"'),
                '"' if in_quotes || part.is_empty() => in_quotes = !in_quotes,
                '.' if !in_quotes => parts.push(std::mem::take(&mut part)),
                _ => part.push(c),
            }
        }
        parts.push(part);
        if in_quotes || parts.len() > 2 || parts.iter().any(String::is_empty) {
            return Err(Error::config("this is not a table's name")
                .with_hint("write TABLE or SCHEMA.TABLE"));
        }
        Ok(Self(parts))
    }

    /// The name that the database has for this table, if there is one.
    pub fn locate(&self, connection: &mut dyn Connection) -> Result<Option<String>> {
        match connection.dialect() {
            Dialect::Sqlite => connection.locate(self.0.last().map_or("", String::as_str)),
            // As written, or else as SQL folds it.
            dialect => match connection.locate(&self.quoted_in(dialect))? {
                None => connection.locate(&self.quoted_in(dialect).to_ascii_lowercase()),
                found => Ok(found),
            },
        }
    }

    pub fn parts(&self) -> &[String] {
        &self.0
    }

    pub fn quoted(&self) -> String {
        self.quoted_in(Dialect::Postgres)
    }

    pub fn quoted_in(&self, dialect: Dialect) -> String {
        self.0.iter().map(|part| dialect.quoted(part)).collect::<Vec<_>>().join(".")
    }
}

/// For each of the rows' columns, the table's column of that name, or else the only one that differs
/// from it just in case.
pub(crate) fn match_columns<'a, C>(
    schema: &Schema,
    columns: &'a [C],
    name_of: impl Fn(&C) -> &str,
) -> Result<Vec<&'a C>> {
    let find = |name: &str| {
        let is_alike = |other: &str| {
            other.eq_ignore_ascii_case(name)
                || (!name.is_ascii() && other.to_lowercase() == name.to_lowercase())
        };
        let mut alike = columns.iter().filter(|column| is_alike(name_of(column)));
        let only_alike = alike.next().filter(|_| alike.next().is_none());
        columns.iter().find(|column| name_of(column) == name).or(only_alike).ok_or_else(|| {
            let names = columns.iter().map(&name_of).collect::<Vec<_>>().join(", ");
            Error::config(format!("it has no column `{name}`, only {names}"))
                .with_hint("`rename` that column, or leave it out with `select`")
        })
    };
    let matched =
        schema.columns().iter().map(|column| find(&column.name)).collect::<Result<Vec<_>>>()?;
    let mut taken = HashSet::new();
    match matched.iter().find(|column| !taken.insert(name_of(column))) {
        Some(twice) => {
            Err(Error::config(format!("two columns would go into `{}`", name_of(twice))))
        }
        None => Ok(matched),
    }
}
