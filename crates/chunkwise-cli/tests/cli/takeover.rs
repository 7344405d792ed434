//! Who may run an instance: rivals, paused owners, lost connections and lost repositories.

use std::sync::atomic::Ordering;

use chunkwise::Point;
use rustix::process::Signal;
use test_servers::{MariaDb, Postgres};

use crate::orders::{Orders, RUN};
use crate::proxy::{self, Loses};
use crate::world::{
    Ended, KILLED, KINDS, Kind, Running, SERVERS, Server, World, eventually, on_server,
};

const RUN_BRIEFLY_LEASED: &str = "run job.toml --lease 400ms";

#[test]
fn of_eight_launches_on_a_new_repository_one_runs() {
    let in_targets = KINDS.map(|kind| World::new(kind).with_repository_in_target());
    for world in in_targets.into_iter().chain(SERVERS.map(World::new)) {
        let orders = Orders::new(world, 1000);
        let launches: Vec<_> = (0..8).map(|_| Running::of(&mut orders.command(RUN))).collect();
        let ended: Vec<_> = launches.into_iter().map(Running::wait).collect();
        let others: Vec<_> = ended.iter().filter(|ended| ended.status != 0).collect();
        assert!(
            others.len() == 7 && others.iter().all(|ended| [4, 5].contains(&ended.status)),
            "{ended:#?}"
        );
        orders.assert_exact();
        assert_eq!(orders.history().len(), 1);
    }
}

#[test]
fn a_live_run_is_refused_and_left_alone() {
    for kind in KINDS {
        let orders = Orders::new(World::new(kind).with_repository_in_target(), 300);
        let owner = orders.pause_at("written:2", "run job.toml --lease 1h");
        let refused =
            orders.run("run job.toml --json").expect(5).says(&["already running", "process"]);
        assert_eq!(refused.json()["exit_code"], "ALREADY_RUNNING");
        assert_eq!(orders.history()[0]["steps"][0]["read"], 100);
        owner.resume().expect(0);
        orders.assert_exact();
    }
}

#[test]
fn signals_finish_the_chunk_and_stop() {
    for (kind, signal) in KINDS.into_iter().zip([Signal::INT, Signal::TERM, Signal::INT]) {
        let orders = Orders::new(World::new(kind), 100_000);
        let stopped =
            orders.pause_at("written:2", "run job.toml --json").signal(signal).resume().expect(3);
        let step = &stopped.json()["steps"][0];
        assert_eq!([&stopped.json()["status"], &step["status"]], ["STOPPED", "STOPPED"]);
        assert!(orders.loaded() >= 180 && step["written"] == orders.loaded());
        orders.run(RUN).expect(0);
        orders.assert_exact();
    }
}

pub fn take_over(mut launch: impl FnMut() -> Ended) -> Ended {
    let mut ended = launch();
    eventually(|| {
        if ended.status == 5 {
            ended = launch();
        }
        ended.status != 5
    });
    ended
}

/// Waits until the one lease in `repository` has been over for so many seconds.
fn await_expiry(repository: &str, seconds: u8) {
    let sql = format!(
        "SELECT count(*) FROM chunkwise_lease WHERE expires + INTERVAL '{seconds}' SECOND < CURRENT_TIMESTAMP(6)"
    );
    eventually(|| on_server(repository, &sql) == "1");
}

#[test]
fn an_owner_paused_past_its_lease_changes_nothing_when_it_wakes_on_postgres() {
    pause_at_each_point(Kind::Postgres);
}

#[test]
fn an_owner_paused_past_its_lease_changes_nothing_when_it_wakes_on_mariadb() {
    pause_at_each_point(Kind::MariaDb);
}

fn pause_at_each_point(kind: Kind) {
    let in_load = Point::ALL
        .iter()
        .filter(|point| **point != Point::JobEnded)
        .map(|point| format!("{point:?}"));
    let in_export =
        ["claimed:3", "acquired:3", "opened:3", "written:6", "synced:6", "decided:6", "complete:3"];
    for point in in_load.chain(in_export.map(str::to_owned)) {
        let orders = Orders::new(World::new(kind).with_repository_in_target(), 250);
        let old = orders.pause_at(&point, RUN_BRIEFLY_LEASED);
        take_over(|| orders.run(RUN)).expect(0);
        orders.assert_exact();
        old.resume().expect(1).says(&["taken this run over"]);
        orders.assert_exact();
    }
}

