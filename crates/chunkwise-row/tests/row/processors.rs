//! Each verb, on rows and in checks.

use chunkwise_core::{Column, Error, Result, Schema, Transform, Type, Value};
use chunkwise_row::{Expr, Row, RowProcessors, Verb};

use crate::errors::Unknowns;
use crate::sample::{scope, seeded};

fn input() -> Schema {
    let columns = [("id", Type::Integer), ("name", Type::Text), ("price", Type::Decimal)];
    Schema::new(columns.map(|(name, ty)| Column::new(name, ty))).unwrap()
}

fn expr(text: &str) -> Expr {
    Expr::parse(text).unwrap()
}

fn set(values: &[(&str, &str)]) -> Verb {
    Verb::Set(values.iter().map(|(name, text)| ((*name).into(), expr(text))).collect())
}

fn select(names: &[&str]) -> Verb {
    Verb::Select(names.iter().map(|name| (*name).into()).collect())
}

fn rename(pairs: &[(&str, &str)]) -> Verb {
    Verb::Rename(pairs.iter().map(|(old, new)| ((*old).into(), (*new).into())).collect())
}

fn describe(schema: &Schema) -> String {
    let columns = schema.columns().iter().map(|column| format!("{} {}", column.name, column.ty));
    columns.collect::<Vec<_>>().join(", ")
}

/// The processors, ready for rows, and the columns that come out of them.
fn open(verbs: impl IntoIterator<Item = Verb>) -> Result<(RowProcessors, String)> {
    let verbs = verbs.into_iter().zip(1..).map(|(verb, line)| (verb, format!("job.toml:{line}")));
    let mut processors = RowProcessors::new(verbs.collect());
    let output = processors.open(Some(input()), &scope())?.unwrap();
    Ok((processors, describe(&output)))
}

fn apply(processors: &mut RowProcessors, id: impl Into<Value>) -> Result<Option<String>> {
    let row = Row(vec![id.into(), "Ada".into(), Value::parse("1.50", Type::Decimal)?]);
    let text = |row: Row| row.0.iter().map(Value::to_string).collect::<Vec<_>>().join(",");
    Ok(processors.apply(row)?.map(text))
}

fn problems(verb: Verb) -> Vec<String> {
    verb.check(&input(), &Unknowns).unwrap_err().iter().map(Error::to_string).collect()
}

#[test]
fn filter_keeps_only_true_and_ends_the_row() {
    let (mut processors, _) =
        open([Verb::Filter(expr("id <> 0")), set(&[("id", "6 / id")])]).unwrap();
    assert_eq!(apply(&mut processors, 2), Ok(Some("3,Ada,1.50".into())));
    assert_eq!(apply(&mut processors, 0), Ok(None));
    assert_eq!(apply(&mut processors, Value::Null), Ok(None));
}

#[test]
fn set_computes_everything_from_the_incoming_row() {
    let values = [
        ("total", "price * id"),
        ("id", "name"),
        ("name", "id"),
        ("price", "NULL"),
        ("note", "NULL"),
    ];
    let (mut processors, output) = open([set(&values)]).unwrap();
    assert_eq!(output, "id text, name integer, price decimal, total decimal, note text");
    assert_eq!(apply(&mut processors, 3), Ok(Some("Ada,3,,4.50,".into())));
}

#[test]
fn a_failed_set_names_its_column_and_leaves_nothing_for_the_next_row() {
    let (mut processors, _) = open([set(&[("twice", "id * 2"), ("share", "6 / id")])]).unwrap();
    let error = apply(&mut processors, 0).unwrap_err();
    assert_eq!(error.class(), "data.conversion");
    assert_eq!(error.to_string(), "column `share`: `6 / id`: division by zero");
    assert_eq!(apply(&mut processors.clone(), 3), Ok(Some("3,Ada,1.50,6,2".into())));
}

