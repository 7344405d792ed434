//! What a replay remembers of a record's text.

use std::hash::{DefaultHasher, Hash, Hasher};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Fingerprint {
    pub exact: u64,
    /// The same however a spreadsheet respells the text: its quotes, case, zeros and order of dates.
    pub loose: u64,
}

impl Fingerprint {
    pub fn of(text: &[u8]) -> Self {
        let loose = words(&legible(text)).map(hash).fold(0, u64::wrapping_add);
        Self { exact: hash(text), loose }
    }

    pub fn has_words(self) -> bool {
        self.loose != 0
    }
}

/// The same for headings that name the same columns in the same order and encoding.
pub(super) fn of_heading(heading: &[u8], encoding: Option<&str>) -> u64 {
    hash((words(&legible(heading)).collect::<Vec<_>>(), encoding))
}

/// Text in any encoding, such that different words stay different. UTF-16 loses its mark and its zeros.
fn legible(bytes: &[u8]) -> String {
    let bytes =
        bytes.strip_prefix(b"\xFF\xFE").or(bytes.strip_prefix(b"\xFE\xFF")).unwrap_or(bytes);
    let letter = |byte: &u8| char::from_u32(0x4E00 + u32::from(*byte));
    let chars = bytes
        .utf8_chunks()
        .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().filter_map(letter)));
    chars.filter(|c| *c != '\0').collect()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words =
        text.split(|c: char| !c.is_alphanumeric() && c != '.').filter(|word| !word.is_empty());
    words.map(|word| {
        let word = if word.contains('.') {
            word.trim_end_matches('0').trim_end_matches('.')
        } else {
            word
        };
        word.trim_start_matches('0').to_lowercase()
    })
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
