//! What is particular to upserts, updates and the `sql` writer on MySQL and MariaDB.

use chunkwise_core::{JobParameters, Result, Type, class};
use chunkwise_sql::Mode;
use test_servers::MariaDb;

use crate::modes::{skipped, with_rows};
use crate::sql_writer::writer;
use crate::support::{ID, Scratch, load, loading, run};

const PAIR: &[(&str, Type)] = &[("id", Type::Integer), ("v", Type::Text)];

fn write(scratch: &Scratch, statements: &[&str], rows: &[&[&str]]) -> Result<()> {
    run(loading(writer(scratch, statements), 10_000, PAIR, rows)?, JobParameters::new())
}

#[test]
fn a_procedure_hands_on_its_out_values_and_may_refuse_a_row() {
    let scratch = Scratch::mariadb();
    scratch.prepare(&[
        "CREATE TABLE t (id integer, twice integer)",
        "CREATE PROCEDURE post(given integer, OUT twice integer) BEGIN
            SELECT 1; SELECT 2 UNION SELECT 3;
            SET twice = 2 * given + 0 / given;
            INSERT INTO t (id) VALUES (given);
        END",
    ]);
    let writer = writer(
        &scratch,
        &[
            "CALL post(:id, @twice) -- the last word",
            "SELECT @twice AS twice",
            "UPDATE t SET twice = :twice WHERE id = :id",
        ],
    );
    let step = loading(writer, 10, ID, &[&["5"], &["0"], &["6"]]).unwrap();
    assert_eq!(skipped(step), [(2, class::CONVERSION.to_owned())]);
    assert_eq!(scratch.sql("SELECT * FROM t ORDER BY id"), ["5|10", "6|12"]);
}

#[test]
fn text_stays_text_and_is_added_exactly() {
    let scratch = Scratch::mariadb();
    scratch.prepare(&["CREATE TABLE t (id integer, v text, sum decimal(30, 2) DEFAULT 0.01)"]);
    let texts = ["'); DROP TABLE t; -- ", "\\", "? :id \0 😀", ""];
    write(
        &scratch,
        &["INSERT INTO t (id, v) VALUES (1-:id, concat('', :v))"],
        &texts.map(|text| ["-1", text]).each_ref().map(|row| &row[..]),
    )
    .unwrap();
    assert_eq!(scratch.sql("SELECT v FROM t WHERE id = 2"), texts);
    write(&scratch, &["UPDATE t SET sum = sum + :v"], &[&["1", "12345678901234567890.10"]])
        .unwrap();
    assert_eq!(scratch.sql("SELECT DISTINCT sum FROM t"), ["12345678901234567890.11"]);
    for sql in ["UPDATE t SET id = id + :v", "UPDATE t AS x SET x.id = :v"] {
        let error = write(&scratch, &[sql], &[&["1", "1.5"]]).unwrap_err();
        assert!(error.is(class::CONVERSION) && error.message().contains("column id"), "{error}");
    }
}

#[test]
fn returned_values_arrive_exactly() {
    let scratch = Scratch::mariadb();
    scratch.prepare(&["CREATE TABLE t (f float, d double, at timestamp(6) NULL, b bit(9), bytes blob, n bigint unsigned, day date)",
"INSERT INTO t VALUES (16777216, 1e-300, '2024-01-31 10:00:00.5', 257, X'00ff', 18446744073709551615, '2024-02-29')",
"CREATE TABLE u LIKE t"]);
    write(
        &scratch,
        &[
            "SELECT f, d FROM t",
            "SELECT at, b, bytes, n, day FROM t",
            "INSERT INTO u VALUES (:f, :d, :at, :b, :bytes, :n, :day)",
        ],
        &[&["1", "a"]],
    )
    .unwrap();
    assert_eq!(scratch.sql("SELECT * FROM u"), scratch.sql("SELECT * FROM t"));
}

#[test]
fn what_would_cut_a_value_or_outlast_a_rollback_is_refused() {
    let scratch = Scratch::mariadb();
    scratch.prepare(&[
        "CREATE TABLE t (id integer PRIMARY KEY, v text)",
        "CREATE TABLE fast (id integer PRIMARY KEY, v text) ENGINE = MyISAM",
    ]);
    let mut refusals = vec![
        (write(&scratch, &["INSERT IGNORE INTO t VALUES (:id, :v)"], &[]), "IGNORE"),
        (write(&scratch, &["INSERT INTO fast VALUES (:id, :v)"], &[]), "MyISAM"),
        (load(scratch.database.table("fast").mode(Mode::Upsert), PAIR, &[]), "MyISAM"),
        (load(scratch.database.table("fast").mode(Mode::Update), PAIR, &[]), "MyISAM"),
    ];
    if MariaDb::is_mysql() {
        refusals.push((
            write(&scratch, &["INSERT INTO t VALUES (:id, :v) RETURNING v"], &[]),
            "AUTO_INCREMENT",
        ));
    }
    for (outcome, words) in refusals {
        let error = outcome.unwrap_err();
        assert!(error.is(class::CONFIG) && error.message().contains(words), "{error}");
    }
}

#[test]
fn an_upsert_runs_the_trigger_of_what_it_does() {
    let scratch = Scratch::mariadb();
    scratch.prepare(&["CREATE TABLE t (id integer PRIMARY KEY, v text)", "CREATE TABLE log (event text)",
"CREATE TRIGGER added BEFORE INSERT ON t FOR EACH ROW INSERT INTO log VALUES (concat('added ', NEW.v))",
"CREATE TRIGGER changed BEFORE UPDATE ON t FOR EACH ROW INSERT INTO log VALUES (concat('changed ', NEW.v))"]);
    load(scratch.database.table("t").mode(Mode::Upsert), PAIR, &[&["1", "a"], &["1", "b"]])
        .unwrap();
    assert_eq!(scratch.sql("SELECT * FROM log ORDER BY 1"), ["added a", "changed b"]);
}

#[test]
fn upserts_share_statements_and_packets_keep_within_the_servers_limit() {
    let server = MariaDb::start(&["--max-allowed-packet=65536"]);
    let scratch = Scratch::at(&server.database());
    scratch.sql("CREATE TABLE t (id integer PRIMARY KEY, v longtext)");
    let table = |mode| scratch.database.table("t").mode(mode);
    let inserts = || {
        scratch.sql("SHOW GLOBAL STATUS LIKE 'Com_insert'")[0]["Com_insert|".len()..]
            .parse::<u32>()
            .unwrap()
    };
    let mut rows: Vec<_> = (0..1000).map(|id| [id.to_string(), "x".repeat(100)]).collect();
    let before = inserts();
    with_rows(&rows, |rows| load(table(Mode::Upsert), PAIR, rows)).unwrap();
    assert!(inserts() - before < 30);
    rows[700][1] = "y".repeat(60_000);
    with_rows(&rows, |rows| load(table(Mode::Update), PAIR, rows)).unwrap();
    rows[800][1] = "y".repeat(70_000);
    for mode in [Mode::Upsert, Mode::Update] {
        let error = with_rows(&rows, |rows| load(table(mode), PAIR, rows)).unwrap_err();
        assert_eq!(
            (error.class(), error.place()),
            (class::CONVERSION, Some("rows:801")),
            "{error}"
        );
    }
    assert_eq!(scratch.sql("SELECT count(*), sum(length(v)) FROM t"), ["1000|159900"]);
}
