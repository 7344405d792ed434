//! JSON Lines (`lines`) and JSON arrays (`array`).

mod array;
mod extent;
mod lines;
mod members;
mod writer;

use chunkwise_core::{Error, Result};

use self::array::Array;
pub(crate) use self::extent::is_deeper;
use self::lines::Lines;
pub use self::writer::{JsonEncoder, JsonWriter};
pub(crate) use self::writer::{push_string, push_value};
use crate::Input;
use crate::tree::{Found, Framing, Kind, Limits, ROOT, Shape, Syntax, Text, TreeReader};

/// Reads JSON objects, from an array or one from each line.
///
/// ```no_run
/// # use chunkwise_core::Type;
/// # use chunkwise_files::{JsonReader, TreeField};
/// let events = JsonReader::lines("events.jsonl").types([("id", Type::Integer)]);
/// let orders = JsonReader::array("orders.json")
///     .records("data.items")
///     .fields([TreeField::new("city", Type::Text).at("address.city")]);
/// ```
///
/// A path is keys, or indexes from 0, with points between them. A point or a backslash in a key has a
/// backslash before it.
///
/// A column with no declared type takes it from its first value that is not null: `decimal` for a number,
/// with its exact digits, `boolean`, `json` for an object or an array, or else `text`.
///
/// Reading can go on behind any bad line. In an array, broken syntax is a `config` error, since it hides
/// where the next record starts.
pub type JsonReader = TreeReader<Json>;

#[doc(hidden)]
#[derive(Clone)]
pub struct Json {
    is_lines: bool,
    /// The path of the array.
    records: Option<String>,
}

impl JsonReader {
    /// A reader of JSON Lines, which does not touch `input` until its step starts.
    pub fn lines(input: impl Into<Input>) -> Self {
        Self::of(Json::new(true), input.into())
    }

    /// A reader of an array, which does not touch `input` until its step starts.
    pub fn array(input: impl Into<Input>) -> Self {
        Self::of(Json::new(false), input.into())
    }

    /// The keys under which the array stands, such as `data.items`, if it is not the whole file.
    pub fn records(mut self, path: impl Into<String>) -> Self {
        self.syntax.records = Some(path.into());
        self
    }
}

impl Json {
    pub(crate) fn new(is_lines: bool) -> Self {
        Self { is_lines, records: None }
    }

    /// The keys that lead to the array.
    fn keys(&self) -> Result<Vec<String>> {
        match &self.records {
            Some(_) if self.is_lines => Err(Error::config("JSON Lines has no `records`")),
            path => Ok(path.as_deref().map(split).unwrap_or_default()),
        }
    }
}

fn split(path: &str) -> Vec<String> {
    let (mut keys, mut key, mut chars) = (Vec::new(), String::new(), path.chars());
    while let Some(c) = chars.next() {
        match c {
            '.' => keys.push(std::mem::take(&mut key)),
            '\\' => key.push(chars.next().unwrap_or(c)),
            _ => key.push(c),
        }
    }
    keys.push(key);
    keys
}

fn escaped(key: &str) -> String {
    key.replace('\\', "\\\\").replace('.', "\\.")
}

impl Syntax for Json {
    type Step = String;

    const HEADING: [&str; 2] = ["{\"$columns\":", "}"];
    const MASKS: [&str; 2] = ["\"***\""; 2];

    fn is_lines(&self) -> bool {
        self.is_lines
    }

    fn framing(&self, text: Text, limits: Limits, is_export: bool) -> Result<Box<dyn Framing>> {
        let keys = self.keys()?;
        Ok(match self.is_lines {
            true => Box::new(Lines::new(text, limits, is_export)),
            false => Box::new(Array::new(text, limits, (!is_export).then_some(keys))),
        })
    }

    fn steps(&self, path: &str) -> Result<Vec<String>> {
        Ok(split(path))
    }

    fn path_of(name: &str) -> Result<String> {
        Ok(escaped(name))
    }

    fn name_of(path: &str) -> String {
        split(path).concat()
    }

    fn survey(&self, record: &str, see: &mut dyn FnMut(&str, Kind) -> Result<()>) -> Result<()> {
        members::of_object(record, |key, value| see(&escaped(key), members::kind_of(value)))
    }

    fn extract(
        &self,
        record: &str,
        shape: &Shape<String>,
        is_whole: bool,
        take: &mut impl FnMut(usize, &Found<'_>) -> Result<()>,
    ) -> Result<()> {
        members::Extraction { record, shape, is_whole, take }.object(record, ROOT)
    }
}
