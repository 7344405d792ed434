//! `cargo xtask release-check`. Its builds share the workspace's target folder and its dev profile, so
//! that dependencies are compiled once.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Workspace, dist, packages, unpack};
use crate::process;

#[derive(clap::Args)]
pub struct Check {
    /// Also let cargo build each package by itself, as publishing does, which takes much longer
    #[arg(long)]
    each: bool,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let (workspace, scratch) = (Workspace::find()?, tempfile::tempdir()?);
        let scratch = scratch.path();
        // It refuses uncommitted changes, which the installation from git would not see.
        packages::make(&workspace, self.each)?;
        run_main_job(&packages::build_program(&workspace, scratch)?, &workspace.root)?;

        let installed = install(&workspace, &scratch.join("installed"))?;
        run_main_job(&installed, &workspace.root)?;

        // Packing its debug information would take longer than all the rest.
        process::run(Command::new("strip").arg(&installed))?;
        unpack(&dist::archive(&workspace, &installed, scratch)?, scratch)?;
        let unpacked = scratch.join(dist::name(&workspace)?);
        for file in ["man/man1/chunkwise.1", "completions/_chunkwise", "LICENSE-MIT", "README.md"] {
            ensure!(unpacked.join(file).is_file(), "the archive lacks {file}");
        }
        run_main_job(&unpacked.join("chunkwise"), &unpacked)
    }
}

fn install(workspace: &Workspace, root: &Path) -> Result<PathBuf> {
    let mut git = Command::new("git");
    let commit = process::output(git.current_dir(&workspace.root).args(["rev-parse", "HEAD"]))?;
    // Cargo would take the crates that it has built from another commit for fresh.
    let names = workspace.published().flat_map(|package| ["--package", &package.name]);
    process::run(process::cargo().arg("clean").args(names))?;
    let url = format!("file://{}", workspace.root.display());
    process::run(
        process::cargo()
            .args([
                "install",
                "--locked",
                "--git",
                &url,
                "--rev",
                &commit,
                "chunkwise-cli",
                "--debug",
            ])
            .arg("--root")
            .arg(root)
            .arg("--target-dir")
            .arg(&workspace.target)
            .env("CARGO_INCREMENTAL", "0"),
    )?;
    let programs = fs::read_dir(root.join("bin"))?.map(|entry| Ok(entry?.file_name()));
    let programs = programs.collect::<Result<Vec<_>>>()?;
    ensure!(programs == ["chunkwise"], "the installation has {programs:?}");
    Ok(root.join("bin/chunkwise"))
}

/// Runs a copy of the job that is in `examples/orders` under `root`.
fn run_main_job(program: &Path, root: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    for file in ["job.toml", "orders.csv"] {
        fs::copy(root.join("examples/orders").join(file), folder.path().join(file))?;
    }
    let mut run = Command::new(program);
    run.args(["run", "job.toml", "--json"]).current_dir(&folder).env_clear();
    let execution: Value = serde_json::from_str(&process::output(&mut run)?)?;
    let found = json!([execution["status"], execution["steps"][0]["written"]]);
    ensure!(found == json!(["COMPLETED", 10]), "{} gave {execution}", program.display());
    let again = run.output()?.status;
    ensure!(again.code() == Some(4), "a second run of {} ended with {again}", program.display());
    println!("{} runs the main job", program.display());
    Ok(())
}
