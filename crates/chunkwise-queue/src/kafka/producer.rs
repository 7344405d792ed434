//! Sends records and waits for every replica in sync, with or without a transaction.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use chunkwise_core::Result;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::message::{DeliveryResult, Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer as _, ProducerContext};
use rdkafka::{ClientContext, Message};

use super::Kafka;

/// The most bytes that are on their way at once, and so held twice.
const WINDOW: usize = 8 << 20;
/// The most bytes that the library puts into a batch of several records.
const BATCH: usize = 1_000_000;
/// The most that the format adds to a batch, a record and a header.
const BATCH_FRAME: usize = 61;
const RECORD_FRAME: usize = 36;
const HEADER_FRAME: usize = 10;

/// Where records go.
pub(super) struct Target {
    pub topic: String,
    /// The topic's `max.message.bytes`, if it is known.
    pub largest_batch: Option<usize>,
}

pub(super) struct Record {
    pub target: Arc<Target>,
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: Vec<(String, Vec<u8>)>,
}

impl Record {
    /// The most bytes that a batch of it alone has.
    pub fn size(&self) -> usize {
        let headers =
            self.headers.iter().map(|(name, value)| HEADER_FRAME + name.len() + value.len());
        let parts = [&self.key, &self.value].into_iter().flatten().map(Vec::len);
        BATCH_FRAME + RECORD_FRAME + headers.chain(parts).sum::<usize>()
    }
}

pub(super) struct Producer {
    kafka: Kafka,
    client: BaseProducer<Reports>,
    /// How long a delivery may take.
    timeout: Duration,
}

#[derive(Default)]
struct Reports(Mutex<Deliveries>);

#[derive(Default)]
struct Deliveries {
    first_offset: Option<i64>,
    failure: Option<(String, KafkaError)>,
}

impl Reports {
    fn deliveries(&self) -> MutexGuard<'_, Deliveries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ClientContext for Reports {}

impl ProducerContext for Reports {
    type DeliveryOpaque = ();

    fn delivery(&self, report: &DeliveryResult<'_>, (): ()) {
        let mut deliveries = self.deliveries();
        match report {
            Ok(record) => _ = deliveries.first_offset.get_or_insert(record.offset()),
            Err((error, record)) => {
                deliveries
                    .failure
                    .get_or_insert_with(|| (record.topic().to_owned(), error.clone()));
            }
        }
    }
}

impl Producer {
    pub fn plain(kafka: &Kafka) -> Result<Self> {
        Self::new(kafka, &[("message.timeout.ms", kafka.timeout.as_millis().to_string())])
    }

    /// Fences every earlier producer of this `id`, and returns once its last transaction has ended.
    pub fn transactional(kafka: &Kafka, id: String) -> Result<Self> {
        let timeout = kafka.transaction_timeout.as_millis().to_string();
        let producer =
            Self::new(kafka, &[("transactional.id", id), ("transaction.timeout.ms", timeout)])?;
        producer.checked(producer.client.init_transactions(kafka.timeout)).map(|()| producer)
    }

    fn new(kafka: &Kafka, settings: &[(&str, String)]) -> Result<Self> {
        let mut config = kafka.config()?;
        config
            .set("enable.idempotence", "true")
            .set("acks", "all")
            // The Java client's choice of a key's partition.
            .set("partitioner", "murmur2_random")
            .set("linger.ms", "2")
            .set("batch.size", BATCH.to_string())
            // The topic's own limit is the one that counts.
            .set("message.max.bytes", "1000000000");
        for (key, value) in settings {
            config.set(*key, value);
        }
        let client: BaseProducer<_> =
            config.create_with_context(Reports::default()).map_err(|error| kafka.error(error))?;
        // Without a connection, the library would put off its first request for half a second.
        let greeted = client.client().fetch_metadata(Some(&kafka.checkpoint_topic), kafka.timeout);
        greeted.map_err(|error| kafka.error(error))?;
        Ok(Self { kafka: kafka.clone(), client, timeout: kafka.timeout })
    }

    /// Returns once all are confirmed, with the offset of the first that was. After a failure the
    /// producer is of no more use.
    pub fn send<'r>(&self, records: impl IntoIterator<Item = &'r Record>) -> Result<Option<i64>> {
        let (mut bytes, mut window) = (0, WINDOW);
        for record in records {
            // The library does not know the topic's limit, and would build larger batches.
            let limit = record.target.largest_batch.filter(|limit| *limit < BATCH);
            window = window.min(limit.unwrap_or(WINDOW));
            if bytes + record.size() > window {
                self.flush()?;
                bytes = 0;
            }
            bytes += record.size();
            self.enqueue(record)?;
        }
        self.flush().map(|()| self.client.context().deliveries().first_offset.take())
    }

    fn enqueue(&self, record: &Record) -> Result<()> {
        let mut outgoing = BaseRecord::<[u8], [u8]>::to(&record.target.topic);
        (outgoing.key, outgoing.payload) = (record.key.as_deref(), record.value.as_deref());
        outgoing.headers = (!record.headers.is_empty()).then(|| {
            record.headers.iter().fold(OwnedHeaders::new(), |headers, (key, value)| {
                headers.insert(Header { key, value: Some(value) })
            })
        });
        match self.client.send(outgoing) {
            Err((KafkaError::MessageProduction(Code::QueueFull), _)) => {
                self.flush().and_then(|()| self.enqueue(record))
            }
            // The refusal may follow from an earlier record's failure, which says more.
            Err((error, _)) => self.flush().and(self.checked(Err(error))),
            Ok(()) => Ok(()),
        }
    }

    /// The library's own waits in steps of 100 ms.
    fn flush(&self) -> Result<()> {
        let deadline = Instant::now() + self.timeout;
        loop {
            if let Some((topic, error)) = self.client.context().deliveries().failure.clone() {
                return Err(self.kafka.error(error).about(format_args!("topic `{topic}`")));
            } else if self.client.in_flight_count() == 0 {
                return Ok(());
            } else if Instant::now() > deadline {
                return Err(self.kafka.silence());
            }
            self.client.poll(Duration::from_millis(1));
        }
    }

    pub fn begin(&self) -> Result<()> {
        self.checked(self.client.begin_transaction())
    }

    pub fn commit(&self) -> Result<()> {
        self.checked(self.client.commit_transaction(self.timeout))
    }

    pub fn abort(&self) -> Result<()> {
        self.checked(self.client.abort_transaction(self.timeout))
    }

    fn checked(&self, result: KafkaResult<()>) -> Result<()> {
        result.map_err(|error| self.kafka.error(error))
    }
}
