//! `chunkwise schema job`, as a validator takes it. That it has the reader's keys is tested beside the reader.

use std::path::Path;
use std::sync::LazyLock;

use boon::{Compiler, SchemaIndex, Schemas};
use serde_json::Value;

use crate::world::{Kind, World};

static SCHEMA: LazyLock<(Schemas, SchemaIndex)> = LazyLock::new(|| {
    let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
    let printed = World::new(Kind::Sqlite).run("schema job").expect(0).json();
    compiler.add_resource("file:///job.json", printed).unwrap();
    let index = compiler.compile("file:///job.json", &mut schemas).unwrap();
    (schemas, index)
});

pub fn validate(job: &str) -> Result<(), String> {
    let job = as_json(job.parse::<toml::Table>().unwrap().into());
    SCHEMA.0.validate(&job, SCHEMA.1).map_err(|error| format!("{error:#}"))
}

/// As an editor sees it, with dates as strings.
fn as_json(value: toml::Value) -> Value {
    match value {
        toml::Value::Datetime(moment) => moment.to_string().into(),
        toml::Value::Array(list) => list.into_iter().map(as_json).collect(),
        toml::Value::Table(table) => {
            table.into_iter().map(|(key, it)| (key, as_json(it))).collect()
        }
        scalar => serde_json::to_value(scalar).unwrap(),
    }
}

#[test]
fn it_takes_every_example() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let examples = root.join("examples").read_dir().unwrap().map(|it| it.unwrap().path());
    let files = examples.chain([root.join("deploy")]).flat_map(|it| it.read_dir().unwrap());
    let files = files.map(|it| it.unwrap().path());
    let jobs: Vec<_> = files.filter(|it| it.extension().is_some_and(|it| it == "toml")).collect();
    assert!(jobs.len() > 30);
    for job in jobs {
        let verdict = validate(&std::fs::read_to_string(&job).unwrap());
        verdict.unwrap_or_else(|error| panic!("{}: {error}", job.display()));
    }
}

#[test]
fn it_tells_what_is_late_or_inherited_from_a_slip() {
    for (sound, slip) in [
        ("commit-interval = 5", "commit-intreval = 5"),
        ("commit-interval = '${params.n}0'", "commit-interval = 'many'"),
        ("commit-interval = '50'", "commit-interval = 0.5"),
        ("writer.overwrite = 'Yes'", "writer.overwrite = 1"),
        ("keep-outputs = true", "keep-outputs = '${params.keep}'"),
        ("reader = { delimiter = ';' }", "reader = { delimeter = ';' }"),
        ("reader = { type = 'csv' }", "reader = { type = 'cvs' }"),
        ("reader = { type = 'xlsx', sheet = 'a' }", "reader = { type = 'csv', sheet = 'a' }"),
        ("reader.types.id = '${params.type}'", "reader.types.id = 'int'"),
        ("writer = [{ mode = 'upsert' }]", "writer = [{ mode = 'merge' }]"),
        ("processor = { type = 'own', any = 1 }", "processor = { fitler = 'true' }"),
        ("listeners = { type = 'log' }", "listeners = { message = 'a' }"),
        ("partition.list = [2025-01-31]", "partition.list = [[1]]"),
    ] {
        for heading in ["[[step]]\nname = 'a'", "[[flow.a.step]]", "[template.a]"] {
            assert_eq!(validate(&format!("{heading}\n{sound}")), Ok(()), "{sound}");
            assert!(validate(&format!("{heading}\n{slip}")).is_err(), "{slip}");
        }
    }
    assert!(validate("nmae = 'a'").is_err());
}
