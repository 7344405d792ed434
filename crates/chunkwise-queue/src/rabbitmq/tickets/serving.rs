//! The loop of a long-lived worker.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use chunkwise_core::partition::{Ticket, Worked};
use chunkwise_core::{Error, Result};

use super::inbox::Inbox;
use super::{Complaint, TicketQueue};

/// How soon an idle thread notices a stop.
const SLICE: Duration = Duration::from_millis(50);
/// A thread that could not work leaves the next tickets to others, for twice as long each time.
const MIN_REST: Duration = Duration::from_millis(500);
const MAX_REST: Duration = Duration::from_secs(8);

impl TicketQueue {
    /// Gives each ticket of `queues` to `work`, which calls a [`Worker`](chunkwise_core::partition::Worker),
    /// on so many `threads` until `stop` is set. Give that worker's launcher the same flag.
    ///
    /// It fails only if a queue cannot be reached at its start. From then on it logs what goes wrong, and
    /// goes on: it connects again, drops what is no ticket, and rests for some seconds if `work` fails.
    pub fn serve(
        queues: &[Self],
        threads: NonZeroUsize,
        stop: &AtomicBool,
        work: impl Fn(&Ticket) -> Result<Worked> + Sync,
    ) -> Result<()> {
        if queues.is_empty() {
            return Err(Error::config("a worker needs a queue"));
        }
        let reach = || {
            queues.iter().try_for_each(|queue| {
                queue.open().map_err(|error| queue.placed(error))?;
                tracing::info!("waiting on {queue}");
                Ok::<_, Error>(())
            })
        };
        let is_short_of_threads = AtomicBool::new(false);
        let is_over =
            || [stop, &is_short_of_threads].iter().any(|flag| flag.load(Ordering::Relaxed));
        let new_thread = || thread::Builder::new().name("chunkwise-worker".to_owned());
        thread::scope(|scope| {
            // The caller's own thread may belong to an async runtime.
            new_thread()
                .spawn_scoped(scope, reach)?
                .join()
                .unwrap_or_else(|panic| resume_unwind(panic))?;
            for _ in 0..threads.get() {
                new_thread()
                    .spawn_scoped(scope, || take_turns(queues, &is_over, &work))
                    .inspect_err(|_| is_short_of_threads.store(true, Ordering::Relaxed))?;
            }
            Ok(())
        })
    }
}

fn take_turns(
    queues: &[TicketQueue],
    is_over: &impl Fn() -> bool,
    work: &impl Fn(&Ticket) -> Result<Worked>,
) {
    let mut inboxes: Vec<_> = queues.iter().map(Inbox::new).collect();
    let (mut rest, mut complaint) = (MIN_REST, Complaint::default());
    for turn in (0..queues.len()).cycle().take_while(|_| !is_over()) {
        let Some(ticket) = inboxes[turn].receive(SLICE.div_f32(queues.len() as f32)) else {
            continue;
        };
        inboxes.iter_mut().for_each(Inbox::leave);
        let worked = catch_unwind(AssertUnwindSafe(|| work(&ticket)));
        match worked.unwrap_or_else(|_| Err(Error::internal("the worker has panicked"))) {
            Ok(_) => (rest, complaint) = (MIN_REST, Complaint::default()),
            Err(error) => {
                complaint.make("a partition is left to other workers", error);
                let began = Instant::now();
                while began.elapsed() < rest && !is_over() {
                    thread::sleep(SLICE);
                }
                rest = MAX_REST.min(2 * rest);
            }
        }
    }
}
