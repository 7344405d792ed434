//! The reader of a replay: the step's own, on a file of rejects, each record paired with its reject.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::fingerprint::{self, Fingerprint};
use super::pairing::{Candidate, Pairing};
use super::{Masker, Masking, Reject};
use crate::listener::StepListener;
use crate::protocol::{Dedup, DedupKey};
use crate::{ChunkContext, Error, Origin, Progress, Reader, Replay, Result, Schema};

/// Its position is the rejects' own state, which commits with each chunk.
pub(crate) struct Replaying<R> {
    reader: R,
    /// A second reader of the file, which goes through it once to pair its records.
    scout: R,
    mask: Vec<String>,
    only: BTreeSet<u64>,
    round: u64,
    candidates: Vec<Candidate>,
    /// One for each candidate.
    provenances: Vec<Provenance>,
    /// For each record of the file, its text and the index of its candidate.
    pairs: std::vec::IntoIter<(Fingerprint, usize)>,
    current: Option<usize>,
    masking: Masking,
}

struct Provenance {
    place: Option<(Arc<str>, u64)>,
    heading: u64,
    keys: Vec<DedupKey>,
    /// Whether it is this step's, and not another partition's.
    is_own: bool,
}

/// What the scout notes of a record.
struct Surveyed {
    source: Arc<str>,
    line: u64,
    heading: u64,
    is_masked: bool,
}

impl Surveyed {
    fn blame(&self, error: Error) -> Error {
        error.at(format_args!("{}:{}", self.source, self.line))
    }
}

impl<R: Reader> Replaying<R> {
    pub fn new(reader: R, scout: R, mask: Vec<String>, replay: &Replay) -> Self {
        let (candidates, provenances, pairs, current, masking) = Default::default();
        let (only, round) = (replay.only.clone(), replay.round);
        Self { reader, scout, mask, only, round, candidates, provenances, pairs, current, masking }
    }

    pub fn consider(&mut self, reject: &Reject, is_own: bool) {
        let last = self.provenances.last().and_then(|last| last.place.as_ref());
        let source = reject.source.as_deref().map(|source| match last {
            Some((same, _)) if **same == *source => Arc::clone(same),
            _ => source.into(),
        });
        let heading = fingerprint::of_heading(
            &reject.heading,
            reject.encoding.as_ref().map(|(name, _)| name.as_str()),
        );
        self.provenances.push(Provenance {
            place: source.zip(reject.line),
            heading,
            keys: reject.keys.clone(),
            is_own,
        });
        self.candidates.push(Candidate::new(reject));
    }

    fn survey(&mut self, cx: &mut ChunkContext<'_>) -> Result<(Vec<Fingerprint>, Vec<Surveyed>)> {
        self.scout.open(None, cx)?;
        self.masking = Masking::new(&self.scout, &self.mask, cx.parameters())?;
        let (mut texts, mut records) = (Vec::new(), Vec::new());
        while next_record(&mut self.scout, cx)?.is_some() {
            let Origin { source, line, raw, heading, encoding, .. } = origin_of(&self.scout)?;
            let (heading, is_masked) = (
                fingerprint::of_heading(heading, encoding.map(|(name, _)| name)),
                self.masking.is_still_masked(raw),
            );
            texts.push(Fingerprint::of(&self.masking.raw(raw)));
            records.push(Surveyed { source: Arc::clone(source), line, heading, is_masked });
        }
        Ok((texts, records))
    }

    /// Fails unless `record` may be written for the open reject at `index`.
    fn admit(&self, record: &Surveyed, index: usize) -> Result<()> {
        let (why, hint) = if record.heading != self.provenances[index].heading {
            (
                "the file has other columns than the input had, or another encoding",
                "keep the export's columns, in their order, and its encoding",
            )
        } else if self.candidates[index].masked && !self.masking.is_on() {
            (
                "the reject was stored with masked columns, and the step now has no `mask`",
                "put the `mask` back",
            )
        } else if record.is_masked {
            (
                "a value is still masked",
                "export the rejects, put the real values in, and replay that file",
            )
        } else {
            return Ok(());
        };
        Err(record.blame(Error::config(why).with_hint(hint)))
    }
}

