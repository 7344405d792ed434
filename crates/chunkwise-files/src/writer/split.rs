//! The names of the files that an output is split into.

use chunkwise_core::{Error, Result, Value};
use serde::{Deserialize, Serialize};

/// With all that is added to it, a name stays within what file systems take.
const MAX_VALUE_BYTES: usize = 150;

/// How an output is split, and what its files are called.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Split {
    /// The last part of the output's path.
    pub name: String,
    pub column: Option<String>,
    pub rows: Option<u64>,
}

impl Split {
    pub fn is_on(&self) -> bool {
        self.column.is_some() || self.rows.is_some()
    }

    /// The name of file number `part` of those for one [`label`].
    pub fn file_name(&self, label: &str, part: u32) -> String {
        let is_padded = self.rows.is_none() || !self.name.contains("{number}");
        let (mut name, number) = match is_padded {
            true => (self.name.clone(), format!("{part:04}")),
            false => (self.name.replace("{number}", "{part}"), part.to_string()),
        };
        // The value comes last, so that nothing in it is taken for the other mark or for an extension.
        for (mark, is_used) in [("{value}", self.column.is_some()), ("{part}", self.rows.is_some())]
        {
            if is_used && !name.contains(mark) {
                add_to_stem(&mut name, &format!("-{mark}"));
            }
        }
        let name = if self.rows.is_some() { name.replace("{part}", &number) } else { name };
        if self.column.is_some() { name.replace("{value}", label) } else { name }
    }
}

/// Puts `text` before the extension of `name`.
pub(super) fn add_to_stem(name: &mut String, text: &str) {
    let stem = name.strip_suffix(".gz").unwrap_or(name);
    name.insert_str(stem.rfind('.').filter(|dot| *dot > 0).unwrap_or(stem.len()), text);
}

/// `value` as a part of a file's name. No two values have the same, and none can name another folder.
pub(super) fn label(value: &Value) -> Result<String> {
    let text = value.to_string();
    if text.is_empty() {
        return Ok(if value.is_null() { "%NULL" } else { "%EMPTY" }.to_owned());
    }
    let mut label = String::new();
    for (at, c) in text.char_indices() {
        match c.is_alphanumeric() || c == '_' || (at > 0 && matches!(c, '-' | '.')) {
            true => label.push(c),
            false => label.extend(c.to_string().bytes().map(|byte| format!("%{byte:02X}"))),
        }
    }
    if label.len() > MAX_VALUE_BYTES {
        return Err(Error::conversion(format!(
            "a value of {} bytes is too long for a file's name",
            text.len()
        )));
    }
    Ok(label)
}
