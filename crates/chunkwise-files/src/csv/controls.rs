//! Headers and trailers in a CSV file.

use chunkwise_core::{Column, Result, Schema, Type, Value};

use super::{CsvFormat, CsvWriter};
use crate::Field;
use crate::control::{Beginning, Controlled, Controls, Encoder, Medium};
use crate::output::Layout;
use crate::writer::FileWriter;

impl CsvWriter {
    /// Adds headers and trailers, so call it behind the other settings of CSV. Each field is a cell, for which
    /// only its content and its spelling count. The columns' names follow the file's header, and are no record.
    pub fn controls(self, controls: Controls) -> FileWriter<Controlled<CsvFormat>> {
        self.wrapped(|format| Controlled::new(format, controls))
    }
}

impl CsvFormat {
    fn into_encoder(mut self) -> Encoder {
        Box::new(move |values, out| self.push_line(values, out))
    }
}

impl Medium for CsvFormat {
    fn begin(&mut self, schema: &Schema, _: &mut Controls) -> Result<Beginning> {
        self.prepare(schema)?;
        let layout = Layout::new(self.mark()?, self.settings().as_bytes());
        Ok(Beginning { layout, names: self.names_line()?, rows: Some(self.clone().into_encoder()) })
    }

    fn encoder(&self, fields: &[Field], types: &[Option<Type>], _: &[Value]) -> Result<Encoder> {
        let cells = fields.iter().zip(types).zip(1_usize..).map(|((field, ty), number)| {
            (
                number.to_string(),
                ty.unwrap_or(Type::Text),
                field.spelling.clone().or(&self.columns.spelling),
            )
        });
        let mut format = self.clone();
        format.columns.types = cells.collect();
        format.prepare(&Schema::new(
            format.columns.types.iter().map(|(name, ty, _)| Column::new(name, *ty)),
        )?)?;
        Ok(format.into_encoder())
    }
}
