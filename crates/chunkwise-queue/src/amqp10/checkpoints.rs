//! The control queue, in which each step has a checkpoint message and a marker.
//!
//! A checkpoint is replaced by consuming it and sending the next in one transaction. The broker gives
//! it to one consumer at a time, so that is a compare-and-swap. It is held only for that moment, and
//! each claim replaces it, so kills do not add up to the broker's limit of delivery attempts.
//! It is dead-lettered only if `max-delivery-attempts` runs in a row are killed while they hold it.
//! Each run then fails, and changes nothing, until it is moved back. A limit of -1 rules that out.
//!
//! Nobody sees a message that is held. The marker is never consumed, and tells a held checkpoint from
//! one that never was. Both come from a *seed*, which has epoch 0. Rivals may each plant a seed, so
//! a claim replaces all of a step's checkpoints by one, which counts the seeds that it stands for.

use std::fmt;
use std::time::{Duration, Instant};

use chunkwise_core::protocol::{Claim, Decision, StepKey, StoredCheckpoint};
use chunkwise_core::{Error, Result, Value, class};
use fe2o3_amqp::link::delivery::DeliveryInfo;
use serde::{Deserialize, Serialize};

use super::connection::{Connection, EVICTION, Taken, about, unique_name};
use super::inlet::{self, Inlet};
use super::message::{self, Incoming, Outgoing, damaged};

/// The header that tells a step's checkpoints apart. A marker lacks it.
const VERSION: &str = "chunkwise_version";
/// How long a checkpoint is waited for before a look at what has become of it.
const GLANCE: Duration = Duration::from_millis(250);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    repository: String,
    epoch: u64,
    sequence: u64,
    /// Its name, while it is a seed.
    seed: Option<String>,
    seeds: usize,
    state: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version<'a> {
    sequence: u64,
    epoch: u64,
    seed: &'a str,
}

/// A checkpoint that no other connection can get.
pub(super) struct Held {
    pub entry: Entry,
    inlet: Inlet,
    delivery: DeliveryInfo,
}

pub(super) struct Checkpoints<'a> {
    pub on: &'a mut Connection,
    pub queue: &'a str,
}

impl Checkpoints<'_> {
    pub fn peek(&mut self, key: &StepKey) -> Result<Option<StoredCheckpoint>> {
        let latest = self.all(key)?.pop();
        Ok(latest.filter(|entry| entry.epoch > 0).map(Entry::stored))
    }

    pub fn claim(&mut self, claim: &Claim<'_>) -> Result<Option<StoredCheckpoint>> {
        let &Claim { key, epoch, repository, .. } = claim;
        let mut entries = self.all(key)?;
        if entries.is_empty() && epoch == 0 {
            let (repository, seed) = (repository.to_owned(), Some(unique_name()));
            let seed = Entry { repository, epoch, sequence: 0, seed, seeds: 1, state: None };
            let marker = message::lasting(headers(key), Vec::new());
            self.on
                .transact(vec![], vec![(self.queue, marker), (self.queue, seed.message(key)?)])?;
            entries = self.all(key)?;
        }
        let Some(latest) = entries.last().filter(|latest| latest.epoch == epoch) else {
            return Ok(None);
        };
        let mut held = Vec::new();
        for entry in &entries {
            match self.hold(key, entry.version())? {
                Some(one) => held.push(one),
                // An owner's commit came between, or a rival's claim.
                None => return self.close(held).map(|()| None),
            }
        }
        let seeds = entries.iter().map(|entry| entry.seeds).sum();
        let mut next = Entry { epoch: epoch + 1, seed: None, seeds, ..latest.clone() };
        if epoch == 0 {
            repository.clone_into(&mut next.repository);
        }
        let taken = held.iter_mut().map(Held::taken).collect();
        self.on.transact(taken, vec![(self.queue, next.message(key)?)])?;
        self.close(held)?;
        Ok(Some(next.stored()))
    }

    /// That checkpoint, unless it has been replaced.
    pub fn hold(&mut self, key: &StepKey, version: Version<'_>) -> Result<Option<Held>> {
        let selector = format!("{} AND {VERSION} = {}", of(key), quoted(&version.to_string()));
        let (began, mut patience) = (Instant::now(), GLANCE);
        while began.elapsed() < EVICTION {
            if let Some((inlet, found)) = inlet::take(self.on, self.queue, &selector, patience)? {
                let entry = Entry::of(&found.message.map_err(damaged)?)?;
                return Ok(Some(Held { entry, inlet, delivery: found.info }));
            }
            let (entries, is_whole) = self.look(key)?;
            let is_replaced =
                |entry: &Entry| entry.epoch > version.epoch || entry.sequence > version.sequence;
            let is_there = |entry: &Entry| entry.version() == version;
            if !entries.iter().any(is_there) && (is_whole || entries.iter().any(is_replaced)) {
                return Ok(None);
            }
            patience = (patience * 2).min(8 * GLANCE);
        }
        Err(self.out_of_reach(key))
    }

    /// Whatever of them no transaction has taken goes back.
    pub fn close(&mut self, held: Vec<Held>) -> Result<()> {
        held.into_iter().try_for_each(|held| held.inlet.close(&self.on.io))
    }

    /// A step's checkpoints, the latest last. It waits for those that are held.
    pub fn all(&mut self, key: &StepKey) -> Result<Vec<Entry>> {
        let (began, mut pause) = (Instant::now(), Duration::from_millis(5));
        while began.elapsed() < EVICTION {
            if let (entries, true) = self.look(key)? {
                return Ok(entries);
            }
            std::thread::sleep(pause);
            pause = (pause * 2).min(GLANCE);
        }
        Err(self.out_of_reach(key))
    }

    /// Those that nobody holds, and whether that is all of them.
    fn look(&mut self, key: &StepKey) -> Result<(Vec<Entry>, bool)> {
        let found = inlet::browse(self.on, self.queue, &of(key))?;
        if found.iter().any(message::expires) {
            let error = Error::config("the broker would let the step's checkpoint expire")
                .with_hint(
                    "set `max-expiry-delay` to -1 for this queue, and empty it of this step",
                );
            return Err(about(self.queue)(error));
        }
        let checkpoints = found.iter().filter(|message| message::has_header(message, VERSION));
        let mut entries: Vec<_> = checkpoints.map(Entry::of).collect::<Result<_>>()?;
        let markers = found.len() - entries.len();
        // Also so that rivals take seeds in one order, and do not wait for each other.
        entries.sort_by(|one, other| one.version().cmp(&other.version()));
        let is_whole = entries.iter().map(|entry| entry.seeds).sum::<usize>() >= markers;
        Ok((entries, is_whole))
    }

    fn out_of_reach(&self, key: &StepKey) -> Error {
        let message = format!(
            "the checkpoint of step `{}` has been out of reach for {EVICTION:?}: another client \
             holds it, or the broker has dead-lettered it",
            key.step
        );
        about(self.queue)(Error::new(class::IO, message).with_hint(format!(
            "close that client's connection, or move the message with {} back to this queue",
            of(key)
        )))
    }
}

