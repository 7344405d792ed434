//! A repository that lasts as long as the process.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;

use super::{Durability, Lease, Leasing, Query, Repository, taken_over};
use crate::protocol::{
    Claim, Decider, Decision, Rejects, Session, StepKey, StoredCheckpoint, Transaction,
};
use crate::spring::stored_text;
use crate::{
    BatchStatus, Error, ExecutionContext, JobExecution, JobInstance, Reject, RejectGroup, Result,
    StepExecution, TransactionSettings, Value,
};

/// Keeps executions and checkpoints in memory, for tests and for jobs that need no restart.
/// Clones share them.
#[derive(Clone)]
pub struct MemoryRepository {
    id: String,
    state: Arc<Mutex<State>>,
}

crate::opaque_debug!(MemoryRepository);

#[derive(Default)]
struct State {
    instances: HashMap<(String, String), JobInstance>,
    identities: BTreeMap<String, BTreeSet<Vec<String>>>,
    series: HashMap<(String, String), i64>,
    executions: BTreeMap<i64, JobExecution>,
    executions_created: i64,
    steps_created: i64,
    leased: BTreeSet<(String, String)>,
    checkpoints: HashMap<String, StoredCheckpoint>,
    rejects: HashMap<String, BTreeMap<u64, Reject>>,
    notes: HashMap<String, BTreeMap<String, String>>,
}

impl State {
    fn rejects(&mut self, key: &StepKey) -> &mut BTreeMap<u64, Reject> {
        self.rejects.entry(key.hash.clone()).or_default()
    }

    fn execution(&mut self, id: i64) -> Result<&mut JobExecution> {
        self.executions.get_mut(&id).ok_or_else(taken_over)
    }

    fn running(&mut self, id: i64) -> Result<&mut JobExecution> {
        Some(self.execution(id)?).filter(|stored| stored.status.is_running()).ok_or_else(taken_over)
    }

    fn step(&mut self, step: &StepExecution) -> Result<&mut StepExecution> {
        let steps = &mut self.execution(step.job_execution)?.steps;
        steps.iter_mut().rfind(|stored| stored.id == step.id).ok_or_else(taken_over)
    }
}

