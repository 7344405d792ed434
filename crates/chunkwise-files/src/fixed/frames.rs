//! The records of a file as bytes, with the place of each and the position behind it.

use std::sync::Arc;

use chunkwise_core::{Error, Origin, Progress, Result, class};
use serde::{Deserialize, Serialize};

use super::charset::Charset;
use super::cutter::{Cut, Cutter};
use super::{Boundary, Framing, hex};
use crate::Encoding;
use crate::input::{Input, InputFile, Passes, Prefix};
use crate::partition::Walk;

/// Where a reader of a fixed-width file stands: a byte offset, its line, and a hash of all before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FixedPosition {
    #[serde(flatten)]
    prefix: Prefix,
    /// The lines or records before it.
    line: u64,
    has_lines: bool,
}

/// What cutting a file must know of its layouts.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    /// That of each record, where no boundary tells it.
    pub length: usize,
    pub has_binary_fields: bool,
}

impl Shape {
    /// Whether rejects have their records in hex.
    pub(super) fn shows_hex(self, framing: &Framing, charset: &Charset) -> bool {
        self.has_binary_fields
            || charset.is_ebcdic()
            || matches!(framing.boundary, Some(Boundary::Rdw | Boundary::RdwExclusive))
    }
}

pub(crate) struct Frames {
    cutter: Cutter,
    source: Arc<str>,
    shows_hex: bool,
    /// Whether the input is an export of rejects in hex.
    reads_hex: bool,
    /// That of the rejects, unless it is UTF-8.
    encoding_name: Option<&'static str>,
    line: u64,
    offset: u64,
    current: Option<Cut>,
    /// The current record in the form that the input does not have: in hex, or as the bytes of its hex.
    converted: Vec<u8>,
}

impl Frames {
    /// Stands before the first record, or at `from`. With `is_export`, the input holds rejects of such a file.
    pub fn open(
        input: &Input,
        framing: &Framing,
        shape: Shape,
        from: Option<FixedPosition>,
        passes: Passes,
        is_export: bool,
    ) -> Result<Self> {
        let mut charset = Charset::new(framing.encoding)?;
        let is_binary = shape.has_binary_fields || charset.is_ebcdic();
        let (mut framing, mut shape) = (framing.clone(), shape);
        let mut boundary = framing.boundary_for(is_binary);
        let shows_hex = shape.shows_hex(&framing, &charset);
        if is_export {
            (boundary, framing.skip_lines, shape.has_binary_fields) = (Boundary::Lines, 0, false);
        }
        let reads_hex = is_export && shows_hex;
        if reads_hex {
            charset = Charset::new(Encoding::UTF_8)?;
            framing.max_record_bytes =
                framing.max_record_bytes.saturating_mul(2).saturating_add(32);
        }
        let mut file = InputFile::open(input, from.map_or(passes, |_| Passes::Several))?;
        if !shows_hex && !is_export {
            file.doubt(framing.encoding)?;
        }
        let skipped = framing.skip_lines;
        let encoding_name =
            (!shows_hex && framing.encoding != Encoding::UTF_8).then(|| framing.encoding.name());
        let (cutter, source) = (Cutter { file, framing, charset, shape, boundary }, input.name());
        let mut frames = Self {
            cutter,
            source,
            shows_hex,
            reads_hex,
            encoding_name,
            line: 0,
            offset: 0,
            current: None,
            converted: Vec::new(),
        };
        if from.is_none() || input.range.is_some() {
            frames.begin(skipped).map_err(|error| error.at(&frames.source))?;
        }
        if let Some(range) = input.range {
            frames.cutter.file.confine(range)?;
            frames.line = range.line - 1;
        }
        from.into_iter().try_for_each(|position| frames.resume(position))?;
        Ok(frames)
    }

    fn begin(&mut self, skipped: u64) -> Result<()> {
        self.cutter.begin()?;
        while self.line < skipped {
            if self.cutter.cut()?.is_none_or(|cut| cut.lacks > 0) {
                let error = Error::config(format!(
                    "the file ends within the {skipped} lines of `skip-lines`"
                ));
                return Err(error.with_hint("check that it is complete"));
            }
            self.line += 1;
        }
        Ok(())
    }

