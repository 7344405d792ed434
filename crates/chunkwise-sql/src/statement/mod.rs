//! SQL as users write it: split into statements, with named values that are bound and never pasted.

mod lexer;
mod reach;
pub(crate) mod shape;

use std::collections::HashSet;

use chunkwise_core::{Error, Result};

use self::lexer::{Kind, tokens};
pub use self::reach::Reach;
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
        let by_any_rules = check(Dialect::Postgres).or_else(|_| check(Dialect::Sqlite));
        by_any_rules.or_else(|error| check(Dialect::Mysql).map_err(|_| error))?;
        Ok(sql)
    }

    /// The names of its values, such as `params.day`. The database is not known yet, so a name that
    /// one of them would read as quoted text or as a comment is left out.
    pub fn placeholders(&self) -> Vec<String> {
        let names =
            |dialect| self.statements(dialect).into_iter().flat_map(|statement| statement.names);
        let on_mysql: HashSet<_> = names(Dialect::Mysql).collect();
        names(Dialect::Postgres).filter(|name| on_mysql.contains(name)).collect()
    }

    /// Whether SQLite would open or write a further file for it.
    #[doc(hidden)]
    pub fn names_a_file(&self) -> bool {
        self.statements(Dialect::Sqlite).iter().any(|statement| {
            let words = first_words(&statement.sql, Dialect::Sqlite, 3);
            let begins = |verb: &str| words.first().is_some_and(|first| first == verb);
            begins("ATTACH") || (begins("VACUUM") && words.iter().any(|word| word == "INTO"))
        })
    }

    /// Whether it can run in one transaction on that kind of database. MySQL commits around DDL.
    pub fn is_transactional(&self, dialect: Dialect) -> bool {
        !self
            .statements(dialect)
            .iter()
            .any(|statement| commits_implicitly(&statement.sql, dialect))
    }

    pub(crate) fn statements(&self, dialect: Dialect) -> Vec<Marked> {
        let mut statements = Vec::new();
        let mut current = Marked::default();
        // A semicolon inside parentheses, or in the body of a trigger or function, ends nothing.
        let (mut depth, mut has_body, mut after_end) = (0_usize, false, false);
        for (kind, token) in tokens(&self.0, dialect) {
            let is = |word: &str| token.eq_ignore_ascii_case(word);
            has_body |= is("TRIGGER") || is("FUNCTION") || is("PROCEDURE");
            has_body |= is("EVENT")
                && current.sql.get(..6).is_some_and(|verb| verb.eq_ignore_ascii_case("CREATE"));
            // In MySQL's END IF and its like, the END has closed nothing that was counted.
            let names_its_block = after_end
                && dialect == Dialect::Mysql
                && ["IF", "LOOP", "REPEAT", "WHILE"].into_iter().any(is);
            let opens_block = has_body && (is("BEGIN") || (is("CASE") && !after_end));
            after_end = (has_body && is("END")) || (after_end && kind == Kind::Blank);
            if is("(") || opens_block || names_its_block {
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
                    // On MySQL, a space would make a comment of `1--:n`.
                    current.sql.push_str(if current.sql.ends_with('-') { "?" } else { " ?" });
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
    let words = first_words(sql, dialect, 4);
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let mysql = dialect == Dialect::Mysql;
    let sets_autocommit =
        || tokens(sql, dialect).any(|(_, word)| word.eq_ignore_ascii_case("autocommit"));
    match words[..] {
        ["ROLLBACK", "TO", ..] | ["ROLLBACK", _, "TO", ..] => Ok(()),
        ["SET", ..] if mysql && sets_autocommit() => {
            Err(Error::config("SET autocommit is not allowed here")
                .with_hint("leave it out, or give the step the propagation `not-supported`"))
        }
        [word @ ("XA" | "LOCK" | "UNLOCK"), ..] if mysql => Err(Error::config(format!(
            "{word} is not allowed here: MySQL would end the step's transaction"
        ))),
        ["LOAD", _, "LOCAL", ..] | ["LOAD", _, _, "LOCAL"] if mysql => Err(Error::config(
            "LOAD DATA LOCAL is not allowed here: the server gets none of this machine's files",
        )
        .with_hint("load the file with a reader and a `table` writer")),
        [word @ ("BEGIN" | "START" | "COMMIT" | "END" | "ROLLBACK" | "ABORT"), ..]
        | [word @ "PREPARE", "TRANSACTION", ..] => {
            Err(Error::config(format!("{word} is not allowed here"))
                .with_hint("leave it out: the step's SQL commits together with its checkpoint"))
        }
        _ => Ok(()),
    }
}

/// Whether the database commits the open transaction before `sql`, even if that then fails.
pub(crate) fn commits_implicitly(sql: &str, dialect: Dialect) -> bool {
    if dialect != Dialect::Mysql {
        return false;
    }
    let words = first_words(sql, dialect, 4);
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["CREATE" | "DROP", "TEMPORARY", ..] | ["CREATE", "OR", "REPLACE", "TEMPORARY"] => false,
        ["DROP", "PREPARE", ..] => false,
        ["SET", "PASSWORD", ..] | ["LOAD", "INDEX", ..] => true,
        [verb, ..] => COMMITTING_VERBS.split(' ').any(|committing| committing == verb),
        [] => false,
    }
}

const COMMITTING_VERBS: &str = "ALTER ANALYZE CACHE CHANGE CHECK CREATE DROP FLUSH GRANT INSTALL \
    OPTIMIZE RENAME REPAIR RESET REVOKE STOP TRUNCATE UNINSTALL";

/// In upper case.
fn first_words(sql: &str, dialect: Dialect, count: usize) -> Vec<String> {
    let words = tokens(sql, dialect).filter(|(kind, token)| *kind != Kind::Blank && *token != ";");
    words.take(count).map(|(_, word)| word.to_ascii_uppercase()).collect()
}

/// `sql` with each `?` written as the database's own numbered mark.
#[cfg(any(feature = "postgres", feature = "sqlite"))]
pub(crate) fn numbered(sql: &str, dialect: Dialect) -> String {
    let sign = if dialect == Dialect::Postgres { '$' } else { '?' };
    let mut marks = 0;
    with_marks(sql, dialect, || {
        marks += 1;
        format!("{sign}{marks}")
    })
}

/// `sql` with each `?` written as the next `mark`, and each `??` as `?`.
pub(crate) fn with_marks(sql: &str, dialect: Dialect, mut mark: impl FnMut() -> String) -> String {
    let mut native = String::with_capacity(sql.len() + 16);
    for (_, token) in tokens(sql, dialect) {
        match token {
            "?" => native.push_str(&mark()),
            "??" => native.push('?'),
            _ => native.push_str(token),
        }
    }
    native
}

/// Each run of names between dots in `sql`, without their backticks.
#[cfg(feature = "mysql")]
pub(crate) fn dotted_names(sql: &str, dialect: Dialect) -> Vec<Vec<String>> {
    let (mut names, mut previous) = (Vec::<Vec<String>>::new(), "");
    for (kind, token) in tokens(sql, dialect) {
        let in_backticks = token.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
        if let Some(part) = in_backticks.or((kind == Kind::Word).then_some(token)) {
            match names.last_mut() {
                Some(name) if previous == "." => name.push(part.to_owned()),
                // A doubled backtick ends one token and begins the next.
                Some(name) if in_backticks.is_some() && previous.starts_with('`') => {
                    name.last_mut().into_iter().for_each(|last| last.extend(["`", part]));
                }
                _ => names.push(vec![part.to_owned()]),
            }
        }
        previous = token;
    }
    names
}

/// What stands before and behind the first `word` in `sql`.
#[cfg(feature = "mysql")]
pub(crate) fn split_at_word<'a>(
    sql: &'a str,
    word: &str,
    dialect: Dialect,
) -> Option<(&'a str, &'a str)> {
    let before = tokens(sql, dialect).take_while(|(_, token)| !token.eq_ignore_ascii_case(word));
    let at = before.map(|(_, token)| token.len()).sum();
    Some((&sql[..at], sql.get(at + word.len()..)?))
}
