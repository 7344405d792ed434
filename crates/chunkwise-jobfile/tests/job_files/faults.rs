//! `skip`, `retry`, `mask`, `transaction` and the limits of a chunk.

use std::time::{Duration, Instant};

use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{BatchStatus, Launcher, Phase};
use chunkwise_jobfile::{Guarantee, Purpose};

use crate::{Folder, STEP, assert_refused, given};

/// Of five records, line 3 cannot be read, line 4 is invalid and line 5 repeats a key.
const INPUT: &str = "id,card\n1,4111\nx,4222\n-3,4333\n1,4444\n5,4555\n";

/// A job that loads [`INPUT`] into a table, with these `settings` on its second step.
fn loading(settings: &str) -> Folder {
    let job = format!(
        "name = 'j'
        parameters = {{ p = {{ type = 'text', default = '', identifying = false }} }}
        connections = {{ db = 'sqlite:shop.db' }}
        [[step]]
        name = 'create'
        tasklet = {{ type = 'sql', connection = 'db', sql = 'CREATE TABLE t (id INTEGER UNIQUE, card)' }}
        [[step]]
        name = 'load'
        reader = {{ type = 'csv', path = 'in.csv', types = {{ id = 'integer' }} }}
        processor = {{ validate = 'id > 0' }}
        writer = {{ type = 'table', connection = 'db', table = 't' }}
        {settings}"
    );
    Folder::with_job(job).and("in.csv", INPUT)
}

#[test]
fn bad_records_become_masked_rejects_and_the_exit_code_tells_of_them() {
    let folder = loading(
        "skip = { limit = '${params.p}', include = ['data'] }
        mask = ['card']
        no-rollback = ['data.validation']",
    );
    let launcher = Launcher::new(MemoryRepository::new());
    let execution = folder.launch_with(&launcher, &["p=3"]);
    assert_eq!(execution.exit.code, "COMPLETED WITH SKIPS");
    assert_eq!(folder.query("shop.db", "SELECT id FROM t ORDER BY id"), ["1", "5"]);
    let rejects = launcher.explorer().rejects(&execution.instance, "load").map(Result::unwrap);
    let rejects: Vec<_> = rejects
        .map(|r| (r.phase, r.line.unwrap(), String::from_utf8(r.raw.unwrap()).unwrap()))
        .collect();
    let expected =
        [(Phase::Read, 3, "x,***"), (Phase::Process, 4, "-3,***"), (Phase::Write, 5, "1,***")];
    assert_eq!(rejects, expected.map(|(phase, line, raw)| (phase, line, raw.to_owned())));
}

#[test]
fn limits_and_exclusions_decide_whether_the_step_fails() {
    let failure = |skip: &str| {
        let execution = loading(&format!("skip = {{ include = ['data'], {skip} }}")).launch(&[]);
        execution.failures().next().map(|error| error.class().to_owned())
    };
    assert_eq!(failure("limit = 2").unwrap(), "skip-limit");
    assert_eq!(failure("limit = '59.9%'").unwrap(), "skip-limit");
    assert_eq!(failure("limit = '60%'"), None);
    // Two of the first chunk's three records are bad, which is too early to tell.
    for (sample, status) in [(1000, BatchStatus::Completed), (1, BatchStatus::Failed)] {
        let skip = format!("skip = {{ include = ['data'], limit = '60%', sample = {sample} }}");
        assert_eq!(loading(&format!("commit-interval = 3\n{skip}")).launch(&[]).status, status);
    }
    assert_eq!(
        failure("limit = 9, exclude = ['data.constraint']").unwrap(),
        "data.constraint.unique"
    );
}

#[test]
fn only_a_limit_per_attempt_starts_anew() {
    let second_run = |per: &str| {
        let skip = format!("skip = {{ limit = 2, include = 'data', per = '{per}' }}");
        let folder = loading(&format!("commit-interval = 1\n{skip}"));
        let launcher = Launcher::new(MemoryRepository::new());
        assert_eq!(folder.launch_with(&launcher, &[]).status, BatchStatus::Failed);
        folder.launch_with(&launcher, &[]).status
    };
    assert_eq!(second_run("step"), BatchStatus::Failed);
    assert_eq!(second_run("attempt"), BatchStatus::Completed);
}

#[test]
fn retries_pause_as_the_back_off_says() {
    let growing = "{ initial = '20ms', max = '1s', factor = 4, jitter = 0.0 }";
    for backoff in ["'${params.p}'", growing] {
        let folder = loading(&format!(
            "retry = {{ attempts = 3, include = ['data'], backoff = {backoff}, reconnect = '1m' }}"
        ));
        let (folder, began) = (folder.and("in.csv", "id,card\n1,a\n1,b\n"), Instant::now());
        let execution = folder.launch(&["p=50ms"]);
        assert_eq!(
            (execution.status, execution.steps[1].counters.retries),
            (BatchStatus::Failed, 2)
        );
        assert!(began.elapsed() >= Duration::from_millis(100));
    }
}

