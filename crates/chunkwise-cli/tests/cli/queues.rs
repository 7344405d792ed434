//! What a broker that is acknowledged after the commit must withstand. Each broker's module calls these.

use std::collections::BTreeSet;
use std::ops::{Deref, Range};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::world::{Ended, KILLED, KINDS, Kind, Running, Server, World, eventually, random};

/// A broker, and a client of it that is not chunkwise.
pub trait Queues {
    fn url(&self) -> String;

    /// Makes an empty durable queue, and returns its name.
    fn queue(&self) -> String;

    /// Persistent, and in order.
    fn publish(&self, queue: &str, bodies: &[String]);

    /// Takes out all that the queue has, once its consumers are gone.
    fn drain(&self, queue: &str) -> Vec<String>;

    fn crash(&self);

    fn resume(&self);
}

pub const RUN: &str = "run job.toml --json";
pub const DEDUP: &str = "dedup = { key = [\"order_id\"] }";
const RETRY: &str =
    "retry = { attempts = 3, include = [\"transient\"], backoff = \"50ms\", reconnect = \"3m\" }";
const SKIP: &str = "skip = { limit = 100, include = [\"data\", \"transient\"] }";
const UPDATE: &str = "type = \"sql\"\nsql = \"UPDATE inventory SET stock = stock - :quantity WHERE product = :product\"";
const PRODUCTS: u64 = 5;

/// A queue of orders, and a job that lowers the stock by each. An order that counted twice would show.
pub struct Stock<'a> {
    world: World,
    broker: &'a dyn Queues,
    pub queue: String,
    orders: u64,
}

impl<'a> Stock<'a> {
    pub fn new(mut world: World, broker: &'a dyn Queues, orders: u64) -> Self {
        world.env.push(("BROKER_URL", broker.url()));
        world
            .sql("CREATE TABLE inventory (product VARCHAR(20) PRIMARY KEY, stock BIGINT NOT NULL)");
        let products: Vec<_> = (0..PRODUCTS).map(|product| format!("('p{product}', 0)")).collect();
        world.sql(&format!("INSERT INTO inventory VALUES {}", products.join(", ")));
        let queue = broker.queue();
        let job = format!(
            r#"name = "stock"

[connections]
shop = "${{env.SHOP_URL}}"
broker = "${{env.BROKER_URL}}"

[[step]]
name = "apply"
commit-interval = 100

[step.reader]
type = "queue"
connection = "broker"
queue = "{queue}"
types = {{ order_id = "integer", product = "text", quantity = "integer" }}
idle-timeout = "300ms"
{DEDUP}

[step.writer]
connection = "shop"
{UPDATE}
"#
        );
        world.write("job.toml", job);
        let stock = Self { world, broker, queue, orders };
        stock.send(0..orders);
        stock
    }

    pub fn send(&self, orders: Range<u64>) {
        self.broker
            .publish(&self.queue, &orders.map(|id| order(id).to_string()).collect::<Vec<_>>());
    }

    /// Adds a line to the step's own table.
    pub fn set(&self, setting: &str) {
        self.edit("job.toml", "[[step]]", &format!("[[step]]\n{setting}"));
    }

    pub fn set_on_reader(&self, setting: &str) {
        self.edit("job.toml", "[step.reader]", &format!("[step.reader]\n{setting}"));
    }

    pub fn guarantee(&self) -> Value {
        self.run("check job.toml --connect --json").expect(0).json()["steps"][0]["guarantee"]
            .clone()
    }

    /// The sum of the quantities that have been applied.
    pub fn sold(&self) -> u64 {
        self.sql("SELECT -sum(stock) FROM inventory").parse().unwrap()
    }

    #[track_caller]
    pub fn assert_exact(&self) {
        let sold = |product| {
            (0..self.orders).filter(|id| id % PRODUCTS == product).map(quantity).sum::<u64>()
        };
        let expected: Vec<_> = (0..PRODUCTS).map(|product| format!("-{}", sold(product))).collect();
        assert_eq!(self.sql("SELECT stock FROM inventory ORDER BY product"), expected.join("\n"));
        assert_eq!(self.total("apply", "written"), self.orders);
        assert_eq!(self.broker.drain(&self.queue), [""; 0]);
    }
}

impl Deref for Stock<'_> {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

fn quantity(id: u64) -> u64 {
    id % 7 + 1
}

