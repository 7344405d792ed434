//! Components that a program registers, and that job files then name by their `type`.

mod deserializer;
mod role;
mod settings;
mod setup;

use std::sync::Arc;

use chunkwise_core::listener::{ItemListener, JobListener, StepListener};
use chunkwise_core::partition::Partitioner;
use chunkwise_core::{
    JobBuilder, Processor, Reader, Result, Scope, Step, StepExecution, Tasklet, Writer,
};
use chunkwise_row::Row;
use serde::de::DeserializeOwned;

pub(crate) use self::role::{Choice, Registered, Role};
pub(crate) use self::setup::Recipe;
pub use self::setup::Setup;
use crate::step::{self, Downstream};
use crate::{flow, listener};

pub(crate) type RowProcessor = Box<dyn Processor<Row, Output = Row>>;

// What each role keeps of a component, once its own types are hidden.
pub(crate) type AddReader = dyn Fn(Recipe, Downstream) -> Step + Send + Sync;
pub(crate) type NewProcessor = dyn Fn(&Recipe, &Scope) -> Result<RowProcessor> + Send + Sync;
pub(crate) type NewWriter = dyn Fn(&Recipe, &Scope) -> Result<Box<dyn Writer<Row>>> + Send + Sync;
pub(crate) type NewTaskletStep = dyn Fn(Recipe, &str) -> Step + Send + Sync;
pub(crate) type BuildPartitioner =
    dyn Fn(&Recipe, &Scope) -> Result<Box<dyn Partitioner>> + Send + Sync;
pub(crate) type NewItemListener =
    dyn Fn(&Recipe, &Scope) -> Result<Box<dyn ItemListener<Row, Row>>> + Send + Sync;
pub(crate) type AddListener<To> = dyn Fn(Recipe, To) -> To + Send + Sync;
pub(crate) type Decide =
    dyn Fn(&Recipe, &Scope, Option<&StepExecution>) -> Result<String> + Send + Sync;

/// A program's own components, for job files to name by their `type`.
///
/// Each is built anew for each execution, from the other keys of its table. Those are bound late and
/// then deserialized as `S`, which is `()` if there are none. A key that `S` lacks is a problem with
/// its line, and a `PathBuf` is relative to the job file. The key `connection` is for [`Setup`].
///
/// Text is converted to the type that a field asks for. serde hides the keys and types of a
/// flattened field or an untagged enum, so there an unknown key passes and text stays text.
///
/// A check builds no component, so the columns behind a reader or a processor of yours are checked
/// only when the step starts.
///
/// What a component does in `cx.transaction()` lands exactly once. That is on the `connection` of a
/// writer or a tasklet. For any other role, name the database in `transaction.connection`.
///
/// Each method fails if its name is built in, or already taken in that role.
///
/// ```
/// use chunkwise_core::{ChunkContext, Repeat};
/// use chunkwise_jobfile::Components;
///
/// #[derive(serde::Deserialize)]
/// struct Greeting {
///     name: String,
/// }
///
/// // tasklet = { type = "greet", name = "${params.user}" }
/// let components = Components::new().tasklet("greet", |greeting: Greeting, _| {
///     Ok(move |_: &mut ChunkContext<'_>| {
///         println!("Hello, {}", greeting.name);
///         Ok(Repeat::Finished)
///     })
/// })?;
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Components {
    pub(crate) readers: Role<AddReader>,
    pub(crate) processors: Role<NewProcessor>,
    pub(crate) writers: Role<NewWriter>,
    pub(crate) tasklets: Role<NewTaskletStep>,
    pub(crate) partitioners: Role<BuildPartitioner>,
    pub(crate) step_listeners: Role<AddListener<Step>>,
    pub(crate) item_listeners: Role<NewItemListener>,
    pub(crate) job_listeners: Role<AddListener<JobBuilder>>,
    pub(crate) deciders: Role<Decide>,
}

chunkwise_core::opaque_debug!(Components);

impl Components {
    /// None but the built-in ones.
    pub fn new() -> Self {
        Self {
            readers: Role::new("reader", step::READERS),
            processors: Role::new("processor", step::VERBS),
            writers: Role::new("writer", step::WRITERS),
            tasklets: Role::new("tasklet", step::TASKLETS),
            partitioners: Role::new::<()>("partitioner", &[]),
            step_listeners: Role::new("listener", listener::TYPES),
            item_listeners: Role::new::<()>("item listener", &[]),
            job_listeners: Role::new("listener", listener::TYPES),
            deciders: Role::new("decider", &flow::QUESTIONS.map(|key| (key, ()))),
        }
    }

