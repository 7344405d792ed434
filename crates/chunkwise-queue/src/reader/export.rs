//! A message as one line of text, which is how a reject keeps it and a replay reads it.
//!
//! The line is the body wherever that will do. The id and the headers, if they are columns, stand in it as
//! further keys. A body that has no place for those, or is no single line, becomes the value of a key.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use chunkwise_core::{Error, Result, Value};
use chunkwise_files::JsonEncoder;
use serde::de::IgnoredAny;

pub(super) const ID: &str = "$message-id";
pub(super) const HEADERS: &str = "$message-headers";
pub(super) const UNREADABLE: &str = "$unreadable";

/// A body without its byte-order mark and the space around it.
pub(super) fn trimmed(body: &[u8]) -> &[u8] {
    body.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(body).trim_ascii()
}

/// Whether `text` can stand in an export as it is.
pub(super) fn is_line(text: &[u8]) -> bool {
    !text.is_empty() && !text.contains(&b'\n') && !text.contains(&b'\r')
}

/// The line of a message with this `text`, and these further keys.
pub(super) fn line(text: &[u8], keys: &[(&str, &Value)]) -> Result<Vec<u8>> {
    let is_object = text.starts_with(b"{")
        && str::from_utf8(text).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok());
    if !is_object {
        let text = str::from_utf8(text).map_or_else(|_| Value::from(text.to_vec()), Value::from);
        return JsonEncoder::object(keys.iter().copied().chain([(UNREADABLE, &text)]));
    }
    let (mut line, members) = (JsonEncoder::object(keys.iter().copied())?, &text[1..]);
    line.pop();
    line.extend((!keys.is_empty() && members.trim_ascii() != b"}").then_some(b','));
    // No string holds a line end, so the space around one is not part of any.
    let parts = members.split(|byte| matches!(byte, b'\n' | b'\r'));
    parts.for_each(|part| line.extend_from_slice(part.trim_ascii()));
    Ok(line)
}

/// The lines of an export.
pub(super) struct Lines {
    file: BufReader<File>,
    pub number: u64,
}

impl Lines {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|error| Error::from(error).at(path.display()))?;
        Ok(Self { file: BufReader::new(file), number: 0 })
    }

    /// The next one that is not blank.
    pub fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        while self.file.read_until(b'\n', &mut line)? > 0 {
            self.number += 1;
            if !trimmed(&line).is_empty() {
                return Ok(Some(line));
            }
            line.clear();
        }
        Ok(None)
    }
}
