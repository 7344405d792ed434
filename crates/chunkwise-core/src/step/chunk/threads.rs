//! Lets other threads run the processors ahead of each record's turn.
//!
//! They decide nothing. The step's own thread takes their outcomes in input order, and does with each
//! what it would have done with its own.

use std::sync::Arc;

use super::ChunkBody;
use super::buffer::Chunk;
use super::chain::Chain;
use super::front::Front;
use super::pool::{Pool, Setup};
use super::skipping::is_beyond_skipping;
use super::slot::Slot;
use crate::{Error, ExecutionContext, Reader, Result, Schema, Scope, Value};

const CHANGES: &str = "uses the chunk's transaction or changes a context";
const READS_CHANGES: &str = "reads a context that changes from record to record";

/// The threads of a step that processes a chunk after it has read all of it.
pub(super) struct Forerunners<I> {
    setup: Setup,
    front: Front<I>,
    pool: Pool<I, ()>,
}

impl<R: Reader, O: Send + 'static> ChunkBody<R, O> {
    /// `input` and `scope` are what the step's own processors were opened with.
    pub(super) fn start_threads(&mut self, input: Option<Schema>, scope: Scope) -> Result<()> {
        let Some(filler) = self.filler.as_mut().filter(|_| self.links.count > 0) else {
            return Ok(());
        };
        let (skip, follows) = (self.settings.skip.clone(), filler.follows);
        let retry = self.settings.retry.clone().filter(|_| filler.chain.has_effects());
        let halts = Arc::new(move |error: &Error| {
            is_beyond_skipping(error, follows)
                || skip.as_ref().is_none_or(|skip| !skip.covers(error))
                || retry.as_ref().is_some_and(|retry| retry.pause(error, 1).is_some())
        });
        let setup = Setup { threads: self.threads, input, scope: Arc::new(scope), halts };
        if filler.is_fused {
            filler.pool = Some(Pool::start(&setup, &self.links.whole())?);
        } else if !self.links.keeps_item
            && self.listeners.iter().any(|it| it.needs_before_process())
        {
            tracing::warn!(
                "the processors run on one thread: an item listener `needs_before_process`, \
                 and the first of them takes its item by value"
            );
        } else {
            let chain = &mut *filler.chain;
            let front = chain.front(usize::MAX).unwrap_or_else(|| self.links.front(chain));
            self.forerunners = Forerunners::start(setup, Some(front), chain)?;
        }
        Ok(())
    }

    /// Has the other threads do their part for `record` and those behind it, unless they have.
    pub(super) fn run_ahead(&mut self, record: usize, scope: &Scope) -> Result<()> {
        while let (Some(runners), Some(filler)) = (&mut self.forerunners, &mut self.filler)
            && self.chunk.records[record].is_due()
        {
            let Some((from, link, reason)) = runners.run(&mut self.chunk, record, scope)? else {
                break;
            };
            warn_of_order(reason);
            self.chunk.records[from..].iter_mut().for_each(|record| record.slot.forget_parked());
            let setup = runners.setup.clone();
            // The old copies close their connections first.
            self.forerunners = None;
            let chain = &mut *filler.chain;
            self.forerunners = Forerunners::start(setup, chain.front(link), chain)?;
        }
        Ok(())
    }
}

impl<I: Send + 'static> Forerunners<I> {
    /// Shortens `front` until its copies open without the step's transaction.
    fn start<O>(
        setup: Setup,
        mut front: Option<Front<I>>,
        chain: &mut dyn Chain<I, O>,
    ) -> Result<Option<Self>> {
        while let Some(tried) = front.filter(|front| front.links > 0) {
            let pool = Pool::start(&setup, &tried.task)?;
            let Some((_, link)) = pool.needs.order else {
                return Ok(Some(Self { setup, front: tried, pool }));
            };
            warn_of_order(CHANGES);
            front = chain.front(link);
        }
        Ok(None)
    }

    /// If a link turns out to need order: from which record on, which link, and why.
    fn run<O>(
        &mut self,
        chunk: &mut Chunk<I, O>,
        first: usize,
        scope: &Scope,
    ) -> Result<Option<(usize, usize, &'static str)>> {
        let (pool, records) = (&mut self.pool, &mut chunk.records);
        if let Some(link) = pool.needs.contexts
            && is_parked(&records[first].slot)
            && !has_same_contexts(scope, &pool.scope)
        {
            return Ok(Some((first, link, READS_CHANGES)));
        }
        if !self.front.is_due(&records[first].slot) {
            return Ok(None);
        }
        // One that is parked may have failed, and halted the threads.
        let behind = records[first + 1..].iter().take_while(|record| !is_parked(&record.slot));
        let end = first + 1 + behind.count();
        pool.scope = Arc::new(scope.clone());
        pool.begin(end - first);
        for (index, record) in records[..end].iter_mut().enumerate().skip(first) {
            if pool.is_halted() {
                break;
            } else if record.is_due() && self.front.is_due(&record.slot) {
                pool.hand(index, record.slot.take())?;
            }
        }
        pool.finish(|item| {
            records[item.record].slot = item.slot;
            Ok(())
        })?;
        Ok(pool.needs.order.map(|(record, link)| (record, link, CHANGES)))
    }
}

fn is_parked<I>(slot: &Slot<I>) -> bool {
    slot.is_parked() || slot.members().iter().any(Slot::is_parked)
}

/// What chunkwise's own components keep there is no processor's business.
fn has_same_contexts(one: &Scope, other: &Scope) -> bool {
    fn users(context: &ExecutionContext) -> impl Iterator<Item = (&str, &Value)> {
        context.iter().filter(|(key, _)| !key.starts_with("chunkwise."))
    }
    users(&one.job_context).eq(users(&other.job_context))
        && users(&one.step_context).eq(users(&other.step_context))
}

fn warn_of_order(reason: &str) {
    tracing::warn!("a processor {reason}, so it and those behind it run in order, on one thread");
}
