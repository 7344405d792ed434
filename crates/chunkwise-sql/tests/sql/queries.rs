//! The reader of a query.

use std::sync::Mutex;

use chunkwise_core::{
    ChunkContext, Job, JobParameters, Reader, Result, SavedState, Scope, Step, Type, Value, class,
};
use chunkwise_row::Row;
use chunkwise_sql::{Dialect, QueryReader, Sql};
use chunkwise_testkit::{Trial, conformance};

use crate::support::Scratch;

impl Scratch {
    pub fn query(&self, sql: &str, key: &[&str]) -> QueryReader {
        self.database.query(Sql::parse(sql).unwrap()).key(key.iter().copied())
    }

    /// Makes the table `n`, whose column `id` holds 1 to `rows` in no order and has no index.
    pub fn numbers(&self, rows: u64) {
        self.prepare(&["CREATE TABLE n (id integer)"]);
        let mut ids: Vec<_> = (1..=rows).map(|id| format!("({id})")).collect();
        fastrand::Rng::with_seed(rows).shuffle(&mut ids);
        self.prepare(&[&format!("INSERT INTO n VALUES {}", ids.join(", "))]);
    }
}

/// Gives each execution of a step a copy of `reader`.
pub fn copies(reader: QueryReader) -> impl Fn(&Scope) -> Result<QueryReader> {
    let reader = Mutex::new(reader);
    move |_| Ok(reader.lock().unwrap().clone())
}

/// An open reader.
pub struct Reading(QueryReader, Scope);

impl Reading {
    pub fn of(reader: QueryReader) -> Result<Self> {
        Self::from(reader, None, Scope::default())
    }

    fn from(mut reader: QueryReader, from: Option<SavedState>, mut scope: Scope) -> Result<Self> {
        let from = from.map(|saved| saved.restore().unwrap());
        reader.open(from, &mut ChunkContext::detached(&mut scope))?;
        Ok(Self(reader, scope))
    }

    /// As a restart would go on, with `reader`.
    pub fn resume(self, reader: QueryReader) -> Result<Self> {
        Self::from(reader, Some(SavedState::of(&self.0.position())?), self.1)
    }

    /// The next rows, with `|` between values.
    pub fn some(&mut self, count: usize) -> Result<Vec<String>> {
        let text =
            |value: &Value| if value.is_null() { "NULL".to_owned() } else { value.to_string() };
        let line = |Row(row)| row.iter().map(text).collect::<Vec<_>>().join("|");
        self.take(count).map(|row| row.map(line)).collect()
    }

    pub fn rest(mut self) -> Result<Vec<String>> {
        self.some(usize::MAX)
    }
}

impl Iterator for Reading {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Result<Row>> {
        self.0.read(&mut ChunkContext::detached(&mut self.1)).transpose()
    }
}

fn counted(range: std::ops::RangeInclusive<u64>) -> Vec<String> {
    range.map(|id| id.to_string()).collect()
}

#[track_caller]
fn assert_refused(reader: QueryReader, words: &str) {
    let error = Reading::of(reader).and_then(Reading::rest).unwrap_err();
    assert!(error.is(class::CONFIG) && error.to_string().contains(words), "{words}: {error}");
}

#[test]
fn it_conforms_with_a_key_of_several_columns() {
    for scratch in Scratch::all() {
        scratch.prepare(&[
            "CREATE TABLE t (day date, code varchar(9), price decimal(9, 2))",
            "INSERT INTO t VALUES ('2024-02-01', 'a', 10), ('2024-01-31', 'b''c', 9.5),
                ('2024-01-31', 'b''c', 10), ('2024-02-01', '', 11), ('2024-01-31', 'a', 12)",
        ]);
        let expected = [
            ["2024-01-31", "a", "12"],
            ["2024-01-31", "b'c", "9.5"],
            ["2024-01-31", "b'c", "10"],
            ["2024-02-01", "", "11"],
            ["2024-02-01", "a", "10"],
        ];
        let expected = expected.map(|row| {
            let types = row.into_iter().zip([Type::Date, Type::Text, Type::Decimal]);
            types.map(|(text, ty)| Value::parse(text, ty).unwrap()).collect::<Row>()
        });
        let query = |sql| scratch.query(sql, &["day", "code", "price"]);
        conformance::reader(|| query("SELECT * FROM t; -- all of it"), &expected);
        conformance::reader(|| query("SELECT * FROM t WHERE price < 0"), &[]);
    }
}

