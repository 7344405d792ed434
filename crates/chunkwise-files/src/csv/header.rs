//! A file's columns, from its header or from `names`, with the types that the job declares.

use std::collections::HashMap;

use chunkwise_core::{Column, Error, Result, Schema, Type};

use super::likely_cause::{self, Below};
use crate::Spelling;

const LISTED_COLUMNS: usize = 50;
const QUOTED_NAME_BYTES: usize = 200;

/// What a job says about a file's columns.
#[derive(Clone, Default)]
pub(crate) struct Columns {
    /// Each must find its column.
    pub types: Vec<(String, Type, Spelling)>,
    /// The names by which the job calls columns that the file may or may not have.
    pub called: Vec<String>,
    /// That of the whole file.
    pub spelling: Spelling,
}

/// The names of the columns, before they have types.
pub(crate) struct Header {
    names: Vec<String>,
    /// `None` if the job gave the names.
    below: Option<Below>,
}

impl Header {
    pub fn given(names: &[String], max_columns: usize) -> Result<Self> {
        if names.is_empty() {
            return Err(Error::config("`names` is empty").with_hint("name every column"));
        }
        check_width(names.len(), max_columns)?;
        Ok(Self { names: names.to_vec(), below: None })
    }

    /// The cells of a file's `line`. `following` is for hints: the end of that line and some further ones,
    /// each with LF, and with a common delimiter between cells.
    pub fn found(cells: Vec<String>, line: u64, following: String) -> Self {
        let names = cells.iter().map(|name| name.trim().to_owned()).collect();
        Self { names, below: Some(Below { line, text: following }) }
    }

    /// Refuses a single column whose name looks like several. `way_out` is for a file that has one.
    pub(super) fn check_delimiter(&self, others: &[char], way_out: &str) -> Result<()> {
        if let [name] = self.names.as_slice()
            && name.contains(others)
            && let Some(hint) = likely_cause::delimiter_among(name.as_bytes())
        {
            let message = format!("the header has only one column, {}", self.listed());
            return Err(
                Error::config(message).with_hint(format!("{hint}; if it is one column, {way_out}"))
            );
        }
        Ok(())
    }

    /// The columns, and the spelling of each.
    pub fn columns(
        &self,
        Columns { types, called, spelling }: &Columns,
    ) -> Result<(Schema, Vec<Spelling>)> {
        let mut alike: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, name) in self.names.iter().enumerate() {
            alike.entry(folded(name)).or_default().push(index);
        }
        let candidates = |key: &str| alike.get(&folded(key)).map_or(&[][..], Vec::as_slice);
        let mut declared = vec![None; self.names.len()];
        let mut spellings = vec![spelling.clone(); self.names.len()];
        for (key, ty, own) in types {
            let index = self.column_for(key, candidates(key))?;
            if let Some(other) = declared[index].replace(Column::new(key, *ty)) {
                let message = format!("`types` names one column as `{}` and `{key}`", other.name);
                return Err(Error::config(message).with_hint("remove one of the two"));
            }
            spellings[index] = own.clone().or(spelling);
            spellings[index]
                .check(*ty)
                .map_err(|error| error.about(format_args!("column `{key}`")))?;
        }
        if let Some(below) = &self.below {
            self.refuse_title(called, below)?;
            // A column that the job calls by its very name keeps that.
            let (exact, others): (Vec<_>, Vec<_>) = called.iter().partition(|name| {
                candidates(name).first().is_some_and(|index| self.names[*index] == **name)
            });
            for name in exact.into_iter().chain(others) {
                if let [index] = candidates(name) {
                    declared[*index].get_or_insert_with(|| Column::new(name, Type::Text));
                }
            }
        }
        if let Some(index) = self.names.iter().position(String::is_empty) {
            let is_trailing = self.names[index..].iter().all(String::is_empty);
            let why = if is_trailing { ", since the header ends in empty cells" } else { "" };
            let error = Error::config(format!("column {} has no name{why}", index + 1));
            return Err(error.with_hint(self.naming_hint()));
        }
        let columns = self.names.iter().zip(declared);
        let schema = Schema::new(
            columns.map(|(name, typed)| typed.unwrap_or(Column::new(name, Type::Text))),
        )
        .map_err(|error| {
            if self.is_quotable() { error } else { Error::config("two columns have the same name") }
        })
        .map_err(|error| error.with_hint(self.naming_hint()))?;
        Ok((schema, spellings))
    }

    /// Refuses a single column that is none of the `called`, above a line that has one of those.
    fn refuse_title(&self, called: &[String], below: &Below) -> Result<()> {
        let [name] = self.names.as_slice() else { return Ok(()) };
        let mut called = called.iter().map(|called| folded(called));
        if called.clone().any(|called| called == folded(name)) {
            return Ok(());
        }
        match called.find_map(|called| {
            below.title_above(|cells| cells.len() > 1 && cells.contains(&called))
        }) {
            Some(hint) => {
                Err(Error::config(format!("the header has only one column, {}", self.listed()))
                    .with_hint(hint))
            }
            None => Ok(()),
        }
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
                &folded(key),
                &self.names,
                self.below.as_ref(),
            ))),
        }
    }

    /// A first line that is a record may hold what the job masks.
    fn is_quotable(&self) -> bool {
        self.below.is_none() || !likely_cause::looks_like_data(&self.names)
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

    fn naming_hint(&self) -> String {
        let Some(below) = &self.below else {
            return "give each column a name of its own in `names`".into();
        };
        let is_header = |cells: &[String]| {
            cells.len() > 1
                && !cells.contains(&String::new())
                && !likely_cause::looks_like_data(cells)
        };
        let named = self.names.iter().filter(|name| !name.is_empty()).count();
        below.title_above(is_header).filter(|_| 2 * named <= self.names.len()).unwrap_or_else(
            || {
                format!(
                    "give each column a name of its own in the header, or in `names` with \
                 `skip-lines = {}`; for a file with no header, only set `names`",
                    below.line
                )
            },
        )
    }
}

/// A name without its case and the spaces around it.
pub(crate) fn folded(name: &str) -> String {
    name.trim().to_uppercase().to_lowercase()
}

pub(crate) fn check_width(columns: usize, limit: usize) -> Result<()> {
    if columns <= limit {
        return Ok(());
    }
    Err(Error::config(format!("there are {columns} columns, and the limit is {limit}"))
        .with_hint("check that this is the right file, or raise `max-columns`"))
}

/// A name is quoted whole or not at all, so that hiding a secret in it finds that secret.
fn quoted(name: &str) -> String {
    match name.len() {
        ..=QUOTED_NAME_BYTES => format!("`{name}`"),
        bytes => format!("a name of {bytes} bytes"),
    }
}
