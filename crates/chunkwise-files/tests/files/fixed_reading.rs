//! The fixed-width reader: fields, framing, restarts and rejects.

use chunkwise_core::{ChunkContext, Reader, Result, Scope, Type};
use chunkwise_files::{
    Align, Boundary, Field, FixedPosition, FixedWidthReader, Framing, Sign, Spelling, Usage,
};
use chunkwise_row::Row;
use chunkwise_testkit::conformance;

use crate::fuzz::fuzz;
use crate::support::{Folder, refused, row};

pub const BOUNDARIES: [Boundary; 5] =
    [Boundary::Lines, Boundary::None, Boundary::LinesOrNone, Boundary::Rdw, Boundary::RdwExclusive];

pub fn encoded(name: &str) -> Framing {
    Framing::default().encoding(name.parse().unwrap())
}

fn opened(mut reader: FixedWidthReader, from: Option<FixedPosition>) -> Result<FixedWidthReader> {
    Reader::open(&mut reader, from, &mut ChunkContext::detached(&mut Scope::default()))
        .map(|()| reader)
}

fn next(reader: &mut FixedWidthReader) -> Result<Option<Row>> {
    reader.read(&mut ChunkContext::detached(&mut Scope::default()))
}

/// Each record's row or error, up to the first error that cannot be skipped.
pub fn outcomes(content: &[u8], fields: &[Field], framing: &Framing) -> Vec<Result<Row>> {
    let folder = Folder::new();
    let reader = FixedWidthReader::open(folder.put("in.dat", content), fields.to_vec())
        .framing(framing.clone());
    let (mut reader, mut all) = match opened(reader, None) {
        Ok(reader) => (reader, Vec::<Result<Row>>::new()),
        Err(error) => return vec![Err(error)],
    };
    while !matches!(all.last(), Some(Err(error)) if !error.is("data"))
        && let Some(outcome) = next(&mut reader).transpose()
    {
        all.push(outcome);
    }
    all
}

fn value(bytes: &[u8], encoding: &str, field: fn(Field) -> Field) -> Result<String> {
    let mut rows = outcomes(bytes, &[field(Field::new("f", bytes.len()))], &encoded(encoding));
    rows.remove(0)
        .map(|Row(values)| if values[0].is_null() { "NULL".into() } else { values[0].to_string() })
}

type Shaping = fn(Field) -> Field;
const INTEGER: Shaping = |field| field.of_type(Type::Integer);
const CENTS: Shaping = |field| field.scale(2);
const PUNCHED: Shaping = |field| field.sign(Sign::Overpunch);
const PACKED: Shaping = |field| field.usage(Usage::Packed).scale(2);
const DAY: Shaping = |field| {
    field
        .of_type(Type::Date)
        .spelling(Spelling::default().format("%d%m%Y").null_values(["00000000"]))
};

#[test]
fn each_way_to_store_a_value_is_read() {
    let cases: &[(&[u8], &str, Shaping, &str)] = &[
        (b" a b ", "utf-8", |field| field, " a b"),
        (b"  ", "utf-8", INTEGER, "NULL"),
        (b"00420", "utf-8", |field| field.align(Align::Right).pad('0'), "420"),
        (b"\xC1\0\0", "cp037", |field| field.pad('\0'), "A"),
        (b"  -12", "utf-8", INTEGER, "-12"),
        (b"12   ", "utf-8", INTEGER, "12"),
        (b"-0012", "utf-8", CENTS, "-0.12"),
        (b"1234567890123456789012", "utf-8", CENTS, "12345678901234567890.12"),
        (
            b" 1,5-",
            "utf-8",
            |field| {
                field
                    .of_type(Type::Decimal)
                    .sign(Sign::Trailing)
                    .spelling(Spelling::default().decimal_mark(','))
            },
            "-1.5",
        ),
        (b"0012 ", "utf-8", |field| field.scale(1).sign(Sign::Trailing), "1.2"),
        (b"0000{", "ascii", PUNCHED, "0"),
        (b"0012}", "ascii", PUNCHED, "-120"),
        (b"0012s", "ascii", PUNCHED, "-123"),
        (b"J23", "ascii", |field| field.sign(Sign::LeadingOverpunch), "-123"),
        (b"\xF1\xF2\xD0", "cp273", PUNCHED, "-120"),
        (b"\x01\x23\x4D", "cp037", PACKED, "-12.34"),
        (b"\x00\x0D", "ascii", PACKED, "0.00"),
        (b"\xFF\xFE", "cp037", |field| field.usage(Usage::Binary), "-2"),
        (b"\xFF\xFE", "cp037", |field| field.usage(Usage::Binary).sign(Sign::None), "65534"),
        (b"\x40\x40", "cp037", |field| field.usage(Usage::Binary), "16448"),
        (b"31012024", "utf-8", DAY, "2024-01-31"),
        (b"00000000", "utf-8", DAY, "NULL"),
    ];
    for (bytes, encoding, field, expected) in cases {
        assert_eq!(value(bytes, encoding, *field).unwrap(), *expected, "{}", bytes.escape_ascii());
    }
}

