//! The keys of a registered component, whose meaning only its own type knows.

use chunkwise_core::{Type, Value};
use toml::de::DeValue;

use super::deserializer::Check;
use crate::binder::{Binder, Filled};
use crate::confinement::{PathSetting, Role};
use crate::connections::Connection;
use crate::document::{Node, Place, Table};
use crate::footprint::{Meaning, Mention};
use crate::scratch;
use crate::template::{Namespace, Template};

/// How many keys each get a turn at being looked at first.
const MAX_TURNS: usize = 32;

pub(super) struct Settings {
    /// What messages call the component.
    pub what: String,
    pub place: Place,
    pub connection: Option<Connection>,
    tree: Tree<Written>,
    check: Check,
}

/// A TOML value with leaves of type `L`.
pub(super) struct Tree<L> {
    /// A list's members have the list's key.
    pub key: String,
    pub key_place: Place,
    pub place: Place,
    pub shape: Shape<L>,
}

pub(super) enum Shape<L> {
    Leaf(L),
    List(Vec<Tree<L>>),
    Table(Vec<Tree<L>>),
}

enum Written {
    Text(Template),
    Other(Value),
}

/// A leaf is `None` if its value is not known yet, or is wrong and has been reported.
pub(super) type Bound = Tree<Option<Leaf>>;

pub(super) struct Leaf {
    pub value: Value,
    /// Whether a secret parameter or the environment had a part in it.
    pub confidential: bool,
}

impl Settings {
    /// Takes every key of `table` that has not been asked for.
    pub fn read(table: &mut Table<'_>, what: String, check: Check) -> Option<Self> {
        let (node, connection) = (table.node, table.optional("connection", Connection::read));
        node.reading.step_values.borrow_mut().is_open = true;
        let entries: Vec<_> = table.rest().into_iter().map(Tree::read).collect();
        let tree = Tree::at(node, Shape::Table(entries.into_iter().collect::<Option<_>>()?));
        let settings = Self { what, place: node.place(), connection, tree, check };
        Binder::try_out(node, |binder| settings.check_values(binder));
        Some(settings)
    }

    pub fn fill(&self, binder: &mut Binder<'_>) -> Bound {
        self.tree.fill(binder)
    }

    /// serde gives up at the first value that is wrong or unknown, so each key comes first once.
    pub fn check_values(&self, binder: &mut Binder<'_>) {
        let mut bound = self.fill(binder);
        for turn in 1..=MAX_TURNS {
            (self.check)(&bound, &self.what, binder);
            match &mut bound.shape {
                Shape::Table(entries) if turn < entries.len() => entries.rotate_left(1),
                _ => break,
            }
        }
    }
}

impl Tree<Written> {
    fn at(node: Node<'_>, shape: Shape<Written>) -> Self {
        Self { key: node.key().to_owned(), key_place: node.key_place(), place: node.place(), shape }
    }

    fn read(node: Node<'_>) -> Option<Self> {
        // As a decimal, a number keeps its digits until the field's type is known.
        let number = |ty| {
            let parse = |ty| Value::parse(&node.digits(), ty);
            let number =
                parse(ty).or_else(|_| parse(Type::Decimal)).or_else(|_| parse(Type::Float));
            node.accept(number).map(Written::Other)
        };
        let shape = match node.value() {
            DeValue::Table(_) => Shape::Table(node.entries(Self::read)?),
            DeValue::Array(_) => Shape::List(node.any_number(Self::read)?),
            DeValue::String(_) => {
                let template = Template::read(node, Namespace::ALL)?;
                PathSetting::note(node, Role::Unknown);
                Mention::note(node, Meaning::WordOf("components"));
                Shape::Leaf(Written::Text(template))
            }
            DeValue::Integer(_) => Shape::Leaf(number(Type::Integer)?),
            DeValue::Float(_) => Shape::Leaf(number(Type::Decimal)?),
            DeValue::Boolean(truth) => Shape::Leaf(Written::Other(Value::Boolean(*truth))),
            DeValue::Datetime(_) => Shape::Leaf(Written::Other(node.digits().into())),
        };
        Some(Self::at(node, shape))
    }

    fn fill(&self, binder: &mut Binder<'_>) -> Bound {
        let mut each = |trees: &[Self]| trees.iter().map(|tree| tree.fill(binder)).collect();
        let shape = match &self.shape {
            Shape::List(members) => Shape::List(each(members)),
            Shape::Table(entries) => Shape::Table(each(entries)),
            Shape::Leaf(Written::Other(value)) => {
                Shape::Leaf(Some(Leaf { value: value.clone(), confidential: false }))
            }
            Shape::Leaf(Written::Text(template)) => {
                let filled = binder.fill(template, &self.place);
                let leaf = |Filled { text, confidential }| Leaf {
                    value: scratch::word(text).into(),
                    confidential,
                };
                Shape::Leaf(filled.map(leaf))
            }
        };
        let (key_place, place) = (self.key_place.clone(), self.place.clone());
        Tree { key: self.key.clone(), key_place, place, shape }
    }
}

impl Bound {
    /// Whether a message may quote all that it holds.
    pub fn is_quotable(&self) -> bool {
        match &self.shape {
            Shape::Leaf(leaf) => {
                leaf.as_ref().is_none_or(|leaf| !leaf.confidential) && self.place.is_quotable()
            }
            Shape::List(trees) | Shape::Table(trees) => trees.iter().all(Self::is_quotable),
        }
    }
}
