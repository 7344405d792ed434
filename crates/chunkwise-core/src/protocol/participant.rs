use crate::{Reject, Result, SavedState};

/// A resource outside the decider's transaction, in the role that keeps it in step with it.
#[non_exhaustive]
pub enum Participant<'a> {
    /// Made durable before each decision, and cut back to the checkpoint after a failure.
    Rewindable(&'a mut dyn Rewindable),
    /// Sent before each decision, and again after a failure.
    Sender(&'a mut dyn Sender),
}

crate::opaque_debug!(Participant<'a>);

pub(super) fn outputs<'p, 'a>(
    participants: &'p mut [Participant<'a>],
) -> impl Iterator<Item = &'p mut (dyn Rewindable + 'a)> {
    participants.iter_mut().filter_map(|participant| match participant {
        Participant::Rewindable(output) => Some(&mut **output),
        Participant::Sender(_) => None,
    })
}

pub(super) fn senders<'p, 'a>(
    participants: &'p mut [Participant<'a>],
) -> impl Iterator<Item = &'p mut (dyn Sender + 'a)> {
    participants.iter_mut().filter_map(|participant| match participant {
        Participant::Sender(sender) => Some(&mut **sender),
        Participant::Rewindable(_) => None,
    })
}

/// Output that cannot be taken back, such as messages. It lands at least once.
///
/// The writer only holds its messages, so that a skipped record sends none.
pub trait Sender: Send {
    /// How many messages it holds.
    fn held(&self) -> usize;

    /// Drops all but the first `count` of them.
    fn keep(&mut self, count: usize);

    /// Sends them, and returns once the receiver has made them durable. It then holds none.
    fn send(&mut self) -> Result<()>;

    /// Connects again if it has lost its receiver. Called before a retry, until it succeeds.
    fn reconnect(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Input that keeps each record until it is told to let go, such as a queue. It loses none, and
/// gives again what a kill left unacknowledged.
///
/// Its reader's transient errors are retried, by opening it again, and no transient error is skipped.
pub trait Follower: Send {
    /// The chunk is committed, with every record that was read so far.
    fn acknowledge(&mut self) -> Result<()>;

    /// The chunk is rolled back. True if its records have gone back to their source, so that the
    /// reader is opened again. Otherwise they are replayed from memory.
    fn release(&mut self) -> bool;

    /// The chunk is about to commit with these rejects, each with its record's index in the chunk.
    fn set_aside(&mut self, rejects: &[(usize, &Reject)]) -> Result<()> {
        let _ = rejects;
        Ok(())
    }
}

/// Output that only grows, such as a file, and so can be cut back to an earlier mark.
///
/// A step calls `acquire`, commits that mark, calls `rewind`, and then for each chunk writes,
/// calls `sync` and commits the new `mark`. Once its last commit is made it calls `publish`.
pub trait Rewindable: Send {
    /// Takes hold of the output, checks it against the `committed` mark if there is one, and returns
    /// the mark to go on from.
    ///
    /// The caller may be an old owner that woke after a takeover, so this must not harm what the
    /// owner of a later `epoch` holds. Epochs count a step's claims from 1.
    fn acquire(&mut self, committed: Option<&SavedState>, epoch: u64) -> Result<SavedState>;

    /// The step runs again, and this is the output that it published the last time. Called before
    /// `acquire` and `publish`.
    fn supersede(&mut self, former: &SavedState) -> Result<()> {
        let _ = former;
        Ok(())
    }

    /// Drops everything behind `mark`. The first call comes only after the caller has proved that
    /// it still owns the step, and must leave earlier owners unable to change the output.
    fn rewind(&mut self, mark: &SavedState) -> Result<()>;

    /// A mark behind all that was written so far.
    fn mark(&mut self) -> Result<SavedState>;

    /// Makes all that was written so far durable.
    fn sync(&mut self) -> Result<()>;

    /// Shows the complete output, which ends at `mark`, to the world. After a kill it is called
    /// again, without `acquire`, and must then neither publish twice nor write anything anew.
    fn publish(&mut self, mark: &SavedState) -> Result<()>;
}
