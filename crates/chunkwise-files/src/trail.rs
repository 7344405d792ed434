//! The position of readers that restart by going through their committed records again.

use chunkwise_core::{Error, Result, class};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// How many records are behind a reader, and a hash of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trail {
    records: u64,
    xxh3: u64,
}

impl Trail {
    pub(crate) fn add(&mut self, record: &[u8]) {
        *self = Self { records: self.records + 1, xxh3: xxh3_64_with_seed(record, self.xxh3) };
    }

    /// Has `pass` add one record after another, or return false at the end, and fails unless they are
    /// these.
    pub(crate) fn retrace(self, mut pass: impl FnMut(&mut Self) -> Result<bool>) -> Result<()> {
        let (mut walked, count) = (Self::default(), self.records);
        let changed = |how: &str| {
            let message =
                format!("the file's first {count} records were already committed, and {how}");
            Error::new(class::CHANGED_INPUT, message).with_hint(
                "put them back as they were (the records behind them may change), \
                 or run the new file as a new instance",
            )
        };
        while walked.records < count {
            match pass(&mut walked) {
                Ok(true) => {}
                Ok(false) => return Err(changed(&format!("it now has {}", walked.records))),
                Err(error) if error.is(class::IO) => return Err(error),
                Err(error) => {
                    return Err(changed(&format!("cannot be read now: {}", error.message())));
                }
            }
        }
        if walked == self { Ok(()) } else { Err(changed("have changed")) }
    }
}
