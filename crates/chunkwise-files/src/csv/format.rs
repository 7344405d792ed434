//! Values as the text of a CSV record.

use chunkwise_core::{Error, Masker, Result, Schema, Type, Value};
use serde_json::json;

use super::header::{Columns, Header};
use super::lines::Units;
use super::masker::CsvMasker;
use super::{CTRL_Z, Dialect, is_line_end};
use crate::{Encoding, Spelling};

/// Records as [`CsvWriter`](crate::CsvWriter) writes them. A reader whose input has no text of its own
/// can give its rejects this one, and replay them through a [`CsvReader`](crate::CsvReader).
#[derive(Clone, Default)]
pub struct CsvFormat {
    pub(super) style: Style,
    pub(super) columns: Columns,
    /// Each column's name, and its spelling unless that is the default.
    spellings: Vec<(String, Option<Spelling>)>,
    /// Whether [`push_record`](Self::push_record) gives its very lines, but for their LF.
    is_plain: bool,
    /// A record in UTF-8, on its way to another encoding.
    scratch: Vec<u8>,
}

chunkwise_core::opaque_debug!(CsvFormat);

#[derive(Clone, Copy, Default)]
pub(super) struct Style {
    pub dialect: Dialect,
    pub quote_all: bool,
    pub excel: bool,
    pub byte_order_mark: Option<bool>,
    pub crlf: Option<bool>,
    pub omits_names: bool,
}

