//! What JSON and XML share: records that are trees, whose values are found by their paths.
//!
//! A format's [`Framing`] cuts the text into records, and its [`Syntax`] finds the values in one.

mod columns;
mod masker;
mod reader;
mod records;
mod shape;
mod single;
mod survey;
mod text;
mod typing;

use std::ops::Range;

use chunkwise_core::{Error, Result, Value};
use serde::{Deserialize, Serialize};

pub use self::columns::TreeField;
pub use self::reader::TreeReader;
pub(crate) use self::shape::{ROOT, Shape};
pub use self::single::JsonDecoder;
pub(crate) use self::survey::Survey;
pub(crate) use self::text::{Text, UTF8_MARK};
use crate::Encoding;

/// The most steps that a path may have.
pub(crate) const MAX_STEPS: usize = 128;

/// A format of trees. It is `pub` only because [`TreeReader`] shows it.
#[doc(hidden)]
pub trait Syntax: Clone + Send + 'static {
    /// One step of a path, which shows its name.
    type Step: AsRef<str> + Clone + Default + PartialEq + Send;

    /// What stands around the columns in the first line of an export of rejects.
    const HEADING: [&str; 2];
    /// What hides one value, and what hides a whole record.
    const MASKS: [&str; 2];

    /// The encoding that a file's first bytes declare.
    fn declared_encoding(_start: &[u8]) -> Result<Option<Encoding>> {
        Ok(None)
    }

    /// Whether each line is a record.
    fn is_lines(&self) -> bool {
        false
    }

    /// In an export of rejects, nothing stands around the records.
    fn framing(&self, text: Text, limits: Limits, is_export: bool) -> Result<Box<dyn Framing>>;

    fn steps(&self, path: &str) -> Result<Vec<Self::Step>>;

    /// The path of a column that has only a name.
    fn path_of(name: &str) -> Result<String>;

    /// The name of a column that has only a path.
    fn name_of(path: &str) -> String;

    /// What a surveyed path lies within.
    fn parent_of(_path: &str) -> Option<&str> {
        None
    }

    /// Shows the path of each value in `record` that would be a column.
    fn survey(&self, record: &str, see: &mut dyn FnMut(&str, Kind) -> Result<()>) -> Result<()>;

    /// Shows each value in `record` with its column. If `is_whole`, one that has none is an error.
    fn extract(
        &self,
        record: &str,
        shape: &Shape<Self::Step>,
        is_whole: bool,
        take: &mut impl FnMut(usize, &Found<'_>) -> Result<()>,
    ) -> Result<()>;
}

#[doc(hidden)]
pub trait Framing: Send {
    /// Puts the next record into `raw`, or returns false at the end. It cannot go on after an error.
    fn next(&mut self, raw: &mut Vec<u8>) -> Result<bool>;

    /// Where the last record starts, or the last error stands.
    fn line(&self) -> u64;

    fn text(&self) -> &Text;
}

#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Limits {
    pub record_bytes: usize,
    pub columns: usize,
    pub nesting: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { record_bytes: 16 << 20, columns: 10_000, nesting: 128 }
    }
}

impl Limits {
    pub(crate) fn too_long(self) -> Error {
        Error::config(format!("a record is longer than the limit of {} bytes", self.record_bytes))
            .with_hint("look for something that is never closed, or raise `max-record-bytes`")
    }

    pub(crate) fn too_deep(self) -> Error {
        Error::config(format!("the nesting is deeper than the limit of {}", self.nesting))
            .with_hint("raise `max-nesting`")
    }

    pub(crate) fn too_wide(self) -> Error {
        Error::config(format!("there are more columns than the limit of {}", self.columns))
            .with_hint("raise `max-columns`")
    }
}

/// What a file itself says about a value.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Null,
    /// Of XML, where it may spell a value of any type.
    Text,
    String,
    Number,
    Boolean,
    Nested,
}

#[doc(hidden)]
pub struct Found<'a> {
    pub kind: Kind,
    /// Without quotes and escapes.
    pub text: &'a str,
    /// Where it stands in the record.
    pub span: Range<usize>,
}

/// Where `part`, which is a slice of `whole`, stands in it.
pub(crate) fn span_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// A name from a file is quoted whole or not at all, so that hiding a secret in it finds that secret.
pub(crate) fn quoted(name: &str) -> String {
    match name.len() {
        ..=200 => format!("`{name}`"),
        bytes => format!("a name of {bytes} bytes"),
    }
}

/// The error about a value that is in no column.
pub(crate) fn stray(name: &str) -> Error {
    let message = format!("{} is in no column, since the first records lack it", quoted(name));
    Error::new(chunkwise_core::class::PARSE, message)
        .with_hint("add it to `types`, or list the columns that you want in `fields`")
}

/// Appends a value's canonical text, but for timestamps, which JSON and XML write as RFC 3339 does.
pub(crate) fn write_text(value: &Value, out: &mut Vec<u8>) {
    let start = out.len();
    value.write_text(out);
    if let Value::Timestamp(_) | Value::Timestamptz(_) = value {
        out[start..].iter_mut().filter(|byte| **byte == b' ').for_each(|byte| *byte = b'T');
    }
    if let Value::Timestamptz(_) = value {
        out.extend_from_slice(b":00");
    }
}
