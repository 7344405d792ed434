//! Tasklets that wait for files, and that move, copy or delete them.

mod stamp;
mod transfer;
mod wait;

use std::path::{Path, PathBuf};
use std::{fs, io};

use chunkwise_core::{ChunkContext, Error, Repeat, Result, Scope, Tasklet, class};
use chunkwise_files::matching_files;
use serde::{Deserialize, Serialize};

use self::stamp::Stamp;
use self::transfer::{Destination, Transfer};
pub use self::wait::WaitForFile;

const PENDING_KEY: &str = "pending_files";
const COUNT_KEY: &str = "file_count";

/// Moves, copies or deletes the files that a path names. Its last part may be a glob.
///
/// ```
/// # use chunkwise_core::Step;
/// # use chunkwise_system::FileTasklet;
/// let archive = Step::tasklet("archive", FileTasklet::move_to("inbox/*.csv", "done/"));
/// ```
///
/// Its first call commits the list of files, and its second does the work. So a restart finishes
/// what is left of that list, and takes no file that has arrived since. The step context gets their
/// number as `file_count`.
#[derive(Clone, Debug)]
#[must_use]
pub struct FileTasklet {
    path: PathBuf,
    action: Action,
    overwrite: bool,
    allow_missing: bool,
    /// Whether this step execution has compared the list with the disk.
    has_surveyed: bool,
}

#[derive(Clone, Debug)]
enum Action {
    Move(PathBuf),
    Copy(PathBuf),
    Delete,
}

/// A file that is still to be dealt with, as the checkpoint holds it.
#[derive(Serialize, Deserialize)]
struct Pending {
    path: PathBuf,
    stamp: Stamp,
    to: Option<Destination>,
}

impl FileTasklet {
    /// Moves them, also to another file system. `to` is the new path of a single file, unless it is a
    /// folder. One that ends in `/` is created.
    pub fn move_to(path: impl Into<PathBuf>, to: impl Into<PathBuf>) -> Self {
        Self::new(path.into(), Action::Move(to.into()))
    }

    /// Copies them, with the time of their last change. A copy gets its name only when it is complete
    /// and on disk. `to` is as for [`move_to`](FileTasklet::move_to).
    pub fn copy_to(path: impl Into<PathBuf>, to: impl Into<PathBuf>) -> Self {
        Self::new(path.into(), Action::Copy(to.into()))
    }

    /// Deletes them.
    pub fn delete(path: impl Into<PathBuf>) -> Self {
        Self::new(path.into(), Action::Delete)
    }

    /// Replaces a file that is already at the destination, which is otherwise an error.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Completes when the path names no file, which is otherwise an error.
    pub fn allow_missing(self, allow_missing: bool) -> Self {
        Self { allow_missing, ..self }
    }

    fn new(path: PathBuf, action: Action) -> Self {
        Self { path, action, overwrite: false, allow_missing: false, has_surveyed: false }
    }

    fn list(&self) -> Result<Vec<Pending>> {
        let paths = matching_files(&self.path)?;
        if paths.is_empty() && !self.allow_missing {
            return Err(Error::new(class::IO, format!("there is no file {}", self.path.display())));
        }
        paths.into_iter().map(|path| self.note(path, None)).collect()
    }

    /// What an earlier execution has left to do. Its destination may have been mended since.
    fn remainder(&self, listed: Vec<Pending>) -> Result<Vec<Pending>> {
        let mut left = Vec::new();
        for file in listed {
            file.to.iter().try_for_each(Destination::discard_part)?;
            if self.is_done(&file)? {
                // The kill may have come before the change was on disk.
                sync_folders([&file])?;
            } else {
                left.push(self.note(file.path, file.to)?);
            }
        }
        Ok(left)
    }

    fn is_done(&self, file: &Pending) -> Result<bool> {
        // A file with another stamp has arrived since, under the same name.
        let is_gone = Stamp::of(&file.path)? != Some(file.stamp);
        let Some(to) = &file.to else { return Ok(is_gone) };
        Ok(is_gone && Stamp::of(&to.path)?.is_some_and(|found| found.is_kept_from(file.stamp)))
    }

