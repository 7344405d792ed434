//! Finds the end of one record, and its cells. It does no I/O, and scans no record twice.

use std::ops::Range;

use memchr::memchr3;

use super::{Dialect, is_line_end};

/// Where a cell's content lies in its record, without the quotes around it.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    start: usize,
    end: usize,
    quoting: Quoting,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    None,
    Around,
    /// Around it, and doubled within it.
    Within,
}

impl Cell {
    pub fn is_quoted(self) -> bool {
        self.quoting != Quoting::None
    }

    /// Where it lies in its record, with its quotes.
    pub fn span(self) -> Range<usize> {
        let quote = usize::from(self.is_quoted());
        self.start - quote..self.end + quote
    }

    /// The cell without the spaces at its end, unless they are in quotes.
    fn trimmed(self, record: &[u8]) -> Self {
        let spaces = record[self.start..self.end].iter().rev().take_while(|byte| **byte == b' ');
        if self.is_quoted() { self } else { Self { end: self.end - spaces.count(), ..self } }
    }

    /// The cell's text, in a record that need not be valid UTF-8.
    pub fn lossy_text(self, record: &[u8]) -> String {
        let content = String::from_utf8_lossy(&record[self.start..self.end]);
        match self.quoting {
            Quoting::Within => {
                let quote = char::from(record[self.end]).to_string();
                content.replace(&quote.repeat(2), &quote)
            }
            Quoting::None | Quoting::Around => content.into(),
        }
    }

    /// The cell's text, which is in `scratch` if quotes had to be undoubled.
    #[inline(always)]
    pub fn text<'a>(self, record: &'a str, scratch: &'a mut String) -> &'a str {
        let content = &record[self.start..self.end];
        match self.quoting {
            Quoting::Within => undoubled(content, record.as_bytes()[self.end], scratch),
            Quoting::None | Quoting::Around => content,
        }
    }
}

fn undoubled<'a>(mut content: &str, quote: u8, scratch: &'a mut String) -> &'a str {
    scratch.clear();
    while let Some(at) = memchr::memchr(quote, content.as_bytes()) {
        scratch.push_str(&content[..=at]);
        content = &content[at + 2..];
    }
    scratch.push_str(content);
    scratch
}

/// A byte that follows a closing quote, and is neither the delimiter nor a line end.
#[derive(Clone, Copy)]
pub(super) struct StrayText {
    /// Counted from 1.
    pub cell: usize,
    pub byte: u8,
    /// Whether its cell was opened on an earlier line.
    pub follows_line_break: bool,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    BeforeCell,
    Unquoted,
    Quoted(Quoting),
    /// Behind a quote that either closes its cell or is the first of two.
    AfterQuote(Quoting),
}

/// How far a record is split. It outlives a refill, so that a long record is not scanned again.
#[derive(Clone, Copy, Default)]
struct Cursor {
    state: State,
    next: usize,
    cell_start: usize,
}

pub(super) struct Splitter {
    delimiter: u8,
    quote: Option<u8>,
    trim: bool,
    /// Further cells are only counted, so that a record of delimiters takes no memory.
    max_cells: usize,
    cursor: Cursor,
    pub cells: Vec<Cell>,
    pub cell_count: usize,
    /// The line ends inside quoted cells.
    pub line_breaks: u64,
    pub stray_text: Option<StrayText>,
}

impl Splitter {
    pub fn new(Dialect { delimiter, quote, trim, .. }: Dialect, max_cells: usize) -> Self {
        Self {
            delimiter,
            quote,
            trim: trim && delimiter != b' ',
            max_cells,
            cursor: Cursor::default(),
            cells: Vec::new(),
            cell_count: 0,
            line_breaks: 0,
            stray_text: None,
        }
    }

    #[inline]
    pub fn start_record(&mut self) {
        self.cursor = Cursor::default();
        self.cells.clear();
        self.cell_count = 0;
        self.line_breaks = 0;
        self.stray_text = None;
    }

