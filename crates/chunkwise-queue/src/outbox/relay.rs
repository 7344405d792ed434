//! Sends an outbox's rows on. Their deletion commits only once the broker has confirmed them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use chunkwise_core::listener::StepListener;
use chunkwise_core::protocol::{Decider, Participant, Sender};
use chunkwise_core::{ChunkContext, Error, Repeat, Result, Tasklet, class};
use chunkwise_sql::messages::{Access, Claimed, MessageTable, OpenTable, StoredMessage};

use crate::seam::{Destination, Message, Sink};
use crate::table::{findings, stored};
use crate::{Broker, BrokerKind, Findings};

const BATCH_BYTES: usize = 16 << 20;
/// Each has a connection of its own.
const MOST_QUEUES: usize = 16;
const TURN_PAUSE: Duration = Duration::from_millis(100);
/// How long another transaction may hold the outbox's first row.
const TURN_PATIENCE: Duration = Duration::from_secs(120);
/// The key in the step context that counts the messages.
const SENT: &str = "sent";

/// Sends the messages of an [`Outbox`](crate::Outbox) at least once, and those of each queue in order.
/// It completes when none is left, and counts them in the step context, as `sent`.
///
/// Several may run at once, and then take turns.
#[must_use]
pub struct Relay {
    settings: Settings,
    table: Option<OpenTable>,
    sinks: HashMap<String, Sink>,
    /// The open transaction's messages, by queue.
    held: BTreeMap<String, Vec<Message>>,
    /// Whether the step has asked for its sender, and so will have it send.
    takes_part: bool,
    /// The row that another transaction holds, and since when.
    blocked: Option<(i64, Instant)>,
    /// The queue whose broker was down when it was first needed.
    unreached: Option<String>,
}

chunkwise_core::opaque_debug!(Relay);

#[derive(Clone)]
struct Settings {
    outbox: MessageTable,
    broker: Broker,
    queue: Option<String>,
    exchange: Option<String>,
    batch_size: usize,
}

impl Relay {
    pub(super) fn new(outbox: MessageTable, broker: Broker) -> Self {
        Self::with(Settings { outbox, broker, queue: None, exchange: None, batch_size: 1000 })
    }

    fn with(settings: Settings) -> Self {
        let (table, sinks, held, takes_part, blocked, unreached) = Default::default();
        Self { settings, table, sinks, held, takes_part, blocked, unreached }
    }

    /// Sends only the messages for this queue.
    pub fn queue(mut self, name: impl Into<String>) -> Self {
        self.settings.queue = Some(name.into());
        self
    }

    /// For RabbitMQ: the exchange that gets the messages. Their queue's name is then the routing key.
    pub fn exchange(mut self, name: impl Into<String>) -> Self {
        self.settings.exchange = Some(name.into());
        self
    }

    /// The most messages in one transaction, which is also the most that a kill sends again.
    /// 1000 unless it is set.
    pub fn batch_size(mut self, messages: usize) -> Self {
        self.settings.batch_size = messages;
        self
    }

    /// Fails unless its settings make sense. It does not connect.
    pub fn validate(&self) -> Result<()> {
        let Settings { broker, queue, exchange, batch_size, .. } = &self.settings;
        Err(Error::config(if !(1..=100_000).contains(batch_size) {
            "a batch has from 1 to 100000 messages"
        } else if queue.as_ref().is_some_and(String::is_empty) {
            "the queue has no name"
        } else if exchange.is_some() && broker.kind() != BrokerKind::RabbitMq {
            "only RabbitMQ has an `exchange`"
        } else {
            return Ok(());
        }))
    }

    /// Connects, changes nothing, and returns what would keep it from sending.
    pub fn check(&self) -> Findings {
        let Settings { outbox, broker, queue, .. } = &self.settings;
        let mut found = findings(outbox, Access::Take);
        let queues = match queue {
            Some(queue) => vec![queue.clone()],
            None if !found.problems.is_empty() => return found,
            None => outbox.waiting_queues(MOST_QUEUES).unwrap_or_else(|error| {
                found.problems.push(error);
                Vec::new()
            }),
        };
        if queues.is_empty() {
            found.notes.push(format!("{broker} was not tried, since no message names a queue yet"));
        }
        let checked =
            queues.iter().map(|queue| broker.driver.check_sink(&self.settings.destination(queue)));
        let Findings { problems, notes } = Findings::at(broker, checked);
        found.problems.extend(problems);
        found.notes.extend(notes);
        found
    }

