//! A job file's flow, its exit statuses, and real kills in the middle of it.

use chunkwise::Point;
use rustix::process::Signal;

use crate::orders::RUN;
use crate::world::{Ended, KILLED, KINDS, Kind, Running, World, eventually};

const REVIEWED: &str = r#"
name = "reviewed"
parameters = { status = { type = "integer", default = 0, identifying = false } }
exit-codes = { "EARLY*" = 20, ALREADY_COMPLETE = 0 }
template.shell = { start-limit = 3, tasklet = { type = "command", timeout = "1m" } }

[[step]]
name = "prepare"
parent = "shell"
allow-start-if-complete = true
tasklet.argv = ["true"]

[[step]]
name = "judge"
parent = "shell"
tasklet.argv = ["sh", "-c", "exit $0", "${params.status}"]
tasklet.outcomes = { 3 = "EMPTY", 4 = "DOUBTFUL" }
on.FAILED = { then = "fail", exit-code = "EARLY END" }
on.EMPTY = { then = "end" }
on."D*" = { then = "stop", restart = "send" }
on."*" = { next = "send" }

[[step]]
name = "send"
parent = "shell"
tasklet.argv = ["true"]
"#;

fn way(ended: Ended) -> String {
    let execution = ended.json();
    let steps = execution["steps"].as_array().unwrap().iter();
    let steps: Vec<_> = steps.map(|step| step["name"].as_str().unwrap()).collect();
    format!("{} {}: {}", ended.status, execution["exit_code"].as_str().unwrap(), steps.join(" "))
}

#[test]
fn each_way_through_a_flow_has_its_steps_and_its_status() {
    let failed = (1, "20 EARLY END: prepare judge");
    let ways: [&[(u8, &str)]; 5] = [
        &[(0, "0 COMPLETED: prepare judge send"), (0, "0 ALREADY_COMPLETE: ")],
        &[(3, "0 COMPLETED: prepare judge")],
        &[(4, "3 STOPPED: prepare judge"), (4, "0 COMPLETED: prepare send")],
        &[failed, (0, "0 COMPLETED: prepare judge send")],
        &[failed, failed, failed, (0, "1 FAILED: ")],
    ];
    for launches in ways {
        let world = World::new(Kind::Sqlite);
        world.write("job.toml", REVIEWED);
        for (status, expected) in launches {
            assert_eq!(way(world.run(&format!("{RUN} --json status={status}"))), *expected);
        }
    }
}

#[test]
fn check_draws_the_flow() {
    let world = World::new(Kind::Sqlite);
    world.write("job.toml", REVIEWED);
    let chart = world.run("check job.toml --graph").expect(0).stdout;
    assert!(chart.starts_with("flowchart TD\n") && chart.contains("FAILED: EARLY END"), "{chart}");
}

const LOOPING: &str = r#"
name = "looping"
connections = { shop = "${env.SHOP_URL}" }

[[step]]
name = "clear"
allow-start-if-complete = true
start-limit = 1
tasklet = { type = "sql", connection = "shop", sql = "DELETE FROM seen" }

[[step]]
name = "load"
commit-interval = 2
reader = { type = "csv", path = "in.csv" }
writer = { type = "table", connection = "shop", table = "seen" }

[[step]]
name = "copy"
reader = { type = "csv", path = "in.csv" }
writer = { type = "csv", path = "copy.csv" }

[[step]]
name = "enough"
decider = { connection = "shop", sql = "SELECT count(*) FROM seen" }
on = { "9" = { then = "end" }, "?" = { next = "load" } }
"#;

#[test]
fn kills_in_a_loop_change_neither_its_way_nor_its_data() {
    for kind in KINDS {
        for point in Point::ALL {
            let world = World::new(kind);
            world.write("job.toml", LOOPING);
            world.write("in.csv", "id\na\nb\nc\n");
            world.sql("CREATE TABLE seen (id text)");
            let visits = [2, 1, 2, 2, 1, 2, 3, 2, 99].into_iter();
            let mut launches = visits.map(|visit| world.run_to(&format!("{point:?}:{visit}"), RUN));
            let ended = launches.find(|ended| ended.status != KILLED).unwrap();
            assert!([0, 4].contains(&ended.status), "{point:?}: {ended:?}");
            assert_eq!(
                world.sql("SELECT id, count(*) FROM seen GROUP BY id ORDER BY id"),
                "a|3\nb|3\nc|3"
            );
            assert_eq!([world.total("clear", "commits"), world.total("copy", "written")], [1, 9]);
            assert_eq!(world.read("copy.csv"), world.read("in.csv"));
        }
    }
}

#[test]
fn a_command_and_its_children_die_with_the_process() {
    let world = World::new(Kind::Sqlite);
    let script = "exec 9> held; flock 9; sleep 600 & touch began; wait";
    let tasklet = format!("{{ type = 'command', argv = ['sh', '-c', '{script}'] }}");
    world.write(
        "job.toml",
        format!("name = 'j'\nstep = [{{ name = 's', start-limit = 1, tasklet = {tasklet} }}]"),
    );
    let running = Running::of(&mut world.command(RUN));
    eventually(|| world.path("began").exists());
    let is_free = || std::fs::File::open(world.path("held")).unwrap().try_lock().is_ok();
    assert!(!is_free());
    running.signal(Signal::KILL).wait().expect(KILLED);
    eventually(is_free);
    world.run(RUN).expect(1).says(&["start limit of 1"]);
}
