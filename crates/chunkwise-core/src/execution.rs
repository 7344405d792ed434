//! What the repository remembers: instances, and the executions of jobs and steps.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::context::ContextChanges;
use crate::flow::{LaneRecord, Place};
use crate::partition::{Membership, Plan, manager_of};
use crate::{
    BatchStatus, Counters, Error, ExecutionContext, ExitStatus, FailedRecord, JobParameters,
    Progress, SavedState,
};

/// A job's name and one set of identifying parameters. It completes at most once.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobInstance {
    /// Its id in the repository, or 0 before its first execution is stored.
    pub id: i64,
    /// The job's name.
    pub job: String,
    /// The hash of the identifying parameters.
    pub key: String,
}

impl JobInstance {
    /// An instance that is not stored yet.
    pub fn new(job: impl Into<String>, key: impl Into<String>) -> Self {
        Self { id: 0, job: job.into(), key: key.into() }
    }
}

/// One attempt to complete a [`JobInstance`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct JobExecution {
    /// Its id in the repository, or 0 before it is stored.
    pub id: i64,
    /// What it is an attempt at.
    pub instance: JobInstance,
    /// What it was given, secrets aside.
    pub parameters: JobParameters,
    /// Where it stands.
    pub status: BatchStatus,
    /// How it ended.
    pub exit: ExitStatus,
    /// When it was recorded, began, ended and last changed.
    pub times: Times,
    /// The job context.
    pub context: ExecutionContext,
    /// Its step executions, in the order in which they started.
    pub steps: Vec<StepExecution>,
    /// What Spring Batch's tables have no column for.
    pub details: JobDetails,
}

impl JobExecution {
    /// A running execution that is not stored yet.
    pub fn new(instance: JobInstance, parameters: JobParameters, now: Timestamp) -> Self {
        Self {
            id: 0,
            instance,
            parameters,
            status: BatchStatus::Started,
            exit: ExitStatus::new("UNKNOWN"),
            times: Times::started(now),
            context: ExecutionContext::new(),
            steps: Vec::new(),
            details: JobDetails::default(),
        }
    }

    /// Why it did not complete: its steps' failures, then its own. A manager has its partitions'.
    /// A failure that has failed a split is among its own, with the name of its branch.
    pub fn failures(&self) -> impl Iterator<Item = &Error> {
        let own = &self.details.failures;
        let of_steps = self.flow_steps().flat_map(move |step| {
            let lane = step.details.lane.as_ref();
            let is_told =
                move |error: &Error| lane.is_some_and(|lane| own.contains(&lane.blame(error)));
            step.details.failures.iter().filter(move |error| !is_told(error))
        });
        of_steps.chain(own)
    }

    /// Its step executions without the partitions, whose counters their managers have too.
    pub fn flow_steps(&self) -> impl DoubleEndedIterator<Item = &StepExecution> {
        self.steps.iter().filter(|step| step.partition().is_none())
    }

    /// Each step that it or an earlier execution of its instance ran, in the order of first starts.
    pub fn steps_so_far(&self) -> Vec<String> {
        let names =
            self.details.earlier_steps.iter().chain(self.steps.iter().map(|step| &step.name));
        let mut seen = HashSet::new();
        names.filter(|name| seen.insert(*name)).cloned().collect()
    }

    pub(crate) fn end(&mut self, status: BatchStatus, exit: ExitStatus, now: Timestamp) {
        (self.status, self.exit) = (status, exit);
        self.times.end(now);
    }

    pub(crate) fn fail(&mut self, error: Error, now: Timestamp) {
        self.end(BatchStatus::Failed, ExitStatus::failed(&error), now);
        self.note_failure(error);
    }

    pub(crate) fn note_failure(&mut self, error: Error) {
        if self.failures().all(|known| *known != error) {
            self.details.failures.push(error);
        }
    }

    /// Whether a kill or a suspension has ended it, neither of which changes an outcome.
    pub fn is_interrupted(&self) -> bool {
        self.details.killed || self.details.suspended
    }

