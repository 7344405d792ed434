//! Running a partition for a manager in another process.

use super::{Plan, Seat, Standing, Ticket, lease_key, name_of};
use crate::launch::History;
use crate::repository::{Leasing, Query};
use crate::step::Crew;
use crate::{
    BatchStatus, Error, Job, JobExecution, JobParameters, LaunchError, Launcher, Point, Result,
    Step, StepExecution, class,
};

/// Runs the partitions that [`Ticket`]s name. Its launcher must have the manager's repository.
///
/// It goes on while the manager is dead or is restarted, and stops at a commit when the job is stopped.
#[derive(Clone)]
#[must_use]
pub struct Worker {
    launcher: Launcher,
    name: String,
    secrets: JobParameters,
}

crate::opaque_debug!(Worker);

/// What came of a ticket.
#[derive(Debug)]
#[non_exhaustive]
pub enum Worked {
    /// This worker has run the partition, which has completed, failed or stopped.
    Ran(Box<StepExecution>),
    /// It is complete, or has failed under this manager, in this earlier execution.
    AlreadyEnded(Box<StepExecution>),
    /// A live worker has it. The text says which.
    Held(String),
    /// No manager is running that step now. One that does offers the partition again.
    NotWanted,
}

/// A running manager, as the repository has it.
struct Post {
    execution: JobExecution,
    manager: StepExecution,
    plan: Plan,
}

impl Worker {
    /// A worker that its partitions record under `name`, such as a host and a process id.
    pub fn new(launcher: Launcher, name: impl Into<String>) -> Self {
        Self { launcher, name: name.into(), secrets: JobParameters::new() }
    }

    /// Gives it the secret parameters, which are not stored. It finds the others in the repository.
    pub fn with_secrets(self, secrets: JobParameters) -> Self {
        Self { secrets: secrets.only(|_, parameter| parameter.secret), ..self }
    }

    /// Runs the partition of `ticket` to its end. After an error the manager hands it to another worker:
    /// `job` is not the manager's, a secret is missing, the repository failed, or this one was fenced.
    pub fn work(&self, job: &Job, ticket: &Ticket) -> Result<Worked> {
        let worked =
            self.launcher.on_own_thread(&self.secrets, || Ok(self.work_here(job, ticket)?));
        worked.map_err(LaunchError::into_error)
    }

    fn work_here(&self, job: &Job, ticket: &Ticket) -> Result<Worked> {
        let repository = self.launcher.repository();
        if ticket.repository != repository.id() {
            return Err(Error::config(format!(
                "the manager of job `{}` has another repository",
                ticket.job
            ))
            .with_hint("give the worker the same one"));
        }
        let Some(Post { execution, .. }) = self.post(job, ticket)? else {
            return Ok(Worked::NotWanted);
        };
        let parameters = job.resolve(&job.recorded(&execution).merged(&self.secrets));
        let parameters = parameters.map_err(|problems| {
            LaunchError::InvalidParameters(problems)
                .into_error()
                .with_hint("give the worker the job's secrets")
        })?;
        let name = name_of(&ticket.step, ticket.partition);
        let lease = match repository.lease(job.name(), &lease_key(&execution.instance, &name))? {
            Leasing::Granted(lease) => lease,
            Leasing::Held(owner) => return Ok(Worked::Held(owner)),
        };

        // Only what is read under the lease is sure to be what its last holder left.
        let Some(Post { mut execution, manager, plan }) = self.post(job, ticket)? else {
            return Ok(Worked::NotWanted);
        };
        let mut seat = Seat::new(&ticket.step, plan.id, ticket.partition);
        let history = History { executions: repository.executions(&query(ticket, &name))? };
        history
            .executions
            .iter()
            .rev()
            .flat_map(|one| &one.steps)
            .for_each(|step| seat.consider(step));
        if let Some(last) =
            seat.last().filter(|_| !matches!(seat.standing(manager.id), Standing::Open))
        {
            return Ok(Worked::AlreadyEnded(Box::new(last.clone())));
        }

        let launcher = self.launcher.clone().checkpoints(plan.checkpoints);
        let mut run = launcher.prepare(execution.instance.clone(), &parameters, lease, None);
        run.reached(Point::Leased)?;
        run.follow(&execution);
        execution.context = manager.job_context(&execution.context).clone();
        manager.details.job_changes.apply(&mut execution.context);
        let step = &Step::named(Some(job), &ticket.step)?;
        let (job_context, worker) = (&execution.context, Some(self.name.as_str()));
        match (Crew { run: &run, step, plan: &plan, manager: &manager, job_context, worker })
            .work(&mut seat)
        {
            Ok(ended) => Ok(Worked::Ran(Box::new(ended))),
            // The execution ended before the partition could be recorded in it.
            Err(error)
                if error.is(class::FENCED)
                    && seat.attempts.last().is_none_or(|last| last.worker() != worker) =>
            {
                Ok(Worked::NotWanted)
            }
            Err(error) => Err(run.explain(error)),
        }
    }

    fn post(&self, job: &Job, ticket: &Ticket) -> Result<Option<Post>> {
        let newest = Query { limit: Some(1), ..query(ticket, &ticket.step) };
        let execution = self.launcher.repository.executions(&newest)?.pop();
        let Some(mut execution) = execution.filter(|newest| newest.status == BatchStatus::Started)
        else {
            return Ok(None);
        };
        if execution.details.definition.as_deref() != Some(job.fingerprint()) {
            return Err(Error::config(format!(
                "this worker's job `{}` is not the one that execution {} of `{}` runs",
                job.name(),
                execution.id,
                execution.instance.job
            ))
            .with_hint("give the manager and its workers the same job file and release"));
        }
        // Until it has opened, a manager shows the plan that its predecessor left.
        let manager = execution
            .steps
            .pop()
            .filter(|manager| manager.status.is_running() && manager.details.is_managing);
        let position = manager
            .as_ref()
            .and_then(|manager| manager.details.checkpoint.as_ref()?.position.as_ref());
        let plan = position.map(|position| position.restore()).transpose()?;
        Ok(manager.zip(plan).map(|(manager, plan)| Post { execution, manager, plan }))
    }
}

fn query(ticket: &Ticket, step: &str) -> Query {
    Query { instance: Some(ticket.instance), step: Some(step.to_owned()), ..Query::default() }
}
