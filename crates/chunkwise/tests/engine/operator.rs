//! Launching in the background, next instances, and acting on executions by id.

use std::time::Duration;

use chunkwise::repository::Query;
use chunkwise::{
    BatchStatus, Error, Job, JobBuilder, JobParameters, LaunchError, NextDate, Operator,
    ParameterSpec, Purge, Registry, Repeat, Step, Type,
};

use crate::support::launcher;

/// Fails, waits or ends as the parameter `mood` says.
fn moody() -> JobBuilder {
    let mood = ParameterSpec::new("mood", Type::Text).default("fine").non_identifying();
    let region = ParameterSpec::new("region", Type::Text).default("eu");
    Job::builder("moody").parameters([mood, region]).step(Step::from_fn("work", |cx| {
        match cx.param::<String>("mood")?.as_str() {
            "bad" => Err(Error::new("test", "as told")),
            "patient" => Ok(Repeat::Continue),
            _ => Ok(Repeat::Finished),
        }
    }))
}

fn operator(job: JobBuilder) -> Operator {
    let (mut registry, job) = (Registry::new(), job.build().unwrap());
    registry.register(job.clone()).unwrap();
    assert!(registry.register(job).is_err());
    Operator::new(launcher(), registry)
}

fn mood(mood: &str) -> JobParameters {
    JobParameters::new().with("mood", mood)
}

#[test]
fn an_execution_is_stopped_restarted_and_abandoned_by_its_id() {
    let operator = operator(moody());
    let running = operator.start("moody", mood("patient")).unwrap();
    let id = running.execution().id;
    assert!(matches!(operator.abandon(id), Err(LaunchError::AlreadyRunning { .. })));
    assert_eq!(operator.stop(id).unwrap().id, id);
    assert_eq!(running.join().status, BatchStatus::Stopped);

    let again = operator.restart(id, JobParameters::new()).unwrap();
    again.stop();
    assert_eq!(again.join().parameters.get("mood"), Ok("patient".to_owned()));
    assert!(operator.restart(id, mood("fine").with("region", "us")).is_err());
    let failed = operator.restart(id, mood("bad")).unwrap().join();
    assert!(operator.summary(failed.id).unwrap().contains("step `work`: FAILED"));

    let history = || Vec::from_iter(operator.explorer().executions(&Query::default()));
    let before = history();
    assert!(operator.stop(failed.id).is_err() && operator.recover(failed.id).is_err());
    assert!(operator.abandon(id).is_err() && operator.abandon(99).is_err());
    assert!(operator.abandon_step(failed.id, "another", "X").is_err());
    assert_eq!(history(), before);

    assert_eq!(operator.abandon(failed.id).unwrap().status, BatchStatus::Abandoned);
    assert!(operator.start("moody", mood("fine")).unwrap_err().to_string().contains("ABANDONED"));
}

#[test]
fn the_next_instance_is_the_unfinished_one_or_a_new_one() {
    let operator = operator(moody());
    let next = |given| {
        operator.start_next("moody", given).unwrap().join().parameters.get::<i64>("run.id").unwrap()
    };
    let us = |mood: JobParameters| mood.with("region", "us");
    assert_eq!([next(mood("fine")), next(mood("bad")), next(us(mood("fine")))], [1, 2, 1]);
    assert_eq!([next(mood("fine")), next(mood("fine")), next(us(mood("fine")))], [2, 3, 2]);
    assert!(operator.start_next("moody", mood("fine").with("run.id", 9)).is_err());
}

#[test]
fn the_next_date_follows_the_newest_instance_and_passes_over_finished_ones() {
    let job = moody()
        .parameters([ParameterSpec::new("day", Type::Date)])
        .incrementer(NextDate::new("day"));
    let operator = operator(job.validator(|given| match given.get::<String>("day")?.as_str() {
        "2024-03-02" => Err(Error::config("a holiday")),
        _ => Ok(()),
    }));
    let next = || operator.start_next("moody", JobParameters::new()).map(|running| running.join());
    assert!(next().unwrap_err().to_string().contains("no earlier instance"));
    for day in ["2024-02-29", "2024-02-28"] {
        operator.start("moody", JobParameters::new().with("day", day)).unwrap().join();
    }
    assert_eq!(next().unwrap().parameters.get("day"), Ok("2024-03-01".to_owned()));
    assert_eq!(next().unwrap_err().to_string(), "a holiday");
}

#[test]
fn a_job_that_is_not_restartable_runs_an_instance_once() {
    let operator = operator(moody().restartable(false));
    let failed = operator.start_next("moody", mood("bad")).unwrap().join();
    assert!(
        operator
            .restart(failed.id, mood("fine"))
            .unwrap_err()
            .to_string()
            .contains("not restartable")
    );
    assert_ne!(
        operator.start_next("moody", mood("fine")).unwrap().join().instance,
        failed.instance
    );
}

#[test]
fn a_purge_keeps_each_last_execution_and_all_of_an_unfinished_instance() {
    let operator = operator(moody());
    for (region, moods) in [("eu", ["bad", "fine"]), ("us", ["bad", "bad"])] {
        for each in [["bad"; 300].as_slice(), &moods].concat() {
            operator.start("moody", mood(each).with("region", region)).unwrap().join();
        }
    }
    let dropped = |purge: Purge| operator.purge(&purge).unwrap().executions;
    let all = || Purge::older_than(Duration::ZERO);
    assert_eq!([dropped(Purge::older_than(Duration::MAX)), dropped(all().job("another"))], [0, 0]);
    assert_eq!([dropped(all().dry_run(true)), dropped(all()), dropped(all())], [301, 301, 0]);
    assert_eq!(operator.explorer().executions(&Query::default()).count(), 303);
    assert!(matches!(operator.start("moody", mood("fine")), Err(LaunchError::AlreadyComplete(_))));
}

#[test]
#[cfg(feature = "postgres")]
fn a_job_on_postgres_is_launched_and_awaited_inside_tokio() {
    use chunkwise::sql::{Database, RepositorySettings, SqlRepository};
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let ended = runtime.block_on(async {
        let database = Database::parse(&test_servers::Postgres::shared().database()).unwrap();
        let repository = SqlRepository::open(&database, RepositorySettings::default()).unwrap();
        let (launcher, job) = (chunkwise::Launcher::new(repository), moody().build().unwrap());
        let running = launcher.start(&job, mood("patient")).unwrap();
        assert!(launcher.explorer().execution(running.execution().id).unwrap().status.is_running());
        running.stop();
        [running.await.status, launcher.run(&job, mood("fine")).unwrap().status]
    });
    assert_eq!(ended, [BatchStatus::Stopped, BatchStatus::Completed]);
}
