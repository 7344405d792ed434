//! MySQL and MariaDB.

mod batch;
mod catalog;
mod column;
mod connection;
mod errors;
mod infile;
mod json;
mod kind;
mod lease;
mod link;
mod loader;
mod query;
mod two_phase;
mod upsert;
mod url;
mod values;
mod writable;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use chunkwise_core::Result;
use chunkwise_core::repository::Leasing;

use self::connection::MyConnection;
pub(crate) use self::url::Mysql;
use crate::Dialect;
use crate::connection::{Connection, Driver};
use crate::query::Source;

impl Driver for Mysql {
    fn dialect(&self) -> Dialect {
        Dialect::Mysql
    }

    fn name(&self) -> String {
        self.to_string()
    }

    fn relative_to(&self, folder: &Path) -> Arc<dyn Driver> {
        Arc::new(self.with_paths_from(folder))
    }

    fn connect(&self) -> Result<Box<dyn Connection>> {
        Ok(Box::new(MyConnection::open(self)?))
    }

    fn connect_to_read(&self) -> Result<Box<dyn Source>> {
        Ok(Box::new(query::connect(self)?))
    }

    fn connect_repository(&self, lease: Duration) -> Result<Box<dyn Connection>> {
        Ok(Box::new(MyConnection::open_for_repository(self, lease)?))
    }

    fn lease(&self, table: &str, key: [u8; 16], duration: Duration) -> Result<Leasing> {
        lease::take(self, table, key, duration)
    }
}

fn quoted(name: &str) -> String {
    Dialect::Mysql.quoted(name)
}
