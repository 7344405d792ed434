//! `transaction`: where and how a step's transactions run.

use chunkwise_core::{Isolation, Propagation, Step};

use crate::binder::Binder;
use crate::connections::Connection;
use crate::document::Node;
use crate::late::{Late, Setting, TimeLimit, with};
use crate::suggest;

const ISOLATIONS: &[(&str, Isolation)] = &[
    ("read-uncommitted", Isolation::ReadUncommitted),
    ("read-committed", Isolation::ReadCommitted),
    ("repeatable-read", Isolation::RepeatableRead),
    ("serializable", Isolation::Serializable),
];

/// Spring's names. They differ only inside another transaction, where a step never runs.
const PROPAGATIONS: &[(&str, Propagation)] = &[
    ("required", Propagation::Required),
    ("requires-new", Propagation::Required),
    ("nested", Propagation::Required),
    ("not-supported", Propagation::NotSupported),
    ("supports", Propagation::NotSupported),
    ("never", Propagation::NotSupported),
];

fn named<T: Copy>(choices: &[(&str, T)], text: &str) -> Option<T> {
    choices.iter().find(|(name, _)| *name == text).map(|(_, choice)| *choice)
}

impl Setting for Isolation {
    const EXPECTED: &str = "an isolation level";

    fn from_text(text: &str) -> Option<Self> {
        named(ISOLATIONS, text)
    }

    fn hint(text: &str) -> Option<String> {
        Some(suggest::hint(text, "levels", ISOLATIONS.iter().map(|(name, _)| *name)))
    }
}

impl Setting for Propagation {
    const EXPECTED: &str = "`required` or `not-supported`";

    fn from_text(text: &str) -> Option<Self> {
        named(PROPAGATIONS, text)
    }

    fn hint(text: &str) -> Option<String> {
        if text.eq_ignore_ascii_case("mandatory") {
            let why = "it demands a transaction around the step, and a step never runs inside one";
            return Some(why.to_owned());
        }
        Some(suggest::hint(text, "propagations", PROPAGATIONS.iter().map(|(name, _)| *name)))
    }
}

#[derive(Default)]
pub(super) struct TransactionPlan {
    pub connection: Option<Connection>,
    isolation: Option<Late<Isolation>>,
    timeout: Option<Late<TimeLimit>>,
    propagation: Option<Late<Propagation>>,
}

impl TransactionPlan {
    pub fn read(node: Node<'_>) -> Option<Self> {
        node.table("`transaction`", |table| {
            Some(Self {
                isolation: table.optional("isolation", Late::read),
                timeout: table.optional("timeout", Late::read),
                propagation: table.optional("propagation", Late::read),
                connection: table.optional("connection", Connection::read),
            })
        })
    }

    /// Its settings are bound also when there is no `step`.
    pub fn apply(&self, step: Option<Step>, binder: &mut Binder<'_>) -> Option<Step> {
        let isolation = binder.optional(&self.isolation);
        let timeout = binder.optional(&self.timeout);
        let propagation = self.propagation(binder);
        let step = with(step?.propagation(propagation?), isolation?, Step::isolation);
        Some(with(step, timeout?, |step, limit| step.timeout(limit.0)))
    }

    pub fn propagation(&self, binder: &mut Binder<'_>) -> Option<Propagation> {
        binder.optional(&self.propagation).map(Option::unwrap_or_default)
    }
}
