//! What tells a record that was already taken.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// A reader's wish that the decider remember its records' [keys](crate::Origin::keyed).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dedup {
    /// Whose keys they are, such as a queue and its consumer. All steps and instances share it.
    pub scope: DedupKey,
    /// How long a key is kept, at least.
    pub retention: Duration,
}

impl Dedup {
    /// Keeps the keys of `scope` for at least `retention`.
    pub fn new(scope: DedupKey, retention: Duration) -> Self {
        Self { scope, retention }
    }
}

/// A digest of what identifies a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DedupKey(pub [u8; 16]);

impl DedupKey {
    /// The key of these parts, which no other cut of the same bytes has.
    pub fn of(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let mut digest = Sha256::new();
        for part in parts {
            digest.update((part.as_ref().len() as u64).to_le_bytes());
            digest.update(part);
        }
        let digest = digest.finalize();
        Self(std::array::from_fn(|at| digest[at]))
    }
}

impl fmt::Display for DedupKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl FromStr for DedupKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut key = [0; 16];
        hex::decode_to_slice(text, &mut key)
            .map_err(|error| Error::config(format!("a dedup key is damaged: {error}")))?;
        Ok(Self(key))
    }
}
