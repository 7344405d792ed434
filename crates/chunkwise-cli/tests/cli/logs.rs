//! `--log-format json`.

use serde_json::{Value, json};

use crate::world::{Ended, Kind, World};

/// A command prints the secret, a listener warns, and a bad record fails the job.
const JOB: &str = r#"name = "noisy"
parameters = { token = { type = "text", secret = true } }

[[step]]
name = "greet"
tasklet = { type = "command", argv = ["sh", "-c", "echo \"it is $0\" >&2", "${params.token}"] }
listeners = { type = "log", level = "warn", message = "greeted" }

[[step]]
name = "load"
reader = { type = "csv", path = "in.csv", types = { id = "integer" } }
writer = { type = "discard" }
"#;

/// Each line of standard error, which must all be entries of the log.
fn entries(ended: &Ended) -> Vec<Value> {
    let entries = ended.stderr.lines().map(|line| {
        let entry: Value = serde_json::from_str(line).unwrap_or_else(|_| panic!("{line}"));
        entry["time"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
        entry
    });
    entries.collect()
}

#[track_caller]
fn entry(ended: &Ended, level: &str, words: &str) -> Value {
    let has_words = |entry: &Value| entry["message"].as_str().unwrap().contains(words);
    let found = entries(ended).into_iter().find(|it| it["level"] == level && has_words(it));
    found.unwrap_or_else(|| panic!("no {level} with `{words}` in:\n{}", ended.stderr))
}

#[test]
fn a_failing_run_logs_only_json_and_no_secret() {
    let world = World::new(Kind::Sqlite);
    world.write("job.toml", JOB);
    world.write("in.csv", "id\n1\ntwo\n");
    let ended = world.run("run job.toml token=open\"sesame --log-format json -D a=b").expect(1);
    entry(&ended, "warn", "-D fills only");
    entry(&ended, "info", "step `greet`: started");
    entry(&ended, "info", "it is ***");
    entry(&ended, "warn", "greeted");
    entry(&ended, "info", "token=***");
    let failure = entry(&ended, "error", "two");
    assert_eq!(failure["class"], "data.conversion");
    assert!(failure["place"].as_str().unwrap().contains("in.csv:3"), "{failure}");
    assert!(!ended.stderr.contains("sesame"), "{}", ended.stderr);
    assert!(ended.stdout.contains("FAILED") && !ended.stdout.starts_with('{'));
}

#[test]
fn what_is_refused_before_a_run_is_json_too() {
    let mut world = World::new(Kind::Sqlite);
    for flag in ["--log-format json", "--log-format=json"] {
        entry(&world.run(&format!("run --nxet {flag}")).expect(2), "error", "--nxet");
    }
    world.env.push(("CHUNKWISE_LOG_FORMAT", "json".to_owned()));
    let usage = world.run("token=sesame").expect(2);
    assert!(entries(&usage).len() == 1 && !usage.stderr.contains("sesame"), "{usage:?}");

    world.write("job.toml", JOB.replace("level", "levle").replace("types", "typse"));
    let problems = entries(&world.run("check job.toml").expect(2));
    assert_eq!(problems.iter().map(|it| it["line"].clone()).collect::<Value>(), json!([7, 11]));
    let text = world.run("check job.toml --log-format text").expect(2);
    assert!(text.stderr.starts_with("error"), "{}", text.stderr);
}
