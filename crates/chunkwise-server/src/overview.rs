//! How jobs stand, by queries whose time does not grow with the repository.

use std::collections::{BTreeSet, HashSet};

pub(crate) use chunkwise_control::{is_alive, lease_key};
use chunkwise_core::repository::Query;
use chunkwise_core::{BatchStatus, JobExecution, JobInstance, Launcher, Result};

use crate::app::App;
use crate::refusal::{Answer, Refusal};

/// How many instances make a job's recent past.
const RECENT: usize = 20;

/// Selects executions without their steps.
pub(crate) fn bare() -> Query {
    let mut query = Query::default();
    query.step = Some(String::new());
    query
}

/// Those of the jobs that are served, and of those that have run in the repository.
pub(crate) fn names(app: &App, launcher: &Launcher) -> Result<BTreeSet<String>> {
    Ok(launcher
        .explorer()
        .job_names()?
        .into_iter()
        .chain(app.catalog.listing().keys().cloned())
        .collect())
}

pub(crate) fn require_job(app: &App, launcher: &Launcher, job: &str) -> Answer<()> {
    match app.catalog.listing().contains_key(job) || names(app, launcher)?.contains(job) {
        true => Ok(()),
        false => Err(Refusal::not_found(format!("there is no job `{job}`"))),
    }
}

/// The last execution of each of `instances`, newest first.
pub(crate) fn last_of(launcher: &Launcher, instances: &[JobInstance]) -> Result<Vec<JobExecution>> {
    let (mut query, mut seen) = (bare(), HashSet::new());
    query.instances = Some(instances.iter().map(|instance| instance.id).collect());
    let mut executions = launcher.repository().executions(&query)?;
    executions.retain(|execution| seen.insert(execution.instance.id));
    Ok(executions)
}

/// The last executions of the job's newest instances, newest first and without replays.
pub(crate) fn recent(launcher: &Launcher, job: &str) -> Result<Vec<JobExecution>> {
    let (mut recent, mut before) = (Vec::new(), None);
    // Each partition's replay is an instance, so there may be many in a row.
    while recent.len() < RECENT {
        let instances = launcher.explorer().instances(job, before, RECENT)?;
        recent.extend(
            last_of(launcher, &instances)?.into_iter().filter(|it| it.details.replay_of.is_none()),
        );
        let Some(last) = instances.get(RECENT - 1) else { break };
        before = Some(last.id);
    }
    recent.truncate(RECENT);
    Ok(recent)
}

pub(crate) fn last_success(
    launcher: &Launcher,
    job: &str,
    recent: &[JobExecution],
) -> Result<Option<JobExecution>> {
    if let Some(found) = recent.iter().find(|execution| execution.status == BatchStatus::Completed)
    {
        return Ok(Some(found.clone()));
    }
    let mut query = bare();
    (query.job, query.status, query.limit) =
        (Some(job.to_owned()), Some(BatchStatus::Completed), Some(1));
    loop {
        match launcher.repository().executions(&query)?.pop() {
            Some(replay) if replay.details.replay_of.is_some() => query.before = Some(replay.id),
            found => return Ok(found),
        }
    }
}

/// The executions that have no end yet, newest first.
pub(crate) fn running(launcher: &Launcher) -> Result<Vec<JobExecution>> {
    let mut running = Vec::new();
    for status in BatchStatus::ALL.into_iter().filter(|status| status.is_running()) {
        let mut query = bare();
        (query.status, query.limit) = (Some(status), Some(200));
        running.extend(launcher.repository().executions(&query)?);
    }
    running.sort_by_key(|execution| -execution.id);
    Ok(running)
}

/// From its start to its end, in seconds.
pub(crate) fn seconds(execution: &JobExecution) -> Option<f64> {
    Some(execution.times.ended?.duration_since(execution.times.started?).as_secs_f64())
}
