//! A lease as a named lock and a row.

use std::time::Duration;

use chunkwise_core::repository::Leasing;
use chunkwise_core::{Result, Value};
use md5::{Digest, Md5};

use super::connection::MyConnection;
use super::{Mysql, quoted};
use crate::connection::{Connection, Fields, this_process};
use crate::heartbeat::{self, Tenure};
use crate::repository::views::behind;

const EXPIRY: &str = "NOW(6) + INTERVAL ROUND(? * 1e6) MICROSECOND";

pub(super) fn take(
    server: &Mysql,
    table: &str,
    key: [u8; 16],
    duration: Duration,
) -> Result<Leasing> {
    let mut connection = MyConnection::open_for_repository(server, duration)?;
    // Those who reach the table through a view must contend for the same lock.
    let real = behind(&mut connection, table)?
        .map_or(table.to_owned(), |real| format!("{}.{}", quoted(&real.schema), real.name));
    let row = LeaseRow {
        server: server.clone(),
        table: table.to_owned(),
        key: hex::encode(key).into(),
        // A lock's name holds across the server, where a copy of this repository may lie too.
        lock: format!("chunkwise_{}", hex::encode(Md5::digest([real.as_bytes(), &key].concat())))
            .into(),
        token: fastrand::i64(..).into(),
        duration,
        backend: connection.identity()?.unwrap_or_default(),
        connection,
    };
    heartbeat::take(row, duration)
}

struct LeaseRow {
    server: Mysql,
    table: String,
    key: Value,
    lock: Value,
    /// Stands in the row for as long as the lease is ours.
    token: Value,
    duration: Duration,
    connection: MyConnection,
    backend: String,
}

impl Tenure for LeaseRow {
    fn contend(&mut self) -> Result<Option<String>> {
        let Self { table, key, token, lock, connection, backend, .. } = self;
        // Lock and row in one statement, so that no pause falls between them.
        let sql = format!(
            "INSERT INTO {table} SELECT ?, ?, ?, ?, {EXPIRY} FROM DUAL WHERE GET_LOCK(?, 0)
             ON DUPLICATE KEY UPDATE TOKEN = VALUES(TOKEN), HOLDER = VALUES(HOLDER),
                 BACKEND = VALUES(BACKEND), EXPIRES = VALUES(EXPIRES)"
        );
        let (holder, seconds) = (this_process().into(), self.duration.as_secs_f64().into());
        let values =
            [key.clone(), token.clone(), holder, backend.as_str().into(), seconds, lock.clone()];
        if connection.execute(&sql, &values)? > 0 {
            return Ok(None);
        }
        let sql =
            format!("SELECT HOLDER, BACKEND, EXPIRES < NOW(6) FROM {table} WHERE LEASE_KEY = ?");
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
            "UPDATE {} SET BACKEND = ?, EXPIRES = {EXPIRY} WHERE LEASE_KEY = ? AND TOKEN = ?",
            self.table
        );
        let mut values = vec![self.backend.as_str().into(), self.duration.as_secs_f64().into()];
        values.extend([&self.key, &self.token].map(Value::clone));
        let is_ours = self.connection.execute(&sql, &values)? == 1;
        if is_ours {
            self.connection.execute("DO GET_LOCK(?, 0)", std::slice::from_ref(&self.lock))?;
        }
        Ok(is_ours)
    }

    fn reconnect(&mut self) -> Result<()> {
        self.connection = MyConnection::open_for_repository(&self.server, self.duration)?;
        self.connection.evict(&self.backend)?;
        self.backend = self.connection.identity()?.unwrap_or_default();
        Ok(())
    }

    fn release(&mut self) -> Result<()> {
        let sql = format!("DELETE FROM {} WHERE LEASE_KEY = ? AND TOKEN = ?", self.table);
        self.connection.execute(&sql, &[self.key.clone(), self.token.clone()])?;
        self.connection.execute("DO RELEASE_ALL_LOCKS()", &[]).map(drop)
    }
}
