//! Errors for names that do not exist, with the nearest one that does.

use chunkwise_core::{Error, Result, Schema};

/// Where the column stands in `schema`.
pub(crate) fn find_column(schema: &Schema, name: &str) -> Result<usize> {
    let known = schema.columns().iter().map(|column| column.name.as_str());
    schema.index_of(name).ok_or_else(|| unknown("column", name, known))
}

pub(crate) fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let error = Error::config(format!("there is no {kind} `{name}`"));
    // Comparing is quadratic, and the start of a name is enough to tell.
    let start = |name: &str| name.chars().take(64).collect::<String>().to_lowercase();
    let wanted = start(name);
    match known.min_by_key(|known| strsim::osa_distance(&wanted, &start(known))) {
        Some(nearest) => error.with_hint(format!("did you mean `{nearest}`?")),
        None => error,
    }
}
