//! Decides whose a part file is, and takes hold of it. The caller may be an old owner that has woken
//! up, so nothing here changes a byte of that file.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::Path;

use chunkwise_core::{Error, Result};

use super::extent::{Extent, damaged};
use super::names::{Names, is_name_of, length_of, plain_file};
use super::part::PartFile;
use crate::failure::cannot;

/// A name changes between opening and locking only as an owner leaves, so a second attempt wins.
const LOCK_ATTEMPTS: usize = 5;

enum Opened {
    Locked(File),
    LockedByAnother(File),
}

pub(super) fn acquire(
    names: Names,
    committed: Option<Extent>,
    epoch: u64,
    overwrite: bool,
) -> Result<PartFile> {
    names.remove_copies_before(epoch)?;
    names.check_free(overwrite)?;
    let (extent, path) = (committed.unwrap_or_default(), &names.part);
    match open(path, extent.is_empty())? {
        Opened::Locked(file) => {
            if committed.is_none() && !overwrite && length_of(&file, path)? > 0 {
                return Err(left_by_another(path));
            }
            extent.require(extent.found_in(&file, path)?, path)?;
            let part = PartFile::new(names, file, None, extent);
            part.names().sync_folder()?;
            Ok(part)
        }
        Opened::LockedByAnother(file) => {
            // Nothing is written before the first mark commits, and the first owner has no forerunner.
            if committed.is_none() && (epoch <= 1 || length_of(&file, path)? > 0) {
                return Err(in_use(path));
            }
            copy_from_paused_owner(names, &file, extent, epoch)
        }
    }
}

fn copy_from_paused_owner(
    names: Names,
    original: &File,
    extent: Extent,
    epoch: u64,
) -> Result<PartFile> {
    let path = names.copy(epoch);
    let Opened::Locked(file) = open(&path, true)? else { return Err(in_use(&path)) };
    // Made first, so that it removes the copy if anything below fails.
    let part = PartFile::new(names, file, Some(path.clone()), extent);
    let copied = extent.copy(original, part.file()).and_then(|found| {
        part.file().sync_data()?;
        Ok(found)
    });
    if copied.map_err(cannot("copy the part file", &path))? != extent {
        return Err(in_use(&part.names().part));
    }
    Ok(part)
}

/// Opens the file that `path` names, and locks it if it can.
fn open(path: &Path, create: bool) -> Result<Opened> {
    for _ in 0..LOCK_ATTEMPTS {
        plain_file(path)?;
        let opened = File::options().read(true).write(true).create(create).open(path);
        let file = opened.map_err(|error| match error.kind() {
            ErrorKind::NotFound if !create => {
                damaged("the part file, which holds the committed output, is missing", path)
            }
            _ => cannot("open the part file", path)(error),
        })?;
        match file.try_lock() {
            Ok(()) if is_name_of(path, &file)? => return Ok(Opened::Locked(file)),
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(Opened::LockedByAnother(file)),
            Err(TryLockError::Error(error)) => {
                return Err(cannot("lock the part file", path)(error));
            }
        }
    }
    Err(in_use(path))
}

fn in_use(path: &Path) -> Error {
    Error::config("another run, or another writer of this one, is writing the same output file")
        .at(path.display())
        .with_hint("wait until it has ended, or choose another output path")
}

fn left_by_another(path: &Path) -> Error {
    Error::config("the unfinished output of another run is in the way")
        .at(path.display())
        .with_hint("finish that run, remove the file, or set `overwrite = true` to replace it")
}
