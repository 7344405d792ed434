//! One type of record, as the user declares it.

use chunkwise_core::Result;
use chunkwise_row::{Aggregate, Expr};

use super::ControlTotal;

/// What a type of record does in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// It begins a row.
    Item,
    /// It joins the item that is declared before it. An item's parts may come in any order.
    Part,
    /// A part that must be its item's last.
    End,
    /// It opens a section, which holds the types declared behind it, and is carried onto their rows.
    Header,
    /// It closes the innermost section that is open where it is declared, or else the file.
    Trailer,
    /// It may stand anywhere, and is passed over.
    Ignored,
}

/// How often a type of record stands in its item, its section or its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Occurs {
    /// The default for a part, and for a header in no other section.
    Once,
    /// Once or not at all.
    Optional,
    /// Once or more.
    AtLeastOnce,
    /// The default for an item, and for a header in another section.
    Any,
}

impl Occurs {
    pub(super) fn is_required(self) -> bool {
        matches!(self, Self::Once | Self::AtLeastOnce)
    }

    pub(super) fn repeats(self) -> bool {
        matches!(self, Self::AtLeastOnce | Self::Any)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Subject {
    Start,
    Position(usize),
    Field(String),
}

/// One type of record, whose fields are `L`s. See [`RecordReader`](super::RecordReader).
///
/// A record has the type whose conditions it meets, and of several the one whose texts are longest. So a
/// type without any takes what is left. If that still leaves several, it has the first that may stand there.
#[derive(Clone, Debug)]
#[must_use]
pub struct RecordType<L> {
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) fields: Vec<L>,
    pub(super) conditions: Vec<(Subject, Vec<String>)>,
    pub(super) of: Option<String>,
    pub(super) occurs: Option<Occurs>,
    pub(super) set: Vec<(String, Aggregate)>,
    pub(super) totals: Vec<(String, ControlTotal)>,
    pub(super) rules: Vec<(Expr, Option<String>)>,
}

impl<L> RecordType<L> {
    /// A type with no fields and no conditions.
    pub fn new(name: impl Into<String>, role: Role) -> Self {
        let (fields, conditions, of, occurs, set, totals, rules) = Default::default();
        Self { name: name.into(), role, fields, conditions, of, occurs, set, totals, rules }
    }

    /// Gives it fields.
    pub fn fields(self, fields: impl IntoIterator<Item = L>) -> Self {
        Self { fields: fields.into_iter().collect(), ..self }
    }

    /// Its records start with one of `texts`.
    pub fn prefix(self, texts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.when(Subject::Start, texts)
    }

    /// Its records have one of `texts` at this byte, or as this cell, counted from 1.
    pub fn match_at(
        self,
        position: usize,
        texts: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.when(Subject::Position(position), texts)
    }

    /// Its `field` has one of `values`, which are canonical text.
    pub fn match_field(
        self,
        field: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.when(Subject::Field(field.into()), values)
    }

    /// Puts it into the section of an outer `header`, behind an inner one that has no trailer. Unless a
    /// header has that name, `file` means no section.
    pub fn of(self, header: impl Into<String>) -> Self {
        Self { of: Some(header.into()), ..self }
    }

    /// Says how often a header, an item or a part stands.
    ///
    /// A part that may repeat gives its item one `json` column of its own name, with an object for each record.
    pub fn occurs(self, occurs: Occurs) -> Self {
        Self { occurs: Some(occurs), ..self }
    }

    /// For a part that may repeat: gives its item a column with an aggregate of the records' fields.
    pub fn set(mut self, column: impl Into<String>, aggregate: Aggregate) -> Self {
        self.set.push((column.into(), aggregate));
        self
    }

    /// Refuses the file unless `field` declares this total of the record's section or item.
    pub fn total(mut self, field: impl Into<String>, total: ControlTotal) -> Self {
        self.totals.push((field.into(), total));
        self
    }

    /// Refuses the file unless `condition`, which sees the record's own fields, is true.
    pub fn validate(mut self, condition: Expr, message: Option<String>) -> Self {
        self.rules.push((condition, message));
        self
    }

    /// What `make` makes of its fields.
    pub(crate) fn layout<T>(&self, make: impl FnOnce(&[L]) -> Result<T>) -> Result<T> {
        make(&self.fields).map_err(|error| error.about(format_args!("record `{}`", self.name)))
    }

    fn when(
        mut self,
        subject: Subject,
        texts: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.conditions.push((subject, texts.into_iter().map(Into::into).collect()));
        self
    }
}
