//! The `lines` writer.

use std::num::NonZeroUsize;

use chunkwise_files::{Aggregator, Encoding, LinesFormat, LinesWriter};

use super::{at_most_one, only_with, spring_names};
use crate::binder::Binder;
use crate::document::Table;
use crate::late::{AnyText, Late, with};
use crate::step::WriterPlan;
use crate::step::files::{Creator, OutputPlan};

type Printer = fn() -> Aggregator;

const PRINTERS: [(&str, Printer); 3] =
    [("text", Aggregator::text), ("field-set", Aggregator::field_set), ("map", Aggregator::map)];

pub(crate) fn writer(table: &mut Table<'_>) -> Option<Box<dyn WriterPlan>> {
    at_most_one(table, &["format", "print-as", "delimiter"]);
    only_with(table, &["quote"], &["delimiter"]);
    only_with(table, &["spring-files-name"], &["split-rows"]);
    let texts =
        ["delimiter", "quote", "line-end"].map(|key| table.optional(key, Late::<AnyText>::read));
    let format = table.optional("format", Late::<String>::read);
    let printer = table.optional("print-as", |node| node.choice("Java type", &PRINTERS));
    let columns = table.optional("columns", |node| node.list(Late::<String>::read));
    let encoding = table.optional("encoding", Late::<Encoding>::read);
    let lengths =
        ["min-length", "max-length"].map(|key| table.optional(key, Late::<NonZeroUsize>::read));
    let switches = ["unpack", "append", "keep-empty", "create-folder"]
        .map(|key| table.optional(key, Late::<bool>::read));
    let names = ["spring-name", "spring-files-name"].map(|key| spring_names(table, key));
    let bind = move |binder: &mut Binder<'_>| -> Option<Creator<LinesFormat>> {
        let [delimiter, quote, line_end] =
            texts.each_ref().map(|it| Some(binder.optional(it)?.map(|text| text.0)));
        let formatted = binder.if_any(&format, |format, binder| {
            let parsed = Aggregator::format(&binder.get(format)?);
            binder.accept(&format.place, parsed)
        });
        let columns = binder.if_any(&columns, |columns, binder| binder.list(columns));
        let [least, most] =
            lengths.each_ref().map(|it| Some(binder.optional(it)?.map(NonZeroUsize::get)));
        let [unpacks, appends, keeps_empty, creates] =
            switches.each_ref().map(|it| binder.optional(it));
        let [names, files_names] = names.each_ref().map(|names| binder.list(names));
        let (encoding, columns, line_end) = (binder.optional(&encoding)?, columns?, line_end?);
        let (unpacks, appends, keeps_empty, creates) = (unpacks?, appends?, keeps_empty?, creates?);
        let (length, names, files_names) =
            (least?.unwrap_or(0)..=most?.unwrap_or(usize::MAX), names?, files_names?);
        let delimited = Aggregator::delimited(
            delimiter?.unwrap_or_else(|| ",".to_owned()),
            quote?.unwrap_or_default(),
        );
        let aggregator = formatted?.or(printer.map(|printer| printer())).unwrap_or(delimited);
        Some(Box::new(move |path| {
            let writer =
                LinesWriter::create(path).aggregator(aggregator.clone()).length(length.clone());
            let writer = with(writer, columns.clone(), LinesWriter::columns);
            let writer = with(writer, unpacks, LinesWriter::unpack);
            let writer = with(writer, encoding, LinesWriter::encoding);
            let writer = with(writer, line_end.clone(), LinesWriter::line_end);
            let writer = with(writer, appends, LinesWriter::append);
            let writer = with(writer, keeps_empty, LinesWriter::keep_empty);
            with(writer, creates, LinesWriter::create_folder)
                .spring_names(names.clone(), files_names.clone())
        }))
    };
    OutputPlan::read(Some(bind), table)
}