/// The next record, good or bad, or `None` at the end.
fn next_record<R: Reader>(
    reader: &mut R,
    cx: &mut ChunkContext<'_>,
) -> Result<Option<Result<R::Item>>> {
    match reader.read(cx) {
        Err(error) if !error.is("data") => Err(error),
        record => Ok(record.transpose()),
    }
}

fn origin_of(reader: &impl Reader) -> Result<Origin<'_>> {
    reader.origin().ok_or_else(|| {
        Error::config("the reader gives no text for its records, so none can be replayed")
    })
}

impl<R: Reader> Reader for Replaying<R> {
    type Item = R::Item;
    type Position = ();

    fn open(&mut self, _: Option<()>, cx: &mut ChunkContext<'_>) -> Result<()> {
        if self.current.is_some() {
            return Err(Error::config("a replay cannot read a chunk again")
                .with_hint("run the replay again"));
        }
        let (texts, records) = self.survey(cx)?;
        let pairs =
            Pairing { records: &texts, candidates: &self.candidates, only: &self.only }.pairs();
        let pairs = pairs.map_err(|(record, doubt)| records[record].blame(doubt))?;
        for ((record, text), index) in records.iter().zip(&texts).zip(&pairs) {
            let candidate = &self.candidates[*index];
            if !candidate.resolved {
                self.admit(record, *index)?;
            }
            if !candidate.resolved
                && self.provenances[*index].is_own
                && candidate.round >= self.round
                && candidate.mended != Some(*text)
            {
                tracing::warn!(
                    "reject {} was tried before this replay was interrupted; replay the file once more for its new text",
                    candidate.number
                );
            }
        }
        self.pairs = texts.into_iter().zip(pairs).collect::<Vec<_>>().into_iter();
        self.reader.open(None, cx)
    }

    fn read(&mut self, cx: &mut ChunkContext<'_>) -> Result<Option<R::Item>> {
        while let Some(mut record) = next_record(&mut self.reader, cx)? {
            let text = Fingerprint::of(&self.masking.raw(origin_of(&self.reader)?.raw));
            let (_, index) = (self.pairs.next().filter(|(surveyed, _)| *surveyed == text))
                .ok_or_else(|| {
                    Error::config("the file of rejects changed while it was replayed")
                })?;
            self.current = Some(index);
            // One of this very round was tried before an interruption.
            let Candidate { resolved, round, .. } = self.candidates[index];
            if self.provenances[index].is_own && !resolved && round < self.round {
                if let (Ok(item), Some((source, line))) =
                    (&mut record, &self.provenances[index].place)
                {
                    self.reader.relocate(item, source, *line);
                }
                return record.map(Some);
            }
        }
        Ok(None)
    }

    fn position(&self) {}

    fn dedup(&self) -> Option<Dedup> {
        self.reader.dedup()
    }

    fn has_effects(&self) -> bool {
        self.reader.has_effects()
    }

    fn schema(&self) -> Option<Schema> {
        self.reader.schema()
    }

    fn origin(&self) -> Option<Origin<'_>> {
        let (mut origin, index) = (self.reader.origin()?, self.current?);
        if let Some((source, line)) = &self.provenances[index].place {
            (origin.source, origin.line) = (source, *line);
        }
        origin.own_keys = &self.provenances[index].keys;
        origin.reject = Some(self.candidates[index].number);
        Some(origin)
    }

    fn remains(&mut self) -> Option<R::Item> {
        self.reader.remains()
    }

    fn progress(&self) -> Option<Progress> {
        self.reader.progress()
    }

    fn masker(&self, columns: &[String]) -> Result<Box<dyn Masker>> {
        self.reader.masker(columns)
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        self.reader.listener()
    }
}
