//! Lookups, groups, several writers and totals.

use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{Launcher, Value};

use crate::{Folder, assert_refused};

const HEAD: &str = r#"name = "j"
parameters = { size = { type = "integer", default = 100 } }
connections = { db = "sqlite:db", other = "sqlite:other" }
[[step]]
name = "a"
commit-interval = "${params.size}"
"#;

fn folder(step: &str, input: &str) -> Folder {
    let reader = r#"reader = { type = "csv", path = "in.csv", types = { n = "integer" } }
skip = { limit = 100, include = ["data"] }"#;
    Folder::with_job(format!("{HEAD}{reader}\n{step}")).and("in.csv", input)
}

/// Each reject's line and class.
fn rejects(folder: &Folder, arguments: &[&str]) -> Vec<String> {
    let launcher = Launcher::new(MemoryRepository::new());
    let ended = folder.launch_with(&launcher, arguments);
    assert_eq!(ended.failures().next(), None);
    let rejects = launcher.explorer().rejects(&ended.instance, "a").map(Result::unwrap);
    rejects.map(|reject| format!("{} {}", reject.line.unwrap(), reject.class)).collect()
}

#[test]
fn each_writer_takes_its_rows_and_a_refused_one_leaves_nothing_anywhere() {
    let folder = folder(
        r#"totals = { sum = "sum(n)", least = "min(k)", none = "max(NULL + n)" }
writer = [
    { type = "csv", path = "odd.csv", when = "n % 2 = 1", set = { n = "10 * n" }, totals = { odd = "sum(n)" } },
    { type = "table", connection = "db", table = "t", when = "n < 4", select = ["k"] },
]"#,
        "k,n\nb,1\nc,2\nb,3\na,4\nd,5\n",
    );
    folder.query("db", "CREATE TABLE t (k TEXT PRIMARY KEY)");
    let step = folder.launch(&[]).steps.remove(0);
    assert_eq!(
        (folder.read("odd.csv"), folder.query("db", "SELECT k FROM t")),
        ("k,n\nb,10\nd,50\n".into(), vec!["b".into(), "c".into()])
    );
    assert_eq!((step.counters.written, step.counters.write_skips), (3, 2));
    let totals = ["sum", "odd", "least", "none"].map(|key| step.context.value(key).cloned());
    assert_eq!(totals, [Some(8.into()), Some(60.into()), Some(Value::from("b")), None]);
}

#[test]
fn a_bad_member_rejects_its_group_and_no_other() {
    for size in ["size=1", "size=100"] {
        let folder = folder(
            r#"processor = [
    { rename = { k = "key" } },
    { set = { key = "upper(key)" } },
    { validate = "n IS DISTINCT FROM 13" },
    { group = { by = "key", set = { n = "sum(n)", rows = "count(*)", known = "count(n)", last = "last(n)" } } },
]
writer = [
    { type = "csv", path = "groups.csv" },
    { type = "csv", path = "members.csv", each = true, when = "rows > 1", set = { of = "rows" } },
]"#,
            "k,n\na,1\nA,2\na,\nb,x\nb,1\nc,5\nd,1\nd,13\ne,1\nbroken\nf,1\ng,7\n",
        );
        let expected = [
            "5 data.conversion",
            "6 data.conversion",
            "8 data.validation",
            "9 data.validation",
            "10 data.parse",
            "11 data.parse",
            "12 data.parse",
        ];
        assert_eq!(rejects(&folder, &[size]), expected);
        assert_eq!(
            folder.read("groups.csv"),
            "key,n,rows,known,last\nA,3,3,2,2\nC,5,1,1,5\nG,7,1,1,7\n"
        );
        assert_eq!(folder.read("members.csv"), "key,n,of\nA,1,3\nA,2,3\nA,,3\n");
    }
}

#[test]
fn a_member_that_no_writer_takes_is_not_lost() {
    let step = r#"processor = { group = { by = "k" } }
writer = { type = "csv", path = "out.csv", each = true, when = "n > 0" }"#;
    let folder = folder(step, "k,n\na,1\na,0\nb,2\n");
    assert_eq!(rejects(&folder, &[]), ["2 data.unrouted", "3 data.unrouted"]);
    assert_eq!(folder.read("out.csv"), "k,n\nb,2\n");
}

#[test]
fn a_generated_key_reaches_the_members() {
    let folder = folder(
        r#"processor = { group = { by = "k" } }
writer = { type = "sql", connection = "db", sql = [
    "INSERT INTO heads (k) VALUES (:k) RETURNING id",
    { each = true, sql = "INSERT INTO lines VALUES (:id, :n)" },
] }"#,
        "k,n\na,5\na,6\nb,7\n",
    );
    folder.query("db", "CREATE TABLE heads (id INTEGER PRIMARY KEY, k TEXT)");
    folder.query("db", "CREATE TABLE lines (head INTEGER, n INTEGER)");
    folder.complete(&[]);
    assert_eq!(folder.query("db", "SELECT * FROM lines"), ["1|5", "1|6", "2|7"]);
}

