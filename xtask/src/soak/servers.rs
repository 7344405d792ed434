//! The private servers of one lane.

use anyhow::Result;
use lapin::options::QueuePurgeOptions;
use lapin::types::FieldTable;
#[cfg(feature = "kafka")]
use test_servers::Kafka;
use test_servers::{Artemis, MariaDb, Postgres, RabbitMq};

use super::cases::Lane;
use super::example::Urls;
use crate::install;

const SQLITE: &str = "sqlite:soak.db";
const RABBITMQ_QUEUES: [&str; 3] = ["orders", "orders.dead", "orders.placed"];
/// However often a message of such a queue is delivered, the broker keeps it.
const ENDLESS: &str = "endless.";
const ARTEMIS_QUEUES: [&str; 3] = ["transfers", "checkpoints", "checkpoints.rejects"];
#[cfg(feature = "kafka")]
const TOPICS: [(&str, i32, &str); 2] =
    [("payments", 2, "delete"), ("chunkwise.checkpoints", 1, "compact")];

pub enum Servers {
    None,
    Postgres(Postgres),
    MariaDb(MariaDb, Postgres),
    RabbitMq(RabbitMq),
    Artemis(Artemis, Postgres),
    #[cfg(feature = "kafka")]
    Kafka(Kafka),
}

pub fn install(lane: Lane) -> Result<()> {
    match lane {
        Lane::Sqlite => Ok(()),
        Lane::Postgres => install::postgres(),
        Lane::MariaDb => install::mariadb().and_then(|()| install::postgres()),
        Lane::RabbitMq => install::rabbitmq(),
        Lane::Artemis => install::java().and_then(|()| install::postgres()),
        Lane::Kafka => install::java(),
    }
}

impl Servers {
    pub fn start(lane: Lane) -> Self {
        match lane {
            Lane::Postgres => Self::Postgres(Postgres::start()),
            Lane::MariaDb => Self::MariaDb(MariaDb::start(&[]), Postgres::start()),
            Lane::RabbitMq => {
                let broker = RabbitMq::start();
                RABBITMQ_QUEUES.iter().for_each(|name| broker.declare(name, FieldTable::default()));
                Self::RabbitMq(broker)
            }
            Lane::Artemis => {
                let broker = Artemis::start();
                ARTEMIS_QUEUES.iter().for_each(|name| broker.create(&format!("{ENDLESS}{name}")));
                Self::Artemis(broker, Postgres::start())
            }
            #[cfg(feature = "kafka")]
            Lane::Kafka => {
                let broker = Kafka::start();
                create_topics(&broker);
                Self::Kafka(broker)
            }
            _ => Self::None,
        }
    }

    /// With new databases.
    pub fn urls(&self) -> Urls {
        let (database, partner, broker) = match self {
            Self::None => (SQLITE.to_owned(), None, None),
            Self::Postgres(server) => (server.database(), None, None),
            Self::MariaDb(server, partner) => (server.database(), Some(partner.database()), None),
            Self::RabbitMq(broker) => (SQLITE.to_owned(), None, Some(broker.url())),
            Self::Artemis(broker, server) => {
                let url = format!("{}?checkpoints={ENDLESS}checkpoints", broker.url());
                (server.database(), None, Some(url))
            }
            #[cfg(feature = "kafka")]
            Self::Kafka(broker) => {
                (SQLITE.to_owned(), None, Some(format!("kafka://{}", broker.address())))
            }
        };
        let queue_prefix = if matches!(self, Self::Artemis(..)) { ENDLESS } else { "" };
        Urls { database, partner, broker, queue_prefix }
    }

    /// Empties the queues, and those of the databases at `urls` that are on servers.
    pub fn empty(&self, urls: &Urls) {
        for url in urls.partner.iter().chain([&urls.database]) {
            if url.starts_with("postgres:") {
                let sql = "DROP SCHEMA IF EXISTS public, warehouse CASCADE; CREATE SCHEMA public";
                Postgres::psql(url, sql);
            } else if let Some((_, name)) = url.rsplit_once('/') {
                let create = format!("CREATE DATABASE {name} CHARACTER SET utf8mb4");
                MariaDb::sql(url, &format!("DROP DATABASE {name}; {create}"));
            }
        }
        match self {
            Self::RabbitMq(broker) => broker.client(async |channel| {
                for name in RABBITMQ_QUEUES {
                    channel.queue_purge(name.into(), QueuePurgeOptions::default()).await?;
                }
                Ok(())
            }),
            Self::Artemis(broker, _) => ARTEMIS_QUEUES.iter().for_each(|name| {
                broker.manage(&format!("queue.{ENDLESS}{name}"), "removeAllMessages", &[]);
            }),
            #[cfg(feature = "kafka")]
            Self::Kafka(broker) => {
                TOPICS.iter().for_each(|(name, ..)| broker.delete(name));
                create_topics(broker);
            }
            _ => {}
        }
    }

    /// Crashes the server after which the lane is named, and waits until it is back.
    pub fn restart(&self) {
        match self {
            Self::None => {}
            Self::Postgres(server) => _ = (server.crash(), server.resume()),
            Self::MariaDb(server, _) => _ = (server.crash(), server.resume()),
            Self::RabbitMq(broker) => _ = (broker.crash(), broker.resume()),
            Self::Artemis(broker, _) => _ = (broker.crash(), broker.resume()),
            #[cfg(feature = "kafka")]
            Self::Kafka(broker) => _ = (broker.crash(), broker.resume()),
        }
    }
}

#[cfg(feature = "kafka")]
fn create_topics(broker: &Kafka) {
    for (name, partitions, policy) in TOPICS {
        broker.create(name, partitions, &[("cleanup.policy", policy)]);
    }
}
