//! Transitions, deciders, reusable flows and restart rules.

use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{JobExecution, Launcher};
use chunkwise_jobfile::Purpose;

use crate::{Folder, assert_problems, assert_refused, given};

/// A job whose steps may inherit `pass`, `fail` and `as-told`, which exits with the parameter `status`.
pub fn job(rest: &str) -> String {
    let head = r#"name = "j"
parameters.status = { type = "integer", default = 0, identifying = false }
template.pass.tasklet = { type = "command", argv = ["true"] }
template.fail.tasklet = { type = "command", argv = ["false"] }
template.as-told.tasklet = { type = "command", argv = ["sh", "-c", "exit $0", "${params.status}"] }
"#;
    format!("{head}{rest}")
}

pub fn way(execution: JobExecution) -> String {
    let steps: Vec<_> = execution.steps.iter().map(|step| step.name.as_str()).collect();
    format!("{}/{}: {}", execution.status, execution.exit.code, steps.join(" "))
}

pub fn failure(execution: &JobExecution) -> String {
    execution.failures().map(ToString::to_string).collect::<Vec<_>>().join("; ")
}

#[test]
fn unknown_targets_and_steps_out_of_reach_are_listed_beside_a_faulty_step() {
    assert_refused(&job(r#"
[[step]]
name = "judge"
parent = "pass"
on.COMPLETED = { next = "pubilsh" } #! did you mean `publish`?
on.LATER = { then = "stop", restart = "elsewhere" } #! no step `elsewhere` in this flow; the steps are
[[step]]
name = "forgotten" #! no way leads to `forgotten`
parent = "pass"
[[step]]
name = "publish"
parent = "pass"
start-limt = 3 #! did you mean `start-limit`?
"#));
}

#[test]
fn a_transition_says_one_thing() {
    assert_refused(&job(r#"
[[step]]
name = "a"
parent = "pass"
start-limit = 0 #! must be a whole number from 1
allow-start-if-complete = "${step.again}" #! is not known yet
[step.on]
A = { next = "a", then = "end" } #! `next` or `then`, not both
B = { then = "finish" } #! the endings are `end`, `fail`, `stop`
C = { then = "end", restart = "a" } #! only `then = "stop"` has a `restart`
D = { next = "a", exit-code = "X" } #! only a transition with `then`
E = {} #! needs `next` or `then`
F = "a" #! must be a table such as
G = { next = "${params.status}" } #! this name is fixed
H = { then = "fail", exit-code = "COMPLETED LATE" } #! a milder status, so the job would end as FAILED
I = { then = "stop", exit-code = "NOOP" } #! the job would end as STOPPED
J = { then = "fail", exit-code = "FAILED LATE" }
"" = { then = "end" } #! a pattern has 1 to 100
[[step]]
name = "b"
parent = "pass"
on = {} #! `on` is empty
[[flow.optional.step]]
name = "feed"
parent = "pass"
on.FAILED = { then = "fail", exit-code = "COMPLETED WITHOUT FEED" }
[[step]]
name = "c"
flow = "optional"
"#));
}

#[test]
fn a_bare_star_may_not_carry_a_failure_on() {
    assert_refused(&job(r#"
flow.inner.step = [{ name = "x", parent = "pass" }]
[[step]]
name = "a"
parent = "pass"
on."*" = { next = "b" } #! after a failure the flow would go on to `b`
[[step]]
name = "b"
flow = "inner"
on."FAILED?" = { then = "fail" }
on."**" = { then = "end" } #! after a failure the flow would complete
"#));
}

#[test]
fn a_failure_goes_on_where_a_pattern_asks_for_it() {
    let folder = Folder::with_job(job(r#"
[[step]]
name = "a"
parent = "as-told"
on = { "F*" = { next = "mend" }, "*" = { then = "end", exit-code = "FINE" } }
[[step]]
name = "mend"
parent = "pass"
on."*" = { then = "stop" }
"#));
    assert_eq!(way(folder.launch(&[])), "COMPLETED/FINE: a");
    assert_eq!(way(folder.launch(&["status=1"])), "STOPPED/STOPPED: a mend");
    let reports = folder.load().check(&[], Purpose::Review).unwrap();
    assert!(reports[0].notes.is_empty());
    assert!(reports[1].notes[0].contains("a failure only stops the job"), "{reports:?}");
}

#[test]
fn a_job_that_is_not_restartable_runs_once() {
    let folder =
        Folder::with_job(job("restartable = false\nstep = [{ name = 'a', parent = 'fail' }]"));
    let (launcher, file) = (Launcher::new(MemoryRepository::new()), folder.load());
    assert_eq!(way(folder.launch_with(&launcher, &[])), "FAILED/FAILED: a");
    let refusal = launcher.run(&file.job(), file.parse_parameters(&[]).unwrap()).unwrap_err();
    assert!(refusal.to_string().contains("not restartable"), "{refusal}");
}

#[test]
fn start_rules_are_bound_late() {
    let folder = Folder::with_job(job(r#"
parameters.again = { type = "boolean", default = false, identifying = false }
parameters.starts = { type = "integer", default = 2, identifying = false }
step = [
    { name = "a", parent = "pass", allow-start-if-complete = "${params.again}" },
    { name = "b", parent = "fail", start-limit = "${params.starts}" },
]"#));
    let launcher = Launcher::new(MemoryRepository::new());
    let launches: [&[&str]; 4] = [&[], &["again=true"], &[], &["starts=3"]];
    let ways = launches.map(|arguments| way(folder.launch_with(&launcher, arguments)));
    assert_eq!(ways.map(|way| way.replace("FAILED/FAILED: ", "")), ["a b", "a b", "", "b"]);
}

#[test]
fn an_expression_decides_by_parameters_contexts_and_counters() {
    let folder = Folder::with_job(job(r#"
[[step]]
name = "first"
decider.expression = "read IS NULL"
on.true = { next = "start" }
[[step]]
name = "start"
parent = "pass"
listeners = { type = "promote", set = { rows = "0" } }
[[step]]
name = "copy"
reader = { type = "csv", path = "in.csv" }
writer = { type = "csv", path = "out.csv" }
listeners = { type = "promote", set = { rows = "job.rows + written" } }
[[step]]
name = "more"
decider.expression = "CASE WHEN job.rows + read <= params.status THEN 'MORE' ELSE step_name END"
on = { MORE = { next = "copy" }, copy = { then = "end" } }
"#))
    .and("in.csv", "id\n1\n2\n");
    assert_eq!(way(folder.launch(&["status=7"])), "COMPLETED/COMPLETED: start copy copy copy");
}

#[test]
fn a_query_decides_by_its_only_value() {
    let folder = Folder::with_job(job(r#"
connections.shop = "sqlite:shop.db"
[[step]]
name = "fill"
listeners = { type = "promote", set = { offset = "10" } }
tasklet = { type = "sql", connection = "shop", sql = [
    "DROP TABLE IF EXISTS t",
    "CREATE TABLE t AS SELECT 11 AS id, 'GO' AS way UNION SELECT 12, NULL UNION SELECT 14, 'LOST'",
] }
[[step]]
name = "pick"
decider = { connection = "shop", sql = "SELECT way FROM t WHERE id = :params.status + :job.offset" }
on.GO = { next = "go" }
[[step]]
name = "go"
parent = "pass"
"#));
    assert_eq!(way(folder.launch(&["status=1"])), "COMPLETED/COMPLETED: fill go");
    for (status, cause) in [
        ("status=2", "job.toml:17: decider `pick`: it gave NULL"),
        ("status=3", "gave 0 rows"),
        ("status=4", "no transition of `pick` matches its exit code `LOST`"),
    ] {
        let execution = folder.launch(&[status, &status.replace("status", "run.id")]);
        assert!(failure(&execution).contains(cause), "{}", failure(&execution));
        assert_eq!(way(execution), "FAILED/FAILED: fill");
    }
}

#[test]
fn a_decider_is_checked_before_anything_runs() {
    assert_refused(&job(r#"
[[step]] #! needs `on`
name = "a"
decider = { expression = "1", sql = "SELECT 1" } #! not both
start-limit = 1 #! unknown key `start-limit` in a step with a `decider`
[[step]]
name = "b" #! a loop that runs no step
decider = { sql = "SELECT :raed" } #! needs `connection` #! did you mean `read`?
on."*" = { next = "b" }
"#));
    assert_refused(&job(r#"
[[step]]
name = "a"
decider.expression = "writen > 0" #! writen
on."*" = { then = "end" }
"#));
}

#[test]
fn a_flow_is_used_twice_and_restarts_within() {
    let folder = Folder::with_job(job(r#"
step = [{ name = "north", flow = "quiet" }, { name = "south", flow = "both" }]
flow.quiet.step = [
    { name = "a", parent = "pass", on.COMPLETED = { then = "end" }, on.FAILED = { next = "b" } },
    { name = "b", parent = "fail" },
]
[[flow.both.step]]
name = "inner"
flow = "quiet"
[[flow.both.step]]
name = "last"
parent = "as-told"
"#));
    let reports = folder.load().check(&[], Purpose::Review).unwrap();
    let names: Vec<_> = reports.iter().map(|report| report.name.as_str()).collect();
    assert_eq!(names, ["north.a", "north.b", "south.inner.a", "south.inner.b", "south.last"]);
    let launcher = Launcher::new(MemoryRepository::new());
    let failed = folder.launch_with(&launcher, &["status=1"]);
    assert_eq!(way(failed), "FAILED/FAILED: north.a south.inner.a south.last");
    assert_eq!(way(folder.launch_with(&launcher, &[])), "COMPLETED/COMPLETED: south.last");
}

#[test]
fn flows_have_no_cycles_and_no_ways_out() {
    assert_refused(&job(r#"
flow.one.step = [{ name = "x", flow = "two" }]
flow.two.step = [{ name = "x", flow = "one" }] #! flow `one` contains itself
flow.leaky.step = [{ name = "x", parent = "pass", on.A = { next = "a" } }] #! no step `a` in this flow
flow.unused.step = [{ name = "x", flow = "unused", onn = 1 }] #! contains itself #! did you mean `on`?
[[step]]
name = "a"
flow = "one"
[[step]]
name = "b"
flow = "leaky"
[[step]]
name = "c"
flow = "tow" #! did you mean `two`?
"#));
    assert_refused(&job(r#"
flow.f.step = [{ name = "b", parent = "pass" }]
[[step]]
name = "a"
flow = "f"
[[step]]
name = "a.b" #! two steps are named `a.b`
parent = "pass"
"#));
}

#[test]
fn flows_cannot_multiply_or_nest_without_bound() {
    for (levels, uses, cause) in [(15, 9, "add more than 20000 bytes"), (99, 1, "at most 16 flows")]
    {
        let mut text = job("step = [{ name = 's', flow = 'f0' }]\n");
        for level in 0..levels {
            let steps = (0..uses).map(|n| format!("{{ name = 's{n}', flow = 'f{}' }},", level + 1));
            text += &format!("flow.f{level}.step = [{}]\n", steps.collect::<String>());
        }
        text += &format!("flow.f{levels}.step = [{{ name = 's', parent = 'pass' }}]\n");
        let problems = Folder::with_job(text).try_load_at_most(20_000).unwrap_err();
        assert!(problems.iter().len() == 1 && problems.to_string().contains(cause), "{problems}");
    }
}

#[test]
fn a_review_warns_of_a_step_that_starts_over_before_one_that_resumes() {
    let steps = r#"
parameters.again = { type = "boolean", default = true }
template.copy = { reader = { type = "csv", path = "in.csv" }, writer = { type = "csv", path = "out.csv" } }
step = [
    { name = "early", parent = "copy" },
    { name = "clear", parent = "pass", allow-start-if-complete = "${params.again}" },
    { name = "load", parent = "copy" },
    { name = "tell", parent = "pass", allow-start-if-complete = true },
]"#;
    let warned = |job: String, arguments: &[&str]| {
        let folder = Folder::with_job(job).and("in.csv", "id\n");
        let reports = folder.load().check(&given(arguments), Purpose::Review).unwrap().into_iter();
        let notes = reports.flat_map(|report| {
            report.notes.into_iter().map(move |note| (report.name.clone(), note))
        });
        notes.collect::<Vec<_>>()
    };
    let notes = warned(job(steps), &[]);
    assert!(
        matches!(&notes[..], [(step, note)] if step == "clear" && note.contains("resumes `load` in the middle")),
        "{notes:?}"
    );
    assert_eq!(warned(job(steps), &["again=false"]), []);
    assert_eq!(warned(job(&format!("restartable = false{steps}")), &[]), []);
}

#[test]
fn an_inherited_transition_is_reported_where_it_is_written() {
    let folder =
        Folder::with_job("name = 'j'\nparent = 'base.toml'\nstep = [{ name = 'a', parent = 't' }]")
            .and(
                "base.toml",
                "[template.t]\ntasklet = { type = 'command', argv = ['true'] }\non.A.next = 'zzz'",
            );
    let problems = folder.try_load().unwrap_err();
    assert_problems(&problems, &[(3, "no step `zzz`")]);
    assert!(problems.iter().all(|problem| problem.file().ends_with("base.toml")));
}
