//! A table that is copied and settled in ranges of its key, under real kills.

use std::time::Duration;

use rustix::process::Signal;

use crate::world::{KILLED, KINDS, Kind, Running, SERVERS, Server, World, random};

const RUN: &str = "run job.toml";
const ROWS: u64 = 3000;

/// No statement is safe to run twice, and each row leaves the query as it is settled.
const JOB: &str = r#"name = "settle"
connections = { shop = "${env.SHOP_URL}", ledger = "${env.LEDGER_URL}" }

[[step]]
name = "settle"
commit-interval = 50
partition = { count = 5, threads = 2 }
transaction.coordination = "local"
totals = { cents = "sum(cents)" }
listeners = { type = "sql", connection = "shop", sql = "INSERT INTO audit VALUES (:status, :step.cents)" }
processor.sequence = { name = "entry", into = "number" }
writer = [
  { type = "sql", connection = "shop", sql = "UPDATE orders SET settled = settled + 1 WHERE branch = :branch AND id = :id" },
  { type = "table", connection = "ledger", table = "entries" },
]

[step.reader]
type = "query"
connection = "shop"
sql = "SELECT branch, id, cents FROM orders WHERE settled = 0"
key = ["branch", "id"]
mark = { name = "settled", column = "cents" }
"#;

fn prepare(shop: &mut World, ledger: Option<&World>) {
    shop.env = vec![("LEDGER_URL", ledger.unwrap_or(shop).url.clone())];
    shop.write("job.toml", JOB.replace("local", if ledger.is_some() { "xa" } else { "local" }));
    shop.sql("CREATE TABLE orders (branch varchar(9), id bigint, cents integer, settled integer, PRIMARY KEY (branch, id))");
    shop.sql("CREATE TABLE audit (status varchar(20), cents bigint)");
    let rows: Vec<_> =
        (1..=ROWS).map(|n| format!("('b{}', {}, {n}, 0)", n.trailing_zeros(), n.pow(4))).collect();
    for rows in rows.chunks(1000) {
        shop.sql(&format!("INSERT INTO orders VALUES {}", rows.join(", ")));
    }
    ledger
        .unwrap_or(shop)
        .sql("CREATE TABLE entries (branch varchar(9), id bigint, cents integer, number integer)");
}

#[track_caller]
fn assert_exact(shop: &World, ledger: &World) {
    let counts =
        "SELECT count(*), count(DISTINCT id), count(DISTINCT number), max(number) FROM entries";
    assert_eq!(ledger.sql(counts), [ROWS; 4].map(|count| count.to_string()).join("|"));
    assert_eq!(shop.sql("SELECT min(settled), max(settled) FROM orders"), "1|1");
    assert_eq!(
        shop.sql("SELECT cents FROM audit WHERE status = 'COMPLETED'"),
        (ROWS * (ROWS + 1) / 2).to_string()
    );
    assert_eq!(
        shop.run("state job.toml --json").expect(0).json()[0]["value"]
            .to_string()
            .trim_matches('"'),
        ROWS.to_string()
    );
}

#[test]
fn a_table_is_settled_once_under_kills_in_one_database_and_in_two() {
    let mut random = random();
    let in_two = [(Kind::Postgres, Some(Kind::MariaDb)), (Kind::MariaDb, Some(Kind::Postgres))];
    for (kind, other) in KINDS.map(|kind| (kind, None)).into_iter().chain(in_two) {
        println!("{kind:?} and {other:?}");
        let (mut shop, ledger) = (World::new(kind), other.map(World::new));
        prepare(&mut shop, ledger.as_ref());
        let points =
            ["decided", "opened", "written:3", "decided:4", "mirrored:3", "complete", "stepended"];
        let of_branches = ledger.iter().flat_map(|_| ["prepared:6", "finished:6"]);
        for point in
            points[..3].iter().copied().chain(of_branches).chain(points[3..].iter().copied())
        {
            shop.run_to(point, RUN).expect(KILLED);
        }
        for _ in 0..5 {
            let running = Running::of(&mut shop.command(RUN));
            std::thread::sleep(Duration::from_micros(random.u64(..300_000)));
            let ended = running.signal(Signal::KILL).wait();
            assert!([KILLED, 0, 4].contains(&ended.status), "{ended:?}");
        }
        let ended = shop.run(RUN);
        assert!([0, 4].contains(&ended.status), "{ended:?}");
        assert_exact(&shop, ledger.as_ref().unwrap_or(&shop));
    }
}

#[test]
fn a_database_that_is_down_for_the_planning_is_asked_again() {
    for (server, kind) in Server::each().zip(SERVERS) {
        let (source, mut target) = (World::on(&server), World::new(kind));
        source.sql("CREATE TABLE t (id integer)");
        source.sql("INSERT INTO t VALUES (1), (2), (3), (4)");
        target.env = vec![("SOURCE_URL", source.url.clone())];
        target.write(
            "job.toml",
            r#"name = "copy"
connections = { source = "${env.SOURCE_URL}", shop = "${env.SHOP_URL}" }
[[step]]
name = "copy"
partition = { count = 4, threads = 4 }
reader = { type = "query", connection = "source", sql = "SELECT id FROM t", key = "id" }
writer = { type = "table", connection = "shop", table = "t", create = true }"#,
        );
        let shown = target.run(&format!("{RUN} --dry-run")).expect(0).stdout;
        assert!(shown.contains("step `copy`, first partition, writer"), "{shown}");
        server.crash();
        target.run(RUN).expect(1).says(&["transient.connection"]);
        server.resume();
        target.run(RUN).expect(0);
        assert_eq!(target.sql("SELECT id FROM t ORDER BY id"), "1\n2\n3\n4");
    }
}
