//! Tells whether a query with no key still begins with the rows that were read from it.
//!
//! Rows that are equal in every column cannot be told apart.

use chunkwise_core::Value;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::shape::Shape;

/// Sums of the rows' hashes, so that rows which sort as equal may change places.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Digest {
    whole: u64,
    /// Of the columns in ORDER BY alone, if they part the last row from the next. It lets a job change
    /// the other columns of the rows that it reads.
    sorted: Option<u64>,
}

impl Digest {
    pub fn confirms(&self, other: &Self) -> bool {
        self.whole == other.whole || (self.sorted.is_some() && self.sorted == other.sorted)
    }
}

pub(super) struct Tally {
    sorted_by: Option<Vec<usize>>,
    whole: u64,
    sorted: u64,
    scratch: Vec<u8>,
}

impl Tally {
    pub fn new(shape: &Shape) -> Self {
        Self { sorted_by: shape.sorted_by(), whole: 0, sorted: 0, scratch: Vec::new() }
    }

    /// Adds `row`, and gives the digest of all so far.
    pub fn add(&mut self, row: &[Value], next: Option<&Vec<Value>>) -> Digest {
        self.whole = self.whole.wrapping_add(hash(row.iter(), &mut self.scratch));
        let Some(columns) = &self.sorted_by else {
            return Digest { whole: self.whole, sorted: None };
        };
        let sorted = hash(columns.iter().map(|at| &row[*at]), &mut self.scratch);
        self.sorted = self.sorted.wrapping_add(sorted);
        let is_tied = next.is_some_and(|next| columns.iter().all(|at| row[*at] == next[*at]));
        Digest { whole: self.whole, sorted: (!is_tied).then_some(self.sorted) }
    }
}

fn hash<'a>(values: impl Iterator<Item = &'a Value>, text: &mut Vec<u8>) -> u64 {
    text.clear();
    for value in values {
        value.write_text(text);
        // Neither byte occurs in UTF-8.
        text.push(if value.is_null() { 0xFE } else { 0xFF });
    }
    xxh3_64(text)
}
