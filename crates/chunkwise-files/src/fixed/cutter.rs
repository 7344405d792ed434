//! Finds where each record of a file ends.

use chunkwise_core::{Error, Result};

use super::charset::Charset;
use super::frames::Shape;
use super::{Boundary, Framing};
use crate::Encoding;
use crate::input::InputFile;

pub(super) const RDW_BYTES: usize = 4;
const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";
const CTRL_Z: u8 = 0x1A;
/// How far beyond two records a line end is looked for, to tell whether a file has lines.
const LOOK_AHEAD: usize = 32 << 10;
/// The most line ends that may follow the last record of a file that has no others.
const TAIL_BYTES: usize = 16;

/// A record among the bytes that were consumed last.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub length: usize,
    /// The bytes of its line end.
    behind: usize,
    /// The bytes that are missing where the file is cut off.
    pub lacks: usize,
}

pub(super) struct Cutter {
    pub file: InputFile,
    pub framing: Framing,
    pub charset: Charset,
    pub shape: Shape,
    /// [`Boundary::LinesOrNone`] only until it has begun.
    pub boundary: Boundary,
}

impl Cutter {
    /// Passes a byte-order mark, and settles whether the file has lines.
    pub fn begin(&mut self) -> Result<()> {
        if !self.shape.has_binary_fields
            && !matches!(self.boundary, Boundary::Rdw | Boundary::RdwExclusive)
        {
            let encoding = self.charset.encoding;
            match self.file.peek(4)? {
                [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [b' '..=b'~', 0, b' '..=b'~', 0] => {
                    return Err(Error::config("the file is in UTF-16")
                        .with_hint("widths count bytes; convert the file with `iconv`"));
                }
                start if !start.starts_with(UTF8_MARK) => {}
                _ if encoding == Encoding::UTF_8 => self.file.consume(UTF8_MARK.len()),
                _ => {
                    let error = Error::config(format!(
                        "the file starts with the byte-order mark of UTF-8, and `encoding` is {encoding}"
                    ));
                    return Err(error.with_hint("convert the file back, or remove `encoding`"));
                }
            }
        }
        if self.boundary == Boundary::LinesOrNone {
            self.boundary = if self.has_lines()? { Boundary::Lines } else { Boundary::None };
        }
        Ok(())
    }

    fn has_lines(&mut self) -> Result<bool> {
        if self.shape.has_binary_fields {
            let error = Error::config("a binary field can hold the bytes of a line end");
            return Err(error.with_hint("set `framing` to `lines` or to `none`"));
        }
        let two_records = self.shape.length.saturating_mul(2);
        let window = self.file.peek(two_records.saturating_add(LOOK_AHEAD))?.len();
        let start = &self.file.pending()[..window];
        Ok(self
            .line_end_in(start)
            .is_some_and(|end| end < two_records || !self.is_tail(&start[end..])))
    }

    /// Goes on behind `line`, where the file now stands.
    pub fn resume(&mut self, has_lines: bool, line: u64) -> Result<()> {
        if self.boundary == Boundary::LinesOrNone {
            self.boundary = if has_lines { Boundary::Lines } else { Boundary::None };
        }
        let is_unended = has_lines
            && line > 0
            && self.file.last_consumed().is_some_and(|last| self.line_end_in(&[last]).is_none());
        if is_unended && self.cut()?.is_some_and(|rest| rest.length > 0) {
            return Err(self.file.changed(format!("line {line} has grown since it was committed")));
        }
        Ok(())
    }

    /// Consumes the next record. No error is of the class `data`, since the next one's start is not known.
    pub fn cut(&mut self) -> Result<Option<Cut>> {
        let cut = match self.boundary {
            Boundary::Lines | Boundary::LinesOrNone => self.line()?,
            Boundary::None => self.unbroken()?,
            Boundary::Rdw => self.prefixed(RDW_BYTES)?,
            Boundary::RdwExclusive => self.prefixed(0)?,
        };
        Ok(cut.inspect(|cut| self.file.consume(cut.length + cut.behind)))
    }

    pub fn bytes(&self, cut: Cut) -> &[u8] {
        &self.file.consumed(cut.length + cut.behind)[..cut.length]
    }

    /// Spaces are a record only if they have its length.
    pub fn is_blank(&self, cut: Cut) -> bool {
        self.boundary == Boundary::Lines
            && (cut.length != self.shape.length || cut.length == 0)
            && self.bytes(cut).iter().all(|byte| *byte == self.charset.space || *byte == b'\t')
    }

    fn line_end_in(&self, bytes: &[u8]) -> Option<usize> {
        match self.charset.is_ebcdic() {
            true => memchr::memchr3(0x25, 0x15, b'\r', bytes),
            false => memchr::memchr2(b'\n', b'\r', bytes),
        }
    }

    /// Whether `bytes` are what editors and transfers put behind a file's last record.
    fn is_tail(&self, bytes: &[u8]) -> bool {
        bytes
            .iter()
            .all(|byte| matches!(*byte, b'\n' | CTRL_Z) || self.line_end_in(&[*byte]).is_some())
    }

    fn line(&mut self) -> Result<Option<Cut>> {
        let mut searched = 0;
        if self.shape.has_binary_fields {
            // What looks like a line end within the record is data.
            searched = self.file.peek(self.shape.length)?.len();
            if searched < self.shape.length && self.is_tail(self.file.pending()) {
                return Ok(None);
            }
        }
        let length = loop {
            let found =
                self.line_end_in(&self.file.pending()[searched..]).map(|end| searched + end);
            searched = found.unwrap_or(self.file.pending().len());
            if searched > self.framing.max_record_bytes {
                return Err(self.framing.too_long().with_hint("for a file with no line ends, set `record-length`; or raise `max-record-bytes`"));
            }
            if found.is_some() {
                break searched;
            }
            if !self.file.fill()? {
                let rest = self.file.pending();
                let behind =
                    usize::from(rest.last() == Some(&CTRL_Z) && !self.shape.has_binary_fields);
                return Ok((rest.len() > behind).then(|| Cut {
                    length: rest.len() - behind,
                    behind,
                    lacks: 0,
                }));
            }
        };
        let line_feed = if self.charset.is_ebcdic() { 0x25 } else { b'\n' };
        let is_pair = self.file.pending()[length] == b'\r'
            && self.file.peek(length + 2)?[length..] == [b'\r', line_feed];
        let may_be_tail = !self.shape.has_binary_fields && !self.file.is_cut_short();
        if length == 1 && self.file.pending()[0] == CTRL_Z && may_be_tail {
            let rest = self.file.peek(TAIL_BYTES)?.len();
            if rest < TAIL_BYTES && self.is_tail(self.file.pending()) {
                return Ok(None);
            }
        }
        Ok(Some(Cut { length, behind: 1 + usize::from(is_pair), lacks: 0 }))
    }

    fn unbroken(&mut self) -> Result<Option<Cut>> {
        let wanted = self.shape.length;
        if wanted == 0 {
            return Err(Error::config("a file with no line ends needs a `record-length`"));
        }
        let found = self.file.peek(wanted)?.len();
        let mut length = found;
        // A mainframe's record may have packed numbers between the fields that are read.
        let searched = if self.charset.is_ebcdic() && found == wanted { 1 } else { found };
        if !self.shape.has_binary_fields
            && let Some(end) = self.line_end_in(&self.file.pending()[..searched])
        {
            let is_last = self.file.peek(end + TAIL_BYTES)?.len() < end + TAIL_BYTES;
            if !is_last || !self.is_tail(&self.file.pending()[end..]) {
                let error = Error::config(format!(
                    "its byte {} is a line end, and the file is read as having none",
                    end + 1
                ));
                return Err(error.with_hint(
                    "set `framing = \"lines\"`, or check `encoding`, or give a binary field its `usage`",
                ));
            }
            length = end;
        }
        let is_end =
            length < wanted && length <= TAIL_BYTES && self.is_tail(&self.file.pending()[..length]);
        Ok((!is_end).then_some(Cut { length, behind: 0, lacks: wanted - length }))
    }

    /// `counted` are the bytes of the prefix that its length includes.
    fn prefixed(&mut self, counted: usize) -> Result<Option<Cut>> {
        let declared = match *self.file.peek(RDW_BYTES)? {
            [] => return Ok(None),
            [high, low, 0, 0] => usize::from(u16::from_be_bytes([high, low])).checked_sub(counted),
            [_, _, _, _] => None,
            ref part => {
                return Ok(Some(Cut {
                    length: part.len(),
                    behind: 0,
                    lacks: RDW_BYTES - part.len(),
                }));
            }
        };
        let wanted = declared.ok_or_else(|| {
            Error::config("it does not start with a record descriptor word")
                .with_hint("check that the transfer kept them, and whether `framing` is `rdw` or `rdw-exclusive`")
        })?;
        if wanted > self.framing.max_record_bytes {
            return Err(self.framing.too_long().with_hint("raise `max-record-bytes`"));
        }
        let length = self.file.peek(RDW_BYTES + wanted)?.len() - RDW_BYTES;
        self.file.consume(RDW_BYTES);
        Ok(Some(Cut { length, behind: 0, lacks: wanted - length }))
    }
}
