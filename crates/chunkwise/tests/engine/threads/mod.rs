//! Processors on several threads.

mod comparison;

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use chunkwise::partition::{Partition, Partitioning};
use chunkwise::{
    BatchStatus, ChunkContext, Error, ItemsBuilder, JobExecution, Result, Scope, Step, Transform,
    adapter, class, listener,
};

use crate::support::{Collector, Number, Numbers, job, launcher, numbers, run};

fn items(last: i64, chunk: usize, threads: usize) -> ItemsBuilder<Numbers, Number> {
    Step::chunk("load", chunk).threads(threads).reader(move |_| numbers(last))
}

#[track_caller]
fn complete(step: Step) -> JobExecution {
    let execution = run(&launcher(), &job([step]));
    assert_eq!(execution.status, BatchStatus::Completed, "{:?}", execution.failures().next());
    execution
}

fn failure(step: Step) -> Error {
    run(&launcher(), &job([step])).failures().next().cloned().unwrap()
}

/// Lets nobody go on until so many have come, which one thread alone would never see.
#[derive(Clone)]
struct Meeting(usize, Arc<(Mutex<usize>, Condvar)>);

impl Meeting {
    fn of(size: usize) -> Self {
        Self(size, Arc::default())
    }

    fn attend(&self) {
        let (count, changed) = &*self.1;
        let mut count = count.lock().unwrap();
        *count += 1;
        let full = count.next_multiple_of(self.0);
        changed.notify_all();
        let waited = changed.wait_timeout_while(count, Duration::from_secs(20), |n| *n < full);
        assert!(!waited.unwrap().1.timed_out(), "the others never came");
    }
}

#[test]
fn sixteen_threads_share_a_chunk_of_sixteen() {
    for is_transform in [true, false] {
        let (meeting, out) = (Meeting::of(16), Collector::default());
        let wait = move |n: i64| {
            meeting.attend();
            Number(n)
        };
        let items = match is_transform {
            true => items(64, 16, 16).map(move |Number(n)| wait(n)),
            false => items(64, 16, 16)
                .processor(adapter::processor(move |Number(n): &Number, _| Ok(Some(wait(*n))))),
        };
        complete(items.writer(out.clone()));
        assert_eq!(out.items(), (1..=64).collect::<Vec<_>>());
    }
}

/// Adds its item to a sum in the step context, and gives that.
fn running_sum(Number(n): &Number, cx: &mut ChunkContext<'_>) -> Result<Option<Number>> {
    let sum = cx.step_context().get::<i64>("sum")?.unwrap_or(0) + n;
    cx.step_context_mut().put("sum", sum);
    Ok(Some(Number(sum)))
}

#[test]
fn one_that_changes_a_context_runs_in_order_and_those_before_it_stay_concurrent() {
    let (meeting, out) = (Meeting::of(4), Collector::default());
    let slow = adapter::processor(move |Number(n): &Number, _| {
        // The first chunk's items may come twice.
        if *n > 8 {
            meeting.attend();
        }
        Ok(Some(Number(*n)))
    });
    let items = items(40, 8, 4).processor(slow).processor(adapter::processor(running_sum));
    complete(items.writer(out.clone()));
    assert_eq!(out.items(), (1..=40).map(|n| n * (n + 1) / 2).collect::<Vec<_>>());
}

#[test]
fn one_that_reads_a_context_sees_what_it_would_on_one_thread() {
    let [one, four] = [1, 4].map(|threads| {
        let out = Collector::default();
        let reading = adapter::processor(|Number(n): &Number, cx| {
            let [sum, chunks] = ["sum", "chunks"].map(|key| cx.step_context().get::<i64>(key));
            Ok(Some(Number(n + sum?.unwrap_or(0) % 7 + 100 * chunks?.unwrap_or(0))))
        });
        let summing = adapter::processor(|item: &Number, cx| match item.0 {
            ..300 => Ok(Some(Number(item.0))),
            _ => running_sum(item, cx),
        });
        let step = items(60, 10, threads).processor(reading).processor(summing).writer(out.clone());
        complete(step.listener(listener::before_chunk(|cx| {
            let chunks = cx.step_context().get::<i64>("chunks")?.unwrap_or(0);
            cx.step_context_mut().put("chunks", chunks + 1);
            Ok(())
        })));
        out.items()
    });
    assert_eq!(one, four);
}

