//! `chunkwise spring`, which stands in for Spring Batch's CommandLineJobRunner.

mod arguments;
mod next;
mod operate;

use std::path::Path;

use chunkwise::jobfile::{JobFile, Purpose};
use chunkwise::{Error, JobExecution, LaunchError, Launcher, RunningJob};

use self::arguments::{Action, Arguments};
use self::operate::Executions;
use super::launch::{Launching, concluded};
use super::recorded::operator;
use super::warn_of_properties;
use crate::args::{Global, Spring};
use crate::definition::{Definition, Given};
use crate::outcome::{Failure, Outcome, Status};
use crate::report;
use crate::repository::Location;

pub fn spring(global: &Global, args: &Spring) -> Outcome {
    let arguments = Arguments::read(&args.words)?;
    let launching = Launching::begin(&args.doubts)?;
    let config = arguments.config(global)?;
    warn_of_properties(global, &config);
    let file = match arguments.execution() {
        Some(_) => global.any_job_of(&config)?,
        None => load(global, &config, &arguments.job)?,
    };
    let given = arguments.given(&file)?;
    let known = file.known_parameters(&given)?;
    let location = Location::of(global, Some((&file, &known)))?;
    let executions = || Executions::open(&location, &arguments);
    let mut restarted = None;
    let (definition, given) = match arguments.action {
        Action::Stop => return executions()?.stop(global),
        Action::Abandon => return executions()?.abandon(global, &config, &known),
        Action::Restart => {
            let failed = executions()?.last_failed()?;
            let definition = Definition::from(load(global, &config, &failed.instance.job)?);
            let given = definition.with_recorded(only_secrets(&definition, given), &failed);
            restarted = Some(failed.id);
            (definition, given)
        }
        Action::Next => {
            let launcher = location.open_existing()?.map(Launcher::new);
            next::instance(file, given, launcher.as_ref())?
        }
        Action::Start => (file.into(), given),
    };

    definition.check(&given, Purpose::Run)?;
    let (file, parameters) = (definition.file_for("spring")?, definition.parameters(&given)?);
    let location = location.fit_for(Some((file, &parameters)))?;
    if file.has_workers() {
        location.require_server()?;
    }
    let repository =
        location.open().map_err(|failure| parameters.hide_secrets(failure.into_error()))?;
    let launcher = launching.suspending_launcher(repository);
    let outcome = match restarted {
        // It makes sure that the parameters still name that instance.
        Some(id) => operator(launcher, Some(&definition))?.restart(id, parameters),
        None => launcher.start(&definition.job, parameters),
    };
    let outcome = outcome.map(RunningJob::join);
    let status = status(file, &outcome);
    concluded(global, &definition, outcome).map(|_| status)
}

fn load(global: &Global, config: &Path, job: &str) -> Outcome<JobFile> {
    let file = global.job_file(config, Some(job))?;
    if file.name() != job {
        let error = Error::config(format!("it has no job `{job}`")).at(config.display());
        return Err(Failure::usage(error.with_hint(format!("its job is `{}`", file.name()))));
    }
    Ok(file)
}

/// Spring restarts with the recorded parameters alone, but those hold no secret.
fn only_secrets(definition: &Definition, mut given: Given) -> Given {
    let (specs, count) = (definition.specs(), given.len());
    given.retain(|(name, _)| specs.iter().any(|spec| spec.secret && spec.name == *name));
    if given.len() < count {
        report::say("note: -restart takes the recorded parameters, and not the given ones");
    }
    given
}

/// What Spring's SimpleJvmExitCodeMapper gives, with the file's `[exit-codes]` as its further entries.
fn status(file: &JobFile, outcome: &Result<JobExecution, LaunchError>) -> Status {
    let (own, code) = match outcome {
        Ok(execution) => (None, execution.exit.code.as_str()),
        Err(LaunchError::AlreadyComplete(_)) => (file.exit_status("ALREADY_COMPLETE"), "FAILED"),
        Err(LaunchError::AlreadyRunning { .. }) => (file.exit_status("ALREADY_RUNNING"), "FAILED"),
        Err(_) => (file.exit_status("REFUSED"), "FAILED"),
    };
    Status(own.or(file.exit_status(code)).unwrap_or(match code {
        "COMPLETED" => 0,
        "NO_SUCH_JOB" | "JOB_NOT_PROVIDED" => 2,
        _ => 1,
    }))
}
