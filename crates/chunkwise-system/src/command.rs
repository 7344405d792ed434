//! Runs a program, with its output in the log.

use std::collections::BTreeMap;
use std::io::{self, PipeReader};
use std::path::PathBuf;
use std::process::{self, Child, Stdio};
use std::time::{Duration, Instant};

use chunkwise_core::listener::StepListener;
use chunkwise_core::{
    BatchStatus, ChunkContext, Error, ExitStatus, JobParameters, Repeat, Result, Scope,
    StepExecution, Tasklet, class,
};
use rustix::process::Signal;

use crate::group::ProcessGroup;
use crate::output::log;

const STATUS_KEY: &str = "exit_status";
const POLL: Duration = Duration::from_millis(5);
/// Between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(5);

/// A program with its arguments, which no shell reads. As a tasklet it runs at least once.
///
/// ```
/// # use std::time::Duration;
/// # use chunkwise_core::Step;
/// # use chunkwise_system::Command;
/// let fetch = Command::new("./fetch", ["--all"]).timeout(Duration::from_secs(60));
/// let step = Step::tasklet("fetch", fetch.outcome(3, "NO INPUT"));
/// ```
///
/// It runs in a process group of its own, which ends with it: also on a timeout, on a stop, and when
/// this process is killed. Its status is kept in the step context as `exit_status`.
#[derive(Clone)]
#[must_use]
pub struct Command {
    program: String,
    arguments: Vec<String>,
    folder: Option<PathBuf>,
    environment: Vec<(String, String)>,
    timeout: Option<Duration>,
    outcomes: BTreeMap<i64, String>,
}

chunkwise_core::opaque_debug!(Command);

impl Command {
    /// A `program` with no `/` in its name is looked for on `PATH`.
    pub fn new(
        program: impl Into<String>,
        arguments: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            program: program.into(),
            arguments: arguments.into_iter().map(Into::into).collect(),
            folder: None,
            environment: Vec::new(),
            timeout: None,
            outcomes: BTreeMap::new(),
        }
    }

    /// Runs it in `folder`, to which a relative path of the program is then relative.
    pub fn in_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Adds a variable to the environment that it inherits.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Ends it after this long, and fails with `transient.timeout`.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Lets it exit with `status`, and then completes the step with the exit code `code`.
    pub fn outcome(mut self, status: u8, code: impl Into<String>) -> Self {
        self.outcomes.insert(status.into(), code.into());
        self
    }

    /// Runs it to its end, whether or not the job is asked to stop, as a listener must.
    pub fn run(&self, scope: &Scope) -> Result<()> {
        self.run_until(scope.parameters(), || false).map(drop)
    }

    /// Its status, or `None` if it was ended for a stop.
    fn run_until(&self, secrets: &JobParameters, stop: impl Fn() -> bool) -> Result<Option<i64>> {
        let program = &self.program;
        let cannot_run = |error| Error::from(error).about(format_args!("cannot run `{program}`"));
        let group = ProcessGroup::new().map_err(|error| Error::from(error).at("/bin/sh"))?;
        let (mut child, output) = self.spawn(&group).map_err(cannot_run)?;
        let last_line = log(output, program, secrets)?;
        let began = Instant::now();
        let is_late = || self.timeout.is_some_and(|timeout| began.elapsed() > timeout);
        let ended = wait(&mut child, || is_late() || stop())?;
        let timed_out = self.timeout.filter(|_| ended.is_none() && is_late());
        if ended.is_none() {
            group.signal(Signal::TERM)?;
            let asked = Instant::now();
            wait(&mut child, || asked.elapsed() > GRACE)?;
            // It may have left the group.
            child.kill().and_then(|()| child.wait())?;
        }
        drop(group);
        // A daemon that has left the group may keep the pipe open.
        let last_line = last_line.recv_timeout(Duration::from_secs(1)).unwrap_or_default();
        let error = match (ended.map(|status| (status, status.code().map(i64::from))), timed_out) {
            (None, None) => return Ok(None),
            (Some((_, Some(code))), _) if code == 0 || self.outcomes.contains_key(&code) => {
                return Ok(Some(code));
            }
            (None, Some(timeout)) => {
                Error::new(class::TIMEOUT, format!("`{program}` took longer than {timeout:?}"))
            }
            (Some((status, _)), _) => {
                Error::new(class::COMMAND, format!("`{program}` failed with {status}"))
            }
        };
        Err(last_line.into_iter().fold(error, Error::with_detail))
    }

    fn spawn(&self, group: &ProcessGroup) -> io::Result<(Child, PipeReader)> {
        let program = match &self.folder {
            Some(folder) if self.program.contains('/') => {
                std::path::absolute(folder)?.join(&self.program)
            }
            _ => self.program.as_str().into(),
        };
        let (output, input) = io::pipe()?;
        let mut command = process::Command::new(program);
        // A server's tokens would let it start any job, and may end up in its output.
        command.env_remove("CHUNKWISE_TOKEN").env_remove("CHUNKWISE_READ_TOKEN");
        command.args(&self.arguments).envs(self.environment.iter().cloned());
        command.stdin(Stdio::null()).stdout(input.try_clone()?).stderr(input);
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        Ok((group.spawn(&mut command)?, output))
    }
}

fn wait(child: &mut Child, give_up: impl Fn() -> bool) -> io::Result<Option<process::ExitStatus>> {
    loop {
        match child.try_wait()? {
            None if !give_up() => std::thread::sleep(POLL),
            ended => return Ok(ended),
        }
    }
}

impl Tasklet for Command {
    fn call(&mut self, cx: &mut ChunkContext<'_>) -> Result<Repeat> {
        let Some(status) = self.run_until(cx.parameters(), || cx.is_stopping())? else {
            return Ok(Repeat::Continue);
        };
        cx.step_context_mut().put(STATUS_KEY, status);
        Ok(Repeat::Finished)
    }

    fn is_transactional(&self) -> bool {
        false
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        Some(self)
    }
}

/// The outcome goes by the committed status, so that it outlasts a kill.
impl StepListener for Command {
    fn after_step(
        &mut self,
        step: &StepExecution,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        let status = cx.step_context().get(STATUS_KEY)?;
        let status = status.filter(|_| step.status == BatchStatus::Completed);
        Ok(status.and_then(|status| self.outcomes.get(&status)).map(ExitStatus::new))
    }
}
