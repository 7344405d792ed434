//! The folder that is served: which of its files define jobs, and reading those.

use std::path::{Path, PathBuf};

use chunkwise_control::{Failure, Outcome, is_xml};
use chunkwise_core::{Error, Result};
use chunkwise_jobfile::{JobFile, LoadOptions, is_spring_xml, jobs_in_xml};

/// The `*.toml` files and the Spring XML in `folder`, and the `job.toml` of each folder in it, in name
/// order. Hidden names are passed over.
pub fn job_files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = candidates_in(folder)?;
    files.retain(|path| !is_data(path));
    Ok(files)
}

/// As [`job_files_in`], by their names alone.
pub(super) fn candidates_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let unreadable = |error| Error::from(error).at(folder.display());
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let path = if entry.path().is_dir() { entry.path().join("job.toml") } else { entry.path() };
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_toml = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
        if !is_hidden && (is_toml || is_xml(&path)) && path.is_file() {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

fn is_data(path: &Path) -> bool {
    is_xml(path) && !is_spring_xml(path)
}

type Accept = Box<dyn Fn(&JobFile) -> Result<()> + Send + Sync>;

pub(crate) struct Folder {
    pub path: Option<PathBuf>,
    pub options: LoadOptions,
    pub accept: Accept,
}

impl Default for Folder {
    fn default() -> Self {
        Self { path: None, options: LoadOptions::default(), accept: Box::new(|_| Ok(())) }
    }
}

impl Folder {
    /// Each job of the file, with its name if that is known without the job. Data, beans and what is
    /// only inherited are no job.
    pub(super) fn read(&self, path: &Path) -> Vec<(Option<String>, Outcome<JobFile>)> {
        let Self { options, accept, .. } = self;
        let accepted = |file: Result<JobFile, _>| {
            file.map_err(Failure::Problems).and_then(|file| Ok(accept(&file).map(|()| file)?))
        };
        if is_data(path) {
            return Vec::new();
        }
        if !is_xml(path) {
            return match accepted(JobFile::load_with(path, options)) {
                Err(_) if JobFile::is_abstract(path, options) => Vec::new(),
                file => vec![(None, file)],
            };
        }
        let load = |name: String| {
            let file = JobFile::load_xml(path, Some(&name), options);
            (Some(name), accepted(file))
        };
        match jobs_in_xml(path, options) {
            Ok(names) => names.into_iter().map(load).collect(),
            Err(problems) => vec![(None, Err(problems.into()))],
        }
    }
}
