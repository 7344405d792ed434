//! `chunkwise replay`.

use std::path::{Path, PathBuf};

use chunkwise::{BatchStatus, Error, Replay};
use serde_json::json;

use super::launch::{Launching, concluded};
use super::recorded::further_parameters;
use crate::args::{self, Global};
use crate::outcome::{Failure, Outcome, Status};
use crate::report;

pub fn replay(global: &Global, args: &args::Replay) -> Outcome {
    let launching = Launching::begin(&args.doubts)?;
    let (repository, execution) = args.execution.find(global)?;
    let (mended, words) = mended_file(&args.words)?;

    let definition = args.execution.runnable(global, &execution)?;
    let given = definition.further(&further_parameters(words, &execution)?)?;
    let job = &definition.job;
    let launcher = launching.launcher(repository);
    let chosen = args.selection.among(&launcher, &execution)?;
    let steps = match mended {
        Some(_) => chosen.only_input()?,
        None => chosen.steps.iter().map(String::as_str).collect::<Vec<_>>(),
    };

    let mut status = None;
    for &step in &steps {
        let stored;
        let file = match &mended {
            Some(file) => file.as_path(),
            None => {
                stored = chosen.as_stored(step)?;
                &stored
            }
        };
        let replay = Replay::new(&chosen.instance, step, file).only(args.selection.only.clone());
        let replay = if mended.is_some() { replay.among(steps.iter().copied()) } else { replay };
        let Some(outcome) = launcher.replay(job, replay, given.clone()).transpose() else {
            continue;
        };
        let is_complete =
            outcome.as_ref().is_ok_and(|ended| ended.status == BatchStatus::Completed);
        status = Some(concluded(global, &definition, outcome)?);
        if !is_complete {
            break;
        }
    }
    if status.is_none() {
        report::say("no open rejects; nothing was done");
        if global.json {
            let (job, instance) = (job.name(), chosen.instance.id);
            report::print(json!({
                "job": job, "instance": instance, "execution": null, "status": "COMPLETED",
                "exit_code": "NOOP", "steps": [], "errors": [],
            }))?;
        }
    }
    Ok(status.unwrap_or(Status::COMPLETED))
}

/// The file among `words`, if the first is one, and the parameters behind it.
fn mended_file(words: &[String]) -> Outcome<(Option<PathBuf>, &[String])> {
    match words {
        [first, rest @ ..] if !first.contains('=') || Path::new(first).exists() => {
            let unreadable = |error| Failure::usage(Error::from(error).at(first));
            Ok((Some(std::fs::canonicalize(first).map_err(unreadable)?), rest))
        }
        _ => Ok((None, words)),
    }
}
