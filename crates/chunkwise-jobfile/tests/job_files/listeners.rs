//! `listeners`, of a step and of the job.

use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{BatchStatus, Launcher};

use crate::{Folder, STEP, assert_refused};

/// Loads `in.csv` in chunks of two, in a step with these `listeners`.
fn listening(listeners: &str, input: &str) -> Folder {
    let job = format!(
        "name = 'j'
        connections = {{ db = 'sqlite:shop.db' }}
        [[listeners]]
        type = 'sql'
        on = 'before-job'
        connection = 'db'
        sql = ['CREATE TABLE t (id INTEGER)', 'CREATE TABLE told (what)']
        [[step]]
        name = 'load'
        commit-interval = 2
        skip = {{ limit = 1, include = ['data'] }}
        reader = {{ type = 'csv', path = 'in.csv', types = {{ id = 'integer' }} }}
        writer = {{ type = 'table', connection = 'db', table = 't' }}
        listeners = [{listeners}]"
    );
    Folder::with_job(job).and("in.csv", input)
}

fn telling(on: &str, what: &str) -> String {
    let sql = format!("INSERT INTO told VALUES ('{on} ' || {what})");
    format!("{{ type = 'sql', on = '{on}', connection = 'db', sql = \"{sql}\" }},")
}

#[test]
fn sql_commits_with_its_chunk_and_prepares_a_step_only_once() {
    let listeners = [
        telling("before-step", ":step_name"),
        telling("skip", ":line || ' ' || :raw"),
        telling("before-commit", ":written"),
        telling("chunk-error", ":class"),
        telling("after-step", ":status || ' ' || :written"),
    ];
    let folder = listening(&listeners.concat(), "id\n1\nx\n3\ny\n5\n");
    let launcher = Launcher::new(MemoryRepository::new());
    assert_eq!(folder.launch_with(&launcher, &[]).status, BatchStatus::Failed);
    let folder = folder.and("in.csv", "id\n1\nx\n3\n4\n5\n");
    assert_eq!(folder.launch_with(&launcher, &[]).status, BatchStatus::Completed);
    let expected = [
        "before-step load",
        "skip 3 x",
        "before-commit 1",
        "chunk-error skip-limit",
        "after-step FAILED 1",
        "before-commit 2",
        "before-commit 1",
        "after-step COMPLETED 4",
    ];
    assert_eq!(folder.query("shop.db", "SELECT what FROM told ORDER BY rowid"), expected);
}

#[test]
fn the_first_rule_that_holds_gives_a_completed_step_its_exit_code() {
    let rules = "{ type = 'exit-code', when = 'read = 0', code = 'NO INPUT' },
        { type = 'exit-code', expression = \"CASE WHEN written < 2 THEN 'ONLY ' || written END\" }";
    let inputs = ["id\n", "id\n1\n", "id\n1\n2\n", "id\nx\ny\n"];
    let codes = inputs.map(|input| listening(rules, input).launch(&[]).steps.remove(0).exit.code);
    assert_eq!(codes, ["NO INPUT", "ONLY 1", "COMPLETED", "FAILED"]);
}

#[test]
fn promoted_values_reach_a_later_step() {
    let later = "{ type = 'promote', set = { loaded = 'written' } }]
        [[step]]
        name = 'sum'
        tasklet = { type = 'sql', connection = 'db', sql = 'SELECT sum(id) FROM t', save = 'sum' }
        listeners = { type = 'promote', keys = ['sum'] }
        [[step]]
        name = 'tell'
        tasklet = { type = 'command', argv = ['touch', '${job.loaded}-${job.sum}'] }
        listeners = [";
    let folder = listening(later, "id\n10\n20\n30\n");
    folder.complete(&[]);
    assert!(folder.path("3-60").exists());
}

#[test]
fn a_command_gets_the_facts_in_its_environment_and_its_failure_fails_the_step() {
    let script = "echo $CHUNKWISE_STATUS $CHUNKWISE_WRITTEN > told; echo sorry; exit 7";
    let folder =
        listening(&format!("{{ type = 'command', argv = ['sh', '-c', '{script}'] }}"), "id\n1\n");
    let failure = folder.launch(&[]).failures().next().unwrap().to_string();
    assert!(failure.contains("job.toml:14") && failure.ends_with("7: sorry"), "{failure}");
    assert_eq!(folder.read("told"), "COMPLETED 1\n");
}

#[test]
fn faulty_listeners_are_refused() {
    assert_refused(&format!(
        "name = 'j'
        connections = {{ db = 'sqlite:a.db' }}
        listeners = {{ type = 'promote', keys = 'a' }} #! only after a step
        {STEP}
        listeners = [
            {{ type = 'lug' }}, #! did you mean `log`
            {{ type = 'log', on = 'after-job' }}, #! unknown event
            {{ type = 'exit-code' }}, #! `code` or `expression`
            {{ type = 'sql', connection = 'db', sql = 'SELECT :writen' }}, #! did you mean `written`
        ]"
    ));
    assert_refused(&format!(
        "name = 'j'
        connections = {{ a = 'sqlite:a.db', b = 'sqlite:b.db' }}
        {STEP}
        listeners = [
            {{ type = 'log', when = 'written' }}, #! must be of type boolean
            {{ type = 'log', on = 'skip', when = 'written > 0' }}, #! no column `written`
            {{ type = 'sql', connection = 'a', sql = 'SELECT 1' }},
            {{ type = 'sql', on = 'skip', connection = 'b', sql = 'SELECT 1' }}, #! another database
        ]"
    ));
}
