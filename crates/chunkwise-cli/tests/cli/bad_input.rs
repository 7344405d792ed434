//! Each fault names its place and cause, keeps what was committed, and can be resumed from.

use std::io::Write;
use std::process::Command;

use crate::orders::{Orders, RUN};
use crate::world::{Ended, KINDS, Kind, World};

#[test]
fn a_bad_record_is_mended_and_the_run_resumed() {
    for kind in KINDS {
        let orders = Orders::new(World::new(kind), 450);
        orders.edit("orders.csv", ",250.01", ",25O.01");
        let failed = orders.run("run job.toml --json").expect(1);
        assert_eq!(failed.json()["steps"][0]["rollbacks"], 1);
        failed.says(&[
            "orders.csv:251",
            "price",
            "25O.01",
            "committed: 200 records",
            "chunkwise run job.toml",
        ]);
        assert_eq!(orders.loaded(), 180);

        orders.edit("orders.csv", ",25O.01", ",250.01");
        orders.edit("orders.csv", ",7.01", ",8.01");
        orders.run(RUN).expect(1).says(&["changed"]);
        assert_eq!(orders.history().len(), 1, "a refused launch leaves no execution");
        orders.edit("orders.csv", ",8.01", ",7.01");
        orders.run(RUN).expect(0);
        orders.assert_exact();
    }
}

#[test]
fn a_refused_row_is_named_by_its_line() {
    for kind in KINDS {
        let orders = Orders::new(World::new(kind), 450);
        orders.sql("CREATE UNIQUE INDEX once ON orders (id)");
        orders.sql("INSERT INTO orders (id) VALUES (277)");
        orders.run(RUN).expect(1).says(&["orders.csv:278", "data.constraint.unique"]);
        orders.sql("DELETE FROM orders WHERE id = 277");
        orders.run(RUN).expect(0);
        orders.assert_exact();
    }
}

#[test]
fn a_missing_file_or_table_is_supplied_and_the_run_resumed() {
    for kind in KINDS {
        let orders = Orders::new(World::new(kind), 150);
        std::fs::rename(orders.path("orders.csv"), orders.path("late.csv")).unwrap();
        orders.sql("ALTER TABLE orders RENAME TO late");
        orders.run(RUN).expect(1).says(&["orders.csv"]);
        std::fs::rename(orders.path("late.csv"), orders.path("orders.csv")).unwrap();
        orders.run(RUN).expect(1).says(&["table orders", "create = true"]);
        orders.sql("ALTER TABLE late RENAME TO orders");
        orders.run(RUN).expect(0);
        orders.assert_exact();
    }
}

#[test]
fn a_limit_on_the_size_of_files_fails_the_run_and_loses_nothing() {
    // The limit is met first by the output file, and then by the SQLite target.
    for kind in [Kind::Postgres, Kind::Sqlite] {
        let orders = Orders::new(World::new(kind).with_repository_in_target(), 30_000);
        let limited =
            ["-c", "ulimit -f 1200; exec \"$0\" run job.toml", env!("CARGO_BIN_EXE_chunkwise")];
        Ended::of(&mut orders.program("sh", limited)).expect(1).says(&["error[io]", "to resume"]);
        assert!(!orders.path("copy.csv").exists());
        orders.run(RUN).expect(0);
        orders.assert_exact();
    }
}

/// In a mount namespace of its own, it covers the working directory with a small file system.
/// `.` stays the folder beneath that.
const ON_A_SMALL_DISK: &str = r#"
    here=$PWD; run() { (cd "$here" && "$0" run job.toml); }
    mount -t tmpfs none "$here" && cp -a . "$here" || exit
    mount -o "remount,size=$(($(du -sk "$here" | cut -f1) + 600))k" "$here" || exit
    run; [ $? = 1 ] && [ ! -e "$here/copy.csv" ] || exit 99
    mount -o remount,size=100m "$here" && run && cp -a "$here/." ."#;

