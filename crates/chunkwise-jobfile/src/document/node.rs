//! One TOML value with its key and its place.

use std::ops::Range;

use chunkwise_core::{Error, Result};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::{Place, Reading, Table, Tree, quoted};
use crate::{Problem, suggest};

/// Each way to read a node gives `None` only after it has reported why.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    pub reading: &'a Reading<'a>,
    /// A list's members have the list's key, and the file's top-level table has none.
    key: Option<&'a Spanned<DeString<'a>>>,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Node<'a> {
    pub(super) fn root(reading: &'a Reading<'a>, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { reading, key: None, value }
    }

    pub(super) fn child(
        self,
        (key, value): (&'a Spanned<DeString<'a>>, &'a Spanned<DeValue<'a>>),
    ) -> Self {
        Self { key: Some(key), value, ..self }
    }

    /// This node with another value, such as one that it has inherited.
    pub fn with(self, value: &'a Tree<'a>) -> Self {
        Self { value, ..self }
    }

    /// The value under `key`, if this is a table that has one.
    pub fn entry(self, key: &str) -> Option<Self> {
        self.value().as_table()?.get_key_value(key).map(|entry| self.child(entry))
    }

    pub fn tree(self) -> &'a Tree<'a> {
        self.value
    }

    pub fn key(self) -> &'a str {
        self.key.map_or("", |key| key.get_ref())
    }

    pub fn value(self) -> &'a DeValue<'a> {
        self.value.get_ref()
    }

    pub fn place(self) -> Place {
        self.place_of(self.key.map(|_| self.value.span()))
    }

    pub fn key_place(self) -> Place {
        self.place_of(self.key.map(Spanned::span))
    }

    fn place_of(self, span: Option<Range<usize>>) -> Place {
        let place = span.and_then(|span| self.reading.files.place(span));
        place.unwrap_or_else(|| Place::new(&self.reading.source, None))
    }

    /// Reports what is wrong in a draft too, such as a key or a choice that does not exist.
    pub fn report_unknown(self, place: &Place, error: Error) {
        self.reading.problems.borrow_mut().push(Problem::unknown_word(place, error));
    }

    pub fn report(self, place: &Place, error: Error) {
        self.reading.problems.borrow_mut().push(Problem::new(place, error));
    }

    pub fn refuse<T>(self, error: Error) -> Option<T> {
        self.report(&self.place(), error);
        None
    }

    pub fn accept<T>(self, result: Result<T>) -> Option<T> {
        result.map_or_else(|error| self.refuse(error), Some)
    }

    /// Refuses a value of the wrong kind, without quoting it.
    pub fn must_be<T>(self, expected: &str) -> Option<T> {
        let found = match self.value() {
            DeValue::String(_) => "a string",
            DeValue::Integer(_) => "a whole number",
            DeValue::Float(_) => "a fraction",
            DeValue::Boolean(_) => "a boolean",
            DeValue::Datetime(_) => "a date or a time",
            DeValue::Array(_) => "a list",
            DeValue::Table(_) => "a table",
        };
        self.refuse(Error::config(format!(
            "{} must be {expected}, not {found}",
            quoted(self.key())
        )))
    }

    pub fn string(self) -> Option<&'a str> {
        self.value().as_str().or_else(|| self.must_be("a string"))
    }

    pub fn boolean(self) -> Option<bool> {
        self.value().as_bool().or_else(|| self.must_be("true or false"))
    }

    /// A number, boolean, date or time as text, with the very digits that were written.
    pub fn digits(self) -> String {
        match self.value() {
            DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
                .map_or_else(|_| number.to_string(), |number| number.to_string()),
            DeValue::Float(number) => number.as_str().to_owned(),
            DeValue::Datetime(_) => self.place().text().to_uppercase(),
            _ => self.place().text().to_owned(),
        }
    }

    /// The choice that this string names. `noun` says what it is a choice of.
    pub fn choice<T: Copy>(self, noun: &str, choices: &[(&str, T)]) -> Option<T> {
        let name = self.string()?;
        let found = choices.iter().find(|(known, _)| *known == name);
        found.map(|(_, choice)| *choice).or_else(|| {
            let known = choices.iter().map(|(known, _)| *known);
            let hint = suggest::hint(name, &format!("{noun}s"), known);
            let error = Error::config(format!("unknown {noun} {}", quoted(name)));
            self.report_unknown(&self.place(), error.with_hint(hint));
            None
        })
    }

    /// Each member of a list that is not empty.
    pub fn list<T>(self, read: impl FnMut(Self) -> Option<T>) -> Option<Vec<T>> {
        match self.value() {
            DeValue::Array(list) if list.is_empty() => self.refuse_empty(),
            DeValue::Array(list) => all(list.iter().map(|value| Self { value, ..self }), read),
            _ => self.must_be("a list"),
        }
    }

    /// As [`list`](Node::list), but a single value stands for a list of one.
    pub fn one_or_more<T>(self, mut read: impl FnMut(Self) -> Option<T>) -> Option<Vec<T>> {
        if self.value().is_array() { self.list(read) } else { read(self).map(|one| vec![one]) }
    }

    /// As [`one_or_more`](Node::one_or_more), but the list may be empty.
    pub fn any_number<T>(self, read: impl FnMut(Self) -> Option<T>) -> Option<Vec<T>> {
        match self.value().as_array() {
            Some(list) if list.is_empty() => Some(Vec::new()),
            _ => self.one_or_more(read),
        }
    }

    /// Each entry, in the order written, of a table whose keys are the user's own names.
    pub fn entries<T>(self, read: impl FnMut(Self) -> Option<T>) -> Option<Vec<T>> {
        all(self.map()?.iter().map(|entry| self.child(entry)), read)
    }

    /// A table with fixed keys, which messages call `what`. Keys that `read` does not ask for are
    /// reported as unknown, so it must ask for all of them before it gives up on one.
    pub fn table<T>(self, what: &str, read: impl FnOnce(&mut Table<'a>) -> Option<T>) -> Option<T> {
        let mut table = Table::new(self, self.map()?, what);
        let value = read(&mut table);
        table.finish();
        value
    }

    pub fn refuse_empty<T>(self) -> Option<T> {
        self.refuse(Error::config(format!("{} is empty", quoted(self.key()))))
    }

    fn map(self) -> Option<&'a DeTable<'a>> {
        self.value().as_table().or_else(|| self.must_be("a table"))
    }
}

/// Goes on after a faulty node, so that the others get to report theirs.
fn all<'a, T>(
    nodes: impl Iterator<Item = Node<'a>>,
    read: impl FnMut(Node<'a>) -> Option<T>,
) -> Option<Vec<T>> {
    nodes.map(read).collect::<Vec<_>>().into_iter().collect()
}