#[test]
fn a_bad_value_is_an_error_with_its_place_and_its_likely_cause() {
    let cases: &[(&[u8], &str, Shaping, &str, &str)] = &[
        (b"00X2A", "ascii", PUNCHED, "conversion", "overpunched sign"),
        (b"0012}", "ascii", CENTS, "conversion", "sign = \"overpunch\""),
        (b"0012-", "ascii", INTEGER, "conversion", "sign = \"trailing\""),
        (b"12.50", "ascii", CENTS, "conversion", "remove it"),
        (b"012  ", "ascii", INTEGER, "conversion", "check `start`"),
        (b"--12", "ascii", INTEGER, "conversion", "`sign`"),
        (b"-12", "ascii", |field| field.sign(Sign::None), "conversion", "`sign`"),
        (b"99999999999999999999", "ascii", INTEGER, "conversion", "64 bits"),
        (b"\x1A\x3C", "cp037", PACKED, "conversion", "\"1A3C\""),
        (b"\0\0", "cp037", PACKED, "conversion", "packed"),
        (b"\x01\x2C", "cp037", INTEGER, "parse", "comp-3"),
        (b"12", "cp037", |field| field, "parse", "check `encoding`"),
        (b"30022024", "utf-8", DAY, "conversion", "is not a date"),
        (b"a\xC8", "cp949", |field| field, "parse", "not valid cp949"),
    ];
    for (bytes, encoding, field, class, cause) in cases {
        refused(
            value(bytes, encoding, *field),
            &format!("data.{class}"),
            &["in.dat:1", "field `f` (bytes 1-", cause],
        );
    }
}

#[test]
fn widths_count_bytes() {
    let fields = [Field::new("n", 1), Field::new("name", 6), Field::new("day", 8)];
    let read = |content: &[u8], encoding| outcomes(content, &fields, &encoded(encoding)).remove(0);
    assert_eq!(
        read(b"1\xC8\xAB\xB1\xE6\xB5\xBF20240131", "cp949").unwrap(),
        row(&["1", "홍길동", "20240131"])
    );
    refused(read("1JOÃO 20240131".as_bytes(), "latin-1"), "config", &["seems to be in UTF-8"]);
    refused(
        read("1JOÃO  20240131".as_bytes(), "utf-8"),
        "data.parse",
        &["long record", "characters in UTF-8"],
    );
}

#[test]
fn every_framing_gives_the_same_rows_and_restarts_anywhere() {
    let plain = Framing::default();
    let sized = plain.clone().record_length(3);
    let cases: &[(&[u8], Framing)] = &[
        (b"abc\nde \n", plain.clone()),
        (b"\xEF\xBB\xBFabc\r\n\r\n \r\nde \r\n\x1A", plain.clone()),
        (b"abc\rde ", plain.clone()),
        (b"a title\n\nabc\nde\n\x1A\n", plain.clone().skip_lines(2).pad_short_lines(true)),
        (b"abcde ", sized.clone()),
        (b"\xEF\xBB\xBFabcde \r\n", sized.clone()),
        (b"abc\nde ", sized),
        (b"\x81\x82\x83\x84\x85\x40", encoded("cp037")),
        (b"\x81\x82\x83\x15\x0D\x84\x85\x40\x25\x0C\x15", encoded("cp037").record_length(5)),
        (b"\x81\x82\x83\x15\x84\x85\x40\r\x25", encoded("cp037").boundary(Boundary::Lines)),
        (b"\0\x07\0\0abc\0\x06\0\0de", plain.clone().boundary(Boundary::Rdw).pad_short_lines(true)),
        (b"\0\x03\0\0abc\0\x03\0\0de ", plain.boundary(Boundary::RdwExclusive)),
    ];
    for (content, framing) in cases {
        let folder = Folder::new();
        let path = folder.put("in.dat", content);
        println!("{}", content.escape_ascii());
        conformance::reader(
            || FixedWidthReader::open(&path, [Field::new("f", 3)]).framing(framing.clone()),
            &[row(&["abc"]), row(&["de"])],
        );
    }
}

