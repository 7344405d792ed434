//! The test's own folder.

use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use chunkwise::sql::Database;
use chunkwise::{Error, Result};
use rusqlite::ErrorCode;
use tempfile::TempDir;

use super::at;
use crate::report;

pub struct Scratch {
    temporary: TempDir,
    /// The copies as they were made. Its links lead into `work`.
    pub original: PathBuf,
    /// Stands for `/` in every run, so that all runs see the same paths.
    pub work: PathBuf,
    /// The user's.
    pub working_directory: PathBuf,
}

impl Scratch {
    pub fn new(keep: bool) -> Result<Self> {
        let parent = std::env::temp_dir();
        let temporary = parent.canonicalize().and_then(|parent| {
            let mut builder = tempfile::Builder::new();
            // The copies may be of files that others must not read.
            builder.prefix("chunkwise-crash-test-").permissions(Permissions::from_mode(0o700));
            builder.disable_cleanup(keep).tempdir_in(parent)
        });
        let temporary = temporary.map_err(at(&parent))?;
        if keep {
            report::say(format!("the scratch folder is {}", temporary.path().display()));
        }
        let [original, work] = ["original", "work"].map(|name| temporary.path().join(name));
        fs::create_dir(&original).map_err(at(&original))?;
        Ok(Self { temporary, original, work, working_directory: std::env::current_dir()? })
    }

    pub fn folder(&self) -> &Path {
        self.temporary.path()
    }

    /// Makes `work` what `original` is.
    pub fn restore(&self) -> Result<()> {
        if self.work.exists() {
            fs::remove_dir_all(&self.work).map_err(at(&self.work))?;
        }
        for entry in walk(&self.original) {
            let (path, kind) = entry?;
            let (from, to) = (self.original.join(&path), self.work.join(&path));
            let copied = if kind.is_dir() {
                fs::create_dir_all(&to)
            } else if kind.is_symlink() {
                from.read_link().and_then(|target| symlink(target, &to))
            } else {
                copy_file(&from, &to)
            };
            copied.map_err(at(&to))?;
        }
        Ok(())
    }

    pub fn move_work_to(&self, name: &str) -> Result<PathBuf> {
        let to = self.folder().join(name);
        fs::rename(&self.work, &to).map_err(at(&to))?;
        Ok(to)
    }

    /// What the user calls the file at `path` in a folder that stands for `/`.
    pub fn name_of(&self, path: &Path) -> String {
        let real = Path::new("/").join(path);
        real.strip_prefix(&self.working_directory).unwrap_or(&real).display().to_string()
    }

    /// `text` with the real paths for those of the copies.
    pub fn with_real_paths(&self, text: &str) -> String {
        text.replace(&*self.work.to_string_lossy(), "")
    }
}

/// `folder` and all that is in it, by relative paths, each folder before its content. It follows no link.
pub fn walk(folder: &Path) -> impl Iterator<Item = Result<(PathBuf, fs::FileType)>> {
    walkdir::WalkDir::new(folder).into_iter().map(move |entry| {
        let entry = entry.map_err(|error| Error::from(io::Error::from(error)))?;
        let path = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        Ok((path.to_owned(), entry.file_type()))
    })
}

/// With its permissions and its time of change, which a command may go by.
pub fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to)?;
    File::open(to)?.set_modified(from.metadata()?.modified()?)
}

pub fn is_sqlite(file: &Path) -> Result<bool> {
    let mut start = Vec::new();
    File::open(file).and_then(|file| file.take(16).read_to_end(&mut start)).map_err(at(file))?;
    Ok(start == b"SQLite format 3\0")
}

/// Whether it is a SQLite file whose tables can be listed. A damaged one is a file like any other.
pub fn has_tables(file: &Path) -> Result<bool> {
    let list =
        |database: rusqlite::Connection| database.execute_batch("SELECT 1 FROM sqlite_master");
    let failure = || rusqlite::Connection::open(file).and_then(list).err()?.sqlite_error_code();
    Ok(is_sqlite(file)?
        && !matches!(failure(), Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt)))
}

pub fn sqlite(file: &Path) -> Result<Database> {
    Database::parse(&format!("sqlite:{}", file.display()))
}
