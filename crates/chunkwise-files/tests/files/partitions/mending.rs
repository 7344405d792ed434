//! A file of ranges that changes between runs, or during one.

use chunkwise_core::{JobExecution, Result, Type, class, listener};
use chunkwise_files::{CsvReader, Divisible, Field, Files, FixedWidthReader, JsonReader};
use chunkwise_row::GroupBy;
use fastrand::Rng;

use super::{Load, count, csv};
use crate::engine::{completed, outcome};
use crate::support::{Folder, refused};

/// Four ranges of ten records from id 10 on, in which those of `bad` are spoilt.
fn failed_at(folder: &Folder, bad: &[u32]) -> Load {
    let records = (10..50)
        .map(|id| format!("{id},t\n").replace(if bad.contains(&id) { "," } else { "!" }, ";"));
    folder.put("in.csv", format!("id,text\n{}", records.collect::<String>()));
    let files = csv(folder, "in.csv");
    let load = Load::of(files.clone()).cut(move || files().partitioner().count(count(4)));
    assert!(outcome(&load.run().unwrap()).unwrap_err().is("data"));
    load
}

fn edited(folder: &Folder, load: &Load, edits: &[(&str, &str)]) -> Result<JobExecution> {
    let edit = |text: String, (old, new): &(&str, &str)| {
        assert!(text.contains(old), "{old}");
        text.replacen(old, new, 1)
    };
    folder.put("in.csv", edits.iter().fold(folder.text("in.csv").unwrap(), edit));
    load.run()
}

#[test]
fn later_ranges_move_by_the_bytes_and_the_lines_of_a_mend() {
    let folder = Folder::new();
    let load = failed_at(&folder, &[15, 45]);
    let error =
        outcome(&edited(&folder, &load, &[("15;t", "15,\"two\nlines\"\n\n99,new")]).unwrap())
            .unwrap_err();
    assert!(error.to_string().contains("in.csv:40"), "{error}");
    completed(edited(&folder, &load, &[("45;t\n", "")]).unwrap());
    assert_eq!(load.rows().len(), 40);
    assert_eq!(load.shares()[0][5..8], ["15|two\nlines|7", "99|new|10", "16|t|11"]);
    assert_eq!(load.shares()[3][3..6], ["43|t|35", "44|t|39", "46|t|40"]);
}

#[test]
fn a_change_to_what_is_committed_is_refused_and_lands_nothing() {
    let cases = [
        (("33,t", "33,u"), "partition 2"),
        (("21,t", "21,u"), "range from line 12"),
        (("20,t", "20,u"), "range from line 12"),
        (("id,text", "id,word"), "above the first record"),
        (("49,t\n", "49,t\n50,t\n"), "partition 3"),
        (("39,t\n", "39,t\n50,t\n"), "partition 2"),
        (("29,t\n", "29,t"), "no longer ends between two records"),
    ];
    for (edit, phrase) in cases {
        let folder = Folder::new();
        let load = failed_at(&folder, &[25]);
        refused(
            edited(&folder, &load, &[("25;t", "25,mended"), edit]),
            class::CHANGED_INPUT,
            &[phrase],
        );
        assert_eq!(load.rows().len(), 34);
        completed(edited(&folder, &load, &[(edit.1, edit.0)]).unwrap());
        assert_eq!(load.rows().len(), 40);
    }
}

#[test]
fn a_mend_that_would_carry_a_group_over_a_cut_is_refused() {
    let folder = Folder::new();
    folder.put("in.csv", "id,text\n1,a\n1,b\n2,c\n2;d\n3,e\n4,f\n4,g\n5,h\n5,i\n");
    let files = csv(&folder, "in.csv");
    let load = Load::of(files.clone())
        .cut(move || files().partitioner().count(count(3)).group_by(GroupBy::columns(["id"])));
    assert!(outcome(&load.run().unwrap()).is_err());
    refused(
        edited(&folder, &load, &[("2;d\n3,e", "2,d\n4,e")]),
        class::CHANGED_INPUT,
        &["in.csv:7", "group"],
    );
    completed(edited(&folder, &load, &[("4,e", "3,e")]).unwrap());
}

#[test]
fn a_partition_that_sees_another_file_commits_nothing() {
    let folder = Folder::new();
    let path = folder.put("in.csv", "id\n1\n2\n3\n4\n");
    let files = csv(&folder, "in.csv");
    let mut load = Load::of(files.clone());
    load.step = load.step.listener(listener::after_step(move |_, _| {
        Ok(std::fs::write(&path, "id\n1\n2\n3\n5\n").map(|()| None)?)
    }));
    let load = load.cut(move || files().partitioner().count(count(2)));
    refused(outcome(&load.run().unwrap()), class::CHANGED_INPUT, &["not the file", "worker"]);
    assert_eq!(load.rows(), ["1|2", "2|3"]);
    completed(load.run().unwrap());
    assert_eq!(load.rows(), ["1|2", "2|3", "3|4", "5|5"]);
}

/// Mends some of the bad records after each run, by nothing, one record or several.
fn mend_at_random<R: Divisible>(
    head: &str,
    record: fn(&str) -> String,
    build: fn(&std::path::Path) -> R,
) {
    for seed in 0..40 {
        let (random, folder) = (&mut Rng::with_seed(seed), Folder::new());
        let mut fresh = (1000..).map(|id| id.to_string());
        let mut ids: Vec<_> =
            (0..40).map(|_| fresh.next().filter(|_| random.u8(..6) > 0)).collect();
        let (path, partitions) = (folder.path("in"), count(random.usize(2..20)));
        let files = move || Files::matching(&path, build);
        let load = Load::of(files.clone()).cut(move || files().partitioner().count(partitions));
        loop {
            let records = ids.iter().map(|id| record(id.as_deref().unwrap_or("evil")));
            folder.put("in", head.to_owned() + &records.collect::<String>());
            if outcome(&load.run().unwrap_or_else(|error| panic!("seed {seed}: {error}"))).is_ok() {
                break;
            }
            assert!(ids.contains(&None), "seed {seed}");
            let mend = |id: Option<String>| match id {
                None if random.u8(..4) > 0 => {
                    fresh.by_ref().take(random.usize(..4)).map(Some).collect()
                }
                kept => vec![kept],
            };
            ids = ids.into_iter().flat_map(mend).collect();
        }
        assert_eq!(load.rows(), ids.into_iter().flatten().collect::<Vec<_>>(), "seed {seed}");
    }
}

#[test]
fn any_number_of_ranges_can_be_mended_at_once() {
    mend_at_random(
        "id\r\n",
        |id| format!("{id}\r\n"),
        |path| CsvReader::open(path).types([("id", Type::Integer)]),
    );
    mend_at_random(
        "",
        |id| format!("{{\"id\":\"{id}\"}}\n"),
        |path| JsonReader::lines(path).types([("id", Type::Integer)]),
    );
    mend_at_random(
        "",
        |id| format!("{id}\n"),
        |path| FixedWidthReader::open(path, [Field::new("id", 4).of_type(Type::Integer)]),
    );
}
