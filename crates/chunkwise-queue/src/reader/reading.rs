//! The reader's part in a step.

use std::path::Path;
use std::sync::Arc;

use chunkwise_core::listener::StepListener;
use chunkwise_core::protocol::{Dedup, DedupKey, Follower};
use chunkwise_core::{
    ChunkContext, Counters, Error, Masker, Origin, Reader, Reject, Result, Schema, Value,
};
use chunkwise_row::Row;
use serde::{Deserialize, Serialize};

use super::dead_letters::DeadLetters;
use super::decoding::Decoding;
use super::export::{self, Lines};
use super::intake::{Intake, Next};
use super::{QueueReader, keys};
use crate::seam::Message;

/// How many messages are behind a [`QueueReader`], and what its broker needs to go on from there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct QueuePosition {
    messages: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source: Option<serde_json::Value>,
}

pub(super) struct Opened {
    name: Arc<str>,
    scope: DedupKey,
    decoding: Decoding,
    input: Input,
    dead_letters: Option<DeadLetters>,
    /// What `wait` has found for `read`.
    next: Option<Next>,
    /// The last record, and its number.
    current: Option<Message>,
    number: u64,
}

enum Input {
    Queue(Intake),
    Export(Lines),
    /// Its messages have gone back to the queue.
    Released,
}

impl QueueReader {
    fn opened(&mut self) -> Result<&mut Opened> {
        self.opened.as_mut().ok_or_else(not_open)
    }

    fn start(&self, from: QueuePosition, cx: &mut ChunkContext<'_>) -> Result<Opened> {
        let (settings, driver) = (&self.settings, &self.broker.driver);
        let (decoding, subscription) =
            (Decoding::new(settings)?, settings.subscription(cx.job_name()));
        let at_broker = |error: Error| error.at(&self.broker);
        let (name, input, sink) = match &self.export {
            Some(path) => (path.display().to_string(), Input::Export(Lines::open(path)?), None),
            None => {
                let sink = settings.dead_letters().map(|queue| driver.sink(&queue, cx));
                let sink = sink.transpose().map_err(at_broker)?;
                let source = driver.source(&subscription, from.source, cx).map_err(at_broker)?;
                (settings.queue.clone(), Input::Queue(Intake::new(source, settings)), sink)
            }
        };
        Ok(Opened {
            name: name.into(),
            scope: keys::scope(&subscription),
            decoding,
            input,
            dead_letters: sink.map(|sink| DeadLetters::new(sink, settings.queue.clone())),
            next: None,
            current: None,
            number: from.messages,
        })
    }
}

impl Opened {
    fn fetch(&mut self, cx: &mut ChunkContext<'_>) -> Result<Next> {
        match &mut self.input {
            Input::Queue(intake) => intake.next(cx),
            Input::Export(lines) => Ok(lines
                .next()?
                .map_or(Next::End, |body| Next::Message(Message { body, ..Message::default() }))),
            Input::Released => Err(not_open()),
        }
    }

    fn decode(&mut self, message: Message, keeps_text: bool) -> Result<Row> {
        let row = if let Input::Export(lines) = &self.input {
            self.number = lines.number;
            self.decoding.exported(&message.body)
        } else {
            self.number += 1;
            self.decoding.message(&message, keeps_text)
        };
        self.dead_letters.iter_mut().for_each(|letters| letters.chunk.push(message.clone()));
        self.current = Some(message);
        row.map_err(|error| error.at(format_args!("{}:{}", self.name, self.number)))
    }
}

impl Reader for QueueReader {
    type Item = Row;
    type Position = QueuePosition;

    fn open(&mut self, from: Option<QueuePosition>, cx: &mut ChunkContext<'_>) -> Result<()> {
        // First, so that what it holds is there for the new consumer.
        self.opened = None;
        self.opened = Some(self.start(from.unwrap_or_default(), cx)?);
        Ok(())
    }

    fn wait(&mut self, cx: &mut ChunkContext<'_>) -> Result<bool> {
        let opened = self.opened.as_mut().ok_or_else(not_open)?;
        if opened.next.is_none() {
            let next = opened.fetch(cx).map_err(|error| error.at(&self.broker))?;
            opened.next = Some(next).filter(|next| !matches!(next, Next::CloseChunk));
        }
        Ok(opened.next.is_some())
    }

