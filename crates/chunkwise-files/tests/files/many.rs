//! Several files as one input.

use std::fs;

use chunkwise_core::{
    Job, JobParameters, LaunchError, Launcher, Point, Replay, Skip, Step, Type, class,
};
use chunkwise_files::{CsvReader, CsvWriter, Files};

use crate::engine::{KillAt, STEP, completed, job, launcher, outcome};
use crate::support::{Folder, refused};

fn merging(folder: &Folder) -> Job {
    let (pattern, out) = (folder.path("in-*.csv"), folder.path("out.csv"));
    let reader = move |_: &_| {
        let files =
            Files::matching(&pattern, |path| CsvReader::open(path).types([("n", Type::Integer)]));
        Ok(files.file_column("file").line_column("line"))
    };
    job(Step::chunk(STEP, 2)
        .reader(reader)
        .writer_with(move |_| Ok(CsvWriter::create(&out)))
        .skip(Skip::up_to(1).on("data")))
}

/// A run that was killed with one row of the second file committed.
fn begun(folder: &Folder) -> Launcher {
    for (name, text) in [
        ("in-b.csv", "n\n1\n"),
        ("in-c.csv", "n\n2\nx\n"),
        ("in-d.csv", "n\n"),
        ("in-e.csv", "n\n\n4\n"),
        ("in-f.csv.part", "n\n9\n"),
    ] {
        folder.put(name, text);
    }
    let launcher = launcher();
    launcher
        .clone()
        .observer(KillAt::new(Point::Decided, 1))
        .run(&merging(folder), JobParameters::new())
        .unwrap();
    launcher
}

#[test]
fn a_restart_knows_files_by_name_and_a_replay_keeps_their_places() {
    let folder = Folder::new();
    let launcher = begun(&folder);
    fs::remove_file(folder.path("in-b.csv")).unwrap();
    folder.put("in-a.csv", "n\n0\n");
    let ended = completed(launcher.run(&merging(&folder), JobParameters::new()).unwrap());
    assert_eq!(
        folder.text("out.csv").unwrap(),
        "n,file,line\n1,in-b.csv,2\n2,in-c.csv,2\n0,in-a.csv,2\n4,in-e.csv,3\n"
    );

    let replay = Replay::new(&ended.instance, STEP, folder.put("mended.csv", "n\n3\n"));
    completed(launcher.replay(&merging(&folder), replay, JobParameters::new()).unwrap().unwrap());
    assert_eq!(folder.text("out.replay-1.csv").unwrap(), "n,file,line\n3,in-c.csv,3\n");
}

#[test]
fn a_finished_file_may_neither_change_nor_grow() {
    for text in ["n\n7\n", "n\n1\n5\n"] {
        let folder = Folder::new();
        let launcher = begun(&folder);
        folder.put("in-b.csv", text);
        let Err(LaunchError::Refused(error)) =
            launcher.run(&merging(&folder), JobParameters::new())
        else {
            panic!("{text}")
        };
        refused(Err::<(), _>(error), class::CHANGED_INPUT, &["in-b.csv"]);
    }
}

#[test]
fn no_file_or_one_with_other_columns_fails_before_any_row() {
    let folder = Folder::new();
    let run = || launcher().run(&merging(&folder), JobParameters::new()).unwrap();
    refused(outcome(&run()), class::IO, &["no file matches"]);
    folder.put("in-a.csv", "n\n1\n2\n3\n");
    folder.put("in-b.csv", "n,m\n1,2\n");
    let ended = run();
    refused(outcome(&ended), class::CONFIG, &["in-b.csv", "other columns than in-a.csv"]);
    assert_eq!(ended.steps[0].counters.written, 0);
}
