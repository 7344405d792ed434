//! The dialect of a CSV sample, and which of its lines are title, header and footer.

use std::collections::{BTreeMap, HashSet};

use chunkwise::{Error, Result};
use csv_nose::{Quote, Sniffer};

use super::sample::{Sample, Text};
use super::{Guess, columns, excerpt};

/// In the order in which they are preferred.
const DELIMITERS: &[u8] = b"\t;|,";
const MAX_TITLE: usize = 30;
const MAX_FOOTER: usize = 10;
const MAX_COLUMNS: usize = 10_000;
/// PostgreSQL's limit.
const MAX_NAME_BYTES: usize = 63;
const TOTALS: [&str; 9] =
    ["total", "totals", "totaal", "totale", "sum", "summe", "gesamt", "합계", "合計"];

/// Its lines are counted from 0.
struct Record {
    line: usize,
    last_line: usize,
    cells: Vec<String>,
}

impl Record {
    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }

    /// Whether it is a line of text, which a spreadsheet pads to the table's width.
    fn is_remark(&self, width: usize) -> bool {
        self.cells.len() != width
            || (width > 1 && self.cells[1..].iter().all(|cell| cell.trim().is_empty()))
    }

    fn is_total(&self) -> bool {
        let label = self.filled().next().unwrap_or_default().to_lowercase();
        let words: Vec<_> = label.split([' ', ':']).filter(|word| !word.is_empty()).collect();
        matches!(words[..], [word] | ["grand", word] | [word, "geral" | "general"] if TOTALS.contains(&word))
    }

    fn shown(&self) -> String {
        excerpt(&self.filled().collect::<Vec<_>>().join(" "))
    }
}

pub fn guess(sample: &Sample, guess: &mut Guess) -> Result<()> {
    guess.set("type", "csv", "");
    let Text { head, tail } = sample.text(guess)?;
    let (delimiter, quote, has_sep_line) = dialect(&head);
    let mut records = split(&head, delimiter, quote)?;
    records.drain(..usize::from(has_sep_line));
    if !sample.is_whole && records.len() > 2 {
        // It may be cut inside a cell.
        records.pop();
    }
    let width = usual_width(&records).0;
    if width == 0 || width > MAX_COLUMNS {
        return Err(Error::config(format!(
            "the sample has {width} columns, and a table has 1 to {MAX_COLUMNS}"
        )));
    }
    if !has_sep_line && (delimiter != b',' || width == 1) {
        guess.set("delimiter", char::from(delimiter).to_string(), "");
    }
    match quote {
        Some(b'"') => {}
        Some(other) => guess.set("quote", char::from(other).to_string(), ""),
        None => guess.set("quote", false, "Quotes are text."),
    }
    let title: Vec<_> = records.drain(..title(&records, width)).collect();
    match tail {
        Some(tail) => cut_footer(&mut split(&tail, delimiter, quote)?, &tail, width, guess),
        None if sample.is_whole => cut_footer(&mut records, &head, width, guess),
        None => guess
            .doubts
            .push("the sample's end was not read: if it has a footer, set `skip-footer`".into()),
    }
    let count = records.len();
    records.retain(|record| record.filled().next().is_some() || record.cells.len() == 1);
    if records.len() < count {
        guess.set("skip-empty-rows", true, "Some lines have only delimiters.");
    }
    if let Some(Record { line, cells, .. }) =
        records.iter().find(|record| record.cells.len() != width)
    {
        let (line, count) = (line + 1, cells.len());
        guess.doubts.push(format!("line {line} has {count} cells in the place of {width}, and fails the job: mend it, or set `skip`"));
    }
    records.retain(|record| record.cells.len() == width);
    let first = records.first().ok_or_else(|| Error::config("the sample has no record"))?;
    let rows: Vec<_> = records.iter().map(|record| &record.cells[..]).collect();
    let has_header = columns::has_header(&rows, guess);
    let names = if has_header {
        usable_names(&first.cells)
    } else {
        usable_names(&vec![String::new(); width])
    };
    let needs_names = !has_header || !names.iter().eq(first.cells.iter().map(|cell| cell.trim()));
    let skipped = match title.iter().find(|record| record.filled().next().is_some()) {
        _ if has_header && needs_names => {
            Some((first.last_line + 1, "Up to the header, which `names` replaces.".to_owned()))
        }
        Some(title) => Some((first.line, format!("The title, from {}.", title.shown()))),
        None => (!title.is_empty()).then(|| (first.line, "Empty rows.".to_owned())),
    };
    skipped.into_iter().for_each(|(lines, comment)| guess.set("skip-lines", lines, comment));
    if needs_names {
        let why = if has_header {
            "The header has empty, repeated or very long names."
        } else {
            "It has no header."
        };
        guess.set("names", names.clone(), why);
    }
    columns::guess(names, &rows[usize::from(has_header)..], delimiter == b';', guess);
    Ok(())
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

/// The number of cells that most cells' records have, and how many records have it.
fn usual_width(records: &[Record]) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    records.iter().for_each(|record| *counts.entry(record.cells.len()).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(width, count)| width.min(3) * count).unwrap_or_default()
}

/// How many records stand above the table.
fn title(records: &[Record], width: usize) -> usize {
    let is_first =
        |record: &Record| !record.is_remark(width) && 2 * record.filled().count() >= width;
    let first = records.iter().take(MAX_TITLE).position(is_first).unwrap_or(0);
    // Without a header, rows with gaps are records.
    match records.get(first).is_some_and(|record| record.filled().any(columns::is_value)) {
        true => records[..first].iter().take_while(|record| record.cells.len() != width).count(),
        false => first,
    }
}

fn cut_footer(records: &mut Vec<Record>, text: &str, width: usize, guess: &mut Guess) {
    let is_footer = |record: &&Record| {
        let is_note = record.is_remark(width)
            && record.filled().count() < width.max(2)
            && !record.filled().any(columns::is_value);
        is_note || (width > 1 && record.is_total())
    };
    let body =
        records.len() - records.iter().skip(2).rev().take(MAX_FOOTER).take_while(is_footer).count();
    // Where many rows have only their first cell, so may the last.
    let is_sparse = records[..body].iter().any(|record| {
        record.is_remark(width) && record.cells.len() == width && record.filled().count() == 1
    });
    let is_proof = |record: &Record| record.is_total() || record.cells.len() != width || !is_sparse;
    let Some(start) = records[body..]
        .iter()
        .position(|record| record.filled().next().is_some() && is_proof(record))
    else {
        return;
    };
    let (first, all) = (&records[body + start], text.lines().count());
    guess.doubts.push(format!("`skip-footer` leaves out the lines from {}: are they no records, and does every file have them?", first.shown()));
    guess.set("skip-footer", all - first.line, "Blank lines count.");
    records.truncate(body + start);
}

/// Names that every database takes and tells apart.
fn usable_names(cells: &[String]) -> Vec<String> {
    let mut taken = HashSet::new();
    let usable = |(index, cell): (usize, &String)| {
        let (name, number) = (cell.trim().replace(char::is_control, " "), index + 1);
        let cut = |bytes| name[..name.floor_char_boundary(bytes)].trim_end();
        let own = if name.is_empty() {
            format!("column_{number}")
        } else {
            cut(MAX_NAME_BYTES).to_owned()
        };
        let numbered = (number..).map(|number| format!("{}_{number}", cut(MAX_NAME_BYTES - 8)));
        [own]
            .into_iter()
            .chain(numbered)
            .find(|name| taken.insert(name.to_lowercase()))
            .unwrap_or_default()
    };
    cells.iter().enumerate().map(usable).collect()
}
