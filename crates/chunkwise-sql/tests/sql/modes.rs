//! Upserts and updates.

use chunkwise_core::repository::{MemoryRepository, Repository};
use chunkwise_core::{Job, JobParameters, Launcher, Skip, Step, Type, class};
use chunkwise_sql::{Mode, TableWriter};

use crate::support::{ID, Scratch, load, loading};

const PAIR: &[(&str, Type)] = &[("id", Type::Integer), ("v", Type::Text)];

/// Runs `step`, which must complete, and returns the line and class of each row that it skipped.
pub fn skipped(step: Step) -> Vec<(u64, String)> {
    let repository = MemoryRepository::new();
    let job =
        Job::builder(repository.id().to_owned()).step(step.skip(Skip::up_to(10_000).on("data")));
    let launcher = Launcher::new(repository);
    let execution = launcher.run(&job.build().unwrap(), JobParameters::new()).unwrap();
    assert_eq!(execution.failures().next(), None);
    let explorer = launcher.explorer();
    let rejects = explorer.rejects(&execution.instance, "load").map(Result::unwrap);
    rejects.map(|reject| (reject.line.unwrap(), reject.class)).collect()
}

pub fn with_rows<const N: usize, T>(rows: &[[String; N]], work: impl FnOnce(&[&[&str]]) -> T) -> T {
    let rows: Vec<_> = rows.iter().map(|row| row.each_ref().map(String::as_str)).collect();
    work(&rows.iter().map(|row| &row[..]).collect::<Vec<_>>())
}

fn upsert(scratch: &Scratch) -> TableWriter {
    scratch.database.table("t").mode(Mode::Upsert)
}

fn update(scratch: &Scratch) -> TableWriter {
    scratch.database.table("t").mode(Mode::Update)
}

/// Enough rows for one statement to take many, and then `last`.
fn many(last: &[[&str; 2]]) -> Vec<[String; 2]> {
    let first = (1000..2000).map(|id| [id.to_string(), "x".to_owned()]);
    first.chain(last.iter().map(|row| row.map(str::to_owned))).collect()
}

#[test]
fn the_last_row_wins_and_other_columns_stay() {
    for scratch in Scratch::all() {
        scratch.prepare(&[
            "CREATE TABLE t (id integer PRIMARY KEY, v text, kept integer DEFAULT 7)",
            "INSERT INTO t VALUES (1, 'old', 1), (3, 'old', 3)",
        ]);
        let rows = many(&[["1", "a"], ["2", "b"], ["1", "c"], ["2", "NULL"]]);
        with_rows(&rows, |rows| load(upsert(&scratch), PAIR, rows)).unwrap();
        assert_eq!(
            scratch.sql("SELECT * FROM t WHERE id <= 1000 ORDER BY id"),
            ["1|c|1", "2|NULL|7", "3|old|3", "1000|x|7"]
        );
        load(update(&scratch), PAIR, &[&["3", "d"], &["3", "e"], &["1", "c"]]).unwrap();
        assert_eq!(
            scratch.sql("SELECT * FROM t WHERE id < 4 ORDER BY id"),
            ["1|c|1", "2|NULL|7", "3|e|3"]
        );
    }
}

#[test]
fn every_chunk_size_gives_the_result_of_one_by_one() {
    let columns = [("id", Type::Integer), ("n", Type::Integer), ("code", Type::Text)];
    let mut random = fastrand::Rng::with_seed(5);
    let rows: Vec<_> = (0..1500)
        .map(|line| {
            let id =
                if line % 499 == 498 { "NULL".to_owned() } else { random.u32(..600).to_string() };
            let n = if line % 701 == 700 { -1 } else { line };
            let code = if line % 311 == 310 { "same".to_owned() } else { format!("c{line}") };
            [id, n.to_string(), code]
        })
        .collect();
    let (mut table, mut refused) =
        (std::collections::BTreeMap::<u32, &[String; 3]>::new(), Vec::new());
    for (row @ [id, n, code], line) in rows.iter().zip(1..) {
        let class = match id.parse() {
            Err(_) => class::NOT_NULL,
            Ok(_) if n == "-1" => class::CHECK,
            Ok(id) if table.iter().any(|(other, row)| *other != id && row[2] == *code) => {
                class::UNIQUE
            }
            Ok(id) => {
                table.insert(id, row);
                continue;
            }
        };
        refused.push((line, class.to_owned()));
    }
    assert!(refused.iter().any(|(_, class)| class == class::UNIQUE));
    let table: Vec<_> = table.values().map(|row| row.join("|")).collect();
    for size in [37, 650, 10_000] {
        for scratch in Scratch::all() {
            scratch.prepare(&["CREATE TABLE t (id integer PRIMARY KEY, n integer CHECK (n >= 0), code varchar(9) UNIQUE)"]);
            let step =
                with_rows(&rows, |rows| loading(upsert(&scratch), size, &columns, rows)).unwrap();
            assert_eq!(skipped(step), refused, "{} in chunks of {size}", scratch.database);
            assert_eq!(scratch.sql("SELECT * FROM t ORDER BY id"), table);
        }
    }
}

