//! The keys of one type of record.

use chunkwise_core::Error;
use chunkwise_files::{ControlTotal, Occurs, RecordType, Role};
use chunkwise_row::Expr;

use super::{RecordsFormat, total};
use crate::binder::Binder;
use crate::document::{Node, Table};
use crate::facts::expression;
use crate::late::{AnyText, Late, with};
use crate::step::group::Aggregates;
use crate::step::processor::by_column;

const ROLES: &[(&str, Role)] = &[
    ("item", Role::Item),
    ("part", Role::Part),
    ("end", Role::End),
    ("header", Role::Header),
    ("trailer", Role::Trailer),
    ("ignored", Role::Ignored),
];

const OCCURS: &[(&str, Occurs)] = &[
    ("once", Occurs::Once),
    ("optional", Occurs::Optional),
    ("at-least-once", Occurs::AtLeastOnce),
    ("any", Occurs::Any),
];

pub(super) struct RecordPlan<F: RecordsFormat> {
    name: Late<String>,
    role: Role,
    fields: F::Fields,
    prefix: Option<Vec<Late<String>>>,
    /// Each key is a position or a field's name.
    matches: Vec<(String, Vec<Late<AnyText>>)>,
    of: Option<Late<String>>,
    occurs: Option<Occurs>,
    set: Aggregates,
    totals: Vec<(String, ControlTotal)>,
    rule: Option<Expr>,
    message: Option<Late<String>>,
}

impl<F: RecordsFormat> RecordPlan<F> {
    pub fn read(table: &mut Table<'_>) -> Option<Self> {
        let (name, rule) = (table.required("name", Late::read), table.get("validate"));
        let texts = |node: Node<'_>| node.one_or_more(Late::read);
        Some(Self {
            role: table.optional("role", |node| node.choice("role", ROLES)).unwrap_or(Role::Item),
            fields: F::read_fields(table),
            prefix: table.optional("prefix", |node| node.one_or_more(Late::read)),
            matches: table.optional("match", |node| by_column(node, texts)).unwrap_or_default(),
            of: table.optional("of", Late::read),
            occurs: table.optional("occurs", |node| node.choice("value", OCCURS)),
            set: table.optional("set", Aggregates::read).unwrap_or_default(),
            totals: table
                .optional("totals", |node| by_column(node, total::read))
                .unwrap_or_default(),
            rule: rule.and_then(expression).map(|(condition, _)| condition),
            message: table.optional("message", |node| match rule {
                Some(_) => Late::read(node),
                None => node.refuse(Error::config("only `validate` has a `message`")),
            }),
            name: name?,
        })
    }

    pub fn bind(&self, format: &F, binder: &mut Binder<'_>) -> Option<RecordType<F::Field>> {
        let (name, fields) = (binder.get(&self.name), format.bind_fields(&self.fields, binder));
        let (of, message) = (binder.optional(&self.of), binder.optional(&self.message));
        let prefix = binder.if_any(&self.prefix, |texts, binder| binder.list(texts));
        let matches = binder
            .each(&self.matches, |binder, (key, texts)| Some((key.clone(), binder.list(texts)?)));
        let mut record =
            with(RecordType::new(name?, self.role).fields(fields?), prefix?, RecordType::prefix);
        for (key, texts) in matches? {
            let texts = texts.into_iter().map(|text| text.0);
            record = match key.parse() {
                Ok(position) => record.match_at(position, texts),
                Err(_) => record.match_field(key, texts),
            };
        }
        let record = with(with(record, of?, RecordType::of), self.occurs, RecordType::occurs);
        let record = self
            .set
            .named()
            .into_iter()
            .fold(record, |record, (column, each)| record.set(column, each));
        let record = self
            .totals
            .iter()
            .fold(record, |record, (field, each)| record.total(field, each.clone()));
        let message = message?;
        Some(with(record, self.rule.clone(), |record, rule| record.validate(rule, message)))
    }
}
