use crate::job::check_name;
use crate::launch::{History, spring};
use crate::protocol::InDoubt;
use crate::{
    BatchStatus, Error, Explorer, Job, JobExecution, JobParameters, LaunchError, Launcher,
    QueuedJob, Registry, Result, RunningJob, Scope, Step,
};

/// Starts jobs by name, and acts on executions by id, also on those of other processes.
///
/// A call with an unknown id, or on an execution in the wrong state, fails and changes nothing.
#[derive(Clone)]
pub struct Operator {
    pub(super) launcher: Launcher,
    registry: Registry,
    secrets: JobParameters,
}

crate::opaque_debug!(Operator);

impl Operator {
    /// An operator of the jobs in `registry`.
    pub fn new(launcher: Launcher, registry: Registry) -> Self {
        Self { launcher, registry, secrets: JobParameters::new() }
    }

    /// Gives it the secret parameters, which are not stored, that it needs to reach a job's databases
    /// when it looks at, recovers or abandons an execution.
    pub fn with_secrets(self, secrets: JobParameters) -> Self {
        Self { secrets: secrets.only(|_, parameter| parameter.secret), ..self }
    }

    /// An explorer of its repository.
    pub fn explorer(&self) -> Explorer {
        self.launcher.explorer()
    }

    /// As [`Launcher::start`].
    pub fn start(&self, job: &str, parameters: JobParameters) -> Result<RunningJob, LaunchError> {
        self.launcher.start(self.job(job)?, parameters)
    }

    /// Starts or resumes the instance that [`Launcher::next_parameters`] names.
    pub fn start_next(&self, job: &str, given: JobParameters) -> Result<RunningJob, LaunchError> {
        self.start(job, self.launcher.next_parameters(self.job(job)?, given)?)
    }

    /// Resumes the instance of execution `id`, with that execution's parameters. `given` holds the
    /// secrets, which were not stored, and any non-identifying parameters that are to change.
    pub fn restart(&self, id: i64, given: JobParameters) -> Result<RunningJob, LaunchError> {
        let (job, parameters) = self.to_restart(id, given)?;
        self.launcher.start(job, parameters)
    }

    /// As [`restart`](Operator::restart), but the caller says when it begins.
    pub fn enqueue_restart(&self, id: i64, given: JobParameters) -> Result<QueuedJob, LaunchError> {
        let (job, parameters) = self.to_restart(id, given)?;
        self.launcher.enqueue(job, parameters)
    }

    fn to_restart(
        &self,
        id: i64,
        given: JobParameters,
    ) -> Result<(&Job, JobParameters), LaunchError> {
        let execution = self.explorer().execution(id)?;
        if execution.details.replay_of.is_some() {
            let error = Error::config(format!("execution {id} is a replay"));
            return Err(error.with_hint("run the same `chunkwise replay` again").into());
        }
        let job = self.job(&execution.instance.job)?;
        let parameters = job.resolve(&job.recorded(&execution).merged(&given));
        let parameters = parameters.map_err(LaunchError::InvalidParameters)?;
        if self.launcher.instance(job, &parameters)? != execution.instance {
            let message =
                format!("the identifying parameters are no longer those of execution {id}");
            return Err(Error::config(message)
                .with_hint("keep their values and their declarations")
                .into());
        }
        Ok((job, parameters))
    }

    /// Asks a running execution to finish its chunk and end STOPPED, and returns at once.
    pub fn stop(&self, id: i64) -> Result<JobExecution> {
        let is_asked = self.launcher.repository.request_stop(id, self.launcher.clock.now())?;
        let execution = self.explorer().execution(id)?;
        if is_asked { Ok(execution) } else { Err(wrong_state(&execution, "is not running")) }
    }

    /// Records the end of an execution whose process is dead, as the next launch would. If its job is
    /// registered, its counters are first brought into line with its checkpoint. Branches that it left
    /// [in doubt](Operator::in_doubt) are settled, also if it has failed.
    ///
    /// Nothing shows whether a run of Spring Batch's is alive, so the caller must know that it is not.
    pub fn recover(&self, id: i64) -> Result<JobExecution, LaunchError> {
        self.alone_with(
            id,
            |execution| match execution.status.is_running()
                || execution.is_running_in_spring()
                || !self.in_doubt(id)?.is_empty()
            {
                true => Ok(()),
                false => Err(wrong_state(execution, "has nothing to recover from")),
            },
            |_| Ok(()),
        )
    }

    /// The branches that the unfinished steps of execution `id` have prepared, and nobody has finished,
    /// with those of its child jobs. It changes nothing. Each job that has such steps must be registered.
    pub fn in_doubt(&self, id: i64) -> Result<Vec<InDoubt>> {
        let execution = self.explorer().execution(id)?;
        let mut found = self.own_in_doubt(&execution)?;
        for child in self.explorer().unfinished_children(&execution.instance)? {
            found.extend(self.own_in_doubt(&child).map_err(|error| in_child(&child, error))?);
        }
        Ok(found)
    }

    fn own_in_doubt(&self, execution: &JobExecution) -> Result<Vec<InDoubt>> {
        let job = self.registry.get(&execution.instance.job);
        let mut scope = Scope::new(self.secrets.clone().merged(&execution.parameters));
        let history = History { executions: vec![execution.clone()] };
        let mut found = Vec::new();
        for step in execution.steps.iter().filter(|step| step.may_have_left_branches()) {
            scope.job_context = history.context_of(&step.name, &execution.context);
            let listed = Step::named(job, &step.name).and_then(|step| {
                if !step.has_branches() {
                    return Err(Error::config("its definition no longer commits in two phases"));
                }
                step.connect(&self.launcher, &execution.instance, &scope)?.in_doubt()
            });
            found.extend(listed.map_err(|error| {
                let error = scope.parameters().hide_secrets(error);
                error.about(format_args!("cannot look for the branches of step `{}`", step.name))
            })?);
        }
        found.dedup();
        Ok(found)
    }

