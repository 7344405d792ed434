//! What a worker asks of a job file.

use std::collections::HashSet;

use chunkwise_core::{Job, JobParameters, Scope};
use chunkwise_queue::TicketQueue;

use crate::binder::{Binder, Stage};
use crate::{JobFile, Problems};

impl JobFile {
    /// Whether a step leaves its partitions to workers, here or in a job that a step runs.
    #[doc(hidden)]
    pub fn has_workers(&self) -> bool {
        let family = self.family(JobParameters::new());
        family
            .iter()
            .any(|(file, _)| file.flow.steps().iter().any(|(_, step)| step.workers().is_some()))
    }

    /// The RabbitMQ queues of those steps, each once. `parameters` need hold only those that their names
    /// and connections use.
    #[doc(hidden)]
    pub fn ticket_queues(&self, parameters: &JobParameters) -> Result<Vec<TicketQueue>, Problems> {
        let (mut queues, mut problems, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for (file, parameters) in self.family(parameters.clone()) {
            let scope = Scope::new(parameters);
            let mut binder = Binder::new(Stage::Use, &scope, None);
            binder.job = file.name();
            let workers = file.flow.steps().into_iter().filter_map(|(_, step)| step.workers());
            queues.extend(
                workers.filter_map(|workers| workers.queue(&mut binder, &file.connections)),
            );
            problems.extend(binder.problems);
        }
        queues.retain(|queue| seen.insert(queue.to_string()));
        Problems::or(problems, queues)
    }

    /// The job of this name, if it is this one or one that a step runs, and what it gets of `parameters`.
    #[doc(hidden)]
    pub fn job_named(
        &self,
        name: &str,
        parameters: &JobParameters,
    ) -> Option<(Job, JobParameters)> {
        let found =
            self.family(parameters.clone()).into_iter().find(|(file, _)| file.name() == name);
        found.map(|(file, parameters)| (file.job(), parameters))
    }

    /// This file and those of the jobs that it runs, each with the parameters that follow from these.
    pub(crate) fn family(&self, parameters: JobParameters) -> Vec<(&Self, JobParameters)> {
        let scope = Scope::new(parameters.clone());
        let mut binder = Binder::new(Stage::Review, &scope, None);
        let children =
            self.flow.steps().into_iter().filter_map(|(_, step)| step.child(&mut binder));
        let descendants = children.flat_map(|(child, parameters)| child.family(parameters));
        std::iter::once((self, parameters)).chain(descendants).collect()
    }
}
