//! What was skipped or rolled back leaves nothing in the output file.

use std::collections::HashSet;

use chunkwise_core::protocol::Participant;
use chunkwise_core::{
    ChunkContext, Error, JobParameters, Point, Result, Retry, Schema, Scope, Skip, Step, Value,
    Writer, class,
};
use chunkwise_files::CsvWriter;
use chunkwise_row::Row;

use crate::engine::{KillAt, completed, job, launcher, outcome, reading, rejects};
use crate::support::{Folder, refused};

/// Fails after the file has got its rows, as the second of two writers would.
struct ThenRefuses {
    file: CsvWriter,
    names_item: bool,
    deadlocked: HashSet<String>,
}

impl Writer<Row> for ThenRefuses {
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.file.open(schema, cx)
    }

    fn write(&mut self, rows: &[Row], cx: &mut ChunkContext<'_>) -> Result<()> {
        self.file.write(rows, cx)?;
        for (index, Row(values)) in rows.iter().enumerate() {
            let note = values[1].to_string();
            if note.starts_with("refused") {
                let error = Error::new(class::CHECK, "refused");
                return Err(if self.names_item { error.for_item(index) } else { error });
            }
            if note.starts_with("deadlock") && self.deadlocked.insert(values[0].to_string()) {
                return Err(Error::new(class::DEADLOCK, "deadlock"));
            }
        }
        Ok(())
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        self.file.participants()
    }
}

fn tolerant_copy(folder: &Folder, chunk: usize, names_item: bool) -> Step {
    let path = folder.path("out.csv");
    reading(folder, chunk)
        .writer_with(move |_| {
            let (file, deadlocked) = (CsvWriter::create(&path), HashSet::new());
            Ok(ThenRefuses { file, names_item, deadlocked })
        })
        .skip(Skip::up_to(100).on("data"))
        .retry(Retry::attempts(3).on("transient"))
}

const INPUT: &str = "id,note\n1,refused first\n2,deadlock\n3,\"two\nlines\"\nx,unreadable\n\
                     5,refused\n6,refused\n7,fine\n8,deadlock\n9,refused last\n";
const WRITTEN: &str = "id,note\n2,deadlock\n3,\"two\nlines\"\n7,fine\n8,deadlock\n";

#[test]
fn skipped_and_retried_rows_leave_nothing_behind() {
    for (chunk, names_item) in [1, 2, 3, 100].into_iter().flat_map(|n| [(n, false), (n, true)]) {
        let (folder, launcher) = (Folder::new(), launcher());
        folder.put("in.csv", INPUT);
        let job = job(tolerant_copy(&folder, chunk, names_item));
        let execution = completed(launcher.run(&job, JobParameters::new()).unwrap());
        assert_eq!(folder.text("out.csv").unwrap(), WRITTEN, "chunks of {chunk}");
        let counters = execution.steps[0].counters;
        assert_eq!((counters.written, counters.write_skips, counters.retries), (4, 4, 2));
        let rejects = rejects(&launcher, &execution.instance);
        let lines: Vec<_> = rejects.iter().filter_map(|reject| reject.line).collect();
        assert_eq!(lines, [2, 6, 7, 8, 11]);
    }
}

#[test]
fn nor_do_they_after_a_kill() {
    for point in [Point::Written, Point::Synced, Point::Decided] {
        for time in 1..=3 {
            let (folder, launcher) = (Folder::new(), launcher());
            folder.put("in.csv", INPUT);
            let job = job(tolerant_copy(&folder, 2, false));
            let doomed = launcher.clone().observer(KillAt::new(point, time));
            doomed.run(&job, JobParameters::new()).unwrap();
            assert_eq!(folder.text("out.csv"), None);
            completed(launcher.run(&job, JobParameters::new()).unwrap());
            assert_eq!(folder.text("out.csv").unwrap(), WRITTEN, "{point:?} {time}");
        }
    }
}

#[test]
fn a_file_whose_rows_are_all_skipped_has_its_header_once() {
    let folder = Folder::new();
    folder.put("in.csv", "id,note\n1,refused\n2,refused\n3,refused\n");
    completed(launcher().run(&job(tolerant_copy(&folder, 2, true)), JobParameters::new()).unwrap());
    assert_eq!(folder.text("out.csv").unwrap(), "id,note\n");
}

#[test]
fn a_row_that_cannot_be_written_takes_back_the_part_of_its_chunk_that_was() {
    let (folder, launcher) = (Folder::new(), launcher());
    // A row of this size reaches the file before the next one is looked at.
    let input = format!("id,note\n1,a\n2,b\n3,{}\n4,d\n", "c".repeat(1 << 20));
    folder.put("in.csv", &input);
    let run = |widened: i64| {
        let path = folder.path("out.csv");
        let step = reading(&folder, 2)
            .transform(Widen(widened.into()))
            .writer_with(move |_| Ok(CsvWriter::create(&path)))
            .skip(Skip::up_to(100).on("data"));
        launcher.run(&job(step), JobParameters::new()).unwrap()
    };
    refused(outcome(&run(4)), class::INTERNAL, &["in.csv:5", "3 values for 2 columns"]);
    assert_eq!(folder.text("out.csv.part").unwrap(), "id,note\n1,a\n2,b\n");
    completed(run(0));
    assert!(folder.text("out.csv").unwrap() == input);
}

/// Gives the row with this id a value that its schema has no column for.
#[derive(Clone)]
struct Widen(Value);

impl chunkwise_core::Transform<Row> for Widen {
    type Output = Row;

    fn open(&mut self, input: Option<Schema>, _: &Scope) -> Result<Option<Schema>> {
        Ok(input)
    }

    fn apply(&mut self, mut row: Row) -> Result<Option<Row>> {
        if row.0[0].to_string() == self.0.to_string() {
            row.0.push(Value::Null);
        }
        Ok(Some(row))
    }
}
