//! A program with a component of its own, as a process. This binary runs itself as that program.

use std::process::{Command, ExitCode};
use std::{env, fs};

#[path = "../../../examples/own-main/main.rs"]
mod example;

const AS_EXAMPLE: &str = "AS_OWN_MAIN";

fn main() -> ExitCode {
    if env::var_os(AS_EXAMPLE).is_some() {
        return example::main().unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("job.toml"), include_str!("../../../examples/own-main/job.toml")).unwrap();
    let cards = include_str!("../../../examples/own-main/cards.csv");
    fs::write(path("cards.csv"), format!("{cards}Alan,12\n")).unwrap();
    let expect = |arguments: &str, status, words: &str| {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(arguments.split(' ')).current_dir(&folder).env_clear().env(AS_EXAMPLE, "1");
        let ended = command.output().unwrap();
        let said = String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap();
        assert!(ended.status.code() == Some(status) && said.contains(words), "{arguments}: {said}");
    };

    expect("check job.toml", 0, "has no problems");
    expect("run job.toml keep=-1", 2, "job.toml:9");
    expect("run job.toml", 1, "`card` is too short");
    fs::write(path("cards.csv"), cards).unwrap();
    expect("restart 1", 0, "COMPLETED");
    let redacted = fs::read_to_string(path("redacted-4.csv")).unwrap();
    assert_eq!(redacted, "holder,card\nAda,************1111\nGrace,************0004\n");
    ExitCode::SUCCESS
}
