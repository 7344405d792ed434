//! The records of a file, as untyped cells, with their lines and the position behind each.

use chunkwise_core::{Error, Origin, Progress, Result, class};
use serde::{Deserialize, Serialize};

use super::lines::{Lines, Unit, Units};
use super::preamble::{Preamble, refuse_utf8};
use super::split::{Cell, Splitter};
use super::{Dialect, Framing, is_line_end, malformed};
use crate::Encoding;
use crate::input::{Input, InputFile, Passes, Prefix};
use crate::partition::Range;

/// Where a [`CsvReader`](crate::CsvReader) stands: a byte offset, its line, and a hash of all the
/// bytes before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CsvPosition {
    #[serde(flatten)]
    prefix: Prefix,
    line: u64,
    last: Unit,
    may_be_utf8: bool,
}

/// A well-formed record, or a blank line, which has no cells.
pub(crate) struct Record<'a> {
    pub text: &'a str,
    /// No more than the limit on columns.
    pub cells: &'a [Cell],
    pub cell_count: usize,
    /// The line on which it starts.
    pub line: u64,
    /// The file, which stands behind it.
    pub(super) lines: &'a Lines,
}

impl Record<'_> {
    /// Spaces and tabs are text only where they can be a whole row of `columns` cells.
    pub fn is_blank(&self, columns: usize) -> bool {
        self.cell_count != columns && self.text.bytes().all(|byte| matches!(byte, b' ' | b'\t'))
    }

    /// Whether it has only delimiters, as a spreadsheet saves an empty row.
    pub fn is_empty_row(&self) -> bool {
        self.cell_count == self.text.len() + 1
    }
}

/// A record is consumed without its line end, so that none waits for the byte behind a CR. A blank
/// line is consumed with the first unit of its end, so that the position moves past it.
pub(crate) struct Records {
    pub(super) lines: Lines,
    preamble: Preamble,
    splitter: Splitter,
    skip_footer: u64,
    max_record_bytes: usize,
    /// The last record's text, unless the file is in UTF-8.
    decoded: Option<String>,
    /// Where that text has the first sign for bytes that were not valid.
    undecodable: Option<usize>,
    /// Whether all of a file in another encoding has been ASCII so far.
    pub(super) may_be_utf8: bool,
    /// What ends each line of an export of records.
    line_end: Vec<u8>,
    record_line: u64,
    record_bytes: Option<usize>,
}

impl Records {
    /// Opens the file, and passes all that stands above its first record or its header.
    pub fn open(input: &Input, passes: Passes, framing: &Framing) -> Result<Self> {
        let (preamble, lines) = Preamble::read(InputFile::open(input, passes)?, framing)
            .map_err(|error| error.at(input.name()))?;
        let (is_utf8, mut line_end) = (lines.encoding == Encoding::UTF_8, Vec::new());
        lines.encoding.encode("\n", &mut line_end)?;
        Ok(Self {
            splitter: Splitter::new(preamble.dialect, framing.max_columns),
            skip_footer: framing.skip_footer,
            max_record_bytes: framing.max_record_bytes,
            decoded: (!is_utf8).then(String::new),
            undecodable: None,
            may_be_utf8: !is_utf8 && lines.units == Units::Ascii && !framing.force_encoding,
            line_end,
            record_line: lines.number,
            record_bytes: None,
            lines,
            preamble,
        })
    }

    /// With what the file says about itself.
    pub fn dialect(&self) -> Dialect {
        self.preamble.dialect
    }

    /// Whether the job or the file names the delimiter.
    pub fn has_delimiter(&self) -> bool {
        self.preamble.has_delimiter
    }

    /// Gives only the records of `range` from now on.
    pub fn confine(&mut self, range: Range) -> Result<()> {
        self.lines.confine(range)?;
        (self.record_line, self.may_be_utf8) = (range.line, false);
        if self.lines.input.is_cut_short() {
            self.skip_footer = 0;
        }
        Ok(())
    }

