//! Runs the job's command, again and again, until the job is complete.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{PathBuf, absolute};
use std::process::Command;
use std::time::{Duration, Instant};

use chunkwise::jobfile::scratch::{self, within};
use chunkwise::{Error, JobParameters, Result, class};
use rustix::process::Signal;

use super::process::{Processes, State};
use super::schedule::{Blow, Course};
use super::scratch::Scratch;
use crate::args::{CrashTest, Global};
use crate::crash::{KILL_AT, PAUSE_AT, TRACE_TO};
use crate::definition::Definition;

/// How often a run may fail after a fault, since a server may need a moment to be whole again.
const MAX_FAILURES: u32 = 5;
const BEFORE_ANOTHER_TRY: Duration = Duration::from_millis(250);

/// This program's `run`, on the copies.
pub struct Invocation {
    program: PathBuf,
    arguments: Vec<OsString>,
    /// `None` takes a variable away.
    variables: Vec<(&'static str, Option<OsString>)>,
    folder: PathBuf,
}

pub struct Runner {
    pub invocation: Invocation,
    pub processes: Processes,
    pub fault: Option<String>,
}

pub struct Run {
    /// Those that hit.
    pub blows: Vec<Blow>,
    /// What kept the job from completing.
    pub failure: Option<String>,
}

enum Ending {
    Complete,
    Killed,
    /// A server has not noticed the last kill yet.
    AlreadyRunning,
    Failed(String),
    Stuck(String),
}

impl Invocation {
    pub fn of(
        global: &Global,
        args: &CrashTest,
        definition: &Definition,
        parameters: &JobParameters,
        copies: &Scratch,
        repository: [(&'static str, Option<String>); 3],
    ) -> Result<Self> {
        let limit = format!("--max-job-file-bytes={}", global.max_job_file_bytes);
        let mut arguments: Vec<OsString> = vec!["run".into(), "--json".into(), limit.into()];
        arguments.extend(global.lease.map(|it| format!("--lease={}ms", it.as_millis()).into()));
        for folder in global.class_folders() {
            arguments.extend(["--classpath".into(), absolute(folder)?.into()]);
        }
        for (name, value) in &global.properties {
            arguments.extend(["-D".into(), format!("{name}={value}").into()]);
        }
        arguments.push("--".into());
        let mut words = args.launch.parameters.clone();
        if definition.file.is_some() {
            arguments.push(absolute(&args.launch.file)?.into());
        } else {
            // Only a job file takes its paths to the copies by itself.
            arguments.push(args.launch.file.clone().into());
            for spec in definition.specs().iter().filter(|spec| spec.is_path) {
                let Some(path) = parameters.value(&spec.name) else { continue };
                let copy = within(&copies.work, path.to_string().as_ref());
                words.retain(|word| word.split_once('=').is_none_or(|(it, _)| it != spec.name));
                words.push(format!("{}={}", spec.name, copy.display()));
            }
        }
        arguments.extend(words.into_iter().map(OsString::from));
        let folder = within(&copies.work, &copies.working_directory);
        let mut variables = vec![
            (scratch::VARIABLE, Some(copies.work.clone().into())),
            ("PWD", Some(folder.clone().into())),
        ];
        variables.extend([KILL_AT, PAUSE_AT, TRACE_TO].map(|name| (name, None)));
        variables.extend(repository.map(|(name, value)| (name, value.map(OsString::from))));
        Ok(Self { program: std::env::current_exe()?, arguments, variables, folder })
    }

    fn command(&self) -> Command {
        self.behind(Command::new(&self.program))
    }

    /// A shell in which `"$@"` is the command.
    fn in_shell(&self, script: &str) -> Command {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script, "sh"]).arg(&self.program);
        self.behind(shell)
    }

