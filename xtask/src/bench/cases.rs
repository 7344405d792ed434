//! What is compared with what. To add a case, add an entry.

use std::num::NonZeroU32;

use super::database::Engine;
use super::files::FileFormat;
use crate::orders::Workload;

const ORDERS_JOB: &str = include_str!("../../bench/orders.toml");
const SKIPPING_JOB: &str = concat!(
    include_str!("../../bench/orders.toml"),
    "[step.skip]\nlimit = \"1%\"\ninclude = [\"data\"]\n"
);
const UPSERTING_JOB: &str = concat!(include_str!("../../bench/orders.toml"), "mode = \"upsert\"\n");

pub struct Case {
    pub name: &'static str,
    pub engine: Engine,
    pub ours: Load,
    pub baseline: Load,
    pub target: Target,
}

/// One way to fill or export the table `orders`, or a command on a repository.
#[derive(Clone, Copy)]
pub struct Load {
    pub loader: Loader,
    pub workload: Workload,
    /// Whether it upserts, into a table that holds half of the rows with wrong totals.
    pub upserts: bool,
}

#[derive(Clone, Copy)]
pub enum Loader {
    /// chunkwise, with the text of a job file and its parameters besides `input`.
    Job { text: &'static str, parameters: &'static [&'static str] },
    /// chunkwise with these arguments, on a repository that holds one execution for each row.
    Command(&'static [&'static str]),
    /// The database's own bulk loader, given the rows already transformed.
    Bulk,
    /// PostgreSQL's table, which holds every row, goes to a CSV file.
    Export(Exporter),
    /// chunkwise reads a file of this format, and loads nothing.
    Read(FileFormat),
}

#[derive(Clone, Copy)]
pub enum Exporter {
    Job,
    Client,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// Our time over the baseline's is at most this.
    TimeRatio(f64),
    /// As that, in at most this many MiB.
    TimeRatioWithin(f64, f64),
    /// Our bytes a second over the baseline's are at least this.
    ByteRate(f64),
    /// Our peak memory is at most this many MiB, and no more than the baseline's. One round is run.
    FlatMemory(f64),
}

pub fn all(rows: u64) -> Vec<Case> {
    use Engine::{MariaDb, Postgres, Sqlite};
    use Target::{ByteRate, FlatMemory, TimeRatio, TimeRatioWithin};

    let job = |text, workload| Load {
        loader: Loader::Job { text, parameters: &[] },
        workload,
        upserts: false,
    };
    let bulk = Load { loader: Loader::Bulk, workload: Workload::clean(rows), upserts: false };
    let staged = Load { upserts: true, ..bulk };
    let upsert = Load { upserts: true, ..job(UPSERTING_JOB, Workload::clean(rows)) };
    let plain = job(ORDERS_JOB, Workload::clean(rows));
    let tenfold = job(ORDERS_JOB, Workload::clean(rows * 10));
    let wary = job(SKIPPING_JOB, Workload::clean(rows));
    let refused = job(SKIPPING_JOB, Workload { rows, poison_every: NonZeroU32::new(1000) });
    let [export, copy_to] =
        [Exporter::Job, Exporter::Client].map(|by| Load { loader: Loader::Export(by), ..bulk });
    let among_many = |name, engine, arguments| {
        let on = |executions| Load {
            loader: Loader::Command(arguments),
            workload: Workload::clean(executions),
            upserts: false,
        };
        Case {
            name,
            engine,
            ours: on((rows / 10).max(10)),
            baseline: on(10),
            target: TimeRatio(2.0),
        }
    };
    let case = |name, engine, ours, baseline, target| Case { name, engine, ours, baseline, target };
    let read = |format, rows| Load {
        loader: Loader::Read(format),
        workload: Workload::clean(rows),
        upserts: false,
    };
    let speed = |name, format| {
        case(name, Sqlite, read(format, rows), read(FileFormat::Csv, rows), ByteRate(0.5))
    };
    let memory = |name, format| {
        case(name, Sqlite, read(format, rows * 10), read(format, rows), FlatMemory(64.0))
    };
    vec![
        case("postgres", Postgres, plain, bulk, TimeRatio(1.2)),
        case("sqlite", Sqlite, plain, bulk, TimeRatio(0.7)),
        case("mariadb", MariaDb, plain, bulk, TimeRatioWithin(1.5, 64.0)),
        case("postgres-upsert", Postgres, upsert, staged, TimeRatioWithin(1.5, 64.0)),
        case("postgres-export", Postgres, export, copy_to, TimeRatioWithin(1.5, 64.0)),
        case("postgres-skip-policy", Postgres, wary, plain, TimeRatio(1.1)),
        case("sqlite-skip-policy", Sqlite, wary, plain, TimeRatio(1.1)),
        case("postgres-refused-rows", Postgres, refused, plain, TimeRatio(3.0)),
        case("sqlite-refused-rows", Sqlite, refused, plain, TimeRatio(3.0)),
        case("memory", Postgres, tenfold, plain, FlatMemory(64.0)),
        speed("fixed-width-read", FileFormat::FixedWidth),
        speed("jsonl-read", FileFormat::JsonLines),
        memory("csv-memory", FileFormat::Csv),
        memory("gzip-memory", FileFormat::Gzip),
        memory("fixed-width-memory", FileFormat::FixedWidth),
        memory("jsonl-memory", FileFormat::JsonLines),
        memory("json-memory", FileFormat::Json),
        memory("xml-memory", FileFormat::Xml),
        among_many("postgres-launch", Postgres, &["run", "job.toml", "--next"]),
        among_many("sqlite-launch", Sqlite, &["run", "job.toml", "--next"]),
        among_many("postgres-history", Postgres, &["history", "tiny"]),
        among_many("sqlite-history", Sqlite, &["history", "tiny"]),
    ]
}
