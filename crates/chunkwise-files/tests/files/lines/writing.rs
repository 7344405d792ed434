use std::fs;
use std::num::NonZeroU64;
use std::os::unix::fs::PermissionsExt;

use chunkwise_core::protocol::Participant;
use chunkwise_core::{
    ChunkContext, Column, Job, JobParameters, Launcher, Point, Result, Schema, Scope, Step, Type,
    Value, Writer, class,
};
use chunkwise_files::{Aggregator, LinesReader, LinesWriter};
use chunkwise_row::Row;
use chunkwise_testkit::conformance;

use crate::engine::{KillAt, STEP, job, launcher, outcome};
use crate::support::{Folder, refused, row, texts};

/// What is written for a row of `values`, without the line's end.
fn line(
    names: &[&str],
    values: Vec<Value>,
    set: impl Fn(LinesWriter) -> LinesWriter,
) -> Result<String> {
    let columns = names
        .iter()
        .zip(&values)
        .map(|(name, value)| Column::new(*name, value.ty().unwrap_or(Type::Text)));
    let (folder, schema, scope) = (Folder::new(), Schema::new(columns)?, &mut Scope::default());
    let (mut writer, cx) = (
        set(LinesWriter::create(folder.path("out")).line_end("")),
        &mut ChunkContext::detached(scope),
    );
    writer.open(Some(&schema), cx)?;
    if let Some(Participant::Rewindable(file)) = writer.participants().pop() {
        let mark = file.acquire(None, 1)?;
        file.rewind(&mark)?;
    }
    writer.write(&[Row(values)], cx).map(|()| folder.text("out.part").unwrap())
}

fn formatted(format: &str, values: &[&str]) -> Result<String> {
    let aggregator = Aggregator::format(format)?;
    line(&["a", "b", "c", "d"], row(values).0, |it| it.aggregator(aggregator.clone()))
}

#[test]
fn formats_give_what_java_gives() {
    let cases = [
        ("%-6s|%6.2s|%S|%2$s|%<3s|%%|%n", &["ab", "xyz", "é"][..], "ab    |    xy|É|xyz|xyz|%|\n"),
        (
            "%05d|%<+d|%<,12d|%(,09d|%<-8d|% d",
            &["1234567", "-1234", "007"],
            "1234567|+1234567|   1,234,567|(001,234)|-1234   | 7",
        ),
        (
            "%f|%<.0f|%,010.2f|%.2f|%(.1f",
            &["2.5", "1234.565", "-0.001", "-12.25"],
            "2.500000|3|001,234.57|-0.00|(12.3)",
        ),
    ];
    for (format, values, expected) in cases {
        assert_eq!(formatted(format, values).unwrap(), expected);
    }
    for (format, cause) in [
        ("%tY", "not supported"),
        ("%-s", "width"),
        ("%05s", "flags"),
        ("%", "finished"),
        ("%s%s", "takes 2 fields"),
    ] {
        refused(formatted(format, &["a"]), class::CONFIG, &[cause]);
    }
    refused(formatted("%d", &["1.5"]), class::CONVERSION, &["field 1"]);
    refused(
        line(&["a"], vec!["abc".into()], |it| it.length(0..=2)),
        class::CONVERSION,
        &["3 characters"],
    );
}

#[test]
fn values_are_spelt_as_java_spells_them() {
    let moment = Value::parse("2024-01-31 10:00:00", Type::Timestamp).unwrap();
    let values = vec![1e7.into(), moment, Value::Null, "a'b".into()];
    let with = |aggregator: Aggregator| {
        line(&["f", "t", "n", "s"], values.clone(), |it| it.aggregator(aggregator.clone()))
    };
    assert_eq!(
        with(Aggregator::delimited(";", "'")).unwrap(),
        "'1.0E7';'2024-01-31 10:00:00.0';'';'a'b'"
    );
    assert_eq!(
        with(Aggregator::map()).unwrap(),
        "{f=1.0E7, t=2024-01-31 10:00:00.0, n=null, s=a'b}"
    );
}

