//! Which tables SQL names and changes, as far as its words tell. Views, triggers and procedures hide more.

use super::Sql;
use super::lexer::{Kind, tokens};
use crate::Dialect;

/// Words that may stand between a verb and its table.
const FILLERS: [&str; 12] = [
    "only",
    "or",
    "ignore",
    "replace",
    "abort",
    "fail",
    "rollback",
    "low_priority",
    "table",
    "if",
    "not",
    "exists",
];

/// What some SQL does to tables. Names are in lower case, and have no schema.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Reach {
    /// Every word and quoted name.
    pub names: Vec<String>,
    /// What follows each AS, as it is written and in lower case.
    pub aliases: Vec<String>,
    /// The tables whose rows it changes.
    pub changed: Vec<String>,
    /// The columns that an UPDATE sets.
    pub assigned: Vec<String>,
    /// The tables and views that it creates, alters or renames.
    pub defined: Vec<String>,
    /// Whether it calls a procedure or selects a function, which may change anything.
    pub calls: bool,
    /// Whether it may change or remove rows that are there, and not only add some.
    pub alters: bool,
    /// The [names of its values](Sql::placeholders).
    pub placeholders: Vec<String>,
}

impl Reach {
    /// That of writing rows to `table`, which may have a schema before a dot.
    pub fn of_table(table: &str, creates: bool) -> Self {
        let names =
            vec![table.rsplit('.').next().unwrap_or(table).trim_matches(['"', '`']).to_lowercase()];
        Self {
            changed: names.clone(),
            defined: if creates { names.clone() } else { Vec::new() },
            names,
            ..Self::default()
        }
    }

    /// That of `statements` together.
    pub fn of(statements: &[Sql]) -> Self {
        let words = statements
            .iter()
            .flat_map(|sql| tokens(&sql.0, Dialect::Postgres).chain([(Kind::Other, ";")]));
        let words = words.filter(|(kind, word)| *kind != Kind::Blank && *word != "`");
        let words: Vec<_> = words.map(|(_, word)| word.trim_matches('"')).collect();
        let names: Vec<_> = words.iter().map(|word| word.to_lowercase()).collect();
        let (mut reach, mut is_in_set) = (Self::default(), false);
        for (at, word) in names.iter().enumerate() {
            let (before, rest) =
                (at.checked_sub(1).map_or(";", |before| &names[before]), &names[at + 1..]);
            if before == "as" {
                reach.aliases.extend([words[at].to_owned(), word.clone()]);
            }
            match (before, word.as_str()) {
                ("do" | "key", "update") | (_, "set") => is_in_set = true,
                ("for", "update") => {}

                (_, "update" | "into" | "truncate") | ("delete", "from") => {
                    reach.changed.extend(table(rest))
                }
                (_, "table" | "view") | ("rename", "to") => reach.defined.extend(table(rest)),
                (";", "call" | "do") => reach.calls = true,
                (";", "select") => {
                    reach.calls |= rest
                        .iter()
                        .take_while(|word| !["from", ";"].contains(&word.as_str()))
                        .any(|word| word == "(")
                }
                (_, "where" | "returning" | ";") => is_in_set = false,
                ("set" | "update" | "," | ".", _)
                    if is_in_set && rest.first().is_some_and(|next| next == "=") =>
                {
                    reach.assigned.push(word.clone());
                }
                _ => {}
            }
        }
        let alters = names
            .iter()
            .any(|word| ["update", "delete", "replace", "merge"].contains(&word.as_str()));
        Self {
            names,
            alters,
            placeholders: statements.iter().flat_map(Sql::placeholders).collect(),
            ..reach
        }
    }

    /// Whether it names any of `tables`.
    pub fn names_any(&self, tables: &[String]) -> bool {
        tables.iter().any(|table| self.names.contains(table))
    }
}

fn table(words: &[String]) -> Option<String> {
    match &words[words.iter().position(|word| !FILLERS.contains(&word.as_str()))?..] {
        [_, dot, name, ..] if dot == "." => Some(name.clone()),
        words => words.first().cloned(),
    }
}
