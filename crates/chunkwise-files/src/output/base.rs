//! An output that goes on from a file which is already there: one to append to, or one that Spring Batch began.
//!
//! The part file starts as a copy of that, which itself is never written. So a kill at any point leaves it whole.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use chunkwise_core::{Error, Result, class};

use super::extent::Extent;
use super::names::plain_file;
use super::part::PartFile;
use crate::failure::cannot;

/// The first `length` bytes of a file.
#[derive(Clone)]
pub(crate) struct Seed {
    pub path: PathBuf,
    pub length: u64,
}

impl Seed {
    /// Shows its bytes piece by piece, and fails if the file has fewer.
    pub fn read(&self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        if self.length == 0 {
            return Ok(());
        }
        let unreadable = cannot("read the output that is to be continued", &self.path);
        let file = File::open(&self.path).map_err(&unreadable)?;
        let (mut file, mut found) =
            (BufReader::with_capacity(256 << 10, file.take(self.length)), 0);
        while let bytes @ [_, ..] = file.fill_buf().map_err(&unreadable)? {
            take(bytes)?;
            let length = bytes.len();
            file.consume(length);
            found += length as u64;
        }
        if found == self.length {
            return Ok(());
        }
        let message =
            format!("the file has {found} bytes, and {} were committed to it", self.length);
        Err(Error::new(class::IO, message)
            .at(self.path.display())
            .with_hint("put the file back as it was"))
    }

    pub(super) fn copy_to(&self, part: &mut PartFile) -> Result<()> {
        // What was private stays so.
        if let Some(found) = plain_file(&self.path)? {
            let permitted = part.file().set_permissions(found.permissions());
            permitted
                .map_err(cannot("set the permissions of the part file", &part.names().part))?;
        }
        self.read(|bytes| part.append(bytes))
    }
}

/// All of the file at `path`, which is nothing if there is none.
pub(super) fn measure(path: &Path) -> Result<Extent> {
    let whole = plain_file(path)?.map(|_| File::open(path).and_then(|file| Extent::of(&file)));
    Ok(whole.transpose().map_err(cannot("read the output file", path))?.unwrap_or_default())
}

/// Fails if replacing the file at `path` would undo what somebody else has done to it since it was `base`.
pub(super) fn require_unchanged(base: Extent, path: &Path) -> Result<()> {
    if measure(path)? == base {
        return Ok(());
    }
    let hint =
        format!("set aside what was added, and put back the {} bytes that it had", base.length);
    Err(Error::config("the file that this step continues has changed since the step began")
        .at(path.display())
        .with_hint(hint))
}
