//! What a release has stored, every later one opens and finishes.
//!
//! Each numbered folder is a fixture, and never changes. `given` has its jobs and inputs. The folder
//! of each database has what the runs left: dumps, files, and what the commands showed of them.

mod in_doubt;
mod record;
mod served;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde_json::Value;
use test_servers::MariaDb;
use xxhash_rust::xxh3::xxh3_64;

use crate::world::{KINDS, Kind, World};

/// The fixtures, oldest first.
const FIXTURES: [&str; 1] = ["1"];

/// The jobs that write only files, each with its number of records. They run on SQLite alone.
const FILE_JOBS: [(&str, u64); 13] = [
    ("json", 7),
    ("xml", 7),
    ("lines", 7),
    ("fixed", 7),
    ("records", 7),
    ("split", 12),
    ("groups", 12),
    ("ranges", 12),
    ("xlsx", 3),
    ("gzip", 12),
    ("intake", 14),
    ("counted", 5),
    ("child", 12),
];

const SHOWN: &str = "shown.jsonl";
/// Only SQLite's fixture has its repository apart from the target.
const DUMPS: [&str; 2] = ["shop.sql", "repository.sql"];

fn folder(fixture: &str, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/stored").join(fixture).join(name)
}

fn folder_of(fixture: &str, kind: Kind) -> PathBuf {
    folder(fixture, &format!("{kind:?}").to_lowercase())
}

/// The names of the files in `folder`, but for SQLite's own.
fn names(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = std::fs::read_dir(folder).unwrap().map(Result::unwrap);
    let files = entries.filter(|entry| entry.path().is_file());
    files.map(|file| file.file_name().into_string().unwrap()).filter(|name| !name.contains(".db"))
}

fn files(folder: &Path) -> Vec<(String, String)> {
    let read = |name: &str| std::fs::read_to_string(folder.join(name)).unwrap();
    names(folder).map(|name| (name.clone(), read(&name))).collect()
}

/// Empty databases, and the fixture's jobs and inputs.
fn given(fixture: &str, kind: Kind) -> World {
    let mut world = World::new(kind).with_repository_in_target();
    if kind == Kind::Sqlite {
        world.repository = Some(format!("sqlite:{}", world.path("repository.db").display()));
    }
    for name in names(&folder(fixture, "given")) {
        world.write(&name, std::fs::read(folder(fixture, "given").join(&name)).unwrap());
        // A `file` tasklet knows its files by this.
        File::open(world.path(&name))
            .unwrap()
            .set_modified(UNIX_EPOCH + Duration::from_hours(1))
            .unwrap();
    }
    world
}

/// What differs from world to world, each with what stands for it in a fixture.
fn places(world: &World) -> Vec<(&'static str, String)> {
    let folder = world.path("shop.db").parent().unwrap().display().to_string();
    // A joined output is known by a digest of its path.
    let joined = format!("{:016x}", xxh3_64(format!("{folder}/ranges.csv").as_bytes()));
    let mut places = vec![("{folder}", folder), ("{joined}", joined)];
    if let Some((_, address)) = world.url.split_once('@') {
        let (server, database) = address.split_once('/').unwrap();
        places.extend([("{server}", server.to_owned()), ("{database}", database.to_owned())]);
    }
    places
}

fn placed(world: &World, text: &str) -> String {
    places(world).iter().fold(text.to_owned(), |text, (mark, place)| text.replace(mark, place))
}

fn on_sqlite(world: &World, file: &str, script: &str) {
    rusqlite::Connection::open(world.path(file)).unwrap().execute_batch(script).unwrap();
}

fn restored(fixture: &str, kind: Kind) -> World {
    let world = given(fixture, kind);
    for (name, text) in files(&folder_of(fixture, kind)) {
        let text = placed(&world, &text);
        match (DUMPS.contains(&name.as_str()), kind) {
            (true, Kind::Sqlite) => on_sqlite(&world, &name.replace(".sql", ".db"), &text),
            (true, _) => drop(world.sql(&text)),
            (false, _) => world.write(&name, text),
        }
    }
    world
}

