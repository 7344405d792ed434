use chunkwise_core::repository::{Query, Repository};
use chunkwise_core::spring::parameter;
use chunkwise_core::{
    BatchStatus, Explorer, JobParameters, LaunchError, Observer, Point, Purge, Repeat, Result, Step,
};
use chunkwise_sql::{Dialect, RepositorySettings, SqlRepository};
use chunkwise_testkit::conformance;
use md5::{Digest, Md5};
use test_servers::Postgres;

use super::{EMPTY, NO_PARAMETERS, Spring, idle, nightly};
use crate::support::Scratch;

/// The key of one parameter, by the rule of each release.
fn key(release: u8, name: &str, class: &str, value: &str) -> String {
    let fields = format!("value={value}, type=class {class}, identifying=true");
    hex::encode(Md5::digest(match release {
        5 => format!("{name}={{{fields}}};"),
        _ => format!("JobParameter{{name='{name}', {fields}}}"),
    }))
}

#[test]
fn spring_batchs_tables_make_a_repository_that_conforms() {
    for spring in Spring::all(5) {
        conformance::repository(|| spring.open());
    }
}

#[test]
fn looking_adds_nothing_and_running_adds_only_our_tables() {
    for spring in Spring::all(6) {
        let id = spring.has_run(NO_PARAMETERS, "FAILED", EMPTY);
        spring.has_run_step(id, "load", "FAILED", 0, EMPTY);
        spring.execute(
            "UPDATE BATCH_STEP_EXECUTION SET EXIT_MESSAGE = ?",
            &["java.io.IOException: full\n\tat A.b".into()],
        );
        let catalog = |pattern: &str| {
            spring.scratch.sql(&match spring.scratch.database.dialect() {
                Dialect::Sqlite => format!("SELECT name FROM sqlite_master WHERE tbl_name LIKE '{pattern}%' ORDER BY 1"),
                Dialect::Mysql => format!(
                    "SELECT INDEX_NAME FROM information_schema.STATISTICS
                     WHERE TABLE_SCHEMA = DATABASE() AND LOWER(TABLE_NAME) LIKE '{pattern}%' ORDER BY 1"
                ),
                _ => format!("SELECT indexdef FROM pg_indexes WHERE tablename LIKE '{pattern}%' ORDER BY 1"),
            })
        };
        let before = catalog("batch");
        let looking = SqlRepository::open_existing(&spring.scratch.database, Spring::settings());
        let explorer = Explorer::new(looking.unwrap().unwrap());
        let theirs = explorer.execution(id).unwrap();
        assert!(theirs.details.by_spring);
        assert_eq!(theirs.failures().next().unwrap().message(), "java.io.IOException: full");
        assert_eq!(theirs.times.created.to_string(), "2024-01-31T10:00:00Z");
        assert_eq!(explorer.job_names().unwrap(), ["nightly"]);
        assert_eq!(explorer.rejects(&theirs.instance, "load").count(), 0);
        assert_eq!(catalog("chunkwise"), [""; 0]);

        let ours = spring.run(&idle());
        assert_eq!((ours.instance.id, ours.id), (theirs.instance.id, id + 1));
        assert_eq!(spring.next_id("JOB_EXECUTION"), id + 2);
        assert_eq!(catalog("batch"), before);
        let stored = spring.open().execution(ours.id).unwrap().unwrap();
        assert_eq!(stored.times.created.as_millisecond(), ours.times.created.as_millisecond());
        assert_eq!(spring.last_context("JOB"), EMPTY);
        let is_local = match spring.scratch.database.dialect() {
            Dialect::Sqlite => format!("= {}", ours.times.created.as_millisecond()),
            _ => format!(
                "> '{}'",
                (ours.times.created + jiff::SignedDuration::from_mins(59)).strftime("%F %T")
            ),
        };
        assert_eq!(
            spring.one(&format!(
                "SELECT COUNT(*) FROM BATCH_JOB_EXECUTION WHERE CREATE_TIME {is_local}"
            )),
            "1"
        );

        let purged = spring.operator().purge(&Purge::older_than(Default::default())).unwrap();
        assert_eq!(purged.executions, 1);
    }
}

