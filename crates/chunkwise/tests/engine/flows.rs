//! Transitions, loops, nested flows and jobs, and what restarts and kills make of them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use chunkwise::repository::{MemoryRepository, Repository};
use chunkwise::{
    BatchStatus, ChunkContext, Error, ExecutionContext, ExitPatterns, ExitStatus, Flow, Job,
    JobBuilder, JobParameters, JobScoped, Point, Repeat, Scope, Step, StepExecution, Then,
    listener,
};
use chunkwise_testkit::Trial;

/// A step that adds its name to the job context's `path`, and so leaves a trace only if it commits.
/// Its nth end is the nth of `ends`, or else COMPLETED. `!` is a failure that lasts until the next
/// [`launch`], so that a takeover meets it too.
fn step(name: &'static str, ends: &'static [&'static str]) -> Step {
    let failed_in = move |launch: i64| format!("{name} failed in launch {launch}");
    // The end that is due, and the number of ends that are behind the step after it.
    let due = move |cx: &ChunkContext<'_>| {
        let count = cx.job_context().get(name)?.unwrap_or(0_i64);
        Ok::<_, Error>(match cx.job_context().value(&failed_in(cx.param("launch")?)) {
            Some(_) => (Some("!"), count),
            None => (ends.get(count as usize).copied(), count + 1),
        })
    };
    let work = Step::from_fn(name, move |cx| {
        if due(cx)?.0 == Some("!") {
            return Err(Error::new("test", "as told"));
        }
        let path = cx.job_context().get("path")?.unwrap_or(String::new());
        cx.job_context_mut().put("path", path + name);
        Ok(Repeat::Finished)
    });
    work.listener(listener::after_step(move |_, cx| {
        let ((end, count), failed_now) = (due(cx)?, failed_in(cx.param("launch")?));
        cx.job_context_mut().put(name, count);
        if end == Some("!") {
            cx.job_context_mut().put(failed_now, true);
            return Ok(None);
        }
        Ok(end.map(ExitStatus::new))
    }))
}

fn job() -> JobBuilder {
    Job::builder("test")
}

fn launch(number: i64) -> JobParameters {
    JobParameters::new().with_non_identifying("launch", number)
}

/// Expects each launch's status, exit code and path so far, also with a crash at any one moment.
#[track_caller]
fn expect(job: JobBuilder, launches: &[&str]) {
    let job = job.build().unwrap();
    Trial::at_each_crash(|trial| {
        for (expected, number) in launches.iter().zip(1..) {
            let ended = trial.run_through(&job, launch(number));
            let path = ended.context.get("path").unwrap().unwrap_or(String::new());
            let found = format!("{}/{} {path}", ended.status, ended.exit.code);
            assert_eq!(found, *expected, "launch {number}");
        }
    });
}

#[test]
fn the_most_specific_pattern_wins() {
    let patterns = ["*", "C*", "CO*", "*O*T*", "C?MPLETED", "COMPLETED", "??"];
    let patterns: ExitPatterns<()> =
        patterns.into_iter().map(|pattern| (pattern.into(), ())).collect();
    let found = ["COMPLETED", "CAMPLETED", "COST", "COW", "CAT", "né", "", "cow"]
        .map(|code| patterns.find(code).unwrap().0);
    assert_eq!(found, ["COMPLETED", "C?MPLETED", "*O*T*", "CO*", "C*", "??", "*", "*"]);
}

#[test]
fn a_transition_gives_the_status_and_perhaps_the_exit_code() {
    let ending = |then| {
        job().step(step("a", &["ODD"])).on("O*", then).on("*", Then::next("b")).step(step("b", &[]))
    };
    expect(ending(Then::end()), &["COMPLETED/COMPLETED a"]);
    expect(ending(Then::end().exit_code("EARLY")), &["COMPLETED/EARLY a"]);
    expect(ending(Then::fail().exit_code("BAD")), &["FAILED/BAD a", "FAILED/BAD a"]);
    expect(ending(Then::stop()), &["STOPPED/STOPPED a", "COMPLETED/COMPLETED ab"]);
    expect(job().step(step("a", &["ODD"])).on("EVEN", Then::end()), &["FAILED/FAILED a"]);
    expect(
        job().step(step("a", &[])).on("*", Then::stop()),
        &["STOPPED/STOPPED a", "COMPLETED/NOOP a"],
    );
}

#[test]
fn a_failed_step_is_resumed_unless_the_flow_has_gone_on() {
    let first = || job().step(step("a", &[]).allow_start_if_complete()).step(step("b", &["!"]));
    expect(first(), &["FAILED/FAILED a", "COMPLETED/COMPLETED aab"]);
    let handled = first().on("FAILED", Then::next("c")).step(step("c", &["!"]));
    expect(handled, &["FAILED/FAILED a", "COMPLETED/COMPLETED aac"]);
}

