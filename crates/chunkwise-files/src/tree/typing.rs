//! Turns a record's values into a row.

use chunkwise_core::{Decimal, Error, Result, Type, Value, class};
use chunkwise_row::Row;

use super::columns::{Columns, TreeField};
use super::{Found, Kind, Syntax};

/// Room for computed columns, so that adding a few does not move the row.
const SPARE_COLUMNS: usize = 4;

pub(super) struct Typing<S: Syntax> {
    pub columns: Columns<S>,
    records: u64,
    /// For each column, the number of the last record that had it.
    last_seen: Vec<u64>,
    /// The last row that had a value of the wrong type, with NULL for each such.
    pub remains: Option<Row>,
}

impl<S: Syntax> Typing<S> {
    pub fn new(columns: Columns<S>) -> Self {
        Self { last_seen: vec![0; columns.fields.len()], columns, records: 0, remains: None }
    }

    /// The memory of one row, without the text that is too long to lie inside a value.
    pub fn row_bytes(&self) -> usize {
        size_of::<Row>() + (self.last_seen.len() + SPARE_COLUMNS) * size_of::<Value>()
    }

    pub fn row(&mut self, syntax: &S, raw: &[u8]) -> Result<Row> {
        let (record, Columns { fields, shape, is_whole, .. }) = (as_text(raw)?, &self.columns);
        let mut values = Vec::with_capacity(fields.len() + SPARE_COLUMNS);
        values.resize(fields.len(), Value::Null);
        let mut misfit = None;
        self.records += 1;
        syntax.extract(record, shape, *is_whole, &mut |column, found| {
            let field = &fields[column];
            let about = |error: Error| error.about(format_args!("column `{}`", field.name));
            if std::mem::replace(&mut self.last_seen[column], self.records) == self.records {
                return Err(about(repeated(found.kind)));
            }
            match value(field, found, record) {
                Ok(value) => values[column] = value,
                Err(error) => _ = misfit.get_or_insert_with(|| about(error)),
            }
            Ok(())
        })?;
        let Some(error) = misfit else { return Ok(Row(values)) };
        self.remains = Some(Row(values));
        Err(error)
    }

    /// The columns that the job names and no record so far has had. It tells them only once.
    pub fn take_unseen(&mut self) -> impl Iterator<Item = &str> {
        let last = self.records;
        let columns = self.columns.fields.iter().zip(&mut self.last_seen);
        columns.filter_map(move |(field, seen)| {
            (std::mem::replace(seen, last) == 0 && last > 0 && !field.is_surveyed)
                .then_some(field.name.as_str())
        })
    }
}

pub(super) fn as_text(raw: &[u8]) -> Result<&str> {
    str::from_utf8(raw).map_err(|error| {
        let message = format!("byte {} of the record is not valid UTF-8", error.valid_up_to() + 1);
        Error::new(class::PARSE, message)
            .with_hint("set `encoding` to the file's own, such as `windows-1252`")
    })
}

fn repeated(kind: Kind) -> Error {
    let error = Error::new(class::PARSE, "the record has it twice");
    match kind {
        Kind::Text => error.with_hint(
            "make what repeats the `records`, or take one of them in `fields`, as in `item[2]`",
        ),
        _ => error,
    }
}

fn value(field: &TreeField, found: &Found<'_>, record: &str) -> Result<Value> {
    let (&Found { kind, text, .. }, ty) = (found, field.ty);
    match (kind, ty) {
        (Kind::Null, _) => Ok(Value::Null),
        (Kind::Nested, Type::Json) => Ok(Value::Json(text.into())),
        (Kind::Nested, _) => Err(Error::conversion(format!("an object or array is no {ty}"))
            .with_hint("give the column the type `json`, or name a part of it in `fields`")),
        _ if field.spelling.is_null(text) => Ok(Value::Null),
        (_, Type::Text) => Ok(text.into()),
        (Kind::String | Kind::Number | Kind::Boolean, Type::Json) => {
            Ok(Value::Json(record[found.span.clone()].into()))
        }
        (Kind::Number, Type::Decimal | Type::Float) => Value::parse(text, ty),
        (Kind::Number, Type::Integer) => {
            Value::parse(text, ty).or_else(|error| whole_number(text).ok_or(error))
        }
        (Kind::Boolean, Type::Boolean) => Ok((text == "true").into()),
        // As a number, a code such as "007" would lose its zeros.
        _ if field.is_surveyed => {
            let message = format!("its first value made it {ty}, and this one is of another kind");
            Err(Error::conversion(message).with_hint("give the column its type in `types`"))
        }
        _ if text.trim_ascii().is_empty() => Ok(Value::Null),
        _ => field.spelling.parse(text, ty),
    }
}

/// JSON has only one kind of number, in which 3.0 is 3.
fn whole_number(text: &str) -> Option<Value> {
    let number: Decimal = text.parse().ok()?;
    let whole = number.trunc(0).ok().filter(|whole| *whole == number)?;
    Value::from(whole).convert(Type::Integer).ok()
}
