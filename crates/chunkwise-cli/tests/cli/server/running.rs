//! The bounds on runs, and what a 202 promises.

use rustix::process::Signal;
use serde_json::json;

use super::api::spoil;
use super::{Serving, day, loaded, shop};
use crate::world::{KILLED, KINDS, Kind, Server, World, eventually};

fn in_step(server: &Serving, id: i64) {
    eventually(|| !server.items(&format!("/api/executions/{id}/steps")).is_empty());
}

fn owes_nothing(world: &World) {
    eventually(|| world.sql("SELECT count(*) FROM chunkwise_note") == "0");
}

#[test]
fn of_a_hundred_launches_of_one_instance_one_is_accepted() {
    for kind in KINDS {
        let world = shop(World::new(kind).with_repository_in_target());
        let server = Serving::start(&world, "--max-running 1 --max-queued 0");
        let (client, start) = (&server.client, std::sync::Barrier::new(100));
        let mut statuses: Vec<_> = std::thread::scope(|threads| {
            let launch = || {
                start.wait();
                client.post("/api/jobs/load/executions", day(1)).status
            };
            let callers: Vec<_> = (0..100).map(|_| threads.spawn(launch)).collect();
            callers.into_iter().map(|caller| caller.join().unwrap()).collect()
        });
        statuses.sort_unstable();
        assert_eq!(statuses, [&[202][..], &[409; 99]].concat());
        world.write("jobs/go", "");
        server.await_status(1, "COMPLETED");
        assert_eq!(loaded(&world), "1|100|100");
    }
}

#[test]
fn a_full_queue_refuses_and_a_queued_launch_holds_its_instance_and_can_be_stopped() {
    let world = shop(World::new(Kind::Sqlite));
    let server = Serving::start(&world, "--max-running 1 --max-queued 3");
    assert_eq!([1, 2, 3, 4].map(|number| server.launch("load", day(number))), [1, 2, 3, 4]);
    let full = server.post("/api/jobs/load/executions", day(5));
    full.refuses(429, "full");
    assert_eq!(full.header("retry-after"), "5");
    server.await_status(1, "STARTED");
    assert_eq!(server.items("/api/executions?status=STARTING").len(), 3);
    world.run("run jobs/load.toml input=jobs/orders.csv day=2").expect(5);

    server.post("/api/executions/2/stop", "").expect(202);
    world.run("stop 3").expect(0);
    for id in [2, 3] {
        assert_eq!(server.await_status(id, "STOPPED")["steps"], json!([]));
    }
    world.write("jobs/go", "");
    server.await_status(4, "COMPLETED");
    assert_eq!(loaded(&world), "1|100|100\n4|100|100");
}

#[test]
fn accepted_launches_survive_kills_and_other_dead_runs_are_left_alone() {
    for kind in KINDS {
        let world = shop(World::new(kind).with_repository_in_target());
        world.run_to("launched", "run jobs/load.toml input=jobs/orders.csv day=9").expect(KILLED);
        let server = Serving::start(&world, "--max-running 1");
        let ids = [1, 2].map(|number| server.launch("load", day(number)));
        in_step(&server, ids[0]);
        server.end(Signal::KILL);
        world.write("jobs/go", "");

        let stranger = Serving::start(&world, "--name stranger");
        stranger.await_status(stranger.launch("load", day(3)), "COMPLETED");
        assert_eq!(loaded(&world), "3|100|100");
        for point in ["leased", "launched", "decided:4", "mirrored:3", "jobended"] {
            let mut command = world.command("serve jobs --listen 127.0.0.1:0 --max-running 1");
            Serving::of(command.env("CHUNKWISE_KILL_AT", point)).await_death().expect(KILLED);
        }
        let server = Serving::start(&world, "");
        assert_ne!(server.await_status(ids[0], "COMPLETED")["execution"], ids[0]);
        assert_eq!(
            server.await_status(ids[1], "COMPLETED")["execution"],
            ids[1],
            "it never began before"
        );
        assert_eq!(loaded(&world), "1|100|100\n2|100|100\n3|100|100");
        owes_nothing(&world);
        assert_eq!(server.get("/api/executions/1").expect(200)["status"], "STARTED");
        assert_eq!(server.post("/api/executions/1/recover", "").expect(200)["status"], "FAILED");
    }
}

/// One branch waits for a review, while the other is still busy. No step may run twice.
const REVIEWED: &str = r#"
name = "reviewed"
restartable = false
[[step]]
name = "clear"
allow-start-if-complete = true
tasklet = { type = "command", argv = ["mkdir", "cleared"] }
[[step]]
name = "both"
split = ["money", "slow"]
[[flow.money.step]]
name = "prepare"
tasklet = { type = "command", argv = ["true"] }
on = { "COMPLETED" = { then = "stop", restart = "pay" } }
[[flow.money.step]]
name = "pay"
tasklet = { type = "command", argv = ["touch", "paid"] }
[[flow.slow.step]]
name = "await"
start-limit = 1
tasklet = { type = "file", action = "wait", path = "go" }
"#;

