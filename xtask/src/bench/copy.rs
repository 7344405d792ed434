//! Runs one transformation of a CSV file into another, measures it and checks its result.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::cases::{By, ORDERS_JOB};
use super::export::fingerprint;
use super::runner::{Measurement, time};
use crate::{install, process};

const DUCKDB: &str = "duckdb-cli==2.0.1";
const QUERY: &str = "COPY (
    SELECT * REPLACE (lower(email) AS email), price * quantity AS total
    FROM read_csv(getenv('INPUT'), header = true, auto_detect = false, quote = '\"', escape = '\"', columns = {
        id: 'BIGINT', customer_id: 'BIGINT', name: 'TEXT', email: 'TEXT', price: 'DECIMAL(12, 2)',
        quantity: 'INTEGER', ordered_on: 'DATE', status: 'TEXT'})
    WHERE status <> 'CANCELLED') TO 'out.csv' (HEADER)";

pub fn measure(by: By, input: &Path, expected: &Path, binary: &Path) -> Result<Measurement> {
    let scratch = input.parent().context("the input is in no folder")?;
    let folder = TempDir::with_prefix_in("copy-", scratch)?;
    let mut command = match by {
        By::Peer => {
            // Its output must be as durable as ours when it ends.
            let mut shell = Command::new("sh");
            shell.args(["-c", r#""$0" -init /dev/null -c "$1" && sync out.csv"#]);
            shell.arg(duckdb(scratch.parent().unwrap_or(scratch))?).arg(QUERY).env("INPUT", input);
            shell
        }
        By::Job => {
            let (job, _) =
                ORDERS_JOB.split_once("[step.writer]").context("the job has no writer")?;
            let job = job.replace("[connections]\nshop = \"${env.SHOP_URL}\"\n", "");
            let job = job + "[step.writer]\ntype = 'csv'\npath = 'out.csv'\n";
            fs::write(folder.path().join("job.toml"), job)?;
            let mut chunkwise = Command::new(binary);
            chunkwise.args(["run", "job.toml", &format!("input={}", input.display()), "--json"]);
            chunkwise.env_remove("CHUNKWISE_REPOSITORY");
            chunkwise
        }
    };
    process::run(&mut Command::new("sync"))?;
    let measurement = time(&mut command, folder.path())?;
    let output = folder.path().join("out.csv");
    let is_right = output.exists() && fingerprint(&output)? == fingerprint(expected)?;
    ensure!(is_right, "{command:?} did not write the transformed rows");
    Ok(measurement)
}

/// DuckDB's own program, from PyPI. The command that the package installs would start Python first.
fn duckdb(target: &Path) -> Result<PathBuf> {
    let folder = target.join(DUCKDB);
    let program = folder.join("duckdb_cli/duckdb");
    if !program.exists() {
        install::pip()?;
        let mut pip = Command::new("python3");
        process::run(
            pip.args(["-m", "pip", "install", "--quiet", DUCKDB, "--target"]).arg(&folder),
        )?;
    }
    Ok(program)
}
