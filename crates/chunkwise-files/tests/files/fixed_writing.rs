//! The fixed-width writer, and computed headers and trailers.

use std::fs;
use std::num::NonZeroU16;

use chunkwise_core::protocol::Participant;
use chunkwise_core::{ChunkContext, Column, Decimal, Result, Schema, Scope, Type, Value, Writer};
use chunkwise_files::{
    Align, Boundary, Controls, Field, FixedWidthWriter, Placement, Sign, Spelling, Usage,
};
use chunkwise_row::{Aggregate, Expr, Row};
use chunkwise_testkit::conformance;

use crate::fixed_reading::{BOUNDARIES, encoded, outcomes};
use crate::support::{Folder, refused};

fn schema(columns: &[(&str, Type)]) -> Schema {
    Schema::new(columns.iter().map(|(name, ty)| Column::new(*name, *ty))).unwrap()
}

fn written(
    fields: &[Field],
    shape: impl Fn(FixedWidthWriter) -> FixedWidthWriter,
    schema: &Schema,
    rows: &[Row],
) -> Result<Vec<u8>> {
    let (folder, scope) = (Folder::new(), &mut Scope::default());
    let (mut writer, cx) = (
        shape(FixedWidthWriter::create(folder.path("out"), fields.to_vec())),
        &mut ChunkContext::detached(scope),
    );
    writer.open(Some(schema), cx)?;
    if let Some(Participant::Rewindable(file)) = writer.participants().pop() {
        let start = file.acquire(None, 1)?;
        file.rewind(&start)?;
    }
    writer.write(rows, cx)?;
    writer.finish(cx)?;
    Ok(fs::read(folder.path("out.part")).unwrap())
}

fn one(value: impl Into<Value>, encoding: &str, field: Field) -> Result<Vec<u8>> {
    let value = value.into();
    let columns = schema(&[("f", value.ty().unwrap_or(Type::Integer))]);
    written(
        &[field],
        |writer| writer.framing(encoded(encoding).boundary(Boundary::None)),
        &columns,
        &[Row(vec![value])],
    )
}

fn f(width: usize) -> Field {
    Field::new("f", width)
}

#[test]
fn a_value_fills_exactly_its_bytes() {
    let cases: [(_, &[u8]); 15] = [
        (one("JOÃO", "latin-1", f(6)), b"JO\xC3O  "),
        (one("JOA\u{303}O ß😀", "ascii", f(9).fold_accents(true).replacement("?")), b"JOAO ss? "),
        (one("홍길동", "cp949", f(5).truncate(true)), b"\xC8\xAB\xB1\xE6 "),
        (one("42", "ascii", f(4).align(Align::Right).pad('0')), b"0042"),
        (one(Value::Null, "ascii", f(3)), b"   "),
        (
            one(Value::Null, "ascii", f(4).spelling(Spelling::default().null_values(["N/A"]))),
            b" N/A",
        ),
        (one(-12, "ascii", f(5)), b"-0012"),
        (one(-12, "ascii", f(5).pad(' ')), b"  -12"),
        (one(12, "ascii", f(5).scale(2).sign(Sign::Trailing)), b"1200+"),
        (one(Decimal::new(-15, 1), "ascii", f(6)), b"-001.5"),
        (one(-120, "ascii", f(5).sign(Sign::Overpunch)), b"0012}"),
        (one(121, "cp037", f(3).sign(Sign::Overpunch)), b"\xF1\xF2\xC1"),
        (one(Decimal::new(-1234, 2), "cp037", f(3).scale(2).usage(Usage::Packed)), b"\x01\x23\x4D"),
        (one(-2, "cp037", f(2).usage(Usage::Binary)), b"\xFF\xFE"),
        (one(98_765_432_000_i64, "ascii", f(10).digits(10)), b"8765432000"),
    ];
    for (bytes, expected) in cases {
        assert_eq!(bytes.unwrap().escape_ascii().to_string(), expected.escape_ascii().to_string());
    }
}

#[test]
fn nothing_is_cut_or_replaced_unasked() {
    for (outcome, cause) in [
        (one("JOÃO", "utf-8", f(4)), "5 bytes"),
        (one("😀", "latin-1", f(9).fold_accents(true)), "U+1F600"),
        (one("a\nb", "utf-8", f(9)), "control character"),
        (one(12_345_678_901_i64, "ascii", f(10)), "does not fit"),
        (one(-100, "ascii", f(3)), "does not fit"),
        (one(1000, "ascii", f(2).usage(Usage::Packed)), "does not fit"),
        (one(32_768, "ascii", f(2).usage(Usage::Binary)), "does not fit"),
        (one(-1, "ascii", f(3).sign(Sign::None)), "negative"),
        (one(Decimal::new(1005, 3), "ascii", f(9).scale(2)), "more than 2 decimals"),
        (one(Value::Null, "ascii", f(2).usage(Usage::Binary)), "NULL"),
    ] {
        assert_eq!(
            refused(outcome, "data.conversion", &["field `f` (bytes 1-", cause]).item(),
            Some(0)
        );
    }
}

