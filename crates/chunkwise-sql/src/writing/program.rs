//! Prepared statements with the sources of their values, and running them for a chunk's items.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use chunkwise_core::{Error, Result, Type, Value, class};
use chunkwise_row::{Group, Row};

use super::{Call, Fit, Outcome, Prepared, Writable};

/// How many calls are sent before their answers are awaited, and how many items go together.
const IN_FLIGHT: usize = 500;

#[derive(Default)]
pub(super) struct Program {
    pub steps: Vec<Step>,
    /// The names that [`Source::Variable`] counts.
    pub variables: Vec<String>,
    /// Whether a statement may run for many items before the next runs for any.
    pub may_reorder: bool,
}

pub(super) struct Step {
    /// What errors call it, unless it is not the user's own.
    pub label: Option<String>,
    pub statement: Prepared,
    pub bindings: Vec<Binding>,
    /// Whether it runs for each member of a group.
    pub each: bool,
    pub allows_no_rows: bool,
    /// The error for a call that finds no row, if that is one.
    pub if_no_row: Option<Error>,
    /// The returned columns that later statements bind.
    pub wanted: Vec<usize>,
}

pub(super) struct Binding {
    pub source: Source,
    pub ty: Option<Type>,
    /// What errors call the value's place.
    pub subject: String,
    pub fit: Option<Arc<dyn Fit>>,
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    Column(usize),
    Member(usize),
    Variable(usize),
    /// A place in that step's [`wanted`](Step::wanted).
    Returned {
        step: usize,
        index: usize,
    },
}

pub(super) trait Item: AsRef<Row> {
    fn members(&self) -> &[Row] {
        &[]
    }
}

impl Item for Row {}

impl Item for Group {
    fn members(&self) -> &[Row] {
        &self.members
    }
}

/// One run of one statement.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Task {
    step: usize,
    item: usize,
    member: Option<usize>,
}

struct Run<'a, I> {
    steps: &'a [Step],
    items: &'a [I],
    variables: &'a [Value],
    connection: &'a mut dyn Writable,
    /// The tasks whose `calls` are not sent yet.
    waiting: Vec<Task>,
    calls: Vec<Call<'a>>,
    returned: HashMap<Task, Vec<Value>>,
}

impl Program {
    pub fn run<I: Item>(
        &self,
        connection: &mut dyn Writable,
        items: &[I],
        variables: &[Value],
    ) -> Result<()> {
        let (waiting, calls, returned) = Default::default();
        let mut run =
            Run { steps: &self.steps, items, variables, connection, waiting, calls, returned };
        let numbers: Vec<_> = (0..self.steps.len()).collect();
        // Neighbours that run for each member do so together, member by member.
        let stays =
            |a: &usize, b: &usize| !self.may_reorder && self.steps[*a].each && self.steps[*b].each;
        let blocks: Vec<_> = numbers.chunk_by(stays).collect();
        for first in (0..items.len()).step_by(IN_FLIGHT) {
            let batch = first..items.len().min(first + IN_FLIGHT);
            if self.may_reorder {
                for block in &blocks {
                    batch.clone().try_for_each(|item| run.block(block, item))?;
                }
            } else {
                for item in batch {
                    blocks.iter().try_for_each(|block| run.block(block, item))?;
                }
            }
            run.send()?;
            run.returned.clear();
        }
        Ok(())
    }
}

impl<'a, I: Item> Run<'a, I> {
    fn block(&mut self, steps: &[usize], item: usize) -> Result<()> {
        let each = self.steps[steps[0]].each;
        for member in 0..if each { self.items[item].members().len() } else { 1 } {
            let member = each.then_some(member);
            steps.iter().try_for_each(|&step| self.add(Task { step, item, member }))?;
        }
        Ok(())
    }

