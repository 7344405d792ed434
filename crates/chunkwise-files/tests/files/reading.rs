//! What well-formed files read as.

use chunkwise_core::{Column, Decimal, Progress, Reader, Schema, Type, Value};
use chunkwise_files::CsvReader;
use chunkwise_row::Row;

use crate::support::{Folder, Reading, piped, read_all, refused, row, texts};

#[test]
fn cells_read_as_the_format_says() {
    let folder = Folder::new();
    for (record, cells) in [
        ("x,y", ["x", "y"]),
        (",", ["NULL", "NULL"]),
        ("\"\",", ["", "NULL"]),
        (",\"\"", ["NULL", ""]),
        (" x , y ", [" x ", " y "]),
        ("5\" nail,a\"\"b", ["5\" nail", "a\"\"b"]),
        (" \"x\",y\"", [" \"x\"", "y\""]),
        ("\"x,y\",\"\"\"\"", ["x,y", "\""]),
        ("\"a \"\"b\"\" c\",\"\r\n\n\r\"", ["a \"b\" c", "\r\n\n\r"]),
        ("João,김민준", ["João", "김민준"]),
    ] {
        for end in ["", "\n", "\r\n", "\r", "\n\n\r\n"] {
            let rows = read_all(folder.csv(format!("a,b\n{record}{end}"))).unwrap();
            assert_eq!(rows, [row(&cells)], "{record:?} {end:?}");
        }
    }
}

#[test]
fn typed_columns_take_both_kinds_of_empty_cell_as_null() {
    let folder = Folder::new();
    let reader = folder.csv("id,price\n\"7\",1.50\n,\"\"\n");
    let rows = read_all(reader.types([("id", Type::Integer), ("price", Type::Decimal)])).unwrap();
    assert_eq!(rows, [Row(vec![7.into(), Decimal::new(150, 2).into()]), row(&["NULL", "NULL"])]);
}

#[test]
fn a_byte_order_mark_is_dropped() {
    let folder = Folder::new();
    assert_eq!(folder.csv("\u{feff}\"a\",b\n").columns().unwrap(), texts(&["a", "b"]));
    assert_eq!(read_all(folder.csv("\u{feff}\"1\"\n").names(["a"])).unwrap(), [row(&["1"])]);
}

#[test]
fn a_header_matches_whatever_its_case_or_spaces() {
    let folder = Folder::new();
    let reader = folder.csv(" ID ,Größe,a,A\n").types([
        ("id", Type::Integer),
        ("GRÖßE", Type::Float),
        ("A", Type::Date),
    ]);
    let expected =
        [("id", Type::Integer), ("GRÖßE", Type::Float), ("a", Type::Text), ("A", Type::Date)];
    let expected = Schema::new(expected.map(|(name, ty)| Column::new(name, ty))).unwrap();
    assert_eq!(reader.columns().unwrap(), expected);
    assert_eq!(Reading::start(reader).unwrap().0.schema(), Some(expected));
}

#[test]
fn names_stand_in_for_a_header() {
    let folder = Folder::new();
    let absent = CsvReader::open(folder.path("absent.csv")).names(["a", "b"]);
    assert_eq!(absent.columns().unwrap(), texts(&["a", "b"]));
    let reader = folder.csv("1;x\n").names(["a", "b"]).delimiter(b';');
    let rows = read_all(reader.types([("a", Type::Integer)])).unwrap();
    assert_eq!(rows, [Row(vec![1.into(), "x".into()])]);
    assert_eq!(read_all(folder.csv("").names(["a"])).unwrap(), []);
}

#[test]
fn a_delimiter_that_is_set_allows_any_single_column() {
    let folder = Folder::new();
    assert_eq!(folder.csv("a;b\n").delimiter(b',').columns().unwrap(), texts(&["a;b"]));
}

#[test]
fn origins_give_the_physical_line_and_the_raw_record() {
    let folder = Folder::new();
    let content = "\na,b\r\n\r\n1,\"x\r\ny\nz\r\"\r2,\n\n\n3,z\n";
    let mut reading = Reading::start(folder.csv(content)).unwrap();
    for (line, raw) in [(4, "1,\"x\r\ny\nz\r\""), (8, "2,"), (11, "3,z")] {
        let Row(values) = reading.read().unwrap().unwrap();
        assert_eq!(reading.origin(), (line, raw.into()));
        let origin = reading.0.origin().unwrap();
        assert_eq!(**origin.source, *folder.path("in.csv").to_str().unwrap());
        assert!(values.capacity() > values.len());
        assert!(origin.size >= raw.len() + values.capacity() * size_of::<Value>());
    }
    assert_eq!(reading.read().unwrap(), None);
    let total = content.len() as u64;
    assert_eq!(reading.0.progress(), Some(Progress { done: total, total }));
}

/// With each of these paddings in turn, a buffer of any size ends at every byte of the record.
#[test]
fn a_buffer_may_end_anywhere_in_a_record() {
    let folder = Folder::new();
    let (record, count) = ("\"\"\"\r\n\",é\r\n", 14_000);
    for padding in 1..=record.len() {
        let content = format!("{},b\r\n{}", "h".repeat(padding), record.repeat(count));
        let mut reading = Reading::start(folder.csv(content)).unwrap();
        assert!(reading.rest().unwrap() == vec![row(&["\"\r\n", "é"]); count]);
        let end = reading.position().restore::<serde_json::Value>().unwrap();
        assert_eq!(end["line"], 2 + 2 * count);
    }
}

#[test]
fn a_pipe_is_read_once_and_has_no_progress() {
    piped("a,b\r\n1,\"x\"\r\n".as_bytes().chunks(1), |path| {
        refused(CsvReader::open(&path).columns(), "config", &["only once"]);
        let mut reading = Reading::start(CsvReader::open(&path)).unwrap();
        assert_eq!(reading.rest().unwrap(), [row(&["1", "x"])]);
        assert_eq!(reading.0.progress(), None);
        let resumed = Reading::resume(CsvReader::open(&path), &reading.position());
        refused(resumed, "config", &["only once", "save its data to a file"]);
    });
}

#[test]
fn a_record_as_long_as_the_default_limit_is_read() {
    let folder = Folder::new();
    let cell = "x".repeat((16 << 20) - 2);
    let rows = read_all(folder.csv(format!("a\n\"{cell}\"\nlast"))).unwrap();
    assert!(rows == [row(&[&cell]), row(&["last"])]);
}
