//! Rejects that are exported, mended and replayed into files of their own.

use std::fs;

use chunkwise_core::{
    BatchStatus, Job, JobExecution, JobInstance, JobParameters, Launcher, Point, RejectExport,
    Replay, Skip, Step, class,
};
use chunkwise_files::CsvWriter;

use crate::engine::{KillAt, STEP, completed, job, launcher, outcome, reading, rejects};
use crate::support::{Folder, refused};

const INPUT: &str = "id,pin\n1,a\nx2,b\nx3,c\n4,d\nx5,e\n";
const WRITTEN: &str = "id,pin\n1,a\n4,d\n";
const MENDED: &str = "id,pin\n2,b\n3,c\n5,e\n";

fn copy_to(folder: &Folder, name: &str) -> Step {
    let path = folder.path(name);
    reading(folder, 2)
        .writer_with(move |_| Ok(CsvWriter::create(&path).overwrite(true)))
        .skip(Skip::up_to(10).on("data"))
}

/// An instance that has completed with rejects.
struct Loaded<'a> {
    folder: &'a Folder,
    launcher: Launcher,
    job: Job,
    instance: JobInstance,
}

impl<'a> Loaded<'a> {
    fn new(folder: &'a Folder, input: &str, step: Step) -> Self {
        folder.put("in.csv", input);
        let (launcher, job) = (launcher(), job(step));
        let instance = completed(launcher.run(&job, JobParameters::new()).unwrap()).instance;
        Self { folder, launcher, job, instance }
    }

    fn export(&self) -> String {
        let mut text = Vec::new();
        let mut export = RejectExport::new(&mut text);
        for reject in rejects(&self.launcher, &self.instance).iter().filter(|r| !r.resolved) {
            export.add(reject).unwrap();
        }
        String::from_utf8(text).unwrap()
    }

    fn replay_on(&self, launcher: &Launcher, mended: &str) -> Option<JobExecution> {
        let replay = Replay::new(&self.instance, STEP, self.folder.put("mended.csv", mended));
        launcher.replay(&self.job, replay, JobParameters::new()).unwrap()
    }

    fn replay(&self, mended: &str) -> JobExecution {
        self.replay_on(&self.launcher, mended).unwrap()
    }

    /// Whether the replay got as far as its kill.
    fn kill_replay(&self, point: Point, time: usize) -> bool {
        let doomed = self.launcher.clone().observer(KillAt::new(point, time));
        self.replay_on(&doomed, MENDED).unwrap().status != BatchStatus::Completed
    }
}

#[test]
fn each_replay_writes_a_file_of_its_own() {
    let folder = Folder::new();
    let loaded = Loaded::new(&folder, INPUT, copy_to(&folder, "out.csv"));
    assert_eq!(loaded.export(), "id,pin\nx2,b\nx3,c\nx5,e\n");
    completed(loaded.replay("id,pin\n2,b\nx3,c\n5,e\n"));
    assert_eq!(folder.text("out.replay-1.csv").unwrap(), "id,pin\n2,b\n5,e\n");
    // Whoever takes the output away must not get the same name twice.
    fs::remove_file(folder.path("out.replay-1.csv")).unwrap();
    completed(loaded.replay(&loaded.export().replace('x', "")));
    assert_eq!(folder.text("out.replay-2.csv").unwrap(), "id,pin\n3,c\n");
    assert_eq!(folder.text("out.csv").unwrap(), WRITTEN);
    assert!(loaded.replay_on(&loaded.launcher, MENDED).is_none());
}

#[test]
fn the_number_goes_before_the_extension() {
    for (name, replayed) in
        [("out", "out.replay-1"), ("a.b.csv", "a.b.replay-1.csv"), (".out", ".out.replay-1")]
    {
        let folder = Folder::new();
        completed(Loaded::new(&folder, INPUT, copy_to(&folder, name)).replay(MENDED));
        assert_eq!(folder.text(replayed).unwrap(), MENDED);
    }
}

#[test]
fn names_that_are_taken_are_passed_over() {
    let folder = Folder::new();
    let taken = ["out.replay-1.csv", "out.replay-2.csv.part"];
    for name in taken {
        folder.put(name, "theirs");
    }
    completed(Loaded::new(&folder, INPUT, copy_to(&folder, "out.csv")).replay(MENDED));
    assert_eq!(folder.text("out.replay-3.csv").unwrap(), MENDED);
    assert_eq!(taken.map(|name| folder.text(name).unwrap()), ["theirs"; 2]);
}

#[test]
fn a_killed_replay_goes_on_with_its_file() {
    for &point in Point::ALL.iter().filter(|point| **point != Point::Leased) {
        for time in 1..=2 {
            println!("{point:?} {time}");
            let folder = Folder::new();
            let loaded = Loaded::new(&folder, INPUT, copy_to(&folder, "out.csv"));
            let was_killed = loaded.kill_replay(point, time);
            assert!(was_killed || time > 1 || point == Point::JobEnded);
            loaded.replay_on(&loaded.launcher, MENDED).map(completed);
            assert_eq!(folder.names(), ["in.csv", "mended.csv", "out.csv", "out.replay-1.csv"]);
            assert_eq!(folder.text("out.replay-1.csv").unwrap(), MENDED);
            assert_eq!(folder.text("out.csv").unwrap(), WRITTEN);
        }
    }
}

#[test]
fn a_file_that_takes_the_name_meanwhile_is_not_overwritten() {
    for point in [Point::Decided, Point::Complete] {
        let folder = Folder::new();
        let loaded = Loaded::new(&folder, INPUT, copy_to(&folder, "out.csv"));
        assert!(loaded.kill_replay(point, 1));
        let theirs = folder.put("out.replay-1.csv", "theirs");
        let error = refused(outcome(&loaded.replay(MENDED)), class::CONFIG, &["already exists"]);
        assert_eq!(error.hint(), Some("move it away"));
        assert_eq!(folder.text("out.replay-1.csv").unwrap(), "theirs");
        fs::remove_file(theirs).unwrap();
        completed(loaded.replay(MENDED));
        assert_eq!(folder.text("out.replay-1.csv").unwrap(), MENDED);
    }
}

#[test]
fn masked_rejects_are_replayed_only_with_their_real_values() {
    let folder = Folder::new();
    let input = "id,pin,note\r\nx1,4711,a\r\n2,47,11,b\r\n3,\"47\"11,c\r\n";
    let loaded = Loaded::new(&folder, input, copy_to(&folder, "out.csv").mask(["pin"]));
    let export = loaded.export();
    assert_eq!(export, "id,pin,note\r\nx1,***,a\r\n2,***,***,b\r\n***\r\n");
    for (mended, place) in [
        (export.as_str(), "mended.csv:2"),
        ("id,pin,note\n1,4711,a\n2,4711,***\n3,4711,c\n", "mended.csv:3"),
    ] {
        refused(outcome(&loaded.replay(mended)), class::CONFIG, &["still masked", place]);
    }
    let real = "id,pin,note\n1,4711,a\n2,4711,b\n3,4711,c\n";
    completed(loaded.replay(real));
    assert_eq!(folder.text("out.replay-1.csv").unwrap(), real);
    let stored = rejects(&loaded.launcher, &loaded.instance);
    let texts: Vec<_> = stored.iter().map(|reject| reject.text().unwrap()).collect();
    assert_eq!(texts, [b"1,***,a", b"2,***,b", b"3,***,c"]);
}
