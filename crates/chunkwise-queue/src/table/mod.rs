//! Queues that are tables. Their rows come and go in the chunk's own transaction.

mod sink;
mod source;
pub(crate) mod stored;

use std::path::Path;
use std::sync::Arc;

use chunkwise_core::protocol::Decider;
use chunkwise_core::{ChunkContext, Result};
use chunkwise_sql::Database;
use chunkwise_sql::messages::{Access, Filler, Layout, MessageTable};

use self::source::TableSource;
use crate::seam::{Destination, Driver, Sink, Source, Subscription};
use crate::{Broker, BrokerKind, Findings};

/// The database as a broker, whose queues are its tables.
///
/// A step that only reads one must name it with [`Step::connection`](chunkwise_core::Step).
impl From<Database> for Broker {
    fn from(database: Database) -> Self {
        Self::of(Tables(database))
    }
}

struct Tables(Database);

impl Tables {
    fn table(&self, name: &str, create: bool) -> MessageTable {
        MessageTable {
            database: self.0.clone(),
            name: name.to_owned(),
            layout: Layout::Queue,
            create,
        }
    }

    fn destination(&self, destination: &Destination) -> MessageTable {
        self.table(&destination.queue, destination.create)
    }
}

impl Driver for Tables {
    fn kind(&self) -> BrokerKind {
        BrokerKind::Table
    }

    fn name(&self) -> String {
        self.0.to_string()
    }

    fn relative_to(&self, folder: &Path) -> Arc<dyn Driver> {
        Arc::new(Self(self.0.relative_to(folder)))
    }

    fn decider(&self) -> Result<Arc<dyn Decider>> {
        Ok(Arc::new(self.0.clone()))
    }

    fn source(
        &self,
        subscription: &Subscription,
        _: Option<serde_json::Value>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Box<dyn Source>> {
        Ok(Box::new(TableSource::open(&self.table(&subscription.queue, false), cx)?))
    }

    fn sink(&self, destination: &Destination, cx: &mut ChunkContext<'_>) -> Result<Sink> {
        Ok(Sink::Joined(Box::new(self.destination(destination).open(cx)?)))
    }

    fn sink_apart(&self, destination: &Destination, _: &mut ChunkContext<'_>) -> Result<Sink> {
        Ok(Sink::Apart(Box::new(Filler::connect(&self.destination(destination))?)))
    }

    fn check_source(&self, subscription: &Subscription) -> Result<Findings> {
        Ok(findings(&self.table(&subscription.queue, false), Access::Take))
    }

    fn check_sink(&self, destination: &Destination) -> Result<Findings> {
        Ok(findings(&self.destination(destination), Access::Insert))
    }
}

pub(crate) fn findings(table: &MessageTable, access: Access) -> Findings {
    Findings { problems: table.check(access), ..Findings::default() }
}
