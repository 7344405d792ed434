//! Queues that are tables, under kills, crashes and several consumers.

use std::ops::RangeInclusive;
use std::time::Duration;

use chunkwise::Point;
use rustix::process::Signal;

use crate::world::{KILLED, KINDS, Kind, Running, SERVERS, Server, World, eventually, random};

const FILL: &str = r#"
name = "fill"
connections = { shop = "${env.SHOP_URL}" }

[[step]]
name = "fill"
commit-interval = 50
guarantee = "exactly-once"
reader = { type = "csv", path = "orders.csv", types = { n = "integer" } }
writer = { type = "queue", connection = "shop", queue = "orders", create = true }
"#;

/// Nothing in it is safe to do twice. The table refuses every 50th order.
const TAKE: &str = r#"
name = "take"
parameters = { worker = { type = "integer", default = 0 } }
connections = { shop = "${env.SHOP_URL}" }

[[step]]
name = "take"
commit-interval = 20
guarantee = "exactly-once"
skip = { limit = 1000, include = ["data"] }
writer = { type = "table", connection = "shop", table = "taken" }

[step.reader]
type = "queue"
connection = "shop"
queue = "orders"
types = { n = "integer" }
idle-timeout = "50ms"
dead-letter = "dead"
"#;

const POINTS: [Point; 10] = [
    Point::Claimed,
    Point::Acquired,
    Point::Opened,
    Point::Written,
    Point::Synced,
    Point::Decided,
    Point::Acknowledged,
    Point::Mirrored,
    Point::Complete,
    Point::StepEnded,
];

fn shop(world: World, orders: u64) -> World {
    world.write("fill.toml", FILL);
    world.write("take.toml", TAKE);
    world.write("orders.csv", format!("n\n{}\n", lines(1..=orders, |n| Some(n.to_string()))));
    world.sql("CREATE TABLE taken (n bigint CHECK (n % 50 <> 0))");
    world
}

fn filled(world: World, orders: u64) -> World {
    let world = shop(world, orders);
    world.run("run fill.toml").expect(0);
    world
}

fn lines(numbers: RangeInclusive<u64>, line: impl FnMut(u64) -> Option<String>) -> String {
    numbers.filter_map(line).collect::<Vec<_>>().join("\n")
}

fn count(world: &World, table: &str) -> u64 {
    world.sql(&format!("SELECT count(*) FROM {table}")).parse().unwrap()
}

#[track_caller]
fn assert_exact(world: &World, orders: u64) {
    let taken = lines(1..=orders, |n| (n % 50 != 0).then(|| n.to_string()));
    assert!(world.sql("SELECT n FROM taken ORDER BY n") == taken, "{} rows", count(world, "taken"));
    let dead = lines(1..=orders, |n| (n % 50 == 0).then(|| format!("{{\"n\":{n}}}")));
    assert_eq!(world.sql("SELECT body FROM dead ORDER BY length(body), body"), dead);
    assert_eq!(count(world, "orders"), 0);
    let totals = world.totals("take", ["written", "write_skips"]);
    assert_eq!(totals, [orders - orders / 50, orders / 50]);
}

#[test]
fn a_kill_at_any_point_leaves_each_message_in_one_place() {
    for kind in KINDS {
        let world = shop(World::new(kind), 400);
        for point in ["acquired", "opened", "written:2", "decided:2", "mirrored", "complete"] {
            world.run_to(point, "run fill.toml").expect(KILLED);
        }
        world.run("run fill.toml").expect(0);
        assert_eq!(world.sql("SELECT count(DISTINCT message_id) FROM orders"), "400");
        for point in POINTS {
            let is_in_chunk = POINTS[3..8].contains(&point);
            world
                .run_to(&format!("{point:?}:{}", 1 + u8::from(is_in_chunk)), "run take.toml")
                .expect(KILLED);
            if is_in_chunk {
                let places = ["orders", "taken", "dead"].map(|table| count(&world, table));
                assert_eq!(places.iter().sum::<u64>(), 400, "{kind:?} at {point:?}: {places:?}");
            }
        }
        world.run("run take.toml").expect(0);
        assert_exact(&world, 400);
    }
}

