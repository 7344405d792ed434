//! A step's transaction attributes, and a connection that ends in mid-write.

use std::time::{Duration, Instant};

use chunkwise_core::{Isolation, JobParameters, Propagation, Retry, Step, class};
use chunkwise_sql::{Dialect, Sql};

use crate::support::{ID, Scratch, loading, run};

fn tasklet(scratch: &Scratch, sql: &str) -> Step {
    Step::tasklet("sql", scratch.database.tasklet(vec![Sql::parse(sql).unwrap()]))
}

#[test]
fn postgres_writes_at_the_steps_isolation_level() {
    let scratch = Scratch::postgres();
    scratch.sql(
        "CREATE TABLE t (id int, level text DEFAULT current_setting('transaction_isolation'))",
    );
    let step = loading(scratch.database.table("t"), 1, ID, &[&["1"], &["2"]]).unwrap();
    for (step, level) in [
        (step.clone().isolation(Isolation::ReadUncommitted), "read uncommitted"),
        (step.clone().isolation(Isolation::RepeatableRead), "repeatable read"),
        (step.clone().isolation(Isolation::Serializable), "serializable"),
        (step, "read committed"),
    ] {
        run(step, JobParameters::new()).unwrap();
        assert_eq!(scratch.sql("DELETE FROM t RETURNING level"), [level; 2]);
    }
}

#[test]
fn a_timeout_ends_a_statement_and_rolls_back() {
    for scratch in Scratch::all() {
        scratch.sql("CREATE TABLE t (id integer)");
        let slow = match scratch.database.dialect() {
            Dialect::Postgres => "SELECT pg_sleep(60)",
            Dialect::Mysql => "SELECT * FROM t WHERE SLEEP(60) = 0",
            _ => {
                "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1e9)
                 SELECT count(*) FROM n"
            }
        };
        let step = tasklet(&scratch, &format!("INSERT INTO t VALUES (1); {slow}"));
        let start = Instant::now();
        let error = run(step.timeout(Duration::from_secs(3)), JobParameters::new()).unwrap_err();
        assert_eq!(error.class(), class::TIMEOUT, "{error}");
        assert!(error.message().contains("statement 2"), "{error}");
        assert!(start.elapsed() < Duration::from_secs(30));
        assert_eq!(scratch.sql("SELECT count(*) FROM t"), ["0"]);
    }
}

#[test]
fn vacuum_runs_only_in_a_step_without_a_transaction() {
    for scratch in Scratch::both() {
        let step = tasklet(&scratch, "VACUUM");
        let error = run(step.clone(), JobParameters::new()).unwrap_err();
        assert!(error.is(class::CONFIG) && error.message().contains("transaction"), "{error}");
        run(step.propagation(Propagation::NotSupported), JobParameters::new()).unwrap();
    }
}

#[test]
fn a_step_without_a_transaction_writes_all_of_a_chunk_or_none() {
    let [sqlite, postgres, mariadb] = Scratch::all();
    for scratch in [&sqlite, &postgres, &mariadb] {
        scratch.sql("CREATE TABLE t (id integer CHECK (id > 0))");
    }
    postgres.sql("CREATE VIEW seen AS SELECT * FROM t");
    for (scratch, table) in [(&sqlite, "t"), (&postgres, "t"), (&postgres, "seen"), (&mariadb, "t")]
    {
        let rows: &[&[&str]] = &[&["1"], &["2"], &["3"], &["-4"]];
        let step = loading(scratch.database.table(table), 2, ID, rows).unwrap();
        let error = run(step.propagation(Propagation::NotSupported), JobParameters::new());
        assert_eq!(error.unwrap_err().class(), class::CHECK);
        assert_eq!(scratch.sql("SELECT id FROM t ORDER BY id"), ["1", "2"], "{table}");
        scratch.sql("DELETE FROM t");
    }
}

#[test]
fn a_connection_lost_in_a_write_names_the_database_and_can_be_retried() {
    let scratch = Scratch::postgres();
    scratch.prepare(&[
        "CREATE TABLE t (id int)",
        "CREATE VIEW seen AS SELECT * FROM t",
        "CREATE SEQUENCE arrivals",
        "CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF nextval('arrivals') = 4 THEN
                PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(10);
            END IF;
            RETURN new;
        END $$",
        "CREATE TRIGGER hanging_up BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION hang_up()",
    ]);
    lose_the_fourth_row(&scratch, "ALTER SEQUENCE arrivals RESTART");

    let scratch = Scratch::mariadb();
    scratch.prepare(&[
        "CREATE TABLE t (id int)",
        "CREATE VIEW seen AS SELECT * FROM t",
        "CREATE TABLE arrivals (id int) ENGINE = MyISAM",
        "CREATE TRIGGER hanging_up BEFORE INSERT ON t FOR EACH ROW BEGIN
            INSERT INTO arrivals VALUES (new.id);
            IF (SELECT count(*) FROM arrivals) = 4 THEN
                SET @own = CONNECTION_ID();
                KILL CONNECTION @own;
            END IF;
        END",
    ]);
    lose_the_fourth_row(&scratch, "DELETE FROM arrivals");
}

fn lose_the_fourth_row(scratch: &Scratch, forget_arrivals: &str) {
    let take_rows = || {
        let rows = scratch.sql("SELECT id FROM t ORDER BY id");
        scratch.prepare(&["DELETE FROM t", forget_arrivals]);
        rows
    };
    for table in ["t", "seen"] {
        let rows: &[&[&str]] = &[&["1"], &["2"], &["3"], &["4"]];
        let step = loading(scratch.database.table(table), 2, ID, rows).unwrap();
        let error = run(step.clone(), JobParameters::new()).unwrap_err();
        let database = scratch.database.to_string();
        assert_eq!((error.class(), error.place()), (class::CONNECTION, Some(&*database)));
        assert_eq!(take_rows(), ["1", "2"]);
        run(step.retry(Retry::attempts(2).on("transient")), JobParameters::new()).unwrap();
        assert_eq!(take_rows(), ["1", "2", "3", "4"]);
    }
}
