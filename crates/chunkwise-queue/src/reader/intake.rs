//! When a chunk closes, and when the step ends.

use std::time::{Duration, Instant};

use chunkwise_core::{ChunkContext, Result};

use super::Settings;
use crate::seam::{Arrival, Message, Source};

/// The longest wait between two looks for a stop.
const SLICE: Duration = Duration::from_millis(100);

pub(super) struct Intake {
    pub source: Box<dyn Source>,
    idle_timeout: Duration,
    max_wait: Duration,
    /// When the open chunk got its first message.
    began: Option<Instant>,
    /// Since when it has waited for a message.
    idle_since: Option<Instant>,
}

pub(super) enum Next {
    Message(Message),
    CloseChunk,
    End,
}

impl Intake {
    pub fn new(source: Box<dyn Source>, settings: &Settings) -> Self {
        let &Settings { idle_timeout, max_wait, .. } = settings;
        Self { source, idle_timeout, max_wait, began: None, idle_since: None }
    }

    /// The end comes only in an empty chunk, so that all is acknowledged before the step is complete.
    pub fn next(&mut self, cx: &mut ChunkContext<'_>) -> Result<Next> {
        loop {
            let mut left = self.idle_timeout.saturating_sub(self.idle());
            if let Some(began) = self.began {
                left = left.min(self.max_wait.saturating_sub(began.elapsed()));
            }
            if self.began.is_some() && left.is_zero() {
                return Ok(Next::CloseChunk);
            }
            let is_paused = match self.source.receive(left.min(SLICE), cx)? {
                Arrival::Message(message) => {
                    self.began.get_or_insert_with(Instant::now);
                    self.idle_since = None;
                    return Ok(Next::Message(message));
                }
                Arrival::Ended if self.began.is_none() => return Ok(Next::End),
                Arrival::Ended | Arrival::Pause => true,
                Arrival::Nothing => false,
            };
            // `left` is from before the look, so a process that was suspended looks once more.
            if self.began.is_none() && left.is_zero() {
                if self.source.may_end(cx)? {
                    return Ok(Next::End);
                }
                self.idle_since = None;
            }
            if is_paused || cx.is_stopping() {
                return Ok(Next::CloseChunk);
            }
        }
    }

    pub fn acknowledge(&mut self) -> Result<()> {
        // A broker may have held messages back until now, so the wait begins anew.
        if self.began.take().is_some() {
            self.idle_since = None;
        }
        self.source.acknowledge()
    }

    fn idle(&mut self) -> Duration {
        self.idle_since.get_or_insert_with(Instant::now).elapsed()
    }
}
