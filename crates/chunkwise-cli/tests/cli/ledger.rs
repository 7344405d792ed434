//! A job whose partitions run on workers, however they get there, and a worker's process.

use std::fs::File;
use std::ops::Deref;
use std::process::Command;

use rustix::process::{Signal, WaitOptions};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::world::{Ended, Running, World, eventually};

pub const RUN: &str = "run job.toml --json";
/// The records of each partition. They make ten chunks, and one in ten is filtered.
pub const RECORDS: u64 = 100;

const JOB: &str = r#"name = "ledger"

[parameters]
day = { type = "integer", default = 1 }
patience = { type = "text", default = "2m", identifying = false }

[connections]
shop = "${env.SHOP_URL}"

[[step]]
name = "load"
commit-interval = 10
reader = { type = "csv", path = "part-${step.part}.csv", types = { id = "integer" } }
processor = [{ filter = "id % 10 <> 0" }, { set = { run_day = "params.day" } }]
writer = { type = "table", connection = "shop", table = "ledger" }

[step.partition]
list = [LIST]

[step.partition.workers]
start-timeout = "${params.patience}"
"#;

/// Its table has no key, so a record that lands twice shows. Its repository is in its target.
pub struct Ledger {
    pub world: World,
    partitions: u64,
}

impl Deref for Ledger {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Ledger {
    /// `workers` are the further lines of `[step.partition.workers]`.
    pub fn new(world: World, workers: &str, partitions: u64) -> Self {
        let list: Vec<_> = (0..partitions).map(|part| format!("{{ part = {part} }}")).collect();
        world.write("job.toml", JOB.replace("LIST", &list.join(", ")) + workers + "\n");
        for part in 0..partitions {
            let ids: String = (1..=RECORDS).map(|n| format!("{}\n", part * RECORDS + n)).collect();
            world.write(&format!("part-{part}.csv"), format!("id\n{ids}"));
        }
        world.sql("CREATE TABLE ledger (id BIGINT, run_day BIGINT)");
        Self { world: world.with_repository_in_target(), partitions }
    }

    /// Starts the manager, with further arguments that each follow a space.
    pub fn manager(&self, more: &str) -> Running {
        Running::of(&mut self.command(&format!("{RUN}{more}")))
    }

    /// Starts a worker in the same way, with further variables.
    pub fn worker(&self, more: &str, env: &[(&str, &str)]) -> Hand {
        Hand::of(self.command(&format!("worker job.toml{more}")).envs(env.iter().copied()))
    }

    pub fn rows(&self) -> u64 {
        self.sql("SELECT count(*) FROM ledger").parse().unwrap()
    }

    /// Each execution of a partition of the newest instance.
    pub fn attempts(&self) -> Vec<Value> {
        self.steps().into_iter().filter(|step| step["partition"].is_u64()).collect()
    }

    fn steps(&self) -> Vec<Value> {
        let history = self.history();
        let newest =
            history.iter().filter(|execution| execution["instance"] == history[0]["instance"]);
        newest.flat_map(|execution| execution["steps"].as_array().unwrap().clone()).collect()
    }

    /// Of the newest instance: its rows, its manager's totals, and the sum of its partitions' counters.
    #[track_caller]
    pub fn assert_exact(&self) {
        let (newest, steps) = (&self.history()[0], self.steps());
        let (day, read) = (&newest["parameters"]["day"], self.partitions * RECORDS);
        let (written, sum) = (read / 10 * 9, (1..=read).filter(|id| id % 10 != 0).sum::<u64>());
        assert_eq!(newest["status"], "COMPLETED");
        assert_eq!(
            self.sql(&format!(
                "SELECT count(*), count(DISTINCT id), sum(id) FROM ledger WHERE run_day = {day}"
            )),
            format!("{written}|{written}|{sum}")
        );
        let manager = &steps.iter().find(|step| step["name"] == "load").unwrap()["totals"];
        let attempts = || steps.iter().filter(|step| step["partition"].is_u64());
        for (counter, expected) in
            [("read", read), ("written", written), ("filtered", read - written)]
        {
            let counted: u64 = attempts().map(|step| step[counter].as_u64().unwrap()).sum();
            assert_eq!(
                [manager[counter].as_u64().unwrap(), counted],
                [expected; 2],
                "{counter}: {steps:#?}"
            );
        }
        assert!(
            attempts().all(|step| step["worker"].is_string() && step["ended"].is_string()),
            "{steps:#?}"
        );
    }
}

/// A process, such as a worker's, whose log can be read while it runs.
pub struct Hand {
    process: Running,
    log: NamedTempFile,
}

impl Hand {
    pub fn of(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        Self { process: Running::of(command.stderr(File::create(&log).unwrap())), log }
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    /// Whether `step` is recorded as this worker's.
    pub fn ran(&self, step: &Value) -> bool {
        step["worker"]
            .as_str()
            .unwrap()
            .ends_with(&format!(":{}", self.process.pid().as_raw_nonzero()))
    }

    #[track_caller]
    pub fn await_words(&self, words: &str) {
        eventually(|| self.log().contains(words));
    }

    /// Waits until it has paused itself.
    #[track_caller]
    pub fn await_pause(&self) {
        let options = WaitOptions::UNTRACED | WaitOptions::NOHANG;
        eventually(|| {
            let changed = rustix::process::waitpid(Some(self.process.pid()), options).unwrap();
            changed.inspect(|(_, status)| assert!(status.stopped(), "it has ended")).is_some()
        });
    }

    pub fn signal(&self, signal: Signal) {
        rustix::process::kill_process(self.process.pid(), signal).unwrap();
    }

    pub fn wait(mut self) -> Ended {
        let ended = std::mem::take(&mut self.process).wait();
        Ended { stderr: self.log(), ..ended }
    }
}

impl Drop for Hand {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("a process's log:\n{}", self.log());
        }
    }
}
