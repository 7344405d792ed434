//! SQL for JDBC as SQL for a job file. Spring pastes what it binds late, and here that is a bound value.

use toml::Value;

use crate::context::{Piece, Property, Text};
use crate::table::{Table, inline, literal};

/// The words behind which a value can stand.
const BEFORE_A_VALUE: &str = "AND BETWEEN CASE ELSE ESCAPE FIRST HAVING ILIKE LIKE LIMIT NEXT \
     NOT OFFSET ON OR SELECT THEN WHEN WHERE";

/// What `?` and `:name` stand for.
pub(super) enum Marks {
    /// Each `?` in turn, or each name. A name may stand for several values.
    Given(Vec<(String, Vec<Text>)>),
    /// The row's columns.
    Columns,
}

pub(super) struct Statement {
    sql: String,
    values: toml::Table,
    /// How many `?` it had.
    pub numbered: usize,
    pub has_names: bool,
}

#[derive(Clone, PartialEq)]
enum Atom {
    Letter(char),
    Variable(Piece),
}

struct Scanner<'a> {
    rest: &'a [Atom],
    marks: &'a Marks,
    is_mysql: bool,
    /// The last word in capitals, or the last sign.
    previous: String,
    is_in_a_sort: bool,
    statement: Statement,
}

impl Statement {
    /// Problems are reported at `place`.
    pub fn of(
        Text(pieces): Text,
        marks: &Marks,
        is_mysql: bool,
        place: &Property<'_>,
        keeps_secrets: bool,
    ) -> Option<Self> {
        // A placeholder is filled in once, and may be any part of the SQL.
        let atoms = pieces.into_iter().flat_map(|piece| match piece {
            Piece::Literal(text) => text.chars().map(Atom::Letter).collect(),
            Piece::Env(ref name)
                if !(keeps_secrets && is_secret(name))
                    && let Ok(text) = std::env::var(name) =>
            {
                text.chars().map(Atom::Letter).collect()
            }
            variable => vec![Atom::Variable(variable)],
        });
        let atoms: Vec<_> = atoms.collect();
        let statement =
            Self { sql: String::new(), values: toml::Table::new(), numbered: 0, has_names: false };
        let mut scanner = Scanner {
            rest: &atoms,
            marks,
            is_mysql,
            previous: String::new(),
            is_in_a_sort: false,
            statement,
        };
        scanner.scan().map_or_else(|why| place.refuse(why), |()| Some(scanner.statement))
    }

    pub fn add_to(self, table: &mut Table, place: &Property<'_>) {
        table.set_at("sql", literal(self.sql.trim()), place.spot());
        if !self.values.is_empty() {
            table.set_at("values", self.values, place.spot());
        }
    }
}

