//! Records that go on over several lines.

use std::ops::Range;

use super::java;

/// Where a record of a [`LinesReader`](crate::LinesReader) ends.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum RecordEnd {
    /// With its line.
    #[default]
    Line,
    /// With the first line that leaves no `quote` open and does not end in `continuation`. A line end within
    /// quotes becomes LF. Any other is dropped, with the `continuation` before it.
    Unquoted {
        /// Such as `"`.
        quote: String,
        /// Such as `\`.
        continuation: String,
        /// If there is one, the record ends with this instead, which is dropped.
        suffix: Option<String>,
        /// Whether white space may follow the `suffix`.
        trim: bool,
    },
    /// With the first line that ends in `}` and leaves no brace open. Line ends are dropped.
    Braces,
}

/// A record that grows line by line, in time that is linear in its length.
#[derive(Default)]
pub(super) struct Joined {
    pub text: String,
    /// Each line that is not blank, without the white space at its end.
    solid: Vec<Range<usize>>,
    /// Quotes, or opening braces less closing ones.
    open: isize,
}

impl Joined {
    pub fn clear(&mut self) {
        self.text.clear();
        self.solid.clear();
        self.open = 0;
    }

    /// Adds a line, and says whether that has completed the record.
    pub fn add(&mut self, line: &str, end: &RecordEnd) -> bool {
        let start = self.text.len();
        self.text.push_str(line);
        let count = |mark: &str| line.matches(mark).count() as isize;
        match end {
            RecordEnd::Line => true,
            RecordEnd::Braces => {
                self.note_line(start);
                self.open += count("{") - count("}");
                self.open == 0 && self.start_of_last("}").is_some()
            }
            RecordEnd::Unquoted { quote, continuation, suffix, trim } => {
                self.note_line(start);
                self.open += count(quote);
                let last = suffix.as_deref().filter(|suffix| *trim || self.text.ends_with(suffix));
                if let Some(at) = last.and_then(|suffix| self.start_of_last(suffix)) {
                    self.text.truncate(at);
                    return true;
                }
                match self.start_of_last(continuation) {
                    _ if self.open % 2 != 0 => self.text.push('\n'),
                    Some(at) => self.cut(at),
                    None => return suffix.is_none(),
                }
                false
            }
        }
    }

    fn note_line(&mut self, start: usize) {
        let length = self.text[start..].trim_end_matches(java::is_space).len();
        self.solid.extend((length > 0).then_some(start..start + length));
    }

    /// Where `mark` starts, if nothing but white space follows it.
    fn start_of_last(&self, mark: &str) -> Option<usize> {
        self.text[..self.solid.last()?.end].strip_suffix(mark).map(str::len)
    }

    fn cut(&mut self, length: usize) {
        self.text.truncate(length);
        let mut start = length;
        while let Some(line) = self.solid.pop_if(|line| line.end > length) {
            start = line.start.min(length);
        }
        self.note_line(start);
    }
}
