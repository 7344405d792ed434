//! Leases: an advisory lock, which a dead process loses at once, and a heartbeat, which a paused or
//! cut-off one stops sending.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use chunkwise_core::repository::{Lease, Leasing, taken_over};
use chunkwise_core::{Result, Value, class};

use super::Postgres;
use super::connection::PgConnection;
use crate::connection::{Connection, Fields, LEASE_PATIENCE, this_process};

const EXPIRY: &str = "clock_timestamp() + ? * interval '1 second'";

pub(super) fn take(
    server: &Postgres,
    table: &str,
    key: [u8; 16],
    duration: Duration,
) -> Result<Leasing> {
    let mut connection = PgConnection::open_for_repository(server, duration)?;
    let backend = connection.identity()?.unwrap_or_default();
    let held = Held {
        server: server.clone(),
        table: table.to_owned(),
        key: hex::encode(key).into(),
        lock: Value::Integer(u128::from_be_bytes(key) as i64),
        token: fastrand::i64(..).into(),
        duration,
        link: Mutex::new(Link { connection, backend }),
        renewed: Mutex::new(Instant::now()),
        lost: AtomicBool::new(false),
    };
    let deadline = Instant::now() + LEASE_PATIENCE;
    while let Some(holder) = held.contend()? {
        if Instant::now() >= deadline {
            return Ok(Leasing::Held(holder));
        }
        std::thread::sleep(Duration::from_millis(25));
    }
    let held = Arc::new(held);
    let (alive, dropped) = mpsc::channel::<()>();
    let beating = Arc::clone(&held);
    std::thread::Builder::new().name("chunkwise-lease".to_owned()).spawn(move || {
        while dropped.recv_timeout(duration / 5) == Err(RecvTimeoutError::Timeout) {
            if let Err(error) = beating.renew() {
                tracing::debug!("the lease was not renewed: {error}");
            }
        }
    })?;
    Ok(Leasing::Granted(Box::new(Heartbeat { held, _alive: alive })))
}

struct Held {
    server: Postgres,
    table: String,
    key: Value,
    lock: Value,
    /// Stands in the lease's row for as long as the lease is ours.
    token: Value,
    duration: Duration,
    link: Mutex<Link>,
    renewed: Mutex<Instant>,
    lost: AtomicBool,
}

struct Link {
    connection: PgConnection,
    backend: String,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Held {
    /// Takes the lease, or says who has it. A holder whose time is up is disconnected.
    fn contend(&self) -> Result<Option<String>> {
        let Self { table, key, token, lock, .. } = self;
        let Link { connection, backend } = &mut *locked(&self.link);
        // Lock and row in one statement, so that no pause falls between them.
        let sql = format!(
            "INSERT INTO {table} SELECT ?, ?, ?, ?, {EXPIRY} WHERE pg_try_advisory_lock(?::bigint)
             ON CONFLICT (LEASE_KEY) DO UPDATE SET TOKEN = excluded.TOKEN, HOLDER = excluded.HOLDER,
                 BACKEND = excluded.BACKEND, EXPIRES = excluded.EXPIRES"
        );
        let (holder, seconds) = (this_process().into(), self.duration.as_secs_f64().into());
        let values =
            [key.clone(), token.clone(), holder, backend.as_str().into(), seconds, lock.clone()];
        if connection.execute(&sql, &values)? == 1 {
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

    fn renew(&self) -> Result<()> {
        let link = &mut *locked(&self.link);
        let began = Instant::now();
        let is_ours = match self.extend(link) {
            // After a restart of the server the lock is free, and the row says whose it is.
            Err(error) if error.is(class::CONNECTION) => {
                link.connection = PgConnection::open_for_repository(&self.server, self.duration)?;
                link.connection.evict(&link.backend)?;
                link.backend = link.connection.identity()?.unwrap_or_default();
                self.extend(link)?
            }
            extended => extended?,
        };
        if !is_ours {
            self.lost.store(true, Ordering::Relaxed);
            return Err(taken_over());
        }
        *locked(&self.renewed) = began;
        Ok(())
    }

    fn extend(&self, Link { connection, backend }: &mut Link) -> Result<bool> {
        let sql = format!(
            "UPDATE {} SET BACKEND = ?, EXPIRES = {EXPIRY} WHERE LEASE_KEY = ? AND TOKEN = ?
             RETURNING pg_try_advisory_lock(?::bigint)",
            self.table
        );
        let mut values = vec![backend.as_str().into(), self.duration.as_secs_f64().into()];
        values.extend([&self.key, &self.token, &self.lock].map(Value::clone));
        Ok(connection.execute(&sql, &values)? == 1)
    }

    fn release(&self) -> Result<()> {
        let connection = &mut locked(&self.link).connection;
        let sql = format!("DELETE FROM {} WHERE LEASE_KEY = ? AND TOKEN = ?", self.table);
        connection.execute(&sql, &[self.key.clone(), self.token.clone()])?;
        connection.execute("SELECT pg_advisory_unlock_all()", &[]).map(drop)
    }
}

struct Heartbeat {
    held: Arc<Held>,
    _alive: mpsc::Sender<()>,
}

impl Lease for Heartbeat {
    fn check(&self) -> Result<()> {
        let is_stale = locked(&self.held.renewed).elapsed() > self.held.duration;
        if is_stale || self.held.lost.load(Ordering::Relaxed) { self.confirm() } else { Ok(()) }
    }

    fn confirm(&self) -> Result<()> {
        self.held.renew()
    }
}

impl Drop for Heartbeat {
    fn drop(&mut self) {
        if let Err(error) = self.held.release() {
            tracing::debug!("the lease ends with its connection instead: {error}");
        }
    }
}
