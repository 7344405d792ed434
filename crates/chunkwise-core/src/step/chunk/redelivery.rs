//! Records that come more than once: duplicates, and those that a rollback sent back to their queue.

use std::collections::HashSet;

use super::ChunkBody;
use super::buffer::Fate;
use crate::protocol::{Committer, Dedup, DedupKey};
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
        let mut fresh: HashSet<_> = committer.remember(dedup, &self.keys())?.into_iter().collect();
        for keyed in &self.chunk.keys {
            if keyed.key.is_some_and(|key| !fresh.remove(&key) && !keyed.own.contains(&key)) {
                self.chunk.records[keyed.record].fate = Fate::Duplicate;
            }
        }
        self.chunk.drop_outputs(|fate| matches!(fate, Fate::Duplicate));
        Ok(())
    }

    /// Deletes old keys with the step's last commit. Only then has all that an earlier run left
    /// unacknowledged come again, which the end of a replay does not show.
    pub(super) fn expire_keys(&self, committer: &mut Committer<'_>) -> Result<()> {
        let Some(dedup) = self.dedup.as_ref().filter(|_| committer.run.replay.is_none()) else {
            return Ok(());
        };
        // This run's keys stay, since a broker that crashes forgets its last acknowledgements.
        let running = committer.run.clock.now().duration_since(self.started).unsigned_abs();
        committer
            .expire(&Dedup { retention: dedup.retention.saturating_add(running), ..*dedup })?;
        // This chunk is not acknowledged yet, and its duplicates may have had old keys.
        committer.remember(dedup, &self.keys()).map(drop)
    }

    /// In one order for all consumers, so that they do not deadlock over them.
    fn keys(&self) -> Vec<DedupKey> {
        let mut keys: Vec<_> = self.chunk.keys.iter().filter_map(|keyed| keyed.key).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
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
            let twins = (0..record).filter(|other| self.chunk.raw(*other) == raw).count();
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
