//! What every [`Repository`] must do.

use chunkwise_core::protocol::StepKey;
use chunkwise_core::repository::{Durability, Leasing, Query, Repository};
use chunkwise_core::spring::job_key;
use chunkwise_core::{
    BatchStatus, Error, ExecutionContext, ExitStatus, JobExecution, JobInstance, JobParameters,
    Phase, Reject, StepExecution, Type, Value, class,
};
use jiff::Timestamp;

/// Checks a repository. Each call of `open` gives another handle on the same, at first empty, one.
///
/// # Panics
/// If it breaks a rule.
pub fn repository<R: Repository>(open: impl Fn() -> R) {
    let (one, other) = (open(), open());
    assert_eq!(one.id(), other.id(), "a repository keeps its id");
    assert_eq!(one.executions(&Query::default()).unwrap(), []);
    stores_everything(&one, &other);
    selects_and_pages(&one);
    an_ended_execution_is_final(&one);
    filters(&one);
    serves_an_operator(&one, &other);
    leases_exclude(&one, &other);
    shows_leases(&one, &other);
    loads_one_step(&one);
    mirrors_rejects(&one, &other);
    groups_open_rejects(&one);
    keeps_notes(&one, &other);
    a_save_keeps_a_request_to_stop(&one);
    super::decider(&*one.decider());
}

fn now() -> Timestamp {
    "2024-02-29T23:59:58.123Z".parse().unwrap()
}

fn one_of_each_type() -> impl Iterator<Item = (&'static str, Value)> {
    [
        (Type::Text, "O'Brien ? \"김\" \\ \n 😀"),
        (Type::Integer, "-9223372036854775808"),
        (Type::Decimal, "12345678901234567890123456789012345678.90"),
        (Type::Float, "1e-7"),
        (Type::Boolean, "true"),
        (Type::Date, "2024-02-29"),
        (Type::Time, "10:00:00.25"),
        (Type::Timestamp, "2024-02-29 10:00"),
        (Type::Timestamptz, "1969-12-31 23:59:59.000001+01"),
    ]
    .into_iter()
    .map(|(ty, text)| (ty.name(), Value::parse(text, ty).unwrap()))
}

fn launch(repository: &impl Repository, job: &str, parameters: JobParameters) -> JobExecution {
    let key = job_key(&parameters);
    let instance =
        repository.instance(job, &key).unwrap().unwrap_or_else(|| JobInstance::new(job, key));
    let mut execution = JobExecution::new(instance, parameters, now());
    repository.create_execution(&mut execution).unwrap();
    execution
}

fn start(repository: &impl Repository, execution: &JobExecution, name: &str) -> StepExecution {
    let mut step = StepExecution::new(execution.id, name, now());
    repository.create_step(&mut step).unwrap();
    step
}

