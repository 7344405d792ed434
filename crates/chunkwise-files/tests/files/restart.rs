//! Resuming a reader, on the same file and on a changed one.

use chunkwise_core::{SavedState, Type, class};
use chunkwise_files::CsvReader;
use chunkwise_testkit::conformance;

use crate::support::{Folder, Reading, refused, row};

fn position_after(reader: CsvReader, records: usize) -> SavedState {
    let mut reading = Reading::start(reader).unwrap();
    for _ in 0..records {
        reading.read().unwrap().unwrap();
    }
    reading.position()
}

#[test]
fn the_reader_conforms() {
    let folder = Folder::new();
    let rows = [row(&["1", "x\r\ny"]), row(&["NULL", ""]), row(&["3", "NULL"])];
    for end in ["\n", "\r\n", "\r", "\r\n\n"] {
        for (mark, last) in [("", ""), ("\u{feff}", end)] {
            let records = format!("1,\"x\r\ny\"{end},\"\"{end}3,{last}");
            let path = folder.put("header.csv", format!("{mark}a,b{end}{records}"));
            conformance::reader(|| CsvReader::open(&path), &rows);
            let path = folder.put("bare.csv", format!("{mark}{records}"));
            conformance::reader(|| CsvReader::open(&path).names(["a", "b"]), &rows);
        }
    }
    conformance::reader(|| folder.csv("a,b"), &[]);
}

#[test]
#[should_panic(expected = "resumed after 0 items: item 0 is wrong")]
fn the_suite_fails_a_reader_that_resumes_with_other_items() {
    let (folder, mut builds) = (Folder::new(), 0);
    let changing = || {
        builds += 1;
        folder.csv(format!("a\n{builds}\n"))
    };
    conformance::reader(changing, &[row(&["1"])]);
}

#[test]
fn a_change_to_any_committed_byte_is_refused() {
    let folder = Folder::new();
    let (committed, rest) = ("id,name\n1,\"a\"\n\n2,b", "\n3,c\n");
    let reader = |content: &[u8]| folder.csv(content).types([("id", Type::Integer)]);
    let content = [committed, rest].concat().into_bytes();
    let position = position_after(reader(&content), 2);
    for index in 0..committed.len() {
        let mut changed = content.clone();
        changed[index] = b'7';
        let resumed = Reading::resume(reader(&changed), &position);
        refused(resumed, class::CHANGED_INPUT, &["in.csv", "has changed", "new instance"]);
        let resumed = Reading::resume(reader(&content[..index]), &position);
        refused(resumed, class::CHANGED_INPUT, &[format!("has {index} bytes")]);
    }
}

#[test]
fn a_change_far_before_the_position_is_refused() {
    let folder = Folder::new();
    let mut content = format!("a\n{}", "0123456789\n".repeat(30_000)).into_bytes();
    let position = position_after(folder.csv(&content), 29_999);
    let rest = Reading::resume(folder.csv(&content), &position).unwrap().rest().unwrap();
    assert_eq!(rest, [row(&["0123456789"])]);
    content[100_000] = b'x';
    refused(Reading::resume(folder.csv(&content), &position), class::CHANGED_INPUT, &["changed"]);
}

#[test]
fn the_rest_may_be_mended_and_the_file_moved() {
    let folder = Folder::new();
    let position = position_after(folder.csv("a,b\r\n1,x\r\nbroken\r\n"), 1);
    let moved = folder.put("moved.csv", "a,b\r\n1,x\r\n2,y\r\n");
    assert_eq!(position_after(CsvReader::open(&moved), 1), position);
    let mut reading = Reading::resume(CsvReader::open(&moved), &position).unwrap();
    assert_eq!(reading.read().unwrap(), Some(row(&["2", "y"])));
    assert_eq!(reading.origin(), (3, "2,y".into()));
}

#[test]
fn a_last_record_may_gain_a_line_end_but_no_text() {
    let folder = Folder::new();
    let position = position_after(folder.csv("a\n12"), 1);
    let grown = Reading::resume(folder.csv("a\n123\n"), &position);
    refused(grown, class::CHANGED_INPUT, &["line 2 has grown"]);
    let mut reading = Reading::resume(folder.csv("a\n12\r\n3\n"), &position).unwrap();
    assert_eq!(reading.read().unwrap(), Some(row(&["3"])));
    assert_eq!(reading.origin().0, 3);
}

#[test]
fn a_line_end_that_the_position_splits_counts_once() {
    let folder = Folder::new();
    let mut reading = Reading::start(folder.csv("a\r\n1\r")).unwrap();
    reading.rest().unwrap();
    let mut reading = Reading::resume(folder.csv("a\r\n1\r\n2"), &reading.position()).unwrap();
    assert_eq!(reading.read().unwrap(), Some(row(&["2"])));
    assert_eq!(reading.origin().0, 3);
}

#[test]
fn a_file_that_is_written_while_it_is_read_fails_before_it_gives_a_new_byte() {
    let folder = Folder::new();
    let whole = (0..30_000).fold("a\n".to_owned(), |text, n| text + &format!("{n:05}\n"));
    let shifted = whole.replacen("00005\n", "", 1);
    for written in [&shifted, &whole[..100_000], &(whole.clone() + "30000\n")] {
        let mut reading = Reading::start(folder.csv(&whole)).unwrap();
        let mut rows = vec![reading.read().unwrap().unwrap()];
        let position = reading.position();
        folder.put("in.csv", written);
        refused(reading.rest(), class::CHANGED_IN_USE, &["in.csv", "changed while it was read"]);
        rows.extend(Reading::resume(folder.csv(&whole), &position).unwrap().rest().unwrap());
        assert!(rows.into_iter().eq((0..30_000).map(|n| row(&[&format!("{n:05}")]))));
    }
}
