//! Runs one load on a new table, measures it and checks its result.

use std::collections::hash_map::{Entry, HashMap};
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use wait4::Wait4;

use super::cases::{Load, Loader, ORDERS_JOB};
use super::database::{Database, Engine};
use super::repository::Repository;
use super::server::Server;
use super::spring::{CHUNK_SIZES, Spring};
use super::{copy, export, files, patterns};
use crate::orders::{Totals, Workload};

#[derive(Clone, Copy)]
pub struct Measurement {
    pub seconds: f64,
    pub peak_mib: f64,
    /// The size of what was read, where a case asks for that.
    pub input_bytes: Option<u64>,
}

pub struct Runner {
    binary: PathBuf,
    /// Holds the generated files, and a folder for each run.
    scratch: TempDir,
    expected: HashMap<Workload, Totals>,
    repositories: HashMap<(Engine, u64), Repository>,
    spring: Option<Spring>,
    best_chunk_sizes: HashMap<Workload, u32>,
}

impl Runner {
    /// Works under `folder`, and not in the system's temporary one, which may be held in memory.
    pub fn new(binary: PathBuf, folder: &Path) -> Result<Self> {
        let scratch = TempDir::with_prefix_in("bench-", folder)?;
        let (expected, repositories, best_chunk_sizes) = Default::default();
        Ok(Self { binary, scratch, expected, repositories, spring: None, best_chunk_sizes })
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn measure(&mut self, engine: Engine, load: Load) -> Result<Measurement> {
        let job = match load.loader {
            Loader::Command(arguments) => {
                return self.operate(engine, load.workload.rows, arguments);
            }
            Loader::Export(by) => {
                return export::measure(by, load.workload, &self.binary, self.scratch.path());
            }
            Loader::Read(format) => {
                let csv = self.scratch.path().join(self.generate(load.workload, false)?);
                return files::measure(format, &csv, load.workload.rows, &self.binary);
            }
            Loader::Through(pattern) => {
                let csv = self.scratch.path().join(self.generate(load.workload, false)?);
                let (expected, consumer) =
                    (self.expected(load.workload), self.binary.with_file_name("xtask"));
                return patterns::measure(pattern, &csv, expected, &self.binary, &consumer);
            }
            Loader::Copy(by) => {
                let file = |is_transformed| {
                    self.generate(load.workload, is_transformed)
                        .map(|name| self.scratch().join(name))
                };
                return copy::measure(by, &file(false)?, &file(true)?, &self.binary);
            }
            Loader::Spring => {
                let chunk = self.best_chunk_size(load.workload)?;
                return self.measure_spring(load.workload, chunk);
            }
            Loader::Job { text, parameters } => Some((text, parameters)),
            Loader::Served { .. } | Loader::Restart | Loader::Routine => {
                Some((ORDERS_JOB, &[][..]))
            }
            Loader::Bulk => None,
        };
        let csv = self.generate(load.workload, job.is_none())?;
        let folder = TempDir::with_prefix_in("run-", self.scratch.path())?;
        let database = Database::create(engine, folder.path())?;
        if load.upserts {
            database.hold_stale_half(self.scratch.path(), &self.generate(load.workload, true)?)?;
        }
        let mut command = match job {
            None if load.upserts => database.bulk_upserter(&format!("../{csv}"))?,
            None => database.bulk_loader(&format!("../{csv}"))?,
            Some((text, parameters)) => {
                fs::write(folder.path().join("job.toml"), text)?;
                let mut chunkwise = Command::new(&self.binary);
                chunkwise.args(["run", "job.toml", &format!("input=../{csv}")]);
                chunkwise.args(parameters).arg("--json");
                chunkwise.env("SHOP_URL", database.url()).env_remove("CHUNKWISE_REPOSITORY");
                chunkwise
            }
        };
        let measurement = match load.loader {
            Loader::Served { is_watched } => {
                let mut server = Server::start(&self.binary, folder.path(), &database.url())?;
                server.load("bench-orders", &format!("../{csv}"), is_watched)?
            }
            Loader::Routine => {
                let nothing = format!("input=../{}", self.generate(Workload::clean(0), false)?);
                let mut first = Command::new(&self.binary);
                first.args(["run", "job.toml", &nothing]).env("SHOP_URL", database.url());
                time(first.env_remove("CHUNKWISE_REPOSITORY"), folder.path())?;
                time(&mut command, folder.path())?
            }
            Loader::Restart => {
                let chunk = (load.workload.rows / 100).max(1);
                command.arg(format!("chunk={chunk}")).current_dir(folder.path());
                let killed = command.env("CHUNKWISE_KILL_AT", "decided:90").output()?;
                ensure!(killed.status.code().is_none(), "{command:?} was not killed");
                time(command.env_remove("CHUNKWISE_KILL_AT"), folder.path())?
            }
            _ => time(&mut command, folder.path())?,
        };
        self.check(database, load.workload, &command).map(|()| measurement)
    }

    fn check(&mut self, database: Database, workload: Workload, loader: &Command) -> Result<()> {
        let (found, expected) = (database.totals()?, self.expected(workload));
        ensure!(
            found == expected,
            "{loader:?} loaded {found:?}, and should have loaded {expected:?}"
        );
        database.discard()
    }

    fn measure_spring(&mut self, workload: Workload, chunk: u32) -> Result<Measurement> {
        let csv = format!("../{}", self.generate(workload, false)?);
        let folder = TempDir::with_prefix_in("run-", self.scratch.path())?;
        let database = Database::create(Engine::Postgres, folder.path())?;
        let spring = match &mut self.spring {
            Some(spring) => spring,
            none => none.insert(Spring::build(self.scratch.path())?),
        };
        let mut command = spring.loader(&database, &csv, chunk)?;
        let measurement = time(&mut command, folder.path())?;
        self.check(database, workload, &command).map(|()| measurement)
    }

    fn best_chunk_size(&mut self, workload: Workload) -> Result<u32> {
        if let Some(known) = self.best_chunk_sizes.get(&workload) {
            return Ok(*known);
        }
        let mut best = (f64::INFINITY, CHUNK_SIZES[0]);
        for chunk in CHUNK_SIZES.into_iter().filter(|chunk| u64::from(*chunk) < workload.rows) {
            let seconds = self.measure_spring(workload, chunk)?.seconds;
            eprintln!("Spring Batch, in chunks of {chunk}: {seconds:.2} s");
            best = if seconds < best.0 { (seconds, chunk) } else { best };
        }
        self.best_chunk_sizes.insert(workload, best.1);
        Ok(best.1)
    }

    fn expected(&mut self, workload: Workload) -> Totals {
        *self.expected.entry(workload).or_insert_with(|| workload.totals())
    }

    fn operate(
        &mut self,
        engine: Engine,
        executions: u64,
        arguments: &[&str],
    ) -> Result<Measurement> {
        let repository = match self.repositories.entry((engine, executions)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Repository::holding(
                executions,
                engine,
                &self.binary,
                self.scratch.path(),
            )?),
        };
        repository.measure(&self.binary, arguments)
    }