    /// Adds a reader. It must name its columns in [`Reader::schema`].
    pub fn reader<S: DeserializeOwned, R: Reader<Item = Row>>(
        mut self,
        name: &str,
        build: impl Fn(S, &Setup<'_>) -> Result<R> + Send + Sync + 'static,
    ) -> Result<Self> {
        let build = Arc::new(build);
        self.readers
            .add::<S>(name, Arc::new(move |recipe, rest| rest.behind(recipe.factory(&build))))?;
        Ok(self)
    }

    /// Adds a processor. Its rows have the incoming columns, unless [`Processor::open`] names others.
    pub fn processor<S: DeserializeOwned, P: Processor<Row, Output = Row>>(
        mut self,
        name: &str,
        build: impl Fn(S, &Setup<'_>) -> Result<P> + Send + Sync + 'static,
    ) -> Result<Self> {
        let new =
            move |recipe: &Recipe, scope: &Scope| Ok(Box::new(recipe.build(scope, &build)?) as _);
        self.processors.add::<S>(name, Arc::new(new))?;
        Ok(self)
    }

    /// Adds a writer. Its `connection`, if it has one, holds the step's checkpoint.
    pub fn writer<S: DeserializeOwned, W: Writer<Row>>(
        mut self,
        name: &str,
        build: impl Fn(S, &Setup<'_>) -> Result<W> + Send + Sync + 'static,
    ) -> Result<Self> {
        let new =
            move |recipe: &Recipe, scope: &Scope| Ok(Box::new(recipe.build(scope, &build)?) as _);
        self.writers.add::<S>(name, Arc::new(new))?;
        Ok(self)
    }

    /// Adds a tasklet. Its `connection`, if it has one, holds the step's checkpoint.
    pub fn tasklet<S: DeserializeOwned, T: Tasklet>(
        mut self,
        name: &str,
        build: impl Fn(S, &Setup<'_>) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Self> {
        let build = Arc::new(build);
        let new =
            move |recipe: Recipe, step: &str| Step::tasklet_with(step, recipe.factory(&build));
        self.tasklets.add::<S>(name, Arc::new(new))?;
        Ok(self)
    }

    /// Adds a partitioner, for a step's `partition`. The keys `threads`, `workers` and `max-partitions`
    /// are not among its settings.
    pub fn partitioner<S: DeserializeOwned, P: Partitioner>(
        mut self,
        name: &str,
        build: impl Fn(S, &Setup<'_>) -> Result<P> + Send + Sync + 'static,
    ) -> Result<Self> {
        let new =
            move |recipe: &Recipe, scope: &Scope| Ok(Box::new(recipe.build(scope, &build)?) as _);
        self.partitioners.add::<S>(name, Arc::new(new))?;
        Ok(self)
    }

    /// Adds a listener for a step's `listeners`. It gets every call, so it has no `on` or `when`.
    pub fn step_listener<S: DeserializeOwned, L: StepListener>(
        mut self,
        name: &str,
        build: impl Fn(S, &Setup<'_>) -> Result<L> + Send + Sync + 'static,
    ) -> Result<Self> {
        let build = Arc::new(build);
        let add = move |recipe: Recipe, step: Step| step.listener_with(recipe.factory(&build));
        self.step_listeners.add::<S>(name, Arc::new(add))?;
        Ok(self)
    }

    /// Adds a listener for a step's `item-listeners`, which a step with a `group` cannot have.
    pub fn item_listener<S: DeserializeOwned, L: ItemListener<Row, Row>>(
        mut self,
        name: &str,
        build: impl Fn(S, &Setup<'_>) -> Result<L> + Send + Sync + 'static,
    ) -> Result<Self> {
        let new =
            move |recipe: &Recipe, scope: &Scope| Ok(Box::new(recipe.build(scope, &build)?) as _);
        self.item_listeners.add::<S>(name, Arc::new(new))?;
        Ok(self)
    }

    /// Adds a listener for a job's `listeners`. It gets every call, so it has no `on` or `when`.
    pub fn job_listener<S: DeserializeOwned, L: JobListener>(
        mut self,
        name: &str,
        build: impl Fn(S, &Setup<'_>) -> Result<L> + Send + Sync + 'static,
    ) -> Result<Self> {
        let build = Arc::new(build);
        let add = move |recipe: Recipe, job: JobBuilder| job.listener_with(recipe.factory(&build));
        self.job_listeners.add::<S>(name, Arc::new(add))?;
        Ok(self)
    }

    /// Adds a decider, which is called as [`Flow::decider`](chunkwise_core::Flow::decider) says.
    pub fn decider<S: DeserializeOwned>(
        mut self,
        name: &str,
        decide: impl Fn(S, &Setup<'_>, Option<&StepExecution>) -> Result<String> + Send + Sync + 'static,
    ) -> Result<Self> {
        let ask = move |recipe: &Recipe, scope: &Scope, last: Option<&StepExecution>| {
            recipe.build(scope, |settings, setup| decide(settings, setup, last))
        };
        self.deciders.add::<S>(name, Arc::new(ask))?;
        Ok(self)
    }
}

impl Default for Components {
    fn default() -> Self {
        Self::new()
    }
}
