//! SQLite, bundled.

mod connection;
mod errors;
mod lease;
mod loader;
mod patience;
mod query;
mod turns;
mod writable;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use chunkwise_core::repository::Leasing;
use chunkwise_core::{Error, Result};

use self::connection::SqliteConnection;
use crate::Dialect;
use crate::connection::{Connection, Driver};
use crate::query::Source;

pub(crate) struct Sqlite {
    path: PathBuf,
}

impl Sqlite {
    /// Reads what follows `sqlite:`.
    pub fn parse(rest: &str) -> Result<Self> {
        let path = rest.strip_prefix("//").unwrap_or(rest);
        if path.is_empty() || path.ends_with(":memory:") || path.contains('?') {
            return Err(Error::config("a SQLite URL names a file, and takes no options")
                .with_hint("write sqlite:PATH"));
        }
        Ok(Self { path: path.into() })
    }
}

impl Driver for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn name(&self) -> String {
        let path = std::path::absolute(&self.path).unwrap_or_else(|_| self.path.clone());
        format!("sqlite:{}", path.display())
    }

    fn relative_to(&self, folder: &Path) -> Arc<dyn Driver> {
        Arc::new(Self { path: folder.join(&self.path) })
    }

    fn is_absent(&self) -> bool {
        matches!(self.path.try_exists(), Ok(false))
    }

    fn connect(&self) -> Result<Box<dyn Connection>> {
        Ok(Box::new(SqliteConnection::open(&self.path).map_err(|error| error.at(self.name()))?))
    }

    fn connect_to_check(&self) -> Result<Box<dyn Connection>> {
        let path = std::path::absolute(&self.path)?;
        let exists = path.try_exists()?;
        // SQLite keeps a journal beside the file.
        for needed in path.ancestors().take(2).skip(usize::from(!exists)) {
            rustix::fs::access(needed, rustix::fs::Access::WRITE_OK).map_err(|error| {
                Error::from(std::io::Error::from(error))
                    .about(format_args!("cannot write {}", needed.display()))
            })?;
        }
        // Opening an empty file would write its header.
        match exists && path.metadata()?.len() > 0 {
            true => self.connect(),
            false => Ok(Box::new(SqliteConnection::open(Path::new(":memory:"))?)),
        }
    }

    fn connect_to_read(&self) -> Result<Box<dyn Source>> {
        Ok(Box::new(query::connect(&self.path)?))
    }

    fn connect_repository(&self, _: Duration) -> Result<Box<dyn Connection>> {
        self.connect()
    }

    fn lease(&self, _: &str, key: [u8; 16], _: Duration) -> Result<Leasing> {
        lease::take(&self.path, key)
            .map_err(|e| Error::from(e).about("cannot lock the job").at(self.name()))
    }
}
