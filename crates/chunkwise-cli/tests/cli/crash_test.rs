//! `chunkwise crash-test`: what it finds, what it leaves alone, and what it refuses.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use chunkwise::Point;
use rustix::process::Signal;
use serde_json::{Value, json};
use test_servers::Postgres;

use crate::world::{Ended, KILLED, Kind, Running, World, eventually};

const LOAD: &str = r#"name = "load"
parameters.input = { type = "path", default = "orders.csv" }
connections.shop = "${env.SHOP_URL}"
[[step]]
name = "load"
commit-interval = 2
skip = { limit = 5, include = ["data"] }
totals = { cents = "sum(cents)" }
reader = { type = "csv", path = "${params.input}", types = { id = "integer", cents = "integer" } }
writer = [{ type = "table", connection = "shop", table = "orders" }, { type = "csv", path = "copy.csv" }]
"#;
const ORDERS: &str = "id,cents\n1,10\n2,20\n3,none\n4,40\n5,50\n";

fn loading(kind: Kind) -> World {
    let world = World::new(kind);
    world.write("job.toml", LOAD);
    world.write("orders.csv", ORDERS);
    let made_up = match kind {
        Kind::Sqlite => "at TEXT DEFAULT (strftime('%f', 'now'))",
        Kind::Postgres => "at TIMESTAMP DEFAULT now(), number SERIAL",
        Kind::MariaDb => "at DATETIME(6) DEFAULT now(6), number SERIAL",
    };
    world.sql(&format!("CREATE TABLE orders (id BIGINT, cents BIGINT, {made_up})"));
    world
}

fn commanding(script: &str) -> World {
    let world = World::new(Kind::Sqlite);
    let job = format!(
        r#"name = "note"
parameters.token = {{ type = "text", secret = true, default = "" }}
[[step]]
name = "note"
tasklet = {{ type = "command", argv = ["sh", "-c", '{script}'], env.TOKEN = "${{params.token}}" }}"#
    );
    world.write("job.toml", job);
    world
}

/// For arguments with spaces in them.
fn test_with(world: &World, arguments: &str, more: &[&str]) -> Ended {
    Ended::of(world.command(&format!("crash-test job.toml {arguments}")).args(more))
}

fn contents(world: &World) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = walkdir::WalkDir::new(world.path("")).into_iter().map(Result::unwrap);
    entries.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).ok())).collect()
}

#[test]
fn a_sound_job_is_killed_at_each_of_its_points_and_passes() {
    let world = loading(Kind::Sqlite);
    let result = world.run("crash-test job.toml --json").expect(0).json();
    assert_eq!((&result["same"], &result["difference"]), (&json!(true), &Value::Null));
    for point in Point::ALL {
        assert!(result["kills_at"][format!("{point:?}")].as_u64() > Some(0), "{point:?}: {result}");
    }
    assert!(result["random_kills"].as_u64() > Some(0), "{result}");
    assert_eq!([&result["compared"]["rows"], &result["compared"]["rejects"]], [4, 1]);
    assert_eq!(result["not_compared"], json!(["column orders.at"]));
}

