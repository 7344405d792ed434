//! Steps that share out files, and join them, under real kills.

use std::time::Duration;

use chunkwise::Point;
use rustix::process::Signal;

use crate::examples::{copy, through_kills};
use crate::world::{Ended, KILLED, Kind, Running, World, random};

const RUN: &str = "run job.toml";
const JOB: &str = r#"
name = "orders"
connections = { shop = "${env.SHOP_URL}" }

[[step]]
name = "load"
commit-interval = 50
partition = { count = 4, threads = 2 }
reader = { type = "csv", path = "orders.csv", types = { id = "integer" } }
writer = [{ type = "table", connection = "shop", table = "orders" }, { type = "csv", path = "copy.csv" }]
"#;
const IDS: &str = "SELECT count(*), count(DISTINCT id) FROM orders";

/// Each record has two lines, so that record N begins on line 2N.
fn orders(world: World, rows: u64) -> World {
    let records = (1..=rows).map(|id| format!("{id},\"Zoë\n{id},x\"\n"));
    world.write("orders.csv", format!("id,name\n{}", records.collect::<String>()));
    world.write("job.toml", JOB);
    world.sql("CREATE TABLE orders (id bigint, name text)");
    world
}

fn names(world: &World, part: &str) -> Vec<String> {
    let names = std::fs::read_dir(world.path(""))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| name.contains(part)).collect();
    names.sort();
    names
}

#[track_caller]
fn assert_no_partial_copy(world: &World) {
    assert!(!world.path("copy.csv").exists() || world.read("copy.csv") == world.read("orders.csv"));
}

#[track_caller]
fn assert_exact(world: &World, rows: u64) {
    assert_eq!(world.sql(IDS), format!("{rows}|{rows}"));
    assert_eq!(names(world, "copy"), ["copy.csv"]);
    assert_no_partial_copy(world);
}

fn kill_at_each_point(world: fn() -> World) {
    for point in Point::ALL {
        let world = orders(world(), 300);
        // Each visit of one run in turn would take too long, and the last ones are the manager's.
        let visits = [1, 2, 3, 2, 1, 2, 2, 2, 2, 2, 2, 2, 2, 99].into_iter();
        let mut runs = visits.map(|visit| {
            assert_no_partial_copy(&world);
            world.run_to(&format!("{point:?}:{visit}"), RUN)
        });
        runs.find(|ended| ended.status != KILLED).unwrap().expect(if *point == Point::JobEnded {
            4
        } else {
            0
        });
        assert_exact(&world, 300);
    }
}

#[test]
fn at_each_point_on_sqlite() {
    kill_at_each_point(|| World::new(Kind::Sqlite));
}

#[test]
fn at_each_point_on_postgres() {
    kill_at_each_point(|| World::new(Kind::Postgres).with_repository_in_target());
}

#[test]
fn at_random_moments() {
    let mut random = random();
    let worlds = |kind| [World::new(kind), World::new(kind).with_repository_in_target()];
    for world in [Kind::Sqlite, Kind::Postgres].into_iter().flat_map(worlds) {
        let world = orders(world, 12_000);
        let kills = (1..).take_while(|round| {
            let running = Running::of(&mut world.command(RUN));
            std::thread::sleep(Duration::from_micros(random.u64(..round * 12_000)));
            let ended = running.signal(Signal::KILL).wait();
            assert!([KILLED, 0, 4].contains(&ended.status), "{ended:?}");
            assert_no_partial_copy(&world);
            ended.status == KILLED
        });
        assert!(kills.count() >= 3);
        assert_exact(&world, 12_000);
    }
}

#[test]
fn failed_partitions_are_named_while_the_others_finish_and_resume_once_mended() {
    for kind in [Kind::Sqlite, Kind::Postgres] {
        let world = orders(World::new(kind), 400);
        world.edit("orders.csv", "\n170,\"", "\nbad,\"");
        world.edit("orders.csv", "\n390,\"", "\nill,\"");
        world.run(RUN).expect(1).says(&[
            "load:partition1",
            "orders.csv:340",
            "load:partition3",
            "orders.csv:780",
        ]);
        assert_eq!(
            world.sql("SELECT count(*) FROM orders WHERE id < 100 OR id BETWEEN 220 AND 290"),
            "170"
        );
        world.edit("orders.csv", "bad,", "401,a line more\n170,");
        world.edit("orders.csv", "250,x", "250,y");
        world.run(RUN).expect(1).says(&["partition 2", "has changed"]);
        world.edit("orders.csv", "250,y", "250,x");
        world.run(RUN).expect(1).says(&["load:partition3", "orders.csv:781"]);
        world.edit("orders.csv", "ill,", "390,");
        let steps = &world.run("run job.toml --json").expect(0).json()["steps"];
        assert_eq!((steps.as_array().unwrap().len(), &steps[0]["written"]), (2, &401.into()));
        assert_exact(&world, 401);
    }
}

