//! A job: a name, the parameters that it takes, and its steps.

use std::sync::Arc;

use crate::listener::JobListener;
use crate::parameters::MAX_NAME;
use crate::step::{Factory, copies};
use crate::{Error, JobParameters, ParameterSpec, Result, Scope, Step};

/// A checked job definition. Cheap to clone, and safe to launch many times at once.
#[derive(Clone)]
pub struct Job(pub(crate) Arc<JobBuilder>);

impl Job {
    /// Begins the definition of a job.
    pub fn builder(name: impl Into<String>) -> JobBuilder {
        JobBuilder {
            name: name.into(),
            source: None,
            parameters: None,
            steps: Vec::new(),
            listeners: Vec::new(),
            tells_of_skips: false,
        }
    }

    /// The job's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The parameters that it declares.
    pub fn parameters(&self) -> &[ParameterSpec] {
        self.0.parameters.as_deref().unwrap_or_default()
    }

    /// `given` with the declared types and defaults applied, or every problem with it.
    pub fn resolve(&self, given: &JobParameters) -> Result<JobParameters, Vec<Error>> {
        given.resolve(self.0.parameters.as_deref())
    }

    /// The job with `step` alone, and no listener.
    pub(crate) fn with_only(&self, step: Step) -> Self {
        Self(Arc::new(JobBuilder {
            steps: vec![step],
            listeners: Vec::new(),
            ..JobBuilder::clone(&self.0)
        }))
    }
}

/// Builds a [`Job`].
#[derive(Clone)]
#[must_use]
pub struct JobBuilder {
    pub(crate) name: String,
    pub(crate) source: Option<String>,
    pub(crate) parameters: Option<Vec<ParameterSpec>>,
    pub(crate) steps: Vec<Step>,
    pub(crate) listeners: Vec<Factory<Box<dyn JobListener>>>,
    pub(crate) tells_of_skips: bool,
}

impl JobBuilder {
    /// Declares the job's parameters, and refuses any other. A job that declares none takes any.
    pub fn parameters(mut self, specs: impl IntoIterator<Item = ParameterSpec>) -> Self {
        self.parameters.get_or_insert_default().extend(specs);
        self
    }

    /// Names the file that defines the job. Each execution records it.
    pub fn source(mut self, path: impl Into<String>) -> Self {
        self.source = Some(path.into());
        self
    }

    /// Adds a step behind the others.
    pub fn step(mut self, step: impl Into<Step>) -> Self {
        self.steps.push(step.into());
        self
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

    /// Gives the job the exit code `COMPLETED WITH SKIPS` if it completes with any.
    pub fn tell_of_skips(self) -> Self {
        Self { tells_of_skips: true, ..self }
    }

    /// Checks the definition.
    pub fn build(self) -> Result<Job> {
        check_name("job", &self.name)?;
        if self.steps.is_empty() {
            return Err(Error::config(format!("job `{}` has no step", self.name)));
        }
        let mut names = std::collections::HashSet::new();
        for step in &self.steps {
            check_name("step", step.name())?;
            step.check().map_err(|error| error.about(format_args!("step `{}`", step.name())))?;
            if !names.insert(step.name()) {
                return Err(Error::config(format!("two steps are named `{}`", step.name())));
            }
        }
        Ok(Job(Arc::new(self)))
    }
}

fn check_name(kind: &str, name: &str) -> Result<()> {
    if (1..=MAX_NAME).contains(&name.chars().count()) && !name.contains(char::is_control) {
        return Ok(());
    }
    Err(Error::config(format!(
        "a {kind}'s name has 1 to {MAX_NAME} printable characters: {name:?}"
    )))
}
