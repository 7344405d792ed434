//! Components that record their work in the chunk's transaction, and fail after they have.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use chunkwise::listener::StepListener;
use chunkwise::{
    BatchStatus, ChunkContext, Counters, Error, ExitStatus, Phase, Reject, Result, Scope,
    StepExecution, class,
};

use super::{Fate, Faults, Shape};

fn record(cx: &mut ChunkContext<'_>, what: &str, id: i64) -> Result<()> {
    cx.transaction()?.execute(what, &[id.into()]).map(drop)
}

pub struct Reader {
    faults: Faults,
    has_effects: bool,
    next: i64,
}

impl Reader {
    pub fn new(faults: &Faults, shape: Shape) -> Self {
        Self { faults: faults.clone(), has_effects: shape.reading_has_effects, next: 0 }
    }
}

impl chunkwise::Reader for Reader {
    type Item = i64;
    type Position = i64;

    fn open(&mut self, from: Option<i64>, _: &mut ChunkContext<'_>) -> Result<()> {
        self.next = from.unwrap_or(0);
        self.faults.passing()
    }

    fn read(&mut self, cx: &mut ChunkContext<'_>) -> Result<Option<i64>> {
        let id = self.next;
        if id as usize == self.faults.fates.len() {
            return Ok(None);
        }
        self.next += 1;
        // A reader that runs ahead must not roll the dice, or a seed would not repeat.
        if self.has_effects {
            record(cx, "read", id)?;
            self.faults.passing()?;
        }
        self.faults.refuse(id, Phase::Read).map(|()| Some(id))
    }

    fn position(&self) -> i64 {
        self.next
    }

    fn has_effects(&self) -> bool {
        self.has_effects
    }
}

#[derive(Clone)]
pub struct Processor(pub Faults, pub Shape);

impl chunkwise::Processor<i64> for Processor {
    type Output = i64;

    fn process(&mut self, id: &i64, cx: &mut ChunkContext<'_>) -> Result<Option<i64>> {
        record(cx, "processed", *id)?;
        self.0.passing()?;
        self.0.refuse(*id, Phase::Process)?;
        Ok(Some(*id).filter(|_| self.0.fates[*id as usize] != Fate::Filtered))
    }

    fn needs_order(&self) -> bool {
        self.1.says_it_needs_order
    }
}

/// Works outside the transaction, and so on any thread. It refuses the bad records with even ids, and
/// some records time out once. Those are drawn beforehand, since its calls come in no order.
#[derive(Clone)]
pub struct Service {
    faults: Faults,
    will_time_out: Arc<[AtomicBool]>,
}

impl Service {
    pub fn new(faults: &Faults) -> Self {
        let will_time_out = faults.fates.iter().map(|_| faults.strikes(1).into()).collect();
        Self { faults: faults.clone(), will_time_out }
    }
}

impl chunkwise::Processor<i64> for Service {
    type Output = i64;

    fn process(&mut self, id: &i64, _: &mut ChunkContext<'_>) -> Result<Option<i64>> {
        if self.will_time_out[*id as usize].swap(false, Ordering::Relaxed) {
            return Err(Error::new(class::TIMEOUT, "no answer"));
        } else if id % 2 == 0 {
            self.faults.refuse(*id, Phase::Process)?;
        }
        Ok(Some(*id))
    }
}

#[derive(Clone)]
pub struct Writer(pub Faults, pub Shape);

impl chunkwise::Writer<i64> for Writer {
    fn write(&mut self, ids: &[i64], cx: &mut ChunkContext<'_>) -> Result<()> {
        for (index, id) in ids.iter().enumerate() {
            record(cx, "written", *id)?;
            let total = cx.job_context().get("written")?.unwrap_or(0_i64);
            cx.job_context_mut().put("written", total + 1);
            let refused = self.0.refuse(*id, Phase::Write);
            if refused.is_err() && self.0.strikes(1) {
                record(cx, super::ledger::END_TRANSACTION, 0)?;
            }
            refused
                .map_err(|e| if self.1.names_the_refused_item { e.for_item(index) } else { e })?;
        }
        self.0.passing()
    }
}

#[derive(Clone)]
pub struct Listener(pub Faults, pub Shape);

impl StepListener for Listener {
    fn watches_chunks(&self) -> bool {
        self.1.watches_chunks
    }

    fn before_step(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        if cx.is_first_start() {
            record(cx, "began", 0)?;
        }
        self.0.passing()
    }

    fn after_step(
        &mut self,
        step: &StepExecution,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        if step.status == BatchStatus::Completed {
            record(cx, "completed", 0)?;
        }
        self.0.passing().map(|()| None)
    }

    fn before_chunk(&mut self, _: &mut ChunkContext<'_>) -> Result<()> {
        self.0.passing()
    }

    fn on_skip(&mut self, reject: &Reject, cx: &mut ChunkContext<'_>) -> Result<()> {
        record(cx, "told of a skip", reject.message.parse().unwrap())?;
        self.0.passing()
    }

    fn before_commit(&mut self, _: &Counters, _: &mut ChunkContext<'_>) -> Result<()> {
        self.0.passing()
    }

    fn after_chunk(&mut self, _: &StepExecution, _: &Scope) -> Result<()> {
        self.0.passing()
    }

    fn on_chunk_error(&mut self, _: &chunkwise::Error, _: &Scope) -> Result<()> {
        self.0.passing()
    }

    fn before_retry(&mut self, _: u32, _: &Scope) -> Result<()> {
        self.0.passing()
    }
}
