//! Prepared inserts. SQLite puts any value into any column and changes some on the way, so each
//! value is first made to fit its column's declared type, as PostgreSQL would.

use std::borrow::Cow;

use chunkwise_core::{Decimal, Error, Result, Schema, Type, Value, class};
use chunkwise_row::Row;
use rusqlite::Statement;

use super::connection::{SqliteConnection, stored};
use super::errors::classify;
use crate::connection::{Connection, Fields, Loader, native, quoted, single};
use crate::dropped_rows::DroppedRows;
use crate::fit::{self, significant};
use crate::table::{TableName, match_columns, temporary};
use crate::writing::Fit;

/// How many decimal digits always come back from a float.
const FLOAT_DIGITS: usize = 15;

/// How many values a statement for several rows has at most.
const BATCH_VALUES: usize = 512;

/// Whether a statement for several rows does what one for each would, and nothing at all if it fails.
const TAKES_BATCHES: &str = "SELECT NOT EXISTS (SELECT 1 FROM pragma_foreign_key_list(?))
    AND (SELECT count(*) > 0 AND min(type = 'index' OR (type = 'table' AND sql NOT LIKE '%conflict%' AND sql NOT LIKE 'create virtual%'))
         FROM sqlite_master WHERE tbl_name = ? COLLATE NOCASE)";

pub(super) struct Inserts {
    sql: String,
    /// The statement for several rows, and their number.
    batch: Option<(String, usize)>,
    columns: Vec<Target>,
    dropped: DroppedRows,
}

#[derive(Clone)]
pub(super) struct Target {
    name: String,
    holds: Holds,
    /// A NULL key would become a new row id, or stay NULL.
    is_key: bool,
}

#[derive(Clone, Copy)]
enum Holds {
    Anything,
    Only(Type),
    Text {
        length: Option<usize>,
    },
    Decimal {
        precision: Option<usize>,
        scale: i16,
    },
    /// A type that SQLite does not know, in which it turns whatever looks like a number into one.
    Guess,
}

impl Inserts {
    pub fn plan(
        connection: &mut SqliteConnection,
        table: &TableName,
        schema: &Schema,
    ) -> Result<Option<Self>> {
        let (name, database) = (table.parts().iter().nth_back(0), table.parts().iter().nth_back(1));
        if database.is_some_and(|database| database.eq_ignore_ascii_case("temp")) {
            return Err(temporary());
        }
        let values = [name.cloned().into(), database.map_or("main", String::as_str).into()];
        let rows =
            connection.query("SELECT name, type, pk > 0 FROM pragma_table_info(?, ?)", &values)?;
        let targets = rows
            .into_iter()
            .map(Fields::of)
            .map(|mut row| Ok(Target::new(row.take()?, &row.take::<String>()?, row.take()?)));
        let targets = targets.collect::<Result<Vec<_>>>()?;
        if targets.is_empty() {
            return Ok(None);
        }
        let columns: Vec<_> =
            match_columns(schema, &targets, |target| &target.name)?.into_iter().cloned().collect();
        let names =
            columns.iter().map(|column| quoted(&column.name)).collect::<Vec<_>>().join(", ");
        let marks = vec!["?"; columns.len()].join(", ");
        let is_view = "SELECT type = 'view' FROM pragma_table_list(?)";
        let is_view = single(connection.query(is_view, &values[..1])?)? == Some(true);
        let sql = format!("INSERT INTO {} ({names}) VALUES ({marks})", table.quoted());
        let takes_batches =
            connection.query(TAKES_BATCHES, &[values[0].clone(), values[0].clone()])?;
        let takes_batches =
            single(takes_batches)? == Some(true) && values[1] == Value::from("main");
        let size =
            Some(BATCH_VALUES / columns.len().max(1)).filter(|size| takes_batches && *size > 1);
        Ok(Some(Self {
            batch: size.map(|size| (sql.clone() + &format!(", ({marks})").repeat(size - 1), size)),
            sql,
            columns,
            dropped: DroppedRows::of(table.parts().join("."), is_view),
        }))
    }

