//! What the commands that run a job share: signals, the launcher, and the account of the end.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use chunkwise::sql::SqlRepository;
use chunkwise::{BatchStatus, Checkpoints, Error, JobExecution, LaunchError, Launcher, class};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;

use crate::args::{self, Global};
use crate::crash::{Crash, Trace};
use crate::definition::Definition;
use crate::outcome::{Failure, Outcome, Status};
use crate::report::{self, ProgressReport, records, thousands};
use crate::{redact, repository};

pub struct Launching {
    pub stop: Arc<AtomicBool>,
    crashes: Vec<Crash>,
    trace: Option<Trace>,
    checkpoints: Checkpoints,
}

impl Launching {
    /// Comes first, so that an early signal stops the job like a later one.
    pub fn begin(doubts: &args::Doubts) -> Outcome<Self> {
        Ok(Self {
            stop: stop_on_signals().map_err(Error::from)?,
            crashes: Crash::from_environment().map_err(Failure::usage)?,
            trace: Trace::from_environment().map_err(Failure::usage)?,
            checkpoints: match doubts.checkpoints {
                None => Checkpoints::Refuse,
                Some(args::Checkpoints::Adopt) => Checkpoints::Adopt,
                Some(args::Checkpoints::Discard) => Checkpoints::Discard,
            },
        })
    }

    /// For a command that goes on after a signal as it does after a kill.
    pub fn suspending_launcher(self, repository: SqlRepository) -> Launcher {
        let stop = Arc::clone(&self.stop);
        self.launcher(repository).suspend_when(stop)
    }

    pub fn launcher(self, repository: SqlRepository) -> Launcher {
        let launcher = Launcher::new(repository).checkpoints(self.checkpoints).stop_when(self.stop);
        let launcher = self.trace.into_iter().fold(launcher, Launcher::observer);
        self.crashes.into_iter().fold(launcher.observer(ProgressReport::new()), Launcher::observer)
    }
}

/// The first SIGINT or SIGTERM lets the chunk finish. A second SIGINT is a kill, which is safe too.
pub fn stop_on_signals() -> std::io::Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    flag::register_conditional_default(SIGINT, Arc::clone(&stop))?;
    flag::register(SIGINT, Arc::clone(&stop))?;
    flag::register(SIGTERM, Arc::clone(&stop))?;
    // With a handler, passing the limit on file size is an error that we can report.
    flag::register(SIGXFSZ, Arc::default())?;
    Ok(stop)
}

/// Says how a launch has ended, and gives the process's status.
pub fn concluded(
    global: &Global,
    definition: &Definition,
    outcome: Result<JobExecution, LaunchError>,
) -> Outcome {
    match outcome {
        Ok(execution) => {
            Ok(ended(global, &execution, definition).or_as_in(definition, &execution.exit.code))
        }
        Err(refusal) => refused(global, definition, refusal),
    }
}

fn ended(global: &Global, execution: &JobExecution, definition: &Definition) -> Status {
    report::print_after_the_fact(match global.json {
        true => report::execution_json(execution).to_string(),
        false => report::summary(execution),
    });
    if execution.steps.iter().any(|step| step.totals().skips() > 0) {
        let job = definition.file.as_ref().map(|file| (file, &execution.parameters));
        let command = ["rejects".to_owned(), execution.id.to_string()];
        let words = command.into_iter().chain(repository::options_for(global, job));
        report::say(format!("to see the skipped records: {}", redact::line_of(words, &[])));
    }
    execution.failures().for_each(report::say_error);
    if execution.status == BatchStatus::Completed {
        return Status::COMPLETED;
    }
    for step in execution.flow_steps().filter(|step| step.status != BatchStatus::Completed) {
        // Its counters are then not what its databases hold.
        if step.details.failures.iter().any(|error| error.is(class::OUT_OF_STEP)) {
            continue;
        }
        let (name, totals) = (&step.name, step.totals());
        report::say(match totals.commits {
            0 => format!("  committed: nothing of step `{name}` so far"),
            _ => format!(
                "  committed: {} of step `{name}` ({} written); they stay, and are not repeated",
                records(totals.read + totals.read_skips),
                thousands(totals.written)
            ),
        });
    }
    if definition.job.is_restartable()
        && !execution.failures().any(|error| error.is(class::START_LIMIT))
    {
        report::say(format!("  to resume: {}", redact::command_line(definition.specs())));
    }
    if execution.status == BatchStatus::Stopped { Status::STOPPED } else { Status::FAILED }
}

fn refused(global: &Global, definition: &Definition, refusal: LaunchError) -> Outcome {
    let said = Error::config(refusal.to_string());
    let (status, exit_code, error, earlier) = match refusal {
        LaunchError::InvalidParameters(errors) => return Err(Failure::Usage(errors)),
        LaunchError::AlreadyComplete(earlier) => {
            let hint = "nothing was done; other identifying parameters, or `run --next`, make a new instance";
            (Status::ALREADY_COMPLETE, "ALREADY_COMPLETE", said.with_hint(hint), Some(earlier))
        }
        LaunchError::AlreadyRunning { .. } => {
            let hint = "wait for it; if a chunkwise process dies, this command takes over";
            (Status::ALREADY_RUNNING, "ALREADY_RUNNING", said.with_hint(hint), None)
        }
        LaunchError::Refused(error) => (Status::FAILED, "REFUSED", error, None),
        _ => (Status::FAILED, "REFUSED", said, None),
    };
    report::say_error(&error);
    if global.json {
        report::print_after_the_fact(json!({
            "job": definition.job.name(),
            "instance": earlier.as_ref().map(|earlier| earlier.instance.id),
            "execution": earlier.as_ref().map(|earlier| earlier.id),
            "status": earlier.as_ref().map(|earlier| earlier.status.name()),
            "exit_code": exit_code,
            "steps": [],
            "errors": [error],
        }));
    }
    Ok(status.or_as_in(definition, exit_code))
}
