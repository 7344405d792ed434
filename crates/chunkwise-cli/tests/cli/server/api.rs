//! The routes, and what they say to bad requests.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{LOAD, Serving, day, has, loaded, shop};
use crate::world::{Ended, KINDS, Kind, World, eventually};

/// Two orders with no number for a price, one with none for its id, and one with no price.
pub(super) fn spoil(world: &World) {
    world.edit("jobs/orders.csv", "no. 35,35.50", "<b>no. 35</b>,=1+1");
    world.edit("jobs/orders.csv", "36,no. 36,36.50", "@36,no. 36,36.50");
    world.edit("jobs/orders.csv", "no. 40,40.50", "no. 40,free");
    world.edit("jobs/orders.csv", "no. 70,70.50", "no. 70,0");
}

#[test]
fn a_job_is_launched_followed_restarted_and_its_rejects_replayed() {
    for kind in KINDS {
        let world = shop(World::new(kind).with_repository_in_target());
        spoil(&world);
        let server = Serving::start(&world, "");
        let launched = server.post("/api/jobs/load/executions", day(1));
        assert_eq!(launched.header("location"), "/api/executions/1");
        let execution = launched.expect(202);
        assert_eq!(
            (&execution["job"], &execution["instance"], &execution["steps"]),
            (&json!("load"), &json!(1), &json!([]))
        );
        let running =
            server.post("/api/jobs/load/executions", day(1)).refuses(409, "already running");
        assert_eq!(running["execution"], 1);

        world.write("jobs/go", "");
        let mut failed = server.await_status(1, "FAILED");
        let step = &failed["steps"][1];
        assert_eq!((&step["written"], &step["failed_record"]["line"]), (&json!(30), &json!(36)));
        assert_eq!(step["failed_record"]["raw"], "35,<b>no. 35</b>,=1+1");
        failed.as_object_mut().unwrap().remove("latest");
        assert_eq!(failed, world.run("show 1 --json").expect(0).json());

        server.post("/api/executions/1/restart", day(2)).refuses(422, "identifies the instance");
        server
            .post("/api/executions/1/restart", json!({ "parameters": { "skips": 9 } }))
            .expect(202);
        assert_eq!(server.await_status(1, "COMPLETED")["steps"][0]["totals"]["written"], 96);
        let complete =
            server.post("/api/jobs/load/executions", day(1)).refuses(409, "already complete");
        assert_eq!(
            (&complete["code"], &complete["execution"]),
            (&json!("ALREADY_COMPLETE"), &json!(2))
        );

        let causes = server.get("/api/executions/1/rejects/causes").expect(200);
        let counts: Vec<_> = causes
            .as_array()
            .unwrap()
            .iter()
            .map(|it| (it["count"].as_u64().unwrap(), it["first"]["line"].as_u64().unwrap()))
            .collect();
        assert_eq!(counts, [(2, 36), (1, 37), (1, 71)]);
        let of_cause = server.items(&format!(
            "/api/executions/2/rejects?cause={}",
            causes[0]["cause"].as_str().unwrap()
        ));
        assert_eq!(of_cause.iter().map(|it| &it["line"]).collect::<Vec<_>>(), [36, 41]);
        server
            .get("/api/executions/2/rejects/export?format=report")
            .has(&["\"'@36,no. 36,36.50\""]);

        let export = server.get("/api/executions/2/rejects/export");
        assert_eq!(export.text, world.run("rejects 2 --export -").expect(0).stdout);
        let mended = export.text.replace("=1+1", "2").replace('@', "").replace("free", "1");
        let replay =
            server.post("/api/executions/2/replay", json!({ "mended": STANDARD.encode(mended) }));
        server.await_status(replay.expect(202)["execution"].as_i64().unwrap(), "COMPLETED");
        assert_eq!(loaded(&world), "1|99|99");
        let lengths = ["", "?all=true"]
            .map(|all| server.items(&format!("/api/executions/2/rejects{all}")).len());
        assert_eq!(lengths, [1, 4]);
        eventually(|| std::fs::read_dir(world.path(".chunkwise/mended")).unwrap().count() == 0);

        eventually(|| server.get("/metrics").text.contains("chunkwise_running 0"));
        server.get("/metrics").has(&[
            "chunkwise_executions_total{job_name=\"load\",status=\"FAILED\"} 1",
            "chunkwise_records_total{job_name=\"load\",fate=\"written\"} 99",
            "chunkwise_execution_duration_seconds_count{job_name=\"load\"} 3",
            "chunkwise_last_success_timestamp_seconds{job_name=\"load\"} 1",
        ]);
    }
}

