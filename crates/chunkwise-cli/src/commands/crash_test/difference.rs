//! The first thing in which two snapshots differ.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use chunkwise::{Error, Result, class};
use rusqlite::{Connection, OptionalExtension};

use super::at;
use super::rig::Rig;
use super::snapshot::{Content, Rows, Snapshot, Subject};
use crate::report::thousands;

const MAX_SHOWN: usize = 300;
/// So much of a line is read that a secret within what is shown is whole, and gets hidden.
const MAX_READ: u64 = 64 << 10;

pub struct Difference {
    /// `table`, `file`, `rejects`, `total` or `ending`.
    pub kind: &'static str,
    pub place: String,
    pub expected: String,
    pub found: String,
}

pub fn of_ending(why: &str) -> Difference {
    let place = "the end of the job".to_owned();
    Difference { kind: "ending", place, expected: "it completed".to_owned(), found: why.to_owned() }
}

pub fn first(rig: &Rig<'_>, expected: &Snapshot, found: &Snapshot) -> Result<Option<Difference>> {
    let shown = |text: &str| shortened(rig.runner.processes.shown(text));
    let subjects: BTreeSet<_> = expected.contents.keys().chain(found.contents.keys()).collect();
    for subject in subjects {
        let unlike = match [expected, found].map(|snapshot| snapshot.contents.get(subject)) {
            [Some(Content::Rows(one)), Some(Content::Rows(other))] => {
                of_rows([one, other], &rig.scratch.folder().join("sorting.db"), shown)?
            }
            [Some(Content::File(one)), Some(Content::File(other))] => {
                let unlike = of_files([&expected.files.join(one), &found.files.join(other)]);
                unlike.map_err(at(one))?.map(|(place, lines)| (place, lines.map(|it| shown(&it))))
            }
            [Some(Content::Text(one)), Some(Content::Text(other))] if one == other => None,
            contents => Some((String::new(), contents.map(|content| shown(&described(content))))),
        };
        if let Some((detail, [expected, found])) = unlike {
            let (kind, name) = match subject {
                Subject::Table(name) => ("table", format!("table {name}")),
                Subject::File(name) => ("file", format!("file {name}")),
                Subject::Rejects(owner) => ("rejects", format!("the rejects of {owner}")),
                Subject::Total(name) => ("total", name.clone()),
            };
            return Ok(Some(Difference { kind, place: shown(&name) + &detail, expected, found }));
        }
    }
    Ok(None)
}

/// Where in a subject two sides differ, and what each has there.
type Unlike = Option<(String, [String; 2])>;

fn described(content: Option<&Content>) -> String {
    match content {
        None => "it is not there".to_owned(),
        Some(Content::Text(text)) => text.clone(),
        Some(_) => "it is there".to_owned(),
    }
}

fn shortened(text: String) -> String {
    match text.char_indices().nth(MAX_SHOWN) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

fn of_rows(sides: [&Rows; 2], sorting: &Path, shown: impl Fn(&str) -> String) -> Result<Unlike> {
    let [one, other] = sides;
    if one.columns != other.columns {
        return Ok(Some((", columns".to_owned(), sides.map(|rows| rows.columns.join(", ")))));
    }
    if (one.count, one.digest) == (other.count, other.digest) {
        return Ok(None);
    }
    let Some((line, times)) = first_unlike_line(sides, sorting)? else { return Ok(None) };
    fs::remove_file(sorting).map_err(at(sorting))?;
    let values: Vec<serde_json::Value> = serde_json::from_str(&line).unwrap_or_default();
    let cells = one.columns.iter().zip(values).map(|(column, value)| match value.as_str() {
        Some(text) => format!("{column} = {:?}", shown(text)),
        None => format!("{column} = {}", shown(&value.to_string())),
    });
    let row = shortened(cells.collect::<Vec<_>>().join(", "));
    let counted = [0, 1].map(|side| {
        let often = match times[side] {
            0 => "not there".to_owned(),
            1 => "there once".to_owned(),
            times => format!("there {times} times"),
        };
        format!("{often}, among {} rows", thousands(sides[side].count))
    });
    Ok(Some((format!(", row {row}"), counted)))
}

/// With how often each side has it. SQLite sorts on disk.
fn first_unlike_line(sides: [&Rows; 2], sorting: &Path) -> Result<Option<(String, [i64; 2])>> {
    let failed =
        |error: rusqlite::Error| Error::new(class::IO, error.to_string()).at(sorting.display());
    let database = Connection::open(sorting).map_err(failed)?;
    let script = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = FILE;
        DROP TABLE IF EXISTS lines; CREATE TABLE lines (line, side); BEGIN";
    database.execute_batch(script).map_err(failed)?;
    let mut insert = database.prepare("INSERT INTO lines VALUES (?, ?)").map_err(failed)?;
    for (side, rows) in (0_i64..).zip(sides) {
        for line in BufReader::new(File::open(&rows.list).map_err(at(&rows.list))?).lines() {
            insert.execute((line.map_err(at(&rows.list))?, side)).map_err(failed)?;
        }
    }
    let query = "SELECT line, sum(1 - side), sum(side) FROM lines GROUP BY line
        HAVING sum(1 - side) <> sum(side) ORDER BY min(rowid) LIMIT 1";
    let first = database.query_row(query, [], |row| Ok((row.get(0)?, [row.get(1)?, row.get(2)?])));
    first.optional().map_err(failed)
}

fn of_files([one, other]: [&Path; 2]) -> io::Result<Unlike> {
    let (mut one, mut other) =
        (BufReader::new(File::open(one)?), BufReader::new(File::open(other)?));
    let (mut offset, mut line, mut line_start) = (0, 1, 0);
    loop {
        let (ours, theirs) = (one.fill_buf()?, other.fill_buf()?);
        if ours.is_empty() && theirs.is_empty() {
            return Ok(None);
        }
        let same = ours.iter().zip(theirs).take_while(|(a, b)| a == b).count();
        if same == 0 {
            let lines = [line_at(&mut one, line_start)?, line_at(&mut other, line_start)?];
            return Ok(Some((format!(", line {line}, byte {}", offset - line_start + 1), lines)));
        }
        for end in memchr::memchr_iter(b'\n', &ours[..same]) {
            (line, line_start) = (line + 1_u64, offset + end as u64 + 1);
        }
        offset += same as u64;
        one.consume(same);
        other.consume(same);
    }
}

fn line_at(file: &mut BufReader<File>, start: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(MAX_READ).read_until(b'\n', &mut bytes)?;
    Ok(match bytes.strip_suffix(b"\n").unwrap_or(&bytes) {
        _ if bytes.is_empty() => "(the end of the file)".to_owned(),
        [] => "(an empty line)".to_owned(),
        line => String::from_utf8_lossy(line).into_owned(),
    })
}
