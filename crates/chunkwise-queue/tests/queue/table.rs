//! What is particular to queues that are tables.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chunkwise_core::protocol::Decider;
use chunkwise_core::repository::{MemoryRepository, Repository};
use chunkwise_core::{
    ChunkContext, Decimal, Error, Job, JobParameters, Launcher, Propagation, Result, Skip, Step,
    StepExecution, TransactionSettings, Type, Value, adapter,
};
use chunkwise_queue::{Broker, QueueReader};
use chunkwise_row::{ReadTyped, Row, WriteTyped};
use chunkwise_sql::{Database, Dialect};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use test_servers::{MariaDb, Postgres};

use crate::suite::{Fixture, Message, copies};

mod on_sqlite {
    crate::suite::suite!(Some(super::Scratch::new(super::Dialect::Sqlite)));
}

mod on_postgres {
    crate::suite::suite!(Some(super::Scratch::new(super::Dialect::Postgres)));
}

mod on_mariadb {
    crate::suite::suite!(Some(super::Scratch::new(super::Dialect::Mysql)));
}

/// An empty database.
pub struct Scratch {
    pub database: Database,
    url: String,
    _folder: TempDir,
}

impl Scratch {
    pub fn new(dialect: Dialect) -> Self {
        let folder = TempDir::new().unwrap();
        let url = match dialect {
            Dialect::Postgres => Postgres::shared().database(),
            Dialect::Mysql => MariaDb::shared().database(),
            _ => format!("sqlite:{}", folder.path().join("shop.db").display()),
        };
        Self { database: Database::parse(&url).unwrap(), url, _folder: folder }
    }

    pub fn all() -> [Self; 3] {
        [Dialect::Sqlite, Dialect::Postgres, Dialect::Mysql].map(Self::new)
    }

    pub fn servers() -> [Self; 2] {
        [Dialect::Postgres, Dialect::Mysql].map(Self::new)
    }

    /// The rows of `sql`, with `|` between values.
    pub fn sql(&self, sql: &str) -> Vec<String> {
        let rows = self.database.connect().unwrap().query(sql, &[]).unwrap();
        let text =
            |value: &Value| if value.is_null() { "NULL".to_owned() } else { value.to_string() };
        rows.iter().map(|row| row.iter().map(text).collect::<Vec<_>>().join("|")).collect()
    }

    /// Has a writer create the queue `name`, and put so many orders into it.
    pub fn fill(&self, name: &str, orders: i64) {
        let writer = self.broker().writer(name).create(true).typed();
        run(Step::chunk("fill", 100)
            .reader(move |_| Ok(adapter::iter(some(orders))))
            .writer(writer))
        .unwrap();
    }

    fn reader(&self, queue: &str) -> QueueReader {
        self.broker()
            .reader(queue)
            .types([("n", Type::Integer)])
            .idle_timeout(Duration::from_millis(20))
    }

    /// A step that shows `seen` the first column of each chunk.
    fn taking(
        &self,
        reader: QueueReader,
        size: usize,
        seen: impl Fn(Vec<i64>) -> Result<()> + Clone + Send + Sync + 'static,
    ) -> Step {
        let writer = adapter::writer(move |rows: &[Row], _: &mut ChunkContext<'_>| {
            seen(rows.iter().map(|row| row.0[0].clone().get().unwrap()).collect())
        });
        let step = Step::chunk("take", size).reader(copies(reader));
        step.writer(writer).connection(self.database.clone())
    }
}

impl Fixture for Scratch {
    fn broker(&self) -> Broker {
        self.database.clone().into()
    }

    fn queue(&self) -> String {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let name = format!("queue_{}", MADE.fetch_add(1, Ordering::Relaxed));
        self.fill(&name, 0);
        name
    }

    fn publish(&self, queue: &str, messages: &[Message]) {
        let values = messages.iter().flat_map(|Message { id, headers, body }| {
            let headers = serde_json::Value::from_iter(headers.iter().cloned()).to_string();
            [Value::from(id.clone()), headers.into(), str::from_utf8(body).unwrap().into()]
        });
        let rows = vec!["(?, ?, ?)"; messages.len()].join(", ");
        let sql = format!("INSERT INTO {queue} (message_id, headers, body) VALUES {rows}");
        self.database.connect().unwrap().execute(&sql, &values.collect::<Vec<_>>()).unwrap();
    }

