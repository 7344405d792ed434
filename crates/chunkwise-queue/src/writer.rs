//! The writer of messages.

use std::sync::Arc;

use chunkwise_core::protocol::{Decider, Participant, Sender};
use chunkwise_core::{ChunkContext, Error, Result, Schema, Value, Writer, class};
use chunkwise_files::JsonEncoder;
use chunkwise_row::Row;

use crate::seam::{Destination, Message, Sink};
use crate::{Body, Broker, BrokerKind, Findings};

/// Sends each row as a persistent message, whose [body](Self::body) has all its columns.
///
/// Where the step's decider is this very broker, the messages commit with the checkpoint, exactly once.
/// Otherwise the broker confirms them just before the chunk commits, and a kill between the two sends
/// them again.
#[must_use]
pub struct QueueWriter {
    broker: Broker,
    settings: Settings,
    opened: Option<(Layout, Sink)>,
    held: Vec<Message>,
}

chunkwise_core::opaque_debug!(QueueWriter);

#[derive(Clone)]
struct Settings {
    destination: Destination,
    body: Body,
    id: Option<String>,
    key: Option<String>,
    headers: Vec<String>,
    fixed_headers: Vec<(String, Value)>,
    max_record_bytes: usize,
}

/// Where in a row the parts of a message are.
struct Layout {
    body: Body,
    encoder: JsonEncoder,
    names: Vec<String>,
    id: Option<(String, usize)>,
    key: Option<usize>,
    headers: Vec<(String, usize)>,
    fixed_headers: Vec<(String, Value)>,
    max_record_bytes: usize,
}

impl QueueWriter {
    pub(crate) fn new(broker: Broker, queue: String) -> Self {
        let (body, id, key, headers, fixed_headers) = Default::default();
        let destination = Destination { queue, ..Destination::default() };
        let settings = Settings {
            destination,
            body,
            id,
            key,
            headers,
            fixed_headers,
            max_record_bytes: 16 << 20,
        };
        Self { broker, settings, opened: None, held: Vec::new() }
    }

    /// What the bodies are. JSON objects unless it is set.
    pub fn body(mut self, body: Body) -> Self {
        self.settings.body = body;
        self
    }

    /// The column that is the message's id, by which a receiver can tell one that came twice. A NULL in it
    /// is a `data.missing` error.
    pub fn id(mut self, column: impl Into<String>) -> Self {
        self.settings.id = Some(column.into());
        self
    }

    /// The columns that are also sent as headers, unless they are NULL.
    pub fn headers(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.headers.extend(columns.into_iter().map(Into::into));
        self
    }

    /// Headers that every message has, with their text.
    pub fn fixed_headers(
        mut self,
        headers: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        let headers =
            headers.into_iter().map(|(name, text)| (name.into(), Value::from(text.into())));
        self.settings.fixed_headers.extend(headers);
        self
    }

    /// For Kafka: the column that is the record's key.
    pub fn key(mut self, column: impl Into<String>) -> Self {
        self.settings.key = Some(column.into());
        self
    }

    /// For RabbitMQ: the exchange that gets the messages. The queue's name is then their routing key.
    pub fn exchange(mut self, name: impl Into<String>) -> Self {
        self.settings.destination.exchange = Some(name.into());
        self
    }

    /// For a table: whether it is created if it is missing.
    pub fn create(mut self, create: bool) -> Self {
        self.settings.destination.create = create;
        self
    }

    /// The size of the longest body. 16 MiB unless it is set.
    pub fn max_record_bytes(mut self, bytes: usize) -> Self {
        self.settings.max_record_bytes = bytes;
        self
    }

    /// Fails unless its settings suit its broker, and rows with the columns `schema` if those are known.
    /// It does not connect.
    pub fn validate(&self, schema: Option<&Schema>) -> Result<()> {
        let (Settings { destination, key, .. }, kind) = (&self.settings, self.broker.kind());
        if destination.exchange.is_some() && kind != BrokerKind::RabbitMq {
            return Err(Error::config("only RabbitMQ has an `exchange`"));
        }
        if key.is_some() && !self.broker.driver.has_keys() {
            return Err(Error::config("only Kafka has a `key`"));
        }
        if destination.create && kind != BrokerKind::Table {
            return Err(Error::config("only a queue that is a table can be created"));
        }
        if destination.queue.is_empty() && destination.exchange.is_none() {
            return Err(Error::config("the queue has no name"));
        }
        schema.map_or(Ok(()), |schema| Layout::new(&self.settings, schema).map(drop))
    }

    /// Connects, changes nothing, and returns what would keep it from sending.
    pub fn check(&self) -> Findings {
        Findings::at(&self.broker, [self.broker.driver.check_sink(&self.settings.destination)])
    }
}

