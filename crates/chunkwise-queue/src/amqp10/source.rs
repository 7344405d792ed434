//! Reads a queue. Its messages are taken in a local transaction: the step's own if the broker
//! decides, or else one that follows the step's commit.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use chunkwise_core::protocol::DedupKey;
use chunkwise_core::{ChunkContext, Error, Result, Scope, class};
use fe2o3_amqp::link::delivery::DeliveryInfo;

use super::connection::{Connection, EVICTION, Taken, about};
use super::errors::lost;
use super::inlet::Inlet;
use super::session::BrokerSession;
use super::{Amqp10, message, settings};
use crate::seam::{Arrival, Source, Subscription};

/// The most that is fetched ahead of the chunk.
const AHEAD_MESSAGES: usize = 2000;
const AHEAD_BYTES: usize = 16 << 20;

pub(super) struct QueueSource {
    broker: Amqp10,
    subscription: Subscription,
    /// The same in each run of a step, and the broker allows one connection of a name. So nothing is
    /// read, and the step cannot end, while a paused or dying run still holds messages.
    name: String,
    opened: Instant,
    /// None while it waits for that run to go.
    consumer: Option<SharedConsumer>,
    /// Whether it has had to wait since the step last wanted to end.
    is_late: bool,
    is_joined: bool,
}

#[derive(Clone)]
pub(super) struct SharedConsumer(Arc<Mutex<Option<Consumer>>>);

struct Consumer {
    inlet: Inlet,
    connection: Connection,
    /// The open chunk's messages.
    received: Vec<DeliveryInfo>,
    /// Why the message behind them cannot be decoded.
    undecodable: Option<String>,
    longest_chunk: usize,
    largest_body: usize,
}

impl QueueSource {
    pub fn open(
        broker: &Amqp10,
        subscription: &Subscription,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Self> {
        let mut source = Self {
            broker: broker.clone(),
            subscription: subscription.clone(),
            name: connection_name(subscription, cx),
            opened: Instant::now(),
            consumer: None,
            is_late: false,
            is_joined: BrokerSession::decides(broker, cx)?,
        };
        source.connect()?;
        Ok(source)
    }

    fn connect(&mut self) -> Result<()> {
        let queue = &self.subscription.queue;
        let Some(mut connection) = Connection::open_alone(&self.broker.address, &self.name)? else {
            let message = format!("an earlier run of this step is connected after {EVICTION:?}");
            let error = Error::new(class::TIMEOUT, message)
                .with_hint(format!("end it, or close the connection of client `{}`", self.name));
            return if self.opened.elapsed() < EVICTION {
                Ok(())
            } else {
                Err(about(queue)(error))
            };
        };
        settings::of_source(&self.broker, &mut connection, queue)?.refuse_problems()?;
        let inlet = Inlet::consuming(&mut connection, queue, None)?;
        let consumer = Consumer {
            inlet,
            connection,
            received: Vec::new(),
            undecodable: None,
            longest_chunk: 1,
            largest_body: 1,
        };
        self.consumer = Some(SharedConsumer(Arc::new(Mutex::new(Some(consumer)))));
        Ok(())
    }
}

impl Source for QueueSource {
    fn receive(&mut self, patience: Duration, cx: &mut ChunkContext<'_>) -> Result<Arrival> {
        let Some(consumer) = &self.consumer else {
            std::thread::sleep(patience);
            self.is_late = true;
            return self.connect().map(|()| Arrival::Nothing);
        };
        let wants_headers = self.subscription.wants_headers;
        let arrival = consumer.with(|consumer| consumer.receive(patience, wants_headers));
        let arrival = arrival.map_err(about(&self.subscription.queue))?;
        if self.is_joined && matches!(arrival, Arrival::Message(_)) {
            BrokerSession::of(cx)?.enlist(consumer)?;
        }
        Ok(arrival)
    }

