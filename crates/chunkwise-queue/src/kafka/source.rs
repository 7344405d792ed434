//! Reads all partitions of a topic, from the consumer's offsets to the ends that the step first saw.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use chunkwise_core::{ChunkContext, Error, Result, Value, class};
use chunkwise_sql::State;
use rdkafka::Message as _;
use rdkafka::message::BorrowedMessage;
use serde::{Deserialize, Serialize};

use super::consumer::{Consumer, MOMENT, Sees};
use super::offsets::{Keeper, Offsets, Place};
use super::scan::{Found, Scan};
use super::store::MARKERS;
use super::{ID_HEADER, Kafka, headers};
use crate::seam::{Arrival, Message, Source, Subscription};

/// Where the step is in the topic is not here, since other instances move that too.
#[derive(Serialize, Deserialize)]
struct Position {
    topic: String,
    ends: Vec<i64>,
}

pub(super) struct TopicSource {
    consumer: Consumer,
    scan: Scan,
    keeper: Keeper,
    offsets: Offsets,
    position: Position,
    partitions: usize,
    wants_headers: bool,
}

impl TopicSource {
    pub fn open(
        kafka: &Kafka,
        subscription: &Subscription,
        from: Option<serde_json::Value>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Self> {
        let topic = &subscription.queue;
        let consumer = Consumer::connect(kafka, Sees::Committed)?;
        // Before the bounds, which are then at least as new.
        let keeper = Keeper::open(State::offsets(&subscription.consumer, topic), cx)?;
        let partitions = consumer.require(topic)?.len();
        let (bounds, position) = match from.map(serde_json::from_value::<Position>) {
            None => {
                let bounds = settled_bounds(&consumer, topic, partitions)?;
                let ends = bounds.iter().map(|bounds| bounds.end).collect();
                (bounds, Position { topic: topic.clone(), ends })
            }
            Some(Ok(position)) if position.topic == *topic => {
                (all_bounds(&consumer, topic, partitions)?, position)
            }
            Some(_) => {
                let message = format!("the step began with another input than topic `{topic}`");
                return Err(Error::new(class::CHANGED_INPUT, message)
                    .with_hint("finish this instance with the reader that began it"));
            }
        };
        let offsets = starts(&keeper, topic, &bounds).map_err(|error| error.at(kafka))?;
        let scan = Scan::start(&consumer, topic, ranges(&offsets, &bounds, &position.ends))?;
        let wants_headers = subscription.wants_headers;
        Ok(Self { consumer, scan, keeper, offsets, position, partitions, wants_headers })
    }

    fn message(&self, record: &BorrowedMessage<'_>) -> Message {
        let body = record.payload().unwrap_or_default().to_vec();
        let mut message = Message { body, ..Message::default() };
        let flaw = |why| Some(Error::new(class::PARSE, why));
        for header in headers(record) {
            let Some(header) = header else {
                message.flaw = flaw("a header's name is not UTF-8");
                continue;
            };
            match header.value.map(|bytes| (bytes, str::from_utf8(bytes))) {
                Some((_, Ok(id))) if header.key == ID_HEADER => message.id = Some(id.to_owned()),
                _ if !self.wants_headers => {}
                None => message.headers.push((header.key.to_owned(), Value::Null)),
                Some((bytes, text)) => {
                    let value = text.map_or_else(|_| bytes.to_vec().into(), Value::from);
                    message.headers.push((header.key.to_owned(), value));
                }
            }
        }
        if record.payload().is_none() {
            message.flaw = flaw("the record is a tombstone, which has no value");
        }
        message.key = record.key().filter(|_| self.wants_headers).map(<[u8]>::to_vec);
        message.id.get_or_insert_with(|| {
            format!("{}/{}/{}", self.position.topic, record.partition(), record.offset())
        });
        message
    }
}

impl Source for TopicSource {
    fn receive(&mut self, patience: Duration, _: &mut ChunkContext<'_>) -> Result<Arrival> {
        let unknown = || Error::internal("a partition was read that was not asked for");
        while !self.scan.is_done() {
            match self.scan.next(&self.consumer, patience)? {
                Found::NothingYet => return Ok(Arrival::Nothing),
                // Markers at the end are passed too, or they would seem to have expired unread.
                Found::EndOf(partition, end) => {
                    self.offsets.0.get_mut(&partition).ok_or_else(unknown)?.next = end;
                }
                Found::Record(record) => {
                    let place = self.offsets.0.get_mut(&record.partition()).ok_or_else(unknown)?;
                    let timestamp = record.timestamp().to_millis().unwrap_or(-1);
                    let witness = Some((record.offset(), timestamp));
                    if record.offset() >= place.next {
                        *place = Place { next: record.offset() + 1, witness };
                        return Ok(Arrival::Message(self.message(&record)));
                    } else if witness != place.witness {
                        let (partition, offset) = (record.partition(), record.offset());
                        let sign =
                            format!("partition {partition} has another record at offset {offset}");
                        let error =
                            made_anew(&self.keeper, &self.position.topic, self.partitions, &sign);
                        return Err(error.at(&self.consumer.kafka));
                    }
                }
            }
        }
        Ok(Arrival::Ended)
    }

