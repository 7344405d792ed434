//! `listeners`: what a job or a step does around its work.

mod action;
mod calls;
mod event;

use std::sync::Arc;

use chunkwise_core::{Error, Type};
use chunkwise_row::Expr;

use self::action::Action;
pub(crate) use self::calls::Listener;
pub(crate) use self::event::{Event, Events, OF_JOBS, OF_STEPS};
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Node, Place};
use crate::facts::{Facts, expression};

pub(crate) struct ListenerPlan {
    place: Place,
    on: Vec<Event>,
    when: Option<(Expr, Place)>,
    action: Action,
}

impl ListenerPlan {
    pub fn read_all(node: Node<'_>, events: Events) -> Option<Vec<Arc<Self>>> {
        // An empty list is how a step drops its template's listeners.
        node.any_number(|node| Self::read(node, events).map(Arc::new))
    }

    fn read(node: Node<'_>, events: Events) -> Option<Self> {
        node.table("a listener", |table| {
            let on = table.get("on").map_or(Some(vec![events[0].1]), |node| {
                node.one_or_more(|node| node.choice("event", events))
            });
            let when = table.optional("when", expression);
            let action = Action::read(table, on.as_deref())?;
            Some(Self { place: node.place(), on: on?, when, action })
        })
    }

    /// The database that it changes in the step's transaction, if it has a say in which that is.
    pub fn connection(&self) -> Option<&Connection> {
        self.action.connection().filter(|_| self.on.iter().any(|event| event.has_transaction()))
    }

    /// `decider` holds the checkpoint of the listener's step.
    pub fn check(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
        decider: Option<&Connection>,
    ) {
        let facts = shared_facts(&self.on);
        self.when.iter().for_each(|when| facts.check(when, Some(Type::Boolean), binder));
        self.action.check(&facts, binder, connections);
        let is_decider = match (self.action.connection(), decider) {
            (Some(own), Some(decider)) => own.is_same(decider, binder, connections),
            _ => Some(false),
        };
        for event in self.on.iter().filter(|_| self.action.has_effects()) {
            if self.action.connection().is_some()
                && is_decider == Some(false)
                && event.is_in_chunk()
            {
                let error = Error::config(format!(
                    "on `{}`, SQL runs in the chunk's transaction, which is on another database",
                    event.name()
                ));
                binder.report(&self.place, error.with_hint("use the step's own connection"));
            } else if is_decider == Some(false) || !event.has_transaction() {
                let place = &self.place;
                binder.note(format!("a kill can repeat or skip what the listener at {place} does"));
            }
        }
    }
}

fn shared_facts(events: &[Event]) -> Facts {
    let each = events.iter().map(|event| event.blank_facts());
    each.reduce(|shared, facts| shared.shared_with(&facts)).unwrap_or_default()
}