    /// Whether Spring Batch may still be at work on it. Release 6 records a stop before the step's end.
    pub(crate) fn is_running_in_spring(&self) -> bool {
        self.details.by_spring
            && (self.status.is_running()
                || (self.status == BatchStatus::Stopped
                    && self.steps.iter().any(|step| step.status.is_running())))
    }

    /// Whether, if its process is dead, going on can repeat nothing.
    pub(crate) fn is_safe_to_take_over(&self) -> bool {
        let is_cut_short = |step: &StepExecution| {
            step.status.is_running() || step.details.killed || step.details.suspended
        };
        (self.status.is_running() || self.is_interrupted())
            && !self.steps.iter().any(|step| is_cut_short(step) && step.details.has_loose_work)
    }
}

/// The part of a [`JobExecution`] that is stored as JSON beside Spring Batch's columns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct JobDetails {
    /// The file that defined the job, if one did.
    pub source: Option<String>,
    /// The working directory, if the job's relative paths depend on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// A digest of the job's definition, which its workers must have too.
    pub(crate) definition: Option<String>,
    /// Failures that belong to no step.
    pub failures: Vec<Error>,
    /// Whether its process died, and a later launch recorded its end.
    pub killed: bool,
    /// Whether it is STOPPED only because its process was [told to end](crate::Launcher::suspend_when).
    /// The next launch goes on from it as from a killed one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub suspended: bool,
    /// Whether it was killed after an operator had asked it to stop, or an operator has recorded its death.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ended_on_request: bool,
    /// The steps that the instance's earlier executions ran, which may since have been purged.
    pub earlier_steps: Vec<String>,
    /// What its instance shares with those that differ only in their incrementer's parameter.
    pub series: Option<String>,
    /// For a replay, the key of the instance whose rejects it replays.
    pub replay_of: Option<String>,
    /// Whether Spring Batch ran it. Nothing then shows whether its process is alive.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub by_spring: bool,
}

/// One attempt at one step.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StepExecution {
    /// Its id in the repository, or 0 before it is stored.
    pub id: i64,
    /// The id of the job execution that it is part of.
    pub job_execution: i64,
    /// The step's name.
    pub name: String,
    /// Where it stands.
    pub status: BatchStatus,
    /// How it ended.
    pub exit: ExitStatus,
    /// When it was recorded, began, ended and last changed.
    pub times: Times,
    /// What this attempt committed.
    pub counters: Counters,
    /// The step context.
    pub context: ExecutionContext,
    /// What Spring Batch's tables have no column for.
    pub details: StepDetails,
}

impl StepExecution {
    /// A running execution that is not stored yet.
    pub fn new(job_execution: i64, name: impl Into<String>, now: Timestamp) -> Self {
        Self {
            id: 0,
            job_execution,
            name: name.into(),
            status: BatchStatus::Started,
            exit: ExitStatus::new("EXECUTING"),
            times: Times::started(now),
            counters: Counters::default(),
            context: ExecutionContext::new(),
            details: StepDetails::default(),
        }
    }

    /// What this attempt and the ones that it resumes committed together.
    pub fn totals(&self) -> Counters {
        self.details.earlier + self.counters
    }

    /// Its number, if it is a [partition](crate::Step::partitioned).
    pub fn partition(&self) -> Option<usize> {
        self.details.partition.as_ref().map(|member| member.index)
    }

    /// How many partitions it has planned, if it is their manager.
    pub fn planned_partitions(&self) -> Option<usize> {
        let checkpoint = self.details.checkpoint.as_ref().filter(|_| self.details.is_managing)?;
        Some(checkpoint.position.as_ref()?.restore::<Plan>().ok()?.partitions.len())
    }

    /// The name of the step whose partition it is.
    pub fn manager(&self) -> Option<&str> {
        self.partition().and(manager_of(&self.name)).map(|(manager, _)| manager)
    }

    /// The name of the [worker](crate::partition::Worker) that runs it, if one does.
    pub fn worker(&self) -> Option<&str> {
        self.details.partition.as_ref()?.worker.as_deref()
    }

    /// The job context as it has it, which in a branch of a split is not the `shared` one.
    pub(crate) fn job_context<'a>(&'a self, shared: &'a ExecutionContext) -> &'a ExecutionContext {
        self.details.lane.as_ref().map_or(shared, |lane| &lane.context)
    }

