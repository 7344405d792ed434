//! Partitions, on threads and on workers that are threads too.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::time::Duration;

use chunkwise::partition::{Demand, Dispatcher, Partition, Partitioning, Ticket, Worked, Worker};
use chunkwise::repository::MemoryRepository;
use chunkwise::{
    BatchStatus, ChunkContext, Error, ExitStatus, Job, JobExecution, Launcher, Observer, Point,
    Repeat, Result, Scope, Step, StepExecution, Then, class, listener,
};

use crate::support::{Collector, Fault, Number, job, launcher, numbers, run};

/// Partition N reads 1 to 10 in chunks of 4, and writes each with N hundreds added.
fn hundreds(out: &Collector, fault: &Fault) -> Step {
    let fault = fault.clone();
    let base = |scope: &Scope| 100 * scope.step_context().get::<i64>("partition").unwrap().unwrap();
    Step::chunk("load", 4)
        .reader(|_| numbers(10))
        .processor(chunkwise::adapter::processor(
            move |Number(n): &Number, cx: &mut ChunkContext<'_>| match base(cx) + n {
                106 | 309 if fault.is_there() => Err(Error::conversion("a bad one")),
                n => Ok(Some(Number(n))),
            },
        ))
        .writer(out.clone())
}

fn so_many(count: usize) -> Partitioning {
    Partitioning::new(move |_: &Scope| Ok(vec![Partition::new(); count]))
        .threads(NonZeroUsize::new(2).unwrap())
}

fn mended() -> Fault {
    let fault = Fault::default();
    fault.mend();
    fault
}

fn assert_exact(out: &Collector, partitions: i64) {
    let mut written = out.items();
    written.sort();
    assert_eq!(
        written,
        (0..partitions).flat_map(|at| (1..=10).map(move |n| 100 * at + n)).collect::<Vec<_>>()
    );
}

fn names(execution: &JobExecution) -> Vec<&str> {
    let mut names: Vec<_> = execution.steps.iter().map(|step| step.name.as_str()).collect();
    names.sort();
    names
}

#[test]
fn failed_partitions_are_named_and_only_they_run_again_under_the_saved_plan() {
    let (out, fault, launcher, plans) =
        (Collector::default(), Fault::default(), launcher(), Arc::new(AtomicUsize::new(0)));
    let job = job([hundreds(&out, &fault).partitioned(move |_| {
        let plans = Arc::clone(&plans);
        Ok(Partitioning::new(move |_: &Scope| match plans.fetch_add(1, SeqCst) {
            0 => Err(Error::new(class::CONNECTION, "the database is down")),
            earlier => Ok(vec![Partition::new(); 4 * earlier]),
        }))
    })]);
    let unplanned = run(&launcher, &job);
    assert_eq!((unplanned.status, names(&unplanned)), (BatchStatus::Failed, vec!["load"]));

    let failed = run(&launcher, &job);
    let causes: Vec<_> = failed.failures().map(|error| (error.class(), error.message())).collect();
    assert_eq!(
        causes,
        [
            (class::CONVERSION, "`load:partition1`: a bad one"),
            (class::CONVERSION, "`load:partition3`: a bad one")
        ]
    );
    assert_eq!((failed.steps.len(), failed.steps[0].totals().written), (5, 10 + 4 + 10 + 8));

    fault.mend();
    let completed = run(&launcher, &job);
    assert_eq!(names(&completed), ["load", "load:partition1", "load:partition3"]);
    let manager = &completed.steps[0];
    assert_eq!(
        (manager.status, manager.counters.written, manager.totals().written),
        (BatchStatus::Completed, 40, 40)
    );
    assert_exact(&out, 4);
}

/// Ends the run as a kill would, the so manieth time that any thread reaches a point.
struct Kill(Point, AtomicUsize);

impl Observer for Kill {
    fn reached(&self, point: Point) -> Result<()> {
        let is_due = point == self.0 && self.1.fetch_sub(1, SeqCst) == 1;
        if is_due { Err(Error::new(class::FENCED, "killed")) } else { Ok(()) }
    }
}

