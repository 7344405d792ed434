//! Launching: who may run an instance, from where, and the thread that then runs it.

mod admission;
mod handle;
mod history;
mod identity;
mod recovery;
mod replay;
mod run;
pub(crate) mod spring;
mod stop;
mod succession;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

pub use self::handle::{QueuedJob, RunningJob};
pub(crate) use self::history::History;
pub use self::replay::Replay;
pub(crate) use self::run::Run;
pub(crate) use self::stop::StopSignal;
use crate::clock::SystemClock;
use crate::repository::{Lease, Repository};
use crate::{
    BatchStatus, Clock, Error, Job, JobExecution, JobInstance, JobParameters, Observer, Scope,
    StepExecution,
};

/// Runs jobs against one repository. Cheap to clone.
#[derive(Clone)]
#[must_use]
pub struct Launcher {
    pub(crate) repository: Arc<dyn Repository>,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) checkpoints: Checkpoints,
    observers: Vec<Arc<dyn Observer>>,
    stop: StopSignal,
    suspension: StopSignal,
}

crate::opaque_debug!(Launcher);

impl Launcher {
    /// A launcher that records its runs in `repository`.
    pub fn new(repository: impl Repository) -> Self {
        Self {
            repository: Arc::new(repository),
            clock: Arc::new(SystemClock),
            checkpoints: Checkpoints::Refuse,
            observers: Vec::new(),
            stop: StopSignal::default(),
            suspension: StopSignal::default(),
        }
    }

    /// Takes the time from `clock`.
    pub fn clock(self, clock: impl Clock) -> Self {
        Self { clock: Arc::new(clock), ..self }
    }

    /// Says what to do with a checkpoint that the repository cannot vouch for.
    pub fn checkpoints(self, checkpoints: Checkpoints) -> Self {
        Self { checkpoints, ..self }
    }

    /// Tells `observer` what each run does.
    pub fn observer(mut self, observer: impl Observer) -> Self {
        self.observers.push(Arc::new(observer));
        self
    }

    /// Once `flag` is set, as by a signal handler, each run finishes its chunk and ends STOPPED.
    pub fn stop_when(self, flag: Arc<AtomicBool>) -> Self {
        Self { stop: self.stop.or(move || flag.load(Ordering::Relaxed)), ..self }
    }

    /// As [`stop_when`](Launcher::stop_when), for a process that means to come back. A run that nothing
    /// else has stopped is [suspended](crate::JobDetails::suspended).
    pub fn suspend_when(self, flag: Arc<AtomicBool>) -> Self {
        let launcher = self.stop_when(Arc::clone(&flag));
        Self {
            suspension: launcher.suspension.or(move || flag.load(Ordering::Relaxed)),
            ..launcher
        }
    }

    pub(crate) fn is_suspending(&self) -> bool {
        self.suspension.is_raised()
    }

    /// The repository.
    pub fn repository(&self) -> &dyn Repository {
        &*self.repository
    }

    /// As [`start`](Launcher::start), and waits for the end. A job that fails is `Ok` too: its
    /// execution says how.
    pub fn run(&self, job: &Job, parameters: JobParameters) -> Result<JobExecution, LaunchError> {
        self.start(job, parameters).map(RunningJob::join)
    }

    /// Starts or resumes the instance that `parameters` identify, and returns once its execution is
    /// recorded. The job has threads of its own, so this may be called inside an async runtime.
    pub fn start(&self, job: &Job, parameters: JobParameters) -> Result<RunningJob, LaunchError> {
        Ok(self.admit(job, parameters, BatchStatus::Started)?.start()?)
    }

    /// As [`start`](Launcher::start), but the caller says when it begins.
    pub fn enqueue(&self, job: &Job, parameters: JobParameters) -> Result<QueuedJob, LaunchError> {
        self.admit(job, parameters, BatchStatus::Starting)
    }

    fn admit(
        &self,
        job: &Job,
        parameters: JobParameters,
        status: BatchStatus,
    ) -> Result<QueuedJob, LaunchError> {
        let parameters = job.resolve(&parameters).map_err(LaunchError::InvalidParameters)?;
        self.on_own_thread(&parameters, || {
            let named = self.instance(job, &parameters)?;
            let lease = admission::lease(self, job.name(), &named.key)?;
            // The lease's last holder may have created it meanwhile.
            let instance = self.repository.instance(job.name(), &named.key)?.unwrap_or(named);
            let run = self.prepare(instance, &parameters, lease, None);
            admission::admit(run, job, Default::default(), status)
        })
    }

