//! A whole job file, and what can be done with it.

mod reading;

use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use chunkwise_core::{
    Error, ExitPatterns, Incrementer, Job, JobBuilder, JobParameters, ParameterSpec, Scope,
};
use chunkwise_sql::{Database, State};

pub(crate) use self::reading::{MAX_NAME, read_name};
use crate::binder::{Binder, Stage};
use crate::confinement::PathSetting;
use crate::connections::{Connections, Url};
use crate::document::Place;
use crate::flow::{self, FlowPlan};
use crate::footprint::Mention;
use crate::incrementer::IncrementerPlan;
use crate::listener::Listening;
use crate::parameters::{Arguments, Parameters};
use crate::report::Delivery;
use crate::step::refuse_shared_consumers;
use crate::validator::Validator;
use crate::{AllowedPaths, Preview, Problem, Problems, Purpose, Schedule, StepReport};

/// A job file whose keys, names and literal values are sound.
pub struct JobFile {
    file: Place,
    description: Option<String>,
    repository: Option<Url>,
    pub(crate) parameters: Parameters,
    pub(crate) connections: Connections,
    validators: Vec<Arc<Validator>>,
    pub(crate) flow: FlowPlan,
    listeners: Vec<Listening<JobBuilder>>,
    exit_codes: ExitPatterns<u8>,
    schedule: Option<Schedule>,
    path_settings: Vec<PathSetting>,
    pub(crate) mentions: Vec<Mention>,
    files: Vec<PathBuf>,
    /// Where it differs from Spring Batch.
    remarks: Vec<String>,
    table_prefix: Option<String>,
    is_spring: bool,
    incrementer: Option<IncrementerPlan>,
    job: Job,
}

impl JobFile {
    /// The job's name.
    pub fn name(&self) -> &str {
        self.job.name()
    }

