use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chunkwise_core::repository::Repository;
use chunkwise_core::{ExecutionContext, Job, Repeat, Step, Type, Value};

use super::{EMPTY, NO_PARAMETERS, Spring, nightly};
use crate::support::Scratch;

/// What Spring Batch's two JSON serializers make of a context like that of `Contexts.java`.
const JACKSON_2: &str = r#"{"@class":"java.util.HashMap","date":["java.util.Date",1706695200500],"other":["java.time.Duration",3.000000000],"after":{"@class":"java.util.LinkedHashMap","id":["java.lang.Long",7],"at":["java.sql.Timestamp",1706695200500],"names":["java.util.ArrayList",["a",1]]},"decimal":["java.math.BigDecimal",-12.50],"day":["java.time.LocalDate",[2024,1,31]],"int":4,"long":["java.lang.Long",72],"moment":["java.time.LocalDateTime",[2024,1,31,10,0]],"instant":["java.time.Instant",1706695200.500000000]}"#;
const JACKSON_3: &str = r#"{"date":["java.util.Date","2024-01-31T10:00:00.500Z"],"other":["java.time.Duration","PT3S"],"after":["java.util.LinkedHashMap",{"id":["java.lang.Long",7],"at":["java.sql.Timestamp","2024-01-31T10:00:00.500Z"],"names":["java.util.ArrayList",["a",1]]}],"decimal":["java.math.BigDecimal",-12.50],"day":["java.time.LocalDate","2024-01-31"],"int":4,"long":["java.lang.Long",72],"moment":["java.time.LocalDateTime","2024-01-31T10:00:00"],"instant":["java.time.Instant","2024-01-31T10:00:00.500Z"]}"#;