impl MemoryRepository {
    /// An empty repository.
    pub fn new() -> Self {
        Self { id: format!("{:032x}", fastrand::u128(..)), state: Arc::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for MemoryRepository {
    fn default() -> Self {
        Self::new()
    }
}

impl Repository for MemoryRepository {
    fn id(&self) -> &str {
        &self.id
    }

    fn decider(&self) -> Arc<dyn Decider> {
        Arc::new(MemoryCheckpoints(self.clone()))
    }

    fn lease(&self, job: &str, key: &str) -> Result<Leasing> {
        let instance = (job.to_owned(), key.to_owned());
        Ok(match self.state().leased.insert(instance.clone()) {
            true => Leasing::Granted(Box::new(MemoryLease { repository: self.clone(), instance })),
            false => Leasing::Held("another thread of this process".to_owned()),
        })
    }

    fn are_leased(&self, job: &str, keys: &[String]) -> Result<Vec<bool>> {
        let leased = &self.state().leased;
        Ok(keys.iter().map(|key| leased.contains(&(job.to_owned(), key.clone()))).collect())
    }

    fn instance(&self, job: &str, key: &str) -> Result<Option<JobInstance>> {
        Ok(self.state().instances.get(&(job.to_owned(), key.to_owned())).cloned())
    }

    fn identities(&self, job: &str) -> Result<Vec<Vec<String>>> {
        Ok(self.state().identities.get(job).into_iter().flatten().cloned().collect())
    }

    fn job_names(&self) -> Result<Vec<String>> {
        Ok(self.state().identities.keys().cloned().collect())
    }

    fn instances(&self, job: &str, before: Option<i64>, limit: usize) -> Result<Vec<JobInstance>> {
        let is_chosen = |instance: &&JobInstance| {
            instance.job == job && before.is_none_or(|id| instance.id < id)
        };
        let mut instances: Vec<_> =
            self.state().instances.values().filter(is_chosen).cloned().collect();
        instances.sort_by_key(|instance| -instance.id);
        instances.truncate(limit);
        Ok(instances)
    }

    fn newest_in_series(&self, job: &str, series: &str, _: &str) -> Result<Option<i64>> {
        Ok(self.state().series.get(&(job.to_owned(), series.to_owned())).copied())
    }

    fn executions(&self, query: &Query) -> Result<Vec<JobExecution>> {
        let selected = |execution: &&JobExecution| {
            query.id.is_none_or(|id| execution.id == id)
                && query.job.as_ref().is_none_or(|job| execution.instance.job == *job)
                && query.instance.is_none_or(|id| execution.instance.id == id)
                && query.instances.as_ref().is_none_or(|ids| ids.contains(&execution.instance.id))
                && query.before.is_none_or(|id| execution.id < id)
                && query.status.is_none_or(|status| execution.status == status)
                && query.exit_code.as_ref().is_none_or(|code| execution.exit.code == *code)
                && query.since.is_none_or(|since| execution.times.created >= since)
                && query.until.is_none_or(|until| execution.times.created < until)
                && query.parameters.iter().all(|(name, text)| {
                    execution
                        .parameters
                        .value(name)
                        .is_some_and(|value| stored_text(value) == *text)
                })
        };
        let limit = query.limit.unwrap_or(usize::MAX);
        let narrowed = |mut execution: JobExecution| {
            execution
                .steps
                .retain(|step| query.step.as_ref().is_none_or(|name| step.name == *name));
            execution
        };
        Ok(self
            .state()
            .executions
            .values()
            .rev()
            .filter(selected)
            .take(limit)
            .cloned()
            .map(narrowed)
            .collect())
    }

    fn create_execution(&self, execution: &mut JobExecution) -> Result<()> {
        let mut state = self.state();
        let instance = &mut execution.instance;
        if instance.id == 0 {
            instance.id = state.instances.len() as i64 + 1;
            state.instances.insert((instance.job.clone(), instance.key.clone()), instance.clone());
            let identities = state.identities.entry(instance.job.clone()).or_default();
            identities.insert(execution.parameters.identifying_names());
            let series = execution.details.series.clone();
            state.series.extend(series.map(|series| ((instance.job.clone(), series), instance.id)));
        }
        state.executions_created += 1;
        execution.id = state.executions_created;
        state.executions.insert(execution.id, execution.clone());
        Ok(())
    }

    fn save_execution(&self, execution: &JobExecution) -> Result<()> {
        let mut state = self.state();
        let stored = state.running(execution.id)?;
        let is_stopping = stored.status == BatchStatus::Stopping && execution.status.is_running();
        overwrite(stored, execution);
        if is_stopping {
            stored.status = BatchStatus::Stopping;
        }
        Ok(())
    }

    fn correct_execution(&self, execution: &JobExecution) -> Result<()> {
        self.state().execution(execution.id).map(|stored| overwrite(stored, execution))
    }

    fn status(&self, id: i64) -> Result<Option<BatchStatus>> {
        Ok(self.state().executions.get(&id).map(|execution| execution.status))
    }

    fn request_stop(&self, id: i64, now: Timestamp) -> Result<bool> {
        let stop = |stored: &mut JobExecution| {
            (stored.status, stored.times.updated) = (BatchStatus::Stopping, now)
        };
        Ok(self.state().running(id).map(stop).is_ok())
    }

    fn delete_executions(&self, ids: &[i64]) -> Result<()> {
        self.state().executions.retain(|id, _| !ids.contains(id));
        Ok(())
    }

    fn create_step(&self, step: &mut StepExecution) -> Result<()> {
        let mut state = self.state();
        state.steps_created += 1;
        step.id = state.steps_created;
        state.running(step.job_execution)?.steps.push(step.clone());
        Ok(())
    }

    fn save_step(
        &self,
        step: &StepExecution,
        job_context: Option<&ExecutionContext>,
        _: Durability,
    ) -> Result<()> {
        let mut state = self.state();
        let stored = Some(state.step(step)?).filter(|stored| stored.status.is_running());
        stored.ok_or_else(taken_over)?.clone_from(step);
        if let Some(context) = job_context {
            state.execution(step.job_execution)?.context.clone_from(context);
        }
        Ok(())
    }

    fn correct_step(&self, step: &StepExecution) -> Result<()> {
        self.state().step(step)?.clone_from(step);
        Ok(())
    }

    fn lives_in(&self, _: &mut dyn Session, _: &StepExecution) -> Result<bool> {
        Ok(false)
    }

    fn save_step_in(&self, _: &mut dyn Session, _: &StepExecution) -> Result<()> {
        Err(Error::internal("the in-memory repository shares no transaction"))
    }

    fn rejects(&self, key: &StepKey, after: u64, limit: usize) -> Result<Vec<Reject>> {
        Ok(self
            .state()
            .rejects(key)
            .range(after + 1..)
            .take(limit)
            .map(|(_, reject)| reject.clone())
            .collect())
    }

    fn open_rejects(
        &self,
        key: &StepKey,
        cause: Option<&str>,
        after: u64,
        limit: usize,
    ) -> Result<Vec<Reject>> {
        let is_chosen = |reject: &&Reject| {
            !reject.resolved && cause.is_none_or(|cause| reject.cause() == cause)
        };
        let mut state = self.state();
        let later = state.rejects(key).range(after + 1..).map(|(_, reject)| reject);
        Ok(later.filter(is_chosen).take(limit).cloned().collect())
    }

    fn reject_groups(&self, key: &StepKey, limit: usize, enough: u64) -> Result<Vec<RejectGroup>> {
        let mut groups = BTreeMap::new();
        for reject in self.state().rejects(key).values().filter(|reject| !reject.resolved) {
            let new = || RejectGroup { first: reject.clone(), count: 0 };
            let group = groups.entry(reject.cause()).or_insert_with(new);
            group.count = enough.min(group.count + 1);
        }
        Ok(groups.into_values().take(limit).collect())
    }

    fn notes(&self, topic: &str) -> Result<BTreeMap<String, String>> {
        Ok(self.state().notes.get(topic).cloned().unwrap_or_default())
    }

    fn set_note(&self, topic: &str, name: &str, text: Option<&str>) -> Result<()> {
        let mut state = self.state();
        let notes = state.notes.entry(topic.to_owned()).or_default();
        notes.remove(name);
        notes.extend(text.map(|text| (name.to_owned(), text.to_owned())));
        Ok(())
    }

    fn last_reject(&self, key: &StepKey) -> Result<u64> {
        Ok(self.state().rejects(key).keys().next_back().copied().unwrap_or(0))
    }

    fn save_rejects(&self, key: &StepKey, rejects: &[Reject]) -> Result<()> {
        let mut state = self.state();
        let stored = state.rejects(key);
        for reject in rejects {
            if stored.get(&reject.number).is_none_or(|older| older.round < reject.round) {
                stored.insert(reject.number, reject.clone());
            }
        }
        Ok(())
    }

    fn forget_rejects(&self, key: &StepKey, after: u64) -> Result<()> {
        self.state().rejects(key).retain(|number, _| *number <= after);
        Ok(())
    }
}

fn overwrite(stored: &mut JobExecution, execution: &JobExecution) {
    *stored = JobExecution { steps: std::mem::take(&mut stored.steps), ..execution.clone() };
}

struct MemoryLease {
    repository: MemoryRepository,
    instance: (String, String),
}

impl Lease for MemoryLease {
    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn confirm(&self) -> Result<()> {
        Ok(())
    }
}

impl Drop for MemoryLease {
    fn drop(&mut self) {
        self.repository.state().leased.remove(&self.instance);
    }
}

/// A decider that holds checkpoints and nothing else.
struct MemoryCheckpoints(MemoryRepository);

impl Decider for MemoryCheckpoints {
    fn name(&self) -> String {
        "the in-memory repository".to_owned()
    }

    fn connect(&self) -> Result<Box<dyn Session>> {
        Ok(Box::new(Self(self.0.clone())))
    }
}

fn no_sql() -> Error {
    Error::config("this step's checkpoint is in the in-memory repository, which runs no SQL")
        .with_hint("name the step's database with `connection`")
}

impl Transaction for MemoryCheckpoints {
    fn execute(&mut self, _: &str, _: &[Value]) -> Result<u64> {
        Err(no_sql())
    }

    fn query(&mut self, _: &str, _: &[Value]) -> Result<Vec<Vec<Value>>> {
        Err(no_sql())
    }
}

impl Session for MemoryCheckpoints {
    fn peek(&mut self, key: &StepKey) -> Result<Option<StoredCheckpoint>> {
        Ok(self.0.state().checkpoints.get(&key.hash).cloned())
    }

    fn claim(&mut self, claim: &Claim<'_>) -> Result<Option<StoredCheckpoint>> {
        let mut state = self.0.state();
        let stored = state.checkpoints.entry(claim.key.hash.clone()).or_insert_with(|| {
            let repository = claim.repository.to_owned();
            StoredCheckpoint { repository, epoch: claim.epoch, sequence: 0, state: None }
        });
        Ok((stored.epoch == claim.epoch).then(|| {
            stored.epoch += 1;
            stored.clone()
        }))
    }

    fn begin(&mut self, _: &TransactionSettings) -> Result<()> {
        Ok(())
    }

    fn savepoint(&mut self, _: u8) -> Result<()> {
        Ok(())
    }

    fn rollback_to(&mut self, _: u8) -> Result<bool> {
        Ok(true)
    }

    fn commit(&mut self, decision: &Decision<'_>) -> Result<()> {
        let &Decision { key, epoch, sequence, .. } = decision;
        let mut state = self.0.state();
        let stored = state.checkpoints.get(&key.hash);
        if stored.is_none_or(|stored| (stored.epoch, stored.sequence) != (epoch, sequence)) {
            return Err(taken_over());
        }
        match decision.rejects {
            Rejects::Add(rejects) => {
                state.rejects(key).extend(rejects.iter().map(|new| (new.number, new.clone())))
            }
            Rejects::Forget => state.rejects(key).clear(),
            Rejects::Update(key, replayed) => {
                let stored = state.rejects(key);
                let is_open = |new: &Reject| {
                    stored
                        .get(&new.number)
                        .is_some_and(|old| !old.resolved && old.round < new.round)
                };
                if !replayed.iter().all(is_open) {
                    return Err(taken_over());
                }
                for new in replayed {
                    stored.entry(new.number).and_modify(|old| old.update(new));
                }
            }
        }
        let (repository, json) = (decision.repository.to_owned(), Some(decision.state.to_owned()));
        state.checkpoints.insert(
            key.hash.clone(),
            StoredCheckpoint { repository, epoch, sequence: sequence + 1, state: json },
        );
        Ok(())
    }

    fn rollback(&mut self) -> Result<()> {
        Ok(())
    }

    fn rejects(&mut self, key: &StepKey, after: u64, limit: usize) -> Result<Vec<Reject>> {
        self.0.rejects(key, after, limit)
    }
}
