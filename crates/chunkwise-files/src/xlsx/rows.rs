//! Turns a sheet's cells into rows of typed values, and into the CSV that stands for them in rejects.

use chunkwise_core::{Error, Result, Schema, Type, Value, class};
use chunkwise_row::Row;

use super::cell::Cell;
use super::sheet::{Cells, letters_of};
use crate::{CsvFormat, Spelling};

pub(super) struct Rows {
    pub schema: Schema,
    spellings: Vec<Spelling>,
    /// The sheet's column in which the table starts.
    first: usize,
    pub heading: Vec<u8>,
    pub raw: Vec<u8>,
    /// The last row that had a value of the wrong type, with NULL for each such.
    pub remains: Option<Row>,
}

impl Rows {
    pub fn new((schema, spellings): (Schema, Vec<Spelling>), first: usize) -> Self {
        let names: Vec<_> = schema.columns().iter().map(|it| Value::from(&*it.name)).collect();
        let mut heading = Vec::new();
        CsvFormat::default().push_record(&names, &mut heading);
        heading.push(b'\n');
        Self { schema, spellings, first, heading, raw: Vec::new(), remains: None }
    }

    pub fn row(&mut self, Cells { row, cells }: &Cells) -> Result<Row> {
        let columns = self.schema.columns();
        let (mut values, mut texts) = (vec![Value::Null; columns.len()], Vec::new());
        texts.resize(columns.len(), Value::Null);
        let (mut misfit, mut stray) = (None, None);
        for (at, cell) in cells {
            let place = || format!("cell {}{row}", letters_of(*at));
            let Some(index) = at.checked_sub(self.first).filter(|index| *index < columns.len())
            else {
                if !cell.text().trim().is_empty() {
                    texts.push(cell.text().into());
                    stray.get_or_insert_with(place);
                }
                continue;
            };
            let (column, spelling) = (&columns[index], &self.spellings[index]);
            let value = cell.value(column.ty, spelling);
            texts[index] = cell.exported_text(value.as_ref().ok(), spelling).into();
            match value {
                Ok(value) => values[index] = value,
                Err(error) if misfit.is_none() => {
                    let error = error.about(format_args!("column `{}`, {}", column.name, place()));
                    misfit = Some(perhaps_footer(error, cell, column.ty));
                }
                Err(_) => {}
            }
        }
        self.raw.clear();
        CsvFormat::default().push_record(&texts, &mut self.raw);
        if let Some(place) = stray {
            return Err(Error::new(class::PARSE, format!("{place} is in no column")).with_hint(
                "give its column a name; if a title stands above the header, set `skip-lines`",
            ));
        }
        let Some(error) = misfit else { return Ok(Row(values)) };
        self.remains = Some(Row(values));
        Err(error)
    }
}

fn perhaps_footer(error: Error, cell: &Cell, ty: Type) -> Error {
    match cell {
        Cell::Text(text) if ty != Type::Json && text.trim().starts_with(char::is_alphabetic) => {
            error.with_hint("if a total row or footnotes start here, set `skip-footer`")
        }
        _ => error,
    }
}
