//! The reader that reads several others, one after another.

use std::any::TypeId;
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::group::Group;
use crate::listener::StepListener;
use crate::{
    ChunkContext, Error, Masker, NoRestart, Origin, Progress, Reader, Result, SavedState, Schema,
    class,
};

/// Each reader's share of the chain's progress, since their own units may differ.
const SHARE: u64 = 1_000_000;

/// Reads several readers of one item type, each to its end.
///
/// ```
/// # use chunkwise_core::adapter::{self, Chain};
/// let years = Chain::of([adapter::iter(1990..2000), adapter::iter(2010..2020)])
///     .then(adapter::iter([2024]));
/// ```
///
/// - All of them open when the step starts, so a missing input fails it before any record is read.
///   Readers of rows must have the same columns.
/// - A restart needs the same readers in the same order, and goes on in the one that was being
///   read, which must be able to resume. Finished ones that verify their input still do. For that,
///   the chain is built and opened once more before a restart is accepted.
/// - A masked column is hidden wherever any of the readers has it.
/// - A replay reads the rejects of them all with the first.
#[must_use]
pub struct Chain<T> {
    links: Group<Vec<Box<dyn Link<T>>>>,
    /// Where each reader before the current one has ended. The last reader stays the current one.
    ends: Vec<SavedState>,
    /// How many of the readers have been read, in this or an earlier execution.
    begun: usize,
}

crate::opaque_debug!(Chain<T>);

impl<T: Send + 'static> Chain<T> {
    /// A chain of `readers`, which may be none.
    pub fn of(readers: impl IntoIterator<Item: Reader<Item = T>>) -> Self {
        let empty = Self { links: Group::new(Vec::new()), ends: Vec::new(), begun: 0 };
        readers.into_iter().fold(empty, Self::then)
    }

    /// Adds a reader, of any type, at the end.
    pub fn then(mut self, reader: impl Reader<Item = T>) -> Self {
        self.links.members.push(Box::new(Linked(reader)));
        self
    }

    /// The current reader, and those behind it.
    fn rest(&self) -> &[Box<dyn Link<T>>] {
        self.links.members.get(self.ends.len()..).unwrap_or_default()
    }
}

impl<T: Send + 'static> Reader for Chain<T> {
    type Item = T;
    type Position = Positions;

    const VERIFIES_INPUT: bool = true;

    fn open(&mut self, from: Option<Positions>, cx: &mut ChunkContext<'_>) -> Result<()> {
        let mut positions = from.map_or(Ok(Vec::new()), |from| from.0)?;
        let (links, current) = (&mut self.links.members, positions.len().saturating_sub(1));
        if positions.len() > links.len() {
            let message = format!(
                "the chain has {} readers, and {} were begun",
                links.len(),
                positions.len()
            );
            return Err(Error::new(class::CHANGED_INPUT, message)
                .with_hint("give it the readers that it had, or start a new instance"));
        }
        self.begun = self.begun.max(positions.len());
        for (index, link) in links.iter_mut().enumerate() {
            if link.is_queue() {
                return Err(Error::config(format!(
                    "reader {} of the chain reads a queue, which needs a step of its own",
                    index + 1
                )));
            }
            if (current..self.begun).contains(&index) && !link.can_resume() {
                let message =
                    format!("reader {} of the chain is begun, and cannot resume", index + 1);
                return Err(Error::config(message)
                    .with_hint("undo what is committed, and run the job as a new instance"));
            }
            if index >= current || link.verifies_input() {
                link.open(positions.get(index), cx)?;
            }
        }
        positions.truncate(current);
        self.ends = positions;
        match self.rest().iter().position(|link| link.schema() != self.schema()) {
            None => Ok(()),
            Some(other) => Err(Error::config(format!(
                "readers {} and {} of the chain have different columns",
                current + 1,
                current + other + 1
            ))),
        }
    }

    fn read(&mut self, cx: &mut ChunkContext<'_>) -> Result<Option<T>> {
        while let Some([link, later @ ..]) = self.links.members.get_mut(self.ends.len()..) {
            self.begun = self.begun.max(self.ends.len() + 1);
            match link.read(cx)? {
                None if !later.is_empty() => self.ends.push(link.position()?),
                item => return Ok(item),
            }
        }
        Ok(None)
    }

    fn position(&self) -> Positions {
        let current = self.rest().first().map(|link| link.position());
        Positions(self.ends.iter().cloned().map(Ok).chain(current).collect())
    }

    fn has_effects(&self) -> bool {
        self.rest().iter().any(|link| link.has_effects())
    }

    fn schema(&self) -> Option<Schema> {
        self.rest().first()?.schema()
    }

    fn origin(&self) -> Option<Origin<'_>> {
        self.rest().first()?.origin()
    }

    fn remains(&mut self) -> Option<T> {
        self.links.members.get_mut(self.ends.len())?.remains()
    }

    fn progress(&self) -> Option<Progress> {
        let Progress { done, total } = self.rest().first()?.progress()?;
        let share = (u128::from(done.min(total)) * u128::from(SHARE)).checked_div(total.into());
        Some(Progress {
            done: self.ends.len() as u64 * SHARE + share.map_or(SHARE, |share| share as u64),
            total: self.links.members.len() as u64 * SHARE,
        })
    }

    fn masker(&self, columns: &[String]) -> Result<Box<dyn Masker>> {
        let maskers = self.rest().iter().map(|link| link.masker(columns));
        Ok(Box::new(EveryMasker(maskers.collect::<Result<_>>()?)))
    }

    fn redirect(&mut self, file: &Path) -> Result<()> {
        self.links.members.truncate(1);
        let first = self.links.members.first_mut();
        first.ok_or_else(|| Error::config("an empty chain cannot replay"))?.redirect(file)
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        self.links.listener(|links| links.iter_mut().filter_map(|link| link.listener()).collect())
    }
}

