//! `threads` in job files.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::Value;

use crate::orders::RUN;
use crate::world::{KILLED, KINDS, Kind, Running, World, random};

const JOB: &str = r#"
name = "invoices"
connections = { shop = "${env.SHOP_URL}" }
parameters = { threads = { type = "integer", default = 4, identifying = false } }

[[step]]
name = "load"
threads = "${params.threads}"
commit-interval = 100
skip = { limit = 100000, include = ["data"] }
mask = ["card"]
reader = { type = "csv", path = "in.csv", types = { id = "integer", customer = "integer", cents = "integer" } }
processor = [
  { validate = "cents <> 0" },
  { lookup = { connection = "shop", sql = "SELECT name FROM customers WHERE id = :customer" } },
  { filter = "id % 10 <> 0" },
  { sequence = { name = "invoice", into = "number" } },
]
writer = { type = "table", connection = "shop", table = "invoices" }

[[step]]
name = "export"
threads = "${params.threads}"
commit-interval = 100
skip = { limit = 100000, include = ["data"] }
reader = { type = "csv", path = "in.csv", types = { id = "integer", cents = "integer" } }
processor = [{ set = { share = "700 / cents" } }, { select = ["id", "share"] }]
writer = { type = "csv", path = "out.csv" }
"#;

/// Some records cannot be read, are invalid, have no customer, or are refused by the table.
fn invoices(world: World, rows: u64) -> World {
    let record = |id: u64| {
        let cents = ["many", "0", "-1"].get((id % 97) as usize).unwrap_or(&"7");
        format!("{id},{},4111-{id},{cents}\n", if id.is_multiple_of(89) { 9 } else { id % 2 })
    };
    world.write(
        "in.csv",
        format!("id,customer,card,cents\n{}", (1..=rows).map(record).collect::<String>()),
    );
    world.write("job.toml", JOB);
    world.sql("CREATE TABLE customers (id bigint, name text)");
    world.sql("INSERT INTO customers VALUES (0, 'Ada'), (1, 'Bob')");
    world.sql(
        "CREATE TABLE invoices (id bigint, customer bigint, card text,
         cents bigint CHECK (cents > 0), name text, number bigint)",
    );
    world
}

fn results(world: &World) -> Vec<String> {
    let rejects: Vec<Value> =
        serde_json::from_value(world.run("rejects 1 --json").expect(0).json()).unwrap();
    let keys = ["step", "number", "phase", "class", "line", "raw"];
    let rejects = rejects.iter().map(|reject| keys.map(|key| reject[key].to_string()).join(" "));
    let counters =
        ["read", "written", "filtered", "read_skips", "process_skips", "write_skips", "commits"];
    let counters = counters.into_iter().zip(world.totals("load", counters));
    let counters = counters.map(|(name, total)| format!("{name} {total}"));
    let data = [world.sql("SELECT * FROM invoices ORDER BY id"), world.read("out.csv")];
    rejects.chain(counters).chain(data).collect()
}

#[test]
fn killed_again_and_again_they_give_what_one_undisturbed_thread_does() {
    let mut random = random();
    for kind in KINDS {
        let [calm, world] = [(); 2].map(|()| invoices(World::new(kind), 2000));
        calm.run("run job.toml threads=1").expect(0);
        assert_eq!(calm.sql("SELECT count(*), max(number) FROM invoices"), "1725|1725");
        for point in ["written:2", "decided:3", "mirrored:2"] {
            world.run_to(point, RUN).expect(KILLED);
        }
        // The wait grows, so that a machine of any speed gets through.
        for round in 1.. {
            let running = Running::of(&mut world.command(RUN));
            std::thread::sleep(Duration::from_micros(random.u64(..round * 30_000)));
            let ended = running.signal(Signal::KILL).wait();
            assert!([KILLED, 0, 4].contains(&ended.status), "{ended:?}");
            if ended.status != KILLED {
                break;
            }
        }
        assert_eq!(results(&world), results(&calm));
    }
}

const ASKING: &str = r#"
name = "asking"
connections = { shop = "${env.SHOP_URL}" }

[[step]]
name = "load"
threads = 4
reader = { type = "csv", path = "in.csv", types = { id = "integer" } }
processor = [{ lookup = { connection = "shop", sql = "QUERY" } }]
writer = { type = "table", connection = "shop", table = "answers" }
"#;

fn asking(kind: Kind, query: &str) -> World {
    let world = World::new(kind);
    world.write(
        "in.csv",
        format!("id\n{}", (1..=40).map(|id| format!("{id}\n")).collect::<String>()),
    );
    world.write("job.toml", ASKING.replace("QUERY", query));
    world.sql("CREATE TABLE answers (id bigint, answer bigint)");
    world
}

#[test]
fn a_lookup_has_a_connection_for_each_thread_unless_it_locks_rows() {
    let backends = "SELECT count(DISTINCT answer) FROM answers";
    let world = asking(
        Kind::Postgres,
        "SELECT pg_backend_pid() AS answer FROM pg_sleep(0.05) WHERE :id > 0",
    );
    world.run(RUN).expect(0);
    assert_eq!(world.sql(backends), "4");

    let world = asking(
        Kind::Postgres,
        "SELECT pg_backend_pid() AS answer FROM stock WHERE :id > n FOR UPDATE",
    );
    world.sql("CREATE TABLE stock AS SELECT 0 AS n");
    world.run(RUN).expect(0);
    assert_eq!(world.sql(backends), "1");
}

#[test]
fn a_lookup_that_sees_writes_runs_in_order_and_the_check_says_so() {
    let world = asking(Kind::Sqlite, "SELECT count(*) + 1 AS answer FROM answers WHERE id < :id");
    let checked = world.run("check job.toml").expect(0);
    assert!(
        (checked.stdout + &checked.stderr)
            .contains("`threads` helps only the processors before it")
    );
    world.run(RUN).expect(0);
    assert_eq!(world.sql("SELECT count(*) FROM answers WHERE answer = id"), "40");
}

/// The refused row has all others looked up again, while the step's transaction holds many pages.
#[test]
fn a_big_chunk_does_not_lock_the_lookups_out_of_a_sqlite_file_with_no_write_ahead_log() {
    let world = invoices(World::new(Kind::Sqlite), 0);
    let record = |id| format!("{id},0,{},{}\n", "x".repeat(20_000), if id == 399 { -1 } else { 7 });
    world.write(
        "in.csv",
        format!("id,customer,card,cents\n{}", (1..400).map(record).collect::<String>()),
    );
    world.edit("job.toml", "commit-interval = 100", "commit-interval = 1000");
    world.edit("job.toml", ":customer\"", ":customer\", cache-bytes = 1");
    world.run(RUN).expect(0);
    assert_eq!(world.sql("PRAGMA journal_mode"), "delete");
    assert_eq!(world.sql("SELECT count(*), max(number) FROM invoices"), "359|359");
}

#[test]
fn too_many_threads_and_threads_of_a_tasklet_are_refused() {
    let world = invoices(World::new(Kind::Sqlite), 1);
    for threads in [0, 257] {
        world.run(&format!("run job.toml threads={threads}")).expect(2).says(&["from 1 to 256"]);
    }
    let tasklet =
        r#"{ name = "wait", threads = 2, tasklet = { type = "command", argv = ["true"] } }"#;
    world.write("job.toml", format!("name = 'idle'\nstep = [{tasklet}]"));
    world.run("check job.toml").expect(2).says(&["has no `threads`"]);
}
