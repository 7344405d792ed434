//! Files that do not fit their settings are refused with the likely cause, also by `columns`.

use chunkwise_core::{Type, class};
use chunkwise_files::CsvReader;

use crate::support::{Folder, Reading, read_all, refused};

#[track_caller]
fn check(reader: CsvReader, class: &str, phrases: &[&str]) {
    refused(reader.columns(), class, phrases);
    refused(Reading::start(reader), class, phrases);
}

#[test]
fn a_type_with_no_column_names_the_likely_cause() {
    let folder = Folder::new();
    for (content, delimiter, listed, cause) in [
        ("id;price\n1;2\n", b',', "`id;price`", "delimiter = \";\""),
        ("id\tPrice\n1\t2\n", b',', "`id\tPrice`", "delimiter = \"\\t\""),
        ("id,price\n1,2\n", b';', "`id,price`", "delimiter = \",\""),
        ("Orders,2024\n\nid,\"price\"\n1,2\n", b',', "record's values", "title line"),
        ("1,9.50\n2,3.00\n", b',', "record's values", "set `names`"),
        ("id,pirce\n1,2\n", b',', "`id`, `pirce`", "did you mean `pirce`?"),
        ("id,amount\n1,2\n", b',', "`id`, `amount`", "correct the key"),
    ] {
        let reader = folder.csv(content).delimiter(delimiter).types([("price", Type::Decimal)]);
        check(reader, class::CONFIG, &["in.csv:1:", "`price`", listed, cause]);
    }
    let named = folder.csv("1\n").names(["prize"]).types([("price", Type::Decimal)]);
    check(named, class::CONFIG, &["did you mean `prize`?"]);
}

#[test]
fn another_delimiter_is_noticed_without_types() {
    let folder = Folder::new();
    for (header, setting) in [("a;b", "\";\""), ("a\tb", "\"\\t\""), ("a|b", "\"|\"")] {
        check(folder.csv(header), class::CONFIG, &["only one column", setting]);
    }
    check(folder.csv("\"a\";\"b\"\n"), class::PARSE, &["in.csv:1:", "delimiter = \";\""]);
}

#[test]
fn a_title_line_is_suspected_without_types() {
    let folder = Folder::new();
    let read = read_all(folder.csv("Orders\nid,price\n"));
    refused(read, class::PARSE, &["in.csv:2:", "expected 1 cell, found 2", "title line"]);
}

#[test]
fn a_type_must_mean_one_column() {
    let folder = Folder::new();
    let ambiguous = folder.csv("ID,Id\n").types([("id", Type::Integer)]);
    check(ambiguous, class::CONFIG, &["could mean `ID` or `Id`"]);
    let twice = folder.csv("id\n").types([("id", Type::Integer), ("ID", Type::Text)]);
    check(twice, class::CONFIG, &["one column as `id` and `ID`"]);
}

#[test]
fn each_column_needs_a_name_of_its_own() {
    let folder = Folder::new();
    check(folder.csv("a, a\n"), class::CONFIG, &["in.csv:1:", "two columns are named `a`"]);
    check(folder.csv("\na,b,\n"), class::CONFIG, &["in.csv:2:", "column 3 has no name"]);
    check(folder.csv("").names(["a", "a"]), class::CONFIG, &["two columns", "in `names`"]);
    check(folder.csv("").names([""; 0]), class::CONFIG, &["`names` is empty"]);
}

#[test]
fn too_many_columns_are_refused() {
    let folder = Folder::new();
    check(folder.csv("a,".repeat(10_000)), class::CONFIG, &["10001 columns", "limit is 10000"]);
    check(folder.csv("").names(["a", "b"]).max_columns(1), class::CONFIG, &["limit is 1"]);
}

#[test]
fn other_encodings_are_named() {
    let folder = Folder::new();
    check(folder.csv(b"\xFF\xFE\0\0a\0\0\0"), class::CONFIG, &["in.csv", "UTF-32", "as UTF-8"]);
    check(folder.csv(b"PK\x03\x04"), class::CONFIG, &["in.csv", "workbook"]);
    for header in ["id,name\n", "\"id\",\"name\"\n", "é,b\n", "김,b\n"] {
        for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let content: Vec<_> = header.encode_utf16().flat_map(bytes).collect();
            check(folder.csv(content), class::CONFIG, &["in.csv", "UTF-16", "set `encoding"]);
        }
    }
    refused(read_all(folder.csv("1\0,\x002\0").names(["a", "b"])), class::CONFIG, &["UTF-16"]);
    check(folder.csv(b"pre\xE7o\n"), class::PARSE, &["in.csv:1:", "another encoding"]);
}

#[test]
fn what_is_no_csv_file_is_refused() {
    let folder = Folder::new();
    for empty in ["", "\u{feff}", "\n\r\n"] {
        check(folder.csv(empty), class::CONFIG, &["in.csv", "is empty", "set `names`"]);
    }
    check(CsvReader::open(folder.path("")), class::CONFIG, &["a directory"]);
    check(CsvReader::open(folder.path("no.csv")), class::IO, &["no.csv", "does not exist"]);
}

#[test]
fn a_delimiter_that_cannot_work_is_refused() {
    let folder = Folder::new();
    for delimiter in [b'"', b'\n', b'\r', 0xC3] {
        check(folder.csv("é\n").delimiter(delimiter), class::CONFIG, &["`delimiter` must be"]);
    }
}

#[test]
fn no_damage_makes_the_reader_panic_or_hang() {
    let folder = Folder::new();
    crate::fuzz::fuzz(&[b"\xEF\xBB\xBFa,b\r\n1,\"x\"\"\ny\"\r\n\r\n2,\xC3\xA9"], |bytes| {
        let Ok(mut reading) = Reading::start(folder.csv(bytes)) else { return };
        while reading.read().map_or_else(|error| error.is("data"), |row| row.is_some()) {}
    });
}