    fn behind(&self, mut command: Command) -> Command {
        command.args(&self.arguments).current_dir(&self.folder);
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}

impl Runner {
    pub fn undisturbed(&self, limit: Option<Duration>) -> Result<Course> {
        let (trace, begun) = (self.processes.scratch.folder().join("trace"), Instant::now());
        let mut command = self.invocation.command();
        let why = match self.attempt(command.env(TRACE_TO, &trace), None, limit, &mut Vec::new())? {
            Ending::Complete => return Course::read(&trace, begun.elapsed()),
            Ending::Failed(why) | Ending::Stuck(why) => why,
            Ending::Killed | Ending::AlreadyRunning => "it is running elsewhere".to_owned(),
        };
        let message = format!("the job does not complete even without kills: {why}");
        Err(Error::new(class::COMMAND, message).with_hint(
            "it runs as a new instance on the data as they are; --copy adds files that it does not name",
        ))
    }

    /// Each process gets the next of the `plan`, and may take as long as `limit`.
    pub fn disturbed(&self, mut plan: impl Iterator<Item = Blow>, limit: Duration) -> Result<Run> {
        let (mut blows, mut failures, mut refused_since) = (Vec::new(), 0, None);
        let failure = loop {
            let (blow, mut command) = (plan.next(), self.invocation.command());
            let hits = blows.len();
            let ending = self.attempt(&mut command, blow, Some(limit), &mut blows)?;
            let is_harmed = blows.iter().any(|blow| matches!(blow, Blow::Fault(_)));
            match ending {
                Ending::Complete => break None,
                Ending::Killed => refused_since = None,
                Ending::AlreadyRunning => {
                    if refused_since.get_or_insert_with(Instant::now).elapsed() > limit {
                        break Some("it is refused as running elsewhere".to_owned());
                    }
                    std::thread::sleep(BEFORE_ANOTHER_TRY);
                }
                Ending::Failed(_) if blows.len() > hits => {}
                Ending::Failed(_) if is_harmed && failures < MAX_FAILURES => {
                    failures += 1;
                    std::thread::sleep(BEFORE_ANOTHER_TRY * failures);
                }
                Ending::Failed(why) | Ending::Stuck(why) => break Some(why),
            }
        };
        Ok(Run { blows, failure })
    }

    /// Adds `blow` to `hits` if it does.
    fn attempt(
        &self,
        command: &mut Command,
        blow: Option<Blow>,
        limit: Option<Duration>,
        hits: &mut Vec<Blow>,
    ) -> Result<Ending> {
        let mut wait = limit;
        match &blow {
            Some(Blow::KillAt(visit)) => _ = command.env(KILL_AT, visit.to_string()),
            Some(Blow::Fault(visit)) => _ = command.env(PAUSE_AT, visit.to_string()),
            Some(Blow::KillAfter(moment)) => wait = Some(*moment),
            None => {}
        }
        let (mut process, mut blow) = (self.processes.start("run", command)?, blow);
        let status = loop {
            match (process.wait(wait)?, &blow, &self.fault) {
                (State::Ended(status), ..) => break status,
                (State::Paused, Some(Blow::Fault(_)), Some(fault)) => {
                    let mut shell = self.invocation.in_shell(fault);
                    shell.env("CHUNKWISE_PID", process.id().to_string());
                    self.processes.help("--fault", &mut shell, limit)?;
                    hits.extend(blow.take());
                    process.signal(Signal::CONT)?;
                }
                (State::Paused, ..) => {}
                (State::Running, Some(Blow::KillAfter(_)), _) => {
                    process.signal(Signal::KILL)?;
                    wait = None;
                }
                (State::Running, ..) => {
                    let (limit, words) = (limit.unwrap_or_default(), process.last_words()?);
                    return Ok(Ending::Stuck(format!("it did not end in {limit:.0?}{words}")));
                }
            }
        };
        if status.signal() == Some(Signal::KILL.as_raw()) {
            // Without a kill of ours, the next process might meet the same end, for ever.
            if let Some(kill @ (Blow::KillAt(_) | Blow::KillAfter(_))) = blow {
                hits.push(kill);
                return Ok(Ending::Killed);
            }
        }
        let result = process.result()?;
        Ok(match (result["status"].as_str(), result["exit_code"].as_str()) {
            (Some("COMPLETED"), _) => Ending::Complete,
            (None, Some("ALREADY_RUNNING")) => Ending::AlreadyRunning,
            _ => Ending::Failed(format!("it ended with {status}{}", process.last_words()?)),
        })
    }
}
