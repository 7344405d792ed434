//! A job file as text and as TOML, with the place of everything in it. Knows no key's meaning.

mod confidential;
mod files;
mod node;
mod source;
mod step_values;
mod table;
mod tree;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use self::confidential::{holds_credentials, quoted};
pub(crate) use self::files::{Chain, Files};
pub(crate) use self::node::Node;
pub(crate) use self::source::{Place, Source};
pub(crate) use self::step_values::StepValues;
pub(crate) use self::table::{ReadType, Table};
pub(crate) use self::tree::{Tree, parse, typography, weight};
use crate::footprint::Mention;
use crate::parameters::Parameters;
use crate::{Components, Problem};

/// What all parts of one job share while it is read.
pub(crate) struct Reading<'a> {
    pub files: &'a Files,
    pub components: &'a Components,
    /// The job files that lead to this one, as each runs the next as a step.
    pub chain: Chain,
    pub source: Arc<Source>,
    pub problems: RefCell<Vec<Problem>>,
    /// What a check would report later. If the file is refused anyway, these are listed with it.
    pub foreseen: RefCell<Vec<Problem>>,
    /// The names declared so far. Faulty declarations count, so that one slip is one problem.
    pub parameters: RefCell<BTreeSet<String>>,
    pub connections: RefCell<BTreeSet<String>>,
    pub run_id: Cell<RunId>,
    pub step_values: RefCell<StepValues>,
    pub mentions: RefCell<Vec<Mention>>,
    is_draft: Cell<bool>,
}

/// How a job stands to `run.id`, unless it declares it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RunId {
    Unknown,
    Optional,
    /// Something uses its value.
    Required,
}

impl Reading<'_> {
    /// Reads something that may be incomplete, or meant for another job. Only words that are wrong
    /// wherever it is used are reported.
    pub fn draft<T>(&self, read: impl FnOnce() -> T) {
        let (problems, foreseen) = (self.problems.take(), self.foreseen.take());
        let was_draft = self.is_draft.replace(true);
        read();
        self.is_draft.set(was_draft);
        self.foreseen.replace(foreseen);
        let found = self.problems.replace(problems);
        self.problems.borrow_mut().extend(found.into_iter().filter(Problem::is_unknown_word));
    }

    /// Whether the job has the parameter `name`, which must then have a value.
    pub fn uses_parameter(&self, name: &str) -> bool {
        let is_implied = name == Parameters::RUN_ID && self.run_id.get() != RunId::Unknown;
        if is_implied && !self.is_draft() {
            self.run_id.set(RunId::Required);
        }
        is_implied || self.is_spring() || self.parameters.borrow().contains(name)
    }

    /// What `read` gives, and what the part that it reads takes from the step context.
    pub fn with_step_values<T>(&self, read: impl FnOnce() -> T) -> (T, StepValues) {
        let outer = self.step_values.take();
        (read(), self.step_values.replace(outer))
    }

    /// Whether the job has `[spring]`, and so Spring Batch's defaults.
    pub fn is_spring(&self) -> bool {
        self.source.is_spring()
    }

    pub fn is_draft(&self) -> bool {
        self.is_draft.get()
    }
}

/// Parses `source`, and hands its top-level table to `read`.
pub(crate) fn read<T>(
    files: &Files,
    components: &Components,
    source: &Arc<Source>,
    chain: Chain,
    read: impl FnOnce(Node<'_>) -> Option<T>,
) -> Result<T, Vec<Problem>> {
    let root = parse(source).map_err(|problem| vec![problem])?;
    let reading = Reading {
        files,
        components,
        chain,
        source: source.clone(),
        problems: RefCell::default(),
        foreseen: RefCell::default(),
        parameters: RefCell::default(),
        connections: RefCell::default(),
        run_id: Cell::new(RunId::Unknown),
        step_values: RefCell::default(),
        mentions: RefCell::default(),
        is_draft: Cell::new(false),
    };
    let value = read(Node::root(&reading, &root));
    let mut problems = reading.problems.into_inner();
    value.filter(|_| problems.is_empty()).ok_or_else(|| {
        problems.extend(reading.foreseen.into_inner());
        problems
    })
}
