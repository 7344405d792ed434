//! The bytes that the CSV writer writes.

use chunkwise_core::{ChunkContext, Decimal, Scope, Writer, class};
use chunkwise_files::CsvWriter;
use chunkwise_row::Row;
use chunkwise_testkit::conformance;

use crate::support::{Folder, Writing, read_all, refused, row, texts, write_all};

#[test]
fn the_writer_conforms() {
    let folder = Folder::new();
    let rows = [["1", "a"], ["2", "NULL"], ["3", ""], ["4", "x\ny"], ["5", "e"]].map(|r| row(&r));
    for overwrite in [false, true] {
        let file = |trial: &str| format!("{trial}-{overwrite}.csv");
        let output = conformance::rewindable(
            |trial| CsvWriter::create(folder.path(&file(trial))).overwrite(overwrite),
            Some(&texts(&["id", "note"])),
            &rows,
            |trial| folder.text(&file(trial)),
        );
        assert_eq!(output, "id,note\n1,a\n2,\n3,\"\"\n4,\"x\ny\"\n5,e\n");
        assert_eq!(folder.text(&file("empty-undisturbed")).unwrap(), "id,note\n");
    }
    let leftovers: Vec<_> = folder.names().into_iter().filter(|n| !n.ends_with(".csv")).collect();
    assert_eq!(leftovers, [""; 0]);
}

#[test]
#[should_panic(expected = "unfinished output shows")]
fn the_suite_fails_output_that_shows_early() {
    let folder = Folder::new();
    conformance::rewindable(
        |trial| CsvWriter::create(folder.path(trial)),
        Some(&texts(&["n"])),
        &[row(&["1"])],
        |trial| folder.text(&format!("{trial}.part")),
    );
}

#[test]
fn only_cells_that_need_quotes_have_them() {
    let folder = Folder::new();
    let rows = [row(&["a,b", " c "]), row(&["say \"hi\"", "x\ry"]), row(&["NULL", "a;b"])];
    write_all(folder.out().delimiter(b';'), &texts(&["a;b", "c"]), &rows).unwrap();
    let expected = "\"a;b\";c\na,b; c \n\"say \"\"hi\"\"\";\"x\ry\"\n;\"a;b\"\n";
    assert_eq!(folder.text("out.csv").unwrap(), expected);
}

#[test]
fn a_number_that_holds_the_delimiter_is_quoted() {
    let folder = Folder::new();
    let rows = [Row(vec![Decimal::new(150, 2).into(), 7.into()])];
    write_all(folder.out().delimiter(b'.'), &texts(&["a", "b"]), &rows).unwrap();
    assert_eq!(folder.text("out.csv").unwrap(), "a.b\n\"1.50\".7\n");
}

#[test]
fn a_single_null_is_a_blank_line_that_the_reader_passes_over() {
    let folder = Folder::new();
    write_all(folder.out(), &texts(&["a"]), &[row(&["NULL"]), row(&[""])]).unwrap();
    let written = folder.text("out.csv").unwrap();
    assert_eq!(written, "a\n\n\"\"\n");
    assert_eq!(read_all(folder.csv(written)).unwrap(), [row(&[""])]);
}

#[test]
fn a_restart_with_other_columns_or_another_delimiter_is_refused() {
    let folder = Folder::new();
    let mark = Writing::start(folder.out(), None, 1).unwrap().commit("1").unwrap();
    for (delimiter, columns) in [(b';', &["n"][..]), (b',', &["m"]), (b',', &["n", "m"])] {
        let mut writing =
            Writing::open(folder.out().delimiter(delimiter), &texts(columns)).unwrap();
        refused(writing.file().acquire(Some(&mark), 2), class::CONFIG, &["other columns"]);
    }
    assert_eq!(folder.text("out.csv.part").unwrap(), "n\n1\n");
}

#[test]
fn the_columns_may_change_while_nothing_is_committed() {
    let folder = Folder::new();
    let mut first = Writing::open(folder.out(), &texts(&["old"])).unwrap();
    let mark = first.file().acquire(None, 1).unwrap();
    first.file().rewind(&mark).unwrap();
    first.commit("lost").unwrap();
    drop(first);
    Writing::start(folder.out(), Some(&mark), 2).unwrap().commit("1").unwrap();
    assert_eq!(folder.text("out.csv.part").unwrap(), "n\n1\n");
}

#[test]
fn rows_must_fit_a_schema() {
    let folder = Folder::new();
    let opened = folder.out().open(None, &mut ChunkContext::detached(&mut Scope::default()));
    refused(opened, class::CONFIG, &["names of its rows' columns"]);
    let written = write_all(folder.out(), &texts(&["a"]), &[row(&["1"]), row(&["1", "2"])]);
    assert_eq!(refused(written, class::INTERNAL, &["2 values for 1"]).item(), Some(1));
    let opened = Writing::open(folder.out().delimiter(b'"'), &texts(&["a"]));
    refused(opened, class::CONFIG, &["`delimiter` must be"]);
}