    /// Runs `statement`, which is for as many rows.
    fn run(
        &self,
        statement: &mut Statement<'_>,
        rows: &[Row],
        scratch: &mut Vec<u8>,
    ) -> Result<u64> {
        let mut mark = 0;
        for Row(values) in rows {
            if values.len() != self.columns.len() {
                return Err(Error::internal(
                    "a row does not have the columns that the writer was told",
                ));
            }
            for (value, column) in values.iter().zip(&self.columns) {
                let about = |error: Error| error.about(format_args!("column {}", column.name));
                let fitted;
                let value = match column.takes_as_is(value) {
                    true => value,
                    false => {
                        fitted = column.fit(value).map_err(about)?;
                        &*fitted
                    }
                };
                mark += 1;
                let value = stored(value, scratch).map_err(about)?;
                statement.raw_bind_parameter(mark, value).map_err(classify)?;
            }
        }
        Ok(statement.raw_execute().map_err(classify)? as u64)
    }
}

impl Loader for Inserts {
    fn insert(&self, connection: &mut dyn Connection, rows: &[Row]) -> Result<()> {
        let connection = native::<SqliteConnection>(connection)?;
        let (mut scratch, mut done, mut count) = (Vec::new(), 0, 0);
        if let Some((sql, size)) = self.batch.as_ref().filter(|(_, size)| rows.len() >= *size) {
            let mut statement = connection.prepare(sql)?;
            for batch in rows.chunks_exact(*size) {
                match self.run(&mut statement, batch, &mut scratch) {
                    Ok(stored) => (done, count) = (done + size, count + stored),
                    // Going on row by row finds the one that is refused.
                    Err(error) if error.is("data") => break,
                    Err(error) => return Err(error),
                }
            }
        }
        let mut statement = connection.prepare(&self.sql)?;
        for index in done..rows.len() {
            let stored = self.run(&mut statement, &rows[index..=index], &mut scratch);
            count += stored.map_err(|error| error.for_item(index))?;
        }
        self.dropped.compare(rows.len(), count);
        Ok(())
    }
}

impl Holds {
    /// The first four cases follow SQLite's rules for a column's affinity, in their order.
    fn declared(declared: &str) -> Self {
        let declared = declared.to_ascii_uppercase();
        let has = |words: &[&str]| words.iter().any(|word| declared.contains(word));
        let mut sizes =
            declared.split(['(', ',', ')']).skip(1).map(|size| size.trim().parse().ok());
        let (first, second): (Option<usize>, _) = (sizes.next().flatten(), sizes.next().flatten());
        match declared.as_str() {
            _ if has(&["INTERVAL", "POINT"]) => Self::Guess,
            _ if has(&["INT"]) => Self::Only(Type::Integer),
            _ if has(&["CHAR", "CLOB", "TEXT"]) => Self::Text { length: first },
            _ if declared.is_empty() || has(&["BLOB"]) => Self::Anything,
            _ if has(&["REAL", "FLOA", "DOUB"]) => Self::Only(Type::Float),
            _ if has(&["NUM", "DEC"]) => {
                Self::Decimal { precision: first, scale: second.unwrap_or(0) as i16 }
            }
            _ => match declared.split(['(', ' ']).next().unwrap_or_default() {
                "BOOL" | "BOOLEAN" => Self::Only(Type::Boolean),
                "DATE" => Self::Only(Type::Date),
                "TIME" if !has(&["WITH TIME ZONE"]) => Self::Only(Type::Time),
                "TIMESTAMPTZ" => Self::Only(Type::Timestamptz),
                "TIMESTAMP" if has(&["WITH TIME ZONE"]) => Self::Only(Type::Timestamptz),
                "TIMESTAMP" | "DATETIME" => Self::Only(Type::Timestamp),
                _ => Self::Guess,
            },
        }
    }
}

impl Fit for Target {
    fn fit_value<'a>(&self, value: &'a Value) -> Result<Cow<'a, Value>> {
        self.fit(value)
    }
}

