//! Cutting one file between its records, in one pass that also takes each range's fingerprint.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::num::NonZeroUsize;
use std::path::Path;

use chunkwise_core::{Result, Scope};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::{Divisible, FilePartitioner, Share, uncuttable};
use crate::input::{InputFile, Prefix};
use crate::seal::Seal;

const READ_BYTES: usize = 64 << 10;

/// Goes from one record's start to a later one's, as the file's reader would, and makes no rows. It is `pub`
/// only because [`Divisible`] shows it.
#[expect(private_interfaces, reason = "nothing outside can name it")]
pub trait Walk {
    /// Passes a record or a blank line, and perhaps more of those that end by the offset `until`. False if
    /// it has come to the end, or into a footer. It fails where the next record's start cannot be known.
    fn pass(&mut self, until: u64) -> Result<bool>;

    /// The line of the next record.
    fn line(&self) -> u64;

    fn file(&mut self) -> &mut InputFile;
}

/// Whole records of a file. Each range begins where the one before it ends.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Range {
    pub file_size: u64,
    /// All that stands before the file's first record.
    pub head: Prefix,
    pub start: u64,
    pub line: u64,
    pub bytes: Prefix,
    /// The hash of its first record, by which it is found again once it has moved.
    pub lead: u64,
    /// Whether it is only the planner's look at the file, and has no fingerprint.
    #[serde(skip)]
    pub is_probe: bool,
}

impl Range {
    pub fn end(&self) -> u64 {
        self.start + self.bytes.offset
    }

    pub fn is_first(&self) -> bool {
        self.start == self.head.offset
    }

    /// Whether `file` is as it was planned. `seal` then knows the bytes of this range.
    pub fn is_in(&self, mut file: &File, seal: &Seal) -> io::Result<bool> {
        if file.metadata()?.len() != self.file_size || !is_at(file, 0, self.head)? {
            return Ok(false);
        }
        file.seek(SeekFrom::Start(self.start))?;
        Ok(fingerprint(seal.over(file.take(self.bytes.offset)))? == self.bytes)
    }
}

/// Whether `file` has `bytes` at `start`.
pub(super) fn is_at(mut file: &File, start: u64, bytes: Prefix) -> io::Result<bool> {
    file.seek(SeekFrom::Start(start))?;
    Ok(fingerprint(file.take(bytes.offset))? == bytes)
}

pub(super) fn fingerprint(bytes: impl Read) -> io::Result<Prefix> {
    let (mut bytes, mut hash, mut offset) =
        (BufReader::with_capacity(READ_BYTES, bytes), Xxh3::new(), 0);
    while let piece @ [_, ..] = bytes.fill_buf()? {
        let length = piece.len();
        hash.update(piece);
        bytes.consume(length);
        offset += length as u64;
    }
    Ok(Prefix { offset, xxh3: hash.digest() })
}

/// A [`Walk`] that always stands where a range may begin, or at the file's end.
pub(super) struct Cursor {
    walk: Box<dyn Walk>,
    pub head: Prefix,
    pub size: u64,
    pub is_at_end: bool,
}

impl Cursor {
    pub fn open(reader: &impl Divisible, path: &Path) -> Result<Self> {
        reader.obstacle().map_or(Ok(()), |why| Err(uncuttable(path, why)))?;
        let mut walk = reader.walk()?;
        let file = walk.file();
        let (head, size) = (file.prefix(), file.size().unwrap_or(0));
        Ok(Self { head, size, is_at_end: file.peek(1)?.is_empty(), walk })
    }

    pub fn offset(&mut self) -> u64 {
        self.walk.file().offset()
    }

    pub fn line(&self) -> u64 {
        self.walk.line()
    }

    /// The range that begins here, with only its first record passed.
    pub fn begin(&mut self) -> Result<Range> {
        let (start, line) = (self.offset(), self.line());
        self.walk.file().restart_hash();
        self.step(0)?;
        let lead = self.walk.file().prefix().xxh3;
        Ok(Range { file_size: self.size, head: self.head, start, line, lead, ..Range::default() })
    }

    /// `begun`, which ends here.
    pub fn end(&mut self, begun: Range) -> Range {
        let Prefix { offset, xxh3 } = self.walk.file().prefix();
        Range { bytes: Prefix { offset: offset - begun.start, xxh3 }, ..begun }
    }

    /// Goes to the first record at or behind `offset`.
    pub fn advance(&mut self, offset: u64) -> Result<()> {
        while !self.is_at_end && self.offset() < offset {
            self.step(offset)?;
        }
        Ok(())
    }

    fn step(&mut self, until: u64) -> Result<()> {
        if self.is_at_end || (self.walk.pass(until)? && !self.walk.file().peek(1)?.is_empty()) {
            return Ok(());
        }
        let file = self.walk.file();
        while !file.peek(1)?.is_empty() {
            file.consume(file.pending().len());
        }
        self.is_at_end = true;
        Ok(())
    }
}

impl<R: Divisible> FilePartitioner<R> {
    pub(super) fn cursor(&mut self, share: &Share) -> Result<Cursor> {
        self.files.share = None;
        let path = self.files.path_of(share.name());
        Cursor::open(&self.files.built(&path), &path)
    }

    /// Cuts the one file of `all`. Even with no record it has a range, so that the step's writers run.
    pub(super) fn ranges(&mut self, all: Share, scope: &Scope) -> Result<Vec<Share>> {
        let (mut cursor, mut shares) = (self.cursor(&all)?, Vec::new());
        for left in (1..=self.count.map_or(1, NonZeroUsize::get) as u64).rev() {
            let begun = cursor.begin()?;
            let even = begun.start + cursor.size.saturating_sub(begun.start) / left;
            cursor.advance(if left == 1 { u64::MAX } else { even })?;
            if self.grouping.is_some() && !cursor.is_at_end {
                let here = Range { start: cursor.offset(), line: cursor.line(), ..begun };
                let line = self.next_group(&all, here, scope)?.unwrap_or(u64::MAX);
                while !cursor.is_at_end && cursor.line() < line {
                    cursor.step(0)?;
                }
            }
            shares.push(Share { range: Some(cursor.end(begun)), ..all.clone() });
            if cursor.is_at_end {
                break;
            }
        }
        Ok(shares)
    }
}

impl Share {
    /// That of the one file of a range.
    pub(super) fn name(&self) -> &str {
        self.files.first().map_or("", |file| &file.name)
    }
}
