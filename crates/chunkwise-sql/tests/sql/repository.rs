use chunkwise_core::repository::{MemoryRepository, Repository};
use chunkwise_core::{Job, JobParameters, Launcher, Repeat, Step, Type, Value};
use chunkwise_sql::{Dialect, RepositorySettings, SqlRepository};
use chunkwise_testkit::conformance;
use test_servers::Postgres;

use crate::support::Scratch;

fn open(scratch: &Scratch) -> SqlRepository {
    SqlRepository::open(&scratch.database, RepositorySettings::default()).unwrap()
}

fn counting_job() -> Job {
    let count = Step::from_fn("count", |cx| {
        cx.step_context_mut().put("total", 72);
        Ok(Repeat::Finished)
    });
    Job::builder("counting").step(count).build().unwrap()
}

#[test]
fn the_memory_repository_conforms() {
    let repository = MemoryRepository::new();
    conformance::repository(|| repository.clone());
}

#[test]
fn sql_repositories_conform_side_by_side_in_one_database() {
    for scratch in Scratch::all() {
        let mut all = vec![
            RepositorySettings::default(),
            RepositorySettings::default().table_prefix("OTHER_"),
        ];
        if scratch.database.dialect() != Dialect::Sqlite {
            all.push(RepositorySettings::default().schema("Night's \"jobs\" `too`?"));
        }
        for settings in all {
            conformance::repository(|| {
                SqlRepository::open(&scratch.database, settings.clone()).unwrap()
            });
        }
    }
}

#[test]
fn only_a_repository_on_a_server_serves_workers() {
    for scratch in Scratch::all() {
        let is_sqlite = scratch.database.dialect() == Dialect::Sqlite;
        let refusal = open(&scratch).are_leased("job", &[]).err().map(|error| error.cause());
        assert_eq!(
            refusal.as_deref(),
            is_sqlite.then_some("workers cannot share a SQLite repository")
        );
    }
}

#[test]
fn rows_are_in_spring_batchs_form() {
    let expected = [
        (Type::Boolean, "yes", "java.lang.Boolean|true"),
        (Type::Date, "2024-01-31", "java.time.LocalDate|2024-01-31"),
        (Type::Decimal, "0.00000012", "java.math.BigDecimal|1.2E-7"),
        (Type::Float, "10000000", "java.lang.Double|1.0E7"),
        (Type::Integer, "7", "java.lang.Long|7"),
        (Type::Text, "é", "java.lang.String|é"),
        (Type::Time, "10:00", "java.time.LocalTime|10:00:00"),
        (Type::Timestamp, "2024-01-31 10:00", "java.time.LocalDateTime|2024-01-31T10:00:00"),
        (Type::Timestamptz, "2024-01-31 11:00:00.5+01", "java.util.Date|2024-01-31T10:00:00.500Z"),
    ];
    let parameters = expected.iter().fold(JobParameters::new(), |all, (ty, text, _)| {
        all.with(ty.name(), Value::parse(text, *ty).unwrap())
    });
    for scratch in Scratch::all() {
        let launcher = Launcher::new(open(&scratch));
        launcher.run(&counting_job(), parameters.clone().with_secret("token", "hunter2")).unwrap();
        assert_eq!(
            scratch.sql("SELECT PARAMETER_TYPE, PARAMETER_VALUE FROM BATCH_JOB_EXECUTION_PARAMS ORDER BY PARAMETER_NAME"),
            expected.map(|(_, _, stored)| stored)
        );
        assert_eq!(
            scratch
                .sql("SELECT SHORT_CONTEXT, SERIALIZED_CONTEXT FROM BATCH_STEP_EXECUTION_CONTEXT"),
            [r#"{"@class":"java.util.HashMap","total":["java.lang.Long",72]}|NULL"#]
        );
        assert_eq!(
            scratch.sql(
                "SELECT STATUS, EXIT_CODE, EXIT_MESSAGE, COMMIT_COUNT FROM BATCH_STEP_EXECUTION"
            ),
            ["COMPLETED|COMPLETED||1"]
        );
    }
}

#[test]
fn a_newer_schema_is_refused() {
    for scratch in Scratch::all() {
        open(&scratch);
        scratch.sql("UPDATE chunkwise_repository SET SCHEMA_VERSION = SCHEMA_VERSION + 1");
        let error =
            SqlRepository::open(&scratch.database, RepositorySettings::default()).err().unwrap();
        assert!(error.message().contains("newer"), "{error}");
    }
}

#[test]
fn looking_creates_nothing() {
    for scratch in Scratch::all() {
        let look = || {
            SqlRepository::open_existing(&scratch.database, RepositorySettings::default()).unwrap()
        };
        assert!(look().is_none() && look().is_none());
        assert_eq!(open(&scratch).id(), look().unwrap().id());
    }
}

#[test]
fn a_role_that_may_create_nothing_runs_on_the_printed_ddl() {
    let url = Postgres::shared().database();
    let settings = RepositorySettings::default().schema("batch");
    Postgres::psql(&url, "CREATE ROLE modest LOGIN; REVOKE CREATE ON SCHEMA public FROM public");
    let modest = Scratch::at(&url.replace("postgres@", "modest@"));
    let error = SqlRepository::open(&modest.database, settings.clone()).err().unwrap();
    assert!(error.hint().unwrap().contains("schema sql"), "{error}");

    Postgres::psql(&url, &settings.ddl(Dialect::Postgres).unwrap());
    Postgres::psql(
        &url,
        "GRANT USAGE ON SCHEMA batch TO modest; GRANT USAGE ON ALL SEQUENCES IN SCHEMA batch TO modest;
         GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA batch TO modest",
    );
    let launcher = Launcher::new(SqlRepository::open(&modest.database, settings).unwrap());
    assert_eq!(launcher.run(&counting_job(), JobParameters::new()).unwrap().exit.code, "COMPLETED");
}