/// The type that a column of this `declared` type is read as, if that says one, and its scale.
pub(super) fn declared_type(declared: &str) -> (Option<Type>, i16) {
    let is = |word| declared.to_ascii_uppercase().contains(word);
    let ty = match Holds::declared(declared) {
        Holds::Decimal { scale, .. } => return (Some(Type::Decimal), scale),
        Holds::Only(ty) => Some(ty),
        Holds::Text { .. } => Some(Type::Text),
        Holds::Anything => is("BLOB").then_some(Type::Bytes),
        Holds::Guess => is("JSON").then_some(Type::Json),
    };
    (ty, 0)
}

impl Target {
    pub fn new(name: String, declared: &str, is_key: bool) -> Self {
        Self { name, holds: Holds::declared(declared), is_key }
    }

    pub fn holds_integers(&self) -> bool {
        matches!(self.holds, Holds::Only(Type::Integer))
    }

    #[inline]
    fn takes_as_is(&self, value: &Value) -> bool {
        match (self.holds, value) {
            (_, Value::Null) => !self.is_key,
            (Holds::Only(Type::Integer), Value::Boolean(_)) => true,
            (Holds::Only(ty), _) => value.ty() == Some(ty),
            (
                Holds::Text { length: None },
                Value::Text(_) | Value::Decimal(_) | Value::Date(_) | Value::Timestamptz(_),
            ) => true,
            (holds, _) => matches!(holds, Holds::Anything),
        }
    }

    fn fit<'a>(&self, value: &'a Value) -> Result<Cow<'a, Value>> {
        let fitted = match (self.holds, value) {
            _ if self.takes_as_is(value) => return Ok(Cow::Borrowed(value)),
            (_, Value::Null) => return Err(Error::new(class::NOT_NULL, "a key cannot be NULL")),
            (Holds::Only(ty), _) => fit::exactly(value, ty)?,
            (Holds::Text { length }, _) => {
                let text = value.to_string();
                match length.filter(|length| text.chars().count() > *length) {
                    Some(length) => {
                        return Err(Error::conversion(format!(
                            "it holds {length} characters at most"
                        )));
                    }
                    None => text.into(),
                }
            }
            (Holds::Decimal { precision, scale }, _) => {
                fit_decimal(&value.get()?, precision, scale)?
            }
            (Holds::Guess, Value::Decimal(number)) => as_number(number)?,
            (Holds::Guess, Value::Text(text)) if is_changed_as_number(text) => {
                return Err(stored_as_number(text));
            }
            (Holds::Guess, Value::Json(text)) if is_changed_as_number(text) => {
                return Err(stored_as_number(text));
            }
            (Holds::Guess | Holds::Anything, _) => return Ok(Cow::Borrowed(value)),
        };
        Ok(Cow::Owned(fitted))
    }
}

fn fit_decimal(number: &Decimal, precision: Option<usize>, scale: i16) -> Result<Value> {
    let Some(precision) = precision else { return as_number(number) };
    let rounded = number.round(scale)?;
    if significant(&rounded).len() > precision {
        return Err(Error::conversion(format!(
            "\"{number}\" has more than its {precision} digits"
        )));
    }
    as_number(&rounded)
}

/// A numeric column holds a whole number of 64 bits as it is, and any other as a float.
fn as_number(number: &Decimal) -> Result<Value> {
    let whole = number.trunc(0)?;
    if let Some(units) = whole.units().filter(|_| whole == *number) {
        return Ok(units.into());
    }
    if significant(number).trim_end_matches('0').len() <= FLOAT_DIGITS {
        // It also has to lie within a float's range.
        return fit::exactly(&number.clone().into(), Type::Float);
    }
    Err(Error::conversion(format!("SQLite would store \"{number}\" as a float, and lose digits"))
        .with_hint("declare the column as TEXT"))
}

fn is_changed_as_number(text: &str) -> bool {
    text.trim().parse::<f64>().is_ok()
        && text.contains(|c: char| c.is_ascii_digit())
        && !text.parse::<i64>().is_ok_and(|n| n.to_string() == text)
}

fn stored_as_number(text: &str) -> Error {
    Error::conversion(format!("SQLite would store \"{text}\" as a number"))
        .with_hint("declare the column as TEXT")
}
