//! A link on which messages arrive.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use chunkwise_core::Result;
use fe2o3_amqp::Receiver;
use fe2o3_amqp::link::delivery::DeliveryInfo;
use fe2o3_amqp::link::{CreditMode, RecvError};
use fe2o3_amqp::types::messaging::{DistributionMode, Source, SourceBuilder};
use fe2o3_amqp::types::primitives::{Symbol, Value};
use serde_amqp::described::Described;
use serde_amqp::descriptor::Descriptor;

use super::connection::{Connection, Io, about, unique_name};
use super::errors::{Failure, lost};
use super::message::{self, Incoming};

const SELECTOR_FILTER: u64 = 0x0000_468C_0000_0004;
/// The header that tells a probe from the messages that are browsed.
const PROBE: &str = "chunkwise_probe";
/// For each try at browsing, how long the broker may be silent.
const BROWSING: [Duration; 3] =
    [Duration::from_secs(2), Duration::from_secs(10), Duration::from_secs(60)];

pub(super) struct Inlet {
    pub receiver: Receiver,
    /// What `catch_up` has found.
    early: VecDeque<Delivery>,
}

pub(super) struct Delivery {
    pub info: DeliveryInfo,
    /// Or why it cannot be decoded.
    pub message: Result<Incoming, String>,
}

impl Inlet {
    /// A consumer of `queue`, to which nothing comes until it [asks](Self::ask_for).
    pub fn consuming(on: &mut Connection, queue: &str, selector: Option<&str>) -> Result<Self> {
        Self::attach(on, source(queue, selector)).map_err(about(queue))
    }

    /// It gets copies, which counts as no delivery attempt.
    pub fn browsing(on: &mut Connection, queue: &str, selector: Option<&str>) -> Result<Self> {
        let source = source(queue, selector).distribution_mode(DistributionMode::Copy);
        Self::attach(on, source).map_err(about(queue))
    }

    /// A consumer of a new, temporary queue, and that queue's name.
    pub fn temporary(on: &mut Connection) -> Result<(Self, String)> {
        let inlet = Self::attach(on, Source::builder().dynamic(true))?;
        let queue = inlet.receiver.source().as_ref().and_then(|source| source.address.clone());
        Ok((inlet, queue.unwrap_or_default()))
    }

    fn attach(on: &mut Connection, source: SourceBuilder) -> Result<Self> {
        let link = Receiver::builder().name(unique_name()).source(source.build());
        let link = link.credit_mode(CreditMode::Manual).auto_accept(false);
        Ok(Self { receiver: on.io.wait(link.attach(&mut on.session))?, early: VecDeque::new() })
    }

    /// Lets `count` messages be on their way, once half of the last ones have been taken.
    pub fn ask_for(&mut self, io: &Io, count: u32) -> Result<()> {
        if !self.early.is_empty() || self.receiver.credit() > count / 2 {
            return Ok(());
        }
        io.wait(self.receiver.set_credit(count))
    }

    pub fn next(&mut self, io: &Io, patience: Duration) -> Result<Option<Delivery>> {
        self.early.pop_front().map_or_else(|| self.receive(io, patience), |early| Ok(Some(early)))
    }

    /// Fails if the broker has closed the link, which shows only behind what it has sent before.
    pub fn catch_up(&mut self, io: &Io) -> Result<()> {
        while let Some(delivery) = self.receive(io, Duration::ZERO)? {
            self.early.push_back(delivery);
        }
        Ok(())
    }

    pub fn has_early(&self) -> bool {
        !self.early.is_empty()
    }

    /// Gives back what it has not accepted.
    pub fn close(self, io: &Io) -> Result<()> {
        io.wait(self.receiver.close())
    }

    fn receive(&mut self, io: &Io, patience: Duration) -> Result<Option<Delivery>> {
        // Even a timeout of zero would wait for the timer's next tick.
        let received = match io.now(self.receiver.recv()) {
            None if !patience.is_zero() => io.within(patience, self.receiver.recv()),
            received => received,
        };
        match received {
            None => Ok(None),
            Some(Ok(delivery)) => {
                let (info, message) = delivery.into_parts();
                Ok(Some(Delivery { info, message: Ok(message) }))
            }
            Some(Err(RecvError::MessageDecode(error))) => {
                Ok(Some(Delivery { message: Err(error.source.to_string()), info: error.info }))
            }
            Some(Err(error)) => Err(error.classify()),
        }
    }
}

/// Consumes the first message of `queue` that `selector` chooses, if one comes in time.
pub(super) fn take(
    on: &mut Connection,
    queue: &str,
    selector: &str,
    patience: Duration,
) -> Result<Option<(Inlet, Delivery)>> {
    let mut inlet = Inlet::consuming(on, queue, Some(selector))?;
    inlet.ask_for(&on.io, 1)?;
    match inlet.next(&on.io, patience)? {
        Some(delivery) => Ok(Some((inlet, delivery))),
        None => inlet.close(&on.io).map(|()| None),
    }
}

/// Copies of all messages in `queue` that `selector` chooses and nobody holds, in their order.
///
/// Silence does not prove that there are no more. So a probe is sent first, which arrives last.
pub(super) fn browse(on: &mut Connection, queue: &str, selector: &str) -> Result<Vec<Incoming>> {
    let id = unique_name();
    on.send(queue, message::passing([(PROBE, id.as_str())], None, String::new()))?;
    let is_probe = format!("{PROBE} = '{id}'");
    for patience in BROWSING {
        let began = Instant::now();
        let mut inlet = Inlet::browsing(on, queue, Some(&format!("({selector}) OR {is_probe}")))?;
        let found = up_to_probe(&mut inlet, &on.io, patience)?;
        inlet.close(&on.io)?;
        let Some(found) = found else { continue };
        // One that is out of reach, behind much that is paged out, expires by itself.
        if let Some((inlet, probe)) = take(on, queue, &is_probe, began.elapsed() + BROWSING[0])? {
            on.io.wait(inlet.receiver.accept(probe.info))?;
            inlet.close(&on.io)?;
        }
        return Ok(found);
    }
    Err(about(queue)(lost("a message that it has confirmed is not in the queue")))
}

fn up_to_probe(inlet: &mut Inlet, io: &Io, patience: Duration) -> Result<Option<Vec<Incoming>>> {
    let mut found = Vec::new();
    loop {
        inlet.ask_for(io, 100)?;
        let Some(delivery) = inlet.next(io, patience)? else { return Ok(None) };
        let message = delivery.message.map_err(message::damaged)?;
        if message::has_header(&message, PROBE) {
            return Ok(Some(found));
        }
        found.push(message);
    }
}

fn source(queue: &str, selector: Option<&str>) -> SourceBuilder {
    let source = Source::builder().address(queue).capabilities(vec![Symbol::from("queue")]);
    let Some(selector) = selector else { return source };
    let value = Value::String(selector.to_owned());
    let filter = Described { descriptor: Descriptor::Code(SELECTOR_FILTER), value };
    source.add_to_filter("jms-selector", filter)
}
