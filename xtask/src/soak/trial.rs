//! One case: a `crash-test`, whose resets and faults this process carries out.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::cases::{Case, Fault};
use super::example::{MAIN, SETUP, Urls};
use super::hook::Hook;
use super::relay::Relay;
use super::report::Line;
use super::servers::Servers;
use crate::process;

const KILLS_IN_A_RUN: &str = "8";
const LEASE: &str = "1s";
/// The same command takes over, while the first process is still paused.
const TAKE_OVER: &str = r#"sleep 1.5; "$@" || true"#;
/// How many bytes a file may have on a full disk, in turn. All but the first let a write get part of the way.
const ROOM: [u64; 3] = [0, 150, 30_000];

struct Trial<'a> {
    case: &'a Case,
    servers: &'a Servers,
    binary: &'a Path,
    folder: &'a Path,
    /// The servers' own, with no relay in between.
    urls: Urls,
    relay: Option<Relay>,
    faults: usize,
}

pub fn run(case: &Case, servers: &Servers, binary: &Path, seed: u64, runs: u64) -> Result<Line> {
    let (folder, urls) = (tempfile::tempdir()?, servers.urls());
    let (folder, mut used) = (folder.path(), urls.clone());
    let target = used.broker.as_mut().unwrap_or(&mut used.database);
    let relay = (case.fault == Fault::Cut).then(|| Relay::to(target)).transpose()?;
    relay.iter().for_each(|relay| target.clone_from(&relay.url));
    let disposable = case.example.copy_to(folder, &used)?;
    let mut trial = Trial { case, servers, binary, folder, urls, relay, faults: 0 };
    if !trial.has_database_server() {
        trial.set_up()?;
    }

    let (hook, mut command) = (Hook::new(folder)?, trial.chunkwise());
    command.args(["crash-test", MAIN]).args(case.example.parameters);
    command.args(["--json", "--kills", KILLS_IN_A_RUN, "--timeout", "3m"]);
    command.args([format!("--seed={seed}"), format!("--runs={runs}")]);
    command.args(disposable.iter().map(|name| format!("--disposable={name}")));
    if !disposable.is_empty() {
        command.args(["--reset", &hook.command("reset")?]);
    }
    match case.fault {
        Fault::None => &mut command,
        // Only a lease on a server can run out.
        Fault::Pause => {
            command.args(["--fault", TAKE_OVER, "--lease", LEASE, "--repository", &used.database])
        }
        _ => command.args(["--fault", &hook.command("$CHUNKWISE_PID")?]),
    };
    let (printed, said) = (folder.join("printed"), folder.join("said"));
    let mut test = command.stdout(File::create(&printed)?).stderr(File::create(&said)?).spawn()?;
    // If this ends early, the test's next call fails, and ends it too.
    while test.try_wait()?.is_none() {
        hook.serve(|request| trial.act(request))?;
        std::thread::sleep(Duration::from_millis(5));
    }
    let result = serde_json::from_slice(&fs::read(printed)?).unwrap_or(Value::Null);
    Ok(trial.line(&result, fs::read_to_string(said)?))
}

impl Trial<'_> {
    fn chunkwise(&self) -> Command {
        let mut command = Command::new(self.binary);
        command.current_dir(self.folder).stdin(Stdio::null());
        // None of the user's settings may lead to a repository of theirs.
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
    }

    fn has_database_server(&self) -> bool {
        self.urls.database.contains("://")
    }

    fn set_up(&self) -> Result<()> {
        if !self.folder.join(SETUP).exists() {
            return Ok(());
        }
        let elsewhere = tempfile::tempdir()?;
        let repository = format!("sqlite:{}/repository.db", elsewhere.path().display());
        let ended = self.chunkwise().args(["run", SETUP, "--repository", &repository]).output()?;
        ensure!(ended.status.success(), "{SETUP}: {}", String::from_utf8_lossy(&ended.stderr));
        Ok(())
    }

    /// `request` is `reset`, or the id of a job that is paused for its fault.
    fn act(&mut self, request: &str) -> Result<()> {
        if request == "reset" {
            self.relay.iter().for_each(Relay::spare);
            self.servers.empty(&self.urls);
            return if self.has_database_server() { self.set_up() } else { Ok(()) };
        }
        let turn = self.faults;
        self.faults += 1;
        match self.case.fault {
            Fault::Restart => self.servers.restart(),
            Fault::Cut => {
                let relay = self.relay.as_ref().context("there is no relay")?;
                let arrives = turn.is_multiple_of(2);
                match self.urls.broker {
                    Some(_) => relay.cut_any(arrives),
                    None => relay.cut(if turn % 3 == 2 { "" } else { "COMMIT" }, arrives),
                }
            }
            Fault::FullDisk => {
                let limit = format!("--fsize={}", ROOM[turn % ROOM.len()]);
                process::run(Command::new("prlimit").args(["--pid", request, &limit]))?;
            }
            Fault::None | Fault::Pause => bail!("this case has no such fault"),
        }
        Ok(())
    }

    fn line(&self, result: &Value, said: String) -> Line {
        let count = |key: &str| result[key].as_u64().unwrap_or(0);
        let failure = match result["same"].as_bool() {
            Some(true) => None,
            Some(false) => Some(format!("{:#}", result["difference"])),
            None => Some(said),
        };
        Line {
            name: self.case.name(),
            job: self.case.job(),
            fault: self.case.fault,
            kills: count("kills"),
            // A cut that was due may have met no further request.
            faults: self.relay.as_ref().map_or(count("faults"), Relay::cuts),
            failure,
        }
    }
}
