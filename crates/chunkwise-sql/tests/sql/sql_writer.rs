//! The writer that runs statements for each row or group.

use std::sync::Arc;

use chunkwise_core::protocol::Decider;
use chunkwise_core::{
    ChunkContext, Column, Error, JobParameters, Result, Schema, Type, Value, Writer, class,
};
use chunkwise_row::{Group, Row};
use chunkwise_sql::{Dialect, RowSql, Sql, SqlWriter};

use crate::modes::{skipped, with_rows};
use crate::support::{ID, Scratch, loading, run};

const ITEM: &[(&str, Type)] = &[("id", Type::Integer), ("n", Type::Decimal)];

pub fn writer(scratch: &Scratch, statements: &[&str]) -> SqlWriter {
    scratch.database.statements(statements.iter().map(|sql| Sql::parse(sql).unwrap()).collect())
}

fn write(writer: SqlWriter, columns: &[(&str, Type)], rows: &[&[&str]]) -> Result<(), Error> {
    run(loading(writer, 10_000, columns, rows)?, JobParameters::new().with("day", "2024-01-31"))
}

/// Creates `head` with a generated key, and returns the SQL that inserts `:id` and gives `:head`.
fn heads(scratch: &Scratch) -> &'static str {
    let key = match scratch.database.dialect() {
        Dialect::Postgres => "serial",
        Dialect::Mysql => "integer AUTO_INCREMENT",
        _ => "integer",
    };
    scratch.prepare(&[
        &format!("CREATE TABLE head (number {key} PRIMARY KEY, id integer UNIQUE)"),
        "CREATE TABLE line (head integer, n integer CHECK (n > 0), FOREIGN KEY (head) REFERENCES head (number))",
    ]);
    "INSERT INTO head (id) VALUES (:id) RETURNING number AS head"
}

const JOINED: &str = "SELECT id, n FROM head LEFT JOIN line ON head = number ORDER BY id, n";

#[test]
fn a_skipped_row_leaves_nothing_of_its_earlier_statements() {
    for size in [1, 3, 10] {
        for scratch in Scratch::all() {
            let writer =
                writer(&scratch, &[heads(&scratch), "INSERT INTO line VALUES (:head, :n)"]);
            let rows: &[&[&str]] =
                &[&["1", "10"], &["2", "0"], &["3", "0.5"], &["4", "40"], &["2", "20"]];
            let refused = skipped(loading(writer, size, ITEM, rows).unwrap());
            assert_eq!(refused, [(2, class::CHECK.to_owned()), (3, class::CONVERSION.to_owned())]);
            assert_eq!(scratch.sql(JOINED), ["1|10", "2|20", "4|40"]);
        }
    }
}

#[test]
fn each_row_sees_all_that_the_rows_before_it_did() {
    for scratch in Scratch::all() {
        scratch.prepare(&[
            "CREATE TABLE account (balance integer)",
            "INSERT INTO account VALUES (0)",
            "CREATE TABLE log (id integer, seen integer, day date)",
        ]);
        let writer = writer(
            &scratch,
            &[
                "UPDATE account SET balance = balance + :n",
                "SELECT balance AS seen FROM account",
                "INSERT INTO log VALUES (:id, :seen, :params.day)",
            ],
        );
        let rows: Vec<_> = (1..=1200).map(|id| [id.to_string(), "2.0".to_owned()]).collect();
        with_rows(&rows, |rows| write(writer, ITEM, rows)).unwrap();
        assert_eq!(
            scratch.sql("SELECT count(*), min(day) FROM log WHERE seen = 2 * id"),
            ["1200|2024-01-31"]
        );
    }
}

#[test]
fn a_foreign_key_does_not_find_a_later_rows_parent() {
    for scratch in Scratch::all() {
        scratch.prepare(&[
            "CREATE TABLE a (id integer PRIMARY KEY)",
            "CREATE TABLE b (n integer, FOREIGN KEY (n) REFERENCES a (id))",
        ]);
        let writer = writer(&scratch, &["INSERT INTO a VALUES (:id)", "INSERT INTO b VALUES (:n)"]);
        let step = loading(writer, 10, ITEM, &[&["1", "2"], &["2", "2"]]).unwrap();
        assert_eq!(skipped(step), [(1, class::FOREIGN_KEY.to_owned())]);
    }
}

#[test]
fn independent_statements_run_for_many_rows_at_once_on_postgres() {
    let scratch = Scratch::postgres();
    let writer = writer(&scratch, &[heads(&scratch), "INSERT INTO line VALUES (:head, :n)"]);
    write(writer, ITEM, &[&["1", "10"], &["2", "20"]]).unwrap();
    assert_eq!(scratch.sql(JOINED), ["1|10", "2|20"]);
    let heads_first =
        "SELECT max(head.cmin::text::int) < min(line.cmin::text::int) FROM head, line";
    assert_eq!(scratch.sql(heads_first), ["true"]);
}

