//! Values that outlive a job instance. They lie beside the checkpoint, and commit with it.

mod mark;
mod sequence;

use std::fmt;

use chunkwise_core::{ChunkContext, Error, Result, Type, Value};
use md5::{Digest, Md5};

pub use self::mark::{Mark, Overlap};
pub use self::sequence::Sequence;
use crate::connection::{Connection, Fields};
use crate::session::{SqlSession, beside, text_and_options};
use crate::{Database, Dialect};

pub(crate) fn state_table(checkpoints: &str) -> String {
    beside(checkpoints, "state")
}

pub(crate) fn state_ddl(checkpoints: &str, dialect: Dialect) -> String {
    let (text, options) = text_and_options(dialect);
    format!(
        "CREATE TABLE IF NOT EXISTS {} (
    state_key VARCHAR(32) NOT NULL PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    type TEXT,
    value {text},
    version BIGINT NOT NULL
){options};
",
        state_table(checkpoints)
    )
}

/// The stored value of a [`Mark`] or a [`Sequence`]. All jobs that use one database share its name.
#[derive(Clone, Debug)]
#[must_use]
pub struct State {
    kind: &'static str,
    name: String,
    /// In a rehearsal, the database to look into, if there is one yet.
    rehearsed_on: Option<Option<Database>>,
}

impl State {
    /// How far a query's rows have been taken.
    pub fn mark(name: impl Into<String>) -> Self {
        Self { kind: "mark", name: name.into(), rehearsed_on: None }
    }

    /// The last number that was given out.
    pub fn sequence(name: impl Into<String>) -> Self {
        Self { kind: "sequence", ..Self::mark(name) }
    }

    /// Who has taken some content, such as a file of that digest.
    #[doc(hidden)]
    pub fn content(name: impl Into<String>) -> Self {
        Self { kind: "content", ..Self::mark(name) }
    }

    /// How far `consumer` has read the Kafka topic `topic`.
    #[doc(hidden)]
    pub fn offsets(consumer: &str, topic: &str) -> Self {
        Self { kind: "offsets", ..Self::mark(format!("{consumer}/{topic}")) }
    }

    /// `mark`, `sequence`, `content` or `offsets`.
    pub fn kind(&self) -> &str {
        self.kind
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// For a dry run: a step then reads it from `database`, and never changes it.
    #[doc(hidden)]
    pub fn rehearsed_on(self, database: Option<Database>) -> Self {
        Self { rehearsed_on: Some(database), ..self }
    }

    /// Its value in `database`, or NULL if it has none. This creates nothing.
    pub fn get(&self, database: &Database) -> Result<Value> {
        if database.driver.is_absent() {
            return Ok(Value::Null);
        }
        let mut session = SqlSession::open(database)?;
        let value = match session.existing_table()? {
            Some(checkpoints) => self.read(&mut *session.connection, &state_table(&checkpoints)),
            None => Ok(Value::Null),
        };
        value.map_err(|error| self.about(error).at(database))
    }

    /// Gives it `value`, as the type that it has had so far. NULL makes it start over. No instance
    /// holds a mark after that.
    pub fn set(&self, database: &Database, value: &Value) -> Result<()> {
        let mut session = SqlSession::open(database)?;
        let table = state_table(&session.table()?);
        let set = session.atomically(|connection| {
            self.holder().write(connection, &table, &Value::Null)?;
            let ty = self
                .lock_in(connection, &table)?
                .ty()
                .or((self.kind == "sequence").then_some(Type::Integer));
            self.write(connection, &table, &ty.map_or(Ok(value.clone()), |ty| value.convert(ty))?)
        });
        set.map_err(|error| self.about(error))
    }

    /// The unfinished instance that has taken rows behind this mark.
    fn holder(&self) -> Self {
        Self { kind: "holder of mark", ..self.clone() }
    }

    /// Gives it `value` in the chunk's transaction, and returns what it had, or NULL.
    #[doc(hidden)]
    pub fn claim(&self, value: &Value, cx: &mut ChunkContext<'_>) -> Result<Value> {
        let earlier = self.lock(cx)?;
        self.store(value, cx).map(|()| earlier)
    }

    /// Its value, which nobody else can change until the chunk's transaction ends.
    #[doc(hidden)]
    pub fn lock(&self, cx: &mut ChunkContext<'_>) -> Result<Value> {
        match &self.rehearsed_on {
            Some(database) => {
                database.as_ref().map_or(Ok(Value::Null), |database| self.get(database))
            }
            None => self.within(cx, |connection, table| self.lock_in(connection, table)),
        }
    }

    fn store(&self, value: &Value, cx: &mut ChunkContext<'_>) -> Result<()> {
        match self.rehearsed_on {
            Some(_) => Ok(()),
            None => self.within(cx, |connection, table| self.write(connection, table, value)),
        }
    }

    fn within<T>(
        &self,
        cx: &mut ChunkContext<'_>,
        work: impl FnOnce(&mut dyn Connection, &str) -> Result<T>,
    ) -> Result<T> {
        let no_sql =
            || Error::config(format!("{self} needs a step whose checkpoint is in a SQL database"));
        let session = SqlSession::within(cx.transaction()?).ok_or_else(no_sql)?;
        session.holds_work = true;
        let table = state_table(&session.table()?);
        work(&mut *session.connection, &table).map_err(|error| self.about(error))
    }

    fn lock_in(&self, connection: &mut dyn Connection, table: &str) -> Result<Value> {
        let conflict = match connection.dialect() {
            Dialect::Mysql => "ON DUPLICATE KEY UPDATE",
            _ => "ON CONFLICT (state_key) DO UPDATE SET",
        };
        let sql = format!(
            "INSERT INTO {table} (state_key, kind, name, version) VALUES (?, ?, ?, 0) {conflict} version = {table}.version + 1"
        );
        connection.execute(&sql, &[self.key(), self.kind.into(), self.name.as_str().into()])?;
        self.read(connection, table)
    }

    fn read(&self, connection: &mut dyn Connection, table: &str) -> Result<Value> {
        let row = connection
            .query(&format!("SELECT type, value FROM {table} WHERE state_key = ?"), &[self.key()])?
            .pop();
        let mut row = Fields::of(row.unwrap_or_default());
        let stored = row.take::<Option<String>>()?.zip(row.take::<Option<String>>()?);
        stored.map_or(Ok(Value::Null), |(ty, text)| Value::parse(&text, ty.parse()?))
    }

    fn write(&self, connection: &mut dyn Connection, table: &str, value: &Value) -> Result<()> {
        let sql = format!("UPDATE {table} SET type = ?, value = ? WHERE state_key = ?");
        let (ty, text) = value.ty().map(|ty| (ty.name(), value.to_string())).unzip();
        connection.execute(&sql, &[ty.into(), text.into(), self.key()]).map(drop)
    }

    fn key(&self) -> Value {
        hex::encode(Md5::digest([self.kind, &self.name].join("\0"))).into()
    }

    /// No record is to blame for what goes wrong here, so none may be skipped for it.
    fn about(&self, error: Error) -> Error {
        if error.is("data") { Error::config(error.cause()) } else { error }.about(self)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} `{}`", self.kind, self.name)
    }
}
