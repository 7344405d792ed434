//! `sequence`, as a processor and as a tasklet, and a query's `mark`.

use std::time::Duration;

use chunkwise_core::{Error, Step};
use chunkwise_sql::{Mark, Overlap, QueryReader, Sequence, State};
use toml::de::DeValue;

use super::{Target, Work};
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Node, StepValues, Table};
use crate::late::{Late, Name, Scalar, Setting, with};
use crate::report::Delivery;
use crate::step::Roles;

impl Setting for i64 {
    const EXPECTED: &str = "a whole number";

    fn from_text(text: &str) -> Option<Self> {
        text.trim_ascii().parse().ok()
    }

    fn is_native(value: &DeValue<'_>) -> bool {
        value.is_integer()
    }
}

impl Setting for Overlap {
    const EXPECTED: &str = r#"a whole number, or a duration such as "30s" or "5m""#;

    fn from_text(text: &str) -> Option<Self> {
        text.trim_ascii()
            .parse()
            .ok()
            .map(Self::Count)
            .or_else(|| Duration::from_text(text).map(Self::Time))
    }

    fn is_native(value: &DeValue<'_>) -> bool {
        value.is_integer()
    }
}

/// A mark's or a sequence's `name`.
pub(crate) struct StatePlan {
    name: Late<Name>,
    new: fn(String) -> State,
}

impl StatePlan {
    fn read(table: &mut Table<'_>, new: fn(String) -> State) -> Option<Self> {
        Some(Self { name: table.required("name", Late::read)?, new })
    }

    pub fn bind(&self, binder: &mut Binder<'_>) -> Option<State> {
        let state = (self.new)(binder.stored(&self.name)?.0);
        Some(with(state, binder.rehearsal, |state, rehearsal| {
            state.rehearsed_on(rehearsal.decider.clone())
        }))
    }
}

pub(crate) struct SequencePlan {
    pub state: StatePlan,
    into: Late<String>,
    start: Option<Late<i64>>,
}

impl SequencePlan {
    pub fn read(node: Node<'_>) -> Option<Self> {
        node.table("`sequence`", Self::read_keys)
    }

    fn read_keys(table: &mut Table<'_>) -> Option<Self> {
        let (state, into) =
            (StatePlan::read(table, State::sequence), table.required("into", Late::read));
        Some(Self { start: table.optional("start", Late::read), state: state?, into: into? })
    }

    pub fn bind(&self, binder: &mut Binder<'_>) -> Option<Sequence> {
        let (state, into, start) =
            (self.state.bind(binder), binder.get(&self.into), binder.optional(&self.start));
        Some(with(Sequence::new(state?, into?), start?, Sequence::start))
    }
}

struct SequenceTasklet(SequencePlan, Option<Connection>);

pub(super) fn tasklet(table: &mut Table<'_>) -> Option<Box<dyn Work>> {
    let connection = table.optional("connection", Connection::read);
    Some(Box::new(SequenceTasklet(SequencePlan::read_keys(table)?, connection)))
}

impl Target for SequenceTasklet {
    fn connection(&self) -> Option<&Connection> {
        self.1.as_ref()
    }

    fn delivery(&self, roles: &Roles<'_>) -> Delivery {
        let decider = roles.decider();
        Delivery::exactly_once(format!("the number commits with the checkpoint, in {decider}"))
    }
}

impl Work for SequenceTasklet {
    fn bind(&self, name: &str, binder: &mut Binder<'_>, _: &Connections) -> Option<Step> {
        Some(Step::tasklet(name, self.0.bind(binder)?))
    }

    fn states(&self) -> Vec<&StatePlan> {
        vec![&self.0.state]
    }
}

pub(super) struct MarkPlan {
    pub state: StatePlan,
    column: Late<String>,
    overlap: Option<Late<Overlap>>,
    initial: Option<Late<Scalar>>,
    values: StepValues,
}

impl MarkPlan {
    pub fn read(node: Node<'_>) -> Option<Self> {
        let (plan, values) = node.reading.with_step_values(|| Self::read_keys(node));
        plan.map(|plan| Self { values, ..plan })
    }

    fn read_keys(node: Node<'_>) -> Option<Self> {
        node.table("`mark`", |table| {
            let (state, column) =
                (StatePlan::read(table, State::mark), table.required("column", Late::read));
            let (overlap, initial) =
                (table.optional("overlap", Late::read), table.optional("initial", Late::read));
            Some(Self {
                state: state?,
                column: column?,
                overlap,
                initial,
                values: StepValues::default(),
            })
        })
    }

    pub fn require_shared(&self, binder: &mut Binder<'_>) -> Option<()> {
        let Some((key, place)) = self.values.named.first() else { return Some(()) };
        let error = Error::config(format!(
            "all partitions share one mark, so it cannot depend on `step.{key}`"
        ));
        binder.accept(
            place,
            Err(error.with_hint("leave that out: it moves once, when all are complete")),
        )
    }

    /// Its settings are bound also when there is no `query`.
    pub fn bind(&self, query: Option<QueryReader>, binder: &mut Binder<'_>) -> Option<Mark> {
        let (state, column) = (self.state.bind(binder), binder.get(&self.column));
        let (overlap, initial) = (binder.optional(&self.overlap), binder.optional(&self.initial));
        let mark = with(Mark::new(state?, query?, column?), overlap?, Mark::overlap);
        Some(with(mark, initial?, |mark, initial| mark.initial(initial.0)))
    }
}
