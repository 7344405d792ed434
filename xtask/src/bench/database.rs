//! A new database with an empty table `orders`, for one run.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use test_servers::{MariaDb, Postgres};

use crate::orders::Totals;
use crate::{install, process};

/// The tests' shared one does not sync.
static POSTGRES: LazyLock<Postgres> = LazyLock::new(Postgres::start);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Engine {
    MariaDb,
    Postgres,
    Sqlite,
}

impl Engine {
    pub fn install(self) -> Result<()> {
        match self {
            Self::MariaDb => install::mariadb(),
            Self::Postgres => install::postgres(),
            Self::Sqlite => install::sqlite(),
        }
    }

    pub fn bulk_loader_name(self) -> &'static str {
        match self {
            Self::MariaDb => "LOAD DATA",
            Self::Postgres => "psql \\copy",
            Self::Sqlite => "sqlite3 .import",
        }
    }

    pub fn version(self) -> Result<String> {
        match self {
            Self::MariaDb => {
                let server = MariaDb::server_program().context("MariaDB is missing")?;
                let printed = process::output(Command::new(server).arg("--version"))?;
                Ok(printed.split_whitespace().nth(2).context("expected a version")?.to_owned())
            }
            Self::Postgres => process::output(postgres_program("postgres")?.arg("--version")),
            Self::Sqlite => {
                let query = "SELECT 'sqlite3 ' || sqlite_version()";
                process::output(sqlite3(Path::new(":memory:")).arg(query))
            }
        }
    }
}

pub enum Database {
    MariaDb { url: String },
    Postgres { url: String },
    Sqlite { file: PathBuf },
}

impl Database {
    /// Each kind makes its commits durable: a server by its defaults, SQLite by a synced WAL.
    pub fn create(engine: Engine, folder: &Path) -> Result<Self> {
        let (database, table, settle) = match engine {
            Engine::MariaDb => (
                Self::MariaDb { url: MariaDb::shared().database() },
                include_str!("../../bench/orders.mariadb.sql"),
                "FLUSH TABLES",
            ),
            Engine::Postgres => (
                Self::Postgres { url: POSTGRES.database() },
                include_str!("../../bench/orders.postgres.sql"),
                // No run pays for flushing what the one before it wrote.
                "CHECKPOINT",
            ),
            Engine::Sqlite => (
                Self::Sqlite { file: folder.join("shop.db") },
                include_str!("../../bench/orders.sqlite.sql"),
                "PRAGMA journal_mode = WAL",
            ),
        };
        database.query(table)?;
        database.query(settle)?;
        Ok(database)
    }

    /// As a job file names it.
    pub fn url(&self) -> String {
        match self {
            Self::MariaDb { url } | Self::Postgres { url } => url.clone(),
            Self::Sqlite { file } => format!("sqlite:{}", file.display()),
        }
    }

    /// The command that loads `csv`, a name in its working directory that needs no quoting.
    pub fn bulk_loader(&self, csv: &str) -> Result<Command> {
        match self {
            Self::Postgres { .. } => {
                self.client(&[&format!("\\copy orders FROM '{csv}' WITH (FORMAT csv, HEADER)")])
            }
            Self::MariaDb { .. } => self.client(&[&format!(
                "LOAD DATA LOCAL INFILE '{csv}' INTO TABLE orders CHARACTER SET utf8mb4
                 FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' ESCAPED BY '' IGNORE 1 LINES"
            )]),
            Self::Sqlite { .. } => self.client(&[
                "PRAGMA synchronous = FULL",
                &format!(".import --csv --skip 1 {csv} orders"),
            ]),
        }
    }

    /// Fills PostgreSQL's table with every other row of the file `csv`, each with a wrong total.
    pub fn hold_stale_half(&self, folder: &Path, csv: &str) -> Result<()> {
        let insert = "INSERT INTO orders SELECT * FROM staging WHERE id % 2 = 0";
        let mut fill = self.staged(
            csv,
            &["UPDATE staging SET total = 0", insert, "VACUUM ANALYZE orders", "CHECKPOINT"],
        )?;
        process::output(fill.current_dir(folder)).map(drop)
    }

    /// As [`bulk_loader`](Self::bulk_loader), for an upsert into PostgreSQL.
    pub fn bulk_upserter(&self, csv: &str) -> Result<Command> {
        let columns =
            ["customer_id", "name", "email", "price", "quantity", "ordered_on", "status", "total"];
        let assignments = columns.map(|name| format!("{name} = excluded.{name}")).join(", ");
        self.staged(csv, &[&format!("INSERT INTO orders SELECT * FROM staging ON CONFLICT (id) DO UPDATE SET {assignments}")])
    }

    fn staged(&self, csv: &str, then: &[&str]) -> Result<Command> {
        let copy = format!("\\copy staging FROM '{csv}' WITH (FORMAT csv, HEADER)");
        self.client(&[&["CREATE TEMPORARY TABLE staging (LIKE orders)", &copy], then].concat())
    }

    pub fn totals(&self) -> Result<Totals> {
        let cents = match self {
            Self::MariaDb { .. } => "CAST(total * 100 AS SIGNED)",
            Self::Postgres { .. } => "(total * 100)::bigint",
            // Its sum of text would be a float. An amount without two decimals spoils this one.
            Self::Sqlite { .. } => "CAST(replace(total, '.', '') AS INTEGER)",
        };
        let found =
            self.query(&format!("SELECT count(*), coalesce(sum({cents}), 0) FROM orders"))?;
        let (rows, cents) = found.split_once(['|', '\t']).context("expected a count and a sum")?;
        Ok(Totals { rows: rows.parse()?, cents: cents.parse()? })
    }

    /// Frees the table's space, and leaves nothing for autovacuum to work on during a later run.
    pub fn discard(self) -> Result<()> {
        match self {
            Self::MariaDb { .. } | Self::Postgres { .. } => {
                self.query("DROP TABLE orders").map(drop)
            }
            // The file goes with its folder.
            Self::Sqlite { .. } => Ok(()),
        }
    }

    pub fn query(&self, sql: &str) -> Result<String> {
        process::output(&mut self.client(&[sql])?)
    }

    /// The database's own client, running `statements` until one fails.
    pub fn client(&self, statements: &[&str]) -> Result<Command> {
        match self {
            Self::MariaDb { url } => {
                let mut client = MariaDb::client(url);
                client.args(["-e", &statements.join("; ")]);
                Ok(client)
            }
            Self::Postgres { url } => {
                let mut psql = postgres_program("psql")?;
                psql.env("PGCLIENTENCODING", "UTF8");
                psql.args(["-X", "-q", "-A", "-t", "-v", "ON_ERROR_STOP=1", "-d", url]);
                psql.args(statements.iter().flat_map(|statement| ["-c", statement]));
                Ok(psql)
            }
            Self::Sqlite { file } => {
                let mut sqlite3 = sqlite3(file);
                sqlite3.args(statements);
                Ok(sqlite3)
            }
        }
    }
}

fn postgres_program(name: &str) -> Result<Command> {
    Ok(Command::new(Postgres::programs().context("PostgreSQL is missing")?.join(name)))
}

/// Without the user's own settings, which could change its output or its durability.
fn sqlite3(file: &Path) -> Command {
    let mut sqlite3 = Command::new("sqlite3");
    sqlite3.args(["-batch", "-bail", "-init", "/dev/null"]).arg(file);
    sqlite3
}
