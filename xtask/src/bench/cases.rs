//! What is compared with what. To add a case, add an entry.

use std::num::NonZeroU32;

use super::database::Engine;
use super::files::FileFormat;
use super::patterns::{Broker, Pattern};
use crate::orders::Workload;

pub const ORDERS_JOB: &str = include_str!("../../bench/orders.toml");
const SKIPPING_JOB: &str = concat!(
    include_str!("../../bench/orders.toml"),
    "[step.skip]\nlimit = \"1%\"\ninclude = [\"data\"]\n"
);
const UPSERTING_JOB: &str = concat!(include_str!("../../bench/orders.toml"), "mode = \"upsert\"\n");

const COMPUTING_JOB: &str = include_str!("../../bench/computing.toml");
const WAITING_JOB: &str = include_str!("../../bench/waiting.toml");
/// So few that what a partition itself costs is most of its time.
const ROWS_OF_A_SMALL_PARTITION: u64 = 100;

macro_rules! in_partitions {
    ($count:literal) => {
        concat!(
            include_str!("../../bench/orders.toml"),
            "[step.partition]\nthreads = 2\ncount = ",
            $count
        )
    };
}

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
    /// chunkwise finishes the plain load, which was killed when nine tenths were committed.
    Restart,
    /// The plain load, behind one of no orders that has created our tables, as Spring's are beforehand.
    Routine,
    /// Spring Batch 6, with the chunk size that suits it best.
    Spring,
    /// The orders are transformed into a CSV file.
    Copy(By),
    /// PostgreSQL's table, which holds every row, goes to a CSV file.
    Export(By),
    /// chunkwise reads a file of this format, and loads nothing.
    Read(FileFormat),
    /// `chunkwise serve` runs the plain load, with its repository in the target.
    Served { is_watched: bool },
    /// The orders go through two resources.
    Through(Pattern),
}

#[derive(Clone, Copy)]
pub enum By {
    Job,
    /// `psql` or DuckDB.
    Peer,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// Our time over the baseline's is at most this.
    TimeRatio(f64),
    /// As that, in at most this many MiB.
    TimeRatioWithin(f64, f64),
    /// Our time for each row over the baseline's is at most this.
    TimeRatioForEachRow(f64),
    /// There is none: the ratio of the times is a pattern's cost.
    Cost,
    /// Our bytes a second over the baseline's are at least this.
    ByteRate(f64),
    /// Our peak memory is at most this many MiB, and no more than the baseline's. One round is run.
    FlatMemory(f64),
}

impl Case {
    pub fn broker(&self) -> Option<Broker> {
        if let Loader::Through(pattern) = self.ours.loader { pattern.broker() } else { None }
    }
}

