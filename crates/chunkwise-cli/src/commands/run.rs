//! `chunkwise run`.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use chunkwise::jobfile::Purpose;
use chunkwise::{
    BatchStatus, Checkpoints, Error, JobExecution, JobParameters, LaunchError, Launcher,
};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;

use crate::args::{self, Global};
use crate::crash::Crash;
use crate::outcome::{Failure, Outcome, Status};
use crate::redact;
use crate::report::{self, ProgressReport, thousands};
use crate::repository::Location;

pub fn run(global: &Global, args: &args::Run) -> Outcome {
    let stop = stop_on_signals().map_err(Error::from)?;
    let (file, given) = args.launch.load(global)?;
    file.check(&given, Purpose::Run)?;
    let parameters = file.parameters(&given)?;
    let crashes = Crash::from_environment().map_err(Failure::usage)?;
    let repository = match Location::of(global, Some((&file, &parameters)))?.open() {
        Err(Failure::Failed(error)) => {
            return refused(global, file.name(), parameters.hide_secrets(error).into());
        }
        opened => opened?,
    };
    let launcher = Launcher::new(repository)
        .checkpoints(match args.checkpoints {
            None => Checkpoints::Refuse,
            Some(args::Checkpoints::Adopt) => Checkpoints::Adopt,
            Some(args::Checkpoints::Discard) => Checkpoints::Discard,
        })
        .stop_when(stop)
        .observer(ProgressReport::new());
    match crashes
        .into_iter()
        .fold(launcher, Launcher::observer)
        .run(&file.job(), parameters.clone())
    {
        Ok(execution) => Ok(ended(global, &execution, &parameters)),
        Err(refusal) => refused(global, file.name(), refusal),
    }
}

/// The first SIGINT or SIGTERM lets the chunk finish. A second SIGINT is a kill, which is safe too.
fn stop_on_signals() -> std::io::Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    flag::register_conditional_default(SIGINT, Arc::clone(&stop))?;
    flag::register(SIGINT, Arc::clone(&stop))?;
    flag::register(SIGTERM, Arc::clone(&stop))?;
    // With a handler, passing the limit on file size is an error that we can report.
    flag::register(SIGXFSZ, Arc::default())?;
    Ok(stop)
}

fn ended(global: &Global, execution: &JobExecution, parameters: &JobParameters) -> Status {
    report::print_after_the_fact(match global.json {
        true => report::execution_json(execution).to_string(),
        false => report::summary(execution),
    });
    if execution.status == BatchStatus::Completed {
        return Status::COMPLETED;
    }
    execution.failures().for_each(report::say_error);
    for step in execution.steps.iter().filter(|step| step.status != BatchStatus::Completed) {
        let (name, totals) = (&step.name, step.totals());
        report::say(match totals.commits {
            0 => format!("  committed: nothing of step `{name}` so far"),
            _ => format!(
                "  committed: {} records of step `{name}` ({} written); they stay, and are not repeated",
                thousands(totals.read + totals.read_skips),
                thousands(totals.written)
            ),
        });
    }
    report::say(format!("  to resume: {}", redact::command_line(parameters)));
    if execution.status == BatchStatus::Stopped { Status::STOPPED } else { Status::FAILED }
}

fn refused(global: &Global, job: &str, refusal: LaunchError) -> Outcome {
    let said = Error::config(refusal.to_string());
    let (status, exit_code, error, earlier) = match refusal {
        LaunchError::InvalidParameters(errors) => return Err(Failure::Usage(errors)),
        LaunchError::AlreadyComplete(earlier) => {
            let hint = "nothing was done; other identifying parameters make a new instance";
            (Status::ALREADY_COMPLETE, "ALREADY_COMPLETE", said.with_hint(hint), Some(earlier))
        }
        LaunchError::AlreadyRunning(_) => {
            let hint = "wait for it; if that process dies, this command takes over";
            (Status::ALREADY_RUNNING, "ALREADY_RUNNING", said.with_hint(hint), None)
        }
        LaunchError::Refused(error) => (Status::FAILED, "REFUSED", error, None),
        _ => (Status::FAILED, "REFUSED", said, None),
    };
    report::say_error(&error);
    if global.json {
        report::print_after_the_fact(json!({
            "job": job,
            "instance": earlier.as_ref().map(|earlier| earlier.instance.id),
            "execution": earlier.as_ref().map(|earlier| earlier.id),
            "status": earlier.as_ref().map(|earlier| earlier.status.name()),
            "exit_code": exit_code,
            "steps": [],
            "errors": [error],
        }));
    }
    Ok(status)
}
