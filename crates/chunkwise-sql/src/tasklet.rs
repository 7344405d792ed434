//! A step that runs SQL.

use std::sync::Arc;

use chunkwise_core::protocol::{Decider, Transaction};
use chunkwise_core::{ChunkContext, Error, Repeat, Result, Scope, Tasklet, Value};

use crate::session::SqlSession;
use crate::{Database, Sql};

/// Runs statements in one transaction with its checkpoint, and so exactly once.
/// See [`Database::tasklet`].
#[derive(Clone, Debug)]
pub struct SqlTasklet {
    database: Database,
    statements: Vec<Sql>,
}

impl SqlTasklet {
    pub(crate) fn new(database: Database, statements: Vec<Sql>) -> Self {
        Self { database, statements }
    }
}

impl Tasklet for SqlTasklet {
    fn call(&mut self, cx: &mut ChunkContext<'_>) -> Result<Repeat> {
        let statements =
            self.statements.iter().flat_map(|sql| sql.statements(self.database.dialect()));
        for (index, statement) in statements.enumerate() {
            let values = statement.names.iter().map(|name| variable(cx, name));
            let values = values.collect::<Result<Vec<_>>>()?;
            SqlSession::of(cx, &self.database)?.execute(&statement.sql, &values).map_err(
                |error| error.about(format_args!("statement {}", index + 1)).at(&self.database),
            )?;
        }
        Ok(Repeat::Finished)
    }

    fn decider(&self) -> Option<Arc<dyn Decider>> {
        Some(Arc::new(self.database.clone()))
    }
}

fn variable(scope: &Scope, name: &str) -> Result<Value> {
    let value = name.split_once('.').and_then(|(namespace, key)| scope.variable(namespace, key));
    value
        .cloned()
        .ok_or_else(|| Error::config(format!("the SQL needs `:{name}`, which has no value")))
}
