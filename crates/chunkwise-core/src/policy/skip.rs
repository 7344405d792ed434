use super::Classes;
use crate::{Error, Result};

/// Decides which records may become rejects instead of failing the step, and how many.
///
/// Errors of the classes `config` and `internal` are never skipped, and neither is a listener's.
pub trait SkipPolicy: Send + Sync + 'static {
    /// Whether a record that fails with `error` may be skipped.
    fn covers(&self, error: &Error) -> bool;

    /// The limit that `tally` is over, in words, if it is over one. Asked for each skip, perhaps twice, and once
    /// more at the end of the input.
    fn exceeded(&self, tally: Tally) -> Option<String>;

    /// Fails if the policy makes no sense. Asked when the job is built.
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

/// A step's skips so far, the open chunk's included.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Tally {
    /// Skipped records, over all attempts.
    pub skips: u64,
    /// All records, over all attempts.
    pub records: u64,
    /// Skipped records of this step execution.
    pub attempt_skips: u64,
    /// All records of this step execution.
    pub attempt_records: u64,
    /// Whether the input has ended, and every record's fate is known.
    pub is_final: bool,
}

/// Skips errors of the listed classes, up to a limit.
///
/// ```
/// # use chunkwise_core::Skip;
/// let skip = Skip::up_to(100).on("data").except("data.constraint.unique");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Skip {
    limit: Limit,
    classes: Classes,
    per_attempt: bool,
    sample: u64,
}

#[derive(Clone, Copy, Debug)]
enum Limit {
    Count(u64),
    Percent(f64),
}

impl Skip {
    /// Allows `count` skips. The next one fails the step.
    pub fn up_to(count: u64) -> Self {
        Self::new(Limit::Count(count))
    }

    /// Allows skips of up to `percent` of the records that were read.
    pub fn up_to_percent(percent: f64) -> Self {
        Self::new(Limit::Percent(percent))
    }

    fn new(limit: Limit) -> Self {
        Self { limit, classes: Classes::default(), per_attempt: false, sample: 1000 }
    }

    /// Skips errors of `class` and of the classes below it.
    pub fn on(self, class: impl Into<String>) -> Self {
        Self { classes: self.classes.with(class.into(), true), ..self }
    }

    /// Does not skip errors of `class`, unless a class nearer to them is included.
    pub fn except(self, class: impl Into<String>) -> Self {
        Self { classes: self.classes.with(class.into(), false), ..self }
    }

    /// Gives each step execution the whole limit anew, as Spring Batch does. A kill can then change
    /// whether the step completes.
    pub fn per_attempt(self) -> Self {
        Self { per_attempt: true, ..self }
    }

    /// Until the input ends, takes a percentage of at least this many records, instead of 1,000,
    /// so that one early bad record does not fail the step.
    pub fn sample(self, records: u64) -> Self {
        Self { sample: records, ..self }
    }
}

impl SkipPolicy for Skip {
    fn covers(&self, error: &Error) -> bool {
        self.classes.cover(error)
    }

    fn exceeded(&self, tally: Tally) -> Option<String> {
        let (skips, records) = match self.per_attempt {
            true => (tally.attempt_skips, tally.attempt_records),
            false => (tally.skips, tally.records),
        };
        match self.limit {
            Limit::Count(limit) => (skips > limit).then(|| limit.to_string()),
            Limit::Percent(percent) => {
                let base = if tally.is_final { records } else { records.max(self.sample) };
                // In millionths, so that a share which is exactly at the limit is not over it.
                let allowed = u128::from(base) * (percent * 10_000.0).round() as u128;
                (u128::from(skips) * 1_000_000 > allowed)
                    .then(|| format!("{percent}% ({skips} of {records} records)"))
            }
        }
    }

    fn check(&self) -> Result<()> {
        match self.limit {
            Limit::Percent(percent) if !(0.0..=100.0).contains(&percent) => {
                Err(Error::config("a skip limit lies between 0% and 100%"))
            }
            _ => self.classes.check("skip"),
        }
    }
}
