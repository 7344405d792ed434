//! Runs one export of a full table, measures it and checks its file.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader, BufWriter};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::cases::By;
use super::database::{Database, Engine};
use super::runner::{Measurement, time};
use crate::orders::Workload;
use crate::process;

const JOB: &str = include_str!("../../bench/export.toml");

pub fn measure(by: By, workload: Workload, binary: &Path, scratch: &Path) -> Result<Measurement> {
    let folder = TempDir::with_prefix_in("export-", scratch)?;
    let (folder, table) = (folder.path(), folder.path().join("table.csv"));
    workload.write_table(BufWriter::new(File::create(&table)?))?;
    let expected = fingerprint(&table)?;
    let database = Database::create(Engine::Postgres, folder)?;
    process::output(database.bulk_loader("table.csv")?.current_dir(folder))?;
    // No run pays for writing out what came before it.
    fs::remove_file(table)?;
    database.query("VACUUM ANALYZE orders")?;
    database.query("CHECKPOINT")?;
    process::run(&mut Command::new("sync"))?;

    let mut command = match by {
        By::Peer => database.client(&["\\copy orders TO 'out.csv' WITH (FORMAT csv, HEADER)"])?,
        By::Job => {
            fs::write(folder.join("job.toml"), JOB)?;
            let mut chunkwise = Command::new(binary);
            chunkwise.args(["run", "job.toml", "output=out.csv", "--json"]);
            chunkwise.env("SHOP_URL", database.url()).env_remove("CHUNKWISE_REPOSITORY");
            chunkwise
        }
    };
    let measurement = time(&mut command, folder)?;
    let output = folder.join("out.csv");
    ensure!(
        output.exists() && fingerprint(&output)? == expected,
        "{command:?} did not export the table's rows"
    );
    database.discard()?;
    Ok(measurement)
}

/// The same for files with the same lines in any order, since `\copy` promises none.
pub fn fingerprint(file: &Path) -> Result<u64> {
    BufReader::new(File::open(file)?).split(b'\n').try_fold(0_u64, |sum, line| {
        let mut hasher = DefaultHasher::new();
        line?.hash(&mut hasher);
        Ok(sum.wrapping_add(hasher.finish()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn psql_exports_what_was_generated_and_a_run_that_exports_nothing_gives_no_figure() {
        let export =
            |by| measure(by, Workload::clean(500), Path::new("true"), &std::env::temp_dir());
        assert!(export(By::Peer).unwrap().seconds > 0.0);
        let error = export(By::Job).err().unwrap();
        assert!(error.to_string().contains("did not export"), "{error}");
    }
}