#[test]
fn a_restart_finds_its_place_by_a_key_of_any_type_and_collation() {
    let [sqlite, postgres, mariadb] = &Scratch::all();
    let uuids = "'ffffffff-0000-1000-8000-000000000001', '00000000-ffff-1000-8000-000000000002', \
        '00000001-0000-4000-8000-000000000003'";
    let cases = [
        (sqlite, "TEXT COLLATE NOCASE", "'a', 'B', 'c', '10', '9'"),
        (sqlite, "", "1, 2.5, '0', 'a'"),
        (sqlite, "NUMERIC", "0.1, 0.30000000000000004, 1e300, 7"),
        (sqlite, "DATETIME", "'2024-01-01T10:00:00', '2024-01-01 11:00', '2024-01-01'"),
        (sqlite, "BLOB", "x'', x'00', x'ff'"),
        (postgres, "uuid", uuids),
        (postgres, "mood", "'sad', 'fine', 'glad'"),
        (postgres, "inet", "'10.0.0.9', '10.0.0.10', '9.0.0.1'"),
        (postgres, "char(3)", "'a', 'a b', 'b'"),
        (postgres, "numeric", "1e40, 1e40 + 1, -0.5"),
        (postgres, "timestamptz", "'2024-01-01 10:00:00.000001+05', '2024-01-01 05:00Z'"),
        (postgres, "bytea", "'', '\\x00', '\\xff'"),
        (mariadb, "varchar(9) COLLATE utf8mb4_general_ci", "'a', 'B', 'ç', '10', '9'"),
        (mariadb, "varchar(9) CHARACTER SET latin1", "'å', 'z', 'ä', 'a'"),
        (mariadb, "char(36)", uuids),
        (mariadb, "bigint unsigned", "18446744073709551615, 18446744073709551614, 0"),
        (mariadb, "decimal(40, 0)", "100000000000000000000001, 100000000000000000000002, 3"),
        (mariadb, "timestamp(6) NULL", "'2024-01-01 10:00:00.000001', '2024-01-01 10:00'"),
        (mariadb, "time(6)", "'10:00:00.000001', '10:00', '9:00'"),
        (mariadb, "varbinary(9)", "'', x'00', x'ff'"),
        (mariadb, "text", "lpad('c',2000,'a'), lpad('b',2000,'a'), lpad('d',2000,'a'), 'b'"),
    ];
    postgres.prepare(&["CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad')"]);
    for (number, (scratch, ty, values)) in cases.into_iter().enumerate() {
        let values: Vec<_> = values.split(", ").collect();
        scratch.prepare(&[
            &format!("CREATE TABLE t{number} (k {ty})"),
            &format!("INSERT INTO t{number} VALUES ({})", values.join("), (")),
        ]);
        let reader = scratch.query(&format!("SELECT k FROM t{number}"), &["k"]);
        let whole = Reading::of(reader.clone()).and_then(Reading::rest).expect(ty);
        assert_eq!(whole.len(), values.len(), "{ty}");
        let mut reading = Reading::of(reader.clone()).unwrap();
        for row in whole {
            assert_eq!(reading.some(1).expect(ty), [row], "{ty}");
            reading = reading.resume(reader.clone()).unwrap();
        }
        assert_eq!(reading.rest().unwrap(), [""; 0], "{ty}");
    }
}

