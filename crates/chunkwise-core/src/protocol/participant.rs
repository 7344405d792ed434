use crate::{Result, SavedState};

/// A resource outside the decider's transaction, in the role that keeps it in step with it.
#[non_exhaustive]
pub enum Participant<'a> {
    /// Made durable before each decision, and cut back to the checkpoint after a failure.
    Rewindable(&'a mut dyn Rewindable),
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
