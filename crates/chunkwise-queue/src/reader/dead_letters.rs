//! Copies of skipped messages, for another queue.

use chunkwise_core::{ChunkContext, Error, Reject, Result};

use crate::seam::{Message, Sink};

/// A header must fit in a frame, and an error may quote a long value.
const ERROR_BYTES: usize = 1000;

pub(super) struct DeadLetters {
    sink: Sink,
    /// The queue that is read.
    source: String,
    /// The messages of the open chunk.
    pub chunk: Vec<Message>,
    due: Vec<Message>,
    /// Whether it needs a new connection.
    pub has_failed: bool,
}

impl DeadLetters {
    pub fn new(sink: Sink, source: String) -> Self {
        Self { sink, source, chunk: Vec::new(), due: Vec::new(), has_failed: false }
    }

    pub fn set_aside(&mut self, rejects: &[(usize, &Reject)]) -> Result<()> {
        let letters = rejects.iter().map(|(record, reject)| {
            let lost = || Error::internal("a reject is none of the chunk's messages");
            let mut letter = self.chunk.get(*record).ok_or_else(lost)?.clone();
            let why = [
                ("chunkwise_queue", self.source.as_str()),
                ("chunkwise_error_class", &reject.class),
                (
                    "chunkwise_error",
                    &reject.message[..reject.message.floor_char_boundary(ERROR_BYTES)],
                ),
            ];
            letter.headers.retain(|(name, _)| why.iter().all(|(own, _)| name != own));
            letter.headers.extend(why.map(|(name, value)| (name.to_owned(), value.into())));
            Ok(letter)
        });
        self.due = letters.collect::<Result<_>>()?;
        Ok(())
    }

    pub fn roll_back(&mut self) {
        self.due.clear();
    }

    pub fn send(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        let letters = std::mem::take(&mut self.due);
        let sent = match &mut self.sink {
            _ if letters.is_empty() => return Ok(()),
            Sink::Joined(enlister) => enlister.enlist(letters, cx),
            Sink::Apart(publisher) => publisher.publish(&letters),
        };
        self.has_failed = sent.is_err();
        sent.map_err(|error| error.about("cannot send a dead letter"))
    }
}
