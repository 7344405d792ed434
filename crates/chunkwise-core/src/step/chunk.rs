//! The records of one transaction, on their way from the reader to the writer.

use std::sync::Arc;

use crate::protocol::Advance;
use crate::{Counters, Error, Origin, Progress, SavedState};

/// When a chunk is full.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub records: usize,
    pub bytes: usize,
}

impl Limits {
    pub fn of(records: usize) -> Self {
        Self { records, bytes: 64 << 20 }
    }
}

pub(super) struct Chunk<O> {
    /// The source and line of each record that was read.
    places: Vec<Option<(Arc<str>, u64)>>,
    bytes: usize,
    pub outputs: Vec<O>,
    /// For each output, the index of the record that it came from.
    pub output_records: Vec<usize>,
    /// The reader's position behind the last record. Reading ahead never moves it.
    pub position: Option<SavedState>,
    pub progress: Option<Progress>,
    /// Whether the input ends with this chunk.
    pub last: bool,
}

impl<O> Chunk<O> {
    pub fn new() -> Self {
        Self {
            places: Vec::new(),
            bytes: 0,
            outputs: Vec::new(),
            output_records: Vec::new(),
            position: None,
            progress: None,
            last: false,
        }
    }

    /// Empties it, and keeps its allocations.
    pub fn clear(&mut self) {
        self.places.clear();
        self.bytes = 0;
        self.outputs.clear();
        self.output_records.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub fn is_full(&self, limits: Limits) -> bool {
        !self.is_empty() && (self.places.len() >= limits.records || self.bytes >= limits.bytes)
    }

    pub fn add_record(&mut self, origin: Option<Origin<'_>>) {
        self.bytes += origin.map_or(size_of::<O>(), |origin| origin.size);
        self.places.push(origin.map(|origin| (origin.source.clone(), origin.line)));
    }

    /// `error`, placed at the record with this index.
    pub fn blame(&self, record: usize, error: Error) -> Error {
        match &self.places[record] {
            Some((source, line)) => error.at(format_args!("{source}:{line}")),
            None => error,
        }
    }

    /// A writer's `error`, placed at the item that it names, or else at the whole chunk.
    pub fn blame_output(&self, error: Error) -> Error {
        if let Some(record) = error.item().and_then(|item| self.output_records.get(item)) {
            return self.blame(*record, error);
        }
        match (self.places.first(), self.places.last()) {
            (Some(Some((source, first))), Some(Some((_, last)))) if error.is("data") => {
                error.at(format_args!("{source}, lines {first} to {last}"))
            }
            _ => error,
        }
    }

    pub fn advance(&self) -> Advance {
        let (read, written) = (self.places.len() as u64, self.outputs.len() as u64);
        let commits = u64::from(!self.is_empty());
        Advance {
            counters: Counters {
                read,
                written,
                filtered: read - written,
                commits,
                ..Counters::default()
            },
            position: self.position.clone(),
            complete: self.last,
            progress: self.progress,
        }
    }
}
