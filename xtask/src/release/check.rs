//! `cargo xtask release-check`. Its builds share the workspace's target folder and its dev profile, so
//! that dependencies are compiled once.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Workspace, dist, packages, unpack};
use crate::{documented, process};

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
        // It refuses uncommitted changes, which a clone would not have.
        packages::make(&workspace, self.each)?;
        run_main_job(&packages::build_program(&workspace, scratch)?, &workspace.root)?;

        let pages = documented::pages(&workspace.root)?;
        let clone = scratch.join("clone");
        process::run(
            Command::new("git").args(["clone", "--quiet"]).args([&workspace.root, &clone]),
        )?;
        let mut installed = None;
        for (command, number) in documented::commands(&pages, "cargo install").zip(1..) {
            let program =
                install(&workspace, command, &clone, &scratch.join(format!("root-{number}")))?;
            run_main_job(&program, &clone)?;
            installed = Some(program);
        }
        for command in documented::commands(&pages, "cargo doc") {
            process::run(shell(command).current_dir(&workspace.root))?;
            let page = workspace.target.join("doc/chunkwise/files/struct.CsvReader.html");
            ensure!(page.is_file(), "`{command}` has not written {}", page.display());
        }

        let installed = installed.context("the docs have no `cargo install`")?;
        // Packing its debug information would take longer than all the rest.
        process::run(Command::new("strip").arg(&installed))?;
        let command = documented::commands(&pages, "cargo xtask dist").next();
        let mut pack = shell(command.context("the docs have no `cargo xtask dist`")?);
        pack.arg("--binary").arg(&installed).arg("--out").arg(scratch);
        unpack(Path::new(&process::output(pack.current_dir(&workspace.root))?), scratch)?;
        let unpacked = scratch.join(dist::name(&workspace)?);
        for file in ["man/man1/chunkwise.1", "completions/_chunkwise", "LICENSE-MIT", "README.md"] {
            ensure!(unpacked.join(file).is_file(), "the archive lacks {file}");
        }
        run_main_job(&unpacked.join("chunkwise"), &unpacked)
    }
}

/// A command of the docs, as a shell takes it. Further arguments follow it.
fn shell(command: &str) -> Command {
    let mut shell = process::outside_cargo("sh");
    shell.args(["-c", &format!("{command} \"$@\""), "sh"]);
    shell
}

/// Runs a `command` of the docs in the `clone`, and gives the program that it has put under `root`.
fn install(workspace: &Workspace, command: &str, clone: &Path, root: &Path) -> Result<PathBuf> {
    // Cargo would take the crates that it has built from another commit for fresh.
    let names = workspace.published().flat_map(|package| ["--package", &package.name]);
    process::run(process::cargo().arg("clean").args(names))?;
    let mut install = shell(command);
    install.args(["--debug", "--root"]).arg(root).arg("--target-dir").arg(&workspace.target);
    install.env("URL", format!("file://{}", clone.display())).env("CARGO_INCREMENTAL", "0");
    process::run(install.current_dir(clone))?;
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