fn order(id: u64) -> Value {
    json!({ "order_id": id, "product": format!("p{}", id % PRODUCTS), "quantity": quantity(id) })
}

/// Kills run after run until one gets through, and returns how many it killed.
pub fn kill_at_random(world: &World) -> usize {
    let mut random = random();
    // The wait grows, so that a machine of any speed gets through, after many kills.
    let kills = (1..).take_while(|round| {
        let running = Running::of(&mut world.command(RUN));
        std::thread::sleep(Duration::from_micros(random.u64(..round * round * 2_000)));
        let ended = running.signal(Signal::KILL).wait();
        assert!([KILLED, 0, 4].contains(&ended.status), "{ended:?}");
        ended.status == KILLED
    });
    kills.count()
}

pub fn the_stock_is_exact_under_kills_at_random_moments(broker: &dyn Queues) {
    for kind in KINDS {
        let stock = Stock::new(World::new(kind), broker, 3000);
        assert_eq!(stock.guarantee(), "exactly-once");
        assert!(kill_at_random(&stock) >= 3);
        stock.assert_exact();
    }
}

pub fn the_stock_is_exact_under_a_kill_at_each_point(broker: &dyn Queues) {
    let points = [
        "opened",
        "written:2",
        "decided",
        "decided:2",
        "acknowledged:2",
        "mirrored",
        "complete",
        "stepended",
    ];
    for kind in KINDS {
        let stock = Stock::new(World::new(kind), broker, 950);
        // The producer's own repeats.
        stock.send(940..950);
        for point in points {
            stock.run_to(point, RUN).expect(KILLED);
        }
        stock.run(RUN).expect(0);
        stock.assert_exact();
    }
}

pub fn best_effort_lets_a_duplicate_through_and_dedup_or_idempotence_removes_it(
    broker: &dyn Queues,
) {
    // The first chunk is committed, and the broker never hears of it.
    let killed_between_the_commits = |edits: &[(&str, &str)], guarantee: &str| {
        let stock = Stock::new(World::new(Kind::Sqlite), broker, 150);
        stock
            .sql("CREATE TABLE sales (order_id BIGINT PRIMARY KEY, product TEXT, quantity BIGINT)");
        // So that only its size closes the chunk.
        let (brisk, patient) =
            ("idle-timeout = \"300ms\"", "idle-timeout = \"1m\"\nmax-wait = \"1m\"");
        stock.edit("job.toml", brisk, patient);
        edits.iter().for_each(|(old, new)| stock.edit("job.toml", old, new));
        assert_eq!(stock.guarantee(), guarantee);
        stock.run_to("decided", RUN).expect(KILLED);
        stock.edit("job.toml", patient, brisk);
        stock.run(RUN).expect(0);
        stock
    };
    let sum = |orders: Range<u64>| orders.map(quantity).sum::<u64>();

    let alone = killed_between_the_commits(&[(DEDUP, "")], "at-least-once");
    assert_eq!(alone.sold(), sum(0..150) + sum(0..100));

    let deduplicated = killed_between_the_commits(&[], "exactly-once");
    deduplicated.assert_exact();
    assert!(deduplicated.run("check job.toml").stdout.contains("7d"));
    assert_eq!(deduplicated.total("apply", "filtered"), 100);

    let upsert = "type = \"table\"\ntable = \"sales\"\nmode = \"upsert\"\nidempotent = true";
    let idempotent = killed_between_the_commits(&[(DEDUP, ""), (UPDATE, upsert)], "exactly-once");
    assert_eq!(idempotent.total("apply", "written"), 250);
    assert_eq!(
        idempotent.sql("SELECT count(*), sum(quantity) FROM sales"),
        format!("150|{}", sum(0..150))
    );
}

/// Runs the job in each of `worlds` up to its point, and lets all go on while a server is down.
pub fn through_an_outage(
    worlds: &[(&World, &str)],
    crash: impl Fn(),
    resume: impl Fn(),
) -> Vec<Ended> {
    let paused: Vec<_> = worlds.iter().map(|(world, point)| world.pause_at(point, RUN)).collect();
    crash();
    let running: Vec<_> = paused.into_iter().map(|job| job.signal(Signal::CONT)).collect();
    // So that they find it down, and not only changed.
    std::thread::sleep(Duration::from_millis(300));
    resume();
    running.into_iter().map(Running::wait).collect()
}

