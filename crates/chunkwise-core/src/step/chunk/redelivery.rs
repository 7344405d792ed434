//! Records that come more than once: duplicates, and those that a rollback sent back to their queue.

use std::collections::HashSet;

use super::ChunkBody;
use super::buffer::Fate;
use crate::protocol::Committer;
use crate::{Error, Phase, Reader, Result};

/// A record that was refused before its chunk had to be read again.
pub(super) struct Condemned {
    raw: Vec<u8>,
    /// How many records before it had the same text.
    twins: usize,
    phase: Phase,
    error: Error,
}

impl<R: Reader, O: Send + 'static> ChunkBody<R, O> {
    /// Records the chunk's keys in the open transaction, and filters the records whose keys were known.
    pub(super) fn drop_duplicates(&mut self, committer: &mut Committer<'_>) -> Result<()> {
        let Some(dedup) = &self.dedup else { return Ok(()) };
        let mut keys: Vec<_> = self.chunk.keys.iter().filter_map(|keyed| keyed.key).collect();
        // In one order for all consumers, so that they do not deadlock over them.
        keys.sort_unstable();
        keys.dedup();
        let mut fresh: HashSet<_> = committer.remember(dedup, &keys)?.into_iter().collect();
        for keyed in &self.chunk.keys {
            if keyed.key.is_some_and(|key| !fresh.remove(&key) && !keyed.own.contains(&key)) {
                self.chunk.records[keyed.record].fate = Fate::Duplicate;
            }
        }
        self.chunk.drop_outputs(|fate| matches!(fate, Fate::Duplicate));
        Ok(())
    }

    /// Whether a record can be told again by its text.
    pub(super) fn can_condemn(&self) -> bool {
        self.chunk.origin(0).is_some()
    }

    pub(super) fn condemn_skipped(&mut self) {
        let refused = self.chunk.skipped().filter(|(_, phase, _)| *phase != Phase::Read);
        let alone = refused.filter(|(record, ..)| self.chunk.records[*record].span == 1);
        let condemned = alone.filter(|_| self.can_condemn()).map(|(record, phase, error)| {
            let raw = self.chunk.raw(record);
            let twins = self.chunk.raws(0..record).filter(|other| *other == raw).count();
            Condemned { raw: raw.to_vec(), twins, phase, error: error.clone() }
        });
        self.condemned = condemned.collect();
    }

    /// Skips the condemned records untried, since trying one may end the whole transaction.
    pub(super) fn skip_condemned(&mut self) {
        for Condemned { raw, twins, phase, error } in std::mem::take(&mut self.condemned) {
            let all = 0..self.chunk.records.len();
            let found = all.filter(|record| self.chunk.raw(*record) == raw).nth(twins);
            if let Some(record) = found {
                self.chunk.reject(record, self.chunk.members(record), phase, &error);
                self.windows.cut_around(record);
            }
        }
    }
}
