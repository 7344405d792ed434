//! The columns that a file's first records show.

use std::collections::{HashMap, HashSet};

use chunkwise_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::records::Records;
use super::typing::as_text;
use super::{Kind, Limits, Syntax, Text};

/// Paths in the order in which they appear, each with the kind of its first value that is not null.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Survey(pub Vec<(String, Kind)>);

impl Survey {
    /// A bad record is passed over here, and fails in its turn, unless there is no good one.
    pub(super) fn of<S: Syntax>(
        syntax: &S,
        records: &mut Records,
        limits: Limits,
    ) -> Result<Self, (u64, Error)> {
        let (mut paths, mut indexes) = (Vec::<(String, Kind)>::new(), HashMap::new());
        let mut see = |path: &str, kind| {
            let index = indexes.get(path).copied().unwrap_or(paths.len());
            match paths.get_mut(index) {
                Some((_, known @ Kind::Null)) => *known = kind,
                Some(_) => {}
                None if index == limits.columns => return Err(limits.too_wide()),
                None => {
                    indexes.insert(path.to_owned(), index);
                    paths.push((path.to_owned(), kind));
                }
            }
            Ok(())
        };
        let mut first_fault = None;
        for (line, raw) in records.sample() {
            match as_text(raw).and_then(|record| syntax.survey(record, &mut see)) {
                Err(error) if !error.is("data") => return Err((*line, error)),
                outcome => first_fault = first_fault.or(outcome.err().map(|error| (*line, error))),
            }
        }
        if let Some(fault) = first_fault.or(records.obstacle()).filter(|_| paths.is_empty()) {
            return Err(fault);
        }
        // What holds others, and is sometimes empty, is no column.
        let parents = paths.iter().flat_map(|(path, _)| {
            std::iter::successors(S::parent_of(path), |path| S::parent_of(path))
        });
        let parents: HashSet<_> = parents.map(str::to_owned).collect();
        paths.retain(|(path, kind)| *kind != Kind::Null || !parents.contains(path));
        Ok(Self(paths))
    }

    /// The first line of an export of rejects, whose records alone might show other columns.
    pub fn heading<S: Syntax>(&self) -> Result<Vec<u8>> {
        let list = serde_json::to_string(self).map_err(|error| Error::internal(error.to_string()));
        let [before, behind] = S::HEADING;
        Ok(format!("{before}{}{behind}\n", list?).into())
    }

    /// Takes that line from an export, if it has one.
    pub fn take_heading<S: Syntax>(text: &mut Text, limits: Limits) -> Result<Option<Self>> {
        let [before, behind] = S::HEADING.map(str::as_bytes);
        text.skip_space()?;
        let Some(length) = text.measure_line(limits.record_bytes)? else { return Ok(None) };
        let line = text.pending()[..length].trim_ascii();
        let Some(rest) = line.strip_prefix(before) else { return Ok(None) };
        let survey = rest.strip_suffix(behind).and_then(|list| serde_json::from_slice(list).ok());
        text.consume(length);
        survey.map(Some).ok_or_else(|| {
            Error::config("the list of columns in the first line is damaged")
                .with_hint("keep that line as it was exported")
        })
    }
}
