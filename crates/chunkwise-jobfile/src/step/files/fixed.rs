//! The `fixed-width` reader and writer.

use std::num::NonZeroU16;
use std::sync::Arc;

use chunkwise_files::{Controlled, FixedFormat, FixedWidthReader, FixedWidthWriter};

use super::controls::{ControlsPlan, Kind, WrittenPlan};
use super::fields::{FieldPlan, FramingPlan};
use super::records::{self, FixedRecords};
use super::spelling::SpellingPlan;
use super::{Creator, InputFormat, Opener, OutputPlan, file_reader};
use crate::binder::Binder;
use crate::document::{Node, Place, Table};
use crate::late::{Late, Setting, with};
use crate::step::{Declared, ReaderPlan, WriterPlan};

struct FixedReaderPlan {
    fields: Vec<FieldPlan>,
    framing: FramingPlan,
    spelling: SpellingPlan,
    place: Place,
}

pub(crate) fn reader(table: &mut Table<'_>) -> Option<Box<dyn ReaderPlan>> {
    let (framing, spelling) = (FramingPlan::of_reader(table), SpellingPlan::of_file(table));
    if records::are_declared(table) {
        return records::reader(FixedRecords(framing, spelling), table);
    }
    let fields =
        table.required("fields", |node| Some((FieldPlan::read_all(node)?, node.key_place())));
    file_reader(
        fields.map(|(fields, place)| FixedReaderPlan { fields, framing, spelling, place }),
        table,
    )
}

impl InputFormat for FixedReaderPlan {
    type Reader = FixedWidthReader;

    fn bind(&self, binder: &mut Binder<'_>) -> Option<Opener<FixedWidthReader>> {
        let (framing, spelling) = (self.framing.bind(binder), self.spelling.bind(binder));
        let (fields, framing) =
            (FieldPlan::bind_all(&self.fields, spelling.as_ref(), binder)?, framing?);
        Some(Arc::new(move |input| {
            FixedWidthReader::open(input, fields.clone()).framing(framing.clone())
        }))
    }

    fn declared(&self, binder: &mut Binder<'_>) -> Option<Declared> {
        let columns = self.bind(binder)?("".into()).columns();
        binder.accept(&self.place, columns).map(Declared::All)
    }
}

#[derive(Clone, Copy)]
struct LineEnd(&'static str);

impl Setting for LineEnd {
    const EXPECTED: &str = "`lf`, `crlf`, `cr` or `nl`";

    fn from_text(text: &str) -> Option<Self> {
        let ends = [("lf", "\n"), ("crlf", "\r\n"), ("cr", "\r"), ("nl", "\u{85}")];
        ends.into_iter()
            .find(|(name, end)| name.eq_ignore_ascii_case(text) || *end == text)
            .map(|(_, end)| Self(end))
    }
}

fn block(node: Node<'_>) -> Option<(Late<NonZeroU16>, Late<char>)> {
    node.table("`block`", |table| {
        table.required("records", Late::read).zip(table.required("filler", Late::read))
    })
}

pub(crate) fn writer(table: &mut Table<'_>) -> Option<Box<dyn WriterPlan>> {
    let (framing, spelling) = (FramingPlan::of_writer(table), SpellingPlan::of_file(table));
    let line_end: Option<Late<LineEnd>> = table.optional("line-end", Late::read);
    let (controls, block) =
        (ControlsPlan::read(table, Kind::Fixed), table.optional("block", block));
    let fields = table.required("fields", |node| WrittenPlan::read_all(node, Kind::Fixed));
    let format = fields.map(|fields| {
        move |binder: &mut Binder<'_>| -> Option<Creator<Controlled<FixedFormat>>> {
            let (framing, spelling, line_end) =
                (framing.bind(binder), spelling.bind(binder), binder.optional(&line_end));
            let block = binder.if_any(&block, |(records, filler), binder| {
                binder.get(records).zip(binder.get(filler))
            });
            let controls = controls.bind(spelling.as_ref(), binder);
            let fields = WrittenPlan::bind_all(&fields, spelling.as_ref(), binder)?;
            let (framing, line_end, block, controls) = (framing?, line_end?, block?, controls?);
            Some(Box::new(move |path| {
                let writer = FixedWidthWriter::create(path, fields.clone())
                    .framing(framing.clone())
                    .controls(controls.clone());
                let writer = with(writer, line_end, |writer, end| writer.line_end(end.0));
                with(writer, block, |writer, (records, filler)| writer.block(records, filler))
            }))
        }
    });
    OutputPlan::read(format, table)
}