#[test]
fn keys_are_equal_as_the_database_sees_them() {
    let uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
    let cases = [
        (Scratch::sqlite(), "text COLLATE NOCASE", "a", "A"),
        (Scratch::mariadb(), "varchar(9)", "a", "A"),
        (Scratch::mariadb(), "decimal(9, 2)", "1.001", "1.004"),
        (Scratch::postgres(), "char(9)", "a", "a  "),
        (Scratch::postgres(), "numeric(9, 2)", "1.001", "1.004"),
        (Scratch::postgres(), "uuid", uuid, &uuid.to_uppercase()),
    ];
    for (scratch, ty, first, second) in cases {
        scratch.prepare(&[&format!("CREATE TABLE t (id {ty} PRIMARY KEY, v text)")]);
        let mut rows = many(&[[first, "first"], [second, "second"]]);
        if ty == "uuid" {
            rows[..1000].iter_mut().for_each(|[id, _]| *id = format!("{id:0>32}"));
        }
        let columns = [("id", Type::Text), ("v", Type::Text)];
        with_rows(&rows, |rows| load(upsert(&scratch), &columns, rows)).unwrap();
        assert_eq!(scratch.sql("SELECT v FROM t WHERE v <> 'x'"), ["second"], "{ty}");
        load(update(&scratch), &columns, &[&[second, "third"]]).unwrap();
        assert_eq!(scratch.sql("SELECT v FROM t WHERE v <> 'x'"), ["third"], "{ty}");
    }
}

