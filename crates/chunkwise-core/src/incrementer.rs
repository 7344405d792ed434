//! What tells a job's next instance from its last.

use jiff::Span;
use jiff::civil::Date;

use crate::{Error, ParameterSpec, Result, Type, Value};

/// Gives one identifying parameter its next value. See
/// [`Launcher::next_parameters`](crate::Launcher::next_parameters).
pub trait Incrementer: Send + Sync + 'static {
    /// The parameter. A job takes it without declaring it.
    fn parameter(&self) -> ParameterSpec;

    /// The value that follows `last`, or the first one.
    fn next(&self, last: Option<&Value>) -> Result<Value>;
}

/// Counts `run.id` up from 1. It is every job's incrementer, unless that names another.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunId;

impl Incrementer for RunId {
    fn parameter(&self) -> ParameterSpec {
        ParameterSpec::new("run.id", Type::Integer)
    }

    fn next(&self, last: Option<&Value>) -> Result<Value> {
        let next = last.map_or(Ok(0), Value::get::<i64>)?.checked_add(1);
        next.map(Value::from).ok_or_else(|| Error::config("`run.id` can grow no further"))
    }
}

/// Moves a date on. It never asks the clock, so the first date must be given, or be the default.
#[derive(Clone, Debug)]
#[must_use]
pub struct NextDate {
    parameter: String,
    days: u32,
}

impl NextDate {
    /// Adds one day to the parameter of this name.
    pub fn new(parameter: impl Into<String>) -> Self {
        Self { parameter: parameter.into(), days: 1 }
    }

    /// Adds this many days instead.
    pub fn days(self, days: u32) -> Self {
        Self { days, ..self }
    }
}

impl Incrementer for NextDate {
    fn parameter(&self) -> ParameterSpec {
        ParameterSpec::new(&self.parameter, Type::Date)
    }

    fn next(&self, last: Option<&Value>) -> Result<Value> {
        let name = &self.parameter;
        let last: Date = last
            .ok_or_else(|| {
                Error::config(format!("no earlier instance has a `{name}` to go on from"))
                    .with_hint(format!("run the first with {name}=DATE"))
            })?
            .get()?;
        let next = Span::new().try_days(self.days).and_then(|days| last.checked_add(days));
        next.map(Value::from)
            .map_err(|error| Error::config(format!("`{name}` has no next date: {error}")))
    }
}
