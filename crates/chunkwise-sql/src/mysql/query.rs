//! Queries on MySQL and MariaDB. The server sends a statement's rows only as fast as they are taken.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use chunkwise_core::{Error, Result, Value};
use mysql::consts::ColumnFlags;
use mysql::prelude::Queryable;
use mysql::{Column, Conn, Row, Value as Wire};

use super::connection::MyConnection;
use super::errors::{TRUNCATED, number, truncation};
use super::link::{FOREVER, drain, rows_of};
use super::{Mysql, values};
use crate::Dialect;
use crate::connection::Connection;
use crate::query::{
    Cursor, FETCH_BYTES, MYSQL_KEY_BYTES, ResultColumn, SPARE_COLUMNS, Source, bytes_of, select,
};

const READ_ONLY: u16 = 1792;
/// The most bytes by which a collation sorts one byte of text.
const WEIGHT_BYTES: usize = 16;

pub(super) fn connect(server: &Mysql) -> Result<MyConnection> {
    let mut connection = MyConnection::open(server)?;
    // By default the server hangs up on a slow reader, and cuts what is long with only a warning.
    let mut sql = format!(
        "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
         SET net_write_timeout = {FOREVER}, group_concat_max_len = 1073741824,
             max_sort_length = {},
             sort_buffer_size = CAST(GREATEST(@@sort_buffer_size, 4194304) AS UNSIGNED)",
        MYSQL_KEY_BYTES * WEIGHT_BYTES
    );
    if connection.link().is_mariadb {
        sql += ", max_recursive_iterations = 4294967295";
    }
    connection.script(&sql).map(|()| connection)
}

impl Source for MyConnection {
    fn describe(&mut self, sql: &str, values: &[Value]) -> Result<Vec<ResultColumn>> {
        let (sql, values) = self.bound(sql, values)?;
        self.call(|conn| {
            let named = match conn.prep(&sql) {
                Err(error) if number(&error) == Some(READ_ONLY) => Vec::new(),
                prepared => prepared?.columns().to_vec(),
            };
            if named.is_empty() {
                return Ok(Vec::new());
            }
            // What is computed from the values has its type only once they are sent.
            let none = select(Dialect::Mysql, &sql, named.len(), "*", "LIMIT 0");
            let result = conn.exec_iter(none, values)?;
            let columns = named.iter().zip(result.columns().as_ref()).map(described).collect();
            drain(result).map(|()| columns)
        })
    }

    fn find(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Vec<Value>>> {
        let (sql, values) = self.bound(sql, values)?;
        let rows = self.call(|conn| {
            let rows = rows_of(conn.exec_iter(sql, values)?)?;
            refuse_truncation(conn).map(|()| rows)
        })?;
        Ok(rows.into_iter().map(decoded).collect())
    }

    fn stream(mut self: Box<Self>, sql: &str, values: &[Value]) -> Result<Box<dyn Cursor>> {
        let (sql, values) = self.bound(sql, values)?;
        // The driver's result borrows its connection, so both stay on a thread.
        let (sender, batches) = sync_channel(1);
        std::thread::Builder::new().name("chunkwise-query".to_owned()).spawn(move || {
            let ended = self.call(|conn| send_rows(conn, &sql, values, &sender));
            sender.send(ended.map(|()| None)).is_ok()
        })?;
        Ok(Box::new(Stream(batches)))
    }
}

/// The server compares text with a number by its first digits, and only warns that `x` found the row 0.
fn refuse_truncation(conn: &mut Conn) -> mysql::Result<()> {
    if conn.warnings() == 0 {
        return Ok(());
    }
    let warnings: Vec<(String, u16, String)> = conn.query("SHOW WARNINGS")?;
    let truncated = warnings.into_iter().find(|(_, code, _)| *code == TRUNCATED);
    truncated.map_or(Ok(()), |(_, _, message)| Err(truncation(message)))
}

fn described((named, typed): (&Column, &Column)) -> ResultColumn {
    // These sort by their number, and compare by their text.
    let is_listed = typed.flags().intersects(ColumnFlags::ENUM_FLAG | ColumnFlags::SET_FLAG);
    let column = ResultColumn::new(named.name_str(), Some(values::type_of(typed)));
    ResultColumn { sorts_as_compared: !is_listed, ..column }
}

/// Some rows, or `None` behind the last.
type Batch = Result<Option<Vec<Vec<Value>>>>;

fn send_rows(
    conn: &mut Conn,
    sql: &str,
    values: Vec<Wire>,
    sender: &SyncSender<Batch>,
) -> mysql::Result<()> {
    let mut result = conn.exec_iter(sql, values)?;
    loop {
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while bytes < FETCH_BYTES
            && let Some(row) = result.next()
        {
            let row = decoded(row?);
            bytes += bytes_of(&row);
            rows.push(row);
        }
        let is_wanted = sender.send(Ok(Some(rows))).is_ok();
        if bytes < FETCH_BYTES {
            return Ok(());
        }
        if !is_wanted {
            // Dropping it would fetch all the other rows.
            std::mem::forget(result);
            return Ok(());
        }
    }
}

struct Stream(Receiver<Batch>);

impl Cursor for Stream {
    fn fetch(&mut self, rows: &mut VecDeque<Vec<Value>>) -> Result<bool> {
        let batch =
            self.0.recv().map_err(|_| Error::internal("the query's thread has ended"))??;
        Ok(batch.map(|batch| rows.extend(batch)).is_some())
    }
}

fn decoded(row: Row) -> Vec<Value> {
    let columns = row.columns();
    let mut values = Vec::with_capacity(columns.len() + SPARE_COLUMNS);
    let received = row.unwrap_raw().into_iter().flatten().zip(columns.iter());
    values.extend(received.map(|(value, column)| values::stored(value, column)));
    values
}
