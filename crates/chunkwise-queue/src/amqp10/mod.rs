//! JMS brokers, over AMQP 1.0.

mod checkpoints;
mod connection;
mod errors;
mod inlet;
mod map;
mod message;
mod rejects;
mod session;
mod settings;
mod sink;
mod source;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use chunkwise_core::protocol::Decider;
use chunkwise_core::{ChunkContext, Error, Result};

use self::connection::Connection;
use self::inlet::Inlet;
use self::source::QueueSource;
use crate::address::{Address, malformed};
use crate::seam::{Destination, Driver, Sink, Source, Subscription};
use crate::{BrokerKind, Findings};

const CHECKPOINTS: &str = "chunkwise.checkpoints";

#[derive(Clone)]
pub(crate) struct Amqp10 {
    address: Address,
    /// The control queue.
    checkpoints: String,
    /// Where Artemis takes questions about its settings.
    management: Option<String>,
}

impl Amqp10 {
    pub fn parse(scheme: &str, rest: &str) -> Result<Self> {
        let address = Address::parse(scheme, rest)?;
        if !address.path.is_empty() {
            return Err(malformed("it has a path. The reader or writer names the queue"));
        }
        let (mut checkpoints, mut management) = (CHECKPOINTS, Some("activemq.management"));
        for (key, value) in &address.options {
            match (key.as_str(), value.as_str()) {
                ("checkpoints" | "management", "") => {
                    return Err(malformed(&format!("{key} is empty")));
                }
                ("checkpoints", queue) => checkpoints = queue,
                ("management", "off") => management = None,
                ("management", queue) => management = Some(queue),
                _ => {
                    return Err(malformed(
                        "its options are checkpoints, management, sslrootcert, sslcert and sslkey",
                    ));
                }
            }
        }
        let (checkpoints, management) = (checkpoints.to_owned(), management.map(str::to_owned));
        Ok(Self { address, checkpoints, management })
    }

    /// Apart from the checkpoints, which many rejects would page out of a consumer's reach.
    fn rejects(&self) -> String {
        format!("{}.rejects", self.checkpoints)
    }

    /// A reader or writer does not know whether its broker decides, so these are only notes.
    fn with_control_queues(&self, mut findings: Findings, on: &mut Connection) -> Result<Findings> {
        let problems = settings::of_control_queues(self, on)?.findings.problems;
        let note =
            |problem: &Error| format!("the broker cannot decide a step: {}", problem.message());
        findings.notes.extend(problems.iter().map(note));
        Ok(findings)
    }
}

/// Another control queue makes another decider.
impl fmt::Display for Amqp10 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.checkpoints.as_str() {
            CHECKPOINTS => write!(f, "{}", self.address),
            other => write!(f, "{}?checkpoints={other}", self.address),
        }
    }
}

impl Driver for Amqp10 {
    fn kind(&self) -> BrokerKind {
        BrokerKind::Amqp10
    }

    fn name(&self) -> String {
        self.to_string()
    }

    fn relative_to(&self, folder: &Path) -> Arc<dyn Driver> {
        Arc::new(Self { address: self.address.relative_to(folder), ..self.clone() })
    }

    fn decider(&self) -> Result<Arc<dyn Decider>> {
        Ok(Arc::new(self.clone()))
    }

    fn source(
        &self,
        subscription: &Subscription,
        _: Option<serde_json::Value>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Box<dyn Source>> {
        Ok(Box::new(QueueSource::open(self, subscription, cx)?))
    }

    fn sink(&self, destination: &Destination, cx: &mut ChunkContext<'_>) -> Result<Sink> {
        sink::open(self, &destination.queue, cx)
    }

    fn check_source(&self, subscription: &Subscription) -> Result<Findings> {
        let on = &mut Connection::open(&self.address)?;
        let seen = settings::of_source(self, on, &subscription.queue)?;
        if seen.exists {
            Inlet::consuming(on, &subscription.queue, None)?.close(&on.io)?;
        }
        self.with_control_queues(seen.findings, on)
    }

    fn check_sink(&self, destination: &Destination) -> Result<Findings> {
        let on = &mut Connection::open(&self.address)?;
        let seen = settings::of_sink(self, on, &destination.queue)?;
        if seen.exists {
            on.attach(&destination.queue)?;
        }
        self.with_control_queues(seen.findings, on)
    }
}
