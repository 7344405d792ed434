//! Many files in and out, and files that are taken once and archived.

use crate::examples::through_kills;
use crate::world::{KILLED, KINDS, Kind, Running, World, eventually};

const ROWS: &str = "SELECT id, file, line FROM items ORDER BY 1, 2";

fn inbox(kind: Kind, keys: &str) -> World {
    let world = World::new(kind);
    std::fs::create_dir(world.path("in")).unwrap();
    world.write(
        "job.toml",
        format!(
            r#"name = "intake"
parameters = {{ night = {{ type = "integer" }} }}
connections = {{ db = "${{env.SHOP_URL}}" }}
[[step]]
name = "load"
commit-interval = 1
writer = {{ type = "table", connection = "db", table = "items", create = true }}
[step.reader]
type = "csv"
path = "in/*.csv"
types = {{ id = "integer" }}
file-column = "file"
line-column = "line"
{keys}"#
        ),
    );
    world
}

fn names(world: &World, folder: &str) -> String {
    let entries = world.path(folder).read_dir().unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names.join(" ")
}

#[test]
fn content_is_taken_once_under_any_name_and_archived() {
    for kind in KINDS {
        let world = inbox(kind, r#"intake = { marker = "in/done", archive = "old" }"#);
        world.write("in/b.csv", "id\n3\n");
        world.write("in/a.csv", "id\n1\n2\n");
        world.write("in/done", "");
        world.run_to("complete", "run job.toml night=1").expect(KILLED);
        through_kills(&world, "run job.toml night=1").expect(0);
        let loaded = "1|a.csv|2\n2|a.csv|3\n3|b.csv|2";
        assert_eq!(
            [world.sql(ROWS), names(&world, "in"), names(&world, "old")],
            [loaded, "", "a.csv b.csv"]
        );

        world.write("in/a.csv", "id\n4\n");
        world.write("in/0.csv", "id\n3\n");
        world.write("in/done", "");
        world.run("run job.toml night=2").expect(1).says(&["0.csv", "already taken", "b.csv"]);
        assert_eq!(world.sql(ROWS), loaded);

        std::fs::remove_file(world.path("in/0.csv")).unwrap();
        through_kills(&world, "run job.toml night=2").expect(0);
        assert_eq!(world.sql(ROWS), format!("{loaded}\n4|a.csv|2"));
        assert_eq!(
            (world.read("old/a.csv").as_str(), names(&world, "old").split(' ').count()),
            ("id\n1\n2\n", 3)
        );
    }
}

#[test]
fn nothing_is_read_before_the_marker() {
    let world = inbox(Kind::Sqlite, r#"intake = { marker = "in/done", timeout = "100ms" }"#);
    world.write("in/a.csv", "i");
    world.run("run job.toml night=1").expect(1).says(&["in/done"]);

    world.edit("job.toml", "100ms", "60s");
    let waiting = Running::of(&mut world.command("run job.toml night=1"));
    eventually(|| world.history().len() == 2);
    world.write("in/a.csv", "id\n1\n");
    world.write("in/done", "");
    waiting.wait().expect(0);
    assert_eq!(world.sql(ROWS), "1|a.csv|2");
}

#[test]
fn a_restart_with_nothing_committed_waits_for_the_marker_again() {
    let world = inbox(Kind::Sqlite, r#"intake = { marker = "in/done", timeout = "100ms" }"#);
    world.write("in/a.csv", "id\n1\n");
    world.write("in/done", "");
    world.run_to("written", "run job.toml night=1").expect(KILLED);

    // The sender has begun to deliver again.
    std::fs::remove_file(world.path("in/done")).unwrap();
    world.write("in/b.csv", "id\n2");
    world.run("run job.toml night=1").expect(1).says(&["in/done"]);
    world.write("in/b.csv", "id\n23\n");
    world.write("in/done", "");
    world.run("run job.toml night=1").expect(0);
    assert_eq!(world.sql(ROWS), "1|a.csv|2\n23|b.csv|2");
}

#[test]
fn no_file_is_an_error_unless_it_is_allowed() {
    let world = inbox(Kind::Sqlite, "");
    world.run("run job.toml night=1").expect(1).says(&["no file matches", "allow-no-files"]);
    world.edit("job.toml", "file-column", "allow-no-files = true\nfile-column");
    assert_eq!(
        world.run("run job.toml night=1 --json").expect(0).json()["steps"][0]["exit_code"],
        "NO INPUT"
    );
}

#[test]
fn a_split_and_packed_output_has_the_same_bytes_after_kills() {
    let outputs = [false, true].map(|is_killed| {
        let world = inbox(Kind::Sqlite, "");
        let writer =
            r#"{ type = "csv", path = "out/{value}.csv.gz", split-by = "region", split-rows = 2 }"#;
        world.edit(
            "job.toml",
            r#"{ type = "table", connection = "db", table = "items", create = true }"#,
            writer,
        );
        std::fs::create_dir(world.path("out")).unwrap();
        world.write("in/a.csv", "id,region\n1,north\n2,../south\n3,north\n4,north\n");
        let command = "run job.toml night=1";
        if is_killed { through_kills(&world, command) } else { world.run(command) }.expect(0);
        let names = names(&world, "out");
        assert_eq!(names, "%2E.%2Fsouth-0001.csv.gz north-0001.csv.gz north-0002.csv.gz");
        names
            .split(' ')
            .map(|name| std::fs::read(world.path("out").join(name)).unwrap())
            .collect::<Vec<_>>()
    });
    assert_eq!(outputs[0], outputs[1]);
}
