//! How long a connection waits for a lock, and works, before it gives up.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::turns::{BUSY_LIMIT, BUSY_PAUSE, Turns};

/// What a connection shares with the handlers that SQLite calls.
pub(super) struct Patience {
    pub turns: Arc<Turns>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// When the open transaction's time is up, if it has a timeout.
    deadline: Option<Instant>,
    is_writing: bool,
    /// How much work this process had done on the file, at which try of the present wait.
    last_work: (u64, i32),
}

impl Patience {
    pub fn new(turns: Arc<Turns>) -> Arc<Self> {
        Arc::new(Self { turns, state: Mutex::default() })
    }

    pub fn begin_writing(&self, timeout: Option<Duration>) {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        *self.state() = State { deadline, is_writing: true, ..State::default() };
    }

    pub fn end_writing(&self) {
        *self.state() = State::default();
    }

    /// Pauses for a lock that is taken, and says whether to try again. Without a write-ahead log,
    /// readers and the writer wait for each other, so the limit counts only while this process gets
    /// nothing done.
    pub fn waits(&self, tries: i32) -> bool {
        if !self.state().is_writing && self.turns.is_held_by_this_thread() {
            // It would be waiting for its own transaction.
            return false;
        }
        std::thread::sleep(BUSY_PAUSE);
        let (work, mut state) = (self.turns.work(), self.state());
        if tries == 0 || work != state.last_work.0 {
            state.last_work = (work, tries);
        }
        match state.deadline {
            Some(deadline) => Instant::now() <= deadline,
            None => BUSY_PAUSE * tries.abs_diff(state.last_work.1) < BUSY_LIMIT,
        }
    }

    /// Is asked now and then during a long statement.
    pub fn interrupts(&self) -> bool {
        self.turns.note_work();
        self.state().deadline.is_some_and(|deadline| Instant::now() > deadline)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
