//! Refuses a table whose rows can be lost while the checkpoint that counts them survives.

use chunkwise_core::{Error, Result};

use super::connection::PgConnection;
use crate::connection::{Connection, Fields};

/// Rows go on to a table's partitions, and to the tables of a view that has no trigger
/// INSTEAD OF (64) INSERT (4).
const FRAGILE: &str = "WITH RECURSIVE reached(id) AS (
        SELECT to_regclass(?)::oid
      UNION
        SELECT below.id FROM reached JOIN pg_class c ON c.oid = reached.id, LATERAL (
            SELECT inhrelid FROM pg_inherits WHERE inhparent = c.oid AND c.relkind = 'p'
          UNION ALL
            SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON objid = r.oid
            WHERE ev_class = c.oid AND c.relkind = 'v'
              AND classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass
              AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgtype & 68 = 68)
        ) below(id))
    SELECT oid::regclass::text, relkind = 'f', relpersistence = 't'
    FROM reached JOIN pg_class ON oid = id
    WHERE relkind = 'f' OR (relkind = 'r' AND relpersistence <> 'p') ORDER BY 1 LIMIT 1";

pub(super) fn require_durable(connection: &mut PgConnection, table: &str) -> Result<()> {
    let Some(row) = connection.query(FRAGILE, &[table.into()])?.pop() else { return Ok(()) };
    let mut row = Fields::of(row);
    let (name, is_foreign, is_temporary): (String, bool, bool) =
        (row.take()?, row.take()?, row.take()?);
    Err(if is_foreign {
        Error::config(format!("{name} is a foreign table, and does not commit with the checkpoint"))
            .with_hint("connect to the database that holds it, and write it there")
    } else if is_temporary {
        crate::table::temporary()
    } else {
        Error::config(format!(
            "{name} is UNLOGGED: a crash of the server would empty it, and keep the checkpoint"
        ))
        .with_hint(format!("run `ALTER TABLE {name} SET LOGGED`, or write another table"))
    })
}
