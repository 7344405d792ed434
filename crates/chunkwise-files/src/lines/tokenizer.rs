//! Cuts a record into its fields.

use std::borrow::Cow;
use std::ops::Range;

use chunkwise_core::{Error, Result, class};
use regex::Regex;

use super::java;

/// How a [`LinesReader`](crate::LinesReader) cuts a record into fields, and what it calls them.
#[derive(Clone, Debug)]
#[must_use]
pub struct Tokenizer {
    cut: Cut,
    pub(super) names: Vec<String>,
    is_strict: bool,
    trims: bool,
}

#[derive(Clone, Debug)]
enum Cut {
    Whole,
    Delimited { delimiter: String, quote: char, kept: Option<Vec<usize>> },
    Ranges(Vec<(usize, Option<usize>)>),
    Groups(Regex),
}

/// A field of a record.
pub(super) struct Token<'a> {
    /// `None` for a group that took no part in the match.
    pub text: Option<Cow<'a, str>>,
    pub span: Range<usize>,
}

impl<'a> Token<'a> {
    fn at(record: &'a str, span: Range<usize>) -> Self {
        Self { text: Some(record[span.clone()].into()), span }
    }
}

pub(super) fn malformed(message: impl Into<String>) -> Error {
    Error::new(class::PARSE, message).quoting_no_value()
}

impl Tokenizer {
    fn of(cut: Cut) -> Self {
        Self { cut, names: Vec::new(), is_strict: true, trims: false }
    }

    /// The whole record, as the column `line`.
    pub fn whole() -> Self {
        Self::of(Cut::Whole).names(["line"])
    }

    /// Cuts at each `delimiter` that has an even number of `quote`s before it. A field that is in quotes, white
    /// space aside, loses them, and each pair of quotes in it becomes one. A blank line has no field.
    ///
    /// If only some fields are `kept`, they are counted from 1, and stay in the record's order.
    pub fn delimited(delimiter: &str, quote: char, kept: Option<Vec<usize>>) -> Result<Self> {
        if delimiter.is_empty() || delimiter.parse() == Ok(quote) {
            return Err(Error::config("the delimiter can be neither empty nor the quote"));
        }
        let mut kept = kept;
        kept.iter_mut().for_each(|kept| kept.sort_unstable());
        Ok(Self::of(Cut::Delimited { delimiter: delimiter.to_owned(), quote, kept }))
    }

    /// Each field's first and last character, counted from 1. One with no last takes the rest of the record.
    pub fn ranges(ranges: Vec<(usize, Option<usize>)>) -> Result<Self> {
        match ranges
            .iter()
            .any(|(first, last)| *first == 0 || last.is_some_and(|last| last < *first))
        {
            true => Err(Error::config("a range starts at 1 or later, and cannot end before that")),
            false => Ok(Self::of(Cut::Ranges(ranges))),
        }
    }

    /// The groups of the first match. A record with no match has no field.
    pub fn regex(pattern: &str) -> Result<Self> {
        let regex = Regex::new(pattern).map_err(|error| {
            let text = error.to_string();
            let cause = text.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Error::config(format!("the regular expression cannot be used: {cause}"))
        })?;
        Ok(Self::of(Cut::Groups(regex)))
    }

    /// The columns of the fields. Without names, a record may have any number of fields.
    pub fn names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Whether a record that is too short or too long is an error, as it is unless this is set. Otherwise
    /// missing fields are empty, and further ones are dropped.
    pub fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// Whether fields lose the white space around them.
    pub fn trim(self, trims: bool) -> Self {
        Self { trims, ..self }
    }

    pub(super) fn is_positional(&self) -> bool {
        matches!(self.cut, Cut::Ranges(_))
    }

    /// Whether it could cut `record` even if it were strict.
    pub(super) fn fits_exactly(&self, record: &str) -> bool {
        self.is_strict || self.clone().strict(true).tokens(record, usize::MAX).is_ok()
    }

    pub(super) fn text<'t>(&self, token: &'t Token<'_>) -> Option<&'t str> {
        token.text.as_deref().map(|text| if self.trims { java::trim(text) } else { text })
    }

