use std::collections::{HashMap, HashSet};
use std::time::Duration;

use jiff::Timestamp;

use super::Operator;
use crate::protocol::StepKey;
use crate::repository::Query;
use crate::{JobExecution, Result};

const BATCH: usize = 500;

/// What to purge. See [`Operator::purge`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Purge {
    age: Duration,
    job: Option<String>,
    is_dry_run: bool,
}

impl Purge {
    /// What last changed at least `age` ago.
    pub fn older_than(age: Duration) -> Self {
        Self { age, job: None, is_dry_run: false }
    }

    /// Only what belongs to the job of this name.
    pub fn job(self, name: impl Into<String>) -> Self {
        Self { job: Some(name.into()), ..self }
    }

    /// Whether only to count.
    pub fn dry_run(self, is_dry_run: bool) -> Self {
        Self { is_dry_run, ..self }
    }
}

/// What a purge has dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Purged {
    /// Job executions, each with its steps.
    pub executions: u64,
    /// Rejects that had been replayed.
    pub rejects: u64,
}

impl Operator {
    /// Drops old executions of instances that are complete or abandoned. Each instance keeps its last,
    /// which is what refuses another launch. A step's rejects go once all of them are replayed.
    pub fn purge(&self, purge: &Purge) -> Result<Purged> {
        let limit = self.launcher.clock.now().checked_sub(purge.age).unwrap_or(Timestamp::MIN);
        let (mut purged, mut doomed) = (Purged::default(), Vec::new());
        let mut finished = HashSet::new();
        let mut seen = HashSet::new();
        // For each instance that has replays, whether all of them are over and old.
        let mut replayed = HashMap::new();
        for execution in
            self.explorer().executions(&Query { job: purge.job.clone(), ..Query::default() })
        {
            let execution = execution?;
            let (instance, is_old) = (&execution.instance, execution.times.updated <= limit);
            if seen.insert(instance.id) {
                let is_spent = execution.status.is_final() && is_old;
                finished.extend(execution.status.is_final().then_some(instance.id));
                if let Some(key) = &execution.details.replay_of {
                    *replayed.entry((instance.job.clone(), key.clone())).or_insert(true) &=
                        is_spent;
                } else if replayed.remove(&(instance.job.clone(), instance.key.clone()))
                    == Some(true)
                    && is_spent
                {
                    purged.rejects += self.drop_replayed_rejects(&execution, purge)?;
                }
            } else if is_old && finished.contains(&instance.id) {
                doomed.push(execution.id);
            }
        }
        for ids in doomed.chunks(BATCH).filter(|_| !purge.is_dry_run) {
            self.launcher.repository.delete_executions(ids)?;
        }
        Ok(Purged { executions: doomed.len() as u64, ..purged })
    }

    /// Resolved rejects keep an old export from being written again, for as long as any is open.
    fn drop_replayed_rejects(&self, last: &JobExecution, purge: &Purge) -> Result<u64> {
        let mut dropped = 0;
        for step in last.steps_so_far() {
            let (mut count, mut are_resolved) = (0, true);
            for reject in self.explorer().rejects(&last.instance, &step) {
                (count, are_resolved) = (count + 1, are_resolved && reject?.resolved);
                if !are_resolved {
                    break;
                }
            }
            if are_resolved && !purge.is_dry_run {
                self.launcher.repository.forget_rejects(&StepKey::new(&last.instance, &step), 0)?;
            }
            dropped += if are_resolved { count } else { 0 };
        }
        Ok(dropped)
    }
}
