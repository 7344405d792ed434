//! `encoding`, and the keys that say how a file or a column spells its values.

use chunkwise_core::Type;
use chunkwise_files::{Encoding, Spelling};
use jiff::tz::TimeZone;

use crate::binder::Binder;
use crate::document::{Node, Place, Table};
use crate::late::{AnyText, Late, Setting, with};
use crate::step::processor::column_entry;

impl Setting for Encoding {
    const EXPECTED: &str = "an encoding such as `utf-8`, `utf-16`, `latin-1`, `windows-1252`, `cp949`, `shift_jis` or `cp037`";

    fn from_text(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

impl Setting for char {
    const EXPECTED: &str = "one character";

    fn from_text(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

impl Setting for TimeZone {
    const EXPECTED: &str = "a time zone such as `UTC` or `America/Sao_Paulo`";

    fn from_text(text: &str) -> Option<Self> {
        Self::get(text).ok().filter(|zone| !zone.is_unknown())
    }
}

#[derive(Default)]
pub(in crate::step) struct SpellingPlan {
    format: Option<Late<String>>,
    decimal_mark: Option<Late<char>>,
    thousands_mark: Option<Late<char>>,
    null_values: Option<Vec<Late<AnyText>>>,
    time_zone: Option<Late<TimeZone>>,
}

impl SpellingPlan {
    pub fn of_file(table: &mut Table<'_>) -> Self {
        Self {
            format: None,
            decimal_mark: table.optional("decimal-mark", Late::read),
            thousands_mark: table.optional("thousands-mark", Late::read),
            null_values: table.optional("null-values", |node| node.any_number(Late::read)),
            time_zone: table.optional("time-zone", Late::read),
        }
    }

    pub fn of_column(table: &mut Table<'_>) -> Self {
        Self { format: table.optional("format", Late::read), ..Self::of_file(table) }
    }

    pub fn bind(&self, binder: &mut Binder<'_>) -> Option<Spelling> {
        let (format, zone) = (binder.optional(&self.format), binder.optional(&self.time_zone));
        let (decimal, thousands) =
            (binder.optional(&self.decimal_mark), binder.optional(&self.thousands_mark));
        let nulls = binder.if_any(&self.null_values, |nulls, binder| binder.list(nulls))?;
        let spelling =
            with(with(Spelling::default(), format?, Spelling::format), zone?, Spelling::time_zone);
        let spelling = with(
            with(spelling, decimal?, Spelling::decimal_mark),
            thousands?,
            Spelling::thousands_mark,
        );
        Some(with(spelling, nulls, |spelling, nulls| {
            spelling.null_values(nulls.into_iter().map(|null| null.0))
        }))
    }
}

/// An entry of `types`: a type's name, or a table of `type` and the column's own spelling.
pub(in crate::step) struct TypePlan {
    pub ty: Late<Type>,
    spelling: SpellingPlan,
    pub place: Place,
}

impl TypePlan {
    /// The entries of `types`.
    pub fn read_all(table: &mut Table<'_>) -> Vec<(String, Self)> {
        let types =
            table.optional("types", |node| node.entries(|node| column_entry(node, Self::read)));
        types.unwrap_or_default()
    }

    pub fn bind_all(
        types: &[(String, Self)],
        file: Option<&Spelling>,
        binder: &mut Binder<'_>,
    ) -> Option<Vec<(String, Type, Spelling)>> {
        binder.each(types, |binder, (name, plan)| {
            plan.bind(file, binder).map(|(ty, own)| (name.clone(), ty, own))
        })
    }

    pub fn read(node: Node<'_>) -> Option<Self> {
        let place = node.place();
        if !node.value().is_table() {
            return Some(Self { ty: Late::read(node)?, spelling: SpellingPlan::default(), place });
        }
        node.table("a column's type", |table| {
            let spelling = SpellingPlan::of_column(table);
            Some(Self { ty: table.required("type", Late::read)?, spelling, place })
        })
    }

    /// From the table of a field, which is text unless that has a `type`.
    pub fn of_field(table: &mut Table<'_>, place: Place) -> Self {
        let ty = table.optional("type", Late::read);
        let ty = ty.unwrap_or_else(|| Late::by_default(Type::Text, place.clone()));
        Self { ty, spelling: SpellingPlan::of_column(table), place }
    }

    /// Its type, and its spelling in a `file` of that one. Its settings are bound also without that.
    pub fn bind(
        &self,
        file: Option<&Spelling>,
        binder: &mut Binder<'_>,
    ) -> Option<(Type, Spelling)> {
        let (ty, spelling) = (binder.get(&self.ty), self.spelling.bind(binder));
        let (ty, spelling) = (ty?, spelling?.or(file?));
        binder.accept(&self.place, spelling.check(ty)).map(|()| (ty, spelling))
    }
}
