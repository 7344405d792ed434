//! The examples of database jobs, on every database and under kills.

use std::path::Path;

use serde_json::json;

use crate::world::{Ended, KILLED, KINDS, Kind, World};

/// Copies the example's files, but none that a run has made.
pub fn copy(example: &str, world: &World) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(example);
    for file in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        if file.path().is_file()
            && !name.contains(".db")
            && !["north-", "south-", "changes-", "payout-", "exceptions-", "subtotals-"]
                .iter()
                .any(|output| name.starts_with(output))
        {
            world.write(&name, std::fs::read(file.path()).unwrap());
        }
    }
}

/// A world with a copy of the example, whose tables are made and filled.
pub fn set_up(kind: Kind, example: &str) -> World {
    let world = World::new(kind);
    copy(example, &world);
    for job in ["setup.toml", "job.toml"] {
        world.edit(job, &format!("sqlite:{example}.db"), "${env.SHOP_URL}");
    }
    world.run("run setup.toml").expect(0);
    world
}

/// Kills run after run, around each of their commits, until one gets through.
pub fn through_kills(world: &World, command: &str) -> Ended {
    let points = [
        "opened",
        "written",
        "decided:2",
        "synced:2",
        "mirrored:2",
        "complete",
        "published",
        "stepended",
    ];
    let mut runs = points.iter().cycle().take(500).map(|point| world.run_to(point, command));
    runs.find(|ended| ended.status != KILLED).expect("a run that gets through")
}

pub fn context(world: &World, step: &str) -> serde_json::Value {
    let history = world.history();
    let mut steps = history.iter().flat_map(|execution| execution["steps"].as_array().unwrap());
    steps.find(|found| found["name"] == step).unwrap()["context"].clone()
}

const JANUARY: &str = "run job.toml from=2025-01-01 until=2025-02-01";
const INVOICES: &str =
    "SELECT number, customer, round(100 * net), round(100 * tax) FROM invoices ORDER BY 1";

#[test]
fn billing_numbers_its_invoices_without_gaps() {
    for kind in KINDS {
        let world = set_up(kind, "billing");
        world.edit("job.toml", "commit-interval = 1000", "commit-interval = 1");
        // The invoice of customer 2 has its number by the time that this refuses one of its lines.
        world.sql("INSERT INTO invoices VALUES (1, 9, 0, 0)");
        world.sql("INSERT INTO invoice_lines VALUES (6, 1, 0)");
        through_kills(&world, JANUARY).expect(0);
        assert_eq!(world.sql(INVOICES), "1|9|0|0\n1001|1|41193|7827\n1002|4|17664|3356");
        assert_eq!(
            world.sql("SELECT id, invoice FROM readings WHERE invoice > 0 ORDER BY 1"),
            "2|1001\n4|1001\n7|1002"
        );
        assert_eq!(
            world.sql("SELECT reading, invoice FROM invoice_lines ORDER BY 1"),
            "2|1001\n4|1001\n6|1\n7|1002"
        );
        assert_eq!(
            world.read("north-2025-01-01.csv"),
            "number,name,lines,net,tax\n1001,Harbour Bakery,2,411.93,78.27\n"
        );
        let totals = context(&world, "invoice");
        assert_eq!(
            [&totals["invoices"], &totals["net"], &totals["south"]],
            [&json!(2), &json!("588.57"), &json!("210.20")]
        );
        assert_eq!(world.totals("invoice", ["process_skips", "write_skips"]), [2, 2]);

        world.sql("DELETE FROM invoice_lines WHERE invoice = 1");
        let id = &world.history()[0]["execution"];
        through_kills(&world, &format!("replay {id}")).expect(0);
        through_kills(&world, "run job.toml from=2025-02-01 until=2025-03-01").expect(0);
        assert_eq!(
            world.sql("SELECT number, customer FROM invoices WHERE number > 1002 ORDER BY 1"),
            "1003|2\n1004|1"
        );
        assert_eq!(world.run("state job.toml --json").expect(0).json()[0]["value"], 1004);
    }
}

#[test]
fn a_dry_run_and_a_check_change_nothing() {
    for kind in KINDS {
        let world = set_up(kind, "billing");
        world.run("state job.toml --set invoice=2000").expect(0);
        world.run("check job.toml from=2025-01-01 until=2025-02-01 --connect").expect(0);
        let step = &world.run(&format!("{JANUARY} --dry-run --rows 2 --json")).expect(0).json()["steps"]
            [0];
        assert_eq!(
            step["writers"][0]["rows"],
            json!([[2001, 1, "411.93", "78.27"], [2002, 2, "241.58", "45.90"]])
        );
        assert_eq!(step["writers"][1]["columns"], json!(["reading", "invoice", "amount"]));
        assert_eq!(step["rejects"][0]["class"], "data.missing");
        assert_eq!(world.run("state job.toml --json").expect(0).json()[0]["value"], 2000);
        assert_eq!((world.sql(INVOICES), world.history().len()), (String::new(), 1));
        assert!(
            !world.path("north-2025-01-01.csv.part").exists()
                && !world.path("north-2025-01-01.csv").exists()
        );

        world.edit("job.toml", "table = \"invoices\"", "table = \"invoice\"");
        world.edit("job.toml", "reading = \"id\"", "reading = \"used_on\"");
        world.edit("job.toml", "branch = 'south'", "brunch = 'south'");
        world.edit("job.toml", "commit-interval", "listeners = { type = 'sql', connection = 'shop', sql = 'DELETE FROM absent' }\ncommit-interval");
        let problems = ["absent", "no such table", "reading", "did you mean `branch`"];
        world
            .run("check job.toml from=2025-01-01 until=2025-02-01 --connect")
            .expect(2)
            .says(&problems);
    }
}

