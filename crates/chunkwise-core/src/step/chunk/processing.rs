//! Runs the processors that have effects, and undoes those of a record that is skipped.

use std::ops::Range;

use super::{ChunkBody, Reading};
use crate::protocol::{Committer, Savepoint};
use crate::step::driver::{Attempts, Fault};
use crate::{Error, Phase, Reader};

/// The savepoint behind the reading. The writing's own lies within it.
const BEFORE_PROCESSING: u8 = 0;

/// How a pass over the chunk ended.
#[derive(PartialEq, Eq)]
pub(super) enum Pass {
    Clean,
    /// A record was skipped, and what processing it did must be undone.
    Tainted,
}

impl<R: Reader, O: Send + 'static> ChunkBody<R, O> {
    pub(super) fn process_and_write(
        &mut self,
        committer: &mut Committer<'_>,
        attempts: &Attempts,
    ) -> Result<(), Fault> {
        let may_undo = self.settings.skip.is_some()
            && self.filler.as_ref().is_some_and(|filler| !filler.is_fused);
        let start = may_undo
            .then(|| committer.savepoint(BEFORE_PROCESSING, &mut self.writer.participants()))
            .transpose()?;
        while self.pass(committer, attempts)? == Pass::Tainted {
            let start = start.as_ref().ok_or_else(|| Error::internal("a skip has no savepoint"))?;
            self.go_back(start, committer)?;
            self.chunk.forget_processing(self.settings.keeps_outputs);
        }
        Ok(())
    }

    fn pass(&mut self, committer: &mut Committer<'_>, attempts: &Attempts) -> Result<Pass, Fault> {
        let all = self.chunk.records.len();
        let stride = if self.takes_turns { 1 } else { all };
        for records in (0..all).step_by(stride).map(|first| first..first + stride) {
            if self.process(records.clone(), committer, attempts)? == Pass::Tainted
                || self.write(records, committer, attempts)? == Pass::Tainted
            {
                return Ok(Pass::Tainted);
            }
        }
        Ok(Pass::Clean)
    }

    pub(super) fn go_back(
        &mut self,
        savepoint: &Savepoint,
        committer: &mut Committer<'_>,
    ) -> Result<(), Fault> {
        match committer.rollback_to(savepoint, &mut self.writer.participants())? {
            true => Ok(()),
            // A chunk that is read anew would forget its bad records, and meet them for ever.
            false if self.reading == Reading::DoneWithEffects && !self.can_condemn() => {
                Err(Fault::Final(Error::config(
                    "a refused record ended the whole transaction, and with it what the reader had done",
                )))
            }
            false => Err(Fault::StartOver),
        }
    }

    fn process(
        &mut self,
        records: Range<usize>,
        committer: &mut Committer<'_>,
        attempts: &Attempts,
    ) -> Result<Pass, Fault> {
        if self.filler.as_ref().is_none_or(|filler| filler.is_fused) {
            return Ok(Pass::Clean);
        }
        for index in records {
            let Err(error) = self.process_record(index, committer)? else { continue };
            let record = &self.chunk.records[index];
            let can_retry = record.slot.can_run_again();
            if can_retry && (attempts.would_retry(&error, Some(index)) || !self.may_skip(&error)) {
                return Err(Fault::Failed { error, record: Some(index) });
            } else if !self.may_skip(&error) {
                return Err(Fault::Final(error));
            }
            let must_undo =
                record.had_effects || (can_retry && !self.settings.no_rollback.cover(&error));
            self.skip(index, Phase::Process, error, committer)?;
            if must_undo {
                return Ok(Pass::Tainted);
            }
        }
        self.chunk.sort_outputs();
        Ok(Pass::Clean)
    }

    /// The outer error is a listener's, and the inner one the record's.
    fn process_record(
        &mut self,
        index: usize,
        committer: &mut Committer<'_>,
    ) -> Result<Result<(), Error>, Fault> {
        self.run_ahead(index, committer.scope()).map_err(Fault::Final)?;
        let record = &mut self.chunk.records[index];
        let Some(filler) = self.filler.as_mut().filter(|_| record.is_due()) else {
            return Ok(Ok(()));
        };
        let cx = &mut committer.cx();
        if let Some(item) = record.slot.item() {
            self.listeners.iter_mut().try_for_each(|listener| listener.before_process(item, cx))?;
        }
        let slot = &mut record.slot;
        let outcome = slot.unpark(self.links.count).unwrap_or_else(|| filler.chain.run(slot, cx));
        let mut listeners = self.listeners.iter_mut().rev();
        let (outcome, heard) = match outcome {
            Ok(output) => {
                let heard =
                    listeners.try_for_each(|listener| listener.after_process(output.as_ref(), cx));
                self.chunk.settle(index, output);
                (Ok(()), heard)
            }
            Err(error) => {
                let suspects = self.chunk.suspects(index, &error);
                let error = self.chunk.explain(suspects, error, &self.masking);
                let heard =
                    listeners.try_for_each(|listener| listener.on_process_error(&error, cx));
                (Err(error), heard)
            }
        };
        let record = &mut self.chunk.records[index];
        record.had_effects = cx.has_had_effects();
        match heard {
            // The item is used up, so no further attempt could process it.
            Err(error) if outcome.is_err() && !record.slot.can_run_again() => {
                Err(Fault::Final(error))
            }
            heard => Ok(heard.map(|()| outcome)?),
        }
    }
}
