//! Upserts many rows in one statement, from a binary array for each column.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

use bytes::BytesMut;
use chunkwise_core::{Error, Result, Value};
use chunkwise_row::Row;
use futures_util::future::join_all;
use tokio_postgres::types::{self, IsNull, ToSql, to_sql_checked};

use super::column::Column;
use super::connection::PgConnection;
use super::copy::cell;
use super::errors::classify;
use crate::connection::{Connection, native, single};
use crate::table::match_columns;
use crate::writing::Bulk;
use crate::writing::keyed::Keyed;

/// Up to this many rows go one by one. A step that skips writes such windows, each behind a
/// savepoint, and PostgreSQL has no room for one more of ours in each.
const FEW: usize = 500;
const STATEMENT_BYTES: usize = 1 << 20;
const STATEMENTS_IN_FLIGHT: usize = 200;

/// Constraints that wait for the end of the statement, and would then see its later rows: a
/// deferrable one, or a foreign key to this table that comes from it, or that an update can break.
const WAITS: &str = "SELECT EXISTS (SELECT FROM pg_constraint, to_regclass(?) t(id)
    WHERE (conrelid = id AND condeferrable AND contype <> 'f')
        OR (confrelid = id AND (conrelid = id OR ?)))";

pub(super) fn plan(
    connection: &mut PgConnection,
    keyed: &Keyed<'_>,
) -> Result<Option<Box<dyn Bulk>>> {
    let Keyed { table, schema, key, .. } = keyed;
    let waits = connection
        .query(WAITS, &[table.name.as_str().into(), (table.unique_keys.len() > 1).into()])?;
    if !table.is_plain || single(waits)? == Some(true) {
        return Ok(None);
    }
    let columns = Column::all_of(connection, &table.name)?;
    let columns = match_columns(schema, &columns, |column| &column.name)?.into_iter();
    let columns: Vec<_> =
        columns.zip(schema.columns()).map(|(column, source)| column.taking(source.ty)).collect();
    // No cast has a length, since it would cut what the column refuses.
    let arrays = columns.iter().zip(1..).map(|(Column { kind, type_name, .. }, number)| match kind
        .has_binary_form()
    {
        true => format!("unnest(${number}::{type_name}[])"),
        false => format!("unnest(${number}::text[])::{type_name}"),
    });
    let sql = keyed.insert(&format!("SELECT {}", arrays.collect::<Vec<_>>().join(", ")));
    Ok(Some(Box::new(Upsert { sql, columns, key: key.clone() })))
}

struct Upsert {
    sql: String,
    columns: Vec<Column>,
    key: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
struct Array {
    length: i32,
    cells: Vec<u8>,
}

impl Bulk for Upsert {
    fn try_write(&self, connection: &mut dyn Connection, mut rows: &[Row]) -> Result<bool> {
        if rows.len() <= FEW {
            return Ok(false);
        }
        let connection = native::<PgConnection>(connection)?;
        let statement = connection.prepared(&self.sql)?;
        connection.script("SAVEPOINT chunkwise_upsert")?;
        let mut write = || {
            while !rows.is_empty() {
                let (mut batches, mut bytes) = (Vec::new(), 0);
                while !rows.is_empty()
                    && batches.len() < STATEMENTS_IN_FLIGHT
                    && bytes < 2 * STATEMENT_BYTES
                {
                    let arrays = self.take_distinct(&mut rows)?;
                    bytes += size(&arrays);
                    batches.push(arrays);
                }
                let sent = batches
                    .iter()
                    .map(|arrays| connection.client().execute_raw(&statement, arrays));
                let sent = join_all(sent.collect::<Vec<_>>());
                connection.run(async {
                    sent.await.into_iter().try_for_each(|done| done.map(drop).map_err(classify))
                })?;
            }
            Result::<()>::Ok(())
        };
        match write() {
            Ok(()) => connection.script("RELEASE chunkwise_upsert").map(|()| true),
            Err(error) if error.is("transient") => Err(error),
            // A bad row, or two keys that only the database takes for the same.
            Err(error) => {
                tracing::debug!("the rows go one by one after an error of class {}", error.class());
                connection
                    .script("ROLLBACK TO chunkwise_upsert; RELEASE chunkwise_upsert")
                    .map(|()| false)
            }
        }
    }
}

impl Upsert {
    /// Takes the rows before the first whose key repeats, since a statement can change a row once.
    fn take_distinct(&self, rows: &mut &[Row]) -> Result<Vec<Array>> {
        let mut arrays = vec![Array::default(); self.columns.len()];
        let (mut seen, mut scratch) = (HashSet::new(), Vec::new());
        while let Some((Row(values), rest)) = rows.split_first() {
            if values.len() != self.columns.len() || self.key.iter().any(|at| values[*at].is_null())
            {
                return Err(Error::conversion("a row has no key"));
            }
            scratch.clear();
            for at in &self.key {
                element(&self.columns[*at], &values[*at], &mut scratch)?;
            }
            let mut hasher = DefaultHasher::new();
            hasher.write(&scratch);
            if !seen.insert(hasher.finish()) || size(&arrays) >= STATEMENT_BYTES {
                break;
            }
            for ((value, column), array) in values.iter().zip(&self.columns).zip(&mut arrays) {
                element(column, value, &mut array.cells)?;
                array.length += 1;
            }
            *rows = rest;
        }
        Ok(arrays)
    }
}

fn size(arrays: &[Array]) -> usize {
    arrays.iter().map(|array| array.cells.len()).sum()
}

fn element(column: &Column, value: &Value, out: &mut Vec<u8>) -> Result<()> {
    if column.kind.has_binary_form() || value.is_null() {
        return cell(column, value, out);
    }
    let text = column.fit(value)?.to_string();
    out.extend(i32::try_from(text.len()).unwrap_or(i32::MAX).to_be_bytes());
    out.extend_from_slice(text.as_bytes());
    Ok(())
}

impl ToSql for Array {
    fn to_sql(
        &self,
        ty: &types::Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        let types::Kind::Array(member) = ty.kind() else { return Err("expected an array".into()) };
        // One dimension, which may hold NULLs, and whose first index is 1.
        for word in [1, 1, member.oid(), self.length.unsigned_abs(), 1] {
            out.extend_from_slice(&word.to_be_bytes());
        }
        out.extend_from_slice(&self.cells);
        Ok(IsNull::No)
    }

    fn accepts(_: &types::Type) -> bool {
        true
    }

    to_sql_checked!();
}
