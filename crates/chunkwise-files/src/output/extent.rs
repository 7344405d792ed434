//! The length and checksum by which a file's committed bytes are known again.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use chunkwise_core::{Error, Result, class};
use serde::{Deserialize, Serialize};

use crate::failure::cannot;

const READ_BYTES: usize = 256 << 10;

/// The first `length` bytes of a file.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Extent {
    pub length: u64,
    crc32: u32,
}

impl Extent {
    /// All of the newly opened `file`.
    pub fn of(file: &File) -> io::Result<Self> {
        Self { length: u64::MAX, crc32: 0 }.copy(file, io::sink())
    }

    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    pub fn extend(&mut self, bytes: &[u8]) {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.crc32);
        hasher.update(bytes);
        *self = Self { length: self.length + bytes.len() as u64, crc32: hasher.finalize() };
    }

    /// What the newly opened `file` holds in the place of these bytes.
    pub fn found_in(self, file: &File, path: &Path) -> Result<Self> {
        self.copy(file, io::sink()).map_err(cannot("read the part file", path))
    }

    /// Whether there is a file at `path` that holds just these bytes.
    pub fn is_all_of(self, path: &Path) -> Result<bool> {
        if super::names::plain_file(path)?.is_none_or(|found| found.len() != self.length) {
            return Ok(false);
        }
        Ok(self.found_in(&File::open(path).map_err(cannot("read the output file", path))?, path)?
            == self)
    }

    /// As [`found_in`](Self::found_in), and also writes what it finds to `copy`.
    pub fn copy(self, file: &File, copy: impl Write) -> io::Result<Self> {
        let mut measured = Measuring { extent: Self::default(), inner: copy };
        io::copy(&mut BufReader::with_capacity(READ_BYTES, file.take(self.length)), &mut measured)?;
        Ok(measured.extent)
    }

    /// Fails unless the bytes that were `found` at `path` are these.
    pub fn require(self, found: Self, path: &Path) -> Result<()> {
        if found.length != self.length {
            return Err(self.wrong_length(found.length, path));
        }
        if found != self {
            return Err(damaged("the part file no longer holds what was committed to it", path));
        }
        Ok(())
    }

    pub fn wrong_length(self, found: u64, path: &Path) -> Error {
        let expected = self.length;
        damaged(format!("the part file has {found} bytes, where {expected} were written"), path)
    }
}

/// The error for a part file that somebody else has changed.
pub(super) fn damaged(message: impl Into<String>, path: &Path) -> Error {
    Error::new(class::IO, message).at(path.display()).with_hint(
        "put the part file back as it was, or move it away and start over as a new instance, \
         with other identifying parameters",
    )
}

/// The error for a part file that somebody else has removed.
pub(super) fn gone(message: &str, path: &Path) -> Error {
    Error::new(class::IO, message).at(path.display()).with_hint(
        "restore the part file if there is a copy; without one, its committed rows are lost: \
         start over as a new instance, with other identifying parameters",
    )
}

struct Measuring<W> {
    extent: Extent,
    inner: W,
}

impl<W: Write> Write for Measuring<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.inner.write(bytes)?;
        self.extent.extend(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