#[test]
fn three_consumers_and_a_producer_are_killed_at_random() {
    let mut random = random();
    for kind in KINDS {
        let world = shop(World::new(kind), 1200);
        world.run_to("decided", "run fill.toml").expect(KILLED);
        let commands = [
            "run fill.toml",
            "run take.toml --next worker=1",
            "run take.toml --next worker=2",
            "run take.toml --next worker=3",
        ];
        let start = |command: &str| Running::of(&mut world.command(command));
        let mut kills = 0;
        // The wait grows, so that a machine of any speed gets through.
        for round in (1..).take_while(|_| count(&world, "taken") < 800) {
            for running in commands.map(start) {
                std::thread::sleep(Duration::from_millis(random.u64(..round * 20)));
                let ended = running.signal(Signal::KILL).wait();
                assert!([KILLED, 0, 4].contains(&ended.status), "{ended:?}");
                kills += u32::from(ended.status == KILLED);
            }
        }
        assert!([0, 4].contains(&world.run(commands[0]).status) && kills > 3);
        let consumers: Vec<_> = commands[1..].iter().map(|command| start(command)).collect();
        consumers.into_iter().for_each(|running| drop(running.wait().expect(0)));
        assert_exact(&world, 1200);
    }
}

#[test]
fn a_consumer_that_hangs_holds_up_nobody() {
    for kind in SERVERS {
        let world = filled(World::new(kind), 10);
        // It has read to the end of the table, where a scan would lock the gap that producers need.
        let hanging = world.pause_at("written", "run take.toml worker=1");
        let more = lines(11..=70, |n| Some(format!("('{{\"n\":{n}}}')"))).replace('\n', ", ");
        world.sql(&format!("INSERT INTO orders (body) VALUES {more}"));
        world.run("run take.toml worker=2").expect(0);
        assert_eq!(world.sql("SELECT min(n), max(n) FROM taken"), "11|70");
        hanging.resume().expect(0);
        assert_exact(&world, 70);
    }
}

#[test]
fn consumers_outlast_a_crash_of_their_server() {
    for server in Server::each() {
        let world = filled(World::on(&server), 1000);
        world.edit(
            "take.toml",
            "skip =",
            "retry = { attempts = 5, include = [\"transient\"] }\nskip =",
        );
        let points = ["written:2", "decided:3", "mirrored:4"].into_iter().zip(1..);
        let paused: Vec<_> = points
            .map(|(point, worker)| world.pause_at(point, &format!("run take.toml worker={worker}")))
            .collect();
        server.crash();
        let running: Vec<_> =
            paused.into_iter().map(|paused| paused.signal(Signal::CONT)).collect();
        server.resume();
        eventually(|| count(&world, "taken") > 300);
        server.crash();
        server.resume();
        running.into_iter().for_each(|running| drop(running.wait().expect(0)));
        assert_exact(&world, 1000);
    }
}

#[test]
fn a_queue_in_another_database_takes_part_in_two_phases() {
    for kind in SERVERS {
        let (world, other) = (filled(World::new(kind), 200), World::new(Kind::Postgres));
        other.sql("CREATE TABLE taken (n bigint)");
        world.edit(
            "take.toml",
            "connections = {",
            &format!("connections = {{ other = \"{}\",", other.url),
        );
        world.edit("take.toml", "connection = \"shop\", table", "connection = \"other\", table");
        world.run("run take.toml").expect(2).says(&["one transaction covers one database", "xa"]);
        world.edit(
            "take.toml",
            "skip =",
            "transaction = { connection = \"other\", coordination = \"xa\" }\nskip =",
        );
        for point in ["written:2", "prepared:3", "decided:2", "finished:3"] {
            world.run_to(point, "run take.toml").expect(KILLED);
        }
        world.run("run take.toml").expect(0);
        assert_eq!(other.sql("SELECT count(*), count(DISTINCT n) FROM taken"), "200|200");
        assert_eq!(count(&world, "orders"), 0);
    }
}

#[test]
fn a_check_and_a_dry_run_take_nothing() {
    for kind in KINDS {
        let world = shop(World::new(kind), 5);
        world.run("check fill.toml --connect").expect(0);
        world
            .run("check take.toml --connect")
            .expect(2)
            .says(&["queue table orders", "no such table"]);
        world.run("run fill.toml").expect(0);
        assert!(world.run("check take.toml --connect").expect(0).stdout.contains("exactly once"));
        world.run("run take.toml --dry-run").expect(0);
        assert_eq!([count(&world, "orders"), count(&world, "taken")], [5, 0]);
    }
}
