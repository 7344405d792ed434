//! What a file says about itself before its records: a byte-order mark, and Excel's `sep=` line.

use chunkwise_core::{Error, Result};

use super::lines::{Lines, Units};
use super::{Dialect, Framing};
use crate::Encoding;
use crate::input::InputFile;

/// How much must be valid UTF-8 for a file in another encoding to be refused.
const EVIDENCE_BYTES: usize = 64 << 10;

pub(super) struct Preamble {
    pub dialect: Dialect,
    pub has_mark: bool,
    /// Whether the job or the file names the delimiter.
    pub has_delimiter: bool,
    /// The `sep=` line with its end, or nothing.
    pub sep_line: Vec<u8>,
}

impl Preamble {
    /// Also passes the lines that are to be skipped.
    pub fn read(mut input: InputFile, framing: &Framing) -> Result<(Self, Lines)> {
        let marked = byte_order_mark(&mut input)?;
        let mut dialect = framing.dialect()?;
        dialect.encoding = marked.unwrap_or(dialect.encoding);
        let mut lines = Lines::new(input, dialect.encoding);
        if marked.is_none() && !framing.force_encoding {
            check_units(&mut lines)?;
        }
        let mut sep_line = Vec::new();
        if let Some(line) = lines.look(0, 16)?
            && let [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter] =
                *dialect.encoding.lossy(&lines.input.pending()[..line.end.min(16)]).as_bytes()
        {
            if framing.delimiter.is_some_and(|set| set != delimiter) {
                let [said, set] = [delimiter, dialect.delimiter].map(|byte| byte.escape_ascii());
                let message =
                    format!("the first line says `sep={said}`, and `delimiter` is `{set}`");
                return Err(Error::config(message).with_hint("leave `delimiter` out"));
            }
            dialect = Dialect { delimiter, ..dialect }.checked()?;
            sep_line = lines.input.pending()[..line.end].to_vec();
            dialect.encoding.encode("\n", &mut sep_line)?;
            lines.pass(line);
        }
        skip_lines(&mut lines, framing)?;
        let has_delimiter = framing.delimiter.is_some() || !sep_line.is_empty();
        Ok((Self { dialect, has_mark: marked.is_some(), has_delimiter, sep_line }, lines))
    }
}

/// Passes the mark, and returns its encoding. It refuses files that are no text.
fn byte_order_mark(input: &mut InputFile) -> Result<Option<Encoding>> {
    let refuse =
        |what: &str, hint| Err(Error::config(format!("the file is {what}")).with_hint(hint));
    match input.peek(4)? {
        b"\xFF\xFE\0\0" | b"\0\0\xFE\xFF" => refuse("in UTF-32", "save it as UTF-8"),
        b"PK\x03\x04" => refuse(
            "a zip archive, perhaps a workbook",
            "read a workbook with `type = \"xlsx\"`, and unpack anything else",
        ),
        b"\xD0\xCF\x11\xE0" => refuse("an old Excel workbook", "save it as CSV or xlsx"),
        start => {
            let mark = Encoding::of_mark(start);
            input.consume(mark.map_or(0, |(_, length)| length));
            Ok(mark.map(|(encoding, _)| encoding))
        }
    }
}

/// Without its line ends, a file would be one long header with no records.
fn check_units(lines: &mut Lines) -> Result<()> {
    if lines.units == Units::Ascii {
        return match lines.input.peek(4)? {
            start @ ([1..=0x7F, 0, 1..=0x7F, 0] | [0, 1..=0x7F, 0, 1..=0x7F]) => {
                Err(probably_utf16(start))
            }
            _ => Ok(()),
        };
    }
    let start = lines.input.peek(EVIDENCE_BYTES)?;
    let ends_otherwise = start.contains(&b'\n') && lines.units.find_line_end(start).is_none();
    match ends_otherwise || (start.contains(&b'\n') && !start.contains(&0) && is_utf8(start)) {
        true => {
            Err(Error::config(format!("the file's line ends are not those of {}", lines.encoding))
                .with_hint("set `encoding` to the file's own, or leave it out for UTF-8"))
        }
        false => Ok(()),
    }
}

fn skip_lines(
    lines: &mut Lines,
    &Framing { skip_lines, max_record_bytes, .. }: &Framing,
) -> Result<()> {
    while lines.number <= skip_lines {
        let Some(line) = lines.look(0, max_record_bytes)? else {
            let message = format!("the file has fewer lines than the {skip_lines} of `skip-lines`");
            return Err(Error::config(message).with_hint("check that it is complete"));
        };
        if line.end > max_record_bytes {
            let message = format!(
                "line {} is longer than the limit of {max_record_bytes} bytes",
                lines.number
            );
            return Err(Error::config(message)
                .with_hint("check that this is a CSV file, or raise `max-record-bytes`"));
        }
        lines.pass(line);
    }
    Ok(())
}

/// Most encodings take any bytes, so that UTF-8 would load garbled. `lines` stands before the first record
/// that is not ASCII.
pub(super) fn refuse_utf8(lines: &mut Lines) -> Result<()> {
    let encoding = lines.encoding;
    let start = lines.input.peek(EVIDENCE_BYTES)?;
    if start.is_ascii() || !is_utf8(start) {
        return Ok(());
    }
    Err(encoding.garbles_utf8())
}

/// The last character may be cut, if the file goes on.
fn is_utf8(start: &[u8]) -> bool {
    let is_cut =
        |error: std::str::Utf8Error| error.error_len().is_none() && start.len() == EVIDENCE_BYTES;
    str::from_utf8(start).map_or_else(is_cut, |_| true)
}

/// `start` is where a line with NUL bytes starts.
pub(super) fn probably_utf16(start: &[u8]) -> Error {
    let is_big_endian = start.iter().position(|byte| *byte == 0).is_some_and(|at| at % 2 == 0);
    let name = if is_big_endian { "utf-16be" } else { "utf-16le" };
    Error::config("the first line holds NUL bytes: the file is probably in UTF-16")
        .with_hint(format!("set `encoding = \"{name}\"`"))
}