#[test]
fn lists_are_paged_and_hold_the_runs_of_the_command_line() {
    let world = shop(World::new(Kind::Sqlite));
    spoil(&world);
    world.write("jobs/go", "");
    for day in 1..=3 {
        world.run(&format!("run jobs/load.toml input=jobs/orders.csv day={day} skips=9")).expect(0);
    }
    world.write(
        "other.toml",
        LOAD.replacen("\"load\"", "\"another job/1\"", 1).replace("\"go\"", "\"jobs/go\""),
    );
    world.run("run other.toml input=jobs/orders.csv").expect(1);
    let server = Serving::start(&world, "");
    let all = |path: &str, key: &str| {
        let (mut found, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = server.get(&format!("{path}?limit=1{cursor}")).expect(200);
            found.extend(page["items"].as_array().unwrap().iter().map(|item| item[key].clone()));
            let Some(next) = page["next"].as_str() else { return Value::from(found) };
            cursor = format!("&cursor={}", next.replace(' ', "+"));
        }
    };
    assert_eq!(all("/api/jobs", "served"), json!([false, true]));
    assert_eq!(all("/api/executions", "execution"), json!([4, 3, 2, 1]));
    assert_eq!(all("/api/jobs/another%20job%2F1/executions", "execution"), json!([4]));
    assert_eq!(all("/api/jobs/load/instances", "instance"), json!([3, 2, 1]));
    assert_eq!(all("/api/executions/1/steps", "name"), json!(["await", "load"]));
    assert_eq!(all("/api/executions/1/contexts", "step"), json!([null, "await", "load"]));
    assert_eq!(all("/api/executions/1/rejects", "line"), json!([36, 37, 41, 71]));
    assert_eq!(server.items("/api/executions?status=COMPLETED&parameter=day=2")[0]["execution"], 2);

    server.post("/api/executions/4/restart", "").refuses(409, "no job");
    server.post("/api/executions/4/stop", "").refuses(409, "not running");
    assert_eq!(server.post("/api/executions/4/abandon", "").expect(200)["status"], "ABANDONED");
    let next = json!({ "parameters": { "input": "jobs/orders.csv", "skips": 9 } });
    for number in 1..=2 {
        let execution = server.post("/api/jobs/load/next", &next).expect(202);
        assert_eq!(execution["parameters"]["run.id"], number);
        server.await_status(execution["execution"].as_i64().unwrap(), "COMPLETED");
    }
}

