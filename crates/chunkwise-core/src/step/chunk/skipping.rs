//! The skip limit, and the rejects that a chunk commits.

use super::ChunkBody;
use super::buffer::Fate;
use crate::listener::{Skipped, StepListener};
use crate::protocol::{Advance, Committer};
use crate::step::driver::Body;
use crate::{ChunkContext, Counters, Error, Phase, Reader, Reject, Result, Tally, class};

/// A queue would lose a message that is skipped over an outage.
pub(super) fn is_beyond_skipping(error: &Error, follows: bool) -> bool {
    crate::policy::is_hopeless(error) || (follows && error.is("transient"))
}

impl<R: Reader, O: Send + 'static> ChunkBody<R, O> {
    pub(super) fn may_skip(&self, error: &Error) -> bool {
        let follows = self.filler.as_ref().is_some_and(|filler| filler.follows);
        !is_beyond_skipping(error, follows)
            && self.settings.skip.as_ref().is_some_and(|skip| skip.covers(error))
    }

    /// Skips `record`, or all of the group that it stands for.
    pub(super) fn skip(
        &mut self,
        record: usize,
        phase: Phase,
        error: Error,
        committer: &Committer<'_>,
    ) -> Result<()> {
        let members = self.chunk.members(record);
        self.admit(members.len(), error.clone(), committer)?;
        let suspects =
            if phase == Phase::Write { members } else { self.chunk.suspects(record, &error) };
        self.chunk.reject(record, suspects, phase, &error);
        if phase == Phase::Write {
            // Its output stays for the listeners, so no window of a later pass may span it.
            self.windows.cut_around(record);
        }
        Ok(())
    }

    /// Counts more skips against the limit. The records behind them count as good so far.
    pub(super) fn admit(
        &mut self,
        records: usize,
        error: Error,
        committer: &Committer<'_>,
    ) -> Result<()> {
        self.admitted += records as u64;
        let last = self.last_skip.insert(error).clone();
        self.check_limit(
            self.tally(self.admitted, self.chunk.records.len(), committer),
            Some(&last),
            committer,
        )
    }

    /// Judges each skip by the records up to it, so that the size of a chunk changes no verdict.
    pub(super) fn check_tallies(&self, advance: &Advance, committer: &Committer<'_>) -> Result<()> {
        if self.admitted > 0 {
            for ((record, _, error), skips) in self.chunk.skipped().zip(1..) {
                self.check_limit(self.tally(skips, record + 1, committer), Some(error), committer)?;
            }
        }
        if advance.complete {
            let tally = Tally {
                is_final: true,
                ..self.tally(self.admitted, self.chunk.records.len(), committer)
            };
            self.check_limit(tally, self.last_skip.as_ref(), committer)?;
        }
        Ok(())
    }

    /// What is committed, and so many `skips` and `records` of the open chunk.
    fn tally(&self, skips: u64, records: usize, committer: &Committer<'_>) -> Tally {
        let with_chunk = |counters: Counters| {
            (counters.skips() + skips, counters.read + counters.read_skips + records as u64)
        };
        let (attempt_skips, attempt_records) = with_chunk(committer.execution().counters);
        let (skips, records) = with_chunk(committer.execution().totals());
        Tally { skips, records, attempt_skips, attempt_records, is_final: false }
    }

    fn check_limit(
        &self,
        tally: Tally,
        last: Option<&Error>,
        committer: &Committer<'_>,
    ) -> Result<()> {
        // What a replay refuses was counted when it was first refused.
        let policy = self.settings.skip.as_ref().filter(|_| committer.run.replay.is_none());
        let Some(limit) = policy.and_then(|policy| policy.exceeded(tally)) else { return Ok(()) };
        let record = last.cloned().and_then(|mut last| last.take_record());
        let last = last.map(|last| format!("; the last error is {}: {last}", last.class()));
        Err(Error::new(
            class::SKIP_LIMIT,
            format!("the skip limit of {limit} is exceeded{}", last.unwrap_or_default()),
        )
        .with_record(record)
        .with_hint("mend the records behind the checkpoint, or raise the limit"))
    }

    /// A reject for each skipped record. In a replay, what has become of each record's reject.
    pub(super) fn rejects(&self, committer: &Committer<'_>) -> Vec<Reject> {
        let Some(replay) = &committer.run.replay else {
            let numbered = self.chunk.skipped().zip(committer.rejects_so_far() + 1..);
            return numbered
                .map(|((record, phase, error), number)| self.reject(record, number, phase, error))
                .collect();
        };
        let no_error = Error::new("", "");
        let replayed = self.chunk.records.iter().enumerate().filter_map(|(index, record)| {
            let mut reject = match &record.fate {
                Fate::Skipped(phase, error) => self.reject(index, record.reject?, *phase, error),
                _ => Reject {
                    resolved: true,
                    ..self.reject(index, record.reject?, Phase::Write, &no_error)
                },
            };
            (reject.mended, reject.round) = (reject.raw.clone(), replay.round);
            Some(reject)
        });
        replayed.collect()
    }

    fn reject(&self, record: usize, number: u64, phase: Phase, error: &Error) -> Reject {
        let mut reject = Reject {
            masked: self.masking.is_on(),
            keys: self.chunk.keys_of(record),
            ..Reject::new(number, phase, error)
        };
        if let Some((source, line)) = self.chunk.origin(record) {
            (reject.source, reject.line) = (Some(self.masking.name(&source.name)), Some(line));
            (reject.heading, reject.raw) =
                (source.heading.clone(), Some(self.masking.raw(self.chunk.raw(record))));
            reject.encoding = source.encoding.clone();
        }
        reject
    }

    pub(super) fn call_skip_listeners(
        &mut self,
        rejects: &[Reject],
        added: &mut [Box<dyn StepListener>],
        cx: &mut ChunkContext<'_>,
    ) -> Result<()> {
        let records = self.chunk.skipped().map(|(record, ..)| record);
        let mut skips: Vec<_> =
            records.zip(rejects.iter().filter(|reject| !reject.resolved)).collect();
        if let Some(follower) = self.follower().filter(|_| !skips.is_empty()) {
            follower.set_aside(&skips)?;
        }
        skips.sort_by_key(|(_, reject)| {
            [Phase::Process, Phase::Write, Phase::Read].map(|phase| phase != reject.phase)
        });
        for (record, reject) in skips {
            added.iter_mut().try_for_each(|listener| listener.on_skip(reject, cx))?;
            for listener in &mut self.listeners {
                let item = match self.chunk.output_records.binary_search(&record) {
                    Ok(output) => Skipped::InWrite(&self.chunk.outputs[output]),
                    Err(_) if reject.phase == Phase::Read => Skipped::InRead,
                    Err(_) => Skipped::InProcess(self.chunk.records[record].slot.item()),
                };
                listener.on_skipped_item(item, reject, cx)?;
            }
            Body::listeners(self)
                .into_iter()
                .try_for_each(|listener| listener.on_skip(reject, cx))?;
        }
        Ok(())
    }
}
