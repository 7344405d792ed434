//! Skip, retry and completion policies, on a clock that never waits.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chunkwise::{
    Backoff, ChunkContext, Clock, Error, Fill, Job, Processor, Repeat, Result, Retry, Skip, Step,
    adapter,
};
use jiff::Timestamp;

use crate::support::{Collector, Number, job, launcher, numbers, run};

#[derive(Clone, Default)]
struct Stopwatch(Arc<Mutex<Duration>>);

impl Clock for Stopwatch {
    fn now(&self) -> Timestamp {
        Timestamp::UNIX_EPOCH + *self.0.lock().unwrap()
    }

    fn sleep(&self, duration: Duration) {
        *self.0.lock().unwrap() += duration;
    }
}

fn failing_on(bad: &'static [i64], skip: Skip, written: &Collector) -> Job {
    let check = |item: Number| match bad.contains(&item.0) {
        true => Err(Error::new("data.bad", format!("item {}", item.0))),
        false => Ok(item),
    };
    job([Step::chunk("load", 5)
        .reader(|_| numbers(15))
        .try_map(check)
        .writer(written.clone())
        .skip(skip)])
}

#[test]
fn past_the_limit_the_restart_begins_at_the_failed_chunk() {
    let (written, launcher, bad) = (Collector::default(), launcher(), &[2, 3, 7, 11]);
    let failed = run(&launcher, &failing_on(bad, Skip::up_to(3).on("data"), &written));
    assert!(
        failed.exit.description.contains("limit of 3")
            && failed.exit.description.contains("item 11")
    );
    let again = run(&launcher, &failing_on(bad, Skip::up_to(3).on("data"), &written));
    assert_eq!(again.exit.code, "FAILED", "the limit holds over all attempts");
    let resumed =
        run(&launcher, &failing_on(bad, Skip::up_to(3).on("data").per_attempt(), &written));
    assert_eq!(resumed.steps[0].totals().process_skips, 4);
    assert_eq!(written.items(), [1, 4, 5, 6, 8, 9, 10, 12, 13, 14, 15]);
}

#[test]
fn the_nearest_class_decides() {
    let code = |skip| run(&launcher(), &failing_on(&[1], skip, &Collector::default())).exit.code;
    assert_eq!(code(Skip::up_to(1).on("data").except("data.bad")), "FAILED");
    assert_eq!(code(Skip::up_to(1).except("data").on("data.bad")), "COMPLETED");
    assert_eq!(code(Skip::up_to(1).on("data.b")), "FAILED");
    let step = Step::chunk("load", 1).reader(|_| numbers(1)).writer(Collector::default());
    assert!(Job::builder("test").step(step.skip(Skip::up_to(1))).build().is_err());
}

#[test]
fn pauses_grow_to_their_limit_and_attempts_count_the_first_try() {
    let (clock, second) = (Stopwatch::default(), Duration::from_secs(1));
    let backoff = Backoff::exponential(second, 5 * second).jitter(0.0);
    let step = Step::from_fn("call", |_| Err(Error::new("transient.busy", "busy")))
        .retry(Retry::attempts(5).on("transient").backoff(backoff));
    let counters = run(&launcher().clock(clock.clone()), &job([step])).steps[0].counters;
    assert_eq!((counters.retries, counters.rollbacks), (4, 5));
    assert_eq!(*clock.0.lock().unwrap(), (1 + 2 + 4 + 5) * second);
}

/// Counts its calls, and refuses 3.
#[derive(Clone, Default)]
struct Costly(Arc<AtomicUsize>);

impl Processor<Number> for Costly {
    type Output = Number;

    fn process(&mut self, item: &Number, _: &mut ChunkContext<'_>) -> Result<Option<Number>> {
        self.0.fetch_add(1, Ordering::Relaxed);
        if item.0 == 3 { Err(Error::new("data.bad", "three")) } else { Ok(Some(Number(item.0))) }
    }
}

#[test]
fn a_skip_has_the_others_processed_again_unless_the_step_says_otherwise() {
    let calls = |settle: fn(Step) -> Step| {
        let (costly, written) = (Costly::default(), Collector::default());
        let step = Step::chunk("load", 4).reader(|_| numbers(4)).processor(costly.clone());
        run(
            &launcher(),
            &job([settle(step.writer(written.clone()).skip(Skip::up_to(1).on("data")))]),
        );
        assert_eq!(written.items(), [1, 2, 4]);
        costly.0.load(Ordering::Relaxed)
    };
    assert_eq!(
        [calls(|step| step), calls(Step::keep_outputs), calls(|step| step.no_rollback("data"))],
        [6, 4, 4]
    );
}

#[test]
fn a_chunk_closes_when_any_of_its_policies_says_so() {
    let commits = |limit: u64, records: usize| {
        let (clock, limit) = (Stopwatch::default(), Duration::from_secs(limit));
        let slow = clock.clone();
        let step = Step::chunk("load", 100)
            .max_time(limit)
            .complete_when(move |fill: Fill| fill.records == records)
            .reader(|_| numbers(12))
            .map(move |item| {
                slow.sleep(Duration::from_secs(1));
                item
            })
            .writer(Collector::default());
        run(&launcher().clock(clock), &job([step])).steps[0].counters.commits
    };
    assert_eq!([commits(3, 6), commits(9, 6), commits(99, 99)], [4, 2, 1]);
}

#[test]
fn a_transaction_that_outlasts_its_timeout_is_rolled_back() {
    let clock = Stopwatch::default();
    let slow = clock.clone();
    let step = Step::from_fn("slow", move |cx| {
        cx.transaction()?;
        cx.step_context_mut().put("done", true);
        slow.sleep(Duration::from_secs(2));
        Ok(Repeat::Finished)
    });
    let failed = run(&launcher().clock(clock), &job([step.timeout(Duration::from_secs(1))]));
    assert!(
        failed.failures().all(|error| error.is("transient.timeout"))
            && failed.exit.code == "FAILED"
    );
    assert!(failed.steps[0].context.is_empty());
}

#[test]
fn the_repositorys_counters_lag_behind_many_quick_commits_only_for_a_moment() {
    let (clock, seen) = (Stopwatch::default(), Arc::new(Mutex::new(Vec::new())));
    let launcher = launcher().clock(clock.clone());
    let (explorer, stored) = (Arc::new(launcher.explorer()), Arc::clone(&seen));
    let writer = adapter::writer(move |items: &[Number], _| {
        stored.lock().unwrap().push(explorer.execution(1)?.steps[0].counters.written);
        if matches!(items, [Number(80)]) {
            clock.sleep(Duration::from_millis(100));
        }
        Ok(())
    });
    let ended =
        run(&launcher, &job([Step::chunk("load", 1).reader(|_| numbers(90)).writer(writer)]));
    let seen = seen.lock().unwrap();
    assert_eq!([1, 64, 79, 80, 89].map(|committed| seen[committed]), [1, 64, 64, 80, 80]);
    let stored = launcher.explorer().execution(ended.id).unwrap();
    assert_eq!(stored.steps[0].counters.written, 90);
}
