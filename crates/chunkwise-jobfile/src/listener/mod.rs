//! `listeners`: what a job or a step does around its work.

mod action;
mod calls;
mod event;

use std::sync::Arc;

use chunkwise_core::{Error, JobBuilder, Step, Type};
use chunkwise_row::Expr;
use chunkwise_sql::Reach;

pub(crate) use self::action::TYPES;
use self::action::{Action, ReadAction};
use self::calls::Listener;
pub(crate) use self::event::{Event, Events, Hearing, OF_JOBS, OF_STEPS};
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Node, Place, StepValues, Table};
use crate::facts::{Facts, expression};
use crate::registered::{AddListener, Choice, Registered, Role};

/// One of the `listeners` of a [`Step`] or a [`JobBuilder`].
pub(crate) enum Listening<To> {
    BuiltIn(Arc<ListenerPlan>),
    Registered(Registered<AddListener<To>>),
}

impl<To> Listening<To> {
    pub fn read_all(
        node: Node<'_>,
        events: Events,
        role: &Role<AddListener<To>>,
    ) -> Option<Vec<Self>> {
        // An empty list is how a step drops its template's listeners.
        node.any_number(|node| {
            node.table("a listener", |table| match role.choose(table, TYPES) {
                Some(Choice::Registered(registered)) => Some(Self::Registered(registered)),
                Some(Choice::BuiltIn(read)) => {
                    let (plan, values) =
                        node.reading.with_step_values(|| ListenerPlan::read(table, events, read));
                    plan.map(|plan| Self::BuiltIn(Arc::new(ListenerPlan { values, ..plan })))
                }
                None => None,
            })
        })
    }

    /// See [`ListenerPlan::connection`]. What a registered one changes is not known.
    pub fn connection(&self) -> Option<&Connection> {
        match self {
            Self::BuiltIn(plan) => plan.connection(),
            Self::Registered(_) => None,
        }
    }

    pub fn reach(&self) -> Option<Reach> {
        let Self::BuiltIn(plan) = self else { return None };
        if let Action::Sql { statements, .. } = &plan.action {
            Some(Reach::of(statements))
        } else {
            None
        }
    }

    /// `databases` commit with each transaction of the listener's step.
    pub fn check(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
        databases: &[&Connection],
    ) {
        match self {
            Self::BuiltIn(plan) => plan.check(binder, connections, databases),
            Self::Registered(registered) => registered.check(binder, connections),
        }
    }
}

impl Listening<Step> {
    /// What it takes from the context of a partitioned step's manager.
    pub fn values_of_manager(&self) -> &[(String, Place)] {
        match self {
            Self::BuiltIn(plan) if plan.on.iter().any(|event| event.frames_the_step()) => {
                &plan.values.named
            }
            _ => &[],
        }
    }

    pub fn add_to(
        &self,
        step: Step,
        connections: &Connections,
        is_in_transaction: bool,
        hearing: Hearing,
    ) -> Step {
        match self {
            Self::BuiltIn(plan) => step.listener(Listener {
                plan: Arc::clone(plan),
                connections: connections.clone(),
                is_in_transaction,
                hearing,
            }),
            Self::Registered(_) if hearing == Hearing::Manager => step,
            Self::Registered(registered) => {
                (registered.build)(registered.recipe(connections), step)
            }
        }
    }
}

impl Listening<JobBuilder> {
    pub fn add_to(&self, job: JobBuilder, connections: &Connections) -> JobBuilder {
        match self {
            Self::BuiltIn(plan) => job.listener(Listener {
                plan: Arc::clone(plan),
                connections: connections.clone(),
                is_in_transaction: false,
                hearing: Hearing::Everything,
            }),
            Self::Registered(registered) => (registered.build)(registered.recipe(connections), job),
        }
    }
}

/// A listener of a built-in type.
pub(crate) struct ListenerPlan {
    place: Place,
    on: Vec<Event>,
    when: Option<(Expr, Place)>,
    action: Action,
    values: StepValues,
}

impl ListenerPlan {
    fn read(table: &mut Table<'_>, events: Events, read_action: ReadAction) -> Option<Self> {
        let on = table.get("on").map_or(Some(vec![events[0].1]), |node| {
            node.one_or_more(|node| node.choice("event", events))
        });
        let when = table.optional("when", expression);
        // Without sound events, only what is wrong for the most lenient one can be said.
        let action = read_action(table, on.as_deref().unwrap_or(&[Event::AfterStep]))?;
        Some(Self {
            place: table.node.place(),
            on: on?,
            when,
            action,
            values: StepValues::default(),
        })
    }

    /// The database that it changes in the step's transaction, if it has a say in which that is.
    fn connection(&self) -> Option<&Connection> {
        self.action.connection().filter(|_| self.on.iter().any(|event| event.has_transaction()))
    }

    fn check_ddl(&self, binder: &mut Binder<'_>, connections: &Connections) {
        let Action::Sql { connection, statements } = &self.action else { return };
        let Some(reason) = connection.commits_around(statements, binder, connections) else {
            return;
        };
        let is_known = connection.bind(binder, connections).is_some();
        match self.on.iter().find(|event| event.is_in_chunk()).filter(|_| is_known) {
            Some(event) => {
                let error = Error::config(format!(
                    "on `{}`, SQL runs in the chunk's transaction, and {reason}",
                    event.name()
                ));
                binder.report(&self.place, error.with_hint("run it before or after the step"));
            }
            None => binder.note(format!(
                "{reason}, so a kill can repeat what the listener at {} does",
                self.place
            )),
        }
    }

    fn check(&self, binder: &mut Binder<'_>, connections: &Connections, databases: &[&Connection]) {
        let facts = shared_facts(&self.on);
        self.when.iter().for_each(|when| facts.check(when, Some(Type::Boolean), binder));
        self.action.check(&facts, &self.place, binder, connections);
        let is_covered = self
            .action
            .connection()
            .map_or(Some(false), |own| own.is_among(databases, binder, connections));
        self.check_ddl(binder, connections);
        for event in self.on.iter().filter(|_| self.action.has_effects()) {
            if self.action.connection().is_some()
                && is_covered == Some(false)
                && event.is_in_chunk()
            {
                let error = Error::config(format!(
                    "on `{}`, SQL runs in the chunk's transaction, which is on another database",
                    event.name()
                ));
                binder.report(&self.place, error.with_hint("use the step's own connection"));
            } else if is_covered == Some(false) || !event.has_transaction() {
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