#[test]
fn one_that_opens_in_the_transaction_runs_in_order() {
    #[derive(Clone)]
    struct Counting(i64);

    impl chunkwise::Processor<Number> for Counting {
        type Output = Number;

        fn open(
            &mut self,
            _: Option<chunkwise::Schema>,
            cx: &mut ChunkContext<'_>,
        ) -> Result<Option<chunkwise::Schema>> {
            cx.transaction().map(|_| None)
        }

        fn process(&mut self, _: &Number, _: &mut ChunkContext<'_>) -> Result<Option<Number>> {
            self.0 += 1;
            Ok(Some(Number(self.0)))
        }
    }

    let out = Collector::default();
    complete(items(500, 100, 4).map(|item| item).processor(Counting(0)).writer(out.clone()));
    assert_eq!(out.items(), (1..=500).collect::<Vec<_>>());
}

#[test]
fn the_first_error_in_input_order_fails_the_step_though_later_ones_come_sooner() {
    let mut read = 0;
    let reader = adapter::reader(move |_| {
        read += 1;
        if read < 4 { Ok(Some(Number(read))) } else { Err(Error::conversion("unreadable")) }
    });
    let step = Step::chunk("load", 10).threads(4).reader(move |_| Ok(reader.clone())).try_map(
        |Number(n)| -> Result<Number> {
            std::thread::sleep(Duration::from_millis(if n == 1 { 50 } else { 0 }));
            Err(Error::conversion(format!("number {n}")))
        },
    );
    assert_eq!(failure(step.writer(Collector::default())).message(), "number 1");
}

#[test]
fn a_panic_fails_the_step_as_internal_behind_the_last_whole_chunk() {
    let check = |n: i64| if n == 25 { panic!("not 25") } else { Number(n) };
    let borrowing = adapter::processor(move |Number(n): &Number, _| Ok(Some(check(*n))));
    for items in [items(99, 10, 3).map(move |n| check(n.0)), items(99, 10, 3).processor(borrowing)]
    {
        let out = Collector::default();
        let error = failure(items.writer(out.clone()));
        assert!(error.is(class::INTERNAL) && error.message().contains("not 25"), "{error}");
        assert_eq!(out.items(), (1..=20).collect::<Vec<_>>());
    }
}

#[test]
fn a_failure_halts_the_threads_long_before_the_end_of_the_chunk() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&calls);
    let down = adapter::processor(move |_: &Number, _| -> Result<Option<Number>> {
        counted.fetch_add(1, SeqCst);
        Err(Error::new(class::CONNECTION, "the service is down"))
    });
    failure(items(10_000, 10_000, 4).processor(down).writer(Collector::default()));
    assert!(calls.load(SeqCst) <= 4, "{calls:?}");
}

#[test]
fn what_transforms_add_still_closes_a_chunk() {
    #[derive(Clone)]
    struct Swelling;

    impl Transform<Number> for Swelling {
        type Output = Number;

        fn apply(&mut self, item: Number) -> Result<Option<Number>> {
            Ok(Some(item))
        }

        fn added_bytes(&self, _: &Number) -> usize {
            1 << 20
        }
    }

    let writer = adapter::writer(|chunk: &[Number], _| {
        assert!(chunk.len() <= 64 + 4 * 2, "{} MiB", chunk.len());
        Ok(())
    });
    let execution = complete(items(1000, 1000, 2).transform(Swelling).writer(writer));
    assert_eq!(execution.steps[0].counters.written, 1000);
}

#[test]
fn each_partition_has_threads_of_its_own() {
    let (meeting, out, threads) =
        (Meeting::of(3), Collector::default(), Arc::new(Mutex::new(HashSet::new())));
    let seen = Arc::clone(&threads);
    let numbering = adapter::processor(move |Number(n): &Number, cx| {
        meeting.attend();
        seen.lock().unwrap().insert(std::thread::current().id());
        Ok(Some(Number(6 * cx.partition().unwrap().0 as i64 + n)))
    });
    let two = |_: &Scope| Ok(vec![Partition::new(); 2]);
    let step = items(6, 3, 3).processor(numbering).writer(out.clone());
    complete(step.partitioned(move |_| Ok(Partitioning::new(two).threads(NonZeroUsize::MIN))));
    assert_eq!((out.items(), threads.lock().unwrap().len()), ((1..=12).collect(), 6));
}

#[test]
fn the_number_of_threads_has_limits() {
    for threads in [0, 257] {
        let error = items(1, 1, threads).writer(Collector::default()).check().unwrap_err();
        assert!(error.to_string().contains("1 to 256 threads"), "{error}");
    }
    complete(items(1000, 100, 256).map(|item| item).writer(Collector::default()));
}