    /// Goes on to `position` without parsing, if all before it is unchanged.
    pub fn resume(&mut self, position: CsvPosition) -> Result<()> {
        let Lines { input, units, number, last, .. } = &mut self.lines;
        self.record_bytes = None;
        input.skip(position.prefix)?;
        (*number, *last) = (position.line + input.lines_before(), position.last);
        self.may_be_utf8 &= position.may_be_utf8;
        let next = input.peek(units.width())?;
        if *last == Unit::Text && !next.is_empty() && units.find_line_end(next).is_none() {
            return Err(input.changed(format!("line {number} has grown since it was committed")));
        }
        Ok(())
    }

    /// The next record. A `data` error leaves it behind the bad one, and any other in front of it.
    pub fn next(&mut self) -> Result<Option<Record<'_>>> {
        self.record_bytes = None;
        let Some(first) = self.lines.begin()? else { return Ok(None) };
        let line = self.lines.number;
        self.record_line = line;
        if self.is_footer(line)? {
            return Ok(None);
        }
        if first != Unit::Text {
            self.lines.consume_end(first);
            self.record_bytes = Some(0);
            return Ok(Some(Record {
                text: "",
                cells: &[],
                cell_count: 0,
                line,
                lines: &self.lines,
            }));
        }
        self.splitter.start_record();
        let length = if self.decoded.is_none() { self.split()? } else { self.split_decoded()? };
        let last_line = line + self.splitter.line_breaks;
        if let Some(stray) = self.splitter.stray_text.filter(|stray| stray.follows_line_break) {
            return Err(malformed::runaway_quote(stray, last_line));
        }
        if self.is_footer(last_line)? {
            return Err(malformed::in_footer(last_line));
        }
        if self.may_be_utf8 && !self.lines.input.pending()[..length].is_ascii() {
            refuse_utf8(&mut self.lines)?;
            self.may_be_utf8 = false;
        }
        self.splitter
            .trim_ends(self.decoded.as_ref().map_or(self.lines.input.pending(), String::as_bytes));
        self.consume_record(length);
        self.lines.number = last_line;
        if let Some(stray) = self.splitter.stray_text {
            return Err(malformed::stray_text(stray, line, last_line));
        }
        let (raw, Splitter { cells, cell_count, .. }) =
            (self.lines.input.consumed(length), &self.splitter);
        let text = match &self.decoded {
            None => simdutf8::compat::from_utf8(raw).map_err(|error| error.valid_up_to()),
            Some(text) => self.undecodable.map_or(Ok(text.as_str()), Err),
        };
        let text =
            text.map_err(|at| malformed::undecodable(raw, self.lines.encoding, cells, at))?;
        Ok(Some(Record { text, cells, cell_count: *cell_count, line, lines: &self.lines }))
    }

    /// The bytes of the last record, good or bad, if there is one.
    pub fn raw(&self) -> Option<&[u8]> {
        self.record_bytes.map(|count| self.lines.input.consumed(count))
    }

    /// What an export of its records starts with: what the file says about itself, and the last record, if
    /// there was one, as its header. A lone CR becomes LF, since it would join the end of a blank line.
    pub fn take_heading(&mut self, framing: &Framing) -> Result<Vec<u8>> {
        let (encoding, units, mut heading) = (self.lines.encoding, self.lines.units, Vec::new());
        let header = self.raw().map(<[u8]>::to_vec);
        self.record_bytes = None;
        let needs_mark = header.is_some() || units != Units::Ascii || encoding != framing.encoding;
        if self.preamble.has_mark && needs_mark {
            encoding.encode("\u{feff}", &mut heading)?;
        }
        heading.extend(&self.preamble.sep_line);
        if let Some(header) = header {
            heading.extend(header);
            let end = self.lines.look(0, 0)?.map_or(0, |end| end.next);
            match &self.lines.input.pending()[..end] {
                end if end.len() > units.width() || units.first(end) == Some(Unit::Lf) => {
                    self.line_end = end.to_vec()
                }
                _ => {}
            }
            heading.extend(&self.line_end);
        }
        Ok(heading)
    }

    /// `origin` with the file's encoding.
    pub fn encoded<'a>(&'a self, origin: Origin<'a>) -> Origin<'a> {
        match self.decoded {
            Some(_) => origin.encoded(self.lines.encoding.name(), &self.line_end),
            None => origin,
        }
    }

    /// The line on which the last record starts.
    pub fn record_line(&self) -> u64 {
        self.record_line
    }

    pub fn position(&self) -> CsvPosition {
        let Lines { input, number, last, .. } = &self.lines;
        CsvPosition {
            prefix: input.prefix(),
            line: *number - input.lines_before(),
            last: *last,
            may_be_utf8: self.may_be_utf8,
        }
    }

    pub fn progress(&self) -> Option<Progress> {
        self.lines.input.progress()
    }

    pub(super) fn is_footer(&mut self, line: u64) -> Result<bool> {
        Ok(self.skip_footer > 0
            && !self.lines.reaches(line.saturating_add(self.skip_footer), self.max_record_bytes)?)
    }

    /// Reads until the next record is pending, and returns its length.
    fn split(&mut self) -> Result<usize> {
        loop {
            let pending = self.lines.input.pending();
            let found = self.splitter.split(pending);
            let length = found.unwrap_or(pending.len());
            if length > self.max_record_bytes {
                return Err(malformed::too_long(&self.splitter, self.max_record_bytes));
            }
            if found.is_some() {
                return Ok(length);
            }
            if !self.lines.input.fill()? {
                return self.finish(length);
            }
        }
    }

    /// The same for other encodings. Lines are decoded first, since half a character can equal a delimiter.
    fn split_decoded(&mut self) -> Result<usize> {
        let (text, mut start) = (self.decoded.get_or_insert_default(), 0);
        text.clear();
        self.undecodable = None;
        while let Some(line) = self.lines.look(start, self.max_record_bytes)? {
            if line.end > self.max_record_bytes {
                return Err(malformed::too_long(&self.splitter, self.max_record_bytes));
            }
            let Lines { input, encoding, units, .. } = &self.lines;
            let bytes = &input.pending()[start..line.next];
            let decoded = encoding.decode(bytes).map(|valid| units.with_usual_ends(valid));
            text.push_str(&decoded.unwrap_or_else(|_| {
                let lossy = encoding.lossy(bytes);
                self.undecodable.get_or_insert(text.len() + lossy.find('\u{fffd}').unwrap_or(0));
                lossy
            }));
            if let Some(length) = self.splitter.split(text.as_bytes()) {
                text.truncate(length);
                return Ok(line.end);
            }
            start = line.next;
        }
        self.finish(start)
    }

    /// Ends the record with the file. An open quote is a `data` error only on the last line: elsewhere,
    /// skipping it would drop all later records.
    fn finish(&mut self, length: usize) -> Result<usize> {
        if !self.splitter.in_quotes() {
            self.splitter.finish();
            return Ok(length);
        }
        let rest = self.lines.input.pending();
        let text = self.decoded.as_ref().map_or(rest, String::as_bytes);
        let is_last =
            text.iter().skip_while(|byte| !is_line_end(**byte)).all(|byte| is_line_end(*byte));
        if is_last {
            self.consume_record(self.lines.units.find_line_end(rest).unwrap_or(length));
        }
        Err(malformed::unclosed_quote(
            &self.splitter,
            if is_last { class::PARSE } else { class::CONFIG },
        ))
    }

    fn consume_record(&mut self, length: usize) {
        self.lines.input.consume(length);
        (self.lines.last, self.record_bytes) = (Unit::Text, Some(length));
    }

    /// `error` at the last record's line in `source`.
    pub fn blame(&self, error: Error, source: &str) -> Error {
        error.at(format_args!("{source}:{}", self.record_line))
    }
}