#[test]
fn sigterm_stops_the_runs_and_changes_no_outcome() {
    let world = shop(World::new(Kind::Sqlite).with_repository_in_target());
    world.write("jobs/reviewed.toml", REVIEWED);
    let server = Serving::start(&world, "--max-running 2");
    let stopped = server.launch("load", day(9));
    server.post(&format!("/api/executions/{stopped}/stop"), "").expect(202);
    server.await_status(stopped, "STOPPED");
    let reviewed = server.launch("reviewed", json!({}));
    let [running, queued, recovered] = [1, 2, 3].map(|number| server.launch("load", day(number)));
    in_step(&server, running);
    let complete = |step: &serde_json::Value| step["status"] == "COMPLETED";
    eventually(|| {
        let steps = server.items(&format!("/api/executions/{reviewed}/steps"));
        steps.len() == 3 && steps.iter().filter(|step| complete(step)).count() == 2
    });
    server.end(Signal::TERM).expect(0);
    let statuses = || {
        world
            .sql("SELECT status FROM batch_job_execution ORDER BY job_execution_id")
            .replace('\n', " ")
    };
    assert_eq!(statuses(), "STOPPED STOPPED STOPPED STARTING STARTING");
    world.run(&format!("recover {recovered}")).expect(0);

    world.write("jobs/go", "");
    let server = Serving::start(&world, "");
    server.await_status(queued, "COMPLETED");
    owes_nothing(&world);
    assert_eq!(statuses(), "STOPPED STOPPED STOPPED COMPLETED FAILED STOPPED COMPLETED");
    let steps = server.items("/api/executions/6/steps");
    assert!(
        steps.len() == 1 && complete(&steps[0]) && !world.path("jobs/paid").exists(),
        "{steps:?}"
    );
    assert_eq!(loaded(&world), "1|100|100\n2|100|100");
}

#[test]
fn a_mended_replay_survives_a_kill() {
    let world = shop(World::new(Kind::Sqlite).with_repository_in_target());
    spoil(&world);
    world.write("jobs/go", "");
    world.run("run jobs/load.toml input=jobs/orders.csv skips=9").expect(0);
    let export = world.run("rejects 1 --export -").expect(0).stdout;
    let mended =
        export.replace("=1+1", "2").replace('@', "").replace("free", "1").replace("70,0", "70,1");
    let server = Serving::start(&world, "--max-running 1");
    std::fs::remove_file(world.path("jobs/go")).unwrap();
    let blocker =
        server.launch("load", json!({ "parameters": { "input": "jobs/orders.csv", "day": 2 } }));
    let body =
        json!({ "mended": base64::Engine::encode(&base64::prelude::BASE64_STANDARD, mended) });
    let replay =
        server.post("/api/executions/1/replay", body).expect(202)["execution"].as_i64().unwrap();
    server.end(Signal::KILL);
    world.run(&format!("stop {blocker}")).expect(0);

    let mut command = world.command("serve jobs --listen 127.0.0.1:0");
    Serving::of(command.env("CHUNKWISE_KILL_AT", "decided")).await_death().expect(KILLED);
    let server = Serving::start(&world, "");
    server.await_status(replay, "COMPLETED");
    owes_nothing(&world);
    assert_eq!(loaded(&world), "1|100|100");
    assert_eq!(
        server.await_status(blocker, "FAILED")["execution"],
        blocker,
        "it was asked to stop"
    );
    server.post("/api/executions/1/replay", "").refuses(409, "no reject is open");
}

#[test]
fn it_answers_503_while_the_repository_is_down_and_recovers_by_itself() {
    for database in Server::each() {
        let mut world = shop(World::new(Kind::Sqlite));
        world.repository = Some(World::on(&database).url);
        database.crash();
        let server = Serving::start(&world, "--max-running 1");
        let is_down = || {
            for path in ["/health", "/api/jobs", "/api/executions/1", "/metrics"] {
                assert!(server.get(path).expect(503)["reason"].is_string());
            }
            assert_eq!(server.get("/").status, 503);
            server.post("/api/jobs/load/executions", day(7)).expect(503);
        };
        is_down();
        database.resume();
        assert_eq!(server.get("/health").expect(200)["status"], "ok");
        let ids = [1, 2].map(|number| server.launch("load", day(number)));
        in_step(&server, ids[0]);

        database.crash();
        is_down();
        world.write("jobs/go", "");
        eventually(|| server.log().contains("is not resumed yet"));
        database.resume();
        for id in ids {
            server.await_status(id, "COMPLETED");
        }
        assert_eq!(loaded(&world), "1|100|100\n2|100|100");
    }
}
