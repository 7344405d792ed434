//! Kafka through the library. The tests of the binary kill it.

mod connections;
mod reading;
mod writing;

use std::ops::RangeInclusive;
use std::sync::Arc;

use chunkwise_core::listener::ItemListener;
use chunkwise_core::protocol::Decider;
use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{
    ChunkContext, Error, Job, JobParameters, Launcher, Result, Step, Type, Value,
};
use chunkwise_queue::{Broker, QueueReader};
use chunkwise_row::Row;
use chunkwise_sql::{Database, State};
use tempfile::TempDir;
use test_servers::{Kafka, KafkaRecord, has_java};

use crate::suite::{Fixture, Message, copies, suite};

suite!(has_java().then(Kafka::shared));

impl Fixture for &Kafka {
    fn broker(&self) -> Broker {
        Broker::parse(&format!("kafka://{}", self.address())).unwrap()
    }

    fn queue(&self) -> String {
        self.topic(1, &[])
    }

    fn publish(&self, queue: &str, messages: &[Message]) {
        let record = |Message { id, mut headers, body }| {
            headers.extend(id.map(|id| ("chunkwise_id".to_owned(), id)));
            KafkaRecord { headers, ..KafkaRecord::new(0, String::from_utf8(body).unwrap()) }
        };
        self.send(queue, messages.iter().cloned().map(record));
    }

    fn drain(&self, queue: &str) -> Vec<Message> {
        let message = |KafkaRecord { value, headers, .. }| {
            let message = Message { headers, ..Message::of(value.unwrap()) };
            Message { id: message.header("chunkwise_id").map(str::to_owned), ..message }
        };
        self.committed(queue).into_iter().map(message).collect()
    }
}

/// Where a job puts its records, and so where its offsets lie.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Into {
    Table,
    Topic,
}

/// A topic of two partitions, and a job that drains it.
#[derive(Clone)]
struct Drain {
    server: &'static Kafka,
    broker: Broker,
    into: Into,
    input: String,
    output: String,
    checkpoints: String,
    database: Database,
    launcher: Launcher,
    _folder: Arc<TempDir>,
}

impl Drain {
    /// `None` without Java.
    fn new(into: Into) -> Option<Self> {
        let server = has_java().then(Kafka::shared)?;
        let (input, output) = (server.topic(2, &[]), server.topic(1, &[]));
        let checkpoints = format!("{input}.checkpoints");
        let url = format!("kafka://{}?checkpoint-topic={checkpoints}", server.address());
        let folder = Arc::new(TempDir::new().unwrap());
        let database = Database::parse("sqlite:shop.db").unwrap().relative_to(folder.path());
        database.connect().unwrap().execute("CREATE TABLE orders (id INTEGER)", &[]).unwrap();
        let (broker, launcher) =
            (Broker::parse(&url).unwrap(), Launcher::new(MemoryRepository::new()));
        Some(Self {
            server,
            broker,
            into,
            input,
            output,
            checkpoints,
            database,
            launcher,
            _folder: folder,
        })
    }

    fn both() -> impl Iterator<Item = Self> {
        [Into::Table, Into::Topic].into_iter().map_while(Self::new)
    }

    fn send(&self, ids: RangeInclusive<i32>) {
        self.server.send(&self.input, orders(ids));
    }

    fn reader(&self) -> QueueReader {
        self.broker.reader(&self.input).types([("id", Type::Integer)])
    }

    /// Runs or resumes the instance of this night, and returns how many records it has read.
    fn run(&self, night: i64) -> Result<u64> {
        self.run_with(night, 0, || Ok(()))
    }

    /// Calls `act` when it has read the `nth` record.
    fn run_with(
        &self,
        night: i64,
        nth: i32,
        act: impl Fn() -> Result<()> + Clone + Send + Sync + 'static,
    ) -> Result<u64> {
        let step = Step::chunk("drain", 2).reader(copies(self.reader()));
        let step = step.item_listener(AtRecord { left: nth, act });
        let step = match self.into {
            Into::Table => step.writer(self.database.table("orders")),
            Into::Topic => step.writer(self.broker.writer(&self.output)),
        };
        self.launch(step, night)
    }

    fn launch(&self, step: Step, night: i64) -> Result<u64> {
        let job = Job::builder(&self.input).step(step).build()?;
        let execution = self.launcher.run(&job, JobParameters::new().with("night", night)).unwrap();
        let failure = execution.failures().next().cloned();
        failure.map_or_else(|| Ok(execution.steps[0].counters.read), Err)
    }

    /// The ids that have landed, in order.
    fn landed(&self) -> Vec<i32> {
        let mut ids: Vec<i32> = match self.into {
            Into::Table => {
                let rows = self.database.connect().unwrap().query("SELECT id FROM orders", &[]);
                rows.unwrap().iter().map(|row| row[0].to_string().parse().unwrap()).collect()
            }
            Into::Topic => self.server.committed(&self.output).iter().map(id).collect(),
        };
        ids.sort_unstable();
        ids
    }

    fn offsets_record(&self, value: &str) -> KafkaRecord {
        KafkaRecord {
            key: Some(format!("offsets/{0}/{0}", self.input)),
            ..KafkaRecord::new(0, value)
        }
    }

    /// Does what the hint of `error` says, which must be to set the offsets to `offsets`.
    fn follow_hint(&self, error: &Error, offsets: &str) {
        let hint = error.hint().unwrap();
        let start = hint.find(offsets).unwrap_or_else(|| panic!("{hint}"));
        let value = hint[start..].split('`').next().unwrap();
        assert!(hint.contains(&format!("{0}/{0}", self.input)), "{hint}");
        match self.into {
            Into::Table => {
                let state = State::offsets(&self.input, &self.input);
                state.set(&self.database, &Value::from(value)).unwrap();
            }
            Into::Topic => self.server.send(&self.checkpoints, [self.offsets_record(value)]),
        }
    }
}

#[derive(Clone)]
struct AtRecord<F> {
    left: i32,
    act: F,
}

impl<F: Fn() -> Result<()> + Send + 'static> ItemListener<Row, Row> for AtRecord<F> {
    fn after_read(&mut self, _: &Row, _: &mut ChunkContext<'_>) -> Result<()> {
        self.left -= 1;
        if self.left == 0 { (self.act)() } else { Ok(()) }
    }
}

/// Even ids go to partition 0, and odd ones to 1.
fn orders(ids: RangeInclusive<i32>) -> impl Iterator<Item = KafkaRecord> {
    ids.map(|id| KafkaRecord::new(id % 2, format!(r#"{{"id":{id}}}"#)))
}

fn id(record: &KafkaRecord) -> i32 {
    let value: serde_json::Value = serde_json::from_str(record.value.as_ref().unwrap()).unwrap();
    value["id"].as_i64().unwrap().try_into().unwrap()
}

#[track_caller]
fn refused<T: std::fmt::Debug>(outcome: Result<T>, class: &str, words: &str) -> Error {
    let error = outcome.unwrap_err();
    assert!(error.is(class) && error.to_string().contains(words), "{error:?}");
    error
}
