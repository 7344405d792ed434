//! `fields`, and the keys that say how a fixed-width file is cut into records.

use std::num::NonZeroUsize;

use chunkwise_core::Type;
use chunkwise_files::{Align, Boundary, Encoding, Field, Framing, Sign, Spelling, Usage};

use super::spelling::SpellingPlan;
use crate::binder::Binder;
use crate::document::{Node, Table};
use crate::late::{Late, Setting, with};

/// Makes a setting of some words.
macro_rules! words {
    ($ty:ty, $expected:literal, $($word:pat => $choice:ident),*) => {
        impl Setting for $ty {
            const EXPECTED: &str = $expected;

            fn from_text(text: &str) -> Option<Self> {
                match &*text.to_ascii_lowercase() {
                    $($word => Some(Self::$choice),)*
                    _ => None,
                }
            }
        }
    };
}

words!(Align, "`left` or `right`", "left" => Left, "right" => Right);
words!(Usage, "`display`, `comp-3` or `comp`", "display" => Display, "comp-3" | "packed" => Packed, "comp" | "binary" => Binary);
words!(Sign, "`minus`, `none`, `leading`, `trailing`, `overpunch` or `leading-overpunch`",
    "minus" => Minus, "none" => None, "leading" => Leading, "trailing" => Trailing,
    "overpunch" => Overpunch, "leading-overpunch" => LeadingOverpunch);
words!(Boundary, "`lines`, `none`, `lines-or-none`, `rdw` or `rdw-exclusive`",
    "lines" => Lines, "none" => None, "lines-or-none" => LinesOrNone, "rdw" => Rdw,
    "rdw-exclusive" => RdwExclusive);

/// The keys of a field that is read. One that is written has more.
pub(super) struct FieldPlan {
    name: Option<Late<String>>,
    start: Option<Late<NonZeroUsize>>,
    width: Option<Late<NonZeroUsize>>,
    ty: Option<Late<Type>>,
    scale: Option<Late<u8>>,
    usage: Option<Late<Usage>>,
    sign: Option<Late<Sign>>,
    align: Option<Late<Align>>,
    pad: Option<Late<char>>,
    spelling: SpellingPlan,
}

impl FieldPlan {
    /// A reader's `fields`.
    pub fn read_all(node: Node<'_>) -> Option<Vec<Self>> {
        node.list(|node| node.table("a field", |table| Some(Self::read(table, &["name", "width"]))))
    }

    /// `required` are among `name` and `width`.
    pub fn read(table: &mut Table<'_>, required: &[&'static str]) -> Self {
        for key in required {
            table.required(key, Some);
        }
        Self {
            name: table.optional("name", Late::read),
            start: table.optional("start", Late::read),
            width: table.optional("width", Late::read),
            ty: table.optional("type", Late::read),
            scale: table.optional("scale", Late::read),
            usage: table.optional("usage", Late::read),
            sign: table.optional("sign", Late::read),
            align: table.optional("align", Late::read),
            pad: table.optional("pad", Late::read),
            spelling: SpellingPlan::of_column(table),
        }
    }

    /// Those of its keys that suit a cell of a delimited record.
    pub fn read_cell(table: &mut Table<'_>) -> Self {
        let (start, width, ty, scale, usage, sign, align, pad) = Default::default();
        let (name, spelling) = (table.optional("name", Late::read), SpellingPlan::of_column(table));
        Self { name, start, width, ty, scale, usage, sign, align, pad, spelling }
    }

    /// The fields in a `file` of that spelling. Their settings are bound also without that.
    pub fn bind_all(
        plans: &[Self],
        file: Option<&Spelling>,
        binder: &mut Binder<'_>,
    ) -> Option<Vec<Field>> {
        binder.each(plans, |binder, plan| plan.bind(file, binder))
    }

    pub fn bind(&self, file: Option<&Spelling>, binder: &mut Binder<'_>) -> Option<Field> {
        let (name, start, width) = (
            binder.optional(&self.name),
            binder.optional(&self.start),
            binder.optional(&self.width),
        );
        let (ty, scale, usage) =
            (binder.optional(&self.ty), binder.optional(&self.scale), binder.optional(&self.usage));
        let (sign, align, pad) =
            (binder.optional(&self.sign), binder.optional(&self.align), binder.optional(&self.pad));
        let spelling = self.spelling.bind(binder)?.or(file?);
        let field = Field::new(name?.unwrap_or_default(), width?.map_or(0, NonZeroUsize::get))
            .spelling(spelling);
        let field =
            with(with(field, start?.map(NonZeroUsize::get), Field::start), ty?, Field::of_type);
        let field = with(with(field, scale?, Field::scale), usage?, Field::usage);
        Some(with(with(with(field, sign?, Field::sign), align?, Field::align), pad?, Field::pad))
    }
}

#[derive(Default)]
pub(super) struct FramingPlan {
    encoding: Option<Late<Encoding>>,
    boundary: Option<Late<Boundary>>,
    record_length: Option<Late<NonZeroUsize>>,
    max_record_bytes: Option<Late<NonZeroUsize>>,
    max_columns: Option<Late<NonZeroUsize>>,
    pad_short_lines: Option<Late<bool>>,
    skip_lines: Option<Late<u64>>,
}

impl FramingPlan {
    pub fn of_writer(table: &mut Table<'_>) -> Self {
        Self {
            encoding: table.optional("encoding", Late::read),
            boundary: table.optional("framing", Late::read),
            record_length: table.optional("record-length", Late::read),
            max_record_bytes: table.optional("max-record-bytes", Late::read),
            max_columns: table.optional("max-columns", Late::read),
            ..Self::default()
        }
    }

    pub fn of_reader(table: &mut Table<'_>) -> Self {
        Self {
            pad_short_lines: table.optional("pad-short-lines", Late::read),
            skip_lines: table.optional("skip-lines", Late::read),
            ..Self::of_writer(table)
        }
    }

    pub fn bind(&self, binder: &mut Binder<'_>) -> Option<Framing> {
        let (encoding, boundary) =
            (binder.optional(&self.encoding), binder.optional(&self.boundary));
        let (pads, skipped) =
            (binder.optional(&self.pad_short_lines), binder.optional(&self.skip_lines));
        let [length, max_bytes, max_columns] =
            [&self.record_length, &self.max_record_bytes, &self.max_columns]
                .map(|late| binder.optional(late).map(|size| size.map(NonZeroUsize::get)));
        let framing = with(
            with(Framing::default(), encoding?, Framing::encoding),
            boundary?,
            Framing::boundary,
        );
        let framing =
            with(with(framing, length?, Framing::record_length), pads?, Framing::pad_short_lines);
        let framing = with(framing, skipped?, Framing::skip_lines);
        Some(with(
            with(framing, max_bytes?, Framing::max_record_bytes),
            max_columns?,
            Framing::max_columns,
        ))
    }
}
