//! CSV. Reading goes from bytes to lines (`lines`), cells (`split`), records (`records`), and rows (`typing`).

mod blank_lines;
mod controls;
mod format;
pub(crate) mod header;
mod likely_cause;
pub(crate) mod lines;
mod malformed;
mod masker;
mod opened;
mod preamble;
mod reader;
mod records;
mod several;
mod split;
mod typing;
mod walk;
mod writer;

use chunkwise_core::{Error, Result};

pub use self::format::CsvFormat;
pub use self::reader::CsvReader;
pub use self::several::CsvField;
pub use self::writer::CsvWriter;
use crate::Encoding;

const CTRL_Z: u8 = 0x1A;

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// How cells are stored and told apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Dialect {
    pub encoding: Encoding,
    pub delimiter: u8,
    pub quote: Option<u8>,
    /// Whether spaces around a cell are no part of it.
    pub trim: bool,
}

impl Default for Dialect {
    fn default() -> Self {
        Self { encoding: Encoding::UTF_8, delimiter: b',', quote: Some(b'"'), trim: false }
    }
}

impl Dialect {
    /// A byte outside ASCII would cut characters in two.
    fn checked(self) -> Result<Self> {
        let is_fit = |byte: u8| byte.is_ascii() && !is_line_end(byte);
        if !is_fit(self.delimiter) || Some(self.delimiter) == self.quote {
            let message =
                "`delimiter` must be an ASCII character other than the quote or a line end";
            return Err(Error::config(message));
        }
        if !self.quote.is_none_or(is_fit) {
            return Err(Error::config("`quote` must be an ASCII character other than a line end"));
        }
        Ok(self)
    }
}

/// How to find a file's records.
#[derive(Clone)]
pub(crate) struct Framing {
    /// A byte-order mark goes before it.
    pub encoding: Encoding,
    pub force_encoding: bool,
    pub delimiter: Option<u8>,
    pub quote: Option<u8>,
    pub trim: bool,
    pub skip_lines: u64,
    pub skip_footer: u64,
    pub max_record_bytes: usize,
    pub max_columns: usize,
}

impl Default for Framing {
    fn default() -> Self {
        let Dialect { encoding, quote, .. } = Dialect::default();
        Self {
            encoding,
            force_encoding: false,
            delimiter: None,
            quote,
            trim: false,
            skip_lines: 0,
            skip_footer: 0,
            max_record_bytes: 16 << 20,
            max_columns: 10_000,
        }
    }
}

impl Framing {
    /// The dialect of a file that says nothing about its own.
    fn dialect(&self) -> Result<Dialect> {
        let delimiter = self.delimiter.unwrap_or(Dialect::default().delimiter);
        Dialect { encoding: self.encoding, delimiter, quote: self.quote, trim: self.trim }.checked()
    }
}
