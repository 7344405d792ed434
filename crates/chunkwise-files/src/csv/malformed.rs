//! The errors of records that cannot be split. Those behind which no record can be found are no `data` errors.

use chunkwise_core::{Error, class};

use super::likely_cause;
use super::split::{Cell, Splitter, StrayText};
use crate::Encoding;

const DOUBLE_QUOTES: &str = "close the quote, and write a quote inside a quoted cell twice; \
                             for a file that quotes no cell, set `quote = false`";

pub(super) fn too_long(splitter: &Splitter, limit: usize) -> Error {
    let hint = match splitter.in_quotes() {
        true => "look for a quote that is never closed, or raise `max-record-bytes`",
        false => "check that this is a CSV file, or raise `max-record-bytes`",
    };
    Error::config(format!("the record is longer than the limit of {limit} bytes")).with_hint(hint)
}

pub(super) fn unclosed_quote(splitter: &Splitter, class: &'static str) -> Error {
    let cell = splitter.cell_count + 1;
    let effect =
        if class == class::PARSE { "" } else { ", so the rest of the file cannot be read" };
    Error::new(class, format!("the quote that opens cell {cell} is never closed{effect}"))
        .with_hint(format!("the file may be cut off; or {DOUBLE_QUOTES}"))
}

/// The second quote probably opens a cell of a later record, so what follows may be the inside of that cell.
pub(super) fn runaway_quote(StrayText { cell, .. }: StrayText, last_line: u64) -> Error {
    Error::config(format!(
        "the quote that opens cell {cell} seems not to be closed: the record runs on to line \
         {last_line}, with text after a closing quote, so where the next one starts is not known"
    ))
    .with_hint(DOUBLE_QUOTES)
}

pub(super) fn stray_text(stray: StrayText, line: u64, last_line: u64) -> Error {
    let mut message = format!("cell {} has text after its closing quote", stray.cell);
    if last_line > line {
        message += &format!(" (the record runs on to line {last_line})");
    }
    let hint = likely_cause::delimiter_among(&[stray.byte]);
    Error::new(class::PARSE, message).with_hint(hint.unwrap_or_else(|| DOUBLE_QUOTES.into()))
}

pub(super) fn in_footer(last_line: u64) -> Error {
    Error::config(format!("the record runs on to line {last_line}, which `skip-footer` leaves out"))
        .with_hint("check that the file is complete, and that its footer has so many lines")
}

/// `at` is where the fault lies in the text that was split into `cells`.
pub(super) fn undecodable(raw: &[u8], encoding: Encoding, cells: &[Cell], at: usize) -> Error {
    let cell = cells.partition_point(|cell| cell.span().end <= at) + 1;
    let byte =
        if encoding == Encoding::UTF_8 { format!("byte {}", at + 1) } else { "a byte".into() };
    let message = format!(
        "{byte} of the record, in cell {cell}, is not valid {encoding}: \
         the file is probably in another encoding"
    );
    let hint = encoding.decode(raw).err().and_then(|error| error.hint().map(str::to_owned));
    hint.into_iter().fold(Error::new(class::PARSE, message).quoting_no_value(), Error::with_hint)
}
