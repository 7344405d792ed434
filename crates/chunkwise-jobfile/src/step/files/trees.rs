//! The `jsonl`, `json` and `xml` readers and writers.

use std::num::NonZeroUsize;
use std::sync::Arc;

use chunkwise_core::{Column, Error, Result, Schema};
use chunkwise_files::{
    Encoding, Input, JsonReader, JsonWriter, Spelling, Syntax, TreeField, TreeReader, XmlReader,
    XmlWriter,
};

use super::spelling::{SpellingPlan, TypePlan};
use super::{Creator, InputFormat, Opener, OutputPlan, file_reader};
use crate::binder::Binder;
use crate::document::{Node, Place, Table};
use crate::late::{Late, with};
use crate::step::processor::column_entry;
use crate::step::{Declared, ReaderPlan, WriterPlan};

type Entries = Vec<(String, Late<String>)>;

pub(in crate::step) struct FieldPlan {
    name: Late<String>,
    path: Option<Late<String>>,
    ty: TypePlan,
}

impl FieldPlan {
    /// The `fields` of a reader that has these `types`.
    pub fn read_all(
        table: &mut Table<'_>,
        types: &[(String, TypePlan)],
    ) -> Option<(Vec<Self>, Place)> {
        table.optional("fields", |node| match types.is_empty() {
            false => node.refuse(
                Error::config("`types` and `fields` cannot both be set")
                    .with_hint("give each field its `type`"),
            ),
            true => Some((node.list(Self::read)?, node.key_place())),
        })
    }

    pub fn bind(&self, spelling: Option<&Spelling>, binder: &mut Binder<'_>) -> Option<TreeField> {
        let (name, path) = (binder.get(&self.name), binder.optional(&self.path));
        let (ty, own) = self.ty.bind(spelling, binder)?;
        Some(with(TreeField::new(name?, ty).spelling(own), path?, TreeField::at))
    }

    pub fn column(&self, binder: &mut Binder<'_>) -> Option<Column> {
        Some(Column::new(binder.get(&self.name)?, binder.get(&self.ty.ty)?))
    }

    fn read(node: Node<'_>) -> Option<Self> {
        let place = node.place();
        node.table("a field", |table| {
            let (name, path) =
                (table.required("name", Late::read), table.optional("path", Late::read));
            let ty = TypePlan::of_field(table, place);
            Some(Self { name: name?, path, ty })
        })
    }
}

/// `B` fills in the format's own settings.
struct TreePlan<B> {
    format: B,
    types: Vec<(String, TypePlan)>,
    fields: Option<(Vec<FieldPlan>, Place)>,
    spelling: SpellingPlan,
    encoding: Option<Late<Encoding>>,
    limits: [Option<Late<NonZeroUsize>>; 3],
}

