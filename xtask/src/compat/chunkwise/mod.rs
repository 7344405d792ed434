//! Runs a scenario on chunkwise.

mod components;
mod job;

use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use chunkwise_core::repository::{MemoryRepository, Query};
use chunkwise_core::{JobExecution, JobParameters, LaunchError, Launcher, StepExecution};

use self::components::Output;
use super::scenario::Scenario;
use super::trace::{Counts, Execution, Launch, Refusal, StepRun, Trace};

const PATIENCE: Duration = Duration::from_secs(60);

pub fn run(scenario: &Scenario) -> Result<Trace> {
    // On a thread of its own, so that a flow which never ends is reported.
    let (scenario, (done, trace)) = (scenario.clone(), mpsc::channel());
    std::thread::spawn(move || done.send(launches(&scenario)).is_ok());
    trace.recv_timeout(PATIENCE).context("chunkwise did not finish")?
}

fn launches(scenario: &Scenario) -> Result<Trace> {
    let (launcher, output) = (Launcher::new(MemoryRepository::new()), Output::default());
    let job = job::build(&scenario.job, &output)?;
    let parameters = match scenario.has_parameters {
        true => JobParameters::new().with("day", "monday"),
        false => JobParameters::new(),
    };
    let (mut trace, mut reported) = (Trace::default(), 0);
    for _ in 0..scenario.launches {
        let refusal = match launcher.run(&job, parameters.clone()) {
            Ok(_) => None,
            Err(LaunchError::AlreadyComplete(_)) => Some(Refusal::AlreadyComplete),
            Err(LaunchError::Refused(_)) => Some(Refusal::CannotRestart),
            Err(other) => bail!("chunkwise refused a launch: {other}"),
        };
        let stored = launcher.repository().executions(&Query::default())?;
        let executions = stored.iter().rev().skip(reported).map(execution).collect();
        reported = stored.len();
        trace.0.push(Launch { refusal, executions, items: output.take() });
    }
    Ok(trace)
}

fn execution(stored: &JobExecution) -> Execution {
    Execution {
        job: stored.instance.job.clone(),
        status: stored.status.to_string(),
        exit_code: stored.exit.code.clone(),
        steps: stored.steps.iter().map(step).collect(),
    }
}

fn step(stored: &StepExecution) -> StepRun {
    let counters = stored.counters;
    StepRun {
        name: stored.name.clone(),
        status: stored.status.to_string(),
        exit_code: stored.exit.code.clone(),
        counts: Counts {
            read: counters.read,
            written: counters.written,
            filtered: counters.filtered,
            read_skips: counters.read_skips,
            process_skips: counters.process_skips,
            write_skips: counters.write_skips,
            commits: counters.commits,
            rollbacks: Some(counters.rollbacks),
        },
    }
}
