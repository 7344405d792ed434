//! The files that partitions write: one each, or the very one that the whole step would.

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU64};
use std::path::PathBuf;

use chunkwise_core::partition::Partitioning;
use chunkwise_core::{JobExecution, JobParameters, Launcher, Point, Scope, Skip, Step, Type};
use chunkwise_files::{
    Controls, CsvReader, CsvWriter, Field, FileOutput, FileWriter, Files, FixedWidthWriter, Format,
    JsonWriter, Placement, XmlWriter,
};
use chunkwise_row::{Aggregate, Expr};

use super::count;
use crate::engine::{KillAt, STEP, completed, job, launcher, outcome};
use crate::support::{Folder, refused};

/// Latin-1 and XML cannot hold the text of each seventh record.
fn with_input(records: usize) -> Folder {
    let (folder, record) = (Folder::new(), |id: usize| {
        let text = ["€\u{1}", "", "\"\"", "\"a,b\"", "é", "<x>", "y"][id % 7];
        format!("{id},{},{text},{}.50,2025-01-0{}T10:00:00.5Z\n", id / 5, id as i64 - 9, 1 + id % 9)
    });
    folder.put(
        "in.csv",
        format!("id,branch,text,amount,at\n{}", (0..records).map(record).collect::<String>()),
    );
    folder
}

/// Copies `in.csv`, in three partitions unless it is to stay `whole`.
fn copying<F: Format>(
    folder: &Folder,
    whole: bool,
    writer: impl Fn(PathBuf, &Scope) -> FileWriter<F> + Clone + Send + Sync + 'static,
) -> Step {
    let (input, out) = (folder.path("in.csv"), folder.path("out"));
    let types = [
        ("id", Type::Integer),
        ("branch", Type::Integer),
        ("amount", Type::Decimal),
        ("at", Type::Timestamptz),
    ];
    let files = move || Files::matching(&input, move |path| CsvReader::open(path).types(types));
    let (read, writer) = (files.clone(), move |scope: &Scope| Ok(writer(out.clone(), scope)));
    let step = Step::chunk(STEP, 4)
        .reader(move |scope| read().share_of(scope))
        .writer_with(writer.clone());
    let step = step.skip(Skip::up_to(99).on("data"));
    if whole {
        return step;
    }
    step.partitioned(move |_| {
        let partitioning =
            Partitioning::new(files().partitioner().count(count(3))).threads(count(1));
        Ok(partitioning.gather(FileOutput::new(writer.clone())))
    })
}

fn run(launcher: &Launcher, step: &Step) -> JobExecution {
    launcher.run(&job(step.clone()), JobParameters::new()).unwrap()
}

fn contents(folder: &Folder) -> BTreeMap<String, String> {
    let read = |name: String| {
        (name.clone(), std::fs::read(folder.path(&name)).unwrap().escape_ascii().to_string())
    };
    folder.names().into_iter().map(read).collect()
}

/// Also with no record, and after a kill at each point of the manager's and of the last partition's.
fn assert_joined<F: Format>(writer: fn(PathBuf) -> FileWriter<F>) {
    let points = [Point::Opened, Point::Synced, Point::Decided, Point::Complete, Point::Published];
    let kills =
        points.into_iter().flat_map(|point| [1, 3, 4, 7, 8, 9].map(|time| Some((point, time))));
    for (records, kill) in [(0, None), (23, None)].into_iter().chain(kills.map(|kill| (23, kill))) {
        let [whole, cut] = [with_input(records), with_input(records)];
        let expected =
            completed(run(&launcher(), &copying(&whole, true, move |path, _| writer(path))));
        let (launcher, step) = (launcher(), copying(&cut, false, move |path, _| writer(path)));
        let first = kill
            .map(|(point, time)| run(&launcher.clone().observer(KillAt::new(point, time)), &step));
        for (name, content) in contents(&cut).iter().filter(|(name, _)| !name.ends_with(".part")) {
            assert_eq!(content, &contents(&whole)[name], "{kill:?}");
        }
        let found =
            first.filter(|first| outcome(first).is_ok()).unwrap_or_else(|| run(&launcher, &step));
        assert_eq!(contents(&cut), contents(&whole), "{kill:?}");
        assert_eq!(
            completed(found).steps[0].totals().write_skips,
            expected.steps[0].counters.write_skips
        );
    }
}

fn latin(path: PathBuf) -> CsvWriter {
    CsvWriter::create(path).encoding("latin-1".parse().unwrap())
}

