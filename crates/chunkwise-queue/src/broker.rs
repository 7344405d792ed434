//! A broker, named by its URL.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use chunkwise_core::protocol::Decider;
use chunkwise_core::{Error, Result};

use crate::seam::Driver;
use crate::{QueueReader, QueueWriter};

/// Where queues are. It holds no connection, is cheap to clone, and never shows its password.
#[derive(Clone)]
pub struct Broker {
    pub(crate) driver: Arc<dyn Driver>,
}

/// What kind of broker it is, which decides what a step can guarantee.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BrokerKind {
    /// RabbitMQ, over AMQP 0-9-1.
    RabbitMq,
    /// A JMS broker, over AMQP 1.0.
    Amqp10,
    /// Kafka, whose queues are topics.
    Kafka,
    /// A SQL database, whose queues are tables.
    Table,
}

impl Broker {
    #[allow(dead_code, reason = "a build may have no broker")]
    pub(crate) fn of(driver: impl Driver + 'static) -> Self {
        Self { driver: Arc::new(driver) }
    }

    /// Reads `SCHEME://USER:PASSWORD@HOST:PORT`, without connecting. The scheme is `amqp` for RabbitMQ,
    /// `amqp10` for a JMS broker, or `kafka`, each with an `s` at its end for TLS.
    pub fn parse(url: &str) -> Result<Self> {
        match url.trim().split_once("://") {
            #[cfg(feature = "amqp10")]
            Some((scheme @ ("amqp10" | "amqp10s"), rest)) => {
                crate::amqp10::Amqp10::parse(scheme, rest).map(Self::of)
            }
            #[cfg(feature = "kafka")]
            Some((scheme @ ("kafka" | "kafkas"), rest)) => {
                crate::kafka::Kafka::parse(rest, scheme == "kafkas").map(Self::of)
            }
            #[cfg(not(feature = "kafka"))]
            Some(("kafka" | "kafkas", _)) => Err(Error::config("this build leaves Kafka out")
                .with_hint("build it with `--features kafka`, which needs a C compiler, make and OpenSSL's headers")),
            #[cfg(feature = "rabbitmq")]
            Some((scheme @ ("amqp" | "amqps"), rest)) => {
                crate::rabbitmq::RabbitMq::parse(scheme, rest).map(Self::of)
            }
            // What stands before a colon may be a user's name, and what follows a password.
            _ => Err(Error::config("this is not the URL of a broker that this build knows")
                .with_hint("write amqp://, amqp10:// or kafka://, and USER:PASSWORD@HOST:PORT")),
        }
    }

    /// The same broker, with the relative paths in its URL taken from `folder`.
    pub fn relative_to(&self, folder: &Path) -> Self {
        Self { driver: self.driver.relative_to(folder) }
    }

    /// What kind of broker it is.
    pub fn kind(&self) -> BrokerKind {
        self.driver.kind()
    }

    /// The broker as a step's [connection](chunkwise_core::Step), whose transaction carries the
    /// checkpoint. RabbitMQ cannot be that.
    pub fn decider(&self) -> Result<Arc<dyn Decider>> {
        self.driver.decider()
    }

    /// A reader of `queue`, which needs [`types`](QueueReader::types).
    pub fn reader(&self, queue: impl Into<String>) -> QueueReader {
        QueueReader::new(self.clone(), queue.into())
    }

    /// A writer to `queue`.
    pub fn writer(&self, queue: impl Into<String>) -> QueueWriter {
        QueueWriter::new(self.clone(), queue.into())
    }
}

impl fmt::Display for Broker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.driver.name())
    }
}

impl fmt::Debug for Broker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
