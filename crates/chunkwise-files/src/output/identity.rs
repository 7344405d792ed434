//! Knows a part file again while no byte of it is committed, so that no checksum can.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use chunkwise_core::Result;
use serde::{Deserialize, Serialize};

use crate::failure::cannot;

/// At least one tick of the clock by which the kernel stamps files.
const CLOCK_TICK: Duration = Duration::from_millis(20);

/// It leaves out the device, whose number can change with a reboot.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Identity {
    inode: u64,
    /// Tells a file from a later one that reuses its inode. Not every file system records it.
    born: Option<Duration>,
}

impl Identity {
    pub fn of(file: &File, path: &Path) -> Result<Self> {
        let metadata = file.metadata().map_err(cannot("inspect the part file", path))?;
        let born = metadata.created().ok().and_then(|born| born.duration_since(UNIX_EPOCH).ok());
        Ok(Self { inode: metadata.ino(), born })
    }

    /// Waits until a new file that got this one's inode would have a later birth time.
    pub fn wait_until_unique(self) {
        if let Some((born, now)) = self.born.zip(UNIX_EPOCH.elapsed().ok()) {
            std::thread::sleep(CLOCK_TICK.saturating_sub(now.saturating_sub(born)));
        }
    }
}