#[test]
fn many_rows_share_a_statement_on_postgres_whatever_their_types() {
    let scratch = Scratch::postgres();
    scratch.prepare(&[
        "CREATE TYPE mood AS ENUM ('sad', 'ok')",
        "CREATE DOMAIN code AS char(3)",
        "CREATE TABLE t (id integer PRIMARY KEY, m mood, a integer[], j jsonb, c code, b bit(3), n numeric(5, 2), d date)",
    ]);
    let columns = ["id", "m", "a", "j", "c", "b", "n", "d"].map(|name| (name, Type::Text));
    let row = |id: u32| {
        [&id.to_string(), "ok", "{1,NULL}", "{\"a\": 1}", "abc", "101", "1.005", "NULL"]
            .map(str::to_owned)
    };
    with_rows(&(0..1000).map(row).collect::<Vec<_>>(), |rows| {
        load(upsert(&scratch), &columns, rows)
    })
    .unwrap();
    assert_eq!(
        scratch.sql("SELECT t::text FROM t WHERE id = 9"),
        [r#"(9,ok,"{1,NULL}","{""a"": 1}",abc,101,1.01,)"#]
    );
    assert_eq!(scratch.sql("SELECT count(*), count(DISTINCT cmin::text) FROM t"), ["1000|1"]);
}

#[test]
fn a_row_cannot_refer_to_a_later_one() {
    for scratch in Scratch::all() {
        scratch.prepare(&[
            "CREATE TABLE t (id integer PRIMARY KEY, v integer, FOREIGN KEY (v) REFERENCES t (id))",
        ]);
        let rows: Vec<_> = (1..=600)
            .map(|id| [id.to_string(), if id == 5 { "6" } else { "1" }.to_owned()])
            .collect();
        let step = with_rows(&rows, |rows| loading(upsert(&scratch), 1000, PAIR, rows)).unwrap();
        assert_eq!(skipped(step), [(5, class::FOREIGN_KEY.to_owned())]);
    }
}

#[test]
fn a_value_that_does_not_fit_names_its_row_and_column_though_a_later_row_overwrites_it() {
    for (ty, good, bad) in [
        ("varchar(3)", "abc", "abcd"),
        ("integer", "1", "1.5"),
        ("numeric(4, 2)", "99.994", "99.995"),
        ("date", "2024-01-31", "2024-01-31 10:00:00"),
    ] {
        for scratch in Scratch::all() {
            scratch.prepare(&[
                &format!("CREATE TABLE t (id integer PRIMARY KEY, v {ty})"),
                "INSERT INTO t VALUES (1, NULL)",
            ]);
            let mut rows = many(&[["1", bad], ["1", good]]);
            rows[..1000].iter_mut().for_each(|row| row[1] = good.to_owned());
            for writer in [upsert(&scratch), update(&scratch).allow_no_rows(true)] {
                let error = with_rows(&rows, |rows| load(writer, PAIR, rows)).unwrap_err();
                assert_eq!(
                    (error.class(), error.place()),
                    (class::CONVERSION, Some("rows:1001")),
                    "{error}"
                );
                assert!(error.message().contains("table t: column v"), "{error}");
            }
            assert_eq!(scratch.sql("SELECT * FROM t"), ["1|NULL"]);
        }
    }
}

#[test]
fn an_update_that_finds_no_row_is_missing_unless_allowed() {
    for scratch in Scratch::all() {
        scratch.prepare(&[
            "CREATE TABLE t (id integer, v text)",
            "INSERT INTO t VALUES (1, 'a'), (1, 'b'), (3, 'c')",
        ]);
        let rows: &[&[&str]] = &[&["1", "x"], &["2", "x"], &["NULL", "x"], &["3", "c"]];
        let writer = update(&scratch).key(["id"]);
        let (missing, null) = ((2, class::MISSING.to_owned()), (3, class::NOT_NULL.to_owned()));
        assert_eq!(
            skipped(loading(writer.clone(), 10, PAIR, rows).unwrap()),
            [missing, null.clone()]
        );
        assert_eq!(skipped(loading(writer.allow_no_rows(true), 10, PAIR, rows).unwrap()), [null]);
        assert_eq!(scratch.sql("SELECT * FROM t ORDER BY id"), ["1|x", "1|x", "3|c"]);
    }
}

#[test]
fn a_created_table_gets_the_key_and_may_have_no_other_column() {
    for scratch in Scratch::all() {
        let error = load(upsert(&scratch).create(true), PAIR, &[]).unwrap_err();
        assert!(error.message().contains("no primary key"), "{error}");
        load(
            upsert(&scratch).create(true).key(["v", "id"]),
            PAIR,
            &[&["1", "a"], &["1", "b"], &["1", "a"]],
        )
        .unwrap();
        with_rows(&many(&[["1", "a"]]), |rows| load(upsert(&scratch), PAIR, rows)).unwrap();
        assert_eq!(scratch.sql("SELECT count(*) FROM t"), ["1002"]);
        let step = loading(update(&scratch), 10, PAIR, &[&["1", "b"], &["1", "c"]]).unwrap();
        assert_eq!(skipped(step), [(2, class::MISSING.to_owned())]);
        load(upsert(&scratch), PAIR, &[&["1", "A"], &["1", "a "]]).unwrap();
        assert_eq!(scratch.sql("SELECT count(*) FROM t"), ["1004"]);
    }
}

#[test]
fn a_key_that_cannot_work_is_refused_before_any_row() {
    for scratch in Scratch::all() {
        scratch.prepare(&["CREATE TABLE t (id integer, v varchar(9), UNIQUE (id, v))"]);
        for (writer, columns, words) in [
            (upsert(&scratch), PAIR, "no primary key"),
            (upsert(&scratch).key(["id"]), PAIR, "needs a unique index on (id)"),
            (upsert(&scratch).key(["id", "v"]), ID, "the rows lack `v`"),
            (update(&scratch).key(["nope"]), PAIR, "no column `nope`"),
            (update(&scratch).key(["id", "id"]), PAIR, "twice"),
        ] {
            let error = load(writer, columns, &[]).unwrap_err();
            assert!(error.is(class::CONFIG) && error.message().contains(words), "{error}");
        }
    }
}

#[test]
fn an_upsert_leaves_a_row_with_another_key_alone() {
    for scratch in Scratch::all() {
        scratch.prepare(&[
            "CREATE TABLE t (id integer PRIMARY KEY, v varchar(9) UNIQUE)",
            "INSERT INTO t VALUES (1, NULL), (2, 'b')",
        ]);
        let step = loading(
            upsert(&scratch).key(["v"]),
            10,
            PAIR,
            &[&["1", "a"], &["2", "c"], &["3", "b"]],
        )
        .unwrap();
        assert_eq!(skipped(step), [1, 2].map(|line| (line, class::UNIQUE.to_owned())));
        assert_eq!(scratch.sql("SELECT * FROM t ORDER BY id"), ["1|NULL", "3|b"]);
    }
}
