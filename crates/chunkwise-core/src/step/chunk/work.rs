//! Builds a chunk step's components for one execution.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use super::front::Links;
use super::gathering::{BehindGroup, Gatherer};
use super::source::Filler;
use super::{ChunkBody, Limits, Reading};
use crate::launch::{History, Run};
use crate::listener::ItemListener;
use crate::protocol::Committer;
use crate::reject::{Masking, Replaying};
use crate::step::driver::Body;
use crate::step::{ChunkBuilder, Factory, Settings, Step, Work};
use crate::{
    ChunkContext, Error, Grouping, Propagation, Reader, Result, SavedState, Scope, Writer,
};

/// The most records of a chunk that takes turns. Each may need a savepoint, and each skip may make
/// all of them run again.
const RECORDS_IN_TURN: usize = 50;

pub(in crate::step) type ListenerFactory<I, O> = Factory<Box<dyn ItemListener<I, O>>>;

pub(in crate::step) struct ChunkWork<R: Reader, O> {
    pub limits: Limits,
    pub reader: Factory<R>,
    pub links: Links<R::Item, O>,
    pub threads: usize,
    pub groupings: Vec<Factory<Box<dyn Grouping<R::Item>>>>,
    pub listeners: Vec<ListenerFactory<R::Item, O>>,
    pub writer: Factory<Box<dyn Writer<O>>>,
}

impl<R: Reader, O: Send + 'static> Work for ChunkWork<R, O> {
    fn check(&self, settings: &Settings) -> Result<()> {
        if self.limits.records == 0 {
            return Err(Error::config("a chunk holds at least one record"));
        }
        if !(1..=ChunkBuilder::MAX_THREADS).contains(&self.threads) {
            let (most, asked) = (ChunkBuilder::MAX_THREADS, self.threads);
            return Err(Error::config(format!("a step has 1 to {most} threads, not {asked}")));
        }
        if self.groupings.len() > 1 {
            return Err(Error::config("a step groups only once"));
        }
        if settings.skip.is_some() && settings.transaction.propagation == Propagation::NotSupported
        {
            return Err(Error::config(
                "a step with no transaction cannot undo a record, and so cannot skip one",
            ));
        }
        Ok(())
    }

    fn build(
        &self,
        _: &Step,
        settings: &Settings,
        committer: &mut Committer<'_>,
    ) -> Result<Box<dyn Body>> {
        let mut reader = (self.reader)(committer.scope())?;
        let Some(replay) = &committer.run.replay else {
            return self.around(reader, settings, committer);
        };
        let mut scout = (self.reader)(committer.scope())?;
        reader.redirect(&replay.file)?;
        scout.redirect(&replay.file)?;
        let mut replaying = Replaying::new(reader, scout, settings.mask.clone(), replay);
        for step in &replay.among {
            if step == committer.scope().step_name() {
                for page in committer.stored_rejects() {
                    page?.iter().for_each(|reject| replaying.consider(reject, true));
                }
            } else {
                for reject in committer.run.explorer().rejects(&replay.of, step) {
                    replaying.consider(&reject?, false);
                }
            }
        }
        self.around(replaying, settings, committer)
    }

    fn verify(
        &self,
        _: &Run,
        _: &Step,
        scope: &mut Scope,
        position: &SavedState,
        _: &History,
    ) -> Result<()> {
        if !R::VERIFIES_INPUT {
            return Ok(());
        }
        let from = match self.groupings.is_empty() {
            true => position.restore()?,
            false => position.restore::<BehindGroup<_>>()?.reader,
        };
        (self.reader)(scope)?.open(Some(from), &mut ChunkContext::detached(scope))
    }
}

impl<R: Reader, O: Send + 'static> ChunkWork<R, O> {
    fn around(
        &self,
        mut reader: impl Reader<Item = R::Item>,
        settings: &Settings,
        committer: &Committer<'_>,
    ) -> Result<Box<dyn Body>> {
        let scope = committer.scope();
        let chain = (self.links.build)(scope)?;
        let takes_turns = chain.sees_writes();
        let size = self.limits.records.min(if takes_turns { RECORDS_IN_TURN } else { usize::MAX });
        let cap = Arc::new(AtomicUsize::new(size));
        let grouping = self.groupings.first().map(|build| build(scope)).transpose()?;
        let (follows, dedup) = (reader.follower().is_some(), reader.dedup());
        if grouping.is_some() && (follows || dedup.is_some()) {
            return Err(Error::config(
                "a queue's messages come in no order, and so cannot be grouped",
            ));
        }
        let filler = Filler {
            reader,
            chain,
            limits: self.limits.clone(),
            cap: Arc::clone(&cap),
            records_for_now: size,
            gatherer: grouping.map(Gatherer::new),
            skip: settings.skip.clone(),
            masking: Masking::default(),
            clock: Arc::clone(&committer.run.clock),
            is_fused: false,
            pool: None,
            follows,
        };
        Ok(Box::new(ChunkBody {
            settings: settings.clone(),
            filler: Some(filler),
            ahead: None,
            links: self.links.clone(),
            threads: self.threads,
            forerunners: None,
            writer: (self.writer)(scope)?,
            listeners: self.listeners.iter().map(|build| build(scope)).collect::<Result<_>>()?,
            masking: Masking::default(),
            cap,
            size,
            takes_turns,
            chunk: Default::default(),
            reading: Reading::Due,
            windows: Default::default(),
            admitted: 0,
            last_skip: None,
            dedup,
            started: committer.run.clock.now(),
            condemned: Vec::new(),
            unheard: None,
        }))
    }
}
