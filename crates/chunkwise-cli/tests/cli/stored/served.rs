//! A server's notes: a launch that it has accepted, and how far a schedule has come.

use serde_json::json;

use super::record::{dump, keep};
use super::{FIXTURES, files, folder, given, on_sqlite, placed};
use crate::server::Serving;
use crate::world::{KILLED, Kind, World, eventually};

const SERVE: &str = "serve . --name fixture --listen 127.0.0.1:0";
const DUMP: &str = "repository.sql";

pub fn record(fixture: &str) {
    let world = given(fixture, Kind::Sqlite);
    let server = Serving::of(world.command(SERVE).env("CHUNKWISE_KILL_AT", "synced:2"));
    eventually(|| dump(&world, Kind::Sqlite, DUMP).contains("0 0 1 1 *"));
    server.launch("served", json!({}));
    server.await_death().expect(KILLED);
    // So that it has missed a time, whenever the fixture is opened.
    let earlier = "json_set(BODY, '$.time', '2024-06-01T00:00:00Z')";
    on_sqlite(
        &world,
        "repository.db",
        &format!("UPDATE CHUNKWISE_NOTE SET BODY = {earlier} WHERE NAME = 'yearly'"),
    );
    world.write(DUMP, dump(&world, Kind::Sqlite, DUMP));
    keep(fixture, &world, &folder(fixture, "served"));
}

fn has_completed(world: &World, filter: &str) -> bool {
    world.run(&format!("history {filter} --status COMPLETED --json")).expect(0).json() != json!([])
}

#[test]
fn a_server_keeps_its_promise_and_its_schedule() {
    for fixture in FIXTURES {
        let world = given(fixture, Kind::Sqlite);
        for (name, text) in files(&folder(fixture, "served")) {
            world.write(&name, placed(&world, &text));
        }
        on_sqlite(&world, "repository.db", &world.read(DUMP));
        let _server = Serving::of(&mut world.command(SERVE));
        eventually(|| has_completed(&world, "served"));
        assert_eq!(world.read("served.csv"), world.read("numbers.csv"));
        eventually(|| has_completed(&world, "yearly --parameter day=2025-01-01"));
    }
}
