//! Copies of skipped messages, for another queue.

use chunkwise_core::{ChunkContext, Error, Reject, Result, Value};

use crate::seam::{Message, Publisher, Sink};

/// A header must fit in a frame, and an error may quote a long value.
const ERROR_BYTES: usize = 1000;
/// The longest id or header's name that every broker takes.
const NAME_BYTES: usize = 255;
/// The header which says that the id or other headers are not as they came.
const ALTERED: &str = "chunkwise_altered";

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
            let why = why.map(|(name, value)| (name.to_owned(), value.into()));
            Ok(match &self.sink {
                Sink::Apart(publisher) => fitted(letter, &why, &**publisher),
                Sink::Joined(_) => with(letter, &why),
            })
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

fn with(mut letter: Message, headers: &[(String, Value)]) -> Message {
    letter.headers.extend_from_slice(headers);
    letter
}

/// A broker delivers ids and headers that it would not be sent, and they must not block the queue.
/// So they give way, as far as they have to. The body never does.
fn fitted(mut letter: Message, why: &[(String, Value)], publisher: &dyn Publisher) -> Message {
    let whole = with(letter.clone(), why);
    if publisher.admit(&whole).is_ok() {
        return whole;
    }
    let why = [why, &[(ALTERED.to_owned(), true.into())]].concat();
    letter.headers.retain(|(name, _)| name != ALTERED);
    letter.id.iter_mut().chain(letter.headers.iter_mut().map(|(name, _)| name)).for_each(escape);
    let mut longest = letter.headers.iter().map(|(_, value)| size(value)).max().unwrap_or(0);
    loop {
        let attempt = with(letter.clone(), &why);
        if letter.headers.is_empty() || publisher.admit(&attempt).is_ok() {
            return attempt;
        }
        if longest > NAME_BYTES {
            longest /= 2;
            letter.headers.iter_mut().for_each(|(_, value)| cut(value, longest));
        } else {
            letter.headers.truncate(letter.headers.len() / 2);
        }
    }
}

fn escape(name: &mut String) {
    *name = name.replace('\0', "\\0");
    name.truncate(name.floor_char_boundary(NAME_BYTES));
}

fn size(value: &Value) -> usize {
    match value {
        Value::Bytes(bytes) => bytes.len(),
        other => other.to_string().len(),
    }
}

fn cut(value: &mut Value, limit: usize) {
    *value = match &*value {
        _ if size(value) <= limit => return,
        Value::Bytes(bytes) => bytes[..limit].to_vec().into(),
        other => {
            let text = other.to_string();
            text[..text.floor_char_boundary(limit)].into()
        }
    };
}
