//! The functions of text. Positions count characters, from 1.

use chunkwise_core::{Error, Result};
use compact_str::CompactString;
use md5::{Digest, Md5};

use super::{Function, check_size};

pub(super) const FUNCTIONS: &[Function] = functions! {
    "lower"(text: Text) -> Text { lower(text).into() }
    "upper"(text: Text) -> Text { upper(text).into() }
    "initcap"(text: Text) -> Text { initcap(text).into() }
    "length" | "char_length" | "character_length"(text: Text) -> Integer { length(text) }
    "octet_length"(text: Text) -> Integer { text.len() as i64 }
    "length" | "octet_length"(bytes: Bytes) -> Integer { bytes.len() as i64 }
    "btrim"(text: Text, set: Text = " ") -> Text { text.trim_matches(among(set)).into() }
    "ltrim"(text: Text, set: Text = " ") -> Text { text.trim_start_matches(among(set)).into() }
    "rtrim"(text: Text, set: Text = " ") -> Text { text.trim_end_matches(among(set)).into() }
    "substring" | "substr"(text: Text, start: Integer) -> Text {
        split(text, start.saturating_sub(1)).1.into()
    }
    "substring" | "substr"(text: Text, start: Integer, count: Integer) -> Text {
        substring(text, *start, *count)?.into()
    }
    "left"(text: Text, count: Integer) -> Text {
        split(text, if *count < 0 { length(text) + count } else { *count }).0.into()
    }
    "right"(text: Text, count: Integer) -> Text {
        split(text, if *count < 0 { count.saturating_neg() } else { length(text) - count }).1.into()
    }
    "strpos"(text: Text, part: Text) -> Integer {
        text.find(part.as_str()).map_or(0, |offset| length(&text[..offset]) + 1)
    }
    "starts_with"(text: Text, prefix: Text) -> Boolean { text.starts_with(prefix.as_str()) }
    "replace"(text: Text, old: Text, new: Text) -> Text { replace(text, old, new)?.into() }
    "translate"(text: Text, from: Text, to: Text) -> Text { translate(text, from, to)?.into() }
    "lpad"(text: Text, width: Integer, fill: Text = " ") -> Text {
        let (kept, padding) = pad(text, *width, fill)?;
        (padding + kept).into()
    }
    "rpad"(text: Text, width: Integer, fill: Text = " ") -> Text {
        let (kept, padding) = pad(text, *width, fill)?;
        (CompactString::from(kept) + padding.as_str()).into()
    }
    "repeat"(text: Text, times: Integer) -> Text { repeat(text, count(*times))?.into() }
    "reverse"(text: Text) -> Text { text.chars().rev().collect() }
    "split_part"(text: Text, delimiter: Text, index: Integer) -> Text {
        split_part(text, delimiter, *index)?.into()
    }
    "ascii"(text: Text) -> Integer { text.chars().next().map_or(0, u32::from).into() }
    "chr"(code: Integer) -> Text { [character(*code)?].into_iter().collect() }
    "md5"(text: Text) -> Text { hex::encode(Md5::digest(text.as_bytes())).into() }
    "md5"(bytes: Bytes) -> Text { hex::encode(Md5::digest(bytes)).into() }
};

pub(super) fn lower(text: &str) -> CompactString {
    if !text.is_ascii() {
        return text.chars().map(lower_char).collect();
    }
    let mut text = CompactString::from(text);
    text.make_ascii_lowercase();
    text
}

fn upper(text: &str) -> CompactString {
    if !text.is_ascii() {
        return text.chars().map(upper_char).collect();
    }
    let mut text = CompactString::from(text);
    text.make_ascii_uppercase();
    text
}

// One character maps to one, as in PostgreSQL with a libc locale: `ß` has no capital.
fn upper_char(character: char) -> char {
    let mut mapped = character.to_uppercase();
    if mapped.len() == 1 { mapped.next().unwrap_or(character) } else { character }
}

fn lower_char(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

fn initcap(text: &str) -> CompactString {
    let mut in_word = false;
    let capitalize = |character: char| {
        let continues = std::mem::replace(&mut in_word, character.is_alphanumeric());
        if continues { lower_char(character) } else { upper_char(character) }
    };
    text.chars().map(capitalize).collect()
}

fn length(text: &str) -> i64 {
    text.chars().count() as i64
}

/// A number of characters or repeats. A negative one means none.
fn count(number: i64) -> usize {
    number.max(0).try_into().unwrap_or(usize::MAX)
}

fn among(set: &str) -> impl Fn(char) -> bool {
    move |character| set.contains(character)
}

/// The first `characters` of `text`, and the rest.
fn split(text: &str, characters: i64) -> (&str, &str) {
    let bytes = count(characters).min(text.len());
    if text.as_bytes()[..bytes].is_ascii() {
        return text.split_at(bytes);
    }
    text.split_at(text.char_indices().nth(bytes).map_or(text.len(), |(offset, _)| offset))
}

fn substring(text: &str, start: i64, count: i64) -> Result<&str> {
    if count < 0 {
        return Err(Error::conversion(format!("a substring cannot have the length {count}")));
    }
    let skipped = start.saturating_sub(1);
    Ok(split(split(text, skipped.saturating_add(count)).0, skipped).1)
}

fn replace(text: &str, old: &str, new: &str) -> Result<CompactString> {
    if old.is_empty() {
        return Ok(text.into());
    }
    let mut replaced = CompactString::default();
    for (index, kept) in text.split(old).enumerate() {
        replaced.push_str(if index > 0 { new } else { "" });
        replaced.push_str(kept);
        check_size(replaced.len())?;
    }
    Ok(replaced)
}

fn translate(text: &str, from: &str, to: &str) -> Result<CompactString> {
    let swap = |character| match from.chars().position(|listed| listed == character) {
        Some(index) => to.chars().nth(index),
        None => Some(character),
    };
    let translated: CompactString = text.chars().filter_map(swap).collect();
    check_size(translated.len())?;
    Ok(translated)
}

fn repeat(text: &str, times: usize) -> Result<CompactString> {
    check_size(text.len().saturating_mul(times))?;
    Ok(std::iter::repeat_n(text, if text.is_empty() { 0 } else { times }).collect())
}

/// What fits `width` of `text`, and the padding that makes up the rest.
fn pad<'a>(text: &'a str, width: i64, fill: &str) -> Result<(&'a str, CompactString)> {
    let kept = split(text, width).0;
    let (missing, fill_length) = (width.max(0) - length(kept), length(fill).max(1));
    let padding =
        repeat(fill, count(missing / fill_length))? + split(fill, missing % fill_length).0;
    check_size(kept.len() + padding.len())?;
    Ok((kept, padding))
}

fn split_part<'a>(text: &'a str, delimiter: &str, index: i64) -> Result<&'a str> {
    if index == 0 {
        return Err(Error::conversion("split_part counts from 1, or backwards from -1"));
    }
    if delimiter.is_empty() {
        return Ok(if matches!(index, 1 | -1) { text } else { "" });
    }
    let mut parts = text.split(delimiter);
    let index = if index < 0 { parts.clone().count() as i64 + index } else { index - 1 };
    Ok(usize::try_from(index).ok().and_then(|index| parts.nth(index)).unwrap_or(""))
}

fn character(code: i64) -> Result<char> {
    let character = u32::try_from(code).ok().filter(|code| *code > 0).and_then(char::from_u32);
    character.ok_or_else(|| Error::conversion(format!("{code} is not the code of a character")))
}
