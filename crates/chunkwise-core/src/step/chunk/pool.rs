//! Threads that each run a task of their own on batches of a chunk's items.
//!
//! A batch takes about [`BATCH_TIME`]. So quick items share the cost of handing them over, and slow
//! ones go one by one to whichever thread is free.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::slot::Slot;
use crate::{ChunkContext, Error, Result, Schema, Scope};

const BATCH_TIME: Duration = Duration::from_millis(2);
const BATCH_BYTES: usize = 256 << 10;
const BATCH_ITEMS: usize = 256;
/// So many are under way at most, and a chunk is cut into at least so many.
const BATCHES_PER_THREAD: usize = 4;

/// Gives an item's output, and the memory which that has gained.
pub(super) type Task<I, O> =
    Box<dyn FnMut(&mut Slot<I>, &mut ChunkContext<'_>) -> Result<(O, usize)>>;
/// Builds and opens one thread's task, for items with the given columns.
pub(super) type NewTask<I, O> =
    Arc<dyn Fn(Option<Schema>, &mut ChunkContext<'_>) -> Result<Task<I, O>> + Send + Sync>;

/// All that a pool is started with, but its task.
#[derive(Clone)]
pub(super) struct Setup {
    pub threads: usize,
    pub input: Option<Schema>,
    /// As it was when the step opened its own processors.
    pub scope: Arc<Scope>,
    /// Whether the items behind one that fails so had better wait until that is dealt with.
    pub halts: Arc<dyn Fn(&Error) -> bool + Send + Sync>,
}

pub(super) struct Item<I, O> {
    pub record: usize,
    pub slot: Slot<I>,
    /// `None` if it was left alone, because an earlier one had halted the pool.
    pub outcome: Option<Result<O>>,
}

struct Batch<I, O> {
    items: Vec<Item<I, O>>,
    scope: Arc<Scope>,
    took: Duration,
    added_bytes: usize,
    needs: Needs,
}

/// What processors have asked for that is the step's own thread's.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    /// The first record for which a link wanted the transaction or changed a context, and that link.
    pub order: Option<(usize, usize)>,
    /// The first link that has read a context.
    pub contexts: Option<usize>,
}

impl Needs {
    fn add(&mut self, other: Self) {
        self.order = self.order.into_iter().chain(other.order).min();
        self.contexts = self.contexts.into_iter().chain(other.contexts).min();
    }
}

pub(super) struct Pool<I, O> {
    to_do: Option<Sender<Batch<I, O>>>,
    back: Receiver<Batch<I, O>>,
    threads: Vec<JoinHandle<()>>,
    /// The first record that is to be left alone.
    halt: Arc<AtomicUsize>,
    /// What the items see.
    pub scope: Arc<Scope>,
    pub needs: Needs,
    filling: Vec<Item<I, O>>,
    under_way: usize,
    done: Vec<Vec<Item<I, O>>>,
    /// The size of a batch, by how the last one went and by the size of the chunk.
    fitting: usize,
    largest: usize,
}

impl<I: Send + 'static, O: Send + 'static> Pool<I, O> {
    /// Returns once each thread has opened its task. The pool is of no use if one [`Needs::order`].
    pub fn start(setup: &Setup, new_task: &NewTask<I, O>) -> Result<Self> {
        let ((to_do, queue), (send_back, back)) = (mpsc::channel(), mpsc::channel());
        let (queue, (tell, told)) = (Arc::new(Mutex::new(queue)), mpsc::channel());
        let mut pool = Self {
            to_do: Some(to_do),
            back,
            threads: Vec::new(),
            halt: Arc::new(AtomicUsize::new(usize::MAX)),
            scope: Arc::clone(&setup.scope),
            needs: Needs::default(),
            filling: Vec::new(),
            under_way: 0,
            done: Vec::new(),
            fitting: 1,
            largest: 1,
        };
        for _ in 0..setup.threads {
            let worker = Worker {
                setup: setup.clone(),
                queue: Arc::clone(&queue),
                back: send_back.clone(),
                halt: Arc::clone(&pool.halt),
            };
            let (new_task, tell) = (Arc::clone(new_task), tell.clone());
            let thread = std::thread::Builder::new().name("chunkwise-process".to_owned());
            let started = thread.spawn(move || worker.work(&new_task, tell));
            pool.threads.push(started.map_err(|e| Error::from(e).about("cannot start a thread"))?);
        }
        drop(tell);
        let mut opened = Ok(());
        for (outcome, link) in told {
            pool.needs.add(Needs { order: link.map(|link| (0, link)), contexts: None });
            opened = opened.and(outcome);
        }
        if pool.needs.order.is_none() {
            opened.map_err(|error| error.about("on one of the step's threads"))?;
        }
        Ok(pool)
    }
}

impl<I, O> Pool<I, O> {
    /// Prepares for at most about so many items.
    pub fn begin(&mut self, items: usize) {
        self.largest = (items / (BATCHES_PER_THREAD * self.threads.len())).clamp(1, BATCH_ITEMS);
        self.halt.store(usize::MAX, Ordering::Relaxed);
    }

    pub fn is_halted(&self) -> bool {
        self.halt.load(Ordering::Relaxed) != usize::MAX
    }

    /// Takes an item behind all earlier ones, and waits if enough are under way. Returns the bytes
    /// that outputs have gained meanwhile.
    #[inline]
    pub fn hand(&mut self, record: usize, slot: Slot<I>) -> Result<usize> {
        self.filling.push(Item { record, slot, outcome: None });
        if self.filling.len() < self.fitting.min(self.largest) {
            return Ok(0);
        }
        self.send()?;
        self.receive_down_to(BATCHES_PER_THREAD * self.threads.len() - 1)
    }

    /// Waits for all items, and gives each to `settle` in order, until that fails.
    pub fn finish(&mut self, settle: impl FnMut(Item<I, O>) -> Result<()>) -> Result<()> {
        if !self.filling.is_empty() {
            self.send()?;
        }
        self.receive_down_to(0)?;
        self.done.sort_unstable_by_key(|items| items[0].record);
        self.done.drain(..).flatten().try_for_each(settle)
    }

    fn send(&mut self) -> Result<()> {
        let next = Vec::with_capacity(self.fitting.min(self.largest));
        let batch = Batch {
            items: std::mem::replace(&mut self.filling, next),
            scope: Arc::clone(&self.scope),
            took: Duration::ZERO,
            added_bytes: 0,
            needs: Needs::default(),
        };
        self.to_do.as_ref().and_then(|to_do| to_do.send(batch).ok()).ok_or_else(gone)?;
        self.under_way += 1;
        Ok(())
    }

    fn receive_down_to(&mut self, most: usize) -> Result<usize> {
        let mut bytes = 0;
        while let Some(batch) = match self.under_way > most {
            true => Some(self.back.recv().map_err(|_| gone())?),
            false => self.back.try_recv().ok(),
        } {
            let Batch { items, took, added_bytes, needs, .. } = batch;
            let load = (took.div_duration_f64(BATCH_TIME))
                .max(added_bytes as f64 / BATCH_BYTES as f64)
                .max(0.5);
            self.fitting = ((items.len() as f64 / load) as usize).max(1);
            self.needs.add(needs);
            self.done.push(items);
            self.under_way -= 1;
            bytes += added_bytes;
        }
        Ok(bytes)
    }
}

fn gone() -> Error {
    Error::internal("the processing threads are gone")
}

impl<I, O> Drop for Pool<I, O> {
    /// Waits until the copies are dropped, and with them their connections.
    fn drop(&mut self) {
        self.halt.store(0, Ordering::Relaxed);
        self.to_do = None;
        for thread in self.threads.drain(..) {
            if thread.join().is_err() {
                tracing::warn!("a processor panicked while it was dropped");
            }
        }
    }
}

struct Worker<I, O> {
    setup: Setup,
    queue: Arc<Mutex<Receiver<Batch<I, O>>>>,
    back: Sender<Batch<I, O>>,
    halt: Arc<AtomicUsize>,
}

impl<I, O> Worker<I, O> {
    /// A send fails only once the pool is gone, and then nobody waits for it.
    fn work(self, new_task: &NewTask<I, O>, tell: Sender<(Result<()>, Option<usize>)>) {
        let (mut original, input) = (Arc::clone(&self.setup.scope), self.setup.input.clone());
        let mut scope = Scope::clone(&original);
        let task = Error::catching(|| new_task(input, &mut ChunkContext::detached(&mut scope)));
        let opened = task.as_ref().map(drop).map_err(Error::clone);
        let _ = tell.send((opened, std::mem::take(&mut scope.usage).changer));
        drop(tell);
        let Ok(mut task) = task else { return };
        while let Some(mut batch) = self.next() {
            if !Arc::ptr_eq(&original, &batch.scope) {
                original = Arc::clone(&batch.scope);
                scope.clone_from(&original);
            }
            self.run(&mut task, &mut batch, &mut scope);
            let _ = self.back.send(batch);
        }
    }

    fn next(&self) -> Option<Batch<I, O>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner).recv().ok()
    }

    fn run(&self, task: &mut Task<I, O>, batch: &mut Batch<I, O>, scope: &mut Scope) {
        let began = Instant::now();
        for item in &mut batch.items {
            if item.record >= self.halt.load(Ordering::Relaxed) {
                break;
            }
            let cx = &mut ChunkContext::detached(scope);
            let outcome = Error::catching(|| task(&mut item.slot, cx)).map(|(output, bytes)| {
                batch.added_bytes += bytes;
                output
            });
            batch.needs.order = scope.usage.changer.map(|link| (item.record, link));
            let halts = |error| Error::catching(|| Ok((self.setup.halts)(error))).unwrap_or(true);
            if batch.needs.order.is_some() || outcome.as_ref().is_err_and(halts) {
                self.halt.fetch_min(item.record + 1, Ordering::Relaxed);
            }
            item.outcome = Some(outcome);
        }
        (batch.took, batch.needs.contexts) = (began.elapsed(), scope.usage.reader());
    }
}
