use std::collections::BTreeMap;

use chunkwise::files::{CsvReader, CsvWriter};
use chunkwise::{
    ChunkContext, Decimal, Error, ReadTyped, Result, Row, Schema, Skip, Step, Type, TypedWriter,
    Value, WriteTyped, Writer, adapter,
};
use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time, date, time};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::world::{Log, World, assert_error, detached, read_all};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Id(u64);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Payment {
    Cash,
    Card { number: u32 },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Line {
    price: Decimal,
    weight: Option<f64>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Order {
    #[serde(alias = "number")]
    id: Id,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    is_paid: bool,
    total: Decimal,
    ratio: f32,
    wide: i128,
    day: Option<Date>,
    time: Time,
    local: DateTime,
    instant: Timestamp,
    payment: Payment,
    digest: Vec<u8>,
    lines: Vec<Line>,
}

fn orders() -> Vec<Order> {
    let order = |note: Option<&str>, payment| Order {
        id: Id(7),
        note: note.map(Into::into),
        is_paid: true,
        total: "12345678901234567890.10".parse().unwrap(),
        ratio: 0.1,
        wide: i128::MAX,
        day: note.map(|_| date(2024, 2, 29)),
        time: time(23, 59, 30, 1_000),
        local: date(2024, 1, 31).at(10, 0, 0, 0),
        instant: "2024-01-31T10:00:00.5+01:00".parse().unwrap(),
        payment,
        digest: vec![0, 255],
        lines: vec![Line { price: Decimal::new(150, 2), weight: None }],
    };
    vec![order(Some(""), Payment::Card { number: 4 }), order(None, Payment::Cash)]
}

/// Notes its columns and then each row, with the type of each value checked.
struct Sink(Log, Option<Schema>);

impl Writer<Row> for Sink {
    fn open(&mut self, schema: Option<&Schema>, _: &mut ChunkContext<'_>) -> Result<()> {
        let columns = schema.unwrap().columns().iter().map(|c| format!("{}:{}", c.name, c.ty));
        self.0.note(columns.collect::<Vec<_>>().join(" "));
        self.1 = schema.cloned();
        Ok(())
    }

    fn write(&mut self, rows: &[Row], _: &mut ChunkContext<'_>) -> Result<()> {
        for Row(values) in rows {
            for (value, column) in values.iter().zip(self.1.as_ref().unwrap().columns()) {
                assert!(value.ty().is_none_or(|ty| ty == column.ty), "{value:?} in {column:?}");
            }
            self.0.note(values.iter().map(Value::to_string).collect::<Vec<_>>().join("|"));
        }
        Ok(())
    }
}

fn written<T: Serialize + 'static>(
    items: &[T],
    typed: impl FnOnce(Sink) -> TypedWriter<Sink, T>,
) -> Result<Vec<String>> {
    let log = Log::default();
    let mut writer = typed(Sink(log.clone(), None));
    detached(|cx| writer.open(None, cx).and_then(|()| writer.write(items, cx)))?;
    Ok(log.entries())
}

#[track_caller]
fn refusal<T: Serialize + 'static>(field: T, ty: Type) -> Error {
    written(&[(field,)], |sink| sink.typed_as([("x", ty)])).unwrap_err()
}

#[test]
fn a_struct_gives_its_columns_and_exact_values() {
    let written = written(&orders(), Sink::typed).unwrap();
    assert_eq!(
        written[0],
        "id:integer note:text isPaid:boolean total:decimal ratio:float wide:decimal day:date \
         time:time local:timestamp instant:timestamptz payment:text digest:bytes lines:json"
    );
    assert_eq!(
        written[2],
        "7||true|12345678901234567890.10|0.1|170141183460469231731687303715884105727||\
         23:59:30.000001|2024-01-31 10:00:00|2024-01-31 09:00:00.5+00|CASH|\\x00ff|\
         [{\"price\":\"1.50\",\"weight\":null}]"
    );
}

#[test]
fn items_come_back_from_a_csv_file_as_they_were() {
    let world = World::new();
    let path = world.path("out.csv");
    let step = Step::chunk("export", 1)
        .reader(|_| Ok(adapter::iter(orders())))
        .writer_with(move |_| Ok(CsvWriter::create(&path).typed()));
    world.complete(&step);
    let read = read_all(CsvReader::open(world.path("out.csv")).typed::<Order>()).unwrap();
    assert_eq!(read.into_iter().collect::<Result<Vec<_>>>(), Ok(orders()));
}

#[test]
fn json_keeps_its_digits_as_a_raw_value() {
    #[derive(Serialize, Deserialize)]
    struct Event {
        raw: Box<RawValue>,
        tree: serde_json::Value,
    }
    let world = World::new();
    let rows = world.csv("raw,tree\n[0.10000000000000000001],\"\"\"a\"\"\"\n");
    let event = read_all(rows.types([("tree", Type::Json)]).typed::<Event>()).unwrap().remove(0);
    let written = written(&[event.unwrap()], Sink::typed).unwrap();
    assert_eq!(written, ["raw:json tree:json", "[0.10000000000000000001]|\"a\""]);
}

