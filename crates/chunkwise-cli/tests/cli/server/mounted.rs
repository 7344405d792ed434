//! The router in a program of one's own.

use chunkwise::jobfile::Schedule;
use chunkwise::repository::MemoryRepository;
use chunkwise::server::Server;
use chunkwise::{Job, Launcher, ParameterSpec, Registry, Repeat, Step, Type};
use serde_json::json;

use super::Client;
use crate::world::eventually;

#[test]
fn a_program_nests_the_router_with_its_own_jobs() {
    let mut jobs = Registry::new();
    let parameters = [
        (
            "priced",
            vec![
                ParameterSpec::new("price", Type::Decimal),
                ParameterSpec::path("input").default("/x"),
            ],
        ),
        ("timed", vec![ParameterSpec::new("at", Type::Timestamptz)]),
    ];
    for (name, specs) in parameters {
        let job =
            Job::builder(name).parameters(specs).step(Step::from_fn("a", |_| Ok(Repeat::Finished)));
        jobs.register(job.build().unwrap()).unwrap();
    }
    let repository = MemoryRepository::new();
    let server = Server::builder(move || Ok(Launcher::new(repository.clone())))
        .jobs(jobs)
        .schedule("timed", Schedule::new("* * * * * *", "UTC", "at").unwrap())
        .start()
        .unwrap();
    let routes = axum::Router::new().nest("/batch", server.router());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let client = Client::new(format!("http://{}/batch", listener.local_addr().unwrap()));
    std::thread::spawn(move || runtime.block_on(async { axum::serve(listener, routes).await }));

    let launch = "/api/jobs/priced/executions";
    client
        .post(launch, json!({ "parameters": { "price": 1, "input": "/y" } }))
        .refuses(422, "allowed folders");
    let launched = client.post(launch, r#"{"parameters": {"price": 12345678901234567890.10}}"#);
    let id = launched.expect(202)["execution"].as_i64().unwrap();
    assert_eq!(launched.header("location"), format!("/batch/api/executions/{id}"));
    assert_eq!(
        client.await_status(id, "COMPLETED")["parameters"]["price"],
        "12345678901234567890.10"
    );
    for page in ["", "/jobs/priced"] {
        client.get(page).has(&["<base href=\"/batch/\">", "priced"]);
    }
    eventually(|| !client.items("/api/jobs/timed/instances").is_empty());
    server.shut_down();
    client.post(launch, json!({ "parameters": { "price": 2 } })).refuses(503, "shutting down");
}