pub fn all(rows: u64) -> Vec<Case> {
    use Engine::{MariaDb, Postgres, Sqlite};
    use Target::{ByteRate, Cost, FlatMemory, TimeRatio, TimeRatioForEachRow, TimeRatioWithin};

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
        [By::Job, By::Peer].map(|by| Load { loader: Loader::Export(by), ..bulk });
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
    let through = |pattern, rows| Load {
        loader: Loader::Through(pattern),
        workload: Workload::clean(rows),
        upserts: false,
    };
    let xa = |name, second| {
        case(
            name,
            second,
            through(Pattern::Xa(second), rows),
            through(Pattern::TwoLoads(second), rows),
            TimeRatio(1.3),
        )
    };
    let messages = rows.div_ceil(5);
    let cost = |name, pattern| {
        case(
            name,
            Postgres,
            through(pattern, messages),
            job(ORDERS_JOB, Workload::clean(messages)),
            Cost,
        )
    };
    let from = |broker, reader, writer, step| Pattern::From { broker, reader, writer, step };
    let deduplicating = from(Broker::RabbitMq, ", dedup = { key = 'id' }", "", "");
    let threads = |name, text, parameters: &'static [&'static str], rows, limit| {
        let on = |parameters| Load {
            loader: Loader::Job { text, parameters },
            ..job(text, Workload::clean(rows))
        };
        case(name, Postgres, on(parameters), on(&["threads=1"]), TimeRatio(limit))
    };
    let served = |is_watched| Load { loader: Loader::Served { is_watched }, ..plain };
    let small = |text, count| job(text, Workload::clean(count * ROWS_OF_A_SMALL_PARTITION));
    let by = |loader| Load { loader, ..plain };
    let small_chunks = by(Loader::Job { text: ORDERS_JOB, parameters: &["chunk=1000"] });
    let of_ten = |load| Load { workload: Workload::clean(10), ..load };
    vec![
        case("postgres", Postgres, plain, bulk, TimeRatio(1.0)),
        case("spring", Postgres, plain, by(Loader::Spring), TimeRatio(0.2)),
        case("postgres-small-chunks", Postgres, small_chunks, bulk, TimeRatio(1.4)),
        case("sqlite", Sqlite, plain, bulk, TimeRatio(0.55)),
        case("csv", Sqlite, by(Loader::Copy(By::Job)), by(Loader::Copy(By::Peer)), TimeRatio(0.9)),
        case(
            "ten-rows",
            Postgres,
            of_ten(by(Loader::Routine)),
            of_ten(by(Loader::Spring)),
            TimeRatio(0.05),
        ),
        case("restart", Postgres, by(Loader::Restart), plain, TimeRatio(0.2)),
        case("mariadb", MariaDb, plain, bulk, TimeRatioWithin(1.5, 64.0)),
        case("postgres-upsert", Postgres, upsert, staged, TimeRatioWithin(1.5, 64.0)),
        case("postgres-export", Postgres, export, copy_to, TimeRatioWithin(1.2, 64.0)),
        case("postgres-skip-policy", Postgres, wary, plain, TimeRatio(1.1)),
        case("sqlite-skip-policy", Sqlite, wary, plain, TimeRatio(1.1)),
        case("postgres-refused-rows", Postgres, refused, plain, TimeRatio(2.0)),
        case("sqlite-refused-rows", Sqlite, refused, plain, TimeRatio(3.0)),
        case("tenfold", Postgres, tenfold, plain, TimeRatioWithin(11.0, 64.0)),
        threads("threads-cpu", COMPUTING_JOB, &["threads=2"], rows.div_ceil(10), 0.65),
        threads("threads-waiting", WAITING_JOB, &["threads=16"], rows.div_ceil(1250), 0.1),
        case(
            "many-partitions",
            Postgres,
            small(in_partitions!(1000), 1000),
            small(in_partitions!(100), 100),
            TimeRatioForEachRow(1.2),
        ),
        case(
            "postgres-partitioned",
            Postgres,
            job(in_partitions!(2), Workload::clean(rows)),
            bulk,
            TimeRatio(0.8),
        ),
        xa("xa-postgres", Postgres),
        xa("xa-mariadb", MariaDb),
        case(
            "queue-dedup",
            Postgres,
            through(deduplicating, messages),
            through(Pattern::BareConsumer, messages),
            TimeRatio(2.0),
        ),
        cost("cost-shared-resource", Pattern::Shared),
        cost("cost-file", Pattern::WithFile),
        cost("cost-xa", Pattern::Xa(Postgres)),
        cost("cost-table-queue", from(Broker::Table, "", "", "")),
        cost("cost-best-effort", from(Broker::RabbitMq, "", "", "")),
        cost("cost-dedup", deduplicating),
        cost(
            "cost-idempotent",
            from(Broker::RabbitMq, "", ", mode = 'upsert', idempotent = true", ""),
        ),
        cost(
            "cost-jms-two-phases",
            from(
                Broker::Jms,
                "",
                "",
                "transaction = { connection = 'broker', coordination = 'xa' }",
            ),
        ),
        cost("cost-from-kafka", from(Broker::Kafka, "", "", "")),
        cost("cost-to-kafka", Pattern::To(Broker::Kafka)),
        cost("cost-publish", Pattern::To(Broker::RabbitMq)),
        cost("cost-outbox", Pattern::Outbox),
        speed("fixed-width-read", FileFormat::FixedWidth),
        speed("jsonl-read", FileFormat::JsonLines),
        memory("csv-memory", FileFormat::Csv),
        memory("gzip-memory", FileFormat::Gzip),
        memory("fixed-width-memory", FileFormat::FixedWidth),
        memory("jsonl-memory", FileFormat::JsonLines),
        memory("json-memory", FileFormat::Json),
        memory("xml-memory", FileFormat::Xml),
        case("postgres-console", Postgres, served(true), served(false), TimeRatio(1.05)),
        among_many("postgres-launch", Postgres, &["run", "job.toml", "--next"]),
        among_many("sqlite-launch", Sqlite, &["run", "job.toml", "--next"]),
        among_many("postgres-history", Postgres, &["history", "tiny"]),
        among_many("sqlite-history", Sqlite, &["history", "tiny"]),
    ]
}
