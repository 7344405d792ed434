//! Long-lived workers on RabbitMQ, while they, their manager and their servers fail.

use std::sync::atomic::Ordering;
use std::time::Duration;

use rustix::process::Signal;
use test_servers::{Postgres, RabbitMq};

use crate::ledger::{Hand, Ledger, RUN};
use crate::takeover::take_over;
use crate::world::{KILLED, Kind, Running, SERVERS, Server, World, eventually, on_server, random};
use crate::{examples, proxy};

const FENCED: &str = "taken this run over";

/// The job, and the name of its queue.
pub fn on_rabbitmq(mut world: World, node: &RabbitMq, partitions: u64) -> (Ledger, String) {
    let queue = node.queue();
    world.env.push(("BROKER_URL", node.url()));
    let workers = format!("type = \"rabbitmq\"\nconnection = \"broker\"\nqueue = \"{queue}\"");
    let ledger = Ledger::new(world, &workers, partitions);
    ledger.edit("job.toml", "[connections]", "[connections]\nbroker = \"${env.BROKER_URL}\"");
    (ledger, queue)
}

fn ledger(kind: Kind, partitions: u64) -> Ledger {
    on_rabbitmq(World::new(kind), RabbitMq::shared(), partitions).0
}

/// Three workers, each paused in its partition's second chunk and sure of its lease.
fn three_in_mid_partition(ledger: &Ledger) -> [Hand; 3] {
    let workers =
        [(); 3].map(|()| ledger.worker(" --lease 1h", &[("CHUNKWISE_PAUSE_AT", "written:2")]));
    workers.iter().for_each(Hand::await_pause);
    workers
}

fn wake(workers: &[Hand]) {
    workers.iter().for_each(|worker| worker.signal(Signal::CONT));
}

#[test]
fn workers_that_die_at_any_point_cost_no_record() {
    let points = [
        ["leased", "stepcreated", "claimed"],
        ["opened", "written:2", "decided:2"],
        ["mirrored:2", "complete", "stepended"],
    ];
    for kind in SERVERS {
        let ledger = ledger(kind, 8);
        let manager = ledger.manager("");
        for points in points {
            let doomed = points.map(|point| ledger.worker("", &[("CHUNKWISE_KILL_AT", point)]));
            doomed.into_iter().for_each(|worker| _ = worker.wait().expect(KILLED));
        }
        ledger.run(RUN).expect(5);
        let _workers = [(); 3].map(|()| ledger.worker(" --threads 2", &[]));
        manager.wait().expect(0);
        ledger.assert_exact();
    }
}

#[test]
fn the_result_is_exact_while_workers_and_managers_are_killed_at_random() {
    let (ledger, mut random) = (ledger(Kind::Postgres, 20), random());
    ledger.edit("job.toml", "commit-interval = 10", "commit-interval = 2");
    let (mut manager, mut workers) = (ledger.manager(""), [(); 3].map(|()| ledger.worker("", &[])));
    for goal in (70..1400).step_by(70) {
        eventually(|| ledger.rows() >= goal);
        match workers.get_mut(random.usize(..4)) {
            Some(worker) => *worker = ledger.worker("", &[]),
            None => {
                drop(manager);
                manager = ledger.manager("");
            }
        }
    }
    let ended = manager.wait();
    assert!([0, 4].contains(&ended.status), "{ended:?}");
    ledger.assert_exact();
}

fn csv(ids: impl Iterator<Item = u64>) -> String {
    ids.fold("id\n".to_owned(), |text, id| text + &format!("{id}\n"))
}

/// Four ranges of `all.csv`.
fn by_range() -> Ledger {
    let ledger = ledger(Kind::Postgres, 4);
    ledger.write("all.csv", csv(1..=400));
    ledger.edit("job.toml", "part-${step.part}.csv", "all.csv");
    ledger.edit("job.toml", "list = ", "count = 4 # ");
    ledger
}

/// A worker in the first chunk of the first range, whose manager is dead.
fn orphan(ledger: &Ledger, lease: &str) -> Hand {
    let _manager = ledger.manager("");
    let worker = ledger.worker(lease, &[("CHUNKWISE_PAUSE_AT", "written")]);
    worker.await_pause();
    worker
}

/// Renames the whole file over one that lacks a record, so that no reader of that one can tell.
fn orphan_of_a_mended_file(ledger: &Ledger, lease: &str) -> Hand {
    ledger.write("all.csv", csv((1..=400).filter(|id| *id != 55)));
    let worker = orphan(ledger, lease);
    ledger.write("mended.csv", csv(1..=400));
    std::fs::rename(ledger.path("mended.csv"), ledger.path("all.csv")).unwrap();
    worker
}

