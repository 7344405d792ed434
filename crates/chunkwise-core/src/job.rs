//! A job: a name, the parameters that it takes, and its flow.

use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::chart::Chart;
use crate::flow::Graph;
use crate::listener::JobListener;
use crate::parameters::MAX_NAME;
use crate::partition::manager_of;
use crate::step::{Factory, copies};
use crate::{
    Error, Flow, Incrementer, JobParameters, ParameterSpec, Result, RunId, Scope, Split, Step,
    StepExecution, Then,
};

type Validator = Arc<dyn Fn(&JobParameters) -> Result<()> + Send + Sync>;

/// A checked job definition. Cheap to clone, and safe to launch many times at once.
#[derive(Clone)]
pub struct Job {
    pub(crate) settings: Arc<JobBuilder>,
    pub(crate) graph: Arc<Graph>,
    fingerprint: Arc<str>,
}

impl std::fmt::Debug for Job {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Job").field("name", &self.name()).finish_non_exhaustive()
    }
}

impl Job {
    /// Begins the definition of a job.
    pub fn builder(name: impl Into<String>) -> JobBuilder {
        JobBuilder {
            name: name.into(),
            source: None,
            folder: None,
            revision: Sha256::new(),
            parameters: None,
            validators: Vec::new(),
            incrementer: Arc::new(RunId),
            flow: Flow::new(),
            listeners: Vec::new(),
            is_restartable: true,
            tells_of_skips: false,
        }
    }

    /// The job's name.
    pub fn name(&self) -> &str {
        &self.settings.name
    }

    /// The parameters that it declares.
    pub fn parameters(&self) -> &[ParameterSpec] {
        self.settings.parameters.as_deref().unwrap_or_default()
    }

    /// See [`JobBuilder::restartable`].
    pub fn is_restartable(&self) -> bool {
        self.settings.is_restartable
    }

    /// Its steps, those of nested flows and splits included.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.graph.steps()
    }

    /// The names of the other steps that its flow can reach from the step `name`.
    #[doc(hidden)]
    pub fn steps_after(&self, name: &str) -> Vec<&str> {
        self.graph.steps_after(name)
    }

    /// Its flow as boxes and arrows.
    pub fn chart(&self) -> Chart {
        self.graph.chart()
    }

    /// `given` with the declared types and defaults applied, or every problem with it.
    pub fn resolve(&self, given: &JobParameters) -> Result<JobParameters, Vec<Error>> {
        let mut specs = self.parameters().to_vec();
        let counted = self.settings.incrementer.parameter();
        let is_undeclared = specs.iter().all(|spec| spec.name != counted.name);
        specs.extend(
            given
                .parameter(&counted.name)
                .filter(|_| is_undeclared)
                .map(|given| given.declared_as(counted)),
        );
        let resolved = given.resolve(&specs, self.settings.parameters.is_none())?;
        let refusals = self.settings.validators.iter();
        let refusals =
            refusals.filter_map(|validate| Error::catching(|| validate(&resolved)).err());
        let refusals: Vec<_> = refusals.map(|error| resolved.hide_secrets(error)).collect();
        if refusals.is_empty() { Ok(resolved) } else { Err(refusals) }
    }

    pub(crate) fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    pub(crate) fn takes(&self, parameter: &str) -> bool {
        self.settings
            .parameters
            .as_ref()
            .is_none_or(|specs| specs.iter().any(|spec| spec.name == parameter))
            || self.settings.incrementer.parameter().name == parameter
    }

    /// The parameters of `execution`, without any that have made no difference and are gone since.
    pub(crate) fn recorded(&self, execution: &crate::JobExecution) -> JobParameters {
        execution.parameters.only(|name, parameter| parameter.identifying || self.takes(name))
    }

    /// The job with `step` alone, and no listener.
    pub(crate) fn with_only(&self, step: Step) -> Result<Self> {
        let settings = JobBuilder { listeners: Vec::new(), ..JobBuilder::clone(&self.settings) };
        settings.restartable(true).with_flow(Flow::new().step(step)).build()
    }
}

/// Builds a [`Job`].
#[derive(Clone)]
#[must_use]
pub struct JobBuilder {
    name: String,
    pub(crate) source: Option<String>,
    pub(crate) folder: Option<String>,
    revision: Sha256,
    pub(crate) parameters: Option<Vec<ParameterSpec>>,
    validators: Vec<Validator>,
    pub(crate) incrementer: Arc<dyn Incrementer>,
    flow: Flow,
    pub(crate) listeners: Vec<Factory<Box<dyn JobListener>>>,
    pub(crate) is_restartable: bool,
    pub(crate) tells_of_skips: bool,
}

crate::opaque_debug!(JobBuilder);

impl JobBuilder {
    /// Declares the job's parameters, and refuses any other. A job that declares none takes any.
    pub fn parameters(mut self, specs: impl IntoIterator<Item = ParameterSpec>) -> Self {
        self.parameters.get_or_insert_default().extend(specs);
        self
    }

