//! Queries on PostgreSQL. The server sends a statement's rows only as fast as they are taken.

use std::collections::VecDeque;
use std::pin::Pin;

use chunkwise_core::{Result, Type, Value};
use futures_util::TryStreamExt;
use tokio_postgres::types::Type as Native;
use tokio_postgres::{Row, RowStream};

use super::Postgres;
use super::connection::PgConnection;
use super::errors::classify;
use super::values::{Received, Sent, Undecoded, date, numeric, type_of};
use crate::Dialect;
use crate::connection::Connection;
use crate::query::{Cursor, FETCH_BYTES, ResultColumn, SPARE_COLUMNS, Source};
use crate::statement::numbered;

/// So that what travels as text is exact, and reads back on any server. The time zone stays, since
/// it is part of what a query means.
const SETTINGS: &str = "SET default_transaction_read_only = on; SET DateStyle = 'ISO';
    SET IntervalStyle = 'postgres'; SET extra_float_digits = 3; SET bytea_output = 'hex'";

pub(super) fn connect(server: &Postgres) -> Result<PgConnection> {
    let mut connection = PgConnection::open(server)?;
    connection.script(SETTINGS).map(|()| connection)
}

impl PgConnection {
    fn statement(&mut self, sql: &str, values: &[Value]) -> Result<tokio_postgres::Statement> {
        let types: Vec<_> = values.iter().map(|value| Sent(value).ty()).collect();
        self.prepared_for(&numbered(sql, Dialect::Postgres), &types)
    }

    /// The values of `row`. Each of a type that we cannot decode goes back to the server for its text.
    pub(super) fn values_of(&self, row: &Row) -> Result<Vec<Value>> {
        let value = |(at, column): (usize, &tokio_postgres::Column)| {
            if type_of(column.type_()).is_some() {
                return received(row, at);
            }
            let Some(value) = row.try_get::<_, Option<Undecoded>>(at).map_err(classify)? else {
                return Ok(Value::Null);
            };
            let (client, ty) = (self.client(), column.type_().clone());
            let text = self.run(async {
                client.query_typed_one("SELECT $1::text", &[(&value, ty)]).await.map_err(classify)
            });
            received(&text?, 0)
        };
        row.columns().iter().enumerate().map(value).collect()
    }
}

impl Source for PgConnection {
    fn describe(&mut self, sql: &str, values: &[Value]) -> Result<Vec<ResultColumn>> {
        let column = |column: &tokio_postgres::Column| {
            let (ty, cast) = match (type_of(column.type_()), column.type_()) {
                (Some(ty), _) => (ty, None),
                // Its text depends on the server's locale.
                (None, &Native::MONEY) => (Type::Decimal, Some("numeric")),
                (None, _) => (Type::Text, Some("text")),
            };
            ResultColumn { cast, ..ResultColumn::new(column.name(), Some(ty)) }
        };
        Ok(self.statement(sql, values)?.columns().iter().map(column).collect())
    }

    fn find(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Vec<Value>>> {
        let (statement, client) = (self.statement(sql, values)?, self.client());
        let values: Vec<_> = values.iter().map(Sent).collect();
        let rows: Vec<_> = self.run(async {
            let rows = client.query_raw(&statement, values).await.map_err(classify)?;
            rows.try_collect().await.map_err(classify)
        })?;
        rows.iter().map(decoded).collect()
    }

    fn stream(mut self: Box<Self>, sql: &str, values: &[Value]) -> Result<Box<dyn Cursor>> {
        let (statement, client) = (self.statement(sql, values)?, self.client());
        let values: Vec<_> = values.iter().map(Sent).collect();
        let rows =
            self.run(async { client.query_raw(&statement, values).await.map_err(classify) })?;
        Ok(Box::new(Stream { rows: Box::pin(rows), connection: self }))
    }
}

struct Stream {
    rows: Pin<Box<RowStream>>,
    connection: Box<PgConnection>,
}

impl Cursor for Stream {
    fn fetch(&mut self, rows: &mut VecDeque<Vec<Value>>) -> Result<bool> {
        self.connection.run(async {
            let mut bytes = 0;
            while bytes < FETCH_BYTES {
                let Some(row) = self.rows.try_next().await.map_err(classify)? else {
                    return Ok(false);
                };
                bytes += row.raw_size_bytes() + row.len() * size_of::<Value>();
                rows.push_back(decoded(&row)?);
            }
            Ok(true)
        })
    }
}

fn decoded(row: &Row) -> Result<Vec<Value>> {
    let mut values = Vec::with_capacity(row.len() + SPARE_COLUMNS);
    for (at, column) in row.columns().iter().enumerate() {
        let Some(Undecoded(raw)) = row.try_get(at).map_err(classify)? else {
            values.push(Value::Null);
            continue;
        };
        // The commonest types skip the driver's dispatch, which moves each value several times.
        match (column.type_(), raw) {
            (&Native::INT8, &[a, b, c, d, e, f, g, h]) => {
                values.push(i64::from_be_bytes([a, b, c, d, e, f, g, h]).into())
            }
            (&Native::INT4, &[a, b, c, d]) => values.push(i32::from_be_bytes([a, b, c, d]).into()),
            (&Native::TEXT | &Native::VARCHAR, _) if let Ok(text) = str::from_utf8(raw) => {
                values.push(text.into())
            }
            (&Native::NUMERIC, _) if let Ok(number) = numeric(raw) => values.push(number),
            (&Native::DATE, &[a, b, c, d])
                if let Some(day) = date(i32::from_be_bytes([a, b, c, d]).into()) =>
            {
                values.push(day.into())
            }
            _ => values.push(received(row, at)?),
        }
    }
    Ok(values)
}

#[inline]
fn received(row: &Row, at: usize) -> Result<Value> {
    row.try_get(at).map(|Received(value)| value).map_err(classify)
}