    /// Takes the lease of the instance that `execution` belongs to, for an operator.
    pub(crate) fn hold(
        &self,
        execution: &JobExecution,
        secrets: &JobParameters,
    ) -> Result<Run, LaunchError> {
        let JobExecution { instance, parameters, details, .. } = execution;
        let key = details.replay_of.as_ref().unwrap_or(&instance.key);
        let lease = admission::lease(self, &instance.job, key)?;
        Ok(self.clone().checkpoints(Checkpoints::Refuse).prepare(
            instance.clone(),
            &secrets.clone().merged(parameters),
            lease,
            None,
        ))
    }

    pub(crate) fn last_step(
        &self,
        instance: &JobInstance,
        name: &str,
    ) -> crate::Result<Option<StepExecution>> {
        let history = History::load(self.repository(), instance)?;
        Ok(history.earlier_steps().find(|step| step.name == name).cloned())
    }

    pub(crate) fn prepare(
        &self,
        instance: JobInstance,
        parameters: &JobParameters,
        lease: impl Into<Arc<dyn Lease>>,
        replay: Option<Replay>,
    ) -> Run {
        let mut base = Scope::new(parameters.clone());
        (base.job, base.is_replay) = (instance.job.as_str().into(), replay.is_some());
        base.stop = self.stop.clone();
        let (launcher, lease) = (self.clone(), lease.into());
        let (has_stopped_child, was_asked_to_stop) = Default::default();
        Run {
            launcher,
            instance,
            base,
            lease,
            replay,
            watch: None,
            has_stopped_child,
            was_asked_to_stop,
        }
    }

    pub(crate) fn on_own_thread<T: Send>(
        &self,
        parameters: &JobParameters,
        launch: impl FnOnce() -> Result<T, LaunchError> + Send,
    ) -> Result<T, LaunchError> {
        let outcome = std::thread::scope(|threads| {
            let thread = std::thread::Builder::new().name("chunkwise-launch".to_owned());
            let ended = thread.spawn_scoped(threads, launch).map_err(Error::from)?.join();
            ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        outcome.map_err(|refusal| match refusal {
            LaunchError::Refused(error) => LaunchError::Refused(parameters.hide_secrets(error)),
            other => other,
        })
    }
}

/// What to do with a checkpoint that another repository wrote, or that is behind this one's copy.
/// Any other checkpoint is resumed, unless its input has changed and it is to be discarded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Checkpoints {
    /// Refuse the launch.
    #[default]
    Refuse,
    /// Resume from it.
    Adopt,
    /// Start its step over. What it had committed stays, and is written again.
    Discard,
}

/// Why a job did not start. No execution was recorded.
#[derive(Debug)]
#[non_exhaustive]
pub enum LaunchError {
    /// The parameters do not fit the job. Every problem is listed.
    InvalidParameters(Vec<Error>),
    /// This earlier execution completed the instance.
    AlreadyComplete(Box<JobExecution>),
    /// A live process is running the instance.
    #[non_exhaustive]
    AlreadyRunning {
        /// Says which process.
        owner: String,
    },
    /// Another rule refused it, or the repository failed.
    Refused(Error),
}

impl LaunchError {
    pub(crate) fn into_error(self) -> Error {
        match self {
            Self::Refused(error) => error,
            other => Error::config(other.to_string()),
        }
    }
}

impl From<Error> for LaunchError {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl fmt::Display for LaunchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidParameters(problems) => {
                f.write_str(&problems.iter().map(Error::to_string).collect::<Vec<_>>().join("; "))
            }
            Self::AlreadyComplete(execution) => write!(
                f,
                "job `{}` is already complete for these parameters (execution {})",
                execution.instance.job, execution.id
            ),
            Self::AlreadyRunning { owner } => {
                write!(f, "the job is already running with these parameters, in {owner}")
            }
            Self::Refused(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for LaunchError {}