#[test]
fn a_kill_at_any_point_changes_no_total_context_or_exit_code() {
    for (point, visit) in
        Point::ALL.iter().flat_map(|point| (1..=13).map(move |visit| (*point, visit)))
    {
        let summing = chunkwise::adapter::writer(|items: &[Number], cx: &mut ChunkContext<'_>| {
            let sum = cx.step_context().get::<i64>("sum")?.unwrap_or(0)
                + items.iter().map(|item| item.0).sum::<i64>();
            let (number, _) = cx.partition().unwrap();
            cx.step_context_mut().put("sum", sum);
            cx.job_context_mut().put("last", number as i64);
            Ok(())
        });
        let gather = |partitions: &[StepExecution], cx: &mut ChunkContext<'_>| {
            let sum: i64 =
                partitions.iter().map(|one| one.context.get::<i64>("sum").unwrap().unwrap()).sum();
            cx.job_context_mut().put("sum", sum);
            Ok(())
        };
        let step = (Step::chunk("load", 4).reader(|_| numbers(10)).writer(summing))
            .listener(listener::after_step(|step, _| {
                Ok((step.partition() == Some(1)).then(|| ExitStatus::new("ODD")))
            }))
            .partitioned(move |_| Ok(so_many(3).gather(gather)));
        let (job, launcher) = (job([step]), launcher());
        _ = launcher.clone().observer(Kill(point, visit.into())).run(&job, Default::default());
        _ = launcher.run(&job, Default::default());

        let executions = launcher.repository().executions(&Default::default()).unwrap();
        let steps = || executions.iter().flat_map(|execution| execution.steps.iter().rev());
        let (last, manager) = (&executions[0], steps().find(|step| step.name == "load").unwrap());
        let found =
            (last.status, last.context.get("sum").unwrap(), last.context.get("last").unwrap());
        assert_eq!(
            found,
            (BatchStatus::Completed, Some(165_i64), Some(2_i64)),
            "{point:?}:{visit}"
        );
        assert_eq!((manager.totals().read, &*manager.exit.code), (30, "ODD"), "{point:?}:{visit}");
        assert_eq!(
            steps().filter_map(|step| step.partition().map(|_| step.counters.read)).sum::<u64>(),
            30
        );
        assert!(steps().all(|step| !step.status.is_running()), "{point:?}:{visit}");
    }
}

#[test]
fn each_round_of_a_loop_has_a_plan_of_its_own() {
    let out = Collector::default();
    let round =
        |scope: &Scope| scope.job_context().get::<i64>("round").map(Option::unwrap_or_default);
    let count = Step::from_fn("count", move |cx| {
        let next = round(cx)? + 1;
        cx.job_context_mut().put("round", next);
        Ok(Repeat::Finished)
    });
    let job = Job::builder("loop")
        .step(
            hundreds(&out, &mended())
                .partitioned(move |scope| Ok(so_many([1, 3, 0, 2][round(scope)? as usize]))),
        )
        .step(count)
        .decider("more", move |scope, _| Ok((round(scope)? < 4).to_string()))
        .on("true", Then::next("load"))
        .on("false", Then::end());
    let ended = run(&launcher(), &job.build().unwrap());
    let written: Vec<_> = ended
        .flow_steps()
        .filter(|step| step.name == "load")
        .map(|step| step.counters.written)
        .collect();
    assert_eq!(
        (ended.status, written, out.items().len()),
        (BatchStatus::Completed, vec![10, 30, 0, 20], 60)
    );
}

#[test]
fn what_would_double_records_or_swamp_the_repository_is_refused() {
    let out = Collector::default();
    let failure = |partitioning: fn() -> Partitioning| {
        let job = job([hundreds(&out, &mended()).partitioned(move |_| Ok(partitioning()))]);
        run(&launcher(), &job).exit.description
    };
    let ignored =
        failure(|| Partitioning::new(|_: &Scope| Ok(vec![Partition::new().sharing(&(1, 5))?])));
    assert!(ignored.contains("has not asked for its share"), "{ignored}");
    assert!(failure(|| so_many(3).max_partitions(2)).contains("3 partitions, and the limit is 2"));
    assert!(out.items().is_empty());

    let once = hundreds(&out, &mended()).partitioned(|_| Ok(so_many(1)));
    assert!(once.clone().partitioned(|_| Ok(so_many(1))).check().is_err());
    assert!(
        Job::builder("clash")
            .step(once)
            .step(Step::from_fn("load:partition0", |_| Ok(Repeat::Finished)))
            .build()
            .is_err()
    );
}

/// Sends each waiting partition's ticket, again and again.
#[derive(Clone)]
struct Channel(mpsc::Sender<String>);

