//! Decides whose a part file is, and takes hold of it. The caller may be an old owner that has woken
//! up, so nothing here changes a byte of that file.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::Path;

use chunkwise_core::{Error, Result};

use super::Mark;
use super::extent::{Extent, gone};
use super::identity::Identity;
use super::names::{Names, is_name_of, length_of, plain_file, remove};
use super::overwrite::Overwrite;
use super::part::{PartFile, Replacement};
use crate::failure::cannot;

/// A name changes between opening and locking only as an owner leaves, so a second attempt wins.
const LOCK_ATTEMPTS: usize = 5;

enum Opened {
    /// Made just now, and locked.
    Created(File),
    Locked(File),
    LockedByAnother(File),
}

pub(super) fn acquire(
    names: Names,
    committed: Option<&Mark>,
    epoch: u64,
    overwrite: Overwrite,
) -> Result<PartFile> {
    names.remove_copies_before(epoch)?;
    names.check_free(overwrite)?;
    let (extent, path) = (committed.map(|mark| mark.extent).unwrap_or_default(), &names.part);
    // Where bytes are committed, their checksum decides, further down.
    let is_own = |file: &File| -> Result<bool> {
        let identity = Identity::of(file, path)?;
        Ok(!extent.is_empty() || committed.is_some_and(|mark| mark.own.contains(&identity)))
    };
    let (original, is_own, expendable) = match open(path, extent.is_empty())? {
        Opened::Created(file) => return go_on_with(names, file, extent),
        Opened::Locked(file) if is_own(&file)? => return go_on_with(names, file, extent),
        Opened::Locked(file) if overwrite != Overwrite::Yes && length_of(&file, path)? > 0 => {
            return Err(left_by_another(path, overwrite));
        }
        Opened::Locked(file) => (file, false, overwrite == Overwrite::Yes),
        Opened::LockedByAnother(file) if is_own(&file)? => (file, true, true),
        // A paused owner writes nothing before its mark commits, and the first has no forerunner.
        Opened::LockedByAnother(file) if epoch <= 1 || length_of(&file, path)? > 0 => {
            return Err(in_use(path));
        }
        Opened::LockedByAnother(file) => (file, false, false),
    };
    let replacement = Replacement { path: names.copy(epoch), original, is_own, expendable };
    replace(names, replacement, extent)
}

fn go_on_with(names: Names, file: File, extent: Extent) -> Result<PartFile> {
    extent.require(extent.found_in(&file, &names.part)?, &names.part)?;
    let part = PartFile::new(names, file, None, extent);
    part.names().sync_folder()?;
    Ok(part)
}

/// Copies the committed bytes to a new file, which the first rewind renames into place.
fn replace(names: Names, replacement: Replacement, extent: Extent) -> Result<PartFile> {
    let path = replacement.path.clone();
    let original = replacement.original.try_clone().map_err(cannot("copy the part file", &path))?;
    let mut opened = open(&path, true)?;
    if let Opened::Locked(_) = opened {
        remove(&path)?;
        opened = open(&path, true)?;
    }
    let Opened::Created(file) = opened else { return Err(in_use(&path)) };
    // Made first, so that it removes the copy if anything below fails.
    let part = PartFile::new(names, file, Some(replacement), extent);
    let copied = extent.copy(&original, part.file()).and_then(|found| {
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
        let is_new = plain_file(path)?.is_none() && create;
        let file = match File::options().read(true).write(true).create_new(is_new).open(path) {
            Ok(file) => file,
            Err(error) => match error.kind() {
                ErrorKind::NotFound if !create => {
                    let message = "the part file, which holds the committed output, is missing";
                    return Err(gone(message, path));
                }
                ErrorKind::NotFound if !is_new => continue,
                ErrorKind::AlreadyExists => continue,
                _ => return Err(cannot("open the part file", path)(error)),
            },
        };
        match file.try_lock() {
            Ok(()) if is_name_of(path, &file)? => {
                return Ok(if is_new { Opened::Created(file) } else { Opened::Locked(file) });
            }
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(Opened::LockedByAnother(file)),
            Err(TryLockError::Error(error)) => {
                return Err(cannot("lock the part file", path)(error));
            }
        }
    }
    Err(in_use(path))
}

pub(super) fn in_use(path: &Path) -> Error {
    Error::config("another run, or another writer of this one, is writing the same output file")
        .at(path.display())
        .with_hint("wait until that run has ended; two writers of one run need a path each")
}

fn left_by_another(path: &Path, overwrite: Overwrite) -> Error {
    Error::config("the unfinished output of another run is in the way")
        .at(path.display())
        .with_hint(overwrite.hint("finish that run; if it is given up, remove the file"))
}