#[test]
fn an_instance_is_found_by_its_releases_key_and_its_parameters_class() {
    let cases = [
        ("java.lang.Integer", "7", "7"),
        ("java.lang.Float", "0.1", "0.1"),
        ("java.lang.Double", "1.0E7", "1.0E7"),
        ("java.util.Date", "2024-07-31T10:00:00.500Z", "Wed Jul 31 12:00:00 CEST 2024"),
        ("java.time.LocalDateTime", "2024-01-31T10:00:00", "2024-01-31T10:00"),
        ("java.time.LocalDateTime", "2024-01-31T10:00:00.1234567", "2024-01-31T10:00:00.123456700"),
    ];
    // The last has been upgraded since.
    for (release, hashed_by) in [(5, 5), (6, 6), (6, 5)] {
        let spring = Spring::on(Scratch::sqlite(), release);
        for (class, text, hashed) in cases {
            let id = spring.has_run(&key(hashed_by, "p", class, hashed), "FAILED", EMPTY);
            spring.has_parameter(id, "p", class, text);
            let given =
                JobParameters::new().with_parameter("p", parameter(text, class, true).unwrap());
            let ours = spring.launcher().run(&idle(), given).unwrap();
            assert_eq!(
                ours.instance,
                spring.open().execution(id).unwrap().unwrap().instance,
                "{class}"
            );
            let stored = format!(
                "SELECT PARAMETER_TYPE, PARAMETER_VALUE FROM BATCH_JOB_EXECUTION_PARAMS WHERE JOB_EXECUTION_ID = {}",
                ours.id
            );
            assert_eq!(spring.one(&stored), format!("{class}|{text}"));
        }
        let new = spring.launcher().run(&idle(), JobParameters::new().with("p", "new")).unwrap();
        assert_eq!(new.instance.key, key(release, "p", "java.lang.String", "new"));
    }
    assert!(parameter("7", "long", true).is_err());
    assert!(parameter("3000000000", "java.lang.Integer", true).is_err());
}

#[test]
fn the_next_instance_follows_spring_batchs_last() {
    for spring in Spring::all(5) {
        let theirs = |run: &str, status| {
            let id = spring.has_run(&key(5, "run.id", "java.lang.Long", run), status, EMPTY);
            spring.has_parameter(id, "run.id", "java.lang.Long", run);
        };
        let next = || {
            let launcher = spring.launcher();
            let parameters = launcher.next_parameters(&idle(), JobParameters::new()).unwrap();
            launcher.run(&idle(), parameters).unwrap().parameters.get::<i64>("run.id").unwrap()
        };
        theirs("41", "COMPLETED");
        let other = spring.has_run(&key(5, "day", "java.lang.String", "x"), "FAILED", EMPTY);
        spring.has_parameter(other, "day", "java.lang.String", "x");
        assert_eq!(next(), 42);
        theirs("50", "FAILED");
        assert_eq!([next(), next()], [50, 51]);
    }
}

#[test]
fn only_recover_takes_over_a_run_of_spring_batchs() {
    for spring in Spring::all(5) {
        let id = spring.has_run(NO_PARAMETERS, "STARTED", EMPTY);
        spring.has_run_step(id, "load", "STARTED", 1, EMPTY);
        let refusal = spring.launcher().run(&idle(), JobParameters::new()).unwrap_err();
        assert!(
            matches!(&refusal, LaunchError::AlreadyRunning { owner, .. } if owner.contains("recover 1")),
            "{refusal}"
        );
        assert_eq!(spring.operator().stop(id).unwrap().status, BatchStatus::Stopping);
        assert!(matches!(spring.operator().abandon(id), Err(LaunchError::AlreadyRunning { .. })));

        let recovered = spring.operator().recover(id).unwrap();
        assert_eq!([recovered.status, recovered.steps[0].status], [BatchStatus::Failed; 2]);
        assert!(recovered.details.by_spring && recovered.steps[0].details.by_spring);
        // If it is alive after all, its next chunk finds another version, and rolls back.
        assert_eq!(spring.one("SELECT VERSION, READ_COUNT FROM BATCH_STEP_EXECUTION"), "3|3");
        assert_eq!(spring.operator().abandon(id).unwrap().status, BatchStatus::Abandoned);
    }
}

#[test]
fn a_launch_gives_way_to_one_of_spring_batchs_at_the_same_moment() {
    struct Rival(Spring);
    impl Observer for Rival {
        fn reached(&self, point: Point) -> Result<()> {
            if point == Point::Leased {
                self.0.has_run(NO_PARAMETERS, "STARTING", EMPTY);
            }
            Ok(())
        }
    }
    for spring in Spring::all(6) {
        let launcher = spring.launcher().observer(Rival(spring));
        let refusal = launcher.run(&idle(), JobParameters::new()).unwrap_err();
        assert!(matches!(refusal, LaunchError::AlreadyRunning { .. }), "{refusal}");
        assert_eq!(launcher.repository().executions(&Query::default()).unwrap().len(), 1);
    }
}

