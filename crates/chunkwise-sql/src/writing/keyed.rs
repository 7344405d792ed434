//! Upserts and updates: a statement for each row, unless the database has a bulk form.

use std::borrow::Cow;
use std::sync::Arc;

use chunkwise_core::{Error, Result, Schema, Value, class};
use chunkwise_row::Row;

use super::compile::no_row;
use super::program::{Binding, Program, Source, Step};
use super::{Bulk, Fit, Purpose, Table, TableColumn, Writable, check};
use crate::connection::{Connection, Loader};
use crate::table::{generated, match_columns};
use crate::{Dialect, Mode};

/// Rows, matched to a table and its key.
pub(crate) struct Keyed<'a> {
    pub table: &'a Table,
    pub schema: &'a Schema,
    /// The table's column for each of the rows'.
    pub columns: Vec<&'a TableColumn>,
    /// Places in `columns`.
    pub key: Vec<usize>,
    mode: Mode,
}

/// The table's names for the columns of `key`, or else those of its primary key.
pub(crate) fn key_of<'a>(table: &'a Table, key: &[String], mode: Mode) -> Result<Vec<&'a str>> {
    let find = |name: &String| {
        let column = table.column(name).map(|column| column.name.as_str());
        column.ok_or_else(|| Error::config(format!("it has no column `{name}`, which `key` names")))
    };
    let names = if key.is_empty() && mode != Mode::Insert { &table.primary_key } else { key };
    let key = names.iter().map(find).collect::<Result<Vec<_>>>()?;
    if key.is_empty() && mode != Mode::Insert {
        return Err(Error::config("it has no primary key").with_hint("name the columns as `key`"));
    }
    let is_key = |index: &Vec<String>| {
        index.len() == key.len() && index.iter().all(|name| key.contains(&name.as_str()))
    };
    if mode == Mode::Upsert && !table.unique_keys.iter().any(is_key) {
        let key = key.join(", ");
        return Err(Error::config(format!(
            "an upsert needs a unique index on ({key}), and there is none"
        ))
        .with_hint("create one on just those columns, neither partial nor deferrable"));
    }
    Ok(key)
}

impl<'a> Keyed<'a> {
    /// `key` is what [`key_of`] gave.
    pub fn new(table: &'a Table, schema: &'a Schema, key: &[&str], mode: Mode) -> Result<Self> {
        let columns = match_columns(schema, &table.columns, |column| &column.name)?;
        let is_set = |name: &str| mode != Mode::Update || !key.contains(&name);
        // MySQL would say so only when a row comes.
        if let Some(column) = columns.iter().find(|column| {
            table.dialect == Dialect::Mysql && column.is_generated && is_set(&column.name)
        }) {
            return Err(generated(&column.name));
        }
        let key = key.iter().map(|name| {
            columns.iter().position(|column| column.name == *name).ok_or_else(|| lacks_key(name))
        });
        Ok(Self { table, schema, key: key.collect::<Result<_>>()?, columns, mode })
    }

    /// The places of the columns outside the key.
    pub fn others(&self) -> Vec<usize> {
        (0..self.columns.len()).filter(|at| !self.key.contains(at)).collect()
    }

    /// What `each` makes of the quoted names of the columns at `places`.
    pub fn list(&self, places: &[usize], between: &str, each: impl Fn(&str) -> String) -> String {
        let names =
            places.iter().map(|at| each(&self.table.dialect.quoted(&self.columns[*at].name)));
        names.collect::<Vec<_>>().join(between)
    }

    /// The insert of `rows`, which is a `VALUES` or a `SELECT`. In an upsert it has its `ON CONFLICT`,
    /// where the database knows that.
    pub fn insert(&self, rows: &str) -> String {
        let all: Vec<_> = (0..self.columns.len()).collect();
        let insert = format!(
            "INSERT INTO {} ({}) {rows}",
            self.table.name,
            self.list(&all, ", ", str::to_owned)
        );
        if self.mode == Mode::Insert || self.table.dialect == Dialect::Mysql {
            return insert;
        }
        let action =
            match self.list(&self.others(), ", ", |name| format!("{name} = excluded.{name}")) {
                none if none.is_empty() => "NOTHING".to_owned(),
                assignments => format!("UPDATE SET {assignments}"),
            };
        format!("{insert} ON CONFLICT ({}) DO {action}", self.list(&self.key, ", ", str::to_owned))
    }