#[test]
fn a_chunk_closes_when_its_time_is_up() {
    let job = format!("name = 'j'{STEP}commit-interval = 1000000\nmax-chunk-time = '1ms'");
    let folder = Folder::with_job(job).and("in.csv", "a\n".repeat(30_000));
    assert!(folder.launch(&[]).steps[0].counters.commits > 1);
    assert_eq!(folder.read("out.csv"), folder.read("in.csv"));
}

#[test]
fn work_outside_the_transaction_stays_and_is_reported_as_at_least_once() {
    let outcome = |propagation: &str| {
        let folder = Folder::with_job(
            "name = 'j'
            parameters = { p = { type = 'text' } }
            connections = { db = 'sqlite:shop.db' }
            [[step]]
            name = 'a'
            transaction = { propagation = '${params.p}', isolation = 'serializable', timeout = '1m' }
            tasklet = { type = 'sql', connection = 'db', sql = 'CREATE TABLE t (a); DROP TABLE u' }",
        );
        let argument = format!("p={propagation}");
        let report = folder.load().check(&given(&[&argument]), Purpose::Review).unwrap();
        assert_eq!(folder.launch(&[&argument]).status, BatchStatus::Failed);
        let tables = folder.query("shop.db", "SELECT name FROM sqlite_schema WHERE name = 't'");
        (report[0].guarantee, tables.len())
    };
    for propagation in ["required", "requires-new", "nested"] {
        assert_eq!(outcome(propagation), (Guarantee::ExactlyOnce, 0));
    }
    for propagation in ["not-supported", "supports", "never"] {
        assert_eq!(outcome(propagation), (Guarantee::AtLeastOnce, 1));
    }
}

#[test]
fn a_file_can_have_its_checkpoint_in_a_connection() {
    let folder = Folder::with_job(format!(
        "name = 'j'\nconnections = {{ db = 'sqlite:shop.db' }}{STEP}transaction.connection = 'db'"
    ));
    let report = folder.load().check(&[], Purpose::Review).unwrap();
    assert!(report[0].reason.contains("commits in connection `db`"), "{report:?}");
    let folder = folder.and("in.csv", INPUT);
    folder.complete(&[]);
    assert_eq!(folder.query("shop.db", "SELECT step_name FROM chunkwise_checkpoint"), ["copy"]);
}

#[test]
fn faulty_policies_are_all_reported() {
    assert_refused(&format!(
        "name = 'j'{STEP}
        max-chunk-time = '0s' #! at least 1ms
        no-rollback = ['data.*'] #! a class covers those below it
        skip = {{ limit = 5 }} #! `skip` needs `include`
        retry = {{ include = ['transient'], backoff = 5 }} #! needs `attempts` #! a duration
        [step.transaction]
        propagation = 'mandatory' #! never runs inside one
        isolation = 'READ_COMMITTED' #! did you mean `read-committed`?
        timeout = '-1s' #! at least 1ms
        [[step]]
        name = 'b'
        reader = {{ type = 'csv', path = 'in.csv' }}
        writer = {{ type = 'csv', path = 'b.csv' }}
        skip = {{ include = ['config'], limit = 1, sample = 9 }} #! only a limit that is a percentage
        retry = {{ attempts = 2, include = ['config'] }} #! always fail the step
        [[step]]
        name = 'c'
        tasklet = {{ type = 'sql', sql = 'SELECT 1' }} #! needs `connection`
        no-rollback = ['data'] #! a step with a `tasklet` has no `no-rollback`
        [step.retry] #! longest pause cannot be shorter
        attempts = 2
        include = ['io']
        backoff = {{ initial = '2s', max = '1s' }}
        [[step]]
        name = 'd'
        reader = {{ type = 'csv', path = 'in.csv' }}
        writer = {{ type = 'csv', path = 'd.csv' }}
        [step.skip]
        limit = '101%' #! or a percentage
        exlude = ['io'] #! did you mean `exclude`?
        include = [
            'data.constraints', #! did you mean `data.constraint`?
            'trasient.timeout', #! did you mean `transient`?
            'data.unique', #! did you mean `data.constraint.unique`?
            'deadlock', #! did you mean `transient.deadlock`?
            'external', 'api.timeout', 'data.stale', 'data.validation.iban',
        ]"
    ));
}

#[test]
fn a_review_finds_a_misspelt_mask_and_a_transaction_on_another_database() {
    assert_refused(
        "name = 'j'
        connections = { a = 'sqlite:a.db', b = 'sqlite:b.db' }
        [[step]]
        name = 'a'
        reader = { type = 'csv', path = 'in.csv' }
        writer = { type = 'table', connection = 'a', table = 't' }
        mask = ['crad'] #! `crad`
        transaction = { connection = 'b' } #! cannot be on another database",
    );
}
