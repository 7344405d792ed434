//! Tables whose rows are messages: queues and outboxes. Only `chunkwise-queue` uses this.

mod claim;
mod layout;

use chunkwise_core::{ChunkContext, Error, Result, Value};

pub use self::claim::{Claimed, Lookout};
pub use self::layout::{Access, Layout, MessageTable};
use crate::connection::{Connection, Statement};
use crate::session::SqlSession;
use crate::{Database, Dialect};

const ROWS_PER_STATEMENT: usize = 200;
const BYTES_PER_STATEMENT: usize = 512 << 10;

/// A row's columns. They are bytes, since SQLite stores anything in any column.
#[derive(Clone, Debug, Default)]
pub struct StoredMessage {
    /// The `message_id`.
    pub id: Option<Vec<u8>>,
    /// The `body`.
    pub body: Vec<u8>,
    /// The `headers`.
    pub headers: Option<Vec<u8>>,
    /// An outbox's `queue`.
    pub queue: Option<Vec<u8>>,
    /// An outbox's `message_key`.
    pub key: Option<Vec<u8>>,
}

impl StoredMessage {
    /// The bytes of all its columns.
    pub fn size(&self) -> usize {
        let others = [&self.id, &self.headers, &self.queue, &self.key].into_iter().flatten();
        self.body.len() + others.map(Vec::len).sum::<usize>()
    }

    /// Its part of a `VALUES` list, in the order of [`Layout::columns`]. It gets an id if it has none.
    fn row(&self, layout: Layout, dialect: Dialect, values: &mut Vec<Value>) -> String {
        let all = [
            Some(&self.body),
            self.id.as_ref(),
            self.headers.as_ref(),
            self.queue.as_ref(),
            self.key.as_ref(),
        ];
        let stored = |bytes: &Vec<u8>| {
            str::from_utf8(bytes).map_or_else(|_| Value::from(bytes.clone()), Value::from)
        };
        let marks = all.into_iter().zip(layout.columns()).map(|(bytes, column)| match bytes {
            None if *column == "message_id" => layout::new_id(dialect),
            bytes => {
                values.push(bytes.map(stored).unwrap_or_default());
                "?"
            }
        });
        format!("({})", marks.collect::<Vec<_>>().join(", "))
    }
}

/// A [`MessageTable`] that was found fit. It holds nothing of a connection.
#[derive(Clone)]
pub struct OpenTable {
    table: MessageTable,
    /// As it is written in SQL.
    name: String,
    /// A view has none.
    has_primary_key: bool,
}

impl OpenTable {
    /// Adds `messages`, in order, in the chunk's transaction.
    pub fn insert(&self, messages: &[StoredMessage], cx: &mut ChunkContext<'_>) -> Result<()> {
        self.table.within(cx, |connection| self.insert_on(connection, messages))
    }

    fn insert_on(&self, connection: &mut dyn Connection, messages: &[StoredMessage]) -> Result<()> {
        let layout = self.table.layout;
        let columns = layout.columns().join(", ");
        let (mut statements, mut rest) = (Vec::new(), messages);
        while !rest.is_empty() {
            let mut bytes = 0;
            let fitting = rest.iter().take(ROWS_PER_STATEMENT).take_while(|message| {
                bytes += message.size();
                bytes <= BYTES_PER_STATEMENT
            });
            let (some, others) = rest.split_at(fitting.count().max(1));
            let mut values = Vec::new();
            let rows = some.iter().map(|message| message.row(layout, self.dialect(), &mut values));
            let rows = rows.collect::<Vec<_>>().join(", ");
            statements.push(Statement::new(
                format!("INSERT INTO {} ({columns}) VALUES {rows}", self.name),
                values,
            ));
            rest = others;
        }
        connection.execute_all(&statements).map(drop)
    }

    fn database(&self) -> &Database {
        &self.table.database
    }

    fn dialect(&self) -> Dialect {
        self.database().dialect()
    }
}

/// Fills a table on a connection of its own, in a transaction for each call.
pub struct Filler {
    table: OpenTable,
    session: SqlSession,
}

impl Filler {
    /// Connects to `table`.
    pub fn connect(table: &MessageTable) -> Result<Self> {
        let mut session = SqlSession::open(&table.database)?;
        let table = table.open_on(&mut *session.connection).map_err(|error| table.about(error))?;
        Ok(Self { table, session })
    }

    /// Adds `messages`, in order, and commits.
    pub fn insert(&mut self, messages: &[StoredMessage]) -> Result<()> {
        let inserted =
            self.session.atomically(|connection| self.table.insert_on(connection, messages));
        inserted.map_err(|error| self.table.table.about(error))
    }

    /// Replaces its connection.
    pub fn reconnect(&mut self) -> Result<()> {
        SqlSession::open(self.table.database()).map(|session| self.session = session)
    }
}

impl MessageTable {
    /// Runs `work` in the chunk's transaction, or in its branch on this database.
    fn within<T>(
        &self,
        cx: &mut ChunkContext<'_>,
        work: impl FnOnce(&mut dyn Connection) -> Result<T>,
    ) -> Result<T> {
        let done = SqlSession::of(cx, &self.database).and_then(|session| {
            if !session.is_in_transaction() {
                return Err(Error::config(
                    "its rows must commit with the chunk, and the step has no transaction",
                )
                .with_hint("leave `propagation` out"));
            }
            session.holds_work = true;
            let done = work(&mut *session.connection);
            session.placed(done)
        });
        done.map_err(|error| self.about(error))
    }
}
