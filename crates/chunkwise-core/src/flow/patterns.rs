//! Patterns over exit codes.

use std::cmp::Reverse;

/// Values under patterns, in which `*` stands for any run of characters and `?` for exactly one.
///
/// The most specific pattern comes first, as Spring Batch has it: one with no `*`, then the one with
/// more `*`, with fewer `?`, the longer one, and the first in the alphabet.
///
/// ```
/// # use chunkwise_core::ExitPatterns;
/// let patterns = ExitPatterns::from_iter([("*".to_owned(), 1), ("NO *".to_owned(), 2)]);
/// assert_eq!(patterns.find("NO INPUT"), Some(("NO *", &2)));
/// ```
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct ExitPatterns<T>(Vec<(String, T)>);

impl<T> ExitPatterns<T> {
    /// The most specific pattern that all of `code` fits, and its value.
    pub fn find(&self, code: &str) -> Option<(&str, &T)> {
        self.iter().find(|(pattern, _)| fits(pattern, code))
    }

    /// Each pattern and its value, the most specific first.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.0.iter().map(|(pattern, value)| (pattern.as_str(), value))
    }
}

impl<T> Default for ExitPatterns<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> FromIterator<(String, T)> for ExitPatterns<T> {
    fn from_iter<I: IntoIterator<Item = (String, T)>>(entries: I) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by_cached_key(|(pattern, _)| {
            let (stars, marks) = (pattern.matches('*').count(), pattern.matches('?').count());
            (stars > 0, Reverse(stars), marks, Reverse(pattern.chars().count()), pattern.clone())
        });
        Self(entries)
    }
}

fn fits(pattern: &str, code: &str) -> bool {
    wildmatch::WildMatch::new(pattern).matches(code)
}
