//! The broker as a step's decider: one local transaction takes the chunk's messages, sends its
//! output and its rejects, and replaces the checkpoint.
//!
//! That transaction is open only during the commit. Until then output is held, so a savepoint is a count.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use chunkwise_core::protocol::{
    Claim, Decider, Decision, Rejects, Session, StepKey, StoredCheckpoint, Transaction,
};
use chunkwise_core::repository::taken_over;
use chunkwise_core::{ChunkContext, Error, Reject, Result, TransactionSettings, Value};

use super::checkpoints::{Checkpoints, Version};
use super::connection::{Connection, Taken};
use super::message::Outgoing;
use super::source::SharedConsumer;
use super::{Amqp10, rejects, settings};

pub(super) struct BrokerSession {
    broker: Amqp10,
    /// None after a failure.
    connection: Option<Connection>,
    is_begun: bool,
    /// Each with its queue.
    pub output: Vec<(Arc<str>, Outgoing)>,
    /// How much output there was at each level.
    savepoints: BTreeMap<u8, usize>,
    /// Whose messages the transaction takes. It then runs on that one's connection.
    consumer: Option<SharedConsumer>,
}

impl Decider for Amqp10 {
    fn name(&self) -> String {
        self.to_string()
    }

    fn connect(&self) -> Result<Box<dyn Session>> {
        Ok(Box::new(BrokerSession {
            broker: self.clone(),
            connection: Some(Connection::open(&self.address)?),
            is_begun: false,
            output: Vec::new(),
            savepoints: BTreeMap::new(),
            consumer: None,
        }))
    }
}

impl BrokerSession {
    /// Whether the step's decider is `broker`. A component that is opened by hand has none.
    pub fn decides(broker: &Amqp10, cx: &mut ChunkContext<'_>) -> Result<bool> {
        let transaction = match cx.transaction_to_read() {
            Ok(transaction) => transaction as &mut dyn Any,
            Err(error) if error.is("transient") => return Err(error),
            Err(_) => return Ok(false),
        };
        let session = transaction.downcast_ref::<Self>();
        Ok(session.is_some_and(|session| session.broker.to_string() == broker.to_string()))
    }

    pub fn of<'a>(cx: &'a mut ChunkContext<'_>) -> Result<&'a mut Self> {
        let session = (cx.transaction()? as &mut dyn Any).downcast_mut::<Self>();
        let session = session.ok_or_else(|| Error::internal("the step's decider has changed"))?;
        if !session.is_begun {
            return Err(Error::config("a broker that decides a step needs the step's transaction")
                .with_hint("leave `propagation` at `required`"));
        }
        Ok(session)
    }

    /// Makes the next commit take what `consumer` has received.
    pub fn enlist(&mut self, consumer: &SharedConsumer) -> Result<()> {
        match self.consumer.replace(consumer.clone()) {
            Some(other) if !other.is(consumer) => {
                Err(Error::config("a broker that decides a step can have one reader in it"))
            }
            _ => Ok(()),
        }
    }

    /// A failure hangs up, which gives a held checkpoint back and ends an open transaction.
    fn connected<T>(
        &mut self,
        work: impl FnOnce(&mut Connection, &Amqp10) -> Result<T>,
    ) -> Result<T> {
        let sound = self.connection.take().filter(|connection| !connection.is_closed());
        let mut connection = sound.map_or_else(|| Connection::open(&self.broker.address), Ok)?;
        let outcome = work(&mut connection, &self.broker)?;
        self.connection = Some(connection);
        Ok(outcome)
    }
}

