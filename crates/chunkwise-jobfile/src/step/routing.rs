//! `[[step.writer]]`: which rows each writer takes, and in what shape.

use chunkwise_core::adapter::{self, CompositeWriter};
use chunkwise_core::{Error, Result, Schema, Scope, Writer};
use chunkwise_row::{Aggregate, Expr, Group, Row, Totals, Verb};

use super::group::Aggregates;
use super::pipeline::OfGroups;
use super::processor::ProcessorPlan;
use super::share::{AllRouted, Members, Shape, Shaped, with_group};
use super::turns::InTurns;
use super::{NewWriter, Roles, WRITERS, WriterPlan};
use crate::binder::Binder;
use crate::connections::Connections;
use crate::document::{Node, Place, Table};
use crate::facts::expression;
use crate::report::Delivery;

pub(super) struct RoutePlan {
    pub writer: Box<dyn WriterPlan>,
    pub place: Place,
    pub when: Option<(Expr, Place)>,
    pub shape: Vec<ProcessorPlan>,
    each: bool,
    /// Where it says that writing a row twice does no harm.
    pub idempotent: Option<Place>,
    pub totals: Aggregates,
    /// What a dry run calls it.
    label: String,
}

impl RoutePlan {
    pub fn read_all(node: Node<'_>, has_groups: bool) -> Option<Vec<Self>> {
        node.one_or_more(|node| node.table("a writer", |table| Self::read(table, has_groups)))
    }

    fn read(table: &mut Table<'_>, has_groups: bool) -> Option<Self> {
        let node = table.node;
        let when = table.optional("when", expression);
        let shape = ["set", "select"]
            .into_iter()
            .filter_map(|verb| table.optional(verb, ProcessorPlan::of_verb))
            .collect();
        let each = table.optional("each", Node::boolean).unwrap_or(false);
        let idempotent = table
            .optional("idempotent", |node| Some(node.boolean()?.then(|| node.place())))
            .flatten();
        let totals = table.optional("totals", Aggregates::read).unwrap_or_default();
        let writer =
            node.reading.components.writers.by_type(table, WRITERS, |own| Box::new(own))?;
        match (each, writer.takes_members()) {
            (true, true) => node.refuse(Error::config(
                "`each` belongs to the writer or to its statements, not to both",
            )),
            (true, _) | (_, true) if !has_groups => {
                node.refuse(Error::config("`each` needs a `group` among the step's processors"))
            }
            _ => Some(()),
        }?;
        let named = ["type", "table", "path"]
            .into_iter()
            .filter_map(|key| node.entry(key)?.value().as_str());
        let label = named.collect::<Vec<_>>().join(" ");
        Some(Self { writer, place: node.place(), when, shape, each, idempotent, totals, label })
    }

    /// Whether the order between its rows and those of another of `all` matters to a table.
    fn has_rival(&self, all: &[Self], binder: &mut Binder<'_>, connections: &Connections) -> bool {
        let Some(own) = self.writer.reach(&[], binder) else { return false };
        all.iter().filter(|other| !std::ptr::eq(self, *other)).any(|other| {
            let Some(theirs) = other.writer.reach(&[], binder) else { return false };
            let both = self.writer.uses().pop().zip(other.writer.uses().pop());
            (own.alters || theirs.alters)
                && own.changed.iter().any(|table| theirs.changed.contains(table))
                && both.is_none_or(|((one, _), (other, _))| {
                    one.is_same(other, binder, connections).unwrap_or(false)
                })
        })
    }