impl Held {
    pub fn taken(&mut self) -> Taken<'_> {
        (&mut self.inlet, vec![self.delivery.clone()])
    }
}

impl Version<'_> {
    pub fn of(epoch: u64, sequence: u64) -> Self {
        Self { sequence, epoch, seed: "" }
    }
}

impl fmt::Display for Version<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}{}", self.epoch, self.sequence, self.seed)
    }
}

impl Entry {
    pub fn version(&self) -> Version<'_> {
        let seed = self.seed.as_deref().unwrap_or_default();
        Version { seed, ..Version::of(self.epoch, self.sequence) }
    }

    pub fn after(&self, decision: &Decision<'_>) -> Self {
        Self {
            repository: decision.repository.to_owned(),
            sequence: self.sequence + 1,
            state: Some(decision.state.to_owned()),
            ..self.clone()
        }
    }

    pub fn message(&self, key: &StepKey) -> Result<Outgoing> {
        let version = (VERSION, self.version().to_string().as_str().into());
        let body = serde_json::to_vec(self).map_err(|error| Error::internal(error.to_string()))?;
        Ok(message::lasting(headers(key).into_iter().chain([version]), body))
    }

    fn of(message: &Incoming) -> Result<Self> {
        serde_json::from_slice(&message::body(message).unwrap_or_default()).map_err(damaged)
    }

    fn stored(self) -> StoredCheckpoint {
        let Self { repository, epoch, sequence, state, .. } = self;
        StoredCheckpoint::new(repository, epoch, sequence, state)
    }
}

/// What each message of a step says of it. The names are for operators.
pub(super) fn headers(key: &StepKey) -> [(&'static str, Value); 3] {
    [("chunkwise_key", &key.hash), ("chunkwise_job", &key.job), ("chunkwise_step", &key.step)]
        .map(|(name, text)| (name, text.as_str().into()))
}

/// The selector of a step's messages.
pub(super) fn of(key: &StepKey) -> String {
    format!("chunkwise_key = {}", quoted(&key.hash))
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

#[test]
fn the_stored_form_stays() {
    let stored = r#"{"repository":"r","epoch":2,"sequence":5,"seed":null,"seeds":1,"state":"{}"}"#;
    let entry: Entry = serde_json::from_str(stored).unwrap();
    assert_eq!(serde_json::to_string(&entry).unwrap(), stored);
}
