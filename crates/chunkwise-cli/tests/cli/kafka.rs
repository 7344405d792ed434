//! Kafka under kills of the process and of the broker.

use std::ops::{Deref, RangeInclusive};
use std::time::Duration;

use chunkwise::Point;
use rustix::process::Signal;
use serde_json::{Value, json};
use test_servers::{Kafka, KafkaRecord, has_java};

use crate::world::{KILLED, Kind, World, random};

const RUN: &str = "run job.toml night=1";

#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    File,
    Table,
    Topic,
}

const ROUTES: [(End, End); 3] =
    [(End::Topic, End::Table), (End::File, End::Topic), (End::Topic, End::Topic)];

/// A job that copies ids, ten to a chunk. Nothing but the job keeps one from landing twice.
struct Pipe<'k> {
    world: World,
    kafka: &'k Kafka,
    route: (End, End),
    input: String,
    output: String,
}

impl Deref for Pipe<'_> {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl<'k> Pipe<'k> {
    fn new(kafka: &'k Kafka, kind: Kind, route: (End, End)) -> Self {
        let (world, input, output) = (World::new(kind), kafka.topic(2, &[]), kafka.topic(2, &[]));
        let types = r#"types = { id = "integer" }"#;
        let reader = match route.0 {
            End::File => format!(r#"type = "csv", path = "ids.csv", {types}"#),
            End::Table => {
                r#"type = "query", connection = "shop", sql = "SELECT id FROM ids", key = ["id"]"#
                    .to_owned()
            }
            End::Topic => {
                format!(r#"type = "queue", connection = "kafka", queue = "{input}", {types}"#)
            }
        };
        let writer = match route.1 {
            End::Topic => {
                format!(r#"type = "queue", connection = "kafka", queue = "{output}", key = "id""#)
            }
            _ => r#"type = "table", connection = "shop", table = "ids""#.to_owned(),
        };
        let job = format!(
            r#"name = "pipe"
[parameters]
night = {{ type = "integer" }}
[connections]
shop = "${{env.SHOP_URL}}"
kafka = "kafka://{}?checkpoint-topic={input}.checkpoints"
[[step]]
name = "copy"
guarantee = "exactly-once"
commit-interval = 10
reader = {{ {reader} }}
writer = {{ {writer} }}
"#,
            kafka.address()
        );
        world.write("job.toml", job);
        world.sql("CREATE TABLE ids (id INTEGER NOT NULL)");
        Self { world, kafka, route, input, output }
    }

    fn set(&self, setting: &str) {
        self.edit("job.toml", "commit-interval", &format!("{setting}\ncommit-interval"));
    }

    fn feed(&self, ids: RangeInclusive<i32>) {
        let list = |each: fn(i32) -> String, between| {
            ids.clone().map(each).collect::<Vec<_>>().join(between)
        };
        match self.route.0 {
            End::File => {
                self.write("ids.csv", format!("id\n{}\n", list(|id| id.to_string(), "\n")))
            }
            End::Table => {
                _ = self
                    .sql(&format!("INSERT INTO ids VALUES {}", list(|id| format!("({id})"), ",")))
            }
            End::Topic => self.send(ids.map(|id| json!({ "id": id }).to_string())),
        }
    }

    fn send(&self, values: impl IntoIterator<Item = impl Into<String>>) {
        let records = (0..).zip(values).map(|(at, value)| KafkaRecord::new(at % 2, value));
        self.kafka.send(&self.input, records);
    }

    fn landed(&self) -> Vec<i64> {
        let id = |record: KafkaRecord| {
            serde_json::from_str::<Value>(&record.value.unwrap()).unwrap()["id"].as_i64().unwrap()
        };
        let mut ids: Vec<_> = match self.route.1 {
            End::Topic => self.kafka.committed(&self.output).into_iter().map(id).collect(),
            _ => self.sql("SELECT id FROM ids").lines().map(|id| id.parse().unwrap()).collect(),
        };
        ids.sort_unstable();
        ids
    }

    #[track_caller]
    fn assert_exact(&self, count: i64) {
        assert_eq!(self.landed(), Vec::from_iter(1..=count), "{:?}", self.route);
        assert_eq!(self.total("copy", "written"), count as u64, "{:?}", self.route);
    }
}

/// They mostly wait for the broker, and so run side by side.
fn on_each(routes: &[(End, End)], test: impl Fn(Pipe<'_>) + Sync) {
    let Some(kafka) = has_java().then(Kafka::shared) else { return };
    std::thread::scope(|scope| {
        for route in routes {
            scope.spawn(|| test(Pipe::new(kafka, Kind::Postgres, *route)));
        }
    });
}

#[test]
fn each_night_takes_what_is_new_and_state_shows_and_sets_the_offsets() {
    let Some(kafka) = has_java().then(Kafka::shared) else { return };
    let pipe = Pipe::new(kafka, Kind::MariaDb, (End::Topic, End::Table));
    let read = |night| {
        pipe.run(&format!("run job.toml night={night} --json")).expect(0).json()["steps"][0]["read"]
            .take()
    };
    pipe.feed(1..=3);
    assert_eq!(read(1), 3);
    pipe.feed(4..=5);
    assert_eq!([read(2), read(3)], [2, 0]);
    pipe.assert_exact(5);

    let name = format!("pipe/{}", pipe.input);
    let state = pipe.run("state job.toml --json").expect(0).json()[0].take();
    assert_eq!([&state["kind"], &state["name"]], ["offsets", &name]);
    assert!(state["value"].as_str().unwrap().starts_with("0:3/2@"), "{state}");
    pipe.run(&format!("state job.toml --set {name}=first")).expect(0);
    pipe.run("run job.toml night=4").expect(1).says(&["`first` is not a list of partitions"]);
    pipe.run(&format!("state job.toml --set {name}=0:3,1:1")).expect(0);
    assert_eq!(read(4), 1);
    pipe.run(&format!("state job.toml --clear {name}")).expect(0);
    assert_eq!(read(5), 5);
}

#[test]
fn a_kill_at_each_point_changes_nothing() {
    on_each(&[&ROUTES[..], &[(End::Table, End::Topic)]].concat(), |pipe| {
        pipe.feed(1..=95);
        let acknowledged = (pipe.route.0 == End::Topic).then_some(&Point::Acknowledged);
        let (early, late) = Point::ALL.split_at(8);
        for point in early.iter().chain(acknowledged).chain(late) {
            pipe.run_to(&format!("{point:?}"), RUN).expect(KILLED);
        }
        pipe.run(RUN).expect(4);
        pipe.assert_exact(95);
    });
}

#[test]
fn kills_in_the_middle_of_transactions_change_nothing() {
    on_each(&ROUTES, |pipe| {
        let mut random = random();
        pipe.feed(1..=1500);
        for _ in 0..8 {
            let running = pipe.pause_at("synced:2", RUN).signal(Signal::CONT);
            std::thread::sleep(Duration::from_micros(random.u64(..15_000)));
            running.signal(Signal::KILL).wait().expect(KILLED);
        }
        pipe.run(RUN).expect(0);
        pipe.assert_exact(1500);
    });
}

#[test]
fn a_paused_owner_whose_lease_still_holds_is_fenced_by_the_decider() {
    on_each(&ROUTES, |pipe| {
        pipe.feed(1..=50);
        let old = pipe.pause_at("synced:2", RUN);
        pipe.run(&format!("{RUN} --repository sqlite:other.db --checkpoints adopt")).expect(0);
        assert_ne!(old.resume().status, 0);
        assert_eq!(pipe.landed(), Vec::from_iter(1..=50), "{:?}", pipe.route);
    });
}

#[test]
fn bad_json_is_a_reject_whose_mended_text_is_replayed_once() {
    on_each(&[ROUTES[0], ROUTES[2]], |pipe| {
        pipe.set(r#"skip = { limit = 5, include = ["data"] }"#);
        pipe.send([r#"{"id":1}"#, r#"{"id":2"#, r#"{"id":3}"#, r#"{"id":"four"}"#]);
        pipe.run_to("decided", RUN).expect(KILLED);
        assert_eq!(
            pipe.run(&format!("{RUN} --json")).expect(0).json()["exit_code"],
            "COMPLETED WITH SKIPS"
        );
        let rejects = pipe.run("rejects 1 --json").expect(0).json();
        assert_eq!([&rejects[0]["raw"], &rejects[1]["class"]], [r#"{"id":2"#, "data.conversion"]);
        assert_eq!(pipe.landed(), [1, 3]);

        pipe.run("rejects 1 --export bad.jsonl").expect(0);
        pipe.edit("bad.jsonl", ":2", ":2}");
        pipe.edit("bad.jsonl", r#""four""#, "4");
        pipe.run_to("decided", "replay 1 bad.jsonl").expect(KILLED);
        pipe.run("replay 1 bad.jsonl").expect(0);
        pipe.run("replay 1 bad.jsonl").expect(0).says(&["nothing was done"]);
        pipe.run("run job.toml night=2").expect(0);
        assert_eq!(pipe.landed(), [1, 2, 3, 4]);
    });
}

#[test]
fn beside_a_database_a_topic_is_written_at_least_once_unless_kafka_decides() {
    on_each(&[(End::File, End::Topic); 1], |pipe| {
        let table = r#"{ type = "table", connection = "shop", table = "ids" }"#;
        pipe.edit("job.toml", "writer = {", &format!("writer = [{table}, {{"));
        pipe.edit("job.toml", r#"key = "id" }"#, r#"key = "id" }]"#);
        pipe.feed(1..=15);
        pipe.run("check job.toml night=1").expect(2).says(&["sends them again"]);

        pipe.edit("job.toml", "guarantee", "#guarantee");
        pipe.run_to("sent", RUN).expect(KILLED);
        pipe.run(RUN).expect(0);
        assert_eq!((pipe.landed().len(), &*pipe.sql("SELECT count(*) FROM ids")), (25, "15"));

        let two_phases = r#"transaction = { connection = "kafka", coordination = "xa" }"#;
        pipe.edit("job.toml", "#guarantee", &format!("{two_phases}\nguarantee"));
        for point in ["prepared:2", "decided", "finished:2"] {
            pipe.run_to(point, "run job.toml night=2").expect(KILLED);
        }
        pipe.run("run job.toml night=2").expect(0);
        assert_eq!((pipe.landed().len(), &*pipe.sql("SELECT count(*) FROM ids")), (40, "30"));
        let prepared = "SELECT count(*) FROM pg_prepared_xacts WHERE database = current_database()";
        assert_eq!(pipe.sql(prepared), "0");
    });
}

#[test]
fn a_killed_broker_fails_the_step_or_is_waited_for_and_nothing_is_lost() {
    let Some(kafka) = has_java().then(Kafka::start) else { return };
    let pipes = [false, true].map(|retries| {
        ROUTES.map(|route| {
            let pipe = Pipe::new(&kafka, Kind::Sqlite, route);
            pipe.edit("job.toml", "?checkpoint", "?timeout=5&checkpoint");
            if retries {
                pipe.set(r#"retry = { attempts = 20, include = ["transient"] }"#);
            }
            match route {
                // More than a reader fetches ahead.
                (End::Topic, End::Table) => {
                    pipe.send(
                        (1..=100).map(|id| format!(r#"{{"id":{id}{}}}"#, " ".repeat(300_000))),
                    );
                }
                _ => pipe.feed(1..=100),
            }
            pipe
        })
    });
    let running =
        pipes.each_ref().map(|pipes| pipes.each_ref().map(|pipe| pipe.pause_at("synced:2", RUN)));
    kafka.crash();
    let [failing, waiting] = running.map(|running| running.map(|one| one.signal(Signal::CONT)));
    for running in failing {
        running.wait().expect(1).says(&["transient.connection"]);
    }
    kafka.resume();
    waiting.into_iter().for_each(|running| _ = running.wait().expect(0));
    pipes[0].iter().for_each(|pipe| _ = pipe.run(RUN).expect(0));
    pipes.iter().flatten().for_each(|pipe| pipe.assert_exact(100));
}

#[test]
fn the_example_publishes_a_file_and_loads_it() {
    let Some(kafka) = has_java().then(Kafka::shared) else { return };
    let mut world = World::new(Kind::Sqlite);
    world.env.push(("KAFKA_URL", format!("kafka://{}", kafka.address())));
    for name in ["publish.toml", "job.toml", "payments.csv"] {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/kafka");
        world.write(name, std::fs::read(format!("{folder}/{name}")).unwrap());
    }
    world.edit("job.toml", "sqlite:kafka.db", "${env.SHOP_URL}");
    world.run("check job.toml --connect").expect(2).says(&["there is no topic `payments`"]);
    kafka.create("payments", 3, &[]);
    for command in ["run publish.toml", "run job.toml --next", "run job.toml --next"] {
        world.run(command).expect(0);
    }
    assert_eq!(world.sql("SELECT count(*), round(100 * sum(amount)) FROM payments"), "3|47020");
}
