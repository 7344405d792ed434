//! Each branch takes its own step executions with it, and brings them back to the join.

use crate::JobExecution;
use crate::flow::graph::Branches;
use crate::launch::History;

/// The instance's executions with the steps of one branch alone, which its walk may change unlocked.
pub(super) struct Share {
    pub job: JobExecution,
    pub history: History,
}

impl Share {
    pub fn deal(branches: &Branches, job: &mut JobExecution, history: &mut History) -> Vec<Self> {
        let deal = |whole: &mut JobExecution| {
            let steps = std::mem::take(&mut whole.steps);
            let mut parts = vec![whole.clone(); branches.graphs.len()];
            for step in steps {
                branches
                    .owner(&step.name)
                    .map_or(&mut *whole, |index| &mut parts[index])
                    .steps
                    .push(step);
            }
            parts
        };
        let share = |job| Self { job, history: History { executions: Vec::new() } };
        let mut shares: Vec<_> = deal(job).into_iter().map(share).collect();
        for parts in history.executions.iter_mut().map(deal) {
            shares
                .iter_mut()
                .zip(parts)
                .for_each(|(share, part)| share.history.executions.push(part));
        }
        shares
    }

    pub fn gather(shares: Vec<Self>, job: &mut JobExecution, history: &mut History) {
        let mut wholes: Vec<_> = std::iter::once(job).chain(&mut history.executions).collect();
        for Self { job, history } in shares {
            let parts = std::iter::once(job).chain(history.executions);
            wholes.iter_mut().zip(parts).for_each(|(whole, part)| whole.steps.extend(part.steps));
        }
        wholes.into_iter().for_each(|whole| whole.steps.sort_by_key(|step| step.id));
    }
}
