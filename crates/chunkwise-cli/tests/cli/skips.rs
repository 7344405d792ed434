//! Bad records: each is skipped once, and can be seen, mended and fed back.

use std::time::Duration;

use chunkwise::Point;
use rustix::process::Signal;
use serde_json::Value;

use crate::orders::RUN;
use crate::world::{KILLED, KINDS, Kind, Running, World, random};

const JOB: &str = r#"
name = "payments"
connections = { shop = "${env.SHOP_URL}" }
parameters = { chunk = { type = "integer", default = 100, identifying = false } }

[[step]]
name = "load"
commit-interval = "${params.chunk}"
skip = { limit = 100000, include = ["data"] }
reader = { type = "csv", path = "in.csv", types = { id = "integer", cents = "integer" } }
processor = [{ filter = "id % 10 <> 0" }, { validate = "cents <> 0", message = "nothing is paid" }]
writer = { type = "table", connection = "shop", table = "payments" }
"#;

/// For each phase, an amount that fails there, and the class of its error.
const FAULTS: [(&str, &str, &str); 3] = [
    ("read", "many", "data.conversion"),
    ("process", "0", "data.validation"),
    ("write", "-1", "data.constraint.check"),
];

struct Payments {
    world: World,
    rows: u64,
}

impl std::ops::Deref for Payments {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

/// Bad records come in runs of three, and each record takes two lines.
fn fault(id: u64) -> Option<(&'static str, &'static str, &'static str)> {
    FAULTS
        .get((id % 50) as usize)
        .copied()
        .filter(|(phase, ..)| *phase == "read" || !id.is_multiple_of(10))
}

fn record(id: u64) -> String {
    format!("{id},\"card\n4111-{id}\",{}", fault(id).map_or("7", |(_, cents, _)| cents))
}

impl Payments {
    fn new(world: World, rows: u64) -> Self {
        let records: String = (1..=rows).map(|id| record(id) + "\n").collect();
        world.write("in.csv", format!("id,card,cents\n{records}"));
        world.write("job.toml", JOB);
        world.sql("CREATE TABLE payments (id bigint, card text, cents bigint CHECK (cents > 0))");
        Self { world, rows }
    }

    fn rejects(&self, options: &str) -> Vec<Value> {
        let listed = self.run(format!("rejects 1 --json {options}").trim_end()).expect(0);
        serde_json::from_value(listed.json()).unwrap()
    }

    #[track_caller]
    fn assert_loaded(&self, is_loaded: impl Fn(u64) -> bool) {
        let ids = (1..=self.rows).filter(|id| id % 10 != 0 && is_loaded(*id));
        let ids: Vec<_> = ids.map(|id| id.to_string()).collect();
        assert!(self.sql("SELECT id FROM payments ORDER BY id") == ids.join("\n"));
    }

    #[track_caller]
    fn assert_exact(&self) {
        self.assert_loaded(|id| fault(id).is_none());
        let expected = (1..=self.rows).filter_map(|id| {
            let (phase, _, class) = fault(id)?;
            Some(serde_json::json!(["load", phase, class, 2 * id, record(id)]))
        });
        let expected: Vec<_> = expected.collect();
        let found = self.rejects("").into_iter().map(|reject| {
            Value::from_iter(
                ["step", "phase", "class", "line", "raw"].map(|key| reject[key].clone()),
            )
        });
        assert_eq!(found.collect::<Vec<_>>(), expected);
        let [read, written, filtered, unread, unprocessed, unwritten] = self.totals(
            "load",
            ["read", "written", "filtered", "read_skips", "process_skips", "write_skips"],
        );
        assert_eq!(
            [read + unread, read],
            [self.rows, written + filtered + unprocessed + unwritten]
        );
        assert_eq!(unread + unprocessed + unwritten, expected.len() as u64);
        assert_eq!(self.history()[0]["exit_code"], "COMPLETED WITH SKIPS");
    }