#[test]
fn the_rejects_of_all_partitions_are_listed_exported_and_replayed_as_one_file() {
    for kind in [Kind::Sqlite, Kind::Postgres] {
        let world = orders(World::new(kind), 400);
        world.edit(
            "job.toml",
            "commit-interval",
            "skip = { limit = 5, include = [\"data\"] }\ncommit-interval",
        );
        for id in [20, 30, 250, 390] {
            world.edit("orders.csv", &format!("\n{id},\""), &format!("\n#{id},\""));
        }
        assert_eq!(
            world.run("run job.toml --json").expect(0).json()["exit_code"],
            "COMPLETED WITH SKIPS"
        );
        let open = || -> Vec<_> {
            let rejects = world.run("rejects 1 --json").expect(0).json();
            rejects
                .as_array()
                .unwrap()
                .iter()
                .map(|reject| format!("{} {}", reject["step"].as_str().unwrap(), reject["line"]))
                .collect()
        };
        assert_eq!(
            open(),
            [
                "load:partition0 40",
                "load:partition0 60",
                "load:partition2 500",
                "load:partition3 780"
            ]
        );
        world.run("rejects 1 --export bad.csv").expect(0);
        world.write("bad.csv", world.read("bad.csv").replace('#', "").replace("250,\"", "#250,\""));
        through_kills(&world, "replay 1 bad.csv").expect(0);
        assert_eq!(
            (world.sql(IDS), open()),
            ("399|399".to_owned(), vec!["load:partition2 500".to_owned()])
        );
        world.run("rejects 1 --export last.csv").expect(0);
        world.edit("last.csv", "#", "");
        world.run("replay 1 last.csv").expect(0);
        world.run("replay 1 last.csv").expect(0).says(&["no open rejects"]);
        assert_eq!(world.sql(IDS), "400|400");
        assert_eq!(world.read("copy.partition3.replay-1.csv"), "id,name\n390,\"Zoë\n390,x\"\n");
    }
}

#[test]
fn an_intake_is_the_managers() {
    for kind in [Kind::Sqlite, Kind::Postgres] {
        let world = orders(World::new(kind), 0);
        let intake = r#""in-*.csv", allow-no-files = true, file-column = "name", intake = { marker = "done", timeout = "10ms", archive = "old" }"#;
        world.edit("job.toml", "\"orders.csv\"", intake);
        world.edit("job.toml", "copy.csv", "${params.day}-${step.file}");
        world.edit(
            "job.toml",
            "connections",
            "parameters = { day = { type = \"integer\" } }\nconnections",
        );
        let day = |day: u8, files: &[(&str, &str)]| -> Ended {
            files.iter().for_each(|(name, content)| world.write(name, content));
            world.write("done", "");
            through_kills(&world, &format!("{RUN} day={day} --json"))
        };
        world.run("run job.toml day=1").expect(1).says(&["done"]);
        assert_eq!(day(1, &[]).expect(0).json()["steps"][0]["exit_code"], "NO INPUT");
        day(2, &[("in-a.csv", "id\n1\n2\n"), ("in-b.csv", "id\n3\n")]).expect(0);
        assert_eq!(names(&world, "in-"), ["2-in-a.csv", "2-in-b.csv"]);
        assert!(world.path("old/in-b.csv").exists() && !world.path("done").exists());
        // A file with no records may come again.
        day(3, &[("in-c.csv", "id\n")]).expect(0);
        day(4, &[("in-c.csv", "id\n")]).expect(0);
        day(5, &[("in-d.csv", "id\n4\n"), ("in-e.csv", "id\n3\n")])
            .expect(1)
            .says(&["in-e.csv", "already taken"]);
        std::fs::remove_file(world.path("in-e.csv")).unwrap();
        assert_eq!(world.sql(IDS), "3|3");
        day(5, &[]).expect(0);
        assert_eq!(
            world.sql("SELECT name FROM orders ORDER BY id"),
            "in-a.csv\nin-a.csv\nin-b.csv\nin-d.csv"
        );
    }
}

