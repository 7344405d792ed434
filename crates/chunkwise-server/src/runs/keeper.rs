//! Takes up the orders that a kill, a shutdown or a lost repository has left without a run.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chunkwise_core::repository::Query;
use chunkwise_core::{BatchStatus, JobExecution};

use super::Order;
use crate::app::{App, locked};
use crate::refusal::{Answer, Refusal};

const RETRY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Keeper {
    /// For each order that could not be taken up, or 0 for reading them all: when, and why not.
    setbacks: HashMap<i64, (Instant, String)>,
}

impl Keeper {
    pub fn tick(&mut self, app: &Arc<App>) {
        if !app.runs.knows_its_orders() && !self.attempt(0, || app.runs.learn_orders(app)) {
            return;
        }
        // They stay listed meanwhile, so that no scheduled run slips in before them.
        let owed = locked(&app.runs.table).owed.clone();
        for order in owed.iter().take_while(|_| !app.is_stopping()) {
            if order.is_due() && self.attempt(order.id, || settle(app, order)) {
                let owed = &mut locked(&app.runs.table).owed;
                owed.iter()
                    .position(|listed| listed.id == order.id)
                    .map(|first| owed.remove(first));
            }
        }
        if app.runs.counts().1 > 0
            && let Err(refusal) = release_stopped(app)
        {
            tracing::debug!("cannot look for stopped launches: {}", refusal.reason);
        }
    }

    /// Whether `work` was due, and has succeeded.
    fn attempt(&mut self, id: i64, work: impl FnOnce() -> Answer<()>) -> bool {
        if self.setbacks.get(&id).is_some_and(|(when, _)| when.elapsed() < RETRY) {
            return false;
        }
        let (outcome, earlier) = (work(), self.setbacks.remove(&id));
        let Err(Refusal { reason, .. }) = outcome else { return true };
        match id {
            _ if earlier.is_some_and(|(_, known)| known == reason) => {}
            0 => tracing::warn!("the repository is not there yet: {reason}"),
            _ => tracing::warn!("execution {id} is not resumed yet: {reason}"),
        }
        self.setbacks.insert(id, (Instant::now(), reason));
        false
    }
}

/// Another process may have asked a queued launch to stop.
fn release_stopped(app: &Arc<App>) -> Answer<()> {
    let mut query = Query::default();
    (query.status, query.step) = (Some(BatchStatus::Stopping), Some(String::new()));
    let stopping = app.launcher()?.repository().executions(&query)?;
    stopping.iter().for_each(|execution| app.runs.release(app, execution.id));
    Ok(())
}

/// Gives `order` a run, or drops it. It fails if that must be tried again.
fn settle(app: &Arc<App>, order: &Order) -> Answer<()> {
    let Some(last) = order.last_execution(app)?.filter(|last| !order.ends_with(last)) else {
        return order.forget(app);
    };
    if app.runs.find(|live| live.instance == last.instance).is_some() {
        return Err(Refusal::already_running("it is running here".to_owned(), Some(last.id)));
    }
    if crate::overview::is_alive(&app.launcher()?, &last) == Some(true) {
        return Err(Refusal::already_running(
            "another process is running it".to_owned(),
            Some(last.id),
        ));
    }
    if last.status == BatchStatus::Stopping {
        return give_up(app, order, &last, "it was asked to stop");
    }
    if order.has_lost_its_secrets() {
        return give_up(
            app,
            order,
            &last,
            "its secret parameters were not stored; restart it with them",
        );
    }
    let served = app.catalog.current(&order.job)?;
    match app.resume(&served, order.clone(), &last) {
        Ok(Some(execution)) => {
            tracing::info!(
                "job `{}`: execution {} goes on as execution {}",
                order.job,
                last.id,
                execution.id
            );
            Ok(())
        }
        Ok(None) => order.forget(app),
        Err(refusal) if refusal.may_pass() || refusal.is_already_running() => Err(refusal),
        Err(refusal) => give_up(app, order, &last, &refusal.reason),
    }
}

fn give_up(app: &Arc<App>, order: &Order, last: &JobExecution, why: &str) -> Answer<()> {
    // Only an operator can know that a run of Spring Batch's is dead.
    if last.status.is_running() && !last.details.by_spring {
        match app.operator(&order.secrets, last)?.recover(last.id).map_err(Refusal::from) {
            Err(refusal) if refusal.may_pass() || refusal.is_already_running() => {
                return Err(refusal);
            }
            Err(refusal) => {
                tracing::warn!("execution {} is left as it stands: {}", last.id, refusal.reason)
            }
            Ok(_) => {}
        }
    }
    tracing::warn!("job `{}`, execution {} is not resumed: {why}", order.job, last.id);
    order.forget(app)
}
