//! Blank lines: passed over, kept as rows of NULLs, or warned of.

use chunkwise_files::CsvReader;
use chunkwise_testkit::conformance;

use crate::support::{Folder, Reading, read_all, row, texts, warnings, write_all};

#[test]
fn kept_blank_lines_are_rows_wherever_a_restart_falls() {
    let folder = Folder::new();
    let rows = ["NULL", "1", "NULL", "NULL", " ", "NULL"].map(|cell| row(&[cell]));
    for end in ["\n", "\r\n", "\r"] {
        let records = "\n1\n\n\n \n\n".replace('\n', end);
        for mark in ["", "\u{feff}"] {
            let path = folder.put("header.csv", format!("{mark}{end}a{end}{records}"));
            conformance::reader(|| CsvReader::open(&path).keep_blank_lines(true), &rows);
            let path = folder.put("bare.csv", format!("{mark}{records}"));
            let bare = || CsvReader::open(&path).names(["a"]).keep_blank_lines(true);
            conformance::reader(bare, &rows);
        }
    }
    write_all(folder.out(), &texts(&["a"]), &rows).unwrap();
    let written = CsvReader::open(folder.path("out.csv")).keep_blank_lines(true);
    assert_eq!(read_all(written).unwrap(), rows);
}

#[test]
fn a_kept_blank_line_has_its_line_number() {
    let folder = Folder::new();
    let reader = folder.csv("a\r\n\r\n1\r\n\r\n").keep_blank_lines(true);
    let mut reading = Reading::start(reader).unwrap();
    for (line, raw) in [(2, ""), (3, "1"), (4, "")] {
        reading.read().unwrap().unwrap();
        assert_eq!(reading.origin(), (line, raw.into()));
    }
}

#[test]
fn a_line_of_spaces_is_blank_unless_it_has_all_its_cells() {
    let folder = Folder::new();
    let reader = || folder.csv(" \na,b\n \t\n1,2\n  ");
    let (nulls, record) = (row(&["NULL", "NULL"]), row(&["1", "2"]));
    let kept = [nulls.clone(), record, nulls];
    assert_eq!(read_all(reader()).unwrap(), kept[1..2]);
    assert_eq!(read_all(reader().keep_blank_lines(true)).unwrap(), kept);
    let tabs = folder.csv("a\tb\n \t\n \n").delimiter(b'\t');
    assert_eq!(read_all(tabs).unwrap(), [row(&[" ", "NULL"])]);
}

#[test]
fn a_blank_line_that_may_be_a_row_is_warned_of_once() {
    for (content, setting, count) in [
        ("a\n\n1\n\n2\n", None, 1),
        ("a\n1\n\n\n", None, 1),
        ("\na\r\n1\r\n\r\n", None, 0),
        ("a,b\n\n1,2\n", None, 0),
        ("a\n\n1\n", Some(false), 0),
        ("a\n\n1\n", Some(true), 0),
    ] {
        let folder = Folder::new();
        let path = folder.path("in.csv").display().to_string();
        assert_eq!(warnings(&path), [""; 0]);
        read_all(setting.into_iter().fold(folder.csv(content), CsvReader::keep_blank_lines))
            .unwrap();
        let warnings = warnings(&path);
        assert_eq!(warnings.len(), count, "{content:?}");
        assert!(warnings.iter().all(|warning| warning.contains("`keep-blank-lines`")));
    }
}
