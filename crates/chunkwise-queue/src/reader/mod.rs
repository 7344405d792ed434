//! The reader of messages, and its settings.

mod dead_letters;
mod decoding;
mod export;
mod intake;
mod keys;
mod reading;

use std::path::PathBuf;
use std::time::Duration;

use chunkwise_core::{Error, Result, Schema, Type, class};
use chunkwise_files::{Spelling, TreeField};

use self::decoding::Decoding;
use self::reading::Opened;
use crate::seam::{Destination, Subscription};
use crate::{Body, Broker, Findings};

/// Reads messages whose bodies are JSON objects as [`Row`](chunkwise_row::Row)s, until the queue is idle.
///
/// ```no_run
/// # use chunkwise_core::Type;
/// # use chunkwise_queue::Broker;
/// let orders = Broker::parse("amqp://shop:secret@broker")?
///     .reader("orders")
///     .types([("order_id", Type::Integer), ("product", Type::Text)])
///     .dedup_by(["order_id"]);
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
///
/// Where the step's decider is this very broker, messages are taken in the chunk's transaction. Otherwise
/// they are acknowledged once it has committed, and a kill between the two delivers them again.
///
/// A message that cannot be read is a `data` error, which the step may skip.
/// Its place is `QUEUE:N`, where N counts the step's messages. None is ever refused with a NACK.
#[must_use]
pub struct QueueReader {
    broker: Broker,
    settings: Settings,
    /// The rejects that it reads instead of its queue.
    export: Option<PathBuf>,
    opened: Option<Opened>,
}

chunkwise_core::opaque_debug!(QueueReader);

#[derive(Clone)]
struct Settings {
    queue: String,
    body: Body,
    fields: Vec<TreeField>,
    id_column: Option<String>,
    redelivered_column: Option<String>,
    headers_column: Option<String>,
    idle_timeout: Duration,
    max_wait: Duration,
    is_transactional: bool,
    /// The columns of the business key, or none for the message id.
    dedup: Option<Vec<String>>,
    retention: Duration,
    dead_letter: Option<String>,
    consumer: Option<String>,
    max_record_bytes: usize,
    max_nesting: usize,
}

impl QueueReader {
    /// The [`retention`](Self::retention) unless it is set.
    pub const DEFAULT_RETENTION: Duration = Duration::from_hours(7 * 24);

    pub(crate) fn new(broker: Broker, queue: String) -> Self {
        let settings = Settings {
            queue,
            body: Body::Json,
            fields: Vec::new(),
            id_column: None,
            redelivered_column: None,
            headers_column: None,
            idle_timeout: Duration::from_secs(5),
            max_wait: Duration::from_secs(1),
            is_transactional: false,
            dedup: None,
            retention: Self::DEFAULT_RETENTION,
            dead_letter: None,
            consumer: None,
            max_record_bytes: 16 << 20,
            max_nesting: 128,
        };
        Self { broker, settings, export: None, opened: None }
    }

    /// What the bodies are. JSON objects unless it is set.
    pub fn body(mut self, body: Body) -> Self {
        self.settings.body = body;
        self
    }

    /// Adds columns, each from the key of its name. What a message lacks is NULL, and its other keys are
    /// passed over.
    pub fn types(self, types: impl IntoIterator<Item = (impl Into<String>, Type)>) -> Self {
        self.fields(types.into_iter().map(|(name, ty)| TreeField::new(name, ty)))
    }

    /// As [`types`](Self::types), for one column with a spelling of its own.
    pub fn column(self, name: impl Into<String>, ty: Type, spelling: Spelling) -> Self {
        self.fields([TreeField::new(name, ty).spelling(spelling)])
    }

    /// As [`types`](Self::types), for columns that may have paths.
    pub fn fields(mut self, fields: impl IntoIterator<Item = TreeField>) -> Self {
        self.settings.fields.extend(fields);
        self
    }

    /// Adds a text column of this name with the message's id.
    pub fn id_column(mut self, name: impl Into<String>) -> Self {
        self.settings.id_column = Some(name.into());
        self
    }

    /// Adds a boolean column of this name: whether the broker says that it has delivered the message before.
    ///
    /// That is no test for a duplicate: it is set on messages that were never written, and not on
    /// one that its producer sent twice. Artemis sets it after most kills, but after no rollback.
    pub fn redelivered_column(mut self, name: impl Into<String>) -> Self {
        self.settings.redelivered_column = Some(name.into());
        self
    }

    /// Adds a JSON column of this name with the message's headers.
    pub fn headers_column(mut self, name: impl Into<String>) -> Self {
        self.settings.headers_column = Some(name.into());
        self
    }