#[test]
fn csv_json_and_xml_are_joined_byte_for_byte() {
    assert_joined(latin);
    assert_joined(|path| CsvWriter::create(path).encoding("utf-16le".parse().unwrap()));
    assert_joined(JsonWriter::lines);
    assert_joined(|path| JsonWriter::array(path).records("data.items"));
    assert_joined(XmlWriter::create);
}

#[test]
fn packed_and_split_outputs_are_joined_byte_for_byte() {
    assert_joined(|path| latin(path).gzip(true));
    assert_joined(|path| {
        JsonWriter::array(path).split_rows(NonZeroU64::new(10).unwrap()).gzip(true)
    });
    assert_joined(|path| latin(path).split_by("branch").split_rows(NonZeroU64::new(3).unwrap()));
}

#[test]
fn counters_totals_and_blocks_run_through_the_joined_file() {
    assert_joined(|path| {
        let number = |expr| Field::new("number", 3).value(Expr::parse(expr).unwrap());
        let sum = || Field::new("sum", 8).aggregate(Aggregate::parse("sum(id)").unwrap());
        let controls = Controls::default()
            .group_by(["branch"])
            .record(Placement::FileHeader, [Field::new("id", 3)])
            .record(Placement::GroupHeader, [number("group_number")])
            .record(Placement::GroupTrailer, [number("group_row_number"), sum()])
            .record(Placement::FileTrailer, [number("record_number"), sum()]);
        let fields = [number("row_number"), Field::new("text", 3)];
        FixedWidthWriter::create(path, fields)
            .controls(controls)
            .block(NonZeroU16::new(10).unwrap(), '9')
    });
}

#[test]
fn a_file_in_the_way_is_refused_before_any_partition_runs() {
    for gzip in [false, true] {
        let folder = with_input(9);
        folder.put("out", "theirs");
        let execution =
            run(&launcher(), &copying(&folder, false, move |path, _| latin(path).gzip(gzip)));
        refused(outcome(&execution), "config", &["already exists"]);
        assert_eq!(
            (execution.steps.len(), folder.names()),
            (1, vec!["in.csv".to_owned(), "out".to_owned()])
        );
        completed(run(
            &launcher(),
            &copying(&folder, false, move |path, _| latin(path).gzip(gzip).overwrite(true)),
        ));
        assert_ne!(std::fs::read(folder.path("out")).unwrap(), b"theirs");
    }
}

#[test]
fn paths_all_differ_or_are_all_the_same() {
    let folder = with_input(9);
    let by_parity = |path: PathBuf, scope: &Scope| {
        latin(path.with_extension((scope.partition().unwrap().0 % 2).to_string())).overwrite(true)
    };
    refused(
        outcome(&run(&launcher(), &copying(&folder, false, by_parity))),
        "config",
        &["out.0", "same file"],
    );
    let marked =
        |path: PathBuf, _: &Scope| latin(path.with_extension("{partition}")).overwrite(true);
    refused(
        outcome(&run(&launcher(), &copying(&folder, true, marked))),
        "config",
        &["only a partitioned step"],
    );
    completed(run(&launcher(), &copying(&folder, false, marked)));
    assert_eq!(folder.names(), ["in.csv", "out.0000", "out.0001", "out.0002"]);
}

#[test]
fn pieces_that_differ_or_are_damaged_are_not_joined() {
    let folder = with_input(9);
    let unlike = |path, scope: &Scope| latin(path).delimiter(b",;,"[scope.partition().unwrap().0]);
    refused(
        outcome(&run(&launcher(), &copying(&folder, false, unlike))),
        "config",
        &["other columns or settings"],
    );

    let (folder, launcher) = (with_input(9), launcher());
    let step = copying(&folder, false, |path, _| JsonWriter::lines(path));
    run(&launcher.clone().observer(KillAt::new(Point::StepEnded, 3)), &step);
    let piece = folder.text("out.partition1.part").unwrap();
    folder.put("out.partition1.part", piece.replace("2025", "2026"));
    refused(outcome(&run(&launcher, &step)), "io", &["out.partition1.part", "no longer holds"]);
    folder.put("out.partition1.part", piece);
    completed(run(&launcher, &step));
    assert_eq!((folder.text("out").unwrap().lines().count(), folder.names().len()), (9, 2));
}

#[test]
fn a_joined_file_that_names_a_partitions_own_value_is_refused_at_once() {
    let folder = with_input(9);
    let number = || Field::new("number", 3).value(Expr::parse("step.partition").unwrap());
    let step = copying(&folder, false, move |path, _| FixedWidthWriter::create(path, [number()]));
    let execution = run(&launcher(), &step);
    refused(outcome(&execution), "config", &["step.partition", "`set`"]);
    assert_eq!(execution.steps.len(), 1);
}
