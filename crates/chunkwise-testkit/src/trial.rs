//! Running a user's job in a test.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use chunkwise_core::repository::{MemoryRepository, Repository};
use chunkwise_core::{
    Error, ExecutionContext, Explorer, Job, JobExecution, JobParameters, LaunchError, Launcher,
    Observer, Point, Result, StepExecution, class, listener,
};

/// A scratch repository, and perhaps a crash that is to come.
///
/// ```
/// # use chunkwise_core::{BatchStatus, Job, JobParameters, Repeat, Step};
/// # use chunkwise_testkit::Trial;
/// let count = Step::from_fn("count", |cx| {
///     let count = cx.job_context().get("count")?.unwrap_or(0_i64);
///     cx.job_context_mut().put("count", count + 1);
///     Ok(Repeat::Finished)
/// });
/// let job = Job::builder("once").step(count).build()?;
///
/// Trial::at_each_crash(|trial| {
///     let execution = trial.run_through(&job, JobParameters::new());
///     assert_eq!(execution.context.get("count"), Ok(Some(1_i64)));
/// });
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
///
/// A crash ends the run on the spot, with nothing more committed or recorded. Unlike a kill, it leaves
/// the process alive, so components are dropped and whatever they keep outside the job lives on.
#[must_use]
pub struct Trial {
    launcher: Launcher,
    crash: Crash,
}

chunkwise_core::opaque_debug!(Trial);

/// Strikes once, when so many visits to its point, or to any, are used up.
#[derive(Clone, Default)]
struct Crash {
    point: Option<Point>,
    visit: u64,
    visits: Arc<AtomicU64>,
}

impl Observer for Crash {
    fn reached(&self, point: Point) -> Result<()> {
        let counts = self.point.is_none_or(|chosen| chosen == point);
        if counts && self.visits.fetch_add(1, Ordering::Relaxed) + 1 == self.visit {
            return Err(Error::new(class::FENCED, format!("an injected crash at {point:?}")));
        }
        Ok(())
    }
}

impl Trial {
    /// A trial against a new repository in memory.
    pub fn new() -> Self {
        Self::on(MemoryRepository::new())
    }

    /// A trial against `repository`.
    pub fn on(repository: impl Repository) -> Self {
        Self { launcher: Launcher::new(repository), crash: Crash::default() }
    }

    /// Crashes when `point` is reached for the `visit`th time from now, counted from 1.
    pub fn crash_at(self, point: Point, visit: u64) -> Self {
        Self { crash: Crash { point: Some(point), visit, ..Crash::default() }, ..self }
    }

    /// Calls `scenario` with a new trial for each moment at which its runs can crash, and once with
    /// none. It should set up its own inputs and targets, [run through](Self::run_through), and check.
    pub fn at_each_crash(mut scenario: impl FnMut(&Self)) {
        for visit in 1.. {
            let trial = Self { crash: Crash { visit, ..Crash::default() }, ..Self::new() };
            scenario(&trial);
            if !trial.has_crashed() {
                return;
            }
        }
    }

    /// Whether its crash has come.
    pub fn has_crashed(&self) -> bool {
        (1..=self.crash.visits.load(Ordering::Relaxed)).contains(&self.crash.visit)
    }

    /// Launches `job` once.
    pub fn run(&self, job: &Job, parameters: JobParameters) -> Result<JobExecution, LaunchError> {
        self.launcher.clone().observer(self.crash.clone()).run(job, parameters)
    }

    /// Launches `job`, and again if the crash came before its end was recorded. Returns that end.
    ///
    /// # Panics
    /// If a launch is refused.
    #[track_caller]
    pub fn run_through(&self, job: &Job, parameters: JobParameters) -> JobExecution {
        let had_crashed = self.has_crashed();
        let mut outcome = self.run(job, parameters.clone());
        if self.has_crashed() && !had_crashed {
            let recorded = outcome.and_then(|crashed| Ok(self.explorer().execution(crashed.id)?));
            outcome = match recorded {
                Ok(recorded) if !recorded.status.is_running() => Ok(recorded),
                _ => self.run(job, parameters),
            };
        }
        match outcome {
            Ok(execution) => execution,
            Err(refusal) => panic!("the launch was refused: {refusal}"),
        }
    }

    /// Runs just the step `name` of `job` through, as if earlier steps had left `job_context`.
    ///
    /// # Panics
    /// If there is no such step, or it does not start.
    #[track_caller]
    pub fn run_step(
        &self,
        job: &Job,
        name: &str,
        parameters: JobParameters,
        job_context: ExecutionContext,
    ) -> StepExecution {
        let step = job.steps().find(|step| step.name() == name).expect("a step of that name");
        let parameters = job.resolve(&parameters).expect("parameters that the job takes");
        let prepare = listener::before_job(move |execution, cx| {
            if execution.details.earlier_steps.is_empty() {
                cx.job_context_mut().clone_from(&job_context);
            }
            Ok(())
        });
        let alone = Job::builder(format!("{:.49} {name:.50}", job.name())).listener(prepare);
        let ended =
            self.run_through(&alone.step(step.clone()).build().expect("a sound step"), parameters);
        let mut query = chunkwise_core::repository::Query::default();
        query.instance = Some(ended.instance.id);
        let mut executions =
            self.explorer().executions(&query).map(|found| found.expect("a repository"));
        executions.find_map(|mut execution| execution.steps.pop()).expect("the step to start")
    }

    /// What the repository holds.
    pub fn explorer(&self) -> Explorer {
        self.launcher.explorer()
    }
}

impl Default for Trial {
    fn default() -> Self {
        Self::new()
    }
}
