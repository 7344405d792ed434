//! Samples in JSON and workbooks, which are looked at through their own readers.

use chunkwise::files::{Encoding, Input, JsonReader, XlsxReader};
use chunkwise::{ChunkContext, Error, Reader, Result, Row, Scope, Type, Value};
use serde_json::Value as Json;

use super::sample::HEAD_BYTES;
use super::table::{self, End, Record};
use super::{Guess, Source, columns};

const MAX_ROWS: usize = 5000;
const SHEET_COLUMNS: usize = 1000;

/// The first rows, each with its line, and whether they are all.
fn first_rows(
    reader: &mut impl Reader<Item = Row>,
    guess: &mut Guess,
) -> Result<(Vec<(usize, Row)>, bool)> {
    let (mut scope, mut rows, mut bytes, mut is_sound) = (Scope::default(), Vec::new(), 0, true);
    let cx = &mut ChunkContext::detached(&mut scope);
    reader.open(None, cx)?;
    for _ in 0..MAX_ROWS {
        let row = match reader.read(cx) {
            Ok(None) => return Ok((rows, true)),
            Err(error) if error.is("data") => {
                let doubt = format!("{error}; that fails the job: mend it, or set `skip`");
                guess.doubts.extend(
                    std::mem::take(&mut is_sound).then(|| doubt.replace(char::is_control, " ")),
                );
                reader.remains()
            }
            row => row?,
        };
        let Some(origin) = reader.origin() else { continue };
        rows.extend(row.map(|row| (origin.line as usize, row)));
        bytes += origin.raw.len();
        if bytes > 8 * HEAD_BYTES {
            break;
        }
    }
    Ok((rows, false))
}

pub fn sheet(input: Input, name: Option<&str>, guess: &mut Guess) -> Result<()> {
    guess.reader = "xlsx";
    let names = (1..=SHEET_COLUMNS).map(|number| number.to_string());
    let mut reader = XlsxReader::open(input).names(names);
    if let Some(name) = name {
        guess.set("sheet", name, "");
        reader = reader.sheet(name);
    }
    let (rows, is_whole) = first_rows(&mut reader, guess)?;
    let filled = || {
        rows.iter().flat_map(|(_, Row(values))| {
            values.iter().enumerate().filter(|(_, value)| !value.is_null()).map(|(at, _)| at)
        })
    };
    let (first, last) =
        filled().min().zip(filled().max()).ok_or_else(|| Error::config("the sheet is empty"))?;
    let from = |first: usize, guess: &mut Guess| {
        let records = rows.iter().map(|(line, Row(values))| Record {
            line: line - 1,
            last_line: line - 1,
            cells: values[first..=last].iter().map(Value::to_string).collect(),
        });
        let end =
            rows.last().filter(|_| is_whole).map_or(End::Unread, |(line, _)| End::Here(*line));
        table::guess(records.collect(), end, Source::Sheet, guess)
    };
    // A header may start in any column, and `names` start in the first.
    let mut trial = Guess::default();
    from(first, &mut trial)?;
    from(if trial.setting("names").is_some() { 0 } else { first }, guess)
}

/// `head` is the start of its text.
pub fn json(input: Input, head: &str, guess: &mut Guess) -> Result<()> {
    let mut values =
        serde_json::Deserializer::from_str(head).into_iter::<Json>().map_while(Result::ok);
    let (first, has_more) = (values.next(), values.next().is_some());
    let array = first.as_ref().filter(|first| first.is_object() && !has_more).and_then(array_in);
    let is_lines = array.is_none() && first.is_some_and(|first| first.is_object());
    guess.reader = if is_lines { "jsonl" } else { "json" };
    let mut reader = if is_lines { JsonReader::lines(input) } else { JsonReader::array(input) };
    if let Some(path) = array {
        guess.set("records", path.as_str(), "The first list of objects.");
        reader = reader.records(path);
    }
    if let Some(name) = guess.setting("encoding").and_then(Json::as_str) {
        reader = reader.encoding(name.parse::<Encoding>()?);
    }
    let (rows, _) = first_rows(&mut reader, guess)?;
    let schema = reader.schema().filter(|schema| !schema.columns().is_empty());
    let schema = schema.ok_or_else(|| Error::config("the sample has no record"))?;
    let text =
        |value: &Value| if let Value::Text(_) = value { value.to_string() } else { String::new() };
    let texts: Vec<Vec<_>> =
        rows.iter().map(|(_, Row(values))| values.iter().map(text).collect()).collect();
    let names = schema.columns().iter().map(|column| column.name.clone()).collect();
    columns::guess(
        names,
        &texts.iter().map(Vec::as_slice).collect::<Vec<_>>(),
        Source::Json,
        guess,
    );
    for (at, (column, own)) in guess.columns.iter_mut().zip(schema.columns()).enumerate() {
        let is_whole = |(_, Row(values)): &(_, Row)| {
            values[at].is_null() || values[at].to_string().parse::<i64>().is_ok()
        };
        match own.ty {
            Type::Text => continue,
            Type::Decimal if rows.iter().all(is_whole) => column.ty = Type::Integer,
            ty => column.ty = ty,
        }
        column.comment.clear();
    }
    Ok(())
}

/// The path of the first array of objects in `value`.
fn array_in(value: &Json) -> Option<String> {
    value.as_object()?.iter().find_map(|(key, member)| {
        let key = key.replace('\\', "\\\\").replace('.', "\\.");
        match member.get(0) {
            Some(Json::Object(_)) => Some(key),
            _ => array_in(member).map(|rest| format!("{key}.{rest}")),
        }
    })
}