    /// Refuses a launch whose parameters, with their types and defaults, `validate` finds fault with.
    pub fn validator(
        mut self,
        validate: impl Fn(&JobParameters) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.validators.push(Arc::new(validate));
        self
    }

    /// Tells its next instance from its last by `incrementer`, instead of [`RunId`].
    pub fn incrementer(self, incrementer: impl Incrementer) -> Self {
        Self { incrementer: Arc::new(incrementer), ..self }
    }

    /// Whether an instance may run again after a failure or a stop. A kill changes no outcome, so it
    /// may after one in any case, unless that cut a step short whose work no rollback undoes.
    pub fn restartable(self, is_restartable: bool) -> Self {
        Self { is_restartable, ..self }
    }

    /// Names the file that defines the job. Each execution records it.
    #[doc(hidden)]
    pub fn source(self, path: impl Into<String>) -> Self {
        Self { source: Some(path.into()), ..self }
    }

    /// Names the working directory, if the job's relative paths depend on it. Each execution records it.
    #[doc(hidden)]
    pub fn folder(self, path: impl Into<String>) -> Self {
        Self { folder: Some(path.into()), ..self }
    }

    /// Tells this definition from others with the same name and flow, by a version or its whole text.
    /// A [worker](crate::partition::Worker) refuses a manager that has another. Only a digest is stored.
    pub fn revision(self, revision: impl AsRef<[u8]>) -> Self {
        Self { revision: self.revision.chain_update(Sha256::digest(revision)), ..self }
    }

    /// Adds a step behind the others.
    pub fn step(self, step: Step) -> Self {
        Self { flow: self.flow.step(step), ..self }
    }

    /// As [`Flow::decider`].
    pub fn decider(
        self,
        name: impl Into<String>,
        decide: impl Fn(&Scope, Option<&StepExecution>) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        Self { flow: self.flow.decider(name, decide), ..self }
    }

    /// As [`Flow::flow`].
    pub fn flow(self, name: impl Into<String>, flow: Flow) -> Self {
        Self { flow: self.flow.flow(name, flow), ..self }
    }

    /// As [`Flow::split`].
    pub fn split(self, name: impl Into<String>, split: Split) -> Self {
        Self { flow: self.flow.split(name, split), ..self }
    }

    /// As [`Flow::on`].
    pub fn on(self, pattern: impl Into<String>, then: Then) -> Self {
        Self { flow: self.flow.on(pattern, then), ..self }
    }

    /// Makes `flow` the job's own, in place of any steps so far.
    pub fn with_flow(self, flow: Flow) -> Self {
        Self { flow, ..self }
    }

    /// Calls a copy of `listener` around each execution.
    pub fn listener(self, listener: impl JobListener + Clone) -> Self {
        self.listener_with(copies(listener))
    }

    /// Calls the listener that `build` makes for each execution.
    pub fn listener_with<L: JobListener>(
        mut self,
        build: impl Fn(&Scope) -> Result<L> + Send + Sync + 'static,
    ) -> Self {
        self.listeners.push(Arc::new(move |scope| Ok(Box::new(build(scope)?))));
        self
    }

    /// Gives the job the exit code `COMPLETED WITH SKIPS` if it completes with any, unless a
    /// transition gives it another.
    pub fn tell_of_skips(self) -> Self {
        Self { tells_of_skips: true, ..self }
    }

    /// Checks the definition.
    pub fn build(self) -> Result<Job> {
        check_name("a job's name", &self.name)?;
        let graph = Graph::of(&self.flow).map_err(|mut problems| problems.swap_remove(0).1)?;
        for step in graph.steps() {
            let about = |error: Error| error.about(format_args!("step `{}`", step.name()));
            step.check().map_err(about)?;
            if manager_of(step.name())
                .is_some_and(|(name, _)| graph.steps().any(|other| other.name() == name))
            {
                return Err(about(Error::config("that is the name of another step's partition")));
            }
        }
        let counted = self.incrementer.parameter();
        let mut declared =
            self.parameters.iter().flatten().filter(|spec| spec.name == counted.name);
        if declared.any(|spec| !spec.identifying || spec.ty != counted.ty) {
            let ParameterSpec { name, ty, .. } = counted;
            return Err(Error::config(format!(
                "the incrementer needs `{name}` to be an identifying parameter of type {ty}"
            )));
        }
        let outline = [env!("CARGO_PKG_VERSION"), &self.name, &graph.chart().mermaid()].join("\0");
        let fingerprint =
            hex::encode(&self.revision.clone().chain_update(outline).finalize()[..16]).into();
        Ok(Job { settings: Arc::new(self), graph: Arc::new(graph), fingerprint })
    }
}

/// What the repository can hold as a name or an exit code.
pub(crate) fn check_name(what: &str, name: &str) -> Result<()> {
    if (1..=MAX_NAME).contains(&name.chars().count()) && !name.contains(char::is_control) {
        return Ok(());
    }
    Err(Error::config(format!("{what} has 1 to {MAX_NAME} printable characters: {name:?}")))
}
