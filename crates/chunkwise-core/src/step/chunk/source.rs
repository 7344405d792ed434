//! Fills chunks from the reader.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use jiff::Timestamp;

use super::ItemListeners;
use super::buffer::{Chunk, Fate};
use super::chain::Chain;
use super::gathering::{BehindGroup, Gatherer};
use super::pool::Pool;
use super::skipping::is_beyond_skipping;
use crate::reject::Masking;
use crate::{
    ChunkContext, Clock, CompletionPolicy, Error, Fill, Phase, Reader, Result, SavedState,
    SkipPolicy,
};

/// When a chunk is full: as soon as any of these says so.
#[derive(Clone)]
pub(in crate::step) struct Limits {
    pub records: usize,
    pub bytes: usize,
    pub policies: Vec<Arc<dyn CompletionPolicy>>,
}

pub(super) struct Filler<R: Reader, O> {
    pub reader: R,
    pub chain: Box<dyn Chain<R::Item, O>>,
    pub limits: Limits,
    /// The most records for now. The writing lowers it while refused rows are dense.
    pub cap: Arc<AtomicUsize>,
    /// The cap as it stood when the open chunk began.
    pub records_for_now: usize,
    pub gatherer: Option<Gatherer<R::Item>>,
    pub skip: Option<Arc<dyn SkipPolicy>>,
    pub masking: Masking,
    pub clock: Arc<dyn Clock>,
    /// Whether each item is processed as soon as it is read, which nothing with effects could tell.
    pub is_fused: bool,
    /// The threads that do so, if there are several.
    pub pool: Option<Pool<R::Item, Option<O>>>,
    /// Whether the reader has a follower.
    pub follows: bool,
}

