use std::collections::BTreeMap;
use std::fmt::Debug;

use chunkwise::files::CsvReader;
use chunkwise::{
    Decimal, Error, JobParameters, LaunchError, ReadTyped, Reader, Replay, Result, Skip, Step,
    Type, Value, ValueDeserializer, WriteTyped,
};
use chunkwise_testkit::conformance;
use jiff::civil::{Date, DateTime, Time, date};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::world::{World, assert_error, detached, read_all};
use crate::support::job;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Account {
    id: u8,
    pin: u16,
}

/// Refuses every value that the reader makes up.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct Email(String);

impl TryFrom<String> for Email {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let reversed: String = text.chars().rev().collect();
        if text.contains('@') { Ok(Self(text)) } else { Err(format!("backwards it is {reversed}")) }
    }
}

fn items<T: DeserializeOwned + Send + 'static>(csv: &str) -> Result<Vec<T>> {
    read_all(World::new().csv(csv).typed())?.into_iter().collect()
}

#[track_caller]
fn refusal_at_open<T: DeserializeOwned + Send + Debug + 'static>(csv: &str) -> Error {
    read_all(World::new().csv(csv).typed::<T>()).unwrap_err()
}

fn convert<T: DeserializeOwned>(value: impl Into<Value>) -> Result<T> {
    Ok(T::deserialize(ValueDeserializer::new(&value.into()))?)
}

fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

fn load(world: &World) -> Step {
    let path = world.path("in.csv");
    Step::chunk("load", 2)
        .reader(move |_| Ok(CsvReader::open(&path).typed::<Account>()))
        .writer(world.shop.table("accounts").create(true).typed())
}

#[test]
fn a_value_becomes_the_type_that_is_asked_for() {
    assert_eq!(convert(" 18446744073709551615 "), Ok(u64::MAX));
    assert_eq!(convert(i128::MIN.to_string()), Ok(i128::MIN));
    assert_eq!(convert(u128::MAX.to_string()), Ok(u128::MAX));
    assert_eq!(convert("yes"), Ok(true));
    assert_eq!(convert(0), Ok(false));
    assert_eq!(convert(7), Ok("7".to_owned()));
    assert_eq!(convert("0.1"), Ok(0.1_f32));
    assert_eq!(convert(decimal("0.10")), Ok(0.1_f64));
    assert!(convert::<Option<f32>>("NaN").unwrap().unwrap().is_nan());
    assert_eq!(convert(Value::Null), Ok(None::<u8>));
    assert_eq!(convert(date(2024, 2, 29)), Ok(date(2024, 2, 29).at(0, 0, 0, 0)));
    assert_eq!(convert("\\x00ff"), Ok([0_u8, 255]));
    assert_eq!(convert("[1, 2]"), Ok(vec![1_u8, 2]));
    assert_eq!(convert(Value::Json("\"a\\n\"".into())), Ok("a\n".to_owned()));
    let long = "123456789012345678901234567890.10";
    assert_eq!(convert::<Decimal>(decimal(long)).unwrap().to_string(), long);
}

#[test]
fn a_value_that_would_change_is_refused() {
    let refusals = [
        convert::<u8>(256).err(),
        convert::<u64>("-1").err(),
        convert::<i64>("1.5").err(),
        convert::<i64>(1.5).err(),
        convert::<f64>((1_i64 << 53) + 1).err(),
        convert::<f64>(decimal("0.12345678901234567890123")).err(),
        convert::<f32>("1e39").err(),
        convert::<f32>("16777217").err(),
        convert::<String>(Value::Null).err(),
        convert::<char>("ab").err(),
        convert::<Date>("2024-01-31 10:00").err(),
        convert::<DateTime>("2024-01-31 10:00:00+02").err(),
        convert::<Time>("23:59:60").err(),
        convert::<[u8; 2]>("\\x000102").err(),
        convert::<Vec<u8>>("[1] and more").err(),
        convert::<Vec<Decimal>>("[0.1]").err(),
        convert::<serde_json::Value>(f64::NAN).err(),
    ];
    for (index, refusal) in refusals.iter().enumerate() {
        assert_eq!(refusal.as_ref().map(Error::class), Some("data.conversion"), "case {index}");
    }
}

#[test]
fn a_bad_value_names_its_column_and_reading_goes_on() {
    let world = World::new();
    let read = read_all(world.csv("id,pin\n300,1\n2,\n3,4\n").typed::<Account>()).unwrap();
    assert_error(read[0].as_ref().unwrap_err(), "data.conversion", "column `id`: \"300\"");
    assert_error(
        read[1].as_ref().unwrap_err(),
        "data.conversion",
        "column `pin`: expected a value",
    );
    assert_eq!(read[2], Ok(Account { id: 3, pin: 4 }));
}

#[test]
fn a_field_that_is_missing_inside_a_value_is_bad_data() {
    #[derive(Debug, Deserialize)]
    #[serde(tag = "kind")]
    enum Payment {
        Card { _number: u64 },
    }
    let world = World::new();
    let rows = world.csv("paid\n\"{\"\"kind\"\":\"\"Card\"\"}\"\n").types([("paid", Type::Json)]);
    let read = read_all(rows.typed::<(Payment,)>()).unwrap();
    assert_error(read[0].as_ref().unwrap_err(), "data.conversion", "`_number`");
}

