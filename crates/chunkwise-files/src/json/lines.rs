//! The records of JSON Lines.

use chunkwise_core::{Error, Result};

use super::extent::is_deeper;
use crate::tree::{Framing, Limits, Text, UTF8_MARK};

pub(super) struct Lines {
    text: Text,
    limits: Limits,
    line: u64,
    /// Whether the next line is the one that may show the file to be of another format.
    is_telling: bool,
}

impl Lines {
    pub fn new(text: Text, limits: Limits, is_export: bool) -> Self {
        Self { is_telling: !is_export && text.line() == 1, text, limits, line: 1 }
    }

    /// Looks at the first line, or at the start of one that is too long.
    fn check_format(start: &[u8]) -> Result<()> {
        let what = match start.split_first().map(|(first, rest)| (first, rest.trim_ascii())) {
            Some((b'[', [] | [b'{' | b']', ..])) => "an array",
            Some((b'{', [] | [.., b'['])) => "an object that runs over several lines",
            _ => return Ok(()),
        };
        Err(Error::config(format!("the file starts with {what}, so it is not JSON Lines"))
            .with_hint("read an array of records with `type = \"json\"`"))
    }
}

impl Framing for Lines {
    fn next(&mut self, raw: &mut Vec<u8>) -> Result<bool> {
        while raw.is_empty() {
            let first = self.text.skip_space();
            self.line = self.text.line();
            if first?.is_none() {
                return Ok(false);
            }
            let length = self.text.measure_line(self.limits.record_bytes)?;
            let pending = self.text.pending();
            let line = &pending[..length.unwrap_or(pending.len())];
            if std::mem::take(&mut self.is_telling) {
                Self::check_format(line)?;
            }
            let length = length.ok_or_else(|| self.limits.too_long())?;
            // Files that were joined have their marks in the middle.
            raw.extend_from_slice(line.strip_prefix(UTF8_MARK).unwrap_or(line).trim_ascii());
            self.text.consume(length);
        }
        if is_deeper(raw, self.limits.nesting) { Err(self.limits.too_deep()) } else { Ok(true) }
    }

    fn line(&self) -> u64 {
        self.line
    }

    fn text(&self) -> &Text {
        &self.text
    }
}
