//! The fields of a writer, and its headers and trailers.

use chunkwise_core::Error;
use chunkwise_files::{Controlled, Controls, CsvFormat, Field, Placement, Spelling};
use chunkwise_row::{Aggregate, Expr};

use super::fields::FieldPlan;
use super::{Creator, OutputPlan};
use crate::binder::Binder;
use crate::document::{Node, Table};
use crate::facts::expression;
use crate::late::{AnyText, Late, with};
use crate::step::WriterPlan;
use crate::step::group::aggregate;

const PLACEMENTS: [(&str, Placement); 5] = [
    ("file-header", Placement::FileHeader),
    ("group-header", Placement::GroupHeader),
    ("record", Placement::Row),
    ("group-trailer", Placement::GroupTrailer),
    ("file-trailer", Placement::FileTrailer),
];

/// Which keys a field has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Fixed,
    Delimited,
}

enum Computed {
    Value(Expr),
    Aggregate(Aggregate),
}

impl Computed {
    fn read(node: Node<'_>) -> Option<Self> {
        match Aggregate::parse(node.string()?) {
            Ok(_) => aggregate(node).map(|(aggregate, _)| Self::Aggregate(aggregate)),
            Err(_) => expression(node).map(|(expr, _)| Self::Value(expr)),
        }
    }
}

/// A field that is written.
pub(super) struct WrittenPlan {
    field: FieldPlan,
    text: Option<Late<AnyText>>,
    value: Option<Computed>,
    digits: Option<Late<u8>>,
    truncate: Option<Late<bool>>,
    fold_accents: Option<Late<bool>>,
    replacement: Option<Late<AnyText>>,
}

impl WrittenPlan {
    pub fn read_all(node: Node<'_>, kind: Kind) -> Option<Vec<Self>> {
        node.list(|node| node.table("a field", |table| Self::read(table, kind)))
    }

    fn read(table: &mut Table<'_>, kind: Kind) -> Option<Self> {
        let (truncate, fold_accents, replacement) = Default::default();
        let mut plan = Self {
            field: if kind == Kind::Fixed {
                FieldPlan::read(table, &["width"])
            } else {
                FieldPlan::read_cell(table)
            },
            text: table.optional("text", Late::read),
            value: table.optional("value", Computed::read),
            digits: table.optional("digits", Late::read),
            truncate,
            fold_accents,
            replacement,
        };
        if kind == Kind::Fixed {
            plan.truncate = table.optional("truncate", Late::read);
            plan.fold_accents = table.optional("fold-accents", Late::read);
            plan.replacement = table.optional("replacement", Late::read);
        }
        match ["name", "text", "value"].map(|key| table.node.entry(key).is_some()) {
            [false, false, false] => table.needs_one_of(&["name", "text", "value"]),
            [_, true, true] => {
                table.node.refuse(Error::config("a field has `text` or `value`, not both"))
            }
            _ => Some(plan),
        }
    }

    pub fn bind_all(
        plans: &[Self],
        file: Option<&Spelling>,
        binder: &mut Binder<'_>,
    ) -> Option<Vec<Field>> {
        binder.each(plans, |binder, plan| plan.bind(file, binder))
    }

    fn bind(&self, file: Option<&Spelling>, binder: &mut Binder<'_>) -> Option<Field> {
        let (field, digits) = (self.field.bind(file, binder), binder.optional(&self.digits));
        let [text, replacement] = [&self.text, &self.replacement]
            .map(|late| binder.optional(late).map(|text| text.map(|text| text.0)));
        let [truncate, fold_accents] =
            [&self.truncate, &self.fold_accents].map(|late| binder.optional(late));
        let field = match &self.value {
            Some(Computed::Value(expr)) => field?.value(expr.clone()),
            Some(Computed::Aggregate(aggregate)) => field?.aggregate(aggregate.clone()),
            None => with(field?, text?, Field::text),
        };
        let field = with(with(field, digits?, Field::digits), truncate?, Field::truncate);
        Some(with(
            with(field, fold_accents?, Field::fold_accents),
            replacement?,
            Field::replacement,
        ))
    }
}

struct RecordPlan {
    placement: Placement,
    when: Option<Expr>,
    fields: Vec<WrittenPlan>,
}

pub(super) struct ControlsPlan {
    group_by: Vec<Late<String>>,
    records: Vec<RecordPlan>,
}

impl ControlsPlan {
    pub fn read(table: &mut Table<'_>, kind: Kind) -> Self {
        let group_by =
            table.optional("group-by", |node| node.one_or_more(Late::read)).unwrap_or_default();
        let records = PLACEMENTS.into_iter().filter_map(|(key, placement)| {
            let record = |table: &mut Table<'_>| {
                let when = table.optional("when", expression).map(|(when, _)| when);
                Some(RecordPlan {
                    placement,
                    when,
                    fields: table.required("fields", |node| WrittenPlan::read_all(node, kind))?,
                })
            };
            table.optional(key, |node| {
                node.one_or_more(|node| node.table(&format!("`{key}`"), record))
            })
        });
        Self { group_by, records: records.flatten().collect() }
    }

    fn is_empty(&self) -> bool {
        self.group_by.is_empty() && self.records.is_empty()
    }

    /// The controls of a `file` of that spelling. Their settings are bound also without that.
    pub fn bind(&self, file: Option<&Spelling>, binder: &mut Binder<'_>) -> Option<Controls> {
        let group_by = binder.list(&self.group_by);
        let fields = binder.each(&self.records, |binder, record| {
            WrittenPlan::bind_all(&record.fields, file, binder)
        })?;
        let add = |controls: Controls, (record, fields): (&RecordPlan, _)| match &record.when {
            Some(when) => controls.record_when(record.placement, when.clone(), fields),
            None => controls.record(record.placement, fields),
        };
        Some(self.records.iter().zip(fields).fold(Controls::default().group_by(group_by?), add))
    }
}

/// The `csv` writer that `plain` makes, with the headers and trailers of `table`.
pub(super) fn csv_writer(
    plain: impl Fn(&mut Binder<'_>) -> Option<Creator<CsvFormat>> + Send + Sync + 'static,
    table: &mut Table<'_>,
) -> Option<Box<dyn WriterPlan>> {
    let controls = ControlsPlan::read(table, Kind::Delimited);
    if controls.is_empty() {
        return OutputPlan::read(Some(plain), table);
    }
    let format = move |binder: &mut Binder<'_>| -> Option<Creator<Controlled<CsvFormat>>> {
        let (create, controls) =
            plain(binder).zip(controls.bind(Some(&Spelling::default()), binder))?;
        Some(Box::new(move |path| create(path).controls(controls.clone())))
    };
    OutputPlan::read(Some(format), table)
}
