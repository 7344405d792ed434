//! Excel workbooks.

use chunkwise_core::{Decimal, Type, Value, class};
use chunkwise_files::{Spelling, XlsxReader};
use chunkwise_testkit::conformance;
use jiff::ToSpan;

use super::rejects::replayed;
use super::workbook::Workbook;
use super::{outcomes, position_behind, rows, table};
use crate::fuzz::fuzz;
use crate::support::{Folder, refused};

const PRICES: [&str; 9] = [
    "Prices for March",
    "",
    "| ID |Price|City",
    "|1|19.899999999999999@5|<c t='s'><v>0</v></c>",
    "| ||",
    "|2|1.234,5|<c r='D6' t='str'><f>A1</f><v>a&amp;b</v></c>",
    "|Total|1254.4",
    "Made today",
    "",
];

fn open(folder: &Folder, book: &Workbook) -> XlsxReader {
    XlsxReader::open(folder.put("in", book.bytes()))
}

fn prices(folder: &Folder, book: &Workbook) -> XlsxReader {
    let marks = Spelling::default().decimal_mark(',').thousands_mark('.');
    let reader = open(folder, book).types([("id", Type::Integer), ("price", Type::Decimal)]);
    reader.spelling(marks).skip_lines(1).skip_footer(2)
}

#[test]
fn a_table_is_found_between_its_title_and_its_footer() {
    let (folder, book) = (Folder::new(), Workbook::of(&PRICES));
    let expected = ["id integer|price decimal|City text", "1|19.9|Köln\r", "2|1234.5|a&b"];
    assert_eq!(table(prices(&folder, &book)), expected);
    conformance::reader(|| prices(&folder, &book), &rows(prices(&folder, &book)).unwrap());
    refused(rows(prices(&folder, &book).skip_lines(0)), class::CONFIG, &["`skip-lines = 2`"]);
    refused(rows(open(&folder, &book)), class::PARSE, &["in:3", "cell B3", "`skip-lines`"]);
    refused(
        rows(prices(&folder, &book).skip_footer(0)),
        class::CONVERSION,
        &["in:7", "`skip-footer`"],
    );
    assert_eq!(table(open(&folder, &book).sheet("OLD").names(["a"])), ["a text", "old"]);
    refused(rows(open(&folder, &book).sheet("x")), class::CONFIG, &["only `Old`, `Prices`"]);
    let two = book.with("hidden", "visible");
    refused(rows(prices(&folder, &two)), class::CONFIG, &["`Old` is read and not `Prices`"]);
}

#[test]
fn a_cell_is_what_excel_shows_or_an_error() {
    let folder = Folder::new();
    for (cell, ty, expected) in [
        ("0.30000000000000004", Type::Decimal, "0.3"),
        ("0.30000000000000004", Type::Float, "0.30000000000000004"),
        ("2.9999999999999996", Type::Integer, "3"),
        ("1.5", Type::Integer, "data.conversion 2"),
        ("1E-7", Type::Text, "0.0000001"),
        ("1.2345678901E+14", Type::Text, "123456789010000"),
        ("4111111111111111", Type::Text, "4111111111111111"),
        ("4111111111111110", Type::Text, "data.conversion 2"),
        ("1.23456789012346E+18", Type::Integer, "data.conversion 2"),
        ("1067@4", Type::Text, "01067"),
        ("45322@1", Type::Text, "2024-01-31"),
        ("45322@2", Type::Date, "2024-01-31"),
        ("45322.5@1", Type::Date, "data.conversion 2"),
        ("45322.999988425923@2", Type::Timestamp, "2024-01-31 23:59:59"),
        ("45322", Type::Date, "data.conversion 2"),
        ("59@1", Type::Date, "1900-02-28"),
        ("60@1", Type::Date, "data.conversion 2"),
        ("61@1", Type::Date, "1900-03-01"),
        ("0.75@3", Type::Time, "18:00:00"),
        ("1.5@6", Type::Text, "36:00:00"),
        ("<c t='d'><v>2024-01-31T00:00:00</v></c>", Type::Date, "2024-01-31"),
        ("<c t='b'><v>1</v></c>", Type::Boolean, "true"),
        ("<c t='e'><v>#DIV/0!</v></c>", Type::Text, "data.conversion 2"),
        ("<c><f>1+1</f><v/></c>", Type::Text, "data.conversion 2"),
    ] {
        let reader = open(&folder, &Workbook::of(&["a", cell])).types([("a", ty)]);
        assert_eq!(table(reader)[1..], [expected], "{cell}");
    }
    let missing = open(&folder, &Workbook::of(&["a", "<c t='e'><v>#N/A</v></c>"]));
    assert_eq!(table(missing.spelling(Spelling::default().null_values(["#N/A"])))[1..], ["~"]);
}