    /// What the file says that the job does.
    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }

    /// Whether it is a job of Spring Batch's, in XML or converted. Such a job takes any parameter.
    pub fn is_spring(&self) -> bool {
        self.is_spring
    }

    /// The parameters that it declares.
    pub fn parameters(&self) -> Vec<ParameterSpec> {
        self.parameters.specs().collect()
    }

    /// What tells its next instance from its last. A job of Spring Batch's has none unless it names one.
    pub fn incrementer(&self) -> Option<Box<dyn Incrementer>> {
        self.incrementer.as_ref().map(IncrementerPlan::build)
    }

    /// What the names of its repository's tables begin with, if it says.
    pub fn table_prefix(&self) -> Option<&str> {
        self.table_prefix.as_deref()
    }

    /// When a server launches it.
    pub fn schedule(&self) -> Option<&Schedule> {
        self.schedule.as_ref()
    }

    /// The absolute paths of this file, which comes first, and of those that it names.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Fails if those of `parameters` that are `chosen` by a caller may lead one of its settings out of
    /// the `allowed` folders.
    #[doc(hidden)]
    pub fn confine(
        &self,
        parameters: &JobParameters,
        chosen: &[&str],
        allowed: &AllowedPaths,
    ) -> Result<(), Error> {
        self.path_settings.iter().try_for_each(|setting| setting.check(parameters, chosen, allowed))
    }

    /// Turns the `NAME=VALUE` pairs of a command line into typed parameters, defaults included.
    pub fn parse_parameters(&self, given: &[(String, String)]) -> Result<JobParameters, Problems> {
        let (parameters, problems) = self.resolve(&Arguments::of(given), Stage::BeforeRun);
        Problems::or(problems, parameters)
    }

    /// As [`parse_parameters`](JobFile::parse_parameters), less those that are still missing.
    #[doc(hidden)]
    pub fn known_parameters(&self, given: &[(String, String)]) -> Result<JobParameters, Problems> {
        let (parameters, problems) =
            self.parameters.resolve(&Arguments::of(given), Stage::Review, &self.file);
        Problems::or(problems, parameters)
    }

    /// The process status that `[exit-codes]` gives this exit code, if it gives one.
    pub fn exit_status(&self, exit_code: &str) -> Option<u8> {
        self.exit_codes.find(exit_code).map(|(_, status)| *status)
    }

    /// Lists every problem that can be seen with `given` and the environment, or else reports on
    /// each step. It changes nothing.
    pub fn check(
        &self,
        given: &[(String, String)],
        purpose: Purpose,
    ) -> Result<Vec<StepReport>, Problems> {
        let stage = match purpose {
            Purpose::Review | Purpose::Connect => Stage::Review,
            Purpose::Run => Stage::BeforeRun,
        };
        let (reports, problems) = self.examine(
            &Arguments::of(given),
            stage,
            true,
            &mut (purpose == Purpose::Connect).then(Vec::new),
        );
        Problems::or(problems, reports)
    }

    /// The job. Each of its steps fills in its settings when it starts.
    pub fn job(&self) -> Job {
        self.job.clone()
    }

    /// The repository that the file names, if it names one.
    pub fn repository(&self, parameters: &JobParameters) -> Result<Option<Database>, Problems> {
        let scope = Scope::new(parameters.clone());
        let mut binder = Binder::new(Stage::Use, &scope, None);
        let database = self.repository.as_ref().and_then(|url| url.bind(&mut binder));
        Problems::or(binder.problems, database)
    }

    /// Whether a step keeps anything that outlives the instance in the repository, such as a mark or
    /// dedup keys. The default repository depends on the working directory, and will not do for that.
    #[doc(hidden)]
    pub fn keeps_state_in_the_repository(&self, parameters: &JobParameters) -> bool {
        let scope = Scope::new(parameters.clone());
        let mut binder = Binder::new(Stage::Review, &scope, None);
        self.flow
            .steps()
            .iter()
            .any(|(_, step)| step.keeps_state_in_the_repository(&mut binder, &self.connections))
    }

    /// Its steps' marks and sequences, each with its database unless that is the repository. `parameters`
    /// need hold only those that their names and connections use.
    #[doc(hidden)]
    pub fn states(
        &self,
        parameters: &JobParameters,
    ) -> Result<Vec<(State, Option<Database>)>, Problems> {
        let scope = Scope::new(parameters.clone());
        let mut binder = Binder::new(Stage::Use, &scope, None);
        let states = self
            .flow
            .steps()
            .into_iter()
            .flat_map(|(_, step)| {
                let offsets = step.offsets(self.name(), &mut binder, &self.connections);
                offsets.into_iter().chain(step.states(&mut binder, &self.connections))
            })
            .collect();
        Problems::or(binder.problems, states)
    }

    /// Shows the first `rows` that each writer would get, and changes nothing. No tasklet, listener or
    /// writer runs, so each step meets the world as it is now. `repository` holds the marks and
    /// sequences of steps that write no database.
    pub fn dry_run(
        &self,
        parameters: &JobParameters,
        repository: Option<&Database>,
        rows: NonZeroUsize,
    ) -> Vec<Preview> {
        let scope = Scope::new(parameters.clone());
        let previews = self.flow.steps().into_iter().map(|(name, step)| {
            let preview = step.rehearse(&scope, &self.connections, repository, rows.get());
            let failed = |error| Some(Preview { failure: Some(error), ..Preview::default() });
            Preview { step: name, ..preview.unwrap_or_else(failed).unwrap_or_default() }
        });
        previews.collect()
    }

    /// `is_first` says that no step of another job runs before it. `defined` is the binder's.
    pub(crate) fn examine(
        &self,
        arguments: &Arguments,
        stage: Stage,
        is_first: bool,
        defined: &mut Option<Vec<String>>,
    ) -> (Vec<StepReport>, Vec<Problem>) {
        let (parameters, mut problems) = self.resolve(arguments, stage);
        let scope = Scope::new(parameters);
        let mut binder = Binder::new(stage, &scope, Some(&self.parameters));
        (binder.job, binder.defined) = (self.name(), defined.take());
        let mut reports = self.flow.check(&mut binder, &self.connections, is_first);
        self.listeners.iter().for_each(|plan| plan.check(&mut binder, &self.connections, &[]));
        let steps = self.flow.steps();
        let steps = steps.iter().map(|(name, step)| (name.as_str(), *step));
        refuse_shared_consumers(self.name(), steps, &mut binder, &self.connections);
        // A run may be given another repository, and needs no connection that no step uses.
        if stage == Stage::Review {
            self.connections.urls().for_each(|url| _ = url.endpoint(&mut binder));
            self.repository.iter().for_each(|url| _ = url.bind(&mut binder));
            flow::note_repeats(&self.flow, &self.job, &mut binder, &mut reports);
            reports.iter_mut().take(1).for_each(|first| first.notes.extend(self.remarks.clone()));
        }
        *defined = binder.defined;
        problems.extend(binder.problems);
        (reports, problems)
    }

    pub(crate) fn resolve(
        &self,
        arguments: &Arguments,
        stage: Stage,
    ) -> (JobParameters, Vec<Problem>) {
        let (parameters, mut problems) = self.parameters.resolve(arguments, stage, &self.file);
        let refusals: Vec<_> =
            self.validators.iter().filter_map(|validator| validator.problem(&parameters)).collect();
        // The engine knows what the repository can store, but would repeat what is missing or invalid.
        if refusals.is_empty()
            && self.parameters.names().all(|name| parameters.value(name).is_some())
        {
            let unstorable = self.job.resolve(&parameters).err().into_iter().flatten();
            problems.extend(unstorable.map(|error| Problem::new(&self.file, error)));
        }
        problems.extend(refusals);
        (parameters, problems)
    }

    pub(crate) fn declared(&self) -> &Parameters {
        &self.parameters
    }

    pub(crate) fn names_a_repository(&self) -> bool {
        self.repository.is_some()
    }

    /// The first step that may do its work more than once, and why.
    pub(crate) fn weak_step(&self) -> Option<(String, Delivery)> {
        let nothing = Scope::default();
        let mut binder = Binder::new(Stage::Review, &nothing, None);
        self.flow.steps().into_iter().find_map(|(name, step)| {
            let delivery = step.delivery(&mut binder, &self.connections);
            delivery.remedy.is_some().then_some((name, delivery))
        })
    }
}

impl fmt::Debug for JobFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobFile").field("name", &self.name()).finish_non_exhaustive()
    }
}
