//! What arrives in the columns of MySQL and MariaDB, by `INSERT` and by `LOAD DATA`.

use chunkwise_core::protocol::Decider;
use chunkwise_core::{Type, Value, class};
use chunkwise_sql::Mode;
use test_servers::MariaDb;

use crate::modes::with_rows;
use crate::support::{ID, Scratch, load};

/// So few rows go in by `INSERT`, and so many by `LOAD DATA`.
const SIZES: [usize; 2] = [3, 100];
const UUID: &str = "123e4567-e89b-12d3-a456-426614174000";
const NINES: &str = "99999999999999999999999999999999999.999999999999999999999999999999";

/// A column's type, a value's type and text, and what is read back unless the value is refused.
type Fitting = (&'static str, Type, &'static str, Option<&'static str>);

const FITTINGS: &[Fitting] = &[
    ("tinyint", Type::Integer, "128", None),
    ("int unsigned", Type::Integer, "-1", None),
    ("int", Type::Decimal, "1.5", None),
    ("int", Type::Text, "1e1x", None),
    ("bigint unsigned", Type::Text, "18446744073709551615", Some("18446744073709551615")),
    ("bigint unsigned", Type::Decimal, "18446744073709551616", None),
    ("boolean", Type::Text, "true", Some("1")),
    ("boolean", Type::Boolean, "false", Some("0")),
    ("year", Type::Integer, "24", None),
    ("year", Type::Integer, "2024", Some("2024")),
    ("bit(1)", Type::Boolean, "true", Some("1")),
    ("bit(10)", Type::Integer, "1023", Some("1023")),
    ("bit(10)", Type::Integer, "1024", None),
    ("bit(64)", Type::Decimal, "18446744073709551615", Some("18446744073709551615")),
    ("decimal(65, 30)", Type::Decimal, NINES, Some(NINES)),
    ("decimal(5, 2)", Type::Text, "-1.005", Some("-1.01")),
    ("decimal(5, 2)", Type::Decimal, "999.995", None),
    ("decimal(5, 2) unsigned", Type::Decimal, "-1", None),
    ("decimal(5, 2)", Type::Text, "NaN", None),
    ("double", Type::Float, "1.7976931348623157e308", Some("1.7976931348623157e+308")),
    ("double", Type::Float, "Infinity", None),
    ("double", Type::Integer, "9007199254740993", None),
    ("float", Type::Decimal, "0.1", Some("0.1")),
    ("float", Type::Float, "16777217", None),
    ("date", Type::Text, "0000-00-00", None),
    ("date", Type::Text, "24/01/31", None),
    ("date", Type::Timestamp, "2025-01-31 23:59:30", None),
    ("date", Type::Date, "0001-01-01", Some("0001-01-01")),
    ("time", Type::Time, "23:59:59.5", None),
    ("time(1)", Type::Time, "23:59:59.5", Some("23:59:59.5")),
    ("datetime(3)", Type::Text, "2025-01-31 10:00:00.1234", None),
    ("datetime", Type::Timestamptz, "2025-01-31 10:00:00+02", Some("2025-01-31 08:00:00")),
    ("datetime(6)", Type::Text, "9999-12-31 23:59:59.999999", Some("9999-12-31 23:59:59.999999")),
    ("timestamp", Type::Text, "2025-01-31 10:00:00+02", Some("2025-01-31 08:00:00+00")),
    ("timestamp", Type::Timestamp, "1970-01-01 00:00:00", None),
    ("timestamp", Type::Date, "2200-01-01", None),
    ("timestamp", Type::Date, "9999-12-31", None),
    ("varchar(3)", Type::Text, "é김😀", Some("é김😀")),
    ("varchar(3)", Type::Text, "abc ", None),
    ("text", Type::Text, "\\N\t\n\r\0\\", Some("\\N\t\n\r\0\\")),
    ("text", Type::Text, "", Some("")),
    ("text", Type::Decimal, "1.10", Some("1.10")),
    ("text character set latin1", Type::Text, "é€", Some("é€")),
    ("text character set latin1", Type::Text, "김", None),
    ("varchar(9) character set utf8mb3", Type::Text, "😀", None),
    ("enum('a', 'it''s', 'b\\\\c')", Type::Text, "it's", Some("it's")),
    ("enum('a', 'it''s', 'b\\\\c')", Type::Text, "b\\c", Some("b\\c")),
    ("enum('a', 'b')", Type::Text, "A", None),
    ("enum('a', 'b')", Type::Integer, "2", None),
    ("enum('2', '1')", Type::Integer, "1", Some("1")),
    ("set('a', 'b')", Type::Text, "b,a", Some("a,b")),
    ("set('a', 'b')", Type::Text, "3", None),
    ("blob", Type::Bytes, "\\x00ff5c090a", Some("\\x00ff5c090a")),
    ("varbinary(2)", Type::Bytes, "\\x", Some("\\x")),
    ("varbinary(2)", Type::Bytes, "\\x010203", None),
    ("binary(2)", Type::Bytes, "\\x01", None),
    ("binary(16)", Type::Text, UUID, Some("\\x123e4567e89b12d3a456426614174000")),
    (
        "json",
        Type::Json,
        r#"["\"1e999", 18446744073709551615]"#,
        Some(r#"["\"1e999", 18446744073709551615]"#),
    ),
];

const ON_MARIADB: &[Fitting] = &[
    ("uuid", Type::Text, UUID, Some(UUID)),
    ("uuid", Type::Text, "123e4567", None),
    ("json", Type::Json, "[0.12345678901234567890]", Some("[0.12345678901234567890]")),
];
const ON_MYSQL: &[Fitting] =
    &[("json", Type::Json, "[0.12345678901234567890]", None), ("json", Type::Text, "[", None)];

#[test]
fn a_value_arrives_exactly_or_not_at_all_however_lax_the_server_is() {
    let server = MariaDb::start(&[
        "--sql-mode=ANSI_QUOTES,NO_BACKSLASH_ESCAPES",
        "--default-time-zone=+09:00",
    ]);
    let scratch = Scratch::at(&server.database());
    let own = if MariaDb::is_mysql() { ON_MYSQL } else { ON_MARIADB };
    for &(declared, ty, text, stored) in FITTINGS.iter().chain(own) {
        scratch.prepare(&[
            "DROP TABLE IF EXISTS t",
            &format!("CREATE TABLE t (id int PRIMARY KEY, v {declared} NULL)"),
        ]);
        let inserts = SIZES.map(|size| (size, Mode::Insert));
        for (size, mode) in inserts.into_iter().chain([(3, Mode::Upsert), (3, Mode::Update)]) {
            if mode != Mode::Insert {
                scratch.sql("REPLACE INTO t (id) VALUES (0), (1), (2)");
            }
            let mut rows: Vec<_> =
                (0..size).map(|id| [id.to_string(), "NULL".to_owned()]).collect();
            rows[size - 2][1] = text.to_owned();
            let case = format!("{mode:?} of {ty} {text} into {declared} among {size}");
            let writer = scratch.database.table("t").mode(mode);
            match (with_rows(&rows, |rows| load(writer, &[ID[0], ("v", ty)], rows)), stored) {
                (Ok(()), Some(stored)) => {
                    assert_eq!(
                        scratch.sql("SELECT v FROM t WHERE v IS NOT NULL"),
                        [stored],
                        "{case}"
                    );
                    scratch.sql("DELETE FROM t");
                }
                (Err(error), None) => {
                    assert_eq!(
                        (error.class(), error.item()),
                        (class::CONVERSION, Some(size - 2)),
                        "{case}: {error}"
                    );
                    let names = ["column v", "column 'v'", "`v`"];
                    assert!(
                        names.iter().any(|name| error.message().contains(name)),
                        "{case}: {error}"
                    );
                }
                (outcome, _) => panic!("{case}: {outcome:?}"),
            }
        }
    }
}

#[test]
fn null_and_zero_become_no_default_and_a_missing_column_gets_none() {
    let scratch = Scratch::mariadb();
    scratch.prepare(&[
        "CREATE TABLE t (id int AUTO_INCREMENT KEY, at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP, n int NOT NULL DEFAULT 7)",
        "CREATE TABLE needy (id int, n int NOT NULL)",
        "CREATE TABLE computed (n int, id int AS (n + 1))",
    ]);
    for size in SIZES {
        for name in ["id", "at", "n"] {
            let error = load(
                scratch.database.table("t"),
                &[(name, Type::Text)],
                &vec![&["NULL"][..]; size],
            )
            .unwrap_err();
            assert_eq!((error.class(), error.item()), (class::NOT_NULL, Some(0)), "{error}");
        }
        let ids: Vec<_> = (0..size).map(|id| id.to_string()).collect();
        let rows: Vec<_> = ids.iter().map(|id| [id.as_str()]).collect();
        let rows: Vec<_> = rows.iter().map(|row| &row[..]).collect();
        load(scratch.database.table("t"), ID, &rows).unwrap();
        assert_eq!(scratch.sql("SELECT id FROM t WHERE n = 7 ORDER BY id"), ids);
        scratch.sql("DELETE FROM t");
        for (table, cause) in
            [("needy", "'n' doesn't have a default"), ("computed", "is generated")]
        {
            let error = load(scratch.database.table(table), ID, &rows).unwrap_err();
            assert!(error.is(class::CONFIG) && error.message().contains(cause), "{error}");
        }
    }
}

#[test]
fn every_type_arrives_in_a_created_table() {
    let values = [
        "\\N\ttab\nline\r\\. O'Brien 김 😀",
        "-9223372036854775808",
        "-12345678901234567890123456789.000100000000000000000000000000",
        "1.5e-07",
        "1",
        "2024-02-29",
        "23:59:59.999999",
        "2024-02-29 10:00:00",
        "2024-02-29 10:00:00+00",
        "\\x00ff5c",
        "{\"a\\\\\": 1.5}",
    ];
    let names: Vec<_> = Type::ALL.iter().map(|ty| format!("A `{ty}`? :x")).collect();
    let columns: Vec<_> = names.iter().map(String::as_str).zip(Type::ALL.iter().copied()).collect();
    for size in SIZES {
        let scratch = Scratch::mariadb();
        load(
            scratch.database.table("Odd; `name`").create(true),
            &columns,
            &vec![&values[..]; size],
        )
        .unwrap();
        assert_eq!(
            scratch.sql("SELECT * FROM `Odd; ``name```"),
            vec![values.join("|").replace("+00", ""); size]
        );
    }
}

#[test]
fn load_data_is_used_where_the_server_allows_it_and_packets_keep_within_its_limit() {
    let server = MariaDb::start(&["--max-allowed-packet=65536"]);
    let scratch = Scratch::at(&server.database());
    scratch.sql("CREATE TABLE t (v longtext)");
    let (long, longest, too_long) = ("x".repeat(5000), "x".repeat(60_000), "x".repeat(70_000));
    let (long, longest, too_long) = ([&*long], [&*longest], [&*too_long]);
    let loads = || scratch.sql("SHOW GLOBAL STATUS LIKE 'Com_load'");
    for allowed in ["ON", "OFF"] {
        scratch.prepare(&["DELETE FROM t", &format!("SET GLOBAL local_infile = {allowed}")]);
        let write =
            |rows: &[&[&str]]| load(scratch.database.table("t"), &[("v", Type::Text)], rows);
        let (before, mut rows) = (loads(), vec![&long[..]; 100]);
        write(&rows).unwrap();
        assert_eq!(loads() != before, allowed == "ON");
        rows[70] = &longest;
        write(&rows).unwrap();
        rows[70] = &too_long;
        let error = write(&rows).unwrap_err();
        assert_eq!((error.class(), error.item()), (class::CONVERSION, Some(70)), "{error}");
        assert_eq!(scratch.sql("SELECT count(*), sum(length(v)) FROM t"), ["200|1055000"]);
    }
}

#[test]
fn bound_values_stay_exact_and_stored_ones_are_not_guessed_at() {
    let url = MariaDb::shared().database();
    let mut session = Scratch::at(&url).database.connect().unwrap();
    let amount = Value::parse("12345678901234567890.01", Type::Decimal).unwrap();
    let row = session.query("SELECT ? * 3, ?", &[amount, vec![0xff_u8].into()]).unwrap().remove(0);
    assert_eq!(
        row.iter().map(Value::to_string).collect::<Vec<_>>(),
        ["37037036703703703670.03", "\\xff"]
    );
    MariaDb::sql(
        &url,
        "SET sql_mode = ''; CREATE TABLE t (d date, t time); INSERT INTO t VALUES (0, '25:00')",
    );
    for column in ["d", "t"] {
        let error = session.query(&format!("SELECT {column} FROM t"), &[]).unwrap_err();
        assert!(
            error.is(class::CONVERSION) && error.message().contains(&format!("column {column}")),
            "{error}"
        );
    }
}
