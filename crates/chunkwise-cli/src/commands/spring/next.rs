//! `-next`, which unlike `run --next` goes on from the job's newest instance, whatever its parameters.

use chunkwise::jobfile::JobFile;
use chunkwise::repository::Query;
use chunkwise::spring::stored_text;
use chunkwise::{Error, Explorer, JobExecution, JobParameters, Launcher, Result};
use chunkwise_control::is_cut_short;

use crate::definition::{Definition, Given};
use crate::outcome::Outcome;
use crate::report;

/// The job, and all that it is to be given. Without a `launcher`, nothing has run yet.
pub fn instance(
    file: JobFile,
    mut given: Given,
    launcher: Option<&Launcher>,
) -> Outcome<(Definition, Given)> {
    let incrementer = file.incrementer().ok_or_else(|| {
        Error::config(format!("job `{}` has no incrementer", file.name()))
            .with_hint("give it one, or leave -next out")
    })?;
    let definition = Definition::from(file);
    let (job, counted) = (definition.job.name(), incrementer.parameter().name);
    let mut last = None;
    if let Some(explorer) = launcher.map(Launcher::explorer) {
        if let Some(killed) = killed(&explorer, job, &definition.only(&given)?)? {
            let given = definition.with_recorded(given, &killed);
            return Ok((definition, given));
        }
        last = newest(&explorer, job)?;
    }
    if given.iter().all(|(name, _)| *name != counted) {
        let value =
            incrementer.next(last.as_ref().and_then(|last| last.parameters.value(&counted)))?;
        given.extend(definition.given(&JobParameters::new().with(counted, value)));
    }
    if let Some(last) = last {
        if !last.status.is_final() {
            let JobExecution { id, status, .. } = &last;
            report::say(format!("note: execution {id} stays {status}, and -next starts anew"));
        }
        given = definition.with_recorded(given, &last);
    }
    Ok((definition, given))
}

/// What this very command may have left behind. A new instance would write its records again.
fn killed(explorer: &Explorer, job: &str, given: &JobParameters) -> Result<Option<JobExecution>> {
    let identifying = given.iter().filter(|(_, parameter)| parameter.identifying);
    let mut query = Query::default();
    (query.job, query.step) = (Some(job.to_owned()), Some(String::new()));
    query.parameters =
        identifying.map(|(name, it)| (name.to_owned(), stored_text(&it.value))).collect();
    query.limit = Some(1);
    while let Some(last) = explorer.executions(&query).next().transpose()? {
        if last.details.replay_of.is_none() {
            // Spring never comes back to the runs that it has left behind.
            return Ok(Some(last).filter(|last| !last.details.by_spring && is_cut_short(last)));
        }
        query.before = Some(last.id);
    }
    Ok(None)
}

/// The last execution of the newest instance that is no replay.
fn newest(explorer: &Explorer, job: &str) -> Result<Option<JobExecution>> {
    let mut before = None;
    while let Some(instance) = explorer.instances(job, before, 1)?.pop() {
        let last = explorer.last_execution(&instance)?;
        if let Some(last) = last.filter(|last| last.details.replay_of.is_none()) {
            return Ok(Some(last));
        }
        before = Some(instance.id);
    }
    Ok(None)
}
