//! Reads one chunk ahead of the commit, on a thread of its own.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use super::buffer::Chunk;
use super::source::Filler;
use crate::{ChunkContext, Error, Reader, Result, Scope};

/// The longest that reading is put off.
const MAX_DELAY: Duration = Duration::from_millis(20);

/// Two chunks go round between two threads.
pub(super) struct ReadAhead<I, O> {
    used: Option<Sender<Chunk<I, O>>>,
    filled: Receiver<Result<Chunk<I, O>>>,
}

impl<I: Send + 'static, O: Send + 'static> ReadAhead<I, O> {
    pub fn start<R: Reader<Item = I>>(mut filler: Filler<R, O>, mut scope: Scope) -> Result<Self> {
        let (used, to_fill) = mpsc::channel();
        let (to_commit, filled) = mpsc::channel();
        std::thread::Builder::new().name("chunkwise-read".to_owned()).spawn(move || {
            let mut pace = Pace::default();
            for mut chunk in std::iter::once(Chunk::default()).chain(to_fill) {
                let cx = &mut ChunkContext::detached(&mut scope);
                let fill = || Error::catching(|| filler.fill(&mut chunk, &mut Vec::new(), cx));
                let result = pace.run(fill).map(|()| chunk);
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
        let ready = self.filled.try_recv().ok();
        // Whichever thread would wait for the other frees the items.
        if ready.is_none() {
            chunk.clear();
        }
        if let Some(used) = &self.used {
            // The thread is gone once it has sent the last chunk or an error.
            let _ = used.send(std::mem::take(chunk));
        }
        let next = ready.or_else(|| self.filled.recv().ok());
        *chunk = next.ok_or_else(|| Error::internal("the reading thread is gone"))??;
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

/// A chunk comes back just as the writer starts on the next, and wakes its server. On few cores, a reader
/// that starts then holds up both. So one that has time to spare lets half of that pass first.
#[derive(Default)]
struct Pace {
    /// When the last chunk came back, and how long it took to fill.
    last: Option<(Instant, Duration)>,
    spare: Duration,
}

impl Pace {
    fn run<T>(&mut self, fill: impl FnOnce() -> T) -> T {
        let came = Instant::now();
        let spare =
            self.last.map(|(then, busy)| (came - then).saturating_sub(busy)).unwrap_or_default();
        // One slow commit is no reason to wait.
        let steady = spare.min(std::mem::replace(&mut self.spare, spare));
        std::thread::sleep(MAX_DELAY.min(steady / 2));
        let began = Instant::now();
        let filled = fill();
        self.last = Some((came, began.elapsed()));
        filled
    }
}
