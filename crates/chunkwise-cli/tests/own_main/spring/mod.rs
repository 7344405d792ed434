//! The XML jobs in `compat/jobs`, on real Spring Batch and here.

mod comparing;
mod coverage;
mod handover;
mod outcome;
mod scenario;
mod site;
mod twins;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use libtest_mimic::Trial;
use test_servers::{SpringBatch, has_java};

pub use self::twins::twins;
use crate::test;

/// Both sides run in it. It is never UTC, and not a whole hour from it.
const ZONE: &str = "America/St_Johns";

pub fn tests() -> Vec<Trial> {
    let mut tests = vec![test("spring::the_other_spelling", comparing::the_other_spelling)];
    for release in [6, 5] {
        for job in ["fromFile", "fromCursor", "fromPages"] {
            let name = format!("spring::handover::{release}::{job}");
            tests.push(test(name, move || handover::a_failed_job_is_finished_here(release, job)));
        }
        let name = format!("spring::handover::{release}::refusals");
        tests.push(test(name, move || handover::each_leaves_the_others_instance_alone(release)));
    }
    for name in scenario::names() {
        tests.push(test(format!("spring::same::{name}"), move || comparing::three_ways(&name)));
    }
    let has_java = has_java();
    let tests = tests.into_iter().map(|test| test.with_ignored_flag(!has_java));
    tests.chain([test("spring::coverage", coverage::each_element_and_bean_is_in_a_job)]).collect()
}

fn compat(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../compat").join(path).canonicalize().unwrap()
}

/// The one JVM of a release. Tests take turns, since it has one working directory.
fn jvm(release: u8) -> MutexGuard<'static, SpringBatch> {
    static RELEASES: [OnceLock<Mutex<SpringBatch>>; 2] = [const { OnceLock::new() }; 2];
    let start = || Mutex::new(SpringBatch::new(release, ZONE, &compat("jobs")));
    let jvm = RELEASES[usize::from(release - 5)].get_or_init(start);
    let mut spring = jvm.lock().unwrap_or_else(PoisonError::into_inner);
    if jvm.is_poisoned() {
        // The test that failed may have left a job running.
        spring.kill();
        jvm.clear_poison();
    }
    spring
}

/// The files in a folder and below it, in order.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let below = |path: PathBuf| if path.is_dir() { files_in(&path) } else { vec![path] };
    let mut files: Vec<_> = entries.flat_map(below).collect();
    files.sort();
    files
}
