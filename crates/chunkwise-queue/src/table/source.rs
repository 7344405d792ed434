//! Takes the rows of a queue table: locked as the chunk is read, and deleted as it commits.

use std::collections::VecDeque;
use std::time::Duration;

use chunkwise_core::{ChunkContext, Error, Result};
use chunkwise_sql::messages::{Claimed, Lookout, MessageTable};

use super::stored;
use crate::seam::{Arrival, Source};

const FEWEST_ROWS: usize = 16;
const MOST_ROWS: usize = 2000;

pub(super) struct TableSource {
    lookout: Lookout,
    /// Locked, and no part of the chunk yet. The commit lets them go.
    ahead: VecDeque<Claimed>,
    /// The ids of the chunk's rows.
    taken: Vec<i64>,
    /// How many rows the last chunk that could have had more took.
    full_chunk: usize,
    /// Whether the table had no more rows for this chunk.
    is_drained: bool,
    /// Whether the chunk's transaction may be open, so that it must not wait.
    has_begun: bool,
    is_deleted: bool,
}

impl TableSource {
    pub fn open(table: &MessageTable, cx: &mut ChunkContext<'_>) -> Result<Self> {
        let lookout = Lookout::connect(table.open(cx)?)?;
        let (ahead, taken, full_chunk, is_drained, is_deleted) = Default::default();
        Ok(Self { lookout, ahead, taken, full_chunk, is_drained, has_begun: true, is_deleted })
    }

    /// A row that is locked and not read is kept from other consumers, so it aims at a chunk's size.
    fn wanted(&self) -> usize {
        match self.full_chunk.saturating_sub(self.taken.len()) {
            0 => self.taken.len().max(FEWEST_ROWS),
            left => left,
        }
        .min(MOST_ROWS)
    }
}

impl Source for TableSource {
    fn receive(&mut self, patience: Duration, cx: &mut ChunkContext<'_>) -> Result<Arrival> {
        if !self.has_begun && !self.lookout.sees_a_row()? {
            std::thread::sleep(patience);
            return Ok(Arrival::Nothing);
        }
        self.has_begun = true;
        if self.ahead.is_empty() {
            // The bound lasts for this chunk only. A lower id that commits later is in the next one.
            self.ahead = self.lookout.claim(self.taken.last().copied(), self.wanted(), cx)?.into();
        }
        // Waiting for more would keep the chunk's locks, which on SQLite shut the producers out.
        let Some(row) = self.ahead.pop_front() else {
            self.is_drained = true;
            return Ok(Arrival::Pause);
        };
        self.taken.push(row.number);
        Ok(Arrival::Message(stored::message(self.lookout.table().message(row, cx)?)))
    }

    fn before_commit(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.is_deleted = true;
        self.lookout.table().delete(&self.taken, cx)
    }

    fn acknowledge(&mut self) -> Result<()> {
        if !self.taken.is_empty() && !self.is_deleted {
            return Err(Error::config(
                "a chunk was committed, and its rows are still in the queue",
            )
            .with_hint("a reader that wraps a queue's must pass on `listener`"));
        }
        if !self.is_drained {
            self.full_chunk = self.taken.len();
        }
        self.ahead.clear();
        self.taken.clear();
        (self.is_drained, self.has_begun, self.is_deleted) = (false, false, false);
        Ok(())
    }

    fn still_holds(&mut self) -> bool {
        false
    }

    fn may_end(&mut self, _: &mut ChunkContext<'_>) -> Result<bool> {
        Ok(!self.lookout.sees_a_row()?)
    }
}