#[test]
fn a_lookup_sees_earlier_writes_at_any_chunk_size() {
    for size in ["size=1", "size=2", "size=100"] {
        let folder = folder(
            r#"processor = [
    { lookup = { connection = "db", sql = "SELECT balance FROM Accounts WHERE k = :k" } },
    { validate = "balance + n >= 0" },
]
writer = { type = "sql", connection = "db", sql = 'UPDATE main."accounts" SET balance = :balance + :n WHERE k = :k' }"#,
            "k,n\na,-3\na,-3\na,4\nz,1\na,-6\n",
        );
        folder.query("db", "CREATE TABLE accounts (k TEXT PRIMARY KEY, balance INTEGER)");
        folder.query("db", "INSERT INTO accounts VALUES ('a', 5)");
        assert_eq!(rejects(&folder, &[size]), ["3 data.validation", "5 data.missing"]);
        assert_eq!(folder.query("db", "SELECT balance FROM accounts"), ["0"]);
    }
}

#[test]
fn a_sequence_tasklet_takes_one_number_an_instance() {
    let folder = Folder::with_job(format!(
        "{}{}",
        HEAD.replace("commit-interval", "#"),
        r#"tasklet = { type = "sequence", connection = "db", name = "file", into = "serial" }"#
    ));
    let serial = |size| folder.launch(&[size]).context.get::<i64>("serial").unwrap();
    assert_eq!([serial("size=1"), serial("size=2")], [Some(1), Some(2)]);
}

#[test]
fn what_cannot_work_is_refused() {
    let csv = r#"reader = { type = "csv", path = "in.csv" }"#;
    let out = r#"writer = { type = "csv", path = "out.csv" }"#;
    for step in [
        format!("{csv}\n{out}\nprocessor = [{{ sequence = {{ name = 's', into = 'n' }} }},\n{{ filter = 'n > 1' }}] #! gaps"),
        format!("{csv}\n{out}\nprocessor = [{{ group.by = 'id' }},\n{{ group.by = 'id' }}] #! only once"),
        format!("{csv}\n{out}\nprocessor = {{ group = {{ by = 'id', set.n = 'sum(card)' }} }} #! has no sum"),
        format!("{csv}\n{out}\nprocessor = [{{ group.by = 'id' }},\n{{ select = ['card'] }}] #! no column `card`"),
        format!("{csv}\n{out}\ntotals.n = 'count(*) + 1' #! not an aggregate"),
        format!("{csv}\nwriter = {{ type = 'csv', path = 'o', each = true }} #! needs a `group`"),
        format!("{csv}\nwriter = {{ type = 'csv', path = 'o', when = 'idd > 1' }} #! did you mean `id`"),
        format!("{csv}\nwriter = [{{ type = 'table', connection = 'db', table = 't' }},\n{{ type = 'table', connection = 'other', table = 't' }}] #! one database"),
        "reader = { type = 'query', connection = 'db', sql = 'SELECT * FROM t', key = ['due', 'id'] }
writer = { type = 'sql', connection = 'db', sql = 'UPDATE t SET n = 1, due = :due + 1 WHERE id = :id' } #! changes `due`".to_owned(),
    ] {
        assert_refused(&format!("{HEAD}{step}"));
    }
}

#[test]
fn writers_of_one_table_keep_the_order_of_the_records() {
    for size in ["size=1", "size=100"] {
        let folder = folder(
            r#"writer = [
    { type = "table", connection = "db", table = "t", mode = "upsert", when = "k <> 'delete'", select = ["n", "k"] },
    { type = "sql", connection = "db", sql = "DELETE FROM t WHERE n = :n", when = "k = 'delete'" },
]"#,
            "k,n\na,1\na,2\ndelete,1\ndelete,3\nb,1\nc,3\ndelete,2\n",
        );
        folder.query("db", "CREATE TABLE t (n INTEGER PRIMARY KEY, k TEXT)");
        assert_eq!(rejects(&folder, &[size]), ["5 data.missing"]);
        assert_eq!(folder.query("db", "SELECT k FROM t"), ["b", "c"]);
    }
}

#[test]
fn a_total_that_overflows_costs_no_record() {
    let step = r#"writer = { type = "csv", path = "out.csv", totals = { sum = "sum(n)" } }"#;
    let ended = folder(step, &format!("n\n{}\n1\n", i64::MAX)).launch(&[]);
    assert!(ended.failures().any(|failure| failure.is("config")));
}
