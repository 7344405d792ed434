//! Lets the shell commands that `crash-test` runs reach this process, which has the servers.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

pub struct Hook {
    listener: UnixListener,
    socket: PathBuf,
}

impl Hook {
    pub fn new(folder: &Path) -> Result<Self> {
        let socket = folder.join("hook");
        let listener = UnixListener::bind(&socket)?;
        listener.set_nonblocking(true)?;
        Ok(Self { listener, socket })
    }

    /// A shell command that sends `request`, with its variables filled in, and waits for the answer.
    pub fn command(&self, request: &str) -> Result<String> {
        let quoted = |path: &Path| format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"));
        let (program, socket) = (quoted(&std::env::current_exe()?), quoted(&self.socket));
        Ok(format!("exec {program} soak --call {socket} \"{request}\""))
    }

    /// Has `act` do what is requested, if anything is.
    pub fn serve(&self, act: impl FnOnce(&str) -> Result<()>) -> Result<()> {
        let mut caller = match self.listener.accept() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
            accepted => accepted?.0,
        };
        caller.set_nonblocking(false)?;
        let answer =
            act(&line_from(&caller)?).map_or_else(|error| format!("{error:#}"), |()| "ok".into());
        Ok(writeln!(caller, "{}", answer.replace('\n', " "))?)
    }
}

pub fn call(socket: &str, request: &str) -> Result<()> {
    let mut soak = UnixStream::connect(socket)?;
    writeln!(soak, "{request}")?;
    let answer = line_from(&soak)?;
    ensure!(answer == "ok", "{request}: {answer}");
    Ok(())
}

fn line_from(stream: &UnixStream) -> Result<String> {
    Ok(BufReader::new(stream).lines().next().transpose()?.unwrap_or_default())
}
