//! SQL as users write it: split into statements, with named values that are bound and never pasted.

mod lexer;

use chunkwise_core::{Error, Result};

use self::lexer::{Kind, tokens};
use crate::Dialect;

/// One or more statements whose values are named, as `:params.day` or `:job.total` are.
#[derive(Clone, Debug)]
pub struct Sql(String);

/// One statement with a `?` for each of `names`.
#[derive(Default)]
pub(crate) struct Marked {
    pub sql: String,
    pub names: Vec<String>,
}

impl Sql {
    /// Fails if there is no statement, or one that would begin or end a transaction.
    pub fn parse(text: &str) -> Result<Self> {
        let sql = Self(text.to_owned());
        let check = |dialect| {
            let statements = sql.statements(dialect);
            if statements.is_empty() {
                return Err(Error::config("there is no SQL statement here"));
            }
            statements.iter().try_for_each(|each| refuse_transaction_control(&each.sql, dialect))
        };
        // The database is not known yet, and checks again by its own rules.
        check(Dialect::Postgres).or_else(|_| check(Dialect::Sqlite))?;
        Ok(sql)
    }

    /// The names of its values, such as `params.day`.
    pub fn placeholders(&self) -> Vec<String> {
        self.statements(Dialect::Postgres)
            .into_iter()
            .flat_map(|statement| statement.names)
            .collect()
    }

    pub(crate) fn statements(&self, dialect: Dialect) -> Vec<Marked> {
        let mut statements = Vec::new();
        let mut current = Marked::default();
        // A semicolon inside parentheses, or in the body of a trigger or function, ends nothing.
        let (mut depth, mut has_body) = (0_usize, false);
        for (kind, token) in tokens(&self.0, dialect) {
            let is = |word: &str| token.eq_ignore_ascii_case(word);
            has_body |= is("TRIGGER") || is("FUNCTION") || is("PROCEDURE");
            if is("(") || (has_body && (is("BEGIN") || is("CASE"))) {
                depth += 1;
            } else if is(")") || (has_body && is("END")) {
                depth = depth.saturating_sub(1);
            }
            match (kind, token) {
                (Kind::Blank, _) if current.sql.is_empty() => {}
                (_, ";") if depth == 0 => {
                    statements.push(std::mem::take(&mut current));
                    has_body = false;
                }
                (Kind::Placeholder, _) => {
                    current.sql.push_str(" ?");
                    current.names.push(token[1..].replace('"', ""));
                }
                (_, "?" | "??") => current.sql.push_str(&token.repeat(2)),
                _ => current.sql.push_str(token),
            }
        }
        statements.push(current);
        statements.retain(|statement| !statement.sql.is_empty());
        statements
    }
}

/// A statement that ended the chunk's transaction would part the data from its checkpoint.
pub(crate) fn refuse_transaction_control(sql: &str, dialect: Dialect) -> Result<()> {
    let words = tokens(sql, dialect).filter(|(kind, token)| *kind != Kind::Blank && *token != ";");
    let words: Vec<_> = words.take(3).map(|(_, word)| word.to_ascii_uppercase()).collect();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    match words[..] {
        ["ROLLBACK", "TO", ..] | ["ROLLBACK", _, "TO"] => Ok(()),
        [word @ ("BEGIN" | "START" | "COMMIT" | "END" | "ROLLBACK" | "ABORT"), ..]
        | [word @ "PREPARE", "TRANSACTION", ..] => {
            Err(Error::config(format!("{word} is not allowed here"))
                .with_hint("leave it out: the step's SQL commits together with its checkpoint"))
        }
        _ => Ok(()),
    }
}

/// `sql` with each `?` written as the database's own numbered mark.
pub(crate) fn numbered(sql: &str, dialect: Dialect) -> String {
    let sign = if dialect == Dialect::Postgres { '$' } else { '?' };
    let mut marks = 0;
    let mut native = String::with_capacity(sql.len() + 16);
    for (_, token) in tokens(sql, dialect) {
        match token {
            "?" => {
                marks += 1;
                native.push_str(&format!("{sign}{marks}"));
            }
            "??" => native.push('?'),
            _ => native.push_str(token),
        }
    }
    native
}
