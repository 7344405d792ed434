//! Prepared statements, sent many at a time without waiting for their answers.

use std::collections::HashMap;
use std::sync::Arc;

use chunkwise_core::{Result, Type, Value};
use futures_util::TryStreamExt;
use futures_util::future::join_all;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Statement};

use super::column::{Column, Kind};
use super::connection::PgConnection;
use super::errors::classify;
use super::values::{Received, Sent};
use super::{catalog, upsert};
use crate::Dialect;
use crate::connection::Connection;
use crate::statement::with_marks;
use crate::table::TableName;
use crate::writing::keyed::Keyed;
use crate::writing::{Bulk, Call, Outcome, Prepared, Purpose, Refusal, Table, Writable};

impl Writable for PgConnection {
    fn describe(&mut self, table: &TableName) -> Result<Option<Table>> {
        catalog::describe(self, table)
    }

    fn require_create(&mut self, table: &TableName) -> Result<()> {
        catalog::require_create(self, table)
    }

    fn prepare_for_rows(
        &mut self,
        sql: &str,
        types: &[Option<Type>],
        purpose: Purpose,
    ) -> Result<Prepared> {
        let (sql, statement) = self.prepare_typed(sql, types, purpose)?;
        if purpose == Purpose::Check {
            self.require_rights(&sql, statement.params().len())?;
        }
        let returns = statement.columns().iter();
        Ok(Prepared {
            sql,
            fits: statement
                .params()
                .iter()
                .map(|ty| Some(Arc::new(Column::of_type(ty)) as _))
                .collect(),
            returns: returns
                .map(|c| (c.name().to_owned(), Column::of_type(c.type_()).kind.ty()))
                .collect(),
        })
    }

    fn run_calls(&mut self, calls: &[Call<'_>], done: &mut Vec<Outcome>) -> Result<(), Refusal> {
        // By address, which spares hashing the SQL for each call.
        let address = |call: &Call<'_>| std::ptr::from_ref(call.statement).addr();
        let mut statements = HashMap::new();
        for call in calls {
            if let std::collections::hash_map::Entry::Vacant(new) = statements.entry(address(call))
            {
                new.insert(self.prepared(&call.statement.sql)?);
            }
        }
        let sent = calls.iter().map(|call| send(self.client(), &statements[&address(call)], call));
        let sent = join_all(sent.collect::<Vec<_>>());
        for outcome in self.run(async { Ok(sent.await) })? {
            done.push(outcome.map_err(refusal)?);
        }
        Ok(())
    }

    fn bulk_upsert(&mut self, keyed: &Keyed<'_>) -> Result<Option<Box<dyn Bulk>>> {
        upsert::plan(self, keyed)
    }
}

impl PgConnection {
    /// A value keeps its own type where the statement allows that, so that `quantity * :price` has
    /// a fraction. Where not, as for a procedure that takes an `integer`, its place chooses.
    fn prepare_typed(
        &mut self,
        sql: &str,
        types: &[Option<Type>],
        purpose: Purpose,
    ) -> Result<(String, Statement)> {
        let typed = |integer| {
            let name = |ty: Type| match ty {
                Type::Text | Type::Json => None,
                Type::Integer => integer,
                _ => Some(type_name(ty)),
            };
            types.iter().map(|ty| ty.and_then(name)).collect::<Vec<_>>()
        };
        // Only a short integer can be added to a date.
        let mut tries =
            vec![typed(Some("int8")), typed(Some("int4")), typed(None), vec![None; types.len()]];
        tries.dedup();
        let mut casts = tries.remove(0);
        loop {
            let mut number = 0;
            let native = with_marks(sql, Dialect::Postgres, || {
                number += 1;
                match casts.get(number - 1) {
                    Some(Some(ty)) => format!("(${number}::{ty})"),
                    _ => format!("${number}"),
                }
            });
            let error =
                match self.try_prepare(&native, purpose == Purpose::Run && !types.is_empty())? {
                    Ok(statement) => return Ok((native, statement)),
                    Err(error) => error,
                };
            let untyped = error
                .as_db_error()
                .filter(|error| *error.code() == SqlState::INDETERMINATE_DATATYPE);
            match untyped.and_then(|error| mark_in(error.message())) {
                Some(at) if casts.get(at) == Some(&None) => {
                    casts[at] = Some(type_name(types[at].unwrap_or(Type::Text)))
                }
                _ if tries.is_empty() => return Err(classify(error)),
                _ => casts = tries.remove(0),
            }
        }
    }

    /// The inner error leaves a transaction usable if it `must_survive`.
    fn try_prepare(
        &mut self,
        sql: &str,
        must_survive: bool,
    ) -> Result<Result<Statement, tokio_postgres::Error>> {
        if must_survive {
            self.script("SAVEPOINT chunkwise_prepare")?;
        }
        let prepared = self.run(async { Ok(self.client().prepare(sql).await) })?;
        if must_survive {
            self.script("ROLLBACK TO chunkwise_prepare; RELEASE chunkwise_prepare")?;
        }
        Ok(prepared)
    }

    /// `EXPLAIN` checks the rights that running would, and does not know `CALL`.
    fn require_rights(&mut self, sql: &str, marks: usize) -> Result<()> {
        let nulls = (0..marks).map(|_| Sent(&Value::Null)).collect::<Vec<_>>();
        let explained = self
            .run(async { Ok(self.client().execute_raw(&format!("EXPLAIN {sql}"), nulls).await) })?;
        match explained {
            Err(error) if error.code() == Some(&SqlState::SYNTAX_ERROR) => Ok(()),
            // The NULLs may be at fault.
            explained => explained
                .map(drop)
                .map_err(classify)
                .or_else(|e| if e.is("data") { Ok(()) } else { Err(e) }),
        }
    }
}

fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Integer => "int8",
        Type::Float => "float8",
        Type::Bytes => "bytea",
        _ => ty.name(),
    }
}

impl Kind {
    /// The type of the values that come from such a column, unless they are just text to us.
    fn ty(self) -> Option<Type> {
        match self {
            Self::Integer(_) => Some(Type::Integer),
            Self::Numeric => Some(Type::Decimal),
            Self::Real => Some(Type::Float),
            Self::Own(ty) => Some(ty),
            _ => None,
        }
    }
}

async fn send(
    client: &Client,
    statement: &Statement,
    call: &Call<'_>,
) -> Result<Outcome, tokio_postgres::Error> {
    let values: Vec<_> = call.values.iter().map(|value| Sent(value)).collect();
    let mut rows = std::pin::pin!(client.query_raw(statement, values).await?);
    let mut outcome = Outcome::default();
    while let Some(row) = rows.try_next().await? {
        if outcome.count == 0 {
            let values = call.wanted.iter().map(|at| row.try_get(*at).map(|Received(value)| value));
            outcome.values = values.collect::<Result<_, _>>()?;
        }
        outcome.count += 1;
    }
    outcome.count = outcome.count.max(rows.rows_affected().unwrap_or(0));
    Ok(outcome)
}

/// The server names a value that it cannot parse, in a context such as `portal parameter $2`.
fn refusal(error: tokio_postgres::Error) -> Refusal {
    let context = error.as_db_error().and_then(|error| error.where_());
    let value = context.and_then(|context| mark_in(context.split_once("portal parameter")?.1));
    Refusal { error: classify(error), value }
}

/// The place, from 0, of the first `$N` in `text`.
fn mark_in(text: &str) -> Option<usize> {
    let digits = text.split_once('$')?.1.split(|c: char| !c.is_ascii_digit()).next()?;
    digits.parse::<usize>().ok()?.checked_sub(1)
}
