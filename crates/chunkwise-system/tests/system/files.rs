//! Waiting for files, and moving, copying and deleting them.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chunkwise_core::{BatchStatus, ChunkContext, Repeat, Result, Scope, Tasklet, class};
use chunkwise_system::{FileTasklet, WaitForFile};

use crate::{failure, run, run_and_stop};

struct Folder(tempfile::TempDir);

impl Folder {
    /// `files` are written as `NAME=CONTENTS`, with spaces between them.
    fn with(files: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.put(files);
        folder
    }

    fn put(&self, files: &str) {
        for (name, contents) in files.split_whitespace().filter_map(|file| file.split_once('=')) {
            fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
            fs::write(self.path(name), contents).unwrap();
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// All that it holds, as `with` takes it.
    fn files(&self) -> String {
        let all = glob::glob(self.path("**/*").to_str().unwrap()).unwrap().map(Result::unwrap);
        let name = |path: &Path| path.strip_prefix(&self.0).unwrap().display().to_string();
        let file = |path: PathBuf| format!("{}={}", name(&path), fs::read_to_string(path).unwrap());
        let mut files: Vec<_> = all.filter(|path| path.is_file()).map(file).collect();
        files.sort();
        files.join(" ")
    }

    /// From words such as `move a b overwrite`.
    fn tasklet(&self, words: &str) -> FileTasklet {
        let tasklet = match words.split(' ').collect::<Vec<_>>()[..] {
            ["move", from, to, ..] => FileTasklet::move_to(self.path(from), self.path(to)),
            ["copy", from, to, ..] => FileTasklet::copy_to(self.path(from), self.path(to)),
            ["delete", path, ..] => FileTasklet::delete(self.path(path)),
            _ => panic!("{words}"),
        };
        tasklet.overwrite(words.ends_with("overwrite")).allow_missing(words.ends_with("missing"))
    }
}

/// The scope that the first call commits. With `works`, the second call follows and its commit is lost.
fn killed(mut tasklet: FileTasklet, works: bool) -> Scope {
    let mut scope = Scope::default();
    assert_eq!(tasklet.call(&mut ChunkContext::detached(&mut scope)), Ok(Repeat::Continue));
    if works {
        let lost = &mut scope.clone();
        assert_eq!(tasklet.call(&mut ChunkContext::detached(lost)), Ok(Repeat::Finished));
    }
    scope
}

fn restart(mut tasklet: FileTasklet, mut scope: Scope) -> Result<()> {
    while tasklet.call(&mut ChunkContext::detached(&mut scope))? == Repeat::Continue {}
    Ok(())
}

#[test]
fn the_outcome_is_the_same_wherever_a_kill_falls() {
    for (before, words, after) in [
        ("a=1", "move a b", "b=1"),
        ("a.part=1", "move a.part a", "a=1"),
        ("a=1 b=2", "move a b overwrite", "b=1"),
        ("a=1 d/x=2", "move a d", "d/a=1 d/x=2"),
        ("a.csv=1 b.csv=2 c.txt=3", "move *.csv d/e/", "c.txt=3 d/e/a.csv=1 d/e/b.csv=2"),
        ("a=1", "copy a b", "a=1 b=1"),
        ("a=1 b=2", "copy a b overwrite", "a=1 b=1"),
        ("a=1 b=2", "copy [ab] d/", "a=1 b=2 d/a=1 d/b=2"),
        ("a=1 .h=2 b.part=3 d/x=4", "delete *", ".h=2 b.part=3 d/x=4"),
        ("a1=1 a[1]=2", "delete a[1]", "a1=1"),
        ("a=1", "delete b missing", "a=1"),
    ] {
        let folder = Folder::with(before);
        assert_eq!(run(folder.tasklet(words)).status, BatchStatus::Completed, "{words}");
        assert_eq!(folder.files(), after, "{words}");
        for works in [false, true] {
            let folder = Folder::with(before);
            restart(folder.tasklet(words), killed(folder.tasklet(words), works)).unwrap();
            assert_eq!(folder.files(), after, "{words}");
        }
    }
}

#[test]
fn what_cannot_be_done_changes_nothing() {
    for (before, words, part) in [
        ("b=1", "move a b", "there is no file"),
        ("a=1", "delete *.csv", "there is no file"),
        ("a=1 b=1", "copy a b", "b is already there"),
        ("a=1 b=2 d/b=3", "move ? d", "d/b is already there"),
        ("a=1", "move a . overwrite", "are the same file"),
        ("a=1", "move * b", "b is not a folder"),
        ("a=1", "copy a d/b", "d is not a folder"),
        ("d/a=1", "delete d", "is not a regular file"),
        ("d/a=1", "delete */a", "only the last part"),
        ("a=1", "delete [a", "is not a glob"),
    ] {
        let folder = Folder::with(before);
        let error = failure(&run(folder.tasklet(words)));
        assert!(error.message().contains(part), "{words}: {error}");
        assert_eq!(folder.files(), before, "{words}");
    }
}

#[test]
fn a_restart_leaves_the_files_that_have_arrived_since() {
    for (words, after) in [("move * d/", "a=new b=new d/a=1"), ("delete *", "a=new b=new")] {
        let folder = Folder::with("a=1");
        let scope = killed(folder.tasklet(words), true);
        folder.put("a=new b=new");
        restart(folder.tasklet(words), scope).unwrap();
        assert_eq!(folder.files(), after);
    }
}

#[test]
fn a_restart_does_not_take_the_work_of_others_for_its_own() {
    let folder = Folder::with("a=1");
    let scope = killed(folder.tasklet("move a b"), false);
    folder.put("b=other");
    let error = restart(folder.tasklet("move a b"), scope.clone()).unwrap_err();
    assert!(error.message().contains("already there"), "{error}");
    assert_eq!(folder.files(), "a=1 b=other");

    fs::remove_file(folder.path("a")).unwrap();
    let error = restart(folder.tasklet("move a b"), scope).unwrap_err();
    assert!(error.message().contains("is gone"), "{error}");
}

#[test]
fn a_restart_drops_a_half_written_copy_and_follows_a_mended_destination() {
    let folder = Folder::with("a=12");
    let scope = killed(folder.tasklet("copy a b"), false);
    let listed: String = scope.step_context().get("pending_files").unwrap().unwrap();
    let listed: serde_json::Value = serde_json::from_str(&listed).unwrap();
    folder.put(&format!(".chunkwise-{:08x}.part=1", listed[0]["to"]["token"].as_u64().unwrap()));
    restart(folder.tasklet("copy a c"), scope).unwrap();
    assert_eq!(folder.files(), "a=12 c=12");
}

#[cfg(target_os = "linux")]
#[test]
fn a_move_to_another_file_system_survives_a_kill_before_and_after_the_source_is_removed() {
    for is_source_removed in [false, true] {
        let (here, there) =
            (Folder::with("a=1"), Folder(tempfile::tempdir_in("/dev/shm").unwrap()));
        let tasklet = || FileTasklet::move_to(here.path("a"), there.path("b"));
        let scope = killed(tasklet(), is_source_removed);
        if !is_source_removed {
            run(FileTasklet::copy_to(here.path("a"), there.path("b")));
        }
        assert_eq!(there.files(), "b=1");
        restart(tasklet(), scope).unwrap();
        assert_eq!((here.files().as_str(), there.files().as_str()), ("", "b=1"));
    }
}

#[test]
fn waiting_ends_with_a_file_a_timeout_or_a_stop() {
    let folder = Folder::with("in/a.csv.part=1");
    let wait = WaitForFile::new(folder.path("in/*"));
    let error = failure(&run(wait.clone().timeout(Duration::from_millis(1))));
    assert_eq!(error.class(), class::TIMEOUT);

    let began = Instant::now();
    let stopped = run_and_stop(wait.clone(), || began.elapsed() > Duration::from_millis(200));
    assert_eq!(stopped.status, BatchStatus::Stopped);

    let found = std::thread::scope(|threads| {
        let waiting = threads.spawn(|| run(wait));
        std::thread::sleep(Duration::from_millis(200));
        folder.put("in/a.csv=1");
        waiting.join().unwrap()
    });
    assert_eq!(found.steps[0].context.get("file"), Ok(Some(folder.path("in/a.csv"))));
}
