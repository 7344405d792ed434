//! Flows side by side, and what failures, stops, restarts and kills make of them.

mod random;

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::time::Duration;

use chunkwise::partition::{Demand, Dispatcher, Partition, Partitioning, Ticket, Worker};
use chunkwise::repository::MemoryRepository;
use chunkwise::{
    BatchStatus, Error, Flow, Job, JobBuilder, JobExecution, JobParameters, Launcher, Operator,
    Point, Registry, Repeat, Result, Scope, Split, Step, Then,
};
use chunkwise_testkit::Trial;

use crate::support::{launcher, run};

/// A step that counts its commits under its name, and adds that to `path`. Up to the launch `until`,
/// it fails once it has so many `commits`.
fn failing(name: &str, commits: i64, until: i64) -> Step {
    let own = name.to_owned();
    Step::from_fn(name, move |cx| {
        let count = count(cx, &own);
        if count == commits && cx.param::<i64>("launch")? <= until {
            return Err(Error::new("test", format!("{own} as told")));
        }
        let path = cx.job_context().get("path")?.unwrap_or(String::new());
        cx.job_context_mut().put("path", path + &own);
        cx.job_context_mut().put(&*own, count + 1);
        Ok(Repeat::Finished)
    })
}

fn step(name: &str) -> Step {
    failing(name, -1, 0)
}

fn count(scope: &Scope, name: &str) -> i64 {
    scope.job_context().get(name).unwrap().unwrap_or(0)
}

fn flow(steps: impl IntoIterator<Item = Step>) -> Flow {
    steps.into_iter().fold(Flow::new(), Flow::step)
}

/// Its branches are `x`, `y` and `z`.
fn split(branches: impl IntoIterator<Item = Flow>) -> Split {
    let named = ["x", "y", "z"].into_iter().zip(branches);
    named.fold(Split::new(), |split, (name, flow)| split.branch(name, flow))
}

fn job() -> JobBuilder {
    Job::builder("test")
}

fn launch(number: i64) -> JobParameters {
    JobParameters::new().with_non_identifying("launch", number)
}

fn summary(ended: &JobExecution) -> String {
    let entries = ended.context.iter().map(|(key, value)| format!(" {key}={value}"));
    format!("{}/{}{}", ended.status, ended.exit.code, String::from_iter(entries))
}

fn names(ended: &JobExecution) -> Vec<&str> {
    ended.steps.iter().map(|step| step.name.as_str()).collect()
}

/// Expects each launch's [`summary`], also with a crash at any one moment.
#[track_caller]
fn expect(job: JobBuilder, launches: &[&str]) {
    let job = job.build().unwrap();
    Trial::at_each_crash(|trial| {
        for (expected, number) in launches.iter().zip(1..) {
            assert_eq!(
                summary(&trial.run_through(&job, launch(number))),
                *expected,
                "launch {number}"
            );
        }
    });
}

#[test]
fn branches_run_at_once_and_steps_are_listed_as_they_started() {
    let barrier = Arc::new(Barrier::new(3));
    let meet = |name| {
        let barrier = Arc::clone(&barrier);
        Step::from_fn(name, move |_| {
            barrier.wait();
            Ok(Repeat::Finished)
        })
    };
    let both = || flow([meet("1"), meet("2")]);
    let job = job().split("s", split([both(), both(), both()])).step(step("3"));
    let ended = run(&launcher(), &job.build().unwrap());
    let rounds: String = names(&ended).iter().flat_map(|name| name.chars().last()).collect();
    assert_eq!((ended.status, rounds.as_str()), (BatchStatus::Completed, "1112223"));
}

