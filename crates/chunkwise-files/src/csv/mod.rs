//! CSV. Reading goes from bytes to cells (`split`), records (`records`), and rows (`typing`).

mod blank_lines;
mod format;
mod header;
mod likely_cause;
mod masker;
mod reader;
mod records;
mod split;
mod typing;
mod writer;

use chunkwise_core::{Error, Result};

pub use self::format::CsvFormat;
pub use self::reader::CsvReader;
pub use self::writer::CsvWriter;

const QUOTE: u8 = b'"';
const CTRL_Z: u8 = 0x1A;
const DEFAULT_DELIMITER: u8 = b',';

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// A delimiter outside ASCII would cut characters in two.
fn check_delimiter(delimiter: u8) -> Result<()> {
    if delimiter.is_ascii() && delimiter != QUOTE && !is_line_end(delimiter) {
        return Ok(());
    }
    Err(Error::config("`delimiter` must be an ASCII character other than a quote or a line end"))
}
