//! A job as a step.

use chunkwise_core::Launcher;
use chunkwise_core::repository::MemoryRepository;
use chunkwise_jobfile::{Guarantee, Purpose};

use crate::flows::{failure, job, way};
use crate::{Folder, assert_problems, given, marked, unmarked};

const COPY: &str = r#"
name = "copy"
parameters = { input = { type = "path" }, day = { type = "date" }, rows = { type = "integer" } }
[[step]]
name = "copy"
reader = { type = "csv", path = "${params.input}" }
processor = { filter = "id::integer <= params.rows" }
writer = { type = "csv", path = "${params.day}.csv" }
"#;

#[test]
fn a_child_gets_shared_and_given_parameters() {
    let folder = Folder::with_job(job(r#"
parameters.day = { type = "date" }
[[step]]
name = "count"
parent = "pass"
listeners = { type = "promote", set = { rows = "2" } }
[[step]]
name = "child"
job = { file = "sub/copy.toml", parameters = { input = "in.csv", rows = "${job.rows}" } }
"#))
    .and("sub/copy.toml", COPY)
    .and("in.csv", "id\n1\n2\n3\n");
    let report = folder.load().check(&[], Purpose::Review).unwrap().remove(1);
    assert_eq!(report.guarantee, Guarantee::ExactlyOnce);
    let note = "step `copy` of job `copy`: parameter `day` is not given";
    assert!(report.notes.iter().any(|found| found.starts_with(note)), "{report:?}");
    folder.complete(&["day=2025-01-31"]);
    assert_eq!(folder.read("sub/2025-01-31.csv"), "id\n1\n2\n");
}

#[test]
fn a_failed_child_is_routed_as_failed_and_resumed() {
    let child = job(r#"
step = [
    { name = "once", tasklet = { type = "command", argv = ["mkdir", "once"] } },
    { name = "b", parent = "as-told", on.FAILED = { then = "fail", exit-code = "BROKEN" }, on."*" = { then = "end", exit-code = "MENDED" } },
]"#);
    let folder = Folder::with_job(job(r#"
[[step]]
name = "child"
job.file = "child.toml"
on = { FAILED = { then = "fail" }, MENDED = { next = "after" }, "*" = { then = "end" } }
[[step]]
name = "after"
parent = "pass"
"#))
    .and("child.toml", child.replace(r#"name = "j""#, r#"name = "child""#));
    let report = folder.load().check(&[], Purpose::Review).unwrap().remove(0);
    assert_eq!(report.guarantee, Guarantee::AtLeastOnce);
    assert!(report.reason.starts_with("in step `once` of job `child`"), "{report:?}");

    let launcher = Launcher::new(MemoryRepository::new());
    let failed = folder.launch_with(&launcher, &["status=1"]);
    assert!(failure(&failed).contains("job `child`"), "{}", failure(&failed));
    assert_eq!(way(failed), "FAILED/FAILED: child");
    assert_eq!(way(folder.launch_with(&launcher, &[])), "COMPLETED/COMPLETED: child after");
}

#[test]
fn each_run_id_has_a_child_instance_of_its_own() {
    let child = "name = 'c'\nstep = [{ name = 's', tasklet = { type = 'command', argv = ['touch', '${params.run.id}'] } }]";
    let folder = Folder::with_job(job("step = [{ name = 'child', job.file = 'c.toml' }]"))
        .and("c.toml", child);
    let launcher = Launcher::new(MemoryRepository::new());
    for id in ["1", "2"] {
        folder.launch_with(&launcher, &[&format!("run.id={id}")]);
        assert!(folder.path(id).exists());
    }
    assert_problems(&folder.load().check(&[], Purpose::Run).unwrap_err(), &[(0, "`--next`")]);
}

#[test]
fn a_job_step_is_checked_with_its_file() {
    let text = job(r#"
parameters.input = { type = "path", secret = true }
[[step]]
name = "a"
job = { file = "copy.toml", parameters = { rows = 1 } } #! needs the parameter `day` #! would store the secret
[[step]]
name = "b"
job = { file = "copy.toml", parameters = { dya = 1 } } #! did you mean `day`?
commit-interval = 1 #! a step with a `job` has no `commit-interval`
[[step]]
name = "c"
job.file = "gone.toml" #! is missing
[[step]]
name = "d"
job.file = "back.toml"
"#);
    let back = "name = 'b'\nstep = [{ name = 's', job.file = 'job.toml' }]\nrestartabel = true";
    let folder = Folder::with_job(unmarked(&text)).and("copy.toml", COPY).and("back.toml", back);
    let expected = [marked(&text), vec![(2, "form a cycle"), (3, "did you mean `restartable`?")]];
    assert_problems(&folder.try_load().unwrap_err(), &expected.concat());
}

#[test]
fn a_childs_problems_come_before_the_run_and_show_no_secret() {
    let folder = Folder::with_job(job(r#"
parameters.key = { type = "text", secret = true }
[[step]]
name = "a"
job = { file = "copy.toml", parameters = { input = "in.csv", day = "soon", rows = "${params.key}" } }
"#))
    .and("copy.toml", COPY)
    .and("in.csv", "number\n");
    let problems = folder.load().check(&given(&["key=hunter2"]), Purpose::Run).unwrap_err();
    assert_problems(&problems, &[(10, "cannot use a secret"), (3, "parameter `day`"), (7, "id")]);
    assert!(!problems.to_string().contains("hunter2"));
}