fn stores_everything(one: &impl Repository, other: &impl Repository) {
    let parameters = JobParameters::new().with_non_identifying("chunk", 5);
    let parameters =
        one_of_each_type().fold(parameters, |all, (name, value)| all.with(name, value));
    let mut execution = launch(one, "everything", parameters.clone());
    assert_eq!(other.identities("everything").unwrap(), [parameters.identifying_names()]);
    assert_eq!(
        other.instance("everything", &job_key(&parameters)).unwrap().as_ref(),
        Some(&execution.instance)
    );

    let mut context = ExecutionContext::new();
    one_of_each_type().for_each(|(name, value)| context.put(name, value));
    context.put("bytes", vec![0_u8, 255]);
    context.put("json", Value::parse(r#"{"exact": 1.10}"#, Type::Json).unwrap());
    let first = start(one, &execution, "first");
    let mut second = start(one, &execution, "second");
    second.context = context.clone();
    second.context.put("long", "😀".repeat(2000));
    let counters = &mut second.counters;
    (counters.read, counters.written, counters.filtered, counters.commits) = (1 << 40, 2, 3, 4);
    (counters.read_skips, counters.process_skips, counters.write_skips, counters.rollbacks) =
        (5, 6, 7, 8);
    (second.counters.retries, second.details.earlier.read) = (9, 10);
    one.save_step(&second, None, Durability::Lazy).unwrap();
    assert_eq!(
        other.execution(execution.id).unwrap().unwrap().steps,
        [first.clone(), second.clone()]
    );

    (second.status, second.times.ended) = (BatchStatus::Failed, Some(now()));
    second.exit = ExitStatus::new("EARLY END").described("because");
    second.details.failures.push(Error::conversion("cause").at("here").with_hint("mend it"));
    one.save_step(&second, Some(&context), Durability::Durable).unwrap();
    assert_eq!(other.execution(execution.id).unwrap().unwrap().context, context);

    (execution.status, execution.times.ended) = (BatchStatus::Failed, Some(now()));
    execution.context = context;
    execution.details.source = Some("job.toml".to_owned());
    one.save_execution(&execution).unwrap();
    execution.steps = vec![first, second];
    assert_eq!(other.execution(execution.id).unwrap(), Some(execution));
}

fn selects_and_pages(repository: &impl Repository) {
    let run = |job, day: i64| launch(repository, job, JobParameters::new().with("day", day));
    let [a, b, c, d] = [run("paged", 1), run("paged", 2), run("another", 1), run("paged", 1)];
    assert_eq!(a.instance, d.instance);
    assert_ne!(a.instance.id, c.instance.id);
    let ids = |select: &dyn Fn(&mut Query)| {
        let mut query = Query::default();
        select(&mut query);
        repository
            .executions(&query)
            .unwrap()
            .iter()
            .map(|execution| execution.id)
            .collect::<Vec<_>>()
    };
    assert_eq!(ids(&|query| query.job = Some("paged".to_owned())), [d.id, b.id, a.id]);
    assert_eq!(ids(&|query| query.instance = Some(a.instance.id)), [d.id, a.id]);
    assert_eq!(ids(&|query| (query.before, query.limit) = (Some(d.id), Some(2))), [c.id, b.id]);
    assert_eq!(repository.execution(d.id + 1).unwrap(), None);
}

fn an_ended_execution_is_final(repository: &impl Repository) {
    let running = launch(repository, "final", JobParameters::new());
    let step = start(repository, &running, "step");
    let (mut ended, mut ended_step) = (running.clone(), step.clone());
    (ended.status, ended_step.status) = (BatchStatus::Failed, BatchStatus::Failed);
    repository.save_step(&ended_step, None, Durability::Durable).unwrap();
    repository.save_execution(&ended).unwrap();

    let mut context = ExecutionContext::new();
    context.put("late", true);
    let late = [
        repository.save_execution(&running),
        repository.save_step(&step, Some(&context), Durability::Durable),
        repository.create_step(&mut StepExecution::new(running.id, "late", now())),
    ];
    assert!(
        late.iter().all(|save| save.as_ref().is_err_and(|error| error.is(class::FENCED))),
        "{late:?}"
    );

    ended_step.counters.read = 7;
    repository.correct_step(&ended_step).unwrap();
    ended.steps.push(ended_step);
    assert_eq!(repository.execution(running.id).unwrap(), Some(ended));
}

fn filters(repository: &impl Repository) {
    let launched = (0..120).map(|n| {
        launch(repository, "filtered", JobParameters::new().with("n", n).with("odd", n % 2 == 1))
    });
    let mut launched: Vec<_> = launched.collect();
    launch(repository, "later", JobParameters::new().with("odd", true));
    (launched[7].status, launched[7].exit) = (BatchStatus::Stopped, ExitStatus::new("REVIEW"));
    repository.save_execution(&launched[7]).unwrap();
    let found = |narrow: &dyn Fn(&mut Query)| {
        let mut query = Query::default();
        (query.job, query.limit) = (Some("filtered".to_owned()), Some(2));
        narrow(&mut query);
        let found = repository.executions(&query).unwrap();
        found.iter().map(|execution| execution.parameters.get("n").unwrap()).collect::<Vec<i64>>()
    };
    assert_eq!(found(&|query| query.status = Some(BatchStatus::Stopped)), [7]);
    assert_eq!(found(&|query| query.exit_code = Some("REVIEW".to_owned())), [7]);
    assert_eq!(found(&|query| query.parameters.push(("odd".into(), "true".into()))), [119, 117]);
    assert_eq!(found(&|query| query.since = Some(now())), [119, 118]);
    assert_eq!(found(&|query| query.until = Some(now())), [0; 0]);
    assert_eq!(found(&|query| query.job = Some("none".to_owned())), [0; 0]);
    let page = repository.instances("filtered", Some(launched[9].instance.id), 2).unwrap();
    assert_eq!(page, [launched[8].instance.clone(), launched[7].instance.clone()]);
    let names = repository.job_names().unwrap();
    assert!(names.is_sorted() && names.iter().filter(|name| *name == "filtered").count() == 1);
}

fn serves_an_operator(one: &impl Repository, other: &impl Repository) {
    let [first, mut second] = ["a", "b"].map(|key| {
        let mut execution = JobExecution::new(
            JobInstance::new("operated", key),
            JobParameters::new().with("p", key),
            now(),
        );
        execution.details.series = Some("series".to_owned());
        one.create_execution(&mut execution).unwrap();
        execution
    });
    assert_eq!(
        other.newest_in_series("operated", "series", "run.id").unwrap(),
        Some(second.instance.id)
    );
    assert_eq!(other.newest_in_series("operated", "another", "run.id").unwrap(), None);

    assert!(other.request_stop(second.id, now()).unwrap());
    start(one, &second, "finishing");
    assert_eq!(
        one.status(second.id).unwrap(),
        Some(BatchStatus::Stopping),
        "a new step loses no stop"
    );
    second.status = BatchStatus::Stopped;
    one.save_execution(&second).unwrap();
    assert!(
        !other.request_stop(second.id, now()).unwrap() && !other.request_stop(-1, now()).unwrap()
    );
    second.status = BatchStatus::Abandoned;
    other.correct_execution(&second).unwrap();
    assert_eq!(one.status(second.id).unwrap(), Some(BatchStatus::Abandoned));

    other.delete_executions(&[second.id]).unwrap();
    assert_eq!(
        [one.execution(first.id).unwrap(), one.execution(second.id).unwrap()],
        [Some(first), None]
    );
    assert!(launch(one, "operated", JobParameters::new()).id > second.id, "no id is used again");
}

fn leases_exclude(one: &impl Repository, other: &impl Repository) {
    let Leasing::Granted(lease) = one.lease("job", "key").unwrap() else {
        panic!("a free lease is granted")
    };
    assert!(matches!(other.lease("job", "key").unwrap(), Leasing::Held(_)));
    assert!(matches!(other.lease("job", "another key").unwrap(), Leasing::Granted(_)));
    assert!(matches!(other.lease("another job", "key").unwrap(), Leasing::Granted(_)));
    lease.check().and_then(|()| lease.confirm()).unwrap();
    drop(lease);
    assert!(matches!(other.lease("job", "key").unwrap(), Leasing::Granted(_)));
}

/// Or else refuses to, whatever it is asked.
fn shows_leases(one: &impl Repository, other: &impl Repository) {
    let keys = ["free", "held", "held"].map(str::to_owned);
    let lease = one.lease("shown", "held").unwrap();
    if let Err(refusal) = other.are_leased("shown", &[]) {
        assert!(refusal.is(class::CONFIG), "{refusal}");
        assert_eq!(other.are_leased("shown", &keys), Err(refusal));
        return;
    }
    assert_eq!(one.are_leased("shown", &keys).unwrap(), [false, true, true]);
    assert_eq!(other.are_leased("shown", &keys).unwrap(), [false, true, true]);
    assert_eq!(other.are_leased("another job", &keys).unwrap(), [false; 3]);
    assert!(
        matches!(other.lease("shown", "free").unwrap(), Leasing::Granted(_)),
        "looking takes nothing"
    );
    drop(lease);
    assert_eq!(other.are_leased("shown", &keys).unwrap(), [false; 3]);
}

fn loads_one_step(repository: &impl Repository) {
    let [old, new] = [(); 2].map(|()| launch(repository, "narrowed", JobParameters::new()));
    let [first, _, _, _, again] = ["load", "load:partition0", "LOAD", "load ", "load"]
        .map(|name| start(repository, &old, name));
    start(repository, &new, "export");
    let steps = |name: &str| {
        let mut query = Query::default();
        (query.instance, query.step) = (Some(old.instance.id), Some(name.to_owned()));
        repository
            .executions(&query)
            .unwrap()
            .into_iter()
            .map(|found| found.steps)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        steps("load"),
        [vec![], vec![first, again]],
        "an execution without that step is loaded too"
    );
    assert_eq!(steps(""), [vec![], vec![]]);
}

fn mirrors_rejects(one: &impl Repository, other: &impl Repository) {
    let key = &StepKey::new(&JobInstance::new("mirrored", "key"), "step");
    assert_eq!(other.last_reject(key).unwrap(), 0);
    let first = super::decider::some_rejects();
    let mut later = first.clone();
    (later[1].round, later[1].resolved) = (1, true);
    for copies in [&first, &later, &first] {
        one.save_rejects(key, copies).unwrap();
    }
    assert_eq!(other.rejects(key, 0, 100).unwrap(), later, "a stale copy changes nothing");
    assert_eq!(other.rejects(key, 2, 3).unwrap(), later[2..5]);
    one.forget_rejects(key, 30).unwrap();
    assert_eq!(other.last_reject(key).unwrap(), 30);
}

fn groups_open_rejects(repository: &impl Repository) {
    let key = &StepKey::new(&JobInstance::new("grouped", "key"), "step");
    let reject = |number: u64| {
        let column = if number.is_multiple_of(3) { "day" } else { "price" };
        let error = Error::conversion(format!("column `{column}`: \"x{number}\" does not fit"));
        let mut reject = Reject::new(number, Phase::Read, &error);
        reject.resolved = number == 3;
        reject
    };
    repository.save_rejects(key, &(1..=12).map(reject).collect::<Vec<_>>()).unwrap();
    let groups = |limit, enough| {
        let groups = repository.reject_groups(key, limit, enough).unwrap().into_iter();
        let mut groups: Vec<_> = groups.map(|group| (group.first.number, group.count)).collect();
        groups.sort_unstable();
        groups
    };
    assert_eq!(groups(9, u64::MAX), [(1, 8), (6, 3)]);
    assert_eq!(groups(9, 5), [(1, 5), (6, 3)]);
    assert_eq!(groups(1, 5).len(), 1);
    let open = |cause: Option<&str>, after| repository.open_rejects(key, cause, after, 2).unwrap();
    assert_eq!(open(None, 1), [2, 4].map(reject));
    assert_eq!(open(Some(&reject(6).cause()), 0), [6, 9].map(reject));
}

fn keeps_notes(one: &impl Repository, other: &impl Repository) {
    let changes = [
        ("a", Some("old")),
        ("a", Some("né")),
        ("A", Some("")),
        ("b", Some("")),
        ("b", None),
        ("c", None),
    ];
    changes.into_iter().for_each(|(name, text)| one.set_note("topic", name, text).unwrap());
    let expected = [("A", ""), ("a", "né")].map(|(name, text)| (name.to_owned(), text.to_owned()));
    assert_eq!(other.notes("topic").unwrap(), expected.into());
    assert!(other.notes("another").unwrap().is_empty());
}

fn a_save_keeps_a_request_to_stop(repository: &impl Repository) {
    let execution = launch(repository, "asked", JobParameters::new());
    assert!(repository.request_stop(execution.id, now()).unwrap());
    repository.save_execution(&execution).unwrap();
    let mut query = Query::default();
    query.instances = Some(vec![execution.instance.id, 0]);
    let found = repository.executions(&query).unwrap();
    assert_eq!(found.iter().map(|found| found.status).collect::<Vec<_>>(), [BatchStatus::Stopping]);
}
