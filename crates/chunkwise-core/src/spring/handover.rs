//! Going on with a step that Spring Batch has left unfinished.

use crate::launch::History;
use crate::protocol::Checkpoint;
use crate::{BatchStatus, Checkpoints, Counters, Error, ExecutionContext, Result, StepExecution};

/// What Spring Batch saves in the context of a step once it has planned its partitions.
const GRID_SIZE: &str = "SimpleStepExecutionSplitter.GRID_SIZE";
const WAYS_OUT: &str = "finish this instance under Spring Batch, or add `--checkpoints discard` \
                        to start the step over and write its records again";

/// What Spring Batch has done in a step since that was last complete.
pub(crate) struct Handover {
    step: String,
    /// The id of its last step execution.
    last: i64,
    /// The id of the last that committed anything.
    last_with_work: Option<i64>,
    context: ExecutionContext,
    counters: Counters,
    has_partitioned_work: bool,
}

impl Handover {
    pub fn of(history: &History, step: &str) -> Option<Self> {
        let attempts: Vec<_> = (history.earlier_steps().filter(|attempt| attempt.name == step))
            .take_while(|attempt| attempt.status != BatchStatus::Completed)
            .filter(|attempt| attempt.details.by_spring)
            .collect();
        let last = attempts.first()?;
        // Their names need not begin with the manager's, which gets their counters only at its end.
        let has_partitioned_work = |manager: &&StepExecution| {
            manager.context.value(GRID_SIZE).is_some()
                && history.earlier_steps().any(|other| {
                    other.job_execution == manager.job_execution
                        && other.id > manager.id
                        && other.name.contains(':')
                        && has_work(other)
                })
        };
        Some(Self {
            step: step.to_owned(),
            last: last.id,
            last_with_work: attempts.iter().find(|it| has_work(it)).map(|it| it.id),
            context: last.context.clone(),
            counters: attempts.iter().fold(Counters::default(), |sum, it| sum + committed(it)),
            has_partitioned_work: attempts.iter().any(has_partitioned_work),
        })
    }

    /// Why the step cannot go on here, if it cannot. `ours` is its checkpoint in this pass.
    pub fn refusal(&self, ours: Option<&Checkpoint>, checkpoints: Checkpoints) -> Option<Error> {
        let (step, written) = (&self.step, ours.map_or(0, |ours| ours.step_execution));
        if written > self.last || checkpoints == Checkpoints::Discard {
            return None;
        }
        if self.has_partitioned_work {
            return Some(partitioned(step));
        }
        let have_both_worked =
            ours.is_some_and(Checkpoint::has_own_work) && self.last_with_work > Some(written);
        (have_both_worked && checkpoints == Checkpoints::Refuse).then(|| {
            Error::config(format!(
                "Spring Batch has committed work in step `{step}` without knowing of the work that \
                 was committed here, so some records may have been written twice"
            ))
            .with_hint(
                "put the step's output right; `--checkpoints adopt` then goes on from the \
                 checkpoint here, and `--checkpoints discard` starts the step over",
            )
        })
    }

    /// The checkpoint to go on from: `ours`, unless Spring Batch has come further.
    pub fn apply(self, ours: Checkpoint, checkpoints: Checkpoints) -> Result<Checkpoint> {
        self.refusal(Some(&ours), checkpoints).map_or(Ok(()), Err)?;
        let is_discarded = checkpoints == Checkpoints::Discard;
        let has_begun_here = ours.marks.is_some() || ours.has_own_work();
        let is_ours_ahead = match has_begun_here {
            true => {
                self.last_with_work < Some(ours.step_execution)
                    || (ours.has_own_work() && !is_discarded)
            }
            // Only listeners can have committed.
            false => ours.step_execution > self.last && !(is_discarded && ours.handover.is_some()),
        };
        if is_ours_ahead {
            return Ok(ours);
        }
        let former_marks = ours.marks.unwrap_or(ours.former_marks);
        let start = Checkpoint {
            pass: ours.pass,
            rejects: ours.rejects,
            former_marks,
            ..Checkpoint::new()
        };
        if is_discarded {
            return Ok(start);
        }
        // Beyond its own notes, it saves a context only once its before-step listeners have run.
        let has_opened = self.context.iter().any(|(key, _)| !key.starts_with("batch."));
        Ok(Checkpoint {
            has_begun: has_opened || self.last_with_work.is_some(),
            handover: Some(self.context.clone()),
            context: self.context,
            earlier: self.counters,
            ..start
        })
    }
}

pub(crate) fn partitioned(step: &str) -> Error {
    Error::config(format!(
        "Spring Batch has committed part of step `{step}`, and partitions cannot go on from that"
    ))
    .with_hint(WAYS_OUT)
}

pub(crate) fn unaccepted(step: &str) -> Error {
    Error::config(format!(
        "Spring Batch has committed records in step `{step}`, and has saved no position that this \
         reader can go on from"
    ))
    .with_hint(format!("give the reader its `spring-name`, or {WAYS_OUT}"))
}

fn has_work(step: &StepExecution) -> bool {
    step.counters.commits > 0 || step.counters.written > 0
}

/// Spring Batch also counts what it read for a chunk that was rolled back, and not every commit of a scan.
fn committed(step: &StepExecution) -> Counters {
    let Counters { written, filtered, process_skips, write_skips, commits, rollbacks, .. } =
        step.counters;
    if !has_work(step) {
        return Counters { rollbacks, ..Counters::default() };
    }
    let read = written + filtered + process_skips + write_skips;
    Counters { read, commits: commits.max(1), ..step.counters }
}
