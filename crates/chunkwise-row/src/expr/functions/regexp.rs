//! Regular expressions in PostgreSQL's syntax, run by the `regex` crate in linear time.

use std::str::Chars;

use chunkwise_core::{Error, Result, Value};
use compact_str::CompactString;
use regex::{Captures, Regex, RegexBuilder};

use super::{Function, check_size};

pub(super) const FUNCTIONS: &[Function] = functions! {
    "~" | "regexp_like"(text: Text, pattern: Text, flags: Text = "") -> Boolean
        with regex = compile(pattern, flags) { regex.is_match(text) }
    "~*"(text: Text, pattern: Text, flags: Text = "i") -> Boolean
        with regex = compile(pattern, flags) { regex.is_match(text) }
    "regexp_replace"(text: Text, pattern: Text, new: Text, flags: Text = "") -> Text
        with regex = compile_for_replace(pattern, flags) {
        replace(regex, text, new, flags.contains('g'))?.into()
    }
    "substring"(text: Text, pattern: Text) -> Text with regex = compile_plain(pattern) {
        let group = usize::from(regex.captures_len() > 1);
        match regex.captures(text).and_then(|found| found.get(group)) {
            Some(found) => found.as_str().into(),
            None => return Ok(Value::Null),
        }
    }
    "regexp_substr"(
        text: Text, pattern: Text, start: Integer = "1", nth: Integer = "1", flags: Text = "",
        group: Integer = "0"
    ) -> Text with regex = compile(pattern, flags) {
        match find(regex, text, *start, *nth, *group)? {
            Some(found) => found.into(),
            None => return Ok(Value::Null),
        }
    }
};

fn compile_plain(pattern: &str) -> Result<Regex> {
    compile(pattern, "")
}

fn compile_for_replace(pattern: &str, flags: &str) -> Result<Regex> {
    compile(pattern, &flags.replace('g', ""))
}

fn compile(pattern: &str, flags: &str) -> Result<Regex> {
    let (mut ignore_case, mut by_line) = (false, false);
    for flag in flags.chars() {
        match flag {
            'i' | 'c' => ignore_case = flag == 'i',
            'n' | 'm' | 's' => by_line = flag != 's',
            _ => return Err(Error::conversion(format!("the flag `{flag}` is not supported here"))),
        }
    }
    let mut builder = RegexBuilder::new(&translate(pattern, by_line)?);
    builder.case_insensitive(ignore_case).multi_line(by_line).dot_matches_new_line(!by_line);
    builder.build().map_err(|error| {
        // The lines above the last one quote the translated pattern, which nobody wrote.
        let report = error.to_string();
        bad_pattern(report.lines().last().unwrap_or_default().trim_start_matches("error: "))
    })
}

fn bad_pattern(reason: &str) -> Error {
    Error::conversion(format!("the regular expression is not valid: {reason}"))
}

/// Rewrites what the two syntaxes spell differently.
fn translate(pattern: &str, by_line: bool) -> Result<String> {
    let (mut out, mut rest) = (String::new(), pattern.chars());
    while let Some(character) = rest.next() {
        match character {
            '\\' => translate_escape(&mut rest, &mut out)?,
            '[' => translate_set(&mut rest, &mut out, by_line)?,
            '{' if !rest.as_str().starts_with(|next: char| next.is_ascii_digit()) => {
                out.push_str(r"\{");
            }
            _ => out.push(character),
        }
    }
    Ok(out)
}

fn translate_escape(rest: &mut Chars<'_>, out: &mut String) -> Result<()> {
    match rest.next().ok_or_else(|| bad_pattern("it ends with a backslash"))? {
        'd' => out.push_str("[0-9]"),
        'D' => out.push_str("[^0-9]"),
        'y' => out.push_str(r"\b"),
        'Y' => out.push_str(r"\B"),
        'm' => out.push_str(r"\b{start}"),
        'M' => out.push_str(r"\b{end}"),
        'Z' => out.push_str(r"\z"),
        'b' | 'B' => {
            return Err(bad_pattern(r"in PostgreSQL's syntax a word boundary is `\y`, not `\b`"));
        }
        same @ ('A' | 'w' | 'W' | 's' | 'S' | 'a' | 'f' | 'n' | 'r' | 't' | 'v' | 'u' | 'U'
        | 'x') => {
            out.extend(['\\', same]);
        }
        other if other.is_ascii_alphanumeric() => {
            return Err(bad_pattern(&format!(r"`\{other}` is not supported")));
        }
        plain => push_plain(plain, out),
    }
    Ok(())
}

