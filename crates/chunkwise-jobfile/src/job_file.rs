//! A whole job file: its top-level keys, and what can be done with it.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use chunkwise_core::{Error, ExitPatterns, Job, JobParameters, Scope};
use chunkwise_sql::Database;

use crate::binder::{Binder, Stage};
use crate::connections::{Connections, Url};
use crate::document::{self, Files, Node, Place, Table};
use crate::inherit::{self, Templates};
use crate::late::{Name, Setting};
use crate::listener::{self, Listener, ListenerPlan};
use crate::parameters::Parameters;
use crate::step::StepPlan;
use crate::template::{self, Namespace};
use crate::{Problem, Problems, Purpose, StepReport, exit_codes};

const DEFAULT_MAX_BYTES: u64 = 8 << 20;

/// The longest name that the repository holds, in characters.
pub(crate) const MAX_NAME: usize = 100;

/// A job file whose keys, names and literal values are sound.
pub struct JobFile {
    file: Place,
    description: Option<String>,
    repository: Option<Url>,
    parameters: Parameters,
    connections: Connections,
    steps: Vec<Arc<StepPlan>>,
    listeners: Vec<Arc<ListenerPlan>>,
    exit_codes: ExitPatterns<u8>,
    job: Job,
}

impl JobFile {
    /// Reads a job file of at most 8 MiB, or lists everything that is wrong with the file itself.
    pub fn load(path: &Path) -> Result<Self, Problems> {
        Self::load_with(path, DEFAULT_MAX_BYTES)
    }

    /// As [`load`](JobFile::load), with another limit on the file's size.
    pub fn load_with(path: &Path, max_bytes: u64) -> Result<Self, Problems> {
        let files = Files::new(max_bytes);
        let source = files.open(path)?;
        let read =
            |job: Node<'_>| job.table("a job file", |job| Self::read(job, source.absolute()));
        document::read(&files, &source, |root| inherit::with_parents(root, read))
            .map_err(Problems::new)
    }

    fn read(table: &mut Table<'_>, path: &Path) -> Option<Self> {
        let name = table.required("name", read_name);
        let description = table.optional("description", Node::string).map(str::to_owned);
        // Declarations come first, since all that follows may name them.
        let parameters = table.optional("parameters", Parameters::read).unwrap_or_default();
        let connections = table.optional("connections", Connections::read).unwrap_or_default();
        let repository = table.optional("repository", |node| {
            Url::read(node, "the repository".to_owned(), &[Namespace::Env, Namespace::Params])
        });
        let listeners =
            table.optional("listeners", |node| ListenerPlan::read_all(node, listener::OF_JOBS));
        let listeners = listeners.unwrap_or_default();
        let exit_codes = table.optional("exit-codes", exit_codes::read).unwrap_or_default();
        let templates = table.optional("template", Templates::read).unwrap_or_default();
        let mut names = HashSet::new();
        let steps = table.required("step", |node| {
            if node.value().is_table() {
                return node.must_be("a list of tables, each headed `[[step]]`");
            }
            node.list(|node| {
                let step = templates.apply(node)?;
                StepPlan::read(node.with(&step), &mut names, &parameters).map(Arc::new)
            })
        });
        for node in templates.nodes() {
            node.reading.draft(|| StepPlan::read(node, &mut HashSet::new(), &parameters));
        }
        table.knows(&["parent", "merge", "abstract"]);
        let steps = steps?;

        let job = Job::builder(name?).source(path.to_string_lossy()).parameters(parameters.specs());
        let job = steps.iter().fold(job, |job, step| job.step(step.late(&connections)));
        let job = listeners.iter().cloned().fold(job, |job, plan| {
            job.listener(Listener { plan, connections: connections.clone(), is_on_decider: false })
        });
        let job = table.node.accept(job.tell_of_skips().build())?;
        let file = table.node.place();
        Some(Self {
            file,
            description,
            repository,
            parameters,
            connections,
            steps,
            listeners,
            exit_codes,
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

    /// Turns the `NAME=VALUE` pairs of a command line into typed parameters, defaults included.
    pub fn parameters(&self, given: &[(String, String)]) -> Result<JobParameters, Problems> {
        let (parameters, problems) = self.resolve(given, Stage::BeforeRun);
        Problems::or(problems, parameters)
    }

    /// As [`parameters`](JobFile::parameters), less those that are still missing.
    pub fn known_parameters(&self, given: &[(String, String)]) -> Result<JobParameters, Problems> {
        let (parameters, problems) = self.parameters.resolve(given, Stage::Review, &self.file);
        Problems::or(problems, parameters)
    }

    /// The process status that `[exit-codes]` gives this exit code, if it gives one.
    pub fn exit_status(&self, exit_code: &str) -> Option<u8> {
        self.exit_codes.find(exit_code).map(|(_, status)| *status)
    }

    /// Lists every problem that can be seen with `given` and the environment, or else reports on
    /// each step. Connects to nothing and changes nothing.
    pub fn check(
        &self,
        given: &[(String, String)],
        purpose: Purpose,
    ) -> Result<Vec<StepReport>, Problems> {
        let stage = match purpose {
            Purpose::Review => Stage::Review,
            Purpose::Run => Stage::BeforeRun,
        };
        let (parameters, mut problems) = self.resolve(given, stage);
        let scope = Scope::new(parameters);
        let mut binder = Binder::new(stage, &scope, Some(&self.parameters));
        let steps = self.steps.iter().enumerate();
        let reports = steps
            .map(|(index, step)| step.check(&mut binder, &self.connections, index == 0))
            .collect();
        self.listeners.iter().for_each(|plan| plan.check(&mut binder, &self.connections, None));
        // A run may be given another repository, and needs no connection that no step uses.
        if purpose == Purpose::Review {
            for url in self.connections.urls().chain(&self.repository) {
                url.bind(&mut binder);
            }
        }
        problems.extend(binder.problems);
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

    fn resolve(&self, given: &[(String, String)], stage: Stage) -> (JobParameters, Vec<Problem>) {
        let (parameters, mut problems) = self.parameters.resolve(given, stage, &self.file);
        // The engine knows what the repository can store, but would repeat what is missing.
        if parameters.iter().count() == self.parameters.len() {
            let unstorable = self.job.resolve(&parameters).err().into_iter().flatten();
            problems.extend(unstorable.map(|error| Problem::new(&self.file, error)));
        }
        (parameters, problems)
    }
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
