//! The console as an operator uses it, by keyboard alone.

use serde_json::json;

use super::api::spoil;
use super::browser::{Browser, ENTER};
use super::{LOAD, Serving, loaded, shop};
use crate::world::{Kind, World, eventually};

#[test]
fn an_operator_launches_watches_reads_the_cause_restarts_and_downloads_the_rejects() {
    let mut world = shop(World::new(Kind::Sqlite));
    let Some(browser) = Browser::start(&world) else { return };
    spoil(&world);
    world.write("jobs/broken.toml", LOAD.replace("commit-interval", "comit-interval"));
    world.env.push(("CHUNKWISE_TOKEN", "sesame".to_owned()));
    let server = Serving::start(&world, "");

    browser.open(&format!("{}/jobs/load", server.url));
    browser.inspect("sign-in");
    browser.tab_to("[name=token]").press(&format!("wrong{ENTER}"));
    browser.sees("form", &["not this server's token"]);
    browser.tab_to("[name=token]").press(&format!("sesame{ENTER}"));
    browser.sees("main", &["Loads a day's orders"]);
    browser.tab_to("[name='parameters.input']").press(&format!("orders.csv{ENTER}"));
    browser.sees("output", &["leads out of the allowed folders"]);
    browser.inspect("job");
    browser.press(&format!("\u{e011}jobs/{ENTER}"));

    browser.sees("#progress", &["Running", "await"]);
    world.write("jobs/go", "");
    browser.sees("#status", &["FAILED"]);
    browser.sees(
        "#failure",
        &["\"=1+1\" is not", "at line 36 of orders.csv", "35,<b>no. 35</b>,=1+1"],
    );
    browser.sees("#committed", &["30 records"]);
    browser.sees("#resumption", &["load begins at record 31"]);
    browser.inspect("failure");

    browser.tab_to("#resumption form summary").press(ENTER);
    browser.tab_to("[name='parameters.skips']").press("9");
    // A refresh must leave the form and the focus as they are.
    let refreshes = || browser.evaluate("performance.getEntriesByType('resource').length").as_u64();
    let before = refreshes();
    eventually(|| refreshes() > before);
    browser.press(ENTER);
    browser.sees("#status", &["COMPLETED WITH SKIPS"]);
    browser.sees("#attempt", &["66"]);
    browser.sees("#totals", &["await", "96"]);
    browser.inspect("restarted");

    browser.tab_to("#rejects").press(ENTER);
    browser.sees(".group", &["2 data.conversion", "<b>no. 35</b>"]);
    browser.inspect("rejects");
    browser.tab_to(".download").press(ENTER);
    eventually(|| world.path("rejects-2.txt").exists());
    assert_eq!(world.read("rejects-2.txt"), world.run("rejects 2 --export -").expect(0).stdout);
    world.edit("rejects-2.txt", "=1+1", "2");
    browser.choose_file("[name=mended]", &world.path("rejects-2.txt"));
    browser.tab_to("#replay").press(ENTER);
    browser.sees("h1", &["#3", "COMPLETED"]);
    assert_eq!(loaded(&world), "1|97|97");

    browser.tab_to("nav [href=executions]").press(ENTER);
    browser.sees("table", &["#3", "replay", "FAILED"]);
    browser.inspect("executions");
    browser.tab_to("nav [href=jobs]").press(ENTER);
    browser.sees("main", &["COMPLETED WITH SKIPS", "comit-interval"]);
    browser.inspect("jobs");
}

const BRANCHING: &str = r#"
name = "branching"

[[step]]
name = "size"
decider = { expression = "'LARGE'" }
on = { SMALL = { next = "at-once" }, LARGE = { next = "in-parts" } }

[[step]]
name = "at-once"
tasklet = { type = "command", argv = ["true"] }

[[step]]
name = "in-parts"
commit-interval = 10
reader = { type = "csv", path = "orders.csv" }
writer = { type = "csv", path = "copy.csv" }
partition = { count = 4, threads = 1 }
on = { COMPLETED = { then = "end" }, FAILED = { then = "fail", exit-code = "EARLY" } }
"#;

#[test]
fn a_run_of_the_command_line_shows_its_path_its_partitions_and_its_progress() {
    let world = shop(World::new(Kind::Postgres).with_repository_in_target());
    let Some(browser) = Browser::start(&world) else { return };
    world.write("jobs/branching.toml", BRANCHING);
    let server = Serving::start(&world, "");
    let paused = world.pause_at("mirrored:4", "run jobs/branching.toml --lease 5m");
    browser.open(&format!("{}/executions/1", server.url));
    browser.sees("#progress", &["in-parts", "% ·", "1 of 4 partitions complete", "a second"]);
    browser.sees(".timeline", &["partition 0", "partition 1"]);
    let taken = || {
        browser.evaluate(
            "[...document.querySelectorAll('.arrow.taken text')].map(it => it.textContent)",
        )
    };
    assert_eq!(taken(), json!(["LARGE"]));
    browser.inspect("running");

    drop(paused);
    browser.sees("#progress", &["Its process is gone"]);
    browser.tab_to("[action$=restart] button").press(ENTER);
    browser.sees("h1", &["#2", "COMPLETED"]);
    assert_eq!(taken(), json!(["LARGE", "COMPLETED"]));
    assert_eq!(world.read("jobs/copy.csv"), world.read("jobs/orders.csv"));
    browser.inspect("taken-over");
}
