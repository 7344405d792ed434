//! The reader of a replay: the step's own, on a file of rejects, each record paired with its reject.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use md5::{Digest, Md5};

use super::{Masker, Masking, Reject};
use crate::listener::StepListener;
use crate::{ChunkContext, Error, Origin, Progress, Reader, Result, Schema};

/// As much of a stored reject as pairing needs.
pub(crate) struct Candidate {
    number: u64,
    /// Of its text as first rejected, and as last replayed.
    digests: [Option<[u8; 16]>; 2],
    place: Option<(Arc<str>, u64)>,
    resolved: bool,
    /// Whether this very replay has tried it, before it was interrupted.
    tried: bool,
}

impl Candidate {
    pub fn new(reject: &Reject, round: u64) -> Self {
        Self {
            number: reject.number,
            digests: [&reject.raw, &reject.mended]
                .map(|text| text.as_ref().map(|text| Md5::digest(text).into())),
            place: reject.source.as_deref().map(Arc::from).zip(reject.line),
            resolved: reject.resolved,
            tried: reject.round >= round,
        }
    }
}

/// Its position is the rejects' own state, which commits with each chunk.
pub(crate) struct Replaying<R> {
    reader: R,
    /// A second reader of the file, which goes through it once to pair its records.
    scout: R,
    mask: Vec<String>,
    candidates: Vec<Candidate>,
    /// For each record of the file, its digest and the index of its candidate.
    pairs: std::vec::IntoIter<([u8; 16], usize)>,
    current: Option<usize>,
    masking: Masking,
}

impl<R: Reader> Replaying<R> {
    pub fn new(reader: R, scout: R, mask: Vec<String>) -> Self {
        let (candidates, pairs) = Default::default();
        Self { reader, scout, mask, candidates, pairs, current: None, masking: Masking::default() }
    }

    pub fn consider(&mut self, rejects: &[Reject], round: u64) {
        self.candidates.extend(rejects.iter().map(|reject| Candidate::new(reject, round)));
    }

    /// The digest of each record, and its place if it is still masked.
    fn survey(&mut self, cx: &mut ChunkContext<'_>) -> Result<Vec<([u8; 16], Option<String>)>> {
        self.scout.open(None, cx)?;
        self.masking = Masking::new(&self.scout, &self.mask, cx.parameters())?;
        let mut records = Vec::new();
        while next_record(&mut self.scout, cx)?.is_some() {
            let Origin { source, line, raw, .. } = origin_of(&self.scout)?;
            let masked = self.masking.is_still_masked(raw).then(|| format!("{source}:{line}"));
            records.push((Md5::digest(self.masking.raw(raw)).into(), masked));
        }
        Ok(records)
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

/// For each record, the index of its candidate.
///
/// The file carries no ids, since it is in the input's own format. So a record whose text a reject
/// has or had is that reject, and the mended ones stand, in order, for the open rejects that are left.
fn pair(records: &[[u8; 16]], candidates: &[Candidate]) -> Result<Vec<usize>> {
    let mut by_text = HashMap::<_, VecDeque<_>>::new();
    // What a replay has already written comes first, so that an old file cannot write it again.
    for (resolved, version) in [(true, 1), (false, 1), (false, 0), (true, 0)] {
        for (index, candidate) in
            candidates.iter().enumerate().filter(|(_, c)| c.resolved == resolved)
        {
            if let Some(digest) = candidate.digests[version] {
                by_text.entry(digest).or_default().push_back(index);
            }
        }
    }
    let mut taken = vec![false; candidates.len()];
    let known = records.iter().map(|digest| {
        let same = by_text.get_mut(digest)?;
        std::iter::from_fn(|| same.pop_front())
            .find(|index| !std::mem::replace(&mut taken[*index], true))
    });
    let known: Vec<_> = known.collect();
    let left: Vec<_> = (0..candidates.len())
        .filter(|index| !taken[*index] && !candidates[*index].resolved)
        .collect();
    let mended = known.iter().filter(|candidate| candidate.is_none()).count();
    if mended != 0 && mended != left.len() {
        return Err(Error::config(format!(
            "the file has {mended} changed records for {} open rejects that it does not hold unchanged, \
             so it is not clear which is which",
            left.len()
        ))
        .with_hint("export the rejects again and keep one record for each, or name the file's rejects with `--only`"));
    }
    let mut left = left.into_iter();
    Ok(known.into_iter().filter_map(|candidate| candidate.or_else(|| left.next())).collect())
}

impl<R: Reader> Reader for Replaying<R> {
    type Item = R::Item;
    type Position = ();

    fn open(&mut self, _: Option<()>, cx: &mut ChunkContext<'_>) -> Result<()> {
        if self.current.is_some() {
            return Err(Error::config("a replay cannot read a chunk again")
                .with_hint("run the replay again"));
        }
        let (digests, masked): (Vec<_>, Vec<_>) = self.survey(cx)?.into_iter().unzip();
        let pairs = pair(&digests, &self.candidates)?;
        let mut open =
            masked.into_iter().zip(&pairs).filter(|(_, index)| !self.candidates[**index].resolved);
        if let Some(place) = open.find_map(|(place, _)| place) {
            let hint = "export the rejects, put the real values in, and replay that file";
            return Err(Error::config("a value is still masked").at(place).with_hint(hint));
        }
        self.pairs = digests.into_iter().zip(pairs).collect::<Vec<_>>().into_iter();
        self.reader.open(None, cx)
    }

    fn read(&mut self, cx: &mut ChunkContext<'_>) -> Result<Option<R::Item>> {
        while let Some(record) = next_record(&mut self.reader, cx)? {
            let digest: [u8; 16] =
                Md5::digest(self.masking.raw(origin_of(&self.reader)?.raw)).into();
            let (_, index) = (self.pairs.next().filter(|(surveyed, _)| *surveyed == digest))
                .ok_or_else(|| {
                    Error::config("the file of rejects changed while it was replayed")
                })?;
            self.current = Some(index);
            if !self.candidates[index].resolved && !self.candidates[index].tried {
                return record.map(Some);
            }
        }
        Ok(None)
    }

    fn position(&self) {}

    fn has_effects(&self) -> bool {
        self.reader.has_effects()
    }

    fn schema(&self) -> Option<Schema> {
        self.reader.schema()
    }

    fn origin(&self) -> Option<Origin<'_>> {
        let (mut origin, candidate) = (self.reader.origin()?, &self.candidates[self.current?]);
        if let Some((source, line)) = &candidate.place {
            (origin.source, origin.line) = (source, *line);
        }
        origin.reject = Some(candidate.number);
        Some(origin)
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
