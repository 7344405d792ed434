//! Messages that commit with a step's rows, in a table from which a relay sends them on.

mod posting;
mod relay;

use chunkwise_sql::Database;
use chunkwise_sql::messages::{Layout, MessageTable};

use self::posting::Posting;
pub use self::relay::Relay;
use crate::{Broker, QueueWriter};

/// With its headers, such a body stays within the million bytes that Kafka takes by default.
const BODY_BYTES: usize = 900 << 10;

/// A table of messages that wait to be sent. It is created on first use.
///
/// A message commits with the rest of its chunk, and keeps its id however often it is sent. So a
/// receiver that [dedups by id](crate::QueueReader::dedup_by_id) takes it exactly once.
#[derive(Clone, Debug)]
#[must_use]
pub struct Outbox(MessageTable);

impl Outbox {
    /// The table's name, unless it is given [another](Self::table).
    pub const DEFAULT_TABLE: &str = "chunkwise_outbox";

    /// The outbox of `database`.
    pub fn new(database: Database) -> Self {
        let name = Self::DEFAULT_TABLE.to_owned();
        Self(MessageTable { database, name, layout: Layout::Outbox, create: true })
    }

    /// Names its table, which may have a schema before a dot.
    pub fn table(self, name: impl Into<String>) -> Self {
        Self(MessageTable { name: name.into(), ..self.0 })
    }

    /// A writer of messages for `queue`. Each gets a random id unless the writer names an
    /// [`id`](QueueWriter::id), and a body has at most 900 KiB unless it
    /// [says otherwise](QueueWriter::max_record_bytes).
    pub fn writer(&self, queue: impl Into<String>) -> QueueWriter {
        Broker::of(Posting(self.0.clone())).writer(queue).max_record_bytes(BODY_BYTES)
    }

    /// A tasklet that sends its messages to `broker`, until none is left.
    pub fn relay(&self, broker: Broker) -> Relay {
        Relay::new(self.0.clone(), broker)
    }
}
