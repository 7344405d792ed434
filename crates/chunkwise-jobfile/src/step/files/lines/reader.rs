//! The `lines` reader.

use std::num::NonZeroUsize;
use std::sync::Arc;

use chunkwise_files::{Encoding, Files, LinesReader, RecordEnd};

use super::layout::{CUTS, LayoutPlan};
use super::{at_most_one, only_with, spring_names};
use crate::binder::Binder;
use crate::document::{Node, Place, Table};
use crate::late::{Late, with};
use crate::step::files::input::Arrange;
use crate::step::files::{InputFormat, Opener, file_reader};
use crate::step::{Declared, ReaderPlan};

struct LinesPlan {
    layouts: Vec<LayoutPlan>,
    end: Option<EndPlan>,
    encoding: Option<Late<Encoding>>,
    comments: Vec<Late<String>>,
    counts: [Option<Late<u64>>; 3],
    limits: [Option<Late<NonZeroUsize>>; 2],
    switches: [Option<Late<bool>>; 3],
    others: Vec<Late<String>>,
    sorts: Option<Late<bool>>,
    no_match_is_empty: Option<Late<bool>>,
    spring_names: [Vec<Late<String>>; 2],
    place: Place,
}

pub(crate) fn reader(table: &mut Table<'_>) -> Option<Box<dyn ReaderPlan>> {
    CUTS.iter().chain(&["names", "trim"]).for_each(|key| at_most_one(table, &["layouts", key]));
    at_most_one(table, &["intake", "more-paths"]);
    at_most_one(table, &["allow-no-files", "more-paths"]);
    only_with(table, &["spring-files-name"], &["spring-name"]);
    only_with(table, &["sort-paths"], &["more-paths"]);
    let own = LayoutPlan::of(table);
    let plan = LinesPlan {
        layouts: table.optional("layouts", |node| node.list(LayoutPlan::read)).unwrap_or(vec![own]),
        end: table.optional("record-end", EndPlan::read),
        encoding: table.optional("encoding", Late::read),
        comments: table
            .optional("comments", |node| node.any_number(Late::read))
            .unwrap_or_default(),
        counts: ["skip-lines", "skip-records", "end-after"]
            .map(|key| table.optional(key, Late::read)),
        limits: ["max-record-bytes", "max-columns"].map(|key| table.optional(key, Late::read)),
        switches: ["packed", "missing-is-empty", "loose-names"]
            .map(|key| table.optional(key, Late::read)),
        others: table
            .optional("more-paths", |node| node.one_or_more(Late::read_path))
            .unwrap_or_default(),
        sorts: table.optional("sort-paths", Late::read),
        no_match_is_empty: table.optional("no-match-is-empty", Late::read),
        spring_names: ["spring-name", "spring-files-name"].map(|key| spring_names(table, key)),
        place: table.node.place(),
    };
    file_reader(Some(plan), table)
}

impl InputFormat for LinesPlan {
    type Reader = LinesReader;

    fn bind(&self, binder: &mut Binder<'_>) -> Option<Opener<LinesReader>> {
        let [packs, may_be_missing, is_loose] =
            self.switches.each_ref().map(|it| binder.optional(it));
        let is_loose = is_loose.map(|is_loose| is_loose == Some(true));
        let layouts =
            binder.each(&self.layouts, |binder, plan| plan.bind(is_loose == Some(true), binder));
        let end = binder.if_any(&self.end, EndPlan::bind);
        let (encoding, comments) = (binder.optional(&self.encoding), binder.list(&self.comments));
        let [heading, skipped, most] = self.counts.each_ref().map(|count| binder.optional(count));
        let [bytes, columns] =
            self.limits.each_ref().map(|max| Some(binder.optional(max)?.map(NonZeroUsize::get)));
        let (packs, may_be_missing, _) = (packs?, may_be_missing?, is_loose?);
        let (layouts, end, encoding, comments) = (layouts?, end?, encoding?, comments?);
        let (heading, skipped, most, bytes, columns) =
            (heading?, skipped?, most?, bytes?, columns?);
        Some(Arc::new(move |input| {
            let reader = LinesReader::open(input).comments(comments.clone());
            let reader = (layouts.iter().cloned())
                .fold(reader, |reader, (pattern, cut)| reader.layout(pattern, cut));
            let reader = with(reader, end.clone(), LinesReader::record_end);
            let reader = with(reader, encoding, LinesReader::encoding);
            let reader = with(reader, packs, LinesReader::packed);
            let reader = with(reader, may_be_missing, LinesReader::missing_is_empty);
            let reader = with(reader, heading, LinesReader::skip_lines);
            let reader = with(reader, skipped, LinesReader::skip_records);
            let reader = with(reader, most, LinesReader::end_after);
            let reader = with(reader, bytes, LinesReader::max_record_bytes);
            with(reader, columns, LinesReader::max_columns)
        }))
    }

    fn arrange(&self, binder: &mut Binder<'_>) -> Option<Arrange<LinesReader>> {
        let others = binder.each(&self.others, |binder, path| binder.path(path));
        let [names, files_names] = self.spring_names.each_ref().map(|names| binder.list(names));
        let (may_be_none, [_, first, _]) =
            (binder.optional(&self.no_match_is_empty)?, &self.counts);
        let (others, names, files_names) = (others?, names?, files_names?);
        let (first, sorts) = (binder.optional(first)?.unwrap_or(0), binder.optional(&self.sorts)?);
        Some(Box::new(move |files| {
            let files = files.also(others.clone(), sorts != Some(false)).spring_names(
                names.clone(),
                files_names.clone(),
                first,
            );
            with(files, may_be_none, Files::no_match_is_empty)
        }))
    }

    fn declared(&self, binder: &mut Binder<'_>) -> Option<Declared> {
        let columns = self.bind(binder)?("".into()).columns();
        binder.accept(&self.place, columns).map(Declared::All)
    }
}

enum EndPlan {
    Braces,
    Unquoted(Box<[Option<Late<String>>; 3]>, Option<Late<bool>>),
}

impl EndPlan {
    fn read(node: Node<'_>) -> Option<Self> {
        if node.value().is_str() {
            return node.choice("record end", &[("braces", ())]).map(|()| Self::Braces);
        }
        node.table("`record-end`", |table| {
            only_with(table, &["trim"], &["suffix"]);
            let marks =
                ["quote", "continuation", "suffix"].map(|key| table.optional(key, Late::read));
            Some(Self::Unquoted(marks.into(), table.optional("trim", Late::read)))
        })
    }

    fn bind(&self, binder: &mut Binder<'_>) -> Option<RecordEnd> {
        let Self::Unquoted(marks, trims) = self else { return Some(RecordEnd::Braces) };
        let [quote, continuation, suffix] = marks.each_ref().map(|mark| binder.optional(mark));
        Some(RecordEnd::Unquoted {
            trim: binder.optional(trims)?.unwrap_or(true),
            quote: quote?.unwrap_or_else(|| "\"".to_owned()),
            continuation: continuation?.unwrap_or_else(|| "\\".to_owned()),
            suffix: suffix?,
        })
    }
}