    /// The length, without its line end, of the record with which `bytes` starts. If it goes on
    /// behind them, call again with more bytes, or call [`finish`](Self::finish).
    pub fn split(&mut self, bytes: &[u8]) -> Option<usize> {
        let Cursor { mut state, mut next, mut cell_start } = self.cursor;
        let (has_quote, quote) = (self.quote.is_some(), self.quote.unwrap_or_default());
        // All cells up to the next quote are cut in one go, unless each may begin with spaces.
        let stop = self.quote.filter(|_| !self.trim).unwrap_or(self.delimiter);
        while let Some(&byte) = bytes.get(next) {
            match state {
                State::BeforeCell if byte == quote && has_quote => {
                    next += 1;
                    (state, cell_start) = (State::Quoted(Quoting::Around), next);
                }
                State::BeforeCell if byte == b' ' && self.trim => {
                    (next, cell_start) = (next + 1, next + 1)
                }
                State::BeforeCell | State::Unquoted => {
                    let end = memchr3(stop, b'\n', b'\r', &bytes[next..])
                        .map_or(bytes.len(), |ahead| next + ahead);
                    each_position(self.delimiter, &bytes[next..end], |ahead| {
                        self.add_cell(cell_start, next + ahead, Quoting::None);
                        cell_start = next + ahead + 1;
                    });
                    (state, next) = match bytes.get(end) {
                        Some(&found) if found == self.delimiter || is_line_end(found) => {
                            self.add_cell(cell_start, end, Quoting::None);
                            if is_line_end(found) {
                                return Some(end);
                            }
                            cell_start = end + 1;
                            (State::BeforeCell, cell_start)
                        }
                        _ if cell_start == end => (State::BeforeCell, end),
                        _ => (State::Unquoted, bytes.len().min(end + 1)),
                    };
                }
                State::Quoted(quoting) => {
                    let Some(ahead) = memchr3(quote, b'\n', b'\r', &bytes[next..]) else {
                        next = bytes.len();
                        break;
                    };
                    next += ahead + 1;
                    // The opening quote stands before any of these, so there are two bytes.
                    match (bytes[next - 2], bytes[next - 1]) {
                        (_, found) if found == quote => state = State::AfterQuote(quoting),
                        (b'\r', b'\n') => {}
                        _ => self.line_breaks += 1,
                    }
                }
                State::AfterQuote(_) if byte == quote => {
                    (state, next) = (State::Quoted(Quoting::Within), next + 1);
                }
                State::AfterQuote(quoting) if byte == self.delimiter || is_line_end(byte) => {
                    self.add_cell(cell_start, next - 1, quoting);
                    if is_line_end(byte) {
                        return Some(next);
                    }
                    next += 1;
                    (state, cell_start) = (State::BeforeCell, next);
                }
                State::AfterQuote(_) => {
                    // The record is bad, but its end is still needed to go on behind it.
                    self.note_stray_text(&bytes[cell_start..next], byte);
                    state = State::Unquoted;
                }
            }
        }
        self.cursor = Cursor { state, next, cell_start };
        None
    }

    /// Ends the record at the end of the input, unless that falls [inside quotes](Self::in_quotes).
    pub fn finish(&mut self) {
        let Cursor { state, next, cell_start } = self.cursor;
        match state {
            State::BeforeCell | State::Unquoted => self.add_cell(cell_start, next, Quoting::None),
            State::AfterQuote(quoting) => self.add_cell(cell_start, next - 1, quoting),
            State::Quoted(_) => {}
        }
    }

    /// Finishes trimming the cells of `record`, if they are to be trimmed.
    #[inline]
    pub fn trim_ends(&mut self, record: &[u8]) {
        if self.trim {
            self.cells.iter_mut().for_each(|cell| *cell = cell.trimmed(record));
        }
    }

    /// Whether the bytes ran out before a cell's closing quote.
    pub fn in_quotes(&self) -> bool {
        matches!(self.cursor.state, State::Quoted(_))
    }

    /// Keeps the record's first stray text, or else the first that follows a line break.
    #[cold]
    fn note_stray_text(&mut self, quoted: &[u8], byte: u8) {
        let follows_line_break = quoted.iter().any(|byte| is_line_end(*byte));
        if self.stray_text.is_none_or(|first| follows_line_break && !first.follows_line_break) {
            self.stray_text =
                Some(StrayText { cell: self.cell_count + 1, byte, follows_line_break });
        }
    }

    #[inline]
    fn add_cell(&mut self, start: usize, end: usize, quoting: Quoting) {
        self.cell_count += 1;
        if self.cell_count <= self.max_cells {
            self.cells.push(Cell { start, end, quoting });
        }
    }
}

/// Cells are too short for a call of `memchr` each, so this compares eight bytes at a time.
#[inline]
fn each_position(wanted: u8, bytes: &[u8], mut found: impl FnMut(usize)) {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
    let (words, rest) = bytes.as_chunks();
    for (index, word) in words.iter().enumerate() {
        let differences = u64::from_le_bytes(*word) ^ u64::from_le_bytes([wanted; 8]);
        // The high bit of each byte that has no difference.
        let mut marks = !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS);
        while marks != 0 {
            found(8 * index + marks.trailing_zeros() as usize / 8);
            marks &= marks - 1;
        }
    }
    let rest = rest.iter().zip(8 * words.len()..);
    rest.filter(|(byte, _)| **byte == wanted).for_each(|(_, at)| found(at));
}
