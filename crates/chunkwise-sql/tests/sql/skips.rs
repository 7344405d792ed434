//! Steps that skip the rows which a real database refuses.

use chunkwise_core::listener::StepListener;
use chunkwise_core::repository::{MemoryRepository, Repository};
use chunkwise_core::{
    ChunkContext, Counters, Error, Job, JobParameters, Launcher, Phase, Reject, Result, Skip, Step,
    Type, class,
};
use chunkwise_sql::{Dialect, RepositorySettings, SqlRepository};

use crate::support::{ID, Scratch, load, loading};

struct Outcome {
    failure: Option<Error>,
    totals: Counters,
    /// As the repository has them.
    rejects: Vec<Reject>,
}

impl Outcome {
    fn of(repository: impl Repository, step: Step) -> Self {
        let job = Job::builder(repository.id().to_owned()).step(step).build().unwrap();
        let launcher = Launcher::new(repository);
        let execution = launcher.run(&job, JobParameters::new()).unwrap();
        Self {
            failure: execution.failures().next().cloned(),
            totals: execution.steps[0].totals(),
            rejects: launcher
                .explorer()
                .rejects(&execution.instance, "load")
                .map(Result::unwrap)
                .collect(),
        }
    }

    fn skipping(step: Step, class: &str) -> Self {
        Self::of(MemoryRepository::new(), step.skip(Skip::up_to(100).on(class)))
    }

    fn refused(&self) -> Vec<(u64, &str)> {
        self.rejects.iter().map(|reject| (reject.line.unwrap(), &*reject.class)).collect()
    }
}

const COLUMNS: &[(&str, Type)] = &[
    ("id", Type::Integer),
    ("note", Type::Text),
    ("amount", Type::Text),
    ("parent", Type::Integer),
    ("extra", Type::Text),
];
const NOTE: &str = "one\ntwo\r\n\\.\nCOPY t, line 1";
const LINES: u64 = 1300;

/// A line, the column that is spoilt in it, its value, and the class of the refusal.
const FAULTS: &[(u64, usize, &str, &str)] = &[
    (1, 2, "-1", class::CHECK),
    (2, 1, "NULL", class::NOT_NULL),
    (40, 0, "39", class::UNIQUE),
    (41, 0, "39", class::UNIQUE),
    (500, 3, "9", class::FOREIGN_KEY),
    (501, 2, "many", class::CONVERSION),
    (502, 2, "1000", class::CONVERSION),
    (777, 0, "5000", class::UNIQUE),
    (1001, 3, "9", class::FOREIGN_KEY),
    (1250, 0, "3", class::UNIQUE),
    (LINES, 2, "0", class::CHECK),
];

fn row(line: u64, faults: &[(u64, usize, &str, &str)]) -> [String; 5] {
    let mut row = [&line.to_string(), NOTE, "1.5", "1", "NULL"].map(str::to_owned);
    for (_, column, value, _) in faults.iter().filter(|fault| fault.0 == line) {
        row[*column] = (*value).to_owned();
    }
    row
}

fn with_rows<T>(faults: &[(u64, usize, &str, &str)], work: impl FnOnce(&[&[&str]]) -> T) -> T {
    let rows: Vec<_> = (1..=LINES).map(|line| row(line, faults)).collect();
    let rows: Vec<_> = rows.iter().map(|row| row.each_ref().map(String::as_str)).collect();
    work(&rows.iter().map(|row| &row[..]).collect::<Vec<_>>())
}

/// The type of the column `extra` chooses between binary and text COPY, and a view takes INSERTs.
fn check_refusals(scratch: &Scratch, extra: &str, target: &str) {
    scratch.prepare(&[
        "CREATE TABLE parent (id integer PRIMARY KEY)",
        "INSERT INTO parent VALUES (1)",
        &format!(
            "CREATE TABLE t (id integer PRIMARY KEY, note text NOT NULL,
                amount numeric(5, 2) CHECK (amount > 0), parent integer, extra {extra},
                FOREIGN KEY (parent) REFERENCES parent (id))"
        ),
        "CREATE VIEW seen AS SELECT * FROM t",
        "INSERT INTO t (id, note) VALUES (5000, 'before')",
    ]);
    let writer = || scratch.database.table(target);

    // The writer names the row, so that it need not be searched for.
    for fault in FAULTS.iter().filter(|fault| fault.3 != class::FOREIGN_KEY) {
        let error = with_rows(&[*fault], |rows| load(writer(), COLUMNS, rows)).unwrap_err();
        let place = format!("rows:{}", fault.0);
        assert_eq!((error.class(), error.place()), (fault.3, Some(&*place)), "{error}");
    }

    let refused: Vec<_> = FAULTS.iter().map(|fault| (fault.0, fault.3)).collect();
    let kept = (1..=LINES).filter(|line| FAULTS.iter().all(|fault| fault.0 != *line));
    let kept: Vec<_> = kept.map(|line| format!("{line}|{NOTE}")).collect();
    for size in [10_000, 500, 41] {
        let step = with_rows(FAULTS, |rows| loading(writer(), size, COLUMNS, rows)).unwrap();
        let outcome = Outcome::skipping(step, "data");
        assert_eq!(outcome.failure, None);
        assert_eq!(outcome.refused(), refused, "in chunks of {size}");
        assert!(outcome.rejects.iter().all(|reject| reject.phase == Phase::Write));
        let Counters { read, written, write_skips, .. } = outcome.totals;
        assert_eq!((read, written, write_skips), (LINES, kept.len() as u64, FAULTS.len() as u64));
        assert_eq!(scratch.sql("SELECT id, note FROM t WHERE id < 5000 ORDER BY id"), kept);
        scratch.sql("DELETE FROM t WHERE id < 5000");
    }
}

