//! What a connection's URL names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chunkwise_core::Result;
use chunkwise_core::protocol::Decider;
use chunkwise_queue::{Broker, BrokerKind};
use chunkwise_sql::Database;

use crate::scratch;

pub(crate) enum Endpoint {
    Database(Database),
    Broker(Broker),
}

impl Endpoint {
    pub fn parse(url: &str) -> Result<Self> {
        if ["amqp", "kafka"].iter().any(|family| url.trim().starts_with(family)) {
            return Broker::parse(url).map(Self::Broker);
        }
        Database::parse(url).map(Self::Database)
    }

    pub fn relative_to(&self, folder: &Path) -> Self {
        match self {
            Self::Database(database) => Self::Database(database.relative_to(folder)),
            Self::Broker(broker) => Self::Broker(broker.relative_to(folder)),
        }
    }

    /// The absolute path of its file, if it is a SQLite database.
    pub fn file(&self) -> Option<PathBuf> {
        self.name().strip_prefix("sqlite:").map(PathBuf::from)
    }

    /// Its copy, if it is a file and the job runs on copies.
    pub fn or_its_copy(self) -> Result<Self> {
        match scratch::is_in_use().then(|| self.file()).flatten() {
            Some(file) => Self::parse(&format!("sqlite:{}", scratch::path(file).display())),
            None => Ok(self),
        }
    }

    /// As a holder of queues, which a database is too.
    pub fn broker(&self) -> Broker {
        match self {
            Self::Database(database) => database.clone().into(),
            Self::Broker(broker) => broker.clone(),
        }
    }

    pub fn kind(&self) -> BrokerKind {
        match self {
            Self::Database(_) => BrokerKind::Table,
            Self::Broker(broker) => broker.kind(),
        }
    }

    pub fn decider(&self) -> Result<Arc<dyn Decider>> {
        match self {
            Self::Database(database) => Ok(Arc::new(database.clone())),
            Self::Broker(broker) => broker.decider(),
        }
    }

    /// Its URL without the password.
    pub fn name(&self) -> String {
        match self {
            Self::Database(database) => database.to_string(),
            Self::Broker(broker) => broker.to_string(),
        }
    }
}
