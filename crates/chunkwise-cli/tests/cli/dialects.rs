//! CSV files and job files as people save them.

use std::path::PathBuf;

use chunkwise::files::Encoding;
use serde_json::{Value, json};

use crate::examples::through_kills;
use crate::world::{KINDS, Kind, World};

pub fn encoded(text: &str, encoding: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoding.parse::<Encoding>().unwrap().encode(text, &mut bytes).unwrap();
    bytes
}

/// A job of one step with these keys, which loads `in.csv` into the table `t`.
fn load(world: &World, step: &str, reader: &str) {
    world.write(
        "job.toml",
        format!(
            r#"name = "load"
connections.shop = "${{env.SHOP_URL}}"
[[step]]
name = "load"
writer = {{ type = "table", connection = "shop", table = "t", create = true }}
{step}
[step.reader]
type = "csv"
path = "in.csv"
{reader}
"#
        ),
    );
}

#[test]
fn the_statement_of_the_manual_is_converted_the_same_under_kills() {
    let world = World::new(Kind::Sqlite);
    let page = include_str!("../../../../docs/reference/csv.md");
    world.write("job.toml", page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap());
    world.edit("job.toml", "name = \"convert\"", "name = \"convert\"\ncommit-interval = 1");
    let statement = "Extrato;;\r\n\r\n DATA ;DESCRIÇÃO;Valor\r\n31/01/2025;=João;-1.234,56\r\n;;\r\n01/02/2025;N/D;1.180\r\n02/02/2025;Ação;0,5\r\nTotal;;-54,06\r\n";
    world.write("extrato.csv", encoded(statement, "windows-1252"));
    through_kills(&world, "run job.toml").expect(0);
    assert_eq!(
        world.read("statement.csv"),
        "\u{feff}day,text,amount\r\n01/31/2025,'=João,-1234.56\r\n02/01/2025,,1180\r\n02/02/2025,Ação,0.5\r\n"
    );
}