fn patient_stocks<'a>(
    broker: &'a dyn Queues,
    world: impl Fn() -> World,
) -> [(Stock<'a>, &'static str); 4] {
    [("written:2", false), ("written:2", true), ("decided:2", false), ("acknowledged:2", false)]
        .map(|(point, is_transactional)| {
            let stock = Stock::new(world(), broker, 450);
            stock.set(&format!("{RETRY}\n{SKIP}"));
            stock.set_on_reader(&format!("transactional = {is_transactional}"));
            (stock, point)
        })
}

#[track_caller]
fn assert_retried(ended: Ended) {
    let ended = ended.expect(0).says(&["transient.connection"]);
    assert_eq!(ended.json()["exit_code"], "COMPLETED", "{ended:?}");
}

/// For a broker of the test's own.
pub fn a_lost_broker_is_retried_and_never_skipped(broker: &dyn Queues) {
    let stocks = patient_stocks(broker, || World::new(Kind::Sqlite));
    let impatient = Stock::new(World::new(Kind::Sqlite), broker, 450);
    impatient.set(SKIP);
    let (sending, queue) = sender(broker, 450);
    sending.edit("job.toml", "[[step]]", &format!("[[step]]\n{RETRY}\n{SKIP}"));
    let mut worlds: Vec<_> = stocks.iter().map(|(stock, point)| (&**stock, *point)).collect();
    worlds.extend([(&sending, "written:2"), (&*impatient, "decided:2")]);

    // These two first reach for the broker while it is down.
    let late = Stock::new(World::new(Kind::Sqlite), broker, 50);
    let (late_sending, late_queue) = sender(broker, 50);
    for world in [&*late, &late_sending] {
        world.edit("job.toml", "[[step]]", &format!("[[step]]\n{RETRY}"));
        worlds.push((world, "stepcreated"));
    }

    let mut ended = through_an_outage(&worlds, || broker.crash(), || broker.resume());
    ended.split_off(ended.len() - 2).into_iter().for_each(|ended| _ = ended.expect(0));
    late.assert_exact();
    assert_all_sent(&broker.drain(&late_queue), 50);
    ended.pop().unwrap().expect(1).says(&["transient.connection"]);
    impatient.run(RUN).expect(0);
    impatient.assert_exact();
    ended.into_iter().for_each(assert_retried);
    stocks.iter().for_each(|(stock, _)| stock.assert_exact());
    assert_all_sent(&broker.drain(&queue), 450);
}

pub fn a_lost_database_is_retried_and_never_skipped(broker: &dyn Queues) {
    for server in Server::each() {
        let stocks = patient_stocks(broker, || World::on(&server));
        let worlds: Vec<_> = stocks.iter().map(|(stock, point)| (&**stock, *point)).collect();
        through_an_outage(&worlds, || server.crash(), || server.resume())
            .into_iter()
            .for_each(assert_retried);
        stocks.iter().for_each(|(stock, _)| stock.assert_exact());
    }
}

pub fn a_bad_message_that_ends_the_transaction_costs_no_other_its_write(broker: &dyn Queues) {
    let stock = Stock::new(World::new(Kind::Sqlite), broker, 150);
    stock.sql(
        "CREATE TRIGGER no_returns BEFORE UPDATE ON inventory WHEN NEW.stock > OLD.stock
         BEGIN SELECT RAISE(ROLLBACK, 'no returns'); END",
    );
    let bad = |id| json!({ "order_id": id, "product": "p0", "quantity": -1 }).to_string();
    broker.publish(
        &stock.queue,
        &[bad(1000), order(150).to_string(), bad(1001), order(151).to_string()],
    );
    let stock = Stock { orders: 152, ..stock };
    stock.set("skip = { limit = 2, include = [\"data\", \"raised\"] }");
    stock.set_on_reader("transactional = true\nmessage = { id = \"id\", redelivered = \"again\", headers = \"headers\" }");
    assert_eq!(stock.run(RUN).expect(0).json()["steps"][0]["write_skips"], 2);
    stock.assert_exact();
}

