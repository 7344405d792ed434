//! Output that is split or packed, and packed input.

use std::fs;
use std::io::Write;
use std::num::NonZeroU64;

use chunkwise_core::{Counters, JobParameters, Point, Skip, Step, class};
use chunkwise_files::{CsvReader, CsvWriter, Input};
use chunkwise_testkit::conformance;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::engine::{KillAt, completed, job, launcher, outcome, reading};
use crate::support::{Folder, Reading, read_all, refused, row, texts};

const TWO: NonZeroU64 = NonZeroU64::new(2).unwrap();

fn gzip(text: &str) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::default());
    packed.write_all(text.as_bytes()).unwrap();
    packed.finish().unwrap()
}

#[test]
fn a_split_and_packed_output_conforms() {
    let folder = Folder::new();
    let rows = ["a", "b", "a", "a", "b"].map(|cell| row(&[cell]));
    let build = |trial: &str| {
        fs::create_dir_all(folder.path(trial)).unwrap();
        CsvWriter::create(folder.path(trial).join("o.csv.gz")).split_rows(TWO)
    };
    let published = |trial: &str| {
        let read = |part| fs::read(folder.path(trial).join(format!("o-000{part}.csv.gz"))).ok();
        read(1).map(|first| [Some(first), read(2), read(3), read(4)])
    };
    let files = conformance::rewindable(build, Some(&texts(&["n"])), &rows, published);
    assert_eq!(
        files,
        [Some("n\na\nb\n"), Some("n\na\na\n"), Some("n\nb\n"), None].map(|text| text.map(gzip))
    );
}

fn by_pin(folder: &Folder, chunk: usize) -> Step {
    let path = folder.path("{value}.csv");
    let step = reading(folder, chunk).writer_with(move |_| {
        Ok(CsvWriter::create(&path).split_by("pin").split_rows(TWO).max_files(6))
    });
    step.skip(Skip::up_to(1).on("data"))
}

#[test]
fn each_value_has_its_files_within_the_folder_whatever_kills_the_run() {
    let input = format!(
        "id,pin\n1,a\n2,../up\n3,a\n4,\n5,{}\n6,a\n7,é {{part}}\n8,\"\"\n",
        "x".repeat(200)
    );
    for (point, chunk) in Point::ALL.iter().flat_map(|point| [(*point, 1), (*point, 100)]) {
        let (folder, launcher) = (Folder::new(), launcher());
        folder.put("in.csv", &input);
        let job = job(by_pin(&folder, chunk));
        for time in [1, 2, 3, 999] {
            drop(
                launcher.clone().observer(KillAt::new(point, time)).run(&job, JobParameters::new()),
            );
        }
        let names = [
            "%2E.%2Fup-0001.csv",
            "%EMPTY-0001.csv",
            "%NULL-0001.csv",
            "a-0001.csv",
            "a-0002.csv",
            "in.csv",
            "é%20%7Bpart%7D-0001.csv",
        ];
        assert_eq!(folder.names(), names, "{point:?}");
        assert_eq!(
            ["a-0001.csv", "a-0002.csv"].map(|name| folder.text(name).unwrap()),
            ["id,pin\n1,a\n3,a\n", "id,pin\n6,a\n"]
        );
    }
}

#[test]
fn a_file_in_the_way_or_too_many_files_stop_a_split() {
    let (folder, launcher) = (Folder::new(), launcher());
    folder.put("in.csv", "id,pin\n1,a\n2,b\n");
    let (theirs, job) = (folder.put("b-0001.csv", "theirs"), job(by_pin(&folder, 1)));
    refused(
        outcome(&launcher.run(&job, JobParameters::new()).unwrap()),
        class::CONFIG,
        &["b-0001.csv", "already exists"],
    );
    fs::remove_file(theirs).unwrap();
    let Counters { written, .. } =
        completed(launcher.run(&job, JobParameters::new()).unwrap()).steps[0].totals();
    assert_eq!((written, folder.text("a-0001.csv").unwrap()), (2, "id,pin\n1,a\n".to_owned()));

    folder.put("in.csv", format!("id,pin\n{}", "1,c\n".repeat(13)));
    refused(
        outcome(&launcher.run(&job, JobParameters::new().with("again", 1)).unwrap()),
        class::CONFIG,
        &["more than 6 files"],
    );
}

#[test]
fn packed_input_is_read_through_all_its_members_and_resumed() {
    let folder = Folder::new();
    let packed = [gzip("n\n1\n2"), gzip("2\n3\n")].concat();
    let path = folder.put("in.csv.gz", &packed);
    let mut reading = Reading::start(CsvReader::open(&path)).unwrap();
    reading.read().unwrap();
    let rest = Reading::resume(CsvReader::open(&path), &reading.position()).unwrap().rest();
    assert_eq!(rest.unwrap(), [row(&["22"]), row(&["3"])]);

    refused(read_all(folder.csv(&packed)), class::CONFIG, &["gzip = true"]);
    assert_eq!(
        read_all(CsvReader::open(Input::from(folder.path("in.csv")).gzip(true))).unwrap().len(),
        3
    );
    refused(
        read_all(CsvReader::open(folder.put("cut.gz", &packed[..packed.len() - 3]))),
        class::IO,
        &["cut.gz", "cut off"],
    );
}
