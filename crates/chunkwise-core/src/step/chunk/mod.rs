//! One chunk's transaction: read, process, write, and tell of the skips.

mod ahead;
mod buffer;
pub(super) mod chain;
pub(super) mod front;
mod gathering;
mod isolation;
mod pool;
mod processing;
mod redelivery;
mod skipping;
mod slot;
mod source;
mod threads;
mod work;

use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use jiff::Timestamp;

use self::ahead::ReadAhead;
use self::buffer::Chunk;
use self::front::Links;
use self::isolation::Windows;
use self::redelivery::Condemned;
use self::source::Filler;
pub(super) use self::source::Limits;
use self::threads::Forerunners;
pub(super) use self::work::{ChunkWork, ListenerFactory};
use super::Settings;
use super::driver::{Attempts, Body, Fault};
use crate::launch::Run;
use crate::listener::{ItemListener, StepListener};
use crate::protocol::{Advance, Committer, Dedup, Follower, Participant};
use crate::reject::Masking;
use crate::{Error, NoRestart, Point, Reader, Reject, Result, Scope, Writer};

type ItemListeners<I, O> = Vec<Box<dyn ItemListener<I, O>>>;

/// The components of one step execution, and the chunk that they work on.
struct ChunkBody<R: Reader, O> {
    settings: Settings,
    /// One of these two holds the reader and the processors.
    filler: Option<Filler<R, O>>,
    ahead: Option<ReadAhead<R::Item, O>>,
    /// What the processors were built from, and how many threads get copies of them.
    links: Links<R::Item, O>,
    threads: usize,
    forerunners: Option<Forerunners<R::Item>>,
    writer: Box<dyn Writer<O>>,
    listeners: ItemListeners<R::Item, O>,
    masking: Masking,
    cap: Arc<AtomicUsize>,
    size: usize,
    /// Whether each record is written before the next is processed.
    takes_turns: bool,
    chunk: Chunk<R::Item, O>,
    reading: Reading,
    windows: Windows,
    /// The chunk's skips that the limit has allowed.
    admitted: u64,
    last_skip: Option<Error>,
    dedup: Option<Dedup>,
    started: Timestamp,
    condemned: Vec<Condemned>,
    /// Why the last chunk could not be acknowledged. The next one fails with it, and may be retried.
    unheard: Option<Error>,
}

/// How the reading of the open chunk stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    Due,
    Done,
    /// Done, through the transaction or with a change to a context.
    DoneWithEffects,
    /// Those effects were rolled back, so the buffer cannot stand in for the reading.
    Undone,
}

impl<R: Reader, O: Send + 'static> ChunkBody<R, O> {
    fn open_reader(
        filler: &mut Filler<R, O>,
        committer: &mut Committer<'_>,
        is_repeat: bool,
    ) -> Result<()> {
        let position = committer.position().cloned();
        if (is_repeat || position.is_some())
            && TypeId::of::<R::Position>() == TypeId::of::<NoRestart>()
        {
            return Err(Error::config(
                "part of the input is already read, and the reader cannot resume",
            )
            .with_hint("undo what is committed, and run the job as a new instance"));
        }
        match filler.follows {
            true => committer.patiently(|it| filler.open(position.as_ref(), &mut it.cx())),
            false => filler.open(position.as_ref(), &mut committer.cx()),
        }
    }

    fn read(&mut self, committer: &mut Committer<'_>) -> Result<()> {
        let (mut reading, is_repeat) = (Reading::Done, self.reading == Reading::Undone);
        if let Some(filler) = &mut self.filler {
            if is_repeat {
                Self::open_reader(filler, committer, true)?;
            }
            let cx = &mut committer.cx();
            filler.fill(&mut self.chunk, &mut self.listeners, cx)?;
            if cx.has_had_effects() || (is_repeat && !filler.follows) {
                reading = Reading::DoneWithEffects;
            }
        } else if let Some(ahead) = &mut self.ahead {
            ahead.swap(&mut self.chunk)?;
        }
        // A chunk that is read again has its bad records in about the same places.
        if !is_repeat {
            self.windows = Windows::default();
        }
        (self.reading, self.admitted) = (reading, 0);
        self.skip_condemned();
        Ok(())
    }

    /// Only a queue is sure to give the same records again.
    fn fault_in_reading(&mut self, error: Error) -> Fault {
        if self.follower().is_none() || !error.is("transient") {
            return Fault::Final(error);
        }
        self.reading = Reading::Undone;
        error.into()
    }

    /// Counts the records that are skipped before the attempt begins.
    fn admit_skipped(&mut self, committer: &Committer<'_>) -> Result<()> {
        self.admitted = 0;
        let skipped: Vec<_> = self.chunk.skipped().map(|(_, _, error)| error.clone()).collect();
        skipped.into_iter().try_for_each(|error| self.admit(1, error, committer))
    }

    fn follower(&mut self) -> Option<&mut dyn Follower> {
        self.filler.as_mut()?.reader.follower()
    }
}