#[test]
fn a_worker_keeps_its_range_under_the_next_manager() {
    let ledger = by_range();
    let worker = orphan(&ledger, " --lease 1h");
    let (manager, _relief) = (ledger.manager(""), ledger.worker("", &[]));
    eventually(|| ledger.rows() > 200);
    worker.signal(Signal::CONT);
    manager.wait().expect(0);
    ledger.assert_exact();
    assert_eq!(ledger.attempts().len(), 4);
}

#[test]
fn a_mend_is_refused_while_a_worker_holds_the_old_range() {
    let ledger = by_range();
    let worker = orphan_of_a_mended_file(&ledger, " --lease 1h");
    for more in ["", " --checkpoints discard"] {
        let refused = take_over(|| ledger.manager(&format!(" patience=1s{more}")).wait());
        refused.expect(1).says(&["changed-input.in-use", "still runs `load:partition0`"]);
    }
    assert_eq!(ledger.history().len(), 1);
    drop(worker);
    let _relief = ledger.worker("", &[]);
    // The server needs a moment to see that the worker is gone.
    eventually(|| ledger.run(RUN).status == 0);
    ledger.assert_exact();
}

#[test]
fn a_mend_is_taken_up_once_the_worker_of_the_old_range_has_lost_its_lease() {
    let (mut ledger, repository) = (by_range(), World::new(Kind::Postgres).url);
    // So the old worker connects again when it wakes, and has its whole range to commit.
    ledger.world.repository = Some(repository.clone());
    ledger.edit(
        "job.toml",
        "commit-interval = 10",
        "retry = { attempts = 3, include = ['transient'] }",
    );
    let worker = orphan_of_a_mended_file(&ledger, " --lease 1s");
    let leases = "SELECT count(*) FROM chunkwise_lease WHERE expires < CURRENT_TIMESTAMP";
    eventually(|| on_server(&repository, leases) != "0");
    // No other worker comes, so only the manager can fence the old one.
    let manager = ledger.manager("");
    eventually(|| ledger.attempts()[0]["status"] == "FAILED");
    worker.signal(Signal::CONT);
    worker.await_words(FENCED);
    manager.wait().expect(0);
    ledger.assert_exact();
}

#[test]
fn byte_ranges_of_one_file_are_joined_in_order_whatever_becomes_of_their_workers() {
    let ledger = by_range();
    ledger.edit(
        "job.toml",
        "writer = {",
        "writer = [{ type = 'csv', path = 'out.csv', select = ['id'] }, {",
    );
    ledger.edit("job.toml", "table = \"ledger\" }", "table = \"ledger\" }]");
    let manager = ledger.manager("");
    ledger.worker("", &[("CHUNKWISE_KILL_AT", "synced:3")]).wait().expect(KILLED);
    let paused = ledger.worker(" --lease 1s", &[("CHUNKWISE_PAUSE_AT", "written:2")]);
    paused.await_pause();
    let _relief = ledger.worker(" --threads 2", &[]);
    manager.wait().expect(0);

    paused.signal(Signal::CONT);
    paused.await_words(FENCED);
    ledger.assert_exact();
    assert_eq!(ledger.read("out.csv"), csv((1..=400).filter(|id| id % 10 != 0)));
}

#[test]
fn paused_workers_lose_their_partitions_are_fenced_and_serve_the_next_run() {
    for kind in SERVERS {
        let ledger = ledger(kind, 5);
        let manager = ledger.manager("");
        let paused = ["stepcreated", "written:2", "decided:2"]
            .map(|point| ledger.worker(" --lease 1s", &[("CHUNKWISE_PAUSE_AT", point)]));
        paused.iter().for_each(Hand::await_pause);
        let relief = ledger.worker("", &[]);
        manager.wait().expect(0);
        ledger.assert_exact();

        drop(relief);
        wake(&paused);
        paused.iter().for_each(|worker| worker.await_words(FENCED));
        ledger.assert_exact();
        ledger.manager(" day=2").wait().expect(0);
        ledger.assert_exact();
    }
}

#[test]
fn a_worker_that_is_cut_off_loses_its_partition_and_comes_back() {
    let (ledger, server) = (ledger(Kind::Postgres, 3), Postgres::shared().port());
    let (port, is_severed) = proxy::severable(server);
    let url = &ledger.url.replace(&format!(":{server}/"), &format!(":{port}/"));
    let env =
        [("SHOP_URL", &**url), ("CHUNKWISE_REPOSITORY", url), ("CHUNKWISE_PAUSE_AT", "written:2")];
    let (manager, remote) = (ledger.manager(""), ledger.worker(" --lease 1s", &env));
    remote.await_pause();
    is_severed.store(true, Ordering::SeqCst);
    remote.signal(Signal::CONT);
    let relief = [(); 2].map(|()| ledger.worker("", &[]));
    manager.wait().expect(0);

    drop(relief);
    is_severed.store(false, Ordering::SeqCst);
    remote.await_words(FENCED);
    ledger.assert_exact();
    ledger.manager(" day=2").wait().expect(0);
    ledger.assert_exact();
}

