//! A scratch folder, a target database, and the binary.

use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions};
use serde_json::Value;
use tempfile::TempDir;
use test_servers::{MariaDb, Postgres};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Sqlite,
    Postgres,
    MariaDb,
}

pub const KINDS: [Kind; 3] = [Kind::Sqlite, Kind::Postgres, Kind::MariaDb];
pub const SERVERS: [Kind; 2] = [Kind::Postgres, Kind::MariaDb];

/// A server of one test's own, which it may crash.
pub enum Server {
    Postgres(Postgres),
    MariaDb(MariaDb),
}

impl Server {
    /// Starts one of each kind, in turn.
    pub fn each() -> impl Iterator<Item = Self> {
        SERVERS.into_iter().map(|kind| match kind {
            Kind::MariaDb => Self::MariaDb(MariaDb::start(&[])),
            _ => Self::Postgres(Postgres::start()),
        })
    }

    pub fn crash(&self) {
        match self {
            Self::Postgres(server) => server.crash(),
            Self::MariaDb(server) => server.crash(),
        }
    }

    pub fn resume(&self) {
        match self {
            Self::Postgres(server) => server.resume(),
            Self::MariaDb(server) => server.resume(),
        }
    }
}

/// Runs `sql` through the client of the server at `url`.
pub fn on_server(url: &str, sql: &str) -> String {
    if url.starts_with("mysql:") { MariaDb::sql(url, sql) } else { Postgres::psql(url, sql) }
}

pub struct World {
    folder: TempDir,
    /// The target, which job files get as `SHOP_URL`.
    pub url: String,
    pub repository: Option<String>,
    /// Further variables for the binary.
    pub env: Vec<(&'static str, String)>,
}

impl World {
    pub fn new(kind: Kind) -> Self {
        let folder = TempDir::new().unwrap();
        let url = match kind {
            Kind::Sqlite => format!("sqlite:{}", folder.path().join("shop.db").display()),
            Kind::Postgres => Postgres::shared().database(),
            Kind::MariaDb => MariaDb::shared().database(),
        };
        Self { folder, url, repository: None, env: Vec::new() }
    }

    pub fn on(server: &Server) -> Self {
        let url = match server {
            Server::Postgres(server) => server.database(),
            Server::MariaDb(server) => server.database(),
        };
        Self { url, ..Self::new(Kind::Sqlite) }
    }

    pub fn with_repository_in_target(self) -> Self {
        Self { repository: Some(self.url.clone()), ..self }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let content = self.read(name);
        assert!(content.contains(old), "{name} lacks {old}");
        self.write(name, content.replacen(old, new, 1));
    }

    /// Runs one statement on the target. Rows are lines, with `|` between values.
    pub fn sql(&self, sql: &str) -> String {
        let Some(path) = self.url.strip_prefix("sqlite:") else {
            return on_server(&self.url, sql);
        };
        let connection = rusqlite::Connection::open(path).unwrap();
        let mut statement = connection.prepare(sql).unwrap();
        let columns = statement.column_count();
        let rows = statement.query_map([], |row| {
            let cells = (0..columns).map(|at| match row.get_ref_unwrap(at) {
                rusqlite::types::ValueRef::Integer(number) => number.to_string(),
                rusqlite::types::ValueRef::Real(number) => number.to_string(),
                rusqlite::types::ValueRef::Null => String::new(),
                text => text.as_str().unwrap().to_owned(),
            });
            Ok(cells.collect::<Vec<_>>().join("|"))
        });
        rows.unwrap().map(Result::unwrap).collect::<Vec<_>>().join("\n")
    }

    /// The binary with these space-separated arguments.
    pub fn command(&self, arguments: &str) -> Command {
        self.program(env!("CARGO_BIN_EXE_chunkwise"), arguments.split(' '))
    }

    pub fn program<'a>(
        &self,
        program: &str,
        arguments: impl IntoIterator<Item = &'a str>,
    ) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.folder).env_clear().env("PATH", env!("PATH"));
        command
            .env("SHOP_URL", &self.url)
            .envs(self.env.iter().cloned())
            .envs(self.repository.iter().map(|url| ("CHUNKWISE_REPOSITORY", url)));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Ended {
        Ended::of(&mut self.command(arguments))
    }

    /// Runs until the process kills itself at `point`, if it gets there.
    pub fn run_to(&self, point: &str, arguments: &str) -> Ended {
        Ended::of(self.command(arguments).env("CHUNKWISE_KILL_AT", point))
    }

    /// Starts a run, and waits until it has paused itself at `point`.
    pub fn pause_at(&self, point: &str, arguments: &str) -> Running {
        let running = Running::of(self.command(arguments).env("CHUNKWISE_PAUSE_AT", point));
        let (_, status) =
            rustix::process::waitpid(Some(running.pid()), WaitOptions::UNTRACED).unwrap().unwrap();
        assert!(status.stopped(), "it never reached {point}");
        running
    }

    pub fn history(&self) -> Vec<Value> {
        serde_json::from_value(self.run("history --json").expect(0).json()).unwrap()
    }

    /// One counter of one step, summed over all executions.
    pub fn total(&self, step: &str, counter: &str) -> u64 {
        total(&self.history(), step, counter)
    }

    pub fn totals<const N: usize>(&self, step: &str, counters: [&str; N]) -> [u64; N] {
        let history = self.history();
        counters.map(|counter| total(&history, step, counter))
    }
}

pub fn total(history: &[Value], step: &str, counter: &str) -> u64 {
    let steps = history.iter().flat_map(|execution| execution["steps"].as_array().unwrap());
    steps.filter(|found| found["name"] == step).map(|found| found[counter].as_u64().unwrap()).sum()
}

/// A process that is killed if its test fails first.
#[derive(Default)]
pub struct Running(Option<Child>);

impl Running {
    pub fn of(command: &mut Command) -> Self {
        Self(Some(command.spawn().unwrap()))
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(self.0.as_ref().unwrap())
    }

    pub fn signal(self, signal: Signal) -> Self {
        rustix::process::kill_process(self.pid(), signal).unwrap();
        self
    }

    pub fn resume(self) -> Ended {
        self.signal(Signal::CONT).wait()
    }

    pub fn wait(mut self) -> Ended {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

pub const KILLED: i32 = -9;

#[derive(Debug)]
pub struct Ended {
    /// The exit status, or minus the signal.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ended {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code().unwrap_or_else(|| -output.status.signal().unwrap()),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ended {
    pub fn of(command: &mut Command) -> Self {
        Running::of(command).wait()
    }

    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, status, "\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &[&str]) -> Self {
        for word in words {
            assert!(self.stderr.contains(word), "`{word}` is not in:\n{}", self.stderr);
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came true");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Random numbers that `CHUNKWISE_SEED` repeats. A failing test shows the seed.
pub fn random() -> fastrand::Rng {
    let seed = std::env::var("CHUNKWISE_SEED").map_or(1, |seed| seed.parse().unwrap());
    println!("CHUNKWISE_SEED={seed}");
    fastrand::Rng::with_seed(seed)
}
