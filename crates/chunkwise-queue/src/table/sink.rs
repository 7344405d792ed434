//! Puts messages into a queue table.

use chunkwise_core::{ChunkContext, Result};
use chunkwise_sql::messages::{Filler, OpenTable};

use super::stored;
use crate::seam::{Enlister, Message, Publisher};

impl Enlister for OpenTable {
    fn enlist(&mut self, messages: Vec<Message>, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.insert(&messages.into_iter().map(stored::row).collect::<Result<Vec<_>>>()?, cx)
    }
}

impl Publisher for Filler {
    fn publish(&mut self, messages: &[Message]) -> Result<()> {
        self.insert(&messages.iter().cloned().map(stored::row).collect::<Result<Vec<_>>>()?)
    }

    fn reconnect(&mut self) -> Result<()> {
        Filler::reconnect(self)
    }
}
