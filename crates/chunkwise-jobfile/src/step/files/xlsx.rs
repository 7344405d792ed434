//! The `xlsx` reader.

use std::num::NonZeroUsize;
use std::sync::Arc;

use chunkwise_core::{Result, Schema};
use chunkwise_files::XlsxReader;

use super::csv::{LineCount, declared};
use super::spelling::{SpellingPlan, TypePlan};
use super::{InputFormat, Opener, file_reader};
use crate::binder::Binder;
use crate::document::{Place, Table};
use crate::late::{Late, with};
use crate::step::{Declared, ReaderPlan};

struct XlsxPlan {
    sheet: Option<Late<String>>,
    types: Vec<(String, TypePlan)>,
    names: Option<(Vec<Late<String>>, Place)>,
    spelling: SpellingPlan,
    skipped: [Option<Late<LineCount>>; 2],
    limits: [Option<Late<NonZeroUsize>>; 4],
}

pub(crate) fn reader(table: &mut Table<'_>) -> Option<Box<dyn ReaderPlan>> {
    let plan = XlsxPlan {
        sheet: table.optional("sheet", Late::read),
        types: TypePlan::read_all(table),
        names: table.optional("names", |node| Some((node.list(Late::read)?, node.key_place()))),
        spelling: SpellingPlan::of_file(table),
        skipped: ["skip-lines", "skip-footer"].map(|key| table.optional(key, Late::read)),
        limits: ["max-record-bytes", "max-columns", "max-shared-bytes", "max-unpack-ratio"]
            .map(|key| table.optional(key, Late::read)),
    };
    file_reader(Some(plan), table)
}

impl InputFormat for XlsxPlan {
    type Reader = XlsxReader;

    fn bind(&self, binder: &mut Binder<'_>) -> Option<Opener<XlsxReader>> {
        let (sheet, spelling) = (binder.optional(&self.sheet), self.spelling.bind(binder));
        let types = TypePlan::bind_all(&self.types, spelling.as_ref(), binder);
        let names = binder.if_any(&self.names, |(names, _), binder| binder.list(names));
        let [top, footer] =
            self.skipped.each_ref().map(|lines| Some(binder.optional(lines)?.map(|lines| lines.0)));
        let [bytes, columns, shared, ratio] =
            self.limits.each_ref().map(|max| Some(binder.optional(max)?.map(NonZeroUsize::get)));
        let (sheet, spelling, types, names, top, footer) =
            (sheet?, spelling?, types?, names?, top?, footer?);
        let (bytes, columns, shared, ratio) = (bytes?, columns?, shared?, ratio?);
        let called = binder.called.clone();
        Some(Arc::new(move |input| {
            let reader = XlsxReader::open(input).spelling(spelling.clone()).called(&called);
            let reader = types
                .iter()
                .cloned()
                .fold(reader, |reader, (name, ty, own)| reader.column(name, ty, own));
            let reader = with(reader, sheet.clone(), XlsxReader::sheet);
            let reader = with(reader, names.clone(), XlsxReader::names);
            let reader = with(reader, top, XlsxReader::skip_lines);
            let reader = with(reader, footer, XlsxReader::skip_footer);
            let reader = with(reader, bytes, XlsxReader::max_record_bytes);
            let reader = with(reader, columns, XlsxReader::max_columns);
            let reader = with(reader, shared, XlsxReader::max_shared_bytes);
            with(reader, ratio, |reader, ratio| reader.max_unpack_ratio(ratio as u64))
        }))
    }

    fn declared(&self, binder: &mut Binder<'_>) -> Option<Declared> {
        declared(&self.types, &self.names, binder)
    }

    fn header(reader: XlsxReader) -> Option<Result<Schema>> {
        Some(reader.columns())
    }
}