#[test]
fn finding_no_row_is_missing_unless_allowed() {
    for scratch in Scratch::all() {
        scratch.prepare(&[
            "CREATE TABLE t (id integer, n integer)",
            "INSERT INTO t VALUES (1, 1), (7, 7), (7, 8)",
        ]);
        let rows: &[&[&str]] = &[&["1", "1"], &["2", "2"]];
        for sql in [
            "UPDATE t SET n = :n WHERE id = :id",
            "SELECT n AS m FROM t WHERE id = :id; SELECT :m",
            "DELETE FROM t WHERE id = :id",
        ] {
            let writer = writer(&scratch, &[sql]);
            let error = write(writer.clone(), ITEM, rows).unwrap_err();
            assert_eq!((error.class(), error.place()), (class::MISSING, Some("rows:2")), "{error}");
            assert!(error.message().contains("statement 1"), "{error}");
            write(writer.allow_no_rows(true), ITEM, rows).unwrap();
        }
        let strict =
            RowSql::from(Sql::parse("DELETE FROM t WHERE id = :id").unwrap()).allow_no_rows(false);
        let strict = scratch.database.statements(vec![strict]).allow_no_rows(true);
        assert!(write(strict, ITEM, rows).unwrap_err().is(class::MISSING));
        let several = writer(&scratch, &["SELECT n AS m FROM t WHERE id = :id", "SELECT :m"]);
        assert!(write(several, ID, &[&["7"]]).unwrap_err().message().contains("returned 2 rows"));
    }
}

#[test]
fn a_value_that_does_not_fit_names_its_statement_row_and_column() {
    let columns = [("good", Type::Text), ("n", Type::Decimal), ("at", Type::Timestamp)];
    for scratch in Scratch::all() {
        scratch.prepare(&[
            "CREATE TABLE t (whole integer, brief varchar(3), day date, price numeric(3, 2))",
            "INSERT INTO t (whole) VALUES (1)",
        ]);
        for (sql, column) in [
            ("INSERT INTO t (brief, whole) VALUES (upper(:good), :n)", "whole"),
            ("INSERT INTO t VALUES (1, :n, NULL, NULL)", "brief"),
            ("INSERT INTO t (day) SELECT :at", "day"),
            ("UPDATE t SET brief = CASE WHEN whole > 0 THEN 'a' END, \"price\" = :n", "price"),
            ("UPDATE t SET whole = whole - :n", "whole"),
        ] {
            let rows: &[&[&str]] =
                &[&["a", "1", "2024-01-31 00:00:00"], &["b", "12.5", "2024-01-31 10:00:00"]];
            let quote = if scratch.database.dialect() == Dialect::Mysql { "`" } else { "\"" };
            let error =
                write(writer(&scratch, &["SELECT 1", &sql.replace('"', quote)]), &columns, rows)
                    .unwrap_err();
            assert_eq!(
                (error.class(), error.place()),
                (class::CONVERSION, Some("rows:2")),
                "{error}"
            );
            assert!(error.message().contains(&format!("statement 2: column {column}")), "{error}");
        }
    }
}

#[test]
fn values_keep_their_types_in_expressions_on_postgres() {
    let scratch = Scratch::postgres();
    scratch.prepare(&["CREATE TABLE t (cents bigint, day date, note text, u uuid)"]);
    let columns = [("id", Type::Integer), ("n", Type::Decimal), ("text", Type::Text)];
    let writer = writer(
        &scratch,
        &[
            "INSERT INTO t (cents, note) SELECT :n * 100, :text WHERE :text IS NOT NULL",
            "UPDATE t SET day = date '2024-01-01' + :id",
            "UPDATE t SET u = :text",
        ],
    );
    let uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
    write(writer.clone(), &columns, &[&["2", "1.25", uuid]]).unwrap();
    assert_eq!(
        scratch.sql("SELECT cents, day, u::text FROM t"),
        [format!("125|2024-01-03|{uuid}")]
    );
    let error = write(writer, &columns, &[&["2", "1.25", "nonsense"]]).unwrap_err();
    assert!(error.message().contains("statement 3: column u"), "{error}");
}

