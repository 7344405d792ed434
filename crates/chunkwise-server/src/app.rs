//! What all requests and threads of one server share.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use chunkwise_core::{Error, JobExecution, Launcher, Result};
use chunkwise_jobfile::AllowedPaths;

use crate::catalog::Catalog;
use crate::metrics::Metrics;
use crate::refusal::{Answer, Refusal};
use crate::runs::Runs;
use crate::scheduler::Scheduler;
use crate::tokens::Tokens;

/// A repository that has not answered by then counts as down.
const READ_PATIENCE: Duration = Duration::from_secs(15);

pub(crate) type Open = Box<dyn Fn() -> Result<Launcher> + Send + Sync>;

pub(crate) struct App {
    pub open: Open,
    /// Readers have a connection of their own, so that no page holds a job up.
    pub for_reading: Mutex<Option<Launcher>>,
    pub for_running: Mutex<Option<Launcher>>,
    /// What the notes of its launches are filed under.
    pub topic: String,
    pub catalog: Catalog,
    pub runs: Runs,
    pub scheduler: Scheduler,
    pub metrics: Metrics,
    pub tokens: Tokens,
    pub hosts: Vec<String>,
    pub allowed: AllowedPaths,
    /// Keeps mended files until their replays have ended.
    pub spool: PathBuf,
    pub stopping: Arc<AtomicBool>,
}

impl App {
    pub fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }

    pub fn launcher(&self) -> Answer<Launcher> {
        self.opened(&self.for_running)
    }

    pub fn reader(&self) -> Answer<Launcher> {
        self.opened(&self.for_reading)
    }

    fn opened(&self, slot: &Mutex<Option<Launcher>>) -> Answer<Launcher> {
        let mut slot = locked(slot);
        let open = || Ok::<_, Error>((self.open)()?.suspend_when(Arc::clone(&self.stopping)));
        let launcher = slot.clone().map_or_else(open, Ok)?;
        Ok(slot.insert(launcher).clone())
    }

    /// Does blocking `work` for a request. It is finished also if the caller hangs up.
    pub async fn act<T: Send + 'static>(
        self: Arc<Self>,
        work: impl FnOnce(&Arc<Self>) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        // On a thread that knows of this runtime, PostgreSQL's driver would start one for each statement.
        let apart = move || std::thread::scope(|threads| threads.spawn(|| work(&self)).join().ok());
        let ended = tokio::task::spawn_blocking(apart).await.ok().flatten();
        ended.ok_or_else(|| Error::internal("the request was cut short by a panic"))?
    }

    /// As [`act`](Self::act), for work that changes nothing and is soon done.
    pub async fn read<T: Send + 'static>(
        self: Arc<Self>,
        work: impl FnOnce(&Self, &Launcher) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let reading = self.act(|app| work(app, &app.reader()?));
        let silent = |_| {
            Refusal::unavailable(&Error::new("transient.timeout", "the repository does not answer"))
        };
        tokio::time::timeout(READ_PATIENCE, reading).await.map_err(silent)?
    }
}

pub(crate) fn execution(launcher: &Launcher, id: i64) -> Answer<JobExecution> {
    let found = launcher.repository().execution(id)?;
    found.ok_or_else(|| Refusal::not_found(format!("there is no execution {id}")))
}

/// No lock here guards anything that a panic could leave half done.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
