use chunkwise_core::{Type, class};
use chunkwise_sql::Dialect;
use test_servers::Postgres;

use crate::support::{Scratch, load};

const ID: &[(&str, Type)] = &[("id", Type::Integer)];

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
    for scratch in Scratch::both() {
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
fn a_violation_at_commit_is_a_failure() {
    for scratch in Scratch::both() {
        scratch.sql("CREATE TABLE parent (id integer PRIMARY KEY)");
        scratch
            .sql("CREATE TABLE child (id integer REFERENCES parent DEFERRABLE INITIALLY DEFERRED)");
        let error = load(scratch.database.table("child"), ID, &[&["1"]]).unwrap_err();
        assert_eq!(error.class(), class::FOREIGN_KEY, "{error}");
        assert_eq!(scratch.sql("SELECT count(*) FROM child"), ["0"]);
    }
}

#[test]
fn a_missing_table_or_column_says_what_to_do() {
    for scratch in Scratch::both() {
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
    for (table, columns) in
        [("by_binary", typed), ("by_text", typed.map(|(name, _)| (name, Type::Text)))]
    {
        scratch.sql(&format!(
            "CREATE TABLE {table} (n serial, a numeric, b smallint, c date, d timestamp)"
        ));
        load(scratch.database.table(table), &columns, &rows).unwrap();
    }
    let stored = |table| scratch.sql(&format!("SELECT t::text FROM {table} t ORDER BY n"));
    assert_eq!(stored("by_binary"), stored("by_text"));

    let error = load(scratch.database.table("by_binary"), &typed[1..2], &[&["-32768"], &["32768"]])
        .unwrap_err();
    assert_eq!((error.class(), error.item()), (class::CONVERSION, Some(1)));
}
