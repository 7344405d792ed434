//! Setting a server up, and its life.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use axum::Router;
use chunkwise_core::{Error, Launcher, Registry, Result};
use chunkwise_jobfile::{AllowedPaths, Components, JobFile, Schedule, XmlOptions};
use sha2::{Digest, Sha256};

use crate::app::{App, Open};
use crate::catalog::{Catalog, Folder};
use crate::runs::{Keeper, Runs};
use crate::tokens::Tokens;
use crate::{api, console, gate};

/// How often it looks at its files, its schedules and what it still owes.
const TICK: Duration = Duration::from_millis(250);

/// Runs jobs in the background, for its [router](Server::router) and on their schedules.
///
/// Dropping it is [shutting it down](Server::shut_down). The [crate's documentation](crate) has an
/// example.
#[must_use]
pub struct Server {
    app: Arc<App>,
    threads: Vec<JoinHandle<()>>,
}

chunkwise_core::opaque_debug!(Server);

impl Server {
    /// `open` connects to the repository. It is called until it succeeds, once for the runs and once for
    /// the readers.
    pub fn builder(open: impl Fn() -> Result<Launcher> + Send + Sync + 'static) -> ServerBuilder {
        ServerBuilder {
            open: Box::new(open),
            jobs: Registry::new(),
            schedules: BTreeMap::new(),
            folder: Folder::default(),
            name: None,
            max_running: 4,
            max_queued: 20,
            token: None,
            read_token: None,
            hosts: Vec::new(),
            allowed: Vec::new(),
            withheld: Vec::new(),
            spool: PathBuf::from(".chunkwise/mended"),
        }
    }

    /// The API, the console, health and metrics. Serve it as it is, or nest it under a path.
    pub fn router(&self) -> Router {
        let gate = axum::middleware::from_fn_with_state(Arc::clone(&self.app), gate::pass);
        let routes = api::routes().merge(console::routes()).fallback(gate::no_route);
        routes.layer(gate).with_state(Arc::clone(&self.app))
    }

    /// Takes no more launches, and blocks until each run has stopped at a commit. The next server of the
    /// same [name](ServerBuilder::name) resumes those, and the ones that were queued.
    pub fn shut_down(self) {}
}

impl Drop for Server {
    fn drop(&mut self) {
        self.app.stopping.store(true, Ordering::Relaxed);
        for thread in self.threads.drain(..) {
            thread.thread().unpark();
            // Its panic has been printed.
            let _ = thread.join();
        }
    }
}

/// Builds a [`Server`].
#[must_use]
pub struct ServerBuilder {
    open: Open,
    jobs: Registry,
    schedules: BTreeMap<String, Schedule>,
    folder: Folder,
    name: Option<String>,
    max_running: usize,
    max_queued: usize,
    token: Option<String>,
    read_token: Option<String>,
    hosts: Vec<String>,
    allowed: Vec<PathBuf>,
    withheld: Vec<PathBuf>,
    spool: PathBuf,
}

chunkwise_core::opaque_debug!(ServerBuilder);

impl ServerBuilder {
    /// Serves these jobs of the program's own.
    pub fn jobs(self, jobs: Registry) -> Self {
        Self { jobs, ..self }
    }

    /// Launches one of those on a schedule.
    pub fn schedule(mut self, job: impl Into<String>, schedule: Schedule) -> Self {
        self.schedules.insert(job.into(), schedule);
        self
    }

