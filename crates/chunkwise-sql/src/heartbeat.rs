//! Leases on a server: a lock, which a dead process loses at once, and a heartbeat, which a paused or
//! cut-off one stops sending.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use chunkwise_core::repository::{Lease, Leasing, taken_over};
use chunkwise_core::{Result, class};

use crate::connection::LEASE_PATIENCE;

/// One lease's lock and row, on a connection of their own.
pub(crate) trait Tenure: Send + 'static {
    /// Takes the lease, or says who has it. A holder whose time is up is disconnected.
    fn contend(&mut self) -> Result<Option<String>>;

    /// Moves the expiry on and takes the lock if it is free, unless the row is no longer ours.
    fn extend(&mut self) -> Result<bool>;

    /// Replaces a lost connection, and ends what the server still has of it.
    fn reconnect(&mut self) -> Result<()>;

    fn release(&mut self) -> Result<()>;
}

pub(crate) fn take(mut tenure: impl Tenure, duration: Duration) -> Result<Leasing> {
    let began = Instant::now();
    while let Some(holder) = tenure.contend()? {
        if began.elapsed() >= LEASE_PATIENCE {
            return Ok(Leasing::Held(holder));
        }
        std::thread::sleep(Duration::from_millis(25));
    }
    let held = Arc::new(Held {
        tenure: Mutex::new(Box::new(tenure)),
        duration,
        renewed: Mutex::new(began),
        lost: AtomicBool::new(false),
    });
    let (alive, dropped) = mpsc::channel::<()>();
    let beating = Arc::clone(&held);
    std::thread::Builder::new().name("chunkwise-lease".to_owned()).spawn(move || {
        while dropped.recv_timeout(duration / 5) == Err(RecvTimeoutError::Timeout) {
            if let Err(error) = beating.renew() {
                tracing::debug!("the lease was not renewed: {error}");
            }
        }
    })?;
    Ok(Leasing::Granted(Box::new(Heartbeat { held, _alive: alive })))
}

struct Held {
    tenure: Mutex<Box<dyn Tenure>>,
    duration: Duration,
    renewed: Mutex<Instant>,
    lost: AtomicBool,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Held {
    fn renew(&self) -> Result<()> {
        let mut tenure = locked(&self.tenure);
        let began = Instant::now();
        let is_ours = match tenure.extend() {
            // After a restart of the server the lock is free, and the row says whose it is.
            Err(error) if error.is(class::CONNECTION) => {
                tenure.reconnect().and_then(|()| tenure.extend())?
            }
            extended => extended?,
        };
        if !is_ours {
            self.lost.store(true, Ordering::Relaxed);
            return Err(taken_over());
        }
        *locked(&self.renewed) = began;
        Ok(())
    }
}

struct Heartbeat {
    held: Arc<Held>,
    _alive: mpsc::Sender<()>,
}

impl Lease for Heartbeat {
    fn check(&self) -> Result<()> {
        let is_stale = locked(&self.held.renewed).elapsed() > self.held.duration;
        if is_stale || self.held.lost.load(Ordering::Relaxed) { self.confirm() } else { Ok(()) }
    }

    fn confirm(&self) -> Result<()> {
        self.held.renew()
    }
}

impl Drop for Heartbeat {
    fn drop(&mut self) {
        if let Err(error) = locked(&self.held.tenure).release() {
            tracing::debug!("the lease ends with its connection instead: {error}");
        }
    }
}
