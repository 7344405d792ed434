//! Values go from each database to each other one, directly and through a CSV file.

use chunkwise_core::{JobParameters, Scope, Step, Type};
use chunkwise_files::{CsvReader, CsvWriter};
use chunkwise_sql::{Dialect, QueryReader, TableWriter};
use tempfile::TempDir;

use crate::queries::{Reading, copies};
use crate::support::{Scratch, load, run};

/// A column's name, its type in SQLite, PostgreSQL and MySQL, and two values as they are read back.
type Case = (&'static str, [&'static str; 3], [&'static str; 2]);

const CASES: &[Case] = &[
    ("Order", ["INTEGER", "bigint", "bigint"], ["-9223372036854775808", "9223372036854775807"]),
    ("two words", ["TEXT", "text", "longtext"], ["", " Zoë 🦀, \"a\"\r\n\\N\t\\ "]),
    ("a\"b`c.d", ["VARCHAR(9)", "varchar(9)", "varchar(9)"], ["007", "\\."]),
    ("small", ["SMALLINT", "smallint", "tinyint unsigned"], ["0", "255"]),
    ("unsigned", ["TEXT", "numeric(20)", "bigint unsigned"], ["0", "18446744073709551615"]),
    ("money", ["DECIMAL(12, 2)", "numeric(12, 2)", "decimal(12, 2)"], ["-0.10", "9999999999.00"]),
    (
        "long",
        ["TEXT", "numeric", "decimal(65, 30)"],
        [
            "-12345678901234567890123456789012345.123456789012345678901234567890",
            "0.000000000000000000000000000001",
        ],
    ),
    ("double", ["REAL", "float8", "double"], ["0.30000000000000004", "-1.5"]),
    ("single", ["REAL", "real", "float"], ["0.1", "16777216"]),
    ("day", ["DATE", "date", "date"], ["1000-01-01", "9999-12-31"]),
    ("clock", ["TIME", "time", "time(6)"], ["00:00:00", "23:59:59.999999"]),
    (
        "moment",
        ["DATETIME", "timestamp", "datetime(6)"],
        ["1969-12-31 23:59:59.000001", "9999-12-31 23:59:59"],
    ),
    (
        "instant",
        ["TIMESTAMPTZ", "timestamptz", "timestamp(6) NULL"],
        ["2024-03-31 01:30:00.000001+00", "2024-10-27 00:30:00+00"],
    ),
    ("bytes", ["BLOB", "bytea", "longblob"], ["\\x", "\\x00ff5c780a22"]),
    (
        "uuid",
        ["UUID", "uuid", "char(36)"],
        ["123e4567-e89b-12d3-a456-426614174000", "00000000-0000-0000-0000-000000000000"],
    ),
    ("json", ["JSON", "json", "json"], ["{\"a\": [1, \"é\\n\", null]}", "null"]),
    ("jsonb", ["TEXT", "jsonb", "json"], ["{\"a\": {\"b\": true}}", "\"text\""]),
    ("mood", ["TEXT", "mood", "enum('sad', 'so so')"], ["so so", "sad"]),
    ("numbers", ["TEXT", "int[]", "text"], ["{{1,2},{3,NULL}}", "{}"]),
    ("texts", ["TEXT", "text[]", "text"], ["{\"a,b\",\"\",\"NULL\",\"\\\"\"}", "{a}"]),
    ("span", ["TEXT", "interval", "text"], ["1 year 2 mons -3 days +04:05:06.5", "00:00:00"]),
    ("flag", ["BOOLEAN", "boolean", "boolean"], ["true", "false"]),
];

/// A database with a table of all the cases, whose name needs a schema or quotes.
struct Side {
    scratch: Scratch,
    at: usize,
}

impl Side {
    fn all() -> Vec<Self> {
        let sides = Scratch::all().into_iter().enumerate();
        let sides: Vec<_> = sides.map(|(at, scratch)| Self { scratch, at }).collect();
        let postgres = &sides[1].scratch;
        let name = &postgres.sql("SELECT current_database()")[0];
        postgres.prepare(&[
            "CREATE TYPE mood AS ENUM ('sad', 'so so')",
            "CREATE SCHEMA \"My Shop\"",
            &format!("ALTER DATABASE {name} SET TimeZone = 'Europe/Berlin'"),
            &format!("ALTER DATABASE {name} SET DateStyle = 'SQL, DMY'"),
            &format!("ALTER DATABASE {name} SET IntervalStyle = 'iso_8601'"),
        ]);
        sides
    }

    fn quoted(&self, name: &str) -> String {
        let quote = if self.scratch.database.dialect() == Dialect::Mysql { "`" } else { "\"" };
        format!("{quote}{}{quote}", name.replace(quote, &quote.repeat(2)))
    }

    fn schema(&self) -> String {
        match self.scratch.database.dialect() {
            Dialect::Sqlite => "main".to_owned(),
            Dialect::Postgres => "My Shop".to_owned(),
            _ => self.scratch.sql("SELECT database()").remove(0),
        }
    }

    fn path(&self, table: &str) -> String {
        format!("{}.{}", self.quoted(&self.schema()), self.quoted(table))
    }

    fn writer(&self, table: &str) -> TableWriter {
        self.scratch.database.table(format!("{}.{table}", self.schema()))
    }

    fn declare(&self, table: &str) -> TableWriter {
        let column = |(name, types, _): &Case| format!("{} {}", self.quoted(name), types[self.at]);
        let columns = CASES.iter().map(column).collect::<Vec<_>>().join(", ");
        self.scratch
            .prepare(&[&format!("CREATE TABLE {} (id integer, {columns})", self.path(table))]);
        self.writer(table)
    }

    fn reader(&self, table: &str) -> QueryReader {
        self.scratch.query(&format!("SELECT * FROM {}", self.path(table)), &["id"])
    }

    /// The table's rows, with the `types` that the database has no column for.
    fn rows(&self, table: &str, types: &[(String, Type)]) -> Vec<String> {
        Reading::of(self.reader(table).types(types.to_vec())).and_then(Reading::rest).unwrap()
    }
}

fn copy(reader: QueryReader, writer: TableWriter) {
    let step = Step::chunk("copy", 2).reader(copies(reader));
    run(step.writer(writer), JobParameters::new()).unwrap();
}

#[test]
fn each_type_arrives_exactly_between_any_two_databases() {
    let row = |id, value: &dyn Fn(&Case) -> &'static str| {
        [id].into_iter().chain(CASES.iter().map(value)).collect::<Vec<_>>()
    };
    let rows = [row("1", &|case| case.2[0]), row("2", &|case| case.2[1]), row("3", &|_| "NULL")];
    let expected = rows.each_ref().map(|row| row.join("|"));
    let ty = |name| match name {
        "bytes" => Type::Bytes,
        "flag" => Type::Boolean,
        _ => Type::Text,
    };
    let columns: Vec<_> =
        row("id", &|case| case.0).into_iter().map(|name| (name, ty(name))).collect();
    let flag = [("flag".to_owned(), Type::Boolean)];

    let (sides, folder) = (Side::all(), TempDir::new().unwrap());
    for from in &sides {
        load(from.declare("the source"), &columns, &rows.each_ref().map(|row| &row[..])).unwrap();
        assert_eq!(from.rows("the source", &flag), expected, "{}", from.at);
        let reader = from.reader("the source");
        let schema = reader.columns(&Scope::default()).unwrap();
        let types: Vec<_> = schema.columns().iter().map(|c| (c.name.clone(), c.ty)).collect();

        let file = folder.path().join(format!("{}.csv", from.at));
        let (source, path) = (reader.clone(), file.clone());
        let export = Step::chunk("export", 2).reader(copies(source));
        run(export.writer_with(move |_| Ok(CsvWriter::create(&path))), JobParameters::new())
            .unwrap();

        for to in &sides {
            let [direct, filed, made] =
                ["direct", "filed", "made"].map(|way| format!("{way} {} to {}", from.at, to.at));
            copy(reader.clone(), to.declare(&direct));
            assert_eq!(to.rows(&direct, &flag), expected, "{direct}");

            let file = file.clone();
            let import = Step::chunk("import", 2)
                .reader(move |_| Ok(CsvReader::open(&file).types([("bytes", Type::Bytes)])));
            run(import.writer(to.declare(&filed)), JobParameters::new()).unwrap();
            assert_eq!(to.rows(&filed, &flag), expected, "{filed}");

            // MySQL pads the decimals of a table that chunkwise makes, so these compare as values.
            copy(reader.clone(), to.writer(&made).create(true));
            let values =
                |reader| Reading::of(reader).unwrap().map(Result::unwrap).collect::<Vec<_>>();
            assert_eq!(
                values(to.reader(&made).types(types.clone())),
                values(reader.clone()),
                "{made}"
            );
        }
    }
}

