//! A file's physical lines. In every encoding, their ends can be found without decoding it.

use std::borrow::Cow;

use chunkwise_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::Encoding;
use crate::input::InputFile;
use crate::partition::Range;

/// What a footer may take in memory, besides a record.
const FOOTER_BYTES: usize = 16 << 20;
/// How far ahead a hint looks.
const GLANCE_BYTES: usize = 8 << 10;

/// What one code unit is to a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Unit {
    Text,
    Cr,
    /// Also EBCDIC's NL, and what stands before a file's first line.
    #[default]
    Lf,
}

/// How an encoding stores line ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Units {
    Ascii,
    Ebcdic,
    Utf16Le,
    Utf16Be,
}

impl Units {
    pub fn of(encoding: Encoding) -> Self {
        match encoding.name() {
            "UTF-16LE" => Self::Utf16Le,
            "UTF-16BE" => Self::Utf16Be,
            _ if encoding.lossy(b"A") == "A" => Self::Ascii,
            _ => Self::Ebcdic,
        }
    }

    pub fn width(self) -> usize {
        if matches!(self, Self::Ascii | Self::Ebcdic) { 1 } else { 2 }
    }

    /// The unit with which `bytes` start, if they have a whole one.
    #[inline]
    pub fn first(self, bytes: &[u8]) -> Option<Unit> {
        match (self, bytes) {
            (Self::Ascii, [b'\n', ..])
            | (Self::Ebcdic, [0x15 | 0x25, ..])
            | (Self::Utf16Le, [b'\n', 0, ..])
            | (Self::Utf16Be, [0, b'\n', ..]) => Some(Unit::Lf),
            (Self::Ascii | Self::Ebcdic, [b'\r', ..])
            | (Self::Utf16Le, [b'\r', 0, ..])
            | (Self::Utf16Be, [0, b'\r', ..]) => Some(Unit::Cr),
            _ => (bytes.len() >= self.width()).then_some(Unit::Text),
        }
    }

    pub fn find_line_end(self, bytes: &[u8]) -> Option<usize> {
        match self {
            Self::Ascii => memchr::memchr2(b'\n', b'\r', bytes),
            Self::Ebcdic => memchr::memchr3(0x15, 0x25, b'\r', bytes),
            Self::Utf16Le | Self::Utf16Be => memchr::memchr2_iter(b'\n', b'\r', bytes)
                .map(|at| at & !1)
                .find(|at| matches!(self.first(&bytes[*at..]), Some(Unit::Cr | Unit::Lf))),
        }
    }

    /// `text` with LF for each line end that only this encoding has.
    pub fn with_usual_ends(self, text: Cow<'_, str>) -> Cow<'_, str> {
        if self == Self::Ebcdic { text.replace('\u{85}', "\n").into() } else { text }
    }
}

/// Where a line lies among the pending bytes.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    /// Behind its text.
    pub end: usize,
    /// Behind its line end.
    pub next: usize,
}

pub(crate) struct Lines {
    pub input: InputFile,
    pub encoding: Encoding,
    pub units: Units,
    /// The line of the next byte.
    pub number: u64,
    /// The last unit that was consumed.
    pub last: Unit,
    /// The offset and the number of the first line that the search for the footer has not seen.
    unseen: (u64, u64),
}

impl Lines {
    pub fn new(input: InputFile, encoding: Encoding) -> Self {
        let units = Units::of(encoding);
        Self { input, encoding, units, number: 1, last: Unit::Lf, unseen: (0, 1) }
    }

    pub fn confine(&mut self, range: Range) -> Result<()> {
        (self.number, self.last, self.unseen) = (range.line, Unit::Lf, (0, 1));
        self.input.confine(range)
    }

    /// Passes what is left of the last line's end, and returns the next line's first unit.
    pub fn begin(&mut self) -> Result<Option<Unit>> {
        loop {
            match (self.last, self.units.first(self.input.pending())) {
                (Unit::Cr, Some(Unit::Lf)) => {
                    self.input.consume(self.units.width());
                    self.last = Unit::Lf;
                }
                (Unit::Text, Some(end @ (Unit::Cr | Unit::Lf))) => self.consume_end(end),
                (_, None) if self.input.fill()? => {}
                (_, None) => return Ok((!self.input.pending().is_empty()).then_some(Unit::Text)),
                (_, first) => return Ok(first),
            }
        }
    }

    /// Consumes the first unit of a line's end.
    pub fn consume_end(&mut self, end: Unit) {
        self.input.consume(self.units.width());
        (self.number, self.last) = (self.number + 1, end);
    }

    /// Consumes the next line with its end.
    pub fn pass(&mut self, line: Span) {
        self.input.consume(line.next);
        self.number += 1;
    }

    /// The line that starts at `start` among the pending bytes. It gives up on one that ends past `limit`.
    pub fn look(&mut self, start: usize, limit: usize) -> Result<Option<Span>> {
        let (width, mut searched) = (self.units.width(), start);
        let end = loop {
            let pending = self.input.pending();
            if let Some(ahead) = self.units.find_line_end(&pending[searched..]) {
                break searched + ahead;
            }
            let end = pending.len();
            searched = end - end % width;
            if searched > limit || !self.input.fill()? {
                return Ok((end > start).then_some(Span { end, next: end }));
            }
        };
        let is_crlf = self.units.first(&self.input.pending()[end..]) == Some(Unit::Cr)
            && self.units.first(&self.input.peek(end + 2 * width)?[end + width..])
                == Some(Unit::Lf);
        Ok(Some(Span { end, next: end + if is_crlf { 2 * width } else { width } }))
    }

    /// Whether the file has a line of this number. The next byte must start a line.
    pub fn reaches(&mut self, number: u64, max_record_bytes: usize) -> Result<bool> {
        let (offset, limit) = (self.input.offset(), max_record_bytes.saturating_add(FOOTER_BYTES));
        self.unseen = self.unseen.max((offset, self.number));
        while self.unseen.1 <= number {
            let Some(line) = self.look((self.unseen.0 - offset) as usize, limit)? else {
                return Ok(false);
            };
            if line.end > limit {
                let message = format!("a record and a footer's lines take more than {limit} bytes");
                return Err(Error::config(message)
                    .with_hint("lower `skip-footer`, or raise `max-record-bytes`"));
            }
            self.unseen = (offset + line.next as u64, self.unseen.1 + 1);
        }
        Ok(true)
    }

    /// What happens to be in the buffer, with LF for each line end. It is only good for hints.
    pub fn glance(&self) -> String {
        let pending = self.input.pending();
        let text = self.encoding.lossy(&pending[..pending.len().min(GLANCE_BYTES)]);
        self.units.with_usual_ends(text).replace("\r\n", "\n").replace('\r', "\n")
    }

    /// Whether a [`glance`](Self::glance) seems to show all that is left.
    pub fn is_near_end(&self) -> bool {
        self.input.pending().len() <= GLANCE_BYTES && self.input.seems_all_read()
    }
}
