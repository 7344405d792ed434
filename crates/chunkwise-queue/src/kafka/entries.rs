//! The records of the checkpoint topic: their keys and their values.

use chunkwise_core::protocol::{StepKey, StoredCheckpoint};
use chunkwise_core::{Error, Reject, Result};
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
    let StoredCheckpoint { repository, epoch, sequence, state } = stored.clone();
    let (job, step) = (key.job.clone(), key.step.clone());
    json(&CheckpointEntry { job, step, repository, epoch, sequence, state })
}

pub(super) fn decode_checkpoint(value: &[u8]) -> Result<StoredCheckpoint> {
    let CheckpointEntry { repository, epoch, sequence, state, .. } =
        serde_json::from_slice(value).map_err(damaged)?;
    Ok(StoredCheckpoint { repository, epoch, sequence, state })
}

/// A reject is this on one line, and then its texts as they are, since they may be any bytes.
#[derive(Serialize, Deserialize)]
struct RejectEntry {
    number: u64,
    phase: String,
    class: String,
    message: String,
    source: Option<String>,
    line: Option<u64>,
    encoding: Option<(String, Vec<u8>)>,
    masked: bool,
    round: u64,
    resolved: bool,
    keys: Vec<String>,
    /// Of its heading, its raw text and its mended text.
    lengths: [Option<usize>; 3],
}

pub(super) fn encode_reject(reject: &Reject) -> Result<Vec<u8>> {
    let texts = [Some(&reject.heading), reject.raw.as_ref(), reject.mended.as_ref()];
    let mut value = json(&RejectEntry {
        number: reject.number,
        phase: reject.phase.to_string(),
        class: reject.class.clone(),
        message: reject.message.clone(),
        source: reject.source.clone(),
        line: reject.line,
        encoding: reject.encoding.clone(),
        masked: reject.masked,
        round: reject.round,
        resolved: reject.resolved,
        keys: reject.keys.iter().map(ToString::to_string).collect(),
        lengths: texts.map(|text| text.map(Vec::len)),
    })?;
    value.push(b'\n');
    texts.into_iter().flatten().for_each(|text| value.extend_from_slice(text));
    Ok(value)
}

pub(super) fn decode_reject(value: &[u8]) -> Result<Reject> {
    let mut parts = value.splitn(2, |byte| *byte == b'\n');
    let (line, mut texts) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let entry: RejectEntry = serde_json::from_slice(line).map_err(damaged)?;
    let [heading, raw, mended] = entry.lengths.map(|length| {
        let text = length.map(|length| texts.split_off(..length).map(<[u8]>::to_vec));
        text.map(|text| text.ok_or_else(|| damaged("a text is cut short"))).transpose()
    });
    let error = Error::new(entry.class, entry.message);
    let mut reject = Reject::new(entry.number, entry.phase.parse()?, &error);
    (reject.source, reject.line, reject.encoding) = (entry.source, entry.line, entry.encoding);
    (reject.heading, reject.raw, reject.mended) = (heading?.unwrap_or_default(), raw?, mended?);
    (reject.masked, reject.round, reject.resolved) = (entry.masked, entry.round, entry.resolved);
    reject.keys = entry.keys.iter().map(|key| key.parse()).collect::<Result<_>>()?;
    Ok(reject)
}

fn json(entry: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(entry).map_err(|error| Error::internal(error.to_string()))
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::config(format!("a record of the checkpoint topic is damaged: {why}"))
}
