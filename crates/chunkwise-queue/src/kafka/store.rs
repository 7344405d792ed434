//! Reads the checkpoint topic, and never takes a stale record for the latest.
//!
//! A reader of committed records stops at the first open transaction, which may be any step's.
//! So the rest is read uncommitted, and if a wanted key is in it, that transaction is waited for.

use std::collections::{BTreeMap, HashMap};
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use chunkwise_core::{Error, Result, class};
use rdkafka::Message;
use rdkafka::message::BorrowedMessage;

use super::consumer::{Consumer, MOMENT, Sees};
use super::entries::WRITER;
use super::scan::{Found, Scan};
use super::{Kafka, headers};

/// How long the markers of a transaction that has ended may take to arrive.
pub(super) const MARKERS: Duration = Duration::from_secs(1);
/// Brokers look for expired transactions every 10 seconds, by default.
const EXPIRY_CHECK: Duration = Duration::from_secs(30);

pub(super) struct Store {
    pub committed: Consumer,
    everything: Consumer,
    /// By name: a key, or what several keys begin with, up to a slash.
    views: HashMap<String, View>,
}

/// What is committed under a name, as far as the topic was read.
#[derive(Default)]
pub(super) struct View {
    read_to: i64,
    /// The value of the last record.
    pub last: Option<Vec<u8>>,
    /// The offset of each key's latest record.
    pub offsets: BTreeMap<String, i64>,
}

impl Store {
    pub fn connect(kafka: &Kafka) -> Result<Self> {
        let committed = Consumer::connect(kafka, Sees::Committed)?;
        let everything = Consumer::connect(kafka, Sees::Everything)?;
        Ok(Self { committed, everything, views: HashMap::new() })
    }

    /// All that is committed under `name` by now. An open transaction of the step `passing_over`
    /// is not waited for, since only that step's next claim may end it.
    pub fn latest(&mut self, name: &str, passing_over: Option<&str>) -> Result<&View> {
        let stable = self.settle(name, passing_over)?;
        let mut view = self.views.remove(name).unwrap_or_default();
        visit(&self.committed, view.read_to.max(stable.start)..stable.end, |record| {
            if let Some(key) = key_under(name, record) {
                view.last = record.payload().map(<[u8]>::to_vec);
                match view.last {
                    Some(_) => view.offsets.insert(key.to_owned(), record.offset()),
                    None => view.offsets.remove(key),
                };
            }
            ControlFlow::<()>::Continue(())
        })?;
        view.read_to = view.read_to.max(stable.end);
        Ok(self.views.entry(name.to_owned()).or_insert(view))
    }

    /// What was committed under `name` when it was last looked at or written.
    pub fn known(&mut self, name: &str) -> Result<&View> {
        if self.views.contains_key(name) { Ok(&self.views[name]) } else { self.latest(name, None) }
    }

    /// This session has committed `value` at `offset`, with no rival before it.
    pub fn note(&mut self, key: &str, value: Vec<u8>, offset: i64) {
        let offsets = BTreeMap::from([(key.to_owned(), offset)]);
        self.views.insert(key.to_owned(), View { read_to: offset + 1, last: Some(value), offsets });
    }

    /// The values at these offsets, in their order.
    pub fn values_at(&self, offsets: &[i64]) -> Result<Vec<Vec<u8>>> {
        let mut values: BTreeMap<_, _> = offsets.iter().map(|offset| (*offset, None)).collect();
        let span = values.keys().next().zip(values.keys().next_back());
        visit(&self.committed, span.map_or(0..0, |(first, last)| *first..last + 1), |record| {
            if let Some(value) = values.get_mut(&record.offset()) {
                *value = record.payload().map(<[u8]>::to_vec);
            }
            ControlFlow::<()>::Continue(())
        })?;
        let values = offsets.iter().map(|offset| values.remove(offset).flatten());
        let replaced = || Error::new(class::DEADLOCK, "another run has changed the step's rejects");
        values.collect::<Option<_>>().ok_or_else(replaced)
    }

