//! The queue readers and writers of chunkwise.
//!
//! Each kind of broker has a feature and a folder, in which it implements the private traits of `seam`.
//! The reader and the writer are written once, against those.

#[cfg(feature = "rabbitmq")]
mod address;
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
#[cfg(feature = "table")]
mod table;
mod writer;

pub use self::broker::{Broker, BrokerKind};
pub use self::findings::Findings;
#[cfg(feature = "table")]
pub use self::outbox::{Outbox, Relay};
pub use self::reader::{QueuePosition, QueueReader};
pub use self::writer::QueueWriter;
