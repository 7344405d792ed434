//! Which files a path names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use chunkwise_core::{Error, Result, class};
use glob::{MatchOptions, Pattern};

use crate::failure::cannot;

/// Marks a file that is still being written.
const PART: &str = ".part";

/// The file at `path`, or else those that its last part matches as a glob, in name order. A glob
/// passes over hidden files, and over `.part` files, which are still being written.
#[doc(hidden)]
pub fn matching_files(path: &Path) -> Result<Vec<PathBuf>> {
    match path.metadata() {
        Ok(found) if found.is_file() => return Ok(vec![path.to_owned()]),
        Ok(_) => {
            let error = Error::new(class::IO, format!("{} is not a regular file", path.display()));
            return Err(error.with_hint("name the files of a folder as `FOLDER/*`"));
        }
        Err(error) if is_absent(&error) => {}
        Err(error) => return Err(cannot("look at the file", path)(error)),
    }
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if folder.to_string_lossy().contains(['*', '?']) && !folder.exists() {
        return Err(Error::config(format!(
            "only the last part of {} can be a glob",
            path.display()
        )));
    }
    glob_of(path).map_or(Ok(Vec::new()), |glob| matches(folder, glob))
}

/// The absolute paths of what each of `paths` names, by their last parts if it `sorts`. One that is no glob is
/// listed even if it does not exist.
pub(crate) fn all_matching<'a>(
    paths: impl Iterator<Item = &'a PathBuf>,
    sorts: bool,
) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let path = std::path::absolute(path).map_err(cannot("use the input path", path))?;
        files.extend(if glob_of(&path).is_some() { matching_files(&path)? } else { vec![path] });
    }
    let mut seen = HashSet::new();
    if let Some(twice) = files.iter().find(|file| !seen.insert(*file)) {
        return Err(Error::config("the reader's paths name this file twice").at(twice.display()));
    }
    if sorts {
        files.sort_by(|a, b| a.file_name().cmp(&b.file_name()));
    }
    Ok(files)
}

/// The last part of `path`, if that is a glob and no file's name.
pub(crate) fn glob_of(path: &Path) -> Option<&str> {
    path.file_name()?.to_str().filter(|name| name.contains(['*', '?', '[']) && !path.exists())
}

fn is_absent(error: &std::io::Error) -> bool {
    error.kind() == std::io::ErrorKind::NotFound
}

fn matches(folder: &Path, glob: &str) -> Result<Vec<PathBuf>> {
    let pattern = Pattern::new(glob)
        .map_err(|error| Error::config(format!("`{glob}` is not a glob: {}", error.msg)))?;
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let entries = match folder.read_dir() {
        Err(error) if is_absent(&error) => return Ok(Vec::new()),
        entries => entries.map_err(cannot("list the folder", folder))?,
    };
    let mut files = Vec::new();
    for entry in entries {
        let entry = entry.map_err(cannot("list the folder", folder))?;
        let (name, path) = (entry.file_name(), entry.path());
        let text = name.to_string_lossy();
        let is_unfinished = text.ends_with(PART) && !glob.ends_with(PART);
        if is_unfinished || !pattern.matches_with(&text, options) || !path.is_file() {
            continue;
        }
        if name.to_str().is_none() {
            let message = format!("the name of {} is not UTF-8", path.display());
            return Err(Error::new(class::IO, message));
        }
        files.push(path);
    }
    files.sort();
    Ok(files)
}
