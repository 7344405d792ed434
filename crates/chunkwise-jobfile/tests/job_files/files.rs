//! The keys of the `file` tasklet.

use crate::{Folder, assert_refused};

#[test]
fn files_are_awaited_copied_moved_and_deleted_beside_the_job_file() {
    let job = r#"name = "j"
        template.file.tasklet.type = "file"
        [[step]]
        name = "await"
        parent = "file"
        tasklet = { action = "wait", path = "in/*.csv", timeout = "1s" }
        listeners = { type = "promote", keys = "file" }
        [[step]]
        name = "keep"
        parent = "file"
        tasklet = { action = "copy", path = "${job.file}", to = "kept", overwrite = true }
        [[step]]
        name = "archive"
        parent = "file"
        tasklet = { action = "move", path = "in/*.csv", to = "done/" }
        [[step]]
        name = "tidy"
        parent = "file"
        tasklet = { action = "delete", path = "in/*", allow-missing = true }"#;
    let folder = Folder::with_job(job).and("in/a.csv", "a").and("in/b.csv", "b").and("kept", "old");
    folder.complete(&[]);
    assert_eq!(["kept", "done/a.csv", "done/b.csv"].map(|name| folder.read(name)), ["a", "a", "b"]);
    assert!(!folder.path("in/a.csv").exists());
}

#[test]
fn each_action_takes_its_own_keys() {
    assert_refused(
        r#"name = "j"
        step = [
            { name = "a", tasklet = { type = "file", action = "mvoe", path = "a" } }, #! did you mean `move`?
            { name = "b", tasklet = { type = "file", action = "copy", path = "a" } }, #! needs `to`
            { name = "c", tasklet = { type = "file", action = "delete", path = "a", to = "b" } }, #! `delete` has no `to`
        ]"#,
    );
}

#[test]
fn utf8_is_not_garbled_as_another_encoding_unless_the_job_insists() {
    let fixed = r#"type = "fixed-width", fields = [{ name = "a", start = 1, width = 5 }]"#;
    for (keys, input) in [
        (fixed, "José\n"),
        (r#"type = "jsonl""#, "{\"a\":\"José\"}\n"),
        (r#"type = "csv""#, "a\nJosé\n"),
    ] {
        let job = |force| {
            format!(
                r#"name = "j"
[[step]]
name = "a"
reader = {{ {keys}, path = "in", encoding = "windows-1252", force-encoding = {force} }}
writer = {{ type = "csv", path = "out" }}"#
            )
        };
        let refused = Folder::with_job(job(false)).and("in", input).launch(&[]);
        assert!(refused.failures().any(|failure| failure.message().contains("UTF-8")), "{keys}");
        let forced = Folder::with_job(job(true)).and("in", input);
        forced.launch(&[]);
        assert_eq!(forced.read("out"), "a\nJosÃ©\n");
    }
}
