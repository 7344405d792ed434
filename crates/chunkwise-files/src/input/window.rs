//! An input file that shows only one partition's range.

use std::io::{Read, Seek, SeekFrom};
use std::sync::Arc;

use chunkwise_core::Result;

use super::{InputFile, Steady};
use crate::failure::cannot;
use crate::partition::{Range, unplanned};
use crate::seal::Seal;

impl InputFile {
    /// Goes to the start of `range`, and ends with it. It fails unless the file is as it was planned.
    pub fn confine(&mut self, range: Range) -> Result<()> {
        let (seal, unreadable) = (Seal::default(), cannot("read the input file", &self.path));
        let steady = Steady::new(Arc::clone(&self.file)).map_err(&unreadable)?;
        if !range.is_probe && !range.is_in(&self.file, &seal).map_err(&unreadable)? {
            return Err(unplanned(&self.path));
        }
        (&*self.file).seek(SeekFrom::Start(range.start)).map_err(unreadable)?;
        let bytes = steady.take(range.bytes.offset);
        self.bytes = if range.is_probe { Box::new(bytes) } else { Box::new(seal.over(bytes)) };
        (self.start, self.end, self.offset) = (0, 0, range.start);
        // Its planning has settled any doubt, with all of the file to go by.
        (self.last_consumed, self.ended, self.doubted) = (None, false, None);
        self.restart_hash();
        // What was committed under another header has changed too.
        self.hash.get_mut().state.update(&range.head.xxh3.to_le_bytes());
        self.range = Some(range);
        Ok(())
    }

    /// Whether its end is only that of a range, and the file goes on.
    pub fn is_cut_short(&self) -> bool {
        self.range.is_some_and(|range| range.end() < range.file_size)
    }

    /// The lines before its range. A position leaves them out, since a mend above it may add some.
    pub fn lines_before(&self) -> u64 {
        self.range.map_or(0, |range| range.line - 1)
    }

    /// Makes the hash cover only what is consumed from now on.
    pub fn restart_hash(&mut self) {
        let hash = self.hash.get_mut();
        hash.state.reset();
        hash.next = self.start;
    }

    pub fn size(&self) -> Option<u64> {
        self.size
    }

    pub(super) fn offset_in_range(&self) -> u64 {
        self.offset - self.range.map_or(0, |range| range.start)
    }
}
