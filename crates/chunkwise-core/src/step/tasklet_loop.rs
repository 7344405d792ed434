//! The tasklet loop: call, commit.

use super::execute::transact;
use super::{Factory, Work};
use crate::protocol::{Advance, Committer};
use crate::{BatchStatus, Counters, Repeat, Result, Tasklet};

pub(super) struct TaskletWork<T>(pub Factory<T>);

impl<T: Tasklet> Work for TaskletWork<T> {
    fn run(&self, committer: &mut Committer<'_>) -> Result<BatchStatus> {
        if !committer.is_complete() {
            let mut tasklet = (self.0)(committer.scope())?;
            committer.open(&mut [])?;
            while !committer.is_complete() {
                if committer.run.stop_requested() {
                    return Ok(BatchStatus::Stopped);
                }
                transact(committer, &mut (), |(), cx| {
                    let complete = tasklet.call(cx)? == Repeat::Finished;
                    let counters = Counters { commits: 1, ..Counters::default() };
                    Ok(Advance { counters, complete, ..Advance::default() })
                })?;
            }
        }
        committer.publish(&mut [])?;
        Ok(BatchStatus::Completed)
    }
}