#[test]
fn a_limit_holds_branches_back_in_their_order() {
    let (running, most) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let seen = Arc::clone(&most);
    let slow = Step::from_fn("a", move |_| {
        seen.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(20));
        running.fetch_sub(1, SeqCst);
        Ok(Repeat::Finished)
    });
    let all = split([flow([slow.clone(), step("b")]), flow([slow.clone()]), flow([slow])]);
    let with = |threads| {
        let limited = all.clone().threads(NonZeroUsize::new(threads).unwrap());
        run(&launcher(), &job().split("s", limited).build().unwrap())
    };
    assert_eq!(names(&with(1)), ["s.x.a", "s.x.b", "s.y.a", "s.z.a"]);
    assert_eq!(most.load(SeqCst), 1);
    assert_eq!(with(2).steps.len(), 4);
    assert!(most.load(SeqCst) <= 2);
}

#[test]
fn a_failure_cancels_no_sibling_and_each_failed_branch_is_named() {
    let inner = split([flow([step("c")]), flow([failing("d", 0, 1)])]);
    let all = split([flow([failing("a", 0, 1)]), flow([step("b")]), Flow::new().split("t", inner)]);
    let job = job().split("s", all).step(step("e")).build().unwrap();
    Trial::at_each_crash(|trial| {
        let failed = trial.run_through(&job, launch(1));
        assert_eq!(summary(&failed), "FAILED/FAILED b=1 c=1 path=c");
        let told = ["branch `s.x`: a as told", "branch `s.z.t.y`: d as told"];
        assert_eq!(Vec::from_iter(failed.failures().map(Error::message)), told);
        assert_eq!(failed.exit.description, told.join("; "));
    });

    let trial = Trial::new();
    trial.run_through(&job, launch(1));
    let restart = trial.run_through(&job, launch(2));
    let mut ran = names(&restart);
    ran.sort();
    assert_eq!((restart.status, ran), (BatchStatus::Completed, vec!["e", "s.x.a", "s.z.t.y.d"]));
}

#[test]
fn the_worst_end_of_a_branch_picks_the_splits_transition() {
    let ending = |name, then| flow([step(name)]).on("*", then);
    let routed = |x, y| {
        (job().split("s", split([ending("a", x), ending("b", y)])))
            .on("COMPLETED", Then::end())
            .on("FAILED", Then::next("c"))
            .step(step("c"))
    };
    expect(routed(Then::end().exit_code("ODD"), Then::end()), &["COMPLETED/ODD a=1 b=1 path=b"]);
    expect(routed(Then::fail(), Then::stop()), &["COMPLETED/FAILED a=1 b=1 c=1 path=bc"]);
    // No transition expects the stop.
    expect(routed(Then::stop(), Then::end()), &["FAILED/FAILED a=1 b=1 path=b"]);
}

#[test]
fn a_stop_transition_lets_the_siblings_end_and_is_crossed_by_the_restart() {
    let waiting = flow([step("a")]).on("*", Then::stop().exit_code("WAIT")).step(step("b"));
    let job = job().split("s", split([flow([step("c"), step("d")]), waiting])).step(step("e"));
    expect(
        job,
        &["STOPPED/WAIT a=1 c=1 d=1 path=a", "COMPLETED/COMPLETED a=1 b=1 c=1 d=1 e=1 path=abe"],
    );
}

#[test]
fn a_restart_crosses_the_splits_own_stop() {
    let job = (job().step(step("a").allow_start_if_complete()))
        .split("s", split([flow([step("b")]), flow([step("c")])]))
        .on("*", Then::stop())
        .step(step("d"));
    expect(
        job,
        &["STOPPED/STOPPED a=1 b=1 c=1 path=ac", "COMPLETED/COMPLETED a=2 b=1 c=1 d=1 path=acad"],
    );
}

