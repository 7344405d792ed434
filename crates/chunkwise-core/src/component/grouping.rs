use crate::{Key, Result, Schema, Scope};

/// Tells which group an item belongs to. A closure from an item to a value or a [`Key`] is one.
/// See [`ItemsBuilder::group_by`](crate::ItemsBuilder::group_by).
pub trait Grouping<I>: Send + 'static {
    /// Prepares for items with the columns `input`.
    fn open(&mut self, input: Option<&Schema>, scope: &Scope) -> Result<()> {
        let _ = (input, scope);
        Ok(())
    }

    /// The key of the item's group.
    fn key(&mut self, item: &I) -> Result<Key>;

    /// Whether a database has sorted the input by these keys. Its collation need not be their order.
    fn is_presorted(&self) -> bool {
        false
    }
}

impl<I, K: Into<Key>, F: FnMut(&I) -> K + Send + 'static> Grouping<I> for F {
    fn key(&mut self, item: &I) -> Result<Key> {
        Ok(self(item).into())
    }
}