#[test]
fn decimals_of_any_length_are_read_as_postgres_prints_them() {
    let (postgres, sqlite) = (Scratch::postgres(), Scratch::sqlite());
    let mut random = fastrand::Rng::with_seed(1);
    let mut digits = |most| {
        let digit = |random: &mut fastrand::Rng| if random.bool() { '0' } else { random.digit(10) };
        (0..random.usize(..=most)).map(|_| digit(&mut random)).collect::<String>()
    };
    let rows = (0..3000).map(|id| {
        let most = [4, 12, 22, 400][id % 4];
        format!("({id}, {}0{}.{})", ["", "-", ""][id % 3], digits(most), digits(most))
    });
    postgres.prepare(&[
        "CREATE TABLE t (id integer, v numeric)",
        &format!("INSERT INTO t VALUES {}", rows.collect::<Vec<_>>().join(", ")),
    ]);
    copy(postgres.query("SELECT * FROM t", &["id"]), sqlite.database.table("t").create(true));
    let printed = postgres.sql("SELECT id, v::text FROM t ORDER BY id");
    for (found, printed) in sqlite.sql("SELECT * FROM t ORDER BY id").iter().zip(&printed) {
        assert_eq!(found, printed);
    }
    assert_eq!(sqlite.sql("SELECT count(*) FROM t"), ["3000"]);
}
