//! The record that a step failed on.

use serde::{Deserialize, Serialize};

/// A record that failed its step, as it stood in the input and with masked columns hidden.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailedRecord {
    /// The name of the input.
    pub source: String,
    /// The line on which it starts, counted from 1.
    pub line: u64,
    /// The name of the encoding of its texts, unless that is UTF-8.
    pub encoding: Option<String>,
    /// The beginning of what stands before the records, such as a header line.
    pub heading: Vec<u8>,
    /// Its first [`MAX_BYTES`](Self::MAX_BYTES).
    pub raw: Vec<u8>,
}

impl FailedRecord {
    /// How much of a record is kept.
    pub const MAX_BYTES: usize = 2048;

    pub(crate) fn cut(bytes: &[u8]) -> &[u8] {
        &bytes[..bytes.len().min(Self::MAX_BYTES)]
    }
}