#[test]
fn a_price_list_is_swapped_in_whole_or_not_at_all() {
    const ACTIVE: &str = "SELECT code, name FROM products WHERE active ORDER BY 1";
    for kind in KINDS {
        let world = set_up(kind, "price-list");
        let (before, list) = (world.sql(ACTIVE), world.read("prices.csv"));
        world.write("prices.csv", "code,name,group,price\n0010,Hammer,tools,1\n");
        world.run("run job.toml day=2025-01-31").expect(20);
        assert_eq!(world.sql(ACTIVE), before);

        world.write("prices.csv", list);
        world.edit("job.toml", "name = \"stage\"", "name = \"stage\"\ncommit-interval = 2");
        through_kills(&world, "run job.toml day=2025-01-31").expect(0);
        assert_eq!(world.sql(ACTIVE), "0010|Claw hammer\n0030|Primer\n0040|Varnish");
        assert_eq!(world.sql("SELECT code FROM products WHERE NOT active"), "0020");
    }
}

#[test]
fn each_night_exports_what_has_changed() {
    for kind in KINDS {
        let world = set_up(kind, "incremental-export");
        world.edit("job.toml", "name = \"export\"", "name = \"export\"\ncommit-interval = 1");
        let night = |day: u8, more: &str| {
            through_kills(&world, &format!("run job.toml night=2025-02-0{day}{more}")).expect(0);
            let file = world.read(&format!("changes-2025-02-0{day}.csv"));
            file.lines().skip(1).map(|line| &line[..1]).collect::<String>()
        };
        let add = |id: u8, at: &str| {
            world.sql(&format!("INSERT INTO orders VALUES ({id}, 'OPEN', NULL, 1, '{at}')"))
        };

        // What comes after the first start is left for the next night.
        world.run_to("decided", "run job.toml night=2025-02-01").expect(KILLED);
        add(4, "2025-02-01 03:00:00");
        assert_eq!([night(1, ""), night(2, ""), night(3, "")], ["123", "4", ""]);
        // MySQL's TIMESTAMP is an instant.
        assert_eq!(
            world.read("changes-2025-02-01.csv").replace("+00", ""),
            world.read("orders.csv")
        );
        add(5, "2025-02-01 02:59:59");
        assert_eq!(night(4, " overlap=5m"), "45");

        add(6, "2025-02-05 00:00:00");
        world.run_to("written", "run job.toml night=2025-02-05").expect(KILLED);
        assert_eq!(night(6, ""), "6");
        world.run("run job.toml night=2025-02-05").expect(1).says(&["has moved"]);

        // A night that has committed rows holds the mark until it is complete.
        add(7, "2025-02-06 00:00:00");
        world.run_to("published", "run job.toml night=2025-02-09").expect(KILLED);
        world.run("run job.toml night=2025-02-07").expect(1).says(&["is not finished"]);
        assert_eq!(night(9, ""), "7");

        world.run("state job.toml --set exported-orders=yesterday").expect(1);
        let offset = if kind == Kind::MariaDb { "Z" } else { "" };
        world
            .run(&format!("state job.toml --set exported-orders=2025-01-31T00:00:00{offset}"))
            .expect(0);

        assert_eq!(night(8, ""), "4567");
        world.edit("job.toml", "transaction = { connection = \"shop\" }", "");
        world.run("run job.toml night=2025-02-10").expect(2).says(&["working directory"]);
    }
}

#[test]
fn football_games_group_into_seasons() {
    let Some(data) = std::env::var_os("CHUNKWISE_PUBLIC_DATA") else {
        return eprintln!("skipped: CHUNKWISE_PUBLIC_DATA is not set");
    };
    let folder = Path::new(&data).join("spring-football");
    let names = |count| (3..count).map(|number| format!(", \"c{number}\"")).collect::<String>();
    for kind in KINDS {
        let world = World::new(kind);
        let games = std::fs::read_to_string(folder.join("games.csv")).unwrap();
        let mut lines: Vec<_> = games.lines().collect();
        world.write("unsorted.csv", &games);
        lines.sort_unstable();
        world.write("games.csv", lines.join("\n"));
        world.write("players.csv", std::fs::read(folder.join("player.csv")).unwrap());
        world.sql("CREATE TABLE players (id VARCHAR(20) PRIMARY KEY, name TEXT)");
        world.write("job.toml", format!(r#"name = "seasons"
parameters = {{ games = {{ type = "path" }} }}
connections = {{ db = "${{env.SHOP_URL}}" }}
[[step]]
name = "players"
listeners = {{ type = "sql", on = "before-step", connection = "db", sql = "DELETE FROM players" }}
reader = {{ type = "csv", path = "players.csv", names = ["id", "name", "c2"{}] }}
writer = {{ type = "table", connection = "db", table = "players", select = ["id", "name"] }}
[[step]]
name = "seasons"
reader = {{ type = "csv", path = "${{params.games}}", names = ["id", "year", "c2"{}], types = {{ c7 = "integer" }} }}
processor = [
    {{ lookup = {{ connection = "db", sql = "SELECT name FROM players WHERE id = :id", missing = "filter" }} }},
    {{ group = {{ by = ["id", "year"], set = {{ name = "first(name)", yards = "sum(c7)" }} }} }},
]
writer = {{ type = "table", connection = "db", table = "seasons", create = true }}"#, names(6), names(15)));
        through_kills(&world, "run job.toml games=games.csv").expect(0);
        assert_eq!(world.sql("SELECT count(*) FROM seasons"), "5931");
        assert_eq!(world.totals("seasons", ["read", "filtered"]), [56_377, 26]);
        world
            .run("run job.toml games=unsorted.csv")
            .expect(1)
            .says(&["config.unsorted", "unsorted.csv:"]);
    }
}
