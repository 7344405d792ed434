//! Whether a step uses the values that tell its partitions apart, and no others.

use chunkwise_core::Error;

use crate::binder::Binder;
use crate::document::{Place, StepValues, quoted};
use crate::suggest;

/// The key of each partition's number.
pub(super) const NUMBER: &str = "partition";

pub(in crate::step) struct Usage {
    /// What its work takes from the step context.
    pub of_work: StepValues,
    /// What its before-step and after-step listeners take.
    pub of_manager: Vec<(String, Place)>,
    /// The keys that its work puts there itself.
    pub totals: Vec<String>,
    /// Whether it reads a queue, whose messages each go to only one partition.
    pub competes: bool,
    pub skips: bool,
}

impl Usage {
    /// Whether partitions with the same values may still do different work.
    pub(super) fn tells_twins_apart(&self) -> bool {
        self.competes
            || self.of_work.is_open
            || self.of_work.named.iter().any(|(key, _)| key == NUMBER)
    }

    /// Whether anything but a share of the input may tell its partitions apart.
    pub(super) fn takes_values(&self) -> bool {
        self.competes || self.of_work.is_open || !self.of_work.named.is_empty()
    }

    /// `keys` are those of the partitions' values, if they are known. `place` is where those come from.
    pub(super) fn check(&self, keys: Option<&[String]>, place: &Place, binder: &mut Binder<'_>) {
        // Marks and intakes have keys with a dot.
        let is_the_steps = |key: &String| self.totals.contains(key) || key.contains('.');
        let is_given = |key: &String| {
            key == NUMBER || keys.map_or(!is_the_steps(key), |keys| keys.contains(key))
        };
        let known = || keys.unwrap_or_default().iter().map(String::as_str).chain([NUMBER]);
        if self.of_work.is_open {
            return;
        }
        let mut named = self
            .of_work
            .named
            .iter()
            .filter(|(key, _)| is_given(key) || !is_the_steps(key))
            .peekable();
        if named.peek().is_none() && !self.competes {
            let key = keys.map_or(Some("COLUMN"), |_| known().next()).unwrap_or(NUMBER);
            binder.report(place, unused(key));
        }
        for (key, place) in named.filter(|(key, _)| !is_given(key)) {
            let error = Error::config(format!("the partitions have no value {}", quoted(key)));
            binder.report(place, error.with_hint(suggest::hint(key, "values", known())));
        }
    }

    /// The manager has none of the partitions' `keys`, which its listeners would find only after all the work.
    pub(super) fn check_manager(&self, keys: &[String], binder: &mut Binder<'_>) {
        let is_theirs =
            |key: &String| (key == NUMBER || keys.contains(key)) && !self.totals.contains(key);
        for (key, place) in self.of_manager.iter().filter(|(key, _)| is_theirs(key)) {
            let message =
                format!("this listener runs once for all partitions, so it has no `step.{key}`");
            binder.report(
                place,
                Error::config(message).with_hint("partition a tasklet that does it for each"),
            );
        }
    }
}

/// `key` is that of a value which the step could use.
pub(super) fn unused(key: &str) -> Error {
    Error::config("the step uses no value of its partitions, so each would do the same work").with_hint(format!(
        "write `${{step.{key}}}` in a setting, `:step.{key}` in SQL or `step.{key}` in an expression"
    ))
}
