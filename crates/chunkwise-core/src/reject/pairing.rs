//! Which record of a replay's file is which reject.
//!
//! The file carries no ids, since it is in the input's own format. A record that is wrongly taken for
//! an open reject may be written a second time, so whatever is in doubt is refused.

use std::collections::{BTreeSet, HashMap, VecDeque};

use super::fingerprint::Fingerprint;
use crate::{Error, Reject};

/// As much of a stored reject as pairing needs.
pub(super) struct Candidate {
    pub number: u64,
    original: Option<Fingerprint>,
    pub mended: Option<Fingerprint>,
    pub round: u64,
    pub resolved: bool,
    pub masked: bool,
}

impl Candidate {
    pub fn new(reject: &Reject) -> Self {
        let &Reject { number, round, resolved, masked, .. } = reject;
        let [original, mended] =
            [&reject.raw, &reject.mended].map(|text| text.as_deref().map(Fingerprint::of));
        Self { number, original, mended, round, resolved, masked }
    }

    fn texts(&self) -> impl Iterator<Item = Fingerprint> {
        self.mended.into_iter().chain(self.original)
    }

    fn resembles(&self, record: Fingerprint) -> bool {
        self.texts().any(|text| text.loose == record.loose)
    }
}

/// The index of the record that is in doubt, and why.
pub(super) type Doubt = (usize, Error);

pub(super) struct Pairing<'a> {
    pub records: &'a [Fingerprint],
    pub candidates: &'a [Candidate],
    /// The numbers of the rejects that the file is said to hold, if that is said.
    pub only: &'a BTreeSet<u64>,
}

impl Pairing<'_> {
    /// For each record, the index of its candidate.
    pub fn pairs(&self) -> Result<Vec<usize>, Doubt> {
        let pairs = self.by_place().map_or_else(|| self.by_text(), Ok)?;
        self.refuse_written(&pairs)?;
        Ok(pairs)
    }

    fn chosen(&self) -> impl Iterator<Item = (usize, &Candidate)> {
        let all = self.candidates.iter().enumerate();
        all.filter(|(_, candidate)| self.only.is_empty() || self.only.contains(&candidate.number))
    }

    /// An export holds what was open before some replay, in order, so its length tells which it is.
    fn by_place(&self) -> Option<Vec<usize>> {
        let rounds: BTreeSet<_> =
            self.chosen().map(|(_, candidate)| candidate.round).chain([u64::MAX]).collect();
        let open_before =
            |round| self.chosen().filter(move |(_, c)| !c.resolved || c.round >= round);
        let round =
            rounds.into_iter().find(|round| open_before(*round).count() == self.records.len())?;
        let pairs: Vec<_> = open_before(round).map(|(index, _)| index).collect();

        let paired = || pairs.iter().map(|index| &self.candidates[*index]).zip(self.records);
        let changed = || paired().filter(|(own, record)| !own.resembles(**record));
        let displaced: BTreeSet<_> =
            changed().flat_map(|(own, _)| own.texts()).map(|text| text.loose).collect();
        changed()
            .all(|(own, record)| !own.resolved && !displaced.contains(&record.loose))
            .then_some(pairs)
    }

    /// A record whose text a reject has or had is that reject, and the others stand, in order, for
    /// the open rejects that are left.
    fn by_text(&self) -> Result<Vec<usize>, Doubt> {
        let mut by_text = HashMap::<_, VecDeque<_>>::new();
        for (index, candidate) in self.chosen() {
            candidate
                .texts()
                .for_each(|text| by_text.entry(text.exact).or_default().push_back(index));
        }
        for (record, text) in self.records.iter().enumerate() {
            let same = || {
                by_text.get(&text.exact).into_iter().flatten().map(|index| &self.candidates[*index])
            };
            if let Some(written) =
                same().find(|c| c.resolved).filter(|_| same().any(|c| !c.resolved))
            {
                return Err((record, perhaps_written(written)));
            }
        }
        let mut taken = vec![false; self.candidates.len()];
        let known = self.records.iter().map(|text| {
            let same = by_text.get_mut(&text.exact)?;
            std::iter::from_fn(|| same.pop_front())
                .find(|index| !std::mem::replace(&mut taken[*index], true))
        });
        let known: Vec<_> = known.collect();
        let left = self.chosen().filter(|(index, candidate)| !taken[*index] && !candidate.resolved);
        let left: Vec<_> = left.map(|(index, _)| index).collect();
        let changed: Vec<_> = (0..known.len()).filter(|record| known[*record].is_none()).collect();
        if !changed.is_empty() && changed.len() != left.len() {
            return Err(self.miscounted(&changed, left.len()));
        }
        let mut left = left.into_iter();
        Ok(known.into_iter().filter_map(|candidate| candidate.or_else(|| left.next())).collect())
    }

    fn miscounted(&self, changed: &[usize], left: usize) -> Doubt {
        if let Some(empty) = changed.iter().find(|record| !self.records[**record].has_words()) {
            let error = Error::config("this record has no values, and is no reject");
            return (
                *empty,
                error.with_hint("remove it; a spreadsheet saves a cleared row like this"),
            );
        }
        let message = format!(
            "the file has {} changed records for {left} open rejects that it does not hold unchanged, so it is not clear which is which",
            changed.len()
        );
        let hint = "export the rejects again and keep one record for each, or name the file's rejects with `--only`";
        (changed[0], Error::config(message).with_hint(hint))
    }

    /// Refuses a record that is to be written, and looks like one that a replay has written, unless
    /// the file holds that one too.
    fn refuse_written(&self, pairs: &[usize]) -> Result<(), Doubt> {
        let held: BTreeSet<_> = pairs.iter().copied().collect();
        let absent = self
            .candidates
            .iter()
            .enumerate()
            .filter(|(index, c)| c.resolved && !held.contains(index));
        let written: HashMap<_, _> =
            absent.filter_map(|(_, c)| Some((c.mended?.loose, c))).collect();
        for (record, (text, index)) in self.records.iter().zip(pairs).enumerate() {
            let own = &self.candidates[*index];
            let Some(written) = written.get(&text.loose).filter(|_| !own.resolved) else {
                continue;
            };
            let is_unchanged = own.texts().any(|known| known == *text);
            let is_its_own = match self.only.is_empty() {
                true => is_unchanged && !own.masked,
                // Nothing that is stored tells the two apart, so the operator's word must.
                false => own.resembles(*text) || own.original == written.original,
            };
            if !is_its_own {
                return Err((record, perhaps_written(written)));
            }
        }
        Ok(())
    }
}

fn perhaps_written(written: &Candidate) -> Error {
    Error::config(format!(
        "this looks like reject {}, which a replay has already written",
        written.number
    ))
    .with_hint("if it is another, export and replay it alone with `--only NUMBER`")
}
