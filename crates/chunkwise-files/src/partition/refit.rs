//! Finding a file's ranges again after it was mended.
//!
//! A range that is unchanged is *pinned* by its fingerprint, wherever it has moved. The mended ones fill the
//! gaps, and their own readers check what they have committed. Any such layout lands each record once, so a
//! wrong guess can only lead to a refusal.

use std::collections::HashMap;
use std::fs::File;
use std::ops;
use std::path::PathBuf;

use chunkwise_core::partition::Partition;
use chunkwise_core::{Error, Result, Scope};

use super::range::{Cursor, fingerprint, is_at};
use super::{Divisible, FilePartitioner, Range, Share};
use crate::failure::cannot;
use crate::input::{Prefix, changed};

/// So many places are tried for a range whose first record the file has more than once.
const MAX_CANDIDATES: usize = 16;

/// How far a range's partition has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Fresh,
    Begun,
    Complete,
}

impl Stage {
    pub fn of((partition, is_complete): (&Partition, &bool)) -> Self {
        match (is_complete, partition.has_commits()) {
            (true, _) => Self::Complete,
            (false, true) => Self::Begun,
            (false, false) => Self::Fresh,
        }
    }
}

/// Where a range's first record stands, and its end if it is pinned.
#[derive(Clone, Copy)]
struct Place {
    start: u64,
    end: Option<u64>,
}

impl<R: Divisible> FilePartitioner<R> {
    pub(super) fn refit_ranges(
        &mut self,
        shares: &mut [Share],
        stages: &[Stage],
        scope: &Scope,
    ) -> Result<()> {
        let old: Vec<_> = shares.iter().filter_map(|share| share.range).collect();
        let (Some(all), Some(first)) = (shares.first().cloned(), old.first()) else {
            return Ok(());
        };
        let path = self.files.path_of(all.name());
        if stages.iter().all(|stage| *stage == Stage::Complete) && !path.exists() {
            return Ok(());
        }
        let file = File::open(&path).map_err(cannot("open the input file", &path))?;
        let refit = Refit { old: &old, stages, file, path };
        if stages.contains(&Stage::Complete) && !refit.has(0, first.head)? {
            return Err(refit.refusal("what stands above the first record has changed", 1));
        }
        let cursor = self.cursor(&all)?;
        if refit.is_unchanged(&cursor)? {
            return Ok(());
        }
        let starts = refit.starts(cursor)?;
        let new = refit.measure(self.cursor(&all)?, &starts)?;
        let filled: Vec<_> = new.iter().zip(&old).filter(|(new, _)| new.bytes.offset > 0).collect();
        for pair in filled.windows(2) {
            if self.grouping.is_some() && pair.iter().any(|(new, old)| new.bytes != old.bytes) {
                self.require_break(&all, *pair[0].0, pair[1].0.line, scope)?;
            }
        }
        shares.iter_mut().zip(new).for_each(|(share, range)| share.range = Some(range));
        Ok(())
    }
}

struct Refit<'a> {
    old: &'a [Range],
    stages: &'a [Stage],
    file: File,
    path: PathBuf,
}

