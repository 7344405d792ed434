//! Every command and job file of the README and the docs.
//!
//! Each page has a function, which gets a scratch folder and takes the page's blocks by words that are
//! in them. A block, or a line of a shell's block, that it leaves over fails its test. For a new page,
//! write such a function and list it here. A page needs none if it has only Rust and `cargo`.

mod commands;
mod databases;
mod files;
mod jobs;
mod links;
mod page;

use std::collections::BTreeSet;

pub use self::page::Page;
use self::page::root;
use crate::world::{Kind, World};

macro_rules! pages {
    ($($path:literal => $module:ident :: $function:ident,)*) => {
        const LISTED: &[&str] = &[$($path),*];
        $(
            #[test]
            fn $function() {
                Page::follow($path, $module::$function);
            }
        )*
    };
}

pages! {
    "README.md" => commands::readme,
    "docs/faults.md" => jobs::faults,
    "docs/installing.md" => commands::installing,
    "docs/job-files.md" => jobs::job_files,
    "docs/migrating.md" => commands::migrating,
    "docs/reliability.md" => commands::reliability,
    "docs/transactions.md" => databases::transactions,
    "docs/reference/command-line.md" => commands::command_line,
    "docs/reference/csv.md" => files::csv,
    "docs/reference/expressions.md" => jobs::expressions,
    "docs/reference/files.md" => files::intake,
    "docs/reference/fixed-width.md" => files::fixed_width,
    "docs/reference/flow.md" => jobs::flow,
    "docs/reference/job-file.md" => jobs::job_file,
    "docs/reference/json-xml-xlsx.md" => files::json_xml_xlsx,
    "docs/reference/lines.md" => files::lines,
    "docs/reference/listeners.md" => jobs::listeners,
    "docs/reference/partitions.md" => jobs::partitions,
    "docs/reference/processors.md" => databases::processors,
    "docs/reference/queries.md" => databases::queries,
    "docs/reference/queues.md" => databases::queues,
    "docs/reference/records.md" => files::records,
    "docs/reference/server.md" => commands::server,
    "docs/reference/workers.md" => commands::workers,
    "docs/reference/writing.md" => databases::writing,
}

fn all_pages() -> impl Iterator<Item = String> {
    let in_folder = |folder| {
        let names = root().join(folder).read_dir().unwrap().map(|it| it.unwrap().file_name());
        names.map(move |name| format!("{folder}/{}", name.display()))
    };
    let paths = ["docs", "docs/reference"].into_iter().flat_map(in_folder);
    paths.filter(|path| path.ends_with(".md")).chain(["README.md".to_owned()])
}

#[test]
fn the_other_pages_have_nothing_to_run() {
    all_pages()
        .filter(|path| !LISTED.contains(&&**path))
        .for_each(|path| Page::follow(&path, |_| {}));
}

#[test]
#[should_panic(expected = "no test covers these:\n\ndocs/reference/csv.md:")]
fn a_block_that_is_left_over_is_named() {
    Page::follow("docs/reference/csv.md", |_| {});
}

#[test]
fn the_commands_and_options_within_sentences_exist() {
    let text: String =
        all_pages().map(|it| std::fs::read_to_string(root().join(it)).unwrap()).collect();
    let quoted = text.split("`chunkwise ").skip(1).filter_map(|rest| rest.split('`').next());
    let world = World::new(Kind::Sqlite);
    for command in quoted.collect::<BTreeSet<_>>() {
        let words: Vec<_> = command.split_whitespace().collect();
        let name = words[..if words[0] == "schema" { words.len().min(2) } else { 1 }].join(" ");
        let help = world.run(&format!("{name} --help")).expect(0).stdout;
        for option in words.iter().filter(|word| word.starts_with("--")) {
            assert!(help.split_whitespace().any(|word| word == *option), "chunkwise {command}");
        }
    }
}