    /// Serves the [job files in](crate::job_files_in) `folder` as they change, and allows paths in it.
    pub fn folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder.path = Some(folder.into());
        self
    }

    /// Lets those files name these components.
    pub fn components(mut self, components: Components) -> Self {
        self.folder.options = self.folder.options.components(components);
        self
    }

    /// The class path and the properties of those that are Spring XML.
    pub fn xml_options(mut self, options: XmlOptions) -> Self {
        self.folder.options = self.folder.options.xml(options);
        self
    }

    /// The largest job file that is read, instead of 8 MiB.
    pub fn max_job_file_bytes(mut self, bytes: u64) -> Self {
        self.folder.options = self.folder.options.max_bytes(bytes);
        self
    }

    /// Shows a file as broken if `accept` finds fault with it.
    pub fn accept_files_if(
        mut self,
        accept: impl Fn(&JobFile) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.folder.accept = Box::new(accept);
        self
    }

    /// The name by which it finds its own runs after a restart. By default that is its host's, with its
    /// folder or else the working directory.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// How many jobs run at once, instead of 4.
    pub fn max_running(self, count: NonZeroUsize) -> Self {
        Self { max_running: count.get(), ..self }
    }

    /// How many launches wait behind them, instead of 20. Each holds its instance's lease.
    pub fn max_queued(self, max_queued: usize) -> Self {
        Self { max_queued, ..self }
    }

    /// Requires this token on every route but health and sign-in.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    /// Takes this second token too, for requests that change nothing.
    pub fn read_token(self, token: impl Into<String>) -> Self {
        Self { read_token: Some(token.into()), ..self }
    }

    /// Answers to this host name too. Without a token, it takes only addresses and `localhost`, since
    /// another site could point its own name at the server.
    pub fn host(mut self, name: impl Into<String>) -> Self {
        self.hosts.push(name.into());
        self
    }

    /// Lets callers' parameters lead into `folder`.
    pub fn allow_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.allowed.push(folder.into());
        self
    }

    /// Keeps them from `file`, such as a SQLite repository in an allowed folder.
    pub fn withhold_path(mut self, file: impl Into<PathBuf>) -> Self {
        self.withheld.push(file.into());
        self
    }

    /// Where mended rejects are kept until their replay has ended, instead of `.chunkwise/mended`.
    pub fn spool(self, folder: impl Into<PathBuf>) -> Self {
        Self { spool: folder.into(), ..self }
    }

    /// Reads the job files, and starts the threads that resume its runs and keep its schedules. A
    /// repository that is down is no error.
    pub fn start(self) -> Result<Server> {
        let (topic, allowed) = (self.topic()?, self.allowed_paths()?);
        let app = Arc::new(App {
            open: self.open,
            for_reading: Default::default(),
            for_running: Default::default(),
            topic,
            tokens: Tokens::new(self.token, self.read_token)?,
            catalog: Catalog::new(&self.jobs, self.schedules, self.folder)?,
            runs: Runs::new(self.max_running, self.max_queued),
            scheduler: Default::default(),
            metrics: Default::default(),
            hosts: self.hosts,
            allowed,
            spool: std::path::absolute(&self.spool)?,
            stopping: Default::default(),
        });
        let mut server = Server { app, threads: Vec::new() };
        server.spawn("chunkwise-schedule", |app| {
            until_stopping(app, || {
                app.catalog.refresh();
                app.scheduler.tick(app);
            });
        })?;
        server.spawn("chunkwise-keeper", |app| {
            let mut keeper = Keeper::default();
            until_stopping(app, || keeper.tick(app));
            app.runs.drain();
        })?;
        Ok(server)
    }

    fn topic(&self) -> Result<String> {
        let folder = self.folder.path.as_deref().unwrap_or(Path::new("."));
        // Links stay unresolved, since `current` may lead to another release after a restart.
        let folder: PathBuf = std::path::absolute(folder)?.components().collect();
        let system = rustix::system::uname();
        let own = || format!("{} {}", system.nodename().to_string_lossy(), folder.display());
        let digest = Sha256::digest(self.name.clone().unwrap_or_else(own));
        Ok(format!("launches of {}", hex::encode(&digest[..16])))
    }

    fn allowed_paths(&self) -> Result<AllowedPaths> {
        let folders = self.folder.path.iter().chain(&self.allowed);
        if let Some(missing) = folders.clone().find(|folder| !folder.is_dir()) {
            return Err(Error::config("there is no such folder").at(missing.display()));
        }
        let allowed =
            folders.fold(AllowedPaths::default(), |allowed, folder| allowed.allow(folder));
        let allowed =
            self.folder.path.iter().fold(allowed, |allowed, folder| allowed.served(folder));
        Ok(self.withheld.iter().fold(allowed, |allowed, file| allowed.withhold(file)))
    }
}

impl Server {
    fn spawn(&mut self, name: &str, work: fn(&Arc<App>)) -> Result<()> {
        let app = Arc::clone(&self.app);
        self.threads.push(thread::Builder::new().name(name.to_owned()).spawn(move || work(&app))?);
        Ok(())
    }
}

fn until_stopping(app: &App, mut tick: impl FnMut()) {
    while !app.is_stopping() {
        tick();
        thread::park_timeout(TICK);
    }
}
