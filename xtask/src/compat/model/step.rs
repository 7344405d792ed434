//! One start of a step of any kind.

use super::chunks::ChunkRun;
use super::codes::{COMPLETED, FAILED, worse};
use super::{Failed, Outcome, Progress, World};
use crate::compat::rules::Rule;
use crate::compat::scenario::{Step, Tasklet, Work, pick};
use crate::compat::trace::Counts;

pub fn start(world: &mut World<'_>, name: &str, step: &Step) -> (Outcome, Counts) {
    let rules = world.rules;
    let history = world.history(name);
    let start = history.starts;
    history.starts += 1;
    let (mut outcome, counts, items) = match &step.work {
        Work::Tasklet(tasklet) => plain(calls(tasklet, start, &mut history.progress)),
        Work::Chunks(chunks) => {
            plain(ChunkRun::new(chunks, start, rules, &mut history.progress).run())
        }
        Work::Job(job) => {
            let Outcome { status, exit_code } = world.run(job).unwrap_or(only(FAILED));
            let counts = Counts { rollbacks: Some(0), ..Counts::default() };
            (Outcome { status, exit_code: worse(status, exit_code) }, counts, Vec::new())
        }
    };
    if let Some(code) = pick(&step.exit_codes, start) {
        let replaces = world.obeys(Rule::ListenerReplacesCode);
        outcome.exit_code = if replaces { code } else { worse(outcome.exit_code, code) };
    }
    world.launch.items.extend(items.iter().map(|item| format!("{name}:{item}")));
    world.history(name).last = Some(outcome);
    (outcome, counts)
}

/// An outcome whose exit code is its status.
pub fn only(status: &'static str) -> Outcome {
    Outcome { status, exit_code: status }
}

type Done<T> = (T, Counts, Vec<u32>);

fn plain((result, counts, items): Done<Result<(), Failed>>) -> Done<Outcome> {
    (only(if result.is_ok() { COMPLETED } else { FAILED }), counts, items)
}

fn calls(tasklet: &Tasklet, start: usize, progress: &mut Progress) -> Done<Result<(), Failed>> {
    let failing = pick(&tasklet.failing_calls, start).unwrap_or(u32::MAX);
    let items: Vec<_> = (progress.position + 1..=tasklet.calls.min(failing - 1)).collect();
    progress.position += items.len() as u32;
    let result = if progress.position == tasklet.calls { Ok(()) } else { Err(Failed) };
    let rollbacks = Some(result.is_err().into());
    (result, Counts { commits: items.len() as u64, rollbacks, ..Counts::default() }, items)
}
