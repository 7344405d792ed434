//! Moves or copies one file, in a way that can be repeated from any point.

use std::fs::{self, File, FileTimes};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use chunkwise_core::{Error, Result, Scope, class};
use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use super::{cannot, folder_of, remove, sync_folder};

/// A stop is noticed after this many bytes.
const SLICE: u64 = 16 << 20;

/// Where a file goes.
#[derive(Serialize, Deserialize)]
pub(super) struct Destination {
    pub path: PathBuf,
    /// Names the unfinished copy, so that it is nobody else's file.
    token: u32,
}

impl Destination {
    pub fn new(from: &Path, to: &Path, is_from_glob: bool) -> Result<Self> {
        let is_folder = to.is_dir() || to.as_os_str().as_encoded_bytes().ends_with(b"/");
        let path = match from.file_name() {
            Some(name) if is_folder => to.join(name),
            _ if !is_from_glob && folder_of(to).is_dir() => to.to_owned(),
            _ => {
                let folder = if is_from_glob { to } else { folder_of(to) };
                let error = Error::new(class::IO, format!("{} is not a folder", folder.display()));
                return Err(error.with_hint("a destination that ends in `/` is created"));
            }
        };
        let path = std::path::absolute(&path).map_err(cannot("find", &path))?;
        Ok(Self { path, token: fastrand::u32(..) })
    }

    /// Refuses, before any file is touched, a destination that `from` cannot go to.
    pub fn check(&self, from: &Path, overwrite: bool) -> Result<()> {
        let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
        if identity(&self.path).is_some_and(|there| Some(there) == identity(from)) {
            let (from, to) = (from.display(), self.path.display());
            return Err(Error::config(format!("{from} and {to} are the same file")));
        }
        if self.path.symlink_metadata().is_ok() && !overwrite { Err(self.taken()) } else { Ok(()) }
    }

    pub fn discard_part(&self) -> Result<()> {
        // Where it cannot even be seen, it was never written.
        if self.part().exists() { remove(&self.part()) } else { Ok(()) }
    }

    fn part(&self) -> PathBuf {
        self.path.with_file_name(format!(".chunkwise-{:08x}.part", self.token))
    }

    fn taken(&self) -> Error {
        Error::new(class::IO, format!("{} is already there", self.path.display()))
            .with_hint("remove it, or set `overwrite = true`")
    }
}

/// Its methods give false if a stop came first.
pub(super) struct Transfer<'a> {
    pub from: &'a Path,
    pub to: &'a Destination,
    pub overwrite: bool,
    pub scope: &'a Scope,
}

impl Transfer<'_> {
    pub fn relocate(&self) -> Result<bool> {
        create_folder(folder_of(&self.to.path))?;
        // A link that moved might point elsewhere, so what it points to is copied.
        match (!self.from.is_symlink()).then(|| self.rename(self.from)) {
            Some(Ok(())) => return Ok(true),
            Some(Err(e))
                if !matches!(e.kind(), ErrorKind::CrossesDevices | ErrorKind::AlreadyExists) =>
            {
                return Err(self.failure("move", e));
            }
            _ => {}
        }
        if !self.copy()? {
            return Ok(false);
        }
        // The copy must outlast a power cut before it is the only one.
        sync_folder(folder_of(&self.to.path))?;
        remove(self.from).map(|()| true)
    }

    pub fn copy(&self) -> Result<bool> {
        if !self.overwrite && self.to.path.symlink_metadata().is_ok() {
            // It was not there when the files were listed, so it is ours if it has these bytes.
            let is_ours = self.has_arrived().map_err(|error| self.failure("compare", error))?;
            return if is_ours { Ok(true) } else { Err(self.to.taken()) };
        }
        create_folder(folder_of(&self.to.path))?;
        let copied = self.publish_copy().map_err(|error| self.failure("copy", error));
        let discarded = self.to.discard_part();
        copied.and_then(|is_finished| discarded.map(|()| is_finished))
    }

    fn publish_copy(&self) -> io::Result<bool> {
        let (source, part) = (File::open(self.from)?, self.to.part());
        let found = source.metadata()?;
        let mut copy =
            File::options().write(true).create_new(true).mode(found.mode() & 0o777).open(&part)?;
        while io::copy(&mut (&source).take(SLICE), &mut copy)? > 0 {
            if self.scope.is_stopping() {
                return Ok(false);
            }
        }
        copy.set_times(FileTimes::new().set_modified(found.modified()?))?;
        copy.sync_all()?;
        self.rename(&part).map(|()| true)
    }

    fn rename(&self, file: &Path) -> io::Result<()> {
        if self.overwrite {
            return fs::rename(file, &self.to.path);
        }
        let mut file = TempPath::try_from_path(file)?;
        file.disable_cleanup(true);
        file.persist_noclobber(&self.to.path).map_err(|failed| failed.error)
    }

    fn has_arrived(&self) -> io::Result<bool> {
        // A link to the source has its bytes too, and would lose them with it.
        if !self.to.path.symlink_metadata()?.is_file() {
            return Ok(false);
        }
        let open = |path| File::open(path).map(|file| BufReader::with_capacity(1 << 16, file));
        let (mut source, mut copy) = (open(self.from)?, open(&self.to.path)?);
        loop {
            let (one, other) = (source.fill_buf()?, copy.fill_buf()?);
            let length = one.len().min(other.len());
            if length == 0 || one[..length] != other[..length] {
                return Ok(one.is_empty() && other.is_empty());
            }
            source.consume(length);
            copy.consume(length);
        }
    }

    fn failure(&self, verb: &str, error: io::Error) -> Error {
        if error.kind() == ErrorKind::AlreadyExists {
            return self.to.taken();
        }
        let (from, to) = (self.from.display(), self.to.path.display());
        Error::from(error).about(format_args!("cannot {verb} {from} to {to}"))
    }
}

/// Each new folder is put on disk, or a power cut could take the files in it along.
fn create_folder(folder: &Path) -> Result<()> {
    let new: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    fs::create_dir_all(folder).map_err(cannot("create", folder))?;
    new.into_iter().try_for_each(|folder| sync_folder(folder_of(folder)))
}
