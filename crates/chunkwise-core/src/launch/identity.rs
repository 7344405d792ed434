//! Which instance a set of parameters names, and which is the next.

use std::collections::HashSet;

use super::{LaunchError, Launcher};
use crate::spring::job_key;
use crate::{BatchStatus, Error, Job, JobExecution, JobInstance, JobParameters, Result};

impl Launcher {
    /// `given` with the value of the job's [incrementer](crate::Incrementer) added. If the newest
    /// instance with the same other parameters is unfinished, they name that one, and else a new one.
    ///
    /// So unlike any other launch, one that is killed just behind its completion and then repeated
    /// runs the job again.
    pub fn next_parameters(
        &self,
        job: &Job,
        given: JobParameters,
    ) -> Result<JobParameters, LaunchError> {
        let incrementer = &job.settings.incrementer;
        let name = incrementer.parameter().name;
        if given.value(&name).is_some() {
            let error = Error::config(format!("the next instance chooses its own `{name}`"));
            return Err(LaunchError::InvalidParameters(vec![error.with_hint("leave it out")]));
        }
        let (counted, specs): (Vec<_>, Vec<_>) =
            job.parameters().iter().cloned().partition(|spec| spec.name == name);
        let others = given.resolve(&specs, job.settings.parameters.is_none());
        let others = others.map_err(LaunchError::InvalidParameters)?;
        let mut newest = None;
        for series in self.identities(job, &others, Some(&name))?.iter().map(job_key) {
            newest = newest.max(self.repository.newest_in_series(job.name(), &series, &name)?);
        }
        let last =
            newest.map(|instance| self.repository.last_execution(instance)).transpose()?.flatten();
        let reached = last.as_ref().and_then(|last| last.parameters.parameter(&name)).cloned();
        let mut value = reached.as_ref().map(|parameter| parameter.value.clone());
        if last.as_ref().is_some_and(|last| is_open(job, last)) {
            return Ok(reached
                .into_iter()
                .fold(given, |given, it| given.with_parameter(&name, it)));
        }
        let mut first = counted
            .first()
            .filter(|_| last.is_none())
            .and_then(|spec| spec.value_from(None, false).ok());
        // Someone may have run later values by hand.
        let mut tried = HashSet::new();
        loop {
            let next = first.take().map_or_else(|| incrementer.next(value.as_ref()), Ok)?;
            let instance = self.instance(job, &others.clone().with(&name, next.clone()))?;
            let last = self.repository.last_execution(instance.id)?;
            if last.is_none_or(|last| is_open(job, &last)) || !tried.insert(instance.key) {
                return Ok(given.with(name, next));
            }
            value = Some(next);
        }
    }

    /// The instance that resolved `parameters` name. Its id is 0 if it is new.
    pub(crate) fn instance(&self, job: &Job, parameters: &JobParameters) -> Result<JobInstance> {
        for identity in self.identities(job, parameters, None)? {
            let former = self.repository.spring().and_then(|it| it.former_job_key(&identity));
            for key in std::iter::once(self.repository.job_key(&identity)).chain(former) {
                if let Some(instance) = self.repository.instance(job.name(), &key)? {
                    return Ok(instance);
                }
            }
        }
        Ok(JobInstance::new(job.name(), self.repository.job_key(parameters)))
    }

    /// The resolved parameters, unless their instance is complete.
    pub(crate) fn unless_complete(
        &self,
        job: &Job,
        given: &JobParameters,
    ) -> Result<JobParameters, LaunchError> {
        let parameters = job.resolve(given).map_err(LaunchError::InvalidParameters)?;
        let last = self.repository.last_execution(self.instance(job, &parameters)?.id)?;
        match last.filter(|last| last.status == BatchStatus::Completed) {
            Some(last) => Err(LaunchError::AlreadyComplete(Box::new(last))),
            None => Ok(parameters),
        }
    }

    /// The parts of `parameters` that may be stored, the fullest first. An older instance may lack
    /// parameters that now have their default value.
    fn identities(
        &self,
        job: &Job,
        parameters: &JobParameters,
        ignored: Option<&str>,
    ) -> Result<Vec<JobParameters>> {
        let is_default = |name: &String| {
            let spec = job.parameters().iter().find(|spec| spec.name == *name);
            spec.and_then(|spec| spec.value_from(None, false).ok()).as_ref()
                == parameters.value(name)
        };
        let names = parameters.identifying_names();
        let mut identities = self.repository.identities(job.name())?;
        identities.retain(|older| {
            older.iter().all(|name| names.contains(name) || Some(name.as_str()) == ignored)
                && names.iter().all(|name| older.contains(name) || is_default(name))
        });
        identities.sort_by_key(|older| std::cmp::Reverse(older.len()));
        let part =
            |older: Vec<String>| parameters.only(|name, _| older.iter().any(|kept| kept == name));
        Ok(identities.into_iter().map(part).collect())
    }
}

/// What instances share that differ only in their incrementer's parameter.
pub(super) fn series(job: &Job, parameters: &JobParameters) -> String {
    let counted = job.settings.incrementer.parameter().name;
    job_key(&parameters.only(|name, _| name != counted))
}

/// Whether the instance that ended with `last` is still to be finished.
fn is_open(job: &Job, last: &JobExecution) -> bool {
    !last.status.is_final() && (job.settings.is_restartable || last.is_safe_to_take_over())
}
