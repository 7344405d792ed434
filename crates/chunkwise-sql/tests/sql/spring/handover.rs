use std::sync::atomic::{AtomicUsize, Ordering};

use chunkwise_core::listener::StepListener;
use chunkwise_core::partition::{Partition, Partitioning};
use chunkwise_core::{
    BatchStatus, Checkpoints, ChunkContext, Error, Job, JobParameters, Observer, Point, Reader,
    Repeat, Result, Scope, Step, adapter, class,
};

use super::{NO_PARAMETERS, Spring, nightly};
use crate::support::Scratch;

const NOTHING: &str = r#"{"@class":"java.util.HashMap"}"#;
const AT_FOUR: &str =
    r#"{"@class":"java.util.HashMap","numbers.read.count":4,"own":{"@class":"com.example.Own"}}"#;
const GUARD: &str = r#""numbers.read.count":"finish this step with chunkwise""#;

/// Reads 1 to 9, and fails at `bad`.
struct Numbers {
    done: i64,
    bad: i64,
    knows_spring: bool,
}

impl Reader for Numbers {
    type Item = i64;
    type Position = i64;

    fn open(&mut self, from: Option<i64>, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.done = from.unwrap_or(0);
        cx.note_spring_name("numbers");
        if let Some(saved) = cx.handover().filter(|_| self.knows_spring) {
            self.done = saved.get("numbers.read.count")?.unwrap_or(0);
            cx.accept_handover();
        }
        Ok(())
    }

    fn read(&mut self, _: &mut ChunkContext<'_>) -> Result<Option<i64>> {
        self.done += 1;
        if self.done == self.bad {
            Err(Error::conversion("bad"))
        } else {
            Ok(Some(self.done).filter(|n| *n <= 9))
        }
    }

    fn position(&self) -> i64 {
        self.done
    }
}

#[derive(Clone)]
struct Emptying;

impl StepListener for Emptying {
    fn before_step(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        if cx.is_first_start() {
            cx.transaction()?.execute("DELETE FROM numbers", &[])?;
        }
        Ok(())
    }
}

fn load(bad: i64, knows_spring: bool) -> Step {
    let insert = adapter::writer(|numbers: &[i64], cx: &mut ChunkContext<'_>| {
        numbers.iter().try_for_each(|n| {
            cx.transaction()?.execute("INSERT INTO numbers VALUES (?)", &[(*n).into()]).map(drop)
        })
    });
    Step::chunk("load", 2)
        .reader(move |_| Ok(Numbers { done: 0, bad, knows_spring }))
        .writer(insert)
        .listener(Emptying)
}

fn job() -> Job {
    nightly(load(0, true))
}

/// Spring Batch has committed four records in one execution, and nothing more in another.
fn failed_at_five(scratch: Scratch) -> Spring {
    let spring = Spring::on(scratch, 5);
    spring.scratch.prepare(&[
        "CREATE TABLE numbers (n BIGINT)",
        "INSERT INTO numbers VALUES (1), (2), (3), (4)",
    ]);
    for commits in [2, 0] {
        spring.has_run_step(
            spring.has_run(NO_PARAMETERS, "FAILED", NOTHING),
            "load",
            "FAILED",
            commits,
            AT_FOUR,
        );
    }
    spring
}

fn numbers(spring: &Spring) -> String {
    spring.scratch.sql("SELECT n FROM numbers ORDER BY n").concat()
}

struct KillAt(Point, AtomicUsize);

impl Observer for KillAt {
    fn reached(&self, point: Point) -> Result<()> {
        let is_due = point == self.0 && self.1.fetch_sub(1, Ordering::SeqCst) == 1;
        if is_due { Err(Error::new(class::FENCED, "killed")) } else { Ok(()) }
    }
}

#[test]
fn a_step_goes_on_from_spring_batchs_position_wherever_it_is_killed() {
    let points = Point::ALL.iter().filter(|point| **point != Point::JobEnded);
    let on_sqlite = points.flat_map(|point| [1, 2].map(|visit| (Scratch::sqlite(), *point, visit)));
    let on_servers = [Scratch::postgres(), Scratch::mariadb()].map(|it| (it, Point::Opened, 1));
    for (scratch, point, visit) in on_sqlite.chain(on_servers) {
        let spring = failed_at_five(scratch);
        let first = spring
            .launcher()
            .observer(KillAt(point, visit.into()))
            .run(&job(), JobParameters::new());
        let last = first
            .ok()
            .filter(|it| it.status == BatchStatus::Completed)
            .unwrap_or_else(|| spring.run(&job()));
        assert_eq!(
            (last.status, &*numbers(&spring)),
            (BatchStatus::Completed, "123456789"),
            "{point:?} {visit}"
        );
        if let Some(step) = last.steps.last() {
            assert_eq!((step.totals().read, step.totals().written), (9, 9), "{point:?} {visit}");
        }
        assert!(!spring.last_context("STEP").contains(GUARD));
    }
}

