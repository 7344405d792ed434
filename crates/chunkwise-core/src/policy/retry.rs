use std::time::Duration;

use super::Classes;
use crate::{Error, Result};

const RECONNECT_PATIENCE: Duration = Duration::from_secs(30);

/// Decides whether a chunk whose processing, writing or commit failed is tried again, and when.
///
/// Errors in reading are not retried, unless they are a queue's, and neither are those of the classes `config` and `internal`.
pub trait RetryPolicy: Send + Sync + 'static {
    /// The pause before the next attempt, or `None` to give up. `failures` counts this one, for one
    /// item in processing and for the whole chunk otherwise. It may be asked several times for one failure.
    fn pause(&self, error: &Error, failures: u32) -> Option<Duration>;

    /// How long a lost server is waited for, if lost connections are retried at all. Tries to
    /// connect use up no attempt.
    fn reconnect_patience(&self) -> Duration {
        RECONNECT_PATIENCE
    }

    /// Fails if the policy makes no sense. Asked when the job is built.
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

/// Retries errors of the listed classes, up to a number of attempts.
///
/// ```
/// # use std::time::Duration;
/// # use chunkwise_core::{Backoff, Retry};
/// let pauses = Backoff::exponential(Duration::from_millis(100), Duration::from_secs(10));
/// let retry = Retry::attempts(5).on("transient").backoff(pauses);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Retry {
    attempts: u32,
    classes: Classes,
    backoff: Backoff,
    patience: Duration,
}

impl Retry {
    /// Makes `attempts` in all, the first try included, with no pause between them.
    pub fn attempts(attempts: u32) -> Self {
        let backoff = Backoff::fixed(Duration::ZERO);
        Self { attempts, classes: Classes::default(), backoff, patience: RECONNECT_PATIENCE }
    }

    /// Retries errors of `class` and of the classes below it.
    pub fn on(self, class: impl Into<String>) -> Self {
        Self { classes: self.classes.with(class.into(), true), ..self }
    }

    /// Does not retry errors of `class`, unless a class nearer to them is included.
    pub fn except(self, class: impl Into<String>) -> Self {
        Self { classes: self.classes.with(class.into(), false), ..self }
    }

    /// Pauses between attempts.
    pub fn backoff(self, backoff: Backoff) -> Self {
        Self { backoff, ..self }
    }

    /// Waits this long for a lost server, instead of 30 seconds.
    pub fn reconnect_for(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }
}

impl RetryPolicy for Retry {
    fn pause(&self, error: &Error, failures: u32) -> Option<Duration> {
        (failures < self.attempts && self.classes.cover(error))
            .then(|| self.backoff.after(failures))
    }

    fn reconnect_patience(&self) -> Duration {
        self.patience
    }

    fn check(&self) -> Result<()> {
        let Backoff { initial, max, factor, jitter } = self.backoff;
        let rules = [
            (self.attempts >= 1, "attempts count the first try, so there is at least 1"),
            (initial <= max, "a back-off's longest pause cannot be shorter than its first"),
            (factor >= 1.0, "a back-off's factor is at least 1"),
            ((0.0..=1.0).contains(&jitter), "a back-off's jitter lies between 0 and 1"),
        ];
        match rules.into_iter().find(|(holds, _)| !holds) {
            Some((_, rule)) => Err(Error::config(rule)),
            None => self.classes.check("retry"),
        }
    }
}

/// The pauses between attempts.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Backoff {
    initial: Duration,
    max: Duration,
    factor: f64,
    jitter: f64,
}

impl Backoff {
    /// The same pause each time.
    pub fn fixed(pause: Duration) -> Self {
        Self { initial: pause, max: pause, factor: 1.0, jitter: 0.0 }
    }

    /// Pauses that double from `initial` up to `max`, with a jitter of 0.2.
    pub fn exponential(initial: Duration, max: Duration) -> Self {
        Self { initial, max, factor: 2.0, jitter: 0.2 }
    }

    /// Multiplies each pause by `factor` to get the next.
    pub fn factor(self, factor: f64) -> Self {
        Self { factor, ..self }
    }

    /// Shortens each pause by a random part of it, at most `share`, so that rivals fall out of step.
    pub fn jitter(self, share: f64) -> Self {
        Self { jitter: share, ..self }
    }

    fn after(self, failures: u32) -> Duration {
        let grown = self.initial.as_secs_f64() * self.factor.powf(f64::from(failures) - 1.0);
        let pause =
            Duration::try_from_secs_f64(grown).map_or(self.max, |grown| grown.min(self.max));
        pause.saturating_sub(pause.mul_f64(self.jitter * fastrand::f64()))
    }
}