#[test]
fn a_command_that_appends_is_caught_with_a_seed_that_repeats_it() {
    let world = commanding(r#"echo "paid by $TOKEN" >> ledger.txt"#);
    let first = world.run("crash-test job.toml token=hunter2 --json").expect(1);
    let difference = &first.json()["difference"];
    assert_eq!(difference["place"], "file ledger.txt, line 2, byte 1");
    assert_eq!(difference["expected"], "(the end of the file)");
    assert_eq!(difference["found"], "paid by ***");
    assert_eq!(difference["also_without_kills"], false);
    assert!(!world.path("ledger.txt").exists());

    // With one kill in a run, a point does it, and no timing.
    let mut seeds = (1..40).map(|seed| format!("token=hunter2 --kills 1 --seed {seed} --runs 1"));
    let caught = seeds.find_map(|arguments| {
        let ended = test_with(&world, &arguments, &[]);
        (ended.status == 1 && ended.stdout.contains("a kill at")).then_some(ended)
    });
    let caught = caught.expect("a seed that doubles the line");
    let command = caught.stdout.split_once("to repeat: chunkwise ").unwrap().1.trim_end();
    let again = world.run(&command.replace("'token=***'", "token=hunter2")).expect(1);
    assert_eq!(again.stdout, caught.stdout);
    assert!(!format!("{first:?}{caught:?}").contains("hunter2"));
}

#[test]
fn a_doubled_row_is_shown() {
    let world = World::new(Kind::Sqlite);
    world.sql("CREATE TABLE payments (id, payee)");
    world.write(
        "job.toml",
        r#"name = "pay"
connections.shop = "sqlite:shop.db"
[[step]]
name = "pay"
transaction.propagation = "not-supported"
tasklet = { type = "sql", connection = "shop", sql = "INSERT INTO payments VALUES (7, 'Ada')" }"#,
    );
    let shown = world.run("crash-test job.toml --kills 1").expect(1).stdout;
    let row = r#"table `payments` in shop.db, row id = 7, payee = "Ada""#;
    assert!(shown.contains(row) && shown.contains("there 2 times, among 2 rows"), "{shown}");
}

#[test]
fn what_differs_without_kills_is_named_so_and_can_be_ignored() {
    let world = commanding("echo $$ > process.txt");
    let result = world.run("crash-test job.toml --json").expect(1).json();
    assert_eq!(result["difference"]["also_without_kills"], true);
    world.run("crash-test job.toml --runs 2 --ignore process.*").expect(0);
}

#[test]
fn the_users_files_stay_as_they_are_however_the_job_names_them() {
    let (mut world, elsewhere) = (loading(Kind::Sqlite), World::new(Kind::Sqlite));
    let far = elsewhere.path("").canonicalize().unwrap().display().to_string();
    for folder in ["inbox", "out"] {
        fs::create_dir(elsewhere.path(folder)).unwrap();
    }
    elsewhere.write("inbox/a.csv", "id\n1\n2\n");
    elsewhere.write("inbox/b.csv", "id\n3\n");
    elsewhere.write("inbox/done", "");
    elsewhere.write("stale.txt", "old");
    elsewhere.write("orders.csv", ORDERS);
    symlink(elsewhere.path("inbox"), world.path("inbox")).unwrap();
    symlink(world.path("shop.db"), elsewhere.path("alias.db")).unwrap();
    world.repository = Some(format!("sqlite:{far}/repository.db"));
    let further = format!(
        r#"[[step]]
name = "take"
reader = {{ type = "csv", path = "inbox/*.csv", intake = {{ marker = "inbox/done", archive = "{far}/loaded" }} }}
writer = {{ type = "table", connection = "alias", table = "orders" }}
[[step]]
name = "export"
reader = {{ type = "query", connection = "shop", sql = "SELECT DISTINCT id FROM orders", key = ["id"] }}
writer = {{ type = "csv", path = "{far}/out/ids.csv" }}
[[step]]
name = "tidy"
tasklet = {{ type = "file", action = "move", path = "{far}/*.txt", to = "{far}/old/" }}
[[step]]
name = "hand-over"
tasklet = {{ type = "command", argv = ["sh", "-c", 'grep -q 3 "$0" && cp "$0" ids.csv && : > "$1"', "{far}/out/ids.csv", "${{params.input}}"] }}"#
    );
    let alias = format!("connections.alias = 'sqlite:{far}/alias.db'\n[[step]]");
    world.write("job.toml", LOAD.replacen("[[step]]", &alias, 1) + &further);
    let input = format!("input={far}/orders.csv");
    // The user's own run is half done, and has stored real paths.
    world.run_to("decided:2", &format!("run job.toml {input}")).expect(KILLED);

    let before = [&world, &elsewhere].map(contents);
    let result = test_with(&world, "--runs 4 --json", &[&input]).expect(0).json();
    assert_eq!([&world, &elsewhere].map(contents), before);
    assert!(result["compared"]["rows"].as_u64() >= Some(7), "{result}");
    world.run(&format!("run job.toml {input}")).expect(0);
}

#[test]
fn a_job_that_has_run_is_tested_as_a_new_instance() {
    let world = loading(Kind::Sqlite);
    world.edit("job.toml", "${params.input}", "orders.csv");
    world.edit("job.toml", "parameters.input", "# ");
    world.run("run job.toml").expect(0);
    let before = contents(&world);
    let result = world.run("crash-test job.toml --runs 2 --json").expect(0).json();
    assert_eq!(result["compared"]["rows"], 8);
    assert_eq!(contents(&world), before);

    // The last output is there for a job that puts it away itself.
    let rotate = "tasklet = { type = 'file', action = 'move', path = 'copy.csv', to = 'old/' }";
    world.edit("job.toml", "[[step]]", &format!("[[step]]\nname = 'rotate'\n{rotate}\n[[step]]"));
    world.run("crash-test job.toml --runs 1").expect(0);
}

#[test]
fn what_cannot_be_copied_is_refused_before_anything_runs() {
    let mut world = loading(Kind::Postgres);
    let url = world.url.clone();
    world.env = vec![("SHOP_URL", url.replace("postgres@", "postgres:hunter2@"))];
    let refused = world.run("crash-test job.toml").expect(2);
    assert!(!refused.says(&["--disposable shop", "--reset"]).stderr.contains("hunter2"));
    world.run("crash-test job.toml --disposable shop").expect(2).says(&["--reset"]);
    world.run("crash-test job.toml --disposable shoq --reset true").expect(2).says(&["`shop`"]);
    assert_eq!(world.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"), "orders");

    // A repository on a server is left alone, and does not stand in the way.
    let mut world = loading(Kind::Sqlite);
    world.repository = Some(url.clone());
    world.run("crash-test job.toml --runs 1").expect(0);
    assert_eq!(
        Postgres::psql(&url, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"),
        "1"
    );
    world.run("crash-test job.toml input=/dev/null").expect(2).says(&["a pipe or a device"]);
    world.run("crash-test job.toml --max-copy-bytes 1").expect(2).says(&["--max-copy-bytes"]);
    let attach = format!("/* archive */ ATTACH '{}' AS other", world.path("other.db").display());
    let step = format!(
        "[[step]]\nname = 'a'\ntasklet = {{ type = 'sql', connection = 'shop', sql = \"{attach}\" }}"
    );
    world.write("job.toml", format!("{LOAD}{step}"));
    world.run("crash-test job.toml").expect(2).says(&["--disposable attachments"]);

    let ledger = world.path("ledger.txt");
    let path = ledger.display();
    for script in [
        &format!("echo paid >> {path}"),
        &format!("sort -o{path} /dev/null"),
        r#"sqlite3 "$SHOP_URL""#,
    ] {
        let refused = commanding(script).run("crash-test job.toml").expect(2);
        refused.says(&["job.toml:5", "--disposable commands"]);
    }
    assert!(!ledger.exists());
}

#[test]
fn a_job_that_fails_by_itself_is_not_tested() {
    let failed = commanding("exit 7").run("crash-test job.toml").expect(1);
    assert_eq!(failed.says(&["even without kills", "error[command]"]).stdout, "");
}

#[test]
fn a_disposable_server_is_reset_before_each_run() {
    let world = loading(Kind::Postgres).with_repository_in_target();
    let psql = Postgres::programs().unwrap().join("psql");
    let reset = format!(r#"{} -Xq -c 'TRUNCATE orders' "$SHOP_URL""#, psql.display());
    let test = |reset| test_with(&world, "--runs 4 --json --disposable shop --reset", &[reset]);
    let result = test(&reset).expect(0).json();
    assert_eq!([&result["compared"]["rows"], &result["compared"]["rejects"]], [4, 1]);
    assert_eq!(result["not_compared"], json!(["column orders.at", "column orders.number"]));
    assert_eq!(world.sql("SELECT id FROM orders ORDER BY 1"), "1\n2\n4\n5");

    let idle = test("PASSWORD=hunter2 true").expect(1);
    assert_eq!(idle.json()["difference"]["also_without_kills"], true);
    assert!(!idle.stdout.contains("hunter2"));
    test("echo no such table >&2; false").expect(1).says(&["--reset", "no such table"]);
}

#[test]
fn a_fault_meets_a_paused_job_that_then_recovers() {
    let world = loading(Kind::Sqlite);
    let fault = ["prlimit --pid $CHUNKWISE_PID --fsize=0"];
    assert_eq!(test_with(&world, "--runs 3 --json --fault", &fault).expect(0).json()["faults"], 3);
}

#[test]
fn a_job_that_is_stuck_after_a_kill_is_a_difference() {
    let world = commanding("test -e once && sleep 60; touch once");
    let result = world.run("crash-test job.toml --timeout 8s --json").expect(1).json();
    assert_eq!(result["difference"]["kind"], "ending");
    assert!(result["difference"]["found"].as_str().unwrap().starts_with("it did not end in 8s"));
}

#[test]
fn a_job_in_spring_xml_runs_on_copies_too() {
    let world = crate::xml_commands::two_jobs();
    let before = contents(&world);
    let result = world.run("crash-test jobs.xml weekly day=1 -D word=paid --json").expect(1).json();
    assert_eq!(result["difference"]["place"], "file runs, line 2, byte 1");
    assert_eq!(result["difference"]["found"], "paid");
    assert_eq!(contents(&world), before);
}

#[test]
fn a_signal_ends_the_test_and_leaves_no_copy_behind() {
    let (world, temporary) = (commanding("sleep 60"), World::new(Kind::Sqlite));
    let running =
        Running::of(world.command("crash-test job.toml").env("TMPDIR", temporary.path("")));
    let folders = || fs::read_dir(temporary.path("")).unwrap().map(|entry| entry.unwrap().path());
    eventually(|| folders().any(|folder| folder.join("trace").exists()));
    running.signal(Signal::INT).wait().expect(3).says(&["interrupted"]);
    assert_eq!(folders().count(), 0);
}

#[test]
fn a_path_that_is_known_only_late_leads_to_no_real_file() {
    let world = commanding("echo paid > ${job.path}");
    let ledger = world.path("ledger.txt");
    world.sql("CREATE TABLE paths (path)");
    world.sql(&format!("INSERT INTO paths VALUES ('{}')", ledger.display()));
    let find = "connections.shop = 'sqlite:shop.db'\n[[step]]\nname = 'find'
tasklet = { type = 'sql', connection = 'shop', sql = 'SELECT path FROM paths', save = ['path'] }
listeners = [{ type = 'promote', keys = ['path'] }]\n[[step]]";
    world.edit("job.toml", "[[step]]", find);
    world.run("crash-test job.toml --runs 1").expect(1).says(&["bound late"]);
    assert!(!ledger.exists());
}

#[test]
fn a_virtual_table_is_compared_and_a_copy_of_an_earlier_run_is_not_in_the_way() {
    let world = loading(Kind::Sqlite);
    world.sql("CREATE VIRTUAL TABLE words USING fts5(word)");
    world.sql("INSERT INTO words VALUES ('one')");
    fs::create_dir(world.path("done")).unwrap();
    let copy =
        "tasklet = { type = 'file', action = 'copy', path = 'copy.csv', to = 'done/copy.csv' }";
    world.write("job.toml", format!("{LOAD}[[step]]\nname = 'keep'\n{copy}"));
    world.run("run job.toml").expect(0);
    let result = world.run("crash-test job.toml --runs 1 --json").expect(0).json();
    assert_eq!(result["compared"]["rows"], 9);
}

#[test]
fn a_damaged_database_beside_a_command_is_a_file_like_any_other() {
    let world = commanding("echo done > note.txt");
    world.write("old.db", format!("SQLite format 3\0{}", "damaged ".repeat(600)));
    world.run("crash-test job.toml --runs 1").expect(0);
}
