//! Nothing commits on MySQL or MariaDB without its checkpoint, unless it is known to.

use chunkwise_core::listener::StepListener;
use chunkwise_core::protocol::Decider;
use chunkwise_core::{
    ChunkContext, Counters, Isolation, Job, JobParameters, Launcher, Repeat, Result, Step,
};
use chunkwise_sql::{RepositorySettings, Sql, SqlRepository, SqlTasklet};

use crate::support::{ID, Scratch, load, loading, run};

/// Runs `statements` as user code that takes no notice of errors.
fn carelessly(scratch: &Scratch, statements: &'static [&str]) -> Result<()> {
    let careless = Step::from_fn("careless", move |cx| {
        for sql in statements {
            let _ = cx.transaction()?.execute(sql, &[]);
        }
        Ok(Repeat::Finished)
    });
    run(careless.connection(scratch.database.clone()), JobParameters::new())
}

#[test]
fn nothing_commits_after_a_rollback_that_the_step_did_not_ask_for() {
    let scratch = Scratch::mariadb();
    scratch.prepare(&["CREATE TABLE t (n int)", "CREATE PROCEDURE undo_all() ROLLBACK"]);
    for statements in [
        &["INSERT INTO t VALUES (1)", "CALL undo_all()", "INSERT INTO t VALUES (2)"],
        &[
            "INSERT INTO t VALUES (1)",
            "SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO = 1213",
            "INSERT INTO t VALUES (2)",
        ],
    ] {
        let error = carelessly(&scratch, statements).unwrap_err();
        assert!(error.message().contains("transaction"), "{error}");
        assert_eq!(scratch.sql("SELECT count(*) FROM t"), ["0"]);
    }
}

#[test]
fn what_would_commit_a_transaction_is_refused_in_it() {
    let scratch = Scratch::mariadb();
    scratch.sql("CREATE TABLE t (n int)");
    for (sql, cause) in [
        ("/* first */ truncate t", "would commit"),
        ("CREATE TABLE u (n int)", "would commit"),
        ("LOCK TABLES t WRITE", "not allowed"),
        ("SET @@session.autocommit = 1", "not allowed"),
        ("LOAD DATA LOCAL INFILE 'x' INTO TABLE t", "not allowed"),
        ("DO 1; COMMIT", "syntax"),
    ] {
        let step = Step::from_fn("step", move |cx| {
            cx.transaction()?.execute("INSERT INTO t VALUES (1)", &[])?;
            cx.transaction()?.execute("CREATE TEMPORARY TABLE harmless (n int)", &[])?;
            cx.transaction()?.execute(sql, &[]).map(|_| Repeat::Finished)
        });
        let error =
            run(step.connection(scratch.database.clone()), JobParameters::new()).unwrap_err();
        assert!(error.message().contains(cause), "{sql}: {error}");
        assert_eq!(scratch.sql("SELECT count(*) FROM t"), ["0"]);
    }
}

#[derive(Clone)]
struct BeforeCommit(SqlTasklet);

impl StepListener for BeforeCommit {
    fn before_commit(&mut self, _: &Counters, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.0.run_in(cx, &[])
    }
}

#[test]
fn a_listeners_ddl_does_not_commit_a_chunk() {
    let scratch = Scratch::mariadb();
    scratch.sql("CREATE TABLE t (id int)");
    let ddl = scratch.database.tasklet(vec![Sql::parse("CREATE TABLE u (n int)").unwrap()]);
    let step = loading(scratch.database.table("t"), 10, ID, &[&["1"]]).unwrap();
    let error = run(step.listener(BeforeCommit(ddl)), JobParameters::new()).unwrap_err();
    assert!(error.message().contains("would commit the chunk"), "{error}");
    assert_eq!(scratch.sql("SELECT count(*) FROM t"), ["0"]);
}

#[test]
fn a_step_reads_at_its_isolation_level() {
    let scratch = Scratch::mariadb();
    scratch.prepare(&["CREATE TABLE t (n int)", "INSERT INTO t VALUES (0)"]);
    for (isolation, sees_others) in
        [(Isolation::ReadCommitted, true), (Isolation::RepeatableRead, false)]
    {
        let database = scratch.database.clone();
        let step = Step::from_fn("step", move |cx| {
            let before = cx.transaction()?.query("SELECT n FROM t", &[])?;
            database.connect()?.execute("UPDATE t SET n = n + 1", &[])?;
            assert_eq!(cx.transaction()?.query("SELECT n FROM t", &[])? != before, sees_others);
            Ok(Repeat::Finished)
        });
        run(step.connection(scratch.database.clone()).isolation(isolation), JobParameters::new())
            .unwrap();
    }
}

#[test]
fn a_table_that_cannot_roll_back_is_refused() {
    let scratch = Scratch::mariadb();
    scratch.prepare(&[
        "CREATE TABLE `fa``st` (id int) ENGINE = MyISAM",
        "CREATE VIEW seen AS SELECT f.id FROM `fa``st` f",
        "CREATE VIEW far AS SELECT * FROM seen",
    ]);
    let write = |table| load(scratch.database.table(table), ID, &[&["1"]]);
    let refused = |error: chunkwise_core::Error, table: &str| {
        assert!(error.message().contains(&format!("`{table}` has the engine MyISAM")), "{error}");
        assert!(error.hint().unwrap().contains("ENGINE = InnoDB"));
    };
    for table in ["fa`st", "seen", "far"] {
        refused(write(table).unwrap_err(), "fa``st");
    }
    scratch.sql("ALTER TABLE `fa``st` ENGINE = InnoDB");
    write("far").unwrap();

    let open = || SqlRepository::open(&scratch.database, RepositorySettings::default());
    open().unwrap();
    scratch.sql("ALTER TABLE chunkwise_step_details ENGINE = MyISAM");
    refused(open().err().unwrap(), "chunkwise_step_details");
    scratch.sql("ALTER TABLE chunkwise_checkpoint ENGINE = MyISAM");
    refused(write("far").unwrap_err(), "chunkwise_checkpoint");
    assert_eq!(scratch.sql("SELECT count(*) FROM seen"), ["1"]);
}

#[test]
fn jobs_whose_names_a_collation_would_merge_are_apart() {
    let scratch = Scratch::mariadb();
    let launcher = Launcher::new(
        SqlRepository::open(&scratch.database, RepositorySettings::default()).unwrap(),
    );
    for name in ["abc", "ABC", "ábc", "😀", "😁"] {
        let job = Job::builder(name).step(Step::from_fn("step", |_| Ok(Repeat::Finished)));
        launcher.run(&job.build().unwrap(), JobParameters::new()).unwrap();
    }
    assert_eq!(
        scratch.sql("SELECT count(*) FROM BATCH_JOB_INSTANCE WHERE JOB_NAME = 'abc '"),
        ["0"]
    );
}
