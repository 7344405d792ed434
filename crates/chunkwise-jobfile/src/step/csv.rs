//! The `csv` reader and writer.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;

use chunkwise_core::{Column, Error, Result, Schema, Step, Type};
use chunkwise_files::{CsvReader, CsvWriter};

use super::processor::column_entry;
use super::{Declared, Downstream, NewWriter, ReaderPlan, Target, WriterPlan};
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Place, Table, quoted};
use crate::late::{Late, Setting, with};
use crate::{Guarantee, suggest};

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
    path: Late<String>,
    types: Vec<(String, Late<Type>)>,
    names: Option<(Vec<Late<String>>, Place)>,
    delimiter: Option<Late<Delimiter>>,
    max_record_bytes: Option<Late<NonZeroUsize>>,
    max_columns: Option<Late<NonZeroUsize>>,
    keep_blank_lines: Option<Late<bool>>,
}

pub(super) fn reader(table: &mut Table<'_>) -> Option<Box<dyn ReaderPlan>> {
    let path = table.required("path", Late::read);
    let types = table.optional("types", |node| node.entries(|node| column_entry(node, Late::read)));
    Some(Box::new(CsvReaderPlan {
        types: types.unwrap_or_default(),
        names: table.optional("names", |node| Some((node.list(Late::read)?, node.key_place()))),
        delimiter: table.optional("delimiter", Late::read),
        max_record_bytes: table.optional("max-record-bytes", Late::read),
        max_columns: table.optional("max-columns", Late::read),
        keep_blank_lines: table.optional("keep-blank-lines", Late::read),
        path: path?,
    }))
}

impl CsvReaderPlan {
    fn opener(&self, binder: &mut Binder<'_>) -> Option<impl Fn() -> CsvReader + use<>> {
        let path = binder.path(&self.path);
        let types = binder.entries(&self.types);
        let names = self.names.as_ref().map_or(Some(None), |(list, _)| binder.list(list).map(Some));
        let delimiter = binder.optional(&self.delimiter);
        let max_bytes = binder.optional(&self.max_record_bytes);
        let max_columns = binder.optional(&self.max_columns);
        let keep_blank_lines = binder.optional(&self.keep_blank_lines)?;
        let (path, types, names) = (path?, types?, names?);
        let (delimiter, max_bytes, max_columns) = (delimiter?, max_bytes?, max_columns?);
        Some(move || {
            let reader = CsvReader::open(&path).types(types.clone());
            let reader = with(reader, names.clone(), |reader, names| reader.names(names));
            let reader = with(reader, delimiter, |reader, delimiter| reader.delimiter(delimiter.0));
            let reader = with(reader, max_bytes, |reader, max| reader.max_record_bytes(max.get()));
            let reader = with(reader, keep_blank_lines, CsvReader::keep_blank_lines);
            with(reader, max_columns, |reader, max| reader.max_columns(max.get()))
        })
    }
}

impl ReaderPlan for CsvReaderPlan {
    fn bind(
        &self,
        binder: &mut Binder<'_>,
        _: &Connections,
        downstream: Option<Downstream>,
    ) -> Option<Step> {
        let open = self.opener(binder)?;
        Some(downstream?.behind(move |_| Ok(open())))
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

    fn header(&self, binder: &mut Binder<'_>) -> Option<(Result<Schema>, &Place)> {
        let path = binder.path(&self.path)?;
        // Looking into a pipe would wait for its writer, and take what the step must read.
        let obstacle = match path.metadata() {
            Ok(found) if found.is_file() => {
                return Some((self.opener(binder)?().columns(), &self.path.place));
            }
            Ok(_) => "is not a regular file".to_owned(),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                "does not exist".to_owned()
            }
            Err(error) => format!("cannot be read: {error}"),
        };
        binder.note(format!("{} {obstacle}, so its columns are not checked", path.display()));
        None
    }
}

struct CsvWriterPlan {
    path: Late<String>,
    delimiter: Option<Late<Delimiter>>,
    overwrite: Option<Late<bool>>,
}

pub(super) fn writer(table: &mut Table<'_>) -> Option<Box<dyn WriterPlan>> {
    let path = table.required("path", Late::read);
    Some(Box::new(CsvWriterPlan {
        delimiter: table.optional("delimiter", Late::read),
        overwrite: table.optional("overwrite", Late::read),
        path: path?,
    }))
}

impl Target for CsvWriterPlan {
    fn connection(&self) -> Option<&Connection> {
        None
    }

    fn delivery(&self, decider: &str) -> (Guarantee, String) {
        let reason =
            format!("the checkpoint commits in {decider}, and a restart cuts the file back to it");
        (Guarantee::ExactlyOnce, reason)
    }
}

impl WriterPlan for CsvWriterPlan {
    fn bind(&self, binder: &mut Binder<'_>, _: &Connections) -> Option<NewWriter> {
        let path = binder.stored(&self.path).map(|path| self.path.place.folder().join(path));
        let delimiter = binder.optional(&self.delimiter);
        let overwrite = binder.optional(&self.overwrite);
        let (path, delimiter, overwrite) = (path?, delimiter?, overwrite?);
        Some(Box::new(move |_| {
            let writer = CsvWriter::create(&path);
            let writer = with(writer, delimiter, |writer, delimiter| writer.delimiter(delimiter.0));
            Ok(Box::new(with(writer, overwrite, CsvWriter::overwrite)))
        }))
    }
}
