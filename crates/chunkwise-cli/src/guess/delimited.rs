//! The dialect of a CSV sample.

use std::collections::HashSet;

use chunkwise::{Error, Result};
use csv_nose::{Quote, Sniffer};

use super::columns::is_value;
use super::sample::{HEAD_BYTES, Sample, Text};
use super::table::{self, End, Record, usual_width};
use super::{Guess, Source};

/// In the order in which they are preferred.
const DELIMITERS: &[u8] = b"\t;|,";
const JUDGED_LINES: usize = 1000;

pub fn guess(sample: &Sample, Text { mut head, tail }: Text, guess: &mut Guess) -> Result<()> {
    guess.reader = "csv";
    if !sample.is_whole {
        let no_line = || Error::config(format!("no line ends within the first {HEAD_BYTES} bytes"));
        head.truncate(head.rfind('\n').ok_or_else(no_line)? + 1);
    }
    let (mut delimiter, quote, has_sep_line) = dialect(&head);
    if delimiter == b',' && !has_sep_line && is_one_column_with_commas(&head) {
        guess.doubts.push("the sample is taken for one column whose values hold commas: if they separate cells, change `delimiter`".into());
        delimiter = b';';
    }
    let mut records = split(&head, delimiter, quote)?;
    records.drain(..usize::from(has_sep_line));
    if !sample.is_whole && records.len() > 2 {
        // It may be cut inside a cell.
        records.pop();
    }
    let width = usual_width(&records).0;
    if !has_sep_line && (delimiter != b',' || width == 1) {
        guess.set("delimiter", char::from(delimiter).to_string(), "");
    }
    match quote {
        Some(b'"') => {}
        Some(other) => guess.set("quote", char::from(other).to_string(), ""),
        None => guess.set("quote", false, "Quotes are text."),
    }
    let is_spaced = |record: &Record| record.cells.iter().skip(1).all(|cell| cell.starts_with(' '));
    if width > 1
        && 2 * records.iter().filter(|record| record.cells.len() > 1 && is_spaced(record)).count()
            > records.len()
    {
        guess.set("trim", true, "A space follows each delimiter.");
        let spaced = format!("{} ", char::from(delimiter));
        records = split(&head.replace(&spaced, &spaced[..1]), delimiter, quote)?;
        records.drain(..usize::from(has_sep_line));
    }
    let end = match tail {
        Some(tail) => End::Apart(split(&tail, delimiter, quote)?, tail.lines().count()),
        None if sample.is_whole => End::Here(head.lines().count()),
        None => End::Unread,
    };
    table::guess(records, end, Source::Delimited(delimiter), guess)
}

/// The delimiter, the quote, and whether a `sep=` line names the former.
fn dialect(text: &str) -> (u8, Option<u8>, bool) {
    let start = &text[..text.floor_char_boundary(64 << 10)];
    let sniffed = Sniffer::new().sniff_bytes(start.as_bytes()).ok().map(|found| found.dialect);
    let has_sep_line = text
        .lines()
        .next()
        .is_some_and(|line| line.len() == 5 && line.to_lowercase().starts_with("sep="));
    let is_single = sniffed.as_ref().is_some_and(|found| found.quote == Quote::Some(b'\''))
        && start.lines().any(|line| line.starts_with('\'') || line.ends_with('\''))
        && !start.lines().any(|line| line.starts_with('"') || line.ends_with('"'));
    let quote = if is_single { b'\'' } else { b'"' };
    // The sniffer also cuts dates and prose into cells, and titles or decimal commas can mislead it.
    let unusual =
        sniffed.map(|found| found.delimiter).filter(|delimiter| b"^~#".contains(delimiter));
    let fit = |delimiter: &u8| match split(start, *delimiter, Some(quote))
        .map(|records| (usual_width(&records), records.len()))
    {
        Ok(((width @ 2.., count), all)) if 3 * count >= all => (count, width),
        _ => (0, 0),
    };
    let best = DELIMITERS
        .iter()
        .copied()
        .chain(unusual)
        .rev()
        .max_by_key(fit)
        .filter(|best| fit(best).0 > 0);
    let delimiter = if has_sep_line { text.as_bytes()[4] } else { best.unwrap_or(b',') };
    (
        delimiter,
        Some(quote).filter(|quote| !has_loose_quotes(start, delimiter, *quote)),
        has_sep_line,
    )
}

/// Whether a single name stands above lines that are each one value, such as `1,5`.
fn is_one_column_with_commas(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.next().is_some_and(|name| !name.contains([',', ';']) && !is_value(name))
        && lines.clone().any(|line| line.contains(','))
        && lines.take(JUDGED_LINES).all(is_value)
}

/// Whether a cell starts with a quote and goes on behind it, while every line has its cells without any.
fn has_loose_quotes(text: &str, delimiter: u8, quote: u8) -> bool {
    let (delimiter, quote) = (char::from(delimiter), char::from(quote));
    let lines = || text.lines().filter(|line| line.contains(delimiter));
    let is_loose = |cell: &str| cell.starts_with(quote) && !cell.ends_with(quote);
    lines().any(|line| line.split(delimiter).any(is_loose))
        && lines().map(|line| line.matches(delimiter).count()).collect::<HashSet<_>>().len() == 1
        && !lines().any(|line| {
            line.split(delimiter).any(|cell| cell.starts_with(quote) && cell.ends_with(quote))
        })
        && text.lines().all(|line| line.is_empty() || line.contains(delimiter))
}

/// The records of `text`, without its blank lines.
fn split(text: &str, delimiter: u8, quote: Option<u8>) -> Result<Vec<Record>> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .quoting(quote.is_some())
        .quote(quote.unwrap_or(b'"'));
    let (mut records, mut start) = (Vec::new(), 0);
    let lines: Vec<_> = text.lines().collect();
    for record in builder.from_reader(text.as_bytes()).records() {
        let record = record.map_err(|error| Error::config(error.to_string()))?;
        let line = start + lines.iter().skip(start).take_while(|line| line.is_empty()).count();
        let last_line = line + record.as_slice().matches('\n').count();
        start = last_line + 1;
        if record.len() > 1 || !record.as_slice().trim().is_empty() {
            records.push(Record {
                line,
                last_line,
                cells: record.iter().map(str::to_owned).collect(),
            });
        }
    }
    Ok(records)
}
