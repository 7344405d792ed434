//! `chunkwise run`.

use chunkwise::jobfile::Purpose;

use super::launch::{Launching, ended, refused};
use crate::args::{self, Global};
use crate::outcome::{Failure, Outcome};
use crate::repository::Location;

pub fn run(global: &Global, args: &args::Run) -> Outcome {
    let launching = Launching::begin(&args.doubts)?;
    let (file, given) = args.launch.load(global)?;
    file.check(&given, Purpose::Run)?;
    let parameters = file.parameters(&given)?;
    let repository = match Location::of(global, Some((&file, &parameters)))?.open() {
        Err(Failure::Failed(error)) => {
            return refused(global, file.name(), parameters.hide_secrets(error).into());
        }
        opened => opened?,
    };
    let job = file.job();
    match launching.launcher(repository).run(&job, parameters) {
        Ok(execution) => Ok(ended(global, &execution, &job)),
        Err(refusal) => refused(global, file.name(), refusal),
    }
}
