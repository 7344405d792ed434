//! Each command of cargo in the docs is run: here on a small scale, by `.ci/run`, or by `release-check`.

#[path = "../src/documented.rs"]
mod documented;

use std::path::Path;
use std::process::Command;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const XTASK: &str = env!("CARGO_BIN_EXE_xtask");

/// Gives what the chore prints.
#[track_caller]
fn xtask<'a>(arguments: impl IntoIterator<Item = &'a str>) -> String {
    let mut xtask = Command::new(XTASK);
    let output = xtask.args(arguments).output().unwrap();
    assert!(output.status.success(), "{xtask:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_command_of_a_block_runs() {
    let pages = documented::pages(Path::new(ROOT)).unwrap();
    // The tests of the workspace have built it.
    let binary = Path::new(XTASK).with_file_name("chunkwise");
    let mut run = 0;
    for command in documented::commands(&pages, "cargo ") {
        let words: Vec<_> = command.split(' ').skip(1).collect();
        let (smaller, result) = match words[..] {
            ["xtask", "bench"] => ("--only postgres --rows 1000 --rounds 1", "| postgres"),
            ["xtask", "soak"] => ("--only sqlite/orders --percent 10", "| sqlite/orders"),
            ["xtask", "test" | "compat"] => {
                assert!(include_str!("../../.ci/run").contains(command), "{command}");
                continue;
            }
            ["xtask", "release-check" | "dist"] | ["install" | "doc", ..] => continue,
            _ => panic!("nothing runs `{command}`"),
        };
        let arguments = [words[1], "--binary", binary.to_str().unwrap()];
        let printed = xtask(arguments.into_iter().chain(smaller.split(' ')));
        assert!(printed.contains(result), "{printed}");
        run += 1;
    }
    assert_eq!(run, 2);
}

#[test]
fn the_chores_and_options_within_sentences_exist() {
    let pages = documented::pages(Path::new(ROOT)).unwrap();
    let quoted = pages.split("`cargo xtask ").skip(1).filter_map(|rest| rest.split('`').next());
    for command in quoted {
        assert!(xtask(command.split(' ').chain(["--help"])).contains("Usage"), "{command}");
    }
}
