//! The `csv` reader and writer.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::sync::Arc;

use chunkwise_core::{Column, Error, Result, Schema, Type};
use chunkwise_files::{CsvFormat, CsvReader, CsvWriter, Encoding, Spelling};
use toml::de::DeValue;

use super::controls::csv_writer;
use super::spelling::{SpellingPlan, TypePlan};
use super::{Creator, InputFormat, Opener, file_reader, records};
use crate::binder::Binder;
use crate::document::{Place, Table, quoted};
use crate::late::{Late, Setting, with};

use crate::step::{Declared, ReaderPlan, WriterPlan};
use crate::suggest;

#[derive(Clone, Copy)]
struct Delimiter(u8);

impl Setting for Delimiter {
    const EXPECTED: &str = "one ASCII character other than a quote or a line end";

    fn from_text(text: &str) -> Option<Self> {
        match *text.as_bytes() {
            [byte] if !matches!(byte, b'"' | b'\r' | b'\n') => Some(Self(byte)),
            _ => None,
        }
    }

    fn hint(text: &str) -> Option<String> {
        matches!(text, "\\t" | "tab").then(|| r#"a tab is "\t", in double quotes"#.to_owned())
    }
}

#[derive(Clone, Copy)]
struct Quote(Option<u8>);

impl Setting for Quote {
    const EXPECTED: &str = "one ASCII character other than a line end, or false";

    fn from_text(text: &str) -> Option<Self> {
        match text.as_bytes() {
            b"" | b"false" | b"none" => Some(Self(None)),
            &[byte] if !matches!(byte, b'\r' | b'\n') => Some(Self(Some(byte))),
            _ => None,
        }
    }

    fn is_native(value: &DeValue<'_>) -> bool {
        value.is_bool()
    }
}

#[derive(Clone, Copy)]
pub(super) struct LineCount(pub u64);

impl Setting for LineCount {
    const EXPECTED: &str = "a number of lines";

    fn from_text(text: &str) -> Option<Self> {
        text.trim_ascii().parse().ok().map(Self)
    }

    fn is_native(value: &DeValue<'_>) -> bool {
        value.is_integer()
    }
}

#[derive(Clone, Copy)]
struct IsCrlf(bool);

impl Setting for IsCrlf {
    const EXPECTED: &str = "`lf` or `crlf`";

    fn from_text(text: &str) -> Option<Self> {
        match &*text.to_ascii_lowercase() {
            "lf" | "\n" => Some(Self(false)),
            "crlf" | "\r\n" => Some(Self(true)),
            _ => None,
        }
    }
}

/// The keys that the reader and the writer share.
struct DialectPlan {
    encoding: Option<Late<Encoding>>,
    delimiter: Option<Late<Delimiter>>,
    quote: Option<Late<Quote>>,
    spelling: SpellingPlan,
    types: Vec<(String, TypePlan)>,
}

struct Dialect {
    encoding: Encoding,
    delimiter: Option<u8>,
    quote: Option<u8>,
    spelling: Spelling,
    types: Vec<(String, Type, Spelling)>,
}

impl DialectPlan {
    fn read(table: &mut Table<'_>) -> Self {
        Self {
            types: TypePlan::read_all(table),
            encoding: table.optional("encoding", Late::read),
            delimiter: table.optional("delimiter", Late::read),
            quote: table.optional("quote", Late::read),
            spelling: SpellingPlan::of_file(table),
        }
    }

    fn bind(&self, binder: &mut Binder<'_>) -> Option<Dialect> {
        let (encoding, delimiter, quote) = (
            binder.optional(&self.encoding),
            binder.optional(&self.delimiter),
            binder.optional(&self.quote),
        );
        let spelling = self.spelling.bind(binder);
        let types = TypePlan::bind_all(&self.types, spelling.as_ref(), binder);
        Some(Dialect {
            encoding: encoding?.unwrap_or_default(),
            delimiter: delimiter?.map(|delimiter| delimiter.0),
            quote: quote?.map_or(Some(b'"'), |quote| quote.0),
            spelling: spelling?,
            types: types?,
        })
    }
}

pub(super) struct CsvReaderPlan {
    dialect: DialectPlan,
    names: Option<(Vec<Late<String>>, Place)>,
    skip_lines: Option<Late<LineCount>>,
    skip_footer: Option<Late<LineCount>>,
    skip_empty_rows: Option<Late<bool>>,
    keep_blank_lines: Option<Late<bool>>,
    trim: Option<Late<bool>>,
    max_record_bytes: Option<Late<NonZeroUsize>>,
    max_columns: Option<Late<NonZeroUsize>>,
}

pub(crate) fn reader(table: &mut Table<'_>) -> Option<Box<dyn ReaderPlan>> {
    let plan = CsvReaderPlan {
        dialect: DialectPlan::read(table),
        names: table.optional("names", |node| Some((node.list(Late::read)?, node.key_place()))),
        skip_lines: table.optional("skip-lines", Late::read),
        skip_footer: table.optional("skip-footer", Late::read),
        skip_empty_rows: table.optional("skip-empty-rows", Late::read),
        keep_blank_lines: table.optional("keep-blank-lines", Late::read),
        trim: table.optional("trim", Late::read),
        max_record_bytes: table.optional("max-record-bytes", Late::read),
        max_columns: table.optional("max-columns", Late::read),
    };
    if !records::are_declared(table) {
        return file_reader(Some(plan), table);
    }
    for node in
        ["names", "types", "keep-blank-lines"].iter().filter_map(|key| table.node.entry(key))
    {
        let message = format!("a reader with `record` has no {} of its own", quoted(node.key()));
        node.report(&node.key_place(), Error::config(message));
    }
    records::reader(plan, table)
}

impl InputFormat for CsvReaderPlan {
    type Reader = CsvReader;

