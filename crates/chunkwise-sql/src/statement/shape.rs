//! What a statement writes, and which column each of its values goes into, as far as its words say.

use super::lexer::{Kind, tokens};
use crate::Dialect;

const CHANGES: &[&str] = &["INSERT", "REPLACE", "UPDATE", "DELETE", "MERGE"];
const BEFORE_TABLE: &[&str] = &[
    "INTO",
    "FROM",
    "ONLY",
    "OR",
    "ROLLBACK",
    "ABORT",
    "REPLACE",
    "FAIL",
    "IGNORE",
    "LOW_PRIORITY",
    "HIGH_PRIORITY",
    "DELAYED",
    "QUICK",
];
const BEHIND_LIST: &[&str] =
    &["WHERE", "FROM", "RETURNING", "WHEN", "ON", "ORDER", "LIMIT", "UNION", "EXCEPT", "INTERSECT"];
/// Words by which a statement reaches beyond the rows that it names.
const REACHING: &[&str] =
    &["SELECT", "FROM", "USING", "JOIN", "TABLE", "CONFLICT", "DUPLICATE", "IGNORE", "@"];
/// Words that may stand before a parenthesis, and read no table.
const HARMLESS: &[&str] = &[
    "VALUES", "WHERE", "AND", "OR", "NOT", "IN", "WHEN", "THEN", "ELSE", "CAST", "COALESCE",
    "NULLIF", "ROUND", "ABS", "LOWER", "UPPER", "TRIM", "NOW", "NUMERIC", "DECIMAL",
];

pub(crate) struct Shape {
    /// In capitals. Behind `WITH`, that of the main statement.
    pub verb: String,
    pub targets: Vec<Target>,
    /// Whether it reads and writes nothing but its one table, and calls no function of the user's.
    pub is_self_contained: bool,
    /// Whether it is a `SELECT ... INTO`.
    pub selects_into: bool,
    /// Whether it is MySQL's `INSERT IGNORE` or `UPDATE IGNORE`.
    #[cfg_attr(not(feature = "mysql"), expect(dead_code))]
    pub ignores_errors: bool,
}

/// A table that a statement writes.
pub(crate) struct Target {
    pub table: Vec<String>,
    /// The columns that an `INSERT` lists.
    pub listed: Option<Vec<String>>,
    pub assignments: Vec<Assignment>,
}

pub(crate) struct Assignment {
    pub column: Slot,
    pub value: Assigned,
}

pub(crate) enum Slot {
    Named(String),
    Position(usize),
}

/// Marks are counted from 0, through the whole statement.
pub(crate) enum Assigned {
    Mark(usize),
    /// Marks and columns, added or subtracted.
    Sum(Vec<usize>),
    Other,
}

struct Token {
    /// Without quotes, and folded as the database folds it.
    text: String,
    role: Role,
    /// A parenthesis has the depth of what is around it.
    depth: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Word,
    QuotedName,
    Mark(usize),
    Sign,
}

impl Token {
    fn is(&self, word: &str) -> bool {
        self.role != Role::QuotedName && self.text.eq_ignore_ascii_case(word)
    }

    fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    fn is_name(&self) -> bool {
        matches!(self.role, Role::Word | Role::QuotedName)
    }
}

fn read(sql: &str, dialect: Dialect) -> Vec<Token> {
    let mut read: Vec<Token> = Vec::new();
    let (mut depth, mut cases, mut marks, mut last_quote) = (0_usize, 0, 0, None);
    for (kind, text) in tokens(sql, dialect) {
        let quote = text.chars().next().filter(|c| text.len() > 1 && "\"`[".contains(*c));
        let follows_quote = std::mem::replace(&mut last_quote, quote) == quote;
        let (role, text) = match (kind, quote) {
            (Kind::Blank, _) => continue,
            (_, Some(quote)) => {
                let name = text[1..].strip_suffix(['"', '`', ']']).unwrap_or_default();
                // A doubled quote stands for itself.
                if let Some(last) = read.last_mut().filter(|_| follows_quote) {
                    last.text.extend([quote].into_iter().chain(name.chars()));
                    continue;
                }
                (Role::QuotedName, name.to_owned())
            }
            (Kind::Word, _) if dialect == Dialect::Postgres => {
                (Role::Word, text.to_ascii_lowercase())
            }
            (Kind::Word, _) => (Role::Word, text.to_owned()),
            _ if text == "?" => {
                marks += 1;
                (Role::Mark(marks - 1), String::new())
            }
            _ => (Role::Sign, text.to_owned()),
        };
        let mut token = Token { text, role, depth };
        if token.is_any(&["(", "[", "CASE"]) {
            cases += usize::from(token.is("CASE"));
            depth += 1;
        } else if token.is_any(&[")", "]"]) || (cases > 0 && token.is("END")) {
            cases -= usize::from(token.is("END"));
            depth = depth.saturating_sub(1);
            token.depth = depth;
        }
        read.push(token);
    }
    read
}

