//! The records of one transaction, and what has become of each. It outlives a rollback.

use std::ops::Range;
use std::sync::Arc;

use super::slot::Slot;
use crate::protocol::{Advance, DedupKey};
use crate::reject::Masking;
use crate::{Counters, Error, FailedRecord, Origin, Phase, Progress, SavedState};

pub(super) struct Chunk<I, O> {
    pub records: Vec<Record<I>>,
    /// In the order of their records, once all are processed.
    pub outputs: Vec<O>,
    /// For each output, the index of its record.
    pub output_records: Vec<usize>,
    /// Each input that the records came from.
    sources: Vec<Source>,
    /// The records' texts, or just their beginnings if the step can neither skip nor mask.
    raw: Vec<u8>,
    /// In the order of their records.
    pub keys: Vec<Keyed>,
    pub bytes: usize,
    /// The reader's position behind the last record. Reading ahead never moves it.
    pub position: Option<SavedState>,
    pub progress: Option<Progress>,
    /// Whether the input ends with this chunk.
    pub last: bool,
}

pub(super) struct Record<I> {
    /// An index into the chunk's sources, and a line.
    place: Option<(usize, u64)>,
    raw: Range<usize>,
    /// In a replay, the number of the reject that it mends.
    pub reject: Option<u64>,
    pub slot: Slot<I>,
    pub fate: Fate,
    /// Whether processing it used the transaction or changed a context.
    pub had_effects: bool,
    /// How many records share its fate, itself included. The first of a group stands for all of it,
    /// and the others for none.
    pub span: usize,
}

impl<I> Record<I> {
    /// Whether it is yet to be processed, alone or for its group.
    pub fn is_due(&self) -> bool {
        matches!(self.fate, Fate::Unprocessed) && self.span > 0
    }
}

pub(super) struct Keyed {
    pub record: usize,
    pub key: Option<DedupKey>,
    /// In a replay, the keys that its reject has recorded.
    pub own: Vec<DedupKey>,
}

pub(super) enum Fate {
    Unprocessed,
    Output,
    Filtered,
    Duplicate,
    Skipped(Phase, Error),
}

impl<I, O> Default for Chunk<I, O> {
    fn default() -> Self {
        let (records, outputs, output_records, sources, raw) = Default::default();
        Self {
            records,
            outputs,
            output_records,
            sources,
            raw,
            keys: Vec::new(),
            bytes: 0,
            position: None,
            progress: None,
            last: false,
        }
    }
}

impl<I, O> Chunk<I, O> {
    /// Empties it, and keeps its allocations.
    pub fn clear(&mut self) {
        self.records.clear();
        self.outputs.clear();
        self.output_records.clear();
        self.sources.clear();
        self.raw.clear();
        self.keys.clear();
        (self.bytes, self.last) = (0, false);
    }

    /// Adds a record, which has no item if it could not be read, and returns its index.
    pub fn add(&mut self, item: Option<I>, origin: Option<Origin<'_>>, keeps_raw: bool) -> usize {
        let start = self.raw.len();
        self.bytes += origin.map_or(size_of::<I>(), |origin| origin.size);
        let place = origin.map(|origin| {
            if self.sources.last().is_none_or(|last| !Arc::ptr_eq(&last.name, origin.source)) {
                self.sources.push(Source {
                    name: Arc::clone(origin.source),
                    heading: origin.heading.to_vec(),
                    encoding: origin.encoding.map(|(name, end)| (name.to_owned(), end.to_vec())),
                });
            }
            if origin.key.is_some() || !origin.own_keys.is_empty() {
                let (key, own) = (origin.key.copied(), origin.own_keys.to_vec());
                self.keys.push(Keyed { record: self.records.len(), key, own });
            }
            if keeps_raw {
                self.raw.extend_from_slice(origin.raw);
                self.bytes += origin.raw.len();
            } else {
                self.raw.extend_from_slice(FailedRecord::cut(origin.raw));
            }
            (self.sources.len() - 1, origin.line)
        });
        let (raw, reject) = (start..self.raw.len(), origin.and_then(|origin| origin.reject));
        self.records.push(Record {
            place,
            raw,
            reject,
            slot: Slot::of(item),
            fate: Fate::Unprocessed,
            had_effects: false,
            span: 1,
        });
        self.records.len() - 1
    }

    /// Makes the records from `first` on one group.
    pub fn gather(&mut self, first: usize) {
        let slots = self.records[first..].iter_mut().map(|member| {
            member.span = 0;
            member.slot.take()
        });
        let slots: Vec<_> = slots.collect();
        let first = &mut self.records[first];
        (first.span, first.slot) = (slots.len(), Slot::of_group(slots));
    }

    /// The records that `record` stands for.
    pub fn members(&self, record: usize) -> Range<usize> {
        record..record + self.records[record].span
    }

    /// The records that an error in processing `record` is about.
    pub fn suspects(&self, record: usize, error: &Error) -> Range<usize> {
        let members = self.members(record);
        error
            .item()
            .and_then(|item| members.clone().nth(item))
            .map_or(members, |member| member..member + 1)
    }

    /// Skips the `suspects` for `error`, and with them the rest of the group that `record` stands for.
    pub fn reject(&mut self, record: usize, suspects: Range<usize>, phase: Phase, error: &Error) {
        let whose = error.place().map(|place| format!(" at {place}")).unwrap_or_default();
        for member in self.members(record) {
            let fate = &mut self.records[member].fate;
            if suspects.contains(&member) {
                *fate = Fate::Skipped(phase, error.clone());
            } else if !matches!(fate, Fate::Skipped(..)) {
                *fate = Fate::Skipped(
                    phase,
                    error.clone().about(format_args!("its group has a bad record{whose}")),
                );
            }
        }
    }