    fn drain(&self, queue: &str) -> Vec<Message> {
        let sql =
            format!("SELECT message_id, coalesce(headers, '{{}}'), body FROM {queue} ORDER BY id");
        let message = |row: Vec<Value>| {
            let headers: serde_json::Map<_, _> = serde_json::from_str(&row[1].to_string()).unwrap();
            let headers = headers
                .into_iter()
                .filter_map(|(name, value)| Some((name, value.as_str()?.to_owned())));
            Message {
                id: row[0].clone().get().unwrap(),
                headers: headers.collect(),
                body: row[2].to_string().into_bytes(),
            }
        };
        self.database
            .connect()
            .unwrap()
            .query(&sql, &[])
            .unwrap()
            .into_iter()
            .map(message)
            .collect()
    }

    fn database(&self) -> Option<Database> {
        Some(self.database.clone())
    }

    /// Its reader looks once more before it ends.
    fn idle_timeout(&self) -> Duration {
        Duration::from_millis(20)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub n: i64,
    pub note: Option<String>,
}

pub fn some(orders: i64) -> Vec<Order> {
    (1..=orders).map(|n| Order { n, note: None }).collect()
}

/// Runs `step` as a job that no database has seen.
pub fn run(step: Step) -> Result<StepExecution> {
    let repository = MemoryRepository::new();
    let job = Job::builder(repository.id()).step(step).build()?;
    let mut execution = Launcher::new(repository).run(&job, JobParameters::new()).unwrap();
    let failure = execution.failures().next().cloned();
    failure.map_or_else(|| Ok(execution.steps.remove(0)), Err)
}

fn only<const N: usize>(wanted: [i64; N]) -> impl Fn(Vec<i64>) -> Result<()> + Clone {
    move |chunk| {
        assert_eq!(chunk, wanted);
        Ok(())
    }
}

#[track_caller]
pub fn assert_says(error: &Error, words: &str) {
    assert!(error.to_string().contains(words), "`{words}` is not in: {error}");
}

#[test]
fn bodies_of_any_size_come_back_exact_and_in_order() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Payment {
        id: String,
        amount: Decimal,
        memo: String,
    }
    #[derive(Deserialize)]
    struct Received {
        id: String,
        amount: Decimal,
        memo: String,
        message: String,
        headers: serde_json::Value,
    }
    let payment = |n: usize| Payment {
        id: format!("p'{n}?"),
        amount: format!("12345678901234567890.{n:03}").parse().unwrap(),
        memo: "é\0😀".repeat(if n % 100 == 7 { 60_000 } else { 1 }),
    };
    let sent: Vec<_> = (0..450).map(payment).collect();
    for scratch in Scratch::all() {
        let writer = scratch.broker().writer("Pay ments").create(true).id("id").headers(["id"]);
        let items = sent.clone();
        run(Step::chunk("fill", 1000)
            .reader(move |_| Ok(adapter::iter(items.clone())))
            .writer(writer.typed()))
        .unwrap();

        let (broker, received) = (scratch.broker(), Arc::new(Mutex::new(Vec::new())));
        let reader = move |_: &_| {
            let types = [("id", Type::Text), ("amount", Type::Decimal), ("memo", Type::Text)];
            let reader = broker
                .reader("Pay ments")
                .types(types)
                .id_column("message")
                .headers_column("headers");
            Ok(reader.idle_timeout(Duration::from_millis(20)).typed::<Received>())
        };
        let all = Arc::clone(&received);
        let writer = adapter::writer(move |items: &[Received], _: &mut ChunkContext<'_>| {
            for Received { id, amount, memo, message, headers } in items {
                assert!(message == id && headers["id"] == **id);
                all.lock().unwrap().push(Payment {
                    id: id.clone(),
                    amount: amount.clone(),
                    memo: memo.clone(),
                });
            }
            Ok(())
        });
        run(Step::chunk("take", 200)
            .reader(reader)
            .writer(writer)
            .connection(scratch.database.clone()))
        .unwrap();
        assert!(*received.lock().unwrap() == sent);
    }
}