#[test]
fn bad_requests_get_a_reason_and_launch_nothing() {
    let world = shop(World::new(Kind::Postgres).with_repository_in_target());
    let server = Serving::start(&world, "");
    let launch = |body: &str| server.post("/api/jobs/load/executions", body);
    launch(r#"{"parameters": "#).refuses(400, "line 1");
    launch(&"[".repeat(100_000)).refuses(400, "not JSON");
    launch("[]").refuses(422, "object");
    launch("{}").refuses(422, "`input` is missing");
    launch(r#"{"job": "name = 'x'"}"#).refuses(422, "unknown field `job`");
    launch(r#"{"parameters": {"day": "x", "nigth": 1}}"#).refuses(422, "no parameter `nigth`");
    launch(r#"{"parameters": {"day": 1.5}}"#).refuses(422, "`day`");
    launch(r#"{"parameters": {"day": 1, "day": 2}}"#).refuses(422, "twice");
    launch(r#"{"parameters": {"day": null}}"#).refuses(422, "null");
    launch(r#"{"parameters": {"input": "a\u0000"}}"#).refuses(422, "NUL");
    launch(&" ".repeat((1 << 20) + 1)).refuses(413, "limit");
    server.post("/api/jobs/none/executions", "{}").refuses(404, "no job");
    server
        .post("/api/executions/7/replay", " ".repeat(2 << 20) + "{}")
        .refuses(404, "no execution 7");
    server.send("DELETE", "/api/jobs", "").refuses(405, "Not Allowed");
    for (path, status) in [
        ("/api/executions/7", 404),
        ("/api/executions/x", 400),
        ("/api/executions/99999999999999999999", 400),
        ("/api/executions?limit=0", 400),
        ("/api/executions?limt=1", 400),
        ("/api/executions?job=%00", 400),
        ("/api/jobs/%00/instances", 404),
        ("/api/nothing", 404),
    ] {
        assert!(server.get(path).expect(status)["reason"].is_string());
    }
    assert_eq!(server.items("/api/executions").len(), 0);
}

#[test]
fn job_files_are_picked_up_as_they_change_and_a_broken_one_stops_no_other() {
    let world = shop(World::new(Kind::Sqlite));
    world.write("jobs/go", "");
    world.write("jobs/base.toml", "abstract = true\nparameters = { a = { type = 'text' } }");
    world.write(
        "jobs/child.toml",
        "name = 'heir'\nparent = 'base.toml'\n[[step]]\nname = 'a'\ntasklet = { type = 'comand' }",
    );
    let server = Serving::start(&world, "");
    let broken = server.get("/api/jobs/child").expect(200);
    assert_eq!((&broken["served"], &broken["errors"][0]["line"]), (&json!(false), &json!(5)));
    server.get("/").has(&["child.toml cannot be served", "comand"]);
    server.post("/api/jobs/child/executions", "").refuses(422, "comand");
    server.await_status(server.launch("load", day(1)), "COMPLETED");

    let jobs = || {
        Value::from_iter(
            server
                .items("/api/jobs")
                .iter()
                .map(|job| json!([job["name"], job["parameters"][0]["name"]])),
        )
    };
    world.edit("jobs/child.toml", "'comand'", "'command', argv = ['true']");
    eventually(|| jobs() == json!([["heir", "a"], ["load", "day"]]));
    world.edit("jobs/base.toml", "{ a =", "{ b =");
    eventually(|| jobs() == json!([["heir", "b"], ["load", "day"]]));
    std::fs::remove_file(world.path("jobs/child.toml")).unwrap();
    eventually(|| jobs() == json!([["load", "day"]]));

    world.write("jobs/a copy.toml", LOAD.replace("Loads", "Copies"));
    world.write(
        "jobs/far.toml",
        format!("repository = 'sqlite:far.db'\n{}", LOAD.replacen("\"load\"", "'far'", 1)),
    );
    eventually(|| server.get("/metrics").text.contains("chunkwise_broken_job_files 2"));
    server.get("/").has(&["another job is named `load` too", "its repository is", "Loads a day"]);
}

#[test]
fn schemathesis_finds_no_server_error_and_no_mismatch() {
    if !has("schemathesis", "CHUNKWISE_REQUIRE_SCHEMATHESIS") {
        return;
    }
    let mut world = shop(World::new(Kind::Postgres).with_repository_in_target());
    spoil(&world);
    world.write("jobs/go", "");
    world.run("run jobs/load.toml input=jobs/orders.csv").expect(1);
    world.run("run jobs/load.toml input=jobs/orders.csv day=2 skips=9").expect(0);
    world.env.push(("CHUNKWISE_TOKEN", "sesame".to_owned()));
    let server = Serving::start(&world, "");
    let document = format!("{}/api/openapi.json", server.url);
    // Whether parameters fit depends on the job, which no schema can say.
    let options =
        "--checks all --exclude-checks positive_data_acceptance --seed 1 --no-color --max-examples";
    let examples = std::env::var("CHUNKWISE_API_EXAMPLES").unwrap_or("8".to_owned());
    let arguments = ["run", &document, "--header", "Authorization: Bearer sesame"].into_iter();
    let arguments = arguments.chain(options.split(' ')).chain([examples.as_str()]);
    // Or nearly all requests would end at an unknown id.
    world.write("schemathesis.toml", "[parameters]\n'path.id' = 2\n'path.name' = 'load'");
    let mut schemathesis = world.program("schemathesis", arguments);
    let ended = Ended::of(schemathesis.env("PATH", std::env::var_os("PATH").unwrap())).expect(0);
    println!("{}", ended.stdout);
    assert!(server.log().contains("POST /api/purge by 127.0.0.1 with the token: 200"));
}
