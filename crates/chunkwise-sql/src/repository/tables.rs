//! The names and the DDL of the repository's tables.
//!
//! Our own, each behind `CHUNKWISE_`:
//!
//! - `REPOSITORY`: the schema version, the random id that checkpoints carry, and whether the other
//!   tables are Spring Batch's.
//! - `IDENTITY`: each job's sets of identifying parameter names.
//! - `JOB_DETAILS`, `STEP_DETAILS`: JSON with the job file's path, failures, totals and the copy of
//!   the checkpoint.
//! - `SERIES`: the newest instance that `--next` has made for each set of other parameters.
//! - `CHECKPOINT`, `STATE`, `DEDUP`: what they hold in a target, for steps that write no database.
//! - `REJECT`: those steps' rejects, and a copy of every other step's.
//! - `NOTE`: the launches that a server has accepted and not finished, and the last time of each
//!   schedule.
//! - `LEASE`: on a server, who runs what.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use chunkwise_core::{Error, Result};
use jiff::tz::TimeZone;

use super::spring::Spring;
use crate::Dialect;
use crate::connection::Statement;
use crate::session::{MYSQL_OPTIONS, checkpoint_ddl};

pub(super) const SCHEMA_VERSION: u64 = 1;
const DEFAULT_PREFIX: &str = "BATCH_";
/// With the longest name behind it, a prefix stays within PostgreSQL's 63 bytes.
const MAX_PREFIX: usize = 32;

/// Where in its database a repository lies, and how long its leases last.
#[derive(Clone, Debug)]
#[must_use]
pub struct RepositorySettings {
    prefix: String,
    schema: Option<String>,
    pub(super) lease: Duration,
    pub(super) zone: Option<TimeZone>,
}

impl Default for RepositorySettings {
    fn default() -> Self {
        Self {
            prefix: DEFAULT_PREFIX.to_owned(),
            schema: None,
            lease: Duration::from_secs(15),
            zone: None,
        }
    }
}

impl RepositorySettings {
    /// What the names of Spring Batch's tables begin with, instead of `BATCH_`. Any other prefix also
    /// stands before the `CHUNKWISE_` of our own tables, so that repositories can share a schema.
    /// As in Spring Batch, it may begin with a schema's name and a dot.
    pub fn table_prefix(self, prefix: impl Into<String>) -> Self {
        Self { prefix: prefix.into(), ..self }
    }

    /// The PostgreSQL schema or MySQL database that holds the tables, instead of the connection's own.
    pub fn schema(self, schema: impl Into<String>) -> Self {
        Self { schema: Some(schema.into()), ..self }
    }

    /// How long a silent process keeps its run on a server, instead of 15 seconds.
    pub fn lease(self, lease: Duration) -> Self {
        Self { lease, ..self }
    }

    /// The zone of the Spring Batch that has created the tables, instead of this process's. It stores
    /// its local times. A repository that chunkwise has created is always in UTC.
    pub fn spring_zone(self, zone: TimeZone) -> Self {
        Self { zone: Some(zone), ..self }
    }

    /// The script that adds our own tables to those that Spring Batch has created.
    pub fn ddl_beside_spring(&self, dialect: Dialect) -> Result<String> {
        Ok(Tables::new(self, dialect)?.ddl(Kind::Spring))
    }

    /// The script that creates the repository. Running it twice does no harm.
    pub fn ddl(&self, dialect: Dialect) -> Result<String> {
        let tables = Tables::new(self, dialect)?.ddl(Kind::Own);
        Ok(self.schema_statements(dialect).map(|(_, create)| create).unwrap_or_default() + &tables)
    }

    /// The script that creates what a step needs in a database that it writes.
    pub fn target_ddl(dialect: Dialect) -> String {
        checkpoint_ddl("chunkwise_checkpoint", dialect)
    }

    fn schema_and_prefix(&self, dialect: Dialect) -> (Option<String>, &str) {
        let Some((schema, prefix)) = self.prefix.split_once('.').filter(|(it, _)| is_plain(it))
        else {
            return (self.schema.clone(), &self.prefix);
        };
        // Spring Batch writes it without quotes.
        let schema = if dialect == Dialect::Postgres {
            schema.to_ascii_lowercase()
        } else {
            schema.to_owned()
        };
        (self.schema.clone().or(Some(schema)), prefix)
    }

