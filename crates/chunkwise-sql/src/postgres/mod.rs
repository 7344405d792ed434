//! PostgreSQL, through an async driver on a runtime that no caller sees.

mod catalog;
mod column;
mod connection;
mod copy;
mod durability;
mod errors;
mod lease;
mod loader;
mod pipeline;
mod query;
mod tls;
mod two_phase;
mod upsert;
mod url;
mod values;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use chunkwise_core::Result;
use chunkwise_core::repository::Leasing;

use self::connection::PgConnection;
use self::tls::Tls;
use crate::Dialect;
use crate::connection::{Connection, Driver};
use crate::query::Source;

#[derive(Clone)]
pub(crate) struct Postgres {
    name: String,
    config: tokio_postgres::Config,
    tls: Tls,
}

impl Driver for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn name(&self) -> String {
        self.name.clone()
    }

    fn relative_to(&self, folder: &Path) -> Arc<dyn Driver> {
        Arc::new(Self { tls: self.tls.relative_to(folder), ..self.clone() })
    }

    fn connect(&self) -> Result<Box<dyn Connection>> {
        Ok(Box::new(PgConnection::open(self)?))
    }

    fn connect_to_read(&self) -> Result<Box<dyn Source>> {
        Ok(Box::new(query::connect(self)?))
    }

    fn connect_repository(&self, lease: Duration) -> Result<Box<dyn Connection>> {
        Ok(Box::new(PgConnection::open_for_repository(self, lease)?))
    }

    fn lease(&self, table: &str, key: [u8; 16], duration: Duration) -> Result<Leasing> {
        lease::take(self, table, key, duration)
    }
}
