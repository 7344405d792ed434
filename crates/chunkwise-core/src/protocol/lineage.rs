//! What a checkpoint keeps through all its commits, so that a branch is settled only by its own decider.

use serde::{Deserialize, Serialize};

use super::{BranchId, Checkpoint, Standing, StoredCheckpoint};
use crate::Result;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Lineage {
    /// Drawn by the first claim, so that no other checkpoint of this step has it.
    pub id: String,
    /// Decided epochs and sequence numbers whose branches may stand in a database that left the step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    left_behind: Vec<(u64, u64)>,
}

impl Lineage {
    /// A new id. Until the first commit it stands in the place of the checkpoint's repository.
    pub fn draw() -> String {
        format!("{:032x}", fastrand::u128(..))
    }

    pub fn of(stored: &StoredCheckpoint) -> Result<Self> {
        let first = || Self { id: stored.repository.clone(), ..Self::default() };
        Ok(Checkpoint::decode(stored)?.map_or_else(first, |checkpoint| checkpoint.lineage))
    }

    /// As [`of`](Self::of), with the last decision among those to be remembered.
    pub fn with_last_decision(stored: &StoredCheckpoint) -> Result<Self> {
        let mut lineage = Self::of(stored)?;
        let last = Checkpoint::decode(stored)?.filter(|last| last.branches > 0);
        lineage.left_behind.extend(last.map(|last| (last.epoch, stored.sequence)));
        Ok(lineage)
    }

    pub fn has_decided(&self, id: BranchId) -> bool {
        self.left_behind.contains(&(id.epoch, id.sequence))
    }

    /// Whether `stored`, which was read after `fence`, knows all that the fence has seen. That of
    /// another decider has another id, and a restored one is behind.
    pub fn accounts_for(stored: Option<&StoredCheckpoint>, fence: &Standing) -> Result<bool> {
        let Some(stored) = stored else { return Ok(false) };
        Ok(Self::of(stored)?.id == fence.lineage
            && stored.epoch >= fence.epoch
            && stored.sequence >= fence.sequence)
    }
}
