//! Locks rows of a table of messages, reads them, and deletes them.
//!
//! On MySQL the chunk's transaction touches rows only one by one, by their ids. A scan there would
//! lock the gaps that producers insert into, and a `DELETE` would wait for other consumers' rows.

use chunkwise_core::{ChunkContext, Error, Result, Value};

use super::{OpenTable, StoredMessage};
use crate::Dialect;
use crate::connection::{Connection, Fields};

/// A longer body is fetched only when its turn comes, which keeps a batch small.
const SMALL_BODY: usize = 16 << 10;

/// A row that the chunk's transaction has locked.
#[derive(Debug)]
pub struct Claimed {
    /// Its `id`.
    pub number: i64,
    message: StoredMessage,
    has_body: bool,
}

/// Looks for rows on a connection of its own, which holds no lock between two looks.
pub struct Lookout {
    table: OpenTable,
    connection: Box<dyn Connection>,
}

impl Lookout {
    /// Connects to `table`.
    pub fn connect(table: OpenTable) -> Result<Self> {
        let mut connection = table.database().driver.connect()?;
        match table.dialect() {
            Dialect::Mysql => {
                connection.script("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")?
            }
            Dialect::Postgres => {
                connection.script("SET default_transaction_isolation = 'read committed'")?
            }
            Dialect::Sqlite => {}
        }
        Ok(Self { table, connection })
    }

    /// Its table.
    pub fn table(&self) -> &OpenTable {
        &self.table
    }

    /// Whether there is a row that no transaction holds.
    pub fn sees_a_row(&mut self) -> Result<bool> {
        Ok(!self.free_rows(None, 1)?.is_empty())
    }

    /// Locks, in the chunk's transaction, up to `limit` rows that nobody else holds, in order. `after`
    /// is the last one that this same transaction holds.
    pub fn claim(
        &mut self,
        after: Option<i64>,
        limit: usize,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Vec<Claimed>> {
        if self.table.dialect() == Dialect::Mysql {
            let free = self.free_rows(after, limit)?;
            return self.table.lock(&free, cx);
        }
        let (sql, values) = self.table.next_free(&self.table.selection(), after, limit);
        self.table.table.within(cx, |connection| claimed(connection.query(&sql, &values)))
    }

    fn free_rows(&mut self, after: Option<i64>, limit: usize) -> Result<Vec<i64>> {
        let (sql, values) = self.table.next_free("id", after, limit);
        let numbers = numbers(self.connection.query(&sql, &values));
        numbers.map_err(|error| self.table.table.about(error).at(self.table.database()))
    }
}

impl OpenTable {
    /// The ids of the first rows, of one `queue` or of all, whoever holds them.
    pub fn first_rows(
        &self,
        queue: Option<&str>,
        limit: usize,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Vec<i64>> {
        let filter = if queue.is_some() { " WHERE queue = ?" } else { "" };
        let sql = format!("SELECT id FROM {}{filter} ORDER BY id LIMIT {limit}", self.name);
        let values = Vec::from_iter(queue.map(Value::from));
        self.table.within(cx, |connection| numbers(connection.query(&sql, &values)))
    }

    /// Locks those of these rows that are still there, and that nobody else holds. They come in order.
    pub fn lock(&self, numbers: &[i64], cx: &mut ChunkContext<'_>) -> Result<Vec<Claimed>> {
        self.select(&self.selection(), numbers, cx)
    }

    /// The whole of a row that this transaction has locked.
    pub fn message(&self, row: Claimed, cx: &mut ChunkContext<'_>) -> Result<StoredMessage> {
        if row.has_body {
            return Ok(row.message);
        }
        let selection = format!("id, {}", self.stored("body"));
        let whole = self.select(&selection, &[row.number], cx)?.pop();
        let body = whole.ok_or_else(|| self.table.about(miscounted(1, 0)))?.message.body;
        Ok(StoredMessage { body, ..row.message })
    }

    /// Deletes rows that this transaction has locked.
    pub fn delete(&self, numbers: &[i64], cx: &mut ChunkContext<'_>) -> Result<()> {
        if numbers.is_empty() {
            return Ok(());
        }
        let (rows, list) = self.listed(numbers);
        let target = if self.dialect() == Dialect::Mysql { " m" } else { "" };
        self.table.within(cx, |connection| {
            let deleted = connection.execute(&format!("DELETE{target} FROM {rows}"), &[list])?;
            if deleted == numbers.len() as u64 {
                Ok(())
            } else {
                Err(miscounted(numbers.len(), deleted))
            }
        })
    }

    /// SQLite needs no row locks, since a step's transaction has the whole file.
    pub(super) fn skip_locked(&self) -> &'static str {
        if self.dialect() == Dialect::Sqlite { "" } else { " FOR UPDATE SKIP LOCKED" }
    }

