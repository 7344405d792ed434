//! Leases as lock files. SQLite has one writer, so a paused owner cannot be replaced: only its death
//! frees the lease.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chunkwise_core::Result;
use chunkwise_core::repository::{Lease, Leasing};

use crate::connection::{LEASE_PATIENCE, this_process};

pub(super) fn take(database: &Path, key: [u8; 16]) -> io::Result<Leasing> {
    // Never the database file itself: closing any descriptor of that drops SQLite's own locks.
    let mut folder = database.canonicalize()?.into_os_string();
    folder.push("-locks");
    fs::create_dir_all(&folder)?;
    let path = Path::new(&folder).join(hex::encode(key));
    let deadline = Instant::now() + LEASE_PATIENCE;
    loop {
        let mut file = File::options().create(true).append(true).open(&path)?;
        match file.try_lock() {
            // The last owner removed its file, and a lock on a removed file keeps nobody out.
            Ok(()) if file.metadata()?.nlink() == 0 => {}
            Ok(()) => {
                file.set_len(0)?;
                file.write_all(this_process().as_bytes())?;
                return Ok(Leasing::Granted(Box::new(LockFile { path, _locked: file })));
            }
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(20));
            }
            Err(TryLockError::WouldBlock) => {
                let holder = fs::read_to_string(&path).ok().filter(|holder| !holder.is_empty());
                return Ok(Leasing::Held(holder.unwrap_or_else(|| "another process".to_owned())));
            }
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}

struct LockFile {
    path: PathBuf,
    _locked: File,
}

impl Lease for LockFile {
    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn confirm(&self) -> Result<()> {
        Ok(())
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        // While it is still locked, and only so that one file for each instance does not pile up.
        if let Err(error) = fs::remove_file(&self.path) {
            tracing::debug!("cannot remove {}: {error}", self.path.display());
        }
    }
}
