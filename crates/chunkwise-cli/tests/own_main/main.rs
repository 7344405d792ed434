//! Programs with components of their own, as processes. This binary runs itself as those programs.

use std::process::{Command, ExitCode};
use std::{env, fs};

use chunkwise_cli::Cli;
use libtest_mimic::{Arguments, Trial};

#[path = "../../../../examples/own-main/main.rs"]
mod example;
mod spring;

/// The variable that says which program to be.
const PROGRAM: &str = "AS_OWN_MAIN";

fn main() -> ExitCode {
    match env::var(PROGRAM).as_deref() {
        Ok("example") => example::main().unwrap(),
        Ok(_) => Cli::new().components(spring::twins().unwrap()).main(),
        Err(_) => {
            let mut tests =
                vec![test("the_example_fails_and_restarts", the_example_fails_and_restarts)];
            tests.extend(spring::tests());
            libtest_mimic::run(&Arguments::from_args(), tests).exit_code()
        }
    }
}

fn test(name: impl Into<String>, body: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        body();
        Ok(())
    })
}

fn the_example_fails_and_restarts() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("job.toml"), include_str!("../../../../examples/own-main/job.toml")).unwrap();
    let cards = include_str!("../../../../examples/own-main/cards.csv");
    fs::write(path("cards.csv"), format!("{cards}Alan,12\n")).unwrap();
    let expect = |arguments: &str, status, words: &str| {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(arguments.split(' ')).current_dir(&folder).env_clear().env(PROGRAM, "example");
        let ended = command.output().unwrap();
        let said = String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap();
        assert!(ended.status.code() == Some(status) && said.contains(words), "{arguments}: {said}");
    };

    expect("check job.toml", 0, "has no problems");
    expect("schema job", 0, r#""redact""#);
    expect("run job.toml keep=-1", 2, "job.toml:9");
    expect("run job.toml", 1, "`card` is too short");
    fs::write(path("cards.csv"), cards).unwrap();
    expect("crash-test job.toml --runs 3", 0, "has the same outcome");
    expect("restart 1", 0, "COMPLETED");
    let redacted = fs::read_to_string(path("redacted-4.csv")).unwrap();
    assert_eq!(redacted, "holder,card\nAda,************1111\nGrace,************0004\n");
}
