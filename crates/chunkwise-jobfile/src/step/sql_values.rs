//! `values`: settings that SQL binds by name, as it does parameters.

use chunkwise_core::{Type, Value};
use chunkwise_sql::Dialect;

use crate::binder::Binder;
use crate::document::{Node, Table};
use crate::late::{AnyText, Late, Setting};

#[derive(Default)]
pub(super) struct SqlValues(Vec<(String, Given)>);

enum Given {
    Text(Late<AnyText>),
    Literal(Late<Literal>),
}

/// What could stand in SQL without quotes, and still be a value.
#[derive(Clone)]
struct Literal(Value);

impl Setting for Literal {
    const EXPECTED: &str = "a number, true or false";

    fn from_text(text: &str) -> Option<Self> {
        match text.trim_ascii().to_ascii_lowercase().as_str() {
            word @ ("true" | "false") => Some(Self((word == "true").into())),
            number => [Type::Integer, Type::Decimal]
                .into_iter()
                .find_map(|ty| Value::parse(number, ty).ok().map(Self)),
        }
    }

    fn hint(_: &str) -> Option<String> {
        Some("it is bound as one value, and never read as SQL".to_owned())
    }
}

impl SqlValues {
    pub fn read(table: &mut Table<'_>) -> Self {
        let given = |node: Node<'_>| match node.value().is_table() {
            true => node
                .table("a value", |table| table.required("literal", Late::read))
                .map(Given::Literal),
            false => Late::read(node).map(Given::Text),
        };
        let entry = |node: Node<'_>| Some((node.key().to_owned(), given(node)?));
        Self(table.optional("values", |node| node.entries(entry)).unwrap_or_default())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(known, _)| known == name)
    }

    pub fn bind(
        &self,
        dialect: Option<Dialect>,
        binder: &mut Binder<'_>,
    ) -> Option<Vec<(String, Value)>> {
        binder.each(&self.0, |binder, (name, given)| {
            let value = match given {
                Given::Text(text) => binder.get(text)?.0.into(),
                Given::Literal(literal) => match binder.get(literal)?.0 {
                    // SQLite reads such a literal as a float, and would get a decimal as text.
                    number @ Value::Decimal(_) if dialect == Some(Dialect::Sqlite) => {
                        binder.accept(&literal.place, number.convert(Type::Float))?
                    }
                    value => value,
                },
            };
            Some((name.clone(), value))
        })
    }
}