/// MySQL lacks the collation that MariaDB's dump names.
fn kinds() -> impl Iterator<Item = Kind> {
    KINDS.into_iter().filter(|kind| *kind != Kind::MariaDb || !MariaDb::is_mysql())
}

fn each_fixture() -> impl Iterator<Item = (Kind, World)> {
    FIXTURES.into_iter().flat_map(|fixture| {
        kinds().map(move |kind| {
            println!("fixture {fixture} on {kind:?}");
            (kind, restored(fixture, kind))
        })
    })
}

/// Objects may have gained keys since.
fn assert_still_has(now: &Value, then: &Value, at: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (key, then) in then {
                let now = now.get(key).unwrap_or_else(|| panic!("{at} has lost `{key}`"));
                assert_still_has(now, then, &format!("{at}.{key}"));
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            for (index, (now, then)) in now.iter().zip(then).enumerate() {
                assert_still_has(now, then, &format!("{at}[{index}]"));
            }
        }
        _ => assert_eq!(now, then, "{at}"),
    }
}

/// The rows of a query, with spaces between them.
fn rows(world: &World, sql: &str) -> String {
    world.sql(sql).replace('\n', " ")
}

/// How many records the step, or its partitions, have read in each of `job`'s executions, oldest first.
fn reads(history: &[Value], job: &str, step: &str) -> Vec<u64> {
    let of_execution = |execution: &Value| {
        let steps = execution["steps"].as_array().unwrap().iter();
        let is_partitioned = steps.clone().any(|found| !found["partition"].is_null());
        steps
            .filter(|found| found["name"].as_str().unwrap().starts_with(step))
            .filter(|found| found["partition"].is_null() != is_partitioned)
            .map(|found| found["read"].as_u64().unwrap())
            .sum()
    };
    history.iter().rev().filter(|execution| execution["job"] == job).map(of_execution).collect()
}

#[test]
fn the_commands_show_what_they_showed() {
    for (_, world) in each_fixture() {
        let shown = world.read(SHOWN);
        assert!(shown.lines().count() > 10);
        for line in shown.lines() {
            let (command, then): (String, Value) = serde_json::from_str(line).unwrap();
            assert_still_has(&world.run(&command).expect(0).json(), &then, &command);
        }
    }
}

#[test]
fn unfinished_runs_finish_with_every_record_once() {
    for (_, world) in each_fixture() {
        world.run("run load.toml day=2025-01-01").expect(4);
        for run in [
            "load.toml day=2025-01-02",
            "export.toml night=2",
            "export.toml night=3",
            "inbox.toml",
            "keys.toml",
            "flow.toml",
            "review.toml case=stopped status=1",
        ] {
            world.run(&format!("run {run}")).expect(0);
        }
        let failed = world.run("history review --status FAILED --json").expect(0).json();
        world.run(&format!("restart {} status=0", failed[0]["execution"])).expect(0);

        let history = world.history();
        assert_eq!(
            rows(&world, "SELECT id, invoice FROM orders ORDER BY id"),
            "1|101 3|102 4|103 6|104 7|105 9|106 10|107 11|108 13|109 14|110"
        );
        assert_eq!(reads(&history, "load", "load"), [2, 5, 5]);
        let rejects = world.run("rejects 3 --json").expect(0).json();
        let raw: Vec<_> = rejects.as_array().unwrap().iter().map(|it| &it["raw"]).collect();
        assert_eq!(raw, ["5,", "8,zwölf", "12,"]);

        // The second night keeps the limit that it began with, and the third goes on from its mark.
        assert_eq!(world.read("night-2.csv"), "id,invoice\n4,103\n6,104\n7,105\n9,106\n");
        assert_eq!(world.read("night-3.csv"), "id,invoice\n10,107\n11,108\n13,109\n14,110\n");
        assert_eq!(reads(&history, "export", "export"), [2, 2, 2, 4]);

        // The queue still held 1 and 2 a second time, which only the stored keys tell.
        assert_eq!(rows(&world, "SELECT n FROM taken ORDER BY n"), "1 2 3 4 5 6");
        assert_eq!(reads(&history, "inbox", "take"), [4, 4]);

        assert_eq!(rows(&world, "SELECT n FROM copied ORDER BY n"), "1 2 3 4 5 6 7 8 9 10 11 12");
        assert_eq!(reads(&history, "keys", "copy"), [6, 6]);

        assert_eq!(
            rows(&world, "SELECT step FROM visits ORDER BY step"),
            "failed last left right round round round stopped"
        );
    }
}

