//! Partitions of whole files.

use chunkwise_core::class;
use chunkwise_files::{Files, JsonReader};
use chunkwise_row::GroupBy;

use super::{Load, count, csv};
use crate::engine::{completed, outcome};
use crate::support::{Folder, refused, warnings};

fn each_on_its_own(folder: &Folder) -> Load {
    let files = csv(folder, "*.csv");
    Load::of(files.clone()).cut(move || files().partitioner())
}

#[test]
fn runs_of_files_are_balanced_by_size() {
    let folder = Folder::new();
    for (name, records) in [("a", 90), ("b", 30), ("c", 30), ("d", 30), ("e", 50), ("f", 40)] {
        folder.put(&format!("{name}.csv"), format!("id\n{}", "7\n".repeat(records)));
    }
    for (most, sizes) in [(1, &[270][..]), (3, &[90, 90, 90]), (9, &[90, 30, 30, 30, 50, 40])] {
        let files = csv(&folder, "*.csv");
        let load = Load::of(files.clone()).cut(move || files().partitioner().count(count(most)));
        completed(load.run().unwrap());
        assert_eq!(load.shares().iter().map(Vec::len).collect::<Vec<_>>(), sizes);
    }
}

#[test]
fn all_files_have_the_columns_of_the_first() {
    let folder = Folder::new();
    folder.put("a.csv", "id\n1\n");
    folder.put("b.csv", "id,more\n2,x\n");
    let load = each_on_its_own(&folder);
    refused(outcome(&load.run().unwrap()), "config", &["b.csv", "other columns than a.csv"]);
    assert!(load.rows().is_empty());

    for (name, content) in
        [("a.jsonl", ""), ("b.jsonl", r#"{"x":1,"y":2}"#), ("c.jsonl", r#"{"y":3}"#)]
    {
        folder.put(name, content);
    }
    let pattern = folder.path("*.jsonl");
    let files = move || {
        let files = Files::matching(&pattern, |path| JsonReader::lines(path));
        files.following(JsonReader::following).led_by_filled(JsonReader::is_empty)
    };
    let load = Load::of(files.clone()).cut(move || files().partitioner());
    completed(load.run().unwrap());
    assert_eq!(load.shares(), [["1|2"], ["|3"]]);
}

#[test]
fn a_restart_keeps_the_planned_files_and_refuses_a_changed_one() {
    let folder = Folder::new();
    for (name, content) in [("a.csv", "id\n1\n"), ("b.csv", "id\n2\n3\nx\n"), ("c.csv", "id\nx\n")]
    {
        folder.put(name, content);
    }
    let load = each_on_its_own(&folder);
    warnings("");
    let failed = load.run().unwrap();
    assert_eq!(failed.steps[2].context.get::<String>("file").unwrap().unwrap(), "b.csv");
    folder.put("a.csv", "id\n9\n");
    refused(load.run(), class::CHANGED_INPUT, &["a.csv", "all of it was committed"]);
    std::fs::remove_file(folder.path("a.csv")).unwrap();
    folder.put("b.csv", "id\n2\n9\n4\n");
    refused(load.run(), class::CHANGED_INPUT, &["b.csv", "already committed"]);
    folder.put("b.csv", "id\n2\n3\n4\n");
    folder.put("c.csv", "id,more\n5,x\n");
    refused(outcome(&load.run().unwrap()), "config", &["c.csv", "other columns"]);
    std::fs::remove_file(folder.path("c.csv")).unwrap();
    refused(outcome(&load.run().unwrap()), class::IO, &["c.csv", "plan has this file"]);
    folder.put("c.csv", "id\n5\n");
    let late = folder.put("d.csv", "id\n6\n");
    completed(load.run().unwrap());
    assert_eq!(load.rows(), ["1|2", "2|2", "3|3", "4|4", "5|2"]);
    assert_eq!(warnings(&format!("{} came after", late.display())).len(), 1);
}

#[test]
fn files_that_share_a_group_stay_together() {
    let folder = Folder::new();
    for (name, ids) in [("a", "1\n2\n"), ("b", ""), ("c", "2\n3\n"), ("d", "4\n")] {
        folder.put(&format!("{name}.csv"), format!("id\n{ids}"));
    }
    let files = csv(&folder, "*.csv");
    let load = Load::of(files.clone())
        .cut(move || files().partitioner().group_by(GroupBy::columns(["id"])));
    completed(load.run().unwrap());
    assert_eq!(load.shares().iter().map(Vec::len).collect::<Vec<_>>(), [4, 1]);
}
