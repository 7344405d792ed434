//! `init`, whose job files run as they are printed.

use std::io::Write;

use serde_json::{Value, json};

use crate::dialects::encoded;
use crate::world::{KINDS, Kind, World};

/// Saves the job file for `sample`, runs it, and returns what was found. Options may follow its `name`.
#[track_caller]
fn loaded(world: &World, name: &str, sample: impl AsRef<[u8]>) -> Value {
    world.write(name.split(' ').next().unwrap(), sample);
    let init = format!("init {name} --to {}", world.url);
    let (printed, found) =
        (world.run(&init).expect(0).stdout, world.run(&format!("{init} --json")).expect(0).json());
    assert_eq!(found["job_file"], printed);
    world.write("job.toml", &printed);
    println!("{printed}");
    world.run("run job.toml").expect(0);
    found
}

#[test]
fn a_statement_from_a_spreadsheet_loads_into_every_database() {
    let statement = "Extrato de março, 2025;;;\r\n;;;\r\nAgência;Data;Descrição;Valor\r\n\
        0012;31/03/2025;Transferência, São João;-1.234,56\r\n;;;\r\n0340;01/03/2025;Cobrança;1.180\r\n\
        7000;02/03/2025;Ação;N/A\r\n\r\nTotal;;;-54,56\r\nValores em reais;;;\r\n";
    for kind in KINDS {
        let world = World::new(kind);
        let found = loaded(&world, "Extrato-03.csv", encoded(statement, "windows-1252"));
        assert_eq!(
            found["reader"],
            json!({ "type": "csv", "encoding": "windows-1252", "delimiter": ";", "skip-lines": 2, "skip-footer": 2,
                    "skip-empty-rows": true, "decimal-mark": ",", "thousands-mark": "." })
        );
        assert_eq!(
            found["columns"],
            json!([
                { "name": "Agência", "type": "text" },
                { "name": "Data", "type": "date", "format": "%d/%m/%Y" },
                { "name": "Descrição", "type": "text" },
                { "name": "Valor", "type": "decimal", "null-values": ["N/A"] },
            ])
        );
        assert!(
            world
                .sql("SELECT * FROM extrato_03 ORDER BY 1")
                .starts_with("0012|2025-03-31|Transferência, São João|-1234.56")
        );
        assert_eq!(world.sql("SELECT count(*) FROM extrato_03"), "3");
    }
}

#[test]
fn other_dialects_and_awkward_headers_load() {
    let korean = "번호\t가맹점\n1\t서울 식당\n2\t부산 커피 전문점\n";
    for (sample, rows) in [
        (encoded(&format!("\u{feff}{korean}"), "utf-16le"), "1|서울 식당\n2|부산 커피 전문점"),
        (encoded(korean, "cp949"), "1|서울 식당\n2|부산 커피 전문점"),
        (encoded("ID,NAME\u{85}1,ADA\u{85}", "cp037"), "1|ADA"),
        ("sep=|\na|b\n1|x,y\n".into(), "1|x,y"),
        ("1,a\n2,\n".into(), "1|a\n2|"),
        (",a,A,${x}\n0,1,2,3\n".into(), "0|1|2|3"),
        ("'a','b'\n'x, y',1\n'z',2\n".into(), "x, y|1\nz|2"),
        ("a\tb\n\"5 inch\t1\nnail\t2\n".into(), "\"5 inch|1\nnail|2"),
        ("name\nAda Lovelace\nTotal\n".into(), "Ada Lovelace\nTotal"),
        ("a,b\n1,\"x\n\ny\"\n2,z\nEnd of report\n\n".into(), "1|x\n\ny\n2|z"),
        ("a;b\n1,5;2,5\n3,5;4,5\n".into(), "1.5|2.5\n3.5|4.5"),
        ("a, b\n1, \"x, y\"\n2, z\n3, \n".into(), "1|x, y\n2|z\n3|"),
        ("a,b\n".into(), ""),
    ] {
        let world = World::new(Kind::Sqlite);
        loaded(&world, "t.csv", sample);
        assert_eq!(world.sql("SELECT * FROM t"), rows);
    }
}

#[test]
fn what_is_ambiguous_is_flagged_unless_another_column_settles_it() {
    let doubts = |sample| loaded(&World::new(Kind::Sqlite), "t.csv", sample)["doubts"].to_string();
    let open = doubts("day;amount\n01/02/2025;1.234\n03/04/2025;5.678\n");
    assert!(
        ["month and year", "`%d/%m/%Y`", "`%m/%d/%Y`", "`1.234`", "may be 1234"]
            .iter()
            .all(|part| open.contains(part)),
        "{open}"
    );
    assert_eq!(doubts("day;due;amount;fee\n01/02/2025;02/13/2025;1.234;0.5\n"), "[]");
}

