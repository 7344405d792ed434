//! The order of listeners' calls.

use std::sync::{Arc, Mutex};

use chunkwise::listener::{self, ItemListener, Skipped, StepListener};
use chunkwise::{
    BatchStatus, ChunkContext, Counters, Error, ExitStatus, Job, Reject, Repeat, Result, Retry,
    Scope, Skip, Step, StepExecution, Writer,
};

use crate::support::{Number, job, launcher, numbers, run};

#[derive(Clone, Default)]
struct Diary(Arc<Mutex<Vec<String>>>);

impl Diary {
    fn note(&self, call: impl Into<String>) -> Result<()> {
        self.0.lock().unwrap().push(call.into());
        Ok(())
    }

    fn read(&self) -> String {
        self.0.lock().unwrap().join(", ")
    }
}

impl StepListener for Diary {
    fn before_step(&mut self, _: &mut ChunkContext<'_>) -> Result<()> {
        self.note("step")
    }
    fn after_step(
        &mut self,
        _: &StepExecution,
        _: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        self.note("/step").map(|()| None)
    }
    fn before_chunk(&mut self, _: &mut ChunkContext<'_>) -> Result<()> {
        self.note("chunk")
    }
    fn on_skip(&mut self, reject: &Reject, _: &mut ChunkContext<'_>) -> Result<()> {
        self.note(format!("skip {}", reject.phase))
    }
    fn before_commit(&mut self, _: &Counters, _: &mut ChunkContext<'_>) -> Result<()> {
        self.note("commit")
    }
    fn after_chunk(&mut self, _: &StepExecution, _: &Scope) -> Result<()> {
        self.note("/chunk")
    }
    fn on_chunk_error(&mut self, _: &Error, _: &Scope) -> Result<()> {
        self.note("!chunk")
    }
    fn on_retry_error(&mut self, _: &Error, attempt: u32, _: &Scope) -> Result<()> {
        self.note(format!("!try {attempt}"))
    }
    fn before_retry(&mut self, attempt: u32, _: &Scope) -> Result<()> {
        self.note(format!("try {attempt}"))
    }
    fn after_retry(&mut self, _: Option<&Error>, _: &Scope) -> Result<()> {
        self.note("/try")
    }
}

impl ItemListener<Number, Number> for Diary {
    fn after_read(&mut self, item: &Number, _: &mut ChunkContext<'_>) -> Result<()> {
        self.note(format!("read {}", item.0))
    }
    fn before_process(&mut self, item: &Number, _: &Scope) -> Result<()> {
        self.note(format!("process {}", item.0))
    }
    fn before_write(&mut self, items: &[Number], _: &mut ChunkContext<'_>) -> Result<()> {
        self.note(format!("write {}", items.len()))
    }
    fn after_write(&mut self, _: &[Number], _: &mut ChunkContext<'_>) -> Result<()> {
        self.note("/write")
    }
    fn on_write_error(&mut self, _: &[Number], _: &Error, _: &Scope) -> Result<()> {
        self.note("!write")
    }
    fn on_skipped_item(
        &mut self,
        item: Skipped<'_, Number, Number>,
        _: &Reject,
        _: &mut ChunkContext<'_>,
    ) -> Result<()> {
        self.note(format!("{item:?}"))
    }
}

/// Refuses 2, and is a listener.
#[derive(Clone)]
struct Picky(Diary);

impl Writer<Number> for Picky {
    fn write(&mut self, items: &[Number], _: &mut ChunkContext<'_>) -> Result<()> {
        match items.iter().position(|item| item.0 == 2) {
            Some(index) => Err(Error::new("data.two", "not two").for_item(index)),
            None => Ok(()),
        }
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        Some(&mut self.0)
    }
}

#[test]
fn a_chunk_is_read_processed_retried_written_and_told_of_its_skips_in_that_order() {
    let diary = Diary::default();
    let step = Step::chunk("load", 3)
        .reader(|_| numbers(2))
        .item_listener(diary.clone())
        .writer(Picky(diary.clone()))
        .retry(Retry::attempts(2).on("data"))
        .skip(Skip::up_to(1).on("data"));
    assert_eq!(run(&launcher(), &job([step])).status, BatchStatus::Completed);
    assert_eq!(
        diary.read(),
        "step, chunk, read 1, read 2, process 1, process 2, write 2, !write, !chunk, !try 1, try 2, \
         chunk, write 2, !write, write 1, /write, write 1, !write, InWrite(Number(2)), skip write, \
         commit, /try, /chunk, /step"
    );
}

#[test]
fn before_calls_go_in_order_and_after_calls_in_reverse() {
    let diary = Diary::default();
    let mut step = Step::from_fn("nothing", |_| Ok(Repeat::Finished));
    let mut job = Job::builder("test");
    for name in ["a", "b"] {
        let [one, two, three, four] = std::array::from_fn(|_| diary.clone());
        job = job
            .listener(listener::before_job(move |_, _| one.note(format!("job {name}"))))
            .listener(listener::after_job(move |_, _| {
                two.note(format!("/job {name}")).map(|()| None)
            }));
        step = step
            .listener(listener::before_chunk(move |_| three.note(format!("call {name}"))))
            .listener(listener::after_step(move |_, _| {
                four.note(format!("/step {name}")).map(|()| Some(ExitStatus::new(name)))
            }));
    }
    let execution = run(&launcher(), &job.step(step).build().unwrap());
    assert_eq!(diary.read(), "job a, job b, call a, call b, /step b, /step a, /job b, /job a");
    let step = &execution.steps[0];
    assert_eq!((step.status, &*step.exit.code), (BatchStatus::Completed, "a"));
}