    /// The statements for one row, each with the places of the columns that it binds.
    fn statements(&self) -> Vec<(String, Vec<usize>)> {
        let (table, others, bound) =
            (&self.table.name, self.others(), |name: &str| format!("{name} = ?"));
        let (all, marks) =
            ((0..self.columns.len()).collect::<Vec<_>>(), vec!["?"; self.columns.len()].join(", "));
        let found = self.list(&self.key, " AND ", bound);
        let find = format!("SELECT 1 FROM {table} WHERE {found} LIMIT 1");
        let update = (!others.is_empty()).then(|| {
            (
                format!("UPDATE {table} SET {} WHERE {found}", self.list(&others, ", ", bound)),
                [&others[..], &self.key].concat(),
            )
        });
        match self.mode {
            Mode::Update => vec![update.unwrap_or((find, self.key.clone()))],
            // Its ON DUPLICATE KEY would update a row that has another key, and shares some other unique column.
            Mode::Upsert if self.table.dialect == Dialect::Mysql => {
                let insert =
                    self.insert(&format!("SELECT {marks} FROM DUAL WHERE NOT EXISTS ({find})"));
                update.into_iter().chain([(insert, [all, self.key.clone()].concat())]).collect()
            }
            _ => vec![(self.insert(&format!("VALUES ({marks})")), all)],
        }
    }

    fn binding(&self, at: usize) -> Binding {
        let TableColumn { name, fit, .. } = self.columns[at];
        let fit = if self.key.contains(&at) { Arc::new(KeyPart(fit.clone())) } else { fit.clone() };
        let (source, ty) = (Source::Column(at), Some(self.schema.columns()[at].ty));
        Binding { source, ty, subject: format!("column {name}"), fit: Some(fit) }
    }

    pub fn loader(
        &self,
        connection: &mut dyn Writable,
        allows_no_rows: bool,
    ) -> Result<Box<dyn Loader>> {
        let must_find = self.mode == Mode::Update && !allows_no_rows;
        let key = self
            .key
            .iter()
            .map(|at| self.columns[*at].name.as_str())
            .collect::<Vec<_>>()
            .join(", ");
        let mut program = Program::default();
        for (sql, places) in self.statements() {
            program.steps.push(Step {
                label: None,
                statement: connection.prepare_for_rows(&sql, &[], Purpose::Run)?,
                bindings: places.into_iter().map(|at| self.binding(at)).collect(),
                each: false,
                allows_no_rows,
                if_no_row: must_find
                    .then(|| no_row(&format!("it has no row with this key ({key})"))),
                wanted: Vec::new(),
            });
        }
        let bulk = if self.mode == Mode::Upsert { connection.bulk_upsert(self)? } else { None };
        Ok(Box::new(KeyedLoader { program, bulk }))
    }

    /// The types that cannot fit, and the rights that are missing.
    pub fn check(&self, connection: &mut dyn Writable) -> Vec<Error> {
        let bindings: Vec<_> = (0..self.columns.len()).map(|at| self.binding(at)).collect();
        let refused = self
            .statements()
            .iter()
            .find_map(|(sql, _)| connection.prepare_for_rows(sql, &[], Purpose::Check).err());
        check::never_fitting(&bindings).chain(refused).collect()
    }
}

pub(crate) fn lacks_key(name: &str) -> Error {
    Error::config(format!("the rows lack `{name}`, which is part of the key"))
        .with_hint("add it with `set` or `rename`, or name another `key`")
}

/// No row has a NULL key, so an upsert would add one each time, and an update find none.
struct KeyPart(Arc<dyn Fit>);

impl Fit for KeyPart {
    fn fit_value<'a>(&self, value: &'a Value) -> Result<Cow<'a, Value>> {
        if value.is_null() {
            return Err(Error::new(class::NOT_NULL, "a key cannot be NULL"));
        }
        self.0.fit_value(value)
    }
}

struct KeyedLoader {
    program: Program,
    bulk: Option<Box<dyn Bulk>>,
}

impl Loader for KeyedLoader {
    fn insert(&self, connection: &mut dyn Connection, rows: &[Row]) -> Result<()> {
        match &self.bulk {
            Some(bulk) if bulk.try_write(connection, rows)? => Ok(()),
            _ => self.program.run(connection.writable(), rows, &[]),
        }
    }
}