    fn resume(&mut self, position: FixedPosition) -> Result<()> {
        self.cutter.file.skip(position.prefix)?;
        self.line = position.line + self.cutter.file.lines_before();
        match self.line {
            0 if self.cutter.file.offset() == 0 => {
                self.begin(self.cutter.framing.skip_lines).map_err(|error| error.at(&self.source))
            }
            line => self.cutter.resume(position.has_lines, line),
        }
    }

    /// Moves to the next record, or returns false at the end. Its errors have their place, and a `data` error
    /// leaves it on the bad record.
    pub fn advance(&mut self) -> Result<bool> {
        self.current = None;
        let cut = loop {
            self.offset = self.cutter.file.offset();
            match self.cutter.cut() {
                Ok(None) => return Ok(false),
                Ok(Some(cut)) => {
                    self.line += 1;
                    if !self.cutter.is_blank(cut) {
                        break *self.current.insert(cut);
                    }
                }
                Err(error) => return Err(self.placed(error, self.line + 1)),
            }
        };
        let bytes = self.cutter.bytes(cut);
        if self.reads_hex {
            let parsed = hex::offset(bytes).and_then(|(offset, start)| {
                Some((offset, hex::bytes(&bytes[start..]).collect::<Option<_>>()?))
            });
            (self.offset, self.converted) = parsed.ok_or_else(|| {
                let error = Error::new(
                    class::PARSE,
                    "the line is not an offset, a colon, a space and pairs of hexadecimal digits",
                );
                error.at(format_args!("{}:{}", self.source, self.line))
            })?;
        } else if self.shows_hex {
            hex::show(self.offset, bytes, &mut self.converted);
        }
        if cut.lacks > 0 {
            let message = format!(
                "short record at byte {}: it has {} bytes, not {}",
                self.offset,
                cut.length,
                cut.length + cut.lacks
            );
            let error =
                Error::new(class::PARSE, message).at(format_args!("{}:{}", self.source, self.line));
            return Err(
                error.with_hint("the file may be cut off; or check `record-length` and `framing`")
            );
        }
        Ok(true)
    }

    /// The current record, without its boundary. Only a layout checks the length of a line.
    pub fn bytes(&self) -> &[u8] {
        match self.current {
            Some(_) if self.reads_hex => &self.converted,
            Some(cut) => self.cutter.bytes(cut),
            None => &[],
        }
    }

    /// Whether rejects have their records in hex.
    pub fn shows_hex(&self) -> bool {
        self.shows_hex
    }

    /// The line or the number of the current record, and its text for a reject.
    pub fn origin(&self) -> Option<Origin<'_>> {
        let cut = self.current?;
        let raw = if self.shows_hex && !self.reads_hex {
            &self.converted
        } else {
            self.cutter.bytes(cut)
        };
        let origin = Origin::new(&self.source, self.line, raw);
        Some(self.encoding_name.map_or(origin, |name| origin.encoded(name, b"\n")))
    }

    /// `error` with the place of the current record.
    pub fn blame(&self, error: Error) -> Error {
        self.placed(error, self.line)
    }

    fn placed(&self, error: Error, line: u64) -> Error {
        let has_offset = self.reads_hex || self.cutter.boundary != Boundary::Lines;
        let error = if has_offset {
            error.about(format_args!("record at byte {}", self.offset))
        } else {
            error
        };
        error.at(format_args!("{}:{line}", self.source))
    }

    pub fn position(&self) -> FixedPosition {
        FixedPosition {
            prefix: self.cutter.file.prefix(),
            line: self.line - self.cutter.file.lines_before(),
            has_lines: self.cutter.boundary == Boundary::Lines,
        }
    }

    pub fn progress(&self) -> Option<Progress> {
        self.cutter.file.progress()
    }
}

impl Walk for Frames {
    fn pass(&mut self, _: u64) -> Result<bool> {
        self.offset = self.cutter.file.offset();
        self.line += 1;
        self.cutter.cut().map(|cut| cut.is_some()).map_err(|error| self.blame(error))
    }

    fn line(&self) -> u64 {
        self.line + 1
    }

    fn file(&mut self) -> &mut InputFile {
        &mut self.cutter.file
    }
}
