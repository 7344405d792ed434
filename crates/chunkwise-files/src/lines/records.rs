//! A file's records, as text and as they stand in it.

use chunkwise_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::java;
use super::record_end::{Joined, RecordEnd};
use super::tokenizer::malformed;
use crate::Encoding;
use crate::csv::lines::{Lines, Units};
use crate::input::{InputFile, Prefix};

/// What makes records of a file's bytes.
#[derive(Clone)]
pub(super) struct Framing {
    pub encoding: Encoding,
    pub comments: Vec<String>,
    pub end: RecordEnd,
    pub max_bytes: usize,
}

/// Where a [`LinesReader`](crate::LinesReader) stands, with a hash of all before that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinesPosition {
    #[serde(flatten)]
    prefix: Prefix,
    lines: u64,
    pub(super) records: u64,
    /// Whether the last line had no end, and so could still grow.
    is_unended: bool,
}

pub(super) struct Records {
    pub lines: Lines,
    framing: Framing,
    /// The byte-order mark that has decided the encoding, and a line end in that.
    pub mark: Vec<u8>,
    pub line_end: Vec<u8>,
    /// How many are behind it.
    pub count: u64,
    is_unended: bool,
    /// The line on which the last record starts, its bytes and its text.
    pub line: u64,
    pub raw: Vec<u8>,
    pub joined: Joined,
    /// Whether the file has ended within the last record.
    pub is_cut_off: bool,
}

impl Records {
    pub fn new(mut input: InputFile, framing: Framing) -> Result<Self> {
        let (mut encoding, mut mark, mut line_end) = (framing.encoding, Vec::new(), Vec::new());
        let is_wide = Units::of(encoding).width() == 2;
        match Encoding::of_mark(input.peek(3)?) {
            Some((marked, length)) if marked == encoding && !is_wide => input.consume(length),
            Some((marked, length))
                if marked != Encoding::UTF_8 && (is_wide || encoding == Encoding::UTF_8) =>
            {
                (encoding, mark) = (marked, input.pending()[..length].to_vec());
                input.consume(length);
            }
            _ => {}
        }
        input.doubt(encoding)?;
        encoding.encode("\n", &mut line_end)?;
        let lines = Lines::new(input, encoding);
        let (count, is_unended, line, raw, joined, is_cut_off) = Default::default();
        Ok(Self {
            lines,
            framing,
            mark,
            line_end,
            count,
            is_unended,
            line,
            raw,
            joined,
            is_cut_off,
        })
    }

    pub fn position(&self) -> LinesPosition {
        let (prefix, lines) = (self.lines.input.prefix(), self.lines.number - 1);
        LinesPosition { prefix, lines, records: self.count, is_unended: self.is_unended }
    }

    pub fn resume(&mut self, from: LinesPosition) -> Result<()> {
        self.lines.input.skip(from.prefix)?;
        (self.lines.number, self.count, self.is_unended) =
            (from.lines + 1, from.records, from.is_unended);
        if from.is_unended
            && let Some(rest) = self.lines.look(0, 0)?
        {
            if rest.end > 0 {
                let message = format!("line {} has grown since it was committed", from.lines);
                return Err(self.lines.input.changed(message));
            }
            self.lines.input.consume(rest.next);
            self.is_unended = false;
        }
        Ok(())
    }

    /// Goes on to the next record, if there is one. The inner error is that record's own fault.
    pub fn next(&mut self) -> Result<Option<Result<()>>> {
        self.joined.clear();
        self.raw.clear();
        let (limit, encoding) = (self.framing.max_bytes, self.lines.encoding);
        // The length in `raw` of the last line's end, which belongs to the record only if that goes on.
        let (mut fault, mut ending) = (Ok(()), None);
        loop {
            if ending.is_none() {
                self.line = self.lines.number;
            }
            let Some(span) = self.lines.look(0, limit)? else { break };
            if self.raw.len() + span.end > limit {
                return Err(Error::config(format!(
                    "a record is longer than the limit of {limit} bytes"
                ))
                .with_hint(
                    "look for something that is never closed, or raise `max-record-bytes`",
                ));
            }
            self.lines.pass(span);
            self.is_unended = span.end == span.next;
            let bytes = self.lines.input.consumed(span.next);
            let decoded = encoding.decode(&bytes[..span.end]);
            let line = decoded
                .as_ref()
                .map_or_else(|_| encoding.lossy(&bytes[..span.end]), |line| (&**line).into());
            if ending.is_none() && self.framing.comments.iter().any(|start| line.starts_with(start))
            {
                continue;
            }
            self.raw.extend_from_slice(bytes);
            ending = Some(span.next - span.end);
            self.is_cut_off = !self.joined.add(&line, &self.framing.end);
            fault = fault.and(decoded.map(drop));
            if !self.is_cut_off {
                break;
            }
        }
        let Some(ending) = ending else { return Ok(None) };
        self.raw.truncate(self.raw.len() - ending);
        self.count += 1;
        let is_blank = || {
            matches!(self.framing.end, RecordEnd::Braces)
                && java::trim(&self.joined.text).is_empty()
        };
        if self.is_cut_off && !is_blank() {
            fault = Err(malformed("the file ends within this record"));
        }
        Ok(Some(fault))
    }
}