    /// Takes up what is known of `last`, until the claim shows the checkpoint.
    pub(crate) fn resume(&mut self, last: &Self) {
        (self.context, self.details.checkpoint) =
            (last.context.clone(), last.details.checkpoint.clone());
        (self.details.pass, self.details.earlier) = (last.details.pass, last.totals());
        self.details.progress = last.details.progress;
        self.details.spring_names.clone_from(&last.details.spring_names);
    }

    pub(crate) fn end(&mut self, status: BatchStatus, exit: ExitStatus, now: Timestamp) {
        (self.status, self.exit) = (status, exit);
        self.times.end(now);
    }

    /// Completing or abandoning a step settles its branches.
    pub(crate) fn may_have_left_branches(&self) -> bool {
        self.details.has_branches && !self.status.is_final()
    }

    pub(crate) fn has_used_a_start(&self) -> bool {
        !(self.details.killed || self.details.suspended) || self.details.has_loose_work
    }

    /// The refusal to go on from a step whose status is UNKNOWN.
    pub(crate) fn unknown(&self) -> Error {
        let Self { name, job_execution, .. } = self;
        Error::config(format!(
            "step `{name}` of execution {job_execution} is UNKNOWN, so it cannot resume"
        ))
        .with_hint("find out what it did; `chunkwise abandon ID --step NAME` then passes over it")
    }

    /// The first failure is the cause, and stays the exit status's description.
    pub(crate) fn fail(&mut self, mut error: Error, now: Timestamp) {
        self.details.failed_record = self.details.failed_record.take().or(error.take_record());
        self.details.failures.push(error);
        self.end(BatchStatus::Failed, ExitStatus::failed(&self.details.failures[0]), now);
    }
}

/// The part of a [`StepExecution`] that is stored as JSON beside Spring Batch's columns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct StepDetails {
    /// How often the step had already completed in this instance.
    pub pass: u32,
    /// What the attempts that this one resumes committed.
    pub earlier: Counters,
    /// The last checkpoint that is known to be committed.
    pub checkpoint: Option<CheckpointMirror>,
    /// Why it failed.
    pub failures: Vec<Error>,
    /// The record that it failed on, if it was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_record: Option<FailedRecord>,
    /// How much of its input is committed, if its reader knows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<Progress>,
    /// Whether its process died before its end was recorded.
    pub killed: bool,
    /// Whether it has stopped since its process was told to end.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) suspended: bool,
    /// Whether it may have done work that is neither committed nor undone by a rollback.
    pub(crate) has_loose_work: bool,
    /// Whether it commits in two phases.
    pub(crate) has_branches: bool,
    pub(crate) place: Place,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) lane: Option<LaneRecord>,
    #[serde(skip_serializing_if = "ContextChanges::is_empty")]
    pub(crate) job_changes: ContextChanges,
    /// Whether it has committed a plan of partitions.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_managing: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) partition: Option<Membership>,
    /// Whether Spring Batch ran it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub by_spring: bool,
    /// The names under which Spring Batch would look for its readers' positions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub spring_names: Vec<String>,
}

/// The repository's copy of a checkpoint. It may lag behind the real one, and is never ahead of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CheckpointMirror {
    /// The database that holds the real one.
    pub decider: String,
    /// How many commits it had seen.
    pub sequence: u64,
    /// Where the reader stood.
    pub position: Option<SavedState>,
    /// Whether all of the step's work is committed.
    pub is_complete: bool,
}

/// The times of an execution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Times {
    /// When it was recorded.
    pub created: Timestamp,
    /// When it began.
    pub started: Option<Timestamp>,
    /// When it ended.
    pub ended: Option<Timestamp>,
    /// When it last changed.
    pub updated: Timestamp,
}

impl Times {
    fn started(now: Timestamp) -> Self {
        Self { created: now, started: Some(now), ended: None, updated: now }
    }

    fn end(&mut self, now: Timestamp) {
        (self.ended, self.updated) = (Some(now), now);
    }
}
