//! Text that meets a number in SQL, and what `check --connect` finds out about a query.

use crate::world::{KINDS, Kind, World};

fn world(kind: Kind, step: &str) -> World {
    let world = World::new(kind);
    world.sql("CREATE TABLE t (id BIGINT PRIMARY KEY)");
    world.sql("INSERT INTO t VALUES (0), (1), (2)");
    world.write("in.csv", "c\n1abc\nx\n2\n");
    let head = r#"name = "j"
connections = { db = "${env.SHOP_URL}" }
[[step]]
name = "a"
reader = { type = "csv", path = "in.csv" }
skip = { limit = 2, include = ["data"] }"#;
    world.write("job.toml", format!("{head}\n{step}"));
    world
}

const LOOKUP: &str = r#"processor = { lookup = { connection = "db", sql = "SELECT id FROM t WHERE id = :c" } }
writer = { type = "csv", path = "out.csv" }"#;

#[test]
fn text_that_is_no_number_finds_no_row() {
    for kind in KINDS {
        let found = world(kind, LOOKUP);
        found.run("run job.toml").expect(0);
        assert_eq!(found.read("out.csv"), "c,id\n2,2\n");

        let deleted = world(
            kind,
            r#"writer = { type = "sql", connection = "db", sql = "DELETE FROM t WHERE id = :c" }"#,
        );
        deleted.run("run job.toml").expect(0);
        assert_eq!(deleted.sql("SELECT id FROM t ORDER BY 1"), "0\n1");
    }
}

#[test]
fn a_check_finds_a_table_that_may_not_be_read() {
    let world = world(Kind::Postgres, LOOKUP);
    world.run("check job.toml --connect").expect(0);
    world.sql("CREATE ROLE stranger");
    world.sql(&format!(
        "ALTER DATABASE {} SET role = stranger",
        world.sql("SELECT current_database()")
    ));
    world.run("check job.toml --connect").expect(2).says(&["permission denied"]);
}