impl Refit<'_> {
    fn has(&self, start: u64, bytes: Prefix) -> Result<bool> {
        is_at(&self.file, start, bytes).map_err(cannot("read the input file", &self.path))
    }

    fn refusal(&self, what: &str, line: u64) -> Error {
        changed(what.to_owned()).at(format_args!("{}:{line}", self.path.display()))
    }

    fn has_changed(&self, index: usize) -> Error {
        let what = format!(
            "the range of partition {index}, which began on this line and is all committed or given up, has changed"
        );
        self.refusal(&what, self.old[index].line)
    }

    fn is_unchanged(&self, cursor: &Cursor) -> Result<bool> {
        self.old.iter().try_fold(true, |so_far, range| {
            let is_alike = (range.file_size, range.head) == (cursor.size, cursor.head);
            Ok(so_far && is_alike && self.has(range.start, range.bytes)?)
        })
    }

    /// For each range, where its first record now stands, the nearest place first.
    fn candidates(&self, mut cursor: Cursor) -> Result<Vec<Vec<u64>>> {
        let mut led = HashMap::<_, Vec<_>>::new();
        self.old
            .iter()
            .enumerate()
            .for_each(|(index, range)| led.entry(range.lead).or_default().push(index));
        let mut found = vec![Vec::new(); self.old.len()];
        while !cursor.is_at_end {
            let here = cursor.begin()?;
            let Some(alike) = led.get(&here.lead) else { continue };
            let next = alike.partition_point(|index| self.old[*index].line < here.line);
            for &index in alike[next.saturating_sub(1)..].iter().take(2) {
                let (places, place) =
                    (&mut found[index], (here.line.abs_diff(self.old[index].line), here.start));
                places.insert(places.partition_point(|known| *known < place), place);
                places.truncate(MAX_CANDIDATES);
            }
        }
        Ok(found
            .into_iter()
            .map(|places| places.into_iter().map(|(_, start)| start).collect())
            .collect())
    }

    /// Where each range is found. Those that have more to lose choose first, since a bad record, which
    /// a range that committed nothing may begin with, often stands in a file more than once.
    fn places(&self, candidates: &[Vec<u64>], top: u64, size: u64) -> Result<Vec<Option<Place>>> {
        let mut places = vec![None::<Place>; self.old.len()];
        for stage in [Stage::Complete, Stage::Begun, Stage::Fresh] {
            let ceilings = or_the_next(places.iter().map(|place| place.map(|it| it.start)), size);
            let (mut floor, mut is_adjacent) = (top, true);
            for (index, place) in places.iter_mut().enumerate() {
                if self.stages[index] == stage && self.old[index].bytes.offset > 0 {
                    *place = self.find(
                        index,
                        &candidates[index],
                        floor..ceilings[index],
                        is_adjacent,
                        size,
                    )?;
                }
                floor = place.map_or(floor, |Place { start, end }| end.unwrap_or(start));
                is_adjacent = place.is_some_and(|place| place.end.is_some());
            }
        }
        Ok(places)
    }

    fn find(
        &self,
        index: usize,
        candidates: &[u64],
        room: ops::Range<u64>,
        is_adjacent: bool,
        size: u64,
    ) -> Result<Option<Place>> {
        let Range { start, bytes, file_size, .. } = self.old[index];
        // Behind the last mend, everything has moved by as much as the file's end.
        let likely = is_adjacent
            .then_some(room.start)
            .into_iter()
            .chain((start + size).checked_sub(file_size));
        for start in likely.chain(candidates.iter().copied()) {
            let end = start + bytes.offset;
            if room.start <= start && end <= room.end && self.has(start, bytes)? {
                return Ok(Some(Place { start, end: Some(end) }));
            }
        }
        if self.stages[index] == Stage::Complete {
            return Err(self.has_changed(index));
        }
        Ok(candidates
            .iter()
            .find(|start| room.contains(start))
            .map(|&start| Place { start, end: None }))
    }

    /// Where each range now begins.
    fn starts(&self, cursor: Cursor) -> Result<Vec<u64>> {
        let (top, size) = (cursor.head.offset, cursor.size);
        let places = self.places(&self.candidates(cursor)?, top, size)?;
        // The end of the pinned range just before, and whether that one can take in new records.
        let (mut edge, mut starts) = (Some((top, false)), Vec::new());
        for (place, &stage) in places.into_iter().zip(self.stages) {
            let pinned_end = place.and_then(|place| place.end);
            let start = match edge.filter(|_| stage != Stage::Complete) {
                Some((end, is_open))
                    if !is_open || (pinned_end.is_none() && stage == Stage::Fresh) =>
                {
                    Some(end)
                }
                _ => place.map(|place| place.start),
            };
            if start.is_some() {
                edge = pinned_end.map(|end| (end, stage != Stage::Complete));
            }
            starts.push(start);
        }
        // A range that has lost its first record had committed none, and leaves all to the one before it.
        Ok(or_the_next(starts.into_iter(), size))
    }

    /// The ranges at `starts`, if a record begins at each, and the complete ones are what they were.
    fn measure(&self, mut cursor: Cursor, starts: &[u64]) -> Result<Vec<Range>> {
        let nothing = fingerprint(std::io::empty())?;
        let ends = starts.iter().skip(1).copied().chain([cursor.size]);
        let mut ranges = Vec::new();
        for (index, (&start, end)) in starts.iter().zip(ends).enumerate() {
            if index == 0 && cursor.offset() != start {
                return Err(self.has_changed(index));
            }
            let range = if start == end {
                let (file_size, head, line) = (cursor.size, cursor.head, cursor.line());
                Range { file_size, head, start, line, bytes: nothing, ..Range::default() }
            } else {
                let begun = cursor.begin()?;
                cursor.advance(end)?;
                cursor.end(begun)
            };
            if range.end() != end {
                let what = format!(
                    "the range of partition {index}, which begins on this line, no longer ends between two records"
                );
                return Err(self.refusal(&what, range.line));
            }
            if self.stages[index] == Stage::Complete && range.bytes != self.old[index].bytes {
                return Err(self.has_changed(index));
            }
            ranges.push(range);
        }
        Ok(ranges)
    }
}

/// Each of `offsets`, or else the next that is known, or else `last`.
fn or_the_next(offsets: impl DoubleEndedIterator<Item = Option<u64>>, mut last: u64) -> Vec<u64> {
    let mut filled = Vec::new();
    for offset in offsets.rev() {
        last = offset.unwrap_or(last);
        filled.push(last);
    }
    filled.reverse();
    filled
}
