//! Makes the newest fixture from its folder `given`, with the databases' own dump programs.

use std::path::Path;
use std::process::Command;

use serde_json::json;
use test_servers::Postgres;

use super::{
    DUMPS, FILE_JOBS, FIXTURES, SHOWN, folder, folder_of, given, in_doubt, names, places, served,
};
use crate::world::{Ended, KILLED, KINDS, Kind, World};

#[test]
#[ignore = "it writes a new fixture"]
fn the_newest_fixture() {
    let fixture = FIXTURES[FIXTURES.len() - 1];
    let undisturbed = given(fixture, Kind::Sqlite);
    undisturbed.sql("CREATE TABLE orders (id bigint)");
    for (job, _) in FILE_JOBS {
        undisturbed.run(&format!("run {job}.toml")).expect(0);
    }
    keep(fixture, &undisturbed, &folder(fixture, "expected"));

    for kind in KINDS {
        let world = given(fixture, kind);
        run_and_kill(&world, kind);
        world.write(SHOWN, shown(&world));
        for name in DUMPS.into_iter().take(if kind == Kind::Sqlite { 2 } else { 1 }) {
            world.write(name, dump(&world, kind, name));
        }
        keep(fixture, &world, &folder_of(fixture, kind));
    }
    served::record(fixture);
    in_doubt::record(fixture);
}

/// A kill at `synced` leaves a chunk in the part file that is not committed.
fn run_and_kill(world: &World, kind: Kind) {
    world.sql("CREATE TABLE orders (id bigint, total numeric(8, 2) NOT NULL, invoice bigint)");
    world.sql("CREATE TABLE visits (step varchar(20))");
    world.run("run load.toml day=2025-01-01").expect(0);
    world.run("run export.toml night=1").expect(0);
    for (point, run) in [
        ("decided:2", "load.toml day=2025-01-02"),
        ("synced:2", "export.toml night=2"),
        ("decided:3", "inbox.toml"),
        ("decided:5", "keys.toml"),
        ("decided:4", "flow.toml"),
    ] {
        world.run_to(point, &format!("run {run}")).expect(KILLED);
    }
    world.run("run review.toml case=stopped status=4").expect(3);
    world.run("run review.toml case=failed status=1").expect(1);
    for (job, _) in FILE_JOBS.into_iter().filter(|_| kind == Kind::Sqlite) {
        let point = if job == "ranges" { "synced:5" } else { "synced:2" };
        world.run_to(point, &format!("run {job}.toml")).expect(KILLED);
    }
    if kind == Kind::Sqlite {
        world.run_to("decided", "run moving.toml").expect(KILLED);
    }
}

/// A line for each command, with its output.
fn shown(world: &World) -> String {
    let others = ["history load", "rejects 1", "rejects 3", "state load.toml", "state export.toml"];
    let shows = (1..=world.history().len()).map(|id| format!("show {id}"));
    let line = |command| {
        let command = format!("{command} --json");
        format!("{}\n", json!([command, world.run(&command).expect(0).json()]))
    };
    others.map(String::from).into_iter().chain(shows).map(line).collect()
}

pub fn dump(world: &World, kind: Kind, name: &str) -> String {
    let printed = |command: &mut Command| Ended::from(command.output().unwrap()).expect(0).stdout;
    let script = match kind {
        Kind::Sqlite => {
            printed(Command::new("sqlite3").arg(world.path(name).with_extension("db")).arg(".dump"))
        }
        Kind::Postgres => {
            printed(Command::new(Postgres::programs().unwrap().join("pg_dump")).args([
                "--inserts",
                "--no-owner",
                &world.url,
            ]))
        }
        Kind::MariaDb => {
            let (port, database) = world.url.rsplit_once(':').unwrap().1.split_once('/').unwrap();
            let mut program = Command::new("mariadb-dump");
            program.args(["--no-defaults", "--compact", "--hex-blob", "--skip-extended-insert"]);
            program.args(["-uroot", "-h127.0.0.1", "-P", port, database]);
            format!("SET FOREIGN_KEY_CHECKS = 0;\n{}", printed(&mut program))
        }
    };
    // These lines hold nothing that is stored, and tie a dump to the version of its server.
    let noise = ["--", "\\", "/*", "SELECT pg_catalog.set_config"];
    let is_noise = |line: &str| {
        line.is_empty()
            || noise.iter().any(|start| line.starts_with(start))
            || (kind == Kind::Postgres && line.starts_with("SET "))
    };
    let script: String =
        script.lines().filter(|line| !is_noise(line)).flat_map(|line| [line, "\n"]).collect();
    // A lease names the machine of its holder.
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    script.replace(&format!(" on {host}'"), " on localhost'")
}

/// Copies the files that `world` has gained to the new folder `to`.
pub fn keep(fixture: &str, world: &World, to: &Path) {
    std::fs::create_dir(to).expect("a fixture is recorded only once");
    for name in names(&world.path("")).filter(|name| !folder(fixture, "given").join(name).exists())
    {
        let places = places(world).into_iter();
        let text = places.fold(world.read(&name), |text, (mark, place)| text.replace(&place, mark));
        std::fs::write(to.join(name), text).unwrap();
    }
}
