//! A client that reads the partitions it is given, and asks for their bounds. It joins no group.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use chunkwise_core::{Error, Result, class};
use rdkafka::ClientContext;
use rdkafka::consumer::{BaseConsumer, Consumer as _, ConsumerContext};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::Kafka;
use super::errors::{classified, code};
use super::url::is_topic_name;

/// The pause between two looks at something that a broker is about to finish.
pub(super) const MOMENT: Duration = Duration::from_millis(5);

#[derive(Clone, Copy)]
pub(super) enum Sees {
    /// Nothing of an aborted transaction, and nothing from the start of an open one on.
    Committed,
    Everything,
}

pub(super) struct Consumer {
    pub kafka: Kafka,
    pub client: BaseConsumer<Complaints>,
}

/// Why connections have failed. A request itself only says that it got no answer.
#[derive(Default)]
pub(super) struct Complaints(Mutex<Heard>);

#[derive(Default)]
struct Heard {
    last: Option<Error>,
    are_all_down: bool,
}

impl ClientContext for Complaints {
    fn error(&self, error: KafkaError, reason: &str) {
        let mut heard = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match code(&error) {
            Some(Code::AllBrokersDown) => heard.are_all_down = true,
            Some(
                code @ (Code::BrokerTransportFailure
                | Code::Resolve
                | Code::SSL
                | Code::Authentication),
            ) => {
                heard.last = Some(classified(code, reason.to_owned()));
            }
            _ => {}
        }
    }
}

impl ConsumerContext for Complaints {}

impl Consumer {
    /// Returns once a broker has answered.
    pub fn connect(kafka: &Kafka, sees: Sees) -> Result<Self> {
        let isolation = match sees {
            Sees::Committed => "read_committed",
            Sees::Everything => "read_uncommitted",
        };
        let client = (kafka.config()?)
            // The library assigns nothing without one.
            .set("group.id", "chunkwise")
            .set("enable.auto.commit", "false")
            .set("enable.auto.offset.store", "false")
            .set("auto.offset.reset", "error")
            .set("enable.partition.eof", "true")
            .set("isolation.level", isolation)
            .set("check.crcs", "true")
            .set("fetch.wait.max.ms", "10")
            .set("fetch.queue.backoff.ms", "10")
            .set("queued.max.messages.kbytes", "16384")
            .create_with_context(Complaints::default());
        let client = client.map_err(|error| kafka.error(error))?;
        let consumer = Self { kafka: kafka.clone(), client };
        let deadline = Instant::now() + kafka.timeout;
        // In growing slices, so that a refusal is heard at once and a slow broker is heard at all.
        let mut slice = 20 * MOMENT;
        while consumer.client.fetch_metadata(Some(&kafka.checkpoint_topic), slice).is_err() {
            slice = (2 * slice).min(kafka.timeout / 4);
            while consumer.client.poll(MOMENT).is_some() {}
            let heard = consumer.client.context().0.lock().unwrap_or_else(PoisonError::into_inner);
            let is_refused = heard.last.as_ref().is_some_and(|last| last.is(class::CONFIG));
            if is_refused
                || (heard.are_all_down && heard.last.is_some())
                || Instant::now() > deadline
            {
                return Err(heard.last.clone().unwrap_or_else(|| kafka.silence()).at(kafka));
            }
        }
        Ok(consumer)
    }

    /// How many replicas each partition has, or `None` if there is no such topic.
    pub fn replicas(&self, topic: &str) -> Result<Option<Vec<usize>>> {
        if !is_topic_name(topic) {
            return Err(Error::config(format!("`{topic}` cannot be a topic's name"))
                .with_hint("a name has up to 249 letters, digits, `.`, `_` and `-`"));
        }
        self.patiently(|| {
            let metadata = self.client.fetch_metadata(Some(topic), self.kafka.timeout)?;
            let found = metadata.topics().first();
            match found.map(|found| (found.error().map(Code::from), found.partitions())) {
                None | Some((Some(Code::UnknownTopicOrPartition), _)) => Ok(None),
                Some((Some(code), _)) => Err(KafkaError::MetadataFetch(code)),
                Some((None, all)) => Ok(Some(all.iter().map(|one| one.replicas().len()).collect())),
            }
        })
        .map_err(|error| error.about(format_args!("topic `{topic}`")))
    }

    /// As [`replicas`](Self::replicas), of a topic that must exist.
    pub fn require(&self, topic: &str) -> Result<Vec<usize>> {
        self.replicas(topic)?.ok_or_else(|| {
            Error::config(format!("there is no topic `{topic}`"))
                .at(&self.kafka)
                .with_hint("create it, or correct the name")
        })
    }

    /// From the first offset that is kept to the end of what this consumer [sees](Sees).
    pub fn bounds(&self, topic: &str, partition: i32) -> Result<Range<i64>> {
        let fetch = || self.client.fetch_watermarks(topic, partition, self.kafka.timeout);
        self.patiently(fetch).map(|(low, high)| low..high)
    }

    /// Asks again while a partition is between leaders.
    fn patiently<T>(&self, ask: impl Fn() -> Result<T, KafkaError>) -> Result<T> {
        let deadline = Instant::now() + self.kafka.timeout;
        loop {
            let error = match ask() {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            // The leader of a new topic may be the last to hear of it.
            let is_new = code(&error) == Some(Code::UnknownTopicOrPartition);
            let error = self.kafka.error(error);
            if !(is_new || error.is(class::CONNECTION)) || Instant::now() > deadline {
                return Err(error);
            }
            std::thread::sleep(10 * MOMENT);
        }
    }
}

impl Drop for Consumer {
    /// The library would do the same, in steps of 100 ms.
    fn drop(&mut self) {
        if self.client.close_queue().is_ok() {
            while !self.client.closed() {
                self.client.poll(MOMENT);
            }
        }
    }
}