fn looping(b: &'static [&'static str], c: &'static [&'static str]) -> JobBuilder {
    job()
        .step(step("a", &[]).allow_start_if_complete())
        .step(step("b", b))
        .step(step("c", c))
        .decider("again", |scope, _| {
            Ok(scope.job_context().get::<String>("path")?.unwrap().matches('c').count().to_string())
        })
        .on("3", Then::next("d"))
        .on("*", Then::next("b"))
        .step(step("d", &[]))
}

#[test]
fn a_loop_takes_each_round_once_whatever_interrupts_it() {
    expect(looping(&[], &[]), &["COMPLETED/COMPLETED abcbcbcd"]);
    expect(looping(&["", "!"], &[]), &["FAILED/FAILED abc", "COMPLETED/COMPLETED abcabcbcd"]);
    expect(looping(&[], &["", "!"]), &["FAILED/FAILED abcb", "COMPLETED/COMPLETED abcbacbcd"]);
}

#[test]
fn a_restart_finishes_its_round_before_a_decider_may_end_the_loop() {
    let job = job()
        .decider("taken", |scope, _| {
            Ok(scope
                .job_context()
                .get("path")?
                .unwrap_or(String::new())
                .matches('t')
                .count()
                .to_string())
        })
        .on("2", Then::end())
        .on("*", Then::next("t"))
        .step(step("t", &[]))
        .step(step("p", &["", "!"]))
        .on("FAILED", Then::fail())
        .on("*", Then::next("taken"));
    expect(job, &["FAILED/FAILED tpt", "COMPLETED/COMPLETED tptp"]);
}

/// A decider that answers with the status of the step before it.
fn last_status(_: &Scope, last: Option<&StepExecution>) -> Result<String, Error> {
    Ok(last.map_or("NONE".to_owned(), |step| step.status.to_string()))
}

#[test]
fn a_loop_does_not_pass_over_a_step_that_has_just_failed() {
    let job = job()
        .step(step("a", &["", "!"]).allow_start_if_complete().start_limit(3))
        .on("*", Then::next("status"))
        .decider("status", last_status)
        .on("FAILED", Then::next("a"))
        .on("ABANDONED", Then::end().exit_code("PASSED OVER"))
        .on("COMPLETED", Then::next("b"))
        .step(step("b", &["!"]));
    expect(job, &["FAILED/FAILED a", "FAILED/FAILED a"]);
}

#[test]
fn a_takeover_sees_the_failure_that_the_dead_run_was_leaving_behind() {
    let job = job()
        .step(step("a", &["!"]))
        .on("*", Then::next("status"))
        .decider("status", last_status)
        .on("FAILED", Then::next("b"))
        .step(step("b", &[]));
    let (job, repository) = (job.build().unwrap(), MemoryRepository::new());
    let trial = Trial::on(repository.clone()).crash_at(Point::StepEnded, 1);
    let crashed = trial.run(&job, launch(1)).unwrap();
    // No point lies between abandoning a step and recording the next, but a kill can.
    let mut failed = trial.explorer().execution(crashed.id).unwrap().steps.remove(0);
    failed.status = BatchStatus::Abandoned;
    repository.correct_step(&failed).unwrap();
    assert_eq!(trial.run_through(&job, launch(1)).status, BatchStatus::Completed);
}

#[test]
fn a_stop_is_crossed_while_no_step_has_run() {
    let job = job().decider("status", last_status).on("*", Then::stop()).step(step("a", &[]));
    expect(job, &["COMPLETED/COMPLETED a"]);
}

#[test]
fn only_its_own_stop_abandons_a_failed_step() {
    let failing = || job().step(step("a", &["!"]));
    let own = failing().on("*", Then::stop()).step(step("b", &[]));
    expect(own, &["STOPPED/STOPPED ", "COMPLETED/COMPLETED b"]);
    let of_a_decider = failing()
        .on("*", Then::next("status"))
        .decider("status", last_status)
        .on("FAILED", Then::stop())
        .on("COMPLETED", Then::next("b"))
        .step(step("b", &[]));
    expect(of_a_decider, &["STOPPED/STOPPED ", "COMPLETED/COMPLETED ab"]);
}

#[test]
fn a_takeover_does_not_ask_a_decider_that_the_dead_run_had_passed() {
    let job = job()
        .decider("fresh", |scope, _| Ok(scope.job_context().is_empty().to_string()))
        .on("true", Then::next("a"))
        .on("false", Then::fail())
        .step(step("a", &[]))
        .step(step("b", &[]));
    expect(job, &["COMPLETED/COMPLETED ab"]);
}

