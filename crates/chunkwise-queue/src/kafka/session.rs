//! Kafka as a step's decider: its records, rejects, offsets and checkpoint in one transaction.
//!
//! Records are held until the commit. So a savepoint is a count, and a transaction is open on the
//! cluster only while it is being sent.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use chunkwise_core::protocol::{
    Claim, Decider, Decision, Rejects, Session, StepKey, StoredCheckpoint, Transaction,
};
use chunkwise_core::repository::taken_over;
use chunkwise_core::{Error, Reject, Result, TransactionSettings, Value, class};

use super::entries::{self, WRITER, checkpoint_key, offsets_key, reject_key, rejects_prefix};
use super::producer::{Producer, Record, Target};
use super::store::Store;
use super::topics::{create_checkpoint_topic, vet_checkpoint_topic};
use super::{Kafka, offsets};
use crate::stored_reject;

/// A rival gives way at its first try, so the second wins.
const COMMIT_ATTEMPTS: usize = 5;

impl Decider for Kafka {
    fn name(&self) -> String {
        self.to_string()
    }

    fn connect(&self) -> Result<Box<dyn Session>> {
        let target = Target { topic: self.checkpoint_topic.clone(), largest_batch: None };
        Ok(Box::new(KafkaSession {
            kafka: self.clone(),
            store: Store::connect(self)?,
            target: Arc::new(target),
            owner: None,
            held: Vec::new(),
            savepoints: BTreeMap::new(),
            moves: BTreeMap::new(),
        }))
    }
}

pub(super) struct KafkaSession {
    pub kafka: Kafka,
    store: Store,
    /// The checkpoint topic.
    target: Arc<Target>,
    owner: Option<Owner>,
    pub held: Vec<Record>,
    /// How many records were held at each level.
    savepoints: BTreeMap<u8, usize>,
    /// By name, the offsets that must still be stored at the commit, and those that replace them.
    moves: BTreeMap<String, (Option<String>, String)>,
}

struct Owner {
    producer: Producer,
    /// The step's hash, and the epoch and sequence number of its checkpoint.
    stands_at: (String, u64, u64),
}

/// Records that replace what another step's transaction may be replacing too. Kafka has no locks,
/// so of two rivals the one whose record comes later in the topic aborts.
struct Contested {
    name: String,
    records: Vec<Record>,
}

impl KafkaSession {
    pub fn within(transaction: &mut dyn Transaction) -> Option<&mut Self> {
        (transaction as &mut dyn Any).downcast_mut()
    }

    pub fn offsets(&mut self, name: &str) -> Result<Option<String>> {
        Ok(self.store.latest(&offsets_key(name), None)?.last.as_deref().map(text))
    }

    pub fn move_offsets(&mut self, name: &str, from: Option<String>, to: String) {
        self.moves.insert(name.to_owned(), (from, to));
    }

    fn checkpoint(
        &mut self,
        key: &StepKey,
        passing_over: Option<&str>,
    ) -> Result<Option<StoredCheckpoint>> {
        let view = self.store.latest(&checkpoint_key(key), passing_over)?;
        view.last.as_deref().map(entries::decode_checkpoint).transpose()
    }

    fn record(&self, writer: &StepKey, key: String, value: Option<Vec<u8>>) -> Record {
        let headers = vec![(WRITER.to_owned(), writer.hash.clone().into_bytes())];
        Record { target: Arc::clone(&self.target), key: Some(key.into_bytes()), value, headers }
    }

    fn checkpoint_record(&self, key: &StepKey, stored: &StoredCheckpoint) -> Result<Record> {
        Ok(self.record(key, checkpoint_key(key), Some(entries::encode_checkpoint(key, stored)?)))
    }

    fn reject_records(
        &self,
        writer: &StepKey,
        of: &StepKey,
        rejects: &[Reject],
    ) -> Result<Vec<Record>> {
        let record = |reject: &Reject| {
            let value = stored_reject::encode(reject)?;
            Ok(self.record(writer, reject_key(of, reject.number), Some(value)))
        };
        rejects.iter().map(record).collect()
    }

