//! The queue readers and writers of chunkwise.
//!
//! Each kind of broker has a feature and a folder, in which it implements the private traits of `seam`.
//! The reader and the writer are written once, against those.

#[cfg(any(feature = "amqp10", feature = "rabbitmq"))]
mod address;
#[cfg(feature = "amqp10")]
mod amqp10;
mod body;
mod broker;
mod findings;
#[cfg(feature = "kafka")]
mod kafka;
#[cfg(feature = "table")]
mod outbox;
#[cfg(feature = "rabbitmq")]
mod rabbitmq;
mod reader;
mod seam;
#[cfg(any(feature = "amqp10", feature = "kafka"))]
mod stored_reject;
#[cfg(feature = "table")]
mod table;
mod writer;

pub use self::body::Body;
pub use self::broker::{Broker, BrokerKind};
pub use self::findings::Findings;
#[cfg(feature = "table")]
pub use self::outbox::{Outbox, Relay};
#[cfg(feature = "rabbitmq")]
pub use self::rabbitmq::TicketQueue;
pub use self::reader::QueueReader;
pub use self::writer::QueueWriter;
