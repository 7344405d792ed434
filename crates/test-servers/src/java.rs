//! Brokers and Spring Batch, which run on a JVM, each from a Maven project.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use crate::output;

/// Waits until its standard input closes, which also happens when its parent is killed.
const WATCHDOG: &str =
    r#"trap '' INT TERM; read -r _; [ -e "$0/pid" ] && kill -9 "$(cat "$0/pid")"; rm -rf "$0""#;

/// Whether Java and Maven are installed. If not, it prints that the calling test is skipped.
///
/// # Panics
/// Instead of skipping, if `CHUNKWISE_REQUIRE_JAVA` is set.
pub fn has_java() -> bool {
    static FOUND: OnceLock<bool> = OnceLock::new();
    let runs = |program| {
        Command::new(program).arg("-version").output().is_ok_and(|ran| ran.status.success())
    };
    if *FOUND.get_or_init(|| ["javac", "mvn"].into_iter().all(runs)) {
        return true;
    }
    assert!(std::env::var_os("CHUNKWISE_REQUIRE_JAVA").is_none(), "a JDK or Maven is missing");
    let thread = std::thread::current();
    let notice =
        format!("skipped {}: it needs a JDK and Maven\n", thread.name().unwrap_or("a test"));
    // The test harness would hide what `eprintln!` prints.
    std::io::stderr().write_all(notice.as_bytes()).expect("a standard error");
    false
}

/// A temporary folder, and at most one server in it. Both go when this process does.
pub(crate) struct Jvm {
    folder: PathBuf,
    classpath: OsString,
    server: Mutex<Option<Child>>,
    watchdog: Child,
}

impl Jvm {
    /// For the project `brokers/PROJECT`.
    pub fn new(project: &str) -> Self {
        Self::of("brokers", project)
    }

    /// For the project `PARENT/PROJECT`, which is built first if it has changed.
    pub fn of(parent: &str, project: &str) -> Self {
        let classpath = classpath(parent, project);
        let folder = tempfile::Builder::new().prefix(&format!("chunkwise-{project}-")).tempdir();
        let folder = folder.expect("a temporary folder").keep();
        let mut watchdog = Command::new("sh");
        watchdog.args(["-c", WATCHDOG]).arg(&folder);
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let watchdog = watchdog.spawn().expect("a shell");
        Self { folder, classpath, server: Mutex::new(None), watchdog }
    }

    /// Adds a folder of resources to the class path.
    pub fn with_resources(mut self, folder: &Path) -> Self {
        self.classpath.push(":");
        self.classpath.push(folder);
        self
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn classpath(&self) -> &OsString {
        &self.classpath
    }

    /// Runs the class `main` in the folder, tuned for a quick start.
    pub fn command(&self, main: &str) -> Command {
        let mut java = Command::new("java");
        java.args(["-Xmx384m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]);
        java.args(["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", main])
            .env("CLASSPATH", &self.classpath)
            .current_dir(&self.folder);
        java
    }

    /// Starts `command` as the server, and waits until `is_ready` says so of what it has printed.
    pub fn start(&self, command: &mut Command, mut is_ready: impl FnMut(&str) -> bool) {
        let path = self.folder.join("log");
        let log = File::create(&path).expect("a writable folder");
        command.stdin(Stdio::null()).stdout(log.try_clone().expect("a descriptor")).stderr(log);
        let mut slot = self.server.lock().expect("no panic in a start");
        let server = slot.insert(command.spawn().expect("java to start"));
        fs::write(self.folder.join("pid"), server.id().to_string()).expect("a writable folder");
        let deadline = Instant::now() + Duration::from_secs(180);
        loop {
            let printed = fs::read_to_string(&path).unwrap_or_default();
            if is_ready(&printed) {
                return;
            }
            let is_alive = server.try_wait().is_ok_and(|ended| ended.is_none());
            assert!(is_alive && Instant::now() < deadline, "the broker does not start: {printed}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// Ends the server with SIGKILL. Its data stays.
    pub fn crash(&self) {
        if let Some(mut server) = self.server.lock().expect("no panic in a start").take() {
            fs::remove_file(self.folder.join("pid")).expect("the server's pid file");
            server.kill().and_then(|()| server.wait()).expect("the server to end");
        }
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        if !self.server.is_poisoned() {
            self.crash();
        }
        // Waiting closes the watchdog's standard input first.
        self.watchdog.wait().expect("the watchdog to end");
    }
}

/// The project's jars and classes. Its parent pom puts what it builds in `target/PARENT/PROJECT`.
fn classpath(parent: &str, project: &str) -> OsString {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (sources, built) = (root.join(parent), root.join("target").join(parent).join(project));
    fs::create_dir_all(&built).expect("a writable target folder");
    let lock = File::create(built.join("lock")).expect("a writable target folder");
    lock.lock().expect("a lock on the build");
    let (list, stamp) = (built.join("classpath"), built.join("built"));
    let jars = || std::env::split_paths(&fs::read_to_string(&list).unwrap_or_default()).collect();
    let is_whole = |jars: Vec<PathBuf>| jars.iter().all(|jar| jar.exists());
    let edited = [project, "pom.xml", "src"].map(|part| changed(&sources.join(part)));
    if edited.iter().any(|edited| changed(&stamp) < *edited) || !is_whole(jars()) {
        output(
            Command::new("mvn").args(["-B", "-q", "compile"]).current_dir(sources.join(project)),
        );
        fs::write(stamp, "\n").expect("a writable target folder");
    }
    let entries = [built.join("classes")].into_iter().chain(jars());
    std::env::join_paths(entries).expect("paths without a colon")
}

/// When `path`, or anything in it, last changed.
fn changed(path: &Path) -> Option<SystemTime> {
    let inner = fs::read_dir(path).into_iter().flatten().flatten();
    let own = path.metadata().and_then(|metadata| metadata.modified()).ok();
    inner.map(|entry| changed(&entry.path())).fold(own, Option::max)
}
