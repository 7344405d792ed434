//! Writes a chunk, and finds the records that the writer refuses.
//!
//! All of the chunk is tried first, so clean data costs nothing. After a refusal the rest goes in
//! small windows, each behind a savepoint. A window that fails is cut around the item that the writer
//! names, or else in half, and only a record that fails alone is skipped.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::Ordering;

use super::ChunkBody;
use super::buffer::Fate;
use super::processing::Pass;
use crate::protocol::Committer;
use crate::step::driver::{Attempts, Fault};
use crate::{Error, Phase, Reader};

const BEFORE_WINDOW: u8 = 1;
const WINDOW: usize = 500;
const SMALLEST_CAP: usize = 100;

/// What is known about where the refused records are. It outlives a rollback.
pub(super) struct Windows {
    /// Records at which a window must begin.
    cuts: BTreeSet<usize>,
    width: usize,
}

impl Default for Windows {
    fn default() -> Self {
        Self { cuts: BTreeSet::new(), width: usize::MAX }
    }
}

impl Windows {
    pub fn cut_around(&mut self, record: usize) {
        self.cuts.extend([record, record + 1]);
    }
}

impl<R: Reader, O: Send + 'static> ChunkBody<R, O> {
    /// Writes the outputs of `records`.
    pub(super) fn write(
        &mut self,
        records: Range<usize>,
        committer: &mut Committer<'_>,
        attempts: &Attempts,
    ) -> Result<Pass, Fault> {
        let [mut next, end] = [records.start, records.end]
            .map(|bound| self.chunk.output_records.partition_point(|record| *record < bound));
        let (mut pass, mut kept) = (Pass::Clean, 0);
        // Even a chunk with nothing left to write is shown to the writer.
        let is_empty = self.chunk.outputs.is_empty() && records.end == self.chunk.records.len();
        let mut window = self.window(next, end).or(is_empty.then_some(0..0));
        while let Some(items) = window {
            let savepoint = self.settings.skip.is_some();
            let savepoint = savepoint
                .then(|| committer.savepoint(BEFORE_WINDOW, &mut self.writer.participants()))
                .transpose()?;
            match (self.write_window(items.clone(), committer)?, savepoint) {
                (Ok(()), _) => {
                    (kept, next) = (kept + 1, items.end);
                    if items.len() == self.windows.width {
                        self.windows.width = WINDOW.min(2 * items.len());
                    }
                }
                (Err(error), Some(savepoint))
                    if !items.is_empty()
                        && self.may_skip(&error)
                        && !attempts.would_retry(&error, None) =>
                {
                    if items.len() > 1 {
                        self.narrow(items, &error);
                    } else {
                        let record = self.chunk.output_records[items.start];
                        self.skip(record, Phase::Write, error, committer)?;
                        if self.chunk.records[record].had_effects {
                            pass = Pass::Tainted;
                        }
                    }
                    self.go_back(&savepoint, committer)?;
                }
                (Err(error), _) => return Err(error.into()),
            }
            window = self.window(next, end);
        }
        self.pace(kept, committer);
        Ok(pass)
    }

    /// The next outputs to try, between `start` and `end`.
    fn window(&self, start: usize, end: usize) -> Option<Range<usize>> {
        let records = &self.chunk.output_records[..end];
        let is_skipped =
            |record: &usize| matches!(self.chunk.records[*record].fate, Fate::Skipped(..));
        let start = start + records[start..].iter().position(|record| !is_skipped(record))?;
        let cut = self.windows.cuts.range(records[start] + 1..).next();
        let before_cut = records.partition_point(|record| cut.is_none_or(|cut| record < cut));
        Some(start..before_cut.min(start.saturating_add(self.windows.width)))
    }

    /// Cuts up a window that has failed.
    fn narrow(&mut self, items: Range<usize>, error: &Error) {
        let Windows { cuts, width } = &mut self.windows;
        let records = &self.chunk.output_records[items];
        match error.item().and_then(|item| records.get(item)) {
            Some(named) => cuts.extend([*named, named + 1]),
            None if records.len() > WINDOW => {}
            None => cuts.extend([records[records.len() / 2], records[records.len() - 1] + 1]),
        }
        // Where nearly every record is refused, it is quicker to try each alone from the start.
        *width = if error.item() == Some(0) {
            (records.len().min(WINDOW) / 4).max(1)
        } else {
            WINDOW.min(*width)
        };
    }

    /// The outer error is a listener's, and the inner one the writer's.
    fn write_window(
        &mut self,
        window: Range<usize>,
        committer: &mut Committer<'_>,
    ) -> Result<Result<(), Error>, Error> {
        let (items, cx) = (&self.chunk.outputs[window.clone()], &mut committer.cx());
        self.listeners.iter_mut().try_for_each(|listener| listener.before_write(items, cx))?;
        let mut listeners = self.listeners.iter_mut().rev();
        let Err(error) = self.writer.write(items, cx) else {
            return listeners.try_for_each(|listener| listener.after_write(items, cx)).map(Ok);
        };
        let records = &self.chunk.output_records[window];
        let records = error.item().and_then(|item| records.get(item..=item)).unwrap_or(records);
        let span = records
            .first()
            .zip(records.last())
            .map_or(0..0, |(first, last)| *first..self.chunk.members(*last).end);
        let error = self.chunk.explain(span, error, &self.masking);
        listeners.try_for_each(|listener| listener.on_write_error(items, &error, cx))?;
        Ok(Err(error))
    }

    /// Shrinks the next chunks if this one `kept` more savepoints than its database likes.
    fn pace(&self, kept: usize, committer: &mut Committer<'_>) {
        if let Some(budget) = committer.savepoint_budget() {
            let cap = self.cap.load(Ordering::Relaxed);
            let fitting = self.chunk.records.len().saturating_mul(budget) / kept.max(1);
            let cap = if kept > budget {
                fitting * 3 / 4
            } else {
                fitting.clamp(cap, cap.saturating_mul(2))
            };
            self.cap.store(cap.max(SMALLEST_CAP).min(self.size), Ordering::Relaxed);
        }
    }
}
