//! RabbitMQ, over AMQP 0-9-1.

mod consumer;
mod inspection;
mod link;
mod presence;
mod properties;
mod publisher;
mod tickets;

use std::num::NonZeroU16;
use std::path::Path;
use std::sync::Arc;

use chunkwise_core::protocol::Decider;
use chunkwise_core::{ChunkContext, Error, Result};

use self::consumer::Consumer;
use self::link::{Link, short};
use self::publisher::Confirming;
pub use self::tickets::TicketQueue;
use crate::address::{Address, malformed};
use crate::seam::{Destination, Driver, Sink, Source, Subscription};
use crate::{BrokerKind, Findings};

#[derive(Clone)]
pub(crate) struct RabbitMq {
    address: Address,
    /// In seconds. A silent consumer keeps its messages for up to three of them.
    heartbeat: u16,
    /// How many messages the broker sends ahead of their acknowledgement, if that is fixed.
    prefetch: Option<u16>,
}

impl RabbitMq {
    pub fn parse(scheme: &str, rest: &str) -> Result<Self> {
        let address = Address::parse(scheme, rest)?;
        let (mut heartbeat, mut prefetch) = (None, None);
        for (key, value) in &address.options {
            let setting = match key.as_str() {
                "heartbeat" => &mut heartbeat,
                "prefetch" => &mut prefetch,
                _ => {
                    return Err(malformed(
                        "its options are heartbeat, prefetch, sslrootcert, sslcert and sslkey",
                    ));
                }
            };
            let number =
                value.parse().map_err(|_| malformed(&format!("{key} is a number from 1 to 65535")));
            *setting = Some(NonZeroU16::get(number?));
        }
        Ok(Self { address, heartbeat: heartbeat.unwrap_or(10), prefetch })
    }
}

impl Driver for RabbitMq {
    fn kind(&self) -> BrokerKind {
        BrokerKind::RabbitMq
    }

    fn as_rabbitmq(&self) -> Option<&RabbitMq> {
        Some(self)
    }

    fn name(&self) -> String {
        self.address.to_string()
    }

    fn relative_to(&self, folder: &Path) -> Arc<dyn Driver> {
        Arc::new(Self { address: self.address.relative_to(folder), ..self.clone() })
    }

    fn decider(&self) -> Result<Arc<dyn Decider>> {
        Err(Error::config("RabbitMQ cannot decide a step, since its transactions are not atomic")
            .with_hint("let a database decide, and set `dedup` on the reader"))
    }

    fn source(
        &self,
        subscription: &Subscription,
        _: Option<serde_json::Value>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Box<dyn Source>> {
        Ok(Box::new(Consumer::start(self, subscription, cx)?))
    }

    fn sink(&self, destination: &Destination, _: &mut ChunkContext<'_>) -> Result<Sink> {
        Ok(Sink::Apart(Box::new(Confirming::start(self, destination)?)))
    }

    fn check_source(&self, subscription: &Subscription) -> Result<Findings> {
        let queue = short("the queue's name", &subscription.queue)?;
        inspection::of_source(&Link::open(self)?, &queue)
    }

    fn check_sink(&self, destination: &Destination) -> Result<Findings> {
        inspection::of_sink(self, destination)
    }
}
