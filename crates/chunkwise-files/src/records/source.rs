//! What a format must do, so that its files can hold several types of record.

use std::borrow::Cow;
use std::sync::Arc;

use chunkwise_core::{Error, Masker, Progress, Result, Schema, Value};

use super::RecordType;
use crate::input::{Input, Passes};

/// The settings of a file whose fields are `L`s.
pub(crate) trait Format<L>: Send {
    fn prepare(&self, types: &[RecordType<L>]) -> Result<Prepared>;
}

pub(crate) struct Prepared {
    pub codec: Box<dyn Codec>,
    /// One for each type.
    pub layouts: Vec<Arc<dyn Layout>>,
    /// The most bytes of one item's records.
    pub max_item_bytes: usize,
    /// What an export of rejects begins with.
    pub heading: &'static [u8],
    /// The name of the rejects' encoding, unless it is UTF-8.
    pub encoding: Option<&'static str>,
}

pub(crate) type Test = Box<dyn Fn(&[u8]) -> bool + Send + Sync>;

pub(crate) trait Codec: Send + Sync {
    fn source(&self, input: &Input, passes: Passes, is_replay: bool) -> Result<Box<dyn Source>>;

    /// Tells whether a record has `text` at a position from 1, or else at its start.
    fn test(&self, position: Option<usize>, text: &str) -> Result<Test>;

    /// The text and the bytes of each record in a reject, which has LF between them.
    fn split<'a>(&self, reject: &'a [u8]) -> Vec<(&'a [u8], Cow<'a, [u8]>)>;
}

/// The records of one file.
pub(crate) trait Source: Send {
    /// Goes to the next record, if there is one. After a `data` error it stands at the broken one.
    fn advance(&mut self) -> Result<bool>;

    fn raw(&self) -> &[u8];

    /// The record as a reject shows it.
    fn text(&self) -> &[u8];

    fn line(&self) -> u64;

    /// Gives `error` the record's place, unless it has one.
    fn blame(&self, error: Error) -> Error;

    fn progress(&self) -> Option<Progress>;
}

/// The fields of one type of record.
pub(crate) trait Layout: Send + Sync {
    fn schema(&self) -> &Schema;

    /// Checks the record's length, and puts each field that has a slot into `row`. It goes on behind a bad
    /// one, and fails with the first.
    fn read(&self, raw: &[u8], slots: &[Option<usize>], row: &mut [Value]) -> Result<()>;

    /// What hides `fields` in a record's text.
    fn masker(&self, fields: &[String]) -> Result<Box<dyn Masker>>;
}
