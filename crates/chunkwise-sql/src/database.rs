//! A database, named by its URL.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use chunkwise_core::protocol::{Branch, Decider, Preparer, Session};
use chunkwise_core::{Error, Result};

use crate::branch::SqlBranch;
use crate::connection::Driver;
use crate::query::{Lookup, QueryPartitioner, QueryReader};
use crate::session::SqlSession;
use crate::{Dialect, RowSql, Sql, SqlTasklet, SqlWriter, TableWriter};

/// Where a database is. It holds no connection, is cheap to clone, and never shows its password.
#[derive(Clone)]
pub struct Database {
    pub(crate) driver: Arc<dyn Driver>,
    pub(crate) checkpoint_table: String,
}

impl Database {
    /// Reads `sqlite:PATH` or `SCHEME://USER:PASSWORD@HOST:PORT/NAME?OPTIONS`, without connecting.
    /// The scheme is `postgres`, `mysql` or `mariadb`.
    pub fn parse(url: &str) -> Result<Self> {
        let driver: Arc<dyn Driver> = match url.trim().split_once(':') {
            #[cfg(feature = "sqlite")]
            Some(("sqlite", path)) => Arc::new(crate::sqlite::Sqlite::parse(path)?),
            #[cfg(feature = "postgres")]
            Some(("postgres" | "postgresql", rest)) => {
                Arc::new(crate::postgres::Postgres::parse(rest)?)
            }
            #[cfg(feature = "mysql")]
            Some(("mysql" | "mariadb", rest)) => Arc::new(crate::mysql::Mysql::parse(rest)?),
            // What stands before a colon may be a user's name, and what follows a password.
            _ => {
                return Err(Error::config(
                    "this is not the URL of a database that this build knows",
                )
                .with_hint("write sqlite:PATH, or postgres:// or mysql:// and USER:PASSWORD@HOST:PORT/NAME"));
            }
        };
        Ok(Self { driver, checkpoint_table: "chunkwise_checkpoint".to_owned() })
    }

    /// The same database, with the relative paths in its URL taken from `folder`.
    pub fn relative_to(&self, folder: &Path) -> Self {
        Self { driver: self.driver.relative_to(folder), ..self.clone() }
    }

    /// What kind of database it is.
    pub fn dialect(&self) -> Dialect {
        self.driver.dialect()
    }

    /// A reader of the rows of `sql`, which needs a [`key`](QueryReader::key).
    pub fn query(&self, sql: Sql) -> QueryReader {
        QueryReader::new(self.clone(), sql)
    }

    /// A partitioner that makes one partition of each row of `sql`.
    pub fn partitions(&self, sql: Sql) -> QueryPartitioner {
        QueryPartitioner::new(self.clone(), sql)
    }

    /// A processor that adds to each row what `sql` finds, in which `:NAME` is the row's column.
    pub fn lookup(&self, sql: Sql) -> Lookup {
        Lookup::new(self.clone(), sql)
    }

    /// A writer that inserts into the table `name`, which may have a schema before a dot.
    pub fn table(&self, name: impl Into<String>) -> TableWriter {
        TableWriter::new(self.clone(), name.into())
    }

    /// A writer that runs `statements` for each row. Each is a [`Sql`] or a [`RowSql`].
    pub fn statements(&self, statements: Vec<impl Into<RowSql>>) -> SqlWriter {
        SqlWriter::new(self.clone(), statements.into_iter().map(Into::into).collect())
    }

    /// A tasklet that runs `statements` in one transaction with its checkpoint.
    pub fn tasklet(&self, statements: Vec<Sql>) -> SqlTasklet {
        SqlTasklet::new(self.clone(), statements)
    }
}

impl Decider for Database {
    fn name(&self) -> String {
        self.driver.name()
    }

    fn connect(&self) -> Result<Box<dyn Session>> {
        Ok(Box::new(SqlSession::open(self)?))
    }
}

impl Preparer for Database {
    fn name(&self) -> String {
        self.driver.name()
    }

    fn join(&self) -> Result<Box<dyn Branch>> {
        Ok(Box::new(SqlBranch::open(self).map_err(|error| error.at(self))?))
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.driver.name())
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
