//! Real Spring Batch, in one JVM for any number of launches.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::java::Jvm;

/// A JVM that runs `CommandLineJobRunner` on request, with a new application context each time.
pub struct SpringBatch {
    jvm: Jvm,
    zone: &'static str,
    runner: Option<Child>,
}

/// How `CommandLineJobRunner` has ended.
#[derive(Debug)]
pub struct Launched {
    /// What the process would have exited with.
    pub status: i32,
    /// Why it has not run the job, if it has not.
    pub refusal: String,
}

impl SpringBatch {
    /// The `release` 5 or 6 in a time zone, with the folder `resources` on its class path.
    pub fn new(release: u8, zone: &'static str, resources: &Path) -> Self {
        let jvm = Jvm::of("compat/runners", &format!("spring-{release}")).with_resources(resources);
        let spring = Self { jvm, zone, runner: None };
        fs::create_dir(spring.folder()).expect("a writable folder");
        spring
    }

    /// The working directory of its jobs.
    pub fn folder(&self) -> PathBuf {
        self.jvm.folder().join("work")
    }

    /// Runs the class `main` of this release in a JVM of its own, with Java's default settings.
    pub fn command(&self, main: &str) -> Command {
        let mut java = Command::new("java");
        java.arg(main).env("CLASSPATH", self.jvm.classpath());
        java
    }

    /// The release's own script that creates a repository on PostgreSQL.
    pub fn schema(&mut self) -> String {
        self.send("schema");
        self.answer()
    }

    /// Runs a command line, in which `-Dname=value` sets a system property.
    pub fn launch(&mut self, arguments: &[String]) -> Launched {
        self.begin(arguments);
        let answer = self.answer();
        let (status, refusal) = answer.split_once('\t').expect("two fields");
        Launched { status: status.parse().expect("a number"), refusal: refusal.to_owned() }
    }

    /// Starts a command line that is then to be [killed](Self::kill).
    pub fn begin(&mut self, arguments: &[String]) {
        self.send(&format!("launch\t{}", arguments.join("\t")));
    }

    /// Ends the JVM with SIGKILL. The next request starts another.
    pub fn kill(&mut self) {
        if let Some(mut runner) = self.runner.take() {
            runner.kill().and_then(|()| runner.wait()).expect("the JVM to end");
        }
    }

    /// What the explorer reads at a JDBC URL: see `History.java`.
    pub fn history(&mut self, url: &str) -> String {
        self.send(&format!("history\t{url}"));
        self.answer()
    }

    /// What it has logged for the last request.
    pub fn log(&self) -> String {
        fs::read_to_string(self.jvm.folder().join("log")).expect("a log")
    }

    fn send(&mut self, request: &str) {
        let log = File::options().append(true).create(true).open(self.jvm.folder().join("log"));
        let log = log.expect("a writable folder");
        log.set_len(0).expect("a writable log");
        let folder = self.folder();
        let runner = self.runner.get_or_insert_with(|| {
            let mut java = self.jvm.command("chunkwise.runner.Main");
            java.current_dir(folder).env("TZ", self.zone).env("LC_ALL", "C.UTF-8");
            java.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log);
            java.spawn().expect("java to start")
        });
        let input = runner.stdin.as_mut().expect("a pipe");
        input.write_all(format!("{request}\n").as_bytes()).expect("the JVM to listen");
    }

    fn answer(&mut self) -> String {
        let output = self.runner.as_mut().and_then(|runner| runner.stdout.as_mut());
        let mut answer = Vec::new();
        BufReader::new(output.expect("a pipe")).read_until(0, &mut answer).expect("an answer");
        assert_eq!(answer.pop(), Some(0), "Spring Batch has failed: {}", self.log());
        String::from_utf8(answer).expect("UTF-8")
    }
}

impl Drop for SpringBatch {
    fn drop(&mut self) {
        self.kill();
    }
}
