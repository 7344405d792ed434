//! Which rejects have the same cause.

use sha2::{Digest, Sha256};

use super::Reject;
use crate::class;

/// The open rejects of a step that have one [cause](Reject::cause).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RejectGroup {
    /// The first of them.
    pub first: Reject,
    /// How many there are, as far as they were counted.
    pub count: u64,
}

impl RejectGroup {
    /// A repository makes these.
    pub fn new(first: Reject, count: u64) -> Self {
        Self { first, count }
    }
}

impl Reject {
    /// Sixteen hex digits that are the same for rejects whose messages differ only in values.
    pub fn cause(&self) -> String {
        let mut message = self.message.clone();
        if self.class.starts_with(class::CONSTRAINT) {
            // In quotes stands the constraint's name, and behind it the row.
            message.truncate(message.find("\": ").unwrap_or(message.len()));
        } else {
            blank(&mut message, '"', '"');
        }
        blank(&mut message, '\'', '\'');
        blank(&mut message, '(', ')');
        let is_word = |word: &&str| !word.starts_with(|c: char| c.is_ascii_digit());
        let words = message.split(|c: char| !c.is_alphanumeric() && c != '_');
        let words: Vec<_> = words.filter(|word| !word.is_empty()).filter(is_word).collect();
        let shape = format!("{} {} {}", self.phase, self.class, words.join(" "));
        hex::encode(&Sha256::digest(shape)[..8])
    }
}

/// From the first mark to the last, since a value may hold such marks itself.
fn blank(message: &mut String, open: char, close: char) {
    if let Some((first, last)) = message.find(open).zip(message.rfind(close))
        && first < last
    {
        message.replace_range(first..=last, " ");
    }
}
