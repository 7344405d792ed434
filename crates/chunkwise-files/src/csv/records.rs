//! The records of a file, as untyped cells, with their lines and the position behind each.

use chunkwise_core::{Error, Progress, Result, class};
use serde::{Deserialize, Serialize};

use super::split::{Cell, Splitter, StrayText};
use super::{is_line_end, likely_cause};
use crate::input::{InputFile, Prefix};

const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";
const SAVE_AS_UTF8: &str = "save the file as UTF-8, or convert it with `iconv`";
const DOUBLE_QUOTES: &str = "close the quote, and write a quote inside a quoted cell twice";

/// Where a [`CsvReader`](crate::CsvReader) stands: a byte offset, its line, and a hash of all the
/// bytes before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CsvPosition {
    #[serde(flatten)]
    prefix: Prefix,
    line: u64,
}

/// A well-formed record, or a blank line, which has no cells.
pub(super) struct Record<'a> {
    pub text: &'a str,
    /// No more than the limit on columns.
    pub cells: &'a [Cell],
    pub cell_count: usize,
    /// What happens to be in the buffer behind it.
    pub following: &'a [u8],
}

impl Record<'_> {
    /// Spaces and tabs are text only where they can be a whole row of `columns` cells.
    pub fn is_blank(&self, columns: usize) -> bool {
        self.cell_count != columns && self.text.bytes().all(|byte| matches!(byte, b' ' | b'\t'))
    }
}

/// A record is consumed without its line end, so that none waits for the byte behind a CR. A blank
/// line is consumed with the first byte of its end, so that the position moves past it.
pub(super) struct Records {
    input: InputFile,
    splitter: Splitter,
    max_record_bytes: usize,
    /// The line of the next byte.
    line: u64,
    record_line: u64,
    record_bytes: Option<usize>,
    /// The offset behind the byte-order mark.
    text_start: u64,
}

impl Records {
    pub fn new(input: InputFile, splitter: Splitter, max_record_bytes: usize) -> Self {
        Self {
            input,
            splitter,
            max_record_bytes,
            line: 1,
            record_line: 1,
            record_bytes: None,
            text_start: 0,
        }
    }

    /// Passes a UTF-8 byte-order mark, and refuses UTF-16.
    pub fn skip_byte_order_mark(&mut self) -> Result<()> {
        match self.input.peek(UTF8_MARK.len())? {
            UTF8_MARK => self.input.consume(UTF8_MARK.len()),
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => {
                let error = Error::config("the file starts with the byte-order mark of UTF-16");
                return Err(error.with_hint(SAVE_AS_UTF8));
            }
            _ => {}
        }
        if let [1..=0x7F, 0, 1..=0x7F, 0] | [0, 1..=0x7F, 0, 1..=0x7F] = self.input.peek(4)? {
            return Err(probably_utf16());
        }
        self.text_start = self.input.offset();
        Ok(())
    }

    /// Goes on to `position` without parsing, if all before it is unchanged.
    pub fn resume(&mut self, position: CsvPosition) -> Result<()> {
        self.record_bytes = None;
        self.input.skip(position.prefix)?;
        self.line = position.line;
        if self.is_behind_record() && self.input.peek(1)?.iter().any(|byte| !is_line_end(*byte)) {
            let message = format!("line {} has grown since it was committed", self.line);
            return Err(self.input.changed(message));
        }
        Ok(())
    }

