//! Finds tables, and refuses those whose rows a rollback would leave standing.

use std::fmt;

use chunkwise_core::{Error, Result, Value};

use super::connection::MyConnection;
use super::quoted;
use crate::Dialect;
use crate::connection::{Connection, Fields, single};
use crate::statement::dotted_names;
use crate::table::TableName;

/// With these two equalities MariaDB opens one table, and does not go through them all.
const THIS_TABLE: &str = "TABLE_SCHEMA = ? AND TABLE_NAME = ?";

#[derive(Clone, PartialEq)]
pub(super) struct Table {
    database: String,
    name: String,
    is_view: bool,
    engine: Option<String>,
}

pub(super) fn locate(connection: &mut MyConnection, table: &TableName) -> Result<Option<Table>> {
    table.locate(connection)?.map_or(Ok(None), |name| find(connection, &name))
}

/// The table that `name`, written as in SQL, refers to.
pub(super) fn find(connection: &mut MyConnection, name: &str) -> Result<Option<Table>> {
    match dotted_names(name, Dialect::Mysql).first().map(Vec::as_slice) {
        Some([database, name]) => Table::find(connection, database, name),
        Some([name]) => {
            let database: Option<String> = single(connection.query("SELECT DATABASE()", &[])?)?;
            database.map_or(Ok(None), |database| Table::find(connection, &database, name))
        }
        _ => Ok(None),
    }
}

impl Table {
    fn find(connection: &mut MyConnection, database: &str, name: &str) -> Result<Option<Self>> {
        let sql = format!(
            "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE = 'VIEW', ENGINE FROM information_schema.TABLES WHERE {THIS_TABLE}"
        );
        let Some(row) = connection.catalog()?.query(&sql, &[database.into(), name.into()])?.pop()
        else {
            return Ok(None);
        };
        let mut row = Fields::of(row);
        Ok(Some(Self {
            database: row.take()?,
            name: row.take()?,
            is_view: row.take()?,
            engine: row.take()?,
        }))
    }

    /// Its rows in a `view` of the information schema.
    pub fn describe(
        &self,
        connection: &mut MyConnection,
        columns: &str,
        view: &str,
        order: &str,
    ) -> Result<Vec<Vec<Value>>> {
        let sql = format!(
            "SELECT {columns} FROM information_schema.{view} WHERE {THIS_TABLE} ORDER BY {order}"
        );
        connection.catalog()?.query(&sql, &self.key())
    }

    /// Whether these `events`, such as `INSERT`, do no more than store the row.
    pub fn is_plain(&self, connection: &mut MyConnection, events: &[&str]) -> Result<bool> {
        let sql = "SELECT EVENT_MANIPULATION FROM information_schema.TRIGGERS
            WHERE EVENT_OBJECT_SCHEMA = ? AND EVENT_OBJECT_TABLE = ?";
        let triggered = connection.catalog()?.query(sql, &self.key())?;
        Ok(!self.is_view
            && !triggered
                .iter()
                .flatten()
                .any(|event| events.contains(&event.to_string().as_str())))
    }

    pub fn require_rollback(&self, connection: &mut MyConnection) -> Result<()> {
        let (mut reached, mut next) = (vec![self.clone()], 0);
        while let Some(table) = reached.get(next).cloned() {
            next += 1;
            if table.is_view {
                for below in table.below(connection)? {
                    if !reached.contains(&below) {
                        reached.push(below);
                    }
                }
            } else if table.engine.as_deref() != Some("InnoDB") {
                let engine = table.engine.as_deref().unwrap_or("unknown");
                return Err(Error::config(format!("{table} has the engine {engine}, and only InnoDB rolls back with the checkpoint"))
                    .with_hint(format!("run: ALTER TABLE {table} ENGINE = InnoDB")));
            }
        }
        Ok(())
    }

    /// The tables that a view's definition names. The server keeps that with each name in full.
    fn below(&self, connection: &mut MyConnection) -> Result<Vec<Self>> {
        let definition =
            single::<String>(self.describe(connection, "VIEW_DEFINITION", "VIEWS", "1")?)?;
        let mut names = dotted_names(&definition.unwrap_or_default(), Dialect::Mysql);
        names.sort();
        names.dedup();
        let mut tables = Vec::new();
        for name in names {
            if let [database, name] = &name[..] {
                tables.extend(Self::find(connection, database, name)?);
            }
        }
        if tables.is_empty() {
            return Err(Error::config(format!(
                "the tables behind the view {self} cannot be seen, and may be unable to roll back"
            ))
            .with_hint(
                "grant SHOW VIEW and SELECT on the view and its tables, or write the table itself",
            ));
        }
        Ok(tables)
    }

    fn key(&self) -> [Value; 2] {
        [self.database.as_str().into(), self.name.as_str().into()]
    }
}

/// As it is written in SQL.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", quoted(&self.database), quoted(&self.name))
    }
}