#[test]
fn a_stop_that_spring_batch_6_records_at_once_stops_the_run() {
    for spring in Spring::all(6) {
        let (launcher, spring) = (spring.launcher(), std::sync::Arc::new(spring));
        let endless = Step::from_fn("load", move |cx| {
            if cx.step_context().is_empty() {
                for table in ["BATCH_JOB_EXECUTION", "BATCH_STEP_EXECUTION"] {
                    let stop = format!(
                        "UPDATE {table} SET STATUS = 'STOPPED', END_TIME = {}",
                        spring.time()
                    );
                    spring.execute(&stop, &[]);
                }
                cx.step_context_mut().put("asked", true);
            }
            Ok(Repeat::Continue)
        });
        let ended = launcher.run(&nightly(endless), JobParameters::new()).unwrap();
        assert_eq!([ended.status, ended.steps[0].status], [BatchStatus::Stopped; 2]);
        assert_eq!(ended.failures().count(), 0);
    }
}

#[test]
fn mysqls_tables_serve_as_sequences_and_a_prefix_may_name_a_schema() {
    let spring = Spring::on(Scratch::mariadb(), 5);
    for name in ["BATCH_JOB_SEQ", "BATCH_JOB_EXECUTION_SEQ", "BATCH_STEP_EXECUTION_SEQ"] {
        spring.execute(&format!("DROP SEQUENCE {name}"), &[]);
        spring.execute(&format!("CREATE TABLE {name} SELECT 90 AS ID, '0' AS UNIQUE_KEY"), &[]);
    }
    let ours = spring.run(&idle());
    assert_eq!([ours.instance.id, ours.id, ours.steps[0].id], [91; 3]);

    let spring = Spring::on(Scratch::postgres(), 5);
    spring.has_run(NO_PARAMETERS, "FAILED", EMPTY);
    spring.scratch.prepare(&["ALTER SCHEMA public RENAME TO jobs", "CREATE SCHEMA public"]);
    let settings = RepositorySettings::default().table_prefix("JOBS.BATCH_");
    let repository = SqlRepository::open(&spring.scratch.database, settings).unwrap();
    assert_eq!(repository.job_names().unwrap(), ["nightly"]);
}

#[test]
fn the_tables_of_spring_batch_4_are_refused_with_the_upgrade() {
    for spring in Spring::all(5) {
        spring.execute(
            "ALTER TABLE BATCH_JOB_EXECUTION_PARAMS RENAME COLUMN PARAMETER_NAME TO KEY_NAME",
            &[],
        );
        let error =
            SqlRepository::open(&spring.scratch.database, Spring::settings()).err().unwrap();
        assert!(error.hint().unwrap().contains("migration/5.0/migration-"), "{error}");
        let connect = chunkwise_core::protocol::Decider::connect(&spring.scratch.database);
        assert!(connect.unwrap().query("SELECT 1 FROM chunkwise_repository", &[]).is_err());
    }
}

#[test]
fn a_role_that_may_create_nothing_runs_on_views_of_spring_batchs_tables() {
    let url = Postgres::shared().database();
    let spring = Spring::on(Scratch::at(&url), 5);
    spring.has_run(NO_PARAMETERS, "FAILED", EMPTY);
    let tables = [
        "JOB_INSTANCE",
        "JOB_EXECUTION",
        "JOB_EXECUTION_PARAMS",
        "JOB_EXECUTION_CONTEXT",
        "STEP_EXECUTION",
        "STEP_EXECUTION_CONTEXT",
    ];
    let views = tables
        .map(|name| format!("CREATE VIEW BATCH_{name} AS SELECT * FROM jobs.BATCH_{name};"))
        .concat();
    Postgres::psql(
        &url,
        &format!(
            "ALTER SCHEMA public RENAME TO jobs; CREATE SCHEMA public; {views}
         CREATE ROLE guest_of_spring LOGIN; GRANT USAGE ON SCHEMA public, jobs TO guest_of_spring"
        ),
    );
    let grant = "GRANT ALL ON ALL TABLES IN SCHEMA public, jobs TO guest_of_spring;
                 GRANT USAGE ON ALL SEQUENCES IN SCHEMA jobs TO guest_of_spring";
    Postgres::psql(&url, grant);
    let guest =
        Spring { scratch: Scratch::at(&url.replace("postgres@", "guest_of_spring@")), release: 5 };
    let error = SqlRepository::open(&guest.scratch.database, Spring::settings()).err().unwrap();
    assert!(error.hint().unwrap().contains("schema sql --spring"), "{error}");

    let ddl = Spring::settings().schema("jobs").ddl_beside_spring(Dialect::Postgres).unwrap();
    Postgres::psql(&url, &(ddl + grant));
    let ours = guest.launcher().run(&idle(), JobParameters::new().with("p", "new")).unwrap();
    assert_eq!((ours.status, ours.instance.id), (BatchStatus::Completed, 2));
    assert_eq!(ours.instance.key, key(5, "p", "java.lang.String", "new"));
}
