//! Where the reader of a query stands.

use chunkwise_core::{Error, Key, Result, Type};
use serde::{Deserialize, Serialize};

use super::QueryReader;
use super::shape::Shape;
use super::tally::Digest;

/// Where a [`QueryReader`] stands.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct QueryPosition {
    /// The key's columns.
    pub(super) key: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) descending: Vec<String>,
    /// The key of the last row that was delivered.
    pub(super) last: Key,
    /// The last key in the order at the first start, or the end of a partition's range.
    pub(super) upper: Option<Key>,
    pub(super) rows: u64,
    /// Of the `rows`, if there is no key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) digest: Option<Digest>,
    /// How many of the next rows Spring Batch has committed.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(super) ahead: u64,
    /// Columns and the names of their types.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    guessed: Vec<(String, String)>,
}

impl QueryPosition {
    /// The start of a read that ends at `upper`.
    pub(super) fn before(upper: Option<Key>, reader: &QueryReader, shape: &Shape) -> Self {
        Self { upper, ..Self::default().of(reader).guessing(shape) }
    }

    pub(super) fn is_begun(&self) -> bool {
        self.rows > 0 || self.ahead > 0
    }

    /// The position for `reader` to go on from. Its key may have gained columns at its end: no commit
    /// has parted rows that the shorter one takes for equal.
    /// Until a row is committed, it is the `planned` one.
    pub(super) fn resume(
        from: Option<Self>,
        planned: Option<Self>,
        reader: &QueryReader,
    ) -> Result<Self> {
        let Some(from) = from.filter(Self::is_begun).or(planned) else {
            return Ok(Self::default().of(reader));
        };
        let kept = |name| from.descending.contains(name) == reader.descending.contains(name);
        if reader.key.starts_with(&from.key)
            && reader.key.is_empty() == from.key.is_empty()
            && from.key.iter().all(kept)
        {
            return Ok(from.of(reader));
        }
        Err(Error::config(format!(
            "the {} by the key ({}), and it is now ({})",
            if from.is_begun() { "committed rows were read" } else { "partitions were cut" },
            shown(&from.key, &from.descending),
            shown(&reader.key, &reader.descending)
        ))
        .with_hint("put the key back, or undo what is committed and run the job as a new instance"))
    }

    fn of(self, reader: &QueryReader) -> Self {
        Self { key: reader.key.clone(), descending: reader.descending.clone(), ..self }
    }

    pub(super) fn guessing(self, shape: &Shape) -> Self {
        let guessed = shape.guessed.iter().map(|(name, ty)| (name.clone(), ty.to_string()));
        Self { guessed: guessed.collect(), ..self }
    }

    pub(super) fn guessed(&self) -> Result<Vec<(String, Type)>> {
        self.guessed.iter().map(|(name, ty)| Ok((name.clone(), ty.parse()?))).collect()
    }
}

fn shown(key: &[String], descending: &[String]) -> String {
    let column = |name| format!("{name}{}", if descending.contains(name) { " DESC" } else { "" });
    if key.is_empty() {
        "none".to_owned()
    } else {
        key.iter().map(column).collect::<Vec<_>>().join(", ")
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