#[test]
fn a_procedure_hands_on_its_out_values_on_postgres() {
    let scratch = Scratch::postgres();
    heads(&scratch);
    scratch.prepare(&["CREATE PROCEDURE post(given integer, OUT head integer) LANGUAGE sql
        AS 'INSERT INTO head (id) VALUES (given) RETURNING number'"]);
    let writer = writer(&scratch, &["CALL post(:id, NULL)", "INSERT INTO line VALUES (:head, :n)"]);
    write(writer, ITEM, &[&["5", "50"], &["6", "60"]]).unwrap();
    assert_eq!(scratch.sql(JOINED), ["5|50", "6|60"]);
}

#[test]
fn what_cannot_run_is_refused_before_any_row() {
    for scratch in Scratch::all() {
        scratch.prepare(&["CREATE TABLE t (id integer)"]);
        for (sql, words) in [
            ("INSERT INTO t VALUES (:nope)", "`:nope` is no column"),
            ("INSERT INTO t VALUES (:params.nope)", "`:params.nope`"),
            ("INSERT INTO t VALUES (:job.nope)", "`:job.nope`"),
            ("INSERT INTO nope VALUES (:id)", "nope"),
            ("/* first */ DROP TABLE t", "DROP cannot run for each row"),
            ("SAVEPOINT mine", "SAVEPOINT cannot"),
        ] {
            let error = write(writer(&scratch, &[sql]), ID, &[]).unwrap_err();
            assert!(error.is(class::CONFIG) && error.message().contains(words), "{error}");
        }
        let each = RowSql::from(Sql::parse("SELECT 1").unwrap()).each(true);
        let error = write(scratch.database.statements(vec![each]), ID, &[]).unwrap_err();
        assert!(error.message().contains("`each` needs groups"), "{error}");
    }
}

/// Makes a group of each row, with a member for each of the numbers in its second column.
#[derive(Clone)]
struct Grouped(SqlWriter);

impl Writer<Row> for Grouped {
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        let members = Schema::new([Column::new("n", Type::Integer)])?;
        Writer::<Group>::open(
            &mut self.0,
            Some(&schema.unwrap().clone().of_groups(Some(members))),
            cx,
        )
    }

    fn write(&mut self, rows: &[Row], cx: &mut ChunkContext<'_>) -> Result<()> {
        let member = |n: &str| Row(vec![Value::parse(n, Type::Integer).unwrap()]);
        let members = |row: &Row| row.0[1].to_string().split(' ').map(member).collect();
        let groups =
            rows.iter().map(|row| Group { row: row.clone(), members: Arc::new(members(row)) });
        self.0.write(&groups.collect::<Vec<_>>(), cx)
    }

    fn decider(&self) -> Option<Arc<dyn Decider>> {
        Writer::<Group>::decider(&self.0)
    }
}

#[test]
fn the_members_of_a_group_get_its_generated_key() {
    let columns = [("id", Type::Integer), ("n", Type::Text)];
    for lines in [
        "INSERT INTO line VALUES (:head, :n)",
        "SELECT :n AS m; INSERT INTO line VALUES (:head, :m)",
    ] {
        for scratch in Scratch::all() {
            let sql = |text| RowSql::from(Sql::parse(text).unwrap());
            let writer = Grouped(
                scratch.database.statements(vec![sql(heads(&scratch)), sql(lines).each(true)]),
            );
            let step = || {
                loading(
                    writer.clone(),
                    10,
                    &columns,
                    &[&["1", "1 2"], &["2", "3 0 4"], &["3", "5"]],
                )
                .unwrap()
            };
            let error = run(step(), JobParameters::new()).unwrap_err();
            assert!(error.message().contains(", member 2: "), "{error}");
            assert_eq!(skipped(step()), [(2, class::CHECK.to_owned())]);
            assert_eq!(scratch.sql(JOINED), ["1|1", "1|2", "3|5"]);
        }
    }
}

#[test]
fn text_fields_reach_typed_columns_by_loose_names_and_by_number() {
    let columns = ["customer_id", "Amount", "day", "note"].map(|name| (name, Type::Text));
    for scratch in Scratch::all() {
        scratch.prepare(&[
            "CREATE TABLE t (id integer, amount decimal(9, 2), day date, note text, tag text)",
        ]);
        let insert =
            writer(&scratch, &["INSERT INTO t VALUES (:customerId, :amount, :_3, :note, :day)"]);
        let insert = insert.values([("day", "mine".into())]);
        let rows: &[&[&str]] = &[&["007", "1.25", "2024-01-31", "a"], &["8", "", " ", ""]];
        let strict = write(insert.clone().blank_is_null(true), &columns, rows).unwrap_err();
        assert!(strict.message().contains("`:customerId` is no column"), "{strict}");
        let insert = insert.loose_names(true);
        assert!(write(insert.clone(), &columns, rows).unwrap_err().is(class::CONVERSION));
        write(insert.blank_is_null(true), &columns, rows).unwrap();
        assert_eq!(
            scratch.sql("SELECT * FROM t ORDER BY id"),
            ["7|1.25|2024-01-31|a|mine", "8|NULL|NULL||mine"]
        );
    }
}

#[test]
fn an_insert_that_adds_no_row_is_an_error_only_if_rows_are_required() {
    for scratch in Scratch::all() {
        scratch.prepare(&["CREATE TABLE t (id integer)"]);
        let copy = writer(&scratch, &["INSERT INTO t SELECT id FROM t WHERE id = :id"]);
        write(copy.clone(), ID, &[&["1"]]).unwrap();
        assert!(write(copy.require_rows(true), ID, &[&["1"]]).unwrap_err().is(class::MISSING));
    }
}