fn java(arguments: &[String]) -> String {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sql/spring/Contexts.java");
    let output = Command::new("java").arg(source).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Counts `int` up, and adds a value of each type to the job context.
fn adding() -> Job {
    nightly(Step::from_fn("add", |cx| {
        let values = [
            (Type::Boolean, "true"),
            (Type::Bytes, "\\x00ff"),
            (Type::Date, "2024-02-29"),
            (Type::Decimal, "-12345678901234567890.10"),
            (Type::Float, "0.5"),
            (Type::Integer, "3"),
            (Type::Json, "[1]"),
            (Type::Text, "\0é😀"),
            (Type::Time, "10:00"),
            (Type::Timestamp, "2024-02-29 10:00:01.25"),
            (Type::Timestamptz, "1969-12-31 23:59:59.5+00"),
        ];
        for (ty, text) in values {
            cx.job_context_mut().put(format!("y.{ty}"), Value::parse(text, ty)?);
        }
        cx.job_context_mut().put("int", 5);
        Ok(Repeat::Finished)
    }))
}

/// Reads `stored`, runs [`adding`] on top of it, and returns what it was and what it has become.
fn inherit(stored: &str) -> (ExecutionContext, String) {
    let spring = Spring::on(Scratch::postgres(), 6);
    let id = spring.has_run(NO_PARAMETERS, "STARTED", stored);
    let theirs = spring.operator().recover(id).unwrap().context;
    assert_eq!(spring.last_context("JOB"), stored);
    let plain = theirs.iter().filter(|(key, _)| *key != "after" && *key != "x.more");
    assert_eq!(
        plain
            .map(|(key, value)| format!("{key} {} {value}", value.ty().unwrap()))
            .collect::<Vec<_>>(),
        [
            "date timestamptz 2024-01-31 10:00:00.5+00",
            "day date 2024-01-31",
            "decimal decimal -12.50",
            "instant timestamptz 2024-01-31 10:00:00.5+00",
            "int integer 4",
            "long integer 72",
            "moment timestamp 2024-01-31 10:00:00",
        ]
    );
    assert_eq!((theirs.int("int"), theirs.int("long")), (Some(4), None));
    let after: serde_json::Value = theirs.value("after").unwrap().to_string().parse().unwrap();
    assert_eq!(
        after,
        serde_json::json!({"id": 7, "at": "2024-01-31T10:00:00.5Z", "names": ["a", 1]})
    );

    let ours = spring.run(&adding());
    assert_eq!(spring.open().execution(ours.id).unwrap().unwrap().context, ours.context);
    (theirs, spring.last_context("JOB"))
}

#[test]
fn java_reads_what_is_added_to_its_context_and_loses_nothing() {
    let (theirs, written) = inherit(&java(&[]));
    assert_eq!(
        theirs.value("x.more").unwrap().to_string(),
        r#"["\u0000é😀",0.1,true,"00000000-0000-0001-ffff-ffffffffffff",{"k":["c"]}]"#
    );
    let read = java(&[written]);
    let lines: Vec<_> =
        read.lines().filter(|line| !line.starts_with("x.") && !line.starts_with("after")).collect();
    assert_eq!(
        lines,
        [
            "date Date 2024-01-31T10:00:00.500Z",
            "day LocalDate 2024-01-31",
            "decimal BigDecimal -12.50",
            "instant Instant 2024-01-31T10:00:00.500Z",
            "int Integer 5",
            "long Long 72",
            "moment LocalDateTime 2024-01-31T10:00",
            "other Own mine",
            "y.boolean Boolean true",
            "y.bytes byte[] [0, -1]",
            "y.date LocalDate 2024-02-29",
            "y.decimal BigDecimal -12345678901234567890.10",
            "y.float Double 0.5",
            "y.integer Long 3",
            "y.json HashMap {chunkwise.type=json, text=[1]}",
            "y.text String [0, 233, 55357, 56832]",
            "y.time LocalTime 10:00",
            "y.timestamp LocalDateTime 2024-02-29T10:00:01.250",
            "y.timestamptz Instant 1969-12-31T23:59:59.500Z",
        ]
    );
}

#[test]
fn json_stays_in_the_form_of_its_jackson() {
    let (two, three) = (inherit(JACKSON_2).1, inherit(JACKSON_3).1);
    for written in [&two, &three] {
        for entry in [
            r#""int":5"#,
            r#""y.integer":["java.lang.Long",3]"#,
            r#""other":["java.time.Duration""#,
        ] {
            assert!(written.contains(entry), "{written}");
        }
    }
    assert!(two.starts_with(r#"{"@class":"java.util.HashMap","#), "{two}");
    assert!(
        !three.contains("@class") && three.contains(r#""y.json":["java.util.HashMap",{"#),
        "{three}"
    );
}

#[test]
fn a_damaged_or_huge_context_is_an_error_that_names_its_execution() {
    let spring = Spring::on(Scratch::sqlite(), 5);
    let id = spring.has_run(NO_PARAMETERS, "FAILED", EMPTY);
    spring.has_run_step(id, "load", "FAILED", 0, EMPTY);
    let repository = spring.open();
    let mut session = chunkwise_core::protocol::Decider::connect(&spring.scratch.database).unwrap();
    let mut load = |stored: String| {
        session
            .execute(
                "UPDATE BATCH_STEP_EXECUTION_CONTEXT SET SERIALIZED_CONTEXT = ?",
                &[stored.into()],
            )
            .unwrap();
        let error = repository.execution(id).err()?.message().to_owned();
        assert!(error.starts_with("execution 1, step `load`: the context is "), "{error}");
        Some(error)
    };
    let empty = STANDARD.decode(EMPTY).unwrap();
    let holding = |value: &[u8]| {
        STANDARD.encode([&empty[..empty.len() - 1], b"\x74\0\x01k", value, b"\x78"].concat())
    };
    // The class of an array of objects has handle 3, and the array follows.
    let array = b"\x75\x72\0\x02[L\0\0\0\0\0\0\0\0\x02\0\0\x78\x70";
    let (another, back_to) = (b"\x75\x71\0\x7e\0\x03", |handle| [0x71, 0, 0x7e, 0, handle]);
    let nested = [&array[..], &[&[0, 0, 0, 1], &another[..]].concat().repeat(100_000)].concat();
    let mut doubling =
        [&array[..], &[&[0, 0, 0, 8], &another[..]].concat().repeat(20), &[0; 4]].concat();
    doubling.extend((5..25).rev().flat_map(|handle| back_to(handle).repeat(7)));
    for (stored, cause) in [
        ("not a context".to_owned(), "neither JSON nor Base64"),
        (r#"{"a":"#.to_owned(), "damaged"),
        ("A".repeat(9 << 20), "larger than 8 MiB"),
        (holding(b"\x7c\x7f\xff\xff\xff\xff\xff\xff\xff"), "ends too early"),
        (holding(&back_to(99)), "an object that it lacks"),
        (holding(&nested), "nested more than 128 deep"),
        (holding(&doubling), "too often"),
    ] {
        let error = load(stored).unwrap();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(load(format!(r#"{{"a":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000))), None);

    let whole = STANDARD.decode(java(&[])).unwrap();
    for at in (0..whole.len()).step_by(5) {
        assert!(load(STANDARD.encode(&whole[..at])).is_some());
        let mut changed = whole.clone();
        changed[at] ^= 1 << (at % 8);
        load(STANDARD.encode(changed));
    }
}