    /// Gives up the instance whose last execution this is. It never runs again, and what it has
    /// committed stays.
    pub fn abandon(&self, id: i64) -> Result<JobExecution, LaunchError> {
        let may_abandon = |execution: &JobExecution| {
            if execution.status.is_final() || execution.status == BatchStatus::Unknown {
                return Err(wrong_state(execution, "cannot be abandoned"));
            }
            self.require_last(execution)
        };
        self.refuse_if_in_spring(id)?;
        self.alone_with(id, may_abandon, |execution| {
            (execution.status, execution.times.updated) =
                (BatchStatus::Abandoned, self.launcher.clock.now());
            self.launcher.repository.correct_execution(execution)
        })
    }

    /// Gives up a step of the instance's last execution that did not complete. A restart passes over
    /// it, and takes the transition for `exit_code`. What it has committed stays.
    pub fn abandon_step(
        &self,
        id: i64,
        step: &str,
        exit_code: &str,
    ) -> Result<JobExecution, LaunchError> {
        check_name("an exit code", exit_code)?;
        let may_abandon = |execution: &JobExecution| {
            if execution.status.is_final() {
                return Err(wrong_state(execution, "will not be restarted"));
            }
            self.require_last(execution)?;
            let last = self.launcher.last_step(&execution.instance, step)?;
            match last.map(|last| last.status) {
                None => Err(Error::config(format!("no step `{step}` has run in that instance"))),
                Some(BatchStatus::Completed) => {
                    Err(Error::config(format!("step `{step}` is complete")))
                }
                Some(_) => Ok(()),
            }
        };
        self.refuse_if_in_spring(id)?;
        self.alone_with(id, may_abandon, |execution| {
            self.launcher.last_step(&execution.instance, step)?.into_iter().try_for_each(
                |mut last| {
                    (last.status, last.exit.code) = (BatchStatus::Abandoned, exit_code.to_owned());
                    last.times.updated = self.launcher.clock.now();
                    self.launcher.repository.correct_step(&last)
                },
            )
        })
    }

    /// A line on execution `id`, and one on each of its steps.
    pub fn summary(&self, id: i64) -> Result<String> {
        let JobExecution { instance, status, exit, steps, .. } = self.explorer().execution(id)?;
        let steps = steps.iter().map(|step| {
            let (name, counters) = (&step.name, step.counters);
            format!(
                "\n  step `{name}`: {} ({}), read {}, written {}, filtered {}, skipped {}",
                step.status,
                step.exit.code,
                counters.read,
                counters.written,
                counters.filtered,
                counters.skips()
            )
        });
        let steps: String = steps.collect();
        Ok(format!("job `{}`, execution {id}: {status} ({}){steps}", instance.job, exit.code))
    }

    /// Holds the instance's lease, and if `check` allows it, ends a dead execution and calls `act`.
    fn alone_with(
        &self,
        id: i64,
        check: impl Fn(&JobExecution) -> Result<()>,
        act: impl FnOnce(&mut JobExecution) -> Result<()>,
    ) -> Result<JobExecution, LaunchError> {
        let execution = self.explorer().execution(id)?;
        // Before the lease too, since taking that can cut off a paused owner.
        check(&execution)?;
        let run = self.launcher.hold(&execution, &self.secrets)?;
        check(&self.explorer().execution(id)?)?;
        for child in self.explorer().unfinished_children(&execution.instance)? {
            spring::refuse_if_running(&child)?;
            let recovered = self
                .launcher
                .hold(&child, &self.secrets)?
                .recover(self.registry.get(&child.instance.job));
            recovered.map_err(|error| in_child(&child, error))?;
        }
        run.recover(self.registry.get(&execution.instance.job))?;
        act(&mut self.explorer().execution(id)?)?;
        Ok(self.explorer().execution(id)?)
    }

    /// Only [`recover`](Self::recover) takes the operator's word that Spring Batch's process is dead.
    fn refuse_if_in_spring(&self, id: i64) -> Result<(), LaunchError> {
        spring::refuse_if_running(&self.explorer().execution(id)?)
    }

    fn require_last(&self, execution: &JobExecution) -> Result<()> {
        match self
            .explorer()
            .last_execution(&execution.instance)?
            .filter(|last| last.id != execution.id)
        {
            Some(last) => {
                Err(Error::config(format!("execution {} is not its instance's last", execution.id))
                    .with_hint(format!("that is execution {}", last.id)))
            }
            None => Ok(()),
        }
    }

    fn job(&self, name: &str) -> Result<&Job> {
        self.registry
            .get(name)
            .ok_or_else(|| Error::config(format!("no job `{name}` is registered")))
    }
}

fn in_child(child: &JobExecution, error: Error) -> Error {
    let (job, id) = (&child.instance.job, child.id);
    error.about(format_args!("job `{job}`, execution {id}")).with_hint(format!(
        "`chunkwise show {id}`, `recover {id}` and `abandon {id}` take that job's own file and secrets"
    ))
}

fn wrong_state(execution: &JobExecution, consequence: &str) -> Error {
    Error::config(format!(
        "execution {} is {}, so it {consequence}",
        execution.id, execution.status
    ))
}
