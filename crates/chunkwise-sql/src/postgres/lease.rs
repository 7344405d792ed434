//! A lease as an advisory lock and a row.

use std::time::Duration;

use chunkwise_core::repository::Leasing;
use chunkwise_core::{Result, Value};

use super::Postgres;
use super::connection::PgConnection;
use crate::connection::{Connection, Fields, this_process};
use crate::heartbeat::{self, Tenure};

const EXPIRY: &str = "clock_timestamp() + ? * interval '1 second'";

pub(super) fn take(
    server: &Postgres,
    table: &str,
    key: [u8; 16],
    duration: Duration,
) -> Result<Leasing> {
    let mut connection = PgConnection::open_for_repository(server, duration)?;
    let row = LeaseRow {
        server: server.clone(),
        table: table.to_owned(),
        key: hex::encode(key).into(),
        lock: Value::Integer(u128::from_be_bytes(key) as i64),
        token: fastrand::i64(..).into(),
        duration,
        backend: connection.identity()?.unwrap_or_default(),
        connection,
    };
    heartbeat::take(row, duration)
}

struct LeaseRow {
    server: Postgres,
    table: String,
    key: Value,
    lock: Value,
    /// Stands in the row for as long as the lease is ours.
    token: Value,
    duration: Duration,
    connection: PgConnection,
    backend: String,
}

impl Tenure for LeaseRow {
    fn contend(&mut self) -> Result<Option<String>> {
        let Self { table, key, token, lock, connection, backend, .. } = self;
        // Lock and row in one statement, so that no pause falls between them.
        let sql = format!(
            "INSERT INTO {table} SELECT ?, ?, ?, ?, {EXPIRY} WHERE pg_try_advisory_lock(?::bigint)
             ON CONFLICT (LEASE_KEY) DO UPDATE SET TOKEN = excluded.TOKEN, HOLDER = excluded.HOLDER,
                 BACKEND = excluded.BACKEND, EXPIRES = excluded.EXPIRES"
        );
        let (holder, seconds) = (this_process().into(), self.duration.as_secs_f64().into());
        let values =
            [key.clone(), token.clone(), holder, backend.as_str().into(), seconds, lock.clone()];
        if connection.execute(&sql, &values)? > 0 {
            return Ok(None);
        }
        let sql = format!(
            "SELECT HOLDER, BACKEND, EXPIRES < clock_timestamp() FROM {table} WHERE LEASE_KEY = ?"
        );
        let Some(mut row) =
            connection.query(&sql, std::slice::from_ref(key))?.pop().map(Fields::of)
        else {
            return Ok(Some("another process".to_owned()));
        };
        let (holder, backend, expired): (String, String, bool) =
            (row.take()?, row.take()?, row.take()?);
        if expired {
            connection.evict(&backend)?;
        }
        Ok(Some(holder))
    }

    fn extend(&mut self) -> Result<bool> {
        let sql = format!(
            "UPDATE {} SET BACKEND = ?, EXPIRES = {EXPIRY} WHERE LEASE_KEY = ? AND TOKEN = ?
             RETURNING pg_try_advisory_lock(?::bigint)",
            self.table
        );
        let mut values = vec![self.backend.as_str().into(), self.duration.as_secs_f64().into()];
        values.extend([&self.key, &self.token, &self.lock].map(Value::clone));
        Ok(self.connection.execute(&sql, &values)? == 1)
    }

    fn reconnect(&mut self) -> Result<()> {
        self.connection = PgConnection::open_for_repository(&self.server, self.duration)?;
        self.connection.evict(&self.backend)?;
        self.backend = self.connection.identity()?.unwrap_or_default();
        Ok(())
    }

    fn release(&mut self) -> Result<()> {
        let sql = format!("DELETE FROM {} WHERE LEASE_KEY = ? AND TOKEN = ?", self.table);
        self.connection.execute(&sql, &[self.key.clone(), self.token.clone()])?;
        self.connection.execute("SELECT pg_advisory_unlock_all()", &[]).map(drop)
    }
}
