//! JSON, XML and xlsx in job files.

use crate::examples::through_kills;
use crate::world::{Kind, World};

const TYPES: &str = r#"types = { id = "integer", price = "decimal", day = "date" }"#;

/// The same rows in each format, as its writer gives them.
const FILES: [(&str, &str); 4] = [
    (
        "csv",
        "id,name,price,day\n1,\"Zoë \"\"Z\"\" <&>\",19.90,2024-01-31\n2,,0.000000000000000000001,\n3,\"\",-5,\n",
    ),
    (
        "jsonl",
        r#"{"id":1,"name":"Zoë \"Z\" <&>","price":19.90,"day":"2024-01-31"}
{"id":2,"name":null,"price":0.000000000000000000001,"day":null}
{"id":3,"name":"","price":-5,"day":null}
"#,
    ),
    (
        "json",
        r#"[
{"id":1,"name":"Zoë \"Z\" <&>","price":19.90,"day":"2024-01-31"},
{"id":2,"name":null,"price":0.000000000000000000001,"day":null},
{"id":3,"name":"","price":-5,"day":null}
]
"#,
    ),
    (
        "xml",
        r#"<?xml version="1.0" encoding="UTF-8"?>
<records>
<record><id>1</id><name>Zoë "Z" &lt;&amp;&gt;</name><price>19.90</price><day>2024-01-31</day></record>
<record><id>2</id><price>0.000000000000000000001</price></record>
<record><id>3</id><name></name><price>-5</price></record>
</records>
"#,
    ),
];

/// A job that gives the rows of `reader` to a writer of each format.
fn converting(reader: &str, input: impl AsRef<[u8]>) -> World {
    let world = World::new(Kind::Sqlite);
    let writers =
        FILES.map(|(to, _)| format!("{{ type = \"{to}\", path = \"out.{to}\" }}")).join(",");
    let step = format!(
        "commit-interval = 1\nreader = {{ path = \"in\", {reader} }}\nwriter = [{writers}]"
    );
    world.write("job.toml", format!("name = \"convert\"\n[[step]]\nname = \"copy\"\n{step}"));
    world.write("in", input);
    world
}

#[test]
fn each_format_converts_to_the_others_under_kills() {
    for (from, input) in FILES {
        // JSON says for itself what is a number.
        let types = if from.starts_with("json") { "" } else { TYPES };
        let world = converting(&format!("type = \"{from}\", {types}"), input);
        through_kills(&world, "run job.toml").expect(0);
        assert!(world.history().len() > 4);
        for (to, output) in FILES {
            assert_eq!(world.read(&format!("out.{to}")), output, "from {from}");
        }
    }
}

#[test]
fn fields_and_paths_reshape_records() {
    let reader = r#"type = "xml", records = "b:order", namespaces = { b = "urn:b" }, decimal-mark = ",",
        fields = [{ name = "id", path = "@no" }, { name = "sum", path = "a/sum", type = "decimal" }]"#;
    let world = converting(
        reader,
        "<o xmlns='urn:b'><order no='07'><x/><a><sum>1,50</sum></a></order></o>",
    );
    world.edit("job.toml", "\"out.json\"", r#""out.json", records = "d", paths = { sum = "a.b" }"#);
    world.edit("job.toml", "\"out.xml\"", r#""out.xml", records = "a/b", paths = { id = "@id" }"#);
    world.run("run job.toml").expect(0);
    assert_eq!(world.read("out.json"), "{\"d\":[\n{\"id\":\"07\",\"a\":{\"b\":1.50}}\n]}\n");
    assert!(world.read("out.xml").ends_with("<a>\n<b id=\"07\"><sum>1.50</sum></b>\n</a>\n"));
    world.edit("job.toml", "a/sum", "a//sum");
    world.run("check job.toml").expect(2).says(&["column `sum`", "cannot be a name"]);
}

#[test]
fn expressions_are_checked_against_the_types_that_json_shows() {
    let world = converting("type = \"jsonl\"", FILES[1].1);
    world.edit(
        "job.toml",
        "writer =",
        "processor = { filter = \"price > 1 AND nme IS NOT NULL\" }\nwriter =",
    );
    world.run("check job.toml").expect(2).says(&["`nme`"]);
    world.edit("job.toml", "nme", "name");
    world.run("run job.toml").expect(0);
    assert_eq!(world.read("out.jsonl").lines().count(), 1);
}

#[test]
fn a_workbook_converts_under_kills() {
    let keys =
        r#"type = "xlsx", sheet = "Prices", skip-lines = 1, skip-footer = 1, decimal-mark = ",""#;
    let world = converting(&format!("{keys}, {TYPES}"), include_bytes!("prices.xlsx"));
    through_kills(&world, "run job.toml").expect(0);
    assert!(world.history().len() > 4);
    assert_eq!(
        world.read("out.csv"),
        "id,Name,price,day\n1,\"Zoë \"\"Z\"\" <&>\",19.9,2024-01-31\n2,,0.3,\n3,Ann,-5.5,\n"
    );
}