#[test]
fn an_old_owner_that_wakes_beside_its_successor_does_not_disturb_it() {
    let points = ["stepcreated", "written:2", "claimed:3", "acquired:3", "written:6"];
    for (kind, point) in SERVERS.into_iter().flat_map(|kind| points.map(|point| (kind, point))) {
        let mut world = World::new(kind);
        world.repository = Some(World::new(kind).url);
        let orders = Orders::new(world, 250);
        let old = orders.pause_at(point, RUN_BRIEFLY_LEASED);
        await_expiry(orders.repository.as_ref().unwrap(), 0);
        let new = orders.pause_at("written", "run job.toml --lease 1h");
        old.resume().expect(1).says(&["taken this run over"]);
        new.resume().expect(0);
        orders.assert_exact();
    }
}

#[test]
fn an_owner_paused_past_its_lease_goes_on_if_nobody_came() {
    for kind in SERVERS {
        let orders = Orders::new(World::new(kind).with_repository_in_target(), 250);
        let owner = orders.pause_at("written:2", RUN_BRIEFLY_LEASED);
        await_expiry(&orders.url, 1);
        owner.resume().expect(0);
        orders.assert_exact();
    }
}

/// With the repository in the target, this loses each of the repository's own commits too.
#[test]
fn a_lost_commit_or_reply_neither_loses_nor_repeats_a_chunk() {
    lose_each_commit(Kind::Postgres, Postgres::shared().port(), "?sslmode=disable");
    lose_each_commit(Kind::MariaDb, MariaDb::shared().port(), "?ssl-mode=disabled");
}

fn lose_each_commit(kind: Kind, server: u16, unencrypted: &str) {
    for loses in [Loses::Reply, Loses::Request] {
        for commit in 1.. {
            let orders = Orders::new(World::new(kind).with_repository_in_target(), 150);
            let (port, commits) = proxy::cutting(server, commit, loses);
            let url =
                orders.url.replace(&format!(":{server}/"), &format!(":{port}/")) + unencrypted;
            let ended = Ended::of(
                orders.command(RUN).env("SHOP_URL", &url).env("CHUNKWISE_REPOSITORY", &url),
            );
            if loses == Loses::Request && ended.status == 1 {
                orders.run(RUN).expect(0);
            } else {
                ended.expect(0);
            }
            orders.assert_exact();
            if commits.load(Ordering::SeqCst) < commit {
                assert!(commit > 10, "the relay saw too few commits");
                break;
            }
        }
    }
}

#[test]
fn a_lost_server_fails_the_run_and_the_same_command_finishes_it() {
    for server in Server::each() {
        for world in [World::on(&server), World::on(&server).with_repository_in_target()] {
            let orders = Orders::new(world, 450);
            let owner = orders.pause_at("written:3", RUN);
            server.crash();
            owner.resume().expect(1).says(&[
                "transient.connection",
                "committed: 200 records",
                "to resume",
            ]);
            orders.run(RUN).expect(1).says(&["127.0.0.1", "check that the server runs"]);
            server.resume();
            orders.run(RUN).expect(0);
            orders.assert_exact();
        }
    }
}

fn with_lost_repository(kind: Kind) -> Orders {
    let orders = Orders::new(World::new(kind), 450);
    orders.run_to("decided:2", RUN).expect(KILLED);
    std::fs::remove_dir_all(orders.path(".chunkwise")).unwrap();
    orders.run(RUN).expect(1).says(&["--checkpoints adopt", "--checkpoints discard"]);
    assert_eq!((orders.loaded(), orders.history().len()), (180, 0));
    orders
}

#[test]
fn a_foreign_checkpoint_is_adopted_or_discarded_only_when_asked() {
    for kind in KINDS {
        let orders = with_lost_repository(kind);
        orders.run("run job.toml --checkpoints adopt").expect(0);
        orders.assert_data_is_exact();

        let orders = with_lost_repository(kind);
        orders.sql("DELETE FROM orders");
        // The flag stays on the command line, and must not discard this repository's own work.
        orders.run_to("decided:2", "run job.toml --checkpoints discard").expect(KILLED);
        orders.run("run job.toml --checkpoints discard").expect(0);
        orders.assert_exact();
    }
}

#[test]
fn a_restart_with_another_decider_or_a_restored_one_is_refused() {
    let mut orders = Orders::new(World::new(Kind::Sqlite), 450);
    orders.run_to("mirrored:3", RUN).expect(KILLED);
    let first = std::mem::replace(&mut orders.world.url, Postgres::shared().database());
    orders.run(RUN).expect(1).says(&["began with its checkpoint in sqlite:"]);
    orders.world.url = first;
    orders.sql("UPDATE chunkwise_checkpoint SET seq = seq - 1");
    orders.run(RUN).expect(1).says(&["restored"]);
    orders.run("run job.toml --checkpoints adopt").expect(0);
    orders.assert_data_is_exact();
}
