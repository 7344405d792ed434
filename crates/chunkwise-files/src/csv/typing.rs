//! Turns a record's cells into a row of typed values.

use chunkwise_core::{Error, Result, Schema, Type, Value, class};
use chunkwise_row::Row;

use super::records::Record;
use super::{CTRL_Z, likely_cause};

/// Room for computed columns, so that adding a few does not move the row.
const SPARE_COLUMNS: usize = 4;

pub(super) struct Typing {
    schema: Schema,
    scratch: String,
    /// The last row that had a value of the wrong type, with NULL for each such.
    pub remains: Option<Row>,
}

impl Typing {
    pub fn new(schema: Schema) -> Self {
        Self { schema, scratch: String::new(), remains: None }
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
            return Err(wrong_cell_count(record, columns.len()));
        }
        let mut values = Vec::with_capacity(columns.len() + SPARE_COLUMNS);
        let mut misfit = None;
        for (cell, column) in record.cells.iter().zip(columns) {
            values.push(match (cell.text(record.text, &mut self.scratch), column.ty) {
                ("", ty) if ty != Type::Text || !cell.is_quoted() => Value::Null,
                (text, Type::Text) => Value::from(text),
                (text, ty) => Value::parse(text, ty).unwrap_or_else(|error| {
                    misfit.get_or_insert(error.about(format_args!("column `{}`", column.name)));
                    Value::Null
                }),
            });
        }
        let Some(error) = misfit else { return Ok(Row(values)) };
        self.remains = Some(Row(values));
        Err(error)
    }
}

fn wrong_cell_count(record: &Record<'_>, expected: usize) -> Error {
    let found = record.cell_count;
    let cells = if expected == 1 { "cell" } else { "cells" };
    Error::new(class::PARSE, format!("expected {expected} {cells}, found {found}"))
        .with_hint(likely_cause::of_cell_count(record, expected))
}
