//! One call of a tasklet as a transaction.

use super::driver::{Attempts, Body, Fault};
use super::{Factory, Settings, Step, Work};
use crate::listener::StepListener;
use crate::policy::{Classes, is_hopeless};
use crate::protocol::{Advance, Committer, Participant};
use crate::{Counters, Repeat, Result, Tasklet};

pub(super) struct TaskletWork<T>(pub Factory<T>);

impl<T: Tasklet> Work for TaskletWork<T> {
    fn check(&self, settings: &Settings) -> Result<()> {
        settings.check_without_records()
    }

    fn build(
        &self,
        _: &Step,
        settings: &Settings,
        committer: &mut Committer<'_>,
    ) -> Result<Box<dyn Body>> {
        let tasklet = (self.0)(committer.scope())?;
        Ok(Box::new(TaskletBody { tasklet, no_rollback: settings.no_rollback.clone() }))
    }
}

struct TaskletBody<T> {
    tasklet: T,
    no_rollback: Classes,
}

impl<T: Tasklet> Body for TaskletBody<T> {
    fn listeners(&mut self) -> Vec<&mut dyn StepListener> {
        self.tasklet.listener().into_iter().collect()
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        self.tasklet.participants()
    }

    fn is_transactional(&self) -> bool {
        self.tasklet.is_transactional()
    }

    fn open(&mut self, committer: &mut Committer<'_>, _: bool) -> Result<()> {
        committer.open(&mut self.tasklet.participants())
    }

    fn attempt(&mut self, committer: &mut Committer<'_>, _: &Attempts) -> Result<Advance, Fault> {
        let repeat = match self.tasklet.call(&mut committer.cx()) {
            Err(error) if !is_hopeless(&error) && self.no_rollback.cover(&error) => {
                tracing::warn!(
                    "the tasklet is called again: {}",
                    committer.scope().parameters().hide_secrets(error)
                );
                Repeat::Continue
            }
            outcome => outcome?,
        };
        let counters = Counters { commits: 1, ..Counters::default() };
        Ok(Advance { counters, complete: repeat == Repeat::Finished, ..Advance::default() })
    }
}