    /// Records what processing made of a record.
    pub fn settle(&mut self, record: usize, output: Option<O>) {
        for (index, member) in self.members(record).enumerate() {
            let is_kept = output.is_some() && self.records[record].slot.has_kept(index);
            self.records[member].fate = if is_kept { Fate::Output } else { Fate::Filtered };
        }
        if let Some(output) = output {
            self.outputs.push(output);
            self.output_records.push(record);
        }
    }

    /// After a rollback, has the records that met a [`Processor`](crate::Processor) processed again.
    pub fn forget_processing(&mut self, keeps_outputs: bool) {
        for record in self.records.iter_mut().filter(|record| record.slot.can_run_again()) {
            if matches!(record.fate, Fate::Output | Fate::Filtered)
                && (record.had_effects || !keeps_outputs)
            {
                record.fate = Fate::Unprocessed;
            }
        }
        self.drop_outputs(|fate| matches!(fate, Fate::Unprocessed));
    }

    pub fn drop_outputs(&mut self, is_void: impl Fn(&Fate) -> bool) {
        let is_kept = |record: &usize| !is_void(&self.records[*record].fate);
        let mut records = self.output_records.iter();
        self.outputs.retain(|_| records.next().is_some_and(is_kept));
        self.output_records.retain(is_kept);
    }

    /// Puts outputs that were made anew back among the ones that were kept.
    pub fn sort_outputs(&mut self) {
        if !self.output_records.is_sorted() {
            let mut pairs: Vec<_> =
                self.output_records.drain(..).zip(self.outputs.drain(..)).collect();
            pairs.sort_by_key(|(record, _)| *record);
            (self.output_records, self.outputs) = pairs.into_iter().unzip();
        }
    }

    /// Each skipped record's index, phase and error, in input order.
    pub fn skipped(&self) -> impl Iterator<Item = (usize, Phase, &Error)> {
        self.records.iter().enumerate().filter_map(|(index, record)| match &record.fate {
            Fate::Skipped(phase, error) => Some((index, *phase, error)),
            _ => None,
        })
    }

    /// The dedup keys that `record` has recorded.
    pub fn keys_of(&self, record: usize) -> Vec<DedupKey> {
        let Ok(at) = self.keys.binary_search_by_key(&record, |keyed| keyed.record) else {
            return Vec::new();
        };
        let Keyed { key, own, .. } = &self.keys[at];
        own.iter().copied().chain(key.filter(|key| !own.contains(key))).collect()
    }

    pub fn raw(&self, record: usize) -> &[u8] {
        &self.raw[self.records[record].raw.clone()]
    }

    /// The record's source and line, if its reader gave them.
    pub fn origin(&self, record: usize) -> Option<(&Source, u64)> {
        let (source, line) = self.records.get(record)?.place?;
        Some((&self.sources[source], line))
    }

    /// `error`, which is about one of `records`, as it may be shown and stored.
    pub fn explain(&self, records: Range<usize>, error: Error, masking: &Masking) -> Error {
        let is_of_the_record = records.len() == 1
            && !["io", "config", "transient", "fenced"].iter().any(|class| error.is(class));
        let origin = self.origin(records.start).filter(|_| is_of_the_record);
        let record = origin.map(|(source, line)| FailedRecord {
            source: masking.name(&source.name),
            line,
            encoding: source.encoding.as_ref().map(|(name, _)| name.clone()),
            heading: FailedRecord::cut(&source.heading).to_vec(),
            raw: FailedRecord::cut(&masking.raw(self.raw(records.start))).to_vec(),
        });
        let raws = records.clone().map(|record| self.raw(record));
        masking.error(self.blame(records, error), raws).with_record(record)
    }

    /// `error`, placed at the record that it is about, or at several of which it is about one.
    fn blame(&self, records: Range<usize>, error: Error) -> Error {
        match (
            self.origin(records.start),
            records.end.checked_sub(1).and_then(|last| self.origin(last)),
        ) {
            (Some((source, line)), _) if records.len() == 1 => {
                error.at(format_args!("{}:{line}", source.name))
            }
            (Some((source, first)), Some((_, last))) if error.is("data") => {
                error.at(format_args!("{}, lines {first} to {last}", source.name))
            }
            _ => error,
        }
    }

    pub fn advance(&self) -> Advance {
        let mut counters =
            Counters { commits: u64::from(!self.records.is_empty()), ..Counters::default() };
        for record in &self.records {
            *match record.fate {
                Fate::Output => &mut counters.written,
                Fate::Filtered | Fate::Duplicate | Fate::Unprocessed => &mut counters.filtered,
                Fate::Skipped(Phase::Read, _) => &mut counters.read_skips,
                Fate::Skipped(Phase::Process, _) => &mut counters.process_skips,
                Fate::Skipped(Phase::Write, _) => &mut counters.write_skips,
            } += 1;
        }
        counters.read = self.records.len() as u64 - counters.read_skips;
        let (position, progress) = (self.position.clone(), self.progress);
        Advance { counters, position, complete: self.last, progress, ..Advance::default() }
    }
}

/// What the records of one input have in common.
pub(super) struct Source {
    pub name: Arc<str>,
    pub heading: Vec<u8>,
    pub encoding: Option<(String, Vec<u8>)>,
}
