//! Copies the user's files to a folder that stands for `/`. It only ever reads them.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use chunkwise::jobfile::footprint::Touch;
use chunkwise::jobfile::scratch::{is_of_the_system, within};
use chunkwise::{Error, Result};

use super::at;
use super::scratch::{Scratch, copy_file, is_sqlite};
use crate::report::thousands;

/// As the kernel's limit.
const MAX_LINKS: u8 = 40;
/// What an entry counts for, so that many small ones are bounded too.
const ENTRY_BYTES: u64 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    /// Only the folders and links on the way.
    Way,
    Files,
    Tree,
}

pub struct Copier<'a> {
    scratch: &'a Scratch,
    max_bytes: u64,
    bytes: u64,
    /// The real paths of the folders that were copied whole.
    trees: HashSet<PathBuf>,
    /// Outputs of an earlier run, which would refuse this one.
    in_the_way: Vec<PathBuf>,
}

impl<'a> Copier<'a> {
    pub fn copy(scratch: &'a Scratch, touches: &[Touch], max_bytes: u64) -> Result<()> {
        let (trees, in_the_way) = Default::default();
        let mut copier = Self { scratch, max_bytes, bytes: 0, trees, in_the_way };
        copier.follow(&scratch.working_directory, Extent::Way, 0)?;
        for (index, touch) in touches.iter().enumerate() {
            let is_read_first = |output| {
                touches[..index].iter().any(|it| matches!(it, Touch::Files(path) if path == output))
            };
            match touch {
                Touch::Files(path) => copier.named(path, Extent::Files)?,
                Touch::Tree(path) => copier.follow(path, Extent::Tree, 0)?,
                // An earlier step may put the last run's output away.
                Touch::NewFile(path) if is_read_first(path) => {}
                Touch::NewFile(path) => copier.new_file(path)?,
                Touch::Remote(_) => {}
            }
        }
        let mut copies = copier.in_the_way.iter().filter(|copy| is_there(copy));
        copies.try_for_each(|copy| fs::remove_file(copy).map_err(at(copy)))
    }

    fn named(&mut self, path: &Path, extent: Extent) -> Result<()> {
        if path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            let error = Error::config("no copy can be made of a pipe or a device");
            return Err(error.at(path.display()).with_hint("put its content into a file"));
        }
        self.follow(path, extent, 0)
    }

    fn new_file(&mut self, path: &Path) -> Result<()> {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { return Ok(()) };
        if let Ok(folder) = folder.canonicalize() {
            let mut part = name.to_owned();
            part.push(".part");
            let earlier = [folder.join(name), folder.join(part)].into_iter();
            let copies = earlier.filter(|path| !path.is_dir()).map(|path| self.copy_of(&path));
            self.in_the_way.extend(copies.collect::<Vec<_>>());
        }
        self.follow(if path.is_dir() { path } else { folder }, Extent::Way, 0)
    }

    fn follow(&mut self, path: &Path, extent: Extent, links: u8) -> Result<()> {
        let path = within(Path::new("/"), path);
        let names: Vec<_> = path.iter().skip(1).collect();
        self.descend(Path::new("/"), &names, extent, links)
    }

    /// No part of `folder` is a link, so neither is any part of its copy.
    fn descend(
        &mut self,
        folder: &Path,
        names: &[&OsStr],
        extent: Extent,
        links: u8,
    ) -> Result<()> {
        let Some((name, rest)) = names.split_first() else {
            if extent == Extent::Tree && self.trees.insert(folder.to_owned()) {
                return self.each_in(folder, |_| true, &[], extent, links);
            }
            return Ok(());
        };
        let path = folder.join(name);
        let found = match path.symlink_metadata() {
            Ok(found) => found,
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidFilename) =>
            {
                let glob = name.to_str().filter(|name| name.contains(['*', '?', '[']));
                return glob
                    .and_then(|glob| glob::Pattern::new(glob).ok())
                    .map_or(Ok(()), |glob| {
                        self.each_in(folder, |name| glob.matches(name), rest, extent, links)
                    });
            }
            Err(error) => return Err(at(&path)(error)),
        };
        if found.is_symlink() {
            self.link(&path, rest, extent, links)
        } else if found.is_dir() && path != self.scratch.folder() {
            self.once(&path, 0, |copy| fs::create_dir(copy))?;
            self.descend(&path, rest, extent, links)
        } else if found.is_file() && rest.is_empty() && extent != Extent::Way {
            self.file(&path, found.len())
        } else {
            Ok(())
        }
    }

    fn each_in(
        &mut self,
        folder: &Path,
        is_wanted: impl Fn(&str) -> bool,
        rest: &[&OsStr],
        extent: Extent,
        links: u8,
    ) -> Result<()> {
        for entry in folder.read_dir().map_err(at(folder))? {
            let name = entry.map_err(at(folder))?.file_name();
            if is_wanted(&name.to_string_lossy()) {
                self.descend(folder, &[&[&*name], rest].concat(), extent, links)?;
            }
        }
        Ok(())
    }

    /// A link stays one, so that two names still mean one file, but it leads to the copy.
    fn link(&mut self, path: &Path, rest: &[&OsStr], extent: Extent, links: u8) -> Result<()> {
        let target = path.with_file_name("").join(path.read_link().map_err(at(path))?);
        let mut target = within(Path::new("/"), &target);
        let is_program = rest.is_empty() && extent == Extent::Tree && is_of_the_system(&target);
        if is_program {
            return self.once(path, 0, |copy| symlink(&target, copy));
        }
        let its_copy = within(&self.scratch.work, &target);
        self.once(path, 0, |copy| symlink(its_copy, copy))?;
        target.extend(rest);
        if links < MAX_LINKS { self.follow(&target, extent, links + 1) } else { Ok(()) }
    }

    fn file(&mut self, path: &Path, bytes: u64) -> Result<()> {
        self.once(path, bytes, |copy| copy_file(path, copy))?;
        if !is_sqlite(path)? {
            return Ok(());
        }
        // They hold commits, or what undoes half of one. Opening the database would change them.
        for ending in ["-wal", "-journal"] {
            let mut log = path.as_os_str().to_owned();
            log.push(ending);
            if let Ok(found) = fs::metadata(&log) {
                self.once(log.as_ref(), found.len(), |copy| copy_file(log.as_ref(), copy))?;
            }
        }
        Ok(())
    }

    fn once(
        &mut self,
        path: &Path,
        bytes: u64,
        make: impl FnOnce(&Path) -> std::io::Result<()>,
    ) -> Result<()> {
        let copy = self.copy_of(path);
        if is_there(&copy) {
            return Ok(());
        }
        self.bytes += bytes.max(ENTRY_BYTES);
        if self.bytes > self.max_bytes {
            let message = format!("there are over {} bytes to copy", thousands(self.max_bytes));
            return Err(Error::config(message).at(path.display()).with_hint(
                "use a smaller input, give each command a `folder` of its own, or raise --max-copy-bytes",
            ));
        }
        make(&copy).map_err(|error| at(path)(error).about("cannot copy it"))
    }

    fn copy_of(&self, path: &Path) -> PathBuf {
        self.scratch.original.join(path.strip_prefix("/").unwrap_or(path))
    }
}

fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
