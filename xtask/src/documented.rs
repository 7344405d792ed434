//! The chores that the docs name take too long for a test, so it only has their arguments parsed.

use std::path::Path;

use clap::Parser;

#[test]
fn each_chore_in_the_docs_is_one() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let docs = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let mut count = 0;
    for page in pages.chain([root.join("README.md")]) {
        for rest in std::fs::read_to_string(&page).unwrap().split("cargo xtask ").skip(1) {
            let arguments = rest.split(['`', '#', '\n', '>', '|']).next().unwrap();
            let words = ["xtask"].into_iter().chain(arguments.split_whitespace());
            if let Err(error) = crate::Task::try_parse_from(words) {
                // Prose may name a chore or an option alone, or write a value as N.
                use clap::error::ErrorKind::{InvalidSubcommand, UnknownArgument};
                let is_prose = rest[arguments.len()..].starts_with('`');
                let is_unknown = matches!(error.kind(), InvalidSubcommand | UnknownArgument);
                assert!(is_prose && !is_unknown, "{}: {arguments}: {error}", page.display());
            }
            count += 1;
        }
    }
    assert!(count > 0);
}