#[test]
fn a_header_matches_every_name_that_the_step_uses() {
    let world = World::new(Kind::Sqlite);
    world.write("in.csv", " STATUS ,Id,OLD,Card,KIND,Note,Area,Day\nopen,1,a,4111,k,n,north,7\nvoid,2,b,4222,k,n,north,7\n");
    world.sql("CREATE TABLE t (id, new, label, note)");
    world.write("job.toml", r#"name = "load"
connections.shop = "${env.SHOP_URL}"
[[step]]
name = "load"
mask = ["card"]
reader = { type = "csv", path = "in.csv" }
processor = [
    { filter = "status = 'open'" },
    { rename = { old = "new" } },
    { lookup = { connection = "shop", sql = "SELECT upper(:kind) AS label", types = { label = "text" } } },
]
writer = [
    { type = "sql", connection = "shop", sql = "INSERT INTO t VALUES (:id, :new, :label, :note)" },
    { type = "csv", path = "out.csv", when = "day = '7'", select = ["area"] },
]
"#);
    world.run("check job.toml --connect").expect(0);
    world.run("run job.toml").expect(0);
    assert_eq!(
        (world.sql("SELECT * FROM t"), world.read("out.csv")),
        ("1|a|K|n".into(), "area\nnorth\n".into())
    );
}

#[test]
fn rejects_in_any_encoding_are_shown_masked_exported_and_replayed() {
    let encodings = [("utf-16be", "\u{feff}", "홍"), ("shift_jis", "", "ポ"), ("cp037", "", "ç")];
    for (kind, (encoding, mark, own)) in KINDS.into_iter().zip(encodings) {
        let world = World::new(kind);
        let file = |text: String| encoded(&format!("{mark}{text}"), encoding);
        world.write("in.csv", file(format!("Title\r\nid|name|card\r\n1|a|4111\r\nx|{own}|4222\r\ny|c|4333\r\n4|d|4444\r\nEnd\r\n")));
        load(
            &world,
            "commit-interval = 1\nmask = [\"card\"]\nskip = { limit = 5, include = [\"data\"] }",
            &format!(
                "encoding = \"{encoding}\"\ndelimiter = \"|\"\nskip-lines = 1\nskip-footer = 1\ntypes.id = \"integer\""
            ),
        );
        through_kills(&world, "run job.toml").expect(0);
        let rejects = world.run("rejects 1 --json").expect(0).json();
        assert_eq!(
            (&rejects[0]["raw"], &rejects[0]["line"]),
            (&json!(format!("x|{own}|***")), &json!(4))
        );
        world.run("rejects 1 --export bad.csv").expect(0);
        assert_eq!(
            std::fs::read(world.path("bad.csv")).unwrap(),
            file(format!("id|name|card\r\nx|{own}|***\r\ny|c|***\r\n"))
        );
        world.run("replay 1").expect(1).says(&["still masked"]);
        world.write("bad.csv", file(format!("id|name|card\r\n2|{own}|4222\r\n3|c|4333\r\n")));
        world.run("replay 1 bad.csv").expect(0);
        assert_eq!(
            world.sql("SELECT id, card FROM t ORDER BY 1"),
            "1|4111\n2|4222\n3|4333\n4|4444"
        );
    }
}

#[test]
fn a_job_file_from_any_editor_loads_or_names_the_cause() {
    let world = World::new(Kind::Sqlite);
    load(&world, "processor.filter = \"a <> 'x'\"", "");
    let job = world.read("job.toml");
    world.write("job.toml", format!("\u{feff}{}", job.replace('\n', "\r\n")));
    world.run("check job.toml").expect(0);
    for (saved, cause) in [
        (encoded(&format!("\u{feff}{job}"), "utf-16le"), "UTF-16"),
        (encoded(&job, "utf-16be"), "UTF-16"),
        (job.replace("\"csv\"", "“csv”").into(), "curly quotes"),
        (job.replace("'x'", "‘x’").into(), "curly quotes"),
        (job.replace("path =", "path\u{a0}=").into(), "no-break"),
        (job.replace('\n', "\r").into(), "lone CR"),
    ] {
        world.write("job.toml", saved);
        world.run("check job.toml").expect(2).says(&[cause]);
    }
}

/// A world in which a job has loaded a public file, unless there are none.
fn with_public(file: &str, step: &str, reader: &str) -> Option<World> {
    let Some(folder) = std::env::var_os("CHUNKWISE_PUBLIC_DATA").map(PathBuf::from) else {
        eprintln!("skipped: CHUNKWISE_PUBLIC_DATA is not set");
        return None;
    };
    let world = World::new(Kind::Sqlite);
    world.write("in.csv", std::fs::read(folder.join(file)).unwrap());
    load(&world, step, reader);
    world.run("run job.toml").expect(0);
    Some(world)
}

fn rejected_lines(world: &World) -> Vec<Value> {
    let rejects = world.run("rejects 1 --json").expect(0).json();
    rejects.as_array().unwrap().iter().map(|reject| reject["line"].clone()).collect()
}

const SKIP: &str = r#"skip = { limit = 10, include = ["data"] }"#;

#[test]
fn public_hospital_counts_in_utf16_add_up() {
    const FORMAL: &str = "total_formal_admissions_excluding_place_of_safety_detentions";
    let reader = format!(
        "thousands-mark = \",\"\ntypes = {{ part_ii_patients = \"integer\", {FORMAL} = \"integer\" }}"
    );
    let Some(world) = with_public("utf16/utf-16le_encoded.csv", "", &reader) else { return };
    assert_eq!(
        world.sql(&format!(
            "SELECT count(Organisation_code), sum(part_ii_patients), sum({FORMAL}) FROM t"
        )),
        "327|27872|30092"
    );
}

#[test]
fn public_football_files_add_up() {
    let players = r#"names = ["id", "last", "first", "position", "birth", "debut"]
        types = { birth = "integer", debut = "integer" }"#;
    let Some(world) = with_public("spring-football/player.csv", "", players) else { return };
    assert_eq!(
        world.sql("SELECT count(DISTINCT id), sum(birth), sum(debut) FROM t"),
        "4320|8451374|8568069"
    );
    assert_eq!(
        world.sql("SELECT position, count(*) FROM t GROUP BY 1 ORDER BY 1"),
        "|5\nqb|620\nrb|1674\nte|671\nwr|1350"
    );

    let bad = with_public("spring-football/player-containsBadRecords.csv", SKIP, players).unwrap();
    assert_eq!(rejected_lines(&bad), [7, 9, 11, 17]);
    assert_eq!(bad.sql("SELECT count(*), count(birth) FROM t"), "16|15");

    let counts = [
        "completes",
        "attempts",
        "passing_yards",
        "passing_td",
        "interceptions",
        "rushes",
        "rush_yards",
        "receptions",
        "reception_yards",
        "total_td",
    ];
    let names = json!([&["id", "year", "team", "week", "opponent"], &counts[..]].concat());
    let types = counts.map(|name| format!("types.{name} = \"integer\"\n")).concat();
    let games =
        with_public("spring-football/games.csv", "", &format!("names = {names}\n{types}")).unwrap();
    assert_eq!(
        games.sql(&format!(
            "SELECT {} FROM t",
            counts.map(|name| format!("sum({name})")).join(", ")
        )),
        "114059|194890|1320538|9380|6262|164658|672062|111331|1323620|12707"
    );
    assert_eq!(games.sql("SELECT count(*), count(*) - count(receptions), sum(rush_yards < 0), count(DISTINCT id) FROM t"), "56377|1428|1871|1618");
}

#[test]
fn public_trades_lose_only_their_bad_line() {
    let reader = "names = [\"isin\", \"qty\", \"price\", \"customer\"]\ntypes = { qty = \"integer\", price = \"decimal\" }";
    let Some(world) = with_public("spring-flatfiles/skip-input1.txt", SKIP, reader) else { return };
    assert_eq!(rejected_lines(&world), [5]);
    assert_eq!(
        world.sql("SELECT count(*), sum(qty), round(100 * sum(price)) FROM t"),
        "8|4299|35384"
    );
}

#[test]
fn public_csv_spectrum_reads_as_its_json() {
    let names = "comma_in_quotes empty empty_crlf escaped_quotes json newlines newlines_crlf quotes_and_newlines simple simple_crlf utf8";
    for name in names.split(' ') {
        let Some(world) = with_public(&format!("csv-spectrum/csvs/{name}.csv"), "", "") else {
            return;
        };
        let folder = PathBuf::from(std::env::var_os("CHUNKWISE_PUBLIC_DATA").unwrap());
        let expected: Vec<Value> = serde_json::from_slice(
            &std::fs::read(folder.join(format!("csv-spectrum/json/{name}.json"))).unwrap(),
        )
        .unwrap();
        let pairs: Vec<_> = expected[0]
            .as_object()
            .unwrap()
            .keys()
            .map(|key| format!("'{key}', \"{key}\""))
            .collect();
        let loaded = world
            .sql(&format!("SELECT json_group_array(json_object({})) FROM t", pairs.join(", ")));
        assert_eq!(serde_json::from_str::<Vec<Value>>(&loaded).unwrap(), expected, "{name}");
    }
}
