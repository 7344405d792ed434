use chunkwise_core::{JobParameters, Repeat, Result, Step, Value};
use chunkwise_sql::Sql;

use crate::support::{Scratch, run};

fn tasklet(scratch: &Scratch, sql: &str) -> Result<()> {
    let parameters = JobParameters::new().with("name", "x'); DROP TABLE t; --").with("run.id", 2);
    run(Step::tasklet("sql", scratch.database.tasklet(vec![Sql::parse(sql)?])), parameters)
}

#[test]
fn values_are_bound_and_quoted_text_is_left_alone() {
    for scratch in Scratch::all() {
        let sql = "CREATE TABLE t (a text, b text, n integer); -- :not.this;
                   INSERT INTO t VALUES (:params.name, ':params.name; ?', :params.run.id); /* nor :this? */";
        tasklet(&scratch, sql).unwrap();
        assert_eq!(scratch.sql("SELECT * FROM t"), ["x'); DROP TABLE t; --|:params.name; ?|2"]);
    }
}

#[test]
fn each_databases_own_syntax_passes_through() {
    let scratch = Scratch::postgres();
    let sql = r#"CREATE FUNCTION f() RETURNS text AS $body$ BEGIN RETURN ':a;?'; END $body$ LANGUAGE plpgsql;
        CREATE TABLE t AS SELECT f(), E'\';:b' AS e, '{"k":1}'::jsonb ? 'k' AS has,
            (ARRAY[5, :params.run.id, 7])[n:n]::text AS slice FROM (SELECT 2 AS n) s"#;
    tasklet(&scratch, sql).unwrap();
    assert_eq!(scratch.sql("SELECT * FROM t"), [":a;?|';:b|true|{2}"]);

    let scratch = Scratch::mariadb();
    let sql = r#"CREATE TABLE `t;:a` (a text, n int); # it's :not.this; COMMIT
        CREATE PROCEDURE fill(n int) BEGIN
            again:LOOP
                IF n > 2 THEN LEAVE again; END IF;
                CASE WHEN n > 0 THEN INSERT INTO `t;:a` VALUES ("\";:b?", n); END CASE;
                SET n = n + 1;
            END LOOP;
        END;
        CALL fill(:params.run.id);
        INSERT INTO `t;:a` VALUES ('\'; COMMIT; :c', 1--:params.run.id)"#;
    tasklet(&scratch, sql).unwrap();
    assert_eq!(scratch.sql("SELECT * FROM `t;:a`"), ["\";:b?|2", "'; COMMIT; :c|3"]);
    let sql = Sql::parse("SELECT :params.a, 'it\\'s :b' # :c").unwrap();
    assert_eq!(sql.placeholders(), ["params.a"]);

    let scratch = Scratch::sqlite();
    let sql = "CREATE TABLE [t;:a] (n); CREATE TABLE log (n);
        CREATE TRIGGER copy AFTER INSERT ON [t;:a] BEGIN
            INSERT INTO log VALUES (CASE WHEN new.n > 1 THEN 'big' END); INSERT INTO log VALUES (new.n);
        END;
        INSERT INTO [t;:a] VALUES (:params.run.id)";
    tasklet(&scratch, sql).unwrap();
    assert_eq!(scratch.sql("SELECT * FROM log"), ["big", "2"]);
}

#[test]
fn statements_commit_together_or_not_at_all() {
    for scratch in Scratch::all() {
        scratch.sql("CREATE TABLE t (n integer)");
        let error = tasklet(&scratch, "INSERT INTO t VALUES (1); INSERT INTO missing VALUES (2)")
            .unwrap_err();
        assert!(error.message().contains("statement 2"), "{error}");
        assert!(tasklet(&scratch, "INSERT INTO t VALUES (1); /* now */ commit").is_err());
        assert_eq!(scratch.sql("SELECT count(*) FROM t"), ["0"]);
    }
}

#[test]
fn an_error_that_user_code_swallows_commits_no_checkpoint_without_its_data() {
    let tables = [
        "CREATE TABLE t (n integer UNIQUE ON CONFLICT ROLLBACK)",
        "CREATE TABLE t (n integer UNIQUE)",
    ];
    for (scratch, table) in Scratch::both().into_iter().zip(tables) {
        scratch.sql(table);
        let careless = Step::from_fn("careless", |cx| {
            for n in [1, 1, 2] {
                let _ = cx.transaction()?.execute("INSERT INTO t VALUES (?)", &[Value::from(n)]);
            }
            Ok(Repeat::Finished)
        });
        assert!(run(careless.connection(scratch.database.clone()), JobParameters::new()).is_err());
        assert_eq!(scratch.sql("SELECT count(*) FROM t"), ["0"]);
    }
}

#[test]
fn a_step_that_deallocates_all_statements_still_commits() {
    tasklet(&Scratch::postgres(), "DEALLOCATE ALL").unwrap();
}
