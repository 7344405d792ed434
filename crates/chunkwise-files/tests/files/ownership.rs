//! Whose a part file is, while a step has committed none of its bytes.

use std::fs;

use chunkwise_core::{SavedState, class};

use crate::support::{Folder, Writing, acquired, refused};

const PART: &str = "out.csv.part";

/// A writer that is ready for its first chunk, and the mark of its opening commit.
fn opened(folder: &Folder, committed: Option<&SavedState>, epoch: u64) -> (Writing, SavedState) {
    let (mut writing, mark) = acquired(folder, committed, epoch);
    writing.file().rewind(&mark).unwrap();
    (writing, mark)
}

fn finish(folder: &Folder, committed: &SavedState, epoch: u64) -> String {
    let (mut writing, _) = opened(folder, Some(committed), epoch);
    let end = writing.commit("last").unwrap();
    writing.file().publish(&end).unwrap();
    assert_eq!(folder.names(), ["out.csv"]);
    folder.text("out.csv").unwrap()
}

#[test]
fn a_run_that_committed_nothing_leaves_the_output_of_another_alone() {
    for leaves_empty_file in [false, true] {
        let folder = Folder::new();
        let (mut first, ours) = opened(&folder, None, 1);
        if leaves_empty_file {
            first.commit("uncommitted").unwrap();
            folder.put(PART, "");
            // A second name lets the file outlast the writer's cleaning up, as after a kill.
            fs::hard_link(folder.path(PART), folder.path("kept")).unwrap();
        }
        drop(first);
        if leaves_empty_file {
            fs::rename(folder.path("kept"), folder.path(PART)).unwrap();
        }
        let (mut other, _) = opened(&folder, None, 1);
        let theirs = other.commit("theirs").unwrap();
        refused(Writing::start(folder.out(), Some(&ours), 2), class::CONFIG, &["is writing"]);
        drop(other);
        let again = Writing::start(folder.out(), Some(&ours), 3);
        refused(again, class::CONFIG, &[PART, "unfinished output of another run"]);
        assert_eq!(finish(&folder, &theirs, 2), "n\ntheirs\nlast\n");
    }
}

#[test]
fn uncommitted_bytes_of_the_first_chunk_are_taken_back() {
    let folder = Folder::new();
    let (mut killed, mark) = opened(&folder, None, 1);
    killed.commit("uncommitted").unwrap();
    drop(killed);
    assert_eq!(finish(&folder, &mark, 2), "n\nlast\n");
}

#[test]
fn they_are_taken_back_wherever_a_takeover_is_killed() {
    for (renames, old_owner_ends) in [(false, false), (false, true), (true, false), (true, true)] {
        let folder = Folder::new();
        let (mut paused, mut mark) = opened(&folder, None, 1);
        paused.commit("uncommitted").unwrap();
        for epoch in 2..4 {
            let (mut successor, opening) = acquired(&folder, Some(&mark), epoch);
            mark = opening;
            if renames {
                successor.file().rewind(&mark).unwrap();
                successor.commit("also uncommitted").unwrap();
            }
        }
        let _still_paused = (!old_owner_ends).then_some(paused);
        assert_eq!(finish(&folder, &mark, 4), "n\nlast\n");
    }
}

#[test]
fn a_stranger_that_was_taken_for_a_paused_owner_is_not_replaced() {
    let folder = Folder::new();
    let (mut stranger, _) = opened(&folder, None, 1);
    let (mut ours, mark) = acquired(&folder, None, 2);
    stranger.commit("theirs").unwrap();
    refused(ours.file().rewind(&mark), class::CONFIG, &["another run"]);
    assert_eq!(folder.text(PART).unwrap(), "n\ntheirs\n");
}

#[test]
fn nobody_is_told_to_remove_a_missing_part_file() {
    let folder = Folder::new();
    let mark = opened(&folder, None, 1).0.commit("1").unwrap();
    fs::remove_file(folder.path(PART)).unwrap();
    let resumed = Writing::start(folder.out(), Some(&mark), 2);
    let error = refused(resumed, class::IO, &["missing", "other identifying parameters"]);
    assert!(!error.hint().unwrap().contains("remove"));
}
