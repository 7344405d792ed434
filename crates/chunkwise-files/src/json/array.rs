//! The records of an array. What stands around it is checked too, a token at a time.

use chunkwise_core::{Error, Result};
use serde::de::IgnoredAny;

use super::extent::Extent;
use super::members::{cause, foreign};
use crate::tree::{Framing, Limits, Text, quoted};

const AS_LINES: &str = "if it has one object on each line, set `type = \"jsonl\"`";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Due {
    /// A key or an element, or the closing bracket.
    First,
    Key,
    Colon,
    Value,
    /// A comma or the closing bracket, or the end of the file.
    Separator,
}

pub(super) struct Array {
    text: Text,
    limits: Limits,
    /// Those that lead to the array. An export has only records.
    keys: Option<Vec<String>>,
    /// The closing bracket of each object and array that is open.
    open: Vec<u8>,
    /// How many of the outermost objects are at their key in `keys`.
    matched: usize,
    due: Due,
    is_found: bool,
    line: u64,
}

impl Array {
    pub fn new(text: Text, limits: Limits, keys: Option<Vec<String>>) -> Self {
        let (open, matched, is_found) = Default::default();
        Self { text, limits, keys, open, matched, due: Due::Value, is_found, line: 1 }
    }

    /// Takes one well-formed value.
    fn take_value(&mut self, raw: &mut Vec<u8>) -> Result<()> {
        let (mut extent, room) = (Extent::default(), self.limits.nesting - self.open.len());
        let length =
            self.text.measure(self.limits.record_bytes, |piece| extent.end_in(piece, room));
        let length = length?.ok_or_else(|| self.limits.too_long())?.max(1);
        if extent.deepest > room {
            return Err(self.limits.too_deep());
        }
        raw.clear();
        raw.extend_from_slice(&self.text.pending()[..length]);
        self.text.consume(length);
        match serde_json::from_slice::<IgnoredAny>(raw) {
            Ok(_) => Ok(()),
            Err(error) if error.is_eof() && self.text.pending().is_empty() => Err(cut_off()),
            Err(error) => {
                // The column is 0 behind a line end.
                self.line +=
                    error.line().saturating_sub(1 + usize::from(error.column() == 0)) as u64;
                Err(broken(&cause(&error, raw)))
            }
        }
    }

    fn take_key(&mut self, keys: &[String], raw: &mut Vec<u8>) -> Result<()> {
        self.take_value(raw)?;
        let above = self.open.len() - 1;
        if self.matched >= above {
            let key = serde_json::from_slice::<String>(raw).ok();
            self.matched = above + usize::from(key.is_some() && key.as_ref() == keys.get(above));
        }
        Ok(())
    }

    /// Fails unless a value on the way to the records, which starts with `first`, can lead to them.
    fn check_way(&mut self, first: u8, keys: &[String]) -> Result<()> {
        let is_last = self.matched == keys.len();
        let place = match self.matched {
            0 => "the file".to_owned(),
            count => quoted(&keys[..count].join(".")),
        };
        match (first, is_last) {
            (b'[', true) if std::mem::replace(&mut self.is_found, true) => {
                Err(Error::config(format!("the file has {place} twice")))
            }
            (b'[', true) | (b'{', false) => Ok(()),
            (b'{', true) => Err(Error::config(format!("{place} is an object, and not an array"))
                .with_hint(format!("name the array's key in `records`; or {AS_LINES}"))),
            _ if let Some(cause) = foreign(self.text.pending()) => Err(broken(cause)),
            (_, true) => Err(Error::config(format!("{place} is not a JSON array"))),
            (_, false) => {
                Err(Error::config(format!("{place} is not a JSON object"))
                    .with_hint("check `records`"))
            }
        }
    }

    fn end(&self, keys: &[String]) -> Result<bool> {
        match self.due {
            _ if !self.open.is_empty() => Err(cut_off()),
            Due::Value => Err(Error::config("the file is empty: it has not even `[]`")
                .with_hint("check that it is complete")),
            _ if self.is_found => Ok(false),
            _ => Err(Error::config(format!("the file has no {}", quoted(&keys.join("."))))
                .with_hint("check `records`")),
        }
    }

    fn next_byte(&mut self) -> Result<Option<u8>> {
        let byte = self.text.skip_space();
        self.line = self.text.line();
        byte
    }

    fn next_under(&mut self, keys: &[String], raw: &mut Vec<u8>) -> Result<bool> {
        while let Some(byte) = self.next_byte()? {
            let (closing, depth) = (self.open.last().copied(), self.open.len());
            let member = if closing == Some(b'}') { Due::Key } else { Due::Value };
            let due = if self.due == Due::First { member } else { self.due };
            self.due = match (due, byte) {
                _ if closing == Some(byte) && matches!(self.due, Due::First | Due::Separator) => {
                    self.open.pop();
                    self.matched = self.matched.min(depth - 1);
                    Due::Separator
                }
                (Due::Separator, _) if depth == 0 => {
                    return Err(broken("more follows the end of the document"));
                }
                (Due::Separator, b',') => member,
                (Due::Separator, _) => return Err(broken("expected `,` or a closing bracket")),
                (Due::Colon, b':') => Due::Value,
                (Due::Colon, _) => return Err(broken("expected `:`")),
                (Due::Key | Due::Value, b']' | b'}') if depth > 0 => {
                    return Err(broken("a trailing comma, or a missing value"));
                }
                (Due::Key, b'"') => {
                    self.due = Due::Colon;
                    self.take_key(keys, raw)?;
                    continue;
                }
                (Due::Key, _) => return Err(broken("expected a key in quotes")),
                _ if self.matched == keys.len() && depth == keys.len() + 1 => {
                    self.due = Due::Separator;
                    return self.take_value(raw).map(|()| true);
                }
                _ => {
                    if self.matched == depth {
                        self.check_way(byte, keys)?;
                    }
                    if !matches!(byte, b'[' | b'{') {
                        self.due = Due::Separator;
                        self.take_value(raw)?;
                        continue;
                    }
                    if depth == self.limits.nesting {
                        return Err(self.limits.too_deep());
                    }
                    self.open.push(if byte == b'[' { b']' } else { b'}' });
                    Due::First
                }
            };
            self.text.consume(1);
        }
        self.end(keys)
    }
}

impl Framing for Array {
    fn next(&mut self, raw: &mut Vec<u8>) -> Result<bool> {
        let Some(keys) = self.keys.take() else {
            return self.next_byte()?.map_or(Ok(false), |_| self.take_value(raw).map(|()| true));
        };
        let outcome = self.next_under(&keys, raw);
        self.keys = Some(keys);
        outcome
    }

    fn line(&self) -> u64 {
        self.line
    }

    fn text(&self) -> &Text {
        &self.text
    }
}

/// Not a `data` error: where the next record starts is not known, so nothing can be skipped.
fn broken(cause: &str) -> Error {
    Error::config(format!("not valid JSON: {cause}"))
        .with_hint("mend the file, and run the same command again")
}

fn cut_off() -> Error {
    Error::config("the file is cut off: it ends in the middle of its JSON")
        .with_hint("get the whole file, and run the same command again")
}
