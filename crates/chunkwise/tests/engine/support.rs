use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use chunkwise::repository::MemoryRepository;
use chunkwise::{
    ChunkContext, Job, JobExecution, JobParameters, Launcher, Reader, Result, Step, Writer,
};

/// An item that cannot be cloned.
#[derive(Debug, PartialEq)]
pub struct Number(pub i64);

/// Reads 1 to `last`.
pub struct Numbers {
    last: i64,
    read: i64,
}

pub fn numbers(last: i64) -> Result<Numbers> {
    Ok(Numbers { last, read: 0 })
}

impl Reader for Numbers {
    type Item = Number;
    type Position = i64;

    fn open(&mut self, from: Option<i64>, _: &mut ChunkContext<'_>) -> Result<()> {
        self.read = from.unwrap_or(0);
        Ok(())
    }

    fn read(&mut self, _: &mut ChunkContext<'_>) -> Result<Option<Number>> {
        Ok((self.read < self.last).then(|| {
            self.read += 1;
            Number(self.read)
        }))
    }

    fn position(&self) -> i64 {
        self.read
    }

    fn has_effects(&self) -> bool {
        false
    }
}

/// Collects what it is given, outside any transaction.
#[derive(Clone, Default)]
pub struct Collector(Arc<Mutex<Vec<i64>>>);

impl Collector {
    pub fn items(&self) -> Vec<i64> {
        self.0.lock().unwrap().clone()
    }
}

impl Writer<Number> for Collector {
    fn write(&mut self, items: &[Number], _: &mut ChunkContext<'_>) -> Result<()> {
        self.0.lock().unwrap().extend(items.iter().map(|item| item.0));
        Ok(())
    }
}

/// A fault that is there until it is mended.
#[derive(Clone, Default)]
pub struct Fault(Arc<AtomicBool>);

impl Fault {
    pub fn is_there(&self) -> bool {
        !self.0.load(Ordering::SeqCst)
    }

    pub fn mend(&self) {
        self.0.store(true, Ordering::SeqCst);
    }
}

pub fn launcher() -> Launcher {
    Launcher::new(MemoryRepository::new())
}

pub fn job(steps: impl IntoIterator<Item = Step>) -> Job {
    steps.into_iter().fold(Job::builder("test"), |job, step| job.step(step)).build().unwrap()
}

pub fn run(launcher: &Launcher, job: &Job) -> JobExecution {
    launcher.run(job, JobParameters::new()).unwrap()
}
