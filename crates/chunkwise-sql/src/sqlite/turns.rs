//! The writers of one file in this process take turns. SQLite gives its one write lock to whoever
//! asks first once it is free, and that is nearly always the thread that has just let it go.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use chunkwise_core::{Error, Result, class};

/// A loading job leaves its file unlocked only for a moment between chunks, so others look often.
pub(super) const BUSY_PAUSE: Duration = Duration::from_micros(500);
pub(super) const BUSY_LIMIT: Duration = Duration::from_secs(30);
/// A transaction that runs no SQL for this long may be waiting for the thread that waits for it.
const IDLE_LIMIT: Duration = Duration::from_secs(600);
/// How often a busy file is left free for long enough that other processes find it so.
const GAP_INTERVAL: Duration = Duration::from_millis(100);

/// What this process's connections to one file share.
#[derive(Default)]
pub(super) struct Turns {
    queue: Mutex<Queue>,
    has_moved: Condvar,
    /// Rises for as long as any of them gets work done.
    work: AtomicU64,
}

#[derive(Default)]
struct Queue {
    holder: Option<ThreadId>,
    waiting: VecDeque<ThreadId>,
    last_gap: Option<Instant>,
}

/// The right to ask for the write lock, until it is dropped.
pub(super) struct Turn(Arc<Turns>);

impl Turns {
    /// `file` is spelt as SQLite has resolved it.
    pub fn of(file: &Path) -> Arc<Self> {
        static OPEN: Mutex<BTreeMap<PathBuf, Weak<Turns>>> = Mutex::new(BTreeMap::new());
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        open.get(file).and_then(Weak::upgrade).unwrap_or_else(|| {
            let turns = Arc::default();
            open.retain(|_, turns| turns.strong_count() > 0);
            open.insert(file.to_owned(), Arc::downgrade(&turns));
            turns
        })
    }

    /// Waits for those that came first, but no longer than `timeout`. `None` if this thread has the
    /// turn on another connection, which leaves it to SQLite to refuse.
    pub fn take(self: &Arc<Self>, timeout: Option<Duration>) -> Result<Option<Turn>> {
        let (own, began, mut queue) = (thread::current().id(), Instant::now(), self.queue());
        if queue.holder == Some(own) {
            return Ok(None);
        }
        queue.waiting.push_back(own);
        let is_taken = |queue: &mut Queue| queue.holder.is_some() || queue.waiting[0] != own;
        let (has_to_wait, mut idle) = (is_taken(&mut queue), Duration::ZERO);
        while is_taken(&mut queue) {
            let left =
                timeout.map_or(BUSY_LIMIT, |timeout| timeout.saturating_sub(began.elapsed()));
            if left.is_zero() || idle >= IDLE_LIMIT {
                queue.waiting.retain(|waiter| *waiter != own);
                self.has_moved.notify_all();
                return Err(kept_waiting(began.elapsed()));
            }
            let (work, slice) = (self.work(), left.min(BUSY_LIMIT));
            let waited = self.has_moved.wait_timeout_while(queue, slice, is_taken);
            queue = waited.unwrap_or_else(PoisonError::into_inner).0;
            idle = if self.work() == work { idle + slice } else { Duration::ZERO };
        }
        queue.holder = queue.waiting.pop_front();
        if has_to_wait && queue.last_gap.is_none_or(|last| last.elapsed() >= GAP_INTERVAL) {
            queue.last_gap = Some(Instant::now());
            drop(queue);
            thread::sleep(2 * BUSY_PAUSE);
        }
        Ok(Some(Turn(Arc::clone(self))))
    }

    pub fn is_held_by_this_thread(&self) -> bool {
        self.queue().holder == Some(thread::current().id())
    }

    pub fn note_work(&self) {
        self.work.fetch_add(1, Ordering::Relaxed);
    }

    pub fn work(&self) -> u64 {
        self.work.load(Ordering::Relaxed)
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.queue().holder = None;
        self.0.has_moved.notify_all();
    }
}

fn kept_waiting(time: Duration) -> Error {
    let message = format!(
        "database is locked: another thread of this process has kept this one waiting for {time:.1?}"
    );
    Error::new(class::TIMEOUT, message)
        .with_hint("SQLite has one writer at a time; shorten that step's transactions, or run the steps in order")
}
