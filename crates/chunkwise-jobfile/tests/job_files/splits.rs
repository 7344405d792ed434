//! `split`: its keys, its problems, and what a job file makes of it.

use std::num::NonZeroUsize;

use chunkwise_core::Launcher;
use chunkwise_core::repository::MemoryRepository;
use chunkwise_jobfile::Purpose;

use crate::flows::{failure, job, way};
use crate::{Folder, assert_refused, given};

#[test]
fn a_restart_runs_the_branch_that_failed() {
    let folder = Folder::with_job(job(r#"
parameters.threads = { type = "integer", default = 1, identifying = false }
flow.left.step = [{ name = "a", parent = "as-told" }, { name = "b", parent = "pass" }]
flow.right.step = [{ name = "a", parent = "pass" }]
[[step]]
name = "both"
split = ["left", "right"]
threads = "${params.threads}"
on = { FAILED = { then = "fail", exit-code = "HALF" }, "*" = { next = "last" } }
[[step]]
name = "last"
parent = "pass"
"#));
    let launcher = Launcher::new(MemoryRepository::new());
    let failed = folder.launch_with(&launcher, &["status=1"]);
    assert!(failure(&failed).contains("branch `both.left`: "), "{failed:?}");
    assert_eq!(way(failed), "FAILED/HALF: both.left.a both.right.a");
    let restart = folder.launch_with(&launcher, &["threads=2"]);
    assert_eq!(way(restart), "COMPLETED/COMPLETED: both.left.a both.left.b last");

    let refused = folder.load().check(&given(&["threads=0"]), Purpose::Run).unwrap_err();
    assert!(
        refused.to_string().contains("`threads` must be a whole number of at least 1"),
        "{refused}"
    );
}

#[test]
fn a_split_names_two_or_more_flows_once_each() {
    assert_refused(&job(r#"
flow.left.step = [{ name = "a", parent = "pass" }]
flow.right.step = [{ name = "a", parent = "pass" }]
flow.inner.step = [{ name = "a", split = ["left", "inner"] }] #! flow `inner` contains itself
[[step]]
name = "a"
split = ["left"] #! at least two flows
[[step]]
name = "b"
split = ["left", "left", "rihgt"] #! flow `left` stands twice #! did you mean `right`?
[[step]]
name = "c"
split = "left" #! `split` must be a list
threads = 0 #! must be a whole number of at least 1
[[step]]
name = "d"
split = ["right", "inner"]
start-limit = 2 #! unknown key `start-limit` in a step with a `split`
on = { "*" = { then = "end" } } #! `*` matches `FAILED` too
"#));
}

const SHARING: &str = r#"name = "j"
template.copy.reader = { type = "csv", path = "in.csv" }
[[flow.one.step]]
name = "a"
parent = "copy"
writer = { type = "csv", path = "out.csv" }
[[flow.two.step]]
name = "a"
parent = "copy"
writer = { type = "csv", path = "sub/../out.csv", overwrite = true } #! `one.a` writes the file that `two.a` writes too
[[flow.three.step]]
name = "a"
reader = { type = "csv", path = "./out.csv" } #! `one.a` writes the file that `three.a` reads
writer = { type = "csv", path = "last.csv" }
[[step]]
name = "all"
split = ["one", "two", "three"]
"#;

#[test]
fn branches_share_a_written_file_only_if_they_run_in_order() {
    assert_refused(SHARING);
    let folder = Folder::with_job(format!("{SHARING}threads = 1\n").replace("sub/../", ""));
    let folder = folder.and("in.csv", "id\n1\n");
    folder.complete(&[]);
    assert_eq!(folder.read("last.csv"), "id\n1\n");
}

#[test]
fn a_check_and_a_dry_run_show_the_steps_of_each_branch() {
    let folder = Folder::with_job(
        r#"name = "j"
template.copy.reader = { type = "csv", path = "in.csv" }
flow.one.step = [{ name = "a", parent = "copy", writer = { type = "csv", path = "1.csv" } }]
flow.two.step = [{ name = "a", parent = "copy", writer = { type = "csv", path = "2.csv" } }]
step = [{ name = "both", split = ["one", "two"] }]
"#,
    )
    .and("in.csv", "id\n1\n2\n");
    let file = folder.load();
    let reports = file.check(&[], Purpose::Review).unwrap();
    assert_eq!(Vec::from_iter(reports.iter().map(|step| &step.name)), ["both.one.a", "both.two.a"]);
    let previews = file.dry_run(&file.parse_parameters(&[]).unwrap(), None, NonZeroUsize::MIN);
    let shown = previews.iter().map(|step| (step.step.as_str(), step.samples[0].rows.len()));
    assert_eq!(Vec::from_iter(shown), [("both.one.a", 1), ("both.two.a", 1)]);
    assert!(!folder.path("1.csv").exists());
}
