//! Notices rows that a database takes without an error, and does not store.

use std::sync::atomic::{AtomicBool, Ordering};

/// Warns at most once. Each step execution plans a loader of its own, and so has one of these.
pub(crate) struct DroppedRows {
    table: String,
    silent: AtomicBool,
}

impl DroppedRows {
    /// A view's count says nothing about what its triggers stored.
    pub fn of(table: String, is_view: bool) -> Self {
        Self { table, silent: is_view.into() }
    }

    pub fn compare(&self, sent: usize, stored: u64) {
        if stored < sent as u64 && !self.silent.swap(true, Ordering::Relaxed) {
            tracing::warn!(
                "table {} stored {stored} of a chunk's {sent} rows: a trigger, a rule or a \
                 conflict clause dropped or diverted the rest, and they still count as written",
                self.table
            );
        }
    }
}
