//! `chunkwise serve`, over real HTTP.

mod api;
mod browser;
mod console;
mod mounted;
mod running;
mod schedules;
mod security;
mod xml;

use std::fs::File;
use std::io::Write;
use std::process::Command;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use ureq::http::{HeaderMap, Request};

use crate::world::{Ended, Running, World, eventually};

/// Loads `input` once the file `go` is there.
const LOAD: &str = r#"
name = "load"
description = "Loads a day's orders"
connections = { shop = "${env.SHOP_URL}" }

[parameters]
input = { type = "path" }
day = { type = "integer", default = 1 }
skips = { type = "integer", default = 0, identifying = false }

[[step]]
name = "await"
tasklet = { type = "file", action = "wait", path = "go" }

[[step]]
name = "load"
commit-interval = 10
reader = { type = "csv", path = "${params.input}", types = { id = "integer", price = "decimal" } }
processor = [{ validate = "price > 0", message = "an order must have a price" }, { set = { day = "params.day" } }]
writer = { type = "table", connection = "shop", table = "orders" }
skip = { limit = "${params.skips}", include = ["data"] }
"#;

/// The folder `jobs` with [`LOAD`], and 100 orders in it.
fn shop(world: World) -> World {
    std::fs::create_dir(world.path("jobs")).unwrap();
    world.write("jobs/load.toml", LOAD);
    let records: String = (1..=100).map(|id| format!("{id},no. {id},{id}.50\n")).collect();
    world.write("jobs/orders.csv", format!("id,name,price\n{records}"));
    world.sql("CREATE TABLE orders (id bigint, name text, price text, day bigint)");
    world
}

fn day(day: u32) -> Value {
    json!({ "parameters": { "input": "jobs/orders.csv", "day": day } })
}

/// For each day, how many rows and how many ids it has.
fn loaded(world: &World) -> String {
    world.sql("SELECT day, count(*), count(DISTINCT id) FROM orders GROUP BY day ORDER BY day")
}

/// Whether `program` is installed. If not, it says that the test is skipped, unless `variable` forbids that.
fn has(program: &str, variable: &str) -> bool {
    if Command::new(program).arg("--version").output().is_ok_and(|ran| ran.status.success()) {
        return true;
    }
    assert!(std::env::var_os(variable).is_none(), "{program} is missing");
    let thread = std::thread::current();
    // The test harness would hide what `eprintln!` prints.
    let notice = format!("skipped {}: it needs {program}\n", thread.name().unwrap());
    std::io::stderr().write_all(notice.as_bytes()).unwrap();
    false
}

pub struct Serving {
    process: Running,
    log: NamedTempFile,
    client: Client,
}

impl std::ops::Deref for Serving {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Serving {
    fn start(world: &World, options: &str) -> Self {
        Self::of(
            &mut world.command(format!("serve jobs --listen 127.0.0.1:0 {options}").trim_end()),
        )
    }

    pub fn of(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let process = Running::of(command.stderr(File::options().append(true).open(&log).unwrap()));
        let read = || std::fs::read_to_string(&log).unwrap();
        let url = || Some(read().split_once("listening on ")?.1.split_once('\n')?.0.to_owned());
        eventually(|| {
            assert!(!read().contains("error["), "{}", read());
            url().is_some()
        });
        let client = Client::new(url().unwrap());
        Self { process, log, client }
    }

    fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    fn end(mut self, signal: Signal) -> Ended {
        std::mem::take(&mut self.process).signal(signal).wait()
    }

    pub fn await_death(mut self) -> Ended {
        std::mem::take(&mut self.process).wait()
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        let log = self.log();
        println!(
            "the server said last:\n{}",
            &log[log.floor_char_boundary(log.len().saturating_sub(2000))..]
        );
    }
}

#[derive(Clone)]
pub struct Client {
    url: String,
    headers: Vec<(&'static str, String)>,
}

#[derive(Debug)]
struct Reply {
    status: u16,
    headers: HeaderMap,
    text: String,
}

impl Client {
    fn new(url: String) -> Self {
        Self { url, headers: Vec::new() }
    }

    fn with(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((name, value.to_owned()));
        client
    }

    fn try_send(&self, method: &str, path: &str, body: &str) -> Result<Reply, ureq::Error> {
        let settings =
            ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
        let agent = settings.timeout_global(Some(Duration::from_secs(90))).build().new_agent();
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = self
            .headers
            .iter()
            .fold(request, |request, (name, value)| request.header(*name, value));
        let mut response = match method {
            "GET" => agent.run(request.body(())?),
            _ => agent.run(request.body(body)?),
        }?;
        let text = response.body_mut().read_to_string()?;
        Ok(Reply { status: response.status().as_u16(), headers: response.headers().clone(), text })
    }

    fn send(&self, method: &str, path: &str, body: &str) -> Reply {
        self.try_send(method, path, body).unwrap()
    }

    fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "")
    }

    fn post(&self, path: &str, body: impl ToString) -> Reply {
        self.with("content-type", "application/json").send("POST", path, &body.to_string())
    }

    /// The id of the execution that is accepted.
    #[track_caller]
    pub fn launch(&self, job: &str, body: Value) -> i64 {
        self.post(&format!("/api/jobs/{job}/executions"), body).expect(202)["execution"]
            .as_i64()
            .unwrap()
    }

    #[track_caller]
    fn items(&self, path: &str) -> Vec<Value> {
        self.get(path).expect(200)["items"].as_array().unwrap().clone()
    }

    /// Follows the instance of execution `id` until its latest execution has `status`.
    #[track_caller]
    fn await_status(&self, id: i64, status: &str) -> Value {
        let fetch = |id: &Value| {
            serde_json::from_str::<Value>(&self.get(&format!("/api/executions/{id}")).text).unwrap()
        };
        let mut latest = Value::Null;
        eventually(|| {
            latest = fetch(&fetch(&id.into())["latest"]);
            latest["status"] == status
        });
        latest
    }
}

impl Reply {
    #[track_caller]
    fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        serde_json::from_str(&self.text).unwrap_or_else(|error| panic!("{error}: {}", self.text))
    }

    /// It is a refusal whose reason has `words`.
    #[track_caller]
    fn refuses(&self, status: u16, words: &str) -> Value {
        let refusal = self.expect(status);
        assert!(refusal["reason"].as_str().unwrap().contains(words), "{refusal}");
        refusal
    }

    #[track_caller]
    fn has(&self, words: &[&str]) {
        for word in words {
            assert!(self.text.contains(word), "`{word}` is not in:\n{}", self.text);
        }
    }

    fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }
}