/// Translates a bracket expression, from behind its `[`.
fn translate_set(rest: &mut Chars<'_>, out: &mut String, by_line: bool) -> Result<()> {
    let negated = rest.as_str().starts_with('^');
    out.push('[');
    out.extend(rest.take(negated.into()));
    let (start, mut in_range) = (out.len(), false);
    loop {
        let character = rest.next().ok_or_else(|| bad_pattern("a `[` is not closed"))?;
        let first = out.len() == start;
        let ends_range = std::mem::take(&mut in_range);
        match character {
            ']' if !first => break,
            '\\' => translate_escape(rest, out)?,
            '-' if !first && !ends_range && !rest.as_str().starts_with(']') => {
                out.push('-');
                in_range = true;
            }
            '[' if rest.as_str().starts_with([':', '.', '=']) => {
                let class = rest.as_str().strip_prefix(':').and_then(|tail| tail.split_once(":]"));
                let (name, tail) =
                    class.ok_or_else(|| bad_pattern("a class is written [:alpha:]"))?;
                out.push_str(&named_class(name)?);
                *rest = tail.chars();
            }
            plain => push_plain(plain, out),
        }
    }
    out.push_str(if negated && by_line { r"\n]" } else { "]" });
    Ok(())
}

fn named_class(name: &str) -> Result<String> {
    Ok(match name {
        "alpha" => r"\p{Alphabetic}".into(),
        "alnum" => r"\p{Alphabetic}0-9".into(),
        "upper" => r"\p{Uppercase}".into(),
        "lower" => r"\p{Lowercase}".into(),
        "space" => r"\s".into(),
        "word" => r"\w".into(),
        "cntrl" => r"\p{Cc}".into(),
        "print" => r"\P{Cc}".into(),
        "graph" => r"[^\s\p{Cc}]".into(),
        "punct" => r"\p{P}\p{S}".into(),
        "digit" | "xdigit" | "blank" | "ascii" => format!("[:{name}:]"),
        _ => return Err(bad_pattern(&format!("there is no class `{name}`"))),
    })
}

fn push_plain(character: char, out: &mut String) {
    out.push_str(&regex::escape(character.encode_utf8(&mut [0; 4])));
}

/// Unlike the crate's own iterator, and like PostgreSQL, this finds an empty match right behind
/// another match.
fn matches<'a>(regex: &Regex, text: &'a str, start: usize) -> impl Iterator<Item = Captures<'a>> {
    let mut next = Some(start);
    std::iter::from_fn(move || {
        let found = regex.captures_at(text, next?)?;
        let whole = found.get_match();
        next = match whole.is_empty() {
            true => text[whole.end()..].chars().next().map(|after| whole.end() + after.len_utf8()),
            false => Some(whole.end()),
        };
        Some(found)
    })
}

fn replace(regex: &Regex, text: &str, new: &str, all: bool) -> Result<CompactString> {
    let (mut out, mut copied) = (CompactString::default(), 0);
    for found in matches(regex, text, 0).take(if all { usize::MAX } else { 1 }) {
        out.push_str(&text[copied..found.get_match().start()]);
        copied = found.get_match().end();
        let group = |index| found.get(index).map_or("", |group| group.as_str());
        let mut template = new;
        while let Some((plain, escaped)) = template.split_once('\\') {
            let (inserted, used) = match escaped.bytes().next() {
                Some(digit @ b'1'..=b'9') => (group(usize::from(digit - b'0')), 1),
                Some(b'&') => (group(0), 1),
                Some(b'\\') => ("\\", 1),
                _ => ("\\", 0),
            };
            out.extend([plain, inserted]);
            check_size(out.len())?;
            template = &escaped[used..];
        }
        out.push_str(template);
        check_size(out.len() + text.len() - copied)?;
    }
    Ok(out + &text[copied..])
}

fn find<'a>(
    regex: &Regex,
    text: &'a str,
    start: i64,
    nth: i64,
    group: i64,
) -> Result<Option<&'a str>> {
    let indexes = [start.saturating_sub(1), nth.saturating_sub(1), group].map(usize::try_from);
    let [Ok(skipped), Ok(nth), Ok(group)] = indexes else {
        return Err(Error::conversion(
            "regexp_substr counts characters and matches from 1, and groups from 0",
        ));
    };
    // In a pattern with no groups, the first is the whole match.
    let group = if group == 1 && regex.captures_len() == 1 { 0 } else { group };
    let start = text.char_indices().map(|(offset, _)| offset).chain([text.len()]).nth(skipped);
    let found = start.and_then(|start| matches(regex, text, start).nth(nth)?.get(group));
    Ok(found.map(|found| found.as_str()))
}
