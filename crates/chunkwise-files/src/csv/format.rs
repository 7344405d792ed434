//! Values as the text of a CSV record.

use chunkwise_core::{Masker, Result, Schema, Value};

use super::masker::CsvMasker;
use super::{CTRL_Z, DEFAULT_DELIMITER, QUOTE, is_line_end};

/// Records as [`CsvWriter`](crate::CsvWriter) writes them. A reader whose input has no text of its own
/// can give its rejects this one, and replay them through a [`CsvReader`](crate::CsvReader).
#[derive(Clone, Copy, Debug)]
pub struct CsvFormat {
    pub(super) delimiter: u8,
}

impl Default for CsvFormat {
    fn default() -> Self {
        Self { delimiter: DEFAULT_DELIMITER }
    }
}

impl CsvFormat {
    /// Appends `values` as one record, without a line end.
    pub fn push_record(self, values: &[Value], out: &mut Vec<u8>) {
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                out.push(self.delimiter);
            }
            if !value.is_null() {
                self.push_cell(value, out);
            }
        }
    }

    /// What hides `columns` in records of `schema`.
    pub fn masker(self, schema: &Schema, columns: &[String]) -> Result<Box<dyn Masker>> {
        Ok(Box::new(CsvMasker::new(schema, columns, self.delimiter)?))
    }

    fn push_cell(self, value: &Value, out: &mut Vec<u8>) {
        let start = out.len();
        value.write_text(out);
        let cell = &out[start..];
        let needs_quotes = match value {
            Value::Integer(_) | Value::Decimal(_) | Value::Date(_)
                if !matches!(self.delimiter, b'-' | b'.' | b'0'..=b'9') =>
            {
                false
            }
            // With no early exit, this is vectorised.
            _ => cell.iter().fold(matches!(cell, [] | [CTRL_Z]), |found, &byte| {
                found | (byte == self.delimiter) | (byte == QUOTE) | is_line_end(byte)
            }),
        };
        if !needs_quotes {
            return;
        }
        let content = out.split_off(start);
        out.push(QUOTE);
        for byte in content {
            if byte == QUOTE {
                out.push(QUOTE);
            }
            out.push(byte);
        }
        out.push(QUOTE);
    }
}
