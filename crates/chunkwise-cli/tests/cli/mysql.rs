//! What follows from MySQL's committing around DDL.

use chunkwise::Point;
use test_servers::MariaDb;

use crate::orders::{Orders, RUN};
use crate::world::{KILLED, Kind, World};

const CONNECTION: &str = r#"
name = "ddl"
connections = { shop = "${env.SHOP_URL}" }
"#;

#[test]
fn a_created_table_and_an_emptying_listener_survive_a_kill_at_each_point() {
    for point in Point::ALL.iter().filter(|point| **point != Point::JobEnded) {
        let orders = Orders::new(World::new(Kind::MariaDb), 250);
        orders.sql("DROP TABLE orders; INSERT INTO counts VALUES (7)");
        orders.edit(
            "job.toml",
            r#"table = "orders" }"#,
            r#"table = "orders", create = true }
listeners = [{ type = "sql", on = "before-step", connection = "shop", sql = "TRUNCATE counts" }]"#,
        );
        orders.run_to(&format!("{point:?}"), RUN).expect(KILLED);
        orders.run(RUN).expect(0);
        orders.sql("ALTER TABLE orders MODIFY total decimal(10, 2)");
        orders.assert_exact();
    }
}

#[test]
fn check_says_that_ddl_runs_at_least_once_and_a_kill_repeats_it() {
    for (kind, guarantee, rows) in
        [(Kind::MariaDb, "at least once", "2"), (Kind::Postgres, "exactly once", "1")]
    {
        let world = World::new(kind);
        world.sql("CREATE TABLE t (n int)");
        let sql = "INSERT INTO t VALUES (1); CREATE TABLE IF NOT EXISTS u (n int); INSERT INTO u VALUES (1)";
        world.write("job.toml", format!("{CONNECTION}step = [{{ name = 's', tasklet = {{ type = 'sql', connection = 'shop', sql = '{sql}' }} }}]"));
        let checked = world.run("check job.toml").expect(0);
        assert!(checked.stdout.contains(guarantee), "{checked:?}");
        world.run_to("written", RUN).expect(KILLED);
        world.run(RUN).expect(0);
        assert_eq!(
            ["t", "u"].map(|table| world.sql(&format!("SELECT count(*) FROM {table}"))),
            [rows, "1"]
        );
    }
}

#[test]
fn a_listeners_ddl_is_noted_around_a_step_and_refused_in_a_chunk() {
    let orders = Orders::new(World::new(Kind::MariaDb), 10);
    let listener = r#"listeners = [{ type = "sql", on = "after-step", connection = "shop", sql = "TRUNCATE counts" }]"#;
    orders.edit("job.toml", "commit-interval", &format!("{listener}\ncommit-interval"));
    let checked = orders.run("check job.toml").expect(0);
    assert!(checked.stdout.contains("MySQL commits around DDL"), "{checked:?}");
    orders.edit("job.toml", "after-step", "before-commit");
    orders.run(RUN).expect(2).says(&["before-commit", "MySQL commits around DDL"]);
}

#[test]
fn a_user_who_may_create_nothing_runs_on_the_printed_ddl() {
    let mut orders = Orders::new(World::new(Kind::MariaDb), 150);
    let root = orders.url.clone();
    let rights = "GRANT SELECT, INSERT, UPDATE, DELETE";
    orders.sql(&format!(
        "CREATE USER modest; {rights} ON * TO modest; {rights} ON night.* TO modest"
    ));
    orders.world.url = root.replace("mysql://root@", "mariadb://modest@");
    orders.world.repository = Some(orders.url.clone());
    orders.run("run job.toml --schema night").expect(1).says(&["schema sql"]);
    for options in ["--schema night", "--target"] {
        MariaDb::sql(
            &root,
            &orders.run(&format!("schema sql --dialect mysql {options}")).expect(0).stdout,
        );
    }
    orders.run("run job.toml --schema night").expect(0);
    orders.world.url = root;
    orders.assert_data_is_exact();
    assert_eq!(orders.sql("SELECT STATUS FROM night.BATCH_JOB_EXECUTION"), "COMPLETED");
}
