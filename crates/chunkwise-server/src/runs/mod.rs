//! The launches that the server has accepted: those that run, and the queue behind them.

mod keeper;
mod order;

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use axum::http::StatusCode;
use chunkwise_core::{BatchStatus, Error, JobExecution, QueuedJob, RunningJob};
use tempfile::TempPath;

pub(crate) use self::keeper::Keeper;
pub(crate) use self::order::{Order, ReplayOrder};
use crate::app::{App, locked};
use crate::refusal::{Answer, Refusal};

pub(crate) struct Runs {
    max_running: usize,
    max_queued: usize,
    table: Mutex<Table>,
    has_shrunk: Condvar,
    turns: Mutex<HashMap<String, Arc<Mutex<()>>>>,
}

#[derive(Default)]
struct Table {
    queue: VecDeque<Admitted>,
    /// As they were recorded at their launch.
    running: Vec<JobExecution>,
    /// Places that are kept for launches under way.
    reserved: usize,
    /// Orders that have no live run here, and may need one.
    owed: Vec<Order>,
    /// Whether those that the repository had are among them.
    knows_its_orders: bool,
}

/// A launch that the repository has recorded.
pub(crate) struct Admitted {
    pub job: QueuedJob,
    pub order: Order,
    /// The rejects that it replays as they are stored.
    pub input: Option<TempPath>,
}

/// A place among the runs or in the queue.
pub(crate) struct Reservation<'a>(&'a Runs);

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        locked(&self.0.table).reserved -= 1;
    }
}

impl Runs {
    pub fn new(max_running: usize, max_queued: usize) -> Self {
        let (table, has_shrunk, turns) = Default::default();
        Self { max_running, max_queued, table, has_shrunk, turns }
    }

    /// Launches of one job take turns, so that a rush for one instance needs one place and one lease.
    pub fn in_turn<T>(&self, job: &str, launch: impl FnOnce() -> T) -> T {
        let turn = Arc::clone(locked(&self.turns).entry(job.to_owned()).or_default());
        let _turn = locked(&turn);
        launch()
    }

    /// Reads the orders of earlier lives, once, and before this one adds any.
    fn learn_orders(&self, app: &App) -> Answer<()> {
        // No job has this name.
        self.in_turn("", || {
            if !self.knows_its_orders() {
                let orders = Order::all(app)?;
                let mut table = locked(&self.table);
                (table.owed, table.knows_its_orders) = (orders, true);
            }
            Ok(())
        })
    }