#[test]
fn a_new_manager_adopts_what_is_running_under_a_killed_or_paused_one() {
    for (kind, signal) in SERVERS.into_iter().zip([Signal::STOP, Signal::KILL]) {
        let ledger = ledger(kind, 6);
        let old = ledger.manager(" --lease 2s");
        let workers = three_in_mid_partition(&ledger);
        let old = old.signal(signal);
        let leases = "SELECT count(*) FROM chunkwise_lease WHERE expires > CURRENT_TIMESTAMP(6)";
        eventually(|| ledger.sql(leases) == "3");

        let new = ledger.manager("");
        eventually(|| ledger.history().len() == 2);
        let _fourth = ledger.worker("", &[]);
        eventually(|| ledger.rows() == 3 * 9 + 3 * 90);
        match signal {
            Signal::STOP => old.resume().expect(1).says(&[FENCED]),
            _ => old.wait().expect(KILLED),
        };
        wake(&workers);
        new.wait().expect(0);
        ledger.assert_exact();
        assert_eq!(ledger.attempts().len(), 6, "no partition has started twice");
    }
}

#[test]
fn a_stop_of_the_manager_reaches_every_worker_and_the_restart_finishes() {
    for by_signal in [false, true] {
        let ledger = ledger(Kind::Postgres, 6);
        let mut manager = ledger.manager("");
        let workers = three_in_mid_partition(&ledger);
        match by_signal {
            true => manager = manager.signal(Signal::TERM),
            false => _ = ledger.run("stop 1").expect(0),
        }
        eventually(|| ledger.history()[0]["status"] == "STOPPING");
        // A worker asks twice a second, which is longer than these partitions take.
        std::thread::sleep(Duration::from_millis(500));
        wake(&workers);
        manager.wait().expect(3);
        let statuses: Vec<_> =
            ledger.attempts().iter().map(|step| step["status"].clone()).collect();
        assert_eq!(statuses, ["STOPPED"; 3]);

        ledger.run(RUN).expect(0);
        ledger.assert_exact();
    }
}

#[test]
fn a_signal_stops_a_worker_at_a_commit_and_another_goes_on_from_there() {
    let ledger = ledger(Kind::Postgres, 3);
    let manager = ledger.manager("");
    let [first, second, last] = three_in_mid_partition(&ledger);
    for (worker, signal) in [(first, Signal::TERM), (second, Signal::INT)] {
        worker.signal(signal);
        worker.signal(Signal::CONT);
        worker.wait().expect(0).says(&["STOPPED"]);
    }
    last.signal(Signal::CONT);
    manager.wait().expect(0);
    ledger.assert_exact();
    last.signal(Signal::TERM);
    let ended = last.wait().expect(0).says(&["resuming after"]);
    assert!(ended.stdout.contains("partitions completed: 3"), "{ended:?}");
}

#[test]
fn workers_outlive_their_broker_and_their_repository() {
    let (node, server) = (RabbitMq::start(), Server::Postgres(Postgres::start()));
    let (ledger, _) = on_rabbitmq(World::on(&server), &node, 9);
    let manager = Hand::of(&mut ledger.command(RUN));
    let workers = three_in_mid_partition(&ledger);
    node.crash();
    wake(&workers);
    eventually(|| ledger.rows() == 3 * 90);
    workers.iter().for_each(|worker| worker.await_words("connecting again"));
    manager.await_words("the partitions wait for the broker");
    node.resume();
    manager.wait().expect(0);
    ledger.assert_exact();

    ledger.edit("job.toml", "commit-interval = 10", "commit-interval = 1");
    let manager = ledger.manager(" day=2");
    eventually(|| ledger.rows() > 9 * 90);
    server.crash();
    server.resume();
    if manager.wait().status != 0 {
        ledger.manager(" day=2").wait().expect(0);
    }
    ledger.assert_exact();
}

#[test]
fn the_example_runs_on_a_queue_that_is_named_after_it() {
    let (node, mut world) = (RabbitMq::shared(), World::new(Kind::Postgres));
    world.env.push(("BROKER_URL", node.url()));
    examples::copy("workers", &world);
    let checked = world.run("check job.toml --connect").expect(0).stdout;
    assert!(
        checked.contains("`chunkwise.workers.sales` at amqp://guest@127.0.0.1")
            && checked.contains("does not exist"),
        "{checked}"
    );

    let _worker = Running::of(&mut world.command("worker job.toml --threads 2"));
    world.run("run job.toml").expect(0);
    assert_eq!(
        world.sql("SELECT region, count(*) FROM sales GROUP BY 1 ORDER BY 1"),
        "east|2\nnorth|3\nsouth|2"
    );
    eventually(|| {
        world.run("check job.toml --connect").expect(0).stdout.contains("has 2 consumers")
    });
}