/// The position of each reader that was begun. A failure to save one shows when this is saved.
pub struct Positions(Result<Vec<SavedState>>);

impl Serialize for Positions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.as_ref().map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Positions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(|positions| Self(Ok(positions)))
    }
}

/// A record's text does not say which reader it came from, so each reader's masker has its turn.
struct EveryMasker(Vec<Box<dyn Masker>>);

impl Masker for EveryMasker {
    fn conceal(&self, raw: &[u8]) -> (Vec<u8>, Vec<String>) {
        let concealed = self.0.iter().fold(raw.to_vec(), |text, masker| masker.conceal(&text).0);
        (concealed, self.0.iter().flat_map(|masker| masker.conceal(raw).1).collect())
    }
}

/// A [`Reader`] without the type of its position.
trait Link<T>: Send {
    fn is_queue(&mut self) -> bool;
    fn can_resume(&self) -> bool;
    fn verifies_input(&self) -> bool;
    fn open(&mut self, from: Option<&SavedState>, cx: &mut ChunkContext<'_>) -> Result<()>;
    fn read(&mut self, cx: &mut ChunkContext<'_>) -> Result<Option<T>>;
    fn position(&self) -> Result<SavedState>;
    fn has_effects(&self) -> bool;
    fn schema(&self) -> Option<Schema>;
    fn origin(&self) -> Option<Origin<'_>>;
    fn remains(&mut self) -> Option<T>;
    fn progress(&self) -> Option<Progress>;
    fn masker(&self, columns: &[String]) -> Result<Box<dyn Masker>>;
    fn redirect(&mut self, file: &Path) -> Result<()>;
    fn listener(&mut self) -> Option<&mut dyn StepListener>;
}

struct Linked<R>(R);

impl<R: Reader> Link<R::Item> for Linked<R> {
    fn is_queue(&mut self) -> bool {
        self.0.follower().is_some() || self.0.dedup().is_some()
    }

    fn can_resume(&self) -> bool {
        TypeId::of::<R::Position>() != TypeId::of::<NoRestart>()
    }

    fn verifies_input(&self) -> bool {
        R::VERIFIES_INPUT
    }

    fn open(&mut self, from: Option<&SavedState>, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.0.open(from.map(SavedState::restore).transpose()?, cx)
    }

    fn read(&mut self, cx: &mut ChunkContext<'_>) -> Result<Option<R::Item>> {
        self.0.read(cx)
    }

    fn position(&self) -> Result<SavedState> {
        SavedState::of(&self.0.position())
    }

    fn has_effects(&self) -> bool {
        self.0.has_effects()
    }

    fn schema(&self) -> Option<Schema> {
        self.0.schema()
    }

    fn origin(&self) -> Option<Origin<'_>> {
        self.0.origin()
    }

    fn remains(&mut self) -> Option<R::Item> {
        self.0.remains()
    }

    fn progress(&self) -> Option<Progress> {
        self.0.progress()
    }

    fn masker(&self, columns: &[String]) -> Result<Box<dyn Masker>> {
        self.0.masker(columns)
    }

    fn redirect(&mut self, file: &Path) -> Result<()> {
        self.0.redirect(file)
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        self.0.listener()
    }
}
