//! What stands behind a view of one of the repository's tables.

use chunkwise_core::Result;

use super::tables::Tables;
use crate::Dialect;
use crate::connection::{Connection, Fields, single};

const POSTGRES_BEHIND: &str = "WITH RECURSIVE reached(id) AS (
        SELECT oid FROM pg_class WHERE oid = to_regclass(?) AND relkind = 'v'
      UNION
        SELECT refobjid FROM reached JOIN pg_rewrite r ON ev_class = id JOIN pg_depend ON objid = r.oid
        WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass)
    SELECT nspname, relname FROM reached JOIN pg_class c ON c.oid = id
        JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p') ORDER BY 1, 2 LIMIT 1";

/// A table's schema and name, without quotes.
pub(crate) struct Behind {
    pub schema: String,
    pub name: String,
}

/// The table that `view`, written as in SQL, shows. `None` if that is no view.
pub(crate) fn behind(connection: &mut dyn Connection, view: &str) -> Result<Option<Behind>> {
    match connection.dialect() {
        Dialect::Postgres => {
            let row = connection.query(POSTGRES_BEHIND, &[view.into()])?.pop().map(Fields::of);
            row.map(|mut row| Ok(Behind { schema: row.take()?, name: row.take()? })).transpose()
        }
        #[cfg(feature = "mysql")]
        Dialect::Mysql => behind_on_mysql(connection, view),
        _ => Ok(None),
    }
}

/// The server keeps a view's definition with each name in full.
#[cfg(feature = "mysql")]
fn behind_on_mysql(connection: &mut dyn Connection, view: &str) -> Result<Option<Behind>> {
    let names = |sql: &str| {
        let names = crate::statement::dotted_names(sql, Dialect::Mysql).into_iter();
        names.filter_map(|name| <[String; 2]>::try_from(name).ok())
    };
    let Some(view) = connection.locate(view)?.and_then(|view| names(&view).next()) else {
        return Ok(None);
    };
    let sql = "SELECT VIEW_DEFINITION FROM information_schema.VIEWS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?";
    let definition: Option<String> = single(connection.query(sql, &view.map(Into::into))?)?;
    for [schema, name] in names(&definition.unwrap_or_default()) {
        let below = [&schema, &name].map(|part| Dialect::Mysql.quoted(part)).join(".");
        if connection.locate(&below)?.is_some() {
            return Ok(behind_on_mysql(connection, &below)?.or(Some(Behind { schema, name })));
        }
    }
    Ok(None)
}

impl Tables {
    /// Takes Spring Batch's tables to be beside the view `instances`. A sequence that is not there
    /// too is looked for beside its real table, since PostgreSQL has no view of a sequence.
    pub fn reach_through_views(
        &mut self,
        connection: &mut dyn Connection,
        instances: &str,
    ) -> Result<()> {
        connection.locate(instances)?.inspect(|located| self.pin_batch_schema(located));
        for table in ["JOB_INSTANCE", "JOB_EXECUTION", "STEP_EXECUTION"] {
            if self.dialect == Dialect::Mysql && connection.locate(&self.sequence(table))?.is_some()
            {
                continue;
            }
            if let Some(real) = behind(connection, &self.batch(table))? {
                self.far_sequences
                    .extend(sequence_of(connection, &real)?.map(|name| (table, name)));
            }
        }
        Ok(())
    }
}

/// As [`sequence_of`], for the name that Spring Batch 5 gives the sequence of its `instances`.
pub(super) fn job_sequence_of(
    connection: &mut dyn Connection,
    mut instances: Behind,
) -> Result<Option<String>> {
    let stem = instances.name.rfind('_').unwrap_or(0);
    instances.name.truncate(stem);
    sequence_of(connection, &instances)
}

/// What names the sequence that stands beside `table`, if there is one.
fn sequence_of(connection: &mut dyn Connection, table: &Behind) -> Result<Option<String>> {
    let Behind { schema, name } = table;
    if connection.dialect() == Dialect::Mysql {
        let parts = [schema, &format!("{name}_SEQ")].map(|part| Dialect::Mysql.quoted(part));
        return connection.locate(&parts.join("."));
    }
    // By its number, since a name would take a right on the schema, which views are there to spare.
    let sql = "SELECT c.oid::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE nspname = ? AND relname = ? AND relkind = 'S'";
    single(connection.query(sql, &[schema.as_str().into(), format!("{name}_seq").into()])?)
}