    /// Holds the messages of as many of `rows` as make a batch, and returns their ids.
    fn gather(
        &mut self,
        table: &OpenTable,
        rows: Vec<Claimed>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Vec<i64>> {
        let (mut numbers, mut bytes) = (Vec::new(), 0);
        for row in rows {
            let number = row.number;
            let row = table.message(row, cx)?;
            let queue =
                String::from_utf8_lossy(row.queue.as_deref().unwrap_or_default()).into_owned();
            if self.held.len() == MOST_QUEUES && !self.held.contains_key(&queue) {
                break;
            }
            bytes += row.size();
            match self.admitted(&queue, row, cx) {
                Ok(message) => self.held.entry(queue).or_default().push(message),
                // Those before it go out, and it is the first of the next batch.
                Err(error) if !numbers.is_empty() && !error.is("transient") => break,
                Err(error) => return Err(self.settings.about(number, error)),
            }
            numbers.push(number);
            if bytes >= BATCH_BYTES {
                break;
            }
        }
        Ok(numbers)
    }

    fn admitted(
        &mut self,
        queue: &str,
        row: StoredMessage,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Message> {
        let mut message = stored::message(row);
        message.flaw.take().map_or(Ok(()), Err)?;
        if message.id.is_none() {
            return Err(Error::new(class::MISSING, "`message_id` is NULL"));
        }
        if !self.sinks.contains_key(queue) {
            if self.sinks.len() >= MOST_QUEUES {
                self.sinks.retain(|queue, _| self.held.contains_key(queue));
            }
            let sink = self.settings.sink(queue, cx);
            let is_down = sink.as_ref().is_err_and(|error| error.is(class::CONNECTION));
            self.unreached = is_down.then(|| queue.to_owned());
            self.sinks.insert(queue.to_owned(), sink?);
        }
        match self.sinks.get(queue) {
            Some(Sink::Apart(publisher)) => publisher.admit(&message).map(|()| message),
            _ => Ok(message),
        }
    }

    /// Ends the transaction, which may hold later rows that the other relay needs.
    fn yield_turn(&mut self, first: i64) -> Result<Repeat> {
        let since = self
            .blocked
            .filter(|(row, _)| *row == first)
            .map_or_else(Instant::now, |(_, since)| since);
        self.blocked = Some((first, since));
        if since.elapsed() < TURN_PATIENCE {
            return Ok(Repeat::Continue);
        }
        self.blocked = None;
        let error = Error::new(
            class::TIMEOUT,
            format!("another transaction has held it for {TURN_PATIENCE:?}"),
        );
        Err(self.settings.about(first, error.with_hint("look for a relay that hangs")))
    }
}

impl Settings {
    fn destination(&self, queue: &str) -> Destination {
        Destination { queue: queue.to_owned(), exchange: self.exchange.clone(), create: false }
    }

    fn sink(&self, queue: &str, cx: &mut ChunkContext<'_>) -> Result<Sink> {
        let (driver, destination) = (&self.broker.driver, self.destination(queue));
        let is_beside = driver.name() == self.outbox.database.to_string();
        let sink = if is_beside {
            driver.sink(&destination, cx)
        } else {
            driver.sink_apart(&destination, cx)
        };
        sink.map_err(|error| error.at(&self.broker))
    }

    fn about(&self, number: i64, error: Error) -> Error {
        let error = match error.is("data") {
            true => error.with_hint("mend or delete that row, which holds up those behind it"),
            false => error,
        };
        error.about(format_args!("outbox {}, row {number}", self.outbox.name))
    }
}

/// A clone has not begun.
impl Clone for Relay {
    fn clone(&self) -> Self {
        Self::with(self.settings.clone())
    }
}

impl Tasklet for Relay {
    fn call(&mut self, cx: &mut ChunkContext<'_>) -> Result<Repeat> {
        let table = self.table.clone().filter(|_| self.takes_part).ok_or_else(|| {
            Error::config("a tasklet that wraps a relay must pass on `participants` and `listener`")
        })?;
        if self.blocked.is_some() {
            std::thread::sleep(TURN_PAUSE);
        }
        let waiting =
            table.first_rows(self.settings.queue.as_deref(), self.settings.batch_size, cx)?;
        let Some(&first) = waiting.first() else { return Ok(Repeat::Finished) };
        // Nothing overtakes a row that another relay is sending.
        let locked = table.lock(&waiting, cx)?.into_iter().zip(waiting);
        let rows: Vec<_> =
            locked.take_while(|(row, number)| row.number == *number).map(|(row, _)| row).collect();
        if rows.is_empty() {
            return self.yield_turn(first);
        }
        self.blocked = None;
        let numbers = self.gather(&table, rows, cx)?;
        for (queue, sink) in &mut self.sinks {
            if let Sink::Joined(enlister) = sink {
                self.held.remove(queue).map_or(Ok(()), |messages| enlister.enlist(messages, cx))?;
            }
        }
        table.delete(&numbers, cx)?;
        let sent = cx.step_context().get::<i64>(SENT)?.unwrap_or(0) + numbers.len() as i64;
        cx.step_context_mut().put(SENT, sent);
        Ok(Repeat::Continue)
    }

    fn decider(&self) -> Option<Arc<dyn Decider>> {
        Some(Arc::new(self.settings.outbox.database.clone()))
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        self.takes_part = true;
        vec![Participant::Sender(self)]
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        Some(self)
    }
}

impl StepListener for Relay {
    fn before_step(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.validate()?;
        let outbox = &self.settings.outbox;
        self.table = Some(outbox.open(cx).map_err(|error| error.at(&outbox.database))?);
        Ok(())
    }
}

impl Sender for Relay {
    fn held(&self) -> usize {
        self.held.values().map(Vec::len).sum()
    }

    /// A tasklet has no savepoints, so a rollback leaves none.
    fn keep(&mut self, _: usize) {
        self.held.clear();
    }

    fn send(&mut self) -> Result<()> {
        for (queue, messages) in std::mem::take(&mut self.held) {
            let Some(Sink::Apart(publisher)) = self.sinks.get_mut(&queue) else {
                return Err(Error::internal("a relay holds messages that it cannot send"));
            };
            publisher.publish(&messages).map_err(|error| error.at(&self.settings.broker))?;
        }
        Ok(())
    }

    fn reconnect(&mut self) -> Result<()> {
        if let Some(queue) = &self.unreached {
            let (broker, destination) = (&self.settings.broker, self.settings.destination(queue));
            let problems = Findings::at(broker, [broker.driver.check_sink(&destination)]).problems;
            problems.into_iter().find(|error| error.is(class::CONNECTION)).map_or(Ok(()), Err)?;
        }
        let reconnected = self.sinks.values_mut().try_for_each(|sink| match sink {
            Sink::Apart(publisher) => publisher.reconnect(),
            Sink::Joined(_) => Ok(()),
        });
        reconnected.map_err(|error| error.at(&self.settings.broker))
    }
}