#[test]
fn a_commit_deletes_just_the_rows_that_its_chunk_holds() {
    for scratch in Scratch::all() {
        scratch.fill("orders", 12);
        let only_first = |chunk: Vec<i64>| {
            if chunk == [1, 2, 3, 4, 5] { Ok(()) } else { Err(Error::config("no more")) }
        };
        assert_says(
            &run(scratch.taking(scratch.reader("orders"), 5, only_first)).unwrap_err(),
            "no more",
        );
        assert_eq!(scratch.sql("SELECT min(id), count(*) FROM orders"), ["6|7"]);
    }
}

#[test]
fn a_row_that_commits_after_later_ones_is_not_missed() {
    for scratch in Scratch::servers() {
        scratch.fill("orders", 0);
        let mut slow = scratch.database.connect().unwrap();
        slow.begin(&TransactionSettings::default()).unwrap();
        slow.execute("INSERT INTO orders (body) VALUES ('{\"n\": 100}')", &[]).unwrap();
        scratch.fill("orders", 2);

        // It is not waited for.
        let step = run(scratch.taking(scratch.reader("orders"), 5, only([1, 2]))).unwrap();
        assert_eq!(step.counters.read, 2);
        drop(slow);

        let url = scratch.url.clone();
        let is_postgres = scratch.database.dialect() == Dialect::Postgres;
        let insert_below = move |chunk: Vec<i64>| {
            let forced = if is_postgres { "OVERRIDING SYSTEM VALUE" } else { "" };
            let sql =
                format!("INSERT INTO orders (id, body) {forced} VALUES (1, '{{\"n\": 100}}')");
            if chunk != [100] {
                Database::parse(&url)?.connect()?.execute(&sql, &[])?;
            }
            Ok(())
        };
        scratch.fill("orders", 2);
        let step = run(scratch.taking(scratch.reader("orders"), 5, insert_below)).unwrap();
        assert_eq!((step.counters.read, scratch.sql("SELECT id FROM orders")), (3, Vec::new()));
    }
}

#[test]
fn a_waiting_consumer_holds_no_lock() {
    for scratch in Scratch::all() {
        scratch.fill("orders", 1);
        let reader = scratch
            .reader("orders")
            .idle_timeout(Duration::from_secs(300))
            .max_wait(Duration::from_secs(300));
        let until_zero =
            |chunk: Vec<i64>| if chunk == [0] { Err(Error::config("the end")) } else { Ok(()) };
        let step = scratch.taking(reader, 5, until_zero);
        let consumer = std::thread::spawn(|| run(step));
        let is_empty = |_| {
            std::thread::sleep(Duration::from_millis(50));
            scratch.sql("SELECT id FROM orders").is_empty()
        };
        assert!((0..1000).any(is_empty));
        std::thread::sleep(Duration::from_millis(200));
        // This waits for every transaction that has touched the table.
        scratch.sql("ALTER TABLE orders ADD COLUMN more INT");
        scratch.sql("INSERT INTO orders (body) VALUES ('{\"n\": 0}')");
        assert_says(&consumer.join().unwrap().unwrap_err(), "the end");
    }
}