#[test]
fn parameters_are_bound_and_the_query_may_be_any_select() {
    for scratch in Scratch::all() {
        scratch.numbers(9);
        let sql = "WITH big AS (SELECT id FROM n WHERE id > :params.least)
            SELECT a.id, count(*) AS below, :params.name AS name, a.id * :params.least AS product
            FROM big a JOIN n b ON b.id < a.id GROUP BY a.id ORDER BY a.id DESC -- :not.this";
        let parameters = JobParameters::new().with("least", 7).with("name", "x'); --");
        let (reader, scope) = (scratch.query(sql, &["id"]), Scope::new(parameters));
        let columns = reader.columns(&scope).unwrap();
        let types: Vec<_> = columns.columns().iter().map(|column| column.ty).collect();
        assert_eq!(types, [Type::Integer, Type::Integer, Type::Text, Type::Integer]);
        let rows = Reading::from(reader.clone(), None, scope).unwrap().rest().unwrap();
        assert_eq!(rows, ["8|7|x'); --|56", "9|8|x'); --|63"]);
        assert_refused(reader, "`:params.least`, which has no value");
    }
}

#[test]
fn a_key_that_cannot_mark_a_place_is_refused() {
    for scratch in Scratch::all() {
        scratch.prepare(&[
            "CREATE TABLE t (id integer, twice integer, gap integer, name varchar(9), f float)",
            "INSERT INTO t VALUES (1, 1, 1, 'a', 1), (2, 2, NULL, 'b', 2), (3, 2, 3, 'b', 3)",
        ]);
        for (key, words) in [
            (&[][..], "needs a `key`"),
            (&["nope"], "no column `nope`, only id, twice"),
            (&["twice"], "the key (twice) is not unique"),
            (&["name"], "the key (name) is not unique"),
            (&["id", "gap"], "NULL in the key (id, gap)"),
            (&["f"], "of type float"),
        ] {
            assert_refused(scratch.query("SELECT * FROM t", key), words);
        }
    }
    let [sqlite, _, mariadb] = Scratch::all();
    sqlite.prepare(&["CREATE TABLE t (k TEXT COLLATE NOCASE)"]);
    mariadb.prepare(&["CREATE TABLE t (k text COLLATE utf8mb4_general_ci, e enum('z', 'a'))"]);
    for scratch in [&sqlite, &mariadb] {
        scratch.prepare(&["INSERT INTO t (k) VALUES ('abc'), ('ABC')"]);
        assert_refused(scratch.query("SELECT k FROM t", &["k"]), "not unique");
    }
    assert_refused(mariadb.query("SELECT e FROM t", &["e"]), "in another order");
    assert_refused(mariadb.query("SELECT repeat('a', 4000) AS k", &["k"]), "longer than");
}

#[test]
fn a_key_that_repeats_is_mended_by_another_column_at_its_end() {
    for scratch in Scratch::all() {
        scratch.prepare(&[
            "CREATE TABLE t (a integer, b integer)",
            "INSERT INTO t VALUES (1, 9), (2, 2), (2, 1), (3, 0)",
        ]);
        let by = |key| scratch.query("SELECT * FROM t", key);
        let stopped = || {
            let mut reading = Reading::of(by(&["a"])).unwrap();
            assert_eq!(reading.some(1).unwrap(), ["1|9"]);
            assert!(reading.some(1).unwrap_err().to_string().contains("not unique"));
            reading
        };
        let error = stopped().resume(by(&["b", "a"])).err().unwrap();
        assert!(error.to_string().contains("read by the key (a)"), "{error}");
        let mut reading = stopped().resume(by(&["a", "b"])).unwrap();
        assert_eq!(reading.some(1).unwrap(), ["2|1"]);
        assert_eq!(reading.resume(by(&["a", "b"])).unwrap().rest().unwrap(), ["2|2", "3|0"]);
    }
}