#[test]
fn validate_raises_unless_true() {
    for (message, expected) in [(None, "`id > 0` is not true"), (Some("no id".into()), "no id")] {
        let (mut processors, _) =
            open([Verb::Validate { condition: expr("id > 0"), message }]).unwrap();
        assert_eq!(apply(&mut processors, 1), Ok(Some("1,Ada,1.50".into())));
        for id in [Value::from(0), Value::Null] {
            assert_eq!(apply(&mut processors, id), Err(Error::new("data.validation", expected)));
        }
    }
}

#[test]
fn rename_may_swap_and_later_verbs_see_the_new_names() {
    let swap = rename(&[("id", "name"), ("name", "id")]);
    let (mut processors, output) = open([swap, select(&["price", "name"])]).unwrap();
    assert_eq!(output, "price decimal, name integer");
    assert_eq!(apply(&mut processors, 1), Ok(Some("1.50,1".into())));
}

#[test]
fn select_takes_any_columns_in_any_order() {
    let (mut rng, _) = seeded();
    let schema = Schema::new((0..8).map(|n| Column::new(n.to_string(), Type::Integer))).unwrap();
    for _ in 0..200 {
        let mut chosen: Vec<i64> = (0..8).collect();
        rng.shuffle(&mut chosen);
        chosen.truncate(rng.usize(1..=8));
        let verb = Verb::Select(chosen.iter().map(i64::to_string).collect());
        let mut processors = RowProcessors::new(vec![(verb, String::new())]);
        processors.open(Some(schema.clone()), &scope()).unwrap();
        let output = processors.apply((0..8).map(Value::Integer).collect());
        assert_eq!(output, Ok(Some(chosen.into_iter().map(Value::from).collect())));
    }
}

#[test]
fn check_lists_every_problem_once() {
    assert_eq!(
        problems(set(&[("a", "x * x + y"), ("b", "lower(id)"), ("a", "1")])),
        [
            "`a` is set twice",
            "`x * x + y`: there is no column `x`",
            "`x * x + y`: there is no column `y`",
            "`lower(id)`: `lower` cannot take (integer)",
        ]
    );
    assert_eq!(problems(Verb::Filter(expr("id"))), ["`id`: expected boolean, found integer"]);
    assert_eq!(
        problems(select(&["id", "x", "id"])),
        ["`id` is selected twice", "there is no column `x`"]
    );
    assert_eq!(problems(select(&[])), ["`select` names no column"]);
    assert_eq!(
        problems(rename(&[("x", "y"), ("id", "name")])),
        ["there is no column `x`", "`name` would name two columns"]
    );
}

#[test]
fn check_does_not_guess_the_type_of_a_variable() {
    let typed = set(&[("a", "params.date + 1"), ("b", "job.x > 1")]).check(&input(), &Unknowns);
    assert!(describe(&typed.unwrap()).ends_with("a date, b boolean"));
    assert_eq!(Verb::Filter(expr("job.x")).check(&input(), &Unknowns), Ok(input()));
    assert_eq!(set(&[("a", "job.x + 1")]).check(&input(), &Unknowns), Err(vec![]));
}

#[test]
fn open_names_the_most_exact_place() {
    let error = open([select(&["id"]), Verb::Filter(expr("name = ''"))]).unwrap_err();
    assert_eq!((error.class(), error.place()), ("config", Some("job.toml:2")));
    let error = open([Verb::Filter(expr("nmae = ''").at("job.toml:9"))]).unwrap_err();
    assert_eq!((error.place(), error.hint()), (Some("job.toml:9"), Some("did you mean `name`?")));
}

#[test]
fn misuse_is_an_error() {
    let mut unopened = RowProcessors::new(vec![(select(&["id"]), String::new())]);
    assert_eq!(unopened.open(None, &scope()).unwrap_err().class(), "config");
    assert_eq!(apply(&mut unopened, 1).unwrap_err().class(), "internal");
    let (mut processors, _) = open([select(&["price"])]).unwrap();
    assert_eq!(processors.apply(Row(vec![])).unwrap_err().class(), "internal");
}
