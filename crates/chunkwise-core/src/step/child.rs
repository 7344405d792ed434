//! A job as a step. The child is an instance of its own, which the step launches until it is complete.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::driver::{Attempts, Body, Fault};
use super::{Factory, Settings, Step, Work};
use crate::listener::StepListener;
use crate::operate::CHILD;
use crate::protocol::{Advance, Committer};
use crate::{
    BatchStatus, ChunkContext, Error, ExitStatus, Job, JobParameters, LaunchError, Result, Scope,
    StepExecution, class,
};

const PARAMETER_PREFIX: &str = "parameter.";
const EXIT_CODE: &str = "exit_code";

impl Step {
    /// A step that runs `job`, with those of its own job's parameters that `job` takes.
    ///
    /// It completes, stops or fails as the child does, and takes on its exit code. A restart resumes
    /// the child. It fails if the child's instance was complete before the step began.
    pub fn job(name: impl Into<String>, job: Job) -> Self {
        let child = job.clone();
        Self::job_with(name, job, move |scope| {
            Ok(scope.parameters().only(|name, _| child.takes(name)))
        })
    }

    /// As [`job`](Step::job), with the child's parameters from `parameters`. A restart keeps the
    /// identifying ones of the first start.
    pub fn job_with(
        name: impl Into<String>,
        job: Job,
        parameters: impl Fn(&Scope) -> Result<JobParameters> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name.into(), ChildWork { job, parameters: Arc::new(parameters) })
    }
}

struct ChildWork {
    job: Job,
    parameters: Factory<JobParameters>,
}

impl Work for ChildWork {
    fn check(&self, settings: &Settings) -> Result<()> {
        settings.check_without_records()
    }

    fn build(
        &self,
        _: &Step,
        _: &Settings,
        committer: &mut Committer<'_>,
    ) -> Result<Box<dyn Body>> {
        let mut parameters = (self.parameters)(committer.scope())?;
        for (key, value) in committer.scope().step_context().iter() {
            if let Some(name) = key.strip_prefix(PARAMETER_PREFIX) {
                // One that is unchanged keeps its Java class.
                let is_kept = parameters
                    .parameter(name)
                    .is_some_and(|it| it.identifying && it.value == *value);
                if !is_kept {
                    parameters = parameters.with(name, value.clone());
                }
            }
        }
        Ok(Box::new(Child { job: self.job.clone(), parameters, cut_short_with: None }))
    }
}

struct Child {
    job: Job,
    parameters: JobParameters,
    /// The child's exit code, if it has failed or stopped.
    cut_short_with: Option<String>,
}

impl Child {
    fn refused(&self, refusal: LaunchError) -> Error {
        self.parameters
            .hide_secrets(refusal.into_error())
            .about(format_args!("job `{}`", self.job.name()))
    }
}

impl Body for Child {
    fn listeners(&mut self) -> Vec<&mut dyn StepListener> {
        vec![self]
    }

    fn counts_rollbacks(&self) -> bool {
        false
    }

    /// Once this is committed, a complete child is this step's own work.
    fn open(&mut self, committer: &mut Committer<'_>, _: bool) -> Result<()> {
        let scope = committer.scope();
        if scope.is_first_start() || scope.handover().is_some() {
            let resolved = match scope.is_first_start() {
                true => committer.run.unless_complete(&self.job, &self.parameters),
                false => self.job.resolve(&self.parameters).map_err(LaunchError::InvalidParameters),
            };
            let resolved = resolved.map_err(|refusal| self.refused(refusal))?;
            let instance = committer.run.launcher.instance(&self.job, &resolved)?;
            committer
                .cx()
                .step_context_mut()
                .put(CHILD, format!("{}/{}", instance.job, instance.key));
            for (name, parameter) in resolved.iter() {
                if parameter.identifying {
                    let key = format!("{PARAMETER_PREFIX}{name}");
                    committer.cx().step_context_mut().put(key, parameter.value.clone());
                }
            }
        }
        committer.open(&mut [])
    }

    fn attempt(&mut self, committer: &mut Committer<'_>, _: &Attempts) -> Result<Advance, Fault> {
        self.cut_short_with = None;
        let child = match committer.run.for_child().run(&self.job, self.parameters.clone()) {
            Err(LaunchError::AlreadyComplete(child)) => *child,
            launched => launched.map_err(|refusal| self.refused(refusal))?,
        };
        match child.status {
            BatchStatus::Completed => {
                committer.cx().step_context_mut().put(EXIT_CODE, child.exit.code);
                Ok(Advance { complete: true, ..Advance::default() })
            }
            BatchStatus::Stopped => {
                committer
                    .run
                    .has_stopped_child
                    .fetch_or(!child.details.suspended, Ordering::Relaxed);
                self.cut_short_with = Some(child.exit.code);
                Err(Fault::Stop)
            }
            _ => {
                self.cut_short_with = Some(child.exit.code.clone());
                let unknown = || Error::new(class::INTERNAL, "it failed");
                let error = child.failures().last().cloned().unwrap_or_else(unknown);
                Err(error
                    .about(format_args!("job `{}`, execution {}", self.job.name(), child.id))
                    .into())
            }
        }
    }
}

impl StepListener for Child {
    fn after_step(
        &mut self,
        step: &StepExecution,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        let code = cx.step_context().get(EXIT_CODE)?.or(self.cut_short_with.take());
        Ok(code.map(|code| step.exit.clone().and(ExitStatus::new(code))))
    }
}
