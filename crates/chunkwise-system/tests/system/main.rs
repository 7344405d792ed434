//! The tasklets, on real processes and files.

mod commands;
mod files;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{Error, Job, JobExecution, JobParameters, Launcher, Step, Tasklet};

fn job(tasklet: impl Tasklet + Clone) -> Job {
    Job::builder("j").step(Step::tasklet("s", tasklet)).build().unwrap()
}

fn run(tasklet: impl Tasklet + Clone) -> JobExecution {
    Launcher::new(MemoryRepository::new()).run(&job(tasklet), JobParameters::new()).unwrap()
}

/// Asks for a stop once `is_ready` says so.
fn run_and_stop(tasklet: impl Tasklet + Clone, is_ready: impl Fn() -> bool + Send) -> JobExecution {
    let stop = Arc::new(AtomicBool::new(false));
    let launcher = Launcher::new(MemoryRepository::new()).stop_when(stop.clone());
    std::thread::scope(|threads| {
        threads.spawn(move || {
            eventually(is_ready);
            stop.store(true, Ordering::SeqCst);
        });
        launcher.run(&job(tasklet), JobParameters::new()).unwrap()
    })
}

#[track_caller]
fn failure(execution: &JobExecution) -> Error {
    execution.failures().next().expect("the job did not fail").clone()
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(30), "it never came true");
        std::thread::sleep(Duration::from_millis(10));
    }
}
