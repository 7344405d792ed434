//! A JMS broker and a database in one step, under kills of the process and of each server.

use std::sync::atomic::Ordering;
use std::time::Duration;

use rustix::process::Signal;
use test_servers::{Artemis, JmsMessage, has_java};

use crate::proxy::{self, Loses};
use crate::queues::{self, Queues};
use crate::world::{Ended, KILLED, Kind, SERVERS, Server, World, eventually, random};

const RUN: &str = "run job.toml --next";
const TWO_PHASES: &str = r#"transaction = { connection = "broker", coordination = "xa" }"#;

impl Queues for Artemis {
    fn url(&self) -> String {
        self.url()
    }

    fn queue(&self) -> String {
        self.queue("endless")
    }

    fn publish(&self, queue: &str, bodies: &[String]) {
        self.send(queue, bodies.iter().map(JmsMessage::text));
    }

    fn drain(&self, queue: &str) -> Vec<String> {
        self.take(queue)
            .into_iter()
            .map(|message| String::from_utf8(message.body).unwrap())
            .collect()
    }

    fn crash(&self) {
        self.crash();
    }

    fn resume(&self) {
        self.resume();
    }
}

macro_rules! with_best_effort {
    ($($test:ident,)*) => {$(
        #[test]
        fn $test() {
            if has_java() {
                queues::$test(Artemis::shared());
            }
        }
    )*};
}

with_best_effort! {
    the_stock_is_exact_under_kills_at_random_moments,
    best_effort_lets_a_duplicate_through_and_dedup_or_idempotence_removes_it,
    a_bad_message_that_ends_the_transaction_costs_no_other_its_write,
    a_signal_stops_a_step_that_waits,
    publishing_under_kills_loses_nothing,
}

/// The example `transfer-jms`, whose messages have no key and whose statements are not idempotent.
struct Bank<'a> {
    world: World,
    broker: &'a Artemis,
    queue: String,
    /// How many cents are due to account 2.
    sent: u64,
}

impl<'a> Bank<'a> {
    /// The broker dead-letters nothing from its queue.
    fn new(world: World, broker: &'a Artemis) -> Self {
        Self::with_queue(world, broker, broker.queue("endless"))
    }

    fn with_queue(mut world: World, broker: &'a Artemis, queue: String) -> Self {
        world.env = vec![("BANK_URL", world.url.clone()), ("BROKER_URL", broker.url())];
        for (name, content) in [
            ("setup.toml", include_str!("../../../../examples/transfer-jms/setup.toml")),
            ("send.toml", include_str!("../../../../examples/transfer-jms/send.toml")),
            ("job.toml", include_str!("../../../../examples/transfer-jms/job.toml")),
            ("transfers.csv", include_str!("../../../../examples/transfer-jms/transfers.csv")),
        ] {
            // Tests that share a broker must not share its checkpoints.
            let content = content.replace("name = \"transfer-jms", &format!("name = \"{queue}"));
            world.write(name, content.replace("\"transfers\"", &format!("\"{queue}\"")));
        }
        world.edit("job.toml", "\"2s\"", "\"300ms\"\nmax-wait = \"300ms\"");
        world.edit("job.toml", "commit-interval = 100", "commit-interval = 10");
        world.run("run setup.toml").expect(0);
        Self { world, broker, queue, sent: 0 }
    }

    fn on(kind: Kind) -> Option<Self> {
        has_java().then(|| Self::new(World::new(kind), Artemis::shared()))
    }

