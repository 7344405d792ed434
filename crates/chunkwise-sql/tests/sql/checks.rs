//! The checks that connect, and change nothing.

use chunkwise_core::{Column, Error, Schema, Scope, Type};
use chunkwise_sql::{Database, Mode, Sql};
use test_servers::{MariaDb, Postgres};

use crate::sql_writer::writer;
use crate::support::{ID, Scratch, load};

const TABLE: &str = "CREATE TABLE t (id integer PRIMARY KEY, n integer, needed varchar(9) NOT NULL, filled integer NOT NULL DEFAULT 1)";

fn schema(columns: &[(&str, Type)]) -> Schema {
    Schema::new(columns.iter().map(|(name, ty)| Column::new(*name, *ty))).unwrap()
}

fn check_script(database: &Database, sql: &str) -> Vec<Error> {
    database.tasklet(vec![Sql::parse(sql).unwrap()]).check(&Scope::default())
}

#[track_caller]
fn assert_says(problems: Vec<Error>, words: &[&str]) {
    let each_says =
        problems.iter().zip(words).all(|(problem, words)| problem.message().contains(words));
    assert!(problems.len() == words.len() && each_says, "{problems:#?}");
}

#[test]
fn a_table_writer_lists_every_problem() {
    for scratch in Scratch::all() {
        scratch.prepare(&[TABLE]);
        let table = || scratch.database.table("t");
        let good = schema(&[("ID", Type::Text), ("n", Type::Decimal), ("needed", Type::Integer)]);
        for mode in [Mode::Insert, Mode::Upsert, Mode::Update] {
            assert_says(table().mode(mode).check(Some(&good)), &[]);
            assert_says(table().mode(mode).check(None), &[]);
        }
        let bad = schema(&[
            ("a", Type::Text),
            ("id", Type::Integer),
            ("b", Type::Text),
            ("n", Type::Date),
        ]);
        assert_says(
            table().mode(Mode::Upsert).key(["n"]).check(Some(&bad)),
            &[
                "unique index on (n)",
                "no column `a`",
                "no column `b`",
                "column needed is NOT NULL",
                "column n: no value of type date",
            ],
        );
        assert_says(
            table().mode(Mode::Update).check(Some(&schema(&[("n", Type::Integer)]))),
            &["the rows lack `id`"],
        );
        assert_says(scratch.database.table("u").check(None), &["no such table"]);
        assert_says(scratch.database.table("u").create(true).check(Some(&good)), &[]);
        assert_says(scratch.database.table("u").check(None), &["no such table"]);
    }
}

#[test]
fn an_sql_writer_lists_every_problem() {
    for scratch in Scratch::all() {
        scratch.prepare(&[TABLE]);
        let (rows, scope) =
            (schema(&[("id", Type::Integer), ("day", Type::Date)]), Scope::default());
        let good = writer(
            &scratch,
            &[
                "INSERT INTO t (id, needed) VALUES (:id, :job.later)",
                "SELECT n AS m FROM t",
                "UPDATE t SET n = :m",
            ],
        );
        assert_says(good.check(Some(&rows), &scope), &[]);
        assert_says(good.check(None, &scope), &[]);
        let bad = writer(
            &scratch,
            &[
                "INSERT INTO t (id, n) VALUES (:nope, :day)",
                "UPDATE t SET gone = 1",
                "DELETE FROM lost",
                "DROP TABLE t",
            ],
        );
        assert_says(
            bad.check(Some(&rows), &scope),
            &[
                "statement 1: `:nope`",
                "no value of type date",
                "column needed",
                "gone",
                "lost",
                "statement 4: DROP",
            ],
        );
        assert_eq!(scratch.sql("SELECT count(*) FROM t"), ["0"]);
    }
}

#[test]
fn a_tasklet_may_depend_on_its_own_ddl() {
    for scratch in Scratch::all() {
        scratch.prepare(&[TABLE, "INSERT INTO t VALUES (1, 1, 'a', 1)"]);
        let sql = "DELETE FROM t WHERE id = :params.id; SELECT * FROM made; CREATE TABLE made AS SELECT * FROM t;
            DELETE FROM made; UPDATE t SET gone = 1; ALTER TABLE t ADD extra integer; UPDATE t SET extra = 1; DELETE FROM lost";
        assert_says(
            check_script(&scratch.database, sql),
            &["statement 2", "statement 5", "statement 8"],
        );
        assert_eq!(scratch.sql("SELECT * FROM t"), ["1|1|a|1"]);
    }
}