impl CsvFormat {
    /// Appends `values` as one record in UTF-8, without a line end.
    pub fn push_record(&self, values: &[Value], out: &mut Vec<u8>) {
        let Dialect { delimiter, quote, .. } = self.style.dialect;
        let (quote, marks_numbers) =
            (quote.unwrap_or(delimiter), |byte| matches!(byte, b'-' | b'.' | b'0'..=b'9'));
        let spares_numbers = !marks_numbers(delimiter) && !marks_numbers(quote);
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                out.push(delimiter);
            }
            if let Value::Text(text) = value {
                push_text(
                    text.as_bytes(),
                    self.needs_quotes(text.as_bytes()).then_some(quote),
                    out,
                );
                continue;
            }
            let start = out.len();
            value.write_text(out);
            match value {
                Value::Null => {}
                Value::Integer(_) | Value::Decimal(_) | Value::Date(_) if spares_numbers => {}
                _ if self.needs_quotes(&out[start..]) => enquote(out, start, quote),
                _ => {}
            }
        }
    }

    /// What hides `columns` in records of `schema`.
    pub fn masker(&self, schema: &Schema, columns: &[String]) -> Result<Box<dyn Masker>> {
        Ok(Box::new(CsvMasker::new(schema, columns, self.style.dialect)?))
    }

    /// Prepares for rows of `schema`.
    pub(super) fn prepare(&mut self, schema: &Schema) -> Result<()> {
        if self.style.dialect.checked()?.quote.is_none()
            && (self.style.excel || self.style.quote_all)
        {
            return Err(Error::config("`excel` and `quote-all` need a `quote`"));
        }
        let names: Vec<_> = schema.columns().iter().map(|column| column.name.clone()).collect();
        let (declared, spellings) = match self.columns.types.is_empty() {
            true => (schema.clone(), vec![self.columns.spelling.clone(); names.len()]),
            false => Header::given(&names, usize::MAX)?.columns(&self.columns)?,
        };
        for ((column, declared), spelling) in
            schema.columns().iter().zip(declared.columns()).zip(&spellings)
        {
            if declared.ty != column.ty && declared.ty != Type::Text {
                let (name, found, declared) = (&column.name, column.ty.name(), declared.ty.name());
                return Err(Error::config(format!("column `{name}` is {found}, and the writer's `types` say {declared}"))
                    .with_hint("a writer converts nothing: give the column its type in the reader, or with `set`"));
            }
            spelling.check(column.ty)?;
        }
        let spellings =
            spellings.into_iter().map(|own| (own != Spelling::default()).then_some(own));
        self.spellings = names.into_iter().zip(spellings).collect();
        let Style { dialect, quote_all, excel, crlf, .. } = self.style;
        self.is_plain = dialect.encoding == Encoding::UTF_8
            && dialect.quote.is_some()
            && !(quote_all || excel || crlf == Some(true))
            && self.spellings.iter().all(|(_, own)| own.is_none());
        Ok(())
    }

    /// All that shapes the records, by which a restart knows them again.
    pub(super) fn settings(&self) -> String {
        let Style { dialect, quote_all, excel, byte_order_mark, crlf, omits_names } = self.style;
        let dialect = json!([dialect.encoding.name(), dialect.delimiter, dialect.quote]);
        let columns = self.spellings.iter();
        let columns: Vec<_> =
            columns.map(|(name, own)| (name, own.as_ref().map(Spelling::settings))).collect();
        json!([dialect, quote_all, excel, byte_order_mark, crlf, omits_names, columns]).to_string()
    }

    /// The byte-order mark, if the file has one.
    pub(crate) fn mark(&self) -> Result<Vec<u8>> {
        let (Style { dialect: Dialect { encoding, .. }, excel, byte_order_mark, .. }, mut mark) =
            (self.style, Vec::new());
        let (is_utf8, is_utf16) = (encoding == Encoding::UTF_8, Units::of(encoding).width() == 2);
        match byte_order_mark.unwrap_or(is_utf16 || (is_utf8 && excel)) {
            true if is_utf8 || is_utf16 => encoding.encode("\u{feff}", &mut mark)?,
            true => return Err(Error::config(format!("{encoding} has no byte-order mark"))),
            false => {}
        }
        Ok(mark)
    }

    /// The line of the columns' names, if the file has one.
    pub(crate) fn names_line(&self) -> Result<Vec<u8>> {
        let (mut plain, mut line) = (self.clone(), Vec::new());
        plain.spellings.iter_mut().for_each(|(_, spelling)| *spelling = None);
        let names: Vec<_> = self.spellings.iter().map(|(name, _)| name.as_str().into()).collect();
        if !self.style.omits_names {
            plain
                .push_line(&names, &mut line)
                .map_err(|error| Error::config(format!("the header: {}", error.message())))?;
        }
        Ok(line)
    }

    /// Appends `values` as the file has them, with their line end.
    pub(super) fn push_line(&mut self, values: &[Value], out: &mut Vec<u8>) -> Result<()> {
        if self.is_plain {
            self.push_record(values, out);
            out.push(b'\n');
            return Ok(());
        }
        let encoding = self.style.dialect.encoding;
        let mut text = std::mem::take(&mut self.scratch);
        text.clear();
        self.push_utf8_line(values, &mut text)?;
        encoding.encode(&String::from_utf8_lossy(&text), out).map_err(|error| {
            let is_faulty =
                |value: &Value| encoding.encode(&value.to_string(), &mut Vec::new()).is_err();
            values
                .iter()
                .position(is_faulty)
                .into_iter()
                .fold(error, |error, index| self.blame(error, index))
        })?;
        self.scratch = text;
        Ok(())
    }

    fn push_utf8_line(&self, values: &[Value], out: &mut Vec<u8>) -> Result<()> {
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                out.push(self.style.dialect.delimiter);
            }
            let spelling = self.spellings.get(index).and_then(|(_, spelling)| spelling.as_ref());
            self.push_cell(value, spelling, out).map_err(|error| self.blame(error, index))?;
        }
        out.extend_from_slice(if self.style.crlf.unwrap_or(self.style.excel) {
            b"\r\n"
        } else {
            b"\n"
        });
        Ok(())
    }

    fn push_cell(
        &self,
        value: &Value,
        spelling: Option<&Spelling>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let (start, Style { dialect, quote_all, excel, .. }) = (out.len(), self.style);
        match spelling {
            Some(spelling) => spelling.write(value, out)?,
            None => value.write_text(out),
        }
        if value.is_null() && out.len() == start {
            return Ok(());
        }
        let text = String::from_utf8_lossy(&out[start..]);
        let is_guarded = excel && is_formula(&text, spelling);
        // Excel splits at its own country's delimiter, and EBCDIC has a line end of its own.
        let needs_quotes = self.needs_quotes(&out[start..])
            || (is_guarded && self.needs_quotes(b"'"))
            || (excel
                && matches!(value, Value::Text(_) | Value::Json(_))
                && text.contains([',', ';', '\t']))
            || text.contains('\u{85}')
            || (!value.is_null() && spelling.is_some_and(|spelling| spelling.is_null(&text)));
        if is_guarded {
            out.insert(start, b'\'');
        }
        match dialect.quote {
            Some(quote) if needs_quotes || (quote_all && !value.is_null()) => {
                enquote(out, start, quote)
            }
            None if needs_quotes && self.would_be_cut(&out[start..]) => {
                return Err(Error::conversion(
                    "the value holds the delimiter or a line end, and there is no `quote`",
                ));
            }
            _ => {}
        }
        Ok(())
    }

    /// Some texts have a meaning of their own, at least at a file's start or end.
    fn needs_quotes(&self, cell: &[u8]) -> bool {
        let Dialect { delimiter, quote, .. } = self.style.dialect;
        let quote = quote.unwrap_or(delimiter);
        let is_special = matches!(
            cell,
            [] | [CTRL_Z]
                | [0xEF, 0xBB, 0xBF, ..]
                | [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', ..]
        );
        // With no early exit, this is vectorised.
        cell.iter().fold(is_special, |found, &byte| {
            found | (byte == delimiter) | (byte == quote) | is_line_end(byte)
        })
    }

    fn would_be_cut(&self, cell: &[u8]) -> bool {
        let Dialect { delimiter, encoding, .. } = self.style.dialect;
        Units::of(encoding).with_usual_ends(String::from_utf8_lossy(cell)).contains([
            char::from(delimiter),
            '\n',
            '\r',
        ])
    }

    fn blame(&self, error: Error, column: usize) -> Error {
        self.spellings
            .get(column)
            .into_iter()
            .fold(error, |error, (name, _)| error.about(format_args!("column `{name}`")))
    }
}

/// Puts quotes around the cell that `out` has from `start` on.
fn enquote(out: &mut Vec<u8>, start: usize, quote: u8) {
    let content = out.split_off(start);
    push_text(&content, Some(quote), out);
}

#[inline]
fn push_text(text: &[u8], quote: Option<u8>, out: &mut Vec<u8>) {
    let Some(quote) = quote else { return out.extend_from_slice(text) };
    out.push(quote);
    for part in text.split_inclusive(|byte| *byte == quote) {
        out.extend_from_slice(part);
        out.extend(part.last().filter(|last| **last == quote));
    }
    out.push(quote);
}

/// Whether a spreadsheet may compute `text`. A negative number is safe, also in a column of text.
fn is_formula(text: &str, spelling: Option<&Spelling>) -> bool {
    let is_negative_number = || {
        text.strip_prefix('-').is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
            && (Value::parse(text, Type::Float).is_ok()
                || Value::parse(&text.replace(',', "."), Type::Decimal).is_ok()
                || spelling.is_some_and(|spelling| spelling.parse(text, Type::Float).is_ok()))
    };
    let is_invisible = |c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}';
    let signs = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    text.starts_with(['\t', '\r', '\n'])
        || (text.trim_start_matches(is_invisible).starts_with(signs) && !is_negative_number())
}
