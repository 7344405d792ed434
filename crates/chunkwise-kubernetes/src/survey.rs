//! What the cluster has of a step at one moment.

use std::collections::HashSet;

use chunkwise_core::Result;
use kube::api::ListParams;
use serde_json::Value;

use crate::api::{Api, Kind};
use crate::fleet::{ATTEMPT_LABEL, Fleet, MAX_PARTITIONS_PER_JOB, PARTITIONS_NOTE, SETTINGS_NOTE};
use crate::ranges;

/// A pod's label and its annotation.
pub(crate) const INDEX: &str = "batch.kubernetes.io/job-completion-index";
const ENDS: [&str; 3] = ["Complete", "Failed", "FailureTarget"];

pub(crate) struct Survey {
    pub jobs: Vec<Job>,
    /// Those that run, and are not being deleted.
    pub pods: Vec<Pod>,
}

pub(crate) struct Job {
    pub name: String,
    pub uid: String,
    pub attempt: u32,
    /// The fingerprint of what it was made from.
    pub settings: String,
    pub parallelism: usize,
    pub is_suspended: bool,
    /// The partition of each index.
    pub partitions: Vec<usize>,
    /// The partitions for which it has a pod, or will start one.
    pub open: Vec<usize>,
}

pub(crate) struct Pod {
    pub name: String,
    pub partition: usize,
}

impl Survey {
    pub fn take(api: &Api, fleet: &Fleet) -> Result<Self> {
        let jobs = Job::all(api, fleet)?;
        let running =
            ListParams::default().labels(&fleet.selector()).fields("status.phase=Running");
        let pods = api.list_metadata(Kind::Pods, &running)?;
        let pods = pods.iter().filter_map(|pod| Pod::read(&pod["metadata"], &jobs)).collect();
        Ok(Self { jobs, pods })
    }
}

impl Job {
    pub fn all(api: &Api, fleet: &Fleet) -> Result<Vec<Self>> {
        let jobs = api.list(Kind::Jobs, &ListParams::default().labels(&fleet.selector()))?;
        Ok(jobs.iter().map(Self::read).collect())
    }

    fn read(job: &Value) -> Self {
        let (metadata, spec, status) = (&job["metadata"], &job["spec"], &job["status"]);
        let numbers = |list| ranges::parse(text(list)).take(MAX_PARTITIONS_PER_JOB);
        let partitions: Vec<_> = numbers(&metadata["annotations"][PARTITIONS_NOTE]).collect();
        let ended: HashSet<_> =
            numbers(&status["completedIndexes"]).chain(numbers(&status["failedIndexes"])).collect();
        let is_end = |one: &Value| one["status"] == "True" && ENDS.contains(&text(&one["type"]));
        let is_over =
            !metadata["deletionTimestamp"].is_null() || items(&status["conditions"]).any(is_end);
        let open =
            partitions.iter().enumerate().filter(|(index, _)| !is_over && !ended.contains(index));
        Self {
            name: text(&metadata["name"]).to_owned(),
            uid: text(&metadata["uid"]).to_owned(),
            attempt: text(&metadata["labels"][ATTEMPT_LABEL]).parse().unwrap_or(0),
            settings: text(&metadata["annotations"][SETTINGS_NOTE]).to_owned(),
            parallelism: spec["parallelism"].as_u64().unwrap_or(1) as usize,
            is_suspended: spec["suspend"] == true,
            open: open.map(|(_, partition)| *partition).collect(),
            partitions,
        }
    }
}

impl Pod {
    fn read(metadata: &Value, jobs: &[Job]) -> Option<Self> {
        let owns =
            |job: &&Job| items(&metadata["ownerReferences"]).any(|owner| owner["uid"] == job.uid);
        let job = jobs.iter().find(owns).filter(|_| metadata["deletionTimestamp"].is_null())?;
        let index: usize = text(&metadata["annotations"][INDEX]).parse().ok()?;
        Some(Self {
            name: text(&metadata["name"]).to_owned(),
            partition: *job.partitions.get(index)?,
        })
    }
}

/// The API leaves out a text that is empty.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The API leaves out a list that is empty.
pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
