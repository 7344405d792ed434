//! `incrementer`: the parameter that `run --next` moves on.

use std::num::NonZeroU32;

use chunkwise_core::{Error, Incrementer, JobBuilder, NextDate, RunId, Type};

use crate::document::{Node, Place, ReadType, Table, quoted};
use crate::late::{Late, with};
use crate::parameters::Parameters;

#[derive(Default)]
pub(crate) enum IncrementerPlan {
    #[default]
    RunId,
    NextDate {
        parameter: String,
        place: Place,
        days: Option<NonZeroU32>,
    },
}

const TYPES: &[(&str, ReadType<IncrementerPlan>)] =
    &[("run-id", |_| Some(IncrementerPlan::RunId)), ("next-date", next_date)];

impl IncrementerPlan {
    pub fn read(node: Node<'_>) -> Option<Self> {
        node.table("an incrementer", |table| table.by_type("incrementer", TYPES))
    }

    /// Whether a job takes `run.id` without declaring it, if `node` is its `incrementer`.
    pub fn counts_runs(node: Option<Node<'_>>) -> bool {
        node.and_then(|node| node.entry("type")?.value().as_str()) != Some("next-date")
    }

    /// Reports a parameter that it cannot move.
    pub fn check(&self, job: Node<'_>, declared: &Parameters) {
        let (name, ty, place) = match self {
            Self::RunId => (Parameters::RUN_ID, Type::Integer, None),
            Self::NextDate { parameter, place, .. } => {
                (parameter.as_str(), Type::Date, Some(place))
            }
        };
        if let Some(declaration) = declared.unless_identifying(name, ty) {
            let message =
                format!("the incrementer needs {} to be an identifying {ty}", quoted(name));
            job.report(place.unwrap_or(declaration), Error::config(message));
        }
    }

    pub fn add_to(&self, job: JobBuilder) -> JobBuilder {
        with(job, self.next_date(), JobBuilder::incrementer)
    }

    pub fn build(&self) -> Box<dyn Incrementer> {
        self.next_date().map_or(Box::new(RunId), |next| Box::new(next))
    }

    fn next_date(&self) -> Option<NextDate> {
        let Self::NextDate { parameter, days, .. } = self else { return None };
        Some(with(NextDate::new(parameter), *days, |next, days| next.days(days.get())))
    }
}

fn next_date(table: &mut Table<'_>) -> Option<IncrementerPlan> {
    let days = table.optional("days", |node| Late::read_from(node, &[])?.known().copied());
    table.required("parameter", |node| {
        let parameter = node.string()?.to_owned();
        node.accept(crate::template::declared_parameter(node.reading, &parameter))?;
        Some(IncrementerPlan::NextDate { parameter, place: node.place(), days })
    })
}