    /// A query that finds the schema, and the statement that creates it.
    pub(super) fn schema_statements(&self, dialect: Dialect) -> Option<(Statement, String)> {
        let schema = &*self.schema_and_prefix(dialect).0?;
        let exists = match dialect {
            Dialect::Mysql => "SELECT 1 FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ?",
            _ => "SELECT 1 FROM pg_namespace WHERE nspname = ?",
        };
        let create = format!("CREATE SCHEMA IF NOT EXISTS {};\n\n", dialect.quoted(schema));
        Some((Statement::new(exists.to_owned(), [schema.into()]), create))
    }
}

/// Who has created Spring Batch's tables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Own,
    Spring,
}

#[derive(Clone)]
pub(super) struct Tables {
    pub spring: Option<Spring>,
    /// The repository's id. Spring Batch's tables can be read before ours are added, and have none then.
    pub id: Arc<OnceLock<String>>,
    pub dialect: Dialect,
    /// That of Spring Batch's tables: empty, or a quoted name and a dot.
    schema: String,
    /// That of our own, which is another where only Spring Batch's have views.
    own_schema: String,
    /// The sequences that have other names or stand behind views, each with its table's short name.
    pub far_sequences: Vec<(&'static str, String)>,
    prefix: String,
    /// Empty for the default prefix, whose names are exactly Spring Batch's.
    distinction: String,
}

impl Tables {
    pub fn new(settings: &RepositorySettings, dialect: Dialect) -> Result<Self> {
        let (schema, prefix) = settings.schema_and_prefix(dialect);
        let prefix = prefix.to_owned();
        if !is_plain(&prefix) || prefix.len() > MAX_PREFIX {
            return Err(Error::config(format!(
                "a table prefix is a letter and then letters, digits or `_`, {MAX_PREFIX} at most: `{prefix}`"
            )));
        }
        if schema.is_some() && dialect == Dialect::Sqlite {
            return Err(
                Error::config("SQLite has no schemas").with_hint("use a table prefix instead")
            );
        }
        let schema = schema.map(|name| dialect.quoted(&name) + ".").unwrap_or_default();
        let is_default = prefix.eq_ignore_ascii_case(DEFAULT_PREFIX);
        let (distinction, prefix) = match is_default {
            true => (String::new(), DEFAULT_PREFIX.to_owned()),
            false => (prefix.clone(), prefix),
        };
        let (own_schema, far_sequences) = (schema.clone(), Vec::new());
        Ok(Self {
            spring: None,
            id: Arc::default(),
            dialect,
            schema,
            own_schema,
            far_sequences,
            prefix,
            distinction,
        })
    }

    /// Takes the schema from the full name of one table, so that the names mean the same on a
    /// step's connection, whose search path may differ.
    pub fn pin_batch_schema(&mut self, located: &str) {
        self.schema = schema_of(located);
    }

    pub fn pin_own_schema(&mut self, located: &str) {
        self.own_schema = schema_of(located);
    }

    /// The same tables, as a connection finds them by itself.
    pub fn unqualified(&self) -> Self {
        Self { schema: String::new(), own_schema: String::new(), ..self.clone() }
    }

    /// What gives the ids of one of Spring Batch's tables.
    pub fn sequence(&self, table: &str) -> String {
        let far = self.far_sequences.iter().find(|(of, _)| *of == table);
        far.map_or_else(|| self.batch(&format!("{table}_SEQ")), |(_, name)| name.clone())
    }

    /// One of Spring Batch's tables or sequences.
    pub fn batch(&self, name: &str) -> String {
        format!("{}{}{name}", self.schema, self.prefix)
    }

    /// One of our own tables.
    pub fn own(&self, name: &str) -> String {
        let mut name = format!("CHUNKWISE_{name}");
        // Case counts there, and a target in the same database shares some of these.
        if self.dialect == Dialect::Mysql {
            name.make_ascii_lowercase();
        }
        format!("{}{}{name}", self.own_schema, self.distinction)
    }

    /// The tables whose rows change together.
    pub fn transactional(&self) -> impl Iterator<Item = String> {
        let spring = [
            "JOB_INSTANCE",
            "JOB_EXECUTION",
            "JOB_EXECUTION_PARAMS",
            "JOB_EXECUTION_CONTEXT",
            "STEP_EXECUTION",
            "STEP_EXECUTION_CONTEXT",
        ];
        let own = ["JOB_DETAILS", "STEP_DETAILS", "SERIES", "REJECT"];
        spring.map(|name| self.batch(name)).into_iter().chain(own.map(|name| self.own(name)))
    }

