//! From an execution's id to what the repository and the job file say about it.

use std::path::Path;

use chunkwise::repository::Repository;
use chunkwise::sql::SqlRepository;
use chunkwise::{Error, JobExecution, Launcher, Operator, Registry};

use crate::args::{Execution, Global, Reachable};
use crate::definition::{Definition, Given};
use crate::outcome::{Failure, Outcome};
use crate::repository::Location;

impl Execution {
    pub(super) fn find(&self, global: &Global) -> Outcome<(SqlRepository, JobExecution)> {
        let location = Location::with_file(global, self.file.as_deref())?;
        let repository = location.open_existing()?;
        let found = repository.as_ref().map(|found| found.execution(self.id)).transpose()?;
        repository.zip(found.flatten()).ok_or_else(|| {
            let message = format!("there is no execution {} in {}", self.id, location.database);
            Error::config(message).with_hint("`chunkwise history` lists them").into()
        })
    }

    /// As [`definition`](Self::definition), for a command that runs the job's steps.
    pub(super) fn runnable(
        &self,
        global: &Global,
        execution: &JobExecution,
    ) -> Outcome<Definition> {
        if self.file.is_none() {
            Definition::require_folder(execution).map_err(|error| {
                Failure::usage(
                    error.with_hint("run this there, or name the file with --file to go on here"),
                )
            })?;
        }
        self.definition(global, execution)
    }

    /// The file that `--file` names, or else the file or the registered job that `execution` ran.
    pub(super) fn definition(
        &self,
        global: &Global,
        execution: &JobExecution,
    ) -> Outcome<Definition> {
        let (job, recorded) =
            (&execution.instance.job, execution.details.source.as_deref().map(Path::new));
        let unusable = |why: String| {
            let error = Error::config(why).about(format_args!("execution {}", self.id));
            Failure::usage(error.with_hint("name its job file with --file"))
        };
        let name = match (self.file.as_deref(), recorded) {
            (Some(path), _) => path,
            (None, Some(path)) if path.exists() => path,
            (None, _) if global.own.jobs.get(job).is_some() => Path::new(job),
            (None, Some(path)) => {
                return Err(unusable(format!("its job file, {}, is gone", path.display())));
            }
            (None, None) => return Err(unusable("another program defines its job".to_owned())),
        };
        let definition = global.definition(name, Some(job))?;
        match definition.job.name() {
            found if found == job => Ok(definition),
            found => {
                Err(unusable(format!("its job is `{job}`, and {} holds `{found}`", name.display())))
            }
        }
    }
}

impl Reachable {
    /// With the job if it can be had, since only that leads to a dead run's checkpoints and branches.
    pub(super) fn operator(&self, global: &Global) -> Outcome<(Operator, JobExecution)> {
        let (repository, execution) = self.execution.find(global)?;
        let secrets = further_parameters(&self.secrets, &execution)?;
        let definition = match self.execution.definition(global, &execution) {
            Err(_) if secrets.is_empty() => None,
            definition => Some(definition?),
        };
        let mut operator =
            reaching(global, Launcher::new(repository), definition.as_ref(), &execution)?;
        if let Some(definition) = definition.filter(|_| !secrets.is_empty()) {
            operator = operator.with_secrets(definition.known_parameters(&secrets)?);
        }
        Ok((operator, execution))
    }
}

/// An operator of the job of `execution`, and of those that it has begun and not finished.
pub(super) fn reaching(
    global: &Global,
    launcher: Launcher,
    definition: Option<&Definition>,
    execution: &JobExecution,
) -> Outcome<Operator> {
    let mut registry = Registry::new();
    definition.iter().try_for_each(|definition| registry.register(definition.job.clone()))?;
    for child in launcher.explorer().unfinished_children(&execution.instance)? {
        let job = &child.instance.job;
        let name = Path::new(child.details.source.as_deref().unwrap_or(job));
        // The operator names a child whose definition it needs and lacks.
        if let Ok(found) = global.definition(name, Some(job))
            && found.job.name() == job
            && registry.get(job).is_none()
        {
            registry.register(found.job)?;
        }
    }
    Ok(Operator::new(launcher, registry))
}

pub(super) fn operator(launcher: Launcher, definition: Option<&Definition>) -> Outcome<Operator> {
    let mut registry = Registry::new();
    definition.iter().try_for_each(|definition| registry.register(definition.job.clone()))?;
    Ok(Operator::new(launcher, registry))
}

/// The `NAME=VALUE` words that go beside the parameters which `execution` recorded.
pub(super) fn further_parameters(words: &[String], execution: &JobExecution) -> Outcome<Given> {
    let pair = |word: &String| {
        // It is not quoted, since it may be the second half of a secret.
        let (name, value) = word
            .split_once('=')
            .ok_or_else(|| Failure::usage(Error::config("an argument is not NAME=VALUE")))?;
        Ok((name.to_owned(), value.to_owned()))
    };
    let further = words.iter().map(pair).collect::<Outcome<_>>()?;
    Definition::keep_identity(&further, execution).map(|()| further)
}