    fn acknowledge(&mut self) -> Result<()> {
        let consumer = self.consumer.as_ref().filter(|_| !self.is_joined);
        consumer.map_or(Ok(()), |consumer| {
            consumer.settle(|on, taken| match taken.1.is_empty() {
                true => Ok(()),
                false => on.transact(vec![taken], Vec::new()),
            })
        })
    }

    fn still_holds(&mut self) -> bool {
        let is_sound = |consumer: &SharedConsumer| {
            consumer.with(|consumer| consumer.inlet.catch_up(&consumer.connection.io)).is_ok()
        };
        !self.is_joined && self.consumer.as_ref().is_some_and(is_sound)
    }

    fn may_end(&mut self, _: &mut ChunkContext<'_>) -> Result<bool> {
        // The time before it was connected says nothing of the queue.
        let has_waited = !std::mem::take(&mut self.is_late);
        let Some(consumer) = self.consumer.as_ref().filter(|_| has_waited) else {
            return Ok(false);
        };
        consumer.with(Consumer::is_idle)
    }
}

impl SharedConsumer {
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Hands the chunk's messages to a transaction on the connection that holds them.
    pub fn settle(
        &self,
        take: impl FnOnce(&mut Connection, Taken<'_>) -> Result<()>,
    ) -> Result<()> {
        self.with(|Consumer { inlet, connection, received, .. }| {
            take(connection, (inlet, std::mem::take(received)))
        })
    }

    /// A failure hangs up, so that the messages go back and no later commit can take them.
    fn with<T>(&self, work: impl FnOnce(&mut Consumer) -> Result<T>) -> Result<T> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = work(slot.as_mut().ok_or_else(|| lost("its connection has failed"))?);
        outcome.inspect_err(|_| *slot = None)
    }
}

impl Consumer {
    fn receive(&mut self, patience: Duration, wants_headers: bool) -> Result<Arrival> {
        if let Some(why) = &self.undecodable {
            // Those before it commit, so that it is the first in the queue.
            return if self.received.is_empty() {
                Err(undecodable(why))
            } else {
                Ok(Arrival::Pause)
            };
        }
        // A kill costs a delivery attempt of all that is fetched, so that is never more than a chunk.
        let ahead = self.longest_chunk.min(AHEAD_MESSAGES).min(AHEAD_BYTES / self.largest_body);
        self.inlet.ask_for(&self.connection.io, ahead.max(1) as u32)?;
        let Some(delivery) = self.inlet.next(&self.connection.io, patience)? else {
            return Ok(Arrival::Nothing);
        };
        let message = match delivery.message {
            Ok(message) => message::incoming(message, wants_headers),
            Err(why) => {
                self.undecodable = Some(why);
                return self.receive(patience, wants_headers);
            }
        };
        self.received.push(delivery.info);
        self.longest_chunk = self.longest_chunk.max(self.received.len());
        self.largest_body = self.largest_body.max(message.body.len());
        Ok(Arrival::Message(message))
    }

    /// Silence may also come from a broker that hangs.
    fn is_idle(&mut self) -> Result<bool> {
        self.connection.ping()?;
        self.inlet.catch_up(&self.connection.io)?;
        Ok(!self.inlet.has_early())
    }
}

/// The library hands over none of its bytes, so a reject could not keep it and it must not be taken.
fn undecodable(why: &str) -> Error {
    Error::config(format!("its first message is not valid AMQP 1.0, and cannot be skipped: {why}"))
        .with_hint("move it out of the queue; a list or a map as a property's value is one cause")
}

fn connection_name(subscription: &Subscription, scope: &Scope) -> String {
    let identifying = scope.parameters().iter().filter(|(_, parameter)| parameter.identifying);
    let identifying = identifying.map(|(name, parameter)| format!("{name}={}", parameter.value));
    let names = [scope.job_name(), scope.step_name(), &subscription.consumer, &subscription.queue];
    format!("chunkwise-{}", DedupKey::of(names.map(str::to_owned).into_iter().chain(identifying)))
}
