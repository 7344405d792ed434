//! Puts the arguments in an order in which clap takes them as they are meant.

use std::ffi::OsString;

use clap::CommandFactory;

use super::Args;

pub struct Ordered {
    pub arguments: Vec<OsString>,
    /// Whether the command is `spring`, whose exit statuses are Spring's.
    pub is_spring: bool,
}

impl Ordered {
    pub fn of(mut arguments: impl Iterator<Item = OsString>) -> Self {
        let grammar = Args::command();
        let mut ordered: Vec<_> = arguments.next().into_iter().collect();
        // Of an option that stands before the command and behind it, clap would drop the first.
        let mut repeatable = Vec::new();
        let mut is_spring = false;
        while let Some(argument) = arguments.next() {
            let word = argument.to_string_lossy().into_owned();
            if !word.starts_with('-') {
                is_spring = word == "spring";
                ordered.push(argument);
                break;
            }
            let is_repeatable = word.starts_with("-D") || word.starts_with("--classpath");
            let place = if is_repeatable { &mut repeatable } else { &mut ordered };
            place.push(argument);
            place.extend(awaits_value(&grammar, &word).then(|| arguments.next()).flatten());
        }
        ordered.extend(repeatable);
        match is_spring {
            true => ordered.extend(options_first(&grammar, arguments)),
            false => ordered.extend(arguments),
        }
        Self { arguments: ordered, is_spring }
    }
}

/// Our options, and behind `--` Spring's arguments, which may begin with a dash too.
fn options_first(
    grammar: &clap::Command,
    mut arguments: impl Iterator<Item = OsString>,
) -> Vec<OsString> {
    let (mut options, mut words, mut has_config) = (Vec::new(), Vec::new(), false);
    while let Some(argument) = arguments.next() {
        let word = argument.to_string_lossy().into_owned();
        // Behind CONFIG, `-Day=1` is a parameter that does not identify, and `-Ddb.url=x` hardly.
        let name = word.split('=').next().unwrap_or_default();
        let is_dotted = name.contains('.') && !name.ends_with(')');
        let is_property = word == "-D" || (word.starts_with("-D") && (!has_config || is_dotted));
        if word == "--" {
            words.extend(arguments.by_ref());
        } else if word.starts_with("--") || word == "-h" || is_property {
            options.push(argument);
            options.extend(awaits_value(grammar, &word).then(|| arguments.next()).flatten());
        } else {
            has_config |= !word.starts_with('-');
            words.push(argument);
        }
    }
    [options, vec!["--".into()], words].concat()
}

fn awaits_value(grammar: &clap::Command, word: &str) -> bool {
    let of_spring = grammar.find_subcommand("spring").into_iter().flat_map(|it| it.get_arguments());
    let mut options = grammar.get_arguments().chain(of_spring);
    options.any(|option| {
        let is_named = option.get_long().is_some_and(|long| word.strip_prefix("--") == Some(long))
            || option.get_short().is_some_and(|short| word == format!("-{short}"));
        is_named && option.get_action().takes_values()
    })
}
