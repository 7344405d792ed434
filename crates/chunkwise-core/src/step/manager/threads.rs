//! Partitions on the threads of the manager's own process.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use super::crew::{Crew, SHARE, recorded_progress};
use crate::partition::Roster;
use crate::{Counters, Error, Event, Observer, Result};

const REPORT_INTERVAL: Duration = Duration::from_millis(200);

/// Runs each unfinished partition once. If one cannot be recorded, the others stop, and this fails.
pub(super) fn run(crew: &Crew<'_>, roster: &mut Roster, threads: usize) -> Result<()> {
    let gauge = Gauge(Arc::new(Mutex::new(roster.0.iter().map(recorded_progress).collect())));
    let unrecorded = Arc::new(OnceLock::<Error>::new());
    let (mut run, halt) = (crew.run.clone(), Arc::clone(&unrecorded));
    run.launcher = run.launcher.observer(gauge.clone());
    run.base.stop = run.base.stop.or(move || halt.get().is_some());
    let hands = Crew { run: &run, ..*crew };

    let open: Vec<_> = roster.0.iter_mut().filter(|seat| !seat.is_done()).collect();
    let (threads, open) = (threads.min(open.len()), Mutex::new(open.into_iter()));
    let work = || {
        let next = || locked(&open).next().filter(|_| !run.stop_requested());
        std::iter::from_fn(next).try_for_each(|seat| hands.work(seat).map(drop))
    };
    std::thread::scope(|scope| {
        let (alive, ended) = mpsc::channel::<()>();
        for alive in std::iter::repeat_n(alive, threads) {
            let (work, unrecorded) = (&work, &unrecorded);
            let thread = std::thread::Builder::new().name("chunkwise-partition".to_owned());
            let spawned = thread.spawn_scoped(scope, move || {
                let _alive = alive;
                _ = Error::catching(work).map_err(|error| unrecorded.set(error));
            });
            _ = spawned.map_err(|error| unrecorded.set(error.into()));
        }
        while ended.recv_timeout(REPORT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            let readings = locked(&gauge.0).clone();
            crew.report(readings.into_iter());
        }
    });
    unrecorded.get().cloned().map_or(Ok(()), Err)
}

/// The counters and the progress of each partition.
#[derive(Clone)]
struct Gauge(Arc<Mutex<Vec<(Counters, u64)>>>);

impl Observer for Gauge {
    fn notice(&self, event: Event<'_>) {
        let (step, done) = match event {
            Event::Committed { step, progress } => {
                let share = |done, total| {
                    (u128::from(done) * u128::from(SHARE)).checked_div(u128::from(total))
                };
                (
                    step,
                    progress.and_then(|progress| share(progress.done, progress.total)).unwrap_or(0)
                        as u64,
                )
            }
            Event::StepEnded(step) => (step, SHARE),
            _ => return,
        };
        if let Some(reading) = locked(&self.0).get_mut(step.partition().unwrap_or(usize::MAX)) {
            *reading = (step.totals(), done);
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
