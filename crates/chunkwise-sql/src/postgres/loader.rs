//! COPY, or pipelined INSERTs for the tables on which COPY would not do what INSERT does.
//!
//! COPY gives the line of a refused row, except for a foreign key or an AFTER trigger. The step
//! then finds the row by halving.

use std::sync::atomic::{AtomicBool, Ordering};

use chunkwise_core::{Error, Result, Schema};
use chunkwise_row::Row;
use futures_util::SinkExt;
use futures_util::future::join_all;

use super::column::{Column, NAME_BYTES};
use super::connection::PgConnection;
use super::copy::Format;
use super::durability::require_durable;
use super::errors::classify;
use super::values::Sent;
use crate::connection::{Connection, Fields, Loader, native, quoted};
use crate::dropped_rows::DroppedRows;
use crate::table::{TableName, match_columns};

/// The server starts on one piece of a COPY while the next is encoded. It waits for the first.
const FIRST_PIECE: usize = 4 << 10;
const PIECE: usize = 64 << 10;
/// The rows of one COPY, where several are quicker than one.
const PART: usize = 600;
const INSERTS_IN_FLIGHT: usize = 500;

/// COPY ignores rules, and refuses views and row-level security. Triggers, and so foreign keys, can tell
/// two statements from one.
const TRAITS: &str = "SELECT relkind = 'v', relhasrules OR row_security_active(oid),
        relkind = 'r' AND NOT relhastriggers
    FROM pg_class WHERE oid = to_regclass(?)";

pub(super) fn plan(
    connection: &mut PgConnection,
    table: &TableName,
    schema: &Schema,
) -> Result<Option<Box<dyn Loader>>> {
    let column_names = schema.columns().iter().map(|column| column.name.as_str());
    table.parts().iter().map(String::as_str).chain(column_names).try_for_each(check_length)?;
    let Some(name) = table.locate(connection)? else { return Ok(None) };
    require_durable(connection, &name)?;
    let columns = Column::all_of(connection, &name)?;
    let columns = match_columns(schema, &columns, |column| &column.name)?.into_iter();
    let columns: Vec<_> =
        columns.zip(schema.columns()).map(|(column, source)| column.taking(source.ty)).collect();

    let traits = connection.query(TRAITS, &[name.as_str().into()])?.pop();
    let mut traits = Fields::of(traits.unwrap_or_default());
    let (is_view, has_rules_or_policies): (bool, bool) = (traits.take()?, traits.take()?);
    let dropped = DroppedRows::of(name.clone(), is_view);
    let names = columns.iter().map(|column| quoted(&column.name)).collect::<Vec<_>>().join(", ");
    // COPY also accepts a value for a column that is GENERATED ALWAYS.
    if is_view || has_rules_or_policies || columns.iter().any(|column| column.is_generated) {
        let marks = (1..=columns.len()).map(|n| format!("${n}")).collect::<Vec<_>>().join(", ");
        let sql = format!("INSERT INTO {name} ({names}) VALUES ({marks})");
        return Ok(Some(Box::new(Inserts { sql, columns, dropped })));
    }
    let format = Format::of(&columns);
    let sql = format!("COPY {name} ({names}) FROM STDIN (FORMAT {})", format.name());
    let (may_split, is_wary) = (traits.take()?, AtomicBool::new(false));
    Ok(Some(Box::new(Copy { sql, format, columns, dropped, may_split, is_wary })))
}

/// Cut short, a name could be that of another table or column.
pub(super) fn check_length(name: &str) -> Result<()> {
    if name.len() <= NAME_BYTES {
        return Ok(());
    }
    Err(Error::config(format!(
        "the name \"{name}\" has {} bytes, and PostgreSQL's limit is {NAME_BYTES}",
        name.len()
    ))
    .with_hint("choose a shorter name; `rename` gives a column one"))
}

struct Copy {
    sql: String,
    format: Format,
    columns: Vec<Column>,
    dropped: DroppedRows,
    may_split: bool,
    /// Whether the last large write was refused.
    is_wary: AtomicBool,
}

impl Copy {
    /// How many of so many `rows` go into each COPY.
    fn part_size(&self, rows: usize) -> usize {
        match rows.div_ceil(PART) {
            // The server sets up a slot for each of a COPY's first thousand rows, in quadratic time.
            2 if self.may_split => rows.div_ceil(2),
            // A refusal is heard of only once all of its COPY is sent.
            _ if self.may_split && self.is_wary.load(Ordering::Relaxed) => PART,
            _ => rows.max(1),
        }
    }

    /// Runs one COPY, and returns how many rows it has stored.
    fn send(&self, connection: &mut PgConnection, rows: &[Row]) -> Result<u64> {
        let sink = connection.start_copy(&self.sql)?;
        connection.run(async {
            let mut sink = std::pin::pin!(sink);
            let (head, tail) = self.format.frame();
            let (mut piece, mut size) = (head.to_vec(), FIRST_PIECE);
            for (index, row) in rows.iter().enumerate() {
                let encoded = self.format.encode(&self.columns, row, &mut piece);
                encoded.map_err(|error| error.for_item(index))?;
                if piece.len() > size {
                    size = PIECE.min(4 * size);
                    let full = std::mem::replace(&mut piece, Vec::with_capacity(size + size / 8));
                    sink.send(full.into()).await.map_err(classify)?;
                    // The driver writes only while this waits.
                    tokio::task::yield_now().await;
                }
            }
            piece.extend_from_slice(tail);
            sink.feed(piece.into()).await.map_err(classify)?;
            sink.finish().await.map_err(classify)
        })
    }
}

impl Loader for Copy {
    fn insert(&self, connection: &mut dyn Connection, rows: &[Row]) -> Result<()> {
        let connection = native::<PgConnection>(connection)?;
        let size = self.part_size(rows.len());
        let stored = rows.chunks(size).enumerate().try_fold(0, |stored, (part, rows)| {
            self.send(connection, rows).map(|more| stored + more).map_err(|error| {
                match error.item() {
                    Some(item) => error.for_item(part * size + item),
                    None => error,
                }
            })
        });
        if rows.len() > 2 * PART {
            self.is_wary.store(stored.is_err(), Ordering::Relaxed);
        }
        stored.map(|stored| self.dropped.compare(rows.len(), stored))
    }
}

struct Inserts {
    sql: String,
    columns: Vec<Column>,
    dropped: DroppedRows,
}

impl Loader for Inserts {
    fn insert(&self, connection: &mut dyn Connection, rows: &[Row]) -> Result<()> {
        let connection = native::<PgConnection>(connection)?;
        let statement = connection.prepared(&self.sql)?;
        let client = connection.client();
        let insert = async |Row(values): &Row| {
            if values.len() != self.columns.len() {
                return Err(Error::internal(
                    "a row does not have the columns that the writer was told",
                ));
            }
            let values = values.iter().zip(&self.columns).map(|(value, column)| column.fit(value));
            let values = values.collect::<Result<Vec<_>>>()?;
            let sent: Vec<_> = values.iter().map(|value| Sent(value)).collect();
            client.execute_raw(&statement, sent).await.map_err(classify)
        };
        let mut stored = 0;
        for (batch, rows) in rows.chunks(INSERTS_IN_FLIGHT).enumerate() {
            let sent = join_all(rows.iter().map(&insert).collect::<Vec<_>>());
            for (index, count) in connection.run(async { Ok(sent.await) })?.into_iter().enumerate()
            {
                stored +=
                    count.map_err(|error| error.for_item(batch * INSERTS_IN_FLIGHT + index))?;
            }
        }
        self.dropped.compare(rows.len(), stored);
        Ok(())
    }
}
