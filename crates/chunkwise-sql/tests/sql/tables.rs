use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{
    ChunkContext, Job, JobParameters, Launcher, Result, Schema, Skip, Step, Type, Writer, class,
};
use chunkwise_row::Row;
use chunkwise_sql::{Dialect, TableWriter};
use test_servers::Postgres;

use crate::support::{ID, Scratch, load, loading, run, warnings};

#[test]
fn every_type_arrives_exactly_in_a_created_table() {
    let values = [
        "\\N\ttab\nline\r\\. O'Brien 김 😀",
        "-9223372036854775808",
        "-12345678901234567890123456789.000100",
        "1.5e-07",
        "true",
        "2024-02-29",
        "23:59:59.999999",
        "2024-02-29 10:00:00",
        "2024-02-29 10:00:00+00",
        "\\x00ff5c",
        "{\"a\\\\\":\t1.10}",
    ];
    let names: Vec<_> = Type::ALL.iter().map(|ty| format!("A \"{ty}\"?")).collect();
    let columns: Vec<_> = names.iter().map(String::as_str).zip(Type::ALL.iter().copied()).collect();
    for scratch in Scratch::both() {
        let writer = scratch.database.table("Odd; name").create(true);
        load(writer, &columns, &[&values, &["NULL"; 11]]).unwrap();
        let mut expected = values;
        if scratch.database.dialect() == Dialect::Sqlite {
            (expected[4], expected[8]) = ("1", "2024-02-29 10:00:00+00:00");
        }
        assert_eq!(
            scratch.sql("SELECT * FROM \"Odd; name\""),
            [expected.join("|"), ["NULL"; 11].join("|")]
        );
    }
}

#[test]
fn a_refused_row_is_classified_and_named_on_every_database() {
    let columns =
        [("id", Type::Integer), ("code", Type::Text), ("amount", Type::Decimal), ("n", Type::Text)];
    let cases: [(&[&str], _); 7] = [
        (&["1", "b", "1", "1"], class::UNIQUE),
        (&["NULL", "b", "1", "1"], class::NOT_NULL),
        (&["2", "NULL", "1", "1"], class::NOT_NULL),
        (&["2", "b", "-1", "1"], class::CHECK),
        (&["2", "long", "1", "1"], class::CONVERSION),
        (&["2", "b", "1000", "1"], class::CONVERSION),
        (&["2", "b", "1", "1.5"], class::CONVERSION),
    ];
    for scratch in Scratch::all() {
        scratch.sql(
            "CREATE TABLE t (id integer PRIMARY KEY, code varchar(3) NOT NULL,
                             amount numeric(5, 2) CHECK (amount > 0), n integer)",
        );
        for (bad, class) in cases {
            let error = load(scratch.database.table("t"), &columns, &[&["1", "a", "1", "1"], bad])
                .unwrap_err();
            assert_eq!((error.class(), error.item()), (class, Some(1)), "{bad:?}: {error}");
            assert_eq!(scratch.sql("SELECT count(*) FROM t"), ["0"]);
        }
        load(scratch.database.table("T"), &columns, &[&["1", "a", "1.005", "07"]]).unwrap();
        assert_eq!(scratch.sql("SELECT amount, n FROM t"), ["1.01|7"]);
    }
}

#[test]
fn a_missing_table_or_column_says_what_to_do() {
    for scratch in Scratch::all() {
        let error = load(scratch.database.table("t"), ID, &[]).unwrap_err();
        assert!(
            error.message().contains("table t") && error.hint().unwrap().contains("create"),
            "{error}"
        );
        scratch.sql("CREATE TABLE t (code integer)");
        let error = load(scratch.database.table("t"), ID, &[]).unwrap_err();
        assert!(error.message().contains("no column `id`, only code"), "{error}");
    }
}

#[test]
fn sqlite_is_not_left_to_change_a_value() {
    let scratch = Scratch::sqlite();
    scratch.sql("CREATE TABLE t (amount decimal, code string, ratio real)");
    let cases = [
        ("amount", Type::Decimal, "12345678901234567.89"),
        ("code", Type::Text, "007"),
        ("ratio", Type::Float, "NaN"),
    ];
    for (name, ty, text) in cases {
        let error = load(scratch.database.table("t"), &[(name, ty)], &[&[text]]).unwrap_err();
        assert_eq!(error.class(), class::CONVERSION, "{error}");
    }
}

