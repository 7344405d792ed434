//! The tree of an expression: only what is supported, and each thing in one form.

use std::collections::HashSet;
use std::hash::Hash;

use chunkwise_core::Value;

use crate::expr::cast::Target;
use crate::expr::functions::Interval;

#[derive(Debug)]
pub enum Node {
    Constant(Value),
    /// A quoted string, whose type depends on its place.
    Literal(String),
    Column(String),
    Variable {
        namespace: String,
        name: String,
    },
    Cast(Box<Node>, Target),
    /// A function, or an operator under its symbol.
    Call(String, Vec<Node>),
    Predicate(Predicate, Vec<Node>),
    /// `results` ends with the one for `ELSE`.
    Case {
        subject: Option<Box<Node>>,
        tests: Vec<Node>,
        results: Vec<Node>,
    },
    /// A multiple of an interval. It is no value: it must become part of a `Shift`.
    Interval {
        interval: Interval,
        times: Box<Node>,
    },
    Shift {
        moment: Box<Node>,
        interval: Interval,
        times: Box<Node>,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Predicate {
    And,
    Or,
    Not,
    Is(Option<bool>),
    IsNull,
    IsDistinct,
    Between,
    In,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Node {
    /// What `pick` finds in this node and those below it, each once.
    pub fn distinct<T: Clone + Eq + Hash>(&self, pick: impl Fn(&Node) -> Option<T>) -> Vec<T> {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        let mut pending = vec![self];
        while let Some(node) = pending.pop() {
            found.extend(pick(node).filter(|item| seen.insert(item.clone())));
            pending.extend(node.children().into_iter().rev());
        }
        found
    }

    fn children(&self) -> Vec<&Node> {
        match self {
            Self::Constant(_) | Self::Literal(_) | Self::Column(_) | Self::Variable { .. } => {
                vec![]
            }
            Self::Cast(only, _) | Self::Interval { times: only, .. } => vec![only],
            Self::Call(_, operands) | Self::Predicate(_, operands) => operands.iter().collect(),
            Self::Case { subject, tests, results } => {
                let arms = tests.iter().zip(results).flat_map(|(test, result)| [test, result]);
                subject.as_deref().into_iter().chain(arms).chain(results.last()).collect()
            }
            Self::Shift { moment, times, .. } => vec![moment, times],
        }
    }
}
