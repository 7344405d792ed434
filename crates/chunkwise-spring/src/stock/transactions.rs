//! Transaction managers.

use crate::context::Bean;
use crate::table::Table;

/// Adds to a `step` that is otherwise finished what its `manager` means for it.
pub(crate) fn manage(manager: &Bean<'_>, _step: &mut Table) -> Option<()> {
    match manager.stock() {
        "ResourcelessTransactionManager" => Some(()),
        _ => manager.unported(),
    }
}