    fn select(
        &self,
        selection: &str,
        numbers: &[i64],
        cx: &mut ChunkContext<'_>,
    ) -> Result<Vec<Claimed>> {
        if numbers.is_empty() {
            return Ok(Vec::new());
        }
        let (rows, list) = self.listed(numbers);
        let lock = match self.dialect() {
            // MySQL must be told which table to lock, and MariaDB cannot be.
            Dialect::Mysql => " FOR UPDATE /*!80001 OF m */ SKIP LOCKED",
            _ => self.skip_locked(),
        };
        let sql = format!("SELECT {selection} FROM {rows}{lock}");
        self.table.within(cx, |connection| claimed(connection.query(&sql, &[list])))
    }

    fn next_free(&self, selection: &str, after: Option<i64>, limit: usize) -> (String, Vec<Value>) {
        let filter = if after.is_some() { " WHERE id > ?" } else { "" };
        let (name, lock) = (&self.name, self.skip_locked());
        let sql = format!("SELECT {selection} FROM {name}{filter} ORDER BY id LIMIT {limit}{lock}");
        (sql, after.map(Value::from).into_iter().collect())
    }

    /// What follows `FROM` for just these rows, and its one value.
    fn listed(&self, numbers: &[i64]) -> (String, Value) {
        let (name, list) =
            (&self.name, numbers.iter().map(i64::to_string).collect::<Vec<_>>().join(","));
        let index = if self.has_primary_key { " FORCE INDEX (PRIMARY)" } else { "" };
        let (rows, list) = match self.dialect() {
            Dialect::Postgres => {
                (format!("{name} WHERE id = ANY (?::bigint[])"), format!("{{{list}}}"))
            }
            Dialect::Sqlite => (
                format!("{name} WHERE id IN (SELECT value FROM json_each(?))"),
                format!("[{list}]"),
            ),
            Dialect::Mysql => (
                format!(
                    "JSON_TABLE(?, '$[*]' COLUMNS (chunkwise_id BIGINT PATH '$')) AS listed
                     STRAIGHT_JOIN {name} AS m{index} ON m.id = listed.chunkwise_id"
                ),
                format!("[{list}]"),
            ),
        };
        (rows, list.into())
    }

    fn selection(&self) -> String {
        let body = self.stored("body");
        let size = if self.dialect() == Dialect::Postgres { "octet_length" } else { "length" };
        let others = self.table.layout.columns()[1..].iter().map(|column| self.stored(column));
        let others = others.collect::<Vec<_>>().join(", ");
        format!("id, CASE WHEN {size}({body}) <= {SMALL_BODY} THEN {body} END, {others}")
    }

    /// `column` in a form that can be read whatever it holds.
    fn stored(&self, column: &str) -> String {
        match self.dialect() {
            Dialect::Postgres => format!("{column}::text"),
            Dialect::Sqlite => format!("CAST({column} AS BLOB)"),
            Dialect::Mysql => format!("CONCAT({column})"),
        }
    }
}

fn miscounted(wanted: usize, found: u64) -> Error {
    Error::config(format!("{found} rows answer to the ids of {wanted} messages")).with_hint(
        "make `id` its primary key, and let no trigger or policy keep a row from being deleted",
    )
}

/// No error here may be a `data` error, which a step would skip with no row to show for it.
fn rows(fetched: Result<Vec<Vec<Value>>>) -> Result<impl Iterator<Item = Result<(i64, Fields)>>> {
    let unreadable =
        |error: Error| if error.is("data") { Error::config(error.message()) } else { error };
    Ok(fetched.map_err(unreadable)?.into_iter().map(Fields::of).map(|mut row| {
        let number =
            row.take().map_err(|_| Error::config("its `id` must be an integer in every row"))?;
        Ok((number, row))
    }))
}

fn numbers(fetched: Result<Vec<Vec<Value>>>) -> Result<Vec<i64>> {
    rows(fetched)?.map(|row| Ok(row?.0)).collect()
}

fn claimed(fetched: Result<Vec<Vec<Value>>>) -> Result<Vec<Claimed>> {
    let claimed = rows(fetched)?.map(|row| {
        let (number, mut row) = row?;
        let mut next = || {
            row.take().map(|value| match value {
                Value::Null => None,
                Value::Bytes(bytes) => Some(bytes.to_vec()),
                text => Some(text.to_string().into_bytes()),
            })
        };
        let (body, id, headers, queue, key) = (next()?, next()?, next()?, next()?, next()?);
        let (has_body, body) = (body.is_some(), body.unwrap_or_default());
        Ok(Claimed { number, message: StoredMessage { id, body, headers, queue, key }, has_body })
    });
    let mut claimed = claimed.collect::<Result<Vec<_>>>()?;
    claimed.sort_by_key(|row| row.number);
    Ok(claimed)
}