#[test]
fn a_full_disk_fails_the_run_and_loses_nothing() {
    let may_mount =
        Command::new("unshare").args(["-rm", "mount", "-t", "tmpfs", "none", "/"]).output();
    if !may_mount.is_ok_and(|tried| tried.status.success()) {
        // The test harness would hide what `eprintln!` prints.
        return writeln!(std::io::stderr(), "skipped a full disk: `unshare -rm` cannot mount one")
            .unwrap();
    }
    for kind in [Kind::Postgres, Kind::Sqlite] {
        let orders = Orders::new(World::new(kind).with_repository_in_target(), 30_000);
        let script = ["-rm", "sh", "-c", ON_A_SMALL_DISK, env!("CARGO_BIN_EXE_chunkwise")];
        Ended::of(&mut orders.program("unshare", script))
            .expect(0)
            .says(&["error[io]", "to resume"]);
        orders.assert_exact();
    }
}

#[test]
fn an_output_file_that_is_already_there_is_kept() {
    let orders = Orders::new(World::new(Kind::Sqlite), 150);
    orders.write("copy.csv", "precious");
    orders.run(RUN).expect(1).says(&["copy.csv", "overwrite = true"]);
    assert_eq!(orders.read("copy.csv"), "precious");
    orders.edit("job.toml", r#""copy.csv""#, r#""copy.csv", overwrite = true"#);
    orders.run(RUN).expect(0);
    orders.assert_exact();
}

#[test]
fn a_bad_job_file_or_command_line_runs_nothing() {
    let orders = Orders::new(World::new(Kind::Sqlite), 10);
    orders.run("run nowhere.toml").expect(2).says(&["nowhere.toml"]);
    orders.run("run job.toml day=1").expect(2).says(&["day"]);
    orders.run("run job.toml another").expect(2).says(&["orders"]);
    orders.run("run job.toml --repository oracle://db").expect(2).says(&["sqlite:PATH"]);
    orders.run("run job.toml --table-prefix a;b").expect(2).says(&["prefix"]);
    orders.edit("job.toml", "price * 3", "prize * 3");
    orders.run(RUN).expect(2).says(&["job.toml:11", "price"]);
    orders.edit("job.toml", "commit-interval", "comit-interval");
    let refused =
        orders.run("check job.toml --json").expect(2).says(&["job.toml:9", "commit-interval"]);
    assert_eq!(refused.json()["errors"][0]["line"], 9);
    assert!(!orders.path(".chunkwise").exists());
}

#[test]
fn secrets_are_neither_shown_nor_stored() {
    let mut world = World::new(Kind::Postgres);
    world.url = world.url.replace("postgres@", "postgres:hunter2@");
    world.write(
        "job.toml",
        r#"
        name = "secret"
        parameters = { token = { type = "text", secret = true } }
        connections = { shop = "${env.SHOP_URL}" }
        step = [{ name = "s", tasklet = { type = "sql", connection = "shop", sql = "SELECT :params.token + 1" } }]
        "#,
    );
    let ended = [
        world.run("run job.toml token=hunter2 --json").expect(1).says(&["***"]),
        world.run(&format!("run job.toml token=hunter2 --repository {}", world.url)).expect(1),
        world
            .run("run job.toml token=hunter2 --repository postgres://me:hunter2@127.0.0.1:1/db")
            .expect(1),
        world.run("run job.toml token=a hunter2").expect(2),
        world.run("show 1 token=hunter2").expect(0),
        world.run("show 1 hunter2").expect(2),
        world.run("stop 1 token=hunter2").expect(2),
        world.run(&format!("show {}", world.url)).expect(2),
        world.run("check job.toml token=hunter2").expect(0),
        world.run("show 1").expect(0),
    ];
    assert!(!format!("{ended:?}").contains("hunter2"), "{ended:#?}");
    let repository = std::fs::read(world.path(".chunkwise/repository.db")).unwrap();
    let tables = [
        "chunkwise_checkpoint",
        "chunkwise_step_details",
        "batch_step_execution",
        "batch_job_execution_params",
    ];
    let stored = tables.map(|table| world.sql(&format!("SELECT * FROM {table}"))).concat();
    assert!(!(stored + &String::from_utf8_lossy(&repository)).contains("hunter2"));
}
