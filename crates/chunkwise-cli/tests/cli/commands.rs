//! What each command prints.

use std::path::Path;

use serde_json::json;

use crate::orders::{Orders, RUN};
use crate::world::{Ended, KILLED, Kind, World};

#[test]
fn run_history_and_show_print_the_same_execution() {
    let orders = Orders::new(World::new(Kind::Sqlite), 200);
    assert_eq!(orders.history().len(), 0);
    assert!(!orders.path(".chunkwise").exists(), "looking creates no repository");
    orders.run_to("decided", RUN).expect(KILLED);
    let execution =
        orders.run("run job.toml orders --json").expect(0).says(&["taking over"]).json();
    let expected = json!({"job": "orders", "instance": 1, "execution": 2, "status": "COMPLETED", "exit_code": "COMPLETED"});
    let load = json!({"name": "load", "status": "COMPLETED", "exit_code": "COMPLETED", "read": 100, "written": 90,
        "filtered": 10, "read_skips": 0, "process_skips": 0, "write_skips": 0, "commits": 1, "rollbacks": 0});
    for (found, expected) in [(&execution, expected), (&execution["steps"][0], load)] {
        expected
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| assert_eq!(found[key], *value, "{key}"));
    }
    assert_eq!(orders.run("show 2 --json").expect(0).json(), execution);
    assert_eq!(orders.run("history orders --json --limit 1").expect(0).json(), json!([execution]));
    assert_eq!(orders.run("history another --json").expect(0).json(), json!([]));
    assert_eq!(orders.run("history").expect(0).stdout.lines().count(), 3);
    assert!(orders.run("show 1").expect(0).stdout.contains("FAILED"));
    orders.run("show 3").expect(1).says(&["no execution 3"]);
    assert_eq!(orders.run("run job.toml --json").expect(4).json()["exit_code"], "ALREADY_COMPLETE");
}

#[test]
fn check_states_each_steps_guarantee_and_changes_nothing() {
    let orders = Orders::new(World::new(Kind::Sqlite), 10);
    assert_eq!(orders.run("check job.toml").expect(0).stdout.matches("exactly once").count(), 3);
    assert_eq!(orders.run("check job.toml --json").expect(0).json()["steps"][2]["name"], "export");
    assert!(orders.loaded() == 0 && !orders.path(".chunkwise").exists());
}

#[test]
fn the_prefix_and_the_schema_are_settings_of_every_command() {
    let orders = Orders::new(World::new(Kind::Postgres).with_repository_in_target(), 150);
    let run = |command: &str| orders.run(&format!("{command} --table-prefix NIGHT_ --schema jobs"));
    orders.sql(&run("schema sql").expect(0).stdout);
    run(RUN).expect(0);
    assert_eq!(orders.sql("SELECT status FROM jobs.night_job_execution"), "COMPLETED");
    assert_eq!(run("show 1 --json").expect(0).json()["status"], "COMPLETED");
    assert_eq!(orders.history().len(), 0);
    let same_transaction =
        "SELECT s.xmin = c.xmin FROM jobs.night_step_execution s, chunkwise_checkpoint c";
    let orders = Orders::new(World::new(Kind::Postgres).with_repository_in_target(), 150);
    orders.run_to("decided", "run job.toml --table-prefix NIGHT_ --schema jobs").expect(KILLED);
    assert_eq!(orders.sql(same_transaction), "t");
}

#[test]
fn the_example_runs_as_the_readme_says() {
    let world = World::new(Kind::Sqlite);
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/orders");
    for name in ["job.toml", "orders.csv"] {
        world.write(name, std::fs::read(example.join(name)).unwrap());
    }
    let execution =
        Ended::of(world.command("run job.toml --json").env_remove("SHOP_URL")).expect(0).json();
    assert_eq!(
        world.sql("SELECT count(*) FROM orders"),
        execution["steps"][0]["written"].to_string()
    );
    assert!(execution["steps"][0]["filtered"].as_u64() > Some(0));
    world.run(RUN).expect(4);
}
