//! What each kind of broker implements. The reader and the writer are written once, against this.
#![allow(dead_code, reason = "each broker uses a part of it, and a build may leave brokers out")]

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use chunkwise_core::protocol::Decider;
use chunkwise_core::{ChunkContext, Error, Result, Value};

use crate::{BrokerKind, Findings};

/// Where a broker is. It holds no connection.
pub(crate) trait Driver: Send + Sync {
    fn kind(&self) -> BrokerKind;

    /// Whether its messages have keys.
    fn has_keys(&self) -> bool {
        self.kind() == BrokerKind::Kafka
    }

    #[cfg(feature = "rabbitmq")]
    fn as_rabbitmq(&self) -> Option<&crate::rabbitmq::RabbitMq> {
        None
    }

    /// Its URL without the password.
    fn name(&self) -> String;

    fn relative_to(&self, folder: &Path) -> Arc<dyn Driver>;

    fn decider(&self) -> Result<Arc<dyn Decider>>;

    /// Starts to read behind the committed [position](Source::position), if there is one. It is called
    /// again after a rollback, once the last source is dropped.
    fn source(
        &self,
        subscription: &Subscription,
        from: Option<serde_json::Value>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Box<dyn Source>>;

    /// For a writer, or for a reader's dead letters.
    fn sink(&self, destination: &Destination, cx: &mut ChunkContext<'_>) -> Result<Sink>;

    /// For a relay, whose transaction is on another resource.
    fn sink_apart(&self, destination: &Destination, cx: &mut ChunkContext<'_>) -> Result<Sink> {
        self.sink(destination, cx)
    }

    /// Changes and consumes nothing. An error is one more problem.
    fn check_source(&self, subscription: &Subscription) -> Result<Findings>;

    fn check_sink(&self, destination: &Destination) -> Result<Findings>;
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Subscription {
    pub queue: String,
    /// Whose offsets they are. In a check it is empty unless the job sets it.
    pub consumer: String,
    /// Whether anything uses the messages' headers and keys. If not, a source may leave them out.
    pub wants_headers: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Destination {
    pub queue: String,
    /// Only for RabbitMQ.
    pub exchange: Option<String>,
    /// Only for a table: whether it is made if it is missing.
    pub create: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Message {
    pub body: Vec<u8>,
    /// What a JMS map message holds. `body` is then the same as a JSON object.
    pub entries: Option<Vec<(String, Value)>>,
    pub id: Option<String>,
    pub redelivered: bool,
    /// What is nested is `Value::Json`. None may change when the message is delivered again.
    pub headers: Vec<(String, Value)>,
    /// Only for Kafka.
    pub key: Option<Vec<u8>>,
    /// A `data` error that makes it a reject whatever its body is.
    pub flaw: Option<Error>,
}

pub(crate) enum Arrival {
    Message(Message),
    /// Nothing came in time.
    Nothing,
    /// The chunk should close now, as when no more can come before an acknowledgement. Closing an
    /// empty chunk ends its transaction, and the time counts as idle.
    Pause,
    /// Nothing will ever come. It is said again by every later call.
    Ended,
}

/// One consumer. Dropping it gives back what it has not acknowledged.
pub(crate) trait Source: Send {
    /// The next message, which is then part of the open chunk. Waits about `patience` at most, which
    /// is short and may be zero.
    fn receive(&mut self, patience: Duration, cx: &mut ChunkContext<'_>) -> Result<Arrival>;

    /// What the checkpoint keeps, behind the last message that was received.
    fn position(&self) -> Option<serde_json::Value> {
        None
    }

    /// The chunk is about to commit, also an empty one.
    fn before_commit(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        let _ = cx;
        Ok(())
    }

    /// All that was received is committed. Called after each chunk, also an empty one, and also if the
    /// messages were taken in the chunk's own transaction.
    fn acknowledge(&mut self) -> Result<()>;

    /// After a rollback: whether the chunk's messages are still its own, so that they can be replayed
    /// from memory. If not, it is dropped and opened again.
    fn still_holds(&mut self) -> bool;

    /// Nothing has come for the idle timeout, and all is acknowledged. False makes the step wait that
    /// long again. Before it says true, it makes sure that the broker has had its acknowledgements.
    fn may_end(&mut self, cx: &mut ChunkContext<'_>) -> Result<bool>;
}

pub(crate) enum Sink {
    /// The step's decider is this very broker.
    Joined(Box<dyn Enlister>),
    Apart(Box<dyn Publisher>),
}

/// Puts messages into the chunk's transaction, whose savepoints and rollback take them out again.
pub(crate) trait Enlister: Send {
    /// If one message is at fault, `Error::for_item` says which.
    fn enlist(&mut self, messages: Vec<Message>, cx: &mut ChunkContext<'_>) -> Result<()>;
}

/// Sends on a connection of its own, just before the chunk commits.
pub(crate) trait Publisher: Send {
    /// A `data` error if the broker would refuse it. Asked as it is written, when it can still be skipped.
    fn admit(&self, message: &Message) -> Result<()> {
        let _ = message;
        Ok(())
    }

    /// Sends them in order, and returns once the broker has made all of them durable.
    fn publish(&mut self, messages: &[Message]) -> Result<()>;

    /// Connects again, unless its connection is sound.
    fn reconnect(&mut self) -> Result<()>;
}