#[test]
fn amounts_and_moments_come_back_in_both_epochs() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    for (is_1904, epoch) in [("0", "1899-12-30"), ("1", "1904-01-01")] {
        let (mut lines, mut expected) = (vec!["sum|at".to_owned()], Vec::new());
        for _ in 0..300 {
            let [a, b] = [(); 2].map(|()| random.i64(..) as u64 >> random.u8(20..64));
            let second = random.i64(61 * 86_400..9_000_000_000);
            let sum = a as f64 / 100.0 + b as f64 / 100.0;
            lines.push(format!("{sum:e}|{}@2", second as f64 / 86_400.0));
            let at = epoch.parse::<jiff::civil::DateTime>().unwrap() + second.seconds();
            expected.push(vec![Value::from(Decimal::new((a + b) as i64, 2)), at.into()]);
        }
        let book = Workbook::of(&lines.iter().map(String::as_str).collect::<Vec<_>>());
        let book = book.with("1904=\"0", &format!("1904=\"{is_1904}"));
        let read =
            rows(open(&folder, &book).types([("sum", Type::Decimal), ("at", Type::Timestamp)]));
        assert_eq!(read.unwrap().into_iter().map(|row| row.0).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_restart_refuses_changed_rows_and_takes_mended_ones() {
    let (folder, book) = (Folder::new(), || Workbook::of(&PRICES));
    let position = position_behind(prices(&folder, &book()), 1);
    let resumed = |old, new| outcomes(&mut prices(&folder, &book().with(old, new)), Some(position));
    refused(resumed("Kö", "Ko").remove(0), class::CHANGED_INPUT, &["have changed"]);
    refused(resumed("City", "Town").remove(0), class::CHANGED_INPUT, &["have changed"]);
    assert_eq!(resumed("1.234,5", "7")[0].as_ref().unwrap().0[1].to_string(), "7");
}

#[test]
fn rejects_are_replayed_as_csv() {
    let book = Workbook::of(&["id|pin|sum|day", "<c t='e'><v>#REF!</v></c>|4711|1.234|45322@1"]);
    let open = |path: &std::path::Path| {
        let reader = XlsxReader::open(path).types([("sum", Type::Decimal)]);
        let reader = reader.column("day", Type::Date, Spelling::default().format("%d.%m.%Y"));
        reader.spelling(Spelling::default().decimal_mark(',').thousands_mark('.'))
    };
    let exported = "id,pin,sum,day\n#REF!,***,\"1,234\",31.01.2024\n";
    assert_eq!(
        replayed(book.bytes(), open, exported, &[("#REF!,***", "1,7")]),
        "{\"id\":\"1\",\"pin\":\"7\",\"sum\":1.234,\"day\":\"2024-01-31\"}\n"
    );
}

#[test]
fn another_format_damage_or_a_bomb_is_named() {
    let (folder, book) = (Folder::new(), || Workbook::of(&PRICES));
    let whole = book().bytes();
    let mut wrong_sum = whole.clone();
    let last_entry = whole.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    wrong_sum[last_entry + 16] ^= 1;
    let spaces = " ".repeat(17 << 20);
    for (bytes, phrase) in [
        (b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1".to_vec(), ".xls"),
        (b"id;price\n".to_vec(), "`type = \"csv\"`"),
        (b"<html>".to_vec(), "HTML"),
        (Vec::new(), "empty"),
        (Workbook(vec![("a.csv", String::new())]).bytes(), "no xlsx workbook"),
        (whole[..whole.len() - 30].to_vec(), "cut off"),
        (wrong_sum, "checksum"),
        (book().with("<v>0</v>", "<v>1</v>").bytes(), "shared string is missing"),
        (book().with("Made", &spaces).bytes(), "max-unpack-ratio"),
        (book().with("Made", &"<a>".repeat(200)).bytes(), "nesting"),
    ] {
        refused(
            rows(XlsxReader::open(folder.put("in", bytes)).skip_footer(1)),
            class::CONFIG,
            &[phrase],
        );
    }
    let long = || prices(&folder, &book().with("Kö", &spaces[..5000]));
    refused(
        rows(long().max_shared_bytes(4000)),
        class::CONFIG,
        &["shared strings", "max-shared-bytes"],
    );
    refused(rows(long().max_record_bytes(4000)), class::CONFIG, &["max-record-bytes"]);
    refused(rows(long().max_columns(3)), class::CONFIG, &["max-columns"]);
}

#[test]
fn fuzz_xlsx() {
    let folder = Folder::new();
    let book = || {
        Workbook::of(&[&PRICES[..], &["|3|45322.5@2|1.5@6", "|1e20|7@4|0.5@3", "", "x"]].concat())
    };
    let parts = book().0.into_iter().map(|(_, part)| part).collect::<Vec<_>>().join("\u{1}");
    fuzz(&[&book().bytes(), parts.as_bytes(), parts.as_bytes()], |bytes| {
        // Damage to the archive seldom gets past its checksums, so the parts are damaged too.
        let (mut damaged, text) = (book(), String::from_utf8_lossy(bytes));
        damaged
            .0
            .iter_mut()
            .zip(text.split('\u{1}'))
            .for_each(|((_, part), new)| *part = new.into());
        let mut reader = prices(&folder, &damaged);
        if bytes.starts_with(b"PK") {
            folder.put("in", bytes);
        }
        outcomes(&mut reader, None);
    });
}
