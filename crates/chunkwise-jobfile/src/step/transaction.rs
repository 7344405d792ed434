//! `transaction`: where and how a step's transactions run.

use chunkwise_core::{Error, Isolation, Propagation, Step};

use crate::binder::Binder;
use crate::connections::Connection;
use crate::document::{Node, Place};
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

/// Whether each has two phases.
const COORDINATIONS: &[(&str, bool)] = &[("local", false), ("xa", true)];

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
    /// Where it asks for two phases.
    pub coordination: Option<Place>,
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
                coordination: table
                    .optional("coordination", |node| {
                        Some(node.choice("coordination", COORDINATIONS)?.then(|| node.place()))
                    })
                    .flatten(),
            })
        })
    }

    /// Its settings are bound also when there is no `step`.
    pub fn apply(&self, step: Option<Step>, binder: &mut Binder<'_>) -> Option<Step> {
        let isolation = binder.optional(&self.isolation);
        let timeout = binder.optional(&self.timeout);
        let propagation = self.propagation(binder);
        if let Some(place) =
            self.coordination.as_ref().filter(|_| propagation == Some(Propagation::NotSupported))
        {
            binder.report(
                place,
                Error::config("a step with no transaction cannot commit in two phases"),
            );
        }
        let step = with(step?.propagation(propagation?), isolation?, Step::isolation);
        Some(with(step, timeout?, |step, limit| step.timeout(limit.0)))
    }

    pub fn propagation(&self, binder: &mut Binder<'_>) -> Option<Propagation> {
        binder.optional(&self.propagation).map(Option::unwrap_or_default)
    }
}