#[test]
fn check_says_what_cannot_be_cut() {
    let world = orders(World::new(Kind::Sqlite), 1);
    world.edit("job.toml", "orders.csv", "orders.csv.gz");
    let checked = world.run("check job.toml").expect(0);
    assert!(
        (checked.stdout + &checked.stderr).contains("packed with gzip, so it is one partition")
    );
    for (partition, phrase) in [
        ("by = 'range', count = 4", "packed with gzip"),
        ("by = 'range'", "needs a `count`"),
        ("by = 'key'", "only a query"),
    ] {
        world.write("other.toml", world.read("job.toml").replace("count = 4", partition));
        world.run("check other.toml").expect(2).says(&["other.toml:8", phrase]);
    }
}

#[test]
fn the_example_gives_what_it_would_unpartitioned() {
    let [cut, whole] = [Kind::Sqlite; 2].map(World::new);
    copy("partitioned", &cut);
    copy("partitioned", &whole);
    whole.write("job.toml", whole.read("job.toml").replace("\npartition =", "\n# partition ="));
    whole.run(RUN).expect(0);
    through_kills(&cut, RUN).expect(0);
    assert_eq!(cut.read("subtotals-by-meter.csv"), whole.read("subtotals-by-meter.csv"));
    assert!(cut.read("subtotals-by-meter.csv").ends_with("\nM-106,4,72.5\nTOTAL,6,383.5\n"));
}

/// A world whose first run has failed in partitions 0 and 1, and completed the other two.
fn half_loaded() -> World {
    let world = orders(World::new(Kind::Sqlite), 40);
    world.edit("job.toml", r#", { type = "csv", path = "copy.csv" }"#, "");
    world.edit("job.toml", "commit-interval = 50", "commit-interval = 3");
    for id in [5, 16] {
        world.sql(&format!(
            "CREATE TRIGGER no_{id} BEFORE INSERT ON orders WHEN new.id = {id} BEGIN SELECT RAISE(ABORT, 'no'); END"
        ));
    }
    world.run(RUN).expect(1);
    world
}

#[test]
fn a_completed_partition_runs_again_if_its_database_was_restored() {
    let world = half_loaded();
    let restored = ["orders", "chunkwise_checkpoint"];
    for table in restored {
        world.sql(&format!("CREATE TABLE old_{table} AS SELECT * FROM {table}"));
    }
    world.sql("DROP TRIGGER no_5");
    world.run(RUN).expect(1);
    world.sql("DROP TRIGGER no_16");
    for table in restored {
        // Nothing shows in the manager's own checkpoint.
        let rows = if table == "orders" { "" } else { "WHERE step_name <> 'load'" };
        world.sql(&format!("DELETE FROM {table} {rows}"));
        world.sql(&format!("INSERT INTO {table} SELECT * FROM old_{table} {rows}"));
    }
    world.run(RUN).expect(1).says(&["`load:partition0` has completed", "--checkpoints adopt"]);
    let ended = world.run("run job.toml --checkpoints adopt --json").expect(0).json();
    assert_eq!((world.sql(IDS), &ended["steps"][0]["written"]), ("40|40".to_owned(), &40.into()));
}

#[test]
fn a_change_to_a_complete_range_is_refused_also_without_the_repository() {
    let world = half_loaded();
    world.sql("DROP TRIGGER no_5");
    world.sql("DROP TRIGGER no_16");
    std::fs::remove_dir_all(world.path(".chunkwise")).unwrap();
    let (adopt, whole) = ("run job.toml --checkpoints adopt", world.read("orders.csv"));
    world.write("orders.csv", whole.replace("\n39,\"", "\n93,\""));
    world.run(adopt).expect(1).says(&["partition 3", "has changed"]);
    world.write("orders.csv", whole);
    world.run(adopt).expect(0);
    assert_eq!(world.sql(IDS), "40|40");
}

#[test]
fn a_file_that_grows_under_its_reader_fails_the_step_with_ranges_or_without() {
    for partition in ["partition = { count = 1 }", ""] {
        let world = orders(World::new(Kind::Sqlite), 100_000);
        world.edit("job.toml", "partition = { count = 4, threads = 2 }", partition);
        world.edit("job.toml", "commit-interval = 50", "commit-interval = 5000");
        let run = world.pause_at("written:2", RUN);
        world.write("orders.csv", world.read("orders.csv") + "100001,late\n");
        run.resume().expect(1).says(&["orders.csv", "changed while it was read"]);
        world.run(RUN).expect(0);
        assert_exact(&world, 100_001);
    }
}
