//! An input file as UTF-8, with the line that it has come to.

use chunkwise_core::{Error, Progress, Result};

use crate::Encoding;
use crate::csv::lines::Lines;
use crate::input::InputFile;
use crate::partition::Range;

/// Enough to hold a declaration of the encoding.
const START_BYTES: usize = 256;
/// The longest character of any encoding.
const CHARACTER_BYTES: usize = 4;

pub(crate) const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";

#[doc(hidden)]
pub struct Text {
    input: InputFile,
    /// UTF-8 passes unchecked, so that a bad byte spoils only its own record.
    encoding: Encoding,
    buffer: Vec<u8>,
    start: usize,
    line: u64,
    is_behind_cr: bool,
}

impl Text {
    /// Unless the first bytes are those of Unicode, `otherwise` names their encoding.
    pub(crate) fn new(
        mut input: InputFile,
        otherwise: impl FnOnce(&[u8]) -> Result<Option<Encoding>>,
    ) -> Result<Self> {
        let (encoding, mark) = match input.peek(START_BYTES)? {
            [0xFF, 0xFE, 0, 0, ..] | [0, 0, ..] | [_, 0, 0, 0, ..] => {
                return Err(Error::config("the file is in UTF-32, or is not text")
                    .with_hint("save it as UTF-8"));
            }
            [0xEF, 0xBB, 0xBF, ..] => (Encoding::UTF_8, 3),
            [0xFF, 0xFE, ..] => ("utf-16le".parse()?, 2),
            [0xFE, 0xFF, ..] => ("utf-16be".parse()?, 2),
            [_, 0, ..] => ("utf-16le".parse()?, 0),
            [0, _, ..] => ("utf-16be".parse()?, 0),
            start => (otherwise(start)?.unwrap_or_default(), 0),
        };
        input.consume(mark);
        input.doubt(encoding)?;
        Ok(Self { input, encoding, buffer: Vec::new(), start: 0, line: 1, is_behind_cr: false })
    }

    /// Gives only the lines of `range`. Nothing must have been read yet.
    pub(crate) fn confine(&mut self, range: Range) -> Result<()> {
        self.line = range.line;
        self.input.confine(range)
    }

    /// The file's lines, not decoded. Nothing must have been read yet.
    pub(crate) fn into_lines(self) -> Lines {
        Lines::new(self.input, self.encoding)
    }

    pub(crate) fn pending(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// The line of the first pending byte.
    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    pub(crate) fn consume(&mut self, count: usize) {
        let passed = &self.buffer[self.start..][..count];
        let is_behind_cr =
            |at: usize| at.checked_sub(1).map_or(self.is_behind_cr, |at| passed[at] == b'\r');
        let ends = memchr::memchr2_iter(b'\n', b'\r', passed);
        self.line += ends.filter(|at| passed[*at] == b'\r' || !is_behind_cr(*at)).count() as u64;
        self.is_behind_cr = is_behind_cr(count);
        self.start += count;
    }

    /// Adds to the pending bytes, or returns false at the end of the file.
    pub(crate) fn fill(&mut self) -> Result<bool> {
        if self.input.peek(CHARACTER_BYTES)?.is_empty() {
            return Ok(false);
        }
        self.buffer.drain(..std::mem::take(&mut self.start));
        let bytes = self.input.pending();
        let mut length = bytes.len();
        if self.encoding == Encoding::UTF_8 {
            self.buffer.extend_from_slice(bytes);
        } else {
            length = decode_some(self.encoding, bytes, &mut self.buffer)?;
        }
        self.input.consume(length);
        Ok(true)
    }

    /// Passes white space, and returns the byte behind it.
    pub(crate) fn skip_space(&mut self) -> Result<Option<u8>> {
        loop {
            let pending = self.pending();
            let found = pending.iter().position(|byte| !b" \t\r\n".contains(byte));
            self.consume(found.unwrap_or(pending.len()));
            if found.is_some() || !self.fill()? {
                return Ok(self.pending().first().copied());
            }
        }
    }

    /// Reads until `end`, which is shown each piece once, finds a length in it, or the file ends. Returns the
    /// length of all that, or `None` if it is more than `limit`.
    pub(crate) fn measure(
        &mut self,
        limit: usize,
        mut end: impl FnMut(&[u8]) -> Option<usize>,
    ) -> Result<Option<usize>> {
        let mut length = 0;
        loop {
            let found = end(&self.pending()[length..]);
            length = found.map_or(self.pending().len(), |found| length + found);
            if length > limit || found.is_some() || !self.fill()? {
                return Ok((length <= limit).then_some(length));
            }
        }
    }

    /// The length of the pending line without its end, unless that is more than `limit`.
    pub(crate) fn measure_line(&mut self, limit: usize) -> Result<Option<usize>> {
        self.measure(limit, |piece| memchr::memchr2(b'\n', b'\r', piece))
    }

    pub(crate) fn progress(&self) -> Option<Progress> {
        self.input.progress()
    }
}

/// Appends whole characters, and returns their length in `bytes`. It fails only if the first is bad, so that
/// the records before a bad one are read and the error has its line.
fn decode_some(encoding: Encoding, bytes: &[u8], out: &mut Vec<u8>) -> Result<usize> {
    let mut most = bytes.len();
    loop {
        for length in (1..=most).rev().take(CHARACTER_BYTES) {
            match encoding.decode(&bytes[..length]) {
                Ok(text) => {
                    out.extend_from_slice(text.as_bytes());
                    return Ok(length);
                }
                Err(error) if length == 1 => {
                    let hint = error.hint().unwrap_or_default();
                    return Err(Error::config(error.message()).with_hint(hint));
                }
                Err(_) => {}
            }
        }
        most = (most / 2).max(CHARACTER_BYTES);
    }
}