    /// The next record. A `data` error leaves it behind the bad one, and any other in front of it.
    pub fn next(&mut self) -> Result<Option<Record<'_>>> {
        self.record_bytes = None;
        let Some(first) = self.skip_line_end()? else { return Ok(None) };
        self.record_line = self.line;
        if is_line_end(first) {
            self.input.consume(1);
            self.line += 1;
            self.record_bytes = Some(0);
            let following = self.input.pending();
            return Ok(Some(Record { text: "", cells: &[], cell_count: 0, following }));
        }
        let length = self.split()?;
        if let Some(stray) = self.splitter.stray_text.filter(|stray| stray.follows_line_break) {
            return Err(self.runaway_quote(stray));
        }
        self.consume_record(length);
        self.line += self.splitter.line_breaks;
        if let Some(stray) = self.splitter.stray_text {
            return Err(self.stray_text(stray));
        }
        let text = str::from_utf8(self.input.consumed(length)).map_err(|error| {
            let message = format!(
                "byte {} of the record is not valid UTF-8: \
                 the file is probably in another encoding",
                error.valid_up_to() + 1
            );
            Error::new(class::PARSE, message).with_hint(SAVE_AS_UTF8)
        })?;
        let Splitter { cells, cell_count, .. } = &self.splitter;
        Ok(Some(Record { text, cells, cell_count: *cell_count, following: self.input.pending() }))
    }

    /// The bytes of the last record, good or bad, if there is one.
    pub fn raw(&self) -> Option<&[u8]> {
        self.record_bytes.map(|count| self.input.consumed(count))
    }

    /// The last record as the first line of another file, with this one's byte-order mark. A lone
    /// CR becomes LF, since it would join the end of a blank line behind it.
    pub fn take_heading(&mut self) -> Result<Vec<u8>> {
        let mark = if self.text_start > 0 { UTF8_MARK } else { &[] };
        let mut heading = [mark, self.raw().unwrap_or_default()].concat();
        self.record_bytes = None;
        let is_crlf = self.input.peek(1)? == b"\r" && self.input.peek(2)? == b"\r\n";
        heading.extend_from_slice(if is_crlf { b"\r\n" } else { b"\n" });
        Ok(heading)
    }

    /// The line on which the last record starts.
    pub fn record_line(&self) -> u64 {
        self.record_line
    }

    pub fn position(&self) -> CsvPosition {
        CsvPosition { prefix: self.input.prefix(), line: self.line }
    }

    pub fn progress(&self) -> Option<Progress> {
        self.input.progress()
    }

    fn is_behind_record(&self) -> bool {
        self.input.offset() > self.text_start
            && self.input.last_consumed().is_some_and(|byte| !is_line_end(byte))
    }

    /// Passes what is left of the last line's end, and returns the next line's first byte.
    fn skip_line_end(&mut self) -> Result<Option<u8>> {
        loop {
            match self.input.pending().first().copied() {
                Some(b'\n') if self.input.last_consumed() == Some(b'\r') => self.input.consume(1),
                Some(byte) if is_line_end(byte) && self.is_behind_record() => {
                    self.line += 1;
                    self.input.consume(1);
                }
                None if self.input.fill()? => {}
                first => return Ok(first),
            }
        }
    }

    /// Reads until the next record is pending, and returns its length.
    fn split(&mut self) -> Result<usize> {
        self.splitter.start_record();
        loop {
            let found = self.splitter.split(self.input.pending());
            let length = found.unwrap_or(self.input.pending().len());
            if length > self.max_record_bytes {
                return Err(self.too_long());
            }
            if found.is_some() {
                return Ok(length);
            }
            if !self.input.fill()? {
                if self.splitter.in_quotes() {
                    return Err(self.unclosed_quote());
                }
                self.splitter.finish();
                return Ok(length);
            }
        }
    }

    fn consume_record(&mut self, length: usize) {
        self.input.consume(length);
        self.record_bytes = Some(length);
    }

    /// Not a `data` error: where the next record starts is not known, so this one cannot be skipped.
    fn too_long(&self) -> Error {
        let limit = self.max_record_bytes;
        let hint = match self.splitter.in_quotes() {
            true => "look for a quote that is never closed, or raise `max-record-bytes`",
            false => "check that this is a CSV file, or raise `max-record-bytes`",
        };
        Error::config(format!("the record is longer than the limit of {limit} bytes"))
            .with_hint(hint)
    }

    /// A `data` error only on the last line. Elsewhere, skipping it would drop all later records.
    fn unclosed_quote(&mut self) -> Error {
        let message =
            format!("the quote that opens cell {} is never closed", self.splitter.cell_count + 1);
        let rest = self.input.pending();
        let first_line = rest.iter().position(|byte| is_line_end(*byte)).unwrap_or(rest.len());
        let error = if rest[first_line..].iter().all(|byte| is_line_end(*byte)) {
            self.consume_record(first_line);
            Error::new(class::PARSE, message)
        } else {
            Error::config(format!("{message}, so the rest of the file cannot be read"))
        };
        error.with_hint(format!("{DOUBLE_QUOTES}; or the file may be cut off"))
    }

    /// Not a `data` error: the second quote probably opens a cell of a later record, so what follows
    /// may be the inside of that cell.
    fn runaway_quote(&self, stray: StrayText) -> Error {
        let (cell, last_line) = (stray.cell, self.line + self.splitter.line_breaks);
        Error::config(format!(
            "the quote that opens cell {cell} seems not to be closed: the record runs on to line \
             {last_line}, with text after a closing quote, so where the next one starts is not known"
        ))
        .with_hint(DOUBLE_QUOTES)
    }

    fn stray_text(&self, stray: StrayText) -> Error {
        let mut message = format!("cell {} has text after its closing quote", stray.cell);
        if self.line > self.record_line {
            message += &format!(" (the record runs on to line {})", self.line);
        }
        let hint = likely_cause::delimiter_among(&[stray.byte]);
        Error::new(class::PARSE, message).with_hint(hint.unwrap_or_else(|| DOUBLE_QUOTES.into()))
    }
}

pub(super) fn probably_utf16() -> Error {
    Error::config("the first line holds NUL bytes: the file is probably in UTF-16")
        .with_hint(SAVE_AS_UTF8)
}
