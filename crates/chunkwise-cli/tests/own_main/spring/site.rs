//! What a job runs in: a working directory, a database with Spring's tables, and perhaps a queue.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use test_servers::{Artemis, Postgres};

use super::{ZONE, compat, files_in};
use crate::PROGRAM;

const BROKER_PASSWORD: &str = "s3cr@t";

pub struct Site {
    pub folder: PathBuf,
    pub url: String,
    pub queue: Option<String>,
}

#[derive(Debug)]
pub struct Ended {
    /// None if it was killed.
    pub status: Option<i32>,
    pub said: String,
}

impl Site {
    /// Replaces what is in `folder` with the inputs, and creates a database with that `schema`.
    pub fn new(folder: &Path, schema: &str) -> Self {
        let site = Self { folder: folder.into(), url: Postgres::shared().database(), queue: None };
        site.sql(&(fs::read_to_string(compat("scenarios/shop.sql")).unwrap() + schema));
        for entry in folder.read_dir().unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
        }
        for name in ["in", "out"] {
            fs::create_dir(folder.join(name)).unwrap();
        }
        for input in files_in(&compat("inputs")) {
            fs::copy(&input, folder.join("in").join(input.file_name().unwrap())).unwrap();
        }
        site
    }

    pub fn sql(&self, sql: &str) -> String {
        Postgres::psql(&self.url, sql)
    }

    pub fn shell(&self, line: &str) {
        let status = Command::new("sh").args(["-c", line]).current_dir(&self.folder).status();
        assert!(status.unwrap().success(), "{line}");
    }

    pub fn jdbc_url(&self) -> String {
        self.url.replace("postgres://postgres@", "jdbc:postgresql://")
    }

    /// `-Dname=value` for each placeholder that the jobs leave to whoever launches them.
    pub fn properties(&self) -> Vec<String> {
        let mut properties = vec![format!("-Ddb.url={}", self.jdbc_url())];
        if let Some(queue) = &self.queue {
            let url = Artemis::shared().url();
            properties.extend([
                format!("-Dbroker.url=tcp://{}", url.rsplit_once('@').unwrap().1),
                format!("-Dbroker.password={BROKER_PASSWORD}"),
                format!("-Dqueue.orders={queue}"),
            ]);
        }
        properties
    }

    /// The program with the twins, with these space-separated arguments.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(arguments.split(' ')).current_dir(&self.folder).env_clear();
        command.env(PROGRAM, "twins").env("PATH", env!("PATH")).env("TZ", ZONE);
        // A converted job holds no password.
        command.env("BROKER_PASSWORD", BROKER_PASSWORD);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The same for a command that reads XML.
    pub fn xml_command(&self, arguments: &str) -> Command {
        let mut command = self.command(arguments);
        command.arg("--classpath").arg(compat("jobs")).args(self.properties());
        command
    }

    /// The command line of `CommandLineJobRunner`.
    pub fn java_arguments(&self, arguments: &str) -> Vec<String> {
        self.properties().into_iter().chain(arguments.split(' ').map(str::to_owned)).collect()
    }
}

impl Ended {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Self { status: output.status.code(), said }
    }

    #[track_caller]
    pub fn expect(self, status: i32, words: &str) {
        assert!(
            self.status == Some(status) && self.said.contains(words),
            "{:?}: {}",
            self.status,
            self.said
        );
    }
}