fn is_secret(variable: &str) -> bool {
    ["PASSW", "SECRET", "TOKEN", "PWD"]
        .iter()
        .any(|word| variable.to_ascii_uppercase().contains(word))
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl Scanner<'_> {
    fn scan(&mut self) -> Result<(), String> {
        while let Some(first) = self.rest.first() {
            match first {
                Atom::Variable(variable) => self.bare(variable.clone())?,
                Atom::Letter('\'') => self.quoted('\'')?,
                Atom::Letter('"') if self.is_mysql => self.quoted('"')?,
                Atom::Letter(quote @ ('"' | '`')) => self.copy_through(1, &quote.to_string())?,
                _ if self.starts_with("--") => self.copy_through(2, "\n")?,
                _ if self.starts_with("/*") => self.copy_through(2, "*/")?,
                _ if self.starts_with("$$") && !self.is_mysql => self.copy_through(2, "$$")?,
                _ if self.starts_with("::") => self.token(2),
                // JDBC's way to write the operator.
                _ if self.starts_with("??") => {
                    self.rest = &self.rest[1..];
                    self.token(1);
                }
                Atom::Letter('?') => self.numbered()?,
                Atom::Letter(':')
                    if self.letter(1).is_some_and(|c| c.is_alphabetic() || c == '_') =>
                {
                    self.named()?
                }
                _ => self.token(self.run(0, is_name).max(1)),
            }
        }
        match self.marks {
            Marks::Given(given)
                if !self.statement.has_names && given.len() != self.statement.numbered =>
            {
                Err(format!(
                    "the SQL has {} `?`, and is given {} values",
                    self.statement.numbered,
                    given.len()
                ))
            }
            _ if self.statement.has_names && self.statement.numbered > 0 => {
                Err("the SQL has both `?` and `:name`".to_owned())
            }
            _ => Ok(()),
        }
    }

    fn letter(&self, at: usize) -> Option<char> {
        if let Atom::Letter(c) = self.rest.get(at)? { Some(*c) } else { None }
    }

    fn has_at(&self, at: usize, text: &str) -> bool {
        text.chars().enumerate().all(|(index, c)| self.letter(at + index) == Some(c))
    }

    fn starts_with(&self, text: &str) -> bool {
        self.has_at(0, text)
    }

    /// Where the run of such letters that begins at `from` ends.
    fn run(&self, from: usize, is_part: impl Fn(char) -> bool) -> usize {
        (from..).find(|at| !self.letter(*at).is_some_and(&is_part)).unwrap_or(from)
    }

    /// The next `count` letters.
    fn take(&mut self, count: usize) -> String {
        let text = (0..count).filter_map(|at| self.letter(at)).collect();
        self.rest = &self.rest[count..];
        text
    }

    fn token(&mut self, count: usize) {
        let text = self.take(count);
        self.statement.sql += &text;
        if !text.trim().is_empty() {
            self.previous = text.to_ascii_uppercase();
            let ends_sort = ["LIMIT", "OFFSET", "FETCH", "HAVING", "WHERE", ")"]
                .contains(&self.previous.as_str());
            self.is_in_a_sort = self.previous == "BY" || (self.is_in_a_sort && !ends_sort);
        }
    }

    /// A quoted name or a comment.
    fn copy_through(&mut self, from: usize, end: &str) -> Result<(), String> {
        let count = (from..self.rest.len())
            .find(|at| self.has_at(*at, end))
            .map_or(self.rest.len(), |at| at + end.len());
        if let Some(Atom::Variable(variable)) =
            self.rest[..count].iter().find(|atom| matches!(atom, Atom::Variable(_)))
        {
            return Err(no_value(variable));
        }
        let text = self.take(count);
        self.statement.sql += &text;
        Ok(())
    }

    /// Text in quotes, which becomes one value if any of it is bound late.
    fn quoted(&mut self, quote: char) -> Result<(), String> {
        let has_prefix = self.statement.sql.ends_with(is_name);
        let has_escapes = self.is_mysql || (has_prefix && self.previous == "E");
        let (mut text, mut at, mut is_escaped) = (Text::default(), 1, false);
        loop {
            match self.rest.get(at) {
                None => return Err("a quote in the SQL is not closed".to_owned()),
                Some(Atom::Letter('\\')) if has_escapes => (at, is_escaped) = (at + 1, true),
                Some(Atom::Letter(c)) if *c == quote && self.letter(at + 1) != Some(quote) => break,
                Some(Atom::Letter(c)) => {
                    at += usize::from(*c == quote);
                    text.push(Piece::Literal(c.to_string()));
                }
                Some(Atom::Variable(variable)) => text.push(variable.clone()),
            }
            at += 1;
        }
        let late = self.rest[..at]
            .iter()
            .find_map(|atom| if let Atom::Variable(it) = atom { Some(it) } else { None });
        let Some(late) = late else {
            self.token(at + 1);
            return Ok(());
        };
        if is_escaped || (has_prefix && self.previous.len() == 1) {
            return Err(format!(
                "{} is bound as a value, so its quoted text can have no prefix and no backslash",
                shown(late)
            ));
        }
        let mark = self.value(text.template().into());
        let mark = match self.previous.as_str() {
            "DATE" | "TIME" | "TIMESTAMP" | "TIMESTAMPTZ" | "INTERVAL" => {
                self.cast(&mark).ok_or_else(|| no_value(late))?
            }
            _ => mark,
        };
        self.put(at + 1, &mark);
        Ok(())
    }

    /// `DATE '...'` and its like take no bound value, and a cast does.
    fn cast(&mut self, mark: &str) -> Option<String> {
        let ty = match (self.previous.as_str(), self.is_mysql) {
            // There it takes any value, and a unit follows that.
            ("INTERVAL", true) => return Some(mark.to_owned()),
            ("TIMESTAMP", true) => "DATETIME(6)",
            (ty, _) => ty,
        };
        let next = self.rest.iter().skip(1).skip_while(|atom| **atom != Atom::Letter('\'')).skip(1);
        let next: String = next
            .map_while(|atom| if let Atom::Letter(c) = atom { Some(*c) } else { None })
            .take(12)
            .collect();
        let has_unit = ["YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"]
            .iter()
            .any(|unit| next.trim_start().to_ascii_uppercase().starts_with(unit));
        let sql = &mut self.statement.sql;
        let start = sql.trim_end().len().checked_sub(self.previous.len())?;
        if has_unit || !sql.get(start..)?.trim_end().eq_ignore_ascii_case(&self.previous) {
            return None;
        }
        sql.truncate(start);
        Some(format!("CAST({mark} AS {ty})"))
    }

    /// A variable outside quotes, which must be a number or a truth value.
    fn bare(&mut self, variable: Piece) -> Result<(), String> {
        let is_joined = self.statement.sql.ends_with(is_name)
            || matches!(self.rest.get(1), Some(Atom::Variable(_)))
            || self.letter(1).is_some_and(|c| is_name(c) || c == '.');
        let follows_a_sign = self.previous.len() == 1 && "=<>+-*/%(,|".contains(&self.previous);
        let follows_a_word = BEFORE_A_VALUE.split(' ').any(|word| word == self.previous)
            || (self.is_mysql && self.previous == "INTERVAL");
        // A bound number would be a constant there, and no column's place.
        if is_joined
            || (self.is_in_a_sort && self.previous == ",")
            || !(follows_a_sign || follows_a_word)
        {
            return Err(no_value(&variable));
        }
        let mark = self.value(inline([("literal", Some(Text(vec![variable]).template().into()))]));
        self.put(1, &mark);
        Ok(())
    }

    fn numbered(&mut self) -> Result<(), String> {
        self.statement.numbered += 1;
        let mark = match self.marks {
            Marks::Columns => format!(":_{}", self.statement.numbered),
            Marks::Given(given) => match given
                .get(self.statement.numbered - 1)
                .map(|(_, values)| &values[..])
            {
                Some([value]) => self.given(value),
                Some(_) => return Err("a `?` stands for one value, and is given a list".to_owned()),
                // They are counted at the end.
                None => String::new(),
            },
        };
        self.put(1, &mark);
        Ok(())
    }

    fn named(&mut self) -> Result<(), String> {
        let end = self.run(1, |c| is_name(c) || c == '.');
        let name: String = (1..end).filter_map(|at| self.letter(at)).collect();
        let mark = match self.marks {
            // Punctuation does not count in finding the column of `address.city`.
            Marks::Columns => format!(":{}", name.replace('.', "_")),
            Marks::Given(given) => {
                let found = given.iter().rfind(|(known, _)| *known == name);
                let (_, values) = found
                    .ok_or_else(|| format!("the SQL has `:{name}`, which is given no value"))?;
                values.iter().map(|value| self.given(value)).collect::<Vec<_>>().join(", ")
            }
        };
        self.statement.has_names = true;
        self.put(end, &mark);
        Ok(())
    }

    /// A parameter or a context value that stands alone keeps its type.
    fn given(&mut self, value: &Text) -> String {
        match &value.0[..] {
            [Piece::Late(name)] => match name.split_once('.') {
                Some((namespace, key)) if !key.chars().all(is_name) => {
                    format!(":{namespace}.\"{key}\"")
                }
                _ => format!(":{name}"),
            },
            _ => self.value(value.template().into()),
        }
    }

    fn value(&mut self, value: Value) -> String {
        let name = format!("bound_{}", self.statement.values.len() + 1);
        self.statement.values.insert(name.clone(), value);
        format!(":{name}")
    }

    /// Writes `mark` in the place of the next `count` atoms.
    fn put(&mut self, count: usize, mark: &str) {
        self.rest = &self.rest[count..];
        let gap = |is_needed| if is_needed { " " } else { "" };
        let (before, behind) =
            (gap(self.statement.sql.ends_with(is_name)), gap(self.letter(0).is_some_and(is_name)));
        self.statement.sql.extend([before, mark, behind]);
        self.previous = "?".to_owned();
    }
}

fn shown(variable: &Piece) -> String {
    format!("`{}`", Text(vec![variable.clone()]).template())
}

fn no_value(variable: &Piece) -> String {
    format!(
        "{} stands where the SQL takes no value, and nothing that is bound late is pasted into SQL",
        shown(variable)
    )
}
