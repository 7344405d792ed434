//! Child processes, none of which outlives the test.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use chunkwise::{Error, JobParameters, Result, class};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

use super::at;
use super::scratch::Scratch;
use crate::redact::without_password;

const BETWEEN_LOOKS: Duration = Duration::from_millis(1);
const LAST_BYTES: u64 = 16 << 10;
const LAST_LINES: usize = 8;

pub struct Processes {
    pub scratch: Rc<Scratch>,
    parameters: JobParameters,
    stop: Arc<AtomicBool>,
}

/// It is killed when it is dropped.
pub struct Process<'a> {
    all: &'a Processes,
    child: Child,
    /// What the files of its standard output and error begin with.
    log: PathBuf,
}

pub enum State {
    Ended(ExitStatus),
    Paused,
    Running,
}

impl Processes {
    pub fn new(scratch: Rc<Scratch>, parameters: JobParameters, stop: Arc<AtomicBool>) -> Self {
        Self { scratch, parameters, stop }
    }

    pub fn start(&self, name: &str, command: &mut Command) -> Result<Process<'_>> {
        let log = self.scratch.folder().join(name);
        let file = |ending| File::create(log.with_extension(ending)).map_err(at(&log));
        command.stdin(Stdio::null()).stdout(file("out")?).stderr(file("err")?);
        let child = command.spawn().map_err(at(command.get_program().as_ref()))?;
        Ok(Process { all: self, child, log })
    }

    /// Runs the command that the user has given with `option`, which must succeed.
    pub fn help(&self, option: &str, command: &mut Command, limit: Option<Duration>) -> Result<()> {
        let mut process = self.start(option.trim_start_matches('-'), command)?;
        let how = match process.wait(limit)? {
            State::Ended(status) if status.success() => return Ok(()),
            State::Ended(status) => format!("ended with {status}"),
            State::Paused | State::Running => "did not end".to_owned(),
        };
        let message = format!("the command of {option} {how}{}", process.last_words()?);
        Err(Error::new(class::COMMAND, message))
    }

    /// `text` from a run, as it may be shown.
    pub fn shown(&self, text: &str) -> String {
        let text = self.parameters.without_secrets(&self.scratch.with_real_paths(text));
        text.split_inclusive(char::is_whitespace).map(without_password).collect()
    }
}

impl Process<'_> {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Until it ends or pauses, or `limit` is up.
    pub fn wait(&mut self, limit: Option<Duration>) -> Result<State> {
        let (begun, pid) = (Instant::now(), Pid::from_child(&self.child));
        loop {
            let ended = self.child.try_wait()?;
            // A terminal's signal reaches the child too, so its end would mean nothing.
            if self.all.stop.load(Ordering::Relaxed) {
                return Err(Error::new(class::STOPPED, "the test was interrupted"));
            }
            if let Some(status) = ended {
                return Ok(State::Ended(status));
            }
            let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG;
            if let Ok(Some(_)) = waitid(WaitId::Pid(pid), options) {
                return Ok(State::Paused);
            }
            match limit.map_or(Some(BETWEEN_LOOKS), |limit| limit.checked_sub(begun.elapsed())) {
                Some(left) => std::thread::sleep(left.min(BETWEEN_LOOKS)),
                None => return Ok(State::Running),
            }
        }
    }

    /// Only for one that [`wait`](Self::wait) has not seen end, so that its id is still its own.
    pub fn signal(&self, signal: Signal) -> Result<()> {
        Ok(kill_process(Pid::from_child(&self.child), signal).map_err(std::io::Error::from)?)
    }

    /// The last line of its standard output, if that is JSON.
    pub fn result(&self) -> Result<serde_json::Value> {
        let lines = BufReader::new(File::open(self.log.with_extension("out"))?).split(b'\n');
        let last = lines.last().transpose()?.unwrap_or_default();
        Ok(serde_json::from_slice(&last).unwrap_or_default())
    }

    /// The end of its standard error, as lines to follow a message.
    pub fn last_words(&self) -> Result<String> {
        let (mut file, mut bytes) = (File::open(self.log.with_extension("err"))?, Vec::new());
        let start = file.metadata()?.len().saturating_sub(LAST_BYTES);
        file.seek(SeekFrom::Start(start))?;
        file.take(LAST_BYTES).read_to_end(&mut bytes)?;
        let text = self.all.shown(&String::from_utf8_lossy(&bytes));
        // A line that is cut may begin within a secret. The commands to run next are for the copies.
        let lines = text.lines().skip(usize::from(start > 0));
        let lines: Vec<_> = lines.filter(|line| !line.starts_with("  to resume:")).collect();
        let last = &lines[lines.len().saturating_sub(LAST_LINES)..];
        Ok(last.iter().flat_map(|line| ["\n    ", line]).collect())
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.child.kill().and_then(|()| self.child.wait()) {
            tracing::debug!("a process did not end as it should: {error}");
        }
    }
}
