//! The error that serde's traits pass around, and how it becomes a classed one.

use std::fmt;

use chunkwise_core::{Error, Value};
use serde::{de, ser};

const QUOTED_BYTES: usize = 200;

/// Why a [`ValueDeserializer`](crate::ValueDeserializer) failed. It converts to an [`Error`] of the
/// class `data.conversion`, or `config` if a struct's fields are not the ones that it was given.
#[derive(Debug)]
#[doc(hidden)]
pub struct SerdeError(pub(super) Kind);

#[derive(Debug)]
pub(super) enum Kind {
    Classed(Error),
    /// The words of the user's type or of a library, which may quote data in any form.
    Foreign(String),
    MissingField(&'static str),
    DuplicateField(&'static str),
    /// A value has parts, and so must be written as JSON.
    Nested,
}

impl SerdeError {
    /// Foreign words become the detail of `message`, which a step that masks columns drops.
    pub(super) fn explained(self, message: impl FnOnce() -> String) -> Error {
        match self.0 {
            Kind::Foreign(words) => Error::conversion(message()).with_detail(words),
            _ => self.into(),
        }
    }

    /// The error of one column's value. A field that is missing inside a value is bad data too.
    pub(super) fn in_column(self, name: &str, message: impl FnOnce() -> String) -> Self {
        let error = match self.0 {
            Kind::Classed(error) => error,
            _ => Error::conversion(message()).with_detail(self.to_string()),
        };
        error.about(format_args!("column `{name}`")).into()
    }
}

/// A value is quoted whole or not at all, so that hiding a secret one finds it.
pub(super) fn quoted(value: &Value) -> String {
    match value.to_string() {
        _ if value.is_null() => "NULL".to_owned(),
        text if text.len() > QUOTED_BYTES => format!("a value of {} bytes", text.len()),
        text => format!("\"{text}\""),
    }
}

impl From<Error> for SerdeError {
    fn from(error: Error) -> Self {
        Self(Kind::Classed(error))
    }
}

impl From<serde_json::Error> for SerdeError {
    fn from(error: serde_json::Error) -> Self {
        Self(Kind::Foreign(error.to_string()))
    }
}

impl From<SerdeError> for Error {
    fn from(error: SerdeError) -> Self {
        match error.0 {
            Kind::Classed(error) => error,
            Kind::MissingField(_) | Kind::DuplicateField(_) => Self::config(error.to_string()),
            Kind::Foreign(_) | Kind::Nested => Self::conversion(error.to_string()),
        }
    }
}

impl fmt::Display for SerdeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Classed(error) => error.fmt(f),
            Kind::Foreign(words) => f.write_str(words),
            Kind::MissingField(name) => write!(f, "nothing fills the field `{name}`"),
            Kind::DuplicateField(name) => write!(f, "the field `{name}` is filled twice"),
            Kind::Nested => f.write_str("expected a single value, found one that has parts"),
        }
    }
}

impl std::error::Error for SerdeError {}

impl de::Error for SerdeError {
    fn custom<T: fmt::Display>(words: T) -> Self {
        Self(Kind::Foreign(words.to_string()))
    }

    fn missing_field(name: &'static str) -> Self {
        Self(Kind::MissingField(name))
    }

    fn duplicate_field(name: &'static str) -> Self {
        Self(Kind::DuplicateField(name))
    }
}

impl ser::Error for SerdeError {
    fn custom<T: fmt::Display>(words: T) -> Self {
        de::Error::custom(words)
    }
}
