//! Readers, processors, writers and tasklets that do what a scenario says.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use chunkwise_core::listener::StepListener;
use chunkwise_core::protocol::{Participant, Rewindable};
use chunkwise_core::{
    ChunkContext, Error, ExitStatus, Processor, Reader, Repeat, Result, SavedState, StepExecution,
    Tasklet, Writer,
};

use crate::compat::scenario::{self, Chunks, Faults, Phase, pick};

/// Counts a step's starts, and gives each the exit code that the scenario has for it.
#[derive(Clone)]
pub struct Starts {
    ended: Arc<AtomicUsize>,
    exit_codes: Vec<Option<&'static str>>,
}

impl Starts {
    pub fn new(step: &scenario::Step) -> Self {
        Self { ended: Arc::default(), exit_codes: step.exit_codes.clone() }
    }

    pub fn current(&self) -> usize {
        self.ended.load(Ordering::SeqCst)
    }
}

impl StepListener for Starts {
    fn watches_chunks(&self) -> bool {
        false
    }

    fn after_step(
        &mut self,
        _: &StepExecution,
        _: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        let start = self.ended.fetch_add(1, Ordering::SeqCst);
        Ok(pick(&self.exit_codes, start).map(ExitStatus::new))
    }
}

/// The items of one launch. As with a file, it is the engine that must cut back what did not commit.
#[derive(Clone, Default)]
pub struct Output(Arc<Mutex<Vec<String>>>);

impl Output {
    pub fn take(&self) -> Vec<String> {
        self.with(std::mem::take)
    }

    fn write(&self, step: &str, item: u32) {
        self.with(|items| items.push(format!("{step}:{item}")));
    }

    fn with<T>(&self, change: impl FnOnce(&mut Vec<String>) -> T) -> T {
        change(&mut self.0.lock().expect("no change panics"))
    }
}

impl Rewindable for Output {
    fn acquire(&mut self, _: Option<&SavedState>, _: u64) -> Result<SavedState> {
        self.mark()
    }

    fn rewind(&mut self, mark: &SavedState) -> Result<()> {
        mark.restore().map(|length| self.with(|items| items.truncate(length)))
    }

    fn mark(&mut self) -> Result<SavedState> {
        SavedState::of(&self.with(|items| items.len()))
    }

    fn sync(&mut self) -> Result<()> {
        Ok(())
    }

    fn publish(&mut self, _: &SavedState) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone)]
pub struct Calls {
    pub script: scenario::Tasklet,
    pub starts: Starts,
    pub output: Output,
}

impl Tasklet for Calls {
    fn call(&mut self, cx: &mut ChunkContext<'_>) -> Result<Repeat> {
        let call = cx.step_context().get::<i64>("calls")?.unwrap_or(0) as u32 + 1;
        if pick(&self.script.failing_calls, self.starts.current()).is_some_and(|from| call >= from)
        {
            return Err(failure("io"));
        }
        cx.step_context_mut().put("calls", i64::from(call));
        self.output.write(cx.step_name(), call);
        Ok(if call < self.script.calls { Repeat::Continue } else { Repeat::Finished })
    }
}

/// The reader, the processor or the writer of one start of a chunk step.
pub struct Items {
    script: Chunks,
    faults: Faults,
    position: u32,
    output: Output,
}

impl Items {
    pub fn new(script: &Chunks, starts: &Starts, output: &Output) -> Self {
        let faults = Faults::new(script, starts.current());
        Self { script: script.clone(), faults, position: 0, output: output.clone() }
    }

    fn strike(&mut self, phase: Phase, item: u32) -> Result<()> {
        self.faults.strike(phase, item).map_or(Ok(()), |class| Err(failure(class)))
    }
}

impl Reader for Items {
    type Item = u32;
    type Position = u32;

    fn open(&mut self, from: Option<u32>, _: &mut ChunkContext<'_>) -> Result<()> {
        self.position = from.unwrap_or(0);
        Ok(())
    }

    fn read(&mut self, _: &mut ChunkContext<'_>) -> Result<Option<u32>> {
        if self.position == self.script.items {
            return Ok(None);
        }
        self.position += 1;
        self.strike(Phase::Read, self.position).map(|()| Some(self.position))
    }

    fn position(&self) -> u32 {
        self.position
    }

    fn has_effects(&self) -> bool {
        false
    }
}

impl Processor<u32> for Items {
    type Output = u32;

    fn process(&mut self, item: &u32, _: &mut ChunkContext<'_>) -> Result<Option<u32>> {
        self.strike(Phase::Process, *item)?;
        Ok(Some(*item).filter(|item| !self.script.filtered.contains(item)))
    }
}

impl Writer<u32> for Items {
    fn write(&mut self, items: &[u32], cx: &mut ChunkContext<'_>) -> Result<()> {
        items.iter().try_for_each(|item| {
            self.output.write(cx.step_name(), *item);
            self.strike(Phase::Write, *item)
        })
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        vec![Participant::Rewindable(&mut self.output)]
    }
}

/// Processing as a closure, which is given each item only once.
pub fn check_once(
    script: &Chunks,
    starts: &Starts,
) -> impl FnMut(u32) -> Result<u32> + Clone + Send + use<> {
    let (script, starts) = (script.clone(), starts.clone());
    move |item| match Faults::new(&script, starts.current()).strike(Phase::Process, item) {
        Some(class) => Err(failure(class)),
        None => Ok(item),
    }
}

fn failure(class: &'static str) -> Error {
    Error::new(class, "the scenario says so")
}
