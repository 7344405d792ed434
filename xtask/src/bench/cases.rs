//! What is compared with what. To add a case, add an entry.

use super::database::Engine;
use crate::orders::Workload;

const ORDERS_JOB: &str = include_str!("../../bench/orders.toml");

pub struct Case {
    pub name: &'static str,
    pub engine: Engine,
    pub ours: Load,
    pub baseline: Load,
    pub target: Target,
}

/// One way to fill the table `orders`.
#[derive(Clone, Copy)]
pub struct Load {
    pub loader: Loader,
    pub workload: Workload,
}

#[derive(Clone, Copy)]
pub enum Loader {
    /// chunkwise, with the text of a job file and its parameters besides `input`.
    Job { text: &'static str, parameters: &'static [&'static str] },
    /// The database's own bulk loader, given the rows already transformed.
    Bulk,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// Our time over the baseline's is at most this.
    TimeRatio(f64),
    /// Our peak memory is at most this many MiB, and no more than the baseline's. One round is run.
    FlatMemory(f64),
}

pub fn all(rows: u64) -> Vec<Case> {
    let job = |rows| Load {
        loader: Loader::Job { text: ORDERS_JOB, parameters: &[] },
        workload: Workload::clean(rows),
    };
    let bulk = Load { loader: Loader::Bulk, workload: Workload::clean(rows) };
    vec![
        Case {
            name: "postgres",
            engine: Engine::Postgres,
            ours: job(rows),
            baseline: bulk,
            target: Target::TimeRatio(1.2),
        },
        Case {
            name: "sqlite",
            engine: Engine::Sqlite,
            ours: job(rows),
            baseline: bulk,
            target: Target::TimeRatio(0.7),
        },
        Case {
            name: "memory",
            engine: Engine::Postgres,
            ours: job(rows * 10),
            baseline: job(rows),
            target: Target::FlatMemory(64.0),
        },
    ]
}
