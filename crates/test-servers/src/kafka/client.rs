//! What another program would do to the broker's topics.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use rdkafka::admin::{AdminClient, AdminOptions, NewPartitions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::message::{Header, Headers, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

use super::Kafka;

const PATIENCE: Duration = Duration::from_secs(60);

/// A record whose parts are all text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KafkaRecord {
    /// The partition that it is in.
    pub partition: i32,
    /// Its key.
    pub key: Option<String>,
    /// Its value, unless it is a tombstone.
    pub value: Option<String>,
    /// Its headers.
    pub headers: Vec<(String, String)>,
}

impl KafkaRecord {
    /// One with no key and no headers.
    pub fn new(partition: i32, value: impl Into<String>) -> Self {
        Self { partition, value: Some(value.into()), ..Self::default() }
    }
}

impl Kafka {
    /// Creates a topic with a new name, and returns that.
    pub fn topic(&self, partitions: i32, settings: &[(&str, &str)]) -> String {
        static CREATED: AtomicUsize = AtomicUsize::new(0);
        let name = format!("topic-{}", CREATED.fetch_add(1, Ordering::Relaxed));
        self.create(&name, partitions, settings);
        name
    }

    /// Creates the topic of this name.
    pub fn create(&self, topic: &str, partitions: i32, settings: &[(&str, &str)]) {
        let mut new = NewTopic::new(topic, partitions, TopicReplication::Fixed(1));
        new.config = settings.to_vec();
        let admin = self.admin();
        wait(admin.create_topics([&new], &AdminOptions::new())).remove(0).expect("a new topic");
        await_partitions(&admin, topic, partitions);
    }

    /// Raises the number of its partitions.
    pub fn widen(&self, topic: &str, partitions: i32) {
        let (admin, new) = (self.admin(), NewPartitions::new(topic, partitions as usize));
        wait(admin.create_partitions([&new], &AdminOptions::new())).remove(0).expect("partitions");
        await_partitions(&admin, topic, partitions);
    }

    /// Deletes it.
    pub fn delete(&self, topic: &str) {
        let admin = self.admin();
        wait(admin.delete_topics(&[topic], &AdminOptions::new())).remove(0).expect("a deletion");
        await_partitions(&admin, topic, 0);
    }

    /// Deletes all of a partition's records, as their retention would.
    pub fn expire(&self, topic: &str, partition: i32) {
        let mut before = TopicPartitionList::new();
        before.add_partition_offset(topic, partition, Offset::End).expect("an offset");
        wait(self.admin().delete_records(&before, &AdminOptions::new()));
    }

    /// Sends `records`, outside any transaction.
    pub fn send(&self, topic: &str, records: impl IntoIterator<Item = KafkaRecord>) {
        KafkaProducer(self.config().create().expect("a producer")).send(topic, records);
    }

    /// Begins a transaction, and ends the last one of this `id`.
    pub fn begin(&self, id: &str) -> KafkaProducer {
        let producer: BaseProducer =
            self.config().set("transactional.id", id).create().expect("a producer");
        (producer.init_transactions(PATIENCE).and_then(|()| producer.begin_transaction()))
            .expect("a transaction");
        KafkaProducer(producer)
    }

    /// All that is committed to `topic`, by partition and offset. It waits for open transactions.
    pub fn committed(&self, topic: &str) -> Vec<KafkaRecord> {
        let consumer = |isolation| -> BaseConsumer {
            let mut config = self.config();
            config.set("group.id", "test").set("enable.auto.commit", "false");
            config.set("enable.partition.eof", "true").set("fetch.wait.max.ms", "10");
            config.set("isolation.level", isolation).create().expect("a consumer")
        };
        let (committed, everything) = (consumer("read_committed"), consumer("read_uncommitted"));
        let metadata = committed.fetch_metadata(Some(topic), PATIENCE).expect("metadata");
        let mut list = TopicPartitionList::new();
        for partition in metadata.topics()[0].partitions().iter().map(|partition| partition.id()) {
            let end = |consumer: &BaseConsumer| {
                consumer.fetch_watermarks(topic, partition, PATIENCE).ok()
            };
            eventually(|| end(&committed).is_some_and(|stable| Some(stable) == end(&everything)));
            list.add_partition_offset(topic, partition, Offset::Beginning).expect("an offset");
        }
        committed.assign(&list).expect("an assignment");
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (mut records, mut unfinished) = (Vec::new(), list.count());
        while unfinished > 0 {
            match committed.poll(PATIENCE).expect("a record or an end") {
                Err(KafkaError::PartitionEOF(_)) => unfinished -= 1,
                Err(error) => panic!("cannot read {topic}: {error}"),
                Ok(record) => records.push(KafkaRecord {
                    partition: record.partition(),
                    key: record.key().map(text),
                    value: record.payload().map(text),
                    headers: (record.headers().into_iter().flat_map(Headers::iter))
                        .map(|header| {
                            (header.key.to_owned(), text(header.value.unwrap_or_default()))
                        })
                        .collect(),
                }),
            }
        }
        records.sort_by_key(|record| record.partition);
        records
    }

    fn config(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", self.address()).set("allow.auto.create.topics", "false");
        config.set("retry.backoff.ms", "10");
        config
    }

    fn admin(&self) -> AdminClient<DefaultClientContext> {
        self.config().create().expect("an admin client")
    }
}

/// A producer in an open transaction.
pub struct KafkaProducer(BaseProducer);

impl KafkaProducer {
    /// Returns once the broker has them.
    pub fn send(&self, topic: &str, records: impl IntoIterator<Item = KafkaRecord>) -> &Self {
        for KafkaRecord { partition, key, value, headers } in records {
            let headers = headers.iter().fold(OwnedHeaders::new(), |headers, (key, value)| {
                headers.insert(Header { key, value: Some(value) })
            });
            let mut record =
                BaseRecord::<str, str>::to(topic).partition(partition).headers(headers);
            (record.key, record.payload) = (key.as_deref(), value.as_deref());
            self.0.send(record).map_err(|(error, _)| error).expect("room for a record");
        }
        self.0.flush(PATIENCE).expect("the broker's answer");
        self
    }

    /// Commits the transaction.
    pub fn commit(&self) {
        self.0.commit_transaction(PATIENCE).expect("a commit");
    }

    /// Aborts it.
    pub fn abort(&self) {
        self.0.abort_transaction(PATIENCE).expect("an abort");
    }
}

fn await_partitions(admin: &AdminClient<DefaultClientContext>, topic: &str, count: i32) {
    eventually(|| {
        let metadata = admin.inner().fetch_metadata(Some(topic), PATIENCE).expect("metadata");
        metadata.topics()[0].partitions().len() == count as usize
            && (0..count).all(|at| admin.inner().fetch_watermarks(topic, at, PATIENCE).is_ok())
    });
}

fn wait<T>(request: impl Future<Output = Result<T, KafkaError>>) -> T {
    let (mut request, mut answer) = (std::pin::pin!(request), Poll::Pending);
    eventually(|| {
        answer = request.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        answer.is_ready()
    });
    let Poll::Ready(answer) = answer else { unreachable!("it was waited for") };
    answer.expect("the broker's answer")
}

fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "the broker never got there");
        std::thread::sleep(Duration::from_millis(5));
    }
}
