//! The report of a conversion, in Markdown.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::{Document, Finding};

/// What is left to do for each of `documents`.
pub fn report(documents: &[Document]) -> String {
    let mut text = "# What is left to port\n".to_owned();
    for Document { job, file, findings, notes, text: toml, .. } in documents {
        let _ = writeln!(text, "\n## Job {} in {}\n", code(job), code(file));
        text += match findings.is_empty() {
            true => "Nothing. Try it with `chunkwise check`.\n",
            false => {
                "It refuses to run until these are dealt with, and their \
                 lines are taken out of its `unported`.\n"
            }
        };
        let names = toml.split("${env.").skip(1).filter_map(|rest| rest.split_once('}'));
        let names: BTreeSet<_> = names.map(|(name, _)| code(name)).collect();
        if !names.is_empty() {
            let _ = writeln!(
                text,
                "\nIt reads these environment variables: {}.",
                Vec::from_iter(names).join(", ")
            );
        }
        let (beans, others): (Vec<_>, Vec<_>) =
            findings.iter().partition(|finding| finding.port.is_some());
        for (title, list) in [
            ("Beans to write in Rust", beans),
            ("Other problems", others),
            ("Differences to know of", notes.iter().collect()),
        ] {
            if !list.is_empty() {
                let _ = writeln!(text, "\n### {title}\n");
                list.into_iter().for_each(|finding| text += &item(finding));
            }
        }
    }
    text
}

fn item(Finding { spot, message, hint, .. }: &Finding) -> String {
    let hint = hint.as_ref().map(|hint| format!("\n  To do: {hint}.")).unwrap_or_default();
    let line = format!("- {}: {message}.{hint}", code(&spot.to_string()));
    // Outside of backticks, a tag would be taken for HTML.
    let parts = line
        .split('`')
        .enumerate()
        .map(|(at, part)| if at % 2 == 0 { part.replace('<', "&lt;") } else { part.to_owned() });
    parts.collect::<Vec<_>>().join("`") + "\n"
}

fn code(text: &str) -> String {
    format!("`{}`", text.replace(['`', '\n'], " "))
}
