//! Who may call, and what their parameters and records cannot do.

use rustix::process::Signal;
use serde_json::json;

use super::{Serving, day, shop};
use crate::world::{Kind, World, eventually};

#[test]
fn it_listens_beyond_loopback_only_with_a_token() {
    let mut world = shop(World::new(Kind::Sqlite));
    world.run("serve jobs --listen 0.0.0.0:0").expect(2).says(&["CHUNKWISE_TOKEN"]);
    world.run("serve nowhere").expect(2).says(&["nowhere"]);
    world.env = vec![("CHUNKWISE_TOKEN", String::new())];
    world.run("serve jobs --listen 0.0.0.0:0").expect(2).says(&["empty"]);
    world.env = vec![("CHUNKWISE_READ_TOKEN", "peek".to_owned())];
    world.run("serve jobs --listen 127.0.0.1:0").expect(2).says(&["another token"]);
}

#[test]
fn each_route_needs_the_token_and_the_second_only_reads() {
    let mut world = shop(World::new(Kind::Sqlite));
    world.env =
        vec![("CHUNKWISE_TOKEN", "sesame".to_owned()), ("CHUNKWISE_READ_TOKEN", "peek".to_owned())];
    let server = Serving::start(&world, "");
    let [full, reader, wrong] = ["sesame", "peek", "sesam"]
        .map(|token| server.with("authorization", &format!("Bearer {token}")));
    server.get("/health").expect(200);
    let document = reader.get("/api/openapi.json").expect(200);
    let routes =
        document["paths"].as_object().unwrap().iter().filter(|(path, _)| *path != "/health");
    for (path, methods) in routes {
        let path = path.replace("{id}", "1").replace("{name}", "load");
        for method in methods.as_object().unwrap().keys().map(|method| method.to_uppercase()) {
            assert_eq!(
                [&server.client, &wrong].map(|client| client.send(&method, &path, "").status),
                [401; 2]
            );
            assert_eq!(
                reader.send(&method, &path, "").status == 403,
                method == "POST",
                "{method} {path}"
            );
        }
    }
    for page in ["/", "/jobs/load", "/executions", "/console.js", "/api/openapi.json", "/nothing"] {
        assert_eq!(server.get(page).status, 401, "{page}");
    }
    assert!(!reader.get("/jobs/load").text.contains("data-api"));
    full.launch("load", day(1));

    let form = server.with("content-type", "application/x-www-form-urlencoded");
    assert_eq!(form.send("POST", "/sign-in", "token=sesam").status, 401);
    let signed_in = form.send("POST", "/sign-in?to=//elsewhere.invalid", "token=peek");
    assert_eq!((signed_in.status, signed_in.header("location")), (303, "/jobs"));
    let (cookie, attributes) = signed_in.header("set-cookie").split_once(';').unwrap();
    assert!(attributes.contains("HttpOnly") && !cookie.contains("peek"));
    server.with("cookie", cookie).get("/api/jobs").expect(200);
    server.with("cookie", cookie).post("/api/executions/1/stop", "").refuses(403, "only read");
    server.with("cookie", &cookie.replacen('=', "=9", 1)).get("/api/jobs").expect(401);

    let log = server.log();
    assert!(log.contains(
        "POST /api/jobs/load/executions by 127.0.0.1 with the token: 202 /api/executions/1"
    ));
    assert!(log.contains("POST /api/executions/1/stop by 127.0.0.1 with the read-only token: 403"));
    assert!(!log.contains("sesam") && !log.contains("peek"));
}

