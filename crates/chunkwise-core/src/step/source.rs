//! Fills chunks from the reader and the processors, one chunk ahead of the commit where that is safe.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use super::chain::Chain;
use super::chunk::{Chunk, Limits};
use crate::{ChunkContext, Error, Reader, Result, SavedState, Scope};

pub(super) struct Filler<R: Reader, O> {
    pub reader: R,
    pub chain: Box<dyn Chain<R::Item, O>>,
    pub limits: Limits,
    pub inputs: Vec<R::Item>,
}

impl<R: Reader, O> Filler<R, O> {
    fn fill(&mut self, chunk: &mut Chunk<O>, cx: &mut ChunkContext<'_>) -> Result<()> {
        chunk.clear();
        while !chunk.is_full(self.limits) {
            let Some(item) = self.reader.read(cx)? else {
                chunk.last = true;
                break;
            };
            chunk.add_record(self.reader.origin());
            self.inputs.push(item);
        }
        chunk.position = Some(SavedState::of(&self.reader.position())?);
        chunk.progress = self.reader.progress();
        for (record, item) in self.inputs.drain(..).enumerate() {
            if let Some(output) = self.chain.run(item, cx).map_err(|e| chunk.blame(record, e))? {
                chunk.outputs.push(output);
                chunk.output_records.push(record);
            }
        }
        Ok(())
    }
}

pub(super) enum Source<R: Reader, O> {
    Inline(Filler<R, O>),
    Ahead(ReadAhead<O>),
}

impl<R: Reader, O: Send + 'static> Source<R, O> {
    pub fn start(filler: Filler<R, O>, scope: &Scope) -> Result<Self> {
        if filler.reader.has_effects() || filler.chain.has_effects() {
            return Ok(Self::Inline(filler));
        }
        ReadAhead::start(filler, scope.clone()).map(Self::Ahead)
    }

    /// Replaces `chunk`, which is committed, with the next one.
    pub fn refill(&mut self, chunk: &mut Chunk<O>, cx: &mut ChunkContext<'_>) -> Result<()> {
        match self {
            Self::Inline(filler) => filler.fill(chunk, cx),
            Self::Ahead(ahead) => ahead.swap(chunk),
        }
    }
}

/// Two chunks go round between two threads. Used items go back, so the committing thread frees none.
pub(super) struct ReadAhead<O> {
    used: Option<Sender<Chunk<O>>>,
    filled: Receiver<Result<Chunk<O>>>,
}

impl<O: Send + 'static> ReadAhead<O> {
    fn start<R: Reader>(mut filler: Filler<R, O>, mut scope: Scope) -> Result<Self> {
        let (used, to_fill) = mpsc::channel();
        let (to_commit, filled) = mpsc::channel();
        std::thread::Builder::new().name("chunkwise-read".to_owned()).spawn(move || {
            for mut chunk in std::iter::once(Chunk::new()).chain(to_fill) {
                let cx = &mut ChunkContext::detached(&mut scope);
                let result = Error::catching(|| filler.fill(&mut chunk, cx)).map(|()| chunk);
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

    fn swap(&mut self, chunk: &mut Chunk<O>) -> Result<()> {
        if let Some(used) = &self.used {
            // The thread is gone once it has sent the last chunk or an error.
            let _ = used.send(std::mem::replace(chunk, Chunk::new()));
        }
        *chunk =
            self.filled.recv().map_err(|_| Error::internal("the reading thread is gone"))??;
        Ok(())
    }
}

impl<O> Drop for ReadAhead<O> {
    /// Waits for the reader to be dropped, but not for one that is blocked, as on an idle pipe.
    fn drop(&mut self) {
        self.used = None;
        while self.filled.recv_timeout(Duration::from_secs(1)).is_ok() {}
    }
}