impl Shape {
    /// `sql` marks its values with `?`.
    pub fn of(sql: &str, dialect: Dialect) -> Self {
        let all = read(sql, dialect);
        let is_main = |token: &&Token| {
            token.depth == 0 && (token.is_any(CHANGES) || token.is_any(&["SELECT", "VALUES"]))
        };
        let first = all.iter().find(|token| !token.is("("));
        let main = all.iter().find(is_main).filter(|_| first.is_some_and(|first| first.is("WITH")));
        let verb = main.or(first).map_or(String::new(), |token| token.text.to_ascii_uppercase());
        let begins =
            |at: &usize| all[*at].is_any(CHANGES) && (*at == 0 || all[at - 1].is_any(&["(", ")"]));
        let targets: Vec<_> =
            (0..all.len()).filter(begins).filter_map(|at| Target::read(&all[at..])).collect();
        let calls = all.windows(3).any(|three| {
            let is_table = three[0].is("INTO")
                || (three[0].is(".")
                    && targets.iter().any(|t| t.table.last() == Some(&three[1].text)));
            three[2].is("(") && three[1].is_name() && !three[1].is_any(HARMLESS) && !is_table
        });
        Self {
            is_self_contained: targets.len() == 1
                && !calls
                && !all.iter().any(|token| token.is_any(REACHING)),
            selects_into: verb == "SELECT" && all.iter().any(|t| t.depth == 0 && t.is("INTO")),
            ignores_errors: dialect == Dialect::Mysql
                && matches!(verb.as_str(), "INSERT" | "UPDATE")
                && all.iter().take(3).any(|token| token.is("IGNORE")),
            verb,
            targets,
        }
    }

    /// Whether it only reads and changes rows, or calls a procedure.
    pub fn is_about_rows(&self, dialect: Dialect) -> bool {
        let creates_table = self.selects_into && dialect == Dialect::Postgres;
        !creates_table
            && CHANGES.iter().chain(&["SELECT", "VALUES", "CALL"]).any(|v| *v == self.verb)
    }
}

/// The words and quoted names in `sql`, in small letters, and each `(`.
pub(crate) fn words(sql: &str, dialect: Dialect) -> Vec<String> {
    let words = read(sql, dialect).into_iter().filter(|token| token.is_name() || token.is("("));
    words.map(|token| token.text.to_lowercase()).collect()
}

/// What the outermost ORDER BY of `sql` sorts by, if that is only names and numbers of its columns.
pub(crate) fn sort_columns(sql: &str, dialect: Dialect) -> Option<Vec<Slot>> {
    let all = read(sql, dialect);
    let order = all.windows(2).rposition(|two| two[0].depth == 0 && two[0].is("ORDER"))?;
    let list = until(&all[order + 2..], |token| token.is_any(&["LIMIT", "OFFSET", "FETCH", "FOR"]));
    let selected = until(&all, |token| token.depth == 0 && token.is("FROM"));
    // Another table's column of that name may be the one that is selected.
    let selects = |table: &Token, column: &Token| {
        selected.windows(3).any(|three| match three {
            [own, dot, name] if dot.is(".") => {
                own.text == table.text && (name.text == column.text || name.is("*"))
            }
            _ => false,
        }) || matches!(selected, [_, star] if star.is("*"))
    };
    let slot = |item: &[Token]| match until(item, |token| token.is_any(&["ASC", "DESC", "NULLS"])) {
        [name] if name.is_name() => Some(Slot::Named(name.text.clone())),
        [digit] => digit.text.parse::<usize>().ok()?.checked_sub(1).map(Slot::Position),
        [table, dot, name] if dot.is(".") && selects(table, name) => {
            Some(Slot::Named(name.text.clone()))
        }
        _ => None,
    };
    items(list, 0).map(slot).collect()
}