    fn bind(&self, binder: &mut Binder<'_>) -> Option<Opener<CsvReader>> {
        let dialect = self.dialect.bind(binder);
        let names = binder.if_any(&self.names, |(names, _), binder| binder.list(names));
        let [top, footer] =
            [&self.skip_lines, &self.skip_footer].map(|lines| binder.optional(lines));
        let [empty, blank] =
            [&self.skip_empty_rows, &self.keep_blank_lines].map(|flag| binder.optional(flag));
        let trim = binder.optional(&self.trim);
        let [bytes, columns] =
            [&self.max_record_bytes, &self.max_columns].map(|max| binder.optional(max));
        let (Dialect { encoding, delimiter, quote, spelling, types }, names) = (dialect?, names?);
        let (top, footer, empty, blank, bytes, columns) =
            (top?, footer?, empty?, blank?, bytes?, columns?);
        let (trim, called) = (trim?, binder.called.clone());
        Some(Arc::new(move |input| {
            let reader =
                CsvReader::open(input).encoding(encoding).quote(quote).spelling(spelling.clone());
            let reader = types
                .iter()
                .fold(reader, |reader, (name, ty, own)| reader.column(name, *ty, own.clone()));
            let reader =
                with(reader.called(&called), names.clone(), |reader, names| reader.names(names));
            let reader = with(reader, delimiter, CsvReader::delimiter);
            let reader = with(reader, top, |reader, lines| reader.skip_lines(lines.0));
            let reader = with(reader, footer, |reader, lines| reader.skip_footer(lines.0));
            let reader = with(reader, empty, CsvReader::skip_empty_rows);
            let reader = with(reader, blank, CsvReader::keep_blank_lines);
            let reader = with(reader, trim, CsvReader::trim);
            let reader = with(reader, bytes, |reader, max| reader.max_record_bytes(max.get()));
            with(reader, columns, |reader, max| reader.max_columns(max.get()))
        }))
    }

    fn declared(&self, binder: &mut Binder<'_>) -> Option<Declared> {
        declared(&self.dialect.types, &self.names, binder)
    }

    fn header(reader: CsvReader) -> Option<Result<Schema>> {
        Some(reader.columns())
    }
}

/// What `types` and `names` say about the columns.
pub(super) fn declared(
    plans: &[(String, TypePlan)],
    names: &Option<(Vec<Late<String>>, Place)>,
    binder: &mut Binder<'_>,
) -> Option<Declared> {
    let types =
        binder.each(plans, |binder, (name, plan)| Some((name.clone(), binder.get(&plan.ty)?)))?;
    let Some((names, place)) = names else {
        let columns = types.into_iter().map(|(name, ty)| Column::new(name, ty));
        return Some(Declared::Typed(columns.collect()));
    };
    let names = binder.list(names)?;
    let named: HashSet<_> = names.iter().collect();
    let strays: Vec<_> = plans.iter().filter(|(name, _)| !named.contains(name)).collect();
    for (name, ty) in &strays {
        let error = Error::config(format!("{} has a type, but is not in `names`", quoted(name)));
        let hint = suggest::hint(name, "names", names.iter().map(String::as_str));
        binder.report(&ty.place, error.with_hint(hint));
    }
    let types: HashMap<_, _> = types.into_iter().collect();
    let type_of = |name: &String| types.get(name).copied().unwrap_or(Type::Text);
    let schema = Schema::new(names.iter().map(|name| Column::new(name, type_of(name))));
    binder.accept(place, schema).filter(|_| strays.is_empty()).map(Declared::All)
}

pub(crate) fn writer(table: &mut Table<'_>) -> Option<Box<dyn WriterPlan>> {
    let dialect = DialectPlan::read(table);
    let line_end: Option<Late<IsCrlf>> = table.optional("line-end", Late::read);
    let flags = ["byte-order-mark", "quote-all", "column-names", "excel"]
        .map(|key| table.optional(key, Late::<bool>::read));
    let format = move |binder: &mut Binder<'_>| -> Option<Creator<CsvFormat>> {
        let (dialect, line_end) = (dialect.bind(binder), binder.optional(&line_end));
        let [mark, quote_all, names, excel] = flags.each_ref().map(|flag| binder.optional(flag));
        let Dialect { encoding, delimiter, quote, spelling, types } = dialect?;
        let (line_end, mark, quote_all, names, excel) =
            (line_end?, mark?, quote_all?, names?, excel?);
        Some(Box::new(move |path| {
            let writer =
                CsvWriter::create(path).encoding(encoding).quote(quote).spelling(spelling.clone());
            let writer = types
                .iter()
                .fold(writer, |writer, (name, ty, own)| writer.column(name, *ty, own.clone()));
            let writer = with(writer, delimiter, CsvWriter::delimiter);
            let writer = with(writer, line_end, |writer, is_crlf| writer.crlf(is_crlf.0));
            let writer = with(
                with(writer, mark, CsvWriter::byte_order_mark),
                quote_all,
                CsvWriter::quote_all,
            );
            with(with(writer, names, CsvWriter::column_names), excel, CsvWriter::excel)
        }))
    };
    csv_writer(format, table)
}
