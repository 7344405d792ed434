//! The executions that `-restart`, `-stop` and `-abandon` are about.

use std::path::Path;

use chunkwise::BatchStatus::{Abandoned, Failed, Started, Starting, Stopped, Stopping, Unknown};
use chunkwise::repository::Query;
use chunkwise::{BatchStatus, Error, JobExecution, JobParameters, LaunchError, Launcher, Result};
use chunkwise_control::is_alive;
use serde_json::json;

use super::arguments::Arguments;
use crate::args::Global;
use crate::commands::recorded::{operator, reaching};
use crate::outcome::{Outcome, Status};
use crate::report;
use crate::repository::Location;

/// Those of one job, or the one of an id.
pub struct Executions {
    launcher: Launcher,
    query: Query,
    subject: String,
}

impl Executions {
    pub fn open(location: &Location, arguments: &Arguments) -> Outcome<Self> {
        let nothing = || Error::config("no job has run here").at(&location.database);
        let launcher = Launcher::new(location.open_existing()?.ok_or_else(nothing)?);
        let (mut query, job) = (Query::default(), &arguments.job);
        (query.id, query.step) = (arguments.execution(), Some(String::new()));
        query.job = query.id.is_none().then(|| job.clone());
        let subject = query.id.map_or(format!("of job `{job}`"), |id| format!("with the id {id}"));
        Ok(Self { launcher, query, subject })
    }

    /// In Spring's order: the newest instance's come first, and of those the newest.
    fn with(&self, statuses: &[BatchStatus]) -> Result<Vec<JobExecution>> {
        let (mut found, mut query) = (Vec::new(), self.query.clone());
        for status in statuses {
            query.status = Some(*status);
            found.extend(self.launcher.explorer().executions(&query).collect::<Result<Vec<_>>>()?);
        }
        found.sort_by_key(|execution| std::cmp::Reverse((execution.instance.id, execution.id)));
        Ok(found)
    }

    fn none(&self, wanted: &str) -> Error {
        Error::config(format!("there is no {wanted} execution {}", self.subject))
            .with_hint("`chunkwise history` lists them")
    }

    /// One of ours that was killed has failed too, though nobody has recorded that yet.
    pub fn last_failed(&self) -> Result<JobExecution> {
        let has_failed = |it: &JobExecution| {
            !it.status.is_running()
                || (!it.details.by_spring && is_alive(&self.launcher, it) != Some(true))
        };
        let all = self.with(&[Starting, Started, Stopping, Stopped, Failed, Abandoned, Unknown])?;
        let last = all.into_iter().find(|it| it.details.replay_of.is_none() && has_failed(it));
        last.ok_or_else(|| self.none("failed or stopped"))
    }

    pub fn stop(&self, global: &Global) -> Outcome {
        let running = self.with(&[Starting, Started, Stopping])?;
        if running.is_empty() {
            return Err(self.none("running").into());
        }
        let operator = operator(self.launcher.clone(), None)?;
        let stop = |execution: JobExecution| match execution.status {
            Stopping => Ok(self.launcher.explorer().execution(execution.id)?),
            _ => Ok(operator.stop(execution.id)?),
        };
        Ok(account(global, running.into_iter().map(stop)))
    }

    /// Only an instance's last execution decides whether it runs again, so the others stay as they are.
    pub fn abandon(&self, global: &Global, config: &Path, secrets: &JobParameters) -> Outcome {
        let (mut chosen, mut has_finished_since) = (Vec::new(), false);
        for execution in self.with(&[Stopping, Stopped, Failed, Unknown])? {
            match self.launcher.explorer().last_execution(&execution.instance)? {
                Some(last) if last.id != execution.id && self.query.id.is_none() => {
                    has_finished_since |= last.status == BatchStatus::Completed;
                }
                _ => chosen.push(execution),
            }
        }
        match (chosen.first(), has_finished_since) {
            (None, false) => return Err(self.none("stopped or failed").into()),
            (None, true) => report::say("each instance that failed or stopped has completed since"),
            (Some(_), _) => {}
        }
        let job = chosen.first().map(|first| &first.instance.job);
        // Without its job, the operator refuses an execution that may have branches in doubt.
        let definition = job.and_then(|job| super::load(global, config, job).ok()).map(Into::into);
        let abandon = |execution: JobExecution| {
            let operator = reaching(global, self.launcher.clone(), definition.as_ref(), &execution);
            operator
                .map_err(|it| it.into_error())?
                .with_secrets(secrets.clone())
                .abandon(execution.id)
        };
        Ok(account(global, chosen.into_iter().map(abandon)))
    }
}

/// One that is refused keeps no other from its turn.
fn account(
    global: &Global,
    outcomes: impl Iterator<Item = Result<JobExecution, LaunchError>>,
) -> Status {
    let (mut done, mut errors) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        match outcome {
            Ok(execution) => done.push(execution),
            Err(LaunchError::Refused(error)) => errors.push(error),
            Err(refusal) => errors.push(Error::config(refusal.to_string())),
        }
    }
    errors.iter().for_each(report::say_error);
    if global.json {
        let executions: Vec<_> = done.iter().map(report::execution_json).collect();
        report::print_after_the_fact(json!({ "executions": executions, "errors": errors }));
    } else {
        for JobExecution { id, status, .. } in &done {
            report::print_after_the_fact(format!("execution {id} is {status}"));
        }
    }
    if errors.is_empty() { Status::COMPLETED } else { Status::FAILED }
}
