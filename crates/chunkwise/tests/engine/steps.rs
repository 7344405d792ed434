use chunkwise::{
    BatchStatus, ChunkContext, Error, NoRestart, Processor, Reader, Repeat, Result, Step,
};

use crate::support::{Collector, Fault, Number, job, launcher, numbers, run};

/// Keeps a running total in both contexts, and fails on 7 after it has counted it.
#[derive(Clone)]
struct Summing(Fault);

impl Processor<Number> for Summing {
    type Output = Number;

    fn process(&mut self, item: &Number, cx: &mut ChunkContext<'_>) -> Result<Option<Number>> {
        let sum = cx.step_context().get::<i64>("sum")?.unwrap_or(0) + item.0;
        cx.step_context_mut().put("sum", sum);
        cx.job_context_mut().put("sum", sum);
        if item.0 == 7 && self.0.is_there() {
            return Err(Error::new("data.unlucky", "seven"));
        }
        Ok(Some(Number(item.0)))
    }
}

#[test]
fn position_counters_and_contexts_commit_and_roll_back_with_the_chunk() {
    let (fault, written, launcher) = (Fault::default(), Collector::default(), launcher());
    let sum = Step::chunk("sum", 5)
        .reader(|_| numbers(10))
        .processor(Summing(fault.clone()))
        .writer(written.clone());
    let report = Step::from_fn("report", |cx| {
        assert_eq!(cx.job_context().get("sum"), Ok(Some(55_i64)));
        Ok(Repeat::Finished)
    });
    let job = job([sum, report]);

    let failed = run(&launcher, &job);
    assert_eq!((failed.status, failed.steps.len()), (BatchStatus::Failed, 1));
    let step = &failed.steps[0];
    assert_eq!((step.counters.read, step.counters.commits, step.counters.rollbacks), (5, 1, 1));
    assert_eq!(
        [step.context.get("sum"), failed.context.get("sum")],
        [Ok(Some(15_i64)), Ok(Some(15))]
    );

    fault.mend();
    let resumed = run(&launcher, &job);
    assert_eq!(resumed.status, BatchStatus::Completed, "{resumed:?}");
    assert_eq!((resumed.steps[0].counters.read, resumed.steps[0].totals().read), (5, 10));
    assert_eq!(written.items(), Vec::from_iter(1..=10));
}

#[test]
fn reading_ahead_never_enters_the_checkpoint() {
    let (fault, written, launcher) = (Fault::default(), Collector::default(), launcher());
    let panicking = fault.clone();
    let step = Step::chunk("ahead", 3)
        .reader(|_| numbers(12))
        .filter(|item| item.0 % 4 != 0)
        .map(move |item| {
            assert!(item.0 != 7 || !panicking.is_there(), "seven");
            Number(item.0 * 10)
        })
        .writer(written.clone());
    let job = job([step]);
    let failed = run(&launcher, &job);
    let failure = failed.failures().next().unwrap();
    assert!(failure.is("internal") && failure.message().contains("seven"), "{failure}");

    fault.mend();
    let totals = run(&launcher, &job).steps[0].totals();
    assert_eq!((totals.read, totals.written, totals.filtered, totals.commits), (12, 9, 3, 4));
    assert_eq!(written.items(), [10, 20, 30, 50, 60, 70, 90, 100, 110]);
}

#[test]
fn a_chunk_also_closes_at_its_size_in_bytes() {
    let step =
        Step::chunk("small", 1000).max_bytes(4 * size_of::<Number>()).reader(|_| numbers(10));
    assert_eq!(
        run(&launcher(), &job([step.writer(Collector::default())])).steps[0].counters.commits,
        3
    );
}

#[test]
fn a_tasklet_is_called_until_it_is_finished_and_completed_steps_are_passed_over() {
    let (fault, launcher) = (Fault::default(), launcher());
    let faulty = fault.clone();
    let count = Step::from_fn("count", move |cx| {
        let calls = cx.step_context().get::<i64>("calls")?.unwrap_or(0) + 1;
        cx.step_context_mut().put("calls", calls);
        match calls {
            3 if faulty.is_there() => Err(Error::new("flaky", "not now")),
            4 => Ok(Repeat::Finished),
            _ => Ok(Repeat::Continue),
        }
    });
    let job = job([Step::from_fn("first", |_| Ok(Repeat::Finished)), count]);
    assert_eq!(run(&launcher, &job).steps[1].counters.commits, 2);
    fault.mend();
    let resumed = run(&launcher, &job);
    assert_eq!(
        resumed.steps.iter().map(|step| (&*step.name, step.counters.commits)).collect::<Vec<_>>(),
        [("count", 2)]
    );
}

struct Once(i64);

impl Reader for Once {
    type Item = Number;
    type Position = NoRestart;

    fn open(&mut self, _: Option<NoRestart>, _: &mut ChunkContext<'_>) -> Result<()> {
        Ok(())
    }

    fn read(&mut self, _: &mut ChunkContext<'_>) -> Result<Option<Number>> {
        self.0 += 1;
        if self.0 < 4 {
            Ok(Some(Number(self.0)))
        } else {
            Err(Error::new("io", "the stream broke"))
        }
    }

    fn position(&self) -> NoRestart {
        NoRestart
    }
}

#[test]
fn a_reader_that_cannot_resume_does_not_start_over() {
    let (written, launcher) = (Collector::default(), launcher());
    let job = job([Step::chunk("once", 2).reader(|_| Ok(Once(0))).writer(written.clone())]);
    run(&launcher, &job);
    assert!(run(&launcher, &job).exit.description.contains("cannot resume"));
    assert_eq!(written.items(), [1, 2]);
}