    /// Whether anybody has written under `name`, committed or not, between what is
    /// [known](Self::known) of it and `offset`.
    pub fn has_rival(&mut self, name: &str, offset: i64) -> Result<bool> {
        let read_to = self.known(name)?.read_to;
        self.is_mentioned(name, read_to..offset)
    }

    /// Waits while the transaction that began at `offset` is what holds readers back.
    pub fn await_markers(&self, offset: i64) -> Result<()> {
        let kafka = &self.committed.kafka;
        let deadline = Instant::now() + kafka.timeout;
        while self.committed.bounds(&kafka.checkpoint_topic, 0)?.end == offset {
            if Instant::now() > deadline {
                return Err(kafka.silence());
            }
            std::thread::sleep(MOMENT);
        }
        Ok(())
    }

    /// The committed part of the topic, once no record of `name` lies between it and the true end.
    fn settle(&self, name: &str, passing_over: Option<&str>) -> Result<Range<i64>> {
        let kafka = &self.committed.kafka;
        let (topic, began) = (&kafka.checkpoint_topic, Instant::now());
        let end = self.everything.bounds(topic, 0)?.end;
        let (mut looked_from, mut has_told) = (None, false);
        loop {
            let stable = self.committed.bounds(topic, 0)?;
            if looked_from.replace(stable.end) != Some(stable.end)
                && !self.is_mentioned(name, stable.end..end)?
            {
                return Ok(stable);
            }
            if began.elapsed() < MARKERS {
                std::thread::sleep(MOMENT);
                continue;
            }
            if passing_over.is_some() && self.writer_at(stable.end)?.as_deref() == passing_over {
                return Ok(stable);
            }
            let held =
                format!("an open transaction holds topic `{topic}` back at offset {}", stable.end);
            if began.elapsed() > kafka.transaction_timeout + EXPIRY_CHECK {
                return Err(Error::new(class::TIMEOUT, held).at(kafka).with_hint(
                    "run the job that was killed again, or wait until its transaction has expired",
                ));
            } else if !std::mem::replace(&mut has_told, true) {
                tracing::warn!("{held}: waiting until it ends or expires");
            }
            std::thread::sleep(40 * MOMENT);
        }
    }

    fn is_mentioned(&self, name: &str, range: Range<i64>) -> Result<bool> {
        let found = visit(&self.everything, range, |record| {
            key_under(name, record).map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
        });
        found.map(|found| found.is_some())
    }

    fn writer_at(&self, offset: i64) -> Result<Option<String>> {
        let writer = visit(&self.everything, offset..offset + 1, |record| {
            let writer = headers(record).flatten().find(|header| header.key == WRITER);
            ControlFlow::Break(writer.and_then(|header| header.value).map(<[u8]>::to_vec))
        });
        Ok(writer?.flatten().and_then(|writer| String::from_utf8(writer).ok()))
    }
}

fn key_under<'r>(name: &str, record: &'r BorrowedMessage<'_>) -> Option<&'r str> {
    let key = str::from_utf8(record.key()?).ok()?;
    (key == name || (name.ends_with('/') && key.starts_with(name))).then_some(key)
}

fn visit<T>(
    consumer: &Consumer,
    range: Range<i64>,
    mut look: impl FnMut(&BorrowedMessage<'_>) -> ControlFlow<T>,
) -> Result<Option<T>> {
    let mut scan = Scan::start(consumer, &consumer.kafka.checkpoint_topic, [(0, range)].into())?;
    while !scan.is_done() {
        if let Found::Record(record) = scan.next(consumer, 20 * MOMENT)?
            && let ControlFlow::Break(found) = look(&record)
        {
            return scan.abandon(consumer).map(|()| Some(found));
        }
    }
    Ok(None)
}