#[test]
fn a_nested_flow_ends_only_itself_and_can_be_used_twice() {
    let inner = Flow::new().step(step("a", &["QUIT"])).on("QUIT", Then::end().exit_code("EARLY"));
    let inner = inner.on("*", Then::next("b")).step(step("b", &[]));
    let job = job().flow("one", inner.clone()).flow("two", inner);
    let built = job.clone().build().unwrap();
    assert_eq!(
        built.steps().map(Step::name).collect::<Vec<_>>(),
        ["one.a", "one.b", "two.a", "two.b"]
    );
    expect(job, &["COMPLETED/EARLY aab"]);
}

#[test]
fn the_end_of_a_nested_flow_hides_its_last_step() {
    let inner = |ends| Flow::new().step(step("a", ends));
    let asking = job().flow("f", inner(&[])).decider("status", last_status).on("NONE", Then::end());
    expect(asking, &["COMPLETED/COMPLETED a"]);

    let not_abandoned =
        job().flow("f", inner(&["!"])).on("*", Then::next("b")).step(step("b", &["!"]));
    expect(not_abandoned, &["FAILED/FAILED ", "COMPLETED/COMPLETED ab"]);

    let not_passed_over = job()
        .step(step("s", &[]).allow_start_if_complete())
        .flow("f", inner(&[]))
        .on("*", Then::stop())
        .step(step("b", &[]));
    expect(not_passed_over, &["STOPPED/STOPPED sa", "STOPPED/STOPPED sas"]);
}

#[test]
fn a_failure_in_a_nested_flow_is_the_cause_of_the_jobs() {
    let job = job().flow("f", Flow::new().step(step("a", &["!"]))).build().unwrap();
    let failed = Trial::new().run_through(&job, launch(1));
    assert!(failed.exit.description.contains("as told"), "{failed:?}");
}

#[test]
fn a_stop_in_a_nested_flow_needs_a_transition_that_matches_it() {
    let inner = Flow::new().step(step("a", &[])).on("*", Then::stop());
    let outer = |pattern| job().flow("f", inner.clone()).on(pattern, Then::end());
    expect(outer("STOP*"), &["STOPPED/STOPPED a"]);
    expect(outer("COMPLETED"), &["FAILED/FAILED a"]);
}

#[test]
fn a_start_limit_counts_failures_and_rounds_but_no_kill() {
    let limited = job().step(step("a", &["!", "!"]).start_limit(2));
    expect(limited, &["FAILED/FAILED ", "FAILED/FAILED ", "FAILED/FAILED "]);
    expect(
        job().step(step("a", &[]).start_limit(3)).on("*", Then::next("a")),
        &["FAILED/FAILED aaa"],
    );
    expect(
        job().step(step("a", &[]).start_limit(1)).restartable(false),
        &["COMPLETED/COMPLETED a"],
    );
}

#[test]
fn a_kill_uses_up_a_start_where_no_rollback_undoes_the_work() {
    let loose = || step("a", &[]).propagation(chunkwise::Propagation::NotSupported);
    for (point, repeats) in
        [(Point::Claimed, false), (Point::Written, true), (Point::Complete, false)]
    {
        let limited = job().step(loose().start_limit(1)).build().unwrap();
        let ended = Trial::new().crash_at(point, 1).run_through(&limited, launch(1));
        assert_eq!(ended.failures().any(|error| error.is("start-limit")), repeats, "{point:?}");

        let (once, trial) = (
            job().step(loose()).restartable(false).build().unwrap(),
            Trial::new().crash_at(point, 1),
        );
        trial.run(&once, launch(1)).unwrap();
        assert_eq!(trial.run(&once, launch(1)).is_err(), repeats, "{point:?}");
    }
}

#[test]
fn a_job_step_ends_as_its_child_does_and_resumes_it() {
    let child =
        Job::builder("child").step(step("a", &[])).on("*", Then::stop()).step(step("b", &["!"]));
    let child =
        child.on("FAILED", Then::fail().exit_code("BAD")).on("*", Then::end().exit_code("ODD"));
    let child = Step::job("run", child.build().unwrap());
    let parent =
        job().step(child).on("BAD", Then::fail()).on("ODD", Then::next("z")).step(step("z", &[]));
    let (parent, trial) = (parent.build().unwrap(), Trial::new());
    let ends = [1, 2, 3].map(|number| trial.run_through(&parent, launch(number)));
    assert_eq!(
        ends.each_ref().map(|ended| ended.steps[0].exit.code.as_str()),
        ["STOPPED", "BAD", "ODD"]
    );
    assert_eq!(ends[2].status, BatchStatus::Completed);
    assert_eq!(trial.explorer().instances("child", None, 9).unwrap().len(), 1);
}

