//! What the new owner of a step's checkpoint records about the executions before it.

use super::Run;
use crate::protocol::{Checkpoint, Ownership};
use crate::repository::Durability;
use crate::{BatchStatus, Error, ExecutionContext, ExitStatus, Result, Step, StepExecution, class};

pub(super) fn death() -> Error {
    Error::new("killed", "the process died or fell silent before it could record its end")
}

impl Run {
    /// Claims the checkpoint of `step` only to [succeed](Self::succeed) its `attempts`, oldest first.
    pub fn supplant(
        &self,
        step: &Step,
        job_context: &ExecutionContext,
        attempts: &mut [&mut StepExecution],
    ) -> Result<()> {
        let mut ownership = self.connect(step, job_context)?;
        let claimed = ownership
            .take(self, attempts.last().and_then(|last| last.details.checkpoint.as_ref()))?;
        self.succeed(attempts, claimed.as_ref(), &ownership)
    }

    /// Brings the step's earlier `attempts` into line with the `claimed` checkpoint, and ends those that
    /// seem to be running. The one that wrote it may have died before it could copy its last commit.
    pub fn succeed(
        &self,
        attempts: &mut [&mut StepExecution],
        claimed: Option<&Checkpoint>,
        ownership: &Ownership,
    ) -> Result<()> {
        for step in attempts {
            if step.status.is_running() {
                self.record_death(step)?;
            }
            let Some(checkpoint) = claimed else { continue };
            let mirrored = step.details.checkpoint.as_ref().map_or(0, |mirror| mirror.sequence);
            if step.id == checkpoint.step_execution && mirrored < ownership.sequence {
                checkpoint.mirror(step, &ownership.decider_name(), ownership.sequence);
            } else if mirrored > ownership.sequence {
                // The operator has accepted a decider that holds less than this copy says.
                step.details.checkpoint = None;
            } else {
                continue;
            }
            self.repository.correct_step(step)?;
        }
        Ok(())
    }

    pub(super) fn record_death(&self, step: &mut StepExecution) -> Result<()> {
        let exit = ExitStatus::from(BatchStatus::Failed).described(death().message());
        step.end(BatchStatus::Failed, exit, self.clock.now());
        step.details.killed = !step.details.by_spring;
        match self.repository.save_step(step, None, Durability::Durable) {
            // A worker that only seemed dead has recorded its own end.
            Err(error) if error.is(class::FENCED) && step.worker().is_some() => {
                let stored = self
                    .repository
                    .execution(step.job_execution)?
                    .into_iter()
                    .flat_map(|job| job.steps);
                *step = stored.into_iter().find(|stored| stored.id == step.id).ok_or(error)?;
                Ok(())
            }
            saved => saved,
        }
    }
}
