//! Compares what the repository says of each partition with its checkpoint, before a restart passes
//! over any. Either of the two may have been lost or restored.

use crate::partition::{Committed, Roster};
use crate::protocol::{Committer, StepKey};
use crate::{BatchStatus, Checkpoints, Error, Result, class};

pub(super) fn audit(roster: &mut Roster, committer: &mut Committer<'_>) -> Result<()> {
    let run = committer.run;
    for seat in &mut roster.0 {
        let checkpoint = committer.peek(&StepKey::new(&run.instance, &seat.name))?;
        let committed =
            checkpoint.filter(|found| found.plan == Some(seat.plan)).map(|found| Committed {
                is_all: found.complete,
                is_any: (found.earlier + found.counters).commits > 0,
            });
        let committed = *seat.audited.insert(committed.unwrap_or_default());
        let completed = seat.last().filter(|last| last.status == BatchStatus::Completed);
        let Some(id) = completed.filter(|_| !committed.is_all).map(|last| last.id) else {
            continue;
        };

        let error = Error::new(
            class::OUT_OF_STEP,
            format!(
                "`{}` has completed, and its checkpoint is behind that: the database was restored or replaced",
                seat.name
            ),
        );
        if run.checkpoints == Checkpoints::Refuse {
            return Err(error.with_hint(
                "use the database that the step began in, or add `--checkpoints adopt` to go on from what this one holds",
            ));
        }
        // So that workers, which know only the repository, take it again.
        for last in seat.attempts.iter_mut().filter(|attempt| attempt.id == id) {
            last.fail(error.clone(), run.clock.now());
            run.repository.correct_step(last)?;
        }
    }
    Ok(())
}