    fn read(&mut self, cx: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        if !self.wait(cx)? {
            return Err(Error::config("a queue was read although its chunk had to close")
                .with_hint("a reader that wraps it must pass on `wait`, `follower` and `dedup`"));
        }
        let opened = self.opened()?;
        if let Some(Next::Message(message)) = opened.next.take() {
            return opened.decode(message, cx.keeps_records()).map(Some);
        }
        opened.current = None;
        for name in opened.decoding.take_unseen() {
            tracing::warn!(
                "{}: no message had the column `{name}`, so it is all NULL",
                opened.name
            );
        }
        Ok(None)
    }

    fn follower(&mut self) -> Option<&mut dyn Follower> {
        if self.export.is_some() { None } else { Some(self) }
    }

    /// The scope has the job's name in it, and so is right only once the reader is open.
    fn dedup(&self) -> Option<Dedup> {
        self.settings.dedup.as_ref()?;
        let unopened = || keys::scope(&self.settings.subscription(""));
        let scope = self.opened.as_ref().map_or_else(unopened, |opened| opened.scope);
        Some(Dedup::new(scope, self.settings.retention))
    }

    fn position(&self) -> QueuePosition {
        match &self.opened {
            Some(Opened { input: Input::Queue(intake), number, .. }) => {
                QueuePosition { messages: *number, source: intake.source.position() }
            }
            _ => QueuePosition::default(),
        }
    }

    fn schema(&self) -> Option<Schema> {
        self.opened.as_ref().map(|opened| opened.decoding.schema.clone())
    }

    fn origin(&self) -> Option<Origin<'_>> {
        let Opened { name, decoding, current, number, dead_letters, .. } = self.opened.as_ref()?;
        let body = &current.as_ref()?.body;
        let text = decoding.text.as_deref().unwrap_or_else(|| export::trimmed(body));
        let copies = 1 + usize::from(dead_letters.is_some());
        let size = copies * body.len() + decoding.schema.columns().len() * size_of::<Value>();
        Some(Origin::new(name, *number, text).keyed(decoding.key.as_ref()).sized(size))
    }

    fn masker(&self, columns: &[String]) -> Result<Box<dyn Masker>> {
        self.opened.as_ref().ok_or_else(not_open)?.decoding.masker(columns)
    }

    fn redirect(&mut self, file: &Path) -> Result<()> {
        (self.export, self.opened) = (Some(file.to_owned()), None);
        Ok(())
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        Some(self.opened.as_mut().filter(|_| self.export.is_none())?)
    }
}

/// Only a listener gets the transaction at that moment.
impl StepListener for Opened {
    fn before_commit(&mut self, _: &Counters, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.dead_letters.iter_mut().try_for_each(|letters| letters.send(cx))?;
        let Input::Queue(intake) = &mut self.input else { return Err(not_open()) };
        intake.source.before_commit(cx)
    }
}

impl Follower for QueueReader {
    fn acknowledge(&mut self) -> Result<()> {
        let opened = self.opened()?;
        opened.dead_letters.iter_mut().for_each(|letters| letters.chunk.clear());
        let Input::Queue(intake) = &mut opened.input else { return Err(not_open()) };
        intake.acknowledge().map_err(|error| error.at(&self.broker))
    }

    fn release(&mut self) -> bool {
        let Some(opened) = &mut self.opened else { return true };
        opened.dead_letters.iter_mut().for_each(DeadLetters::roll_back);
        let Input::Queue(intake) = &mut opened.input else { return true };
        let goes_back = self.settings.is_transactional
            || opened.dead_letters.as_ref().is_some_and(|letters| letters.has_failed)
            || !intake.source.still_holds();
        if goes_back {
            opened.input = Input::Released;
        }
        goes_back
    }

    fn set_aside(&mut self, rejects: &[(usize, &Reject)]) -> Result<()> {
        self.opened()?.dead_letters.as_mut().map_or(Ok(()), |letters| letters.set_aside(rejects))
    }
}

fn not_open() -> Error {
    Error::internal("a reader was used before it was opened")
}
