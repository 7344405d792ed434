//! What a release consists of, and the proof that users can build and run it.

mod check;
mod dist;
#[cfg(test)]
mod drivers;
mod packages;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

pub use self::check::Check;
pub use self::dist::Dist;
use crate::process;

/// What `cargo metadata` says.
#[derive(Deserialize)]
struct Workspace {
    #[serde(rename = "workspace_root")]
    root: PathBuf,
    #[serde(rename = "target_directory")]
    target: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    /// The registries that it may go to, unless it may go to all.
    publish: Option<Vec<String>>,
}

impl Workspace {
    fn find() -> Result<Self> {
        let arguments = ["metadata", "--format-version=1", "--no-deps"];
        Ok(serde_json::from_str(&process::output(process::cargo().args(arguments))?)?)
    }

    fn published(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter().filter(|package| package.publish.is_none())
    }

    fn version(&self) -> Result<&str> {
        Ok(&self.published().next().context("no crate is published")?.version)
    }

    /// The files at or under these paths that git knows, and so none that a run has left there.
    fn tracked(&self, paths: &[&str]) -> Result<Vec<String>> {
        let mut git = Command::new("git");
        let names =
            process::output(git.current_dir(&self.root).args(["ls-files", "-z"]).args(paths))?;
        Ok(names.split_terminator('\0').map(str::to_owned).collect())
    }
}

/// Unpacks a `.tar.gz` or a `.crate`.
fn unpack(archive: &Path, into: &Path) -> Result<()> {
    std::fs::File::open(archive)
        .and_then(|file| tar::Archive::new(flate2::read::GzDecoder::new(file)).unpack(into))
        .with_context(|| format!("cannot unpack {}", archive.display()))
}
