//! Gives a complete part file its name, once.

use std::fs::{self, File};
use std::io::{self, ErrorKind};

use chunkwise_core::Result;
use tempfile::TempPath;

use super::extent::Extent;
use super::names::{Names, is_name_of, length_of, plain_file, remove};
use super::overwrite::Overwrite;
use super::part::PartFile;
use crate::failure::cannot;

/// Publishes the file that this process wrote.
pub(super) fn held(part: &PartFile, complete: Extent, overwrite: Overwrite) -> Result<()> {
    let names = part.names();
    // A successor may have published it while this process was paused.
    if !is_name_of(&names.published, part.file())? {
        part.check_intact()?;
        complete.require(part.extent(), &names.part)?;
    }
    rename(names, part.file(), overwrite)
}

/// Publishes the file that an earlier run completed, unless that run did so itself.
///
/// It takes no lock: an owner that is paused behind its last commit writes nothing more.
pub(super) fn left_behind(names: &Names, complete: Extent, overwrite: Overwrite) -> Result<()> {
    let path = &names.part;
    if plain_file(path)?.is_none() {
        if plain_file(&names.published)?.is_some() {
            return names.sync_folder();
        }
        tracing::warn!(
            "{} was completed by an earlier run and is gone; it is not written again",
            names.published.display()
        );
        return Ok(());
    }
    let file = File::open(path).map_err(cannot("open the part file", path))?;
    let length = length_of(&file, path)?;
    if length != complete.length {
        return Err(complete.wrong_length(length, path));
    }
    complete.require(complete.found_in(&file, path)?, path)?;
    rename(names, &file, overwrite)
}

/// Ends an output that is empty with no file at all. The part file goes last, since it shows that this is not done.
pub(super) fn nothing(names: &Names, overwrite: Overwrite) -> Result<()> {
    if plain_file(&names.part)?.is_none_or(|part| part.len() > 0) {
        return Ok(());
    }
    if overwrite.replaces_published() {
        remove(&names.published)?;
        names.sync_folder()?;
    }
    remove(&names.part).and_then(|()| names.sync_folder())
}

fn rename(names: &Names, file: &File, overwrite: Overwrite) -> Result<()> {
    if !is_name_of(&names.published, file)? {
        let renamed = match overwrite {
            Overwrite::Yes | Overwrite::Continued => fs::rename(&names.part, &names.published),
            Overwrite::No | Overwrite::Never => rename_without_replacing(names),
        };
        renamed.map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => names.taken(overwrite),
            _ => cannot("publish the output file", &names.published)(error),
        })?;
    }
    // Some file systems rename without replacing by a link and an unlink, and a kill can part those.
    if is_name_of(&names.part, file)? {
        remove(&names.part)?;
    }
    names.sync_folder()
}

fn rename_without_replacing(names: &Names) -> io::Result<()> {
    let mut part = TempPath::try_from_path(&names.part)?;
    part.disable_cleanup(true);
    part.persist_noclobber(&names.published).map_err(|failed| failed.error)
}