#[test]
fn a_type_that_holds_itself_has_columns() {
    #[derive(Serialize, Deserialize)]
    enum Term {
        Not(Box<Term>),
        True,
    }
    #[derive(Serialize, Deserialize)]
    struct Rule {
        term: Term,
        next: Option<Box<Rule>>,
    }
    let rule = Rule { term: Term::Not(Box::new(Term::True)), next: None };
    assert_eq!(
        written(&[rule], Sink::typed).unwrap(),
        ["term:text next:json", "{\"Not\":\"True\"}|"]
    );
}

#[test]
fn a_step_with_no_items_still_has_its_header_and_its_table() {
    let world = World::new();
    let (path, table) = (world.path("out.csv"), world.shop.table("lines").create(true));
    let step = Step::chunk("export", 1).reader(|_| Ok(adapter::iter(None::<Line>))).writer_with(
        move |_| {
            let both = adapter::CompositeWriter::new().all(table.clone().typed());
            Ok(both.all(CsvWriter::create(&path).typed()))
        },
    );
    world.complete(&step.connection(world.shop.clone()));
    assert_eq!(world.text("out.csv"), "price,weight\n");
    let columns = world.sql("SELECT name, type FROM pragma_table_info('lines')");
    assert_eq!(columns, "price,TEXT weight,DOUBLE PRECISION");
}

#[test]
fn a_field_that_would_change_is_refused_by_its_column() {
    let line = Line { price: 1.into(), weight: Some(f64::NAN) };
    for error in [
        refusal(u64::MAX, Type::Integer),
        refusal((1_i64 << 53) + 1, Type::Float),
        refusal("0.12345678901234567890123".parse::<Decimal>().unwrap(), Type::Float),
        refusal(0.5, Type::Integer),
        refusal(time(1, 2, 3, 4), Type::Time),
        refusal(f64::INFINITY, Type::Json),
        refusal(BTreeMap::from([("lines", [line])]), Type::Text),
        refusal([256], Type::Bytes),
    ] {
        assert_error(&error, "data.conversion", "column `x`");
    }
    let nan = written(&[(Some(f64::NAN),)], |sink| sink.typed_as([("x", Type::Float)]));
    assert_eq!(nan.unwrap()[1], "NaN");
}

#[test]
fn types_and_columns_can_be_given() {
    #[derive(Serialize, Deserialize)]
    struct File {
        size: u64,
        digest: [u8; 2],
    }
    let files = [File { size: u64::MAX, digest: [1, 2] }];
    let types = [("size", Type::Decimal), ("digest", Type::Bytes)];
    assert_eq!(
        written(&files, |sink| sink.typed().types(types)).unwrap(),
        ["size:decimal digest:bytes", "18446744073709551615|\\x0102"]
    );
    let reordered = written(&files, |sink| sink.typed_as([("digest", Type::Json), types[0]]));
    assert_eq!(reordered.unwrap()[1], "[1,2]|18446744073709551615");
    let map = [BTreeMap::from([("size", 1)])];
    assert_eq!(written(&map, |sink| sink.typed_as(types)).unwrap()[1], "1|");

    let misspelt = written(&files, |sink| sink.typed().types([("sise", Type::Text)]));
    assert_error(&misspelt.unwrap_err(), "config", "no column `sise`");
    let too_few = written(&files, |sink| sink.typed_as([types[0]]));
    assert_error(&too_few.unwrap_err(), "config", "`digest` has no column");
    let too_many = written(&[(1,)], |sink| sink.typed_as(types));
    assert_error(&too_many.unwrap_err(), "config", "1 fields for 2 columns");
    assert_error(&written(&[(1, 2)], Sink::typed).unwrap_err(), "config", "does not name");
    assert_error(
        &written(&[1], |sink| sink.typed_as(types)).unwrap_err(),
        "config",
        "single value",
    );
}

#[test]
fn the_refused_item_is_named_whoever_refuses_it() {
    let world = World::new();
    world.sql("CREATE TABLE ids (id INTEGER CHECK (id <> 3))");
    let path = world.put("in.csv", "id\n1\n18446744073709551615\n2\n3\n4\n");
    let step = Step::chunk("load", 10)
        .reader(move |_| Ok(CsvReader::open(&path).typed::<(u64,)>()))
        .writer(world.shop.table("ids").typed_as([("id", Type::Integer)]));
    assert_error(&world.fail(&step), "data.conversion", "in.csv:3: column `id`");
    let error = world.fail(&step.clone().skip(Skip::up_to(9).on("data.conversion")));
    assert_error(&error, "data.constraint.check", "in.csv:5: ");
    world.complete(&step.skip(Skip::up_to(9).on("data")));
    assert_eq!(world.sql("SELECT id FROM ids"), "1 2 4");
}

#[test]
fn a_typed_writer_is_still_a_listener() {
    let step = Step::chunk("load", 10)
        .reader(|_| Ok(adapter::iter(orders())))
        .writer(Log::default().spy("rows").typed());
    assert_eq!(World::new().complete(&step).steps[0].exit.code, "COMPLETED rows");
}