fn tree_reader<S: Syntax>(
    table: &mut Table<'_>,
    format: impl Fn(&mut Binder<'_>) -> Option<Opener<TreeReader<S>>> + Send + Sync + 'static,
) -> Option<Box<dyn ReaderPlan>> {
    let types = TypePlan::read_all(table);
    let fields = FieldPlan::read_all(table, &types);
    let plan = TreePlan {
        format,
        types,
        fields,
        spelling: SpellingPlan::of_file(table),
        encoding: table.optional("encoding", Late::read),
        limits: ["max-record-bytes", "max-columns", "max-nesting"]
            .map(|key| table.optional(key, Late::read)),
    };
    file_reader(Some(plan), table)
}

impl<S, B> InputFormat for TreePlan<B>
where
    S: Syntax,
    B: Fn(&mut Binder<'_>) -> Option<Opener<TreeReader<S>>> + Send + Sync + 'static,
{
    type Reader = TreeReader<S>;

    fn bind(&self, binder: &mut Binder<'_>) -> Option<Opener<TreeReader<S>>> {
        let (open, spelling) = ((self.format)(binder), self.spelling.bind(binder));
        let types = TypePlan::bind_all(&self.types, spelling.as_ref(), binder);
        let fields = binder.if_any(&self.fields, |(fields, _), binder| {
            binder.each(fields, |binder, field| field.bind(spelling.as_ref(), binder))
        });
        let [bytes, columns, nesting] = self.limits.each_ref().map(|max| binder.optional(max));
        let encoding = binder.optional(&self.encoding)?;
        let (open, spelling, types, fields) = (open?, spelling?, types?, fields?);
        let (bytes, columns, nesting) = (bytes?, columns?, nesting?);
        let open: Opener<_> = Arc::new(move |input| {
            let reader =
                with(open(input).spelling(spelling.clone()), encoding, TreeReader::encoding);
            let reader = (types.iter().cloned())
                .fold(reader, |reader, (name, ty, own)| reader.column(name, ty, own));
            let reader = with(reader, fields.clone(), TreeReader::fields);
            let reader = with(reader, bytes, |reader, max| reader.max_record_bytes(max.get()));
            let reader = with(reader, columns, |reader, max| reader.max_columns(max.get()));
            with(reader, nesting, |reader, max| reader.max_nesting(max.get()))
        });
        if let Some((_, place)) = &self.fields {
            // With `fields`, this checks their paths and looks at no file.
            binder.accept(place, open(Input::from("")).columns().map(drop))?;
        }
        Some(open)
    }

    fn declared(&self, binder: &mut Binder<'_>) -> Option<Declared> {
        let Some((fields, _)) = &self.fields else { return Some(Declared::Surveyed) };
        let columns = binder.each(fields, |binder, field| field.column(binder));
        Schema::new(columns?).ok().map(Declared::All)
    }

    fn header(reader: TreeReader<S>) -> Option<Result<Schema>> {
        Some(reader.columns())
    }

    fn is_empty(reader: &TreeReader<S>) -> bool {
        reader.is_empty()
    }

    fn following(reader: TreeReader<S>, open: &TreeReader<S>) -> TreeReader<S> {
        reader.following(open)
    }
}

fn namespaces(table: &mut Table<'_>) -> Entries {
    let entry = |node: Node<'_>| Some((node.key().to_owned(), Late::read(node)?));
    table.optional("namespaces", |node| node.entries(entry)).unwrap_or_default()
}

fn paths(table: &mut Table<'_>) -> Entries {
    let paths = table.optional("paths", |node| node.entries(|node| column_entry(node, Late::read)));
    paths.unwrap_or_default()
}

pub(crate) fn jsonl_reader(table: &mut Table<'_>) -> Option<Box<dyn ReaderPlan>> {
    tree_reader(table, |_| Some(Arc::new(JsonReader::lines)))
}

pub(crate) fn json_reader(table: &mut Table<'_>) -> Option<Box<dyn ReaderPlan>> {
    let records = table.optional("records", Late::<String>::read);
    tree_reader(table, move |binder| {
        let records = binder.optional(&records)?;
        Some(Arc::new(move |input| {
            with(JsonReader::array(input), records.clone(), JsonReader::records)
        }))
    })
}

pub(crate) fn xml_reader(table: &mut Table<'_>) -> Option<Box<dyn ReaderPlan>> {
    let (records, namespaces) =
        (table.optional("records", Late::<String>::read), namespaces(table));
    let may_be_none = table.optional("allow-no-records", Late::read);
    tree_reader(table, move |binder| {
        let (records, namespaces) = (binder.optional(&records), binder.entries(&namespaces));
        let (may_be_none, records, namespaces) =
            (binder.optional(&may_be_none)?, records?, namespaces?);
        Some(Arc::new(move |input| {
            let reader = XmlReader::open(input).namespaces(namespaces.clone());
            let reader = with(reader, may_be_none, XmlReader::allow_no_records);
            with(reader, records.clone(), XmlReader::records)
        }))
    })
}

pub(crate) fn jsonl_writer(table: &mut Table<'_>) -> Option<Box<dyn WriterPlan>> {
    let paths = paths(table);
    let format = move |binder: &mut Binder<'_>| -> Option<Creator<_>> {
        let paths = binder.entries(&paths)?;
        Some(Box::new(move |path| JsonWriter::lines(path).paths(paths.clone())))
    };
    OutputPlan::read(Some(format), table)
}

pub(crate) fn json_writer(table: &mut Table<'_>) -> Option<Box<dyn WriterPlan>> {
    let (records, paths) = (table.optional("records", Late::<String>::read), paths(table));
    let format = move |binder: &mut Binder<'_>| -> Option<Creator<_>> {
        let (records, paths) = (binder.optional(&records), binder.entries(&paths));
        let (records, paths) = (records?, paths?);
        Some(Box::new(move |path| {
            with(JsonWriter::array(path).paths(paths.clone()), records.clone(), JsonWriter::records)
        }))
    };
    OutputPlan::read(Some(format), table)
}

pub(crate) fn xml_writer(table: &mut Table<'_>) -> Option<Box<dyn WriterPlan>> {
    let (records, paths) = (table.optional("records", Late::<String>::read), paths(table));
    let (namespaces, nil) = (namespaces(table), table.optional("nil", Late::read));
    let format = move |binder: &mut Binder<'_>| -> Option<Creator<_>> {
        let (records, nil) = (binder.optional(&records), binder.optional(&nil));
        let (paths, namespaces) = (binder.entries(&paths), binder.entries(&namespaces));
        let (records, nil, paths, namespaces) = (records?, nil?, paths?, namespaces?);
        Some(Box::new(move |path| {
            let writer =
                XmlWriter::create(path).paths(paths.clone()).namespaces(namespaces.clone());
            with(with(writer, nil, XmlWriter::nil), records.clone(), XmlWriter::records)
        }))
    };
    OutputPlan::read(Some(format), table)
}