    fn note(&self, path: PathBuf, earlier: Option<Destination>) -> Result<Pending> {
        let stamp = Stamp::of(&path)?.ok_or_else(|| {
            let message = format!("{} is gone, and is not at its destination", path.display());
            Error::new(class::IO, message).with_hint("put it back, or abandon the step")
        })?;
        let to = match &self.action {
            Action::Delete => None,
            Action::Move(to) | Action::Copy(to) => {
                let to = Destination::new(&path, to, path != self.path)?;
                // What is at an earlier destination may be this step's own work.
                if earlier.is_none_or(|earlier| earlier.path != to.path) {
                    to.check(&path, self.overwrite)?;
                }
                Some(to)
            }
        };
        let path = std::path::absolute(&path).map_err(cannot("find", &path))?;
        Ok(Pending { path, stamp, to })
    }

    /// False if a stop came first.
    fn carry_out(&self, files: &[Pending], scope: &Scope) -> Result<bool> {
        for Pending { path, to, .. } in files {
            let transfer =
                to.as_ref().map(|to| Transfer { from: path, to, overwrite: self.overwrite, scope });
            let is_finished = !scope.is_stopping()
                && match (transfer, &self.action) {
                    (None, _) => remove(path).map(|()| true)?,
                    (Some(transfer), Action::Move(_)) => transfer.relocate()?,
                    (Some(transfer), _) => transfer.copy()?,
                };
            if !is_finished {
                return Ok(false);
            }
        }
        sync_folders(files).map(|()| true)
    }
}

impl Tasklet for FileTasklet {
    fn call(&mut self, cx: &mut ChunkContext<'_>) -> Result<Repeat> {
        let unfit =
            |error| Error::config(format!("the step context cannot list the files: {error}"));
        let listed = cx.step_context().get::<String>(PENDING_KEY)?;
        let listed = listed.map(|json| serde_json::from_str::<Vec<Pending>>(&json));
        // After an error, a retry must look at the disk again.
        let has_surveyed = std::mem::take(&mut self.has_surveyed);
        let files = match listed.transpose().map_err(unfit)? {
            Some(files) if has_surveyed => {
                if !self.carry_out(&files, cx)? {
                    return Ok(Repeat::Continue);
                }
                cx.step_context_mut().put(PENDING_KEY, None::<String>);
                return Ok(Repeat::Finished);
            }
            Some(files) => self.remainder(files)?,
            None => {
                let files = self.list()?;
                cx.step_context_mut().put(COUNT_KEY, files.len() as i64);
                files
            }
        };
        cx.step_context_mut().put(PENDING_KEY, serde_json::to_string(&files).map_err(unfit)?);
        self.has_surveyed = true;
        Ok(Repeat::Continue)
    }

    fn is_transactional(&self) -> bool {
        false
    }
}

fn sync_folders<'f>(files: impl IntoIterator<Item = &'f Pending>) -> Result<()> {
    let paths =
        files.into_iter().flat_map(|file| file.to.iter().map(|to| &to.path).chain([&file.path]));
    let folders: std::collections::BTreeSet<_> = paths.map(|path| folder_of(path)).collect();
    folders.into_iter().try_for_each(sync_folder)
}

fn sync_folder(folder: &Path) -> Result<()> {
    match fs::File::open(folder).and_then(|folder| folder.sync_all()) {
        // Some file systems cannot sync a folder, and one that is gone has nothing to sync.
        Err(error) if is_absent(&error) || error.kind() == io::ErrorKind::InvalidInput => Ok(()),
        synced => synced.map_err(cannot("sync", folder)),
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Removes a file, if it is there.
fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if is_absent(&error) => Ok(()),
        removed => removed.map_err(cannot("delete", path)),
    }
}

fn is_absent(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound
}

fn cannot<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + 'a {
    move |error| Error::from(error).about(format_args!("cannot {verb} {}", path.display()))
}
