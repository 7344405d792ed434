//! `chunkwise rejects`.

use std::io;
use std::path::Path;

use chunkwise::{Error, JobExecution, Launcher, Reject, Result};
use chunkwise_control::{ChosenRejects, Selection, export};
use tempfile::NamedTempFile;

use crate::args::{self, Global};
use crate::outcome::{Outcome, Status};
use crate::report::{self, JsonArray, thousands};

const DEFAULT_LIMIT: usize = 20;

pub fn rejects(global: &Global, args: &args::Rejects) -> Outcome {
    let (repository, execution) = args.execution.find(global)?;
    let launcher = Launcher::new(repository);
    let chosen = args.selection.among(&launcher, &execution)?;
    let limit = args.limit.unwrap_or(usize::MAX);
    if let Some(id) = chosen.unfinished_replay()? {
        report::say(format!(
            "note: execution {id} began a replay that has not ended; `chunkwise replay` finishes it"
        ));
    }
    if let Some(path) = &args.export {
        let rejects = chosen.only_input()?.into_iter().flat_map(|step| chosen.of(step, args.all));
        return export_to(path, rejects.take(limit), global.json);
    }
    let mut rejects = chosen.steps.iter().flat_map(|step| {
        chosen.of(step, args.all).map(move |reject| Ok::<_, Error>((step, reject?)))
    });
    if global.json {
        let mut array = JsonArray::default();
        for found in rejects.take(limit) {
            let (step, reject) = found?;
            array.push(report::reject_json(step, &reject))?;
        }
        array.finish()?;
        return Ok(Status::COMPLETED);
    }
    let mut shown = 0;
    for found in rejects.by_ref().take(args.limit.unwrap_or(DEFAULT_LIMIT)) {
        let (step, reject) = found?;
        report::print(report::reject(step, &reject))?;
        shown += 1;
    }
    match rejects.try_fold(0, |more, found| found.map(|_| more + 1))? {
        0 if shown == 0 => report::say("no open rejects"),
        0 => {}
        more => report::say(format!("and {} more, which --limit shows", thousands(more))),
    }
    Ok(Status::COMPLETED)
}

impl args::Selection {
    pub(super) fn among<'a>(
        &self,
        launcher: &'a Launcher,
        execution: &JobExecution,
    ) -> Outcome<ChosenRejects<'a>> {
        let selection = Selection { step: self.step.clone(), only: self.only.clone() };
        ChosenRejects::new(launcher, execution, selection)
    }
}

fn export_to(path: &Path, rejects: impl Iterator<Item = Result<Reject>>, as_json: bool) -> Outcome {
    if path == "-" {
        export(io::stdout().lock(), rejects)?;
        return Ok(Status::COMPLETED);
    }
    let count = export_as_new_file(path, rejects).map_err(|error| error.at(path.display()))?;
    match as_json {
        true => {
            report::print(serde_json::json!({ "file": path.to_string_lossy(), "rejects": count }))?
        }
        false => report::say(format!("{} rejects are in {}", thousands(count), path.display())),
    }
    Ok(Status::COMPLETED)
}

/// The name appears with the whole file, and never in place of one that someone may have mended.
fn export_as_new_file(path: &Path, rejects: impl Iterator<Item = Result<Reject>>) -> Result<u64> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    let count = export(&mut file, rejects)?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => {
            Err(Error::config("the file is already there").with_hint("remove it, or name another"))
        }
        persisted => persisted.map(|_| count).map_err(|failed| failed.error.into()),
    }
}
