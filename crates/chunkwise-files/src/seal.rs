//! Makes sure that every pass over a file gets the same bytes.

use std::io::{self, Cursor, Read};
use std::sync::{Arc, Mutex, PoisonError};

use xxhash_rust::xxh3::xxh3_64;

const BLOCK_BYTES: u64 = 1 << 20;

/// The hash of each block that some pass has read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Seal(Arc<Mutex<Vec<u64>>>);

/// The cause of a read that has met a change. It says when that came.
#[derive(Debug)]
pub(crate) struct Broken(pub &'static str);

impl std::fmt::Display for Broken {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the file has changed {}", self.0)
    }
}

impl std::error::Error for Broken {}

impl Seal {
    /// Gives out no byte of a block that an earlier pass saw otherwise.
    pub fn over<R: Read>(&self, bytes: R) -> Sealed<R> {
        Sealed { bytes, seal: self.clone(), block: Cursor::default(), blocks: 0 }
    }
}

pub(crate) struct Sealed<R> {
    bytes: R,
    seal: Seal,
    block: Cursor<Vec<u8>>,
    blocks: usize,
}

impl<R: Read> Read for Sealed<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        // A block that is not full is the last.
        if self.blocks > 0 && self.block.position() < BLOCK_BYTES {
            return self.block.read(out);
        }
        let mut block = std::mem::take(self.block.get_mut());
        block.clear();
        (&mut self.bytes).take(BLOCK_BYTES).read_to_end(&mut block)?;
        let (hash, mut hashes) =
            (xxh3_64(&block), self.seal.0.lock().unwrap_or_else(PoisonError::into_inner));
        match hashes.get(self.blocks) {
            Some(known) if *known != hash => {
                return Err(io::Error::other(Broken("since it was checked")));
            }
            Some(_) => {}
            None => hashes.push(hash),
        }
        (self.block, self.blocks) = (Cursor::new(block), self.blocks + 1);
        self.block.read(out)
    }
}