impl<R: Reader, O: Send + 'static> Body for ChunkBody<R, O> {
    fn listeners(&mut self) -> Vec<&mut dyn StepListener> {
        let mut listeners = Vec::new();
        if let Some(Filler { reader, chain, .. }) = &mut self.filler {
            listeners.extend(reader.listener());
            listeners.extend(chain.listeners());
        }
        listeners.extend(self.writer.listener());
        listeners
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        self.writer.participants()
    }

    fn open(&mut self, committer: &mut Committer<'_>, may_read_ahead: bool) -> Result<()> {
        let Some(filler) = &mut self.filler else {
            return Err(Error::internal("a step was opened twice"));
        };
        committer.keep_records(self.settings.skip.is_some() || !self.settings.mask.is_empty());
        committer.process_on(self.threads);
        Self::open_reader(filler, committer, false)?;
        // A broker keeps its own position.
        if committer.would_repeat_spring() && !filler.follows {
            return Err(crate::spring::handover::unaccepted(committer.scope().step_name()));
        }
        self.dedup = filler.reader.dedup();
        let (cx, mask) = (&mut committer.cx(), &self.settings.mask);
        Masking::check(mask, filler.reader.schema().as_ref())?;
        self.masking = Masking::new(&filler.reader, mask, cx.parameters())?;
        filler.masking = Masking::new(&filler.reader, mask, cx.parameters())?;
        let for_copies = (self.threads > 1).then(|| (filler.reader.schema(), Scope::clone(cx)));
        let schema = filler.chain.open(filler.reader.schema(), cx)?;
        let sends =
            self.writer.participants().iter().any(|it| matches!(it, Participant::Sender(_)));
        match sends {
            true => committer.patiently(|it| self.writer.open(schema.as_ref(), &mut it.cx()))?,
            false => self.writer.open(schema.as_ref(), cx)?,
        }
        // A decider that keeps no keys is refused before anything is read.
        self.dedup.iter().try_for_each(|dedup| committer.remember(dedup, &[]).map(drop))?;
        committer.open(&mut self.writer.participants())?;

        let is_watched = self.listeners.iter().any(|listener| listener.watches_input());
        // Duplicates are known only once the chunk is read, and are not processed.
        filler.is_fused = !filler.chain.has_effects() && !is_watched && self.dedup.is_none();
        let is_free = !filler.follows
            && filler.is_fused
            && !filler.reader.has_effects()
            && filler.reader.listener().is_none();
        // Behind the opening commit, so that the copies' own connections find what that has made.
        for_copies.map_or(Ok(()), |(input, scope)| self.start_threads(input, scope))?;
        if let Some(filler) = self.filler.take_if(|_| is_free && may_read_ahead) {
            self.ahead = Some(ReadAhead::start(filler, committer.scope().clone())?);
        }
        Ok(())
    }

    fn attempt(
        &mut self,
        committer: &mut Committer<'_>,
        attempts: &Attempts,
    ) -> Result<Advance, Fault> {
        if matches!(self.reading, Reading::Due | Reading::Undone) {
            let read = self.unheard.take().map_or_else(|| self.read(committer), Err);
            read.map_err(|error| self.fault_in_reading(error))?;
        }
        if !self.chunk.records.is_empty() {
            self.drop_duplicates(committer)?;
            self.admit_skipped(committer).map_err(Fault::Final)?;
            self.process_and_write(committer, attempts)?;
        }
        let mut advance = self.chunk.advance();
        self.check_tallies(&advance, committer)?;
        if advance.complete {
            self.expire_keys(committer)?;
            self.writer
                .finish(&mut committer.cx())
                .map_err(|error| self.masking.error(error, []))?;
        }
        advance.rejects = self.rejects(committer);
        Ok(advance)
    }

    fn tell_skips(
        &mut self,
        rejects: &[Reject],
        added: &mut [Box<dyn StepListener>],
        committer: &mut Committer<'_>,
    ) -> Result<()> {
        self.call_skip_listeners(rejects, added, &mut committer.cx())
    }

    fn explain(&self, error: Error) -> Error {
        self.chunk.explain(0..self.chunk.records.len(), error, &self.masking)
    }

    fn rolled_back(&mut self) {
        let has_gone_back = self.follower().is_some_and(|follower| follower.release());
        match self.reading {
            Reading::Undone => {}
            Reading::Due if has_gone_back => self.reading = Reading::Undone,
            reading if has_gone_back || reading == Reading::DoneWithEffects => {
                self.condemn_skipped();
                self.reading = Reading::Undone;
            }
            _ => self.chunk.forget_processing(self.settings.keeps_outputs),
        }
    }

    fn committed(&mut self, run: &Run) -> Result<()> {
        self.reading = Reading::Due;
        match self.follower().map(|follower| follower.acknowledge()) {
            Some(Ok(())) => run.reached(Point::Acknowledged),
            Some(Err(error)) if self.chunk.last => Err(error),
            unheard => {
                self.unheard = unheard.and_then(Result::err);
                Ok(())
            }
        }
    }
}