#[test]
fn a_field_set_is_printed_in_the_order_of_javas_hashes() {
    let printed = |names: &[&str], values| {
        line(names, values, |it| it.aggregator(Aggregator::field_set()).unpack(true)).unwrap()
    };
    assert_eq!(
        printed(&["id", "name", "credit"], row(&["1", " a ", "2"]).0),
        "{name=a, id=1, credit=2}"
    );
    assert_eq!(
        printed(&["fields"], vec![Value::Json(r#"["1"," a",null]"#.into())]),
        "[1,  a, null]"
    );
    let names = "isin,quantity,price,customer,a,q,A,Q,1,date,city,street,zip,country,phone,email,firstName,lastName,age,r,b,B,2,R,x,y";
    let java = "{date=, A=, country=, lastName=, B=, city=, Q=, R=, price=, street=, email=, zip=, a=, b=, quantity=, q=, 1=, firstName=, 2=, r=, phone=, x=, y=, isin=, age=, customer=}";
    assert_eq!(printed(&names.split(',').collect::<Vec<_>>(), row(&[""; 26]).0), java);
}

#[test]
fn nothing_that_happens_to_a_step_changes_what_it_appends() {
    let (folder, rows) = (Folder::new(), ["1", "2", "3", "4", "5"].map(|cell| row(&[cell])));
    // With no rows to add, an old file could not be told from the published one.
    let build = |name: &str| {
        if !folder.path(name).exists() && !name.starts_with("empty") {
            folder.put(name, "old\n");
        }
        LinesWriter::create(folder.path(name)).append(true)
    };
    let published = |name: &str| folder.text(name).filter(|text| text != "old\n");
    let output = conformance::rewindable(build, Some(&texts(&["n"])), &rows, published);
    assert_eq!(output, "old\n1\n2\n3\n4\n5\n");
}

fn copy(folder: &Folder, name: &str, set: fn(LinesWriter) -> LinesWriter) -> Job {
    let (input, output) = (folder.path("in"), folder.path(name));
    job(Step::chunk(STEP, 2)
        .reader(move |_| Ok(LinesReader::open(&input)))
        .writer_with(move |_| Ok(set(LinesWriter::create(&output)))))
}

fn run(launcher: &Launcher, job: &Job) -> Result<()> {
    outcome(&launcher.run(job, JobParameters::new()).unwrap())
}

#[test]
fn appending_keeps_permissions_and_what_others_have_added() {
    let folder = Folder::new();
    folder.put("in", "1\n2\n3\n");
    fs::set_permissions(folder.put("out", "old\n"), fs::Permissions::from_mode(0o600)).unwrap();
    let (launcher, job) = (launcher(), copy(&folder, "out", |it| it.append(true)));
    let _ =
        launcher.clone().observer(KillAt::new(Point::Complete, 1)).run(&job, JobParameters::new());
    folder.put("out", "old\nother\n");
    refused(run(&launcher, &job), class::CONFIG, &["has changed", "4 bytes"]);
    folder.put("out", "old\n");
    run(&launcher, &job).unwrap();
    assert_eq!(folder.text("out").unwrap(), "old\n1\n2\n3\n");
    assert_eq!(folder.path("out").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn an_empty_output_can_leave_no_file_and_a_folder_can_be_made() {
    let folder = Folder::new();
    folder.put("in", "");
    folder.put("out", "old\n");
    let split = |it: LinesWriter| {
        it.split_rows(NonZeroU64::new(2).unwrap()).keep_empty(false).create_folder(true)
    };
    run(&launcher(), &copy(&folder, "out", |it| it.overwrite(true).keep_empty(false))).unwrap();
    run(&launcher(), &copy(&folder, "out.{number}", split)).unwrap();
    assert_eq!(folder.names(), ["in"]);
    folder.put("in", "1\n2\n3\n");
    run(&launcher(), &copy(&folder, "a/b/out.{number}", split)).unwrap();
    assert_eq!(
        ["a/b/out.1", "a/b/out.2"].map(|name| folder.text(name).unwrap()),
        ["1\n2\n", "3\n"]
    );
}
