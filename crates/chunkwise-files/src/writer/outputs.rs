//! A writer's files as one participant of the commit protocol.

use std::collections::BTreeMap;
use std::path::PathBuf;

use chunkwise_core::protocol::Rewindable;
use chunkwise_core::{Error, Result, SavedState};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::split::Split;
use crate::output::{OutputFile, Piece, Staged, Staging};

/// The file that takes the rows of one value, or all rows.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Shard<S> {
    /// Counted from 1. It is 0 before the first row.
    pub part: u32,
    pub rows: u64,
    pub state: S,
}

/// All that goes back with the file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Book<S> {
    pub split: Split,
    pub gzip: bool,
    /// By the label of their value.
    pub shards: BTreeMap<String, Shard<S>>,
    pub files: usize,
    pub staged: Vec<Staged>,
    /// Whether the file is a partition's piece, which its manager joins.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_piece: bool,
    /// A manager's output, and the pieces that it is made of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub joined: Option<(PathBuf, Vec<Piece>)>,
}

impl<S> Book<S> {
    pub fn is_spooled(&self) -> bool {
        !self.is_piece && (self.gzip || self.split.is_on())
    }
}

#[derive(Serialize, Deserialize)]
struct Mark<B> {
    file: SavedState,
    book: B,
}

pub(super) struct Outputs<S> {
    pub file: OutputFile,
    pub staging: Staging,
    pub book: Book<S>,
}

impl<S: Default> Outputs<S> {
    pub fn new(path: PathBuf) -> Self {
        Self { file: OutputFile::new(path), staging: Staging::default(), book: Book::default() }
    }
}

impl<S: Serialize + DeserializeOwned + Send> Rewindable for Outputs<S> {
    fn acquire(&mut self, committed: Option<&SavedState>, epoch: u64) -> Result<SavedState> {
        let committed = committed.map(SavedState::restore::<Mark<Book<S>>>).transpose()?;
        let (file, book) = committed.map(|mark| (mark.file, mark.book)).unzip();
        if let Some(book) = book {
            let shape =
                |Book { split, gzip, .. }: &Book<S>| (split.column.clone(), split.rows, *gzip);
            if shape(&book) != shape(&self.book) {
                return Err(Error::config("the output was begun with another `split` or `gzip`")
                    .with_hint("finish this instance with the settings that began it"));
            }
            self.book = book;
        }
        self.staging.epoch = epoch;
        self.file.acquire(file.as_ref(), epoch)?;
        // A manager's refusal must come before its partitions run.
        if self.book.joined.is_some() && self.book.is_spooled() && self.book.split.column.is_none()
        {
            self.staging.check_free(&self.file, &self.book.split.file_name("", 1))?;
        }
        self.mark()
    }

    fn supersede(&mut self, former: &SavedState) -> Result<()> {
        let Mark::<Book<S>> { file, book } = former.restore()?;
        self.staging.supersede(&book.staged)?;
        self.file.supersede(&file)
    }

    fn rewind(&mut self, mark: &SavedState) -> Result<()> {
        let Mark { file, book } = mark.restore()?;
        self.book = book;
        self.file.rewind(&file)
    }

    fn mark(&mut self) -> Result<SavedState> {
        SavedState::of(&Mark { file: self.file.mark()?, book: &self.book })
    }

    fn sync(&mut self) -> Result<()> {
        self.file.sync()
    }

    fn publish(&mut self, mark: &SavedState) -> Result<()> {
        let Mark::<Book<S>> { file, book } = mark.restore()?;
        match book.is_spooled() {
            _ if book.is_piece => self.file.leave()?,
            true => self.staging.publish(&mut self.file, &file, &book.staged)?,
            false => self.file.publish(&file)?,
        }
        let Some((output, pieces)) = book.joined else { return Ok(()) };
        pieces.into_iter().try_for_each(|piece| piece.remove(&output))
    }
}
