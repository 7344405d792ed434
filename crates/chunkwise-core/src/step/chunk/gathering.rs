//! Fills chunks with whole groups: a control break on sorted input.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::ItemListeners;
use super::buffer::{Chunk, Fate};
use super::source::Filler;
use crate::{ChunkContext, Error, Grouping, Key, Phase, Reader, Result, SavedState, Value, class};

/// A collation that takes `a` and `A` for one key lets their groups interleave. So many keys are
/// remembered to notice that.
const RECENT_KEYS: usize = 8;

/// The position of a step that groups.
#[derive(Serialize, Deserialize)]
pub(super) struct BehindGroup<P> {
    pub reader: P,
    /// Those of the last groups, the newest at the back.
    pub keys: VecDeque<Key>,
}

pub(super) struct Gatherer<I> {
    pub grouping: Box<dyn Grouping<I>>,
    keys: VecDeque<Key>,
    /// The record that ended the last chunk by beginning another group. The reader still stands at it.
    ahead: Option<Keyed<I>>,
}

struct Keyed<I> {
    record: Result<I, (Phase, Error)>,
    /// A bad record may not tell its group.
    key: Option<Key>,
}

impl<I: 'static> Gatherer<I> {
    pub fn new(grouping: Box<dyn Grouping<I>>) -> Self {
        Self { grouping, keys: VecDeque::new(), ahead: None }
    }

    pub fn resume(&mut self, keys: VecDeque<Key>) {
        (self.keys, self.ahead) = (keys, None);
    }

    fn next(
        &mut self,
        reader: &mut impl Reader<Item = I>,
        cx: &mut ChunkContext<'_>,
    ) -> Option<Keyed<I>> {
        Some(match reader.read(cx).transpose()? {
            Ok(item) => match self.grouping.key(&item) {
                Ok(key) => Keyed { record: Ok(item), key: Some(key) },
                Err(error) => Keyed { record: Err((Phase::Process, error)), key: None },
            },
            Err(error) => {
                let key = reader.remains().and_then(|remains| self.grouping.key(&remains).ok());
                Keyed {
                    record: Err((Phase::Read, error)),
                    key: key.filter(|key| !key.0.iter().any(Value::is_null)),
                }
            }
        })
    }

    /// Fails unless a group with `key` may come next.
    fn advance(&mut self, key: Key) -> Result<()> {
        let is_presorted = self.grouping.is_presorted();
        let is_amiss =
            |last: &&Key| if is_presorted { self.keys.contains(&key) } else { key <= **last };
        if let Some(last) = self.keys.back().filter(is_amiss) {
            let hint = match is_presorted {
                true => {
                    "the database takes keys for equal that are not: sort by a binary collation"
                }
                false => {
                    "sort it in ascending order, with text by its bytes as `LC_ALL=C sort` does, and NULL first"
                }
            };
            return Err(Error::new(class::UNSORTED, "the input is not sorted by the groups' key")
                .with_detail(format!("{key} follows {last}"))
                .with_hint(hint));
        }
        if self.keys.len() >= if is_presorted { RECENT_KEYS } else { 1 } {
            self.keys.pop_front();
        }
        self.keys.push_back(key);
        Ok(())
    }
}

impl<R: Reader, O: 'static> Filler<R, O> {
    pub(super) fn fill_with_groups(
        &mut self,
        gatherer: &mut Gatherer<R::Item>,
        chunk: &mut Chunk<R::Item, O>,
        listeners: &mut ItemListeners<R::Item, O>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<SavedState> {
        let began = self.clock.now();
        // Where the open group begins, in records and in bytes.
        let (mut first, mut bytes_before) = (0, 0);
        // A record with no key may belong to the group before it or to the one behind it, so both go.
        let mut is_in_doubt = false;
        let reader = loop {
            let end = (!chunk.records.is_empty() && self.is_full(chunk, began))
                .then(|| self.reader.position());
            let Some(Keyed { record, key }) = self.next_keyed(gatherer, listeners, cx)? else {
                chunk.last = true;
                break self.reader.position();
            };
            let is_new = key
                .as_ref()
                .is_some_and(|key| gatherer.keys.back() != Some(key) || chunk.records.is_empty());
            if is_new && !is_in_doubt {
                if let Some(end) = end {
                    gatherer.ahead = Some(Keyed { record, key });
                    break end;
                }
                self.close_group(chunk, first, cx)?;
                (first, bytes_before) = (chunk.records.len(), chunk.bytes);
            }
            is_in_doubt = key.is_none();
            let index = self.add(chunk, record, listeners, cx)?;
            let mut admitted = key.filter(|_| is_new).map_or(Ok(()), |key| gatherer.advance(key));
            if index > first && chunk.bytes - bytes_before > self.limits.bytes {
                admitted = Err(too_large(chunk, first, self.limits.bytes));
            }
            admitted.map_err(|error| self.explain(chunk, index..index + 1, error))?;
        };
        self.close_group(chunk, first, cx)?;
        SavedState::of(&BehindGroup { reader, keys: gatherer.keys.clone() })
    }

    fn next_keyed(
        &mut self,
        gatherer: &mut Gatherer<R::Item>,
        listeners: &mut ItemListeners<R::Item, O>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Option<Keyed<R::Item>>> {
        if gatherer.ahead.is_some() {
            return Ok(gatherer.ahead.take());
        }
        listeners.iter_mut().try_for_each(|listener| listener.before_read(cx))?;
        Ok(gatherer.next(&mut self.reader, cx))
    }

    /// Makes a group of the records from `first` on, if there are any.
    fn close_group(
        &mut self,
        chunk: &mut Chunk<R::Item, O>,
        first: usize,
        cx: &mut ChunkContext<'_>,
    ) -> Result<()> {
        if first == chunk.records.len() {
            return Ok(());
        }
        chunk.gather(first);
        match first_error(chunk, first).cloned() {
            Some(error) => chunk.reject(first, 0..0, Phase::Process, &error),
            None if self.is_fused => self.process(chunk, first, cx)?,
            None => {}
        }
        Ok(())
    }
}

fn first_error<I, O>(chunk: &Chunk<I, O>, from: usize) -> Option<&Error> {
    chunk.records[from..].iter().find_map(|record| match &record.fate {
        Fate::Skipped(_, error) => Some(error),
        _ => None,
    })
}

fn too_large<I, O>(chunk: &Chunk<I, O>, first: usize, limit: usize) -> Error {
    let records = chunk.records.len() - first;
    let error = Error::config(format!(
        "a group is larger than a chunk's {limit} bytes after {records} records"
    ));
    match first_error(chunk, first) {
        Some(bad) => error
            .with_hint(format!("bad records join the groups around them, and the first is: {bad}")),
        None => error.with_hint("raise `max-chunk-bytes`, or let a database sum such groups up"),
    }
}