fn decide(
    on: &mut Connection,
    broker: &Amqp10,
    decision: &Decision<'_>,
    input: Option<Taken<'_>>,
    output: Vec<(Arc<str>, Outgoing)>,
) -> Result<()> {
    let (key, control, rejected) = (decision.key, &*broker.checkpoints, &*broker.rejects());
    let mut checkpoints = Checkpoints { on, queue: control };
    let own = checkpoints.hold(key, Version::of(decision.epoch, decision.sequence))?;
    let own = own.ok_or_else(taken_over)?;
    let next = own.entry.after(decision);
    let (mut held, mut sent) = (vec![own], vec![(control, next.message(key)?)]);
    let rejects = match decision.rejects {
        Rejects::Add(new) => rejects::added(key, new)?,
        Rejects::Forget => vec![rejects::forgotten(key)],
        Rejects::Update(_, []) => Vec::new(),
        Rejects::Update(of, replayed) => {
            if of != key {
                let last = checkpoints.all(of)?.pop().ok_or_else(taken_over)?;
                let lock = checkpoints.hold(of, last.version())?.ok_or_else(taken_over)?;
                sent.push((control, lock.entry.message(of)?));
                held.push(lock);
            }
            rejects::updated(checkpoints.on, rejected, of, replayed)?
        }
    };
    sent.extend(rejects.into_iter().map(|reject| (rejected, reject)));
    let (queues, messages): (Vec<_>, Vec<_>) = output.into_iter().unzip();
    sent.extend(queues.iter().map(|queue| &**queue).zip(messages));
    let taken = held.iter_mut().map(|held| held.taken());
    let taken = taken.chain(input.map(|(inlet, deliveries)| (&mut *inlet, deliveries)));
    checkpoints.on.transact(taken.collect(), sent)?;
    checkpoints.close(held)
}

impl Transaction for BrokerSession {
    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64> {
        self.query(sql, values).map(|_| 0)
    }

    fn query(&mut self, _: &str, _: &[Value]) -> Result<Vec<Vec<Value>>> {
        let message = format!("the step's transaction is in {}, which runs no SQL", self.broker);
        Err(Error::config(message).with_hint("make the database a branch of the step"))
    }
}

impl Session for BrokerSession {
    fn peek(&mut self, key: &StepKey) -> Result<Option<StoredCheckpoint>> {
        self.connected(|on, broker| Checkpoints { on, queue: &broker.checkpoints }.peek(key))
    }

    fn claim(&mut self, claim: &Claim<'_>) -> Result<Option<StoredCheckpoint>> {
        self.connected(|on, broker| {
            settings::of_control_queues(broker, on)?.refuse_problems()?;
            Checkpoints { on, queue: &broker.checkpoints }.claim(claim)
        })
    }

    fn begin(&mut self, _: &TransactionSettings) -> Result<()> {
        self.is_begun = true;
        Ok(())
    }

    fn savepoint(&mut self, level: u8) -> Result<()> {
        self.savepoints.split_off(&level);
        self.savepoints.insert(level, self.output.len());
        Ok(())
    }

    fn rollback_to(&mut self, level: u8) -> Result<bool> {
        self.savepoints.retain(|kept, _| *kept <= level);
        Ok(self.savepoints.get(&level).map(|count| self.output.truncate(*count)).is_some())
    }

    fn commit(&mut self, decision: &Decision<'_>) -> Result<()> {
        let (output, consumer) = (std::mem::take(&mut self.output), self.consumer.take());
        self.rollback()?;
        match consumer {
            Some(consumer) => {
                consumer.settle(|on, input| decide(on, &self.broker, decision, Some(input), output))
            }
            None => self.connected(|on, broker| decide(on, broker, decision, None, output)),
        }
    }

    fn rollback(&mut self) -> Result<()> {
        (self.is_begun, self.consumer) = (false, None);
        self.output.clear();
        self.savepoints.clear();
        Ok(())
    }

    /// Their numbers have no gaps.
    fn rejects(&mut self, key: &StepKey, after: u64, limit: usize) -> Result<Vec<Reject>> {
        let numbers = after.saturating_add(1)..=after.saturating_add(limit as u64);
        let page =
            self.connected(|on, broker| rejects::between(on, &broker.rejects(), key, numbers));
        Ok(page?.into_values().collect())
    }
}