    /// The checkpoint, and the rejects that only this step writes.
    fn own_records(&mut self, decision: &Decision<'_>) -> Result<Vec<Record>> {
        let key = decision.key;
        let (repository, state) = (decision.repository.to_owned(), decision.state.to_owned());
        let stored =
            StoredCheckpoint::new(repository, decision.epoch, decision.sequence + 1, Some(state));
        let mut records = vec![self.checkpoint_record(key, &stored)?];
        match decision.rejects {
            Rejects::Add(new) => records.extend(self.reject_records(key, key, new)?),
            Rejects::Update(..) => {}
            Rejects::Forget => {
                let known = self.store.latest(&rejects_prefix(key), None)?.offsets.clone();
                records.extend(known.into_keys().map(|reject| self.record(key, reject, None)));
            }
        }
        Ok(records)
    }

    /// Fails if what they replace is no longer what this step has seen.
    fn contested(&mut self, decision: &Decision<'_>) -> Result<Vec<Contested>> {
        let mut contested = Vec::new();
        for (name, (from, to)) in &self.moves {
            let key = offsets_key(name);
            if self.store.known(&key)?.last.as_deref().map(text) != *from {
                return Err(offsets::moved(name));
            }
            let records = vec![self.record(decision.key, key.clone(), Some(to.clone().into()))];
            contested.push(Contested { name: key, records });
        }
        if let Rejects::Update(of, replayed @ [_, ..]) = decision.rejects {
            let name = rejects_prefix(of);
            let known = &self.store.latest(&name, None)?.offsets;
            let offsets =
                replayed.iter().map(|one| known.get(&reject_key(of, one.number)).copied());
            let offsets: Vec<_> = offsets.collect::<Option<_>>().ok_or_else(taken_over)?;
            let mut rejects = self.rejects_at(&offsets)?;
            for (stored, replayed) in rejects.iter_mut().zip(replayed) {
                if stored.resolved || stored.round >= replayed.round {
                    return Err(taken_over());
                }
                stored.update(replayed);
            }
            let records = self.reject_records(decision.key, of, &rejects)?;
            contested.push(Contested { name, records });
        }
        Ok(contested)
    }

    fn rejects_at(&self, offsets: &[i64]) -> Result<Vec<Reject>> {
        self.store.values_at(offsets)?.iter().map(|value| stored_reject::decode(value)).collect()
    }

    /// Commits one transaction. False if it has given way to a rival, whose end it has waited for.
    fn transact(
        &mut self,
        producer: &Producer,
        contested: &[Contested],
        own: &[Record],
    ) -> Result<bool> {
        let send = |records| {
            producer.send(records)?.filter(|offset| *offset >= 0).ok_or_else(|| {
                Error::new(class::CONNECTION, "a record was confirmed without its offset")
            })
        };
        producer.begin()?;
        let mut offsets = Vec::new();
        for Contested { name, records } in contested {
            let offset = send(records.as_slice())?;
            if self.store.has_rival(name, offset)? {
                producer.abort()?;
                // Each has a record of this attempt now, which the next must not take for a rival's.
                for Contested { name, .. } in contested {
                    self.store.latest(name, None)?;
                }
                return Ok(false);
            }
            offsets.push(offset);
        }
        offsets.push(send(own)?);
        producer.send(&self.held)?;
        producer.commit()?;
        // Or else a peek could miss a commit that the repository already knows of.
        self.store.await_markers(offsets[0])?;
        for ((name, (_, to)), offset) in std::mem::take(&mut self.moves).into_iter().zip(offsets) {
            self.store.note(&offsets_key(&name), to.into(), offset);
        }
        Ok(true)
    }

    /// An expired transaction fails as a fenced one does. The engine tells them apart by its lease.
    fn try_commit(&mut self, decision: &Decision<'_>) -> Result<bool> {
        let contested = self.contested(decision)?;
        let own = self.own_records(decision)?;
        // After a failure there is no owner. The next claim ends the transaction, and learns how.
        let mut owner = self.owner.take().ok_or_else(taken_over)?;
        let is_made = self.transact(&owner.producer, &contested, &own)?;
        owner.stands_at.2 += u64::from(is_made);
        self.owner = Some(owner);
        Ok(is_made)
    }
}