#[test]
fn postgres_inserts_where_copy_would_differ() {
    let url = Postgres::shared().database();
    Postgres::psql(
        &url,
        "CREATE TABLE base (id int CHECK (id > 0)); CREATE VIEW seen AS SELECT * FROM base;
         CREATE TABLE ruled (id int);
         CREATE RULE r AS ON INSERT TO ruled DO INSTEAD INSERT INTO base VALUES (new.id * 10);
         CREATE TABLE counted (id int GENERATED ALWAYS AS IDENTITY);
         CREATE ROLE tenant LOGIN; GRANT ALL ON base TO tenant; GRANT CREATE ON SCHEMA public TO tenant;
         ALTER TABLE base ENABLE ROW LEVEL SECURITY; CREATE POLICY small ON base USING (id < 100)",
    );
    let tenant = Scratch::at(&url.replace("postgres@", "tenant@"));
    load(tenant.database.table("base"), ID, &[&["3"]]).unwrap();
    let owner = Scratch::at(&url);
    load(owner.database.table("public.seen"), ID, &[&["1"]]).unwrap();
    load(owner.database.table("ruled"), ID, &[&["2"]]).unwrap();
    assert_eq!(owner.sql("SELECT id FROM base ORDER BY id"), ["1", "3", "20"]);
    assert!(load(owner.database.table("counted"), ID, &[&["1"]]).is_err());

    let mut rows: Vec<&[&str]> = vec![&["1"]; 700];
    rows[612] = &["-1"];
    let error = load(owner.database.table("seen"), ID, &rows).unwrap_err();
    assert_eq!((error.class(), error.item()), (class::CHECK, Some(612)));
}

#[test]
fn binary_copy_gives_what_the_server_makes_of_the_text() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut digits = |most| {
        (0..random.usize(1..most))
            .map(|_| random.choice(['0', '0', '1', '9']).unwrap())
            .collect::<String>()
    };
    let rows: Vec<_> = (0..2000_usize)
        .map(|n| {
            let (most, sign) = (2 + n % 25, ["", "-"][n % 2]);
            let moment = format!("{:04}-02-28 23:59:59.{}", n * 4 + 1, digits(7));
            [
                format!("{sign}{}.{}", digits(most), &digits(most)[1..]),
                format!("{sign}{}", digits(5)),
                moment[..10].to_owned(),
                moment,
            ]
        })
        .collect();
    let rows: Vec<_> = rows.iter().map(|row| row.each_ref().map(String::as_str)).collect();
    let rows: Vec<_> = rows.iter().map(|row| &row[..]).collect();
    let scratch = Scratch::postgres();
    let typed =
        [("a", Type::Decimal), ("b", Type::Integer), ("c", Type::Date), ("d", Type::Timestamp)];
    let texts = typed.map(|(name, _)| (name, Type::Text));
    let create = |table| {
        scratch.sql(&format!(
            "CREATE TABLE {table} (n serial, a numeric, b smallint, c date, d timestamp)"
        ))
    };
    let stored = |table| scratch.sql(&format!("SELECT t::text FROM {table} t ORDER BY n"));
    create("by_server");
    let literals: Vec<_> = rows.iter().map(|row| format!("('{}')", row.join("', '"))).collect();
    scratch.sql(&format!("INSERT INTO by_server (a, b, c, d) VALUES {}", literals.join(", ")));
    for (table, columns) in [("by_binary", typed), ("from_text", texts)] {
        create(table);
        load(scratch.database.table(table), &columns, &rows).unwrap();
        assert_eq!(stored(table), stored("by_server"));
    }

    let error = load(scratch.database.table("by_binary"), &typed[1..2], &[&["-32768"], &["32768"]])
        .unwrap_err();
    assert_eq!((error.class(), error.item()), (class::CONVERSION, Some(1)));
}

