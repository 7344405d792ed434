//! `chunkwise run` and `chunkwise restart`.

use chunkwise::jobfile::{JobFile, Purpose};
use chunkwise::{JobParameters, RunningJob};

use super::launch::{Launching, concluded};
use super::recorded::{further_parameters, operator};
use crate::args::{self, Global};
use crate::outcome::{Failure, Outcome};
use crate::repository::Location;

pub fn run(global: &Global, args: &args::Run) -> Outcome {
    let launching = Launching::begin(&args.doubts)?;
    let (definition, mut given) = args.launch.load(global)?;
    // A launch that is refused for its file or its parameters creates no repository.
    if !args.next {
        definition.check(&given, Purpose::Run)?;
    }
    let known = definition.known_parameters(&given)?;
    let job = definition.file.as_ref().zip(Some(&known));
    let location = Location::of(global, job)?.fit_for(job)?;
    if definition.file.as_ref().is_some_and(JobFile::has_workers) {
        location.require_server()?;
    }
    let launcher = match location.open() {
        Err(Failure::Failed(error)) => {
            return concluded(global, &definition, Err(known.hide_secrets(error).into()));
        }
        opened => launching.launcher(opened?),
    };
    if args.next {
        match definition.next(&launcher, &given, &known) {
            Ok(next) => given.extend(next),
            Err(refusal) => return concluded(global, &definition, Err(refusal)),
        }
        definition.check(&given, Purpose::Run)?;
    }
    concluded(global, &definition, launcher.run(&definition.job, definition.parameters(&given)?))
}

pub fn restart(global: &Global, args: &args::Restart) -> Outcome {
    let launching = Launching::begin(&args.doubts)?;
    let (repository, execution) = args.execution.find(global)?;
    let definition = args.execution.runnable(global, &execution)?;
    let operator = operator(launching.launcher(repository), Some(&definition))?;
    // The operator says what to run instead for a replay, whose parameters no job declares.
    let parameters = match execution.details.replay_of {
        Some(_) => JobParameters::new(),
        None => {
            let further = further_parameters(&args.parameters, &execution)?;
            let given = definition.for_restart(further, &execution)?;
            definition.check(&given, Purpose::Run)?;
            definition.parameters(&given)?
        }
    };
    concluded(global, &definition, operator.restart(execution.id, parameters).map(RunningJob::join))
}
