//! Queries on SQLite. An open statement would block a writer's COMMIT, or with a write-ahead log make
//! that grow. So the rows are first copied to a temporary table, which locks nothing.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::path::Path;

use chunkwise_core::{Error, Result, Type, Value};
use rusqlite::types::ValueRef;

use super::connection::SqliteConnection;
use super::errors::classify;
use super::loader::declared_type;
use crate::connection::Connection;
use crate::fit;
use crate::query::{Cursor, FETCH_BYTES, ResultColumn, SPARE_COLUMNS, Source, bytes_of};

const COPY: &str = "temp.chunkwise_copy";

pub(super) fn connect(path: &Path) -> Result<SqliteConnection> {
    if !path.try_exists()? {
        return Err(Error::config("there is no such file").with_hint("check the connection's URL"));
    }
    let mut connection = SqliteConnection::open_existing(path)?;
    connection.script("PRAGMA temp_store = FILE; PRAGMA temp.journal_mode = OFF")?;
    for &ty in Type::ALL {
        let name = format!("chunkwise_{ty}");
        let collation = move |a: &str, b: &str| compare_as(ty, a, b);
        connection.driver().create_collation(name.as_str(), collation).map_err(classify)?;
    }
    Ok(connection)
}

/// Text that is no value of `ty` comes last, so that the search for the highest meets it and fails.
fn compare_as(ty: Type, a: &str, b: &str) -> Ordering {
    let parsed = |text: &str| fit::exactly(&text.into(), ty).ok().filter(|v| v.ty() == Some(ty));
    match (parsed(a), parsed(b)) {
        (Some(a), Some(b)) => a.order(&b),
        (None, None) => a.cmp(b),
        (a, b) => a.is_none().cmp(&b.is_none()),
    }
}

impl Source for SqliteConnection {
    fn describe(&mut self, sql: &str, values: &[Value]) -> Result<Vec<ResultColumn>> {
        let column = |column: rusqlite::Column<'_>| {
            let (ty, scale) = declared_type(column.decl_type().unwrap_or_default());
            ResultColumn { scale, ..ResultColumn::new(column.name(), ty) }
        };
        Ok(self.bound(sql, values)?.columns().map(column).collect())
    }

    fn find(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Vec<Value>>> {
        let mut statement = self.bound(sql, values)?;
        statement.raw_query().mapped(decoded).map(|row| row.map_err(classify)).collect()
    }

    fn stream(mut self: Box<Self>, sql: &str, values: &[Value]) -> Result<Box<dyn Cursor>> {
        // Columns with no type change no value.
        let columns = 0..self.bound(sql, values)?.column_count();
        let columns: Vec<_> = columns.map(|at| format!("c{at}")).collect();
        self.script(&format!("CREATE TABLE {COPY} ({})", columns.join(", ")))?;
        self.execute(&format!("INSERT INTO {COPY} {sql}"), values)?;
        Ok(Box::new(Copy { connection: self, done: 0 }))
    }
}

struct Copy {
    connection: Box<SqliteConnection>,
    /// Row ids count from 1, in the order of the query.
    done: i64,
}

impl Cursor for Copy {
    fn fetch(&mut self, rows: &mut VecDeque<Vec<Value>>) -> Result<bool> {
        let sql = format!("SELECT * FROM {COPY} WHERE rowid > ? ORDER BY rowid");
        let mut statement = self.connection.bound(&sql, &[self.done.into()])?;
        let mut bytes = 0;
        for row in statement.raw_query().mapped(decoded) {
            let row = row.map_err(classify)?;
            (bytes, self.done) = (bytes + bytes_of(&row), self.done + 1);
            rows.push_back(row);
            if bytes >= FETCH_BYTES {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn decoded(row: &rusqlite::Row<'_>) -> rusqlite::Result<Vec<Value>> {
    let columns = row.as_ref().column_count();
    let mut values = Vec::with_capacity(columns + SPARE_COLUMNS);
    for at in 0..columns {
        values.push(match row.get_ref(at)? {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(number) => number.into(),
            ValueRef::Real(number) => number.into(),
            ValueRef::Blob(bytes) => bytes.to_vec().into(),
            ValueRef::Text(bytes) => {
                str::from_utf8(bytes).map_or_else(|_| bytes.to_vec().into(), Value::from)
            }
        });
    }
    Ok(values)
}
