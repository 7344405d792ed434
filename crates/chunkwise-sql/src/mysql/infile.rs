//! `LOAD DATA LOCAL` from memory. It is twice as fast as `INSERT`, but turns every refusal into a
//! warning, so its work counts only if there is none.
//!
//! After a warning the load is undone, and prepared `INSERT`s find the refused row. They also do
//! all the work for a view, and on a server with `local_infile` off.

use std::io::Write;
use std::sync::mpsc::{self, SyncSender};

use chunkwise_core::{Error, Result, Value};
use chunkwise_row::Row;
use mysql::LocalInfileHandler;
use mysql::prelude::Queryable;

use super::catalog::Table;
use super::column::Column;
use super::connection::MyConnection;
use super::link::drain;
use super::loader::fitted;
use super::quoted;
use crate::connection::Connection;

/// The server starts on one piece while the next is encoded.
const PIECE: usize = 32 << 10;
const PIECES_AHEAD: usize = 4;

pub(super) struct Infile {
    sql: String,
}

impl Infile {
    pub fn plan(table: &Table, columns: &[Column]) -> Self {
        let (mut fields, mut decodings) = (Vec::new(), Vec::new());
        for (at, column) in columns.iter().enumerate() {
            if column.is_binary() {
                fields.push(format!("@chunkwise_{at}"));
                decodings.push(format!("{} = UNHEX(@chunkwise_{at})", quoted(&column.name)));
            } else {
                fields.push(quoted(&column.name));
            }
        }
        let set = if decodings.is_empty() { "" } else { " SET " };
        let (fields, decodings) = (fields.join(", "), decodings.join(", "));
        Self {
            sql: format!(
                "SAVEPOINT chunkwise_load;
                 LOAD DATA LOCAL INFILE 'rows' INTO TABLE {table} CHARACTER SET utf8mb4 ({fields}){set}{decodings}"
            ),
        }
    }

    /// Loads all of `rows` exactly, or else none and returns false.
    pub fn load(
        &self,
        connection: &mut MyConnection,
        columns: &[Column],
        rows: &[Row],
    ) -> Result<bool> {
        let (pieces, received) = mpsc::sync_channel::<Vec<u8>>(PIECES_AHEAD);
        let handler = LocalInfileHandler::new(move |_, file| {
            received.iter().try_for_each(|piece| file.write_all(&piece))
        });
        // A longer row is left to INSERT, so that the chunk's size does not decide whether it fits.
        let longest = connection.room() / 2;
        let (loaded, encoded) = std::thread::scope(|threads| {
            let encoder = std::thread::Builder::new().name("chunkwise-encode".to_owned());
            let encoder =
                encoder.spawn_scoped(threads, move || encode(columns, rows, longest, &pieces))?;
            let loaded = connection.call(|conn| {
                conn.set_local_infile_handler(Some(handler));
                let loaded = conn.query_iter(&self.sql).and_then(drain);
                conn.set_local_infile_handler(None);
                loaded.map(|()| (conn.affected_rows(), conn.warnings()))
            });
            Ok::<_, Error>((
                loaded,
                encoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            ))
        })?;
        match loaded {
            Ok((count, 0)) if count == rows.len() as u64 => return Ok(true),
            Err(error) if error.is("transient") || connection.has_lost_transaction() => {
                return Err(error);
            }
            Err(error) => tracing::debug!("INSERT takes over from LOAD DATA: {error}"),
            Ok(_) => {}
        }
        connection.script("ROLLBACK TO SAVEPOINT chunkwise_load")?;
        encoded.map(|()| false)
    }
}

/// Ends early at a row that only `INSERT` can take, and when nobody listens.
fn encode(
    columns: &[Column],
    rows: &[Row],
    longest: usize,
    pieces: &SyncSender<Vec<u8>>,
) -> Result<()> {
    let mut piece = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let start = piece.len();
        for (value, column) in fitted(columns, row)?.zip(columns) {
            match &*value.map_err(|error| error.for_item(index))? {
                Value::Null => piece.extend_from_slice(b"\\N"),
                Value::Text(text) => escape(text.as_bytes(), &mut piece),
                Value::Bytes(bytes) if column.is_binary() => {
                    piece.extend(hex::encode(bytes).bytes())
                }
                Value::Bytes(_) => return Ok(()),
                other => other.write_text(&mut piece),
            }
            piece.push(b'\t');
        }
        piece.pop();
        piece.push(b'\n');
        if piece.len() - start > longest {
            return Ok(());
        }
        if piece.len() >= PIECE || index + 1 == rows.len() {
            let full = std::mem::replace(&mut piece, Vec::with_capacity(PIECE + PIECE / 8));
            if pieces.send(full).is_err() {
                break;
            }
        }
    }
    Ok(())
}

fn escape(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = text.iter().position(|byte| matches!(byte, b'\\' | b'\n' | b'\t')) {
        out.extend_from_slice(&text[..at]);
        out.extend_from_slice(match text[at] {
            b'\n' => b"\\n",
            b'\t' => b"\\t",
            _ => b"\\\\",
        });
        text = &text[at + 1..];
    }
    out.extend_from_slice(text);
}
