//! Hints for a file that does not fit its settings. They are only ever shown, never acted on.

use chunkwise_core::{Type, Value};

use super::records::Record;

/// Each common delimiter, its name, and how a job file writes it.
const DELIMITERS: [(u8, &str, &str); 4] =
    [(b';', "semicolons", ";"), (b'\t', "tabs", "\\t"), (b'|', "bars", "|"), (b',', "commas", ",")];

/// How far below the first line a header is looked for.
const TITLE_LINES: usize = 10;

const TITLE: &str = "a title line seems to stand above the header: remove it";

/// Suggests the common delimiter that `text` has most of, if it has any.
pub(super) fn delimiter_among(text: &[u8]) -> Option<String> {
    let count = |delimiter: u8| memchr::memchr_iter(delimiter, text).count();
    let (delimiter, name, setting) = DELIMITERS.into_iter().rev().max_by_key(|d| count(d.0))?;
    (count(delimiter) > 0).then(|| {
        format!("the cells seem to be separated by {name}: set `delimiter = \"{setting}\"`")
    })
}

/// Why no column is called `key`. `following` is what stands behind the header, if there is one.
pub(super) fn of_missing_column(key: &str, names: &[String], following: Option<&[u8]>) -> String {
    let key = key.to_lowercase();
    if let Some(following) = following {
        let joined = names.iter().find(|name| has_cell(name, &key));
        if let Some(hint) = joined.and_then(|name| delimiter_among(name.as_bytes())) {
            return hint;
        }
        let following = String::from_utf8_lossy(following);
        let lines = following.split(['\n', '\r']).filter(|line| !line.is_empty());
        if lines.take(TITLE_LINES).any(|line| has_cell(line, &key)) {
            return TITLE.into();
        }
        if looks_like_data(names) {
            return "the first line looks like data: for a file with no header, set `names`".into();
        }
    }
    match nearest(&key, names) {
        Some(name) => format!("did you mean `{name}`?"),
        None => "correct the key in `types`, or check that this is the right file".into(),
    }
}

/// Why `record` has another number of cells than `expected`.
pub(super) fn of_cell_count(record: &Record<'_>, expected: usize) -> String {
    let delimiter = match record.cells {
        [only] if !only.is_quoted() => delimiter_among(record.text.as_bytes()),
        _ => None,
    };
    delimiter.unwrap_or_else(|| match expected {
        1 => format!("quote a cell that holds the delimiter; or, if all records fail, {TITLE}"),
        _ if record.cell_count > expected => "quote a cell that holds the delimiter".into(),
        _ => "add the missing cells, and quote a cell that holds a line end".into(),
    })
}

/// Whether some common delimiter would cut the cell `lowercase` out of `line`.
fn has_cell(line: &str, lowercase: &str) -> bool {
    let mut cells = line.split(DELIMITERS.map(|(delimiter, ..)| char::from(delimiter)));
    cells.any(|cell| cell.trim_matches([' ', '"']).to_lowercase() == lowercase)
}

pub(super) fn looks_like_data(names: &[String]) -> bool {
    let mut cells = names
        .iter()
        .flat_map(|name| name.split(DELIMITERS.map(|(delimiter, ..)| char::from(delimiter))));
    cells.any(|cell| {
        [Type::Decimal, Type::Timestamp].into_iter().any(|ty| Value::parse(cell, ty).is_ok())
    })
}

fn nearest<'a>(lowercase: &str, names: &'a [String]) -> Option<&'a String> {
    let allowed = lowercase.len().div_ceil(3);
    // The distance takes quadratic time, so a name of a very different length is not measured.
    let comparable = names.iter().filter(|name| name.len().abs_diff(lowercase.len()) <= allowed);
    let measured =
        comparable.map(|name| (strsim::osa_distance(lowercase, &name.to_lowercase()), name));
    measured.filter(|(distance, _)| *distance <= allowed).min().map(|(_, name)| name)
}