    /// The chunk closes, and then the step ends, when nothing has come for this long. 5 seconds unless it is set.
    pub fn idle_timeout(mut self, timeout: Duration) -> Self {
        self.settings.idle_timeout = timeout;
        self
    }

    /// A chunk closes this long after its first message. 1 second unless it is set.
    pub fn max_wait(mut self, wait: Duration) -> Self {
        self.settings.max_wait = wait;
        self
    }

    /// Whether a rollback sends the chunk's messages back to the queue, from where they are read again.
    /// Otherwise they are replayed from memory.
    pub fn transactional(mut self, is_transactional: bool) -> Self {
        self.settings.is_transactional = is_transactional;
        self
    }

    /// Filters a message if one with the same values in these columns was taken before. With no columns
    /// it goes by the message id. A message that lacks its key is a `data.missing` error.
    ///
    /// The keys commit with the chunk, so the step's decider must be a SQL database.
    pub fn dedup_by(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.dedup = Some(columns.into_iter().map(Into::into).collect());
        self
    }

    /// As [`dedup_by`](Self::dedup_by), by the message id.
    pub fn dedup_by_id(self) -> Self {
        self.dedup_by([""; 0])
    }

    /// How long dedup keys are kept, at least. 7 days unless it is set.
    ///
    /// Those that were older when a run started are deleted as it completes, so a killed run's keys
    /// last until its messages have come again. Failed and stopped runs and replays delete none.
    pub fn retention(mut self, retention: Duration) -> Self {
        self.settings.retention = retention;
        self
    }

    /// The queue that gets a copy of each skipped message, before its chunk commits.
    pub fn dead_letter(mut self, queue: impl Into<String>) -> Self {
        self.settings.dead_letter = Some(queue.into());
        self
    }

    /// Whose dedup keys and Kafka offsets they are. The job's name unless it is set.
    pub fn consumer(mut self, name: impl Into<String>) -> Self {
        self.settings.consumer = Some(name.into());
        self
    }

    /// The size of the longest body. 16 MiB unless it is set.
    pub fn max_record_bytes(mut self, bytes: usize) -> Self {
        self.settings.max_record_bytes = bytes;
        self
    }

    /// The deepest nesting of a body. 128 unless it is set.
    pub fn max_nesting(mut self, levels: usize) -> Self {
        self.settings.max_nesting = levels;
        self
    }

    /// The columns that its rows will have, or what is wrong with its settings. It does not connect.
    pub fn columns(&self) -> Result<Schema> {
        Ok(Decoding::new(&self.settings)?.schema)
    }

    /// Connects, changes and consumes nothing, and returns what would keep it from reading.
    pub fn check(&self) -> Findings {
        let driver = &self.broker.driver;
        let source = driver.check_source(&self.settings.subscription(""));
        let dead_letters = self.settings.dead_letters().map(|queue| driver.check_sink(&queue));
        Findings::at(&self.broker, std::iter::once(source).chain(dead_letters))
    }
}

impl Settings {
    fn validate(&self) -> Result<()> {
        let (message, hint) = if self.queue.is_empty() {
            ("the queue has no name", "set `queue`")
        } else if self.fields.is_empty() {
            ("the columns of the messages are not known", "list them in `types`")
        } else if self.body == Body::Text && self.fields.len() > 1 {
            ("a body of text is one column", "list only that one in `types`")
        } else if self.idle_timeout.is_zero() {
            ("with an `idle-timeout` of 0, the step would end before a message came", "raise it")
        } else if self.retention.is_zero() {
            ("with a `retention` of 0, each run would forget the keys of the last", "raise it")
        } else if self
            .dead_letter
            .as_ref()
            .is_some_and(|name| name.is_empty() || *name == self.queue)
        {
            ("`dead-letter` must name another queue", "a bad message would be read for ever")
        } else {
            return Ok(());
        };
        Err(Error::config(message).with_hint(hint))
    }

    fn subscription(&self, job: &str) -> Subscription {
        Subscription {
            queue: self.queue.clone(),
            consumer: self.consumer.as_deref().unwrap_or(job).to_owned(),
            wants_headers: self.headers_column.is_some() || self.dead_letter.is_some(),
        }
    }

    fn dead_letters(&self) -> Option<Destination> {
        self.dead_letter.clone().map(|queue| Destination { queue, exchange: None, create: true })
    }
}

/// A clone is not open.
impl Clone for QueueReader {
    fn clone(&self) -> Self {
        let (broker, settings) = (self.broker.clone(), self.settings.clone());
        Self { broker, settings, export: self.export.clone(), opened: None }
    }
}

pub(crate) fn too_long(bytes: usize, limit: usize) -> Error {
    Error::new(class::VALIDATION, format!("the body has {bytes} bytes, and the limit is {limit}"))
        .with_hint("raise `max-record-bytes`")
}