#[test]
fn what_is_written_is_read_back() {
    let signs =
        [Sign::Minus, Sign::Leading, Sign::Trailing, Sign::Overpunch, Sign::LeadingOverpunch];
    for seed in 0..300 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (encoding, letters) = random
            .choice([
                ("utf-8", "aé홍 0"),
                ("cp949", "a홍 0"),
                ("cp037", "aé{ 0"),
                ("cp273", "aä{ 0"),
            ])
            .unwrap();
        let (boundary, scale) = (random.choice(BOUNDARIES).unwrap(), random.u8(..25));
        let number = match random.u8(..4) {
            0 if boundary != Boundary::LinesOrNone => Field::new("n", 10).usage(Usage::Packed),
            1 if boundary != Boundary::LinesOrNone => Field::new("n", 8).usage(Usage::Binary),
            2 => Field::new("n", 20)
                .pad(random.choice([' ', '*']).unwrap())
                .sign(signs[random.usize(..3)]),
            _ => Field::new("n", 20).sign(random.choice(signs).unwrap()),
        };
        let fields = [number.scale(scale), Field::new("t", 12).start(22)];
        let row = |_| {
            let text: String = (0..random.usize(..5))
                .map(|_| random.choice(letters.chars().collect::<Vec<_>>()).unwrap())
                .collect();
            let number = Decimal::new(random.i64(..) >> random.u8(..64), scale.into());
            Row(vec![number.into(), Some(text.trim_end()).filter(|text| !text.is_empty()).into()])
        };
        let (rows, framing): (Vec<_>, _) =
            ((0..20).map(row).collect(), encoded(encoding).boundary(boundary));
        let bytes = written(
            &fields,
            |writer| writer.framing(framing.clone()),
            &schema(&[("n", Type::Decimal), ("t", Type::Text)]),
            &rows,
        );
        let read: Result<Vec<_>> =
            outcomes(&bytes.unwrap(), &fields, &framing).into_iter().collect();
        assert_eq!(read.unwrap(), rows, "seed {seed}");
    }
}

fn sales() -> (Schema, Vec<Row>) {
    let rows = [("a", 5), ("a", -7), ("b", 90), ("a", 1), ("a", 2)]
        .map(|(shop, n)| Row(vec![shop.into(), n.into()]));
    (schema(&[("shop", Type::Text), ("n", Type::Integer)]), rows.into())
}

fn controls(total_width: usize) -> Controls {
    let tag = |text: &str| Field::new("", 1).text(text);
    let value = |text| Field::new("", 2).value(Expr::parse(text).unwrap());
    let total = |text| Field::new("total", total_width).aggregate(Aggregate::parse(text).unwrap());
    Controls::default()
        .group_by(["shop"])
        .record(Placement::FileHeader, [tag("H"), value("record_number")])
        .record(Placement::GroupHeader, [tag("G"), Field::new("shop", 1), value("group_number")])
        .record_when(
            Placement::Row,
            Expr::parse("n < 0").unwrap(),
            [tag("X"), value("group_row_number"), value("row_number")],
        )
        .record(
            Placement::GroupTrailer,
            [tag("S"), Field::new("shop", 1), total("sum(n)"), value("group_record_number")],
        )
        .record(
            Placement::FileTrailer,
            [
                tag("T"),
                total("sum(CASE WHEN n > 2 THEN n END)"),
                value("record_number"),
                value("block_number"),
            ],
        )
}

#[test]
fn headers_trailers_and_filler_survive_every_kill() {
    let (folder, (schema, rows)) = (Folder::new(), sales());
    let build = |trial: &str| {
        let writer = FixedWidthWriter::create(folder.path(trial), [Field::new("n", 3).start(2)])
            .line_end("\r\n");
        writer.controls(controls(2)).block(NonZeroU16::new(4).unwrap(), '9')
    };
    let lines = [
        "H01", "Ga01", " 005", " -07", "X0202", "Sa-205", "Gb02", " 090", "Sb9003", "Ga03", " 001",
        " 002", "Sa0304", "T951404", "9999999", "9999999",
    ];
    let file = conformance::rewindable(build, Some(&schema), &rows, |trial| folder.text(trial));
    assert_eq!(file, lines.map(|line| format!("{line:7}\r\n")).concat());
    assert_eq!(
        written(&[Field::new("n", 3)], |writer| writer.controls(controls(2)), &schema, &[])
            .unwrap(),
        b"H01    \nT000202\n"
    );
}

#[test]
fn no_row_is_skipped_for_a_total_that_does_not_fit() {
    let (schema, rows) = sales();
    refused(
        written(&[Field::new("n", 3)], |writer| writer.controls(controls(1)), &schema, &rows),
        "config",
        &["`group-trailer`", "field `total`", "does not fit"],
    );
}
