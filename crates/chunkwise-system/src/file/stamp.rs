//! What tells a file from another that takes its name later.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use chunkwise_core::Result;
use serde::{Deserialize, Serialize};

use super::{cannot, is_absent};

const SECOND: i128 = 1_000_000_000;

/// A file's size and the time of its last change, which a move and a copy keep.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp {
    bytes: u64,
    nanoseconds: i128,
}

impl Stamp {
    /// `None` if there is no such file.
    pub fn of(path: &Path) -> Result<Option<Self>> {
        let found = match path.symlink_metadata() {
            Err(error) if is_absent(&error) => return Ok(None),
            found => found.map_err(cannot("look at", path))?,
        };
        let nanoseconds = i128::from(found.mtime()) * SECOND + i128::from(found.mtime_nsec());
        Ok(Some(Self { bytes: found.len(), nanoseconds }))
    }

    /// Whether this is `original`, as a file system with a coarser clock may have stored it.
    pub fn is_kept_from(self, original: Self) -> bool {
        let ticks = [2 * SECOND, SECOND, SECOND / 100, 1000, 100];
        let tick = ticks.into_iter().find(|tick| self.nanoseconds % tick == 0).unwrap_or(1);
        self.bytes == original.bytes && (self.nanoseconds - original.nanoseconds).abs() < tick
    }
}
