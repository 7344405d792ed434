//! Which rows of a CSV file or a sheet are title, header and footer.

use std::collections::{BTreeMap, HashSet};

use chunkwise::{Error, Result};

use super::{Guess, Source, columns, excerpt};

const MAX_TITLE: usize = 30;
const MAX_FOOTER: usize = 10;
const MAX_COLUMNS: usize = 10_000;
/// PostgreSQL's limit.
const MAX_NAME_BYTES: usize = 63;
const TOTALS: [&str; 9] =
    ["total", "totals", "totaal", "totale", "sum", "summe", "gesamt", "합계", "合計"];

/// Its lines are counted from 0.
pub struct Record {
    pub line: usize,
    pub last_line: usize,
    pub cells: Vec<String>,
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

/// Where a file's last records are, and how many lines they were taken from.
pub enum End {
    Here(usize),
    Apart(Vec<Record>, usize),
    Unread,
}

pub fn guess(mut records: Vec<Record>, end: End, source: Source, guess: &mut Guess) -> Result<()> {
    let width = usual_width(&records).0;
    if width == 0 || width > MAX_COLUMNS {
        return Err(Error::config(format!(
            "the sample has {width} columns, and a table has 1 to {MAX_COLUMNS}"
        )));
    }
    let title: Vec<_> = records.drain(..title(&records, width)).collect();
    match end {
        End::Apart(mut last, lines) => cut_footer(&mut last, lines, width, guess),
        End::Here(lines) => cut_footer(&mut records, lines, width, guess),
        End::Unread => guess
            .doubts
            .push("the sample's end was not read: if it has a footer, set `skip-footer`".into()),
    }
    let count = records.len();
    records.retain(|record| record.filled().next().is_some() || record.cells.len() == 1);
    if records.len() < count && source != Source::Sheet {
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
    if let Some((lines, comment)) = skipped {
        let left_out = title.iter().chain(Some(first).filter(|first| first.line < lines));
        let shown: Vec<_> =
            left_out.filter(|record| record.filled().next().is_some()).map(Record::shown).collect();
        let what = match &shown[..] {
            [] => "empty rows".to_owned(),
            [only] => only.clone(),
            [first, .., last] => format!("the lines from {first} to {last}"),
        };
        guess.doubts.push(format!("`skip-lines` leaves out {what}: is no record or needed header lost, and does every file start so?"));
        guess.set("skip-lines", lines, comment);
    }
    if needs_names {
        let why = if has_header {
            "The header has empty, repeated or very long names."
        } else {
            "It has no header."
        };
        guess.set("names", names.clone(), why);
    }
    columns::guess(names, &rows[usize::from(has_header)..], source, guess);
    Ok(())
}

/// The usual number of cells, and how many records have it. Titles and notes, which have few, count less.
pub fn usual_width(records: &[Record]) -> (usize, usize) {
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

fn cut_footer(records: &mut Vec<Record>, lines: usize, width: usize, guess: &mut Guess) {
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
    let first = &records[body + start];
    guess.doubts.push(format!("`skip-footer` leaves out the lines from {}: are they no records, and does every file have them?", first.shown()));
    guess.set("skip-footer", lines - first.line, "Blank lines count.");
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
