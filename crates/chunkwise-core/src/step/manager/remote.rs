//! Partitions on workers. The manager only watches the repository, and offers what nobody has.

use std::time::Duration;

use jiff::Timestamp;

use super::crew::{Crew, recorded_progress};
use super::orphans;
use crate::launch::History;
use crate::partition::{Demand, Dispatcher, Roster, Standing, Ticket, lease_key};
use crate::protocol::StepKey;
use crate::{Error, Result, class};

const MIN_PAUSE: Duration = Duration::from_millis(100);
/// Looking at a large plan takes at most about this share of the repository's time.
const PAUSE_PER_LOOK: u32 = 10;

/// Returns once no partition is running, and each has ended or is no longer to be offered.
pub(super) fn run(
    crew: &Crew<'_>,
    roster: &mut Roster,
    dispatcher: &mut dyn Dispatcher,
    patience: Duration,
) -> Result<()> {
    let run = crew.run;
    let since = |then: Timestamp| run.clock.now().duration_since(then).unsigned_abs();
    let (mut busy_at, mut waiting, mut failure) = (run.clock.now(), usize::MAX, None);
    let demand = loop {
        run.lease.check()?;
        let (began, is_stopping) = (run.clock.now(), run.stop_requested());
        match look(crew, roster, is_stopping) {
            Err(error) if error.is("transient") => {
                tracing::warn!("the partitions cannot be seen: {error}")
            }
            Err(error) => return Err(error),
            Ok(Look { demand, is_quiet }) => {
                if is_quiet && (demand.waiting.is_empty() || is_stopping || failure.is_some()) {
                    break demand;
                }
                crew.report(roster.0.iter().map(recorded_progress));
                if std::mem::replace(&mut waiting, demand.waiting.len()) != waiting
                    || !demand.running.is_empty()
                {
                    busy_at = began;
                }
                if !is_stopping && failure.is_none() {
                    failure =
                        offer(dispatcher, &demand, (since(busy_at) > patience).then_some(patience))
                            .err();
                }
            }
        }
        let pause = (since(began) * PAUSE_PER_LOOK).clamp(MIN_PAUSE, 50 * MIN_PAUSE);
        if is_stopping { run.clock.sleep(pause) } else { _ = run.pause(pause) }
    };
    orphans::end_the_dead(crew, roster);
    if let Err(error) = dispatcher.withdraw(&demand) {
        tracing::warn!("cannot clean up behind the workers: {}", run.explain(error));
    }
    failure.map_or(Ok(()), Err)
}

/// `in_vain` is the step's patience, once that is up.
fn offer(
    dispatcher: &mut dyn Dispatcher,
    demand: &Demand,
    in_vain: Option<Duration>,
) -> Result<()> {
    match (dispatcher.offer(demand), in_vain) {
        (Err(error), None) if error.is("transient") => {
            tracing::debug!("the partitions are offered again after: {error}");
            Ok(())
        }
        (Ok(()), Some(patience)) => {
            let Demand { waiting, partitions, .. } = demand;
            let message = format!(
                "no worker has come for {patience:?}, and {} of {partitions} partitions wait",
                waiting.len()
            );
            Err(Error::new(class::NO_WORKERS, message)
                .with_hint(dispatcher.explain_absence(demand)))
        }
        (offered, _) => offered,
    }
}

struct Look {
    demand: Demand,
    /// Whether no worker holds an unfinished partition, not even to find that it is not wanted.
    is_quiet: bool,
}

/// A worker that takes a lease behind this look then finds the request to stop.
fn look(crew: &Crew<'_>, roster: &mut Roster, is_stopping: bool) -> Result<Look> {
    let Crew { run, manager, plan, .. } = *crew;
    let (repository, instance) = (run.repository(), &run.instance);
    if is_stopping {
        // Settled first, since the request below looks like an operator's.
        run.is_only_suspended();
        repository.request_stop(manager.job_execution, run.clock.now())?;
    }
    let keys: Vec<_> = roster.0.iter().map(|seat| lease_key(instance, &seat.name)).collect();
    let leased = repository.are_leased(&instance.job, &keys)?;
    *roster = Roster::of(&History::load(repository, instance)?, &manager.name, plan);

    let first = Ticket {
        repository: repository.id().to_owned(),
        job: instance.job.clone(),
        instance: instance.id,
        step: manager.name.clone(),
        partition: 0,
    };
    let (step, partitions) = (StepKey::new(instance, &manager.name), roster.0.len());
    let attempts = roster.0.iter().map(|seat| seat.attempts.len()).collect();
    let mut look = Look {
        demand: Demand { step, partitions, waiting: vec![], running: vec![], attempts, first },
        is_quiet: true,
    };
    for (seat, is_leased) in roster.0.iter().zip(leased) {
        let is_running = is_leased && seat.last().is_some_and(|last| last.status.is_running());
        let is_open = is_running || matches!(seat.standing(manager.id), Standing::Open);
        look.is_quiet &= !(is_open && is_leased);
        look.demand.running.extend(is_running.then_some(seat.index));
        look.demand.waiting.extend((is_open && !is_running).then_some(seat.index));
    }
    Ok(look)
}
