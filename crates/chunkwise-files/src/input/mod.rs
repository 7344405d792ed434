//! An input file behind a buffer, with a fingerprint of every byte that was consumed.

mod steady;
mod window;

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chunkwise_core::{Error, Progress, Result, class};
use flate2::read::MultiGzDecoder;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use self::steady::Steady;
use crate::Encoding;
use crate::failure::cannot;
use crate::partition::Range;
use crate::seal::{Broken, Seal};

const BUFFER_BYTES: usize = 64 << 10;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b\x08";

/// A file to read. Any path is one, and is unpacked if it ends in `.gz`.
/// All members of a gzip file are read.
#[derive(Clone, Debug)]
#[must_use]
pub struct Input {
    pub(crate) path: PathBuf,
    is_gzip: bool,
    pub(crate) force_encoding: bool,
    seal: Option<Seal>,
    /// The records that a partition is to read. A reader enters it behind the file's header.
    pub(crate) range: Option<Range>,
}

impl Input {
    /// Says whether it is gzip, whatever its name.
    pub fn gzip(self, is_gzip: bool) -> Self {
        Self { is_gzip, ..self }
    }

    /// With a `seal`, a pass fails where its bytes are not those that an earlier pass got.
    pub(crate) fn sealed(self, seal: Option<Seal>) -> Self {
        Self { seal, ..self }
    }

    /// Whether to believe a reader's `encoding` even if the file seems to be in UTF-8.
    pub fn force_encoding(self, force_encoding: bool) -> Self {
        Self { force_encoding, ..self }
    }

    /// Why it cannot be read from its middle, whatever its format.
    pub(crate) fn obstacle(&self) -> Option<&'static str> {
        let is_stream = self.path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
        self.is_gzip.then_some("it is packed with gzip").or(is_stream.then_some("it is a pipe"))
    }

    /// What errors and rejects call it.
    pub(crate) fn name(&self) -> Arc<str> {
        self.path.to_string_lossy().into()
    }
}

impl<P: Into<PathBuf>> From<P> for Input {
    fn from(path: P) -> Self {
        let path = path.into();
        Self { is_gzip: has_gzip_name(&path), force_encoding: false, path, seal: None, range: None }
    }
}

pub(crate) fn has_gzip_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// The refusal of a restart whose committed input is not what it was.
pub(crate) fn changed(message: String) -> Error {
    Error::new(class::CHANGED_INPUT, message).with_hint(
        "put the committed part back as it was (the records behind it may change), \
         or run the new file as a new instance",
    )
}

/// The first `offset` bytes of a file or of a range of one, wherever that is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Prefix {
    pub offset: u64,
    pub xxh3: u64,
}

/// How often the input must give the same bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Passes {
    /// A pipe will do.
    One,
    /// It was opened before, or will be again.
    Several,
}

/// Hashing lags behind consuming, so that it works on large slices.
struct LaggingHash {
    state: Xxh3,
    /// The index in the buffer of the first byte that is not hashed.
    next: usize,
}

pub(crate) struct InputFile {
    path: PathBuf,
    file: Arc<File>,
    /// The file's bytes, unpacked if need be.
    bytes: Box<dyn Read + Send>,
    is_gzip: bool,
    /// Unknown for a pipe.
    size: Option<u64>,
    buffer: Vec<u8>,
    /// `buffer[start..end]` is read and not yet consumed.
    start: usize,
    end: usize,
    offset: u64,
    last_consumed: Option<u8>,
    hash: RefCell<LaggingHash>,
    /// The end stays the end, so that a file which grows cannot split a record in two.
    ended: bool,
    force_encoding: bool,
    /// The encoding that the first text beyond ASCII has yet to bear out.
    doubted: Option<Encoding>,
    range: Option<Range>,
}

