//! A file's columns, from its header or from `names`, with the types that the job declares.

use std::collections::HashMap;

use chunkwise_core::{Column, Error, Result, Schema, Type};

use super::likely_cause;
use super::records::Record;

const LISTED_COLUMNS: usize = 50;
const QUOTED_NAME_BYTES: usize = 200;

/// The names of the columns, before they have types.
pub(super) struct Header<'a> {
    names: Vec<String>,
    /// The start of what follows the header in the file. `None` if the job gave the names.
    following: Option<&'a [u8]>,
}

impl<'a> Header<'a> {
    pub fn given(names: &[String], max_columns: usize) -> Result<Self> {
        if names.is_empty() {
            return Err(Error::config("`names` is empty").with_hint("name every column"));
        }
        check_width(names.len(), max_columns)?;
        Ok(Self { names: names.to_vec(), following: None })
    }

    pub fn read(record: Option<Record<'a>>, max_columns: usize) -> Result<Self> {
        let record = record.ok_or_else(|| {
            Error::config("the file is empty: it has not even a header")
                .with_hint("check that it is complete; for a file with no header, set `names`")
        })?;
        check_width(record.cell_count, max_columns)?;
        let scratch = &mut String::new();
        let names = record.cells.iter().map(|cell| cell.text(record.text, scratch).trim().into());
        Ok(Self { names: names.collect(), following: Some(record.following) })
    }

    /// Refuses a single column whose name looks like several.
    pub fn check_default_delimiter(&self) -> Result<()> {
        if let [name] = self.names.as_slice()
            && name.contains([';', '\t', '|'])
            && let Some(hint) = likely_cause::delimiter_among(name.as_bytes())
        {
            let message = format!("the header has only one column, {}", self.listed());
            let hint = format!("{hint}; if it is one column, set `delimiter = \",\"`");
            return Err(Error::config(message).with_hint(hint));
        }
        Ok(())
    }

    pub fn schema(&self, types: &[(String, Type)]) -> Result<Schema> {
        let mut alike: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, name) in self.names.iter().enumerate() {
            alike.entry(name.to_lowercase()).or_default().push(index);
        }
        let mut declared = vec![None; self.names.len()];
        for (key, ty) in types {
            let candidates = alike.get(&key.to_lowercase()).map_or(&[][..], Vec::as_slice);
            let index = self.column_for(key, candidates)?;
            if let Some(other) = declared[index].replace(Column::new(key, *ty)) {
                let message = format!("`types` names one column as `{}` and `{key}`", other.name);
                return Err(Error::config(message).with_hint("remove one of the two"));
            }
        }
        if let Some(index) = self.names.iter().position(String::is_empty) {
            let error = Error::config(format!("column {} has no name", index + 1));
            return Err(error.with_hint(self.naming_hint()));
        }
        let columns = self.names.iter().zip(declared);
        Schema::new(columns.map(|(name, typed)| typed.unwrap_or(Column::new(name, Type::Text))))
            .map_err(|error| {
                if self.is_quotable() {
                    error
                } else {
                    Error::config("two columns have the same name")
                }
            })
            .map_err(|error| error.with_hint(self.naming_hint()))
    }

    /// Which of the `candidates`, whose names are `key` but for their case, `key` means.
    fn column_for(&self, key: &str, candidates: &[usize]) -> Result<usize> {
        let exact = candidates.iter().find(|index| self.names[**index] == key);
        match (exact, candidates) {
            (Some(index), _) | (None, [index]) => Ok(*index),
            (None, [first, second, ..]) => {
                let (first, second) = (&self.names[*first], &self.names[*second]);
                let message = format!("`{key}` in `types` could mean `{first}` or `{second}`");
                Err(Error::config(message).with_hint("spell it exactly as its column is spelt"))
            }
            (None, []) => Err(Error::config(format!(
                "`types` names `{key}`, which is not among the columns: {}",
                self.listed()
            ))
            .with_hint(likely_cause::of_missing_column(
                key,
                &self.names,
                self.following,
            ))),
        }
    }

    /// A first line that is a record may hold what the job masks.
    fn is_quotable(&self) -> bool {
        self.following.is_none() || !likely_cause::looks_like_data(&self.names)
    }

    fn listed(&self) -> String {
        if !self.is_quotable() {
            return "what may be a record's values".to_owned();
        }
        let listed = self.names.iter().take(LISTED_COLUMNS).map(|name| quoted(name));
        let listed = listed.collect::<Vec<_>>().join(", ");
        match self.names.len().saturating_sub(LISTED_COLUMNS) {
            0 => listed,
            more => format!("{listed} and {more} more"),
        }
    }

    fn naming_hint(&self) -> &'static str {
        match self.following {
            Some(_) => {
                "give each column a name of its own in the header, and remove any title line \
                 above it; for a file with no header, set `names`"
            }
            None => "give each column a name of its own in `names`",
        }
    }
}

fn check_width(columns: usize, limit: usize) -> Result<()> {
    if columns <= limit {
        return Ok(());
    }
    Err(Error::config(format!("there are {columns} columns, and the limit is {limit}"))
        .with_hint("check that this is a CSV file, or raise `max-columns`"))
}

/// A name is quoted whole or not at all, so that hiding a secret in it finds that secret.
fn quoted(name: &str) -> String {
    match name.len() {
        ..=QUOTED_NAME_BYTES => format!("`{name}`"),
        bytes => format!("a name of {bytes} bytes"),
    }
}
