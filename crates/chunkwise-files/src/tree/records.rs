//! The records of a file, of which the first can be looked at before their turn.

use std::collections::VecDeque;

use chunkwise_core::{Error, Progress, Result};

use super::Framing;
use crate::trail::Trail;

const SAMPLE_RECORDS: usize = 1000;
const SAMPLE_BYTES: usize = 1 << 20;

pub(super) struct Records {
    framing: Box<dyn Framing>,
    /// With their lines.
    sample: VecDeque<(u64, Vec<u8>)>,
    /// How the framing has ended, if it has.
    end: Option<Result<()>>,
    pub trail: Trail,
    /// Of the last record, or of the last error.
    pub line: u64,
    raw: Vec<u8>,
    has_record: bool,
}

impl Records {
    pub fn new(framing: Box<dyn Framing>) -> Self {
        let (sample, end, trail, raw, has_record) = Default::default();
        Self { framing, sample, end, trail, line: 1, raw, has_record }
    }

    /// The first records with their lines. [`next`](Self::next) still gives them.
    pub fn sample(&mut self) -> impl Iterator<Item = &(u64, Vec<u8>)> {
        let mut bytes = 0;
        while self.sample.len() < SAMPLE_RECORDS && bytes < SAMPLE_BYTES && self.frame() {
            bytes += self.raw.len();
            self.sample.push_back((self.framing.line(), std::mem::take(&mut self.raw)));
        }
        self.sample.iter()
    }

    /// What has cut the sample short, and its line.
    pub fn obstacle(&self) -> Option<(u64, Error)> {
        Some((self.framing.line(), self.end.clone()?.err()?))
    }

    /// Goes on to the next record, or returns false at the end.
    pub fn next(&mut self) -> Result<bool> {
        if let Some(record) = self.sample.pop_front() {
            ((self.line, self.raw), self.has_record) = (record, true);
        } else {
            (self.has_record, self.line) = (self.frame(), self.framing.line());
        }
        if !self.has_record {
            return self.end.clone().transpose().map(|_| false);
        }
        self.trail.add(&self.raw);
        Ok(true)
    }

    pub fn resume(&mut self, committed: Trail) -> Result<()> {
        committed.retrace(|walked| self.next().inspect(|_| *walked = self.trail))?;
        self.has_record = false;
        Ok(())
    }

    pub fn raw(&self) -> Option<&[u8]> {
        self.has_record.then_some(&self.raw)
    }

    pub fn progress(&self) -> Option<Progress> {
        self.framing.text().progress()
    }

    fn frame(&mut self) -> bool {
        if self.end.is_none() {
            self.raw.clear();
            match self.framing.next(&mut self.raw) {
                Ok(true) => return true,
                end => self.end = Some(end.map(drop)),
            }
        }
        false
    }
}
