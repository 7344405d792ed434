//! The one error type: a class for policies, and a place, a cause and a next step for people.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::FailedRecord;

/// A result whose error is, by default, an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The error classes that chunkwise raises. Any other dotted name is a class too.
pub mod class {
    /// A record's structure is broken.
    pub const PARSE: &str = "data.parse";
    /// A value does not fit the type that it must have.
    pub const CONVERSION: &str = "data.conversion";
    /// A record breaks a rule of the job.
    pub const VALIDATION: &str = "data.validation";
    /// A record needs a row that is not there.
    pub const MISSING: &str = "data.missing";
    /// None of a step's writers takes a record.
    pub const UNROUTED: &str = "data.unrouted";
    /// A database refused a row for a reason that has no class of its own.
    pub const CONSTRAINT: &str = "data.constraint";
    /// A key is already taken.
    pub const UNIQUE: &str = "data.constraint.unique";
    /// A `CHECK` constraint refused a row.
    pub const CHECK: &str = "data.constraint.check";
    /// A required column is NULL.
    pub const NOT_NULL: &str = "data.constraint.not-null";
    /// A row refers to one that does not exist.
    pub const FOREIGN_KEY: &str = "data.constraint.foreign-key";
    /// A trigger or procedure raised an error of its own, which may or may not be about the row.
    pub const RAISED: &str = "raised";
    /// The database rolled the transaction back in favour of another.
    pub const DEADLOCK: &str = "transient.deadlock";
    /// A lock or a statement took too long.
    pub const TIMEOUT: &str = "transient.timeout";
    /// A server cannot be reached, or hung up.
    pub const CONNECTION: &str = "transient.connection";
    /// A command ended with a status that the job does not name.
    pub const COMMAND: &str = "command";
    /// A file or a disk failed.
    pub const IO: &str = "io";
    /// The job's definition or surroundings are wrong.
    pub const CONFIG: &str = "config";
    /// The part of an input that was already committed is not what it was.
    pub const CHANGED_INPUT: &str = "config.changed-input";
    /// An input has changed while a reader or a worker has it. A later run may be able to take that up,
    /// so it never makes a step start over.
    pub const CHANGED_IN_USE: &str = "config.changed-input.in-use";
    /// A database that a step prepares does not hold what the step's checkpoint says.
    pub const OUT_OF_STEP: &str = "config.out-of-step";
    /// A step groups input that is not sorted by the groups' keys.
    pub const UNSORTED: &str = "config.unsorted";
    /// A job has already taken a file with the same content.
    pub const REPEATED_INPUT: &str = "config.repeated-input";
    /// A stop came while a [late](crate::Step::late) step waited for its definition. The step ends STOPPED.
    pub const STOPPED: &str = "stopped";
    /// A panic, or a broken invariant.
    pub const INTERNAL: &str = "internal";
    /// More records are bad than the step may skip.
    pub const SKIP_LIMIT: &str = "skip-limit";
    /// A step has started as often as it may.
    pub const START_LIMIT: &str = "start-limit";
    /// Partitions have waited for as long as their step allows, and no worker has taken one.
    pub const NO_WORKERS: &str = "no-workers";
    /// Another process has taken the run over. This one must change nothing more.
    pub const FENCED: &str = "fenced";
}

/// What went wrong, where, and what to do about it.
///
/// ```
/// # use chunkwise_core::Error;
/// let error = Error::new("data.validation", "the total is negative").at("orders.csv:17");
/// assert!(error.is("data"));
/// assert_eq!(error.to_string(), "orders.csv:17: the total is negative");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Details {
    class: Cow<'static, str>,
    message: String,
    /// A server's further words, which quote the row.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    place: Option<String>,
    hint: Option<String>,
    #[serde(skip)]
    item: Option<usize>,
    #[serde(skip)]
    quotes_no_value: bool,
    /// On its way to the step execution, which stores it.
    #[serde(skip)]
    record: Option<Box<FailedRecord>>,
}

impl Error {
    /// An error of a dotted [`class`].
    pub fn new(class: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Self {
        let (class, message) = (class.into(), message.into());
        Self(Box::new(Details {
            class,
            message,
            detail: None,
            place: None,
            hint: None,
            item: None,
            quotes_no_value: false,
            record: None,
        }))
    }

    /// An error in the job's definition or surroundings.
    pub fn config(message: impl Into<String>) -> Self {
        Self::new(class::CONFIG, message)
    }

    /// A value that does not fit its type.
    pub fn conversion(message: impl Into<String>) -> Self {
        Self::new(class::CONVERSION, message)
    }

    /// A broken invariant.
    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(class::INTERNAL, message)
    }

