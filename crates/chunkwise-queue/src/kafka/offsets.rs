//! How far a consumer has read a topic. It lies in the step's decider and outlives the instance.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use chunkwise_core::{ChunkContext, Error, Result, Value};
use chunkwise_sql::State;

use super::entries::offsets_key;
use super::session::KafkaSession;

/// By partition. As text it is `PARTITION:NEXT`, with commas between, and each may be followed by
/// its witness as `/OFFSET@TIMESTAMP`.
#[derive(Clone, Default)]
pub(super) struct Offsets(pub BTreeMap<i32, Place>);

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub next: i64,
    /// The offset and timestamp of the last record that was read. A topic that was made anew has
    /// another record there, and shows this client no other sign of it.
    pub witness: Option<(i64, i64)>,
}

impl fmt::Display for Offsets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (partition, Place { next, witness })) in self.0.iter().enumerate() {
            write!(f, "{}{partition}:{next}", if index > 0 { "," } else { "" })?;
            witness
                .iter()
                .try_for_each(|(offset, timestamp)| write!(f, "/{offset}@{timestamp}"))?;
        }
        Ok(())
    }
}

impl FromStr for Offsets {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let place = |text: &str| {
            let (partition, rest) = text.trim().split_once(':')?;
            let (next, witness) = rest.split_once('/').map_or((rest, None), |(a, b)| (a, Some(b)));
            let next = next.parse().ok().filter(|next| *next >= 0)?;
            let witness = match witness.map(|witness| witness.split_once('@')) {
                None => None,
                Some(parts) => {
                    let offset = parts?.0.parse().ok().filter(|offset| *offset < next)?;
                    Some((offset, parts?.1.parse().ok()?))
                }
            };
            Some((partition.parse().ok().filter(|id| *id >= 0)?, Place { next, witness }))
        };
        let places: Option<BTreeMap<_, _>> = text.split(',').map(place).collect();
        let places = places.filter(|places| places.len() == text.split(',').count());
        places.map(Self).ok_or_else(|| {
            Error::config(format!(
                "`{text}` is not a list of partitions and offsets, as in 0:15,1:7"
            ))
        })
    }
}

/// One consumer's offsets in the decider. Whoever moves them must have seen them as they are, so
/// no two instances take the same record.
pub(super) struct Keeper {
    state: State,
    /// The checkpoint topic, if they lie in one.
    topic: Option<String>,
    stored: Option<String>,
    /// What the open chunk stores.
    staged: Option<String>,
}

impl Keeper {
    pub fn open(state: State, cx: &mut ChunkContext<'_>) -> Result<Self> {
        let (topic, stored) = match KafkaSession::within(cx.transaction()?) {
            Some(session) => {
                (Some(session.kafka.checkpoint_topic.clone()), session.offsets(state.name())?)
            }
            None => (None, text(state.lock(cx)?)),
        };
        Ok(Self { state, topic, stored, staged: None })
    }

    /// `None` if the consumer is new.
    pub fn stored(&self) -> Result<Option<Offsets>> {
        let parsed = self.stored.as_deref().map(str::parse).transpose();
        parsed.map_err(|error: Error| {
            error.about(&self.state).with_hint(self.how_to_set("PARTITION:OFFSET,..."))
        })
    }

    /// Stores `offsets` in the chunk's transaction.
    pub fn stage(&mut self, offsets: &Offsets, cx: &mut ChunkContext<'_>) -> Result<()> {
        let new = self.staged.insert(offsets.to_string()).clone();
        if self.staged == self.stored {
            return Ok(());
        }
        if let Some(session) = KafkaSession::within(cx.transaction()?) {
            session.move_offsets(self.state.name(), self.stored.clone(), new);
        } else if text(self.state.claim(&new.into(), cx)?) != self.stored {
            return Err(moved(self.state.name()));
        }
        Ok(())
    }

    pub fn committed(&mut self) -> Result<()> {
        self.stored = Some(self.staged.take().ok_or_else(|| {
            Error::config(format!("a chunk has committed without {}", self.state))
                .with_hint("a reader that wraps a topic's must pass on `listener`")
        })?);
        Ok(())
    }

    pub fn how_to_set(&self, offsets: impl fmt::Display) -> String {
        let name = self.state.name();
        match &self.topic {
            None => format!("run `chunkwise state FILE --set {name}={offsets}`"),
            Some(topic) => format!(
                "write a record with the key `{}` and the value `{offsets}` to topic `{topic}`",
                offsets_key(name)
            ),
        }
    }
}

fn text(value: Value) -> Option<String> {
    (!value.is_null()).then(|| value.to_string())
}

pub(super) fn moved(name: &str) -> Error {
    Error::config(format!(
        "offsets `{name}` have moved, since another instance is reading with them"
    ))
    .with_hint("run this one again when that has ended: it goes on behind what the other took")
}