fn text(value: &[u8]) -> String {
    String::from_utf8_lossy(value).into_owned()
}

impl Transaction for KafkaSession {
    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64> {
        self.query(sql, values).map(|_| 0)
    }

    fn query(&mut self, _: &str, _: &[Value]) -> Result<Vec<Vec<Value>>> {
        Err(Error::config(format!(
            "the step's transaction is in {}, which runs no SQL",
            self.kafka
        ))
        .with_hint("name a database as the step's `connection`"))
    }
}

impl Session for KafkaSession {
    fn peek(&mut self, key: &StepKey) -> Result<Option<StoredCheckpoint>> {
        match self.store.committed.replicas(&self.target.topic)? {
            Some(_) => self.checkpoint(key, Some(&key.hash)),
            None => Ok(None),
        }
    }

    fn claim(&mut self, claim: &Claim<'_>) -> Result<Option<StoredCheckpoint>> {
        let epoch =
            |stored: &Option<StoredCheckpoint>| stored.as_ref().map_or(0, |stored| stored.epoch);
        if !vet_checkpoint_topic(&self.store.committed)? {
            create_checkpoint_topic(&self.store.committed)?;
        }
        // A claim that has already lost must not fence the winner.
        if epoch(&self.peek(claim.key)?) > claim.epoch {
            return Ok(None);
        }
        self.owner = None;
        self.rollback()?;
        let id = format!("{}.{}", self.target.topic, claim.key.hash);
        let producer = Producer::transactional(&self.kafka, id)?;
        let found = self.checkpoint(claim.key, None)?;
        if epoch(&found) != claim.epoch {
            return Ok(None);
        }
        let (repository, sequence, state) = found.map_or_else(
            || (claim.repository.to_owned(), 0, None),
            |found| (found.repository, found.sequence, found.state),
        );
        let stored = StoredCheckpoint::new(repository, claim.epoch + 1, sequence, state);
        self.transact(&producer, &[], &[self.checkpoint_record(claim.key, &stored)?])?;
        let stands_at = (claim.key.hash.clone(), stored.epoch, stored.sequence);
        self.owner = Some(Owner { producer, stands_at });
        Ok(Some(stored))
    }

    fn begin(&mut self, _: &TransactionSettings) -> Result<()> {
        Ok(())
    }

    fn savepoint(&mut self, level: u8) -> Result<()> {
        self.savepoints.split_off(&level);
        self.savepoints.insert(level, self.held.len());
        Ok(())
    }

    fn rollback_to(&mut self, level: u8) -> Result<bool> {
        self.savepoints.retain(|kept, _| *kept <= level);
        Ok(self.savepoints.get(&level).map(|count| self.held.truncate(*count)).is_some())
    }

    fn commit(&mut self, decision: &Decision<'_>) -> Result<()> {
        let due = (decision.key.hash.clone(), decision.epoch, decision.sequence);
        if self.owner.as_ref().is_none_or(|owner| owner.stands_at != due) {
            return Err(taken_over());
        }
        for _ in 0..COMMIT_ATTEMPTS {
            if self.try_commit(decision)? {
                return self.rollback();
            }
        }
        Err(Error::new(class::DEADLOCK, "another run keeps changing the same offsets or rejects"))
    }

    fn rollback(&mut self) -> Result<()> {
        self.held.clear();
        self.savepoints.clear();
        self.moves.clear();
        Ok(())
    }

    fn rejects(&mut self, key: &StepKey, after: u64, limit: usize) -> Result<Vec<Reject>> {
        let known = &self.store.latest(&rejects_prefix(key), None)?.offsets;
        let page = known.range((Bound::Excluded(reject_key(key, after)), Bound::Unbounded));
        let offsets: Vec<_> = page.take(limit).map(|(_, offset)| *offset).collect();
        self.rejects_at(&offsets)
    }
}
