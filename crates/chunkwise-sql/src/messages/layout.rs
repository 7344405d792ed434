//! The columns of a table of messages, its DDL, and whether one is fit for use.

use chunkwise_core::{ChunkContext, Error, Result};

use super::OpenTable;
use crate::connection::Connection;
use crate::session::text_and_options;
use crate::table::TableName;
use crate::writing::{Purpose, Table, check};
use crate::{Database, Dialect};

/// What a table of messages is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Its rows are read by steps.
    Queue,
    /// Its rows are sent on, and each names its queue.
    Outbox,
}

impl Layout {
    /// Those that are written and read, besides `id`.
    pub(super) fn columns(self) -> &'static [&'static str] {
        let all = &["body", "message_id", "headers", "queue", "message_key"];
        if self == Self::Outbox { all } else { &all[..3] }
    }

    /// The statement that creates the table `name`, which is written as in SQL.
    pub fn ddl(self, name: &str, dialect: Dialect) -> String {
        let (text, options) = text_and_options(dialect);
        let random = new_id(dialect);
        let (id, short, time, is_object) = match dialect {
            Dialect::Postgres => (
                "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
                "TEXT",
                "TIMESTAMPTZ NOT NULL DEFAULT now()",
                "json_typeof(headers::json) = 'object'",
            ),
            Dialect::Mysql => (
                "BIGINT AUTO_INCREMENT PRIMARY KEY",
                "VARCHAR(255)",
                "DATETIME(6) NOT NULL DEFAULT (utc_timestamp(6))",
                "json_valid(headers) AND json_type(headers) = 'OBJECT'",
            ),
            Dialect::Sqlite => (
                "INTEGER PRIMARY KEY AUTOINCREMENT",
                "TEXT",
                "TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP",
                "json_type(headers) = 'object'",
            ),
        };
        // What a relay could not send must not get into an outbox. A queue's reader rejects it.
        let columns = match self {
            Self::Queue => format!("message_id {short} DEFAULT ({random}),\n    headers {text}"),
            Self::Outbox => format!(
                "queue {short} NOT NULL CHECK (queue <> ''),
    message_id {short} NOT NULL DEFAULT ({random}),
    message_key {text},
    headers {text} CHECK (headers IS NULL OR {is_object})"
            ),
        };
        format!(
            "CREATE TABLE IF NOT EXISTS {name} (
    id {id},
    {columns},
    body {text} NOT NULL,
    created_at {time}
){options};
"
        )
    }
}

/// The SQL for an id that no other message has, in any database.
pub(super) fn new_id(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Postgres => "gen_random_uuid()",
        Dialect::Mysql => "uuid()",
        Dialect::Sqlite => "lower(hex(randomblob(16)))",
    }
}

/// What a step does with a table of messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Adds rows.
    Insert,
    /// Locks, reads and deletes rows.
    Take,
}

/// Names a table of messages.
#[derive(Clone, Debug)]
pub struct MessageTable {
    /// Where it is.
    pub database: Database,
    /// Its name, which may have a schema before a dot.
    pub name: String,
    /// What it is for.
    pub layout: Layout,
    /// Whether it is created if it is missing.
    pub create: bool,
}

impl MessageTable {
    /// Finds or creates it, in the chunk's transaction, which must be on its database.
    pub fn open(&self, cx: &mut ChunkContext<'_>) -> Result<OpenTable> {
        self.within(cx, |connection| self.open_on(connection))
    }

    /// Connects, changes nothing, and returns all that would keep a step from this `access`.
    pub fn check(&self, access: Access) -> Vec<Error> {
        check::on(&self.database, |connection| {
            let checked = self.try_out(connection, access);
            Ok(checked.err().map(|error| self.about(error)).into_iter().collect())
        })
    }

    /// Up to `limit` of the queues for which an outbox has rows. It connects, and changes nothing.
    pub fn waiting_queues(&self, limit: usize) -> Result<Vec<String>> {
        let mut connection = self.database.driver.connect_to_check()?;
        let Some(table) = connection.writable().describe(&TableName::parse(&self.name)?)? else {
            return Ok(Vec::new());
        };
        let sql = format!("SELECT DISTINCT queue FROM {} ORDER BY 1 LIMIT {limit}", table.name);
        let rows = connection.query(&sql, &[]).map_err(|error| self.about(error))?;
        Ok(rows.iter().flatten().map(ToString::to_string).collect())
    }

    fn try_out(&self, connection: &mut dyn Connection, access: Access) -> Result<()> {
        let name = TableName::parse(&self.name)?;
        let Some(table) = connection.writable().describe(&name)? else {
            return if self.create {
                connection.writable().require_create(&name)
            } else {
                Err(missing())
            };
        };
        let unfilled = check::omitted(&table, self.layout.columns().iter().copied()).pop();
        let open = self.accept(table)?;
        let (name, columns) = (&open.name, self.layout.columns().join(", "));
        let statements = match access {
            Access::Insert => {
                unfilled.map_or(Ok(()), Err)?;
                let values = vec!["NULL"; self.layout.columns().len()].join(", ");
                vec![format!("INSERT INTO {name} ({columns}) VALUES ({values})")]
            }
            Access::Take => vec![
                format!("SELECT id, {columns} FROM {name}{}", open.skip_locked()),
                format!("DELETE FROM {name} WHERE id = 0"),
            ],
        };
        let connection = connection.writable();
        statements
            .iter()
            .try_for_each(|sql| connection.prepare_for_rows(sql, &[], Purpose::Check).map(drop))
    }

    pub(super) fn open_on(&self, connection: &mut dyn Connection) -> Result<OpenTable> {
        let (name, dialect) = (TableName::parse(&self.name)?, connection.dialect());
        let mut table = connection.writable().describe(&name)?;
        if table.is_none() && self.create {
            let ddl = self.layout.ddl(&name.quoted_in(dialect), dialect);
            // There `create` would begin a transaction, and one may be open.
            let created = if dialect == Dialect::Sqlite {
                connection.script(&ddl)
            } else {
                connection.create(&ddl)
            };
            created.map_err(|error| error.about("cannot create it"))?;
            table = connection.writable().describe(&name)?;
        }
        self.accept(table.ok_or_else(missing)?)
    }

    fn accept(&self, mut table: Table) -> Result<OpenTable> {
        table.fragility.take().map_or(Ok(()), Err)?;
        let needed = || std::iter::once("id").chain(self.layout.columns().iter().copied());
        if let Some(lacking) = needed().find(|name| table.column(name).is_none()) {
            let needed = needed().collect::<Vec<_>>().join(", ");
            return Err(Error::config(format!("it has no column `{lacking}`"))
                .with_hint(format!("it needs the columns {needed}")));
        }
        let has_primary_key =
            matches!(&table.primary_key[..], [only] if only.eq_ignore_ascii_case("id"));
        Ok(OpenTable { table: self.clone(), name: table.name, has_primary_key })
    }

    pub(super) fn about(&self, error: Error) -> Error {
        let noun = if self.layout == Layout::Outbox { "outbox" } else { "queue table" };
        error.about(format_args!("{noun} {}", self.name))
    }
}

fn missing() -> Error {
    Error::config("there is no such table")
        .with_hint("create it, or set `create = true` on the writer that fills it")
}
