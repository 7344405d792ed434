//! Keeps the values of chosen columns out of rejects, logs and messages.

use crate::{Error, JobParameters, Reader, Result, Schema, class};

/// What stands in place of a hidden value.
pub const MASK: &str = "***";

/// Hides columns in a reader's raw records. See [`Reader::masker`].
pub trait Masker: Send {
    /// `raw` with [`MASK`] for each value that is, or in a broken record may be, in a masked column;
    /// and those values.
    fn conceal(&self, raw: &[u8]) -> (Vec<u8>, Vec<String>);
}

/// What a step execution hides: its secret parameters, and its masked columns if it has any.
#[derive(Default)]
pub(crate) struct Masking {
    secrets: JobParameters,
    masker: Option<Box<dyn Masker>>,
}

impl Masking {
    /// For an open `reader`.
    pub fn new(reader: &impl Reader, columns: &[String], secrets: &JobParameters) -> Result<Self> {
        let masker = (!columns.is_empty()).then(|| reader.masker(columns)).transpose()?;
        Ok(Self { secrets: secrets.clone(), masker })
    }

    /// A misspelt column would hide nothing.
    pub fn check(columns: &[String], input: Option<&Schema>) -> Result<()> {
        match columns
            .iter()
            .find(|name| input.is_some_and(|schema| schema.index_of(name).is_none()))
        {
            Some(name) => Err(Error::config(format!("the input has no column `{name}` to mask"))),
            None => Ok(()),
        }
    }

    pub fn is_on(&self) -> bool {
        self.masker.is_some()
    }

    /// The name of an input, which a secret may be part of.
    pub fn name(&self, source: &str) -> String {
        self.secrets.without_secrets(source)
    }

    pub fn raw(&self, raw: &[u8]) -> Vec<u8> {
        self.masker.as_ref().map_or_else(|| raw.to_vec(), |masker| masker.conceal(raw).0)
    }

    pub fn is_still_masked(&self, raw: &[u8]) -> bool {
        self.masker
            .as_ref()
            .is_some_and(|masker| masker.conceal(raw).1.iter().any(|value| value.trim() == MASK))
    }

    /// `error`, which may be about any of `records`, as it may be shown and stored.
    pub fn error<'r>(&self, error: Error, records: impl IntoIterator<Item = &'r [u8]>) -> Error {
        let error = self.secrets.hide_secrets(error);
        let Some(masker) = &self.masker else { return error };
        if !error.may_quote_values() {
            return error.reworded(|text| text);
        }
        if error.is(class::RAISED) {
            // Its author may have put in any part of any value.
            return error.reworded(|_| {
                "a trigger or procedure raised an error, whose text `mask` hides".to_owned()
            });
        }
        // A server cuts and respells what it quotes, and a processor may have reshaped it. So what
        // is there to quote data goes as a whole, besides the values as they were read.
        let quotes_values = error.is(class::CONVERSION);
        let mut values: Vec<_> =
            records.into_iter().flat_map(|raw| masker.conceal(raw).1).collect();
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        error.reworded(|mut message| {
            for value in values.iter().map(|value| value.trim()).filter(|value| !value.is_empty()) {
                for spelling in [value.to_owned(), value.to_lowercase(), value.to_uppercase()] {
                    message = crate::error::hidden(&message, &spelling);
                }
            }
            match message.find('"').zip(message.rfind('"')).filter(|_| quotes_values) {
                Some((first, last)) => format!("{}{MASK}{}", &message[..=first], &message[last..]),
                None => message,
            }
        })
    }
}
