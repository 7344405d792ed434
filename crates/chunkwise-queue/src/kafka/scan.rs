//! Reads ranges of a topic's partitions to their ends, whatever gaps they have.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::{Duration, Instant};

use chunkwise_core::{Error, Result, class};
use rdkafka::consumer::Consumer as _;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::message::BorrowedMessage;
use rdkafka::{Message, Offset, TopicPartitionList};

use super::consumer::Consumer;
use super::errors::code;

pub(super) struct Scan {
    topic: String,
    /// What is still to be read of each unfinished partition.
    left: BTreeMap<i32, Range<i64>>,
    /// The partitions that have once seemed to end too early.
    doubted: BTreeSet<i32>,
    /// How long it has waited since it last got on.
    waited: Duration,
}

pub(super) enum Found<'c> {
    Record(BorrowedMessage<'c>),
    /// This partition is read up to this offset, its end.
    EndOf(i32, i64),
    NothingYet,
}

impl Scan {
    /// Takes the place of the consumer's last scan.
    pub fn start(
        consumer: &Consumer,
        topic: &str,
        mut ranges: BTreeMap<i32, Range<i64>>,
    ) -> Result<Self> {
        ranges.retain(|_, range| !range.is_empty());
        let (topic, doubted) = (topic.to_owned(), BTreeSet::new());
        let scan = Self { topic, left: ranges, doubted, waited: Duration::ZERO };
        scan.assign(consumer).map(|()| scan)
    }

    pub fn abandon(mut self, consumer: &Consumer) -> Result<()> {
        self.left.clear();
        self.assign(consumer)
    }

    pub fn is_done(&self) -> bool {
        self.left.is_empty()
    }

    /// Waits up to `wait`. Since there is more to read, a long silence is a lost connection.
    pub fn next<'c>(&mut self, consumer: &'c Consumer, wait: Duration) -> Result<Found<'c>> {
        let began = Instant::now();
        let found = match consumer.client.poll(wait) {
            Some(Ok(record)) => self.take(record, consumer)?,
            Some(Err(KafkaError::PartitionEOF(partition))) => self.end(partition, consumer)?,
            Some(Err(error)) => self.bear(error, consumer).map(|()| Found::NothingYet)?,
            None => Found::NothingYet,
        };
        self.waited = match found {
            Found::NothingYet => self.waited + began.elapsed(),
            _ => Duration::ZERO,
        };
        if self.waited > consumer.kafka.timeout { Err(consumer.kafka.silence()) } else { Ok(found) }
    }

    fn take<'c>(&mut self, record: BorrowedMessage<'c>, consumer: &Consumer) -> Result<Found<'c>> {
        let (partition, offset) = (record.partition(), record.offset());
        match self.left.get_mut(&partition) {
            Some(left) if left.contains(&offset) => {
                left.start = offset + 1;
                if left.is_empty() {
                    self.finish(partition, consumer)?;
                }
                Ok(Found::Record(record))
            }
            Some(left) if offset >= left.end => self.finish(partition, consumer),
            _ => Ok(Found::NothingYet),
        }
    }

    /// The broker has no more. Short of the end, either compaction has emptied the last batches, or
    /// a new leader does not show them yet. It tells its bounds only once it does.
    fn end<'c>(&mut self, partition: i32, consumer: &Consumer) -> Result<Found<'c>> {
        let Some(end) = self.left.get(&partition).map(|left| left.end) else {
            return Ok(Found::NothingYet);
        };
        let positions = consumer.client.position().map_err(|error| consumer.kafka.error(error))?;
        let position = positions.find_partition(&self.topic, partition).map(|found| found.offset());
        if matches!(position, Some(Offset::Offset(at)) if at >= end)
            || !self.doubted.insert(partition)
        {
            return self.finish(partition, consumer);
        }
        if consumer.bounds(&self.topic, partition)?.end < end {
            return Err(self.vanished(consumer));
        }
        self.assign(consumer).map(|()| Found::NothingYet)
    }

    /// The library gets over a lost connection by itself, and nothing here needs the group.
    fn bear(&self, error: KafkaError, consumer: &Consumer) -> Result<()> {
        match code(&error) {
            Some(Code::AutoOffsetReset | Code::OffsetOutOfRange) => Err(self.vanished(consumer)),
            _ => match consumer.kafka.error(error) {
                error if error.is(class::CONNECTION) => Ok(()),
                error => Err(error.about(format_args!("topic `{}`", self.topic))),
            },
        }
    }

    fn finish<'c>(&mut self, partition: i32, consumer: &Consumer) -> Result<Found<'c>> {
        let Some(left) = self.left.remove(&partition) else { return Ok(Found::NothingYet) };
        let mut list = TopicPartitionList::new();
        list.add_partition(&self.topic, partition);
        let unassigned = consumer.client.incremental_unassign(&list);
        unassigned
            .map(|()| Found::EndOf(partition, left.end))
            .map_err(|error| consumer.kafka.error(error))
    }

    fn assign(&self, consumer: &Consumer) -> Result<()> {
        let mut list = TopicPartitionList::new();
        (self.left.iter())
            .try_for_each(|(partition, left)| {
                list.add_partition_offset(&self.topic, *partition, Offset::Offset(left.start))
            })
            .and_then(|()| consumer.client.assign(&list))
            .map_err(|error| consumer.kafka.error(error))
    }

    fn vanished(&self, consumer: &Consumer) -> Error {
        Error::config(format!("records of topic `{}` vanished while it was read", self.topic))
            .at(&consumer.kafka)
            .with_hint("the next run says which, and how to go on")
    }
}