#[test]
fn a_request_to_stop_reaches_every_branch_and_takes_no_transition() {
    for (until, status) in [(0, BatchStatus::Stopped), (1, BatchStatus::Failed)] {
        let (began, have_begun) = mpsc::channel();
        let endless = Step::from_fn("wait", move |cx| {
            began.send(()).unwrap();
            while cx.param::<i64>("launch")? == 1 && !cx.is_stopping() {
                std::thread::sleep(Duration::from_millis(1));
            }
            Ok(if cx.is_stopping() { Repeat::Continue } else { Repeat::Finished })
        });
        let waiting = split([flow([endless.clone()]), flow([endless.clone(), step("b")])]);
        // The last branch begins when the first has ended.
        let all = split([
            flow([failing("a", 0, until)]),
            Flow::new().split("t", waiting),
            flow([endless]),
        ]);
        let job = job().split("s", all.threads(NonZeroUsize::new(2).unwrap())).on("*", Then::end());
        let (job, launcher) = (job.build().unwrap(), launcher());
        let running = launcher.start(&job, launch(1)).unwrap();
        assert_eq!(have_begun.iter().take(3).count(), 3);
        Operator::new(launcher.clone(), Registry::new()).stop(running.execution().id).unwrap();
        let ended = running.join();
        let stopped = ended.steps.iter().filter(|step| step.status == BatchStatus::Stopped);
        assert_eq!((ended.status, stopped.count(), ended.steps.len()), (status, 3, 4));
        let restart = launcher.run(&job, launch(2)).unwrap();
        assert_eq!(summary(&restart), "COMPLETED/COMPLETED a=1 b=1 path=b");
    }
}

#[test]
fn a_takeover_does_not_cross_the_stop_of_a_child_job() {
    let child = Job::builder("child").step(step("a")).on("*", Then::stop()).step(step("b"));
    let all = split([flow([Step::job("run", child.build().unwrap())]), flow([step("c")])]);
    let job = job().split("s", all.threads(NonZeroUsize::MIN)).build().unwrap();
    // The child's step, the one that runs it, and `c`.
    let trial = Trial::new().crash_at(Point::StepCreated, 3);
    assert_eq!(summary(&trial.run_through(&job, launch(1))), "STOPPED/STOPPED c=1 path=c");
    assert!(trial.has_crashed());
    assert_eq!(trial.run_through(&job, launch(2)).status, BatchStatus::Completed);
}

#[test]
fn a_takeover_does_not_ask_the_decider_of_a_branch_that_had_ended() {
    Trial::at_each_crash(|trial| {
        let world = Arc::new(AtomicBool::new(false));
        let changed = Arc::clone(&world);
        let asking = (Flow::new()
            .decider("changed", move |_, _| Ok(world.load(SeqCst).to_string())))
        .on("false", Then::end().exit_code("UNCHANGED"))
        .on("true", Then::next("a"))
        .step(step("a"));
        let change = Step::from_fn("change", move |_| {
            changed.store(true, SeqCst);
            Ok(Repeat::Finished)
        });
        let all = split([asking, flow([change, step("b")])]).threads(NonZeroUsize::MIN);
        let ended = trial.run_through(&job().split("s", all).build().unwrap(), launch(1));
        assert_eq!(summary(&ended), "COMPLETED/UNCHANGED b=1 path=b");
    });
}

#[test]
fn a_branch_keeps_its_own_context_in_a_restart_and_later_changes_stand() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&seen);
    let look = Step::from_fn("look", move |cx| {
        noted
            .lock()
            .unwrap()
            .push((cx.job_context().get::<String>("path")?.unwrap(), count(cx, "d")));
        Ok(Repeat::Finished)
    });
    let all = split([flow([step("b"), failing("c", 0, 1), look]), flow([step("d")])]);
    let job = job().step(step("a")).split("s", all).step(step("e")).step(failing("f", 0, 2));
    let launches = [
        "FAILED/FAILED a=1 b=1 d=1 path=ad",
        "FAILED/FAILED a=1 b=1 c=1 d=1 e=1 path=ade",
        "COMPLETED/COMPLETED a=1 b=1 c=1 d=1 e=1 f=1 path=adef",
    ];
    expect(job, &launches);
    seen.lock().unwrap().dedup();
    assert_eq!(*seen.lock().unwrap(), [("abc".to_owned(), 0)]);
}

