//! Sending an instance's rejects through their step again.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::{History, LaunchError, Launcher, QueuedJob, Run, admission};
use crate::partition::{Assignment, Plan, manager_of};
use crate::spring::job_key;
use crate::{
    BatchStatus, Error, Job, JobExecution, JobInstance, JobParameters, Reject, Result, Step,
};

/// What to replay. See [`Launcher::replay`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Replay {
    pub(crate) of: JobInstance,
    step: String,
    pub(crate) file: PathBuf,
    pub(crate) only: BTreeSet<u64>,
    /// The steps whose rejects the file holds, in order.
    pub(crate) among: Vec<String>,
    /// Counts the replays of this step of this instance, from 1.
    pub(crate) round: u64,
}

impl Replay {
    /// Replays the open rejects of `step` in `instance` from `file`, which holds them as a
    /// [`RejectExport`](crate::RejectExport) wrote them, mended or not.
    pub fn new(instance: &JobInstance, step: impl Into<String>, file: impl Into<PathBuf>) -> Self {
        let step = step.into();
        Self {
            of: instance.clone(),
            among: vec![step.clone()],
            step,
            file: file.into(),
            only: BTreeSet::new(),
            round: 0,
        }
    }

    /// Says that the file holds the rejects of all these partitions, in this order. Those of the others
    /// are passed over, so each needs a replay of its own.
    pub fn among(mut self, partitions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.among = partitions.into_iter().map(Into::into).collect();
        self.among.extend((!self.among.contains(&self.step)).then(|| self.step.clone()));
        self
    }

    /// Says that the file holds just the rejects with these numbers.
    pub fn only(self, numbers: impl IntoIterator<Item = u64>) -> Self {
        Self { only: numbers.into_iter().collect(), ..self }
    }
}

impl Launcher {
    /// Runs one step of `job` on rejects, as an instance with a checkpoint of its own. Each reject is
    /// marked resolved by the transaction that writes it, so no second or killed replay writes it
    /// again. An unfinished replay is resumed. `None` if nothing is left to replay.
    ///
    /// The parameters are those of the instance's last execution, and `secrets`.
    pub fn replay(
        &self,
        job: &Job,
        replay: Replay,
        secrets: JobParameters,
    ) -> Result<Option<JobExecution>, LaunchError> {
        let queued = self.enqueue_replay(job, replay, secrets)?;
        Ok(queued.map(QueuedJob::start).transpose()?.map(|running| running.join()))
    }

    /// As [`replay`](Launcher::replay), but the caller says when it begins.
    pub fn enqueue_replay(
        &self,
        job: &Job,
        mut replay: Replay,
        secrets: JobParameters,
    ) -> Result<Option<QueuedJob>, LaunchError> {
        let step =
            Step::named(Some(job), &replay.step).ok().filter(|_| job.name() == replay.of.job);
        let step = step.ok_or_else(|| {
            Error::config(format!(
                "this is not a job `{}` with a step `{}`",
                replay.of.job, replay.step
            ))
        })?;
        let last = self.repository.last_execution(replay.of.id)?;
        let last = last.ok_or_else(|| Error::config("the instance has no execution"))?;
        let parameters = job
            .resolve(&job.recorded(&last).merged(&secrets))
            .map_err(LaunchError::InvalidParameters)?;
        self.on_own_thread(&parameters, || {
            // The instance's own lease keeps out its runs and its other replays.
            let lease = admission::lease(self, job.name(), &replay.of.key)?;
            // Its branches in doubt may hold the very rows that the replay needs.
            let mut own = self.prepare(replay.of.clone(), &parameters, lease, None);
            let history = History::load(self.repository(), &replay.of)?;
            own.release_branches(Some(job), &history)?;
            let context = history.context_of(step.name(), &last.context);
            own.release_replays(job)?;
            let lease = own.lease;
            let (parameters, instance) = loop {
                replay.round += 1;
                let (named, key) =
                    of_round(parameters.clone(), &replay.of, step.name(), replay.round);
                let Some(instance) = self.repository.instance(job.name(), &key)? else {
                    if !self.has_open_rejects(&replay)? {
                        return Ok(None);
                    }
                    break (named, JobInstance::new(job.name(), key));
                };
                let executions = History::load(self.repository(), &instance)?.executions;
                if executions.iter().all(|execution| !execution.status.is_final()) {
                    break (named, instance);
                }
            };
            let alone = job.with_only(step.clone())?;
            let partition = self.assignment(&replay)?.map(Arc::new);
            let mut run = self.prepare(instance, &parameters, lease, Some(replay));
            run.base.partition = partition;
            admission::admit(run, &alone, context, BatchStatus::Starting).map(Some)
        })
    }

    /// A partition's rejects are replayed in the context that it began with.
    fn assignment(&self, replay: &Replay) -> Result<Option<Assignment>> {
        let Some((manager, index)) = manager_of(&replay.step) else { return Ok(None) };
        let Some(manager) = self.last_step(&replay.of, manager)? else { return Ok(None) };
        let Some(plan) = manager.details.checkpoint.and_then(|mirror| mirror.position) else {
            return Ok(None);
        };
        let mut assignment = plan.restore::<Plan>()?.assign(index, &manager.context)?;
        assignment.share = None;
        Ok(Some(assignment))
    }

    fn has_open_rejects(&self, replay: &Replay) -> Result<bool> {
        let is_wanted = |reject: &Reject| {
            !reject.resolved && (replay.only.is_empty() || replay.only.contains(&reject.number))
        };
        let mut rejects = self.explorer().rejects(&replay.of, &replay.step);
        Ok(rejects.find(|reject| reject.as_ref().map_or(true, is_wanted)).transpose()?.is_some())
    }
}

impl Run {
    /// Settles what killed replays of this instance have left prepared. They ran under its lease.
    pub(super) fn release_replays(&mut self, job: &Job) -> Result<()> {
        if !job.steps().any(Step::has_branches) {
            return Ok(());
        }
        let last = self.repository.last_execution(self.instance.id)?;
        let names = last.map(|last| last.steps_so_far()).unwrap_or_default().into_iter();
        for step in
            names.filter_map(|name| Step::named(Some(job), &name).ok()).filter(Step::has_branches)
        {
            let mut last = None;
            for round in 1.. {
                let (_, key) = of_round(JobParameters::new(), &self.instance, step.name(), round);
                let Some(instance) = self.repository.instance(job.name(), &key)? else { break };
                last = Some(instance);
            }
            let Some(replay) = last else { continue };
            let history = History::load(self.repository(), &replay)?;
            let own = std::mem::replace(&mut self.instance, replay);
            let released = self.release_branches(Some(job), &history);
            self.instance = own;
            released?;
        }
        Ok(())
    }
}

/// The parameters of one replay of a step, and the key of its instance.
fn of_round(
    given: JobParameters,
    of: &JobInstance,
    step: &str,
    round: u64,
) -> (JobParameters, String) {
    let named = (given.with("replay.of", of.key.as_str()))
        .with("replay.step", step)
        .with("replay.round", round as i64);
    // Not by the job's parameters, which a later job file may add to.
    let key = job_key(&named.only(|name, _| name.starts_with("replay.")));
    (named, key)
}