#[test]
fn what_another_site_sends_is_refused_without_a_token_too() {
    let world = shop(World::new(Kind::Sqlite));
    let server = Serving::start(&world, "");
    let launch = "/api/jobs/load/executions";
    for (name, value) in [
        ("origin", "http://other.invalid"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("sec-fetch-site", "same-site"),
        ("host", "rebound.invalid"),
        ("host", "localhost.rebound.invalid:80"),
    ] {
        server.with(name, value).post(launch, day(1)).expect(403);
        let read = server.with(name, value).get("/api/jobs");
        assert!(read.status == 403 && !read.headers.contains_key("access-control-allow-origin"));
    }
    server.with("content-type", "text/plain").send("POST", launch, &day(1).to_string()).expect(415);
    let link = server.with("sec-fetch-site", "cross-site").with("sec-fetch-dest", "document");
    assert_eq!([link.get("/jobs/load").status, link.get("/api/jobs").status], [200, 403]);
    assert!(link.get("/").header("content-security-policy").contains("frame-ancestors 'none'"));
    assert_eq!(server.with("origin", &server.url).launch("load", day(1)), 1);
}

const PATHS: &str = r#"
name = "paths"
connections = { scratch = "sqlite:${params.database}.db" }

[parameters]
input = { type = "path", default = "../outside.csv" }
report = { type = "text", default = "report" }
database = { type = "text", default = "scratch" }
word = { type = "text", default = "word" }

[[step]]
name = "copy"
reader = { type = "csv", path = "${params.input}" }
writer = { type = "csv", path = "../reports/${params.report}.csv", overwrite = true }

[[step]]
name = "tell"
tasklet = { type = "command", argv = ["echo", "--file=${params.word}", "${params.word}/a"] }
"#;

#[test]
fn no_parameter_leads_out_of_the_allowed_folders() {
    let world = shop(World::new(Kind::Sqlite));
    for folder in ["reports", "inbox", "jobs/linked"] {
        std::fs::create_dir(world.path(folder)).unwrap();
    }
    for file in ["outside.csv", "inbox/a.csv", "jobs/.env"] {
        world.write(file, "a\n1\n");
    }
    for (link, target) in
        [("jobs/linked/a.csv", "outside.csv"), ("jobs/up", ""), ("jobs/dangling", "new")]
    {
        std::os::unix::fs::symlink(world.path(target), world.path(link)).unwrap();
    }
    world.write("jobs/paths.toml", PATHS);
    let parent =
        "name = 'parent'\nparameters = { text = { type = 'text' } }\n[[step]]\nname = 'a'\n";
    world.write("jobs/parent.toml", format!("{parent}job = {{ file = 'paths.toml', parameters = {{ report = '${{params.text}}' }} }}"));
    let server = Serving::start(&world, "--allow-path inbox --repository sqlite:jobs/history.db");
    let outside = world.path("other.csv").display().to_string();
    for (name, value) in [
        ("input", "other.csv"),
        ("input", &outside),
        ("input", "jobs/../other.csv"),
        ("input", "jobs-2/a.csv"),
        ("input", "jobs/linked/a.csv"),
        ("input", "jobs/linked/*.csv"),
        ("input", "jobs/up/outside.csv"),
        ("input", "jobs/dangling"),
        ("input", "jobs/load.toml"),
        ("input", "jobs/lo*"),
        ("input", "jobs/.env"),
        ("input", "jobs/history.db-wal"),
        ("report", "../other"),
        ("database", "../other"),
        ("database", &outside),
        ("word", ""),
        ("word", "../other"),
        ("word", &outside),
    ] {
        let refusal =
            server.post("/api/jobs/paths/executions", json!({ "parameters": { name: value } }));
        assert_eq!(refusal.status, 422, "{name}={value}");
        refusal.refuses(422, &format!("parameter `{name}`: it "));
    }
    server
        .post("/api/jobs/parent/executions", json!({ "parameters": { "text": "../other" } }))
        .refuses(422, "`text`");
    assert_eq!(server.items("/api/executions").len(), 0);

    for parameters in
        [json!({}), json!({ "input": "inbox/*.csv", "report": "May 1.", "word": "$(touch x); *" })]
    {
        server
            .await_status(server.launch("paths", json!({ "parameters": parameters })), "COMPLETED");
    }
    assert_eq!(world.read("reports/May 1..csv"), "a\n1\n");
}

const SECRETS: &str = r#"
name = "secrets"
connections = { shop = "postgres://me:hush-url@127.0.0.1/shop" }

[parameters]
key = { type = "text", secret = true }
pin = { type = "integer", secret = true, default = 4711471147 }

[[step]]
name = "environment"
tasklet = { type = "command", argv = ["env"] }

[[step]]
name = "await"
tasklet = { type = "file", action = "wait", path = "go" }
"#;

#[test]
fn secrets_appear_nowhere_and_a_run_that_has_lost_them_waits_for_a_restart() {
    let mut world = shop(World::new(Kind::Sqlite));
    world.write("jobs/secrets.toml", SECRETS);
    world.write("jobs/broken.toml", SECRETS.replace("shop\" }", "shop }"));
    world.env.push(("CHUNKWISE_TOKEN", "hush-token".to_owned()));
    let server = Serving::start(&world, "");
    let client = server.with("authorization", "Bearer hush-token");
    let launch = |body| client.post("/api/jobs/secrets/executions", body).text;
    let mut said = launch(json!({ "parameters": { "key": "hush-key", "pin": "hush-pin" } }));
    said += &launch(json!({ "parameters": "key=hush-key" }));
    said += &launch(json!({ "parameters": { "key": "hush-key" } }));
    eventually(|| client.items("/api/executions/1/steps").len() == 2);
    for path in
        ["/", "/jobs/secrets", "/executions/1", "/api/jobs", "/api/executions/1", "/metrics"]
    {
        said += &client.get(path).text;
    }
    said += &server.log();
    server.end(Signal::KILL);
    for file in ["repository.db", "repository.db-wal"] {
        said +=
            &String::from_utf8_lossy(&std::fs::read(world.path(".chunkwise").join(file)).unwrap());
    }
    assert!(!said.contains("hush") && !said.contains("4711471147"), "{said}");

    world.write("jobs/go", "");
    let server = Serving::start(&world, "");
    let client = server.with("authorization", "Bearer hush-token");
    client.await_status(1, "FAILED");
    client.post("/api/executions/1/restart", "").refuses(422, "`key` is missing");
    client
        .post("/api/executions/1/restart", json!({ "parameters": { "key": "hush-key" } }))
        .expect(202);
    client.await_status(1, "COMPLETED");
}