    /// One token for each name, if it has names.
    pub(super) fn tokens<'a>(&self, record: &'a str, max_fields: usize) -> Result<Vec<Token<'a>>> {
        let wanted = self.names.len();
        let (mut tokens, mut count) = (Vec::with_capacity(wanted), 0);
        let room = if wanted == 0 { max_fields } else { wanted };
        self.cut(record, |token| {
            tokens.extend((count < room).then_some(token));
            count += 1;
        })?;
        match wanted {
            0 if count > room => Err(malformed(format!("the record has more than {room} fields"))
                .with_hint("raise `max-columns`")),
            0 => Ok(tokens),
            _ if count != wanted && self.is_strict => Err(malformed(match count {
                0 if record.is_empty() => {
                    format!("the line is blank, and {wanted} fields are expected")
                }
                0 if matches!(self.cut, Cut::Groups(_)) => {
                    "the record does not match `regex`".to_owned()
                }
                _ => format!("expected {wanted} fields, found {count}"),
            })),
            _ => {
                tokens.resize_with(wanted, || Token::at(record, record.len()..record.len()));
                Ok(tokens)
            }
        }
    }

    fn cut<'a>(&self, record: &'a str, mut take: impl FnMut(Token<'a>)) -> Result<()> {
        match &self.cut {
            Cut::Whole => take(Token::at(record, 0..record.len())),
            Cut::Delimited { delimiter, quote, kept } => {
                for (span, number) in delimited(record, delimiter, *quote).zip(1..) {
                    if kept.as_ref().is_none_or(|kept| kept.binary_search(&number).is_ok()) {
                        take(unquoted(record, span, *quote)?);
                    }
                }
            }
            Cut::Ranges(ranges) => self.cut_ranges(record, ranges, take)?,
            Cut::Groups(regex) => {
                for group in regex.captures(record).iter().flat_map(|groups| groups.iter().skip(1))
                {
                    let absent = Token { text: None, span: 0..0 };
                    take(group.map_or(absent, |group| Token::at(record, group.range())));
                }
            }
        }
        Ok(())
    }

    fn cut_ranges<'a>(
        &self,
        record: &'a str,
        ranges: &[(usize, Option<usize>)],
        mut take: impl FnMut(Token<'a>),
    ) -> Result<()> {
        let length = java::length(record);
        let end = ranges.iter().map(|(first, last)| last.unwrap_or(*first)).max().unwrap_or(0);
        let is_open = ranges.iter().any(|(_, last)| last.is_none());
        if self.is_strict && (length < end || (length > end && !is_open)) {
            let least = if is_open { "at least " } else { "" };
            return Err(malformed(format!("expected {least}{end} characters, found {length}")));
        }
        // Where each code unit starts, unless it is the second of a character.
        let starts = record
            .char_indices()
            .flat_map(|(at, c)| [Some(at), None].into_iter().take(c.len_utf16()));
        let starts: Option<Vec<_>> =
            (length != record.len()).then(|| starts.take(end.saturating_add(1)).collect());
        let offset = |unit: usize| match &starts {
            _ if unit >= length => Ok(record.len()),
            None => Ok(unit),
            Some(starts) => starts[unit].ok_or_else(|| {
                malformed(format!("a range parts the character at {unit}, which counts as two"))
            }),
        };
        for (first, last) in ranges {
            take(Token::at(record, offset(first - 1)?..offset(last.unwrap_or(length))?));
        }
        Ok(())
    }
}

/// Where the fields stand. A delimiter at the very end counts even within quotes.
fn delimited(record: &str, delimiter: &str, quote: char) -> impl Iterator<Item = Range<usize>> {
    let (mut next, last) = ((!record.is_empty()).then_some(0), delimiter.chars().next_back());
    std::iter::from_fn(move || {
        let (start, mut is_quoted) = (next.take()?, false);
        for (at, c) in record[start..].char_indices() {
            let end = start + at + c.len_utf8();
            let may_cut = Some(c) == last && (!is_quoted || end == record.len());
            if may_cut && record[start..end].ends_with(delimiter) {
                next = Some(end);
                return Some(start..end - delimiter.len());
            }
            is_quoted ^= c == quote;
        }
        Some(start..record.len())
    })
}

fn unquoted(record: &str, span: Range<usize>, quote: char) -> Result<Token<'_>> {
    let opened = java::trim(&record[span.clone()]).strip_prefix(quote);
    if opened == Some("") && record.len() > quote.len_utf8() {
        return Err(malformed("a field is nothing but one quote"));
    }
    let text = match opened.and_then(|rest| rest.strip_suffix(quote)) {
        None => return Ok(Token::at(record, span)),
        Some(inner) if inner.contains(quote) => {
            inner.replace(&String::from_iter([quote; 2]), &quote.to_string()).into()
        }
        Some(inner) => inner.into(),
    };
    Ok(Token { text: Some(text), span })
}