    fn mysql_ddl(&self, kind: Kind) -> String {
        let sequences = SEQUENCES.map(|name| MYSQL_SEQUENCE.replace("{name}", name)).concat();
        let batch = if kind == Kind::Own { include_str!("tables.mysql.sql") } else { "" };
        let template = [batch.trim_end(), include_str!("own_tables.mysql.sql")]
            .concat()
            .replace("{sequences}", &sequences)
            .replace("{checkpoint}", &checkpoint_ddl("{own}checkpoint", self.dialect))
            .replace("{options}", MYSQL_OPTIONS);
        self.with_names(&template, kind)
    }

    fn with_names(&self, template: &str, kind: Kind) -> String {
        let (column, value) = match kind {
            Kind::Own => ("", ""),
            Kind::Spring => {
                (",\n    SHARED_WITH VARCHAR(20) NOT NULL", ", 'Spring Batch' AS SHARED_WITH")
            }
        };
        template
            .replace("{kind_column}", column)
            .replace("{kind}", value)
            .replace("{version}", &SCHEMA_VERSION.to_string())
            .replace("{distinction}", &self.distinction)
            .replace("{own}", &self.own(""))
            .replace("{batch}", &self.batch(""))
    }

    pub fn ddl(&self, kind: Kind) -> String {
        let ([int, serial, code, text, random], sequence, rest) = match self.dialect {
            Dialect::Mysql => return self.mysql_ddl(kind),
            Dialect::Postgres => (
                [
                    "BIGINT",
                    "",
                    "VARCHAR(2500)",
                    "TEXT",
                    "md5(random()::text || clock_timestamp()::text)",
                ],
                "CREATE SEQUENCE IF NOT EXISTS {batch}{name} MAXVALUE 9223372036854775807 NO CYCLE;\n",
                LEASE_DDL,
            ),
            Dialect::Sqlite => (
                ["INTEGER", " AUTOINCREMENT", "VARCHAR(100)", "CLOB", "lower(hex(randomblob(16)))"],
                "CREATE TABLE IF NOT EXISTS {batch}{name} (ID INTEGER PRIMARY KEY AUTOINCREMENT);\n",
                "",
            ),
        };
        let sequences = SEQUENCES.map(|name| sequence.replace("{name}", name)).concat();
        let batch = [include_str!("tables.sql"), &sequences].join("\n");
        let batch = if kind == Kind::Own { &batch } else { "" };
        let script = [
            batch,
            include_str!("own_tables.sql"),
            rest,
            &checkpoint_ddl("{own}checkpoint", self.dialect),
        ]
        .join("\n")
        .replace("{int}", int)
        .replace("{serial}", serial)
        .replace("{code}", code)
        .replace("{text}", text)
        .replace("{random}", random);
        self.with_names(script.trim_start(), kind)
    }
}

fn is_plain(name: &str) -> bool {
    name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_')
        && name.starts_with(|c: char| !c.is_ascii_digit())
}

fn schema_of(located: &str) -> String {
    located.rfind('.').map(|dot| located[..=dot].to_owned()).unwrap_or_default()
}

const SEQUENCES: [&str; 3] = ["JOB_INSTANCE_SEQ", "JOB_EXECUTION_SEQ", "STEP_EXECUTION_SEQ"];

const MYSQL_SEQUENCE: &str = "CREATE TABLE IF NOT EXISTS {batch}{name} (
    ID BIGINT NOT NULL,
    UNIQUE_KEY CHAR(1) NOT NULL,
    CONSTRAINT UNIQUE_KEY_UN UNIQUE (UNIQUE_KEY)
){options};

INSERT INTO {batch}{name} VALUES (0, '0') ON DUPLICATE KEY UPDATE ID = ID;

";

const LEASE_DDL: &str = "CREATE TABLE IF NOT EXISTS {own}LEASE (
    LEASE_KEY VARCHAR(32) NOT NULL PRIMARY KEY,
    TOKEN BIGINT NOT NULL,
    HOLDER TEXT NOT NULL,
    BACKEND TEXT NOT NULL,
    EXPIRES TIMESTAMPTZ NOT NULL
);
";
