//! Turns a record's cells into a row of typed values.

use chunkwise_core::{Error, Result, Schema, Type, Value, class};
use chunkwise_row::Row;

use super::header::folded;
use super::records::Record;
use super::{CTRL_Z, likely_cause};
use crate::Spelling;

/// Room for computed columns, so that adding a few does not move the row.
const SPARE_COLUMNS: usize = 4;

pub(super) struct Typing {
    schema: Schema,
    /// Each column's, unless it is the default, which is read by a shorter way.
    spellings: Vec<Option<Spelling>>,
    scratch: String,
    /// Whether all that it has seen of the file may be a title.
    pub is_at_top: bool,
    /// The last row that had a value of the wrong type, with NULL for each such.
    pub remains: Option<Row>,
}

impl Typing {
    pub fn new((schema, spellings): (Schema, Vec<Spelling>)) -> Self {
        let spellings =
            spellings.into_iter().map(|own| (own != Spelling::default()).then_some(own)).collect();
        Self { schema, spellings, scratch: String::new(), is_at_top: true, remains: None }
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The memory of one row, without the text that is too long to lie inside a value.
    pub fn row_bytes(&self) -> usize {
        size_of::<Row>() + (self.schema.columns().len() + SPARE_COLUMNS) * size_of::<Value>()
    }

    pub fn nulls(&self) -> Row {
        Row(vec![Value::Null; self.schema.columns().len()])
    }

    pub fn row(&mut self, record: &Record<'_>) -> Result<Row> {
        let columns = self.schema.columns();
        if record.text.as_bytes() == [CTRL_Z] {
            let message = "the line is a Ctrl-Z (0x1A), with which DOS marks a file's end";
            return Err(Error::new(class::PARSE, message).with_hint("remove that line"));
        }
        if record.cell_count != columns.len() {
            return Err(wrong_cell_count(record, columns.len(), self.is_at_top));
        }
        let mut values = Vec::with_capacity(columns.len() + SPARE_COLUMNS);
        let mut misfit = None;
        for ((cell, column), spelling) in record.cells.iter().zip(columns).zip(&self.spellings) {
            let text = cell.text(record.text, &mut self.scratch);
            // A value that is made in its place is not copied there, which would stall the processor.
            match (column.ty, spelling) {
                (Type::Text, None) if !text.is_empty() => {
                    values.push(Value::from(text));
                    continue;
                }
                (Type::Integer, None) if let Ok(number) = text.parse() => {
                    values.push(Value::Integer(number));
                    continue;
                }
                (Type::Decimal, None)
                    if !text.is_empty()
                        && let Ok(number) = text.parse() =>
                {
                    values.push(Value::Decimal(number));
                    continue;
                }
                _ => {}
            }
            let refuse = |error| {
                misfit.get_or_insert_with(|| explained(error, text, &column.name, record));
                Value::Null
            };
            values.push(cell_value(text, cell.is_quoted(), column.ty, spelling.as_ref(), refuse));
        }
        let Some(error) = misfit else {
            self.is_at_top = false;
            return Ok(Row(values));
        };
        self.remains = Some(Row(values));
        Err(error)
    }
}

/// `spelling` is `None` for the default, which is read by a shorter way.
#[inline]
pub(super) fn cell_value(
    text: &str,
    is_quoted: bool,
    ty: Type,
    spelling: Option<&Spelling>,
    refuse: impl FnOnce(Error) -> Value,
) -> Value {
    match (text, ty, spelling) {
        ("", ty, _) if ty != Type::Text || !is_quoted => Value::Null,
        // The second try is for the hint.
        (_, ty, None) => Value::parse(text, ty)
            .unwrap_or_else(|_| Spelling::default().parse(text, ty).unwrap_or_else(refuse)),
        (_, ty, Some(spelling)) => spelling.parse(text, ty).unwrap_or_else(refuse),
    }
}

#[cold]
fn explained(error: Error, text: &str, column: &str, record: &Record<'_>) -> Error {
    let error = error.about(format_args!("column `{column}`"));
    if folded(text) == folded(column) {
        let line = record.line;
        return error.with_hint(format!(
            "this line seems to be a header: remove it, or with `names` set `skip-lines = {line}`"
        ));
    }
    if text.trim_ascii().is_empty() {
        return error.with_hint("if spaces stand for no value, set `trim = true`");
    }
    let has_gaps =
        2 * record.cells.iter().filter(|cell| cell.span().is_empty()).count() >= record.cell_count;
    let footer =
        (has_gaps || likely_cause::is_total(record)).then(|| likely_cause::of_footer(record));
    footer.flatten().into_iter().fold(error, Error::with_hint)
}

fn wrong_cell_count(record: &Record<'_>, expected: usize, is_first: bool) -> Error {
    let found = record.cell_count;
    let cells = if expected == 1 { "cell" } else { "cells" };
    Error::new(class::PARSE, format!("expected {expected} {cells}, found {found}"))
        .quoting_no_value()
        .with_hint(likely_cause::of_cell_count(record, expected, is_first))
}
