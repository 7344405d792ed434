//! COPY, or pipelined INSERTs for the tables on which COPY would not do what INSERT does.

use bytes::Bytes;
use chunkwise_core::{Error, Result, Schema, Type};
use chunkwise_row::Row;
use futures_util::SinkExt;
use futures_util::future::join_all;

use super::connection::PgConnection;
use super::copy::{Form, Format};
use super::errors::classify;
use super::values::Sent;
use crate::connection::{Connection, Fields, Loader, native, quoted};
use crate::table::{TableName, match_columns};

/// The server starts on one piece of a COPY while the next is encoded.
const PIECE: usize = 32 << 10;
const INSERTS_IN_FLIGHT: usize = 500;

/// COPY ignores rules, and refuses views and row-level security.
const COPY_DIFFERS: &str = "SELECT relhasrules OR relkind = 'v' OR row_security_active(oid)
    FROM pg_class WHERE oid = to_regclass(?)";
/// COPY also accepts a value for a column that is GENERATED ALWAYS.
const COLUMNS: &str = "SELECT attname, attidentity = 'a' OR attgenerated <> '',
        coalesce(nullif(typbasetype, 0), atttypid)::regtype::text
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
    WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped ORDER BY attnum";

struct Target {
    name: String,
    is_generated: bool,
    ty: String,
}

pub(super) fn plan(
    connection: &mut PgConnection,
    table: &TableName,
    schema: &Schema,
) -> Result<Option<Box<dyn Loader>>> {
    // As written, or else as SQL folds it.
    let name = match connection.locate(&table.quoted())? {
        None => connection.locate(&table.quoted().to_ascii_lowercase())?,
        found => found,
    };
    let Some(name) = name else { return Ok(None) };
    let rows = connection.query(COLUMNS, &[name.as_str().into()])?.into_iter().map(Fields::of);
    let targets = rows.map(|mut row| {
        Ok(Target { name: row.take()?, is_generated: row.take()?, ty: row.take()? })
    });
    let targets = targets.collect::<Result<Vec<_>>>()?;
    let targets = match_columns(schema, &targets, |target| &target.name)?;
    schema
        .columns()
        .iter()
        .zip(&targets)
        .try_for_each(|(column, target)| refuse_loss(column.ty, target))?;

    let names = targets.iter().map(|target| quoted(&target.name)).collect::<Vec<_>>().join(", ");
    let differs = connection.query(COPY_DIFFERS, &[name.as_str().into()])? == [[true.into()]];
    if differs || targets.iter().any(|target| target.is_generated) {
        let marks = (1..=targets.len()).map(|n| format!("${n}")).collect::<Vec<_>>().join(", ");
        return Ok(Some(Box::new(Inserts(format!(
            "INSERT INTO {name} ({names}) VALUES ({marks})"
        )))));
    }
    let forms = (schema.columns().iter().zip(&targets))
        .map(|(column, target)| Some((target.name.clone(), Form::of(column.ty, &target.ty)?)));
    let format = forms.collect::<Option<_>>().map_or(Format::Text, Format::Binary);
    let sql = format!("COPY {name} ({names}) FROM STDIN (FORMAT {})", format.name());
    Ok(Some(Box::new(Copy { sql, format })))
}

/// The server reads these without a word, and drops the part that the column has no room for.
fn refuse_loss(ty: Type, target: &Target) -> Result<()> {
    match (ty, target.ty.as_str()) {
        (Type::Timestamp | Type::Timestamptz, "date" | "time without time zone") => {
            Err(Error::config(format!(
                "column {} is a {}, and would drop part of a {ty}",
                target.name, target.ty
            ))
            .with_hint("cast it with `set`, if that is meant"))
        }
        _ => Ok(()),
    }
}

struct Copy {
    sql: String,
    format: Format,
}

impl Loader for Copy {
    fn insert(&self, connection: &mut dyn Connection, rows: &[Row]) -> Result<()> {
        let connection = native::<PgConnection>(connection)?;
        let statement = connection.prepared(&self.sql)?;
        let connection = &*connection;
        connection.run(async {
            let sink =
                connection.client().copy_in::<_, Bytes>(&statement).await.map_err(classify)?;
            let mut sink = std::pin::pin!(sink);
            let (head, tail) = self.format.frame();
            let mut piece = head.to_vec();
            for (index, row) in rows.iter().enumerate() {
                self.format.encode(row, &mut piece).map_err(|error| error.for_item(index))?;
                if piece.len() >= PIECE {
                    let full = std::mem::replace(&mut piece, Vec::with_capacity(PIECE + PIECE / 8));
                    sink.send(full.into()).await.map_err(classify)?;
                }
            }
            piece.extend_from_slice(tail);
            sink.feed(piece.into()).await.map_err(classify)?;
            sink.finish().await.map(drop).map_err(classify)
        })
    }
}

struct Inserts(String);

impl Loader for Inserts {
    fn insert(&self, connection: &mut dyn Connection, rows: &[Row]) -> Result<()> {
        let connection = native::<PgConnection>(connection)?;
        let statement = connection.prepared(&self.0)?;
        let client = connection.client();
        connection.run(async {
            for (batch, rows) in rows.chunks(INSERTS_IN_FLIGHT).enumerate() {
                let mut sent = Vec::new();
                for Row(values) in rows {
                    sent.push(
                        client.execute_raw(&statement, values.iter().map(Sent).collect::<Vec<_>>()),
                    );
                }
                for (index, outcome) in join_all(sent).await.into_iter().enumerate() {
                    outcome.map_err(|error| {
                        classify(error).for_item(batch * INSERTS_IN_FLIGHT + index)
                    })?;
                }
            }
            Ok(())
        })
    }
}