    fn add(&mut self, task: Task) -> Result<()> {
        let step = &self.steps[task.step];
        let is_unanswered = |binding: &Binding| {
            matches!(binding.source, Source::Returned { step, .. }
                if !self.returned.contains_key(&self.earlier(task, step)))
        };
        if self.calls.len() >= IN_FLIGHT || step.bindings.iter().any(is_unanswered) {
            self.send()?;
        }
        let mut values = Vec::with_capacity(step.bindings.len());
        for binding in &step.bindings {
            match self.value(binding, task) {
                Ok(value) => values.push(value),
                Err(error) => {
                    // An earlier item's fault comes first.
                    self.send()?;
                    return Err(self.blame(error.about(&binding.subject), task));
                }
            }
        }
        self.calls.push(Call { statement: &step.statement, values, wanted: &step.wanted });
        self.waiting.push(task);
        Ok(())
    }

    /// The run of `step` whose returned columns `task` binds.
    fn earlier(&self, task: Task, step: usize) -> Task {
        Task { step, member: task.member.filter(|_| self.steps[step].each), ..task }
    }

    fn value(&self, binding: &Binding, task: Task) -> Result<Cow<'a, Value>> {
        let fit = |value| binding.fitted(value);
        let item: &'a I = &self.items[task.item];
        match binding.source {
            Source::Column(at) => fit(item.as_ref().0.get(at)),
            Source::Member(at) => {
                fit(task.member.and_then(|member| item.members()[member].0.get(at)))
            }
            Source::Variable(at) => fit(self.variables.get(at)),
            Source::Returned { step, index } => {
                let returned = self.returned.get(&self.earlier(task, step));
                let value = binding.fitted(returned.and_then(|values| values.get(index)))?;
                Ok(Cow::Owned(value.into_owned()))
            }
        }
    }

    fn send(&mut self) -> Result<()> {
        if self.calls.is_empty() {
            return Ok(());
        }
        let mut done = Vec::with_capacity(self.calls.len());
        let ended = self.connection.run_calls(&self.calls, &mut done);
        self.calls.clear();
        let mut tasks = std::mem::take(&mut self.waiting).into_iter();
        for (outcome, task) in done.into_iter().zip(&mut tasks) {
            self.accept(outcome, task).map_err(|error| self.blame(error, task))?;
        }
        let Err(refusal) = ended else { return Ok(()) };
        let Some(task) = tasks.next() else { return Err(refusal.error) };
        let binding = refusal.value.and_then(|at| self.steps[task.step].bindings.get(at));
        let error =
            binding.iter().fold(refusal.error, |error, binding| error.about(&binding.subject));
        Err(self.blame(error, task))
    }

    fn accept(&mut self, Outcome { count, mut values }: Outcome, task: Task) -> Result<()> {
        let step = &self.steps[task.step];
        if let Some(missing) = step.if_no_row.as_ref().filter(|_| count == 0) {
            return Err(missing.clone());
        }
        if step.wanted.is_empty() {
            return Ok(());
        }
        if count > 1 {
            let message = format!("it returned {count} rows, and a later statement needs one");
            return Err(Error::new(class::VALIDATION, message));
        }
        values.resize(step.wanted.len(), Value::Null);
        self.returned.insert(task, values);
        Ok(())
    }

    fn blame(&self, error: Error, task: Task) -> Error {
        let error = match (&self.steps[task.step].label, task.member) {
            (Some(label), Some(member)) => {
                error.about(format_args!("{label}, member {}", member + 1))
            }
            (Some(label), None) => error.about(label),
            (None, _) => error,
        };
        error.for_item(task.item)
    }
}

impl Binding {
    fn fitted<'a>(&self, value: Option<&'a Value>) -> Result<Cow<'a, Value>> {
        let value = value.ok_or_else(|| {
            Error::internal("a row does not have the columns that the writer was told")
        })?;
        self.fit.as_ref().map_or(Ok(Cow::Borrowed(value)), |fit| fit.fit_value(value))
    }
}
