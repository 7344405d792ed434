//! A queue that wakes workers up. Nothing depends on a ticket: the repository says who has what.

mod inbox;
mod offers;
mod serving;

use std::fmt;

use chunkwise_core::partition::Dispatcher;
use chunkwise_core::{Error, Result};
use lapin::Queue;
use lapin::options::QueueDeclareOptions;
use lapin::types::{FieldTable, ShortString};

use self::offers::Offers;
use super::RabbitMq;
use super::link::{Link, NOT_FOUND, code, failure, short};
use crate::{Broker, Findings};

/// A RabbitMQ queue through which managers hand partitions to long-lived workers. It holds no
/// connection, and is declared when it is first used.
///
/// A worker acknowledges its ticket at once, and is no consumer while it works.
///
/// ```no_run
/// # use std::num::NonZeroUsize;
/// # use std::sync::Arc;
/// # use std::sync::atomic::AtomicBool;
/// # use std::time::Duration;
/// # use chunkwise_core::partition::{Partition, Partitioning, Worker};
/// # use chunkwise_core::{Job, Launcher, Result, Scope, Step};
/// # use chunkwise_queue::{Broker, TicketQueue};
/// # fn example(bill: Step, launcher: Launcher, stop: Arc<AtomicBool>) -> Result<()> {
/// let queue = Broker::parse("amqp://localhost")?.tickets("billing")?;
/// let (offers, plan) = (queue.clone(), |_: &Scope| Ok(vec![Partition::new(); 100]));
/// let bill = bill.partitioned(move |_| {
///     Ok(Partitioning::new(plan).workers(offers.dispatcher("billing --work"), Duration::from_secs(60)))
/// });
/// let job = Job::builder("billing").step(bill).build()?;
///
/// // One process launches the job, and any number of others do this.
/// let worker = Worker::new(launcher.stop_when(Arc::clone(&stop)), "worker-1");
/// TicketQueue::serve(&[queue], NonZeroUsize::MIN, &stop, |ticket| worker.work(&job, ticket))
/// # }
/// ```
#[derive(Clone)]
pub struct TicketQueue {
    broker: RabbitMq,
    name: ShortString,
}

impl Broker {
    /// The queue of this name, for handing partitions to workers. Only RabbitMQ has such queues.
    pub fn tickets(&self, queue: &str) -> Result<TicketQueue> {
        let broker = self.driver.as_rabbitmq().cloned().ok_or_else(|| {
            Error::config("only RabbitMQ hands partitions to workers")
                .with_hint("name a connection whose URL begins with amqp:// or amqps://")
        })?;
        match queue {
            "" => Err(Error::config("the queue's name is empty")),
            _ => Ok(TicketQueue { broker, name: short("the queue's name", queue)? }),
        }
    }
}

impl TicketQueue {
    /// The manager's end. `command` is what it tells the user to start if no worker comes.
    pub fn dispatcher(&self, command: &str) -> impl Dispatcher + use<> {
        Offers::new(self.clone(), command.to_owned())
    }

    /// Asks the broker about the queue, and changes nothing.
    pub fn check(&self) -> Findings {
        let note = match Link::open(&self.broker).and_then(|link| self.find(&link)) {
            Ok(Some(found)) => format!("{self} has {}", consumers(&found)),
            Ok(None) => format!("{self} does not exist, so no worker waits there yet"),
            Err(error) => {
                return Findings { problems: vec![self.placed(error)], notes: Vec::new() };
            }
        };
        Findings { problems: Vec::new(), notes: vec![note] }
    }

    fn find(&self, link: &Link) -> Result<Option<Queue>> {
        let passive = QueueDeclareOptions { passive: true, ..QueueDeclareOptions::default() };
        let channel = link.spare_channel()?;
        match link.attempt(channel.queue_declare(self.name.clone(), passive, FieldTable::default()))
        {
            Err(error) if code(&error) == Some(NOT_FOUND) => Ok(None),
            found => found.map(Some).map_err(|error| failure(&error)),
        }
    }

    /// Connects. A queue that exists is taken as it is, whatever its settings.
    fn open(&self) -> Result<Link> {
        let link = Link::open(&self.broker)?;
        if self.find(&link)?.is_none() {
            let durable = QueueDeclareOptions { durable: true, ..QueueDeclareOptions::default() };
            link.ask(link.channel.queue_declare(self.name.clone(), durable, FieldTable::default()))
                .map_err(|error| {
                    error.with_hint("declare the queue on the broker, or name another")
                })?;
        }
        Ok(link)
    }

    fn placed(&self, error: Error) -> Error {
        error.at(&self.broker.address)
    }
}

/// A busy worker is no consumer.
fn consumers(queue: &Queue) -> String {
    match queue.consumer_count() {
        1 => "1 consumer".to_owned(),
        count => format!("{count} consumers"),
    }
}

impl fmt::Display for TicketQueue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the queue `{}` at {}", self.name, self.broker.address)
    }
}

impl fmt::Debug for TicketQueue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Logs a trouble once, however often it comes in a row.
#[derive(Default)]
struct Complaint(Option<Error>);

impl Complaint {
    fn make(&mut self, consequence: &str, error: Error) {
        if self.0.as_ref() != Some(&error) {
            let hint = error.hint().map(|hint| format!("; {hint}")).unwrap_or_default();
            tracing::warn!("{consequence}: {error}{hint}");
        }
        self.0 = Some(error);
    }

    fn settle(&mut self) {
        self.0 = None;
    }
}
