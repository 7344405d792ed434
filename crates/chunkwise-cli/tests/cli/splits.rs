//! Splits under real kills and signals, and threads that write one SQLite file.

use chunkwise::Point;
use rustix::process::Signal;

use crate::orders::RUN;
use crate::world::{KILLED, KINDS, Kind, Running, World, eventually, random};

/// Two rounds of a split: a branch with a loop, and one with a split of partitions and a file.
const NESTED: &str = r#"
name = "nested"
connections = { shop = "${env.SHOP_URL}" }

[template.load]
commit-interval = 2
reader = { type = "csv", path = "in.csv" }
writer = { type = "table", connection = "shop", table = "seen" }

[[flow.twice.step]]
name = "load"
parent = "load"
processor = { set = { tag = "'loop'" } }

[[flow.twice.step]]
name = "even"
decider = { connection = "shop", sql = "SELECT count(*) FROM seen WHERE tag = 'loop' AND id = 'a'" }
on = { 2 = { then = "end" }, 4 = { then = "end" }, "?" = { next = "load" } }

[[flow.parts.step]]
name = "load"
parent = "load"
partition = { list = [{ tag = "north" }, { tag = "south" }], threads = 2 }
processor = { set = { tag = "step.tag" } }

[[flow.file.step]]
name = "copy"
reader = { type = "csv", path = "in.csv" }
writer = { type = "csv", path = "copy.csv" }

[[flow.rest.step]]
name = "both"
split = ["parts", "file"]

[[step]]
name = "all"
split = ["twice", "rest"]

[[step]]
name = "enough"
decider = { connection = "shop", sql = "SELECT count(*) FROM seen" }
on = { 12 = { next = "all" }, 24 = { then = "end" } }
"#;

fn nested(world: World) -> World {
    world.write("job.toml", NESTED);
    world.write("in.csv", "id\na\nb\nc\n");
    world.sql("CREATE TABLE seen (id text, tag text)");
    world
}

#[track_caller]
fn assert_exact(world: &World) {
    let counts = "SELECT tag, count(*), count(DISTINCT id) FROM seen GROUP BY tag ORDER BY tag";
    assert_eq!(world.sql(counts), "loop|12|3\nnorth|6|3\nsouth|6|3");
    let steps =
        ["all.twice.load", "all.rest.both.parts.load:partition1", "all.rest.both.file.copy"];
    assert_eq!(steps.map(|step| world.total(step, "written")), [12, 6, 6]);
    assert_eq!(world.read("copy.csv"), world.read("in.csv"));
}

fn run_through_kills(world: &World, kills: impl Iterator<Item = (Point, u64)>) {
    let kills = kills.chain([(Point::Leased, 2)]);
    let mut launches = kills.map(|(point, visit)| world.run_to(&format!("{point:?}:{visit}"), RUN));
    let ended = launches.find(|ended| ended.status != KILLED).unwrap();
    assert!([0, 4].contains(&ended.status), "{ended:?}");
    assert_exact(world);
}

#[test]
fn kills_at_each_point_of_nested_splits_change_neither_their_way_nor_their_data() {
    for (point, is_shared) in Point::ALL.iter().zip([true, false].into_iter().cycle()) {
        println!("{point:?}");
        let world = World::new(Kind::Sqlite);
        let world = nested(if is_shared { world.with_repository_in_target() } else { world });
        run_through_kills(&world, [1, 3, 2, 4, 3, 5].into_iter().map(|visit| (*point, visit)));
    }
}

#[test]
fn nor_do_random_kills_on_any_database() {
    let mut rng = random();
    for kind in KINDS {
        let kills = (0..12).map(|_| (*rng.choice(&Point::ALL[2..13]).unwrap(), rng.u64(1..=3)));
        run_through_kills(&nested(World::new(kind).with_repository_in_target()), kills);
    }
}

const WAITING: &str = r#"
name = "waiting"
parameters = { status = { type = "integer", identifying = false } }
template.wait.tasklet = { type = "command", argv = ["sh", "-c", "[ $0 = 9 ] || exit $0; mktemp began-XXX; sleep 600", "${params.status}"] }
flow.one.step = [{ name = "wait", parent = "wait" }]
flow.two.step = [{ name = "wait", parent = "wait" }]
step = [{ name = "both", split = ["one", "two"] }]
"#;

#[test]
fn a_signal_stops_every_branch_and_a_failure_names_each() {
    let world = World::new(Kind::Sqlite);
    world.write("job.toml", WAITING);
    let running = Running::of(&mut world.command(&format!("{RUN} --json status=9")));
    let names = || std::fs::read_dir(world.path("")).unwrap().map(|file| file.unwrap().file_name());
    eventually(|| names().filter(|name| name.to_string_lossy().starts_with("began")).count() == 2);
    let stopped = running.signal(Signal::TERM).wait().expect(3).json();
    assert_eq!([0, 1].map(|at| stopped["steps"][at]["status"].clone()), ["STOPPED", "STOPPED"]);
    world
        .run(&format!("{RUN} status=7"))
        .expect(1)
        .says(&["branch `both.one`: ", "branch `both.two`: "]);
    world.run(&format!("{RUN} status=0")).expect(0);
}

const WRITERS: &str = r#"
name = "writers"
connections = { shop = "${env.SHOP_URL}" }

[template.load]
commit-interval = 50
reader = { type = "csv", path = "in.csv" }
writer = { type = "table", connection = "shop", table = "seen" }
"#;

const AS_BRANCHES: &str = r#"
[flow]
a.step = [{ name = "load", parent = "load", processor = { set = { tag = "'a'" } } }]
b.step = [{ name = "load", parent = "load", processor = { set = { tag = "'b'" } } }]
c.step = [{ name = "load", parent = "load", processor = { set = { tag = "'c'" } } }]
d.step = [{ name = "load", parent = "load", processor = { set = { tag = "'d'" } } }]

[[step]]
name = "all"
split = ["a", "b", "c", "d"]
"#;

const AS_PARTITIONS: &str = r#"
[[step]]
name = "load"
parent = "load"
partition = { list = [{ tag = "a" }, { tag = "b" }, { tag = "c" }, { tag = "d" }], threads = 4 }
processor = { set = { tag = "step.tag" } }
"#;

#[test]
fn threads_that_write_one_sqlite_file_take_turns() {
    const ROWS: usize = 5000;
    for threads in [AS_BRANCHES, AS_PARTITIONS] {
        for (journal, is_shared) in [("wal", true), ("delete", true), ("delete", false)] {
            let world = World::new(Kind::Sqlite);
            let world = if is_shared { world.with_repository_in_target() } else { world };
            world.write("job.toml", format!("{WRITERS}{threads}"));
            world.write(
                "in.csv",
                (0..ROWS).fold("id\n".to_owned(), |text, id| text + &format!("{id}\n")),
            );
            world.sql(&format!("PRAGMA journal_mode = {journal}"));
            world.sql("CREATE TABLE seen (id text, tag text, UNIQUE (id, tag))");
            world.run(RUN).expect(0);

            // Row ids tell the order of the commits. One that hogs the lock is done before others begin.
            let spans = "SELECT count(*) AS n, min(rowid) AS first, max(rowid) AS last FROM seen GROUP BY tag";
            let overlap =
                world.sql(&format!("SELECT sum(n), max(first) < min(last) FROM ({spans})"));
            assert_eq!(overlap, format!("{}|1", 4 * ROWS), "{journal} {is_shared} {threads}");
        }
    }
}