impl Target {
    /// `tokens` begin with the verb.
    fn read(tokens: &[Token]) -> Option<Self> {
        let depth = tokens[0].depth;
        let tokens = until(&tokens[1..], |token| token.depth < depth);
        let mut rest = &tokens[tokens.iter().position(|token| !token.is_any(BEFORE_TABLE))?..];
        let mut table = Vec::new();
        loop {
            table.push(rest.first().filter(|token| token.is_name())?.text.clone());
            let is_last = !rest.get(1).is_some_and(|token| token.is("."));
            rest = &rest[if is_last { 1 } else { 2 }..];
            if is_last {
                break;
            }
        }
        let mut target = Self { table, listed: None, assignments: Vec::new() };
        let mut has_values = false;
        for (at, token) in rest.iter().enumerate().filter(|(_, token)| token.depth == depth) {
            let (behind, before) = (&rest[at + 1..], at.checked_sub(1).map(|at| &rest[at]));
            let follows = |word| before.is_some_and(|before| before.is(word));
            let list = until(behind, |token| token.depth == depth && token.is_any(BEHIND_LIST));
            if token.is("(") && (at == 0 || follows("INSERT") || (at == 2 && rest[0].is("AS"))) {
                let names = items(until(behind, |token| token.depth == depth), depth + 1);
                let name = |item: &[Token]| item.first().map(|token| token.text.clone());
                (target.listed, has_values) = (names.map(name).collect(), false);
            } else if token.is("SET") || (token.is("UPDATE") && follows("KEY")) {
                has_values = true;
                let alias = rest.iter().find(|token| !token.is("AS"));
                items(list, depth).for_each(|item| target.assign(item, alias));
            } else if token.is("VALUES") && !std::mem::replace(&mut has_values, true) {
                for row in items(list, depth).filter(|row| row.first().is_some_and(|t| t.is("("))) {
                    target.insert(until(&row[1..], |token| token.depth == depth), depth + 1);
                }
            } else if token.is("SELECT") && !std::mem::replace(&mut has_values, true) {
                // A star stands for any number of columns.
                if !items(list, depth).any(|item| item.last().is_some_and(|last| last.is("*"))) {
                    target.insert(list, depth);
                }
            }
        }
        Some(target)
    }

    fn assign(&mut self, item: &[Token], alias: Option<&Token>) {
        let is_own = |name: &String| {
            self.table.last() == Some(name) || alias.is_some_and(|alias| alias.text == *name)
        };
        // MySQL lets the table's name stand before the column's.
        let item = match item {
            [table, dot, rest @ ..] if dot.is(".") && is_own(&table.text) => rest,
            _ => item,
        };
        if let [name, equals, value @ ..] = item
            && name.is_name()
            && equals.is("=")
        {
            let column = Slot::Named(name.text.clone());
            self.assignments.push(Assignment { column, value: Assigned::of(value) });
        }
    }

    fn insert(&mut self, values: &[Token], depth: usize) {
        for (position, value) in items(values, depth).enumerate() {
            let name = self.listed.as_ref().and_then(|listed| listed.get(position));
            let column = name.cloned().map_or(Slot::Position(position), Slot::Named);
            self.assignments.push(Assignment { column, value: Assigned::of(value) });
        }
    }
}

impl Assigned {
    fn of(value: &[Token]) -> Self {
        let mark =
            |token: &Token| if let Role::Mark(mark) = token.role { Some(mark) } else { None };
        let is_term = |token: &Token| token.role != Role::Sign || token.is_any(&["+", "-", "."]);
        let has_operator = value.iter().any(|token| token.is_any(&["+", "-"]));
        match value {
            [only] => mark(only).map_or(Self::Other, Self::Mark),
            [only, word, _] if word.is("AS") => mark(only).map_or(Self::Other, Self::Mark),
            _ if has_operator && value.iter().all(is_term) => {
                Self::Sum(value.iter().filter_map(mark).collect())
            }
            _ => Self::Other,
        }
    }
}

fn until(tokens: &[Token], ends: impl Fn(&Token) -> bool) -> &[Token] {
    &tokens[..tokens.iter().position(ends).unwrap_or(tokens.len())]
}

fn items(list: &[Token], depth: usize) -> impl Iterator<Item = &[Token]> {
    list.split(move |token| token.depth == depth && token.is(","))
}
