//! One start of a chunk step.

use super::{Failed, Progress};
use crate::compat::rules::Rule;
use crate::compat::scenario::{Chunks, Faults, Phase};
use crate::compat::trace::Counts;

pub struct ChunkRun<'a> {
    script: &'a Chunks,
    rules: &'a [Rule],
    faults: Faults,
    progress: &'a mut Progress,
    /// All that was done, committed or not.
    counts: Counts,
    committed: Counts,
    items: Vec<u32>,
    /// Whether processing or writing has failed under a skip or retry policy.
    has_recovered: bool,
}

impl<'a> ChunkRun<'a> {
    pub fn new(
        script: &'a Chunks,
        start: usize,
        rules: &'a [Rule],
        progress: &'a mut Progress,
    ) -> Self {
        Self {
            script,
            rules,
            faults: Faults::new(script, start),
            progress,
            counts: Counts::default(),
            committed: Counts::default(),
            items: Vec::new(),
            has_recovered: false,
        }
    }

    /// How it ends, its counters and the items that it commits.
    pub fn run(mut self) -> (Result<(), Failed>, Counts, Vec<u32>) {
        if self.pass_scanned_items().is_err() {
            return (Err(Failed), Counts { rollbacks: Some(0), ..self.counts }, self.items);
        }
        let outcome = self.chunks();
        self.progress.skips += self.committed.skips();
        let counts = if self.obeys(Rule::CommittedCounters) { self.committed } else { self.counts };
        let rollbacks = (!self.has_recovered).then_some(outcome.is_err().into());
        (outcome, Counts { rollbacks, ..counts }, self.items)
    }

    /// After a failure among single writes, Spring Batch reads past as many records as it had written.
    fn pass_scanned_items(&mut self) -> Result<(), Failed> {
        let Progress { position, scanned, .. } = *self.progress;
        let mut passed = position + 1..=position + scanned;
        if passed.any(|item| self.faults.strike(Phase::Read, item).is_some()) {
            return Err(Failed);
        }
        (self.progress.position, self.progress.scanned) = (position + scanned, 0);
        Ok(())
    }

    fn chunks(&mut self) -> Result<(), Failed> {
        loop {
            let mut position = self.progress.position;
            let (inputs, is_last) = self.read(&mut position)?;
            let outputs = self.process(&inputs)?;
            let is_empty = position == self.progress.position;
            self.write(&outputs, is_empty)?;
            (self.progress.position, self.progress.scanned) = (position, 0);
            if is_last {
                return Ok(());
            }
        }
    }

    fn read(&mut self, position: &mut u32) -> Result<(Vec<u32>, bool), Failed> {
        let (mut inputs, mut places) = (Vec::new(), 0);
        while places < self.script.size {
            if *position == self.script.items {
                return Ok((inputs, true));
            }
            *position += 1;
            if let Some(class) = self.faults.strike(Phase::Read, *position) {
                self.allow_skip(class)?;
                self.counts.read_skips += 1;
                places += usize::from(self.obeys(Rule::ReadSkipTakesPlace));
            } else {
                inputs.push(*position);
                self.counts.read += 1;
                places += 1;
            }
        }
        Ok((inputs, false))
    }

    fn process(&mut self, inputs: &[u32]) -> Result<Vec<u32>, Failed> {
        let (mut outputs, mut filtered) = (Vec::new(), 0);
        for &item in inputs {
            if let (_, Some(class)) = self.attempt(Phase::Process, &[item]) {
                self.allow_skip(class)?;
                self.counts.process_skips += 1;
            } else if self.script.filtered.contains(&item) {
                filtered += 1;
            } else {
                outputs.push(item);
            }
        }
        self.counts.filtered += filtered;
        Ok(outputs)
    }

    fn write(&mut self, outputs: &[u32], is_empty: bool) -> Result<(), Failed> {
        let (attempts, refusal) = self.attempt(Phase::Write, outputs);
        if !self.obeys(Rule::CommittedCounters) {
            // Each attempt counts the chunk's filtered items anew.
            self.counts.filtered +=
                (self.counts.filtered - self.committed.filtered) * (attempts - 1);
        }
        match refusal {
            None => self.commit(outputs, !(is_empty && self.obeys(Rule::NoEmptyCommit))),
            Some(class) if !self.is_skippable(class) => return Err(Failed),
            Some(_) if self.obeys(Rule::WholeChunks) => {
                let mut kept = Vec::new();
                for &item in outputs {
                    kept.extend(self.write_alone(item)?);
                }
                self.commit(&kept, true);
            }
            Some(_) => {
                for &item in outputs {
                    let kept = self.write_alone(item)?;
                    if kept.is_some() || outputs.last() == Some(&item) {
                        self.commit(kept.as_slice(), true);
                        self.progress.scanned += 1;
                    }
                }
            }
        }
        Ok(())
    }

    /// The item, unless it is skipped.
    fn write_alone(&mut self, item: u32) -> Result<Option<u32>, Failed> {
        let Some(class) = self.faults.strike(Phase::Write, item) else { return Ok(Some(item)) };
        self.allow_skip(class)?;
        self.counts.write_skips += 1;
        Ok(None)
    }

    fn commit(&mut self, items: &[u32], is_counted: bool) {
        self.items.extend(items);
        self.counts.written += items.len() as u64;
        self.counts.commits += u64::from(is_counted);
        self.committed = self.counts;
    }

    /// Tries `items` together as often as the retry policy allows. Gives the number of attempts, and
    /// the error of the last one.
    fn attempt(&mut self, phase: Phase, items: &[u32]) -> (u64, Option<&'static str>) {
        let Chunks { skip, retry, .. } = self.script;
        let mut attempts = 0;
        loop {
            attempts += 1;
            let Some(class) = items.iter().find_map(|item| self.faults.strike(phase, *item)) else {
                return (attempts, None);
            };
            self.has_recovered |= skip.is_some() || retry.is_some();
            if !retry.as_ref().is_some_and(|it| it.covers(class) && attempts < it.limit.into()) {
                return (attempts, Some(class));
            }
        }
    }

    fn is_skippable(&self, class: &str) -> bool {
        self.script.skip.as_ref().is_some_and(|skip| skip.covers(class))
    }

    fn allow_skip(&self, class: &str) -> Result<(), Failed> {
        let is_shared = self.obeys(Rule::SkipLimitOverAttempts) && !self.script.skips_per_attempt;
        let skips = self.counts.skips() + if is_shared { self.progress.skips } else { 0 };
        let has_room = self.script.skip.as_ref().is_some_and(|skip| skips < skip.limit.into());
        if has_room && self.is_skippable(class) { Ok(()) } else { Err(Failed) }
    }

    fn obeys(&self, rule: Rule) -> bool {
        self.rules.contains(&rule)
    }
}