pub fn bad_messages_are_set_aside_once_under_kills_and_replayed(broker: &dyn Queues) {
    for kind in KINDS {
        let (stock, dead) = (Stock::new(World::new(kind), broker, 20), broker.queue());
        let bad = [
            r#"{"order_id":20,"product":"p0","quantity":"seven"}"#,
            r#"{"product":"p1","quantity":1}"#,
            "{\n  \"order_id\": 22,\n  \"product\": \"gone\",\n  \"quantity\": 2\n}",
            r#"{"order_id":23,"product":"p3","quantity":3"#,
        ];
        broker.publish(&stock.queue, &bad.map(String::from));
        stock.set(SKIP);
        stock.set_on_reader(&format!("dead-letter = \"{dead}\""));
        for point in ["written", "decided"] {
            stock.run_to(point, RUN).expect(KILLED);
        }
        assert_eq!(stock.run(RUN).expect(0).json()["exit_code"], "COMPLETED WITH SKIPS");
        stock.assert_exact();
        assert_eq!(BTreeSet::from_iter(broker.drain(&dead)), bad.map(String::from).into());
        let rejects = stock.run("rejects 1 --json").expect(0).json();
        let classes: Vec<_> =
            rejects.as_array().unwrap().iter().map(|reject| &reject["class"]).collect();
        assert_eq!(classes, ["data.conversion", "data.missing", "data.missing", "data.parse"]);

        stock.run("rejects 1 --export bad.jsonl").expect(0);
        let mends = [
            ("\"seven\"", "7"),
            ("{\"product\"", "{\"order_id\":21,\"product\""),
            ("gone", "p2"),
            (":3\n", ":3}\n"),
        ];
        mends.iter().for_each(|(old, new)| stock.edit("bad.jsonl", old, new));
        stock.run_to("decided", "replay 1 bad.jsonl").expect(KILLED);
        stock.run("replay 1 bad.jsonl").expect(0);
        // The producer sends them again too.
        stock.send(20..24);
        stock.run("run job.toml --next").expect(0);
        Stock { orders: 24, ..stock }.assert_exact();
    }
}

pub fn a_signal_stops_a_step_that_waits(broker: &dyn Queues) {
    let stock = Stock::new(World::new(Kind::Postgres), broker, 30);
    stock.edit("job.toml", "300ms", "1h");
    let running = Running::of(&mut stock.command(RUN));
    eventually(|| stock.sold() == (0..30).map(quantity).sum::<u64>());
    let open = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state LIKE 'idle in%'";
    assert_eq!(stock.sql(open), "0");
    running.signal(Signal::TERM).wait().expect(3);
    stock.assert_exact();
}

/// A job that sends so many numbers from a file, and its queue.
fn sender(broker: &dyn Queues, count: u64) -> (World, String) {
    let (mut world, queue) = (World::new(Kind::Sqlite), broker.queue());
    world.env.push(("BROKER_URL", broker.url()));
    world.write("numbers.csv", (0..count).fold("n\n".to_owned(), |file, n| format!("{file}{n}\n")));
    let job = format!(
        r#"name = "send"
connections = {{ shop = "${{env.SHOP_URL}}", broker = "${{env.BROKER_URL}}" }}

[[step]]
name = "send"
commit-interval = 100
transaction = {{ connection = "shop" }}
reader = {{ type = "csv", path = "numbers.csv", types = {{ n = "integer" }} }}
writer = {{ type = "queue", connection = "broker", queue = "{queue}", id = "n" }}
"#
    );
    world.write("job.toml", job);
    (world, queue)
}

/// Each is there, and its first copy stands in order.
#[track_caller]
fn assert_all_sent(bodies: &[String], count: u64) {
    let mut seen = BTreeSet::new();
    let firsts: Vec<_> = bodies.iter().filter(|body| seen.insert(*body)).cloned().collect();
    assert_eq!(firsts, (0..count).map(|n| format!("{{\"n\":{n}}}")).collect::<Vec<_>>());
}

pub fn publishing_under_kills_loses_nothing(broker: &dyn Queues) {
    let (world, queue) = sender(broker, 450);
    let checked = world.run("check job.toml --connect --json").expect(0).json();
    assert_eq!(checked["steps"][0]["guarantee"], "at-least-once");
    for point in ["written:2", "sent:2", "decided"] {
        world.run_to(point, RUN).expect(KILLED);
    }
    world.run(RUN).expect(0);
    let sent = broker.drain(&queue);
    assert_all_sent(&sent, 450);
    assert_eq!(sent.len(), 550, "only the chunk that was sent and not committed comes twice");

    let (world, queue) = sender(broker, 3000);
    assert!(kill_at_random(&world) >= 3);
    assert_all_sent(&broker.drain(&queue), 3000);
}
