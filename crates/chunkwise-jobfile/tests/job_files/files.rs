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
