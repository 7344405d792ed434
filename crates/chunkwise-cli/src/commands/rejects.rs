//! `chunkwise rejects`.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use chunkwise::partition::manager_of;
use chunkwise::repository::Query;
use chunkwise::{Error, JobExecution, JobInstance, Launcher, Reject, RejectExport, Result};
use tempfile::NamedTempFile;

use crate::args::{self, Global, Selection};
use crate::outcome::{Failure, Outcome, Status};
use crate::report::{self, JsonArray, thousands};

const DEFAULT_LIMIT: usize = 20;

pub fn rejects(global: &Global, args: &args::Rejects) -> Outcome {
    let (repository, execution) = args.execution.find(global)?;
    let launcher = Launcher::new(repository);
    let chosen = Chosen::new(&launcher, &execution, &args.selection)?;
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

/// The rejects of an instance that a command line selects.
pub struct Chosen<'a> {
    launcher: &'a Launcher,
    only: &'a [u64],
    pub instance: JobInstance,
    /// Those that have any, open or resolved, in the order in which they first ran. Partitions are by number.
    pub steps: Vec<String>,
}

impl<'a> Chosen<'a> {
    /// A replay's execution stands for the instance that it replays.
    pub fn new(
        launcher: &'a Launcher,
        execution: &JobExecution,
        selection: &'a Selection,
    ) -> Outcome<Self> {
        let repository = launcher.repository();
        let replayed = execution.details.replay_of.as_ref();
        let replayed = replayed.map(|key| repository.instance(&execution.instance.job, key));
        let instance = replayed.transpose()?.flatten().unwrap_or(execution.instance.clone());
        let last = repository.last_execution(instance.id)?;
        let mut known = last.as_ref().unwrap_or(execution).steps_so_far();
        if let Some(name) = &selection.step {
            known.retain(|step| step == name || whole(step) == name);
            if known.is_empty() {
                return Err(Failure::usage(Error::config(format!("no step `{name}` has run"))));
            }
        }
        let order: HashMap<_, _> = known.iter().cloned().zip(0..).collect();
        known.sort_by_key(|step| {
            (order.get(whole(step)).copied(), manager_of(step).map(|(_, number)| number))
        });
        let mut steps = Vec::new();
        for step in known {
            steps.extend(
                launcher.explorer().rejects(&instance, &step).next().transpose()?.map(|_| step),
            );
        }
        let chosen = Self { launcher, only: &selection.only, instance, steps };
        chosen.check_numbers()?;
        Ok(chosen)
    }

    pub fn of(&self, step: &str, resolved_too: bool) -> impl Iterator<Item = Result<Reject>> {
        let is_chosen = move |reject: &Reject| {
            (resolved_too || !reject.resolved)
                && (self.only.is_empty() || self.only.contains(&reject.number))
        };
        let rejects = self.launcher.explorer().rejects(&self.instance, step);
        rejects.filter(move |reject| reject.as_ref().map_or(true, is_chosen))
    }

    /// The step that a file of rejects is about, or its partitions. Each step's input has a format of its own.
    pub fn only_input(&self) -> Outcome<Vec<&str>> {
        let (mut all, mut open) = (Vec::new(), Vec::new());
        for step in &self.steps {
            all.push(whole(step));
            open.extend(self.of(step, false).next().transpose()?.map(|_| whole(step)));
        }
        all.dedup();
        open.dedup();
        match (open.as_slice(), all.as_slice()) {
            ([one], _) | ([], [one]) => Ok(self
                .steps
                .iter()
                .map(String::as_str)
                .filter(|step| whole(step) == *one)
                .collect()),
            ([], []) => Ok(Vec::new()),
            _ => {
                let message = format!("several steps have rejects: {}", all.join(", "));
                Err(Failure::usage(Error::config(message).with_hint("choose one with --step")))
            }
        }
    }

    fn unfinished_replay(&self) -> Result<Option<i64>> {
        let mut query = Query::default();
        (query.job, query.limit) = (Some(self.instance.job.clone()), Some(1));
        query.parameters = vec![("replay.of".to_owned(), self.instance.key.clone())];
        let last = self.launcher.explorer().executions(&query).next().transpose()?;
        Ok(last.filter(|last| !last.status.is_final()).map(|last| last.id))
    }

    fn check_numbers(&self) -> Outcome<()> {
        if self.only.is_empty() {
            return Ok(());
        }
        let steps = self.only_input()?;
        if let [first, _, ..] = steps[..] {
            let error = Error::config("each partition numbers its own rejects");
            return Err(Failure::usage(
                error.with_hint(format!("choose one, as with --step {first}")),
            ));
        }
        let rejects = steps.into_iter().flat_map(|step| self.of(step, true));
        let found = rejects.map(|reject| Ok(reject?.number)).collect::<Result<Vec<_>>>()?;
        match self.only.iter().find(|number| !found.contains(number)) {
            Some(number) => {
                Err(Failure::usage(Error::config(format!("there is no reject {number}"))))
            }
            None => Ok(()),
        }
    }
}

/// The step that `name` is, or is a partition of.
fn whole(name: &str) -> &str {
    manager_of(name).map_or(name, |(manager, _)| manager)
}

/// Writes `rejects` in their input's format, and counts them.
pub fn export(out: impl Write, rejects: impl Iterator<Item = Result<Reject>>) -> Result<u64> {
    let (mut export, mut count) = (RejectExport::new(BufWriter::new(out)), 0);
    for reject in rejects {
        export.add(&reject?)?;
        count += 1;
    }
    export.finish()?;
    Ok(count)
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