impl InputFile {
    pub fn open(
        &Input { ref path, is_gzip, force_encoding, ref seal, .. }: &Input,
        passes: Passes,
    ) -> Result<Self> {
        // Asked before opening, because opening a pipe waits for its writer.
        let metadata = fs::metadata(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::new(class::IO, "the input file does not exist")
                .at(path.display())
                .with_hint("check the path, and that the file has arrived"),
            _ => cannot("open the input file", path)(error),
        })?;
        if metadata.is_dir() {
            let error = Error::config("the input is a directory, not a file");
            return Err(error.at(path.display()).with_hint("name one of the files in it"));
        }
        if !metadata.is_file() && passes == Passes::Several {
            return Err(Error::config(
                "the input is a pipe or a device, and can be read only once",
            )
            .at(path.display())
            .with_hint("to check, resume or replay it, save its data to a file"));
        }
        let file = Arc::new(File::open(path).map_err(cannot("open the input file", path))?);
        let raw: Box<dyn Read + Send> = match seal {
            Some(seal) => Box::new(seal.over(Arc::clone(&file))),
            None if metadata.is_file() => Box::new(
                Steady::new(Arc::clone(&file)).map_err(cannot("open the input file", path))?,
            ),
            None => Box::new(Arc::clone(&file)),
        };
        Ok(Self {
            path: path.to_owned(),
            file,
            bytes: if is_gzip { Box::new(MultiGzDecoder::new(raw)) } else { raw },
            is_gzip,
            size: metadata.is_file().then_some(metadata.len()),
            buffer: vec![0; BUFFER_BYTES],
            start: 0,
            end: 0,
            offset: 0,
            last_consumed: None,
            hash: RefCell::new(LaggingHash { state: Xxh3::new(), next: 0 }),
            ended: false,
            force_encoding,
            doubted: None,
            range: None,
        })
    }

    /// Most encodings take any bytes. So from now on it fails if it seems to be in UTF-8, and not in `encoding`.
    pub fn doubt(&mut self, encoding: Encoding) -> Result<()> {
        let is_like_ascii = encoding.decode(b"a").is_ok_and(|text| text == "a");
        self.doubted = (is_like_ascii && encoding != Encoding::UTF_8 && !self.force_encoding)
            .then_some(encoding);
        self.settle_doubt()
    }

    fn settle_doubt(&mut self) -> Result<()> {
        let Some(encoding) = self.doubted.filter(|_| !self.pending().is_ascii()) else {
            return Ok(());
        };
        let valid = match str::from_utf8(self.pending()) {
            Ok(_) => self.pending(),
            // The buffer may end within a character.
            Err(error) if error.error_len().is_none() => &self.pending()[..error.valid_up_to()],
            Err(_) => {
                self.doubted = None;
                return Ok(());
            }
        };
        if encoding.is_belied_by(valid) {
            Err(encoding.garbles_utf8().at(self.path.display()))
        } else {
            Ok(())
        }
    }

    /// The bytes that are read and not yet consumed.
    pub fn pending(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    pub fn consume(&mut self, count: usize) {
        self.last_consumed = self.pending()[..count].last().copied().or(self.last_consumed);
        self.start += count;
        self.offset += count as u64;
    }

    /// The last `count` bytes that were consumed. They stay until the next [`fill`](Self::fill).
    pub fn consumed(&self, count: usize) -> &[u8] {
        &self.buffer[self.start - count..self.start]
    }

    pub fn last_consumed(&self) -> Option<u8> {
        self.last_consumed
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Adds to the pending bytes, or returns false at the end of the file.
    pub fn fill(&mut self) -> Result<bool> {
        if self.ended {
            return Ok(false);
        }
        if self.start > 0 {
            self.catch_up_hash();
            self.buffer.copy_within(self.start..self.end, 0);
            self.end -= self.start;
            self.start = 0;
            self.hash.get_mut().next = 0;
        }
        if self.end == self.buffer.len() {
            // The vector doubles its capacity, but only the pages that are filled take memory.
            self.buffer.resize(self.end + BUFFER_BYTES, 0);
        }
        let count = loop {
            match self.bytes.read(&mut self.buffer[self.end..]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.get_ref().is_some_and(|cause| cause.is::<Broken>()) => {
                    let error = Error::new(class::CHANGED_IN_USE, error.to_string())
                        .at(self.path.display());
                    return Err(error.with_hint("run the job again once the file is complete"));
                }
                Err(error) if self.is_gzip && error.raw_os_error().is_none() => {
                    let error = cannot("unpack the input file", &self.path)(error);
                    return Err(error.with_hint(
                        "it is cut off or damaged; if it is not gzip, set `gzip = false`",
                    ));
                }
                read => break read.map_err(cannot("read the input file", &self.path))?,
            }
        };
        if self.offset == 0
            && !self.is_gzip
            && self.buffer[..self.end + count].starts_with(GZIP_MAGIC)
        {
            return Err(Error::config("the file is packed with gzip")
                .at(self.path.display())
                .with_hint("set `gzip = true`"));
        }
        self.end += count;
        self.ended = count == 0;
        self.settle_doubt()?;
        Ok(!self.ended)
    }

    /// The first `count` pending bytes, or all that the file has left.
    pub fn peek(&mut self, count: usize) -> Result<&[u8]> {
        while self.pending().len() < count && self.fill()? {}
        Ok(&self.pending()[..count.min(self.pending().len())])
    }

    /// All that was consumed.
    pub fn prefix(&self) -> Prefix {
        self.catch_up_hash();
        Prefix { offset: self.offset_in_range(), xxh3: self.hash.borrow().state.digest() }
    }

    /// Consumes the rest of `committed`, and fails unless the file still starts with it.
    pub fn skip(&mut self, committed: Prefix) -> Result<()> {
        let whole = match self.range {
            Some(range) => format!("the range from line {}", range.line),
            None => "the file".to_owned(),
        };
        while self.offset_in_range() < committed.offset {
            if self.pending().is_empty() && !self.fill()? {
                return Err(self.changed(format!(
                    "{whole} has {} bytes, and {} were already committed",
                    self.offset_in_range(),
                    committed.offset
                )));
            }
            let left = committed.offset - self.offset_in_range();
            self.consume(left.min(self.pending().len() as u64) as usize);
        }
        if self.prefix() != committed {
            return Err(self.changed(format!(
                "{whole} has changed within its first {} bytes, which were already committed",
                committed.offset
            )));
        }
        Ok(())
    }

    pub fn changed(&self, message: String) -> Error {
        changed(message).at(self.path.display())
    }

    pub fn progress(&self) -> Option<Progress> {
        let size = self.range.map(|range| range.bytes.offset).or(self.size)?;
        let done = if self.is_gzip {
            (&*self.file).stream_position().ok()?
        } else {
            self.offset_in_range()
        };
        Some(Progress { done, total: size.max(done) })
    }

    /// Whether the buffer holds all that is left, as far as that can be told without reading.
    pub fn seems_all_read(&self) -> bool {
        (self.ended && !self.is_cut_short())
            || self
                .size
                .is_some_and(|size| (&*self.file).stream_position().is_ok_and(|at| at >= size))
    }

    fn catch_up_hash(&self) {
        let LaggingHash { state, next } = &mut *self.hash.borrow_mut();
        state.update(&self.buffer[*next..self.start]);
        *next = self.start;
    }
}
