//! Runs many statements in one round trip. The server takes several at once only as text, so their
//! values go as numbers and as hexadecimal literals, which can hold nothing but digits.

use chunkwise_core::{Error, Result, Type, Value, class};
use mysql::prelude::{Protocol, Queryable};
use mysql::{QueryResult, Row, Value as Wire};

use super::connection::MyConnection;
use super::errors::{number, truncation};
use super::values;
use crate::Dialect;
use crate::statement::with_marks;
use crate::writing::{Call, Outcome, Refusal};

const MOST_BYTES: usize = 1 << 20;
/// A comment may end the statement before it.
const SEPARATOR: &str = "\n;";

/// What the server answered to one call.
#[derive(Default)]
struct Answer {
    count: u64,
    first: Option<Row>,
    inserted_id: u64,
}

pub(super) fn run(
    connection: &mut MyConnection,
    mut calls: &[Call<'_>],
    done: &mut Vec<Outcome>,
) -> Result<(), Refusal> {
    let room = connection.room().min(MOST_BYTES);
    while let Some(first) = calls.first() {
        let (script, count) = script(calls, room);
        let (sent, rest) = calls.split_at(count.max(1));
        let (mut answers, mut is_misfit) = (Vec::new(), false);
        let alone = (count == 0)
            .then(|| connection.bound(&first.statement.sql, &owned(first)))
            .transpose()?;
        let ended = connection.call(|conn| {
            let ended = match alone {
                Some((sql, values)) => {
                    conn.exec_iter(sql, values).and_then(|result| read(result, sent, &mut answers))
                }
                None => conn.query_iter(script).and_then(|result| read(result, sent, &mut answers)),
            };
            // The statement was accepted, so it is a value that cannot be compared with its column.
            ended.inspect_err(|error| is_misfit = matches!(number(error), Some(1267 | 1270 | 1271)))
        });
        for (answer, call) in answers.into_iter().zip(sent) {
            done.push(answer.outcome(call)?);
        }
        ended.map_err(|error| {
            if is_misfit { Error::new(class::CONVERSION, error.message()) } else { error }
        })?;
        calls = rest;
    }
    Ok(())
}

fn owned(call: &Call<'_>) -> Vec<Value> {
    call.values.iter().map(|value| Value::clone(value)).collect()
}

/// The text of the first calls, and their number. A call that has no text goes alone, prepared.
fn script(calls: &[Call<'_>], room: usize) -> (String, usize) {
    let (mut script, mut count) = (String::new(), 0);
    for call in calls {
        let Some(sql) =
            text(call, room).filter(|sql| script.len() + SEPARATOR.len() + sql.len() <= room)
        else {
            break;
        };
        script.extend([if count == 0 { "" } else { SEPARATOR }, &sql]);
        count += 1;
    }
    (script, count)
}

fn text(call: &Call<'_>, room: usize) -> Option<String> {
    // As text, a FLOAT comes back with six digits.
    if call.wanted.iter().any(|at| call.statement.returns[*at].1 == Some(Type::Float)) {
        return None;
    }
    let literals = call.values.iter().map(|value| literal(value, room));
    let mut literals = literals.collect::<Option<Vec<_>>>()?.into_iter();
    Some(with_marks(&call.statement.sql, Dialect::Mysql, || {
        format!(" {} ", literals.next().unwrap_or_default())
    }))
}

fn literal(value: &Value, room: usize) -> Option<String> {
    Some(match (value, values::sent(value).ok()?) {
        (Value::Decimal(number), _) => values::mark(value).ok().map(|_| number.to_string())?,
        (_, Wire::NULL) => "NULL".to_owned(),
        (_, Wire::Int(number)) => number.to_string(),
        (_, Wire::Double(number)) => format!("{number:e}"),
        (_, Wire::Bytes(bytes)) if bytes.len() <= room => {
            let charset = if matches!(value, Value::Bytes(_)) { "" } else { "_utf8mb4 " };
            format!("{charset}X'{}'", hex::encode(bytes))
        }
        _ => return None,
    })
}

fn has_verb(call: &Call<'_>, verb: &str) -> bool {
    call.statement.sql.get(..verb.len()).is_some_and(|first| first.eq_ignore_ascii_case(verb))
}

/// MariaDB's DELETE only warns that it took `x` for 0. By then the batch's later statements have cleared the warning.
fn may_misread_text(call: &Call<'_>) -> bool {
    has_verb(call, "DELETE") && call.values.iter().any(|value| matches!(**value, Value::Text(_)))
}

/// Adds an answer for each call, up to the first that fails.
fn read<P: Protocol>(
    mut result: QueryResult<'_, '_, '_, P>,
    calls: &[Call<'_>],
    answers: &mut Vec<Answer>,
) -> mysql::Result<()> {
    for call in calls {
        // A procedure gives any number of results with columns, and then one without.
        let is_procedure = has_verb(call, "CALL");
        let mut answer = Answer::default();
        while let Some(set) = result.iter() {
            let has_columns = !set.columns().as_ref().is_empty();
            if !has_columns && set.warnings() > 0 && may_misread_text(call) {
                return Err(truncation(
                    "a text is compared with a number or a date, and is none".to_owned(),
                ));
            }
            if !has_columns {
                (answer.count, answer.inserted_id) =
                    (set.affected_rows(), set.last_insert_id().unwrap_or(0));
            }
            for row in set {
                answer.first.get_or_insert(row?);
                answer.count += 1;
            }
            if !(is_procedure && has_columns) {
                break;
            }
        }
        answers.push(answer);
    }
    super::link::drain(result)
}

impl Answer {
    fn outcome(self, call: &Call<'_>) -> Result<Outcome> {
        let value = |at: &usize| match &self.first {
            Some(row) => match row.as_ref(*at).zip(row.columns_ref().get(*at)) {
                Some((value, column)) => values::received(value.clone(), column),
                None => Err(Error::config("it returned fewer columns than it had announced")),
            },
            // It stands for MySQL's missing RETURNING.
            None => Value::parse(&self.inserted_id.to_string(), Type::Integer),
        };
        let wanted = if self.count == 0 { &[] } else { call.wanted };
        Ok(Outcome { count: self.count, values: wanted.iter().map(value).collect::<Result<_>>()? })
    }
}
