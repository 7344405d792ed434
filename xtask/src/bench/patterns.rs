//! Moves the orders through two resources, measures that and checks its result.
//!
//! chunkwise itself fills the queue that is read, and empties the one that is written, off the clock.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;
use test_servers::{Artemis, RabbitMq};

use super::database::{Database, Engine};
use super::runner::{Measurement, time};
use crate::install;
use crate::orders::Totals;

const HEAD: &str = r#"connections = { shop = "${env.SHOP_URL}", archive = "${env.ARCHIVE_URL}", broker = "${env.BROKER_URL}" }"#;
const TYPES: &str = r#"id = "integer", customer_id = "integer", price = "decimal", quantity = "integer", ordered_on = "date""#;
const TEXTS: &str = r#"name = "text", email = "text", status = "text""#;
const PROCESSORS: &str = r#"processor = [{ filter = "status <> 'CANCELLED'" }, { set = { email = "lower(email)", total = "price * quantity" } }]"#;
const QUEUE: &str = r#"type = "queue", connection = "broker", queue = "${env.QUEUE}""#;

#[derive(Clone, Copy, PartialEq)]
pub enum Broker {
    Table,
    RabbitMq,
    Jms,
    Kafka,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    /// From a file into PostgreSQL, which holds the repository too.
    Shared,
    /// From a file into PostgreSQL, and into a file.
    WithFile,
    /// From a file into PostgreSQL and a second database, in one step.
    Xa(Engine),
    /// The same, as two jobs.
    TwoLoads(Engine),
    /// From a queue into PostgreSQL, with further keys for the reader, the writer and the step.
    From { broker: Broker, reader: &'static str, writer: &'static str, step: &'static str },
    /// Takes and acknowledges the messages of a RabbitMQ queue, and does nothing with them.
    BareConsumer,
    /// From a file into a queue.
    To(Broker),
    /// From a file into PostgreSQL and its outbox, and from there to RabbitMQ.
    Outbox,
}

impl Pattern {
    pub fn broker(self) -> Option<Broker> {
        match self {
            Self::From { broker, .. } | Self::To(broker) => Some(broker),
            Self::BareConsumer | Self::Outbox => Some(Broker::RabbitMq),
            _ => None,
        }
    }
}

impl Broker {
    pub fn install(self) -> Result<()> {
        match self {
            Self::Table => Ok(()),
            Self::RabbitMq => install::rabbitmq(),
            Self::Jms | Self::Kafka => install::java(),
        }
    }

