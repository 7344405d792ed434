//! Queries that go on from what Spring Batch's JDBC readers have saved.

use std::num::NonZeroUsize;

use chunkwise_core::{Error, Step, class};
use chunkwise_sql::{QueryReader, Resume};

use super::{EMPTY, NO_PARAMETERS, Spring, nightly};
use crate::queries::copies;
use crate::support::Scratch;

/// What is written when the step, which reads the ids 10 to 90, has failed with these `saved` entries.
fn finish(
    scratch: Scratch,
    saved: &str,
    reader: fn(&Scratch) -> QueryReader,
) -> Result<Vec<String>, Error> {
    let spring = Spring::on(scratch, 5);
    let scratch = &spring.scratch;
    scratch.numbers(9);
    scratch.prepare(&["UPDATE n SET id = id * 10", "CREATE TABLE copy (id integer)"]);
    let context = format!(r#"{{"@class":"java.util.HashMap",{saved}}}"#);
    spring.has_run_step(
        spring.has_run(NO_PARAMETERS, "FAILED", EMPTY),
        "load",
        "FAILED",
        2,
        &context,
    );
    let step = Step::chunk("load", 2)
        .reader(copies(reader(scratch)))
        .writer(scratch.database.table("copy"));
    let execution = spring.run(&nightly(step));
    execution
        .failures()
        .next()
        .cloned()
        .map_or_else(|| Ok(scratch.sql("SELECT id FROM copy ORDER BY id")), Err)
}

fn cursor(scratch: &Scratch) -> QueryReader {
    scratch
        .query("SELECT id FROM n ORDER BY id DESC", &[])
        .resume(Resume::Count)
        .spring_names(["other", "r"], None)
}

fn pages(scratch: &Scratch) -> QueryReader {
    scratch.query("SELECT id FROM n", &["id"]).spring_names(["r"], NonZeroUsize::new(4))
}

fn after(count: u8, id: u8) -> String {
    format!(
        r#""r.read.count":{count},"r.start.after":{{"@class":"java.util.LinkedHashMap","ID":{id}}}"#
    )
}

#[test]
fn a_cursor_goes_on_behind_the_rows_that_were_counted() {
    for scratch in Scratch::all() {
        assert_eq!(finish(scratch, r#""r.read.count":6"#, cursor).unwrap(), ["10", "20", "30"]);
    }
    let finish = |saved| finish(Scratch::sqlite(), saved, cursor);
    let scanned =
        r#""r.read.count":6,"org.springframework.batch.core.step.item.ChunkMonitor.OFFSET":1"#;
    assert_eq!(finish(scanned).unwrap(), ["10", "20"]);
    // The read that finds the end is counted too.
    assert_eq!(finish(r#""r.read.count":10"#).unwrap(), [""; 0]);
    assert!(finish(r#""r.read.count":11"#).unwrap_err().is(class::CHANGED_INPUT));
    assert!(finish(r#""r.read.count":-1"#).unwrap_err().message().contains("is no count"));
    assert!(finish(r#""unknown.read.count":6"#).unwrap_err().is(class::CONFIG));
}

#[test]
fn pages_go_on_behind_the_saved_key_and_the_rows_of_the_open_page() {
    for scratch in Scratch::all() {
        assert_eq!(finish(scratch, &after(6, 40), pages).unwrap(), ["70", "80", "90"]);
    }
    let finish = |saved: &str| finish(Scratch::sqlite(), saved, pages);
    assert_eq!(finish(&after(8, 80)).unwrap(), ["90"]);
    assert_eq!(finish(r#""r.read.count":3"#).unwrap().len(), 6);
    assert!(
        finish(r#""r.read.count":6"#).unwrap_err().message().contains("`r.start.after` is no key")
    );
}

#[test]
fn a_reader_that_saves_no_state_starts_from_the_top() {
    let top = |scratch: &Scratch| cursor(scratch).resume(Resume::Top);
    assert_eq!(finish(Scratch::sqlite(), r#""x":1"#, top).unwrap().len(), 9);
}