#[test]
fn a_record_of_another_length_is_refused_and_reading_goes_on() {
    let (fields, plain) =
        ([Field::new("a", 3), Field::new("n", 4).of_type(Type::Integer)], Framing::default());
    let cases: &[(&[u8], Framing, &str, &[&str])] = &[
        (
            b"abc0001\nabc\nabc0003",
            plain.clone(),
            "+-+",
            &["in.dat:2", "short record", "pad-short-lines"],
        ),
        (
            b"abc0001\nabc00022\nabc0003",
            plain.clone().pad_short_lines(true),
            "+-+",
            &["in.dat:2", "8 bytes, not 7"],
        ),
        (
            b"abc\nabc00",
            plain.clone().pad_short_lines(true),
            "+-",
            &["field `n`", "ends in the middle"],
        ),
        (b"abc0001abc", plain.clone().record_length(7), "+-", &["short record at byte 7"]),
        (b"abc0001 \n", plain.clone(), "-", &["spaces too many"]),
        (b"abc0001abc0002", plain.clone(), "-", &["record-length = 7"]),
        (
            b"\0\x0B\0\0abc0001\0\x0B\0\0ab",
            plain.clone().boundary(Boundary::Rdw),
            "+-",
            &["short record at byte 11"],
        ),
    ];
    for (content, framing, pattern, words) in cases {
        let all = outcomes(content, &fields, framing);
        assert_eq!(
            all.iter().map(|row| if row.is_ok() { '+' } else { '-' }).collect::<String>(),
            *pattern
        );
        refused(all.into_iter().collect::<Result<Vec<_>>>(), "data.parse", words);
    }
    let fatal: &[(&[u8], Framing, &str)] = &[
        (b"abc0001\nabc0002\n", plain.clone().boundary(Boundary::None), "framing = \"lines\""),
        (b"abc0001", plain.clone().boundary(Boundary::Rdw), "record descriptor word"),
        (&[b'a'; 100], plain.clone().max_record_bytes(50), "limit of 50 bytes"),
        (b"\xFF\xFEa\0", plain.clone(), "UTF-16"),
        (b"\xEF\xBB\xBFabc0001", encoded("latin-1"), "in UTF-8"),
        (
            b"\x81\x82\x83\xF0\xF0\xF0\xF1\x25\x81\x82\x83\xF0\xF0\xF0\xF2\x25",
            encoded("cp037"),
            "framing = \"lines\"",
        ),
        (b"title\n", plain.skip_lines(2), "ends within"),
    ];
    for (content, framing, cause) in fatal {
        refused(outcomes(content, &fields, framing).pop().unwrap(), "config", &["in.dat", cause]);
    }
}

#[test]
fn a_restart_refuses_a_committed_record_that_has_changed_or_grown() {
    let folder = Folder::new();
    let reader = |content: &str, from| {
        opened(FixedWidthReader::open(folder.put("in.dat", content), [Field::new("f", 2)]), from)
    };
    let mut first = reader("ab", None).unwrap();
    next(&mut first).unwrap();
    let position = Some(first.position());
    refused(reader("xb\ncd", position), "config.changed-input", &["has changed"]);
    refused(reader("abc\n", position), "config.changed-input", &["line 1 has grown"]);
    let mut resumed = reader("ab\ncd", position).unwrap();
    assert_eq!(
        (next(&mut resumed).unwrap(), resumed.origin().unwrap().line),
        (Some(row(&["cd"])), 2)
    );
}

#[test]
fn a_mask_covers_wherever_a_wrong_length_may_have_moved_its_field() {
    let folder = Folder::new();
    let fields = [Field::new("a", 3), Field::new("pin", 2), Field::new("z", 3)];
    let masker = opened(FixedWidthReader::open(folder.put("in.dat", ""), fields), None)
        .unwrap()
        .masker(&["pin".into()])
        .unwrap();
    for (raw, concealed) in [
        ("abc12xyz", "abc**xyz"),
        ("abcd12xyz", "abc***xyz"),
        ("ab12xyz", "ab***yz"),
        ("abc  xyz", "abc  xyz"),
    ] {
        assert_eq!(masker.conceal(raw.as_bytes()).0, concealed.as_bytes());
    }
}

#[test]
fn damaged_files_and_exports_cause_no_panic() {
    let texts = [
        Field::new("t", 2).pad('*'),
        INTEGER(Field::new("i", 3)),
        PUNCHED(Field::new("z", 2)),
        Field::new("s", 3).scale(1).sign(Sign::Trailing),
        DAY(Field::new("d", 8)),
    ];
    let binary = [
        PACKED(Field::new("p", 12)),
        Field::new("b", 2).usage(Usage::Binary),
        Field::new("t", 4).of_type(Type::Bytes),
    ];
    let samples: [&[u8]; 4] = [
        b"a*-121}12-31012024\r\nab  10A 1+00000000\n",
        b"\0\x16\0\0\0\0\0\0\0\0\0\0\0\0\x12\x3D\x01\x02abcd",
        b"\x81\x5C\xF0\xF1\xF2\xF1\xD2\xF1\xF2\x60\xF3\xF1\xF0\xF1\xF2\xF0\xF2\xF4\x25",
        b"18: 00000000000000000000123D0102****C1C2\n",
    ];
    let folder = Folder::new();
    fuzz(&samples, |content| {
        let (path, pick) = (folder.put("in.dat", content), content.len());
        for (fields, boundary) in [&texts[..], &binary]
            .into_iter()
            .flat_map(|fields| BOUNDARIES.map(|boundary| (fields, boundary)))
        {
            let framing = encoded(["utf-8", "cp037", "cp949"][pick % 3])
                .boundary(boundary)
                .pad_short_lines(pick % 2 == 0);
            let mut reader = FixedWidthReader::open(&path, fields.to_vec()).framing(framing);
            if pick % 5 == 0 {
                reader.redirect(&path).unwrap();
            }
            let Ok(mut reader) = opened(reader, None) else { continue };
            let masker = reader.masker(&["t".into()]).unwrap();
            while next(&mut reader).map_or_else(|error| error.is("data"), |row| row.is_some()) {
                masker.conceal(reader.origin().unwrap().raw);
            }
        }
    });
}
