//! Upserts and the `sql` writer in job files, under kills.

use crate::world::{KILLED, KINDS, World};

const RUN: &str = "run job.toml";

fn job(world: &World, size: usize, rest: &str) {
    let head =
        "name = \"writing\"\nconnections.shop = \"${env.SHOP_URL}\"\n[[step]]\nname = \"load\"";
    world.write("job.toml", format!("{head}\ncommit-interval = {size}\n{rest}"));
}

/// Kills run after run, just before and just behind a commit, until one completes.
fn run_under_kills(world: &World) {
    let points = ["Written:4", "Decided:3"].into_iter().cycle().take(200);
    let kills = points.take_while(|point| {
        let ended = world.run_to(point, RUN);
        ended.status == KILLED || ended.expect(0).status != 0
    });
    assert!((3..200).contains(&kills.count()));
}

#[test]
fn the_football_games_upsert_to_56360_rows() {
    let Some(data) = std::env::var_os("CHUNKWISE_PUBLIC_DATA") else {
        return std::io::Write::write_all(
            &mut std::io::stderr(),
            b"skipped the football games: CHUNKWISE_PUBLIC_DATA is not set\n",
        )
        .unwrap();
    };
    let games =
        std::fs::read_to_string(std::path::Path::new(&data).join("spring-football/games.csv"))
            .unwrap();
    let rows = games.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let last: std::collections::HashMap<_, i64> =
        rows.map(|row| ((row[0], row[1], row[3]), row[11].parse().unwrap())).collect();
    for world in KINDS.map(World::new) {
        world.write("games.csv", &games);
        job(
            &world,
            4000,
            r#"
            writer = { type = "table", connection = "shop", table = "games", mode = "upsert", key = ["id", "year", "week"], create = true }
            [step.reader]
            type = "csv"
            path = "games.csv"
            names = ["id", "year", "team", "week", "opponent", "a", "b", "c", "d", "e", "f", "yards", "g", "h", "i"]
            types = { year = "integer", week = "integer", yards = "integer" }"#,
        );
        run_under_kills(&world);
        let expected = format!("56360|{}", last.values().sum::<i64>());
        assert_eq!(world.sql("SELECT count(*), sum(yards) FROM games"), expected);
        assert_eq!(world.total("load", "written"), 56_377);
    }
}

#[test]
fn each_posting_changes_its_balance_exactly_once() {
    for world in KINDS.map(World::new) {
        world.sql("CREATE TABLE account (id integer PRIMARY KEY, balance integer)");
        world.sql("CREATE TABLE posting (id integer, balance integer)");
        world.sql("INSERT INTO account VALUES (0, 0), (1, 0)");
        // Every hundredth names an account that does not exist.
        let lines =
            (1..=1000).map(|id| format!("{id},{},3\n", if id % 100 == 0 { 9 } else { id % 2 }));
        world.write("postings.csv", format!("id,account,amount\n{}", lines.collect::<String>()));
        job(
            &world,
            90,
            r#"
            reader = { type = "csv", path = "postings.csv", types = { amount = "decimal" } }
            skip = { limit = 10, include = ["data.missing"] }
            [step.writer]
            type = "sql"
            connection = "shop"
            sql = [
                "INSERT INTO posting (id) VALUES (:id)",
                "UPDATE account SET balance = balance + :amount WHERE id = :account",
                "SELECT balance FROM account WHERE id = :account",
                "UPDATE posting SET balance = :balance WHERE id = :id",
                { sql = "DELETE FROM account WHERE id < 0", allow-no-rows = true },
            ]"#,
        );
        run_under_kills(&world);
        assert_eq!(world.sql("SELECT balance FROM account ORDER BY id"), "1470\n1500");
        let sums = (1..=490).chain(1..=500).map(|count| 3 * count).sum::<i64>();
        assert_eq!(world.sql("SELECT count(*), sum(balance) FROM posting"), format!("990|{sums}"));
        assert_eq!(world.total("load", "write_skips"), 10);
    }
}

#[test]
fn check_refuses_settings_that_cannot_work() {
    let world = World::new(KINDS[0]);
    world.write("in.csv", "id\n");
    for (settings, words) in [
        (r#"type = "table", table = "t", mode = "merge""#, "`insert`, `upsert` or `update`"),
        (r#"type = "table", table = "t", key = "id""#, "an insert has no use for a `key`"),
        (r#"type = "table", table = "t", mode = "upsert", create = true"#, "no primary key yet"),
        (r#"type = "table", table = "t", mode = "upsert", allow-no-rows = true"#, "only an update"),
        (r#"type = "sql", sql = "DELETE FROM t WHERE id = :params.id""#, "`id`"),
        (r#"type = "sql", sql = [{ sql = "SELECT 1", eahc = true }]"#, "`each`"),
        (r#"type = "sql", sql = "COMMIT""#, "COMMIT is not allowed"),
    ] {
        let reader = r#"reader = { type = "csv", path = "in.csv" }"#;
        job(&world, 10, &format!("{reader}\nwriter = {{ connection = \"shop\", {settings} }}"));
        world.run("check job.toml").expect(2).says(&[words]);
    }
}