    fn send(&mut self, count: u64) {
        let transfer = JmsMessage::text(r#"{"payer":1,"payee":2,"cents":1}"#);
        self.broker.send(&self.queue, (0..count).map(|_| transfer.clone()));
        self.sent += count;
    }

    fn booked(&self) -> u64 {
        self.world.sql("SELECT cents - 100000 FROM accounts WHERE id = 2").parse().unwrap()
    }

    fn finish(&self) {
        self.world.run(RUN).expect(0);
        self.assert_exact();
    }

    #[track_caller]
    fn assert_exact(&self) {
        assert_eq!((self.booked(), self.broker.depth(&self.queue)), (self.sent, 0));
        // A branch that was left prepared would hold these rows.
        let total = self.world.sql("SELECT cents FROM accounts FOR UPDATE NOWAIT");
        assert_eq!(total.lines().map(|cents| cents.parse::<u64>().unwrap()).sum::<u64>(), 300_000);
        let history = self.world.history();
        let shown = self.world.run(&format!("show {} --json", history[0]["execution"])).expect(0);
        assert_eq!(shown.json().get("in_doubt"), None);
    }

    /// Kills each run at some moment after it has booked something.
    fn kill_at_random(&self, kills: usize) {
        let mut random = random();
        for _ in 0..kills {
            let running = self.world.pause_at("decided", RUN).signal(Signal::CONT);
            std::thread::sleep(Duration::from_micros(random.u64(..60_000)));
            running.signal(Signal::KILL).wait().expect(KILLED);
        }
    }
}

#[test]
fn the_example_books_equal_transfers_and_its_reject_can_be_replayed() {
    let Some(bank) = Bank::on(Kind::Postgres) else { return };
    let world = &bank.world;
    for job in ["send.toml", "job.toml"] {
        let checked = world.run(&format!("check {job} --connect")).expect(0);
        assert!(checked.stdout.contains("exactly once"), "{checked:?}");
        world.run(&format!("run {job}")).expect(0);
    }
    let balances = || world.sql("SELECT cents FROM accounts ORDER BY id");
    assert_eq!(balances(), "95000\n65000\n140000");

    world.sql("UPDATE accounts SET cents = 1000000 WHERE id = 3");
    let replay = format!("replay {}", world.history()[0]["execution"]);
    for point in ["prepared:2", "decided"] {
        world.run_to(point, &replay).expect(KILLED);
    }
    world.run(&replay).expect(0);
    assert_eq!(balances(), "1094999\n65000\n1");
}

#[test]
fn a_file_is_sent_exactly_once_through_kills() {
    let Some(bank) = Bank::on(Kind::Sqlite) else { return };
    let records: String = (0..950).map(|cents| format!("1,2,{cents}\n")).collect();
    bank.world.write("transfers.csv", format!("payer,payee,cents\n{records}"));
    crate::examples::through_kills(&bank.world, "run send.toml").expect(0);
    let bodies = bank.broker.take(&bank.queue).into_iter().map(|message| message.body);
    assert!(
        bodies.eq((0..950).map(|n| format!(r#"{{"payer":1,"payee":2,"cents":{n}}}"#).into_bytes()))
    );
}

#[test]
fn best_effort_is_exact_with_dedup_by_the_ids_that_jms_gives() {
    let Some(mut bank) = Bank::on(Kind::Postgres) else { return };
    bank.world.edit("job.toml", TWO_PHASES, "");
    bank.world.edit("job.toml", "max-wait", "dedup = true\nmax-wait");
    bank.send(60);
    for point in ["written:2", "decided:2", "acknowledged:2"] {
        bank.world.run_to(point, RUN).expect(KILLED);
    }
    bank.finish();
    assert!(bank.world.total("book", "filtered") > 0);
}

#[test]
fn two_phases_are_exact_after_a_kill_at_each_point() {
    for mut bank in SERVERS.into_iter().filter_map(Bank::on) {
        bank.send(150);
        for point in [
            "claimed",
            "prepared",
            "opened",
            "finished",
            "written:2",
            "prepared:3",
            "decided:2",
            "finished:3",
            "acknowledged:2",
            "mirrored:2",
            "complete",
        ] {
            bank.world.run_to(point, RUN).expect(KILLED);
        }
        bank.finish();
        assert_eq!(bank.world.total("book", "written"), bank.sent);
    }
}

/// More often than the ten delivery attempts of the control queue.
#[test]
fn two_phases_are_exact_under_random_kills() {
    for mut bank in SERVERS.into_iter().filter_map(Bank::on) {
        bank.send(1200);
        bank.kill_at_random(15);
        bank.world.edit("job.toml", "commit-interval = 10", "commit-interval = 500");
        bank.finish();
    }
}

#[test]
fn many_kills_in_one_chunk_dead_letter_its_messages_and_never_the_checkpoint() {
    if !has_java() {
        return;
    }
    let broker = Artemis::shared();
    let mut bank = Bank::with_queue(World::new(Kind::Postgres), broker, broker.queue("limited"));
    let checked = bank.world.run("check job.toml --connect").expect(0);
    assert!((checked.stdout + &checked.stderr).contains("max-delivery-attempts"));
    bank.send(5);
    // Artemis does not count every kill.
    let kills = (1..100).find(|_| {
        bank.world.run_to("prepared:2", RUN).expect(KILLED);
        broker.depth(&bank.queue) == 0
    });
    assert!(kills >= Some(10), "{kills:?}");
    bank.world.run(RUN).expect(0);
    assert_eq!((bank.booked(), broker.depth(&bank.queue)), (0, 0));
    let own = format!("_AMQ_ORIG_QUEUE = '{}'", bank.queue);
    assert_eq!(broker.manage("queue.DLQ", "moveMessages", &[&own, &bank.queue]), "5");
    bank.finish();
}

#[test]
fn a_paused_owner_is_waited_for_and_changes_nothing_when_it_wakes() {
    if !has_java() {
        return;
    }
    let pause = |kind, point| {
        let mut bank = Bank::new(World::new(kind), Artemis::shared());
        bank.world.repository = Some(World::new(kind).url);
        bank.world.env[1].1 = bank.broker.impatient_url();
        bank.send(35);
        let old = bank.world.pause_at(point, "run job.toml --lease 400ms");
        eventually(|| {
            let ended = bank.world.run("run job.toml");
            ended.status != 5 && ended.expect(0).status == 0
        });
        bank.assert_exact();
        old.resume().expect(1).says(&["taken this run over"]);
        bank.assert_exact();
    };
    std::thread::scope(|threads| {
        for kind in SERVERS {
            for point in ["written:2", "prepared:3", "decided:2"] {
                threads.spawn(move || pause(kind, point));
            }
        }
    });
}

#[test]
fn a_lost_commit_or_reply_neither_loses_nor_repeats_a_chunk() {
    let Some(mut bank) = Bank::on(Kind::Postgres) else { return };
    let direct = bank.broker.url();
    let (login, port) = direct.rsplit_once(':').unwrap();
    // The fifth takes the second chunk, behind those of the seed, the claim and the opening.
    for (commit, loses) in [(5, Loses::Request), (5, Loses::Reply)] {
        bank.send(35);
        let (relay, commits) = proxy::cutting(port.parse().unwrap(), commit, loses);
        Ended::of(bank.world.command(RUN).env("BROKER_URL", format!("{login}:{relay}"))).expect(0);
        assert!(commits.load(Ordering::SeqCst) > commit);
        bank.assert_exact();
    }
}

/// Artemis would ignore the chunk's acknowledgements, and commit its checkpoint.
#[test]
fn a_consumer_that_an_operator_closes_repeats_no_chunk() {
    let Some(mut bank) = Bank::on(Kind::Postgres) else { return };
    bank.send(25);
    let owner = bank.world.pause_at("prepared:2", RUN);
    let listed = bank.broker.manage(&format!("queue.{}", bank.queue), "listConsumersAsJSON", &[]);
    let consumer = &serde_json::from_str::<serde_json::Value>(&listed).unwrap()[0];
    let ids = [consumer["sessionID"].as_str().unwrap(), &consumer["sequentialId"].to_string()];
    assert_eq!(bank.broker.manage("broker", "closeConsumerWithID", &ids), "true");
    owner.resume().expect(0);
    bank.assert_exact();
}

#[test]
fn a_killed_broker_or_database_is_waited_for() {
    if !has_java() {
        return;
    }
    let broker = Artemis::start();
    for (server, points) in
        Server::each().zip([["prepared:3", "decided:2"], ["decided:2", "prepared:3"]])
    {
        let mut bank = Bank::new(World::on(&server), &broker);
        let mut interrupt = |point, crash: &dyn Fn(), resume: &dyn Fn()| {
            bank.send(45);
            let owner = bank.world.pause_at(point, RUN);
            crash();
            let owner = owner.signal(Signal::CONT);
            resume();
            owner.wait().expect(0);
            bank.assert_exact();
        };
        interrupt(points[0], &|| broker.crash(), &|| broker.resume());
        for point in points {
            interrupt(point, &|| server.crash(), &|| server.resume());
        }
    }

    queues::a_lost_broker_is_retried_and_never_skipped(&broker);
}
