//! Jobs that read a query.

use std::time::Duration;

use chunkwise::Point;
use rustix::process::Signal;

use crate::world::{KILLED, KINDS, Kind, Running, World, random};

const RUN: &str = "run job.toml output=orders.csv";
const JOB: &str = r#"
name = "orders-export"

[parameters]
output = { type = "path" }

[connections]
shop = "${env.SHOP_URL}"

[[step]]
name = "export"
reader = { type = "query", connection = "shop", sql = "SELECT * FROM orders", key = ["id"] }
writer = { type = "csv", path = "${params.output}" }
"#;

/// A table of orders in no order, the job with these further `settings`, and the file that it must write.
fn shop(kind: Kind, rows: u64, settings: &str) -> (World, String) {
    let world = World::new(kind);
    world.write("job.toml", format!("{JOB}{settings}"));
    world.sql("CREATE TABLE orders (id bigint, name text, price decimal(12, 2), ordered_on date)");
    let mut ids: Vec<_> = (1..=rows).collect();
    random().shuffle(&mut ids);
    for ids in ids.chunks(1500) {
        let rows = ids.iter().map(|id| format!("({id}, 'Zoë, no. {id}', {id}.1, '2024-01-31')"));
        world.sql(&format!("INSERT INTO orders VALUES {}", rows.collect::<Vec<_>>().join(",")));
    }
    let records = (1..=rows).map(|id| format!("{id},\"Zoë, no. {id}\",{id}.10,2024-01-31\n"));
    (world, format!("id,name,price,ordered_on\n{}", records.collect::<String>()))
}

#[test]
fn an_export_killed_at_random_moments_gives_the_same_bytes() {
    let mut random = random();
    for kind in KINDS {
        let (world, expected) = shop(kind, 45_000, "");
        // So that one kill is sure to fall between two chunks.
        world.run_to("decided:3", RUN).expect(KILLED);
        let kills = (1..).take_while(|round| {
            let running = Running::of(&mut world.command(RUN));
            std::thread::sleep(Duration::from_micros(random.u64(..round * 10_000)));
            let ended = running.signal(Signal::KILL).wait();
            assert!([KILLED, 0, 4].contains(&ended.status), "{ended:?}");
            ended.status == KILLED
        });
        assert!(kills.count() >= 3);
        assert!(world.read("orders.csv") == expected, "{kind:?}");
        assert_eq!(world.total("export", "read"), 45_000);
    }
}

#[test]
fn an_export_killed_at_each_point_of_the_protocol_gives_the_same_bytes() {
    for kind in KINDS {
        let (world, expected) = shop(kind, 35, "commit-interval = 10");
        for point in Point::ALL {
            let run = format!("run job.toml output={point:?}.csv");
            world.run_to(&format!("{point:?}"), &run).expect(KILLED);
            let visits = [2, 1, 2, 3, 99].into_iter();
            let mut ends = visits.map(|visit| world.run_to(&format!("{point:?}:{visit}"), &run));
            let ended = ends.find(|ended| ended.status != KILLED).unwrap();
            ended.expect(if *point == Point::JobEnded { 4 } else { 0 });
            assert_eq!(world.read(&format!("{point:?}.csv")), expected, "{kind:?} {point:?}");
        }
    }
}

#[test]
fn rows_are_rejected_masked_and_replayed_as_csv() {
    for kind in KINDS {
        let world = World::new(kind);
        world.sql("CREATE TABLE orders (id bigint, card text, cents text)");
        world.sql(
            "INSERT INTO orders VALUES (10, '4111-1', '5'), (20, '4111-2', 'many'),
             (30, '4111,3', '-1'), (40, NULL, '7')",
        );
        world.sql("CREATE TABLE paid (id bigint, card text, cents bigint CHECK (cents > 0))");
        let job = JOB.replace(r#"["id"]"#, r#"["id"], types = { cents = "integer" }"#).replace(
            r#""csv", path = "${params.output}""#,
            r#""table", connection = "shop", table = "paid""#,
        );
        world.write(
            "job.toml",
            job + "mask = [\"card\"]\nskip = { limit = 9, include = [\"data\"] }",
        );
        let ran = world.run(RUN).expect(0);
        let listed = world.run("rejects 1 --json").expect(0);
        assert!(!format!("{ran:?}{listed:?}").contains("4111"), "{ran:?}{listed:?}");
        let rejects = listed.json();
        let rejects = rejects.as_array().unwrap().iter();
        let found: Vec<_> =
            rejects.map(|r| format!("{} {} {}", r["phase"], r["line"], r["raw"])).collect();
        assert_eq!(found, [r#""read" 2 "20,***,many""#, r#""write" 3 "30,***,-1""#]);

        world.run("rejects 1 --export bad.csv").expect(0);
        assert_eq!(world.read("bad.csv"), "id,card,cents\n20,***,many\n30,***,-1\n");
        world.write("bad.csv", "id,card,cents\n20,b,2\n30,c,3\n");
        world.run("replay 1 bad.csv").expect(0);
        assert_eq!(world.sql("SELECT cents FROM paid ORDER BY id"), "5\n2\n3\n7");
    }
}

#[test]
fn a_masked_key_or_misfit_is_in_no_message() {
    let world = World::new(Kind::Sqlite);
    world.sql("CREATE TABLE orders (id text, pin integer)");
    world.sql("INSERT INTO orders VALUES ('4111-1', '4111-pin')");
    world.write("job.toml", format!("{JOB}mask = [\"id\", \"pin\"]"));
    let misfit = world.run(RUN).expect(1).says(&["column `pin`"]);
    world.sql("INSERT INTO orders VALUES ('4111-1', 1)");
    let repeat = world.run(RUN).expect(1).says(&["not unique"]);
    assert!(!format!("{misfit:?}{repeat:?}").contains("4111"), "{misfit:?}{repeat:?}");
}
