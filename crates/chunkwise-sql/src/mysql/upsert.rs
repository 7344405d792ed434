//! Upserts many rows in one statement.

use chunkwise_core::Result;
use chunkwise_row::Row;

use super::catalog;
use super::column::Column;
use super::connection::MyConnection;
use super::loader::Inserts;
use crate::connection::{Connection, native};
use crate::writing::Bulk;
use crate::writing::keyed::Keyed;

struct Upsert {
    inserts: Inserts,
    key: Vec<usize>,
}

pub(super) fn plan(
    connection: &mut MyConnection,
    keyed: &Keyed<'_>,
) -> Result<Option<Box<dyn Bulk>>> {
    // An insert's trigger would also run for the rows that are updated.
    let Some(table) =
        catalog::find(connection, &keyed.table.name)?.filter(|_| keyed.table.is_plain)
    else {
        return Ok(None);
    };
    let columns = Column::matching(connection, &table, keyed.schema)?;
    // ON DUPLICATE KEY fires on any unique index. Where the row that it found has another key, this divides by zero.
    let is_same = keyed.list(&keyed.key, " AND ", |name| format!("{name} = VALUES({name})"));
    let guard = keyed.list(&keyed.key[..1], "", |name| {
        format!("{name} = IF(1 / (({is_same}) IS TRUE), {name}, {name})")
    });
    let assignments = keyed.list(&keyed.others(), "", |name| format!(", {name} = VALUES({name})"));
    let tail = format!(" ON DUPLICATE KEY UPDATE {guard}{assignments}");
    Ok(Some(Box::new(Upsert {
        inserts: Inserts::new(&keyed.table.name, columns, tail),
        key: keyed.key.clone(),
    })))
}

impl Bulk for Upsert {
    fn try_write(&self, connection: &mut dyn Connection, rows: &[Row]) -> Result<bool> {
        if rows.iter().any(|Row(values)| {
            self.key.iter().any(|at| values.get(*at).is_none_or(|value| value.is_null()))
        }) {
            return Ok(false);
        }
        let connection = native::<MyConnection>(connection)?;
        connection.script("SAVEPOINT chunkwise_upsert")?;
        match self.inserts.run(connection, rows) {
            Ok(()) => Ok(true),
            Err(error) if error.is("transient") || connection.has_lost_transaction() => Err(error),
            Err(error) => {
                tracing::debug!("the rows go one by one after an error of class {}", error.class());
                connection.script("ROLLBACK TO SAVEPOINT chunkwise_upsert").map(|()| false)
            }
        }
    }
}
