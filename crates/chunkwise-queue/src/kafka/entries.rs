//! The records of the checkpoint topic: their keys and their values.

use chunkwise_core::protocol::{StepKey, StoredCheckpoint};
use chunkwise_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// The header that names the step in whose transaction a record was written.
pub(super) const WRITER: &str = "step";

pub(super) fn checkpoint_key(step: &StepKey) -> String {
    format!("checkpoint/{}", step.hash)
}

pub(super) fn offsets_key(name: &str) -> String {
    format!("offsets/{name}")
}

/// What the keys of a step's rejects begin with.
pub(super) fn rejects_prefix(step: &StepKey) -> String {
    format!("reject/{}/", step.hash)
}

/// They sort as their numbers do.
pub(super) fn reject_key(step: &StepKey, number: u64) -> String {
    format!("{}{number:020}", rejects_prefix(step))
}

#[derive(Serialize, Deserialize)]
struct CheckpointEntry {
    job: String,
    step: String,
    repository: String,
    epoch: u64,
    sequence: u64,
    state: Option<String>,
}

pub(super) fn encode_checkpoint(key: &StepKey, stored: &StoredCheckpoint) -> Result<Vec<u8>> {
    let StoredCheckpoint { repository, epoch, sequence, state, .. } = stored.clone();
    let (job, step) = (key.job.clone(), key.step.clone());
    json(&CheckpointEntry { job, step, repository, epoch, sequence, state })
}

pub(super) fn decode_checkpoint(value: &[u8]) -> Result<StoredCheckpoint> {
    let CheckpointEntry { repository, epoch, sequence, state, .. } =
        serde_json::from_slice(value).map_err(damaged)?;
    Ok(StoredCheckpoint::new(repository, epoch, sequence, state))
}

fn json(entry: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(entry).map_err(|error| Error::internal(error.to_string()))
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::config(format!("a record of the checkpoint topic is damaged: {why}"))
}

#[test]
fn the_stored_form_stays() {
    let key = StepKey::new(&chunkwise_core::JobInstance::new("job", "key"), "step");
    assert_eq!(checkpoint_key(&key), "checkpoint/dc14ae930514a82dfb4b61d12d3327e8");
    assert_eq!(reject_key(&key, 7), "reject/dc14ae930514a82dfb4b61d12d3327e8/00000000000000000007");
    let stored =
        br#"{"job":"job","step":"step","repository":"r","epoch":2,"sequence":5,"state":"{}"}"#;
    assert_eq!(encode_checkpoint(&key, &decode_checkpoint(stored).unwrap()).unwrap(), stored);
}