#[test]
fn a_stopped_child_gives_its_exit_code_to_its_step_alone() {
    let child = Job::builder("child").step(step("a", &[])).on("*", Then::stop().exit_code("WAIT"));
    let early = Flow::new().step(step("b", &[])).on("*", Then::end().exit_code("EARLY"));
    let parent = job().flow("f", early).step(Step::job("run", child.build().unwrap()));
    let stopped = Trial::new().run_through(&parent.build().unwrap(), launch(1));
    assert_eq!([&stopped.steps[1].exit.code, &stopped.exit.code], ["WAIT", "STOPPED"]);
}

#[test]
fn a_failed_child_is_no_rollback_of_its_step() {
    let child = Job::builder("child").step(step("a", &["!"])).build().unwrap();
    let parent = job().step(Step::job("run", child)).build().unwrap();
    let failed = Trial::new().run_through(&parent, launch(1)).steps.remove(0);
    assert_eq!((failed.status, failed.counters.rollbacks), (BatchStatus::Failed, 0));
}

#[test]
fn a_child_counts_as_done_only_if_its_own_step_completed_it() {
    let child = Job::builder("child").step(step("a", &[])).build().unwrap();
    let parent = || job().step(Step::job("run", child.clone()));
    expect(parent().step(step("z", &[])), &["COMPLETED/COMPLETED z"]);
    let trial = Trial::new();
    trial.run_through(&child, launch(1));
    let failed = trial.run_through(&parent().build().unwrap(), launch(1));
    assert!(failed.exit.description.contains("already complete"), "{failed:?}");
}

#[test]
fn a_flow_that_cannot_work_is_refused() {
    let problems = |flow: Flow| {
        Vec::from_iter(flow.problems().iter().map(|(_, error)| error.to_string())).join("; ")
    };
    let a = || Flow::new().step(step("a", &[]));
    assert_eq!(
        problems(a().on("*", Then::next("b"))),
        "`a` on `*`: there is no step `b` in its flow"
    );
    assert_eq!(problems(a().on("*", Then::end()).step(step("b", &[]))), "no way leads to `b`");
    assert_eq!(problems(a().step(step("a", &[]))), "two steps are named `a`");
    assert_eq!(problems(a().flow("f", Flow::new())), "flow `f` must begin with a step");
    assert!(problems(a().on("*", Then::end()).on("*", Then::fail())).contains("twice"));
    let idle = a().decider("d", |_, _| Ok(String::new())).on("*", Then::next("d"));
    assert_eq!(problems(idle), "`d` is in a loop that runs no step");
    assert!(job().build().is_err());
}

#[test]
fn the_chart_keeps_names_as_text() {
    let job =
        job().step(step("a\"]", &[])).on("R*", Then::stop().exit_code("WAIT")).step(step("b", &[]));
    let chart = r##"flowchart TD
    n0["a#34;#93;"]
    n1["b"]
    n2(["STOPPED: WAIT"])
    n3(["COMPLETED"])
    n0 -->|"R#42;"| n2
    n2 -.->|restart| n1
    n1 --> n3"##;
    assert_eq!(job.build().unwrap().chart().mermaid(), chart);
}

#[test]
fn a_job_scoped_value_is_built_once_for_each_execution() {
    let (built, seen) = (Arc::new(AtomicUsize::new(0)), Arc::new(Mutex::new(Vec::new())));
    let value = JobScoped::new(move |_| Ok(built.fetch_add(1, Ordering::Relaxed)));
    let noted = Arc::clone(&seen);
    let note = listener::before_step(move |cx| {
        noted.lock().unwrap().push(*value.get(cx)?);
        Ok(())
    });
    let job =
        job().step(step("a", &[]).listener(note.clone())).step(step("b", &["!"]).listener(note));
    let (job, trial) = (job.build().unwrap(), Trial::new());
    for number in 1..=2 {
        trial.run_through(&job, launch(number));
    }
    assert_eq!(*seen.lock().unwrap(), [0, 0, 1]);
}

#[test]
fn one_step_can_be_tried_alone() {
    let job = job().step(step("a", &["!"])).step(step("b", &["FIRST", "SECOND"])).build().unwrap();
    let mut context = ExecutionContext::new();
    context.put("b", 1);
    Trial::at_each_crash(|trial| {
        assert_eq!(trial.run_step(&job, "b", launch(1), context.clone()).exit.code, "SECOND");
    });
}