#[test]
fn bad_rows_move_to_the_dead_letters_with_all_that_they_had() {
    for scratch in Scratch::all() {
        scratch.fill("orders", 1);
        scratch.sql(
            r#"INSERT INTO orders (message_id, headers, body) VALUES ('a', '{"rate": 0.10, "in": [1]}', '{"n": '),
               ('b', 'none', '{"n": 3}'), ('c', NULL, ''), (NULL, NULL, '{"n": 2}')"#,
        );
        let mut bodies = vec![r#"a|{"n": "#, r#"b|{"n": 3}"#, "c|"];
        if scratch.database.dialect() == Dialect::Sqlite {
            scratch.sql("INSERT INTO orders (message_id, body) VALUES ('d', x'ff00')");
            bodies.push(r"d|\xff00");
        }
        let reader = scratch.reader("orders").dead_letter("dead");
        let step = scratch.taking(reader, 10, only([1, 2]));
        assert_says(&run(step.clone()).unwrap_err(), "orders:2");
        assert_eq!(scratch.sql("SELECT count(*) FROM dead"), ["0"]);

        let counters = run(step.skip(Skip::up_to(9).on("data"))).unwrap().counters;
        assert_eq!([counters.written, counters.read_skips], [2, bodies.len() as u64]);
        assert_eq!(scratch.sql("SELECT message_id, body FROM dead ORDER BY id"), bodies);
        let headers = scratch.sql("SELECT headers FROM dead ORDER BY id");
        assert!(
            headers[0].starts_with(r#"{"in":[1],"rate":0.10,"chunkwise_queue":"orders""#),
            "{headers:?}"
        );
        assert!(headers[1].contains(r#""chunkwise_unreadable_headers":"none""#), "{headers:?}");
        assert!(scratch.sql("SELECT id FROM orders").is_empty());
    }
}

#[test]
fn an_ordinary_user_takes_from_a_table_and_from_a_view() {
    for scratch in Scratch::servers() {
        let is_postgres = scratch.database.dialect() == Dialect::Postgres;
        scratch.fill("orders", 6);
        scratch.sql("CREATE VIEW odd AS SELECT * FROM orders WHERE id % 2 = 1");
        scratch.sql("CREATE USER clerk");
        let grant = |rights: &str| match is_postgres {
            true => scratch.sql(&format!("GRANT {rights} ON ALL TABLES IN SCHEMA public TO clerk")),
            false => scratch.sql(&format!("GRANT {rights}, SHOW VIEW ON * TO clerk")),
        };
        let url = scratch.url.replace(if is_postgres { "postgres@" } else { "root@" }, "clerk@");
        let clerk = Scratch {
            database: Database::parse(&url).unwrap(),
            url,
            _folder: TempDir::new().unwrap(),
        };
        grant("SELECT, INSERT, UPDATE");
        assert_says(&clerk.reader("orders").check().problems[0], "denied");
        grant("DELETE");
        for (queue, wanted) in [("odd", [1, 3, 5]), ("orders", [2, 4, 6])] {
            assert_eq!(clerk.reader(queue).check().problems, []);
            let step = clerk.taking(clerk.reader(queue), 5, only(wanted));
            assert_eq!(run(step).unwrap().counters.read, 3);
        }
    }
}

#[test]
fn what_cannot_commit_with_the_chunk_is_refused() {
    for scratch in Scratch::all() {
        let taking = |queue| scratch.taking(scratch.reader(queue), 5, |_| Ok(()));
        scratch.fill("orders", 1);
        let elsewhere = Scratch::new(Dialect::Sqlite);
        let error = run(taking("orders").connection(elsewhere.database.clone())).unwrap_err();
        assert_says(&error, "has its checkpoint elsewhere");
        let error = run(taking("orders").propagation(Propagation::NotSupported)).unwrap_err();
        assert_says(&error, "has no transaction");
        assert_says(&run(taking("absent")).unwrap_err(), "no such table");
        scratch.sql("CREATE TABLE plain (id BIGINT, body TEXT)");
        assert_says(&run(taking("plain")).unwrap_err(), "no column `message_id`");
        let (change, refusal) = match scratch.database.dialect() {
            Dialect::Postgres => ("SET UNLOGGED", "UNLOGGED"),
            Dialect::Mysql => ("ENGINE = MyISAM", "MyISAM"),
            _ => continue,
        };
        scratch.sql(&format!("ALTER TABLE orders {change}"));
        assert_says(&run(taking("orders")).unwrap_err(), refusal);
        assert_says(&scratch.broker().writer("orders").check().problems[0], refusal);
        assert_eq!(scratch.sql("SELECT count(*) FROM orders"), ["1"]);
    }
}