    /// Writes the workload's file, unless it is there, and returns its name.
    fn generate(&self, workload: Workload, is_transformed: bool) -> Result<String> {
        let kind = if is_transformed { "transformed" } else { "orders" };
        let poison = workload.poison_every.map_or(0, u32::from);
        let name = format!("{kind}-{}-{poison}.csv", workload.rows);
        let path = self.scratch.path().join(&name);
        if !path.exists() {
            eprintln!("generating {name}");
            let file = File::create(&path)?;
            match is_transformed {
                false => workload.write_input(BufWriter::new(&file))?,
                true => workload.write_transformed(BufWriter::new(&file))?,
            }
            // Or the kernel would write it out during a timed run.
            file.sync_all()?;
        }
        Ok(name)
    }
}

/// A child's peak memory starts at this program's, which therefore never holds a workload.
pub fn time(command: &mut Command, folder: &Path) -> Result<Measurement> {
    let log_path = folder.join("log");
    let log = File::create(&log_path)?;
    command.current_dir(folder).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
    let start = Instant::now();
    let used = command.spawn().with_context(|| format!("cannot run {command:?}"))?.wait4()?;
    let seconds = start.elapsed().as_secs_f64();
    let printed = fs::read_to_string(log_path)?;
    ensure!(used.status.success(), "{command:?} ended with {}:\n{printed}", used.status);
    Ok(Measurement {
        seconds,
        peak_mib: used.rusage.maxrss as f64 / f64::from(1 << 20),
        input_bytes: None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runner(binary: &str) -> Runner {
        Runner::new(binary.into(), &std::env::temp_dir()).unwrap()
    }

    /// The sqlite3 program is left out, since only the benchmark installs it.
    #[test]
    fn each_servers_client_loads_what_the_generator_expects() {
        for (engine, upserts) in
            [(Engine::Postgres, false), (Engine::Postgres, true), (Engine::MariaDb, false)]
        {
            let load = Load { loader: Loader::Bulk, workload: Workload::clean(500), upserts };
            let measured = runner("unused").measure(engine, load).unwrap();
            assert!(measured.seconds > 0.0 && measured.peak_mib > 1.0);
        }
    }

    #[test]
    fn a_run_that_fails_or_loads_nothing_gives_no_figure() {
        let loader = Loader::Job { text: "", parameters: &[] };
        let load = Load { loader, workload: Workload::clean(10), upserts: false };
        for (binary, cause) in [("false", "ended with"), ("true", "should have loaded")] {
            let error = runner(binary).measure(Engine::Postgres, load).err().unwrap();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