    fn export_and_mend(&self) {
        self.run("rejects 1 --export bad.csv").expect(0);
        let mend = |text: String, (_, cents, _)| text.replace(&format!("\",{cents}\n"), "\",7\n");
        self.write("bad.csv", FAULTS.into_iter().fold(self.read("bad.csv"), mend));
    }
}

fn worlds() -> impl Iterator<Item = World> {
    KINDS
        .into_iter()
        .flat_map(|kind| [World::new(kind), World::new(kind).with_repository_in_target()])
}

#[test]
fn the_chunk_size_changes_no_outcome() {
    for kind in KINDS {
        for chunk in [1, 2, 7, 50, 10_000] {
            let payments = Payments::new(World::new(kind), 310);
            payments.run(&format!("{RUN} chunk={chunk}")).expect(0).says(&["chunkwise rejects 1"]);
            payments.assert_exact();
        }
    }
}

#[test]
fn kills_change_no_outcome() {
    let mut random = random();
    for world in worlds() {
        let payments = Payments::new(world, 6000);
        for point in ["written:2", "decided", "mirrored", "decided:2"] {
            payments.run_to(point, RUN).expect(KILLED);
        }
        (1..).find(|round| {
            let running = Running::of(&mut payments.command(RUN));
            std::thread::sleep(Duration::from_micros(random.u64(..round * 20_000)));
            running.signal(Signal::KILL).wait().status != KILLED
        });
        payments.assert_exact();
    }
}

#[test]
fn past_the_limit_the_step_fails_and_resumes_once_it_is_raised() {
    let payments = Payments::new(World::new(Kind::Sqlite), 310);
    payments.edit("job.toml", "100000", "7");
    for _ in 0..2 {
        payments.run(RUN).expect(1).says(&["limit", "7", "in.csv:", "committed: 100 records"]);
    }
    payments.edit("job.toml", "limit = 7", "limit = 70");
    payments.run(RUN).expect(0);
    payments.assert_exact();
}

#[test]
fn a_mended_export_is_replayed_once_however_often_that_is_killed_or_repeated() {
    for world in worlds() {
        let payments = Payments::new(world, 1010);
        payments.run(RUN).expect(0);
        let all = payments.rejects("").len();
        payments.export_and_mend();
        for point in Point::ALL {
            let point = format!("{point:?}");
            let ended = payments.run_to(&point, "replay 1 bad.csv chunk=5");
            assert!([KILLED, 0].contains(&ended.status), "{ended:?}");
        }
        for command in ["replay 1 bad.csv", "replay 1", "replay 2 bad.csv"] {
            payments.run(command).expect(0).says(&["nothing was done"]);
        }
        payments.assert_loaded(|_| true);
        assert_eq!([payments.rejects("").len(), payments.rejects("--all").len()], [0, all]);
    }
}

#[test]
fn a_replay_without_a_file_takes_what_the_target_now_accepts() {
    let payments = Payments::new(World::new(Kind::Postgres), 110);
    payments.run(RUN).expect(0);
    payments.sql("ALTER TABLE payments DROP CONSTRAINT payments_cents_check");
    for written in [3, 0] {
        let replayed = payments.run("replay 1 --json").expect(0).json();
        assert_eq!(replayed["steps"][0]["written"], written);
        assert_eq!(replayed["exit_code"], "COMPLETED WITH SKIPS");
    }
    payments.assert_loaded(|id| fault(id).is_none_or(|(phase, ..)| phase == "write"));
    assert_eq!(
        payments.rejects("").iter().map(|open| &open["line"]).collect::<Vec<_>>(),
        [2, 100, 102, 200, 202]
    );
}

#[test]
fn a_file_that_holds_only_some_rejects_must_say_which() {
    let payments = Payments::new(World::new(Kind::Sqlite), 60);
    payments.run(RUN).expect(0);
    payments.run("rejects 1 --only 2 --export one.csv").expect(0);
    payments.run("rejects 1 --export one.csv").expect(1).says(&["already there"]);
    payments.edit("one.csv", ",-1", ",1");
    payments.run("replay 1 one.csv").expect(1).says(&["--only"]);
    payments.run("replay 1 one.csv --only 9").expect(2).says(&["no reject 9"]);
    payments.run("replay 1 one.csv --only 2").expect(0);
    payments.assert_loaded(|id| id == 2 || fault(id).is_none());
}

#[test]
fn a_replay_writes_a_file_of_its_own() {
    let payments = Payments::new(World::new(Kind::Sqlite), 3);
    payments.edit(
        "job.toml",
        r#""table", connection = "shop", table = "payments""#,
        r#""csv", path = "out.csv""#,
    );
    payments.run(RUN).expect(0);
    let first = payments.read("out.csv");
    payments.export_and_mend();
    payments.run_to("complete", "replay 1 bad.csv").expect(KILLED);
    payments.run("replay 1 bad.csv").expect(0);
    let names = std::fs::read_dir(payments.path("")).unwrap();
    let names = names.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let replays: Vec<_> = names.filter(|name| name.starts_with("out.replay-")).collect();
    let replays: Vec<_> = replays.iter().map(|name| payments.read(name)).collect();
    assert_eq!(replays, ["id,card,cents\n1,\"card\n4111-1\",7\n"]);
    assert_eq!(payments.read("out.csv"), first);
}

#[test]
fn a_masked_column_is_shown_and_stored_nowhere() {
    for kind in KINDS {
        let payments = Payments::new(World::new(kind), 60);
        payments.edit(
            "job.toml",
            "skip = { limit = 100000",
            "mask = [\"card\"]\nskip = { limit = 1",
        );
        let mut ended = vec![payments.run(RUN).expect(1)];
        payments.edit("job.toml", "limit = 1", "limit = 9");
        ended.push(payments.run(RUN).expect(0));
        let readers = ["rejects 1", "rejects 1 --json", "rejects 1 --export -", "history --json"];
        ended.extend(readers.map(|command| payments.run(command).expect(0)));
        ended.push(payments.run("replay 1").expect(1).says(&["still masked"]));
        let stored = std::fs::read(payments.path(".chunkwise/repository.db")).unwrap();
        let held = payments.sql("SELECT message FROM chunkwise_reject");
        let everything = format!("{ended:?}{held}{}", String::from_utf8_lossy(&stored));
        assert!(!everything.contains("4111-") && everything.contains("2,***,-1"), "{ended:#?}");

        payments.export_and_mend();
        let masked = payments.read("bad.csv");
        payments.write("bad.csv", masked.replace("***,-1", "real,1").replace("***", "real"));
        payments.run("replay 1 bad.csv").expect(0);
        assert_eq!(
            payments.sql("SELECT id FROM payments WHERE card = 'real' ORDER BY id"),
            "2\n52"
        );
    }
}

#[test]
fn a_purge_keeps_rejects_until_all_are_replayed() {
    for world in worlds() {
        let payments = Payments::new(world, 60);
        payments.run(RUN).expect(0);
        let purged =
            || payments.run("purge --older-than 0s --json").expect(0).json()["rejects"].clone();
        payments.run("replay 1").expect(0);
        assert_eq!(purged(), 0);
        payments.export_and_mend();
        payments.run("replay 1 bad.csv").expect(0);
        assert_eq!(purged(), 5);
        payments.run("replay 1 bad.csv").expect(0).says(&["nothing was done"]);
        payments.assert_loaded(|_| true);
    }
}

/// A job that copies what `reader` reads to `out.csv`, with further keys in its `step`.
fn copying(step: &str, reader: &str) -> World {
    let world = World::new(crate::world::Kind::Sqlite);
    let writer = "{ type = 'csv', path = 'out.csv' }";
    world.write(
        "job.toml",
        format!(
            "name = 'copy'\n[[step]]\nname = 'copy'\n{step}\nreader = {reader}\nwriter = {writer}\n"
        ),
    );
    world
}

#[test]
fn a_mask_leaves_the_counts_in_a_message() {
    let world = copying("mask = ['card']", "{ type = 'csv', path = 'in.csv' }");
    world.write("in.csv", "id,card\n7,1\n8,2,3");
    world.run("run job.toml").expect(1).says(&["expected 2 cells, found 3"]);
}

#[test]
fn empty_json_files_before_the_first_record_are_passed() {
    for (reader, empty, filled) in [
        ("type = 'json'", "[]", "[{\"a\":1,\"b\":2}]"),
        ("type = 'jsonl', types = { a = 'integer' }", "", "{\"a\":1,\"b\":2}"),
    ] {
        let world = copying("", &format!("{{ {reader}, path = '*.in' }}"));
        for (name, text) in [("1.in", empty), ("2.in", empty), ("3.in", filled), ("4.in", empty)] {
            world.write(name, text);
        }
        world.run("check job.toml").expect(0);
        world.run("run job.toml").expect(0);
        assert_eq!(world.read("out.csv"), "a,b\n1,2\n");
    }
}

#[test]
fn the_hint_finds_the_rejects_in_any_repository() {
    let by_parameter = "repository = 'sqlite:${params.chunk}.db'";
    for (key, options) in [
        ("", ""),
        ("", " --repository sqlite:other.db --table-prefix OWN_"),
        ("repository = 'sqlite:other.db'", ""),
        ("table-prefix = 'OWN_'", ""),
        (by_parameter, " chunk=5"),
    ] {
        let payments = Payments::new(World::new(Kind::Sqlite), 10);
        payments.write("job.toml", format!("{key}{JOB}"));
        let said = payments.run(&format!("{RUN}{options}")).expect(0).stderr;
        let hint = said
            .lines()
            .find_map(|line| line.strip_prefix("to see the skipped records: chunkwise "));
        assert!(payments.run(hint.unwrap()).expect(0).stdout.contains("nothing is paid"), "{said}");
    }
}
