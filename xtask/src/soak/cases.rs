//! Which example runs where, under which fault, and how often.

use super::example::{Example, Input};

/// A set of servers, whose cases run one after another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Sqlite,
    Postgres,
    /// With PostgreSQL as the second database.
    MariaDb,
    /// With SQLite.
    RabbitMq,
    /// With PostgreSQL.
    Artemis,
    /// With SQLite.
    Kafka,
}

/// What happens to a run before its kills.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    None,
    /// The lane's server crashes, and starts again.
    Restart,
    /// A connection to it loses a request or a reply, and breaks.
    Cut,
    /// The process sleeps beyond its lease, and wakes up after another has taken over.
    Pause,
    /// No file can grow any more.
    FullDisk,
}

impl Fault {
    pub const ALL: [Self; 5] = [Self::None, Self::Restart, Self::Cut, Self::Pause, Self::FullDisk];

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "kills",
            Self::Restart => "restart",
            Self::Cut => "cut",
            Self::Pause => "pause",
            Self::FullDisk => "full-disk",
        }
    }
}

pub struct Case {
    pub lane: Lane,
    pub example: &'static Example,
    pub fault: Fault,
    pub runs: u64,
    /// Its place among all cases, so that each has seeds of its own.
    pub number: u64,
}

impl Case {
    pub fn job(&self) -> String {
        format!("{:?}/{}", self.lane, self.example.name).to_lowercase()
    }

    pub fn name(&self) -> String {
        format!("{}/{}", self.job(), self.fault.name())
    }
}

const fn example(name: &'static str, parameters: &'static [&'static str]) -> Example {
    Example { name, jobs: &["job.toml"], parameters, chunk: 1, input: None, marker: None }
}

const ORDERS: Example = Example {
    chunk: 5,
    input: Some(("orders.csv", |n| {
        let (id, status) = (2000 + n, if n % 7 == 0 { "CANCELLED" } else { "PAID" });
        format!("{id},Ada,ada@example.com,Mug,{n}.25,2,{status},2025-03-0{}", 1 + n % 9)
    })),
    ..example("orders", &[])
};
const PARTITIONED: Example = Example {
    chunk: 2,
    input: Some(("readings.csv", |n| format!("M-{},2025-03-0{},{n}.5", 500 + n / 2, 1 + n % 2))),
    ..example("partitioned", &[])
};
const BILLING: Example = example("billing", &["from=2025-01-01", "until=2025-02-01"]);
const CARDS: Example = Example {
    marker: Some("sample.dat.done"),
    ..example("card-reconciliation", &["day=2025-01-31", "input=sample.dat"])
};
const CNAB: Example = example("cnab240-return", &["input=sample.RET"]);
const EXPORT: Example = Example {
    chunk: 5,
    input: Some(("orders.csv", |n| format!("{},OPEN,,{n}.50,2025-01-29 10:00:00", 100 + n))),
    ..example("incremental-export", &["night=2025-01-31"])
};
const MAINFRAME: Example = example("mainframe-daily", &[]);
const NACHA_IMPORT: Example = example("nacha-import", &["input=payroll.ach"]);
const NACHA_PAYOUT: Example = example("nacha-payout", &["created=2025-01-31T18:30:00"]);
const PRICES: Example = example("price-list", &["day=2025-01-31"]);
const SHARED: Example = example("shared-resource", &[]);
/// The amounts are so small that no account runs dry, in whatever order they come.
const TRANSFERS: Option<Input> =
    Some(("transfers.csv", |n| format!("{},{},{n}", 1 + n % 3, 1 + (n + 1) % 3)));
const TRANSFER: Example = Example { chunk: 5, input: TRANSFERS, ..example("transfer", &[]) };
const TRANSFER_JMS: Example = Example {
    jobs: &["send.toml", "job.toml"],
    chunk: 5,
    input: TRANSFERS,
    ..example("transfer-jms", &[])
};
const STOCK: Example = Example {
    jobs: &["send.toml", "job.toml"],
    chunk: 5,
    input: Some(("orders.csv", |n| format!("{},kettle,{n}", 2000 + n))),
    ..example("stock", &[])
};
const OUTBOX: Example = Example {
    jobs: &["job.toml", "receive.toml"],
    chunk: 5,
    input: Some(("orders.csv", |n| format!("{},Harbour Bakery,{n}.10", 100 + n))),
    ..example("outbox", &[])
};
const KAFKA: Example = Example {
    jobs: &["publish.toml", "job.toml"],
    chunk: 10,
    input: Some(("payments.csv", |n| format!("{},account-{},{n}.10", 100 + n, n % 5))),
    ..example("kafka", &[])
};

/// The runs for each of [`Fault::ALL`]. A lane's rows stand together.
const RUNS: &[(Lane, &Example, [u64; 5])] = &[
    (Lane::Sqlite, &ORDERS, [36, 0, 0, 0, 10]),
    (Lane::Sqlite, &PARTITIONED, [24, 0, 0, 0, 10]),
    (Lane::Sqlite, &BILLING, [20, 0, 0, 0, 10]),
    (Lane::Sqlite, &CARDS, [30, 0, 0, 0, 0]),
    (Lane::Sqlite, &CNAB, [20, 0, 0, 0, 0]),
    (Lane::Sqlite, &EXPORT, [20, 0, 0, 0, 0]),
    (Lane::Sqlite, &MAINFRAME, [20, 0, 0, 0, 0]),
    (Lane::Sqlite, &NACHA_IMPORT, [20, 0, 0, 0, 0]),
    (Lane::Sqlite, &NACHA_PAYOUT, [20, 0, 0, 0, 10]),
    (Lane::Sqlite, &PRICES, [20, 0, 0, 0, 0]),
    (Lane::Postgres, &ORDERS, [20, 5, 12, 4, 0]),
    (Lane::Postgres, &BILLING, [12, 0, 8, 4, 6]),
    (Lane::Postgres, &EXPORT, [12, 3, 0, 4, 6]),
    (Lane::Postgres, &SHARED, [16, 3, 8, 0, 0]),
    (Lane::MariaDb, &ORDERS, [16, 3, 10, 4, 0]),
    (Lane::MariaDb, &NACHA_PAYOUT, [10, 0, 0, 0, 4]),
    (Lane::MariaDb, &TRANSFER, [20, 3, 10, 4, 0]),
    (Lane::RabbitMq, &STOCK, [20, 2, 6, 0, 0]),
    (Lane::RabbitMq, &OUTBOX, [16, 0, 6, 0, 0]),
    (Lane::Artemis, &TRANSFER_JMS, [18, 2, 6, 0, 0]),
    (Lane::Kafka, &KAFKA, [12, 2, 0, 0, 0]),
];

pub fn all() -> Vec<Case> {
    let cases = RUNS.iter().flat_map(|&(lane, example, runs)| {
        let each = Fault::ALL.into_iter().zip(runs);
        each.map(move |(fault, runs)| Case { lane, example, fault, runs, number: 0 })
    });
    let cases = cases.zip(0..).map(|(case, number)| Case { number, ..case });
    cases.filter(|case| case.runs > 0).collect()
}