    fn position(&self) -> Option<serde_json::Value> {
        serde_json::to_value(&self.position).ok()
    }

    fn before_commit(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.keeper.stage(&self.offsets, cx)
    }

    fn acknowledge(&mut self) -> Result<()> {
        self.keeper.committed()
    }

    fn still_holds(&mut self) -> bool {
        true
    }

    fn may_end(&mut self, _: &mut ChunkContext<'_>) -> Result<bool> {
        Ok(self.scan.is_done())
    }
}

fn all_bounds(consumer: &Consumer, topic: &str, partitions: usize) -> Result<Vec<Range<i64>>> {
    (0..).take(partitions).map(|partition| consumer.bounds(topic, partition)).collect()
}

/// The transaction of a step that has just ended may still lack its markers.
fn settled_bounds(consumer: &Consumer, topic: &str, partitions: usize) -> Result<Vec<Range<i64>>> {
    let whole =
        all_bounds(&Consumer::connect(&consumer.kafka, Sees::Everything)?, topic, partitions)?;
    let began = Instant::now();
    loop {
        let stable = all_bounds(consumer, topic, partitions)?;
        match stable.iter().zip(&whole).position(|(stable, whole)| stable.end < whole.end) {
            Some(_) if began.elapsed() < MARKERS => std::thread::sleep(MOMENT),
            Some(partition) => {
                tracing::warn!(
                    "an open transaction holds partition {partition} of topic `{topic}` back at \
                     offset {}: the next instance takes what follows",
                    stable[partition].end
                );
                return Ok(stable);
            }
            None => return Ok(stable),
        }
    }
}

/// Where each partition goes on. A new consumer takes what is kept, and an old one must find all
/// that it has not read, also in a new partition.
fn starts(keeper: &Keeper, topic: &str, bounds: &[Range<i64>]) -> Result<Offsets> {
    let at = |next| Place { next, witness: None };
    let Some(mut offsets) = keeper.stored()? else {
        return Ok(Offsets((0..).zip(bounds.iter().map(|bounds| at(bounds.start))).collect()));
    };
    let mut expired = Vec::new();
    for (partition, kept) in (0..).zip(bounds) {
        let place = offsets.0.entry(partition).or_insert(at(0));
        if place.next > kept.end {
            let (end, next) = (kept.end, place.next);
            let sign =
                format!("partition {partition} ends at offset {end}, and was read up to {next}");
            return Err(made_anew(keeper, topic, bounds.len(), &sign));
        } else if place.next < kept.start {
            expired.push(format!("{} to {} of partition {partition}", place.next, kept.start - 1));
            *place = at(kept.start);
        }
    }
    if offsets.0.len() > bounds.len() {
        return Err(made_anew(keeper, topic, bounds.len(), "it has fewer partitions"));
    } else if !expired.is_empty() {
        let expired = expired.join(", ");
        let message = format!("records of topic `{topic}` were deleted unread: offsets {expired}");
        let hint = format!("to go on without them, {}", keeper.how_to_set(offsets));
        return Err(Error::new(class::CHANGED_INPUT, message).with_hint(hint));
    }
    Ok(offsets)
}

/// Each begins at its witness, if that is still kept. A partition that is newer than `ends` has none.
fn ranges(offsets: &Offsets, bounds: &[Range<i64>], ends: &[i64]) -> BTreeMap<i32, Range<i64>> {
    let partitions = offsets.0.iter().zip(bounds).zip(ends);
    let ranges = partitions.map(|(((partition, place), kept), end)| {
        let witness = place.witness.map(|(offset, _)| offset).filter(|at| kept.contains(at));
        (*partition, witness.unwrap_or(place.next)..place.next.max(kept.end.min(*end)))
    });
    ranges.collect()
}

fn made_anew(keeper: &Keeper, topic: &str, partitions: usize, sign: &str) -> Error {
    let start =
        Offsets((0..).take(partitions).map(|id| (id, Place { next: 0, witness: None })).collect());
    Error::new(
        class::CHANGED_INPUT,
        format!("topic `{topic}` was made anew or has lost records: {sign}"),
    )
    .with_hint(format!("to read all of it from its start, {}", keeper.how_to_set(start)))
}

#[test]
fn the_stored_position_stays() {
    let position: Position = serde_json::from_str(r#"{"topic":"orders","ends":[15,7]}"#).unwrap();
    assert_eq!((&*position.topic, position.ends), ("orders", vec![15, 7]));
}
