//! Records that cannot be read, and whether reading can go on behind them.

use chunkwise_core::{Type, class};
use chunkwise_files::CsvReader;
use chunkwise_row::Row;

use crate::support::{Folder, Reading, piped, read_all, refused, row, texts, write_all};

#[test]
fn reading_and_resuming_go_on_behind_a_bad_record() {
    let folder = Folder::new();
    let cases: [(&[u8], _, &[&str]); 8] = [
        (b"1", class::PARSE, &["expected 2 cells, found 1"]),
        (b"1,x,y", class::PARSE, &["expected 2 cells, found 3", "quote a cell"]),
        (b"1;x", class::PARSE, &["found 1", "delimiter = \";\""]),
        (b"1,\"x\"y", class::PARSE, &["cell 2 has text after its closing quote"]),
        (b"\"1\" ,\"x\ny\"", class::PARSE, &["cell 1 has text after", "runs on to line 4"]),
        (b"1,Jo\xE3o", class::PARSE, &["byte 5", "probably in another encoding"]),
        (b"1.5,x", class::CONVERSION, &["column `id`", "\"1.5\""]),
        (b"\"a\"\"\\\",x", class::CONVERSION, &["column `id`", "\"a\"\\\" is not"]),
    ];
    for (bad, class, phrases) in cases {
        let content = [b"id,name\n0,first\n", bad, b"\n2,last\n"].concat();
        let reader = || folder.csv(&content).types([("id", Type::Integer)]);
        let mut reading = Reading::start(reader()).unwrap();
        reading.read().unwrap();
        let error = refused(reading.read(), class, phrases);
        assert_eq!(error.place().unwrap(), format!("{}:3", folder.path("in.csv").display()));
        assert_eq!(reading.origin(), (3, String::from_utf8_lossy(bad).into()));
        let position = reading.position();
        let last = [Row(vec![2.into(), "last".into()])];
        assert_eq!(reading.rest().unwrap(), last);
        assert_eq!(Reading::resume(reader(), &position).unwrap().rest().unwrap(), last);
    }
}

#[test]
fn an_unclosed_quote_on_the_last_line_costs_only_that_record() {
    let folder = Folder::new();
    for end in ["", "\n", "\r\n\r\n"] {
        let mut reading = Reading::start(folder.csv(format!("a,b\n1,\"x{end}"))).unwrap();
        refused(reading.read(), class::PARSE, &["in.csv:2:", "cell 2 is never closed"]);
        assert_eq!(reading.origin(), (2, "1,\"x".into()));
        assert_eq!(reading.read().unwrap(), None);
    }
}

#[test]
fn an_unclosed_quote_cannot_be_skipped_with_the_records_behind_it() {
    let folder = Folder::new();
    let mut reading = Reading::start(folder.csv("a,b\n1,\"x\n2,y\n")).unwrap();
    for _ in 0..2 {
        refused(reading.read(), class::CONFIG, &["in.csv:2:", "never closed"]);
    }
}

#[test]
fn nor_can_one_that_a_later_record_seems_to_close() {
    let folder = Folder::new();
    for start in ["1,\"x", "\"1\"!,\"x"] {
        let content = format!("a,b\n{start}\n2,y\n3,\"note\n9,inside a cell\nend\"\n");
        let mut reading = Reading::start(folder.csv(content)).unwrap();
        for _ in 0..2 {
            refused(reading.read(), class::CONFIG, &["in.csv:2:", "opens cell 2", "to line 4"]);
        }
    }
}

#[test]
fn the_size_limit_is_exact_and_cannot_be_skipped() {
    let folder = Folder::new();
    let mut reading =
        Reading::start(folder.csv("a\n1234\r\n12345\n6").max_record_bytes(4)).unwrap();
    assert!(reading.read().unwrap().is_some());
    for _ in 0..2 {
        refused(reading.read(), class::CONFIG, &["in.csv:3:", "limit of 4 bytes"]);
    }
}

#[test]
fn an_endless_record_is_refused() {
    for (start, byte, hint) in
        [("a\n", b'x', "CSV file"), ("a\n", b',', "CSV file"), ("a\n\"", b'\n', "never closed")]
    {
        let block = [byte; 4096];
        let endless = std::iter::once(start.as_bytes()).chain(std::iter::repeat(&block[..]));
        let read = piped(endless, |path| read_all(CsvReader::open(path).max_record_bytes(1 << 20)));
        refused(read, class::CONFIG, &[":2:", "limit of 1048576 bytes", hint]);
    }
}

#[test]
fn cells_past_the_column_limit_are_still_counted() {
    let folder = Folder::new();
    let read = read_all(folder.csv("a,b\n1,2,3,4\n").max_columns(2));
    refused(read, class::PARSE, &["expected 2 cells, found 4"]);
}

#[test]
fn a_final_ctrl_z_is_named() {
    let folder = Folder::new();
    for content in ["a,b\r\n1,2\r\n\x1a", "a\n1\n\x1a\n"] {
        let mut reading = Reading::start(folder.csv(content)).unwrap();
        assert!(reading.read().unwrap().is_some());
        refused(reading.read(), class::PARSE, &["in.csv:3:", "Ctrl-Z", "remove that line"]);
        assert_eq!(reading.read().unwrap(), None);
    }
}

#[test]
fn a_ctrl_z_that_was_written_as_a_value_reads_back() {
    let (folder, rows) = (Folder::new(), [row(&["\x1a"])]);
    write_all(folder.out(), &texts(&["a"]), &rows).unwrap();
    assert_eq!(read_all(CsvReader::open(folder.path("out.csv"))).unwrap(), rows);
}