    /// Its URL, and a new queue.
    fn queue(self, shop: &Database) -> (String, String) {
        match self {
            Self::Table => (shop.url(), "waiting".to_owned()),
            Self::RabbitMq => (RabbitMq::shared().url(), RabbitMq::shared().queue()),
            Self::Jms => (Artemis::shared().url(), Artemis::shared().queue("orders")),
            #[cfg(feature = "kafka")]
            Self::Kafka => {
                let kafka = test_servers::Kafka::shared();
                (format!("kafka://{}", kafka.address()), kafka.topic(1, &[]))
            }
            #[cfg(not(feature = "kafka"))]
            Self::Kafka => unreachable!("this build has no cases on Kafka"),
        }
    }
}

/// `consumer` is this program, built for release.
pub fn measure(
    pattern: Pattern,
    csv: &Path,
    expected: Totals,
    binary: &Path,
    consumer: &Path,
) -> Result<Measurement> {
    let folder = TempDir::with_prefix_in("run-", csv.parent().unwrap_or(csv))?;
    let second = match pattern {
        Pattern::Xa(engine) | Pattern::TwoLoads(engine) => engine,
        _ => Engine::Postgres,
    };
    let (shop, archive) = (
        Database::create(Engine::Postgres, folder.path())?,
        Database::create(second, folder.path())?,
    );
    let (url, queue) = pattern.broker().unwrap_or(Broker::Table).queue(&shop);
    // A broker that holds checkpoints outlives the run, so each queue has jobs of its own.
    let run = |name: &str, reader: &str, rest: &str| {
        let job = format!(
            "name = '{name}-{queue}'\n{HEAD}\n[[step]]\nname = 'move'\nreader = {{ {reader} }}\n{rest}"
        );
        fs::write(folder.path().join("job.toml"), job)?;
        let mut chunkwise = Command::new(binary);
        chunkwise.args(["run", "job.toml", "--json"]).env_remove("CHUNKWISE_REPOSITORY");
        chunkwise
            .env("SHOP_URL", shop.url())
            .env("ARCHIVE_URL", archive.url())
            .env("BROKER_URL", &url)
            .env("QUEUE", &queue)
            .env("INPUT", csv);
        chunkwise.envs((pattern == Pattern::Shared).then(|| ("CHUNKWISE_REPOSITORY", shop.url())));
        time(&mut chunkwise, folder.path())
    };
    let file = &format!("type = 'csv', path = '${{env.INPUT}}', types = {{ {TYPES} }}");
    let messages = |more: &str| {
        format!("{QUEUE}, types = {{ {TYPES}, {TEXTS} }}, idle-timeout = '500ms'{more}")
    };
    let table =
        |connection: &str| format!("type = 'table', connection = '{connection}', table = 'orders'");
    let into =
        |writers: &[&str]| format!("{PROCESSORS}\nwriter = [{{ {} }}]\n", writers.join(" }, { "));
    let create = if pattern.broker() == Some(Broker::Table) { ", create = true" } else { "" };
    let fill = || run("fill", file, &format!("writer = {{ {QUEUE}{create} }}"));
    let empty = |target| run("empty", &messages(""), &into(&[&table(target)]));

    let (measurement, loaded) = match pattern {
        Pattern::Shared => (run("load", file, &into(&[&table("shop")]))?, vec![&shop]),
        Pattern::WithFile => (
            run("load", file, &into(&[&table("shop"), "type = 'csv', path = 'out.csv'"]))?,
            vec![&shop],
        ),
        Pattern::Xa(_) => {
            let step = into(&[&table("shop"), &table("archive")])
                + "transaction = { coordination = 'xa' }";
            (run("load", file, &step)?, vec![&shop, &archive])
        }
        Pattern::TwoLoads(_) => {
            let [first, second] =
                ["shop", "archive"].map(|name| run(name, file, &into(&[&table(name)])));
            let (first, second) = (first?, second?);
            (
                Measurement { seconds: first.seconds + second.seconds, ..first },
                vec![&shop, &archive],
            )
        }
        Pattern::From { reader, writer, step, .. } => {
            fill()?;
            (
                run("load", &messages(reader), &(into(&[&(table("shop") + writer)]) + step))?,
                vec![&shop],
            )
        }
        Pattern::BareConsumer => {
            fill()?;
            (
                time(Command::new(consumer).args(["consume", &url, &queue]), folder.path())?,
                Vec::new(),
            )
        }
        Pattern::To(_) => (fill().and_then(|filled| empty("shop").map(|_| filled))?, vec![&shop]),
        Pattern::Outbox => {
            let relay = "[[step]]\nname = 'relay'\ntasklet = { type = 'relay', connection = 'shop', broker = 'broker' }";
            let step = into(&[
                &table("shop"),
                "type = 'outbox', connection = 'shop', queue = '${env.QUEUE}'",
            ]) + relay;
            (
                run("load", file, &step).and_then(|sent| empty("archive").map(|_| sent))?,
                vec![&shop, &archive],
            )
        }
    };
    for database in loaded {
        let found = database.totals()?;
        ensure!(found == expected, "the job loaded {found:?}, and should have loaded {expected:?}");
    }
    if pattern.broker() == Some(Broker::RabbitMq) {
        ensure!(RabbitMq::shared().count(&queue) == 0, "messages are left in the queue");
    }
    shop.discard().and(archive.discard()).map(|()| measurement)
}
