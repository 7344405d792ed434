//! Just enough of SQL's lexical rules to tell code from quoted text and comments.

use crate::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    /// `:name` or `:namespace.name`.
    Placeholder,
    /// White space or a comment.
    Blank,
    /// Quoted text, a number or punctuation.
    Other,
}

/// The tokens of `sql`, which together are all of it. A quote that is never closed takes the rest,
/// and is left for the database to report.
pub(super) fn tokens(sql: &str, dialect: Dialect) -> impl Iterator<Item = (Kind, &str)> {
    let mut rest = sql;
    let mut brackets = 0_usize;
    std::iter::from_fn(move || {
        let (kind, length) = next(rest, dialect)?;
        // Inside brackets, `lower:upper` is a slice of an array.
        let before = sql[..sql.len() - rest.len()].trim_end();
        let is_slice = kind == Kind::Placeholder && brackets > 0 && before.ends_with(ends_operand);
        let is_label = dialect == Dialect::Mysql
            && kind == Kind::Placeholder
            && is_label(&sql[..sql.len() - rest.len()], &rest[1..length]);
        let (kind, length) = if is_label { (Kind::Other, 1) } else { (kind, length) };
        let (token, tail) = rest.split_at(length);
        rest = tail;
        brackets = (brackets + usize::from(token == "[")).saturating_sub(usize::from(token == "]"));
        Some((if is_slice { Kind::Other } else { kind }, token))
    })
}

/// Whether a colon between these two ends a label, as in `outer:LOOP`.
fn is_label(before: &str, word: &str) -> bool {
    before.ends_with(is_name)
        && ["BEGIN", "LOOP", "REPEAT", "WHILE"].iter().any(|block| block.eq_ignore_ascii_case(word))
}

fn next(sql: &str, dialect: Dialect) -> Option<(Kind, usize)> {
    let through = |from: usize, end: &str| {
        sql[from..].find(end).map_or(sql.len(), |at| from + at + end.len())
    };
    let run = |from: usize, keep: fn(char) -> bool| {
        sql[from..].find(|c| !keep(c)).map_or(sql.len(), |at| from + at)
    };
    let first = sql.chars().next()?;
    let (postgres, mysql) = (dialect == Dialect::Postgres, dialect == Dialect::Mysql);
    Some(match sql.as_bytes() {
        [b'#', ..] if mysql => (Kind::Blank, through(1, "\n")),
        // Without a space behind them, they are two minus signs.
        [b'-', b'-', b'!'..=u8::MAX, ..] if mysql => (Kind::Other, 1),
        // MySQL runs what these comments hold.
        [b'/', b'*', b'!', ..] | [b'/', b'*', b'M', b'!', ..] if mysql => {
            (Kind::Other, through(2, "*/"))
        }
        [b'\'' | b'"', ..] if mysql => (Kind::Other, escaped_text(sql, 0)),
        [b'-', b'-', ..] => (Kind::Blank, through(2, "\n")),
        [b'/', b'*', ..] if postgres => (Kind::Blank, nested_comment(sql)),
        [b'/', b'*', ..] => (Kind::Blank, through(2, "*/")),
        [b'e' | b'E', b'\'', ..] if postgres => (Kind::Other, escaped_text(sql, 1)),
        [b'\'' | b'"', ..] => (Kind::Other, through(1, &sql[..1])),
        [b'`', ..] if !postgres => (Kind::Other, through(1, "`")),
        [b'[', ..] if dialect == Dialect::Sqlite => (Kind::Other, through(1, "]")),
        [b'$', ..] if postgres && sql[run(1, is_name)..].starts_with('$') => {
            let tag = run(1, is_name) + 1;
            (Kind::Other, through(tag, &sql[..tag]))
        }
        [b':', b':', ..] | [b'?', b'?', ..] => (Kind::Other, 2),
        [b':', ..] if sql[1..].starts_with(starts_name) => (Kind::Placeholder, placeholder(sql)),
        _ if first.is_whitespace() => (Kind::Blank, run(0, char::is_whitespace)),
        _ if starts_name(first) => (Kind::Word, run(0, |c| is_name(c) || c == '$')),
        _ => (Kind::Other, first.len_utf8()),
    })
}

fn starts_name(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn ends_operand(c: char) -> bool {
    is_name(c) || c == ')' || c == ']'
}

/// Names between dots, of which any but the first may be quoted.
fn placeholder(sql: &str) -> usize {
    let mut end = 0;
    loop {
        let part = &sql[end + 1..];
        let length = match part.strip_prefix('"') {
            Some(quoted) => quoted.find('"').map_or(0, |close| close + 2),
            None => part.find(|c| !is_name(c)).unwrap_or(part.len()),
        };
        if length == 0 {
            return end;
        }
        end += 1 + length;
        if !sql[end..].starts_with('.') {
            return end;
        }
    }
}

fn nested_comment(sql: &str) -> usize {
    let (mut depth, mut at) = (0, 0);
    while at < sql.len() {
        match sql.as_bytes()[at..] {
            [b'/', b'*', ..] => (depth, at) = (depth + 1, at + 2),
            [b'*', b'/', ..] if depth == 1 => return at + 2,
            [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    sql.len()
}

/// Through the text whose quote stands at `start`, and in which a backslash escapes.
fn escaped_text(sql: &str, start: usize) -> usize {
    let (quote, mut at) = (sql.as_bytes()[start], start + 1);
    while at < sql.len() {
        match sql.as_bytes()[at..] {
            [b'\\', ..] => at += 2,
            [first, second, ..] if first == quote && second == quote => at += 2,
            [first, ..] if first == quote => return at + 1,
            _ => at += 1,
        }
    }
    sql.len()
}