impl<R: Reader, O: 'static> Filler<R, O> {
    pub fn open(&mut self, position: Option<&SavedState>, cx: &mut ChunkContext<'_>) -> Result<()> {
        let Some(gatherer) = &mut self.gatherer else {
            return self.reader.open(position.map(SavedState::restore).transpose()?, cx);
        };
        let (from, keys) = position
            .map(SavedState::restore)
            .transpose()?
            .map(|BehindGroup { reader, keys }| (reader, keys))
            .unzip();
        self.reader.open(from, cx)?;
        gatherer.resume(keys.unwrap_or_default());
        gatherer.grouping.open(self.reader.schema().as_ref(), cx)
    }

    pub fn fill(
        &mut self,
        chunk: &mut Chunk<R::Item, O>,
        listeners: &mut ItemListeners<R::Item, O>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<()> {
        chunk.clear();
        self.records_for_now = self.cap.load(Ordering::Relaxed);
        self.pool.iter_mut().for_each(|pool| pool.begin(self.records_for_now));
        let mut gatherer = self.gatherer.take();
        let position = match &mut gatherer {
            Some(gatherer) => self.fill_with_groups(gatherer, chunk, listeners, cx),
            None => self.fill_with_records(chunk, listeners, cx),
        };
        self.gatherer = gatherer;
        // What is under way was read before whatever has ended the reading, so its error comes first.
        self.await_pool(chunk, cx)?;
        (chunk.position, chunk.progress) = (Some(position?), self.reader.progress());
        Ok(())
    }

    fn fill_with_records(
        &mut self,
        chunk: &mut Chunk<R::Item, O>,
        listeners: &mut ItemListeners<R::Item, O>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<SavedState> {
        let began = self.clock.now();
        while self.reader.wait(cx)? {
            listeners.iter_mut().try_for_each(|listener| listener.before_read(cx))?;
            let Some(record) = self.reader.read(cx).transpose() else {
                chunk.last = true;
                break;
            };
            let is_due = self.is_fused && record.is_ok();
            let record =
                self.add(chunk, record.map_err(|error| (Phase::Read, error)), listeners, cx)?;
            if is_due {
                self.process(chunk, record, cx)?;
            }
            if self.is_full(chunk, began) {
                break;
            }
        }
        SavedState::of(&self.reader.position())
    }

    /// Adds the record at which the reader stands, and returns its index.
    #[inline]
    pub(super) fn add(
        &mut self,
        chunk: &mut Chunk<R::Item, O>,
        record: Result<R::Item, (Phase, Error)>,
        listeners: &mut ItemListeners<R::Item, O>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<usize> {
        let mut listeners = listeners.iter_mut().rev();
        let (phase, error) = match record {
            Ok(item) => {
                listeners.try_for_each(|listener| listener.after_read(&item, cx))?;
                return Ok(chunk.add(Some(item), self.reader.origin(), cx.keeps_records()));
            }
            Err(failure) => failure,
        };
        let record = chunk.add(None, self.reader.origin(), cx.keeps_records());
        let error = self.explain(chunk, record..record + 1, error);
        listeners.try_for_each(|listener| listener.on_read_error(&error, cx))?;
        chunk.records[record].fate = Fate::Skipped(phase, self.skippable(error)?);
        Ok(record)
    }

    pub(super) fn is_full(&self, chunk: &Chunk<R::Item, O>, began: Timestamp) -> bool {
        let (records, bytes) = (chunk.records.len(), chunk.bytes);
        let by_policy = |policy: &Arc<dyn CompletionPolicy>| {
            let elapsed = self.clock.now().duration_since(began).try_into().unwrap_or_default();
            policy.is_complete(Fill { records, bytes, elapsed })
        };
        records >= self.records_for_now
            || bytes >= self.limits.bytes
            || self.limits.policies.iter().any(by_policy)
            || self.pool.as_ref().is_some_and(Pool::is_halted)
    }

    pub(super) fn process(
        &mut self,
        chunk: &mut Chunk<R::Item, O>,
        record: usize,
        cx: &mut ChunkContext<'_>,
    ) -> Result<()> {
        let slot = &mut chunk.records[record].slot;
        if let Some(pool) = &mut self.pool {
            chunk.bytes += pool.hand(record, slot.take())?;
            return Ok(());
        }
        let outcome = self.chain.run(slot, cx);
        if let Ok(Some(output)) = &outcome {
            chunk.bytes += self.chain.added_bytes(output);
        }
        self.settle(chunk, record, outcome)
    }

    fn await_pool(
        &mut self,
        chunk: &mut Chunk<R::Item, O>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<()> {
        let Some(mut pool) = self.pool.take() else { return Ok(()) };
        let settled = pool.finish(|item| {
            chunk.records[item.record].slot = item.slot;
            match item.outcome {
                Some(outcome) => self.settle(chunk, item.record, outcome),
                None => self.process(chunk, item.record, cx),
            }
        });
        self.pool = Some(pool);
        settled
    }

    #[inline]
    fn settle(
        &self,
        chunk: &mut Chunk<R::Item, O>,
        record: usize,
        outcome: Result<Option<O>>,
    ) -> Result<()> {
        match outcome {
            Ok(output) => chunk.settle(record, output),
            Err(error) => {
                let suspects = chunk.suspects(record, &error);
                let error = self.skippable(self.explain(chunk, suspects.clone(), error))?;
                chunk.reject(record, suspects, Phase::Process, &error);
            }
        }
        Ok(())
    }

    pub(super) fn explain(
        &self,
        chunk: &Chunk<R::Item, O>,
        records: Range<usize>,
        error: Error,
    ) -> Error {
        chunk.explain(records, error, &self.masking)
    }

    /// Fails with `error` unless it may be skipped. The limit is applied later, by the thread that
    /// knows the step's totals.
    fn skippable(&self, error: Error) -> Result<Error> {
        let is_covered = !is_beyond_skipping(&error, self.follows)
            && self.skip.as_ref().is_some_and(|skip| skip.covers(&error));
        if is_covered { Ok(error) } else { Err(error) }
    }
}
