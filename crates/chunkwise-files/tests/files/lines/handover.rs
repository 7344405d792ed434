//! Steps that failed under Spring Batch, as its repository and its files show them.

use std::num::NonZeroU64;

use chunkwise_core::{Error, Job, JobParameters, Launcher, Point, Result, Skip, Step, class};
use chunkwise_files::{Files, LinesReader, LinesWriter};

use super::commas;
use crate::engine::{KillAt, STEP, job, launcher, outcome};
use crate::support::{Folder, refused};

const OFFSET: &str = "org.springframework.batch.core.step.item.ChunkMonitor.OFFSET";

/// A launcher whose one instance has failed under Spring Batch, with this step context.
fn failed(context: &[(&str, i64)]) -> Launcher {
    let (launcher, step) = (launcher(), Step::late(STEP, |_| Err(Error::config("it fails"))));
    let mut step = launcher.run(&job(step), JobParameters::new()).unwrap().steps.remove(0);
    (step.details.by_spring, step.counters.commits) = (true, 1);
    context.iter().for_each(|(key, value)| step.context.put(*key, *value));
    launcher.repository().correct_step(&step).unwrap();
    launcher
}

/// Copies `in*` to `out`, or to `out.1` and so on with two lines each.
fn copy(folder: &Folder, is_split: bool) -> Job {
    let (input, output) =
        (folder.path("in*"), folder.path(if is_split { "out.{number}" } else { "out" }));
    let open = |path: &std::path::Path| {
        LinesReader::open(path).comments(["#"]).skip_lines(1).layout("*", commas(&["n"]))
    };
    let step = Step::chunk(STEP, 2)
        .reader(move |_| {
            Ok(Files::matching(&input, open).spring_names(
                vec!["x".into(), "r".into()],
                vec!["rs".into()],
                0,
            ))
        })
        .writer_with(move |_| {
            let writer =
                LinesWriter::create(&output).spring_names(vec!["w".into()], vec!["ws".into()]);
            Ok(if is_split {
                writer.split_rows(NonZeroU64::new(2).unwrap()).overwrite(true)
            } else {
                writer
            })
        });
    job(step.skip(Skip::up_to(9).on("data")))
}

fn inputs() -> Folder {
    let folder = Folder::new();
    folder.put("in1", "n\n1\n");
    folder.put("in2", "n\n#comment\n2\nbad,line\n3\n");
    folder.put("in3", "n\n4\n5\n6\n");
    folder
}

fn run(launcher: &Launcher, job: &Job) -> Result<()> {
    outcome(&launcher.run(job, JobParameters::new()).unwrap())
}

#[test]
fn each_record_lands_once_wherever_the_takeover_is_killed() {
    let points = [
        Point::Claimed,
        Point::Acquired,
        Point::Opened,
        Point::Written,
        Point::Synced,
        Point::Decided,
        Point::Complete,
        Point::Published,
    ];
    let context =
        [("rs.resourceIndex", 1), ("r.read.count", 2), ("w.current.count", 4), ("w.written", 2)];
    for point in points {
        let (folder, launcher) = (inputs(), failed(&context));
        folder.put("out", "1\n2\n3\nhal");
        let job = copy(&folder, false);
        let killed =
            launcher.clone().observer(KillAt::new(point, 1)).run(&job, JobParameters::new());
        assert!(!killed.is_ok_and(|execution| outcome(&execution).is_ok()), "{point:?}");
        run(&launcher, &job).unwrap();
        assert_eq!(folder.text("out").unwrap(), "1\n2\n3\n4\n5\n6\n", "{point:?}");
        assert_eq!(folder.names(), ["in1", "in2", "in3", "out"], "{point:?}");
    }
}

#[test]
fn a_scan_and_a_split_go_on_where_they_stood() {
    for (scanned, rows, second) in [(2, 1, "3\nhal"), (1, 0, "hal")] {
        let reader = [("rs.resourceIndex", 0), ("r.read.count", 1), (OFFSET, scanned)];
        let writer = [
            ("ws.resource.index", 2),
            ("ws.resource.item.count", rows),
            ("w.current.count", 2),
            ("w.written", 1),
        ];
        let folder = inputs();
        folder.put("out.1", "1\n2\n");
        folder.put("out.2", second);
        run(&failed(&[&reader[..], &writer].concat()), &copy(&folder, true)).unwrap();
        let outputs = ["out.1", "out.2", "out.3"].map(|name| folder.text(name).unwrap());
        assert_eq!(outputs, ["1\n2\n", "3\n4\n", "5\n6\n"]);
    }
}

#[test]
fn files_that_do_not_bear_the_counts_out_are_refused_and_left_alone() {
    let cases = [
        (0, 1, Some(9), class::IO, "has 4 bytes, and 9"),
        (0, 1, Some(3), class::CONFIG, "are not the 1 lines"),
        (0, 1, None, class::CONFIG, "no position that this writer"),
        (0, 3, Some(2), class::CHANGED_INPUT, "it now has 1"),
        (4, 1, Some(2), class::CHANGED_INPUT, "4 files"),
    ];
    for (files, reads, length, class, phrase) in cases {
        let mut context =
            vec![("rs.resourceIndex", files), ("r.read.count", reads), ("w.written", 1)];
        context.extend(length.map(|length| ("w.current.count", length)));
        let folder = inputs();
        folder.put("out", "1\n2\n");
        refused(run(&failed(&context), &copy(&folder, false)), class, &[phrase]);
        assert_eq!((folder.text("out").unwrap(), folder.names().len()), ("1\n2\n".to_owned(), 4));
    }
}