/// A column's type, a value's type and text, and what is stored unless the value is refused.
type Fitting = (&'static str, Type, &'static str, Option<&'static str>);

const FITTINGS: &[Fitting] = &[
    ("date", Type::Text, "01/02/2024", None),
    ("date", Type::Text, "today", None),
    ("date", Type::Text, "2025-01-31 23:59:30", None),
    ("date", Type::Timestamp, "2025-01-31 23:59:30", None),
    ("date", Type::Timestamptz, "2025-01-31 00:00:00+01", None),
    ("date", Type::Timestamp, "2025-01-31 00:00:00", Some("2025-01-31")),
    ("date", Type::Text, " 2025-01-31", Some("2025-01-31")),
    ("time", Type::Text, "garbage", None),
    ("time", Type::Timestamp, "2025-01-31 23:59:30", None),
    ("time", Type::Text, "23:59", Some("23:59:00")),
    ("timestamp", Type::Text, "garbage", None),
    ("timestamp", Type::Text, "2025-01-31 10:00:00+02", None),
    ("timestamp", Type::Text, "2025-01-31 10:00:00.1234567", None),
    ("timestamp", Type::Date, "2025-01-31", Some("2025-01-31 00:00:00")),
    ("timestamp", Type::Timestamptz, "2025-01-31 10:00:00+02", Some("2025-01-31 08:00:00")),
    ("timestamptz", Type::Text, "now", None),
    ("double precision", Type::Integer, "9007199254740993", None),
    ("double precision", Type::Text, "9007199254740993", None),
    ("double precision", Type::Decimal, "12345678901234567.89", None),
    ("double precision", Type::Text, "1234567.890", Some("1234567.89")),
    ("real", Type::Text, "0.12345678901234567890123", None),
    ("real", Type::Decimal, "0.1", Some("0.1")),
    ("numeric", Type::Text, "NaN", None),
    ("numeric", Type::Float, "Infinity", None),
    ("numeric(20, 0)", Type::Integer, "1234567890123456789", Some("1234567890123456789")),
    ("numeric(5, 2)", Type::Text, "1.005", Some("1.01")),
    ("integer", Type::Text, "0x10", None),
    ("boolean", Type::Text, "tr", None),
];

/// Loads each case into a table that has `extra` columns too, or into a view of it.
fn check_fittings(scratch: &Scratch, cases: &[Fitting], extra: &[(&str, Type)], target: &str) {
    let others: String = extra.iter().map(|(name, _)| format!(", {name} uuid")).collect();
    for &(declared, ty, text, stored) in FITTINGS.iter().chain(cases) {
        scratch.sql(&format!("CREATE TABLE t (v {declared}{others})"));
        scratch.sql("CREATE VIEW seen AS SELECT * FROM t");
        let columns = [&[("v", ty)], extra].concat();
        let rows = [&["NULL", "NULL"][..columns.len()], &[text, "NULL"][..columns.len()]];
        let case = format!("{ty} {text} into {declared} of {target}");
        match (load(scratch.database.table(target), &columns, &rows), stored) {
            (Ok(()), Some(stored)) => {
                let found = scratch.sql("SELECT CAST(v AS text) FROM t WHERE v IS NOT NULL");
                assert_eq!(found, [stored], "{case}");
            }
            (Err(error), None) => {
                assert_eq!((error.class(), error.item()), (class::CONVERSION, Some(1)), "{case}");
                assert!(error.message().contains("column v"), "{case}: {error}");
            }
            (outcome, _) => panic!("{case}: {outcome:?}"),
        }
        scratch.sql("DROP VIEW seen");
        scratch.sql("DROP TABLE t");
    }
}

#[test]
fn postgres_gets_a_value_exactly_or_not_at_all() {
    let cases = [
        ("real", Type::Decimal, "1234567.89", None),
        ("real", Type::Float, "16777217", None),
        ("real", Type::Float, "1e300", None),
        ("real", Type::Text, "NaN", Some("NaN")),
        ("timestamptz", Type::Text, "2025-01-31 10:00", Some("2025-01-31 19:00:00+09")),
        ("timestamptz", Type::Timestamp, "2025-01-31 10:00", Some("2025-01-31 19:00:00+09")),
        ("timestamptz", Type::Date, "9999-12-31", Some("9999-12-31 09:00:00+09")),
        ("timestamptz", Type::Text, "9999-12-31 01:00:00Z", Some("9999-12-31 10:00:00+09")),
        ("timetz", Type::Timestamp, "2025-01-31 10:00", None),
        ("timetz", Type::Time, "10:00", Some("10:00:00+00")),
        ("timetz", Type::Text, "10:00:00+02", Some("10:00:00+02")),
        ("name", Type::Text, "éééééééééééééééééééééééééééééééé", None),
        ("\"char\"", Type::Text, "ab", None),
        ("\"char\"", Type::Text, "a", Some("a")),
        ("due", Type::Text, "today", None),
        ("int[]", Type::Text, "{1, 2}", Some("{1,2}")),
        ("jsonb", Type::Text, "[1.10]", Some("[1.10]")),
        ("text", Type::Decimal, "1.10", Some("1.10")),
    ];
    let url = Postgres::shared().database();
    Postgres::psql(
        &url,
        "CREATE DOMAIN workday AS date; CREATE DOMAIN due AS workday;
         DO $$ BEGIN
             EXECUTE format('ALTER DATABASE %I SET timezone = 9', current_database());
         END $$",
    );
    let scratch = Scratch::at(&url);
    // By binary COPY, by text COPY and by INSERT.
    check_fittings(&scratch, &cases, &[], "t");
    check_fittings(&scratch, &cases, &[("u", Type::Text)], "t");
    check_fittings(&scratch, &cases, &[], "seen");
}

#[test]
fn sqlite_gets_a_value_exactly_or_not_at_all() {
    let cases = [
        ("json", Type::Json, "1.10", None),
        ("json", Type::Json, "12345678901234567890123", None),
        ("json", Type::Json, "1e999999", None),
        ("json", Type::Json, "[1.10]", Some("[1.10]")),
        ("datetime", Type::Text, "garbage", None),
        ("datetime(6)", Type::Text, "2025-01-31T10:00", Some("2025-01-31 10:00:00")),
        ("timestamp with time zone", Type::Date, "2025-01-31", Some("2025-01-31 00:00:00+00:00")),
        ("timestamptz", Type::Date, "9999-12-31", Some("9999-12-31 00:00:00+00:00")),
        ("numeric(22, 2)", Type::Text, "1234567890123450000", Some("1234567890123450000")),
        ("numeric(20, 0)", Type::Text, "12345678901234567891", None),
    ];
    check_fittings(&Scratch::sqlite(), &cases, &[], "t");
}

#[test]
fn a_table_that_can_lose_committed_rows_is_refused() {
    let url = Postgres::shared().database();
    Postgres::psql(
        &url,
        "CREATE UNLOGGED TABLE fast (id int); CREATE VIEW seen AS SELECT * FROM fast;
         CREATE TABLE whole (id int) PARTITION BY RANGE (id);
         CREATE TABLE half PARTITION OF whole DEFAULT PARTITION BY RANGE (id);
         CREATE UNLOGGED TABLE leaf PARTITION OF half DEFAULT;
         CREATE FOREIGN DATA WRAPPER wrapper; CREATE SERVER other FOREIGN DATA WRAPPER wrapper;
         CREATE FOREIGN TABLE far (id int) SERVER other",
    );
    let (postgres, sqlite) = (Scratch::at(&url), Scratch::sqlite());
    for (scratch, table, cause, hint) in [
        (&postgres, "fast", "fast is UNLOGGED", "fast SET LOGGED"),
        (&postgres, "seen", "fast is UNLOGGED", "fast SET LOGGED"),
        (&postgres, "whole", "leaf is UNLOGGED", "leaf SET LOGGED"),
        (&postgres, "far", "foreign table", "write it there"),
        (&postgres, "pg_temp.t", "temporary", "another schema"),
        (&sqlite, "temp.t", "temporary", "another schema"),
    ] {
        let error = load(scratch.database.table(table).create(true), ID, &[&["1"]]).unwrap_err();
        assert!(error.message().contains(cause) && error.hint().unwrap().contains(hint), "{error}");
    }
    postgres.sql("ALTER TABLE leaf SET LOGGED");
    load(postgres.database.table("whole"), ID, &[&["1"]]).unwrap();
    assert_eq!(postgres.sql("SELECT id FROM leaf"), ["1"]);
}

#[test]
fn a_resume_needs_the_table_that_has_the_committed_rows() {
    for scratch in Scratch::all() {
        let launcher = Launcher::new(MemoryRepository::new());
        let attempt = |table: &str, rows: &[&[&str]]| {
            let writer = scratch.database.table(table).create(true);
            let step = loading(writer, 1, &[("id", Type::Text)], rows).unwrap();
            let job = Job::builder("job").step(step).build().unwrap();
            launcher.run(&job, JobParameters::new()).unwrap().failures().next().cloned()
        };
        let refused = |table, cause| {
            let error = attempt(table, &[&["1"], &["2"]]).unwrap();
            assert!(error.message().contains(cause), "{error}");
            assert!(error.hint().unwrap().contains("new instance"));
        };
        scratch.sql("CREATE TABLE other (id integer)");
        scratch.sql("CREATE TABLE t (id integer)");
        // Until a row is committed, the table may still change.
        assert_eq!(attempt("other", &[&["bad"]]).unwrap().class(), class::CONVERSION);
        assert_eq!(attempt("t", &[&["1"], &["bad"]]).unwrap().class(), class::CONVERSION);
        refused("other", "another table");
        scratch.sql("ALTER TABLE t RENAME TO kept");
        refused("t", "no such table now");
        scratch.sql("ALTER TABLE kept RENAME TO t");
        assert_eq!(attempt("T", &[&["1"], &["2"]]), None);
        assert_eq!(scratch.sql("SELECT id FROM t ORDER BY id"), ["1", "2"]);
    }
}

/// Writes the row "2" to its second table, and any other to its first.
#[derive(Clone)]
struct Router([TableWriter; 2]);

impl Writer<Row> for Router {
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.0.iter_mut().try_for_each(|table| table.open(schema, cx))
    }

    fn write(&mut self, rows: &[Row], cx: &mut ChunkContext<'_>) -> Result<()> {
        self.0[usize::from(rows[0].0 == ["2".into()])].write(rows, cx)
    }
}

