//! SQL that runs once, and not for each row: as a step, or for a listener or a decider.

use std::sync::Arc;

use chunkwise_core::protocol::Decider;
use chunkwise_core::{ChunkContext, Error, Repeat, Result, Scope, Tasklet, Value};

use crate::connection::Connection;
use crate::session::SqlSession;
use crate::statement::{commits_implicitly, refuse_transaction_control};
use crate::{Database, Sql};

/// Runs statements in one transaction with its checkpoint, and so exactly once.
/// MySQL commits around DDL, so with that they run at least once. See [`Database::tasklet`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SqlTasklet {
    database: Database,
    statements: Vec<Sql>,
    keys: Vec<String>,
}

type Rows = Vec<Vec<Value>>;

impl SqlTasklet {
    pub(crate) fn new(database: Database, statements: Vec<Sql>) -> Self {
        Self { database, statements, keys: Vec::new() }
    }

    /// Puts the values of the last statement's only row into the step context, under these keys.
    pub fn save(self, keys: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { keys: keys.into_iter().map(Into::into).collect(), ..self }
    }

    /// Connects, changes nothing, and returns all that would keep the statements from running. One
    /// that may depend on an earlier one's DDL is passed over, as is the DDL itself.
    pub fn check(&self, scope: &Scope) -> Vec<Error> {
        let statements =
            self.statements.iter().flat_map(|sql| sql.statements(self.database.dialect()));
        crate::writing::check::script(&self.database, statements.collect(), scope)
    }

    /// Runs the statements in the transaction of `cx`. Each of `values` is bound as `:NAME`.
    #[doc(hidden)]
    pub fn run_in(&self, cx: &mut ChunkContext<'_>, values: &[(&str, Value)]) -> Result<()> {
        let scope = Scope::clone(cx);
        let session = SqlSession::of(cx, &self.database)?;
        if session.holds_work && !self.is_transactional() {
            return Err(Error::config(
                "MySQL would commit the chunk before this DDL, and without its checkpoint",
            )
            .with_hint("run it before or after the step"));
        }
        let connection = &mut *session.connection;
        let rows = self.run(connection, &scope, values, !self.keys.is_empty())?;
        if !self.keys.is_empty() {
            for (key, value) in self.keys.iter().zip(only_row(rows, self.keys.len())?) {
                cx.step_context_mut().put(key, value);
            }
        }
        Ok(())
    }

    /// As [`run_in`](Self::run_in), on a connection and in a transaction of their own.
    #[doc(hidden)]
    pub fn run_apart(&self, scope: &Scope, values: &[(&str, Value)]) -> Result<()> {
        SqlSession::open(&self.database)?
            .atomically(|connection| self.run(connection, scope, values, false).map(drop))
    }

    /// The only value of the last statement's only row, on a connection of its own.
    #[doc(hidden)]
    pub fn ask(&self, scope: &Scope, values: &[(&str, Value)]) -> Result<Value> {
        let rows = self.run(&mut *self.database.driver.connect()?, scope, values, true)?;
        Ok(only_row(rows, 1)?.remove(0))
    }

    /// Returns the last statement's rows if they are `wanted`.
    fn run(
        &self,
        connection: &mut dyn Connection,
        scope: &Scope,
        values: &[(&str, Value)],
        wanted: bool,
    ) -> Result<Rows> {
        let dialect = self.database.dialect();
        let statements: Vec<_> =
            self.statements.iter().flat_map(|sql| sql.statements(dialect)).collect();
        let mut rows = Rows::new();
        for (statement, number) in statements.iter().zip(1..) {
            let bound = statement.names.iter().map(|name| variable(scope, values, name));
            let bound = bound.collect::<Result<Vec<_>>>()?;
            let done = refuse_transaction_control(&statement.sql, dialect).and_then(|()| {
                match wanted && number == statements.len() {
                    _ if commits_implicitly(&statement.sql, dialect) => {
                        connection.between_transactions(&statement.sql, &bound)
                    }
                    true => connection.query(&statement.sql, &bound),
                    false => connection.execute(&statement.sql, &bound).map(|_| Rows::new()),
                }
            });
            rows =
                done.map_err(|e| e.about(format_args!("statement {number}")).at(&self.database))?;
            let used = || statement.names.iter().filter_map(|name| name.strip_prefix("params."));
            rows.iter()
                .flatten()
                .try_for_each(|value| scope.parameters().refuse_to_store(value, used()))?;
        }
        Ok(rows)
    }
}

impl Tasklet for SqlTasklet {
    fn call(&mut self, cx: &mut ChunkContext<'_>) -> Result<Repeat> {
        self.run_in(cx, &[]).map(|()| Repeat::Finished)
    }

    fn is_transactional(&self) -> bool {
        self.statements.iter().all(|sql| sql.is_transactional(self.database.dialect()))
    }

    fn decider(&self) -> Option<Arc<dyn Decider>> {
        Some(Arc::new(self.database.clone()))
    }
}

fn only_row(rows: Rows, columns: usize) -> Result<Vec<Value>> {
    let found = match <[_; 1]>::try_from(rows) {
        Ok([row]) if row.len() == columns => return Ok(row),
        Ok([row]) => format!("{} columns", row.len()),
        Err(rows) => format!("{} rows", rows.len()),
    };
    Err(Error::config(format!("the SQL must give one row of {columns} columns, and gave {found}")))
}

fn variable(scope: &Scope, values: &[(&str, Value)], name: &str) -> Result<Value> {
    let value = match name.split_once('.') {
        Some((namespace, key)) => scope.variable(namespace, key),
        None => values.iter().find(|(known, _)| *known == name).map(|(_, value)| value),
    };
    value
        .cloned()
        .ok_or_else(|| Error::config(format!("the SQL needs `:{name}`, which has no value")))
}
