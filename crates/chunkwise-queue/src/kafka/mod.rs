//! Kafka, whose queues are topics. It keeps no record of what was read, so offsets lie in the decider.

mod consumer;
mod entries;
mod errors;
mod offsets;
mod producer;
mod scan;
mod session;
mod sink;
mod source;
mod store;
mod topics;
mod url;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use chunkwise_core::protocol::Decider;
use chunkwise_core::{ChunkContext, Result};
use rdkafka::Message;
use rdkafka::message::{BorrowedMessage, Header, Headers};

use self::consumer::{Consumer, Sees};
use self::source::TopicSource;
use self::topics::{Settings, vet_checkpoint_topic};
pub(crate) use self::url::Kafka;
use crate::seam::{Destination, Driver, Sink, Source, Subscription};
use crate::{BrokerKind, Findings};

/// Kafka's records have no id of their own.
const ID_HEADER: &str = "chunkwise_id";

impl Driver for Kafka {
    fn kind(&self) -> BrokerKind {
        BrokerKind::Kafka
    }

    fn name(&self) -> String {
        self.to_string()
    }

    fn relative_to(&self, folder: &Path) -> Arc<dyn Driver> {
        Arc::new(self.with_paths_from(folder))
    }

    fn decider(&self) -> Result<Arc<dyn Decider>> {
        Ok(Arc::new(self.clone()))
    }

    fn source(
        &self,
        subscription: &Subscription,
        from: Option<serde_json::Value>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Box<dyn Source>> {
        Ok(Box::new(TopicSource::open(self, subscription, from, cx)?))
    }

    fn sink(&self, destination: &Destination, cx: &mut ChunkContext<'_>) -> Result<Sink> {
        sink::open(self, &destination.queue, cx)
    }

    fn check_source(&self, subscription: &Subscription) -> Result<Findings> {
        let consumer = Consumer::connect(self, Sees::Committed)?;
        Ok(Findings { notes: notes(&consumer, &subscription.queue)?, problems: Vec::new() })
    }

    fn check_sink(&self, destination: &Destination) -> Result<Findings> {
        let consumer = Consumer::connect(self, Sees::Committed)?;
        let notes = notes(&consumer, &destination.queue)?;
        Ok(Findings { notes, problems: Vec::from_iter(vet_checkpoint_topic(&consumer).err()) })
    }
}

/// How `topic` can lose records. It fails if there is no such topic.
fn notes(consumer: &Consumer, topic: &str) -> Result<Vec<String>> {
    let replicas = consumer.require(topic)?;
    let risks = Settings::of(&consumer.kafka, topic)?.risks(&replicas);
    Ok(risks.into_iter().map(|risk| format!("topic `{topic}` {risk}")).collect())
}

/// `None` stands for a header whose name is not UTF-8, over which the library panics.
fn headers<'r>(
    record: &'r BorrowedMessage<'_>,
) -> impl Iterator<Item = Option<Header<'r, &'r [u8]>>> {
    record.headers().into_iter().flat_map(|headers| {
        let header = move |index| catch_unwind(AssertUnwindSafe(|| headers.try_get(index)));
        (0..headers.count()).map(move |index| header(index).ok().flatten())
    })
}
