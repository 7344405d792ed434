//! The rejects of an instance that someone has asked for.

use std::collections::HashMap;
use std::io::{BufWriter, Write};

use chunkwise_core::partition::manager_of;
use chunkwise_core::protocol::StepKey;
use chunkwise_core::repository::Query;
use chunkwise_core::{
    Error, JobExecution, JobInstance, Launcher, MASK, Reject, RejectExport, Result,
};
use chunkwise_files::Encoding;
use tempfile::{NamedTempFile, TempPath};

use crate::{Failure, Outcome};

/// Narrows the rejects of an instance down. The default takes all of them.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Only those of this step or partition.
    pub step: Option<String>,
    /// Only those with these numbers, unless there are none.
    pub only: Vec<u64>,
}

/// The rejects that a [`Selection`] takes.
pub struct ChosenRejects<'a> {
    launcher: &'a Launcher,
    only: Vec<u64>,
    /// Whose they are.
    pub instance: JobInstance,
    /// Those that have any, open or resolved, in the order in which they first ran. Partitions are by number.
    pub steps: Vec<String>,
}

impl<'a> ChosenRejects<'a> {
    /// A replay's execution stands for the instance that it replays.
    pub fn new(
        launcher: &'a Launcher,
        execution: &JobExecution,
        selection: Selection,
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
            let count = repository.last_reject(&StepKey::new(&instance, &step))?;
            steps.extend((count > 0).then_some(step));
        }
        let chosen = Self { launcher, only: selection.only, instance, steps };
        chosen.check_numbers()?;
        Ok(chosen)
    }

    /// Those of one of its steps, in order.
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

    /// A file from which `step` can be replayed as it is. Resolved rejects go in too: a replay that was
    /// killed after its last one still needs a file.
    pub fn as_stored(&self, step: &str) -> Result<TempPath> {
        for reject in self.of(step, false) {
            let reject = reject?;
            let has_mask = |text| Encoding::of_reject(&reject).lossy(text).contains(MASK);
            if reject.masked && reject.text().is_some_and(has_mask) {
                let error =
                    Error::config(format!("a value of reject {} is still masked", reject.number));
                return Err(error.with_hint(
                    "export the rejects, put the real values in, and replay that file",
                ));
            }
        }
        let mut file = NamedTempFile::with_prefix("rejects-")?;
        export(&mut file, self.of(step, true))?;
        Ok(file.into_temp_path())
    }

    /// The id of the execution that began a replay of them, if that has not ended.
    pub fn unfinished_replay(&self) -> Result<Option<i64>> {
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