    pub fn bind(
        &self,
        all: &[Self],
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Route> {
        let has_rival = all.len() > 1 && self.has_rival(all, binder, connections);
        if has_rival {
            binder.note("several writers change one table, so they take turns in the order of the records, which is slower".to_owned());
        }
        if let Some(place) = self.idempotent.as_ref().filter(|_| self.writer.only_adds(binder)) {
            let error = Error::config("this writer only adds rows, so it is not idempotent");
            binder.report(
                place,
                error.with_hint(
                    "upsert into a table, give messages an `id`, or give the reader a `dedup`",
                ),
            );
        }
        let shape = self.bind_shape(binder);
        let sink = match binder.rehearsal {
            Some(rehearsal) => Sink::Rows(rehearsal.writer(&self.label)),
            None if self.writer.takes_members() => {
                Sink::Groups(self.writer.bind_for_groups(binder, connections)?)
            }
            None => Sink::Rows(self.writer.bind(binder, connections)?),
        };
        let (each, totals) = (self.each, self.totals.named());
        Some(Route {
            sink,
            shape: shape?,
            each,
            has_rival,
            keeps_group_columns: self.writer.picks_its_columns(),
            totals,
        })
    }

    pub fn delivery(&self, roles: &Roles<'_>) -> Delivery {
        match self.writer.delivery(roles) {
            Delivery { reason, remedy: Some(_) } if self.idempotent.is_some() => {
                Delivery::exactly_once(format!(
                    "{reason}, but the writer says that it is idempotent"
                ))
            }
            delivery => delivery,
        }
    }

    fn bind_shape(&self, binder: &mut Binder<'_>) -> Option<Shape> {
        let verbs = binder
            .each(&self.shape, |binder, plan| Some((plan.verb(binder)?, plan.place.to_string())))?;
        Some(Shape { when: self.when.as_ref().map(|(when, _)| when.clone()), verbs })
    }

    /// The columns that the writer gets of items with those of `input`, unless they are at fault.
    pub fn columns(&self, input: &Schema, binder: &mut Binder<'_>) -> Option<Schema> {
        let (mut shape, mut schema) = (self.bind_shape(binder)?, input.clone());
        if let Some(members) = input.members().filter(|_| self.each) {
            schema = binder.accept(&self.place, with_group(input))?.0;
            shape =
                if self.writer.picks_its_columns() { shape } else { shape.for_members(members) };
        }
        for (when, place) in self.when.iter() {
            binder.follow(place, &Verb::Filter(when.clone()), &schema);
        }
        let places = self.shape.iter().map(|plan| &plan.place).chain([&self.place]);
        for ((verb, _), place) in shape.verbs.iter().zip(places) {
            schema = binder.follow(place, verb, &schema)?;
        }
        self.totals.check(&schema, binder);
        Some(schema.of_groups(input.members().filter(|_| !self.each).cloned()))
    }
}

enum Sink {
    Rows(NewWriter<Row>),
    Groups(NewWriter<Group>),
}

pub(super) struct Route {
    sink: Sink,
    shape: Shape,
    each: bool,
    has_rival: bool,
    keeps_group_columns: bool,
    totals: Vec<(String, Aggregate)>,
}

/// All of a step's writers, and its own totals.
pub(super) struct Writers {
    pub routes: Vec<Route>,
    pub totals: Vec<(String, Aggregate)>,
}

impl Writers {
    fn whole<T: AsRef<Row> + 'static>(&self, writer: Box<dyn Writer<T>>) -> Box<dyn Writer<T>> {
        // A writer of members may take a part of any group.
        let shape = |route: &Route| {
            Shaped::new(if route.each { Shape::default() } else { route.shape.clone() })
        };
        let rivals: Vec<_> =
            self.routes.iter().filter(|route| route.has_rival).map(shape).collect();
        totalled(
            if rivals.is_empty() { writer } else { Box::new(InTurns { writer, rivals }) },
            &self.totals,
        )
    }

    pub fn of_rows(&self, scope: &Scope) -> Result<Box<dyn Writer<Row>>> {
        let mut composite = CompositeWriter::new().boxed();
        for Route { sink, shape, totals, .. } in &self.routes {
            let Sink::Rows(build) = sink else {
                return Err(Error::internal("a writer of groups has none"));
            };
            let writer = totalled(build(scope)?, totals);
            composite = match shape.is_plain() {
                true if self.routes.len() == 1 => return Ok(totalled(writer, &self.totals)),
                true => composite.all(writer).boxed(),
                false => composite.processed(Shaped::new(shape.clone()), writer).boxed(),
            };
        }
        Ok(self.whole(Box::new(composite)))
    }

    pub fn of_groups(&self, scope: &Scope) -> Result<Box<dyn Writer<Group>>> {
        let mut composite = CompositeWriter::new().boxed();
        if self.routes.iter().all(|route| route.shape.when.is_some()) {
            let shapes = |each| {
                self.routes
                    .iter()
                    .filter(move |route| route.each == each)
                    .map(|route| route.shape.clone())
            };
            let of_members = shapes(true).map(|shape| Members::new(shape, true)).collect();
            let guard =
                AllRouted { of_groups: shapes(false).map(Shaped::new).collect(), of_members };
            composite = composite.processed(guard, adapter::writer(|_: &[()], _| Ok(()))).boxed();
        }
        for Route { sink, shape, each, keeps_group_columns, totals, .. } in &self.routes {
            let shape = shape.clone();
            composite = match sink {
                Sink::Groups(build) => composite
                    .processed(OfGroups(Shaped::new(shape)), totalled(build(scope)?, totals))
                    .boxed(),
                Sink::Rows(build) if *each => composite
                    .spread(
                        Members::new(shape, *keeps_group_columns),
                        totalled(build(scope)?, totals),
                    )
                    .boxed(),
                Sink::Rows(build) => {
                    composite.processed(Shaped::new(shape), totalled(build(scope)?, totals)).boxed()
                }
            };
        }
        Ok(self.whole(Box::new(composite)))
    }
}

fn totalled<T: AsRef<Row> + 'static>(
    writer: Box<dyn Writer<T>>,
    totals: &[(String, Aggregate)],
) -> Box<dyn Writer<T>> {
    if totals.is_empty() {
        return writer;
    }
    Box::new(
        totals
            .iter()
            .fold(Totals::of(writer), |writer, (key, total)| writer.with(key, total.clone())),
    )
}
