//! The Jobs of one step: their names, their labels and their manifests.

use chunkwise_core::partition::Demand;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{Kubernetes, ranges};

const TICKET: &str = "CHUNKWISE_TICKET";
const PARTITIONS: &str = "CHUNKWISE_PARTITIONS";
pub(crate) const OWN_VARIABLES: [&str; 3] = [TICKET, PARTITIONS, "JOB_COMPLETION_INDEX"];

const STEP_LABEL: &str = "chunkwise/step";
pub(crate) const ATTEMPT_LABEL: &str = "chunkwise/attempt";
pub(crate) const PARTITIONS_NOTE: &str = "chunkwise/partitions";
pub(crate) const SETTINGS_NOTE: &str = "chunkwise/settings";

/// It keeps the list of them well within what one variable can hold.
pub(crate) const MAX_PARTITIONS_PER_JOB: usize = 10_000;
/// With the key, an attempt and an index, a pod's host name stays within 63 characters.
const MAX_TITLE: usize = 24;
/// How long a Job outlives its end if no manager deletes it.
const TTL_SECONDS: u32 = 60 * 60;
/// A Job whose pods never start would never end. A manager that is alive makes a new one.
const DEADLINE_SECONDS: u32 = 7 * 24 * 60 * 60;

pub(crate) struct Fleet {
    /// The job's and the step's names, as far as they fit into a host name.
    title: String,
    key: String,
}

impl Fleet {
    /// Two repositories may have the same job with the same parameters, and share a namespace.
    pub fn of(demand: &Demand) -> Self {
        let (step, ticket) = (&demand.step, demand.ticket(0));
        let names = format!("{} {}", step.job, step.step).to_ascii_lowercase();
        let words = names.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty());
        let mut title = words.collect::<Vec<_>>().join("-");
        title.truncate(MAX_TITLE);
        let title = Some(title.trim_end_matches('-')).filter(|title| !title.is_empty());
        Self {
            title: title.unwrap_or("chunkwise").to_owned(),
            key: digest(&format!("{} {} {}", step.hash, ticket.repository, ticket.instance)),
        }
    }

    pub fn sample() -> Self {
        Self { title: "chunkwise".to_owned(), key: digest("") }
    }

    /// Finds its Jobs and their pods.
    pub fn selector(&self) -> String {
        format!("{STEP_LABEL}={}", self.key)
    }

    pub fn name(&self, attempt: u32) -> String {
        format!("{}-{}-{attempt}", self.title, self.key)
    }

    /// A Job that starts one pod for each of `partitions`, and none a second time.
    pub fn job(
        &self,
        settings: &Kubernetes,
        attempt: u32,
        partitions: &[usize],
        ticket: &str,
    ) -> Value {
        let (mut pod, list) = (settings.template.value().clone(), ranges::format(partitions));
        let labels = &mut pod["metadata"]["labels"];
        labels[STEP_LABEL] = self.key.as_str().into();
        labels[ATTEMPT_LABEL] = attempt.to_string().into();
        let labels = labels.clone();
        pod["spec"]["restartPolicy"] = "Never".into();
        // Kubernetes would expand `$(NAME)` and `$$` in a job's name.
        let ticket = ticket.replace('$', r"\u0024");
        for container in pod["spec"]["containers"].as_array_mut().into_iter().flatten() {
            let mut env = vec![
                json!({ "name": TICKET, "value": ticket }),
                json!({ "name": PARTITIONS, "value": list }),
            ];
            env.extend(container["env"].as_array().into_iter().flatten().cloned());
            container["env"] = env.into();
            // A worker that is refused says why in its log, which this puts into the pod's status.
            let policy = &mut container["terminationMessagePolicy"];
            if policy.is_null() {
                *policy = "FallbackToLogsOnError".into();
            }
        }
        json!({
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {
                "name": self.name(attempt),
                "labels": labels,
                "annotations": { PARTITIONS_NOTE: list, SETTINGS_NOTE: fingerprint(settings) },
            },
            "spec": {
                "completionMode": "Indexed",
                "completions": partitions.len(),
                "parallelism": settings.parallelism.min(partitions.len()),
                // Only the repository knows whether a partition deserves another pod.
                "backoffLimitPerIndex": 0,
                "activeDeadlineSeconds": DEADLINE_SECONDS,
                "ttlSecondsAfterFinished": TTL_SECONDS,
                "template": pod,
            },
        })
    }
}

/// Tells whether a Job was made from these settings.
pub(crate) fn fingerprint(settings: &Kubernetes) -> String {
    digest(&format!("{} {}", settings.parallelism, settings.template.value()))
}

fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..8])
}
