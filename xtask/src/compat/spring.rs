//! Runs scenarios on Spring Batch, all in one JVM.

use std::env;
use std::fs;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::scenario::Scenario;
use super::trace::Trace;
use crate::{install, process};

pub fn run(scenarios: &[Scenario]) -> Result<Vec<Trace>> {
    install::java()?;
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("../compat");
    process::run(Command::new("mvn").current_dir(&project).args(["-B", "-q", "compile"]))?;
    let jars = fs::read_to_string(project.join("target/classpath"))?;
    let classpath =
        env::join_paths(env::split_paths(&jars).chain([project.join("target/classes")]))?;

    let mut input = tempfile::tempfile()?;
    input.write_all(&serde_json::to_vec(scenarios)?)?;
    input.rewind()?;
    let mut java = Command::new("java");
    // The run is too short for the optimising compiler to pay.
    java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "chunkwise.compat.Main"]);
    java.env("CLASSPATH", classpath).stdin(input);
    let output = java.output().context("cannot run java")?;
    let traces = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let traces: Vec<Trace> = traces.collect::<Result<_, _>>()?;
    if let Some(unfinished) = scenarios.get(traces.len()) {
        let errors = String::from_utf8_lossy(&output.stderr);
        anyhow::bail!("Spring Batch did not finish {}:\n{errors}", unfinished.job.name);
    }
    ensure!(output.status.success(), "java ended with {}", output.status);
    Ok(traces)
}