    pub fn reserve(&self, app: &App) -> Answer<Reservation<'_>> {
        self.learn_orders(app)?;
        let mut table = locked(&self.table);
        if app.is_stopping() {
            return Err(Refusal::unavailable(&Error::new(
                "stopped",
                "the server is shutting down",
            )));
        }
        let Self { max_running, max_queued, .. } = *self;
        if table.running.len() + table.queue.len() + table.reserved
            >= max_running.saturating_add(max_queued)
        {
            let reason = format!(
                "the server runs {max_running} jobs at once and queues {max_queued}, and is full"
            );
            return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, reason));
        }
        table.reserved += 1;
        Ok(Reservation(self))
    }

    /// The id of a running or queued execution that `is_wanted`. It may have ended a moment ago.
    pub fn find(&self, is_wanted: impl Fn(&JobExecution) -> bool) -> Option<i64> {
        let table = locked(&self.table);
        let queued = table.queue.iter().map(|admitted| admitted.job.execution());
        queued.chain(&table.running).find(|execution| is_wanted(execution)).map(|found| found.id)
    }

    /// Whether a run of `job` goes on here, or may be about to.
    pub fn is_busy_with(&self, job: &str) -> bool {
        let is_owed = locked(&self.table).owed.iter().any(|order| order.job == job);
        is_owed || self.find(|execution| execution.instance.job == job).is_some()
    }

    pub fn knows_its_orders(&self) -> bool {
        locked(&self.table).knows_its_orders
    }

    /// How many run, and how many are queued.
    pub fn counts(&self) -> (usize, usize) {
        let table = locked(&self.table);
        (table.running.len(), table.queue.len())
    }

    /// Records the promise to run it, and queues it.
    pub fn accept(&self, app: &Arc<App>, mut admitted: Admitted) -> Answer<JobExecution> {
        let execution = admitted.job.execution().clone();
        admitted.order.follow(app, &execution)?;
        // While it shuts down, the order alone is enough.
        let refused = {
            let mut table = locked(&self.table);
            match app.is_stopping() {
                true => Some(admitted),
                false => {
                    table.queue.push_back(admitted);
                    None
                }
            }
        };
        drop(refused);
        self.advance(app);
        Ok(execution)
    }

    /// Lets the queued execution `id` end at once, after it was asked to stop.
    pub fn release(&self, app: &Arc<App>, id: i64) {
        let mut table = locked(&self.table);
        let place = table.queue.iter().position(|admitted| admitted.job.execution().id == id);
        if let Some(admitted) = place.and_then(|place| table.queue.remove(place)) {
            table.start(app, admitted);
        }
    }

    fn advance(&self, app: &Arc<App>) {
        let mut table = locked(&self.table);
        while table.running.len() < self.max_running
            && !app.is_stopping()
            && let Some(admitted) = table.queue.pop_front()
        {
            table.start(app, admitted);
        }
    }

    /// Lets go of the queue, and waits for the runs.
    pub fn drain(&self) {
        let queue = std::mem::take(&mut locked(&self.table).queue);
        drop(queue);
        let emptied =
            self.has_shrunk.wait_while(locked(&self.table), |table| !table.running.is_empty());
        drop(emptied.unwrap_or_else(PoisonError::into_inner));
    }
}

impl Table {
    fn start(&mut self, app: &Arc<App>, admitted: Admitted) {
        let (execution, order) = (admitted.job.execution().clone(), admitted.order.clone());
        let app = Arc::clone(app);
        match std::thread::Builder::new()
            .name("chunkwise-run".to_owned())
            .spawn(move || run(&app, admitted))
        {
            Ok(_) => self.running.push(execution),
            Err(error) => {
                tracing::warn!("execution {} must wait for a thread: {error}", execution.id);
                self.owed.push(order);
            }
        }
    }
}

/// Frees a run's place, also after a panic.
struct Place<'a> {
    app: &'a Arc<App>,
    execution: i64,
    owed: Option<Order>,
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let runs = &self.app.runs;
        let mut table = locked(&runs.table);
        let own = table.running.iter().position(|running| running.id == self.execution);
        own.map(|own| table.running.remove(own));
        table.owed.extend(self.owed.take());
        drop(table);
        runs.has_shrunk.notify_all();
        runs.advance(self.app);
    }
}

fn run(app: &Arc<App>, Admitted { job, mut order, input: _input }: Admitted) {
    let mut place = Place { app, execution: job.execution().id, owed: None };
    let subject = format!("job `{}`, execution {}", order.job, place.execution);
    tracing::info!("{subject}: started");
    let ended = job.start().map(RunningJob::join);
    match &ended {
        Ok(ended) => {
            app.metrics.count(ended);
            ended
                .failures()
                .for_each(|error| tracing::warn!("{subject}: [{}] {error}", error.class()));
            let code = Some(&ended.exit.code).filter(|code| *code != ended.status.name());
            let code = code.map(|code| format!(" ({code})")).unwrap_or_default();
            tracing::info!("{subject}: {}{code}", ended.status);
        }
        Err(error) => tracing::warn!("{subject} cannot start yet: {error}"),
    }
    // A failure may be one to record the end, so only the repository can tell what is still owed.
    let is_done =
        order.last_execution(app).is_ok_and(|last| last.is_none_or(|last| order.ends_with(&last)));
    if !is_done || order.forget(app).is_err() {
        if !ended.is_ok_and(|ended| ended.status == BatchStatus::Completed) {
            order.back_off();
        }
        place.owed = Some(order);
    }
}