impl Dispatcher for Channel {
    fn offer(&mut self, demand: &Demand) -> Result<()> {
        demand.waiting.iter().for_each(|index| _ = self.0.send(demand.ticket(*index).to_string()));
        Ok(())
    }

    fn explain_absence(&mut self, _: &Demand) -> String {
        "start one".to_owned()
    }
}

fn on_workers(
    step: Step,
    count: usize,
    patience: Duration,
) -> (Job, impl Iterator<Item = Ticket> + Send) {
    let (offers, tickets) = mpsc::channel();
    let step =
        step.partitioned(move |_| Ok(so_many(count).workers(Channel(offers.clone()), patience)));
    (job([step]), tickets.into_iter().map(|text| text.parse().unwrap()))
}

#[test]
fn a_dead_workers_partition_goes_to_another_and_a_foreign_job_is_refused() {
    let (out, launcher) = (Collector::default(), launcher());
    let (job, mut tickets) = on_workers(hundreds(&out, &mended()), 3, Duration::from_secs(60));
    let running = launcher.start(&job, Default::default()).unwrap();
    let (first, worker) = (tickets.next().unwrap(), Worker::new(launcher.clone(), "live"));

    let other = Job::builder("test").revision("2").step(hundreds(&out, &mended())).build().unwrap();
    assert!(
        worker
            .work(&other, &first)
            .unwrap_err()
            .message()
            .contains("is not the one that execution 1")
    );
    let stranger = Worker::new(Launcher::new(MemoryRepository::new()), "stranger");
    assert!(stranger.work(&job, &first).unwrap_err().message().contains("another repository"));
    let dying = Worker::new(launcher.clone().observer(Kill(Point::Decided, 2.into())), "dying");
    assert!(dying.work(&job, &first).unwrap_err().is(class::FENCED));

    let ran = tickets
        .by_ref()
        .filter(|ticket| matches!(worker.work(&job, ticket).unwrap(), Worked::Ran(_)));
    assert_eq!(ran.take(3).count(), 3);
    let ended = running.join();
    let steps: Vec<_> = ended
        .steps
        .iter()
        .map(|step| (step.worker(), step.status, step.counters.written))
        .collect();
    assert_eq!(
        steps[..2],
        [(None, BatchStatus::Completed, 30), (Some("dying"), BatchStatus::Failed, 8)]
    );
    assert!(matches!(worker.work(&job, &first).unwrap(), Worked::NotWanted));
    assert_exact(&out, 3);
}

#[test]
fn without_workers_the_step_fails_and_says_so() {
    let (job, _tickets) =
        on_workers(hundreds(&Collector::default(), &mended()), 2, Duration::from_millis(1));
    let ended = run(&launcher(), &job);
    let error = ended.failures().next().unwrap();
    assert_eq!((error.class(), error.hint()), (class::NO_WORKERS, Some("start one")));
}

#[test]
fn a_stop_of_the_manager_reaches_its_worker_and_waits_for_it() {
    let (begun, is_endless) = (Arc::new(OnceLock::new()), Arc::new(AtomicBool::new(true)));
    let step = Step::from_fn("wait", {
        let (begun, is_endless) = (Arc::clone(&begun), Arc::clone(&is_endless));
        move |_| {
            begun.get_or_init(|| ());
            std::thread::sleep(Duration::from_millis(10));
            Ok(if is_endless.load(SeqCst) { Repeat::Continue } else { Repeat::Finished })
        }
    });
    let (launcher, (job, tickets)) = (launcher(), on_workers(step, 1, Duration::from_secs(60)));
    let (worker, tickets) = (Worker::new(launcher.clone(), "one"), Mutex::new(tickets));
    let work = || {
        let mut tickets = tickets.lock().unwrap();
        assert!(
            tickets.any(|ticket| matches!(worker.work(&job, &ticket).unwrap(), Worked::Ran(_)))
        );
    };
    let stopped = std::thread::scope(|threads| {
        let running = launcher.start(&job, Default::default()).unwrap();
        threads.spawn(work);
        begun.wait();
        running.stop();
        running.join()
    });
    assert_eq!(
        stopped.steps.iter().map(|step| step.status).collect::<Vec<_>>(),
        [BatchStatus::Stopped; 2]
    );

    is_endless.store(false, SeqCst);
    let running = launcher.start(&job, Default::default()).unwrap();
    work();
    assert_eq!(running.join().status, BatchStatus::Completed);
}