#[test]
fn exactly_the_refused_rows_are_skipped_on_sqlite() {
    check_refusals(&Scratch::sqlite(), "text", "t");
}

#[test]
fn exactly_the_refused_rows_are_skipped_in_binary_copy() {
    check_refusals(&Scratch::postgres(), "text", "t");
}

#[test]
fn exactly_the_refused_rows_are_skipped_in_text_copy() {
    check_refusals(&Scratch::postgres(), "uuid", "t");
}

#[test]
fn exactly_the_refused_rows_are_skipped_among_inserts() {
    check_refusals(&Scratch::postgres(), "text", "seen");
}

#[test]
fn exactly_the_refused_rows_are_skipped_on_mariadb() {
    for target in ["t", "seen"] {
        check_refusals(&Scratch::mariadb(), "text", target);
    }
}

#[test]
fn a_refusal_leaves_nothing_behind_however_sqlite_resolves_it() {
    for resolution in ["ABORT", "FAIL", "ROLLBACK"] {
        let scratch = Scratch::sqlite();
        scratch.prepare(&[
            &format!("CREATE TABLE t (id integer UNIQUE ON CONFLICT {resolution})"),
            "CREATE TABLE log (id integer)",
            "CREATE TRIGGER logging BEFORE INSERT ON t BEGIN INSERT INTO log VALUES (new.id); END",
        ]);
        let rows: &[&[&str]] = &[&["1"], &["2"], &["1"], &["3"], &["3"], &["4"]];
        let step = loading(scratch.database.table("t"), 10, ID, rows).unwrap();
        let outcome = Outcome::skipping(step, "data");
        assert_eq!(outcome.failure, None);
        assert_eq!(outcome.refused(), [(3, class::UNIQUE), (5, class::UNIQUE)], "{resolution}");
        for table in ["t", "log"] {
            let stored = scratch.sql(&format!("SELECT id FROM {table} ORDER BY id"));
            assert_eq!(stored, ["1", "2", "3", "4"], "{resolution}");
        }
    }
}

#[derive(Clone)]
struct ImmediateConstraints;

impl StepListener for ImmediateConstraints {
    fn before_chunk(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        cx.transaction()?.execute("SET CONSTRAINTS ALL IMMEDIATE", &[]).map(drop)
    }
}

#[test]
fn a_violation_at_commit_fails_the_chunk_unless_it_is_made_immediate() {
    for scratch in Scratch::both() {
        scratch.prepare(&[
            "CREATE TABLE parent (id integer PRIMARY KEY)",
            "INSERT INTO parent VALUES (1), (3)",
            "CREATE TABLE child (id integer REFERENCES parent DEFERRABLE INITIALLY DEFERRED)",
        ]);
        let rows: &[&[&str]] = &[&["1"], &["2"], &["NULL"], &["3"]];
        let step = loading(scratch.database.table("child"), 10, ID, rows).unwrap();
        for outcome in [
            Outcome::of(MemoryRepository::new(), step.clone()),
            Outcome::skipping(step.clone(), "data"),
        ] {
            let error = outcome.failure.unwrap();
            assert_eq!(error.class(), class::FOREIGN_KEY, "{error}");
            assert_eq!(error.place(), Some("rows, lines 1 to 4"));
            assert!(error.hint().unwrap().contains("immediate"));
            assert_eq!((outcome.totals.written, outcome.rejects.len()), (0, 0));
            assert_eq!(scratch.sql("SELECT count(*) FROM child"), ["0"]);
        }
        if scratch.database.dialect() == Dialect::Postgres {
            let outcome = Outcome::skipping(step.listener(ImmediateConstraints), "data");
            assert_eq!(outcome.failure, None);
            assert_eq!(outcome.refused(), [(2, class::FOREIGN_KEY)]);
            assert_eq!(scratch.sql("SELECT id FROM child ORDER BY id"), ["1", "3", "NULL"]);
        }
    }
}

