//! CommandLineJobRunner's arguments, from the command line and from standard input.

use std::fs::File;
use std::io::{IsTerminal, Read};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use chunkwise::jobfile::JobFile;
use chunkwise::{Error, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::args::Global;
use crate::definition::Given;
use crate::report;

/// Spring takes only input that is there once the JVM has started, and scripts count on that time.
const GRACE: Timespec = Timespec { tv_sec: 0, tv_nsec: 500_000_000 };
const MAX_INPUT: u64 = 1 << 20;

/// Of several, Spring obeys the last in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Start,
    Next,
    Restart,
    Abandon,
    Stop,
}

pub struct Arguments {
    config: String,
    pub job: String,
    pub action: Action,
    parameters: Vec<String>,
}

impl Arguments {
    pub fn read(words: &[String]) -> Result<Self> {
        let input = waiting_input().map_err(|error| error.at("standard input"))?;
        let lines = input.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty());
        let (mut action, mut others) = (Action::Start, Vec::new());
        for word in words.iter().map(String::as_str).chain(lines) {
            match word {
                "-next" => action = action.max(Action::Next),
                "-restart" => action = action.max(Action::Restart),
                "-abandon" => action = action.max(Action::Abandon),
                "-stop" => action = action.max(Action::Stop),
                _ => others.push(word.to_owned()),
            }
        }
        let mut others = others.into_iter();
        let (config, job) = others.next().zip(others.next()).ok_or_else(|| {
            Error::config("at least two arguments are needed: CONFIG and JOB")
                .with_hint("`chunkwise spring --help` describes them")
        })?;
        Ok(Self { config, job, action, parameters: others.collect() })
    }

    /// JOB, where it may be an execution's id and is one.
    pub fn execution(&self) -> Option<i64> {
        self.job.parse().ok().filter(|_| self.action >= Action::Restart)
    }

    /// The file that CONFIG names. To Spring, a bare name is on the class path.
    pub fn config(&self, global: &Global) -> Result<PathBuf> {
        let config = self.config.as_str();
        if let Some(path) = config.strip_prefix("file:") {
            return Ok(path
                .strip_prefix("//")
                .filter(|rest| rest.starts_with('/'))
                .unwrap_or(path)
                .into());
        }
        let resource = config.strip_prefix("classpath:").or(config.strip_prefix("classpath*:"));
        let name = resource.unwrap_or(config);
        let listed = global.class_folders().map(|folder| folder.join(name.trim_start_matches('/')));
        let here = Path::new(resource.map_or(config, |name| name.trim_start_matches('/')));
        listed.chain([here.to_owned()]).find(|path| path.is_file()).ok_or_else(|| {
            Error::config("there is no such file on the class path or in the working directory")
                .at(config)
                .with_hint(
                    "name XML or a job file, not a Java class, and its folder with --classpath",
                )
        })
    }

    /// As in Spring, the last value of a name holds, and a stray word beside parameters stops nothing.
    pub fn given(&self, file: &JobFile) -> Result<Given> {
        let (mut given, mut strays) = (Given::new(), Vec::new());
        for (index, word) in self.parameters.iter().enumerate() {
            // It is not quoted, since it may be the second half of a secret.
            let Some((name, text)) = word.split_once('=') else {
                strays.push(format!("parameter {} is not NAME=VALUE", index + 1));
                continue;
            };
            let (name, text) = file.spring_argument(name.trim(), text.trim())?;
            given.retain(|(earlier, _)| *earlier != name);
            given.push((name, text));
        }
        if let Some(stray) = strays.first().filter(|_| given.is_empty()) {
            return Err(Error::config(stray.as_str()));
        }
        strays.iter().for_each(|stray| report::warn(format!("{stray}, and is passed over")));
        Ok(given)
    }
}

/// All of standard input, unless that is a terminal or stays silent.
fn waiting_input() -> Result<String> {
    let (input, mut text) = (std::io::stdin(), String::new());
    if input.is_terminal() {
        return Ok(text);
    }
    let ready = poll(&mut [PollFd::new(&input, PollFlags::IN)], Some(&GRACE));
    // `nohup` leaves an input that cannot be read, and has no bytes to count either.
    if ready != Ok(1) || !rustix::io::ioctl_fionread(&input).is_ok_and(|bytes| bytes > 0) {
        return Ok(text);
    }
    File::from(input.as_fd().try_clone_to_owned()?)
        .take(MAX_INPUT + 1)
        .read_to_string(&mut text)?;
    if text.len() as u64 > MAX_INPUT {
        let error = Error::config(format!("its arguments have more than {MAX_INPUT} bytes"));
        return Err(error.with_hint("if it holds none, add `< /dev/null`"));
    }
    Ok(text)
}