#[test]
fn part_files_are_cut_back_and_finished() {
    for fixture in FIXTURES {
        let world = restored(fixture, Kind::Sqlite);
        for (job, _) in FILE_JOBS {
            world.run(&format!("run {job}.toml")).expect(0);
        }
        let history = world.history();
        for (job, records) in FILE_JOBS {
            let [before, after] = reads(&history, job, "copy")[..] else { panic!("{job}") };
            assert!(before > 0 && before + after == records, "{job}: {before} and {after}");
        }
        let expected = files(&folder(fixture, "expected"));
        assert!(expected.len() >= FILE_JOBS.len());
        for (name, text) in expected {
            assert_eq!(world.read(&name), text, "{name}");
        }
        let records = history.iter().find(|execution| execution["job"] == "records").unwrap();
        let shown = world.run(&format!("show {} --json", records["execution"])).expect(0).json();
        assert_eq!(shown["steps"][0]["context"]["sum"], 28);
        std::fs::remove_file(world.path("intake.csv")).unwrap();
        world.run("run intake.toml --next").expect(1).says(&["orders-2025-01-01.csv"]);
    }
}

#[test]
fn a_stored_list_of_files_is_finished_without_later_ones() {
    for fixture in FIXTURES {
        let world = restored(fixture, Kind::Sqlite);
        world.write("letter-2.txt", "");
        world.run("run moving.toml").expect(0);
        assert_eq!(names(&world.path("sent")).collect::<Vec<_>>(), ["letter-1.txt"]);
    }
}

#[test]
fn stored_rejects_are_exported_and_replayed() {
    for (_, world) in each_fixture() {
        world.run("rejects 1 --export mended.csv").expect(0);
        assert_eq!(world.read("mended.csv"), "id,total\n2,many\n");
        world.edit("mended.csv", "many", "2.20");
        world.run("replay 1 mended.csv").expect(0);
        assert_eq!(rows(&world, "SELECT invoice FROM orders WHERE id = 2"), "107");
        assert_eq!(world.run("rejects 1 --json").expect(0).json(), serde_json::json!([]));
    }
}

#[test]
fn a_newer_repository_is_refused() {
    for (kind, world) in each_fixture() {
        let raise = "UPDATE chunkwise_repository SET SCHEMA_VERSION = 999";
        match kind {
            Kind::Sqlite => on_sqlite(&world, "repository.db", raise),
            _ => drop(world.sql(raise)),
        }
        for command in ["run load.toml day=2025-01-02", "history", "purge"] {
            world.run(command).expect(1).says(&["schema version 999", "upgrade chunkwise"]);
        }
        assert_eq!(world.sql("SELECT count(*) FROM orders"), "6");
    }
}

#[test]
fn a_newer_checkpoint_is_refused_and_kept() {
    const RUN: &str = "run load.toml day=2025-01-02";
    for (_, world) in each_fixture() {
        let replace = |old, new| {
            world.sql(&format!(
                "UPDATE chunkwise_checkpoint SET state = replace(state, '\"format\":{old}', '\"format\":{new}')"
            ))
        };
        replace("", "99");
        world.run(RUN).expect(1).says(&["the checkpoint has format 99", "upgrade chunkwise"]);
        assert_eq!(world.sql("SELECT count(*) FROM orders"), "6");
        replace("99", "");
        world.run(RUN).expect(0);
        assert_eq!(world.sql("SELECT count(*), count(DISTINCT id) FROM orders"), "10|10");
    }
}
