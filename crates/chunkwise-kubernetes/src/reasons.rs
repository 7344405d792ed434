//! Why pods do not start or do not work, in the words of their status.

use chunkwise_core::Result;
use kube::api::ListParams;
use serde_json::Value;

use crate::api::{Api, Kind};
use crate::fleet::Fleet;
use crate::survey::{INDEX, Job, items, text};

/// So many pods are looked at, and so many different reasons are given.
const SAMPLE: u32 = 50;
const MAX_REASONS: usize = 3;
/// A container's last words are the end of its log.
const MAX_WORDS: usize = 600;

/// What stands in the way of the step's Jobs and pods now.
pub(crate) fn at_present(api: &Api, fleet: &Fleet) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for job in Job::all(api, fleet)?.iter().filter(|job| !job.open.is_empty()).take(MAX_REASONS) {
        let subject = format!("the Job `{}`", job.name);
        // A pod that a quota or a policy refuses does not exist, so only an event tells of it.
        let refusals = format!("involvedObject.uid={},reason=FailedCreate", job.uid);
        let events =
            api.list(Kind::Events, &ListParams::default().fields(&refusals).limit(SAMPLE))?;
        let refusal = events.last().map(|event| format!("cannot create a pod{}", words(event)));
        let reason = job.is_suspended.then(|| "is suspended".to_owned()).or(refusal);
        found.extend(reason.map(|reason| (subject, reason)));
    }
    let pods = ListParams::default().labels(&fleet.selector()).fields("status.phase!=Succeeded");
    found.extend(api.list(Kind::Pods, &pods.limit(SAMPLE))?.iter().map(of_pod));
    found.dedup_by(|one, other| one.1 == other.1);
    let found = found.into_iter().take(MAX_REASONS);
    Ok(found.map(|(subject, reason)| format!("{subject} {reason}")).collect())
}

/// How the pod of one index has ended, unless it is gone.
pub(crate) fn of_index(api: &Api, job: &Job, index: usize) -> Result<Option<String>> {
    let labels = format!("batch.kubernetes.io/controller-uid={},{INDEX}={index}", job.uid);
    let pods = api.list(Kind::Pods, &ListParams::default().labels(&labels))?;
    Ok(pods.first().map(of_pod).map(|(subject, reason)| format!("{subject} {reason}")))
}

fn of_pod(pod: &Value) -> (String, String) {
    let status = &pod["status"];
    let mut containers =
        items(&status["initContainerStatuses"]).chain(items(&status["containerStatuses"]));
    let is_unplaced = |one: &&Value| one["type"] == "PodScheduled" && one["status"] == "False";
    let unplaced = items(&status["conditions"]).find(is_unplaced);
    let reason = match (text(&status["phase"]), containers.find_map(of_container), unplaced) {
        ("Failed", ..) if status["reason"].is_string() => format!("has failed{}", words(status)),
        (_, Some(reason), _) => reason,
        (_, _, Some(condition)) => format!("has no node{}", words(condition)),
        ("Succeeded", ..) => {
            "has ended without its partition: it must run `chunkwise worker`".to_owned()
        }
        ("Running", ..) => "runs, but not its partition".to_owned(),
        (phase, ..) => format!("is {phase}"),
    };
    (format!("the pod `{}`", text(&pod["metadata"]["name"])), reason)
}

fn of_container(container: &Value) -> Option<String> {
    let (waiting, ended) = (&container["state"]["waiting"], &container["state"]["terminated"]);
    match ended["exitCode"].as_i64() {
        Some(0) => None,
        Some(code) => Some(format!("has exited with {code}{}", words(ended))),
        None => waiting.is_object().then(|| format!("cannot start{}", words(waiting))),
    }
}

/// The `reason` and the end of the `message` of a state, each behind a colon, on one line.
fn words(state: &Value) -> String {
    let message = text(&state["message"]).split_whitespace().collect::<Vec<_>>().join(" ");
    let end = &message[message.ceil_char_boundary(message.len().saturating_sub(MAX_WORDS))..];
    [text(&state["reason"]), end]
        .iter()
        .filter(|part| !part.is_empty())
        .flat_map(|part| [": ", part])
        .collect()
}
