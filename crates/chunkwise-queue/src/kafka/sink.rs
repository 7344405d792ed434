//! Writes a topic: in the step's transaction if Kafka decides, or else just before its commit.

use std::sync::Arc;

use chunkwise_core::{ChunkContext, Error, Result, Value, class};

use super::consumer::{Consumer, Sees};
use super::producer::{Producer, Record, Target};
use super::session::KafkaSession;
use super::topics::Settings;
use super::{ID_HEADER, Kafka};
use crate::seam::{Enlister, Message, Publisher, Sink};

pub(super) fn open(kafka: &Kafka, topic: &str, cx: &mut ChunkContext<'_>) -> Result<Sink> {
    Consumer::connect(kafka, Sees::Committed)?.require(topic)?;
    let settings = Settings::of(kafka, topic)?;
    let target = Target { topic: topic.to_owned(), largest_batch: settings.largest_batch() };
    let topic = Topic { target: Arc::new(target), needs_keys: settings.is_compacted() };
    // A writer that is opened by hand has no transaction.
    let session = cx.transaction().ok().and_then(KafkaSession::within);
    Ok(match session.is_some_and(|session| session.kafka.to_string() == kafka.to_string()) {
        true => Sink::Joined(Box::new(topic)),
        false => {
            Sink::Apart(Box::new(TopicPublisher { kafka: kafka.clone(), topic, producer: None }))
        }
    })
}

struct Topic {
    target: Arc<Target>,
    needs_keys: bool,
}

impl Topic {
    /// The broker would refuse a whole batch, so what it would say of one record is said here.
    fn record(&self, message: Message) -> Result<Record> {
        let Message { body, id, headers, key, .. } = message;
        let headers = headers.into_iter().filter(|(name, _)| id.is_none() || name != ID_HEADER);
        let headers = headers.filter_map(|(name, value)| match value {
            Value::Null => None,
            Value::Bytes(bytes) => Some((name, bytes.into())),
            value => Some((name, value.to_string().into_bytes())),
        });
        let mut headers: Vec<_> = headers.collect();
        headers.extend(id.map(|id| (ID_HEADER.to_owned(), id.into_bytes())));
        let record = Record { target: Arc::clone(&self.target), key, value: Some(body), headers };
        let (topic, size) = (&self.target.topic, record.size());
        if let Some(limit) = self.target.largest_batch.filter(|limit| size > *limit) {
            let message = format!(
                "the record takes {size} bytes, and topic `{topic}` has max.message.bytes={limit}"
            );
            Err(Error::new(class::CONSTRAINT, message).quoting_no_value())
        } else if self.needs_keys && record.key.is_none() {
            let message = format!("the record has no key, and topic `{topic}` is compacted");
            Err(Error::new(class::NOT_NULL, message)
                .with_hint("name a column as the writer's `key`"))
        } else {
            Ok(record)
        }
    }
}

impl Enlister for Topic {
    fn enlist(&mut self, messages: Vec<Message>, cx: &mut ChunkContext<'_>) -> Result<()> {
        let session = KafkaSession::within(cx.transaction()?)
            .ok_or_else(|| Error::internal("the step's decider has changed"))?;
        for (index, message) in messages.into_iter().enumerate() {
            session.held.push(self.record(message).map_err(|error| error.for_item(index))?);
        }
        Ok(())
    }
}

struct TopicPublisher {
    kafka: Kafka,
    topic: Topic,
    /// Dropped after a failure, with what it has not sent.
    producer: Option<Producer>,
}

impl Publisher for TopicPublisher {
    fn admit(&self, message: &Message) -> Result<()> {
        self.topic.record(message.clone()).map(drop)
    }

    fn publish(&mut self, messages: &[Message]) -> Result<()> {
        let records = messages.iter().map(|message| self.topic.record(message.clone()));
        let records: Vec<_> = records.collect::<Result<_>>()?;
        let producer = self.producer.take().map_or_else(|| Producer::plain(&self.kafka), Ok)?;
        producer.send(&records)?;
        self.producer = Some(producer);
        Ok(())
    }

    fn reconnect(&mut self) -> Result<()> {
        match self.producer {
            Some(_) => Ok(()),
            None => Consumer::connect(&self.kafka, Sees::Committed).map(drop),
        }
    }
}
