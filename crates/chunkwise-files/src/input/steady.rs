//! Notices that a file is written while it is read. Its reader would go on at the old offset in the new
//! bytes, and so lose or repeat records.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;
use std::time::SystemTime;

use crate::seal::Broken;

/// Gives out no byte that it has read since the file's size or time changed.
pub(super) struct Steady {
    file: Arc<File>,
    stamp: (u64, SystemTime),
}

impl Steady {
    pub fn new(file: Arc<File>) -> io::Result<Self> {
        Ok(Self { stamp: stamp(&file)?, file })
    }
}

impl Read for Steady {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(out)?;
        if stamp(&self.file)? != self.stamp {
            return Err(io::Error::other(Broken("while it was read")));
        }
        Ok(count)
    }
}

fn stamp(file: &File) -> io::Result<(u64, SystemTime)> {
    let metadata = file.metadata()?;
    Ok((metadata.len(), metadata.modified()?))
}