#[test]
fn a_step_that_starts_if_complete_does_not_begin_a_new_round() {
    let all = split([flow([step("a").allow_start_if_complete()]), flow([step("b")])]);
    let job = (job().split("s", all).step(step("c")).step(failing("d", 1, 2)))
        .decider("rounds", |scope, _| Ok(count(scope, "d").to_string()))
        .on("2", Then::end())
        .on("*", Then::next("s"));
    let (job, mut found) = (job.build().unwrap(), Vec::new());
    Trial::at_each_crash(|trial| {
        let ended = [1, 2, 3].map(|number| trial.run_through(&job, launch(number)));
        let counts = ["a", "b", "c", "d"].map(|name| ended[2].context.get(name).unwrap());
        found.push((ended[2].status, counts));
    });
    found.dedup();
    assert_eq!(found, [(BatchStatus::Completed, [4_i64, 2, 2, 2].map(Some))]);
}

#[test]
fn a_restart_finishes_a_splits_round_before_a_decider_may_end_the_loop() {
    let job = (job().decider("taken", |scope, _| Ok(count(scope, "a").to_string())))
        .on("2", Then::end())
        .on("*", Then::next("s"))
        .split("s", split([flow([failing("b", 1, 1)]), flow([step("a")])]))
        .on("FAILED", Then::fail())
        .on("*", Then::next("taken"));
    expect(job, &["FAILED/FAILED a=2 b=1 path=aa", "COMPLETED/COMPLETED a=2 b=2 path=aa"]);
}

#[test]
fn a_used_up_start_limit_fails_the_job_once_the_siblings_have_ended() {
    let limited = flow([failing("a", 0, 1).start_limit(1)]);
    let all = split([limited, flow([failing("b", 0, 1).start_limit(2)])]);
    let job =
        job().split("s", all).on("FAILED", Then::fail().exit_code("BAD")).on("*", Then::end());
    expect(job.clone(), &["FAILED/BAD", "FAILED/FAILED b=1 path=b"]);
    let (job, trial) = (job.build().unwrap(), Trial::new());
    let [_, refused] = [1, 2].map(|number| trial.run_through(&job, launch(number)));
    assert!(
        refused.exit.description.starts_with("branch `s.x`: step `s.x.a` has used up"),
        "{refused:?}"
    );
}

#[test]
fn a_step_of_a_branch_can_be_abandoned() {
    let all = split([flow([failing("a", 0, 9), step("b")]), flow([step("c")])]);
    let (job, launcher) = (job().split("s", all).build().unwrap(), launcher());
    let failed = launcher.run(&job, launch(1)).unwrap();
    let operator = Operator::new(launcher.clone(), Registry::new());
    operator.abandon_step(failed.id, "s.x.a", "COMPLETED").unwrap();
    let restart = launcher.run(&job, launch(2)).unwrap();
    assert_eq!((restart.status, names(&restart)), (BatchStatus::Completed, vec!["s.x.b"]));
}

/// Each partition stores the `path` that it sees, under its step's name and its number.
fn partitioned(
    name: &'static str,
    place: impl Fn(Partitioning) -> Partitioning + Send + Sync + 'static,
) -> Step {
    let each = Step::from_fn(name, move |cx| {
        let (path, number) = (cx.job_context().get::<String>("path")?, cx.partition().unwrap().0);
        cx.job_context_mut().put(format!("{name}{number}"), path);
        Ok(Repeat::Finished)
    });
    each.partitioned(move |_| {
        Ok(place(Partitioning::new(|_: &Scope| Ok(vec![Partition::new(); 2]))))
    })
}