#[test]
fn a_step_that_writes_two_tables_resumes_in_both() {
    for scratch in Scratch::all() {
        scratch.prepare(&["CREATE TABLE a (id integer)", "CREATE TABLE b (id integer)"]);
        let launcher = Launcher::new(MemoryRepository::new());
        let attempt = |rows: &[&[&str]]| {
            let router = Router(["a", "b"].map(|name| scratch.database.table(name)));
            let step = loading(router, 1, &[("id", Type::Text)], rows).unwrap();
            let job = Job::builder("job").step(step.connection(scratch.database.clone()));
            let execution = launcher.run(&job.build().unwrap(), JobParameters::new()).unwrap();
            execution.failures().next().cloned()
        };
        assert_eq!(attempt(&[&["1"], &["bad"]]).unwrap().class(), class::CONVERSION);
        assert_eq!(attempt(&[&["1"], &["2"], &["bad"]]).unwrap().class(), class::CONVERSION);
        assert_eq!(attempt(&[&["1"], &["2"], &["3"]]), None);
        assert_eq!(scratch.sql("SELECT a.id, b.id FROM a, b ORDER BY 1"), ["1|2", "3|2"]);
    }
}

#[test]
fn rows_that_the_database_drops_are_warned_of_once() {
    let (sqlite, url) = (Scratch::sqlite(), Postgres::shared().database());
    sqlite.sql("CREATE TABLE ignoring (id integer UNIQUE ON CONFLICT IGNORE)");
    sqlite.sql("CREATE TABLE keeping (id integer)");
    sqlite.sql("CREATE VIEW passing AS SELECT id FROM keeping");
    sqlite.sql(
        "CREATE TRIGGER pass INSTEAD OF INSERT ON passing
         BEGIN INSERT INTO keeping VALUES (new.id); END",
    );
    Postgres::psql(
        &url,
        "CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
         CREATE TABLE keeping (id int); CREATE TABLE triggered (id int);
         CREATE TRIGGER t BEFORE INSERT ON triggered FOR EACH ROW EXECUTE FUNCTION swallow();
         CREATE VIEW passing AS SELECT id FROM triggered;
         CREATE TABLE overruled (id int);
         CREATE RULE r AS ON INSERT TO overruled DO INSTEAD NOTHING",
    );
    let postgres = Scratch::at(&url);
    for (scratch, table, count) in [
        (&sqlite, "ignoring", 1),
        (&sqlite, "keeping", 0),
        (&sqlite, "passing", 0),
        (&postgres, "triggered", 1),
        (&postgres, "overruled", 1),
        (&postgres, "keeping", 0),
        (&postgres, "passing", 0),
    ] {
        assert_eq!(warnings(table), [""; 0]);
        let step = loading(scratch.database.table(table), 2, ID, &[&["1"][..]; 6]).unwrap();
        run(step, JobParameters::new()).unwrap();
        assert_eq!(warnings(table).len(), count, "{table}");
    }
}

