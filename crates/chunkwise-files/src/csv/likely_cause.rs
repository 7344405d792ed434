//! Hints for a file that does not fit its settings. They are only ever shown, never acted on.

use chunkwise_core::{Type, Value};

use super::header::folded;
use super::records::Record;

/// Each common delimiter, its name, and how a job file writes it.
const DELIMITERS: [(u8, &str, &str); 4] =
    [(b';', "semicolons", ";"), (b'\t', "tabs", "\\t"), (b'|', "bars", "|"), (b',', "commas", ",")];

/// How far below the first line a header is looked for.
const TITLE_LINES: usize = 30;
/// How far above the last line a footer is suspected.
const FOOTER_LINES: usize = 8;

const TOTALS: [&str; 12] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "summe",
    "gesamt",
    "total geral",
    "totaal",
    "totale",
    "합계",
    "合計",
    "合计",
];

/// What stands behind a header.
pub(super) struct Below {
    /// The header's.
    pub line: u64,
    pub text: String,
}

impl Below {
    /// The hint for a header that is a title, if a line below it, as folded cells, `is_header`.
    pub fn title_above(&self, is_header: impl Fn(&[String]) -> bool) -> Option<String> {
        let mut lines = self.text.lines().skip(1).take(TITLE_LINES);
        lines.position(|line| is_header(&cells(line))).map(|index| title(self.line + index as u64))
    }
}

fn title(lines: u64) -> String {
    format!("a title line seems to stand above the header: set `skip-lines = {lines}`")
}

/// Suggests the common delimiter that `text` has most of, if it has any.
pub(super) fn delimiter_among(text: &[u8]) -> Option<String> {
    let count = |delimiter: u8| memchr::memchr_iter(delimiter, text).count();
    let (delimiter, name, setting) = DELIMITERS.into_iter().rev().max_by_key(|d| count(d.0))?;
    (count(delimiter) > 0).then(|| {
        format!("the cells seem to be separated by {name}: set `delimiter = \"{setting}\"`")
    })
}

/// Suggests a delimiter that `header` has at least as often as commas, and most lines `below` it just as often.
pub(super) fn rival_of_comma(header: &str, below: &str, quote: Option<u8>) -> Option<String> {
    let (header, below) = (unquoted(header, quote), unquoted(below, quote));
    let count = |line: &[u8], delimiter| memchr::memchr_iter(delimiter, line).count();
    let lines = below.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
    let lines: Vec<_> = lines.take(TITLE_LINES).collect();
    let is_rival = |delimiter: &u8| {
        let own = count(&header, *delimiter);
        let alike = lines.iter().filter(|line| count(line, *delimiter) == own).count();
        *delimiter != b',' && own >= count(&header, b',').max(1) && 2 * alike >= lines.len().max(1)
    };
    delimiter_among(&[DELIMITERS.into_iter().map(|(delimiter, ..)| delimiter).find(is_rival)?])
}

/// What stands outside of quotes.
fn unquoted(text: &str, quote: Option<u8>) -> Vec<u8> {
    text.as_bytes().split(|byte| Some(*byte) == quote).step_by(2).flatten().copied().collect()
}

/// Why no column has the folded name `key`. `below` is what stands behind the header, if there is one.
pub(super) fn of_missing_column(key: &String, names: &[String], below: Option<&Below>) -> String {
    if let Some(below) = below {
        let joined = names.iter().find(|name| cells(name).contains(key));
        if let Some(hint) = joined.and_then(|name| delimiter_among(name.as_bytes())) {
            return hint;
        }
        if names.iter().any(|name| folded(name.trim_matches('\'')) == *key) {
            return "the cells seem to stand in single quotes: set `quote = \"'\"`".into();
        }
        if let Some(hint) = below.title_above(|cells| cells.contains(key)) {
            return hint;
        }
        if looks_like_data(names) {
            return "the first line looks like data: for a file with no header, set `names`".into();
        }
    }
    match nearest(key, names) {
        Some(name) if !key.is_ascii() && !name.is_ascii() => {
            format!("did you mean `{name}`? If that is garbled, set `encoding` to the file's own")
        }
        Some(name) => format!("did you mean `{name}`?"),
        None => "correct the key in `types`, or check that this is the right file".into(),
    }
}

/// Why `record` has another number of cells than `expected`.
pub(super) fn of_cell_count(record: &Record<'_>, expected: usize, is_first: bool) -> String {
    let delimiter = match record.cells {
        [only] if !only.is_quoted() => cut_into(record.text, expected),
        _ => None,
    };
    let (is_long, line) = (record.cell_count > expected, record.line);
    let mend = match is_long {
        true if record.cells.iter().any(|cell| record.text[cell.span()].starts_with(" \"")) => {
            "a space stands before a quote: set `trim = true`"
        }
        true => "quote a cell that holds the delimiter",
        false => "add the missing cells, and quote a cell that holds a line end",
    };
    let is_short_or_total = !is_long || is_total(record);
    delimiter.unwrap_or_else(|| match of_footer(record).filter(|_| is_short_or_total) {
        _ if is_long && (is_first || expected == 1) => {
            format!("{mend}; or, if all records fail, {}", title(line - 1))
        }
        _ if is_first => format!("{mend}; if a title ends here, set `skip-lines = {line}`"),
        Some(footer) => format!("{footer}; or else {mend}"),
        None => mend.into(),
    })
}

/// Suggests the delimiter that would cut `text` into `count` cells.
fn cut_into(text: &str, count: usize) -> Option<String> {
    let mut delimiters = DELIMITERS.into_iter().map(|(delimiter, ..)| delimiter);
    delimiter_among(&[
        delimiters.find(|delimiter| text.split(char::from(*delimiter)).count() >= count)?
    ])
}

/// The hint for a bad `record` that is among the file's last lines.
pub(super) fn of_footer(record: &Record<'_>) -> Option<String> {
    let behind =
        record.lines.is_near_end().then(|| record.lines.glance().lines().skip(1).count())?;
    let lines = record.lines.number - record.line + 1 + behind as u64;
    (behind < FOOTER_LINES)
        .then(|| format!("if a total row or footnotes start here, set `skip-footer = {lines}`"))
}

/// Whether its first cell that has any text says that it sums the others up.
pub(super) fn is_total(record: &Record<'_>) -> bool {
    let mut texts =
        record.cells.iter().map(|cell| record.text[cell.span()].trim_matches(['"', ' ', ':']));
    texts.find(|text| !text.is_empty()).is_some_and(|text| TOTALS.contains(&&*text.to_lowercase()))
}

/// The folded cells that any common delimiter would cut out of `line`.
fn cells(line: &str) -> Vec<String> {
    let cells = line.split(DELIMITERS.map(|(delimiter, ..)| char::from(delimiter)));
    cells.map(|cell| folded(cell.trim_matches([' ', '"']))).collect()
}

pub(super) fn looks_like_data(names: &[String]) -> bool {
    names.iter().flat_map(|name| cells(name)).any(|cell| {
        [Type::Decimal, Type::Timestamp]
            .into_iter()
            .any(|ty| Value::parse(&cell.to_uppercase(), ty).is_ok())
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
