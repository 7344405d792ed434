//! A process group that ends when it is dropped, and also when this process is killed.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

/// Leads the group, and kills it when its standard input closes, as our own death makes it do.
const WATCHDOG: &str = "trap '' HUP INT TERM; read -r _; kill -s KILL 0";

pub(crate) struct ProcessGroup {
    watchdog: Child,
}

impl ProcessGroup {
    pub fn new() -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WATCHDOG]).process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { watchdog: shell.spawn()? })
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.id().as_raw_pid()).spawn()
    }

    /// The id cannot name another group, since the watchdog is not waited for until the drop.
    pub fn signal(&self, signal: Signal) -> io::Result<()> {
        Ok(kill_process_group(self.id(), signal)?)
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.watchdog)
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Err(error) = self.signal(Signal::KILL).and(self.watchdog.wait()) {
            tracing::debug!("a process group did not end as it should: {error}");
        }
    }
}
