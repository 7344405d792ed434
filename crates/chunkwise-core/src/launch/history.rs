//! The earlier executions of the instance that is being launched.

use std::collections::HashSet;

use crate::partition::manager_of;
use crate::repository::{Query, Repository};
use crate::{
    BatchStatus, ExecutionContext, JobExecution, JobInstance, JobParameters, Result, StepExecution,
};

pub(crate) struct History {
    /// Newest first.
    pub executions: Vec<JobExecution>,
}

impl History {
    pub fn load(repository: &dyn Repository, instance: &JobInstance) -> Result<Self> {
        let query = Query { instance: Some(instance.id), ..Query::default() };
        let executions =
            if instance.id == 0 { Vec::new() } else { repository.executions(&query)? };
        Ok(Self { executions })
    }

    /// Removes the last execution if it was queued with these `parameters`, and never began.
    pub fn take_unbegun(&mut self, parameters: &JobParameters) -> Option<JobExecution> {
        let last = self.executions.first()?;
        let is_unbegun = last.status == BatchStatus::Starting && last.parameters == *parameters;
        is_unbegun.then(|| self.executions.remove(0))
    }

    /// Every step execution of the instance, those of the `current` job execution included, newest first.
    pub fn steps<'a>(
        &'a self,
        current: &'a JobExecution,
    ) -> impl Iterator<Item = &'a StepExecution> {
        current.steps.iter().rev().chain(self.earlier_steps())
    }

    pub fn last_step<'a>(
        &'a self,
        current: &'a JobExecution,
        name: &str,
    ) -> Option<&'a StepExecution> {
        self.steps(current).find(|step| step.name == name)
    }

    pub fn earlier_steps(&self) -> impl Iterator<Item = &StepExecution> {
        self.executions.iter().flat_map(|execution| execution.steps.iter().rev())
    }

    /// How often the step has completed, which Spring Batch's executions do not record.
    pub fn pass_of(&self, name: &str) -> u32 {
        let is_pass =
            |step: &&StepExecution| step.name == name && step.status == BatchStatus::Completed;
        self.earlier_steps().filter(is_pass).count() as u32
    }

    /// The job context as the step or partition `name` had it last, which outside splits is the `shared` one.
    pub fn context_of(&self, name: &str, shared: &ExecutionContext) -> ExecutionContext {
        let manager = manager_of(name).map(|(manager, _)| manager);
        let mut steps = self.earlier_steps().filter(|step| step.partition().is_none());
        let last = steps.find(|step| step.name == name || manager == Some(step.name.as_str()));
        last.map_or(shared, |last| last.job_context(shared)).clone()
    }

    /// The last execution of each step that may have left branches prepared.
    pub fn steps_with_branches(&self) -> Vec<StepExecution> {
        let mut seen = HashSet::new();
        let last = self.earlier_steps().filter(|step| seen.insert(&step.name));
        last.filter(|step| step.may_have_left_branches()).cloned().collect()
    }

    /// The last execution of each step of which any execution may have left branches prepared.
    pub fn steps_that_had_branches(&self) -> Vec<&StepExecution> {
        let left = self.earlier_steps().filter(|step| step.may_have_left_branches());
        let mut names: HashSet<_> = left.map(|step| &step.name).collect();
        self.earlier_steps().filter(|step| names.remove(&step.name)).collect()
    }

    /// The last step that was begun, if only kills and suspensions have ended executions since.
    pub fn interrupted_at(&self) -> Option<&StepExecution> {
        let mut killed = self.executions.iter().take_while(|execution| execution.is_interrupted());
        killed.find_map(|execution| execution.flow_steps().next_back())
    }

    /// The earlier executions of the step `name`, oldest first.
    pub fn attempts(&mut self, name: &str) -> Vec<&mut StepExecution> {
        let steps = self.executions.iter_mut().rev().flat_map(|execution| &mut execution.steps);
        steps.filter(|step| step.name == name).collect()
    }
}
