//! Times commands on a repository that holds many executions.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::database::{Database, Engine};
use super::runner::{Measurement, time};

const JOB: &str = r#"name = "tiny"
step = [{ name = "nothing", tasklet = { type = "command", argv = ["true"] } }]"#;

/// For each table, what makes a copy of the first execution's row that of execution `n`.
const COPIES: [(&str, &str); 8] = [
    ("batch_job_instance", "n, version, job_name, 'key ' || n"),
    (
        "batch_job_execution",
        "n, version, n, create_time, start_time, end_time, status, exit_code, exit_message, last_updated",
    ),
    ("batch_job_execution_params", "n, parameter_name, parameter_type, '-' || n, identifying"),
    ("batch_job_execution_context", "n, short_context, serialized_context"),
    ("chunkwise_job_details", "n, details"),
    (
        "batch_step_execution",
        "n, version, step_name, n, create_time, start_time, end_time, status, 1, 0, 0, 0, 0, 0, 0, 0,
         exit_code, exit_message, last_updated",
    ),
    ("batch_step_execution_context", "n, short_context, serialized_context"),
    ("chunkwise_step_details", "n, retry_count, details"),
];

pub struct Repository {
    folder: TempDir,
    pub database: Database,
}

impl Repository {
    /// One real execution and copies of it, each of an instance of its own.
    pub fn holding(executions: u64, engine: Engine, binary: &Path, scratch: &Path) -> Result<Self> {
        let folder = TempDir::with_prefix_in("repository-", scratch)?;
        fs::write(folder.path().join("job.toml"), JOB)?;
        let repository = Self { database: Database::create(engine, folder.path())?, folder };
        repository.measure(binary, &["run", "job.toml", "--next"])?;
        let numbers = format!(
            "WITH RECURSIVE numbers(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < {executions})"
        );
        let query = |sql: String| repository.database.query(&sql);
        for (table, values) in COPIES {
            query(format!("{numbers} INSERT INTO {table} SELECT {values} FROM {table}, numbers"))?;
        }
        query(format!(
            "{numbers} INSERT INTO chunkwise_checkpoint SELECT 'key ' || n, job_name, step_name,
             repository, epoch, seq, owner, state FROM chunkwise_checkpoint, numbers"
        ))?;
        for sequence in ["job_instance", "job_execution", "step_execution"] {
            query(match engine {
                Engine::Postgres => format!("SELECT setval('batch_{sequence}_seq', {executions})"),
                Engine::MariaDb => anyhow::bail!("no case times a repository on MariaDB"),
                Engine::Sqlite => format!("INSERT INTO batch_{sequence}_seq VALUES ({executions})"),
            })?;
        }
        repository.settle(engine)?;
        let stored = query("SELECT count(*) FROM batch_job_execution".to_owned())?;
        ensure!(stored == executions.to_string(), "{stored} executions are stored");
        Ok(repository)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Does what autovacuum would have done over the years, and must not do during a timed run.
    pub fn settle(&self, engine: Engine) -> Result<()> {
        let chores =
            ["VACUUM ANALYZE", "CHECKPOINT"].into_iter().filter(|_| engine == Engine::Postgres);
        chores.into_iter().try_for_each(|chore| self.database.query(chore).map(drop))
    }

    pub fn measure(&self, binary: &Path, arguments: &[&str]) -> Result<Measurement> {
        let mut command = Command::new(binary);
        command.args(arguments).env("CHUNKWISE_REPOSITORY", self.database.url());
        let measurement = time(&mut command, self.folder.path())?;
        let printed = fs::read_to_string(self.folder.path().join("log"))?;
        ensure!(printed.contains("COMPLETED"), "{command:?} printed no execution:\n{printed}");
        Ok(measurement)
    }
}
