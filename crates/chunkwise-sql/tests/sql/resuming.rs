//! Queries in their own order or a descending one, and where their restarts go on.

use chunkwise_core::{Reader, Type, Value, class};
use chunkwise_row::Row;
use chunkwise_sql::{QueryReader, Resume};
use chunkwise_testkit::conformance;

use crate::queries::Reading;
use crate::support::Scratch;

fn with_rows(scratch: &Scratch) {
    scratch.prepare(&[
        "CREATE TABLE t (id integer, day integer, paid integer)",
        "INSERT INTO t VALUES (2, 1, 0), (4, 2, 0), (1, 1, 0), (5, 3, 0), (3, 2, 0)",
    ]);
}

fn counted(scratch: &Scratch, sql: &str) -> QueryReader {
    scratch.query(sql, &[]).resume(Resume::Count)
}

fn ids(ids: &[i64]) -> Vec<Row> {
    ids.iter().map(|id| Row(vec![Value::Integer(*id)])).collect()
}

#[test]
fn a_query_with_no_key_keeps_its_order_and_conforms() {
    for scratch in Scratch::all() {
        with_rows(&scratch);
        let reader = || counted(&scratch, "SELECT id FROM t ORDER BY id % 2, id DESC -- so");
        conformance::reader(reader, &ids(&[4, 2, 5, 3, 1]));
        conformance::reader(|| reader().end_after(3), &ids(&[4, 2, 5]));
    }
    let postgres = Scratch::postgres();
    with_rows(&postgres);
    let cast = counted(&postgres, "SELECT ARRAY[id] FROM t WHERE id < 4 ORDER BY id DESC");
    assert_eq!(Reading::of(cast).unwrap().rest().unwrap(), ["{3}", "{2}", "{1}"]);
}

#[test]
fn a_restart_by_count_is_refused_unless_it_finds_the_same_rows() {
    let pay = "UPDATE t SET paid = 1 WHERE id <= 3";
    let cases = [
        ("SELECT id FROM t WHERE paid = 0 ORDER BY id", pay, None),
        ("SELECT id FROM t ORDER BY id", "DELETE FROM t WHERE id = 2", None),
        ("SELECT id FROM t ORDER BY id", "INSERT INTO t VALUES (0, 0, 0)", None),
        ("SELECT id FROM t ORDER BY id", "DELETE FROM t", None),
        // The third row's day is also the fourth's, so it does not tell which of them was read.
        ("SELECT day, paid FROM t ORDER BY day", "UPDATE t SET paid = 1", None),
        ("SELECT t.id, paid FROM t ORDER BY t.id ASC", pay, Some(["4|0", "5|0"])),
        ("SELECT id FROM t ORDER BY 0 + id", "UPDATE t SET id = 9 WHERE id = 4", Some(["5", "9"])),
    ];
    for scratch in Scratch::all() {
        for (sql, change, rest) in cases {
            with_rows(&scratch);
            let mut reading = Reading::of(counted(&scratch, sql)).unwrap();
            reading.some(3).unwrap();
            scratch.prepare(&[change]);
            let mut reading = reading.resume(counted(&scratch, sql)).unwrap();
            match rest {
                Some(rest) => assert_eq!(reading.rest().unwrap(), rest, "{sql}"),
                // Also a step that skips the error gets no further row.
                None => (0..2).for_each(move |_| {
                    assert!(
                        reading.some(1).unwrap_err().is(class::CHANGED_INPUT),
                        "{sql}: {change}"
                    )
                }),
            }
            scratch.prepare(&["DROP TABLE t"]);
        }
    }
}

#[test]
fn a_restart_from_the_top_reads_what_the_query_still_selects() {
    let scratch = Scratch::sqlite();
    with_rows(&scratch);
    let reader =
        || scratch.query("SELECT id FROM t WHERE paid = 0 ORDER BY id", &[]).resume(Resume::Top);
    let mut reading = Reading::of(reader()).unwrap();
    reading.some(3).unwrap();
    scratch.prepare(&["UPDATE t SET paid = 1 WHERE id IN (1, 3)"]);
    assert_eq!(reading.resume(reader()).unwrap().rest().unwrap(), ["2", "4", "5"]);
}

#[test]
fn a_key_may_descend_in_some_of_its_columns() {
    for scratch in Scratch::all() {
        with_rows(&scratch);
        let reader = |descending: &[&str]| {
            scratch.query("SELECT day, id FROM t", &["DAY", "id"]).descending(descending.to_vec())
        };
        let rows =
            |rows: [[i64; 2]; 5]| rows.map(|row| row.map(Value::from).into_iter().collect::<Row>());
        conformance::reader(|| reader(&["DAY"]), &rows([[3, 5], [2, 3], [2, 4], [1, 1], [1, 2]]));
        conformance::reader(|| reader(&["id"]), &rows([[1, 2], [1, 1], [2, 4], [2, 3], [3, 5]]));

        let mut reading = Reading::of(reader(&["id"])).unwrap();
        reading.some(1).unwrap();
        let refused = reading.resume(reader(&[])).err().unwrap();
        assert!(refused.message().contains("(DAY, id DESC), and it is now (DAY, id)"), "{refused}");
    }
}

#[test]
fn columns_take_the_names_of_properties() {
    let sql = "SELECT 1 AS customer_id, 2 AS ZIP_CODE, 3 AS firstname, :n AS NetTotal";
    let scratch = Scratch::sqlite();
    with_rows(&scratch);
    let mut reader =
        counted(&scratch, sql).values([("n", "x".into())]).property_names(["firstName"]);
    let mut scope = chunkwise_core::Scope::default();
    reader.open(None, &mut chunkwise_core::ChunkContext::detached(&mut scope)).unwrap();
    let schema = reader.schema().unwrap();
    let names: Vec<_> = schema.columns().iter().map(|column| column.name.as_str()).collect();
    assert_eq!(names, ["customerId", "zipCode", "firstName", "netTotal"]);
    assert_eq!(schema.columns()[3].ty, Type::Text);
}