#[test]
fn fields_find_their_columns_by_name_alias_or_case_or_have_defaults() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Customer {
        #[serde(alias = "number")]
        id: u8,
        #[serde(alias = "mail")]
        email: Email,
        #[serde(default)]
        visits: u8,
        note: Option<String>,
    }
    let customer = Customer { id: 7, email: Email("a@b".into()), visits: 0, note: None };
    assert_eq!(items("mail,other,NUMBER\na@b,x,7\n"), Ok(vec![customer]));
    assert_error(&refusal_at_open::<Customer>("id,number,email\n"), "config", "the same field");
    assert_error(&refusal_at_open::<Customer>("ID,Id,email\n"), "config", "could mean");
}

#[test]
fn tuples_maps_and_flattened_structs_take_all_columns() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Wide {
        id: u8,
        #[serde(flatten)]
        rest: BTreeMap<String, String>,
    }
    let csv = "id,pin\n1,02\n";
    assert_eq!(items(csv), Ok(vec![(1_u8, "02".to_owned())]));
    assert_eq!(items(csv), Ok(vec![BTreeMap::from([("id".to_owned(), 1), ("pin".into(), 2)])]));
    assert_eq!(items(csv), Ok(vec![Wide { id: 1, rest: [("pin".into(), "02".into())].into() }]));
}

#[test]
fn columns_that_do_not_fit_the_type_are_refused_at_open() {
    #[derive(Debug, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Strict {
        _day: Date,
        _nested: Account,
        _total: Decimal,
    }
    let missing = refusal_at_open::<Strict>("_day,_nested,_totl\n");
    assert_error(&missing, "config", "no column `_total`");
    assert_eq!(missing.hint(), Some("did you mean `_totl`?"));
    assert_error(&refusal_at_open::<Strict>("_day,_nested,_total,x\n"), "config", "column `x`");
    assert_error(&refusal_at_open::<(u8, u8)>("a,b,c\n"), "config", "2 fields for 3 columns");
    assert_error(&refusal_at_open::<u8>("a\n"), "config", "single value");
}

#[test]
fn a_missing_column_is_never_skipped() {
    #[derive(Debug, Deserialize)]
    struct Contact {
        _email: Email,
        _name: String,
    }
    let world = World::new();
    world.put("in.csv", "id\n1\n");
    let error = world.fail(&load(&world).skip(Skip::up_to(9).on("data")));
    assert_error(&error, "config", "no column `pin`");
    assert_error(&items::<Contact>("_email\na@b\n").unwrap_err(), "config", "`_name`");
}

#[test]
fn a_type_that_panics_over_made_up_values_still_reads() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Stock {
        #[serde(deserialize_with = "without_prefix")]
        sku: String,
    }
    fn without_prefix<'de, D: serde::Deserializer<'de>>(sku: D) -> Result<String, D::Error> {
        Ok(String::deserialize(sku)?.strip_prefix("sku-").unwrap().to_owned())
    }
    assert_eq!(items("sku\nsku-9\n"), Ok(vec![Stock { sku: "9".into() }]));
}

#[test]
fn a_typed_reader_keeps_the_rules_of_its_rows() {
    let world = World::new();
    let expected = [Account { id: 1, pin: 2 }, Account { id: 3, pin: 4 }];
    conformance::reader(|| world.csv("id,pin\n1,2\n3,4\n").typed::<Account>(), &expected);
    let mut reader = world.csv("id,pin\n1,2\n").typed::<Account>();
    detached(|cx| reader.open(None, cx).and_then(|()| reader.read(cx))).unwrap();
    assert_eq!(reader.progress().map(|progress| progress.total), Some(11));
    assert!(!reader.has_effects());
}

#[test]
fn a_restart_resumes_unless_the_committed_input_has_changed() {
    let world = World::new();
    world.put("in.csv", "id,pin\n1,1\n2,2\n3,x\n");
    assert_error(&world.fail(&load(&world)), "data.conversion", "in.csv:4: column `pin`");

    world.put("in.csv", "id,pin\n9,1\n2,2\n3,3\n");
    let refused = world.launcher.run(&job([load(&world)]), JobParameters::new());
    assert!(
        matches!(refused, Err(LaunchError::Refused(error)) if error.is("config.changed-input"))
    );

    world.put("in.csv", "id,pin\n1,1\n2,2\n3,3\n");
    world.complete(&load(&world));
    assert_eq!(world.sql("SELECT * FROM accounts"), "1,1 2,2 3,3");
}

#[test]
fn rejects_are_masked_and_can_be_replayed() {
    let world = World::new();
    // serde's own words would spell this value as 98765.
    world.put("in.csv", "id,pin\n1,+098765\n2,2\n");
    let step = load(&world).skip(Skip::up_to(1).on("data"));
    assert_error(&world.fail(&step.clone().mask(["pim"])), "config", "no column `pim`");

    let step = step.mask(["pin"]);
    let execution = world.complete(&step);
    let reject = &world.rejects(&execution)[0];
    assert_eq!(reject.message, "column `pin`: \"***\" does not fit its field");
    assert_eq!((reject.line, reject.raw.as_deref()), (Some(2), Some(&b"1,***"[..])));

    let replay = Replay::new(&execution.instance, "load", world.put("mended.csv", "id,pin\n1,9\n"));
    world.launcher.replay(&job([step]), replay, JobParameters::new()).unwrap();
    assert_eq!(world.sql("SELECT * FROM accounts"), "2,2 1,9");
}