#[test]
fn only_the_ends_of_a_long_sample_are_read() {
    let long = format!("id,note\n{}Total,\n", format!("1,{}\n", "x".repeat(997)).repeat(3000));
    let found = loaded(&World::new(Kind::Sqlite), "t.csv", &long);
    assert_eq!((&found["records"], &found["reader"]["skip-footer"]), (&json!(1047), &json!(1)));

    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(long.replace("Total,\n", "").as_bytes()).unwrap();
    let found = loaded(&World::new(Kind::Sqlite), "t.dat", packed.finish().unwrap());
    assert_eq!(found["reader"]["gzip"], true);
    assert!(found["doubts"][0].as_str().unwrap().contains("end was not read"));
}

#[test]
fn json_and_workbooks_are_samples_too() {
    let records = [
        r#"{"id": 1, "zip": "10115", "day": "31.01.2025", "net": 1.5}"#,
        r#"{"id": 2, "day": null, "net": 2}"#,
    ];
    for (sample, reader) in [
        (records.join("\n"), json!({ "type": "jsonl" })),
        (format!("[{}]", records.join(",\n")), json!({ "type": "json" })),
        (
            format!(r#"{{"data": {{"items": [{}]}}}}"#, records.join(",")),
            json!({ "type": "json", "records": "data.items" }),
        ),
    ] {
        let world = World::new(Kind::Sqlite);
        let found = loaded(&world, "t.json", sample);
        let types: Vec<_> =
            found["columns"].as_array().unwrap().iter().map(|column| &column["type"]).collect();
        assert_eq!(types, ["integer", "text", "date", "decimal"]);
        assert_eq!(found["reader"], reader);
        assert_eq!(world.sql("SELECT * FROM t"), "1|10115|2025-01-31|1.5\n2|||2");
    }
    let world = World::new(Kind::Sqlite);
    let found = loaded(&world, "t.xlsx --sheet Prices", include_bytes!("prices.xlsx"));
    assert_eq!(
        (&found["reader"]["skip-lines"], &found["reader"]["skip-footer"]),
        (&json!(2), &json!(1))
    );
    assert_eq!(world.sql("SELECT id, price, day FROM t"), "1|19.9|2024-01-31\n2|0.3|\n3|-5,5|");
    assert!(found["doubts"].to_string().contains("stays text for `-5,5`"));
}

#[test]
fn no_password_is_printed() {
    let world = World::new(Kind::Sqlite);
    world.write("t.csv", "a\n1\n");
    for (url, status, shown) in [
        ("postgres://ada:s3cret@localhost/shop", 0, "\"postgres://ada@localhost/shop\""),
        ("mysql://ada:s3cret@localhost/shop", 0, "MYSQL_PWD"),
        ("postgres://localhost/shop?password=s3cret", 0, "${env.DATABASE_URL}"),
        ("postgres://localhost/shop?pass%77ord=s3cret", 0, "${env.DATABASE_URL}"),
        ("oracle://ada:s3cret@localhost/shop", 2, "not the URL of a database"),
    ] {
        let ended = world.run(&format!("init t.csv --to {url}")).expect(status);
        let all = ended.stdout + &ended.stderr;
        assert!(all.contains(shown) && !all.contains("s3cret"), "{all}");
    }
}

#[test]
fn what_is_no_sample_is_refused() {
    let world = World::new(Kind::Sqlite);
    world.run("init t.csv --to sqlite:t.db").expect(2).says(&["t.csv", "cannot read"]);
    for (sample, cause) in [
        (Vec::new(), "0 columns"),
        ((0..=255).collect(), "not text"),
        (vec![b'x'; 2 << 20], "no line ends"),
    ] {
        world.write("t.csv", sample);
        world.run("init t.csv --to sqlite:t.db").expect(2).says(&["t.csv", cause]);
    }
}

#[test]
fn no_line_is_left_out_without_a_flag() {
    for (sample, left_out) in [
        (
            "id,name,amt\n1,Ann,5\n2,Bob,6,x\n3,Cy,7,y\n4,Di,8,z\n",
            "the lines from `id name amt` to `1 Ann 5`",
        ),
        ("name\nSmith, John\nDoe, Jane\n", "`name`"),
        ("a,a\n1,2\n", "`a a`"),
    ] {
        let found = loaded(&World::new(Kind::Sqlite), "t.csv", sample);
        let flag = format!("# CHECK: `skip-lines` leaves out {left_out}");
        assert!(found["job_file"].as_str().unwrap().contains(&flag), "{found}");
    }
}

#[test]
fn a_lone_column_keeps_its_decimal_commas() {
    let world = World::new(Kind::Sqlite);
    let found = loaded(&world, "t.csv", "valor\n1,5\n2,5\n3,25\n");
    assert_eq!(world.sql("SELECT valor FROM t"), "1.5\n2.5\n3.25");
    assert!(found["doubts"].to_string().contains("one column"));
}
