//! Acting on executions from another process.

use serde_json::Value;

use crate::orders::{Orders, RUN};
use crate::world::{KILLED, KINDS, Kind, World};

#[test]
fn a_stop_ends_a_run_at_a_commit_and_a_restart_finishes_it() {
    for kind in KINDS {
        let orders = Orders::new(World::new(kind).with_repository_in_target(), 450);
        let owner = orders.pause_at("mirrored:2", "run job.toml --lease 1h");
        for refused in ["recover 1", "abandon 1", "restart 1"] {
            orders.run(refused).expect(5);
        }
        assert_eq!(orders.run("stop 1 --json").expect(0).json()["status"], "STOPPING");
        owner.resume().expect(3);
        assert_eq!(orders.loaded(), 180);
        orders.run("stop 1").expect(1).says(&["STOPPED", "not running"]);

        std::fs::rename(orders.path("job.toml"), orders.path("moved.toml")).unwrap();
        orders.run("restart 1").expect(2).says(&["--file"]);
        orders.run("restart 1 --file moved.toml").expect(0);
        orders.assert_exact();
        orders.run("restart 1 --file moved.toml").expect(4);
    }
}

#[test]
fn recover_gives_a_dead_execution_its_true_counters() {
    for kind in KINDS {
        let orders = Orders::new(World::new(kind), 450);
        orders.run_to("decided:2", RUN).expect(KILLED);
        assert_eq!(orders.history()[0]["steps"][0]["read"], 100);
        let recovered = orders.run("recover 1 --json").expect(0).json();
        assert!(
            recovered["status"] == "FAILED" && recovered["steps"][0]["read"] == 200,
            "{recovered}"
        );
        orders.run("recover 1").expect(1);
        orders.run(RUN).expect(0);
        orders.assert_exact();
    }
}

#[test]
fn an_abandoned_step_is_passed_over_and_an_abandoned_instance_is_refused() {
    let orders = Orders::new(World::new(Kind::Sqlite), 150);
    orders.sql("DROP TABLE counts");
    orders.write("copy.csv", "in the way");
    orders.run(RUN).expect(1);
    orders.run("abandon 1 --step load").expect(1).says(&["is complete"]);
    orders.run("abandon 1 --step count").expect(0);
    assert_eq!(orders.run("restart 1 --json").expect(1).json()["steps"][0]["name"], "export");

    for unknown in ["abandon 1", "abandon 9", "stop 9", "restart 9", "recover 9"] {
        orders.run(unknown).expect(1);
    }
    orders.run("abandon 2").expect(0);
    orders.run(RUN).expect(1).says(&["ABANDONED", "--next"]);
    assert_eq!(orders.history().len(), 2);
}

#[test]
fn an_unknown_step_is_refused_until_it_is_abandoned() {
    let orders = Orders::new(World::new(Kind::Postgres).with_repository_in_target(), 150);
    orders.sql("DROP TABLE counts");
    orders.run(RUN).expect(1);
    orders.sql("UPDATE batch_step_execution SET status = 'UNKNOWN' WHERE step_name = 'count'");
    orders.run(RUN).expect(1).says(&["UNKNOWN", "--step"]);
    orders.run("abandon 1 --step count").expect(0);
    assert_eq!(orders.run("run job.toml --json").expect(0).json()["execution"], 2);
}

#[test]
fn next_instances_are_listed_by_filters_and_purged() {
    for kind in KINDS {
        let orders = Orders::new(World::new(kind).with_repository_in_target(), 150);
        orders.run_to("decided", "run job.toml --next").expect(KILLED);
        orders.run("run job.toml --next").expect(0);
        orders.assert_exact();
        std::fs::remove_file(orders.path("copy.csv")).unwrap();
        orders.run_to("decided", "run job.toml --next").expect(KILLED);
        orders.run("restart 3").expect(0);
        assert_eq!(orders.loaded(), 270);

        let ids = |filters: &str| {
            let listed = orders.run(&format!("history --json {filters}")).expect(0).json();
            Value::from_iter(
                listed.as_array().unwrap().iter().map(|found| found["execution"].clone()),
            )
            .to_string()
        };
        assert_eq!(ids("orders --status failed"), "[3,1]");
        assert_eq!(ids("--parameter run.id=2 --since 1d"), "[4,3]");
        assert_eq!(ids("--exit-code COMPLETED --before 4"), "[2]");
        assert_eq!(ids("--instance 1 --limit 1"), "[2]");
        assert_eq!(ids("--until 2020-01-01"), "[]");

        assert_eq!(orders.run("purge --json").expect(0).json()["executions"], 0);
        assert_eq!(orders.run("purge --older-than 0s --json").expect(0).json()["executions"], 2);
        assert_eq!(ids("orders"), "[4,2]");
        orders.run("run job.toml run.id=1").expect(4);
    }
}
