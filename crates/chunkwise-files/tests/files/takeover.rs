//! A part file whose lock is held: by a paused owner, or by a stranger.

use chunkwise_core::class;

use crate::support::{Folder, Writing, acquired, refused, row};

const PART: &str = "out.csv.part";

#[test]
fn a_paused_owner_cannot_touch_the_output_when_it_wakes() {
    let folder = Folder::new();
    let mut old = Writing::start(folder.out(), None, 1).unwrap();
    let committed = old.commit("1").unwrap();
    let uncommitted = old.commit("old").unwrap();

    let (mut new, mark) = acquired(&folder, Some(&committed), 2);
    assert_eq!(folder.text(PART).unwrap(), "n\n1\nold\n");
    assert_eq!(folder.text("out.csv.part.2").unwrap(), "n\n1\n");
    new.file().rewind(&mark).unwrap();
    let end = new.commit("new").unwrap();

    refused(old.file().publish(&uncommitted), class::IO, &["replaced"]);
    old.file().rewind(&committed).unwrap();
    new.file().publish(&end).unwrap();
    old.write(&[row(&["late"])]).unwrap();
    drop(old);
    assert_eq!(folder.names(), ["out.csv"]);
    assert_eq!(folder.text("out.csv").unwrap(), "n\n1\nnew\n");
}

#[test]
fn a_stale_acquire_harms_nothing_and_leaves_nothing() {
    let folder = Folder::new();
    let committed = Writing::start(folder.out(), None, 1).unwrap().commit("1").unwrap();
    let mut new = Writing::start(folder.out(), Some(&committed), 3).unwrap();
    new.commit("2").unwrap();
    drop(acquired(&folder, Some(&committed), 2));
    assert_eq!(folder.names(), [PART]);
    let end = new.commit("3").unwrap();
    new.file().publish(&end).unwrap();
    assert_eq!(folder.text("out.csv").unwrap(), "n\n1\n2\n3\n");
}

#[test]
fn an_owner_paused_before_its_rename_can_no_longer_make_it() {
    let folder = Folder::new();
    let mut first = Writing::start(folder.out(), None, 1).unwrap();
    let committed = first.commit("1").unwrap();
    let (mut second, mark) = acquired(&folder, Some(&committed), 2);
    let mut third = Writing::start(folder.out(), Some(&committed), 3).unwrap();
    third.commit("2").unwrap();
    refused(second.file().rewind(&mark), class::IO, &["cannot take over"]);
    drop((first, second));
    assert_eq!(folder.names(), [PART]);
    assert_eq!(folder.text(PART).unwrap(), "n\n1\n2\n");
}

#[test]
fn only_copies_of_lower_epochs_are_removed() {
    let folder = Folder::new();
    let kept = ["other.csv.part.1", "out.csv.part.01", "out.csv.part.10", "out.csv.part.bak"];
    for name in kept.iter().chain(&["out.csv.part.1", "out.csv.part.8"]) {
        folder.put(name, "x");
    }
    drop(acquired(&folder, None, 9));
    assert_eq!(folder.names(), kept);
}

#[test]
fn an_owner_paused_before_its_first_commit_is_replaced() {
    let folder = Folder::new();
    let old = acquired(&folder, None, 1);
    let mut new = Writing::start(folder.out(), None, 2).unwrap();
    drop(old);
    let end = new.commit("1").unwrap();
    new.file().publish(&end).unwrap();
    assert_eq!(folder.text("out.csv").unwrap(), "n\n1\n");
}

#[test]
fn a_live_stranger_is_never_replaced() {
    let folder = Folder::new();
    let ours = Writing::start(folder.out(), None, 1).unwrap().commit("ours").unwrap();
    let mut stranger = Writing::start(folder.out().overwrite(true), None, 1).unwrap();
    let refuse = |committed, epoch| {
        let started = Writing::start(folder.out().overwrite(true), committed, epoch);
        refused(started, class::CONFIG, &[PART, "another run"]);
    };
    refuse(None, 1);
    let end = stranger.commit("theirs").unwrap();
    refuse(None, 2);
    refuse(Some(&ours), 2);
    stranger.file().publish(&end).unwrap();
    assert_eq!(folder.names(), ["out.csv"]);
    assert_eq!(folder.text("out.csv").unwrap(), "n\ntheirs\n");
}
