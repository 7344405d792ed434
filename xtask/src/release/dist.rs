//! `cargo xtask dist`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::Workspace;
use crate::process;

/// The README links to the folders.
const SHIPPED: &[&str] = &["README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs", "examples"];

/// Each file that the binary prints, and its arguments for that.
const PRINTED: [(&str, [&str; 2]); 4] = [
    ("completions/chunkwise.bash", ["completions", "bash"]),
    ("completions/chunkwise.fish", ["completions", "fish"]),
    ("completions/_chunkwise", ["completions", "zsh"]),
    ("job.schema.json", ["schema", "job"]),
];

#[derive(clap::Args)]
pub struct Dist {
    /// Pack this binary, and build none
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Build it with these features, such as kafka,kubernetes
    #[arg(long, value_name = "LIST", conflicts_with = "binary")]
    features: Option<String>,
    /// The folder that gets the archive [default: target/dist]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Dist {
    pub fn run(self) -> Result<()> {
        let workspace = Workspace::find()?;
        if self.binary.is_none() {
            let features = self.features.iter().flat_map(|list| ["--features", list]);
            let build = ["build", "--release", "--locked", "--package", "chunkwise-cli"];
            process::run(process::cargo().args(build).args(features))?;
        }
        let binary = self.binary.unwrap_or_else(|| workspace.target.join("release/chunkwise"));
        let folder = self.out.unwrap_or_else(|| workspace.target.join("dist"));
        println!("{}", archive(&workspace, &binary, &folder)?.display());
        Ok(())
    }
}

/// The name of the archive, less its extensions, and of the one folder in it.
pub(super) fn name(workspace: &Workspace) -> Result<String> {
    let host = process::output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    Ok(format!("chunkwise-{}-{host}", workspace.version()?))
}

/// Writes the archive into `folder`, and gives its path.
fn archive(workspace: &Workspace, binary: &Path, folder: &Path) -> Result<PathBuf> {
    fs::create_dir_all(folder)?;
    let stage = tempfile::tempdir_in(folder)?;
    let staged = |name: &str| -> Result<PathBuf> {
        let path = stage.path().join(name);
        path.parent().map(fs::create_dir_all).transpose()?;
        Ok(path)
    };
    let program = staged("chunkwise")?;
    fs::copy(binary, &program).with_context(|| format!("cannot copy {}", binary.display()))?;
    for file in workspace.tracked(SHIPPED)? {
        fs::copy(workspace.root.join(&file), staged(&file)?).with_context(|| file.clone())?;
    }
    for (file, arguments) in PRINTED {
        fs::write(staged(file)?, process::output(Command::new(&program).args(arguments))? + "\n")?;
    }
    process::output(Command::new(&program).arg("man").arg(staged("man/man1")?))?;

    let name = name(workspace)?;
    let path = folder.join(format!("{name}.tar.gz"));
    let mut tar = tar::Builder::new(GzEncoder::new(File::create(&path)?, Compression::default()));
    // The builder's user, umask and clock stay out of it.
    tar.mode(tar::HeaderMode::Deterministic);
    tar.append_dir_all(name, &stage)?;
    tar.into_inner()?.finish()?;
    Ok(path)
}