#[test]
fn an_errors_class_comes_from_its_code_and_not_from_its_words() {
    let postgres = Scratch::postgres();
    postgres.prepare(&[
        "CREATE TABLE t (code text)",
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             RAISE 'duplicate key value violates unique constraint' USING ERRCODE = new.code;
         END $$",
        "CREATE TRIGGER refusing BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION refuse()",
    ]);
    let sqlite = Scratch::sqlite();
    sqlite.prepare(&[
        "CREATE TABLE t (code blob) STRICT",
        "CREATE TRIGGER refusing BEFORE INSERT ON t WHEN new.code IS NULL
         BEGIN SELECT RAISE(ABORT, 'UNIQUE constraint failed: t.code'); END",
    ]);
    let mariadb = Scratch::mariadb();
    mariadb.prepare(&[
        "CREATE TABLE t (code int)",
        "CREATE TRIGGER refusing BEFORE INSERT ON t FOR EACH ROW
            SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = new.code, MESSAGE_TEXT = 'Duplicate entry'",
    ]);
    for (scratch, code, class) in [
        (&mariadb, "3819", class::CHECK),
        (&mariadb, "1048", class::NOT_NULL),
        (&mariadb, "1452", class::FOREIGN_KEY),
        (&mariadb, "1265", class::CONVERSION),
        (&mariadb, "1644", class::RAISED),
        (&mariadb, "1213", class::DEADLOCK),
        (&mariadb, "1205", class::TIMEOUT),
        (&mariadb, "1114", class::IO),
        (&mariadb, "1364", class::CONFIG),
        (&postgres, "23514", class::CHECK),
        (&postgres, "23502", class::NOT_NULL),
        (&postgres, "23503", class::FOREIGN_KEY),
        (&postgres, "23P01", class::CONSTRAINT),
        (&postgres, "22012", class::CONVERSION),
        (&postgres, "P0001", class::RAISED),
        (&postgres, "40001", class::DEADLOCK),
        (&postgres, "40P01", class::DEADLOCK),
        (&postgres, "55P03", class::TIMEOUT),
        (&postgres, "08006", class::CONNECTION),
        (&postgres, "53100", class::IO),
        (&postgres, "42501", class::CONFIG),
        (&sqlite, "NULL", class::RAISED),
        (&sqlite, "no blob", class::CONVERSION),
    ] {
        let writer = scratch.database.table("t");
        let step = loading(writer, 10, &[("code", Type::Text)], &[&[code]]).unwrap();
        let outcome = Outcome::skipping(step, class::UNIQUE);
        assert_eq!(outcome.failure.unwrap().class(), class, "{code}");
    }
}

/// The first run goes over its limit in the second chunk, whose first reject must not stay.
#[test]
fn rejects_are_stored_once_in_the_target_and_mirrored_in_the_repository() {
    let rows = ["1", "-2", "3", "-4", "-5", "6", "-7"].map(|id| [id]);
    let rows: Vec<_> = rows.iter().map(|row| &row[..]).collect();
    let in_target = Scratch::all().map(|target| (target, None));
    let apart = Scratch::all()
        .into_iter()
        .zip([Scratch::mariadb(), Scratch::sqlite(), Scratch::postgres()].map(Some));
    for (target, apart) in in_target.into_iter().chain(apart) {
        target.sql("CREATE TABLE t (id integer CHECK (id > 0))");
        let home = apart.as_ref().unwrap_or(&target);
        let attempt = |limit, lines: &[u64]| {
            let step = loading(target.database.table("t"), 3, ID, &rows).unwrap();
            let repository = SqlRepository::open(&home.database, RepositorySettings::default());
            let outcome =
                Outcome::of(repository.unwrap(), step.skip(Skip::up_to(limit).on("data")));
            let expected: Vec<_> = lines.iter().map(|line| (*line, class::CHECK)).collect();
            assert_eq!(outcome.refused(), expected);
            assert!(outcome.rejects.iter().all(|reject| reject.text() == Some(b"raw\0\xff")));
            let numbered = lines.iter().zip(1..).map(|(line, n)| format!("{n}|rows|{line}|write"));
            let numbered: Vec<_> = numbered.collect();
            for scratch in [&target, home] {
                let sql = "SELECT number, source, line, phase FROM chunkwise_reject ORDER BY 1";
                assert_eq!(scratch.sql(sql), numbered, "in {}", scratch.database);
            }
            outcome
        };
        assert_eq!(attempt(2, &[2]).failure.unwrap().class(), class::SKIP_LIMIT);
        let resumed = attempt(4, &[2, 4, 5, 7]);
        assert_eq!(resumed.failure, None);
        assert_eq!((resumed.totals.written, resumed.totals.write_skips), (3, 4));
        assert_eq!(target.sql("SELECT id FROM t ORDER BY id"), ["1", "3", "6"]);
    }
}
