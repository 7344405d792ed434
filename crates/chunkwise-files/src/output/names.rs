//! The names that an output file goes by, and what the folder holds under them.

use std::fs::{self, File, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use chunkwise_core::{Error, Result, class};

use super::overwrite::Overwrite;
use crate::failure::cannot;

/// All are absolute, so that a restart in another working directory finds them.
pub(super) struct Names {
    pub published: PathBuf,
    pub part: PathBuf,
    folder: PathBuf,
}

impl Names {
    pub fn of(path: &Path) -> Result<Self> {
        let published = std::path::absolute(path).map_err(cannot("use the output path", path))?;
        let Some(text) = published.to_str() else {
            let error = Error::config("a checkpoint cannot hold a path that is not UTF-8");
            return Err(error.at(published.display()).with_hint("choose another output path"));
        };
        let part = PathBuf::from(format!("{text}.part"));
        let folder = part.parent().unwrap_or(&part).to_owned();
        Ok(Self { published, part, folder })
    }

    /// The names of a file that the owner of `epoch` writes in one go.
    pub fn staged(path: &Path, epoch: u64) -> Result<Self> {
        let names = Self::of(path)?;
        Ok(Self { part: names.published.with_added_extension(format!("{epoch}.part")), ..names })
    }

    /// Where the owner of `epoch` keeps its copy of a part file that is locked.
    pub fn copy(&self, epoch: u64) -> PathBuf {
        self.part.with_added_extension(epoch.to_string())
    }

    /// Removes the copies of earlier owners, which can then no longer rename them into place.
    pub fn remove_copies_before(&self, epoch: u64) -> Result<()> {
        let cannot_list = cannot("list the output folder", &self.folder);
        let entries = fs::read_dir(&self.folder).map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::new(class::IO, "the output folder does not exist")
                .at(self.folder.display())
                .with_hint("create the folder, or correct the output path"),
            _ => cannot_list(error),
        })?;
        // The first owner has no forerunner, and a folder may hold the pieces of many partitions.
        for entry in entries.take_while(|_| epoch > 1) {
            let path = entry.map_err(&cannot_list)?.path();
            let number = path.extension().and_then(|number| number.to_str()?.parse().ok());
            if number
                .is_some_and(|number| (1..epoch).contains(&number) && path == self.copy(number))
            {
                remove(&path)?;
            }
        }
        Ok(())
    }

    /// Fails if publishing would replace a file that it may not.
    pub fn check_free(&self, overwrite: Overwrite) -> Result<()> {
        match plain_file(&self.published)? {
            Some(_) if !overwrite.replaces_published() => Err(self.taken(overwrite)),
            _ => Ok(()),
        }
    }

    pub fn taken(&self, overwrite: Overwrite) -> Error {
        Error::config("the output file already exists")
            .at(self.published.display())
            .with_hint(overwrite.hint("move it away"))
    }

    pub fn create_folder(&self) -> Result<()> {
        let missing = self.folder.ancestors().take_while(|folder| !folder.exists()).count();
        let failed = cannot("create the output folder", &self.folder);
        fs::create_dir_all(&self.folder).map_err(&failed)?;
        let mut parents = self.folder.ancestors().skip(1).take(missing);
        parents.try_for_each(|parent| File::open(parent)?.sync_all()).map_err(failed)
    }

    /// Makes the folder's new and changed names durable.
    pub fn sync_folder(&self) -> Result<()> {
        let synced = File::open(&self.folder).and_then(|folder| folder.sync_all());
        synced.map_err(cannot("sync the output folder", &self.folder))
    }
}

/// The file at `path`, if there is one. A directory, a link or a device is never ours to replace.
pub(super) fn plain_file(path: &Path) -> Result<Option<Metadata>> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_file() => Ok(Some(found)),
        Ok(_) => Err(Error::config("the output would replace a directory, a link or a device")
            .at(path.display())
            .with_hint("give the path of a plain file")),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(cannot("inspect the output file", path)(error)),
    }
}

/// Whether `path` is a name of the open `file`.
pub(super) fn is_name_of(path: &Path, file: &File) -> Result<bool> {
    let open = file.metadata().map_err(cannot("inspect the output file", path))?;
    Ok(plain_file(path)?
        .is_some_and(|named| (named.dev(), named.ino()) == (open.dev(), open.ino())))
}

pub(super) fn length_of(file: &File, path: &Path) -> Result<u64> {
    Ok(file.metadata().map_err(cannot("inspect the part file", path))?.len())
}

/// Removes the name `path`, unless somebody else was quicker.
pub(super) fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(cannot("remove the leftover file", path)(error))
        }
        _ => Ok(()),
    }
}
