//! Partitions that seem to be running although their manager, or their worker, is gone.

use super::crew::Crew;
use crate::launch::Run;
use crate::partition::{Roster, Seat, lease_key};
use crate::repository::Leasing;
use crate::{ExecutionContext, Result, Step};

fn is_away(seat: &Seat) -> bool {
    seat.attempts.iter().any(|one| one.status.is_running() && one.worker().is_some())
}

/// The partitions that live workers of an earlier manager run.
pub(super) fn held(run: &Run, roster: &Roster) -> Result<Vec<usize>> {
    let away: Vec<_> = roster.0.iter().filter(|seat| is_away(seat)).collect();
    if away.is_empty() {
        return Ok(Vec::new());
    }
    let keys: Vec<_> = away.iter().map(|seat| lease_key(&run.instance, &seat.name)).collect();
    let leased = run.repository().are_leased(&run.instance.job, &keys)?;
    Ok(away
        .iter()
        .zip(leased)
        .filter_map(|(seat, is_leased)| is_leased.then_some(seat.index))
        .collect())
}

/// Fences the workers that have no lease, and returns the partitions that others can still commit.
pub(super) fn fence(
    run: &Run,
    step: &Step,
    job_context: &ExecutionContext,
    roster: &mut Roster,
) -> Result<Vec<usize>> {
    let mut held = held(run, roster)?;
    for seat in roster.0.iter_mut().filter(|seat| is_away(seat)) {
        if held.contains(&seat.index) {
            continue;
        }
        match evict(run, seat)? {
            Leasing::Granted(_lease) if supplant(run, step, job_context, seat) => {}
            _ => held.push(seat.index),
        }
    }
    Ok(held)
}

/// No worker will come for these now, and a paused one must not go on behind the step's end.
pub(super) fn end_the_dead(crew: &Crew<'_>, roster: &mut Roster) {
    for seat in
        roster.0.iter_mut().filter(|seat| seat.attempts.iter().any(|one| one.status.is_running()))
    {
        let _lease = evict(crew.run, seat).inspect_err(|error| {
            tracing::warn!(
                "the worker of `{}` may keep its lease: {}",
                seat.name,
                crew.run.explain(error.clone())
            )
        });
        supplant(crew.run, crew.step, crew.job_context, seat);
    }
}

/// An expired lease revives unless another has taken it, and its worker could then claim the checkpoint again.
fn evict(run: &Run, seat: &Seat) -> Result<Leasing> {
    run.repository().lease(&run.instance.job, &lease_key(&run.instance, &seat.name))
}

/// False if it fails. That fault is the partition's alone, and its next worker meets it.
fn supplant(run: &Run, step: &Step, job_context: &ExecutionContext, seat: &mut Seat) -> bool {
    let step = step.clone().renamed(&seat.name);
    let supplanted =
        run.supplant(&step, job_context, &mut seat.attempts.iter_mut().collect::<Vec<_>>());
    let warn = |error| {
        tracing::warn!(
            "`{}` cannot be taken over, and its counters may be behind: {}",
            seat.name,
            run.explain(error)
        )
    };
    supplanted.map_err(warn).is_ok()
}