impl Layout {
    fn new(settings: &Settings, schema: &Schema) -> Result<Self> {
        let find = |setting: &str, name: &String| {
            let unknown =
                || Error::config(format!("`{setting}` names `{name}`, which is no column"));
            schema.index_of(name).map(|index| (name.clone(), index)).ok_or_else(unknown)
        };
        let names: Vec<_> = schema.columns().iter().map(|column| column.name.clone()).collect();
        if settings.body == Body::Text && names.len() != 1 {
            let message =
                format!("a body of text is one column, and the rows have {}", names.join(", "));
            return Err(Error::config(message).with_hint("choose one with the writer's `select`"));
        }
        Ok(Self {
            body: settings.body.of(names.len()),
            names,
            fixed_headers: settings.fixed_headers.clone(),
            encoder: JsonEncoder::new(schema)?,
            id: settings.id.as_ref().map(|name| find("id", name)).transpose()?,
            key: settings.key.as_ref().map(|name| find("key", name)).transpose()?.map(|key| key.1),
            headers: settings
                .headers
                .iter()
                .map(|name| find("headers", name))
                .collect::<Result<_>>()?,
            max_record_bytes: settings.max_record_bytes,
        })
    }

    fn message(&mut self, Row(values): &Row) -> Result<Message> {
        let body = match (self.body, values.first()) {
            (Body::Text, Some(Value::Null) | None) => {
                return Err(Error::new(class::MISSING, "the text of the body is NULL"));
            }
            (Body::Text, Some(Value::Bytes(bytes))) => bytes.to_vec(),
            (Body::Text, Some(value)) => value.to_string().into_bytes(),
            _ => self.encoder.encode(values)?,
        };
        let entries = self.names.iter().cloned().zip(values.iter().cloned());
        let entries = (self.body == Body::Map).then(|| entries.collect());
        if body.len() > self.max_record_bytes {
            return Err(crate::reader::too_long(body.len(), self.max_record_bytes));
        }
        let id = self.id.as_ref().map(|(name, index)| match &values[*index] {
            Value::Null => Err(Error::new(
                class::MISSING,
                format!("`{name}` is NULL, and is the message's id"),
            )),
            id => Ok(id.to_string()),
        });
        let key = self.key.and_then(|index| match &values[index] {
            Value::Null => None,
            Value::Bytes(bytes) => Some(bytes.to_vec()),
            key => Some(key.to_string().into_bytes()),
        });
        let headers = self.headers.iter().filter(|(_, index)| !values[*index].is_null());
        let headers = headers.map(|(name, index)| (name.clone(), values[*index].clone()));
        let headers = headers.chain(self.fixed_headers.iter().cloned()).collect();
        Ok(Message { body, entries, id: id.transpose()?, key, headers, ..Message::default() })
    }
}

/// A clone is not open.
impl Clone for QueueWriter {
    fn clone(&self) -> Self {
        let (broker, settings) = (self.broker.clone(), self.settings.clone());
        Self { broker, settings, opened: None, held: Vec::new() }
    }
}

impl Writer<Row> for QueueWriter {
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.validate(None)?;
        let schema =
            schema.ok_or_else(|| Error::config("the columns of the rows are not known"))?;
        let layout = Layout::new(&self.settings, schema)?;
        let sink = self.broker.driver.sink(&self.settings.destination, cx);
        self.opened = Some((layout, sink.map_err(|error| error.at(&self.broker))?));
        Ok(())
    }

    fn write(&mut self, rows: &[Row], cx: &mut ChunkContext<'_>) -> Result<()> {
        let (layout, sink) = self.opened.as_mut().ok_or_else(not_open)?;
        let messages = rows.iter().enumerate().map(|(index, row)| {
            let admitted = layout.message(row).and_then(|message| match &*sink {
                Sink::Apart(publisher) => publisher.admit(&message).map(|()| message),
                Sink::Joined(_) => Ok(message),
            });
            admitted.map_err(|error| error.for_item(index))
        });
        let messages = messages.collect::<Result<Vec<_>>>()?;
        match sink {
            Sink::Joined(enlister) => enlister.enlist(messages, cx)?,
            Sink::Apart(_) => self.held.extend(messages),
        }
        Ok(())
    }

    fn decider(&self) -> Option<Arc<dyn Decider>> {
        self.broker.decider().ok()
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        vec![Participant::Sender(self)]
    }
}

impl Sender for QueueWriter {
    fn held(&self) -> usize {
        self.held.len()
    }

    fn keep(&mut self, count: usize) {
        self.held.truncate(count);
    }

    fn send(&mut self) -> Result<()> {
        let Some((_, Sink::Apart(publisher))) = &mut self.opened else { return Err(not_open()) };
        publisher.publish(&self.held).map_err(|error| error.at(&self.broker))?;
        self.held.clear();
        Ok(())
    }

    fn reconnect(&mut self) -> Result<()> {
        let Some((_, Sink::Apart(publisher))) = &mut self.opened else { return Ok(()) };
        publisher.reconnect().map_err(|error| error.at(&self.broker))
    }
}

fn not_open() -> Error {
    Error::internal("a writer was used before it was opened")
}
