//! The table of dedup keys. It lies beside the checkpoint, and commits with it.
//!
//! It has a row for each key that has not expired, and holds the key as a digest.

use chunkwise_core::protocol::DedupKey;
use chunkwise_core::{Error, Result, Value};
use jiff::Timestamp;

use crate::Dialect;
use crate::connection::{Connection, Fields};
use crate::session::{beside, text_and_options};

const KEYS_PER_STATEMENT: usize = 500;

/// The table's name, as it is written in SQL.
pub(crate) struct DedupTable(pub String);

impl DedupTable {
    /// The one that goes with a checkpoint table.
    pub fn beside(checkpoints: &str) -> Self {
        Self(beside(checkpoints, "dedup"))
    }

    /// The unique constraint is the index for expiry, in the one form that all dialects share.
    pub fn ddl(&self, dialect: Dialect) -> String {
        let (_, options) = text_and_options(dialect);
        let digest = match dialect {
            Dialect::Postgres => "BYTEA",
            Dialect::Sqlite => "BLOB",
            Dialect::Mysql => "BINARY(16)",
        };
        format!(
            "CREATE TABLE IF NOT EXISTS {} (
    scope {digest} NOT NULL,
    dedup_key {digest} NOT NULL,
    seen_millis BIGINT NOT NULL,
    batch BIGINT NOT NULL,
    PRIMARY KEY (scope, dedup_key),
    UNIQUE (scope, seen_millis, dedup_key)
){options};
",
            self.0
        )
    }

    /// Inserts `keys`, and returns those that were not there.
    pub fn remember(
        &self,
        connection: &mut dyn Connection,
        scope: DedupKey,
        keys: &[DedupKey],
        now: Timestamp,
    ) -> Result<Vec<DedupKey>> {
        let (ignore, conflict) = match connection.dialect() {
            Dialect::Mysql => (" IGNORE", ""),
            _ => ("", " ON CONFLICT DO NOTHING"),
        };
        // MySQL cannot return what it has inserted, so the rows are marked.
        let (batch, mut new) = (Value::from(fastrand::i64(..)), Vec::with_capacity(keys.len()));
        for keys in keys.chunks(KEYS_PER_STATEMENT) {
            let rows = vec!["(?, ?, ?, ?)"; keys.len()].join(", ");
            let sql = format!(
                "INSERT{ignore} INTO {} (scope, dedup_key, seen_millis, batch) VALUES {rows}{conflict}",
                self.0
            );
            let row = |key: &DedupKey| {
                [bytes(scope), bytes(*key), now.as_millisecond().into(), batch.clone()]
            };
            if connection.execute(&sql, &keys.iter().flat_map(row).collect::<Vec<_>>())?
                == keys.len() as u64
            {
                new.extend(keys);
                continue;
            }
            let marks = vec!["?"; keys.len()].join(", ");
            let sql = format!(
                "SELECT dedup_key FROM {} WHERE scope = ? AND batch = ? AND dedup_key IN ({marks})",
                self.0
            );
            let values =
                [bytes(scope), batch.clone()].into_iter().chain(keys.iter().copied().map(bytes));
            for row in connection.query(&sql, &values.collect::<Vec<_>>())? {
                let key = Fields::of(row).take::<Vec<u8>>()?.try_into();
                new.push(DedupKey(key.map_err(|_| Error::config("a dedup key is damaged"))?));
            }
        }
        Ok(new)
    }

    pub fn expire(
        &self,
        connection: &mut dyn Connection,
        scope: DedupKey,
        limit: Timestamp,
    ) -> Result<()> {
        let sql = format!("DELETE FROM {} WHERE scope = ? AND seen_millis < ?", self.0);
        connection.execute(&sql, &[bytes(scope), limit.as_millisecond().into()]).map(drop)
    }
}

fn bytes(key: DedupKey) -> Value {
    key.0.to_vec().into()
}
