//! A job on a thread of its own.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::thread;

use super::{History, Run};
use crate::{Job, JobExecution, Result};

/// A launch that is recorded as STARTING and holds its instance, but has not begun.
///
/// If this is dropped, or its process dies, the instance's next launch with the same parameters
/// takes up this very execution.
#[must_use]
pub struct QueuedJob {
    pub(super) job: Job,
    pub(super) run: Run,
    pub(super) execution: JobExecution,
    pub(super) history: History,
}

crate::opaque_debug!(QueuedJob);

impl QueuedJob {
    /// The execution as it is recorded.
    pub fn execution(&self) -> &JobExecution {
        &self.execution
    }

    /// Lets it run. If it was asked to stop meanwhile, it ends STOPPED with nothing done.
    pub fn start(self) -> Result<RunningJob> {
        RunningJob::spawn(self)
    }
}

/// A launch that was accepted. [`join`](Self::join) it or await it to get its end.
///
/// The job goes on if this is dropped. A process that exits before it ends has killed it.
pub struct RunningJob {
    started: JobExecution,
    stop: Arc<AtomicBool>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    has_ended: Condvar,
}

#[derive(Default)]
struct State {
    ended: Option<thread::Result<JobExecution>>,
    waker: Option<Waker>,
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl RunningJob {
    fn spawn(queued: QueuedJob) -> Result<Self> {
        let QueuedJob { job, mut run, execution, history } = queued;
        let running =
            Self { started: execution.clone(), stop: Arc::default(), shared: Arc::default() };
        let (stop, shared) = (Arc::clone(&running.stop), Arc::clone(&running.shared));
        run.base.stop = run.base.stop.or(move || stop.load(Ordering::Relaxed));
        thread::Builder::new().name("chunkwise-job".to_owned()).spawn(move || {
            let ended = catch_unwind(AssertUnwindSafe(|| run.execute(&job, execution, history)));
            let waker =
                std::mem::replace(&mut *shared.state(), State { ended: Some(ended), waker: None })
                    .waker;
            shared.has_ended.notify_all();
            waker.into_iter().for_each(Waker::wake);
        })?;
        Ok(running)
    }

    /// The execution as it was recorded at its start. An [`Explorer`](crate::Explorer) follows it.
    pub fn execution(&self) -> &JobExecution {
        &self.started
    }

    /// Asks it to finish its chunk and end STOPPED.
    pub fn stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }

    /// Waits for its end.
    pub fn join(self) -> JobExecution {
        let mut state = self.shared.state();
        loop {
            match state.ended.take() {
                Some(ended) => return ended.unwrap_or_else(|panic| resume_unwind(panic)),
                None => {
                    state =
                        self.shared.has_ended.wait(state).unwrap_or_else(PoisonError::into_inner)
                }
            }
        }
    }
}

impl Future for RunningJob {
    type Output = JobExecution;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<JobExecution> {
        let mut state = self.shared.state();
        state.waker = Some(cx.waker().clone());
        let ended =
            state.ended.take().map(|ended| ended.unwrap_or_else(|panic| resume_unwind(panic)));
        ended.map_or(Poll::Pending, Poll::Ready)
    }
}

impl std::fmt::Debug for RunningJob {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RunningJob").field("execution", &self.started.id).finish_non_exhaustive()
    }
}