    /// Names the place, such as `orders.csv:17`, unless a more exact one is already named.
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.0.place.get_or_insert_with(|| place.to_string());
        self
    }

    /// Says what to do next, unless that is already said.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint.get_or_insert_with(|| hint.into());
        self
    }

    /// Adds words that may quote any of a row's values. A step that masks columns drops them.
    pub fn with_detail(mut self, detail: impl Into<String>) -> Self {
        self.0.detail = Some(detail.into());
        self
    }

    /// Promises that the message and the hint hold no part of a record. A step that masks columns then
    /// leaves them whole, also where a count in them equals a masked value.
    pub fn quoting_no_value(mut self) -> Self {
        self.0.quotes_no_value = true;
        self
    }

    pub(crate) fn may_quote_values(&self) -> bool {
        !self.0.quotes_no_value
    }

    pub(crate) fn with_record(mut self, record: Option<FailedRecord>) -> Self {
        self.0.record = self.0.record.take().or(record.map(Box::new));
        self
    }

    pub(crate) fn take_record(&mut self) -> Option<FailedRecord> {
        self.0.record.take().map(|record| *record)
    }

    /// Puts `subject` and a colon before the message.
    pub fn about(mut self, subject: impl fmt::Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }

    /// For writers: the index, in the slice that was being written, of the refused item.
    pub fn for_item(mut self, index: usize) -> Self {
        self.0.item = Some(index);
        self
    }

    /// The dotted class.
    pub fn class(&self) -> &str {
        &self.0.class
    }

    /// Whether the class is `class` or lies below it, as `data.parse` lies below `data`.
    pub fn is(&self, class: &str) -> bool {
        self.0
            .class
            .strip_prefix(class)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// What went wrong, without the place and the detail.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What [`Error::with_detail`] gave.
    pub fn detail(&self) -> Option<&str> {
        self.0.detail.as_deref()
    }

    /// The message and the detail.
    pub fn cause(&self) -> String {
        let detail = self.0.detail.iter().flat_map(|detail| [": ", detail]);
        std::iter::once(self.message()).chain(detail).collect()
    }

    /// Where it happened, if that is known.
    pub fn place(&self) -> Option<&str> {
        self.0.place.as_deref()
    }

    /// What to do next, if there is more to say than "mend the cause".
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The index that [`Error::for_item`] gave.
    pub fn item(&self) -> Option<usize> {
        self.0.item
    }

    /// Replaces every occurrence of `secret` with stars.
    pub fn hiding(mut self, secret: &str) -> Self {
        let Details { message, detail, place, hint, .. } = &mut *self.0;
        for text in
            [Some(message), detail.as_mut(), place.as_mut(), hint.as_mut()].into_iter().flatten()
        {
            *text = hidden(text, secret);
        }
        self
    }

    /// The error without its detail, and with `reword` applied to its message and hint.
    pub(crate) fn reworded(mut self, reword: impl Fn(String) -> String) -> Self {
        let Details { message, detail, hint, .. } = &mut *self.0;
        (*message, *detail, *hint) =
            (reword(std::mem::take(message)), None, hint.take().map(&reword));
        self
    }

    /// Runs user code, and turns its panic into an `internal` error.
    pub(crate) fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
            Err(Self::internal(format!("panicked: {}", text.unwrap_or("no message"))))
        })
    }
}

/// `text` with stars for `secret`. A short one is hidden only where it stands alone, since stars
/// inside other words would spell it out.
pub(crate) fn hidden(text: &str, secret: &str) -> String {
    let joins = |c: char| c.is_alphanumeric() && secret.chars().count() < 4;
    let (mut hidden, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(secret).filter(|_| !secret.is_empty()) {
        if !text[..at].ends_with(joins) && !text[at + secret.len()..].starts_with(joins) {
            hidden.extend([&text[done..at], crate::MASK]);
            done = at + secret.len();
        }
    }
    hidden + &text[done..]
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.0.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.cause())
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let classed = Self::new(class::IO, error.to_string());
        match error.kind() {
            std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded => {
                classed.with_hint("free some space on that disk")
            }
            _ => classed,
        }
    }
}