#[test]
fn no_sqlite_file_is_created() {
    let folder = tempfile::TempDir::new().unwrap();
    let at = |url| Database::parse(url).unwrap().relative_to(folder.path());
    assert_says(at("sqlite:new.db").table("t").create(true).check(Some(&schema(ID))), &[]);
    assert_says(at("sqlite:new.db").table("t").check(None), &["no such table"]);
    assert_says(
        check_script(&at("sqlite:new.db"), "CREATE TABLE t (id integer); DELETE FROM u"),
        &["statement 2"],
    );
    assert_says(at("sqlite:lost/new.db").table("t").create(true).check(None), &["cannot write"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn missing_rights_are_found_on_postgres() {
    let url = Postgres::shared().database();
    let owner = Scratch::at(&url);
    owner.prepare(&[
        "CREATE TABLE t (id integer PRIMARY KEY, number serial)",
        "CREATE ROLE checked LOGIN",
    ]);
    let guest =
        Database::parse(&format!("postgres://checked@{}", url.split_once('@').unwrap().1)).unwrap();
    let (rows, denied) = (schema(ID), "permission denied for table t");
    assert_says(
        guest.table("t").check(Some(&rows)),
        &["its sequence", denied, "cannot create chunkwise_checkpoint"],
    );
    load(owner.database.table("t"), ID, &[]).unwrap();
    owner.prepare(&[
        "GRANT SELECT, INSERT ON t, chunkwise_reject TO checked",
        "GRANT USAGE ON t_number_seq TO checked",
    ]);
    assert_says(
        guest.table("t").check(Some(&rows)),
        &["table chunkwise_checkpoint", "table chunkwise_reject"],
    );
    owner.prepare(&["GRANT ALL ON chunkwise_checkpoint, chunkwise_reject TO checked"]);
    assert_says(guest.table("t").check(Some(&rows)), &[]);
    assert_says(guest.table("t").mode(Mode::Update).check(None), &[denied]);
    assert_says(guest.table("u").create(true).check(None), &["may not create tables"]);
    assert_says(
        check_script(&guest, "SELECT * FROM t; DELETE FROM t WHERE id = :job.id"),
        &[denied],
    );
}

#[test]
fn missing_rights_and_tables_that_cannot_roll_back_are_found_on_mariadb() {
    let url = MariaDb::shared().database();
    let owner = Scratch::at(&url);
    owner.prepare(&[
        "CREATE TABLE t (id integer PRIMARY KEY, n integer)",
        "CREATE TABLE fast (id integer PRIMARY KEY) ENGINE = MyISAM",
        "CREATE USER checked",
        "GRANT SELECT ON t TO checked",
    ]);
    let (guest, rows) = (
        Database::parse(&url.replace("root@", "checked@")).unwrap(),
        schema(&[("id", Type::Integer), ("n", Type::Integer)]),
    );
    assert_says(
        guest.table("t").check(Some(&rows)),
        &["INSERT command denied", "cannot create chunkwise_checkpoint"],
    );
    load(owner.database.table("t"), ID, &[]).unwrap();
    owner.prepare(&[
        "GRANT INSERT ON t TO checked",
        "GRANT SELECT ON chunkwise_checkpoint TO checked",
        "GRANT ALL ON chunkwise_reject TO checked",
    ]);
    assert_says(guest.table("t").check(Some(&rows)), &["table chunkwise_checkpoint"]);
    owner.prepare(&["GRANT ALL ON chunkwise_checkpoint TO checked"]);
    assert_says(guest.table("t").check(Some(&rows)), &[]);
    assert_says(guest.table("t").mode(Mode::Upsert).check(Some(&rows)), &["UPDATE command denied"]);
    assert_says(guest.table("u").create(true).check(None), &["CREATE command denied"]);
    assert_says(
        check_script(&guest, "SELECT * FROM t; DELETE FROM t WHERE id = :job.id"),
        &["DELETE command denied"],
    );
    assert_says(check_script(&guest, "CALL lost()"), &["no procedure lost"]);
    assert_says(owner.database.table("lost.u").create(true).check(None), &["lost"]);
    assert_says(owner.database.table("fast").check(None), &["MyISAM"]);
    assert_says(writer(&owner, &["DELETE FROM fast"]).check(None, &Scope::default()), &["MyISAM"]);
    assert_says(owner.database.table("u").create(true).check(Some(&rows)), &[]);
    assert_says(owner.database.table("u").check(None), &["no such table"]);
}
