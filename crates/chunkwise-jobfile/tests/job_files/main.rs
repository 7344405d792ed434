//! Job files from their text to their problems, or to their output.

mod checking;
mod children;
mod components;
mod faults;
mod files;
mod flows;
mod guarantees;
mod inheritance;
mod launching;
mod listeners;
mod loading;
mod parameters;
mod partition_sources;
mod rows;
mod running;
mod schedules;
mod secrets;
mod splits;
mod spring_data;
mod spring_xml;

use std::fs;
use std::path::PathBuf;

use chunkwise_core::protocol::Decider;
use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{BatchStatus, JobExecution, Launcher};
use chunkwise_jobfile::{JobFile, LoadOptions, Problems, Purpose};
use chunkwise_sql::Database;

/// A step with nothing wrong, for job files that are about something else.
const STEP: &str = r#"
[[step]]
name = "copy"
reader = { type = "csv", path = "in.csv" }
writer = { type = "csv", path = "out.csv" }
"#;

/// A scratch folder with a `job.toml` in it.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with_job(job: impl AsRef<[u8]>) -> Self {
        Self(tempfile::tempdir().unwrap()).and("job.toml", job)
    }

    fn and(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn try_load(&self) -> Result<JobFile, Problems> {
        JobFile::load(&self.path("job.toml"))
    }

    fn try_load_at_most(&self, bytes: u64) -> Result<JobFile, Problems> {
        JobFile::load_with(&self.path("job.toml"), &LoadOptions::default().max_bytes(bytes))
    }

    #[track_caller]
    fn load(&self) -> JobFile {
        self.try_load().unwrap_or_else(|problems| panic!("{problems}"))
    }

    /// Checks and runs the job, as the command line does.
    #[track_caller]
    fn launch(&self, arguments: &[&str]) -> JobExecution {
        self.launch_with(&Launcher::new(MemoryRepository::new()), arguments)
    }

    #[track_caller]
    fn launch_with(&self, launcher: &Launcher, arguments: &[&str]) -> JobExecution {
        let (file, given) = (self.load(), given(arguments));
        file.check(&given, Purpose::Run).unwrap_or_else(|problems| panic!("{problems}"));
        launcher.run(&file.job(), file.parse_parameters(&given).unwrap()).unwrap()
    }

    #[track_caller]
    fn complete(&self, arguments: &[&str]) {
        let execution = self.launch(arguments);
        let failures: Vec<_> = execution.failures().collect();
        assert_eq!(execution.status, BatchStatus::Completed, "{failures:?}");
    }

    /// The rows of a query on the SQLite file `name`, with `|` between their values.
    fn query(&self, name: &str, sql: &str) -> Vec<String> {
        let database = Database::parse(&format!("sqlite:{}", self.path(name).display())).unwrap();
        let rows = database.connect().unwrap().query(sql, &[]).unwrap();
        rows.iter()
            .map(|row| row.iter().map(|v| v.to_string()).collect::<Vec<_>>().join("|"))
            .collect()
    }
}

fn given(arguments: &[&str]) -> Vec<(String, String)> {
    let pairs = arguments.iter().map(|argument| argument.split_once('=').unwrap());
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// Expects exactly these problems: each one's line (0 for none), and part of `message; hint`.
#[track_caller]
fn assert_problems(problems: &Problems, expected: &[(usize, &str)]) {
    let fits = problems.iter().zip(expected).all(|(problem, (line, part))| {
        let text = format!("{}; {}", problem.message(), problem.hint().unwrap_or_default());
        problem.line().unwrap_or(0) == *line && text.contains(part)
    });
    assert!(fits && problems.iter().len() == expected.len(), "expected {expected:#?}\n{problems}");
}

/// Expects that loading and reviewing `job` finds just the problems that it [marks](marked).
#[track_caller]
fn assert_refused(job: &str) {
    let folder = Folder::with_job(unmarked(job)).and("in.csv", "id,card\n");
    let reviewed = folder.try_load().and_then(|file| file.check(&[], Purpose::Review));
    assert_problems(&reviewed.unwrap_err(), &marked(job));
}

/// The problems that `job` announces itself: each `#! text` expects one on its own line.
fn marked(job: &str) -> Vec<(usize, &str)> {
    let lines = job.lines().zip(1..);
    lines
        .flat_map(|(text, line)| text.split("#! ").skip(1).map(move |part| (line, part.trim())))
        .collect()
}

/// `job` without its marks, which would otherwise bear on which lines are quoted.
fn unmarked(job: &str) -> String {
    job.lines().map(|line| format!("{}\n", line.split("#! ").next().unwrap().trim_end())).collect()
}
