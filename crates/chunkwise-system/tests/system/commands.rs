//! The `command` tasklet.

use std::fs;
use std::path::Path;
use std::time::Duration;

use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{BatchStatus, JobParameters, Launcher, class};
use chunkwise_system::Command;

use crate::{eventually, failure, job, run, run_and_stop};

fn shell(script: &str) -> Command {
    Command::new("sh", ["-c", script])
}

/// A shell that waits for a child which ignores SIGTERM, and which writes its id to `child`.
fn family(folder: &Path) -> Command {
    let child = "trap '' TERM; echo $$ > id; mv id child; exec sleep 600";
    Command::new("sh", ["-c", "sh -c \"$0\" & wait", child]).in_folder(folder)
}

#[track_caller]
fn assert_child_ends(folder: &Path) {
    let id = fs::read_to_string(folder.join("child")).unwrap();
    let status = Path::new("/proc").join(id.trim()).join("status");
    // An orphan stays a zombie where the first process reaps none.
    eventually(|| fs::read_to_string(&status).map_or(true, |status| status.contains("zombie")));
}

#[test]
fn a_status_is_an_outcome_or_a_failure() {
    for (script, status, code) in [
        ("exit 0", BatchStatus::Completed, "COMPLETED"),
        ("exit 3", BatchStatus::Completed, "NO INPUT"),
        ("exit 4", BatchStatus::Failed, "FAILED"),
        ("kill -s KILL $$", BatchStatus::Failed, "FAILED"),
    ] {
        let step = run(shell(script).outcome(3, "NO INPUT")).steps.remove(0);
        assert_eq!((step.status, step.exit.code.as_str()), (status, code), "{script}");
    }
}

#[test]
fn a_failure_gives_the_status_and_the_last_line() {
    let error = failure(&run(shell("echo first; printf 'no luck' >&2; exit 4")));
    assert_eq!(error.class(), class::COMMAND);
    assert!(error.to_string().ends_with("`sh` failed with exit status: 4: no luck"), "{error}");
}

#[test]
fn a_missing_program_is_named() {
    let error = failure(&run(Command::new("./no-such-program", ["x"])));
    assert!(error.is(class::IO) && error.message().contains("`./no-such-program`"), "{error}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_timeout_ends_the_whole_group() {
    let folder = tempfile::tempdir().unwrap();
    let error = failure(&run(family(folder.path()).timeout(Duration::from_secs(2))));
    assert_eq!(error.class(), class::TIMEOUT);
    assert_child_ends(folder.path());
}

#[cfg(target_os = "linux")]
#[test]
fn a_stop_ends_the_whole_group() {
    let folder = tempfile::tempdir().unwrap();
    let execution = run_and_stop(family(folder.path()), || folder.path().join("child").exists());
    assert_eq!(execution.status, BatchStatus::Stopped);
    assert_child_ends(folder.path());
}

#[test]
fn secrets_reach_neither_the_log_nor_the_error() {
    let log = tempfile::NamedTempFile::new().unwrap();
    tracing_subscriber::fmt().with_writer(std::sync::Mutex::new(log.reopen().unwrap())).init();
    // The second line is logged in pieces, and has the secret where they meet.
    let script =
        r#"echo "key $KEY"; printf '%16380s%s end\n' '' "$WORD"; echo "bad $WORD"; exit 1"#;
    let (word, key) = ("opensesame", "upperhalf\nlowerhalf\n");
    let command = shell(script).env("WORD", word).env("KEY", key);
    let secrets = JobParameters::new().with_secret("word", word).with_secret("key", key);
    let execution = Launcher::new(MemoryRepository::new()).run(&job(command), secrets).unwrap();
    let (error, log) = (failure(&execution), fs::read_to_string(log.path()).unwrap());
    assert!(error.to_string().ends_with("bad ***"), "{error}");
    assert!(log.contains("sh: key ***") && log.contains("*** end"), "{log}");
    assert!(!log.contains("sesame") && !log.contains("half"), "{log}");
}
