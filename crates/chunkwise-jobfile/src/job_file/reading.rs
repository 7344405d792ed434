//! The top-level keys of a job file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chunkwise_core::{Error, Job, JobBuilder};

use super::JobFile;
use crate::connections::{Connections, Url};
use crate::document::{self, Chain, Files, Node, RunId, Source, Table};
use crate::flow::{FlowPlan, FlowReader};
use crate::incrementer::IncrementerPlan;
use crate::inherit::{self, Templates};
use crate::late::{Name, Setting};
use crate::listener::{self, Listening};
use crate::parameters::Parameters;
use crate::template::{self, Namespace};
use crate::validator::Validator;
use crate::{Components, LoadOptions, Problem, Problems, Schedule, exit_codes, spring};

/// The longest name that the repository holds, in characters.
pub(crate) const MAX_NAME: usize = 100;

impl JobFile {
    /// Reads a job file of at most 8 MiB, or lists everything that is wrong with the file itself.
    pub fn load(path: &Path) -> Result<Self, Problems> {
        Self::load_with(path, &LoadOptions::default())
    }

    /// As [`load`](JobFile::load), with other `options`.
    pub fn load_with(path: &Path, options: &LoadOptions) -> Result<Self, Problems> {
        let files = Files::new(options.max_bytes);
        let source = files.open(path)?;
        let file =
            Self::read_source(&files, &options.components, &source, Chain::starting_at(path));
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
    #[doc(hidden)]
    pub fn is_abstract(path: &Path, options: &LoadOptions) -> bool {
        let Ok(source) = Files::new(options.max_bytes).open(path) else { return false };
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
}

fn read_flow(job: &mut Table<'_>, parameters: &Parameters) -> Option<FlowPlan> {
    let templates = job.optional("template", Templates::read).unwrap_or_default();
    let mut reader = FlowReader::new(parameters, &templates, job.get("flow"));
    let flow = job.required("step", |list| reader.steps(list));
    reader.check_unused();
    flow
}

/// The name of a job or a step.
pub(crate) fn read_name(node: Node<'_>) -> Option<String> {
    let name = node.accept(template::fixed(node.string()?))?;
    let unfit = || node.refuse(Error::config(format!("a name has {}", Name::EXPECTED)));
    Name::from_text(&name).map(|name| name.0).or_else(unfit)
}
