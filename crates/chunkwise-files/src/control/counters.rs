//! How far a file has come.

use serde::{Deserialize, Serialize};

/// What expressions call each counter.
pub(super) const NAMES: [&str; 6] = [
    "record_number",
    "row_number",
    "group_number",
    "group_record_number",
    "group_row_number",
    "block_number",
];

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Counters {
    pub records: i64,
    pub rows: i64,
    pub groups: i64,
    /// The records and the rows before the open group.
    pub before_group: (i64, i64),
}

impl Counters {
    /// The value of each of [`NAMES`] for the next record, in a file with so many records in a `block`.
    pub fn next(&self, block: i64) -> [i64; 6] {
        let &Self { records, rows, groups, before_group } = self;
        [
            records + 1,
            rows,
            groups,
            records + 1 - before_group.0,
            rows - before_group.1,
            records / block + 1,
        ]
    }
}
