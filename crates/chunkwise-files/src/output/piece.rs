//! A partition's share of an output that its manager joins. It is a part file that is never published.

use std::fs::File;
use std::io::{BufReader, Read, Seek, Take};
use std::path::{Path, PathBuf};

use chunkwise_core::{Error, Result, class};
use serde::{Deserialize, Serialize};

use super::OutputFile;
use super::extent::Extent;
use super::names::{Names, remove};
use crate::failure::cannot;

/// The bytes that a partition has committed.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Piece {
    partition: usize,
    #[serde(flatten)]
    extent: Extent,
}

impl OutputFile {
    /// All that was written, as the piece of `partition`.
    pub fn as_piece(&mut self, partition: usize) -> Result<Piece> {
        Ok(Piece { partition, extent: self.begun()?.extent() })
    }

    /// Lets go of a piece that is complete.
    pub fn leave(&mut self) -> Result<()> {
        self.part.take().map_or(Ok(()), |part| part.check_intact())
    }
}

impl Piece {
    /// The path of the [`OutputFile`] by which `partition` adds to `output`.
    pub fn path(output: &Path, partition: usize) -> PathBuf {
        output.with_added_extension(format!("partition{partition}"))
    }

    /// Its bytes, if they are still what was committed.
    pub fn read(self, output: &Path) -> Result<BufReader<Take<File>>> {
        let path = Names::of(&Self::path(output, self.partition))?.part;
        if !path.exists() {
            let message = format!("what partition {} has written is not there", self.partition);
            let hint =
                "put the file back; the workers and the manager must share the output's folder";
            return Err(Error::new(class::IO, message).at(path.display()).with_hint(hint));
        }
        let unreadable = cannot("read the part file", &path);
        let mut file = File::open(&path).map_err(&unreadable)?;
        self.extent.require(self.extent.found_in(&file, &path)?, &path)?;
        file.rewind().map_err(unreadable)?;
        Ok(BufReader::with_capacity(64 << 10, file.take(self.extent.length)))
    }

    /// If it is gone already, its name may be another run's by now.
    pub fn remove(self, output: &Path) -> Result<()> {
        let path = Names::of(&Self::path(output, self.partition))?.part;
        match File::open(&path) {
            Ok(file) if self.extent.found_in(&file, &path)? == self.extent => remove(&path),
            Err(error) if path.exists() => Err(cannot("read the part file", &path)(error)),
            _ => Ok(()),
        }
    }
}