#[test]
fn a_name_that_postgres_would_cut_is_refused() {
    let scratch = Scratch::postgres();
    let (longest, too_long) = ("n".repeat(63), "é".repeat(32));
    let create = |table: &str, column: &str| {
        load(scratch.database.table(table).create(true), &[(column, Type::Integer)], &[&["1"]])
    };
    create(&longest, &longest).unwrap();
    for (table, column) in [(&*format!("{longest}2"), &*longest), ("t", &too_long)] {
        let error = create(table, column).unwrap_err();
        assert!(error.message().contains("64 bytes, and PostgreSQL's limit is 63"), "{error}");
    }
    assert_eq!(scratch.sql(&format!("SELECT count(*) FROM {longest}")), ["1"]);
}

#[test]
fn sqlite_names_a_refused_row_among_many_whatever_its_table_does_about_conflicts() {
    let ids: Vec<_> = (1..=1300).map(|id| if id == 700 { 3 } else { id }.to_string()).collect();
    let rows: Vec<_> = ids.iter().map(|id| [id.as_str()]).collect();
    let rows: Vec<_> = rows.iter().map(|row| &row[..]).collect();
    for table in [
        "CREATE TABLE t (id integer UNIQUE)",
        "CREATE TABLE t (id integer UNIQUE ON CONFLICT FAIL)",
        "CREATE TABLE t (id integer UNIQUE ON CONFLICT ROLLBACK)",
    ] {
        let scratch = Scratch::sqlite();
        scratch.sql(table);
        let error = load(scratch.database.table("t"), ID, &rows).unwrap_err();
        assert_eq!((error.class(), error.item()), (class::UNIQUE, Some(699)), "{table}: {error}");
        load(scratch.database.table("t"), ID, &rows[..699]).unwrap();
        assert_eq!(scratch.sql("SELECT count(*), sum(id) FROM t"), ["699|244650"]);
    }
}

