//! The outbox as its writer sees it: a broker that takes only what any real one would.

use std::path::Path;
use std::sync::Arc;

use chunkwise_core::protocol::Decider;
use chunkwise_core::{ChunkContext, Error, Result, class};
use chunkwise_sql::messages::{Access, MessageTable, OpenTable, StoredMessage};

use crate::seam::{Destination, Driver, Enlister, Message, Sink, Source, Subscription};
use crate::table::{findings, stored};
use crate::{BrokerKind, Findings};

/// RabbitMQ's limit on an id and on the name of a queue or header.
const NAME_BYTES: usize = 255;
/// RabbitMQ needs all of a message's properties in one frame, of 128 KiB by default.
const PROPERTY_BYTES: usize = 64 << 10;

pub(super) struct Posting(pub MessageTable);

impl Driver for Posting {
    fn kind(&self) -> BrokerKind {
        BrokerKind::Table
    }

    fn has_keys(&self) -> bool {
        true
    }

    fn name(&self) -> String {
        self.0.database.to_string()
    }

    fn relative_to(&self, folder: &Path) -> Arc<dyn Driver> {
        Arc::new(Self(MessageTable {
            database: self.0.database.relative_to(folder),
            ..self.0.clone()
        }))
    }

    fn decider(&self) -> Result<Arc<dyn Decider>> {
        Ok(Arc::new(self.0.database.clone()))
    }

    fn source(
        &self,
        _: &Subscription,
        _: Option<serde_json::Value>,
        _: &mut ChunkContext<'_>,
    ) -> Result<Box<dyn Source>> {
        Err(not_a_queue())
    }

    fn sink(
        &self,
        Destination { queue, .. }: &Destination,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Sink> {
        require_short(queue)?;
        Ok(Sink::Joined(Box::new(Slot { table: self.0.open(cx)?, queue: queue.clone() })))
    }

    fn check_source(&self, _: &Subscription) -> Result<Findings> {
        Err(not_a_queue())
    }

    fn check_sink(&self, destination: &Destination) -> Result<Findings> {
        require_short(&destination.queue).map(|()| findings(&self.0, Access::Insert))
    }
}

/// Takes the messages for one queue.
struct Slot {
    table: OpenTable,
    queue: String,
}

impl Slot {
    fn row(&self, message: Message) -> Result<StoredMessage> {
        let refuse = |why: String| Err(Error::new(class::VALIDATION, why));
        let names = message.id.iter().chain(message.headers.iter().map(|(name, _)| name));
        if let Some(bytes) = names.map(String::len).find(|bytes| *bytes > NAME_BYTES) {
            return refuse(format!(
                "the id or a header's name has {bytes} bytes, and the limit is {NAME_BYTES}"
            ));
        }
        if message.key.as_ref().is_some_and(|key| str::from_utf8(key).is_err()) {
            return refuse("the key is not text".to_owned());
        }
        let row =
            StoredMessage { queue: Some(self.queue.clone().into_bytes()), ..stored::row(message)? };
        match row.size() - row.body.len() {
            ..=PROPERTY_BYTES => Ok(row),
            bytes => refuse(format!(
                "the headers and the key have {bytes} bytes, and the limit is {PROPERTY_BYTES}"
            )),
        }
    }
}

impl Enlister for Slot {
    fn enlist(&mut self, messages: Vec<Message>, cx: &mut ChunkContext<'_>) -> Result<()> {
        let rows = messages.into_iter().enumerate();
        let rows =
            rows.map(|(index, message)| self.row(message).map_err(|error| error.for_item(index)));
        self.table.insert(&rows.collect::<Result<Vec<_>>>()?, cx)
    }
}

fn require_short(queue: &str) -> Result<()> {
    match queue.len() {
        ..=NAME_BYTES => Ok(()),
        _ => Err(Error::config(format!("a queue's name has {NAME_BYTES} bytes at most"))),
    }
}

fn not_a_queue() -> Error {
    Error::internal("only a relay reads an outbox")
}
