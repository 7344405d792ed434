//! The `csv` reader and writer.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;

use std::sync::Arc;

use chunkwise_core::{Column, Error, Result, Schema, Type};
use chunkwise_files::{CsvFormat, CsvReader, CsvWriter};

use super::{Creator, InputFormat, Opener, OutputPlan, file_reader};
use crate::binder::Binder;
use crate::document::{Place, Table, quoted};
use crate::late::{Late, Setting, with};
use crate::step::processor::column_entry;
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

struct CsvReaderPlan {
    types: Vec<(String, Late<Type>)>,
    names: Option<(Vec<Late<String>>, Place)>,
    delimiter: Option<Late<Delimiter>>,
    max_record_bytes: Option<Late<NonZeroUsize>>,
    max_columns: Option<Late<NonZeroUsize>>,
    keep_blank_lines: Option<Late<bool>>,
}

pub(crate) fn reader(table: &mut Table<'_>) -> Option<Box<dyn ReaderPlan>> {
    let types = table.optional("types", |node| node.entries(|node| column_entry(node, Late::read)));
    let plan = CsvReaderPlan {
        types: types.unwrap_or_default(),
        names: table.optional("names", |node| Some((node.list(Late::read)?, node.key_place()))),
        delimiter: table.optional("delimiter", Late::read),
        max_record_bytes: table.optional("max-record-bytes", Late::read),
        max_columns: table.optional("max-columns", Late::read),
        keep_blank_lines: table.optional("keep-blank-lines", Late::read),
    };
    file_reader(Some(plan), table)
}

impl InputFormat for CsvReaderPlan {
    type Reader = CsvReader;

    fn bind(&self, binder: &mut Binder<'_>) -> Option<Opener<CsvReader>> {
        let types = binder.entries(&self.types);
        let names = self.names.as_ref().map_or(Some(None), |(list, _)| binder.list(list).map(Some));
        let delimiter = binder.optional(&self.delimiter);
        let max_bytes = binder.optional(&self.max_record_bytes);
        let max_columns = binder.optional(&self.max_columns);
        let keep_blank_lines = binder.optional(&self.keep_blank_lines)?;
        let (types, names) = (types?, names?);
        let (delimiter, max_bytes, max_columns) = (delimiter?, max_bytes?, max_columns?);
        Some(Arc::new(move |input| {
            let reader = CsvReader::open(input).types(types.clone());
            let reader = with(reader, names.clone(), |reader, names| reader.names(names));
            let reader = with(reader, delimiter, |reader, delimiter| reader.delimiter(delimiter.0));
            let reader = with(reader, max_bytes, |reader, max| reader.max_record_bytes(max.get()));
            let reader = with(reader, keep_blank_lines, CsvReader::keep_blank_lines);
            with(reader, max_columns, |reader, max| reader.max_columns(max.get()))
        }))
    }

    fn declared(&self, binder: &mut Binder<'_>) -> Option<Declared> {
        let types = binder.entries(&self.types)?;
        let Some((names, place)) = &self.names else {
            let columns = types.into_iter().map(|(name, ty)| Column::new(name, ty));
            return Some(Declared::Typed(columns.collect()));
        };
        let names = binder.list(names)?;
        let named: HashSet<_> = names.iter().collect();
        let strays: Vec<_> = self.types.iter().filter(|(name, _)| !named.contains(name)).collect();
        for (name, ty) in &strays {
            let error =
                Error::config(format!("{} has a type, but is not in `names`", quoted(name)));
            let hint = suggest::hint(name, "names", names.iter().map(String::as_str));
            binder.report(&ty.place, error.with_hint(hint));
        }
        let types: HashMap<_, _> = types.into_iter().collect();
        let type_of = |name| types.get(name).copied().unwrap_or(Type::Text);
        let schema = Schema::new(names.iter().map(|name| Column::new(name, type_of(name))));
        binder.accept(place, schema).filter(|_| strays.is_empty()).map(Declared::All)
    }

    fn header(reader: CsvReader) -> Option<Result<Schema>> {
        Some(reader.columns())
    }
}

pub(crate) fn writer(table: &mut Table<'_>) -> Option<Box<dyn WriterPlan>> {
    let delimiter: Option<Late<Delimiter>> = table.optional("delimiter", Late::read);
    let format = move |binder: &mut Binder<'_>| -> Option<Creator<CsvFormat>> {
        let delimiter = binder.optional(&delimiter)?.map(|delimiter| delimiter.0);
        Some(Box::new(move |path| with(CsvWriter::create(path), delimiter, CsvWriter::delimiter)))
    };
    OutputPlan::read(Some(format), table)
}