#[test]
fn a_reader_that_cannot_go_on_leaves_the_step_to_spring_batch() {
    let (spring, job) = (failed_at_five(Scratch::sqlite()), nightly(load(0, false)));
    let refused = spring.run(&job);
    assert!(refused.failures().next().unwrap().hint().unwrap().contains("spring-name"));
    assert_eq!((&*numbers(&spring), &*spring.last_context("STEP")), ("1234", AT_FOUR));

    let anew = spring.launcher().checkpoints(Checkpoints::Discard).run(&job, JobParameters::new());
    assert_eq!((anew.unwrap().steps[0].totals().written, &*numbers(&spring)), (9, "123456789"));
}

#[test]
fn spring_batch_finds_no_position_in_a_step_that_is_unfinished_here() {
    let spring = failed_at_five(Scratch::sqlite());
    assert_eq!(spring.run(&nightly(load(8, true))).status, BatchStatus::Failed);
    let left = spring.last_context("STEP");
    assert!(left.contains(GUARD), "{left}");

    // It has tried, and failed on that.
    spring.has_run_step(
        spring.has_run(NO_PARAMETERS, "FAILED", NOTHING),
        "load",
        "FAILED",
        0,
        &left,
    );
    assert_eq!(
        (spring.run(&job()).steps[0].totals().written, &*numbers(&spring)),
        (9, "123456789")
    );
}

#[test]
fn a_step_in_which_both_have_worked_past_each_other_is_refused() {
    let spring = failed_at_five(Scratch::sqlite());
    spring.run(&nightly(load(8, true)));
    spring.has_run_step(
        spring.has_run(NO_PARAMETERS, "FAILED", NOTHING),
        "load",
        "FAILED",
        1,
        AT_FOUR,
    );
    let refusal = spring.launcher().run(&job(), JobParameters::new()).unwrap_err();
    assert!(refusal.to_string().contains("written twice"), "{refusal}");

    spring.launcher().checkpoints(Checkpoints::Adopt).run(&job(), JobParameters::new()).unwrap();
    assert_eq!(numbers(&spring), "123456789");
}

#[test]
fn partitions_do_not_repeat_what_spring_batch_has_committed() {
    let one = |_: &Scope| Ok(vec![Partition::new()]);
    let job = nightly(load(0, true).partitioned(move |_| Ok(Partitioning::new(one))));
    let spring = failed_at_five(Scratch::sqlite());
    assert!(
        spring.run(&job).failures().next().unwrap().message().contains("partitions cannot go on")
    );
    assert_eq!(numbers(&spring), "1234");

    let spring = Spring::on(Scratch::sqlite(), 5);
    let id = spring.has_run(NO_PARAMETERS, "FAILED", NOTHING);
    let planned = r#"{"SimpleStepExecutionSplitter.GRID_SIZE":["java.lang.Long",2]}"#;
    spring.has_run_step(id, "load", "FAILED", 0, planned);
    spring.has_run_step(id, "worker:partition1", "COMPLETED", 2, AT_FOUR);
    let refusal = spring.launcher().run(&job, JobParameters::new()).unwrap_err();
    assert!(refusal.to_string().contains("partitions cannot go on"), "{refusal}");
}

#[test]
fn a_tasklet_runs_with_the_saved_context_and_completed_steps_are_passed_over() {
    let spring = Spring::on(Scratch::sqlite(), 6);
    let id = spring.has_run(NO_PARAMETERS, "FAILED", NOTHING);
    spring.has_run_step(id, "first", "COMPLETED", 1, NOTHING);
    spring.has_run_step(id, "count", "FAILED", 3, r#"{"calls":3}"#);
    let count = Step::from_fn("count", |cx| {
        let calls = cx.step_context().get::<i64>("calls")?.unwrap_or(0);
        cx.step_context_mut().put("calls", calls + 1);
        Ok(Repeat::Finished)
    });
    let first = Step::from_fn("first", |_| Err(Error::config("it runs again")));
    let job = Job::builder("nightly").step(first).step(count).build().unwrap();
    assert_eq!(spring.run(&job).status, BatchStatus::Completed);
    assert_eq!(spring.last_context("STEP"), r#"{"@class":"java.util.HashMap","calls":4}"#);
}
