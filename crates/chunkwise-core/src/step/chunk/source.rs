//! Fills chunks from the reader, one chunk ahead of the commit where that is safe.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use super::ItemListeners;
use super::buffer::{Chunk, Fate};
use super::chain::Chain;
use crate::policy::is_hopeless;
use crate::reject::Masking;
use crate::{
    ChunkContext, Clock, CompletionPolicy, Error, Fill, Phase, Reader, Result, SavedState, Scope,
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
    pub skip: Option<Arc<dyn SkipPolicy>>,
    pub masking: Masking,
    pub clock: Arc<dyn Clock>,
    /// Whether each item is processed as soon as it is read, which nothing with effects could tell.
    pub is_fused: bool,
}

impl<R: Reader, O: 'static> Filler<R, O> {
    pub fn fill(
        &mut self,
        chunk: &mut Chunk<R::Item, O>,
        listeners: &mut ItemListeners<R::Item, O>,
        cx: &mut ChunkContext<'_>,
    ) -> Result<()> {
        chunk.clear();
        let (began, cap) = (self.clock.now(), self.cap.load(Ordering::Relaxed));
        let keeps_raw = self.skip.is_some() || self.masking.is_on();
        loop {
            listeners.iter_mut().try_for_each(|listener| listener.before_read(cx))?;
            match self.reader.read(cx) {
                Ok(None) => chunk.last = true,
                Ok(Some(item)) => {
                    listeners
                        .iter_mut()
                        .rev()
                        .try_for_each(|listener| listener.after_read(&item, cx))?;
                    let record = chunk.add(Some(item), self.reader.origin(), keeps_raw);
                    if self.is_fused {
                        self.process(chunk, record, cx)?;
                    }
                }
                Err(error) => {
                    let record = chunk.add(None, self.reader.origin(), keeps_raw);
                    let error = self.explain(chunk, record, error);
                    listeners
                        .iter_mut()
                        .rev()
                        .try_for_each(|listener| listener.on_read_error(&error, cx))?;
                    self.skip_or_fail(chunk, record, Phase::Read, error)?;
                }
            }
            let (records, bytes) = (chunk.records.len(), chunk.bytes);
            let by_policy = |policy: &Arc<dyn CompletionPolicy>| {
                let elapsed = self.clock.now().duration_since(began).try_into().unwrap_or_default();
                policy.is_complete(Fill { records, bytes, elapsed })
            };
            if chunk.last
                || records >= cap
                || bytes >= self.limits.bytes
                || self.limits.policies.iter().any(by_policy)
            {
                break;
            }
        }
        chunk.position = Some(SavedState::of(&self.reader.position())?);
        chunk.progress = self.reader.progress();
        Ok(())
    }

    fn process(
        &mut self,
        chunk: &mut Chunk<R::Item, O>,
        record: usize,
        cx: &mut ChunkContext<'_>,
    ) -> Result<()> {
        match self.chain.run(&mut chunk.records[record].slot, cx) {
            Ok(output) => {
                chunk.bytes += output.as_ref().map_or(0, |output| self.chain.added_bytes(output));
                chunk.settle(record, output);
                Ok(())
            }
            Err(error) => {
                let error = self.explain(chunk, record, error);
                self.skip_or_fail(chunk, record, Phase::Process, error)
            }
        }
    }

    fn explain(&self, chunk: &Chunk<R::Item, O>, record: usize, error: Error) -> Error {
        self.masking.error(chunk.blame(record..record + 1, error), [chunk.raw(record)])
    }

    /// The limit is applied later, by the thread that knows the step's totals.
    fn skip_or_fail(
        &self,
        chunk: &mut Chunk<R::Item, O>,
        record: usize,
        phase: Phase,
        error: Error,
    ) -> Result<()> {
        if is_hopeless(&error) || self.skip.as_ref().is_none_or(|skip| !skip.covers(&error)) {
            return Err(error);
        }
        chunk.records[record].fate = Fate::Skipped(phase, error);
        Ok(())
    }
}

/// Two chunks go round between two threads. Used items go back, so the committing thread frees none.
pub(super) struct ReadAhead<I, O> {
    used: Option<Sender<Chunk<I, O>>>,
    filled: Receiver<Result<Chunk<I, O>>>,
}

impl<I: Send + 'static, O: Send + 'static> ReadAhead<I, O> {
    pub fn start<R: Reader<Item = I>>(mut filler: Filler<R, O>, mut scope: Scope) -> Result<Self> {
        let (used, to_fill) = mpsc::channel();
        let (to_commit, filled) = mpsc::channel();
        std::thread::Builder::new().name("chunkwise-read".to_owned()).spawn(move || {
            for mut chunk in std::iter::once(Chunk::default()).chain(to_fill) {
                let cx = &mut ChunkContext::detached(&mut scope);
                let result = Error::catching(|| filler.fill(&mut chunk, &mut Vec::new(), cx))
                    .map(|()| chunk);
                let more = result.as_ref().is_ok_and(|chunk| !chunk.last);
                if to_commit.send(result).is_err() || !more {
                    break;
                }
            }
            // Before the channel closes, which is what the step waits for.
            drop(filler);
        })?;
        Ok(Self { used: Some(used), filled })
    }

    /// Replaces `chunk`, which is committed, with the next one.
    pub fn swap(&mut self, chunk: &mut Chunk<I, O>) -> Result<()> {
        if let Some(used) = &self.used {
            // The thread is gone once it has sent the last chunk or an error.
            let _ = used.send(std::mem::take(chunk));
        }
        *chunk =
            self.filled.recv().map_err(|_| Error::internal("the reading thread is gone"))??;
        Ok(())
    }
}

impl<I, O> Drop for ReadAhead<I, O> {
    /// Waits for the reader to be dropped, but not for one that is blocked, as on an idle pipe.
    fn drop(&mut self) {
        self.used = None;
        while self.filled.recv_timeout(Duration::from_secs(1)).is_ok() {}
    }
}
