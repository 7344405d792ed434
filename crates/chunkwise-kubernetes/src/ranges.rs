//! Ascending numbers as `3,17,40-45`, which is how a Job's status lists its indexes.

use std::ops::RangeInclusive;

pub(crate) fn format(numbers: &[usize]) -> String {
    let runs = numbers.chunk_by(|one, next| one + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}

/// The numbers of `text`, up to where it is no such list.
pub(crate) fn parse(text: &str) -> impl Iterator<Item = usize> {
    let range = |run: &str| -> Option<RangeInclusive<usize>> {
        let (first, last) = run.split_once('-').unwrap_or((run, run));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    text.split(',').map_while(range).flatten()
}