#[test]
fn partitions_have_the_context_of_their_branch() {
    let branch = |first, name| flow([step(first), partitioned(name, |own| own)]);
    let job = job().split("s", split([branch("a", "p"), branch("b", "q")]));
    expect(job, &["COMPLETED/COMPLETED a=1 b=1 p0=a p1=a path=b q0=b q1=b"]);
}

#[derive(Clone)]
struct Channel(mpsc::Sender<Ticket>);

impl Dispatcher for Channel {
    fn offer(&mut self, demand: &Demand) -> Result<()> {
        demand.waiting.iter().for_each(|index| _ = self.0.send(demand.ticket(*index)));
        Ok(())
    }

    fn explain_absence(&mut self, _: &Demand) -> String {
        "start one".to_owned()
    }
}

#[test]
fn a_worker_has_the_context_of_its_managers_branch() {
    let (offers, tickets) = mpsc::channel();
    let remote =
        partitioned("p", move |own| own.workers(Channel(offers.clone()), Duration::from_secs(60)));
    let all = split([flow([step("a")]), flow([remote])]).threads(NonZeroUsize::MIN);
    let job = job().step(step("b")).split("s", all).build().unwrap();
    let launcher = Launcher::new(MemoryRepository::new());
    let running = launcher.start(&job, launch(1)).unwrap();
    let worker = Worker::new(launcher, "one");
    let worked = tickets.iter().map(|ticket| worker.work(&job, &ticket).unwrap());
    let ran = worked.filter(|worked| matches!(worked, chunkwise::partition::Worked::Ran(_)));
    assert_eq!(ran.take(2).count(), 2);
    assert_eq!(summary(&running.join()), "COMPLETED/COMPLETED a=1 b=1 p0=b p1=b path=ba");
}

#[test]
fn a_split_that_cannot_work_is_refused() {
    let problems = |flow: Flow| {
        Vec::from_iter(flow.problems().iter().map(|(_, error)| error.to_string())).join("; ")
    };
    let (a, around) = (|| flow([step("a")]), |split| Flow::new().split("s", split));
    assert_eq!(problems(around(Split::new())), "split `s` has no branch");
    assert_eq!(problems(around(split([a()]).branch("x", a()))), "split `s` has two branches `x`");
    assert_eq!(problems(around(split([a(), Flow::new()]))), "flow `s.y` must begin with a step");
    assert_eq!(problems(around(split([a()])).step(step("s.x.a"))), "two steps are named `s.x.a`");
    let leaving = around(split([a().on("*", Then::next("b"))])).step(step("b"));
    assert_eq!(problems(leaving), "`s.x.a` on `*`: there is no step `b` in its flow");
    let idle = Flow::new().decider("d", |_, _| Ok(String::new())).on("", Then::end());
    let idle = idle.on("*", Then::next("a")).step(step("a"));
    let looping = |other| around(split([idle.clone(), other])).on("*", Then::next("s"));
    assert_eq!(problems(looping(idle.clone())), "`s` is in a loop that runs no step");
    assert_eq!(problems(looping(a())), "");
}

#[test]
fn the_chart_forks_and_joins_and_no_branch_follows_another() {
    let all = split([flow([step("a"), step("b")]), flow([step("c")])]);
    let job = job().split("s", all).step(step("d")).build().unwrap();
    let chart = r#"flowchart TD
    n0[/"s"\]
    n1["d"]
    n2[\"end of s"/]
    n3["s.x.a"]
    n4["s.x.b"]
    n5(["COMPLETED"])
    n6["s.y.c"]
    n7(["COMPLETED"])
    n8(["COMPLETED"])
    n0 ==> n3
    n3 --> n4
    n4 --> n5
    n5 ==> n2
    n0 ==> n6
    n6 --> n7
    n7 ==> n2
    n2 --> n1
    n1 --> n8"#;
    assert_eq!(job.chart().mermaid(), chart);
    assert_eq!(job.steps_after("s.x.a"), ["s.x.b", "d"]);
}
