//! The part file: whose it is, when it is damaged, and how it is published.

use std::fs;

use chunkwise_core::{Result, SavedState, class};
use chunkwise_files::CsvWriter;

use crate::support::{Folder, Writing, file_of, refused};

const PART: &str = "out.csv.part";

/// Leaves the part file of a run that committed the row `1`, and was killed.
fn killed_run(folder: &Folder) -> SavedState {
    Writing::start(folder.out(), None, 1).unwrap().commit("1").unwrap()
}

fn publish_after_kill(mut writer: CsvWriter, mark: &SavedState) -> Result<()> {
    file_of(&mut writer).publish(mark)
}

#[test]
fn files_in_the_way_need_overwrite() {
    for name in ["out.csv", PART] {
        let folder = Folder::new();
        folder.put(name, "somebody else's");
        refused(Writing::start(folder.out(), None, 2), class::CONFIG, &[name, "overwrite = true"]);
        assert_eq!(folder.names(), [name]);
        assert_eq!(folder.text(name).unwrap(), "somebody else's");

        let mut writing = Writing::start(folder.out().overwrite(true), None, 3).unwrap();
        let mark = writing.commit("1").unwrap();
        assert!(folder.text("out.csv").is_none_or(|old| old == "somebody else's"));
        writing.file().publish(&mark).unwrap();
        assert_eq!(folder.names(), ["out.csv"]);
        assert_eq!(folder.text("out.csv").unwrap(), "n\n1\n");
    }
}

#[test]
fn an_empty_part_file_is_taken_and_an_unused_one_removed() {
    let folder = Folder::new();
    folder.put(PART, "");
    drop(Writing::start(folder.out(), None, 1).unwrap());
    assert_eq!(folder.names(), [""; 0]);
}

#[test]
fn a_name_that_appears_later_is_not_replaced() {
    let folder = Folder::new();
    let mut writing = Writing::start(folder.out(), None, 1).unwrap();
    let mark = writing.commit("1").unwrap();
    folder.put("out.csv", "newcomer");
    let phrases = ["already exists", "overwrite = true"];
    refused(writing.file().publish(&mark), class::CONFIG, &phrases);
    drop(writing);
    refused(Writing::start(folder.out(), Some(&mark), 2), class::CONFIG, &phrases);
    refused(publish_after_kill(folder.out(), &mark), class::CONFIG, &phrases);
    assert_eq!(folder.text("out.csv").unwrap(), "newcomer");
    publish_after_kill(folder.out().overwrite(true), &mark).unwrap();
    assert_eq!(folder.text("out.csv").unwrap(), "n\n1\n");
}

#[test]
fn a_damaged_part_file_is_neither_continued_nor_published() {
    let folder = Folder::new();
    let mark = killed_run(&folder);
    for (content, cause) in [("n\n", "has 2 bytes"), ("", "has 0 bytes"), ("n\n2\n", "no longer")] {
        folder.put(PART, content);
        refused(Writing::start(folder.out(), Some(&mark), 2), class::IO, &[PART, cause]);
        refused(publish_after_kill(folder.out(), &mark), class::IO, &[PART, cause]);
        assert_eq!(folder.text(PART).unwrap(), content);
    }
    folder.put(PART, "n\n1\n2\n");
    refused(publish_after_kill(folder.out(), &mark), class::IO, &["has 6 bytes"]);
    fs::remove_file(folder.path(PART)).unwrap();
    refused(Writing::start(folder.out(), Some(&mark), 2), class::IO, &[PART, "missing"]);
    assert_eq!(folder.names(), [""; 0]);
}

#[test]
fn a_part_file_that_is_cut_while_in_use_is_not_padded() {
    let folder = Folder::new();
    let mut writing = Writing::start(folder.out(), None, 1).unwrap();
    let mark = writing.commit("1").unwrap();
    folder.put(PART, "n");
    refused(writing.file().rewind(&mark), class::IO, &["has 1 bytes"]);
    refused(writing.commit("2"), class::INTERNAL, &["must be rewound"]);
    assert_eq!(folder.text(PART).unwrap(), "n");
}

/// Were the last chunk committed, the next run would take the missing file for a published one.
#[test]
fn a_part_file_that_is_removed_while_in_use_fails_the_chunk() {
    let folder = Folder::new();
    let mut writing = Writing::start(folder.out(), None, 1).unwrap();
    let mark = writing.commit("1").unwrap();
    fs::remove_file(folder.path(PART)).unwrap();
    refused(writing.commit("2"), class::IO, &["removed or replaced"]);
    folder.put(PART, "n\n1\n");
    refused(writing.file().publish(&mark), class::IO, &["removed or replaced"]);
    assert_eq!(folder.names(), [PART]);
}

#[test]
fn a_restart_keeps_the_first_path() {
    let folder = Folder::new();
    let mark = killed_run(&folder);
    let renamed = || CsvWriter::create(folder.path("out-later.csv"));
    let mark = Writing::start(renamed(), Some(&mark), 2).unwrap().commit("2").unwrap();
    publish_after_kill(renamed(), &mark).unwrap();
    assert_eq!(folder.names(), ["out.csv"]);
    assert_eq!(folder.text("out.csv").unwrap(), "n\n1\n2\n");
}

#[test]
fn a_file_that_an_uploader_took_is_not_written_again() {
    let folder = Folder::new();
    let mark = killed_run(&folder);
    publish_after_kill(folder.out(), &mark).unwrap();
    fs::remove_file(folder.path("out.csv")).unwrap();
    publish_after_kill(folder.out(), &mark).unwrap();
    assert_eq!(folder.names(), [""; 0]);
}

#[test]
fn a_kill_between_link_and_unlink_is_finished() {
    for overwrite in [false, true] {
        let folder = Folder::new();
        let mark = killed_run(&folder);
        fs::hard_link(folder.path(PART), folder.path("out.csv")).unwrap();
        publish_after_kill(folder.out().overwrite(overwrite), &mark).unwrap();
        assert_eq!(folder.names(), ["out.csv"]);
        assert_eq!(folder.text("out.csv").unwrap(), "n\n1\n");
    }
}

#[test]
fn the_published_file_has_the_usual_permissions() {
    let folder = Folder::new();
    publish_after_kill(folder.out(), &killed_run(&folder)).unwrap();
    let permissions = |path| fs::metadata(path).unwrap().permissions();
    assert_eq!(permissions(folder.path("out.csv")), permissions(folder.put("usual", "")));
}

#[test]
fn paths_that_cannot_take_a_file_are_refused() {
    let folder = Folder::new();
    fs::create_dir(folder.path("directory")).unwrap();
    std::os::unix::fs::symlink(folder.put("target", ""), folder.path("link")).unwrap();
    let start =
        |name| Writing::start(CsvWriter::create(folder.path(name)).overwrite(true), None, 1);
    refused(start("absent/out.csv"), class::IO, &["absent: ", "folder does not exist"]);
    refused(start("directory"), class::CONFIG, &["a directory"]);
    refused(start("link"), class::CONFIG, &["a link"]);
    assert_eq!(folder.names(), ["directory", "link", "target"]);
}