#[test]
fn what_is_no_single_select_is_refused_and_changes_nothing() {
    for scratch in Scratch::all() {
        scratch.numbers(3);
        for (sql, words) in [
            ("DELETE FROM n", "gives no columns"),
            ("DELETE FROM n RETURNING id", ""),
            ("SELECT id FROM n; DELETE FROM n", "one statement"),
            ("SELECT id, id FROM n", "two columns are named `id`"),
            ("SELECT id FROM absent", "absent"),
        ] {
            assert_refused(scratch.query(sql, &["id"]), words);
        }
        assert_eq!(scratch.sql("SELECT count(*) FROM n"), ["3"]);
    }
    assert_refused(Scratch::sqlite().query("SELECT 1 AS id", &["id"]), "no such file");
}

#[test]
fn a_query_that_fails_on_a_late_row_is_no_record_to_skip() {
    for scratch in Scratch::all() {
        scratch.numbers(3000);
        let failing = match scratch.database.dialect() {
            Dialect::Postgres => "1 / (id - 2999)",
            Dialect::Sqlite => "abs(-9223372036854772809 - min(id, 2999))",
            _ => "9223372036854772809 + id",
        };
        assert_refused(scratch.query(&format!("SELECT id, {failing} AS v FROM n"), &["id"]), "");
    }
}

#[test]
fn what_is_written_meanwhile_neither_shows_nor_waits() {
    for scratch in Scratch::all() {
        scratch.numbers(30_000);
        let reader = scratch.query("SELECT id FROM n", &["id"]);
        let mut reading = Reading::of(reader.clone()).unwrap();
        assert_eq!(reading.some(10).unwrap(), counted(1..=10));
        scratch.prepare(&["DELETE FROM n WHERE id <= 20000", "INSERT INTO n VALUES (30001)"]);
        assert!(reading.some(19_999).unwrap() == counted(11..=20_009));
        assert!(reading.resume(reader).unwrap().rest().unwrap() == counted(20_010..=30_000));
    }
}

#[test]
fn a_lost_connection_is_made_again_behind_the_last_row() {
    for scratch in [Scratch::postgres(), Scratch::mariadb()] {
        scratch.numbers(30_000);
        // More than the sockets between them hold.
        let sql = "SELECT id, repeat('x', 2000) AS pad FROM n";
        let mut reading = Reading::of(scratch.query(sql, &["id"])).unwrap();
        reading.some(1).unwrap();
        let (find, end) = match scratch.database.dialect() {
            Dialect::Postgres => (
                "pid FROM pg_stat_activity WHERE datname = current_database() AND query",
                "SELECT pg_terminate_backend(ID)",
            ),
            _ => {
                ("id FROM information_schema.processlist WHERE db = database() AND info", "KILL ID")
            }
        };
        let found = scratch.sql(&format!("SELECT {find} LIKE concat('%chunkwise', '_rows%')"));
        assert_eq!(found.len(), 1);
        scratch.prepare(&[&end.replace("ID", &found[0])]);
        let ids = reading.map(|row| row.unwrap().0[0].to_string());
        assert!(ids.eq(counted(2..=30_000)));
    }
}

#[test]
fn a_job_that_changes_the_rows_it_selects_gets_each_once_across_crashes() {
    for scratch in Scratch::all() {
        scratch.numbers(7);
        scratch.prepare(&["CREATE TABLE done (id integer)"]);
        let mut round = 0;
        Trial::at_each_crash(|trial| {
            round += 1;
            scratch.prepare(&["DELETE FROM done"]);
            let sql = "SELECT id FROM n WHERE id NOT IN (SELECT id FROM done)";
            let reader = scratch.query(sql, &["id"]);
            let step = Step::chunk("settle", 3).reader(copies(reader));
            let job = Job::builder(format!("settle-{round}"));
            let job = job.step(step.writer(scratch.database.table("done"))).build().unwrap();
            trial.run_through(&job, JobParameters::new());
            assert_eq!(scratch.sql("SELECT id FROM done ORDER BY id"), counted(1..=7));
        });
    }
}

