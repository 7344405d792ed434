//! A part file that this process has locked: appending, cutting back and syncing.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use chunkwise_core::{Error, Result, class};

use super::acquire::in_use;
use super::extent::{Extent, gone};
use super::identity::Identity;
use super::names::{Names, is_name_of, length_of, plain_file, remove};
use crate::failure::cannot;

/// How a new file is to take the place of the part file.
pub(super) struct Replacement {
    /// The new file's name until then.
    pub path: PathBuf,
    /// Kept open, and so locked if the lock was free.
    pub original: File,
    /// Whether an earlier owner of this step made the original.
    pub is_own: bool,
    /// Whether the original may be replaced even if it holds bytes.
    pub expendable: bool,
}

pub(super) struct PartFile {
    names: Names,
    file: File,
    /// Set while the file is a copy that has not yet replaced the part file.
    copy: Option<Replacement>,
    /// All that was written.
    extent: Extent,
    /// Whether the file may hold bytes behind `extent`, as after a kill or a failed write.
    needs_rewind: bool,
    /// A second fsync can succeed although the data is gone, so the first failure stands.
    failed_sync: Option<Error>,
    /// Whether an empty file may be the step's complete output, which must then be kept.
    synced_empty: bool,
}

impl PartFile {
    pub fn new(names: Names, file: File, copy: Option<Replacement>, extent: Extent) -> Self {
        let (needs_rewind, failed_sync, synced_empty) = (true, None, false);
        Self { names, file, copy, extent, needs_rewind, failed_sync, synced_empty }
    }

    pub fn names(&self) -> &Names {
        &self.names
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// The files that a restart may find as this step's own: a kill can come before the rename.
    pub fn own_files(&self) -> Result<Vec<Identity>> {
        let original = self.copy.iter().filter(|copy| copy.is_own).map(|copy| &copy.original);
        original.chain([&self.file]).map(|file| Identity::of(file, &self.names.part)).collect()
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.check_usable()?;
        if let Err(error) = self.file.write_all_at(bytes, self.extent.length) {
            self.needs_rewind = true;
            return Err(cannot("write the part file", &self.names.part)(error));
        }
        self.extent.extend(bytes);
        Ok(())
    }

    pub fn rewind(&mut self, extent: Extent) -> Result<()> {
        let path = &self.names.part;
        self.needs_rewind = true;
        if let Some(copy) = &self.copy {
            // An empty file that was locked is a stranger's after all, if it has grown since.
            if !copy.expendable && plain_file(path)?.is_some_and(|found| found.len() > 0) {
                return Err(in_use(path));
            }
            fs::rename(&copy.path, path).map_err(cannot("take over the part file", path))?;
            self.copy = None;
            self.names.sync_folder().inspect_err(|error| self.failed_sync = Some(error.clone()))?;
        }
        // Setting the length of a file that is too short would pad it with zeros.
        let length = length_of(&self.file, path)?;
        if length < extent.length {
            return Err(extent.wrong_length(length, path));
        }
        self.file.set_len(extent.length).map_err(cannot("cut back the part file", path))?;
        self.extent = extent;
        self.needs_rewind = false;
        Ok(())
    }

    /// Also fails if the file has lost its name. Once the last chunk is committed, a missing part
    /// file would pass for a published one.
    pub fn sync(&mut self) -> Result<()> {
        self.check_usable()?;
        let synced = self.file.sync_data().map_err(cannot("sync the part file", &self.names.part));
        synced.inspect_err(|error| self.failed_sync = Some(error.clone()))?;
        self.synced_empty = self.extent.is_empty();
        self.check_intact()
    }

    /// Fails unless `NAME.part` is this file, and as long as what was written to it.
    pub fn check_intact(&self) -> Result<()> {
        self.check_usable()?;
        let path = &self.names.part;
        if !is_name_of(path, &self.file)? {
            return Err(gone("the part file was removed or replaced while in use", path));
        }
        match length_of(&self.file, path)? {
            length if length == self.extent.length => Ok(()),
            length => Err(self.extent.wrong_length(length, path)),
        }
    }

    fn check_usable(&self) -> Result<()> {
        match &self.failed_sync {
            Some(error) => Err(error.clone()),
            None if self.needs_rewind => {
                Err(Error::new(class::INTERNAL, "the part file must be rewound before it is used")
                    .at(self.names.part.display()))
            }
            None => Ok(()),
        }
    }

    /// Removes a file that holds nothing which a restart needs.
    fn clean_up(&self) -> Result<()> {
        let path = self.copy.as_ref().map_or(&self.names.part, |copy| &copy.path);
        let empty = !self.synced_empty && length_of(&self.file, path)? == 0;
        if empty {
            Identity::of(&self.file, path)?.wait_until_unique();
        }
        if (empty || self.copy.is_some()) && is_name_of(path, &self.file)? {
            remove(path)?;
        }
        Ok(())
    }
}

impl Drop for PartFile {
    fn drop(&mut self) {
        if let Err(error) = self.clean_up() {
            tracing::warn!("an unused file stays behind: {error}");
        }
    }
}
