use chunkwise_core::Value;
use chunkwise_core::protocol::{Branch, Preparer};
use chunkwise_testkit::conformance;

use crate::support::Scratch;

#[test]
fn the_servers_conform_as_preparers() {
    for scratch in [Scratch::postgres(), Scratch::mariadb()] {
        scratch.prepare(&["CREATE TABLE changes (n int)"]);
        let write = |branch: &mut dyn Branch| {
            branch.execute("INSERT INTO changes VALUES (?)", &[Value::Integer(1)]).map(drop)
        };
        conformance::preparer(&scratch.database, write, || {
            scratch.sql("SELECT n FROM changes").len()
        });
    }
}

#[test]
fn sqlite_says_that_it_can_only_decide() {
    let error = Scratch::sqlite().database.join().err().unwrap();
    assert!(error.to_string().contains("SQLite cannot prepare"), "{error}");
}

#[test]
fn every_database_keeps_dedup_keys() {
    Scratch::all().iter().for_each(|scratch| conformance::dedup(&scratch.database));
}
