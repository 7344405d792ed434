//! The crates as they are published, and a user's program that has nothing else.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{Package, Workspace, unpack};
use crate::process;

const MANIFEST: &str = r#"
[package]
name = "own-main"
edition = "2024"

[dependencies]
chunkwise = "=VERSION"
chunkwise-cli = "=VERSION"
chunkwise-testkit = "=VERSION"
serde = "1"

[workspace]

[patch.crates-io]
"#;

pub(super) fn make(workspace: &Workspace, builds_each: bool) -> Result<()> {
    let names = workspace.published().flat_map(|package| ["--package", &package.name]);
    let mut cargo = process::cargo();
    cargo.args(["package", "--locked"]).args(names).args((!builds_each).then_some("--no-verify"));
    process::run(&mut cargo)
}

/// Builds `examples/own-main` in `scratch`, against the packages that [`make`] has left.
pub(super) fn build_program(workspace: &Workspace, scratch: &Path) -> Result<PathBuf> {
    let mut manifest = MANIFEST.replace("VERSION", workspace.version()?);
    for Package { name, version, .. } in workspace.published() {
        let folder = format!("{name}-{version}");
        unpack(&workspace.target.join(format!("package/{folder}.crate")), scratch)?;
        require_complete(workspace, name, &scratch.join(&folder))?;
        manifest += &format!("{name} = {{ path = \"../{folder}\" }}\n");
    }
    // With other profiles than the workspace's, cargo would compile every dependency again.
    let ours = fs::read_to_string(workspace.root.join("Cargo.toml"))?;
    manifest += ours.find("[profile.").map_or("", |start| &ours[start..]);
    let program = scratch.join("program");
    fs::create_dir_all(program.join("src"))?;
    fs::write(program.join("Cargo.toml"), manifest)?;
    fs::copy(workspace.root.join("examples/own-main/main.rs"), program.join("src/main.rs"))?;
    fs::copy(workspace.root.join("Cargo.lock"), program.join("Cargo.lock"))?;
    let mut cargo = process::cargo();
    cargo.current_dir(program).env("CARGO_INCREMENTAL", "0");
    process::run(cargo.args(["build", "--target-dir"]).arg(&workspace.target))?;
    Ok(workspace.target.join("debug/own-main"))
}

/// The program would not miss a licence, or a file that only another feature needs.
fn require_complete(workspace: &Workspace, name: &str, unpacked: &Path) -> Result<()> {
    let own = format!("crates/{name}/");
    let sources = workspace.tracked(&[&format!("{own}src")])?;
    let sources = sources.iter().map(|file| file.trim_start_matches(&own));
    for file in sources.chain(["README.md", "LICENSE-APACHE", "LICENSE-MIT"]) {
        ensure!(unpacked.join(file).is_file(), "the package of {name} lacks {file}");
    }
    Ok(())
}
