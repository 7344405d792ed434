//! Passing faults of a real server.

use std::io::Write;
use std::process::{Child, Stdio};
use std::time::Duration;

use rustix::process::Signal;
use test_servers::{MariaDb, Postgres};

use crate::orders::{Orders, RUN};
use crate::world::{Kind, Running, SERVERS, Server, World, eventually};

fn retrying(world: World, backoff: &str) -> Orders {
    let orders = Orders::new(world, 450);
    let retry =
        format!("retry = {{ attempts = 3, include = [\"transient\"], backoff = \"{backoff}\" }}");
    orders.edit("job.toml", "name = \"load\"", &format!("name = \"load\"\n{retry}"));
    orders
}

/// Another client of the target, whose transaction stays open between statements.
struct Client(Child);

impl Client {
    fn new(world: &World) -> Self {
        let psql = Postgres::programs().unwrap().join("psql");
        let mut command = match world.url.starts_with("mysql:") {
            true => MariaDb::client(&world.url),
            false => world.program(psql.to_str().unwrap(), ["-X", &world.url]),
        };
        Self(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }

    fn send(&mut self, sql: &str) {
        writeln!(self.0.stdin.as_ref().unwrap(), "{sql}").unwrap();
    }

    /// Waits until all that was sent has run.
    fn end(self) {
        assert_eq!(String::from_utf8(self.0.wait_with_output().unwrap().stderr).unwrap(), "");
    }
}

fn wait_for_lock(world: &World, condition: &str) {
    let here = "pid IN (SELECT pid FROM pg_stat_activity WHERE datname = current_database())";
    eventually(|| {
        world.sql(&format!("SELECT count(*) FROM pg_locks WHERE {here} AND {condition}")) != "0"
    });
}

/// The job comes to hold key 101 and to wait for 151, while a rival does the reverse.
fn meet_a_deadlock(orders: &Orders) -> Running {
    orders.sql("ALTER TABLE orders ADD PRIMARY KEY (id)");
    // Row 121 waits at a gate until the rival waits for 101, so the job closes the circle.
    orders.sql(
        "CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql
             AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NEW; END';
         CREATE TRIGGER gate BEFORE INSERT ON orders FOR EACH ROW WHEN (NEW.id = 121)
             EXECUTE FUNCTION gate()",
    );
    let (mut keeper, mut rival) = (Client::new(orders), Client::new(orders));
    keeper.send("SELECT pg_advisory_lock(7);");
    // Whoever looks for a deadlock first gives way.
    rival.send("SET deadlock_timeout = '1h'; BEGIN; INSERT INTO orders VALUES (151); LOCK counts;");
    wait_for_lock(orders, "objid = 7");
    wait_for_lock(orders, "relation = 'counts'::regclass");
    let job = Running::of(&mut orders.command("run job.toml --json"));
    wait_for_lock(orders, "objid = 7 AND NOT granted");
    rival.send("INSERT INTO orders VALUES (101); ROLLBACK;");
    wait_for_lock(orders, "locktype = 'transactionid' AND NOT granted");
    keeper.end();
    rival.end();
    job
}

/// The same, where the job gives way because it has written less.
fn meet_a_deadlock_on_mariadb(orders: &Orders) -> Running {
    orders.sql("ALTER TABLE orders ADD PRIMARY KEY (id); CREATE TABLE ballast (n int)");
    let await_row = |id| {
        let uncommitted = "SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED";
        eventually(|| {
            !orders.sql(&format!("{uncommitted}; SELECT 1 FROM orders WHERE id = {id}")).is_empty()
        });
    };
    let mut rival = Client::new(orders);
    let ballast = vec!["(1)"; 1000].join(",");
    rival.send(&format!(
        "BEGIN; INSERT INTO ballast VALUES {ballast}; INSERT INTO orders (id) VALUES (151);"
    ));
    await_row(151);
    let job = Running::of(&mut orders.command("run job.toml --json"));
    await_row(149);
    rival.send("INSERT INTO orders (id) VALUES (101); ROLLBACK;");
    rival.end();
    job
}

#[test]
fn a_real_deadlock_is_retried_if_the_job_says_so() {
    for kind in SERVERS {
        let meet = if kind == Kind::MariaDb { meet_a_deadlock_on_mariadb } else { meet_a_deadlock };
        let orders = retrying(World::new(kind), "50ms");
        let ended = meet(&orders).wait().expect(0).says(&["transient.deadlock"]);
        assert_eq!(ended.json()["steps"][0]["retries"], 1);
        orders.assert_exact();

        let orders = Orders::new(World::new(kind), 450);
        meet(&orders).wait().expect(1).says(&["transient.deadlock", "committed: 100 "]);
        assert_eq!(orders.loaded(), 90);
    }
}

#[test]
fn a_stop_ends_a_back_off() {
    let orders = retrying(World::new(Kind::Postgres), "1h");
    meet_a_deadlock(&orders).signal(Signal::TERM).wait().expect(3);
    orders.run(RUN).expect(0);
    orders.assert_exact();
}

#[test]
fn a_run_outlasts_a_restart_of_the_server() {
    for server in Server::each() {
        for point in ["opened", "written:3", "decided:3"] {
            for world in [World::on(&server), World::on(&server).with_repository_in_target()] {
                let orders = retrying(world, "50ms");
                let job = orders.pause_at(point, "run job.toml --json");
                server.crash();
                let job = job.signal(Signal::CONT);
                // So that the job finds it down, and not only changed.
                std::thread::sleep(Duration::from_millis(300));
                server.resume();
                job.wait().expect(0);
                orders.assert_exact();
                assert_eq!(orders.history().len(), 1);
            }
        }
    }
}

#[test]
fn a_copy_that_is_refused_before_it_begins_is_retried() {
    let orders = retrying(World::new(Kind::Postgres), "1s");
    orders.edit(
        "job.toml",
        "name = \"load\"",
        "name = \"load\"\ntransaction = { timeout = \"2s\" }",
    );
    let job = orders.pause_at("mirrored:2", "run job.toml --json");
    let mut rival = Client::new(&orders);
    rival.send("BEGIN; LOCK orders;");
    wait_for_lock(&orders, "relation = 'orders'::regclass");
    let job = job.signal(Signal::CONT);
    wait_for_lock(&orders, "NOT granted");
    eventually(|| {
        orders.sql(
            "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'orders'::regclass",
        ) == "0"
    });
    rival.end();
    job.wait().expect(0).says(&["transient.timeout"]);
    orders.assert_exact();
}
