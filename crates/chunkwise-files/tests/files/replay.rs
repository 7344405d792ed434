//! Rejects that are exported, mended and replayed into files of their own.

use std::fs;

use chunkwise_core::{
    BatchStatus, Error, Job, JobExecution, JobInstance, JobParameters, Launcher, Point,
    RejectExport, Replay, Result, Schema, Scope, Skip, Step, Transform, class,
};
use chunkwise_files::CsvWriter;
use chunkwise_row::Row;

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

    fn replay_only(&self, numbers: &[u64], mended: &str) -> JobExecution {
        let replay = Replay::new(&self.instance, STEP, self.folder.put("mended.csv", mended))
            .only(numbers.iter().copied());
        self.launcher.replay(&self.job, replay, JobParameters::new()).unwrap().unwrap()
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

/// Refuses the pin `bad`, in a way that no mask shows.
fn picky(folder: &Folder) -> Step {
    let path = folder.path("out.csv");
    let check = |row: Row| match row.0[1].to_string().contains("bad") {
        true => Err(Error::new(class::VALIDATION, "refused")),
        false => Ok(row),
    };
    reading(folder, 2)
        .transform(Keeping(check))
        .writer_with(move |_| Ok(CsvWriter::create(&path)))
        .skip(Skip::up_to(10).on("data"))
}

#[derive(Clone)]
struct Keeping(fn(Row) -> Result<Row>);

impl Transform<Row> for Keeping {
    type Output = Row;

    fn open(&mut self, input: Option<Schema>, _: &Scope) -> Result<Option<Schema>> {
        Ok(input)
    }

    fn apply(&mut self, row: Row) -> Result<Option<Row>> {
        self.0(row).map(Some)
    }
}

#[test]
fn rejects_that_a_mask_makes_alike_are_told_apart_by_their_place() {
    let folder = Folder::new();
    let loaded = Loaded::new(&folder, "id,pin\n1,bad-a\n1,bad-b\n", picky(&folder).mask(["pin"]));
    for _ in 0..2 {
        completed(loaded.replay("id,pin\n1,bad-a\n1,b\n"));
    }
    assert_eq!(folder.text("out.replay-1.csv").unwrap(), "id,pin\n1,b\n");
    assert_eq!(folder.text("out.replay-2.csv").unwrap(), "id,pin\n");

    refused(
        outcome(&loaded.replay("id,pin\n1,b\n")),
        class::CONFIG,
        &["reject 2", "already written"],
    );
    completed(loaded.replay_only(&[1], "id,pin\n1,a\n"));
    assert_eq!(folder.text("out.replay-3.csv").unwrap(), "id,pin\n1,a\n");
}

#[test]
fn a_written_record_never_stands_in_for_an_open_one() {
    let folder = Folder::new();
    let loaded = Loaded::new(&folder, INPUT, copy_to(&folder, "out.csv"));
    completed(loaded.replay("id,pin\nx2,b\n3,c\nx5,e\n"));
    let written = ["reject 2", "already written"];
    refused(outcome(&loaded.replay_only(&[3], "id,pin\n3,c\n")), class::CONFIG, &written);
    refused(outcome(&loaded.replay("id,pin\nx2,b\n03,\"C\"\n")), class::CONFIG, &written);
    completed(loaded.replay("ID,pin\n2,b\n03,\"c\"\n5,e\n"));
    assert_eq!(folder.text("out.replay-2.csv").unwrap(), "id,pin\n2,b\n5,e\n");
}

#[test]
fn a_file_that_is_no_longer_the_export_is_refused() {
    let folder = Folder::new();
    let loaded = Loaded::new(&folder, INPUT, copy_to(&folder, "out.csv"));
    for (mended, why) in [
        ("pin,id\nb,2\nc,3\ne,5\n", "other columns"),
        ("id\n2\n3\n5\n", "other columns"),
        ("id,pin\n2,b\n3,c\n5,e\n,\n", "mended.csv:5: this record has no values"),
    ] {
        refused(outcome(&loaded.replay(mended)), class::CONFIG, &[why]);
    }
    assert_eq!(loaded.export(), "id,pin\nx2,b\nx3,c\nx5,e\n");
}

#[test]
fn stars_are_not_written_once_the_mask_is_taken_off() {
    let folder = Folder::new();
    let mut loaded =
        Loaded::new(&folder, "id,pin\nx1,4711\n", copy_to(&folder, "out.csv").mask(["pin"]));
    refused(outcome(&loaded.replay("id,pin\n1, *** \n")), class::CONFIG, &["still masked"]);
    loaded.job = job(copy_to(&folder, "out.csv"));
    refused(outcome(&loaded.replay("id,pin\n1,***\n")), class::CONFIG, &["no `mask`"]);
}

#[test]
fn a_share_of_skips_gets_the_same_verdict_at_any_chunk_size() {
    for chunk in [1, 3, 100] {
        let folder = Folder::new();
        folder.put("in.csv", format!("id\nx\ny\n{}", "1\n".repeat(50)));
        let path = folder.path("out.csv");
        let step = reading(&folder, chunk).writer_with(move |_| Ok(CsvWriter::create(&path)));
        let job = job(step.skip(Skip::up_to_percent(10.0).sample(10).on("data")));
        let ended = launcher().run(&job, JobParameters::new()).unwrap();
        refused(outcome(&ended), class::SKIP_LIMIT, &["skip limit of 10%"]);
    }
}
