use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::listener::StepListener;
use crate::protocol::{Dedup, DedupKey, Follower};
use crate::{ChunkContext, Error, Masker, Result, Schema};

/// Gives a step its items, one at a time, and can say where it stands.
pub trait Reader: Send + 'static {
    /// What it reads.
    type Item: Send + 'static;

    /// Where it stands, as the checkpoint stores it. A reader that cannot go back to a position
    /// says so with [`NoRestart`].
    type Position: Serialize + DeserializeOwned + 'static;

    /// Whether [`open`](Reader::open) checks that the input before a position is unchanged, and
    /// fails with [`class::CHANGED_INPUT`](crate::class::CHANGED_INPUT) if not. Such a reader is
    /// built and opened once more, outside any transaction, before a restart is accepted.
    const VERIFIES_INPUT: bool = false;

    /// Prepares to read from the start, or from just behind the last committed item.
    ///
    /// After a rollback the chunk is replayed from memory. But if reading it used the transaction or
    /// changed a context, the reader is opened again instead, and must drop what it has read ahead.
    fn open(&mut self, from: Option<Self::Position>, cx: &mut ChunkContext<'_>) -> Result<()>;

    /// The next item, or `None` at the end. After a `data` error the reader stands behind the
    /// bad record, and can go on.
    fn read(&mut self, cx: &mut ChunkContext<'_>) -> Result<Option<Self::Item>>;

    /// For input that comes in its own time: waits until [`read`](Reader::read) has an answer.
    /// False closes the chunk with the records that it has.
    fn wait(&mut self, cx: &mut ChunkContext<'_>) -> Result<bool> {
        let _ = cx;
        Ok(true)
    }

    /// Itself, if its input must be told of each commit.
    fn follower(&mut self) -> Option<&mut dyn Follower> {
        None
    }

    /// Whether records whose [key](Origin::keyed) was seen before count as filtered. The keys commit
    /// with the chunk, also those of skipped and filtered records. Asked again after [`open`](Reader::open).
    fn dedup(&self) -> Option<Dedup> {
        None
    }

    /// The position behind the last record that [`read`](Reader::read) consumed.
    fn position(&self) -> Self::Position;

    /// Whether reading uses the chunk's transaction or changes anything, a context included.
    /// A reader that says no may run ahead of the commit, on another thread.
    fn has_effects(&self) -> bool {
        true
    }

    /// The columns of its items, if they are rows. Asked after [`open`](Reader::open).
    fn schema(&self) -> Option<Schema> {
        None
    }

    /// Where the last record, good or bad, came from. That gives an error its file and line, and a
    /// reject its text.
    fn origin(&self) -> Option<Origin<'_>> {
        None
    }

    /// What can be read of the bad record that it has just refused, with NULL for the rest. A step that
    /// groups then knows whose member it is.
    fn remains(&mut self) -> Option<Self::Item> {
        None
    }

    /// How far it is through its input, if it can tell. Progress bars show it.
    fn progress(&self) -> Option<Progress> {
        None
    }

    /// What hides `columns` in its records' raw text. Asked after [`open`](Reader::open).
    fn masker(&self, columns: &[String]) -> Result<Box<dyn Masker>> {
        Err(Error::config(format!("this reader cannot mask {}", columns.join(", "))))
    }

    /// Makes it read `file`, an export of its own rejects, instead of its input. Called before
    /// [`open`](Reader::open), for a replay.
    fn redirect(&mut self, file: &Path) -> Result<()> {
        Err(Error::config(format!("this reader cannot replay {}", file.display())))
    }

    /// In a replay, tells `item` where its record first stood, if it has a column for that.
    fn relocate(&self, item: &mut Self::Item, source: &str, line: u64) {
        let _ = (item, source, line);
    }

    /// Itself, if it is also a listener. It is then called without being added to the step.
    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        None
    }
}

/// The position of a reader that cannot resume. Once it has committed, its step cannot restart.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct NoRestart;

/// Where a record came from.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Origin<'a> {
    /// The name of the input, such as a file's path.
    pub source: &'a Arc<str>,
    /// The line on which the record starts, counted from 1.
    pub line: u64,
    /// The record as it stands in the input, without its line end.
    pub raw: &'a [u8],
    /// Roughly how many bytes the item takes in memory. A chunk closes when these add up to its limit.
    pub size: usize,
    /// What an export of records must begin with, such as the header line with its end.
    pub heading: &'a [u8],
    /// The name of the encoding of `raw`, and a line end in it, unless that is UTF-8.
    pub encoding: Option<(&'static str, &'a [u8])>,
    pub(crate) key: Option<&'a DedupKey>,
    pub(crate) reject: Option<u64>,
    /// In a replay, the keys that its reject has recorded.
    pub(crate) own_keys: &'a [DedupKey],
}

impl<'a> Origin<'a> {
    /// An origin whose item is about as large as its raw text.
    pub fn new(source: &'a Arc<str>, line: u64, raw: &'a [u8]) -> Self {
        Self {
            source,
            line,
            raw,
            size: raw.len(),
            heading: &[],
            encoding: None,
            key: None,
            reject: None,
            own_keys: &[],
        }
    }

    /// The same origin, for a record that [dedup](Reader::dedup) knows by `key`. A replay passes
    /// over the keys that the record's own reject has recorded.
    pub fn keyed(self, key: Option<&'a DedupKey>) -> Self {
        Self { key, ..self }
    }

    /// The same origin, in an input that begins with `heading`.
    #[inline]
    pub fn under(self, heading: &'a [u8]) -> Self {
        Self { heading, ..self }
    }

    /// The same origin, in an input whose encoding has this name and this line end.
    #[inline]
    pub fn encoded(self, name: &'static str, line_end: &'a [u8]) -> Self {
        Self { encoding: Some((name, line_end)), ..self }
    }

    /// The same origin, for an item that takes `size` bytes in memory.
    #[inline]
    pub fn sized(self, size: usize) -> Self {
        Self { size, ..self }
    }
}

/// A share of an input, in any unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Progress {
    /// How much is behind the reader.
    pub done: u64,
    /// How much there is in all.
    pub total: u64,
}
