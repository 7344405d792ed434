//! A whole job file: its top-level keys, and what can be done with it.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chunkwise_core::{
    Error, ExitPatterns, Incrementer, Job, JobBuilder, JobParameters, ParameterSpec, Scope,
};
use chunkwise_sql::{Database, State};

use crate::binder::{Binder, Stage};
use crate::confinement::PathSetting;
use crate::connections::{Connections, Url};
use crate::document::{self, Chain, Files, Node, Place, RunId, Source, Table};
use crate::flow::{self, FlowPlan, FlowReader};
use crate::footprint::Mention;
use crate::incrementer::IncrementerPlan;
use crate::inherit::{self, Templates};
use crate::late::{Name, Setting};
use crate::listener::{self, Listening};
use crate::parameters::{Arguments, Parameters};
use crate::report::Delivery;
use crate::step::refuse_shared_consumers;
use crate::template::{self, Namespace};
use crate::validator::Validator;
use crate::{
    AllowedPaths, Components, Preview, Problem, Problems, Purpose, Schedule, StepReport,
    exit_codes, spring,
};

const DEFAULT_MAX_BYTES: u64 = 8 << 20;

/// The longest name that the repository holds, in characters.
pub(crate) const MAX_NAME: usize = 100;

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
    /// Reads a job file of at most 8 MiB, or lists everything that is wrong with the file itself.
    pub fn load(path: &Path) -> Result<Self, Problems> {
        Self::load_with(path, DEFAULT_MAX_BYTES, &Components::new())
    }

    /// As [`load`](JobFile::load), with another limit on the file's size and a program's own components.
    pub fn load_with(
        path: &Path,
        max_bytes: u64,
        components: &Components,
    ) -> Result<Self, Problems> {
        let files = Files::new(max_bytes);
        let source = files.open(path)?;
        let file = Self::read_source(&files, components, &source, Chain::starting_at(path));
        file.map(|file| file.with_all_of(&files)).map_err(Problems::new)
    }

    /// Takes what was noted of it, and of the files that it names.
    pub(crate) fn with_all_of(self, files: &Files) -> Self {
        Self { path_settings: files.path_settings.take(), files: files.paths(), ..self }
    }

    /// For one that was translated from these `files`.
    pub(crate) fn made_of(self, files: Vec<PathBuf>, remarks: Vec<String>) -> Self {
        Self { files, remarks, ..self }
    }

    /// Whether `path` holds only what other job files inherit.
    pub fn is_abstract(path: &Path, max_bytes: u64) -> bool {
        let Ok(source) = Files::new(max_bytes).open(path) else { return false };
        let root = document::parse(&source).ok();
        root.and_then(|root| root.get_ref().get("abstract")?.get_ref().as_bool()) == Some(true)
    }

    /// `chain` ends with `source`.
    pub(crate) fn read_source(
        files: &Files,
        components: &Components,
        source: &Arc<Source>,
        chain: Chain,
    ) -> Result<Self, Vec<Problem>> {
        let read =
            |job: Node<'_>| job.table("a job file", |job| Self::read(job, source.absolute()));
        document::read(files, components, source, chain, |root| inherit::with_parents(root, read))
    }

    fn read(table: &mut Table<'_>, path: &Path) -> Option<Self> {
        let (root, file) = (table.node, table.node.place());
        let name = table.required("name", read_name);
        let description = table.optional("description", Node::string).map(str::to_owned);
        let required = table.optional("spring", spring::read);
        let is_spring = root.reading.is_spring();
        table.optional("unported", spring::refuse_unported);
        let table_prefix = table.optional("table-prefix", Node::string).map(str::to_owned);
        // Declarations come first, since all that follows may name them.
        let counts_runs = !is_spring && IncrementerPlan::counts_runs(root.entry("incrementer"));
        root.reading.run_id.set(if counts_runs { RunId::Optional } else { RunId::Unknown });
        let mut parameters = table.optional("parameters", Parameters::read).unwrap_or_default();
        if counts_runs {
            parameters.imply_run_id(&file, true);
        }
        required.into_iter().for_each(|required| parameters.take_any(required));
        let connections = table.optional("connections", Connections::read).unwrap_or_default();
        let repository = table.optional("repository", |node| {
            Url::read(node, "the repository".to_owned(), &[Namespace::Env, Namespace::Params])
        });
        let listeners = table.optional("listeners", |node| {
            Listening::read_all(node, listener::OF_JOBS, &root.reading.components.job_listeners)
        });
        let listeners = listeners.unwrap_or_default();
        let exit_codes = table.optional("exit-codes", exit_codes::read).unwrap_or_default();
        let flow = read_flow(table, &parameters);
        let is_restartable = table.optional("restartable", Node::boolean).unwrap_or(true);
        let validators = table.optional("validators", Validator::read_all).unwrap_or_default();
        let validators: Vec<_> =
            parameters.validators().chain(validators.into_iter().map(Arc::new)).collect();
        validators.iter().for_each(|validator| validator.check_types(root, &parameters));
        let incrementer = table.optional("incrementer", IncrementerPlan::read).unwrap_or_default();
        incrementer.check(root, &parameters);
        table.knows(&["parent", "merge", "abstract"]);
        if root.reading.run_id.get() == RunId::Required {
            parameters.imply_run_id(&file, false);
        }
        let schedule = table.optional("schedule", |node| Schedule::read(node, &parameters, &file));
        // The engine would only repeat them, without their lines.
        if !root.reading.problems.borrow().is_empty() {
            return None;
        }

        let flow = flow?;
        let job = Job::builder(name?)
            .source(path.to_string_lossy())
            .restartable(is_restartable)
            .with_flow(flow.build(root, &connections)?);
        let job = match is_spring {
            true => job.folder(file.folder().to_string_lossy()),
            false => job.parameters(parameters.specs()).tell_of_skips(),
        };
        let job = root.reading.files.texts().into_iter().fold(job, JobBuilder::revision);
        let job = validators
            .iter()
            .cloned()
            .fold(job, |job, validator| job.validator(move |given| validator.validate(given)));
        let job = listeners.iter().fold(job, |job, listener| listener.add_to(job, &connections));
        let job = root.accept(incrementer.add_to(job).build())?;
        Some(Self {
            file,
            description,
            repository,
            parameters,
            connections,
            validators,
            flow,
            listeners,
            exit_codes,
            schedule,
            path_settings: Vec::new(),
            mentions: root.reading.mentions.take(),
            files: Vec::new(),
            remarks: Vec::new(),
            table_prefix,
            is_spring,
            incrementer: Some(incrementer)
                .filter(|_| !is_spring || root.entry("incrementer").is_some()),
            job,
        })
    }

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
    pub fn specs(&self) -> Vec<ParameterSpec> {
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
    pub fn confine(
        &self,
        parameters: &JobParameters,
        chosen: &[&str],
        allowed: &AllowedPaths,
    ) -> Result<(), Error> {
        self.path_settings.iter().try_for_each(|setting| setting.check(parameters, chosen, allowed))
    }

    /// Turns the `NAME=VALUE` pairs of a command line into typed parameters, defaults included.
    pub fn parameters(&self, given: &[(String, String)]) -> Result<JobParameters, Problems> {
        let (parameters, problems) = self.resolve(&Arguments::of(given), Stage::BeforeRun);
        Problems::or(problems, parameters)
    }

    /// As [`parameters`](JobFile::parameters), less those that are still missing.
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

fn read_flow(job: &mut Table<'_>, parameters: &Parameters) -> Option<FlowPlan> {
    let templates = job.optional("template", Templates::read).unwrap_or_default();
    let mut reader = FlowReader::new(parameters, &templates, job.get("flow"));
    let flow = job.required("step", |list| reader.steps(list));
    reader.check_unused();
    flow
}

impl fmt::Debug for JobFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobFile").field("name", &self.name()).finish_non_exhaustive()
    }
}

/// The name of a job or a step.
pub(crate) fn read_name(node: Node<'_>) -> Option<String> {
    let name = node.accept(template::fixed(node.string()?))?;
    let unfit = || node.refuse(Error::config(format!("a name has {}", Name::EXPECTED)));
    Name::from_text(&name).map(|name| name.0).or_else(unfit)
}
