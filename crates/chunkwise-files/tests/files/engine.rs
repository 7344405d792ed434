//! Jobs between files, run by the real engine.

use std::sync::atomic::{AtomicUsize, Ordering};

use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{
    BatchStatus, Error, ItemsBuilder, Job, JobExecution, JobInstance, Launcher, Observer, Point,
    Reject, Result, Step, Type, class,
};
use chunkwise_files::CsvReader;
use chunkwise_row::Row;

use crate::support::Folder;

pub const STEP: &str = "copy";

/// A step that reads `in.csv`, whose column `id` is an integer.
pub fn reading(folder: &Folder, chunk: usize) -> ItemsBuilder<CsvReader, Row> {
    let path = folder.path("in.csv");
    Step::chunk(STEP, chunk)
        .reader(move |_| Ok(CsvReader::open(&path).types([("id", Type::Integer)])))
}

pub fn job(step: Step) -> Job {
    Job::builder("job").step(step).build().unwrap()
}

pub fn launcher() -> Launcher {
    Launcher::new(MemoryRepository::new())
}

pub fn rejects(launcher: &Launcher, instance: &JobInstance) -> Vec<Reject> {
    launcher.explorer().rejects(instance, STEP).collect::<Result<_>>().unwrap()
}

#[track_caller]
pub fn completed(execution: JobExecution) -> JobExecution {
    let failures: Vec<_> = execution.failures().collect();
    assert_eq!(execution.status, BatchStatus::Completed, "{failures:?}");
    execution
}

/// The execution as a result, whose error is its first failure.
pub fn outcome(execution: &JobExecution) -> Result<()> {
    execution.failures().next().cloned().map_or(Ok(()), Err)
}

/// Ends a run as a kill would, when it reaches a point for the given time.
pub struct KillAt {
    point: Point,
    left: AtomicUsize,
}

impl KillAt {
    pub fn new(point: Point, time: usize) -> Self {
        Self { point, left: time.into() }
    }
}

impl Observer for KillAt {
    fn reached(&self, point: Point) -> Result<()> {
        match point == self.point && self.left.fetch_sub(1, Ordering::Relaxed) == 1 {
            true => Err(Error::new(class::FENCED, "killed")),
            false => Ok(()),
        }
    }
}