/// A step that writes the ids from 1 to 1000 in one chunk.
fn a_thousand_ids(scratch: &Scratch, table: &str) -> Step {
    let ids: Vec<_> = (1..=1000).map(|id| id.to_string()).collect();
    let rows: Vec<_> = ids.iter().map(|id| [id.as_str()]).collect();
    let rows: Vec<_> = rows.iter().map(|row| &row[..]).collect();
    loading(scratch.database.table(table), 10_000, ID, &rows).unwrap()
}

#[test]
fn postgres_takes_a_chunk_as_one_statement_wherever_that_can_be_told() {
    let scratch = Scratch::postgres();
    scratch.prepare(&[
        "CREATE TABLE plain (id bigint CHECK (id <> 700))",
        "CREATE TABLE tree (id bigint PRIMARY KEY, root bigint DEFAULT 1000 REFERENCES tree)",
    ]);

    let error = run(a_thousand_ids(&scratch, "plain"), JobParameters::new()).unwrap_err();
    assert_eq!((error.class(), error.item()), (class::CHECK, Some(699)), "{error}");
    assert_eq!(scratch.sql("SELECT count(*) FROM plain"), ["0"]);
    // Each row refers to the last.
    run(a_thousand_ids(&scratch, "tree"), JobParameters::new()).unwrap();
    assert_eq!(scratch.sql("SELECT count(*) FROM tree"), ["1000"]);
}

#[test]
fn a_connection_that_is_lost_behind_a_skip_condemns_no_further_record() {
    let scratch = Scratch::postgres();
    scratch.prepare(&[
        "CREATE TABLE t (id bigint CHECK (id <> 10))",
        "CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS
         $$ BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(1); RETURN NEW; END $$",
        "CREATE TRIGGER late BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.id = 700) EXECUTE FUNCTION hang_up()",
    ]);
    let step = a_thousand_ids(&scratch, "t");
    let error = run(step.skip(Skip::up_to(100).on("*")), JobParameters::new()).unwrap_err();
    assert_eq!(error.class(), class::CONNECTION, "{error}");
}