#[test]
fn a_job_that_adds_to_the_table_it_reads_stops_at_the_first_starts_last_row() {
    for scratch in Scratch::all() {
        scratch.numbers(7);
        let mut round = 0;
        Trial::at_each_crash(|trial| {
            round += 1;
            scratch.prepare(&["DELETE FROM n WHERE id > 7"]);
            let reader = scratch.query("SELECT id + 7 AS id FROM n", &["id"]);
            let step = Step::chunk("double", 3).reader(copies(reader));
            let job = Job::builder(format!("double-{round}"));
            let job = job.step(step.writer(scratch.database.table("n"))).build().unwrap();
            trial.run_through(&job, JobParameters::new());
            assert_eq!(scratch.sql("SELECT id FROM n ORDER BY id"), counted(1..=14));
        });
    }
}

#[test]
fn a_value_that_does_not_fit_names_its_row_and_reading_goes_on() {
    let [sqlite, postgres, mariadb] = &Scratch::all();
    for (scratch, ty, bad, good) in [
        (sqlite, "INTEGER", "many", "1"),
        (sqlite, "DATE", "soon", "2024-01-31"),
        (postgres, "date", "infinity", "2024-01-31"),
        (postgres, "date", "0044-03-15 BC", "2024-01-31"),
        (postgres, "timestamptz", "9999-12-31 00:00:00+00", "2024-01-31 00:00:00+00"),
        (postgres, "numeric", "NaN", "1.50"),
        (mariadb, "time(1)", "-100:00:00.5", "23:59:59"),
        (mariadb, "date", "0000-00-00", "2024-01-31"),
    ] {
        let insert = if scratch.database.dialect() == Dialect::Mysql { "IGNORE" } else { "" };
        scratch.prepare(&[
            "DROP TABLE IF EXISTS t",
            &format!("CREATE TABLE t (id integer, v {ty})"),
            &format!("INSERT {insert} INTO t VALUES (1, '{bad}'), (2, '{good}')"),
        ]);
        let reader = scratch.query("SELECT * FROM t", &["id"]);
        let mut reading = Reading::of(reader.clone()).unwrap();
        let error = reading.some(1).unwrap_err();
        let says = |words| error.to_string().contains(words);
        assert!(error.is(class::CONVERSION) && says("key (1)") && says("column `v`"), "{error}");
        assert_eq!(reading.rest().unwrap().len(), 1);
        let mut as_text = Reading::of(reader.types([("v", Type::Text)])).unwrap();
        assert_eq!(as_text.some(1).unwrap(), [format!("1|{bad}")]);
    }
}

#[test]
fn limits_go_by_the_values_and_not_by_their_spelling() {
    for scratch in Scratch::all() {
        let ty =
            if scratch.database.dialect() == Dialect::Mysql { "datetime" } else { "timestamp" };
        scratch.prepare(&[
            &format!("CREATE TABLE t (id integer, at {ty})"),
            "INSERT INTO t VALUES (1, '2024-01-01T09:00:00'), (2, '2024-01-01 10:00:00'),
                (3, '2024-01-01T11:00:00'), (4, '2024-01-01 12:00:00'), (5, NULL)",
        ]);
        let at = |hour| Value::parse(&format!("2024-01-01 {hour}:00"), Type::Timestamp).unwrap();
        let reader = scratch.query("SELECT * FROM t", &["id"]).within("at", "above", "up-to");
        assert_eq!(reader.highest("at", &Scope::default()).unwrap(), at("12"));
        for (limits, expected) in [
            (&[("above", "09"), ("up-to", "11")][..], "23"),
            (&[("up-to", "10")], "12"),
            (&[("above", "09")], ""),
        ] {
            let mut scope = Scope::default();
            for (key, hour) in limits {
                ChunkContext::detached(&mut scope).step_context_mut().put(*key, at(hour));
            }
            let rows = Reading::from(reader.clone(), None, scope).unwrap().rest().unwrap();
            assert_eq!(rows.iter().map(|row| &row[..1]).collect::<String>(), expected);
        }
        scratch.prepare(&["DELETE FROM t WHERE id < 5"]);
        assert_eq!(reader.highest("at", &Scope::default()).unwrap(), Value::Null);
    }
}
